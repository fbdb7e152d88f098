"""Logs: the `.trace` file, with one message or LOCK a line, and the adapters' JSON lines."""

from __future__ import annotations

import io
import json
import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, cast

from rpoo._support.errors import InputError, Span, blanked
from rpoo._support.files import FilePath, reading, write_text
from rpoo.execution.results import Exchange
from rpoo.ioco.timing import VIRTUAL, Timing
from rpoo.messages.json_lines import from_json, needs_json, time_in_json, to_json
from rpoo.messages.message import LOCK, Joined, Label, Message
from rpoo.messages.stamps import STAMPED, read_seconds, spell_stamp
from rpoo.messages.waits import SECONDS, as_wait, spell_seconds

MAX_LINE_LENGTH = 2**23

# A system's wrong output may be any text, an input's label too. Marks say what it is, in comments.
_MARK = re.compile(r"// (quoted )?(input|output):")
_JSON = re.compile(r'\[?\s*\{|".*"$')
_OUTPUT = "// output:"
_FROM_JSON = "// from JSON:"
_FAULT = "// system fault: "
_VIRTUAL_TIME = "// time: virtual"
_REAL_TIME = re.compile(rf"// time: real, latency ({SECONDS}), start-up ({SECONDS})")
_NOTES = (_FROM_JSON, _FAULT, "// time: ")

Mark = Literal["input", "output", "observation", "fault"]
"""An `output` is one that a runner judged to be wrong. Of an `observation` only the direction is known."""

Stamps = Literal["read", "skipped", "text"]
"""What becomes of `@1.25` before a line. It is `text` for a specification whose labels may start so."""

Log = FilePath | Iterable[Label | Exchange]
"""A file, or its lines, each as text or as a value."""


class TraceLine(NamedTuple):
    label: Label
    """A message or LOCK, still as text unless the line is JSON. For a fault, what went wrong."""
    mark: Mark | None
    """What the log itself says that the line is. Most lines leave that to the specification."""
    file: str
    number: int
    stamp: Decimal | None = None
    timing: Timing | None = None
    """What a comment since the last line says of the run that was saved."""

    @property
    def span(self) -> Span:
        text = str(self.label) if self.stamp is None else f"{spell_stamp(self.stamp)} {self.label}"
        return Span(self.file, self.number, source_line=text)


def log_name(log: Log) -> str:
    return str(log) if isinstance(log, str | os.PathLike) else "<trace>"


def trace_lines(log: Log, stamps: Stamps = "text") -> Iterator[TraceLine]:
    """A log of any length, faults included. In a `.trace` no line is JSON."""
    file = log_name(log)
    may_be_json = Path(file).suffix.lower() != ".trace"
    is_timed = has_stamps = stamps == "read"
    marked: re.Match[str] | None = None
    timing: Timing | None = None
    was_json = False
    for number, text in _lines(log) if isinstance(log, str | os.PathLike) else _steps(log):
        if not isinstance(text, str):
            yield _from_value(text, file, number)
        elif not text.startswith("//"):
            mark, stamp = cast(Mark, marked[2]) if marked else None, None
            label: Label = text
            try:
                # A wrong output may be any text, so one that looks stamped does not make a log stamped.
                if (
                    text[0] == "@"
                    and (has_stamps or (stamps == "skipped" and not (marked and marked[0] == _OUTPUT)))
                    and (found := STAMPED.fullmatch(text))
                ):
                    stamp, has_stamps = read_seconds(found[1]) if is_timed else None, True
                    label = text = found[2]
                if marked and marked[1]:
                    label = _unquoted(text)
                elif may_be_json and _JSON.match(text):
                    label = from_json(text, in_log=True)
                    stamp = time_in_json(text) if is_timed and stamp is None else stamp
                if was_json:
                    label = from_json(to_json(label))
            except ValueError as error:
                raise InputError(str(error), Span(file, number, source_line=text)) from None
            yield TraceLine(label, mark, file, number, stamp, timing)
            marked, timing, was_json = None, None, False
        elif text.startswith(_FAULT):
            yield TraceLine(text.removeprefix(_FAULT), "fault", file, number, None, timing)
        else:
            marked = _MARK.fullmatch(text) or marked
            timing = _timing_in(text) or timing
            was_json |= text == _FROM_JSON


def _lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their outer blanks."""
    with reading(path) as file, io.TextIOWrapper(file, "utf-8-sig", "surrogateescape") as lines:
        for number, line in enumerate(iter(partial(lines.readline, MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH and line[-1] != "\n":
                problem = f"this line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                raise InputError(problem, Span(str(path), number))
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                raise InputError("this file is not UTF-8 text; save it as UTF-8", Span(str(path), number))
            if text := line.strip():
                yield number, text


def _steps(steps: Iterable[object]) -> Iterator[tuple[int, object]]:
    """As `_lines`, for a log in memory."""
    for number, step in enumerate(steps, 1):
        if not isinstance(step, str):
            yield number, step
        elif text := step.removeprefix("\ufeff").strip():
            if "\n" in text:
                raise InputError("this step has several lines", Span(log_name(()), number))
            yield number, text


def _from_value(step: object, file: str, number: int) -> TraceLine:
    match step:
        case Message() | Joined():
            return TraceLine(step, None, file, number)
        case Exchange(Message() | Joined() | str() as label, is_input):
            return TraceLine(label, "input" if is_input else "observation", file, number)
    problem = f"a step is a str, a Message or an Exchange of one, not {reprlib.repr(step)}"
    raise InputError(problem, Span(file, number))


def _unquoted(text: str) -> str:
    with suppress(ValueError):
        if text[0] == '"':
            return cast(str, json.loads(text))
    raise ValueError("the comment above says that this line is quoted, but it is no JSON string")


def _timing_in(comment: str) -> Timing | None:
    if found := _REAL_TIME.fullmatch(comment):
        return Timing(Decimal(found[1]), Decimal(found[2]))
    return VIRTUAL if comment == _VIRTUAL_TIME else None


def _comment_on(timing: Timing) -> str:
    if timing.is_virtual:
        return _VIRTUAL_TIME
    return (
        f"// time: real, latency {spell_seconds(timing.latency)}, start-up {spell_seconds(timing.start_up)}"
    )


def lines_of(exchanges: Sequence[Exchange], name: str) -> Iterator[TraceLine]:
    """A trace as `trace_lines` would read it from the file of `write_trace`."""
    for number, (label, is_input) in enumerate(exchanges, 1):
        is_last_output = number == len(exchanges) and label != LOCK
        mark: Mark | None = "input" if is_input else "output" if is_last_output else None
        yield TraceLine(label, mark, name, number)


def write_trace(
    path: FilePath,
    exchanges: Sequence[Exchange],
    comment: str = "",
    *,
    fault: str = "",
    stamps: Sequence[Decimal] = (),
    timing: Timing | None = None,
) -> None:
    """`fault` says how the system crashed after the exchanges, if it did, so that the log is judged FAIL.

    With the run's `timing`, the file is judged and replayed as the run was, with no option.
    """
    lines = [f"// {blanked(line)}".rstrip() for line in comment.splitlines()]
    lines = [f"/{line}" if _MARK.fullmatch(line) or line.startswith(_NOTES) else line for line in lines]
    if timing:
        lines.append(_comment_on(timing))
    for number, exchange in enumerate(exchanges, 1):
        label, is_input = str(exchange[0]), exchange[1]
        stamp = f"{spell_stamp(stamps[number - 1])} " if stamps else ""
        lines += [_FROM_JSON] * needs_json(exchange[0])
        if _needs_quotes(label) or (timing and not is_input and as_wait(label)):
            lines += [f"// quoted {'input' if is_input else 'output'}:", stamp + json.dumps(label)]
        elif number == len(exchanges) and not is_input and label != LOCK:
            lines += [_OUTPUT, stamp + label]
        else:
            lines.append(stamp + label)
    if fault:
        lines.append(_FAULT + blanked(fault))
    write_text(path, "".join(f"{line}\n" for line in lines))


def _needs_quotes(label: str) -> bool:
    is_misleading = label.startswith("//") or _JSON.match(label) or STAMPED.match(label)
    return bool(is_misleading) or not (label and label.isprintable() and label == label.strip())
