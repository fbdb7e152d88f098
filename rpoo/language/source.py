"""The texts of a model's files, and stretches of them."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rpoo._support.errors import Span
from rpoo._support.wording import composed

REPEATED = "// This file is imported under another name too, and that import comes first.\n"
"""Stands for such a file's text, since only the disk can tell that two names lead to one file."""


@dataclass(frozen=True)
class ModelSources:
    """All that a model is made from, so that it can be stored, sent to another process, and loaded again."""

    path: str
    files: tuple[tuple[str, str], ...]
    """The name and text of each, the model's own first. Names are relative to the model's folder."""
    constants: tuple[tuple[str, str], ...] = ()
    environment: tuple[str, ...] = ()

    @property
    def texts(self) -> dict[str, str]:
        """By the names that the files have in errors."""
        (_, own), *imported = self.files
        return {self.path: own} | {str(Path(self.path).parent / name): text for name, text in imported}


class Source:
    """A text with its accents composed. Offsets count the characters of `text`."""

    def __init__(self, name: str, text: str, origin: Extent | None = None) -> None:
        """If it stands for a stretch of another text, its places are those in that `origin`."""
        self.name, self.origin = name, origin
        self.text = composed(text)
        self._lines = self.text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def span(self, start: int, end: int) -> Span:
        if origin := self.origin:
            return origin.source.span(origin.start + start, origin.start + end)
        line = bisect_right(self._line_starts, start)
        column = start - self._line_starts[line - 1] + 1
        return Span(self.name, line, column, end - start, self._lines[line - 1])


class Extent(NamedTuple):
    """The characters from `start` up to `end`."""

    source: Source
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.end)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def through(self, last: Extent) -> Extent:
        return Extent(self.source, self.start, last.end)
