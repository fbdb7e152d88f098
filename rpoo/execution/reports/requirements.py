"""What every report says of a model's requirements. All text that leaves here is printable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rpoo._support.wording import counted, first_few, printable
from rpoo.execution.results import STATUSES, Requirement

PROPERTY = "rpoo requirement "
"""In JUnit, a property of this and a requirement's name tells its status."""

_MOST_CASES, _WIDTH = 4, 200
_WIDEST_COLUMN = 40


def requirements_sentence(requirements: Sequence[Requirement]) -> str:
    counts = Counter(each.status for each in requirements)
    parts = (f"{counts[status]:,} {status}" for status in STATUSES if counts[status])
    return f"{counted(len(requirements), 'requirement')}: {', '.join(parts)}."


def by_cases(requirement: Requirement, most: int = _MOST_CASES) -> str:
    """As in `failed in case-2; passed in case-1`."""
    parts = (
        f"{status} in {', '.join(first_few(cases, most, _WIDTH))}"
        for status, cases in requirement.cases.items()
    )
    return "; ".join(parts) or requirement.status


def requirement_lines(requirements: Sequence[Requirement]) -> list[str]:
    if not requirements:
        return []
    names = [printable(each.name, _WIDTH) for each in requirements]
    width = min(max(map(len, names)), _WIDEST_COLUMN)
    rows = (f"  {name:{width}}  {by_cases(each)}" for name, each in zip(names, requirements, strict=True))
    return [requirements_sentence(requirements), *rows]


def requirement_fields(requirement: Requirement) -> dict[str, object]:
    cases = {status: list(map(printable, names)) for status, names in requirement.cases.items()}
    return {"name": printable(requirement.name), "status": requirement.status, "cases": cases}
