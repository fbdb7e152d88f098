"""JUnit XML, which CI servers show. It has no word for INCONCLUSIVE, so such a case is skipped."""

from __future__ import annotations

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rpoo._support.files import FilePath, write_text
from rpoo._support.grouping import grouped
from rpoo._support.wording import printable
from rpoo.execution.reports import findings
from rpoo.execution.reports.requirements import PROPERTY, by_cases, requirement_lines
from rpoo.execution.reports.text import failure_text
from rpoo.execution.results import UNFINISHED, Report, Requirement


def write_junit(report: Report, path: FilePath, name: str = "") -> None:
    """`name` tells this run from others. Some servers keep only one of the cases that are named alike."""
    title, counts = printable(name or report.title), findings.verdict_counts(report)
    # Passed and skipped cases alone would show as a success.
    causes = {
        "interrupted": UNFINISHED.reason if report.interrupt else None,
        "coverage": findings.below_minimum(report.main_coverage, report.min_coverage),
    }
    errors = {kind: message for kind, message in causes.items() if message}
    totals = {
        "tests": str(len(report.cases) + len(errors)),
        "failures": str(counts["failed"]),
        "errors": str(len(errors)),
        "time": f"{report.seconds:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", {"name": title, **totals, "skipped": str(counts["inconclusive"])})
    summary = {
        "coverage": report.coverage and findings.coverage_sentence(report.coverage),
        "transitions": report.transitions and findings.transitions_sentence(report.transitions),
    }
    _add_properties(
        suite, summary | {_key(each): by_cases(each, len(report.cases)) for each in report.requirements}
    )
    statuses = grouped(
        (case, (_key(each), status))
        for each in report.requirements
        for status, cases in each.cases.items()
        for case in cases
    )
    for case in report.cases:
        item = SubElement(
            suite, "testcase", classname=title, name=printable(case.name), time=f"{case.seconds:.3f}"
        )
        _add_properties(item, {"rpoo title": printable(case.title), **dict(statuses.get(case.name, ()))})
        reason = printable(findings.shown_run(case).reason, findings.WIDTH)
        if case.outcome.verdict == "FAIL":
            SubElement(item, "failure", message=reason, type="FAIL").text = failure_text(case)
        elif case.outcome.verdict == "INCONCLUSIVE":
            SubElement(item, "skipped", message=f"INCONCLUSIVE: {reason}").text = failure_text(case)
    for kind, message in errors.items():
        item = SubElement(suite, "testcase", classname=title, name=kind, time="0")
        SubElement(item, "error", message=message, type=kind)
    if report.requirements:  # Many servers show no properties.
        SubElement(suite, "system-out").text = "\n".join(requirement_lines(report.requirements))
    indent(root)
    write_text(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _key(requirement: Requirement) -> str:
    return PROPERTY + printable(requirement.name)


def _add_properties(parent: Element, values: Mapping[str, str | None]) -> None:
    if given := {name: value for name, value in values.items() if value}:
        properties = SubElement(parent, "properties")
        for name, value in given.items():
            SubElement(properties, "property", name=name, value=value)
