"""A suite whose plans are given traces, and what each of them covers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.messages.message import Label
from rpoo.suites.assembling import assembled, planned
from rpoo.suites.criteria.table import criterion_named
from rpoo.suites.file.storing import collector_paused
from rpoo.suites.planning.path_finder import PathFinder
from rpoo.suites.planning.run_graph import GamePath
from rpoo.suites.problem import CoverageProblem
from rpoo.suites.suite import DEFAULT_OBSERVATIONS, Coverage, Suite

NOT_TRIED = "tried by nobody yet"


def suite_of_traces(
    suspension: CompiledAutomaton,
    traces: Mapping[str, Sequence[Label]],
    criterion: str,
    limits: Limits,
    format_version: int = 2,
) -> tuple[Suite, dict[str, list[int]]]:
    """One case for each name, and the elements that it covers. The suspension must have every trace."""
    with collector_paused():
        problem = CoverageProblem(suspension, None, criterion_named(criterion), limits)
        runs, elements = problem.runs(suspension.kept)
        finder, paths = PathFinder(runs, suspension), dict[str, GamePath]()
        for name, trace in traces.items():
            progress(work := f"making case {len(paths) + 1:,} of {len(traces):,}")
            limits.require(0, work)
            paths[name] = finder.path(trace)
        uncovered = problem.uncovered(runs, elements, list(paths.values()), NOT_TRIED)
        plans = [
            planned(suspension, name, trace, paths[name].by_step(), DEFAULT_OBSERVATIONS)
            for name, trace in traces.items()
        ]
        coverage = Coverage(criterion, elements, uncovered)
        suite = assembled(suspension, plans, coverage, DEFAULT_OBSERVATIONS, format_version)
    return suite, {name: path.elements.tolist() for name, path in paths.items()}
