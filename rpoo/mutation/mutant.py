"""One mutant, as results tell of it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Mutant:
    """One change: `text` stands in the place of the characters from `start` up to `end` of `file`."""

    id: str
    line: int
    operator: str
    diff: str
    """The changed lines as they were, after `- `, and as they are, after `+ `."""
    file: str
    start: int
    end: int
    text: str

    @property
    def title(self) -> str:
        return f"{self.id} ({self.operator}, line {self.line})"
