"""Requirements in pytest. They travel as an item's properties, which xdist and `--junitxml` pass on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import pytest

from rpoo._support.grouping import grouped
from rpoo._support.wording import printable
from rpoo.execution.reports.requirements import PROPERTY, requirement_lines
from rpoo.execution.requirements import requirements_of
from rpoo.execution.results import Status


def record_requirements(item: pytest.Item, statuses: Mapping[str, str]) -> None:
    item.user_properties += [(PROPERTY + printable(name), status) for name, status in statuses.items()]


def summarise_requirements(reporter: Any, reports: Iterable[pytest.TestReport]) -> None:
    """A table for each test function, whose parameters name the cases."""
    by_test = grouped(
        (each.nodeid.partition("[")[0], each) for each in sorted(reports, key=_in_natural_order)
    )
    for test, items in by_test.items():
        cases = [(each.nodeid.partition("[")[2][:-1] or "this test", _statuses(each)) for each in items]
        names = dict.fromkeys(name for _, statuses in cases for name in statuses)
        if names:
            reporter.section(f"requirements of {test}")
        for line in requirement_lines(requirements_of(names, cases)):
            reporter.line(line)


def _in_natural_order(report: pytest.TestReport) -> tuple[int, str]:
    return len(report.nodeid), report.nodeid


def _statuses(report: pytest.TestReport) -> dict[str, Status]:
    properties: dict[Any, Any] = dict(report.user_properties)
    return {
        key.removeprefix(PROPERTY): value
        for key, value in properties.items()
        if str(key).startswith(PROPERTY)
    }
