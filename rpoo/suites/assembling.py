"""From plans to a suite, with the specification that judges its runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, count

from rpoo._support.progress import progress
from rpoo.graphs.paths import WeightedGraph
from rpoo.ioco.compiled.automaton import CompiledAutomaton, with_nearest
from rpoo.ioco.lazy.automaton import DEFAULT_MAX_STATES
from rpoo.ioco.suspension import UNKNOWN, CaseAutomaton
from rpoo.messages.message import LOCK, Label
from rpoo.messages.waits import Wait
from rpoo.purposes.purpose import Purpose
from rpoo.semantics.samples import sampled
from rpoo.specification.sources import PlainSources, file_name, portable
from rpoo.suites.cases.automata import CachedAutomaton, PurposeProduct, StoredAutomaton, StoredProduct
from rpoo.suites.cases.graph import CaseGraph, case_of
from rpoo.suites.cases.lazy_game import LazyGame
from rpoo.suites.cases.source import SourceAutomaton
from rpoo.suites.criteria.table import is_on_values, memory_of
from rpoo.suites.planning.game import Game
from rpoo.suites.suite import Coverage, Plan, Suite
from rpoo.suites.titles import titles_of

_ROOM_FOR_SURPRISES = 4
"""A run may meet after-sets so many times as large as any that was explored."""


def planned(
    suspension: CompiledAutomaton,
    name: str,
    trace: Sequence[Label],
    credits: Mapping[int, Sequence[int]],
    observations: int,
    end: int | None = None,
) -> Plan:
    """The plan for a trace of the automaton. `end` is the state after it, if that is at hand."""
    state = [*suspension.states_along(trace)][-1] if end is None else end
    closing = closing_after(suspension, trace, state, observations)
    return Plan(name, trace, closing, credits, suspension.sets.inputs)


def closing_after(
    suspension: CompiledAutomaton, trace: Sequence[Label], state: int, observations: int
) -> list[Label]:
    """As far as they leave no choice. Of the trace, which leads to `state`, only the last label matters."""
    closing: list[Label] = []
    while LOCK not in (closing or trace)[-1:] and len(closing) < observations and state != UNKNOWN:
        if len(outputs := suspension.allowed(state).outputs) > 1:
            break
        [(label, state)] = outputs.items()
        if isinstance(label, Wait):  # The case has reached its goal, and need not spend a tick.
            break
        closing.append(label)
    return closing


def assembled(
    suspension: CompiledAutomaton,
    plans: Sequence[Plan],
    coverage: Coverage,
    observations: int,
    format_version: int = 2,
    purpose: tuple[Purpose, Game] | None = None,
) -> Suite:
    """With a purpose, each plan is a path to PASS in its game. Version 3 still needs its origin."""
    specification = suspension.specification
    source = portable(purpose[0].source) if purpose and purpose[0].source else None
    tick = specification.ticking.tick or None if specification.is_timed else None
    automaton: CaseAutomaton
    product: PurposeProduct | None
    if specification.sources and format_version > 1:
        assert source or not purpose
        sources, limit = specification.sources.portable(), room_for(suspension)
        stored = _stored_part(suspension, plans)
        offered = stored.inputs if is_on_values(coverage.criterion) else ()
        lazy = SourceAutomaton(sources, suspension.uioco, limit, tick=tick, offered=offered)
        automaton = CachedAutomaton(stored, lazy)
        product = automaton.source.with_purpose(source) if source else None
    else:
        automaton = _stored_part(suspension, plans) if format_version > 1 else suspension
        product = purpose and _stored_product(purpose[1], suspension.labels, plans)
    game = LazyGame(automaton, product, memory_of(coverage.criterion), observations)
    name, purpose_name = file_name(specification.path), purpose and (source.name if source else "purpose")
    cases = [case_of(game, plan) for plan in plans]
    if format_version > 2:
        titles = titles_of(suspension, plans, coverage.criterion)
        cases = [case._replace(title=title) for case, title in zip(cases, titles, strict=True)]
    suite = Suite(name, purpose_name, automaton, cases, coverage, specification.fixed_names, game)
    suite = replace(suite, sampled=sampled(specification.model), tick=tick)
    return suite if format_version > 1 else _unfolded(suite, suspension)


def room_for(suspension: CompiledAutomaton) -> int:
    """How many states an after-set may have in a run."""
    return max(DEFAULT_MAX_STATES, _ROOM_FOR_SURPRISES * int(suspension.sets.extents[:, 1].max()))


def _unfolded(suite: Suite, suspension: CompiledAutomaton) -> Suite:
    """As version 1 has it: whole cases, the states that they use, and those nearest to them."""
    cases = []
    numbers: dict[int, int] = defaultdict(count(1).__next__, {0: 0})
    for done, case in enumerate(suite.cases):
        progress(f"making case {done + 1:,} of {len(suite.cases):,}")
        assert isinstance(case.nodes, CaseGraph)
        cases.append(case._replace(nodes=case.nodes.unfolded(len(suite.cases), numbers.__getitem__)))
    return replace(suite, automaton=StoredAutomaton(suspension.embedded(numbers)), cases=cases, game=None)


def _stored_part(suspension: CompiledAutomaton, plans: Sequence[Plan]) -> StoredAutomaton:
    used = (state for plan in plans for state in suspension.states_along((*plan.trace, *plan.closing)))
    numbers = _numbered(state for state in used if state != UNKNOWN)
    states = suspension.embedded(numbers)
    mid_event = {n: flags for state, n in numbers.items() if (flags := suspension.in_event(state)).maybe}
    return StoredAutomaton(states, mid_event, _whole_if_needed(suspension))


def _numbered(states: Iterable[int]) -> dict[int, int]:
    return {state: number for number, state in enumerate(dict.fromkeys([0, *states]))}


def _whole_if_needed(suspension: CompiledAutomaton) -> SourceAutomaton | None:
    if suspension.specification.runnable or suspension.uioco or not suspension.refused.any():
        return None
    shown = {label: suspension.specification.boundary.shown(label) or "i" for label in suspension.lts.labels}
    transitions = tuple((source, shown[label], target) for source, label, target in suspension.lts.edges())
    return SourceAutomaton(
        PlainSources(transitions, frozenset(map(str, suspension.sets.inputs))), False, None
    )


def _stored_product(game: Game, labels: Sequence[Label], plans: Sequence[Plan]) -> StoredProduct:
    """The positions of the plans, and as many others as a stored automaton has spare edges."""
    graph = game.graph

    @cache
    def moves(position: int) -> dict[Label, int]:
        edges = range(*graph.offsets[position : position + 2])
        return {labels[game.label_ids[edge]]: graph.targets.item(edge) for edge in edges}

    ways = (accumulate(plan.trace, lambda at, label: moves(at)[label], initial=0) for plan in plans)
    numbers = _numbered(position for way in ways for position in way)
    kept = with_nearest(numbers, lambda position: moves(position).values(), graph.offsets)
    distances = WeightedGraph(graph.sources, graph.targets, game.tour_costs, graph.final).to_end.cost[kept]
    renumbered = [{label: numbers[to] for label, to in moves(at).items() if to in numbers} for at in kept]
    return StoredProduct(renumbered, distances.tolist())
