import random
from itertools import permutations

from rpoo.language.values import List, Record, created_ref, system_ref
from rpoo.semantics.configuration import Configuration, Slot
from rpoo.semantics.symmetry import Fingerprints

HOST = system_ref("host", "Host")
AGENTS = [created_ref("Agent", number) for number in range(1, 5)]


def configuration(facts, names):
    bags = {Slot(ref, "life"): {(): 1} for ref in AGENTS}
    for kind, one, other in facts:
        a, b = names[one], names[other]
        slot, item = [
            (Slot(a, "links"), b),
            (Slot(HOST, "place", "p"), List((a, Record((("to", b),))))),
            (Slot(a, "queue", b.name), ((b, "m", ()),)),
            (Slot(HOST, "timer", "p", 0, a), (a, other, 5, 0)),
        ][kind]
        bag = bags.setdefault(slot, {})
        bag[item] = bag.get(item, 0) + 1
    return Configuration(bags)


def test_fingerprints_are_equal_exactly_if_a_renaming_exists():
    rng, fingerprints, orbits = random.Random(0), Fingerprints(up_to_names=True), {}
    for _ in range(400):
        kinds = rng.choice([[0], [1], [2, 3], range(4)])
        facts = [(rng.choice(kinds), rng.randrange(4), rng.randrange(4)) for _ in range(rng.randint(1, 4))]
        orbit = frozenset(configuration(facts, names) for names in permutations(AGENTS))
        renamed = (configuration(facts, rng.sample(AGENTS, 4)) for _ in range(3))
        (found,) = set(map(fingerprints.of, renamed))
        assert orbits.setdefault(found, orbit) == orbit
    assert 100 < len(orbits) < 350


def test_names_count_unless_they_are_left_out():
    fingerprints = Fingerprints(up_to_names=False)
    alike = [configuration([(0, 0, 1)], names) for names in permutations(AGENTS)]
    assert len(set(map(fingerprints.of, alike))) == len(set(alike)) == 12
