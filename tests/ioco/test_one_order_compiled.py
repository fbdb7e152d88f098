"""Test graphs, suites and conformance on a reduced state space, held to those on the full one."""

import random
from collections import Counter
from contextlib import contextmanager

import pytest

import rpoo
from rpoo._support.errors import InputError, LimitError, ModelError, NoTestError
from rpoo._support.limits import Limits
from rpoo.graphs.search import reachable
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.one_order import search_for_traces, space_for_traces
from rpoo.ioco.conformance.comparison import compare
from rpoo.ioco.generation import on_the_fly
from rpoo.ioco.generation.generator import generate
from rpoo.mutation.judging import judge, original_of
from rpoo.mutation.mutants import mutants, read_subject
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from rpoo.statespace import reduction
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.partial import Lookahead
from rpoo.suites.selection import select_suite
from tests.ioco.test_one_order import KINDS, PURPOSES
from tests.paths import MODELS
from tests.random_models import random_agents, random_connections

PURPOSES = [*PURPOSES[:3], "User:Boss.go(1)\nreach token a.known(1)", "Agent:User.done(0)"]


@contextmanager
def reducing(starts=None):
    """Even a small space. `starts` gets the searches that started again."""
    started_again = reduction.ReducingSearch._started_again

    def noted(search):
        (starts if starts is not None else []).append(search.is_reduced)
        return started_again(search)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reduction, "MANY_STATES", 3)
        patch.setattr(reduction, "STATES_PER_EVENT", 0)
        patch.setattr(reduction, "_GROWTH", 1)
        patch.setattr(reduction.ReducingSearch, "_started_again", noted)
        for name in ("FIRST_LOOKAHEAD", "LEAST_LOOKAHEAD"):
            patch.setattr(on_the_fly, name, Lookahead(30, 1000, 0.5))
        yield


def share_reduced(write, make, seeds, check):
    """Of the models that are small and right, the share whose reduced space is smaller."""
    is_smaller = Counter()
    for seed in seeds:
        try:
            specification = read_specification(write("m.rpoo", make(seed)), atomic=seed % 7 == 6)
            space = specification.explore(limits=Limits(1500), threads=1)
        except (InputError, ModelError, LimitError):
            continue
        try:
            is_smaller[check(specification, space, seed)] += 1
        except InputError:  # The purpose does not fit the model.
            continue
        except AssertionError as error:
            raise AssertionError(f"seed {seed}\n{make(seed)}") from error
    compared = is_smaller[True] + is_smaller[False]
    assert compared >= len(seeds) / 4
    return is_smaller[True] / compared


def require_same(edges_of_one, edges_of_other):
    """Each gives a state's targets by label, and whatever else must agree."""

    def targets(pair):
        (one, facts), (other, other_facts) = edges_of_one(pair[0]), edges_of_other(pair[1])
        assert one.keys() == other.keys()
        assert facts == other_facts
        return [(one[label], other[label]) for label in one]

    for _ in reachable([(0, 0)], targets):
        pass


def edges_of_graph(graph):
    verdicts = {graph.pass_state: "PASS", graph.inconclusive_state: "INCONCLUSIVE"}
    return lambda state: (dict(graph.lts.successors(state)), verdicts.get(state))


def edges_of_automaton(specification, space, uioco):
    automaton = CompiledAutomaton(specification, space, uioco, Limits())

    def edges(state):
        inputs, outputs, _ = automaton.allowed(state)
        return {**inputs, **outputs}, automaton.in_event(state)

    return edges


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "protocols", "agents", "timed agents"])
def test_suspension_traces_stay_the_same(write, kind, seeds=range(10)):
    def check(specification, space, seed):
        with reducing():
            reduced = space_for_traces(specification, Limits(), 1)
        assert set(reduced.events) == set(space.events)
        for uioco in (False, True):
            require_same(*(edges_of_automaton(specification, each, uioco) for each in (space, reduced)))
        return reduced.lts.transitions < space.lts.transitions

    assert share_reduced(write, KINDS[kind], seeds, check) >= 0.2


@pytest.mark.slow
def test_bursts_on_connections_keep_their_traces(write, seeds=range(10)):
    def check(specification, space, seed):
        with reducing():
            search = search_for_traces(specification, None, Limits(), 1)
            search.run()
        reduced = StateSpace(search)
        require_same(*(edges_of_automaton(specification, each, False) for each in (space, reduced)))
        return reduced.lts.transitions < space.lts.transitions

    assert share_reduced(write, random_connections, seeds, check) >= 0.2


def both(work):
    """Without reduction and with it, and whether that took place. None stands for no test."""

    def attempt():
        try:
            return work()
        except NoTestError:
            return None

    full, starts = attempt(), []
    with reducing(starts):
        reduced = attempt()
    assert (full is None) == (reduced is None)
    return full, reduced, any(starts) if full else None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["agents", "timed agents"])
def test_a_test_graph_keeps_its_traces_and_verdicts(write, kind, seeds=range(10)):
    def check(specification, space, seed):
        purpose = read_purpose(write("p.purpose", PURPOSES[seed % 5]), specification.model)
        full, reduced, is_reduced = both(lambda: generate(specification, purpose, threads=1))
        if full:
            require_same(edges_of_graph(full), edges_of_graph(reduced))
        return is_reduced

    assert share_reduced(write, KINDS[kind], seeds, check) >= 0.5


@pytest.mark.slow
def test_a_suite_covers_the_same_by_traces_of_the_test_graph(write, seeds=range(10)):
    def covered(suite):
        coverage = suite.coverage
        return {name for at, name in enumerate(coverage.elements) if at not in coverage.uncoverable}

    def check(specification, space, seed):
        purpose = read_purpose(write("p.purpose", PURPOSES[seed % 5]), specification.model)
        full, reduced, is_reduced = both(lambda: select_suite(specification, purpose, uioco=seed % 2 == 1))
        if full:
            assert covered(reduced) == covered(full)
            graph = generate(specification, purpose)
            for case in reduced.cases:
                state = 0
                for label in case.plan:
                    if state != graph.pass_state:
                        state = dict(graph.lts.successors(state))[str(label)]
                assert state == graph.pass_state
        return is_reduced

    assert share_reduced(write, random_agents, seeds, check) >= 0.5


@pytest.mark.slow
def test_conformance_gets_the_same_answer(write, seeds=range(10)):
    answers = Counter()

    def check(specification, space, seed):
        lines = random_agents(seed).split("\n")
        del lines[
            random.Random(seed).choice([n for n, line in enumerate(lines) if line.startswith("  tr")][:-1])
        ]
        changed = read_specification(write("changed.rpoo", "\n".join(lines)), atomic=seed % 7 == 6)
        full, reduced, is_reduced = both(lambda: compare(changed, specification, uioco=seed % 2 == 1))
        assert len(reduced.trace) == len(full.trace)
        if not full.trace:
            assert len(reduced.ignored) == len(full.ignored)
        answers[bool(full.trace)] += 1
        return is_reduced

    assert share_reduced(write, random_agents, seeds, check) >= 0.5
    assert len(answers) == 2


@pytest.mark.slow
def test_a_mutant_conforms_in_one_order_if_it_does_in_all(write, seeds=range(6)):
    answers = Counter()

    def judged(subject):
        original_of.cache_clear()
        found = [judge(subject, mutant, budget=3000) for mutant in mutants(subject, 6, 0)]
        return found, original_of(subject).system(None).is_reduced

    def check(specification, space, seed):
        subject = read_subject(specification.path)
        (full, _), (reduced, is_reduced), _ = both(lambda: judged(subject))
        original_of.cache_clear()
        for one, other in zip(full, reduced, strict=True):
            if None not in (one.conforms, other.conforms):
                assert (other.conforms, len(other.trace)) == (one.conforms, len(one.trace))
                answers[one.conforms] += 1
        return is_reduced

    assert share_reduced(write, random_agents, seeds, check) >= 0.5
    assert len(answers) == 2


SPINNING = """
class Top { place side: int = 0  transition spin { take side(n)  put side((n + 1) % 3) } }
class Clerk(user: User) {
  place at: int = 0
  transition work { take at(n)  when n < 3  put at(n + 1) }
  transition tell { take at(3)  do user.done() }
}
environment class User {}
system { top = Top()  one = Clerk(user)  two = Clerk(user)  user = User() }
"""


def test_a_cycle_of_lone_events_puts_off_nothing(write):
    specification = read_specification(write("m.rpoo", SPINNING))
    with reducing():
        reduced = space_for_traces(specification, Limits(), 1)
    space = specification.explore()
    require_same(*(edges_of_automaton(specification, each, False) for each in (space, reduced)))
    assert reduced.lts.states < space.lts.states / 3


def test_an_event_with_two_inputs_keeps_all_orders_for_conformance(write):
    asking = "User { place once = 1  transition ask { take once  do one.a() & one.b() } }"
    text = SPINNING.replace("User {}", asking.replace("User", "User(one: Clerk)")).replace(
        "User()", "User(one)"
    )
    text = text.replace("  transition tell", "  transition drop { do _?* }  transition tell")
    specification = read_specification(write("m.rpoo", text))
    with reducing():
        assert space_for_traces(specification, Limits(), 1).lts.states == specification.explore().lts.states


def test_a_value_that_the_system_chooses_keeps_all_orders_in_a_test_graph(write):
    text = SPINNING.replace("do user.done()", "choose n: int  when n > 0  do user.done(n)")
    specification = read_specification(write("m.rpoo", text))
    purpose = read_purpose(write("p.purpose", "done(*)"), specification.model)
    full, reduced, is_reduced = both(lambda: generate(specification, purpose))
    assert not is_reduced
    assert list(reduced.lts.edges()) == list(full.lts.edges())


def test_an_analysis_that_costs_too_much_gives_way_to_the_full_search(write, monkeypatch):
    monkeypatch.setattr(reduction, "_LEAST_BRANCHES", -(10**6))
    specification, starts = read_specification(write("m.rpoo", SPINNING)), []
    with reducing(starts), pytest.MonkeyPatch.context() as patch:
        patch.setattr(reduction, "_GROWTH", 100)
        space = space_for_traces(specification, Limits(), 1)
    assert starts == [True, False]
    assert space.lts.states == specification.explore().lts.states


@pytest.mark.slow
def test_four_agents_get_a_test_graph_with_few_states(write):
    purpose = write("p.purpose", "Agent:User.done(4, *)")
    graph = rpoo.generate(MODELS / "errands.rpoo", purpose, constants={"AGENTS": "4"}, max_states=200_000)
    assert "Agent#4:user.done(4,['visa','tax','post'])" in graph.lts.labels
