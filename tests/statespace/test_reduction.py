"""Both reductions, held to their definitions."""

import json
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

from rpoo._support.errors import NoTestError
from rpoo.ioco.generation.generator import generate
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from rpoo.statespace.bisimulation.quotient import minimise
from rpoo.statespace.building import lts_from_edges
from tests.ioco import naive
from tests.ioco.graphs import aut, difference, parsed, sequence, tagged
from tests.paths import MODELS

KINDS = [("strong", False), ("branching", False), ("branching", True)]


def lts_of(edges):
    sources, texts, targets = zip(*edges, strict=True)
    labels = sorted(set(texts))
    return lts_from_edges(sources, [labels.index(text) for text in texts], targets, labels)


def random_edges(rng, states, labels):
    edges = [(rng.randrange(max(0, n - 3), n), rng.choice(labels), n) for n in range(1, states)]
    backwards = rng.choice([0, 0.2, 1])
    for _ in range(rng.randint(1, states)):
        source, target = sorted(rng.sample(range(states), 2))
        if rng.random() < backwards:
            source, target = target, rng.choice([source, source, target])
        edges.append((source, rng.choice(labels), target))
    return edges


def steps_of(*systems):
    return {
        (side, state): [("i" if text == "tau" else text, (side, t)) for text, t in lts.successors(state)]
        for side, lts in enumerate(systems)
        for state in range(lts.states)
    }


def after_internal(steps, state, within=lambda state: True):
    return naive.reachable([state], lambda s: [t for text, t in steps[s] if text == "i" and within(t)])


def largest_bisimulation(steps, by):
    before = {s: after_internal(steps, s) if by == "branching" else [s] for s in steps}
    related = set(product(steps, steps))

    def answers(s, t):
        return all(
            (by == "branching" and text == "i" and (s2, t) in related)
            or any(
                (s, t1) in related and other == text and (s2, t2) in related
                for t1 in before[t]
                for other, t2 in steps[t1]
            )
            for text, s2 in steps[s]
        )

    while broken := {(s, t) for s, t in related if not (answers(s, t) and answers(t, s))}:
        related -= broken
    return {s: min(t for t in steps if (s, t) in related) for s in steps}


def plain_refinement(steps, by, keep_livelocks):
    """Each state's block, and all that the block can do."""
    block = dict.fromkeys(steps, 0)

    def signature(state):
        if by == "strong":
            return frozenset((text, block[t]) for text, t in steps[state])
        inert = after_internal(steps, state, lambda t: block[t] == block[state])
        found = {(text, block[t]) for s in inert for text, t in steps[s]} - {("i", block[state])}
        if keep_livelocks and any(
            s in after_internal(steps, t, inert.__contains__)
            for s in inert
            for text, t in steps[s]
            if text == "i" and t in inert
        ):
            found.add(("i", block[state]))
        return frozenset(found)

    while True:
        numbers = {}
        finer = {s: numbers.setdefault((block[s], signature(s)), len(numbers)) for s in steps}
        if len(numbers) == len(set(block.values())):
            return block, [moves for _, moves in numbers]
        block = finer


def test_the_result_is_bisimilar_and_has_no_two_bisimilar_states():
    for seed, by in product(range(120), ["strong", "branching"]):
        rng = random.Random(seed)
        lts = lts_of(random_edges(rng, rng.randint(2, 8), rng.choice([["a", "i"], ["a", "b", "i", "tau"]])))
        minimal = minimise(lts, by).lts
        block = largest_bisimulation(steps_of(lts, minimal), by)
        assert block[0, 0] == block[1, 0], seed
        assert len(set(block.values())) == minimal.states, seed


def with_twins(rng, edges, states):
    """Three copies of each state, so that there is much to merge, and a few edges that tell some apart."""
    copies = [(3 * s + n, text, 3 * t + rng.randrange(3)) for s, text, t in edges for n in range(3)]
    return copies + [(rng.randrange(3 * states), "a", rng.randrange(3 * states)) for _ in range(2)]


@pytest.mark.parametrize(("by", "keep_livelocks"), KINDS)
@pytest.mark.slow
def test_against_plain_refinement(by, keep_livelocks):
    for seed in range(200):
        rng = random.Random(seed)
        states = rng.randint(2, 70 if seed % 8 == 0 else 14)
        edges = random_edges(rng, states, rng.choice([["a"], ["a", "a", "i"], ["a", "b", "i", "tau"]]))
        lts = lts_of(with_twins(rng, edges, states) if seed % 2 == 0 else edges)
        minimal = minimise(lts, by, keep_livelocks=keep_livelocks).lts
        block, moves = plain_refinement(steps_of(lts, minimal), by, keep_livelocks)
        assert block[0, 0] == block[1, 0], seed
        assert (minimal.states, minimal.transitions) == (len(moves), sum(map(len, moves))), seed


def test_wide_states_are_compared_in_full():
    rng = random.Random(1)
    fans = [(s, f"a{n}", 0) for s in (1, 2, 3) for n in rng.sample(range(300), 300) if (s, n) != (3, 150)]
    minimal = minimise(lts_of([(0, "go", 1), (0, "go", 2), (0, "go", 3), *fans]), "strong").lts
    assert (minimal.states, minimal.transitions) == (3, 601)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("pattern", "by", "share"),
    [("a", "strong", 1), ("i", "strong", 1), ("i", "branching", 0), ("ia", "branching", 0.5)],
)
def test_long_chains(pattern, by, share, closed):
    length = 100_000
    label_ids = np.append(np.arange(length) % len(pattern), len(pattern))
    targets = np.append(np.arange(1, length + 1), 0 if closed else length + 1)
    lts = lts_from_edges(np.arange(length + 1), label_ids, targets, [*pattern, "end"])
    assert minimise(lts, by).lts.states == share * length + (1 if closed else 2)


@pytest.mark.slow
def test_kept_livelocks_keep_the_traces_of_test_graphs(write):
    def graph(lts, purpose):
        try:
            return tagged(generate(read_specification(write("s.aut", aut(*lts.edges()))), purpose))
        except NoTestError:
            return {0: {}}

    outcomes = Counter()
    for seed in range(100):
        rng = random.Random(seed)
        edges = random_edges(rng, rng.randint(3, 9), ["?a", "!x", "!y", "i", "tau"])
        lts = lts_of([*edges, (0, "?b", 0)])
        purpose = read_purpose(write("p.aut", sequence(*rng.choices(["?b", "?a", "!x"], k=2))), None)
        expected = graph(lts, purpose)
        for by, keep_livelocks in KINDS:
            reduction = minimise(lts, by, keep_livelocks=keep_livelocks)
            changed = difference(graph(reduction.lts, purpose), expected) is not None
            assert reduction.dropped_livelocks or not changed, seed
            assert not (reduction.dropped_livelocks and (keep_livelocks or by == "strong"))
            outcomes[changed, len(expected) > 1] += 1
    assert outcomes[True, True] >= 5
    assert outcomes[False, True] >= 100


@pytest.mark.parametrize(
    ("name", "strong", "branching"),
    [
        ("vasy_0_1", (9, 20), (9, 20)),
        ("cwi_1_2", (1132, 1432), (67, 115)),
        ("vasy_5_9", (145, 284), (112, 213)),
        ("vasy_25_25", (25217, 25216), (25217, 25216)),
    ],
)
def test_known_minimal_sizes(cli, corpus, name, strong, branching):
    for by, (states, transitions) in (("strong", strong), ("branching", branching)):
        result = cli("reduce", corpus / "aut" / f"{name}.aut", "--by", by, "--json")
        assert json.loads(result.out) == {"states": states, "transitions": transitions}


def test_livelocks_are_dropped_with_a_warning_or_kept(cli, write, tmp_path):
    path = write("s.aut", aut((0, "tau", 1), (1, "tau", 0), (1, "!x", 2)))
    output = tmp_path / "o.aut"
    assert "--keep-livelocks" in cli("reduce", path, "--by", "branching", "-o", output).err
    assert parsed(output) == {0: {"!x": 1}, 1: {}}
    assert cli("reduce", path, "--by", "branching", "--keep-livelocks", "-o", output).err == ""
    assert parsed(output) == {0: {"tau": 0, "!x": 1}, 1: {}}


def test_side_files_make_a_models_events_internal(cli, write, tmp_path):
    command = ["reduce", MODELS / "ring.rpoo", "-DN=3", "--by", "branching", "-o", tmp_path / "o.aut"]
    assert "no step is internal" in cli(*command).err
    rename = write("r.rename", "rename\nnode\\[0\\]:[^&]*?vote(3) -> elected\n")
    assert cli(*command, "--rename", rename, "--hide", write("h.hide", "hide all but\nelected\n")).err == ""
    assert parsed(tmp_path / "o.aut") == {0: {"elected": 1}, 1: {}}


def test_the_testers_view_comes_with_its_inputs(cli, tmp_path):
    model, output = MODELS / "vending.rpoo", tmp_path / "v.aut"
    assert cli("reduce", model, "--by", "branching", "--view", "tester", "-o", output).status == 0
    for sides in ((model, output), (output, model)):
        assert cli("conforms", *sides, "--io", tmp_path / "v.io").out == "conforms\n"


@pytest.mark.parametrize(
    ("system", "person", "warns"),
    [("", "", False), ("lazy transition expire {}", "", True), ("", "transition muse {}", True)],
)
def test_a_warning_tells_of_silences_that_a_file_cannot_keep(cli, write, system, person, warns):
    model = write(
        "m.rpoo",
        f"""class S(user: U) {{ place p = 1  transition greet {{ take p  do user.hello() }} {system} }}
        environment class U {{ transition hear {{ do _?hello() }} {person} }}
        system {{ s = S(u) u = U() }}""",
    )
    result = cli("reduce", model, "--by", "branching", "--keep-livelocks", "--view", "tester")
    assert (result.status, "other silences" in result.err) == (0, warns)
    assert ("other silences" in cli("explore", model, "--view", "tester").err) == warns


def test_limits_and_bad_input(cli, write):
    path = write("s.aut", aut((0, "a", 1)))
    assert cli("reduce", MODELS / "ring.rpoo", "--by", "strong", "--max-states", 5).status == 3
    assert cli("reduce", path, "--by", "weak").status == 2
    assert cli("reduce", path, "--by", "strong", "-o", path).status == 2
    assert (
        cli("reduce", path, "--by", "strong", "--view", "tester", "-o", path.with_name("o.txt")).status == 2
    )
    assert cli("reduce", write("one.aut", aut()), "--by", "strong").out == "1 state, 0 transitions\n"
