"""What every report says, whatever its form. All text that leaves here is printable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate

from rpoo._support.grouping import grouped
from rpoo._support.wording import counted, first_few, printable
from rpoo.execution.results import CaseResult, Exchange, Outcome, Reached, Report, Transitions
from rpoo.execution.shrinking.symptoms import symptom
from rpoo.messages.waits import Wait

WIDTH = 400
"""The most characters shown of one label or line."""

_FIRST_STEPS = 5


def shown_run(case: CaseResult) -> Outcome:
    return case.shrunk or case.outcome


def folded_failures(report: Report) -> list[list[CaseResult]]:
    """The failed cases, in groups with one symptom. The shortest trace comes first."""
    failed = (case for case in report.cases if case.outcome.verdict == "FAIL")
    groups = grouped((symptom(shown_run(case)), case) for case in failed)
    for group in groups.values():
        # The first speaks for the group, and the budget may have let only some be tried again.
        group.sort(key=lambda case: (len(shown_run(case).trace), not case.reproduced, case.saved is None))
    return sorted(groups.values(), key=lambda group: len(shown_run(group[0]).trace))


def folded_inconclusives(report: Report) -> dict[str, list[CaseResult]]:
    """The inconclusive cases, by their reason."""
    cases = (case for case in report.cases if case.outcome.verdict == "INCONCLUSIVE")
    return grouped((printable(case.outcome.reason, WIDTH), case) for case in cases)


def heading(case: CaseResult) -> str:
    return printable(f"{case.name} ({case.title})" if case.title else case.name, WIDTH)


def names(cases: Sequence[CaseResult]) -> str:
    return ", ".join(first_few([case.name for case in cases], 4, WIDTH))


def kept_steps(trace: Sequence[Exchange], most: int, start: int = 0) -> list[tuple[int, Exchange] | str]:
    """The steps with their numbers. A long trace keeps its start and its end, with a remark between."""
    numbered: list[tuple[int, Exchange] | str] = list(enumerate(trace[start:], start + 1))
    if len(numbered) > most:
        left_out = len(numbered) - most + 1
        numbered[_FIRST_STEPS : _FIRST_STEPS + left_out] = [f"{left_out:,} steps left out"]
    return [counted(start, "earlier step"), *numbered] if start else numbered


def step_times(run: Outcome) -> list[str]:
    """`@1.250` for each step: its stamp, or the virtual time after it. Empty if the run has no time."""
    times = list(run.stamps)
    if not times and any(isinstance(label, Wait) for label, _ in run.trace):
        waits = (label.seconds if isinstance(label, Wait) else Decimal(0) for label, _ in run.trace)
        times = list(accumulate(waits))
    return [f"@{time:.3f}" for time in times]


def ends_forbidden(run: Outcome) -> bool:
    """Whether the last step is what failed. Otherwise the system crashed or broke the protocol."""
    return run.verdict == "FAIL" and run.is_by_observation and bool(run.trace) and not run.trace[-1].is_input


def remarks(case: CaseResult, alike: Sequence[CaseResult] = ()) -> list[str]:
    """Sentences on what was done about a failure."""
    said = []
    before, after = len(case.outcome.trace), len(shown_run(case).trace)
    if after < before:
        said.append(f"Shrunk from {counted(before, 'step')} to {after:,}.")
    if case.reproduced:
        said.append("It failed again on a fresh system.")
    elif case.reproduced is not None:
        said.append("It did not fail again on a fresh system: it may depend on timing or on chance.")
    lines = [" ".join(said)] if said else []
    if waited := shown_run(case).waited:
        lines.append(f"It was silent for {waited:.3g} s. If it is only slow, raise --timeout.")
    if alike:
        lines.append(f"{counted(len(alike), 'other case')} failed in the same way: {names(alike)}.")
    if case.saved:
        lines.append(f"Saved as {printable(case.saved)}")
    return lines


def error_lines(run: Outcome, most: int) -> list[str]:
    lines = run.error_output.rstrip().lstrip("\r\n").replace("\r\n", "\n").split("\n")
    if lines == [""]:
        return []
    kept = [printable(line.expandtabs(4), WIDTH) for line in lines[-most:]]
    return kept if len(lines) <= most else [f"[... {counted(len(lines) - most, 'earlier line')} ...]", *kept]


def verdict_counts(report: Report) -> dict[str, int]:
    counts = Counter(case.outcome.verdict for case in report.cases)
    return {"passed": counts["PASS"], "failed": counts["FAIL"], "inconclusive": counts["INCONCLUSIVE"]}


def counts_sentence(report: Report) -> str:
    counts = [f"{count:,} {word}" for word, count in verdict_counts(report).items() if count]
    return (", ".join(counts) or "no cases") + (" (interrupted)" if report.interrupt else "")


def transitions_sentence(transitions: Transitions) -> str:
    return coverage_sentence(transitions.counted)


def below_minimum(coverage: Reached | None, percent: float | None) -> str | None:
    if coverage is None or not coverage.is_below(percent):
        return None
    what = printable(coverage.criterion).replace("-", " ")
    stands = "cannot be shown to meet" if coverage.total is None else "is below"
    return f"The coverage of {what} {stands} the required {percent:g}%."


def coverage_sentence(coverage: Reached) -> str:
    what = printable(coverage.criterion).replace("-", " ")
    if coverage.total is None:
        what = what.removesuffix("s") if coverage.reached == 1 else what
        return f"Reached {coverage.reached:,} {what}, of an unknown number."
    if not coverage.total:
        return f"There are no {what} to reach."
    # Rounded down, so that 100% means all.
    share = 100 * coverage.reached // coverage.total
    return f"Reached {coverage.reached:,} of {coverage.total:,} {what} ({share}%)."
