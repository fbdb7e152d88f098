"""What the seeds of an on-line test have found, and the one report of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rpoo._support.files import FilePath
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import note
from rpoo._support.wording import counted
from rpoo.execution.logs.saving import save_failures
from rpoo.execution.online.controls import Controls, transitions_of
from rpoo.execution.online.tally import EdgeCount, merged
from rpoo.execution.requirements import tracer_for
from rpoo.execution.results import CaseResult, Report, Transitions
from rpoo.ioco.lazy.automaton import LazyAutomaton


@dataclass(frozen=True)
class Findings:
    """Of one seed."""

    seed: int
    cases: Sequence[CaseResult] = ()
    """Each failure; or else one for the whole test."""
    steps: int = 0
    lives: int = 0
    transitions: frozenset[str] = frozenset()
    edges: EdgeCount = field(default_factory=EdgeCount)
    limit: str | None = None
    """The one that ended it, with its option."""
    was_too_brief: bool = False
    """Whether it is INCONCLUSIVE only because other seeds had found enough."""

    @property
    def failures(self) -> list[CaseResult]:
        return [case for case in self.cases if case.outcome.verdict == "FAIL"]


def report_of(
    found: Sequence[Findings],
    automaton: LazyAutomaton,
    controls: Controls,
    *,
    shrink: Callable[[list[CaseResult]], list[CaseResult]],
    failures: FilePath | None,
    seconds: Callable[[], float],
    interruption: Interruption,
) -> Report:
    """`failures` is the folder for their `.trace` files."""
    steps, lives = sum(each.steps for each in found), sum(each.lives for each in found)
    note(f"Took {counted(steps, 'step')} on {counted(lives, 'fresh system')}.")
    reached = frozenset[str]().union(*(each.transitions for each in found))
    is_cut_short = interruption.error or any(each.failures for each in found)
    missed = 0 if is_cut_short else len(controls.goal(automaton) - reached)
    results = shrink([_short_of(missed, case, each.limit) for each in found for case in each.cases])
    title = Path(automaton.specification.path).name
    if failures is not None:
        results = save_failures(results, failures, title, automaton.timing())
    names = transitions_of(automaton)
    transitions = Transitions(
        tuple(name for name in names if name in reached), tuple(name for name in names if name not in reached)
    )
    coverage = merged([each.edges for each in found])
    report = Report(title, results, coverage, seconds(), interruption.error, transitions if names else None)
    return tracer.added_to(report) if (tracer := tracer_for(automaton)) else report


def _short_of(missed: int, case: CaseResult, limit: str | None) -> CaseResult:
    if not missed or case.outcome.verdict != "PASS":
        return case
    were = "was" if missed == 1 else "were"
    reason = f"{counted(missed, 'transition')} {were} not reached" + f" within {limit}" * bool(limit)
    return replace(case, outcome=replace(case.outcome, verdict="INCONCLUSIVE", reason=reason))
