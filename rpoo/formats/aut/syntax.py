"""The grammar of `.aut` files: the header, and the transitions a block of lines at a time."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._native.compiled import hot, inlined
from rpoo._support.errors import InputError, Span
from rpoo._support.wording import composed, printable
from rpoo.formats.aut.pipeline import one_ahead

Array = NDArray[Any]

MAX_LINE = 2**20
MAX_NUMBER = 10**17
BLOCK_SIZE = 2**19  # At most MAX_LINE, so that only a block's last line can be too long.

_HEADER = re.compile(
    r"des *\( *([0-9]+|[^\W\d][^\s,()\"]*) *, *([0-9]+) *, *([0-9]+) *\)".replace(" ", "[ \t]")
)
_PROBABILISTIC = re.compile(r"\s[0-9]+/[0-9]+\s+[0-9]+\s*(\)|,\s*[0-9]+\s*,\s*[0-9]+\s*\))\s*$")
_NOT_PROBABILISTIC = "this is mCRL2's probabilistic form, which rpoo does not read"
_NOT_UTF8 = "this file is not UTF-8 text; save it as UTF-8"

_SPACE, _TAB, _OPEN, _CLOSE, _COMMA, _QUOTE, _ZERO, _NINE, _LINE_BREAK = b' \t(),"09\n'

_NO_OPEN, _NO_CLOSE, _NO_SOURCE, _NO_TARGET, _NO_LABEL, _QUOTES, _BIG_SOURCE, _BIG_TARGET = range(1, 9)
_FAULTS = {
    _NO_OPEN: "expected a transition, `(from, label, to)`",
    _NO_CLOSE: "this line does not end with `)`; it is cut short, or has text after the transition",
    _NO_SOURCE: "expected a state number and a comma after the `(`",
    _NO_TARGET: "expected a comma and a state number before the last `)`",
    _NO_LABEL: "this transition has no label; expected `(from, label, to)`",
    _QUOTES: 'a label that has a `"` must start and end with one',
}

# The columns of Block.rows.
LINE, SOURCE, TARGET, LABEL_START, LABEL_END = range(5)


class Header(NamedTuple):
    initial: int
    transitions: int
    states: int
    span: Span


class Block(NamedTuple):
    """Whole lines, with a row for each transition. A word of padding follows the last line."""

    data: bytes
    rows: Array


class AutScanner:
    """Checks the lines of an open `.aut` file. `header` is read at once, and `blocks` reads the rest."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self._text = io.TextIOWrapper(file, "utf-8-sig", errors="surrogateescape")
        self._line = 1
        self.numbers: dict[str, int] = {}
        """By the states' names, if the header names the first, as lattest does."""
        self.header = self._read_header()

    def blocks(self) -> Iterator[Block]:
        for data, ends, first_line in one_ahead(self._raw_blocks()):
            rows = np.empty((len(ends), 5), np.int64)
            characters = np.frombuffer(data, np.uint8)
            is_named = bool(self.numbers)
            count, fault, index = _scan(characters, ends, first_line, self.header.states, is_named, rows)
            if fault:
                text = data.split(b"\n")[index].decode()
                span = Span(self.name, first_line + index, source_line=text)
                raise InputError(self._explain(fault, text), span)
            if is_named:
                self._number_states(data.decode().split("\n"), first_line, rows[:count])
            yield Block(data, rows[:count])

    def _number_states(self, lines: list[str], first_line: int, rows: Array) -> None:
        for row in rows:
            text = lines[row[LINE] - first_line]
            parts = text[text.index("(") + 1 : text.rindex(")")].split(",")
            for column, name in ((SOURCE, parts[0]), (TARGET, parts[-1])):
                row[column] = self.numbers.setdefault(name := composed(name.strip(" \t")), len(self.numbers))
                if len(self.numbers) > self.header.states:
                    problem = f"`{printable(name, 80)}` is one state more than the header declares"
                    raise InputError(problem, Span(self.name, int(row[LINE]), source_line=text))

    def _raw_blocks(self) -> Iterator[tuple[bytes, Array, int]]:
        """Padded lines, where they end, and the number of the first."""
        while lines := self._read_lines(BLOCK_SIZE):
            ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == _LINE_BREAK)
            yield lines + bytes(8), ends, self._line
            self._line += len(ends)

    def _read_lines(self, size: int) -> bytes:
        """`size` characters and the rest of their line, with a final line break. Nothing at the end."""
        text = self._text.read(size) + self._text.readline(MAX_LINE + 1)
        if text and not text.endswith("\n"):
            text += "\n"
        try:
            lines = text.encode()
        except UnicodeEncodeError as error:
            line = self._line + text.count("\n", 0, error.start)
            raise InputError(_NOT_UTF8, Span(self.name, line)) from None
        if len(text) - text.rfind("\n", 0, -1) - 2 > MAX_LINE:
            span = Span(self.name, self._line + text.count("\n") - 1)
            raise InputError(f"this line is longer than the limit of {MAX_LINE:,} characters", span)
        return lines

    def _read_header(self) -> Header:
        while not (text := self._read_lines(0).decode()).strip(" \t\n"):
            if not text:
                raise InputError("this file is empty; expected `des (0, 0, 1)` at least", Span(self.name))
            self._line += 1
        if "\0" in text:
            raise InputError(_NOT_UTF8, Span(self.name, self._line))
        span = Span(self.name, self._line, source_line=text.rstrip("\n"))
        self._line += 1
        if not (found := _HEADER.fullmatch(text.strip(" \t\n"))):
            expected = "expected the header, `des (initial, transitions, states)`"
            raise InputError(_unusual_cause(text) or expected, span)
        first, *counts = found.groups()
        if not (first.isascii() and first.isdigit()):
            self.numbers[composed(first)], first = 0, "0"
        numbers = [digits.lstrip("0") or "0" for digits in (first, *counts)]
        if max(map(len, numbers)) >= len(str(MAX_NUMBER)):
            raise InputError(f"a number in the header must be below {MAX_NUMBER:,}", span)
        initial, transitions, states = map(int, numbers)
        if initial >= states:
            raise InputError(_beyond("initial", states), span)
        return Header(initial, transitions, states, span)

    def _explain(self, fault: int, text: str) -> str:
        if fault in (_BIG_SOURCE, _BIG_TARGET):
            return _beyond("source" if fault == _BIG_SOURCE else "target", self.header.states)
        if _HEADER.search(text):
            return "this is a second header; a file holds one transition system"
        return _unusual_cause(text) or _FAULTS[fault].replace("number", "name" if self.numbers else "number")


def _beyond(role: str, states: int) -> str:
    declared = f"the states 0 to {states - 1}" if states else "no states"
    return f"the {role} state is beyond the header, which declares {declared}"


def _unusual_cause(text: str) -> str | None:
    """Why a line was refused, where the first rule that it breaks would not tell."""
    if _PROBABILISTIC.search(text):
        return _NOT_PROBABILISTIC
    pieces = text.split('"')
    for character in pieces[0] + pieces[-1]:
        if not character.isprintable() and character not in "\t\n":
            return f"this line has the invisible character U+{ord(character):04X} outside a quoted label"
    return None


@hot
def _scan(
    data: Array, ends: Array, first_line: int, states: int, is_named: bool, rows: Array
) -> tuple[int, int, int]:
    """Fill a row for each line that is not blank. Gives their count, any fault, and the fault's line.

    A line is read from both ends, so the label is whatever lies between the outer commas.
    """
    count = 0
    for line in range(len(ends)):
        left = _after_blanks(data, ends[line - 1] + 1 if line else 0, 1)
        if left == ends[line]:
            continue
        if data[left] != _OPEN:
            return count, _NO_OPEN, line
        right = _after_blanks(data, ends[line] - 1, -1)
        if data[right] == _COMMA:
            right = _after_blanks(data, right - 1, -1)
        if data[right] != _CLOSE:
            return count, _NO_CLOSE, line
        source, left = _state_and_comma(data, left + 1, 1, is_named)
        if source < 0:
            return count, _NO_SOURCE, line
        target, right = _state_and_comma(data, right - 1, -1, is_named)
        if target < 0:
            return count, _NO_TARGET, line
        if left == right:
            return count, _NO_LABEL, line

        start = _after_blanks(data, left + 1, 1)
        end = right if start == right else _after_blanks(data, right - 1, -1) + 1
        if end - start > 1 and data[start] == _QUOTE and data[end - 1] == _QUOTE:
            start, end = start + 1, end - 1
        else:
            for at in range(start, end):
                if data[at] == _QUOTE:
                    return count, _QUOTES, line

        if source >= states or target >= states:
            return count, _BIG_SOURCE if source >= states else _BIG_TARGET, line
        rows[count, LINE] = first_line + line
        rows[count, SOURCE] = source
        rows[count, TARGET] = target
        rows[count, LABEL_START] = start
        rows[count, LABEL_END] = end
        count += 1
    return count, 0, 0


@inlined
def _after_blanks(data: Array, at: int, step: int) -> int:
    while data[at] == _SPACE or data[at] == _TAB:
        at += step
    return at


@inlined
def _state_and_comma(data: Array, at: int, step: int, is_named: bool) -> tuple[int, int]:
    """Read a state and a comma, rightwards or leftwards. Gives its number or -1, and where the comma is.

    Every name counts as 0.
    """
    first = at = _after_blanks(data, at, step)
    while _is_in_name(data[at]) if is_named else _ZERO <= data[at] <= _NINE:
        at += step
    comma = _after_blanks(data, at, step)
    if at == first or data[comma] != _COMMA:
        return -1, comma
    if is_named:
        return 0, comma
    start, end = (first, at) if step > 0 else (at + 1, first + 1)
    state = 0
    for digit in range(start, end):
        if state < MAX_NUMBER:
            state = 10 * state + data[digit] - _ZERO
    return state, comma


@inlined
def _is_in_name(byte: int) -> bool:
    return byte > _SPACE and byte != _COMMA and byte != _QUOTE and byte != _OPEN and byte != _CLOSE
