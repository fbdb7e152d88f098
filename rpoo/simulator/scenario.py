"""The `.scenario` file: one event label a line, and below it which of its results was chosen."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from typing import NamedTuple

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, read_text, write_text
from rpoo._support.wording import composed
from rpoo.messages.parser import MAX_LABEL_LENGTH
from rpoo.semantics.labels import EventLabel

MAX_SCENARIO_BYTES = 128 * 2**20
MAX_SCENARIO_EVENTS = 1_000_000

OBJECTS_ONLY_MARK = "// objects only"
_MARK = re.compile(r"//\s*objects[\s-]+only", re.IGNORECASE)

NOTHING_MORE = "nothing more"
_RESULT = re.compile(rf"//\s*result:\s*([-+=]\s+(?:object|token|timer|link|message)\s.*|{NOTHING_MORE})")

Result = tuple[str, ...]
"""What tells one result of a label from its others. Empty if all are kept."""


class ScenarioLine(NamedTuple):
    text: str
    span: Span
    result: Result = ()


class Scenario(NamedTuple):
    lines: list[ScenarioLine]
    """Those that are neither blank nor comments, without their outer blanks."""
    objects_only: bool
    """Whether `// objects only` is among the comments before the first event."""


def load_scenario(path: FilePath) -> Scenario:
    """Reads the file just once, so it may be a pipe."""
    lines: list[ScenarioLine] = []
    file, objects_only = str(path), False
    for number, line in enumerate(io.StringIO(read_text(path, MAX_SCENARIO_BYTES)), 1):
        text = line.strip()
        if lines and (found := _RESULT.fullmatch(text)):
            trait = composed(" ".join(found[1].split(None, 2)))
            lines[-1] = lines[-1]._replace(result=(*lines[-1].result, trait))
        elif text.startswith("//"):
            objects_only = objects_only or (not lines and bool(_MARK.fullmatch(text)))
        elif text:
            span = Span(file, number, source_line=line[:MAX_LABEL_LENGTH].rstrip())
            if len(lines) == MAX_SCENARIO_EVENTS:
                raise InputError(f"this scenario has more than the limit of {len(lines):,} events", span)
            lines.append(ScenarioLine(text, span))
    return Scenario(lines, objects_only)


def event_lines(label: EventLabel | str, result: Result) -> list[str]:
    return [str(label), *(f"// result: {trait}" for trait in result)]


def scenario_lines(labels: Iterable[EventLabel | str], *, objects_only: bool = False) -> list[str]:
    return [*([OBJECTS_ONLY_MARK] if objects_only else []), *map(str, labels)]


def write_scenario(path: FilePath, labels: Iterable[EventLabel | str], *, objects_only: bool = False) -> None:
    write_text(path, "".join(f"{line}\n" for line in scenario_lines(labels, objects_only=objects_only)))
