"""Reports for a terminal, and the fields of `--json`."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter

from rpoo._support.grouping import grouped
from rpoo._support.wording import counted, first_few, printable
from rpoo.execution.reports import findings
from rpoo.execution.reports.findings import WIDTH
from rpoo.execution.reports.orders import order_lines
from rpoo.execution.reports.relations import applied_lines, side_by_side
from rpoo.execution.reports.requirements import requirement_fields, requirement_lines
from rpoo.execution.results import CaseResult, Compared, Outcome, Overlap, Report, Transitions
from rpoo.execution.shrinking.symptoms import kind
from rpoo.messages.message import LOCK
from rpoo.messages.waits import Wait

MOST_FAILURES = 3
MOST_STEPS = 40
MOST_ALLOWED = 8
MOST_ERROR_LINES = 10
MOST_MISSED = 5
MOST_MISSED_TRANSITIONS = 20
MOST_REASONS = 5


def report_text(report: Report) -> str:
    return "\n\n".join(filter(None, [findings_text(report), summary_text(report)]))


def findings_text(report: Report) -> str:
    """The failures and the inconclusive cases."""
    failures = findings.folded_failures(report)
    kinds = grouped((kind(findings.shown_run(group[0])), group) for group in failures)
    # Every kind gets its turn before any gets a second.
    turns = sorted(
        ((rank, group) for groups in kinds.values() for rank, group in enumerate(groups)), key=itemgetter(0)
    )
    blocks = [
        failure_text(first, alike, is_brief=rank > 0) for rank, (first, *alike) in turns[:MOST_FAILURES]
    ]
    if rest := [case for _, group in turns[MOST_FAILURES:] for case in group]:
        blocks.append(
            f"{counted(len(rest), 'more case')} failed: {findings.names(rest)}. "
            "--html, --junit and --json tell of all."
        )
    reasons = [
        "\n  ".join([f"INCONCLUSIVE {findings.names(cases)}: {reason}", *_shortest_surprise(cases)])
        for reason, cases in findings.folded_inconclusives(report).items()
    ]
    if len(reasons) > MOST_REASONS:
        reasons[MOST_REASONS:] = [f"and {counted(len(reasons) - MOST_REASONS, 'more reason')}"]
    return "\n\n".join(filter(None, [*blocks, "\n".join(reasons)]))


def _shortest_surprise(cases: Sequence[CaseResult]) -> list[str]:
    runs = [case.outcome for case in cases if case.outcome.excuse or case.outcome.compared]
    return trace_lines(min(runs, key=lambda run: len(run.trace))) if runs else []


def failure_text(case: CaseResult, alike: Sequence[CaseResult] = (), *, is_brief: bool = False) -> str:
    """The shortest run known of a case that did not pass. `alike` are others that failed in the same way.

    A brief text starts at the last input.
    """
    run = findings.shown_run(case)
    heading = f"{run.verdict} {findings.heading(case)}"
    errors = findings.error_lines(run, MOST_ERROR_LINES)
    inputs = (place for place, step in enumerate(run.trace) if step.is_input)
    body = [
        *trace_lines(run, start=max(inputs, default=0) if is_brief else 0),
        *findings.remarks(case, alike),
        *(["The end of its standard error:"] if errors else []),
        *(f"| {line}".rstrip() for line in errors),
    ]
    return "\n  ".join([f"{heading}: {printable(run.reason, WIDTH)}" if run.reason else heading, *body])


def trace_lines(
    run: Outcome, most_steps: int = MOST_STEPS, most_allowed: int = MOST_ALLOWED, *, start: int = 0
) -> list[str]:
    """What was sent, what came, and what the model allowed in place of the last step."""
    if run.compared:
        return side_by_side(run.compared, run, most_steps)
    rows, times = [], findings.step_times(run)
    width = max(map(len, times), default=0)
    for step in findings.kept_steps(run.trace, most_steps, start):
        if isinstance(step, str):
            rows.append(("...", step))
        else:
            number, (label, is_input) = step
            time = f"{times[number - 1]:>{width}}  " if times else ""
            rows.append(
                (f"{number}  {time}{'sent' if is_input else 'came'}", _spoken(printable(label, WIDTH)))
            )
    if findings.ends_forbidden(run):
        rows[-1] = (rows[-1][0], f"{rows[-1][1]}   <-- wrong")
    for place, label in enumerate(first_few(run.allowed, most_allowed, WIDTH)):
        counts_the_rest = place == most_allowed - 1 < len(run.allowed) - 1
        rows.append(("" if counts_the_rest else "or" if place else "allowed", _spoken(label)))
    margin = max((len(left) for left, _ in rows), default=0)
    return [*(f"  {left:>{margin}}  {right}" for left, right in rows), *order_lines(run.overlap)]


def _spoken(label: str) -> str:
    return f"{LOCK} (silence)" if label == LOCK else label


def summary_text(report: Report) -> str:
    lines = []
    if report.transitions:
        lines.append(findings.transitions_sentence(report.transitions))
        if missed := first_few(report.transitions.missed, MOST_MISSED_TRANSITIONS, WIDTH):
            lines[-1] += " Not reached:"
            lines += [f"  {name}" for name in missed]
    if report.coverage:
        lines.append(findings.coverage_sentence(report.coverage))
        if missed := first_few(report.coverage.missed, MOST_MISSED, WIDTH):
            lines[-1] += " Planned, but not reached:"
            lines += [f"  {element}" for element in missed]
    lines += applied_lines(report.relations)
    lines += requirement_lines(report.requirements)
    lines += filter(None, [findings.below_minimum(report.main_coverage, report.min_coverage)])
    return "\n".join([*lines, f"{report.verdict}: {findings.counts_sentence(report)}"])


def report_fields(report: Report) -> dict[str, object]:
    """Nothing is cut here."""
    coverage = report.coverage and {
        "criterion": printable(report.coverage.criterion),
        "reached": report.coverage.reached,
        "total": report.coverage.total,
        "missed": [printable(element) for element in report.coverage.missed],
    }
    minimum = {"percent": report.min_coverage, "met": not report.lacks_coverage}
    return {
        "verdict": report.verdict,
        "interrupted": report.interrupt is not None,
        **findings.verdict_counts(report),
        "seconds": round(report.seconds, 3),
        "coverage": coverage,
        **({} if report.min_coverage is None else {"min_coverage": minimum}),
        **({"transitions": _transitions_fields(report.transitions)} if report.transitions else {}),
        **({"requirements": [*map(requirement_fields, report.requirements)]} if report.requirements else {}),
        **({"relations": [each._asdict() for each in report.relations]} if report.relations else {}),
        "cases": [_case_fields(case) for case in report.cases],
    }


def _transitions_fields(transitions: Transitions) -> dict[str, object]:
    return {key: list(map(printable, names)) for key, names in transitions._asdict().items()}


def _case_fields(case: CaseResult) -> dict[str, object]:
    return {
        "name": printable(case.name),
        **({"title": printable(case.title)} if case.title else {}),
        "verdict": case.outcome.verdict,
        "seconds": round(case.seconds, 3),
        "tries": case.tries,
        **_run_fields(case.outcome),
        "shrunk": case.shrunk and _run_fields(case.shrunk),
        "reproduced": case.reproduced,
        "saved": case.saved and printable(case.saved),
    }


def _run_fields(run: Outcome) -> dict[str, object]:
    return {
        "reason": printable(run.reason),
        "trace": [_step_fields(run, place) for place in range(len(run.trace))],
        "allowed": [printable(label) for label in run.allowed],
        "stderr": "\n".join(map(printable, run.error_output.split("\n"))),
        **({"overlap": _overlap_fields(run.overlap)} if run.overlap else {}),
        **({"compared_with": _compared_fields(run.compared)} if run.compared else {}),
    }


def _compared_fields(compared: Compared) -> dict[str, object]:
    values = {printable(name): printable(value) for name, value in compared.values}
    return {"trace": _run_fields(compared.first)["trace"], "values": values}


def _step_fields(run: Outcome, place: int) -> dict[str, object]:
    label, is_input = run.trace[place]
    fields: dict[str, object] = {"label": printable(label), "input": is_input}
    if run.stamps:
        fields["time"] = float(run.stamps[place])
    if isinstance(label, Wait):
        fields["wait"] = float(label.seconds)
    return fields


def _overlap_fields(overlap: Overlap) -> dict[str, object]:
    return {
        "requests": [request._asdict() for request in overlap.requests],
        "orders": [
            {"inputs": list(inputs), "step": step, "instead": list(map(printable, instead))}
            for inputs, step, instead in overlap.orders
        ],
    }
