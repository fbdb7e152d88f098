"""The names in a model or a purpose, by their places."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from rpoo._support.errors import Span
from rpoo.editor.outline import Entry, flattened
from rpoo.language.source import Extent
from rpoo.language.symbols import Symbol, Symbols

_OPENING = re.compile(r"""(?:[\s("']|//.*)*""")


class Place(NamedTuple):
    """A stretch of one line. All counts are from 0, and in characters of the composed text."""

    file: str
    """Its real path."""
    line: int
    start: int
    end: int

    @classmethod
    def of(cls, span: Span, file: str = "") -> Place:
        """With no column it is the whole line, and with no line the start of the file."""
        start, width = max(span.column - 1, 0), len(span.source_line)
        end = min(start + span.length, width) if span.column else width
        return cls(file or os.path.realpath(span.file), max(span.line - 1, 0), start, max(start, end))

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line + 1}"  # noqa: PTH119


class Index:
    def __init__(self, outline: Iterable[Entry], tables: Iterable[Symbols]) -> None:
        self._real = cache(os.path.realpath)
        self.declared: dict[Symbol, list[Entry]] = defaultdict(list)
        self.meanings: dict[Place, tuple[Symbol, ...]] = {}
        self.definitions: dict[Symbol, list[Place]] = defaultdict(list)
        self.descriptions: dict[Symbol, str] = {}
        """What is certain of each variable's value."""
        self.offered: list[Symbol] = []
        for entry in flattened(outline):
            self.declared[entry.symbol].append(entry)
            if place := self._add(entry.name, (entry.symbol,)):
                self.definitions[entry.symbol].append(place)
        for table in tables:
            for at, meanings in table.meanings.items():
                place = self._add(at, tuple(map(self._unique, meanings)))
                if place and meanings[0].scope == at:
                    self.definitions[self._unique(meanings[0])] = [place]
            self.descriptions |= {self._unique(each): str(shape) for each, shape in table.shapes.items()}
            self.offered += map(self._unique, table.offered)

    def at(self, cursor: Place) -> Place | None:
        """The name that the cursor is in, or at the end of."""
        on_line = (each for each in self.meanings if each[:2] == cursor[:2])
        return max((each for each in on_line if each.start <= cursor.start <= each.end), default=None)

    def mentions(self, symbol: Symbol) -> list[Place]:
        return [place for place, meanings in self.meanings.items() if symbol in meanings]

    def _add(self, at: Extent | Span, meanings: tuple[Symbol, ...]) -> Place | None:
        """Only the name counts, without parentheses, an index or a number. A made-up one has no place."""
        if not (meanings and (name := meanings[0].name).isidentifier()):
            return None
        if isinstance(at, Extent):
            opening = _OPENING.match(at.source.text, at.start, at.end)
            at = at.source.span(opening.end() if opening else at.start, at.end)
        if not at.source_line.startswith(name, start := at.column - 1):
            return None
        place = Place(self._real(at.file), at.line - 1, start, start + len(name))
        self.meanings[place] = meanings
        return place

    def _unique(self, symbol: Symbol) -> Symbol:
        """The same for each use of one declaration, in whichever model its file is read."""
        if isinstance(symbol.scope, Extent):
            span = symbol.scope.span
            return symbol._replace(scope=f"{self._real(span.file)}:{span.line}:{span.column}")
        as_enum = Symbol("type", symbol.name)
        if symbol.kind == "value" and any(each.what == "enum" for each in self.declared.get(as_enum, ())):
            return as_enum
        return symbol
