"""The coverage in pytest's summary, from the records that items leave. A record holds only plain values."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import pytest

from rpoo._support.grouping import grouped
from rpoo._support.wording import first_few, printable
from rpoo.execution.reports.findings import WIDTH, below_minimum, coverage_sentence
from rpoo.execution.reports.text import MOST_MISSED
from rpoo.execution.results import Reached, Report
from rpoo.suites.suite import Suite

Record = dict[str, Any]


def case_record(test: str, suite: Suite, planned: set[int], reached: set[int]) -> Record:
    """`test` is the same for all the cases of one suite on one system."""
    if suite.coverage is None:
        return {"test": test}
    criterion, elements, _ = suite.coverage
    missed = [[element, elements[element]] for element in sorted(planned - reached)]
    numbers = list(map(int, reached))
    return {"test": test, "suite": [criterion, len(elements)], "reached": numbers, "missed": missed}


def online_record(test: str, report: Report, seed: int) -> Record:
    counts = [report.transitions and report.transitions.counted, report.coverage]
    return {
        "test": f"{test} with --rpoo-seed={seed}",
        "counts": [[*each[:3], list(each.missed)] for each in counts if each],
        "minimum": report.min_coverage,
    }


def summary_of(
    reports: Sequence[pytest.TestReport], minimum: float, *, must_measure: bool
) -> tuple[list[str], list[str]]:
    """The lines on each test, and those on each minimum that was not met."""
    records = [vars(each)["rpoo"] | {"has_failed": each.failed} for each in reports]
    lines, shortfalls = [], []
    for test, own in sorted(grouped((each["test"], each) for each in records).items(), key=itemgetter(0)):
        counts = _counts(own)
        if body := [line for count in counts for line in _count_lines(count)]:
            lines += [printable(test), *(f"  {line}" for line in body)]
        required = minimum if own[0].get("minimum") is None else own[0]["minimum"]
        is_whole = not any(each["has_failed"] for each in own)  # A failure cuts a run short.
        if counts and is_whole and (shortfall := below_minimum(counts[0], required)):
            shortfalls.append(f"{printable(test)}: {shortfall}")
    if minimum and must_measure and not any("suite" in each or "counts" in each for each in records):
        shortfalls.append("--rpoo-min-coverage: No on-line test ran, and no suite with a criterion.")
    return lines, shortfalls


def _counts(records: Sequence[Record]) -> list[Reached]:
    """The first is the one that a minimum is held to."""
    if "suite" not in records[0]:
        return [Reached(*each) for each in records[-1].get("counts", ())]
    criterion, total = records[0]["suite"]
    reached = {element for each in records for element in each["reached"]}
    missed = {element: name for each in records for element, name in each["missed"] if element not in reached}
    return [Reached(criterion, len(reached), total, [missed[element] for element in sorted(missed)])]


def _count_lines(count: Reached) -> list[str]:
    missed = first_few(count.missed, MOST_MISSED, WIDTH)
    return [coverage_sentence(count) + " Not reached:" * bool(missed), *(f"  {name}" for name in missed)]
