"""Seeded comparisons of the verifier with the definitions."""

import random
from collections import Counter

import networkx
import numpy as np
import pytest

from rpoo._support.errors import InputError
from rpoo._support.limits import Limits
from rpoo.graphs.paths import FAR
from rpoo.language.loader import load_model
from rpoo.semantics.configuration import Slot
from rpoo.semantics.events import successors
from rpoo.simulator.replay import replay_scenario
from rpoo.specification.specification import read_specification
from rpoo.verification import graph as graph_module
from rpoo.verification.graph import KripkeStructure
from rpoo.verification.verifier import verify
from tests.plain_search import TooLarge, plain_search
from tests.random_models import random_model
from tests.verification.naive import TRUE, Checker, is_temporal, random_formula, text


def random_system(rng, write, labels):
    size = rng.randint(1, 7)
    edges = {(rng.randrange(state), rng.choice(labels), state) for state in range(1, size)}
    edges |= {
        (rng.randrange(size), rng.choice(labels), rng.randrange(size)) for _ in range(rng.randint(0, 5))
    }
    lines = [f"des (0, {len(edges)}, {size})", *(f'({a}, "{label}", {b})' for a, label, b in sorted(edges))]
    rows = {state: [edge[1:] for edge in sorted(edges) if edge[0] == state] for state in range(size)}
    return read_specification(write("random.aut", "\n".join(lines))), rows


def compare(naive, formula, check):
    """Gives the kind of the scenario."""
    formula = formula if is_temporal(formula) else ("AG", formula)
    assert check.holds == (naive.start in naive.holds(formula)), text(formula)
    scenario = check.scenario
    if scenario is None:
        return "none"
    paths = naive.paths_with(scenario.events)
    if scenario.loop is not None:
        paths = [path for path in paths if path[scenario.loop][0] == path[-1][0]]
        assert scenario.loop < len(scenario.events)
    assert paths, text(formula)
    if not scenario.is_complete:
        return "partial"
    assert any(naive.shows(formula, check.holds, path, scenario.loop) for path in paths), text(formula)
    return "finite" if scenario.loop is None else "lasso"


@pytest.mark.slow
def test_ctl_on_random_systems(write):
    kinds = Counter()
    for seed in range(40):
        rng = random.Random(seed)
        specification, rows = random_system(rng, write, "abc")
        atoms = [("atom", "deadlock", lambda node, rows=rows: not rows[node[0]])]
        for name in "ab":
            atoms.append(("atom", f'after("{name}")', lambda node, name=name: node[1] == name))
            test = lambda node, name=name, rows=rows: name in dict(rows[node[0]])  # noqa: E731
            atoms.append(("atom", f'enabled("{name}")', test))
        formulas = [random_formula(rng, atoms, rng.randint(1, 4)) for _ in range(25)]
        checks = verify(specification, list(map(text, formulas))).checks
        for formula, check in zip(formulas, checks, strict=True):
            kinds[compare(Checker(rows, 0), formula, check)] += 1
    assert min(kinds[kind] for kind in ("none", "partial", "finite", "lasso")) > 20


@pytest.mark.slow
def test_scenarios_are_shortest_and_finite_where_they_can_be(write):
    """On formulas with one chain of temporal operators, for which one path is all that is needed."""
    lengths = Counter()
    for seed in range(60):
        rng = random.Random(seed)
        specification, rows = random_system(rng, write, "abc")
        atoms = [("atom", f'after("{name}")', lambda node, name=name: node[1] == name) for name in "abc"]
        formulas = []
        for _ in range(10):
            formula = rng.choice(atoms)
            for _ in range(rng.randint(0, 2)):
                guard = ("not", rng.choice(atoms))
                formula = rng.choice(
                    [("EX", formula), ("EF", ("and", guard, formula)), ("EU", guard, formula)]
                    + [("or", formula, ("EF", ("and", rng.choice(atoms), ("EG", guard))))] * 2
                )
            formulas.append(("not", ("EF", formula)))
        naive = Checker(rows, 0)
        for formula, check in zip(
            formulas, verify(specification, list(map(text, formulas))).checks, strict=True
        ):
            kind = compare(naive, formula, check)
            if not check.holds:
                length = len(check.scenario.events) if kind == "finite" else None
                assert kind in ("finite", "lasso")
                assert naive.shortest(formula, False, 6 if length is None else length + 1) == length
                lengths[length] += 1
    assert min(lengths[None], lengths[1], lengths[2], lengths[3]) > 2


def test_livelocks_on_random_systems(write):
    found = 0
    for seed in range(80):
        specification, rows = random_system(random.Random(seed), write, "iia")
        whole, silent = networkx.DiGraph(), networkx.DiGraph()
        whole.add_node(0)
        whole.add_edges_from((state, target) for state, row in rows.items() for _, target in row)
        silent.add_edges_from((state, to) for state, row in rows.items() for label, to in row if label == "i")
        cycles = list(networkx.simple_cycles(silent))
        check = verify(specification).checks[1]
        assert check.holds == (not cycles)
        if cycles:
            found += 1
            events, loop = check.scenario.events, check.scenario.loop
            depths = networkx.shortest_path_length(whole, 0)
            assert loop == min(depths[state] for cycle in cycles for state in cycle)
            assert set(events[loop:]) == {"i"}
            ends = {
                path[-1][0] for path in Checker(rows, 0).paths_with(events) if path[loop][0] == path[-1][0]
            }
            assert len(events) - loop in {min(len(c) for c in cycles if end in c) for end in ends}
    assert found > 20


def tokens(configuration, name, place):
    (ref,) = [ref for ref in configuration.objects if ref.name == name] or [None]
    return configuration.bag(Slot(ref, "place", place))


def workers(configuration):
    return [ref for ref in configuration.objects if ref.class_name == "W"]


CONDITIONS = {
    "s.a > t.b": lambda c: sum(tokens(c, "s", "a").values()) > sum(tokens(c, "t", "b").values()),
    "1 in e.n": lambda c: 1 in tokens(c, "e", "n"),
    "len(t.n) > 0 and head(t.n) == 0": lambda c: 0 in tokens(c, "t", "n"),
    "len(W) > 0": lambda c: bool(workers(c)),
    "exists w in W: w.x == s": lambda c: any(c.arguments(w)[0].name == "s" for w in workers(c)),
    "forall o in links(s): o in S + T": lambda c: all(
        o.class_name in "ST" for ref in c.objects if ref.name == "s" for o in c.links(ref)
    ),
    "pending(*) > 1": lambda c: sum(c.pending.values()) > 1,
    "exists o in S + T: pending(e:o.*) > 0": lambda c: any(
        m.sender.name == "e" and m.receiver.class_name in "ST" for m in c.pending
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 40])
def test_random_models(write, tmp_path, first):
    compared = 0
    for seed in range(first, first + 40):
        try:
            model = load_model(write("random.rpoo", random_model(seed)))
            graph = plain_search(model, 120)
        except (InputError, TooLarge):
            continue
        if len(graph) < 8:
            continue
        compared += 1
        rng, specification = random.Random(seed), read_specification(model)
        naive = Checker({source: list(row) for source, row in graph.items()}, next(iter(graph)))
        atoms = [("atom", name, lambda node, test=test: test(node[0])) for name, test in CONDITIONS.items()]
        formulas = [("AG", atom) for atom in atoms] + [random_formula(rng, atoms, 3) for _ in range(8)]
        found = verify(specification, list(map(text, formulas)))
        for formula, check in zip(formulas, found.checks, strict=True):
            compare(naive, formula, check)
        for file in found.save(tmp_path, model):
            replay_scenario(model, file)

        whole = verify(specification)
        assert whole.checks[0].holds == all(row or not source.objects for source, row in graph.items())
        most = Counter()
        for slot, bag in (entry for source in graph for entry in source.bags.items()):
            if slot.kind == "place":
                name = f"{slot.owner.class_name}.{slot.name}"
                most[name] = max(most[name], sum(bag.values()))
        assert +Counter(whole.bounds) == most
        events = [event for source in graph for event, _ in successors(model, source)]
        names = {f"{cls.name}.{each.name}" for cls in model.classes.values() for each in cls.transitions}
        idle = names.difference(*(event.transition_names for event in events))
        assert {doubt.subject for doubt in whole.mistakes.never_fired} == idle
    assert compared >= 5


def random_automaton(rng, size):
    """A model whose one token walks a graph, and that graph. Far states have high numbers."""
    edges = {(rng.randrange(max(0, state - 3), state), rng.choice("abc"), state) for state in range(1, size)}
    for state in rng.sample(range(size), size // 2):
        edges.add((state, rng.choice("abc"), rng.randint(max(0, state - 2), state)))
    source = "class C { place at: int = 0 "
    for name in "abc":
        moves = sorted((before, after) for before, label, after in edges if label == name)
        source += f"transition {name} {{ take at(n) choose m in {moves} when m[0] == n put at(m[1]) }}"
    rows = {state: [(f"o:{e[1]}", e[2]) for e in sorted(edges) if e[0] == state] for state in range(size)}
    return source + "} system { o = C() }", rows


@pytest.mark.slow
def test_what_is_refuted_on_a_cut_off_space_is_false_on_the_whole(write):
    kinds = Counter()
    for seed in range(20):
        rng = random.Random(seed)
        source, rows = random_automaton(rng, 12)
        atoms = [("atom", "deadlock", lambda node, rows=rows: not rows[node[0]])]
        for name in ("o:a", "o:b"):
            atoms.append(("atom", f"after({name})", lambda node, name=name: node[1] == name))
            test = lambda node, name=name, rows=rows: name in dict(rows[node[0]])  # noqa: E731
            atoms.append(("atom", f"enabled({name})", test))
        atoms.append(("atom", "head(o.at) < 3", lambda node: node[0] < 3))
        formulas = [("not", TRUE), *(random_formula(rng, atoms, rng.randint(1, 3)) for _ in range(25))]
        specification, naive = read_specification(write("random.rpoo", source)), Checker(rows, 0)
        found = verify(specification, list(map(text, formulas)), limits=Limits(rng.randint(1, 9)))
        assert found.is_cut_off
        for formula, check in zip(formulas, found.checks, strict=True):
            assert not check.holds
            kinds["unknown" if check.holds is None else compare(naive, formula, check)] += 1
    assert min(kinds[kind] for kind in ("unknown", "none", "partial", "finite", "lasso")) > 2, kinds


@pytest.mark.parametrize("sweeps", [1, 8])
def test_costs_on_larger_graphs(monkeypatch, sweeps):
    monkeypatch.setattr(graph_module, "_MOST_SWEEPS", sweeps)
    for seed in range(20):
        rng, size = np.random.default_rng(seed), 300
        offsets = np.append(0, np.cumsum(rng.integers(0, 4, size)))
        targets = rng.integers(0, size, offsets[-1], np.int32)
        ends = np.where(rng.random(size) < 0.03, rng.integers(0, 9, size), FAR)
        through, expected = rng.random(size) < 0.9, ends.copy()
        sources = np.repeat(np.arange(size), np.diff(offsets))
        for _ in range(size):
            np.minimum.at(expected, sources, np.where(through[sources], expected[targets] + 1, FAR))
        assert (KripkeStructure(offsets, targets, targets, Limits()).costs(ends, through) == expected).all()
