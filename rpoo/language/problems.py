"""Collects the errors and warnings of one model, without those that only follow from others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from rpoo._support.errors import Diagnostic, InputError, Span
from rpoo._support.wording import did_you_mean
from rpoo.language.limits import MAX_ERRORS
from rpoo.language.nodes import Located, Name
from rpoo.language.source import Extent

_LONGEST_HINT = 100
_MOST_CANDIDATES = 2_000


def hint(word: str, known: Iterable[str]) -> str:
    """`did_you_mean`, kept quick on huge models and huge names."""
    if len(word) > _LONGEST_HINT:
        return ""
    near = (name for name in known if name != word and len(name) <= _LONGEST_HINT)
    return did_you_mean(word, islice(near, _MOST_CANDIDATES))


class Problems:
    def __init__(self) -> None:
        self.errors: dict[tuple[Span | None, str], Diagnostic] = {}
        self.warnings: dict[tuple[Span, str], Diagnostic] = {}
        self.faulty: set[Located] = set()
        """The parts of the model that must not be evaluated."""
        self.unread_names: set[str] = set()
        """The names in text with syntax errors, which may have declared them."""
        self.unread_text = False
        self.unread_file = False
        self._faults = 0

    def error(self, message: str, at: Extent | Span | None) -> None:
        self.follow_on()
        span = at.span if isinstance(at, Extent) else at
        if len(self.errors) == MAX_ERRORS:
            raise InputError([*self.diagnostics(), Diagnostic(f"stopped after {MAX_ERRORS} errors")])
        # One error for each place: a loop or a class would repeat it for every object.
        self.errors.setdefault((span, "" if span and span.column else message), Diagnostic(message, span))

    def add(self, error: InputError, context: str = "") -> None:
        for diagnostic in error.diagnostics:
            self.error(diagnostic.message + context, diagnostic.span)

    def add_syntax_errors(self, other: Problems) -> None:
        """Those that were found in one file alone."""
        self.unread_text |= other.unread_text
        self.unread_names |= other.unread_names
        for diagnostic in other.errors.values():
            self.error(diagnostic.message, diagnostic.span)

    def follow_on(self) -> None:
        """Note a fault that an error elsewhere explains."""
        self._faults += 1

    def unknown(self, message: str, name: Name, known: Iterable[str]) -> None:
        if self.unread_file or name.text in self.unread_names:
            self.follow_on()
        else:
            self.error(message + hint(name.text, known), name.at)

    def warn(self, message: str, at: Extent | Span, word: str = "", known: Iterable[str] = ()) -> None:
        """`word` may be a misspelling of one that is `known`."""
        if len(self.warnings) < MAX_ERRORS:
            span = at.span if isinstance(at, Extent) else at
            message += hint(word, known)
            self.warnings[span, message] = Diagnostic(message, span, "warning")

    @contextmanager
    def watching(self, node: Located) -> Iterator[None]:
        """The node is faulty if the block finds a fault."""
        before = self._faults
        yield
        if self._faults > before:
            self.faulty.add(node)

    def diagnostics(self) -> list[Diagnostic]:
        """All, by file and place. Warnings would be guesses if some of the model could not be read."""
        found = list(self.errors.values())
        if not (self.unread_text or self.unread_file):
            found += [
                warning for (span, _), warning in self.warnings.items() if (span, "") not in self.errors
            ]
        return sorted(
            found, key=lambda d: (d.span.file, d.span.line, d.span.column) if d.span else ("", 0, 0)
        )

    def raise_errors(self) -> None:
        if self.errors:
            raise InputError(self.diagnostics())
