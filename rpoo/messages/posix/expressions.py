"""POSIX basic regular expressions, matched against whole labels."""

from __future__ import annotations

import re

from rpoo._support.errors import InputError, Span
from rpoo._support.wording import composed
from rpoo.messages.posix.matching import MAX_STEPS, Automaton, Groups, TooHardError, search
from rpoo.messages.posix.syntax import InvalidExpressionError, translate

_SPECIAL = r".\[*^$\\"
_PLAIN_TEXT = re.compile(rf"(?:[^{_SPECIAL}]++|\\[{_SPECIAL}\]])*+")
_ESCAPED = re.compile(r"\\(.)")
_ESCAPES = str.maketrans({character: "\\" + character for character in ".[*^$\\"})


def escape(text: str) -> str:
    """An expression that matches this text alone."""
    return text.translate(_ESCAPES)


class Expression:
    """A checked expression. `literal` is the one label that it matches, if it has no operator."""

    def __init__(self, text: str, span: Span | None = None) -> None:
        self.text, self.span = text, span
        self.literal: str | None = None
        self.group_count = self.size = 0
        """The size is a measure of the memory that its operators take."""
        if _PLAIN_TEXT.fullmatch(text):
            self.literal = composed("".join(_ESCAPED.split(text)))
            return
        try:
            self._program = translate(composed(text))
        except InvalidExpressionError as error:
            raise InputError(f"cannot use the expression `{_short(text)}`: {error}", span) from None
        self._automaton = Automaton(self._program)
        self.group_count, self.size = self._program.groups, max(len(self._program.code), len(text))

    def matches(self, label: str) -> bool:
        return self._match(composed(label), longest=False) is not None

    def groups(self, label: str) -> list[str] | None:
        """What `\\1` to `\\9` stand for, as far as there are groups, or None if the label does not match."""
        label = composed(label)
        if (groups := self._match(label, longest=self.group_count > 0)) is None:
            return None
        return [label[slice(*group)] if group else "" for group in groups[1 : self.group_count + 1]]

    def _match(self, label: str, longest: bool) -> Groups | None:
        if self.literal is not None:
            return () if label == self.literal else None
        try:
            if not self._automaton.accepts(label):
                return None
            if longest or self._program.references:
                return search(self._program, self._automaton, label, longest=longest)
            return ()
        except TooHardError:
            raise InputError(
                f"the expression `{_short(self.text)}` takes more than the limit of {MAX_STEPS:,} steps on "
                f"the label `{_short(label)}`; use fewer back-references or repeated groups",
                self.span,
            ) from None

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"


def _short(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."
