"""Reports as one HTML file each, from templates. That of a run has a sequence diagram for each failure."""

from __future__ import annotations

import jinja2

from rpoo._support.files import FilePath, write_text
from rpoo._support.wording import counted, first_few, printable
from rpoo.drawing.sequence.diagram import Arrow, Diagram, Note, arrows
from rpoo.drawing.sequence.svg import svg
from rpoo.execution.reports import findings, requirements
from rpoo.execution.reports.findings import WIDTH
from rpoo.execution.reports.orders import order_lines
from rpoo.execution.reports.relations import applied_lines
from rpoo.execution.reports.text import trace_lines
from rpoo.execution.results import Outcome, Report
from rpoo.messages.message import LOCK
from rpoo.messages.waits import Wait

MOST_DRAWN_STEPS = 100
MOST_DRAWN_ALLOWED = 12


def write_page(path: FilePath, template: str, **values: object) -> None:
    """`template` is a path within the package. Every value is escaped, unless it is marked `safe` there."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("rpoo", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters.update(counted=counted, first_few=first_few, printable=printable, grouped="{:,}".format)
    write_text(path, pages.get_template(template).render(values))


def write_html(report: Report, path: FilePath) -> None:
    failures = findings.folded_failures(report)
    write_page(
        path,
        "execution/reports/run.html.jinja",
        report=report,
        failures=failures,
        failure_of={case.name: number for number, group in enumerate(failures, 1) for case in group},
        findings=findings,
        requirements=requirements,
        applied_lines=applied_lines,
        trace_lines=trace_lines,
        diagram=lambda title, run: svg(run_diagram(title, run)),
    )


def run_diagram(title: str, run: Outcome) -> Diagram:
    rows: list[Arrow | Note] = []
    times = findings.step_times(run)
    for step in findings.kept_steps(run.trace, MOST_DRAWN_STEPS):
        if isinstance(step, str):
            rows.append(Note([step]))
            continue
        number, (label, is_input) = step
        is_wrong = number == len(run.trace) and findings.ends_forbidden(run)
        time = f"{times[number - 1]} " if times else ""
        if label == LOCK:
            rows.append(Note([f"{time}{LOCK}: the system is silent"], number, is_wrong))
        elif isinstance(label, Wait):
            rows.append(Note([f"{time}{label}"], number))
        else:
            rows += (
                each._replace(text=time + each.text) for each in arrows(label, is_input, number, is_wrong)
            )
    if run.verdict != "PASS" and not findings.ends_forbidden(run):
        rows.append(Note([printable(run.reason, WIDTH)], is_wrong=True))
    if allowed := first_few(run.allowed, MOST_DRAWN_ALLOWED, WIDTH):
        rows.append(Note(["The model allowed:", *(f"  {label}" for label in allowed)]))
    if orders := order_lines(run.overlap):
        rows.append(Note(orders))
    return Diagram(printable(title, WIDTH), rows, run.overlap.requests if run.overlap else ())
