"""From a specification, and perhaps a purpose, to a suite, stage by stage."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar, get_args

import numpy as np

from rpoo._support.errors import InputError, NoTestError
from rpoo._support.limits import Limits
from rpoo._support.progress import held_back, note
from rpoo._support.wording import counted
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.messages.message import Label
from rpoo.purposes.purpose import Purpose
from rpoo.specification.specification import Specification
from rpoo.suites.aimed_values import with_aimed_values
from rpoo.suites.assembling import assembled, closing_after, planned
from rpoo.suites.criteria.table import TRANSFERS, criterion_named
from rpoo.suites.criteria.timers import cover_timers, halved_tick, require_timers
from rpoo.suites.exploration import for_purpose, warn_of_refusal, whole
from rpoo.suites.file.storing import collector_paused
from rpoo.suites.planning import strategies
from rpoo.suites.planning.covering import cover_by_shortest, cover_by_tours
from rpoo.suites.planning.game import Game
from rpoo.suites.planning.minimising import needed
from rpoo.suites.planning.path_finder import PathFinder
from rpoo.suites.planning.run_graph import GamePath, RunGraph
from rpoo.suites.planning.step_limit import StepLimit
from rpoo.suites.planning.strategies import Strategy
from rpoo.suites.problem import NOT_CHOSEN, CoverageProblem
from rpoo.suites.suite import DEFAULT_OBSERVATIONS, Coverage, Plan, Suite
from rpoo.suites.transfers.selection import require_transfers, transfers_suite
from rpoo.suites.updating import Traces, still_allowed, updated

Key = TypeVar("Key")

TOO_LONG = "in no case that fits in --max-steps"
DEFAULT_CASES = 10
MAX_CASES = 100_000

_CREDITS_PER_ELEMENT = 8


def select_suite(
    specification: Specification,
    purpose: Purpose | None = None,
    *,
    strategy: Strategy | None = None,
    cover: str | None = None,
    extra_states: int = 0,
    cases: int | None = None,
    seed: int = 0,
    first: bool = False,
    uioco: bool = False,
    minimise: bool = False,
    observations: int = DEFAULT_OBSERVATIONS,
    max_steps: int | None = None,
    earlier: Sequence[Plan] = (),
    format_version: int = 2,
    limits: Limits = Limits(),
    threads: int | None = None,
) -> Suite:
    """The options are those of docs/reference/suites.md. Raises NoTestError if there is no test.

    Those of the `earlier` plans that still hold are kept.
    """
    if cover == TRANSFERS:
        others = {
            "purpose": purpose,
            "strategy": strategy,
            "cases": cases,
            "first": first,
            "minimise": minimise,
            "max-steps": max_steps,
        }
        require_transfers(specification, others)
        _check(None, None, observations, False)
        suspension, _ = whole(specification, None, uioco, limits, threads)
        if not uioco:
            warn_of_refusal(suspension)
        with collector_paused():
            return transfers_suite(suspension, extra_states, observations, format_version, limits, earlier)
    if first:
        if not purpose or strategy or cover or cases:
            raise InputError(
                "--first needs --purpose, and makes one case: it takes no --cover, --strategy or --cases"
            )
        strategy = "shortest"
    picks_paths = strategy in ("random", "dissimilar") or bool(strategy and purpose and not cover)
    name = cover or ("messages" if picks_paths else "responses" if purpose else "edges")
    has_timers = cover == "timers" or (specification.is_timed and not (cover or purpose or picks_paths))
    if cover == "timers":
        require_timers(specification, bool(purpose), bool(strategy))
    criterion = criterion_named("edges" if has_timers else name)
    if specification.is_timed:
        with held_back():
            automaton_for_verdicts(specification)  # It refuses the options with which no run could be judged.
    _check(strategy, cases, observations, picks_paths)
    if criterion.on_values:
        specification = with_aimed_values(specification, name, uioco, limits, threads)
    if purpose and not criterion.needs_whole_space:
        suspension, table = for_purpose(
            specification,
            purpose,
            first,
            uioco,
            observations,
            limits,
            threads,
            all_orders=not criterion.on_traces,
        )
    else:
        suspension, table = whole(specification, purpose, uioco, limits, threads)
    if has_timers and (tick := halved_tick(specification)):
        with held_back():  # The first exploration has given the same warnings.
            suspension, _ = whole(replace(specification, tick=tick), None, uioco, limits, threads)
    if not uioco:
        warn_of_refusal(suspension)

    with collector_paused():
        kept = _short_enough(suspension, still_allowed(suspension, earlier), observations, max_steps)
        if cover == "timers":
            plans, coverage = _with_timers(
                suspension, [], Coverage("", [], {}), observations, max_steps, limits
            )
            plans = updated(suspension, plans, earlier, observations, kept)
            return assembled(suspension, plans, coverage, observations, format_version)
        problem = CoverageProblem(suspension, table, criterion, limits)
        runs, elements = problem.runs(suspension.kept)
        held = _in_game(runs, suspension, kept)
        old, limit = list(held.values()), _step_limit(suspension, runs.game, observations, max_steps)
        if picks_paths:
            paths = _picked(runs, strategy, cases, seed, old, limit)
        else:
            paths = (
                cover_by_shortest(runs, old, limit) if strategy else cover_by_tours(runs, old, limit, limits)
            )
        if limit and not (paths and limit.admits(paths[0].moves)):
            raise NoTestError(f"no test: no case fits in {counted(limit.most, 'step')}; raise --max-steps")
        if minimise:
            paths = _minimised(paths, len(old))
        otherwise = TOO_LONG if limit and not picks_paths else NOT_CHOSEN
        coverage = Coverage(name, elements, problem.uncovered(runs, elements, paths, otherwise))
        plans = list(_plans(suspension, runs.game, paths, len(elements), observations))
        if has_timers:
            plans, coverage = _with_timers(suspension, plans, coverage, observations, max_steps, limits)
        kept = {each: trace for each, trace in kept.items() if each in held or not purpose}
        plans = updated(suspension, plans, earlier, observations, kept)
        limits.require(0, "making the cases")
        aim = (purpose, runs.game) if purpose else None
        return assembled(suspension, plans, coverage, observations, format_version, aim)


def _short_enough(
    suspension: CompiledAutomaton, traces: Mapping[Key, Sequence[Label]], observations: int, most: int | None
) -> Mapping[Key, Sequence[Label]]:
    if most is None:
        return traces
    plans = {key: planned(suspension, "", trace, {}, observations) for key, trace in traces.items()}
    return {key: plan.trace for key, plan in plans.items() if len(plan.trace) + len(plan.closing) <= most}


def _step_limit(
    suspension: CompiledAutomaton, game: Game, observations: int, most: int | None
) -> StepLimit | None:
    @cache
    def closing(move: int | None) -> int:
        if move is None:
            return len(closing_after(suspension, [], 0, observations))
        label, state = suspension.labels[game.label_ids[move]], game.state.item(game.graph.targets[move])
        return len(closing_after(suspension, [label], state, observations))

    return None if most is None else StepLimit(most, closing)


def _in_game(runs: RunGraph, suspension: CompiledAutomaton, traces: Traces) -> dict[str, GamePath]:
    """With a purpose, those that still lead to its PASS."""
    if not traces:
        return {}
    finder, graph, paths = PathFinder(runs, suspension), runs.game.graph, {}
    for name, trace in traces.items():
        path = finder.path(trace)
        if len(path.moves) == len(trace) and graph.final[graph.targets[path.moves[-1]] if trace else 0]:
            paths[name] = path
    return paths


def _with_timers(
    suspension: CompiledAutomaton,
    plans: list[Plan],
    coverage: Coverage,
    observations: int,
    max_steps: int | None,
    limits: Limits,
) -> tuple[list[Plan], Coverage]:
    """The timers' cases come first, as they are short. One that begins another is a part of that one."""
    timers, first = cover_timers(suspension, limits), len(coverage.elements)
    credits: dict[tuple[Label, ...], dict[int, list[int]]] = {}
    short = _short_enough(suspension, timers.traces, observations, max_steps)
    uncovered = {**timers.uncovered, **{each: TOO_LONG for each in timers.traces if each not in short}}
    for element, trace in sorted(short.items(), key=lambda each: -len(each[1])):
        longer = next((each for each in credits if each[: len(trace)] == tuple(trace)), tuple(trace))
        credits.setdefault(longer, {}).setdefault(len(trace), []).append(first + element)
    traces = sorted(credits, key=len) if credits or plans else [()]
    plans = [planned(suspension, "", trace, credits.get(trace, {}), observations) for trace in traces] + plans
    return [plan._replace(name=f"case-{number}") for number, plan in enumerate(plans, 1)], Coverage(
        " and ".join(filter(None, [coverage.criterion, "timers"])),
        [*coverage.elements, *timers.elements],
        {**coverage.uncoverable, **{first + element: why for element, why in uncovered.items()}},
    )


def _check(strategy: str | None, cases: int | None, observations: int, picks_paths: bool) -> None:
    if strategy is not None and strategy not in get_args(Strategy):
        raise InputError(f"there is no strategy `{strategy}`; choose from {', '.join(get_args(Strategy))}")
    if cases is not None and not picks_paths:
        raise InputError(
            "a cover takes as many cases as it needs; --cases goes with --strategy random or dissimilar, "
            "or with --strategy shortest, a purpose and no --cover"
        )
    if cases is not None and not 1 <= cases <= MAX_CASES:
        raise InputError(f"the number of cases must be from 1 to {MAX_CASES:,}")
    if observations < 1:
        raise InputError("a case needs at least one closing observation")


def _picked(
    runs: RunGraph,
    strategy: Strategy | None,
    cases: int | None,
    seed: int,
    kept: list[GamePath],
    limit: StepLimit | None,
) -> list[GamePath]:
    wanted = cases or (1 if strategy == "shortest" else DEFAULT_CASES)
    if strategy == "shortest":
        paths = strategies.shortest_plans(runs.game, wanted)
    else:
        pick = strategies.random_plans if strategy == "random" else strategies.dissimilar_plans
        paths = pick(runs.game, wanted, seed)
    if limit:
        cut = (path if limit.admits(path) else limit.longest(runs.game.graph, [], path)[0] for path in paths)
        paths = list(map(list, dict.fromkeys(tuple(path) for path in cut if path)))
    known = {tuple(path.moves) for path in kept}
    paths = [path for path in paths if tuple(path) not in known][: max(0, wanted - len(kept))]
    if cases and (found := len(kept) + len(paths)) < cases:
        note(f"found only {found:,} of the {cases:,} different paths that --cases asks for")
    return [*kept, *map(runs.credited, paths)]


def _minimised(paths: list[GamePath], kept: int) -> list[GamePath]:
    """The first `kept` stay in any case."""
    new, covered = paths[kept:], {element for path in paths[:kept] for element in path.elements.tolist()}
    gains = [set(path.elements.tolist()) - covered for path in new]
    return (
        paths[:kept] + [new[at] for at in needed(gains, [1 + len(path.moves) for path in new])] or paths[:1]
    )


def _plans(
    suspension: CompiledAutomaton, game: Game, paths: list[GamePath], elements: int, observations: int
) -> Iterator[Plan]:
    """An element is credited in its first few cases only, or the credits would outgrow the plans."""
    times, labels = np.zeros(elements, np.int64), np.array(suspension.labels, object)
    for number, (moves, covered, steps) in enumerate(paths, 1):
        times[covered] += 1
        fresh = times[covered] <= _CREDITS_PER_ELEMENT
        kept = GamePath(moves, covered[fresh], steps[fresh]).by_step()
        trace = labels[game.label_ids[moves]].tolist()
        end = game.state.item(game.graph.targets.item(moves[-1])) if moves else 0
        yield planned(suspension, f"case-{number}", trace, kept, observations, end)
