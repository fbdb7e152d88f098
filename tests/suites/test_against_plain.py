import random
from collections import Counter

import networkx
import numpy as np
import pytest

from rpoo._support.errors import LimitError, ModelError, NoTestError
from rpoo._support.limits import Limits
from rpoo.graphs.flows import cheapest_flow
from rpoo.graphs.paths import WeightedGraph
from rpoo.ioco.generation.generator import generate
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from rpoo.suites.file.storing import parse_suite, suite_text
from rpoo.suites.planning import tours
from rpoo.suites.problem import NO_PASS, WITHHELD
from rpoo.suites.selection import select_suite
from rpoo.suites.suite import INCONCLUSIVE, PASS
from tests.ioco import naive
from tests.ioco.graphs import aut
from tests.paths import MODELS
from tests.random_models import random_model
from tests.suites.plain import Plain, check_cases, follow, random_edges, random_trace, unfolded

CRITERIA = ["states", "edges", "edge-pairs", "messages"]


def check_coverage(suite, plain, rng):
    """What is claimed is on a run of some plan, and what a run is credited with is on a run of its trace."""
    names, uncovered = list(suite.coverage.elements), suite.coverage.uncoverable
    claimed = {name for number, name in enumerate(names) if number not in uncovered}
    assert claimed <= set().union(*(plain.passed(list(case.plan)) for case in suite.cases))
    credited = set()
    for case in suite.cases:
        at, reached = follow(case, case.plan)
        credited |= reached.union(*(case.nodes[at].covers.values() if at >= 0 else ()))
        trace = random_trace(case, rng)
        possible = set().union(*(plain.passed(trace[:end]) for end in range(len(trace) + 1)))
        assert {names[number] for number in follow(case, trace)[1]} <= possible
    assert {names[number] for number in credited} == claimed
    assert suite_text(parse_suite(suite_text(suite), "suite")) == suite_text(suite)


@pytest.mark.slow
def test_every_element_of_a_random_system_is_covered(write):
    for seed in range(100):
        specification = read_specification(write("s.aut", aut(*random_edges(seed))))
        strategy = "shortest" if seed % 5 == 0 else None
        suite = select_suite(specification, cover=CRITERIA[seed % 4], strategy=strategy, observations=3)
        plain = Plain(specification)
        assert not suite.coverage.uncoverable, seed
        check_cases(suite, plain)
        check_coverage(suite, plain, random.Random(seed))
        cases = unfolded(suite).cases
        assert all(INCONCLUSIVE not in node.next.values() for case in cases for node in case.nodes)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("name", "atomic"),
    [("vending", False), ("cache", False), ("corners", False), ("corners", True), ("bank", False)],
)
@pytest.mark.slow
def test_every_element_of_a_model_is_covered(name, atomic, criterion):
    specification = read_specification(MODELS / f"{name}.rpoo", atomic=atomic)
    suite, plain = select_suite(specification, cover=criterion), Plain(specification)
    assert not suite.coverage.uncoverable
    check_cases(suite, plain)
    check_coverage(suite, plain, random.Random(0))


@pytest.mark.slow
def test_random_models_are_covered(write):
    checked = 0
    for seed in range(30):
        specification = read_specification(write("m.rpoo", random_model(seed)))
        try:
            suite = select_suite(specification, cover=CRITERIA[seed % 3], observations=2, limits=Limits(60))
        except (LimitError, ModelError):
            continue
        assert not suite.coverage.uncoverable, seed
        check_cases(suite, plain := Plain(specification))
        check_coverage(suite, plain, random.Random(seed))
        checked += any(case.plan != ["LOCK"] for case in suite.cases)
    assert checked >= 5


@pytest.mark.slow
def test_uioco_sends_exactly_what_every_state_takes(write):
    withheld = 0
    for seed in range(80):
        specification = read_specification(write("s.aut", aut(*random_edges(seed))))
        suite, plain = select_suite(specification, uioco=True, observations=2), Plain(specification)

        def successors(pair, suite=suite, plain=plain):
            allowed, places = suite.automaton.allowed(pair[0]), pair[1]
            taken = set.intersection(*(plain.labels(plain.closed([place])) for place in places))
            assert set(allowed.inputs) == {label for label in taken if "?" in label}
            return [(t, plain.after(places, x)) for x, t in {**allowed.inputs, **allowed.outputs}.items()]

        pairs = naive.reachable([(0, plain.closed([0]))], successors)
        check_cases(suite, plain)
        check_coverage(suite, plain, random.Random(seed))
        within_reach = {
            "{} --{}--> {}".format(*edge)
            for state, places in pairs
            for place in places
            for seen, _, edge in plain.steps(place)
            if edge and (seen is None or "?" not in seen or seen in suite.automaton.allowed(state).inputs)
        }
        names, uncovered = suite.coverage.elements, suite.coverage.uncoverable
        assert {names[number] for number in uncovered} == set(names) - within_reach
        assert set(uncovered.values()) <= {WITHHELD}
        withheld += bool(uncovered)
    assert withheld > 10


@pytest.mark.slow
def test_with_a_purpose_verdicts_are_those_of_the_test_graph(write):
    outcomes = Counter()
    for seed in range(110):
        edges, rng = random_edges(seed), random.Random(seed)
        specification = read_specification(write("s.aut", aut(*edges)))
        first, second, third = (rng.choice(edges)[1] for _ in range(3))
        aim = [(0, first, 1), (1, second, 2), (1, third, 3), (2, "ACCEPT", 2), (3, "REFUSE", 3)]
        purpose = read_purpose(write("p.aut", aut(*aim)), None)
        options = rng.choice(
            [{"cover": each} for each in [*CRITERIA, None]]
            + [{"strategy": each} for each in ("shortest", "random", "dissimilar")]
        )
        try:
            graph = generate(specification, purpose)
        except NoTestError as error:
            with pytest.raises(NoTestError) as same:
                select_suite(specification, purpose, **options)
            assert str(same.value) == str(error)
            outcomes["no test"] += 1
            continue

        def verdict(trace, graph=graph):
            state = 0
            for label in trace:
                if state not in (graph.pass_state, graph.inconclusive_state):
                    state = dict(graph.lts.successors(state))[label]
            return {graph.pass_state: PASS, graph.inconclusive_state: INCONCLUSIVE}.get(state)

        suite, plain = select_suite(specification, purpose, observations=2, **options), Plain(specification)
        check_cases(suite, plain)
        if suite.coverage.criterion != "responses":
            check_coverage(suite, plain, rng)
        assert "strategy" in options or set(suite.coverage.uncoverable.values()) <= {NO_PASS}
        for case in suite.cases:
            assert verdict(case.plan) == PASS
            for trace in (random_trace(case, rng) for _ in range(5)):
                # Where the graph has no verdict yet, the case has run out of steps.
                assert follow(case, trace)[0] == (verdict(trace) or INCONCLUSIVE)
                outcomes[verdict(trace)] += 1
    assert min(outcomes[each] for each in ("no test", PASS, INCONCLUSIVE)) > 10


def random_network(rng, nodes):
    edges = [(n, (n + 1) % nodes) for n in range(nodes)]
    edges = sorted(edges + [(rng.randrange(nodes), rng.randrange(nodes)) for _ in range(2 * nodes)])
    sources, targets = np.array(edges, np.int32).T.copy()
    return WeightedGraph(
        sources, targets, np.array([rng.randint(0, 6) for _ in edges]), np.arange(nodes) == 0
    )


@pytest.mark.parametrize("slack", [0, 30])
def test_a_flow_costs_what_networkx_finds(slack):
    for seed in range(60):
        rng = random.Random(seed)
        graph = random_network(rng, rng.randint(2, 40))
        supply = np.array([rng.randint(-3, 3) for _ in range(graph.nodes)])
        supply[0] -= supply.sum()
        flow = cheapest_flow(graph, supply, slack)
        leaving, coming = (np.bincount(ends, flow, graph.nodes) for ends in (graph.sources, graph.targets))
        assert flow.min() >= 0 and (leaving - coming == supply).all()
        peer = networkx.MultiDiGraph()
        peer.add_nodes_from((node, {"demand": -int(each)}) for node, each in enumerate(supply))
        peer.add_weighted_edges_from(np.stack([graph.sources, graph.targets, graph.costs], 1).tolist())
        assert 0 <= flow @ graph.costs - networkx.min_cost_flow_cost(peer) <= slack


def test_tours_take_every_required_edge_also_when_cut(monkeypatch):
    monkeypatch.setattr(tours, "LONG_TOUR", 10)
    cut = 0
    for seed in range(60):
        rng = random.Random(seed)
        graph = random_network(rng, rng.randint(2, 120))
        share = rng.choice([0.05, 0.5, 1])
        required = np.array([rng.random() < share for _ in graph.costs])
        found = list(tours.tours(graph, graph.costs, required, Limits()))
        for tour in found:
            assert [0, *graph.targets[tour]] == [*graph.sources[tour], 0]
        assert set(np.flatnonzero(required)) <= set().union(*found)
        cut += len(found) > 1
    assert cut > 10
