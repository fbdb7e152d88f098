import random
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from rpoo._support.errors import LimitError, ModelError, NoTestError
from rpoo._support.limits import Limits
from rpoo.ioco.compiled import after_sets, product, set_table
from rpoo.ioco.generation.generator import generate
from rpoo.ioco.generation.pruning import prune
from rpoo.messages.posix.expressions import escape
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.table import PurposeTable
from rpoo.specification.specification import read_specification
from tests.ioco import naive
from tests.ioco.graphs import aut, difference, tagged
from tests.paths import MODELS
from tests.random_models import random_model

LABELS = ["?a", "?b", "c?d!", "!x", "!y", "z!?", "i", "tau", "h"]


def random_edges(rng, states):
    labels = rng.sample(LABELS, rng.randint(2, len(LABELS)))
    tree = [
        (rng.randrange(max(0, state - 3), state), rng.choice(labels), state) for state in range(1, states)
    ]
    more = range(rng.randint(1, 2 * states))
    return tree + [(rng.randrange(states), rng.choice(labels), rng.randrange(states)) for _ in more]


def random_purpose(rng, texts):
    """Edges on whole labels. The last state but one accepts, and the last refuses."""
    accepting = rng.randint(1, 3)
    edges = [(state, rng.choice(texts), state + 1) for state in range(accepting)]
    for _ in range(rng.randint(0, 3)):
        edges.append((rng.randrange(accepting), rng.choice(texts), rng.randint(0, accepting + 1)))
    return edges, accepting


def compare(write, specification, plain, purpose, spellings):
    """Holds the generator to the naive one, and names the outcome."""
    edges, accepting = purpose

    def move(aim, name, target):
        return next((t for s, text, t in edges if s == aim and text in spellings(name)), aim)

    verdicts = [(accepting, "ACCEPT", accepting), (accepting + 1, "REFUSE", accepting + 1)]
    path = write("purpose.aut", aut(*((s, escape(text), t) for s, text, t in edges), *verdicts))
    expected = naive.complete_graph(plain, move, {accepting}, {accepting + 1})
    if isinstance(expected, str):
        with pytest.raises(NoTestError, match=expected):
            generate(specification, read_purpose(path, specification.model), threads=1)
        return expected
    graph = generate(specification, read_purpose(path, specification.model), threads=1)
    assert difference(tagged(graph), expected) is None
    assert graph.states == len(expected)
    return "inconclusive" if "INCONCLUSIVE" in expected else "pass only"


def plain_file(edges, **side_files):
    plain = {state: [] for source, _, target in edges for state in (source, target)}
    for source, label, target in edges:
        plain[source].append((naive.file_event(label, **side_files), target))
    return plain


@pytest.mark.slow
def test_random_transition_systems(write):
    files = {
        "rename": write("s.rename", "rename\n?b -> ?a\n!y -> h\n"),
        "hide": write("s.hide", "hide\nh\n"),
        "io": write("s.io", "output\n!.*\nc.*\n"),
    }
    meanings = {
        "rename": {"rename": lambda label: {"?b": "?a", "!y": "h"}.get(label, label)},
        "hide": {"hidden": lambda label: label == "h"},
        "io": {"is_input": lambda label: label[0] not in "!c"},
    }
    outcomes = Counter()
    for seed in range(400):
        rng = random.Random(seed)
        edges = random_edges(rng, rng.randint(1, 12))
        chosen = [name for name in files if rng.random() < 0.3]
        specification = read_specification(
            write("s.aut", aut(*edges)), **{name: files[name] for name in chosen}
        )
        plain = plain_file(edges, **{key: rule for name in chosen for key, rule in meanings[name].items()})
        purpose = random_purpose(rng, [label for _, label, _ in edges])
        outcomes[compare(write, specification, plain, purpose, lambda label: [label])] += 1
    assert len(outcomes) == 4
    assert min(outcomes.values()) >= 20


@pytest.mark.slow
def test_hash_tables_that_must_grow_often(write, monkeypatch):
    monkeypatch.setattr(set_table, "_FIRST_ROOM", 2)
    monkeypatch.setattr(product, "_MOST_DIRECT_SLOTS", 0)
    outcomes = Counter()
    for seed in range(30):
        rng = random.Random(seed)
        edges = random_edges(rng, 30)
        specification = read_specification(write("s.aut", aut(*edges)))
        purpose = random_purpose(rng, [label for _, label, _ in edges])
        outcomes[compare(write, specification, plain_file(edges), purpose, lambda label: [label])] += 1
    assert outcomes["inconclusive"] + outcomes["pass only"] >= 10


def spellings(label):
    actions = [str(action) for action in label.actions]
    return [str(label), *actions, *(action.replace("!", ".") for action in actions)]


def compare_model(write, path, rng, most_states, rounds):
    """Yields an outcome for each of some purposes, with or without --atomic and hidden messages."""
    model = read_specification(path)
    environment = [name for name, each in model.model.classes.items() if each.environment]
    ordered = [name for name, each in model.model.classes.items() if each.ordered]
    connected = [name for name, each in model.model.classes.items() if each.connected]
    space = model.explore(limits=Limits(max_states=most_states), threads=1)
    lts = space.lts
    used = [space.events[label] for label in lts.label_ids.tolist()]
    names = sorted(
        {action.name for event in used for action in event.actions if action.kind in ("send", "call")}
    )
    for _ in range(rounds if used else 0):
        atomic = rng.random() < 0.3
        hidden = rng.choice(names) if names and rng.random() < 0.3 else ""
        hides = re.compile(rf"\.{hidden}\(").search
        specification = replace(model, boundary=replace(model.boundary, atomic=atomic, hides=hides))
        events = {
            event: naive.model_event(event, environment, atomic, hides, ordered, connected)
            for event in set(used)
        }
        plain = {
            state: [
                (events[used[edge]], int(lts.targets[edge]))
                for edge in range(*lts.offsets[state : state + 2])
            ]
            for state in range(lts.states)
        }
        # An internal event is seldom far from the start, and then there is no test.
        seen = [event for event in used if events[event].orders != {()}]
        texts = [str(event) for event in seen * 3 + used]
        outcome = compare(write, specification, plain, random_purpose(rng, texts), spellings)
        yield outcome
        if outcome in ("inconclusive", "pass only"):
            yield from {"several messages" for e in events.values() if len(min(e.orders, key=len)) > 1}
            yield from {"lazy" for e in events.values() if e.lazy}
            yield from {"idle" for e in events.values() if e.idle}


@pytest.mark.slow
def test_random_models(write):
    outcomes = Counter()
    for seed in range(200):
        try:
            outcomes.update(
                compare_model(write, write("m.rpoo", random_model(seed)), random.Random(seed), 150, 2)
            )
        except (LimitError, ModelError):
            continue
    assert len(outcomes) == 7, outcomes
    assert min(outcomes.values()) >= 5, outcomes


@pytest.mark.parametrize("name", ["bank", "cache", "corners", "vending"])
@pytest.mark.slow
def test_random_purposes_on_the_examples(write, name):
    outcomes = Counter(compare_model(write, MODELS / f"{name}.rpoo", random.Random(name), 1000, 15))
    assert outcomes["inconclusive"] + outcomes["pass only"] >= 3


@pytest.mark.slow
def test_purposes_that_look_at_states(write):
    graphs = 0
    for seed in range(150):
        rng, numbers = random.Random(seed), np.random.default_rng(seed)
        specification = read_specification(write("s.aut", aut(*random_edges(rng, 8))))
        lts = specification.explore()
        table = PurposeTable(
            label_class=numbers.integers(3, size=len(lts.labels), dtype=np.int32),
            moves=np.array([[0, 0, 1], [1, 1, 0], [2, 4, 2], [3, 3, 3], [4, 4, 4]], np.int32),
            state_class=numbers.integers(3, size=lts.states, dtype=np.int32),
            settles=np.array([[0, 0, 1], [1, 2, 1], [3, 2, 2], [3, 3, 3], [4, 4, 4]], np.int32),
            accepting=np.arange(5) == 3,
            refusing=np.arange(5) == 4,
        )

        def move(aim, label, target, table=table, lts=lts):
            moved = table.moves[aim, table.label_class[lts.labels.index(label)]]
            return int(table.settles[moved, table.state_class[target]])

        start = int(table.settles[0, table.state_class[0]])
        expected = naive.complete_graph(plain_file(list(lts.edges())), move, {3}, {4}, start)
        if not isinstance(expected, str):
            view = specification.view(lts)
            multiplied = product.multiply(view, table, Limits())
            graph = prune(after_sets.determinise(multiplied, Limits()), Limits())
            assert difference(tagged(graph), expected) is None
            graphs += 1
    assert graphs >= 30


def test_without_a_purpose_each_set_has_the_states_that_its_traces_reach(write):
    for seed in range(50):
        specification = read_specification(write("s.aut", aut(*random_edges(random.Random(seed), 9))))
        lts = specification.explore()
        view = specification.view(lts)
        multiplied = product.multiply(view, None, Limits())
        sets = after_sets.determinise(multiplied, Limits())
        plain = plain_file(list(lts.edges()))

        def closed(states, lts=lts):
            return naive.reachable(
                states, lambda s: [t for label, t in lts.successors(s) if label in ("i", "tau")]
            )

        members = [frozenset(multiplied.pairs[sets.members([n])[1], 0].tolist()) for n in range(sets.states)]
        assert members[0] == closed([0])
        assert len(set(members)) == sets.states
        for number, states in enumerate(members):
            kernels = {}
            for state in states:
                loop = [("LOCK", state)] if naive.is_quiescent(plain, state) else []
                for label, target in lts.successors(state) + loop:
                    if label not in ("i", "tau"):
                        kernels.setdefault(label, []).append(target)
            edges = range(*sets.offsets[number : number + 2])
            found = {sets.labels[sets.label_ids[edge]]: members[sets.targets[edge]] for edge in edges}
            assert found == {label: closed(kernel) for label, kernel in kernels.items()}
