"""How `rpoo run` and `rpoo test` end: their reports, and their exit status."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rpoo._errors import InputError, Span
from rpoo.cli import options

if TYPE_CHECKING:
    from rpoo.execution.results import Report

_EXIT_STATUS = {"PASS": 0, "FAIL": 1, "INCONCLUSIVE": 3}


def _with_a_place(path: Path | None) -> Path | None:
    """Refuses before the tests run, which may take long."""
    if path is not None and (path.is_dir() or not path.parent.is_dir()):
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise InputError(f"cannot write this file: {cause}", Span(str(path)))
    return path


Junit = Annotated[
    Path | None,
    typer.Option(
        "--junit", metavar="F.xml", help="Write a JUnit report.", readable=False, callback=_with_a_place
    ),
]
Html = Annotated[
    Path | None,
    typer.Option(
        "--html",
        metavar="F.html",
        help="Write a report with diagrams.",
        readable=False,
        callback=_with_a_place,
    ),
]


def finish(report: Report, junit: Path | None, html: Path | None, as_json: bool) -> NoReturn:
    from rpoo.execution.reports.html import write_html
    from rpoo.execution.reports.junit import write_junit
    from rpoo.execution.reports.text import report_fields, report_text

    options.print_result(report_text(report), as_json, **(report_fields(report) if as_json else {}))
    if junit is not None:
        write_junit(report, junit)
    if html is not None:
        write_html(report, html)
    raise typer.Exit(_EXIT_STATUS[report.verdict])
