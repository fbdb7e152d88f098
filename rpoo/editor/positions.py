"""Between our columns, which count composed characters, and an editor's, which count code units as typed."""

from __future__ import annotations

import re
from bisect import bisect_right

from lsprotocol import types
from pygls.workspace import PositionCodec

from rpoo._support.wording import composed

_LINE_END = re.compile(r"\r\n?|\n")  # `splitlines` knows more of them than the protocol does.


class Positions:
    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._lines, self._units = _LINE_END.split(text), codec.client_num_units

    def position(self, line: int, column: int) -> types.Position:
        text = self._line(line)
        typed = bisect_right(range(len(text) + 1), column, key=lambda end: _width(line, text[:end])) - 1
        return types.Position(line, self._units(text[:typed]))

    def column(self, position: types.Position) -> int:
        text = self._line(position.line)
        ends = range(len(text) + 1)
        typed = bisect_right(ends, position.character, key=lambda end: self._units(text[:end])) - 1
        return _width(position.line, text[:typed])

    def range(self, line: int, start: int, end: int) -> types.Range:
        return types.Range(self.position(line, start), self.position(line, end))

    def whole(self) -> types.Range:
        end = types.Position(len(self._lines) - 1, self._units(self._lines[-1]))
        return types.Range(types.Position(0, 0), end)

    def _line(self, number: int) -> str:
        return self._lines[number] if number < len(self._lines) else ""


def _width(line: int, start: str) -> int:
    return len(composed(start if line else start.removeprefix("\ufeff")))
