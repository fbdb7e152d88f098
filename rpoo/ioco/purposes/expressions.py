"""How the label of an edge in an `.aut` purpose, or a quoted step, matches an event."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from rpoo._errors import InputError, Span
from rpoo.formats.posix import Expression, escape
from rpoo.ioco.purposes.purpose import Doubt, Event
from rpoo.semantics.labels import Action

_ESCAPED = re.compile(r"\\(.)")
_OPERATORS = re.compile(r"\\\{[\d,]*\\\}|\\[()]|\[\[:\w+:\]\]|\[\^\]?[^\]]*\]|(?<!\\)\.?\*|^\^|\$$")


class Expressions:
    """Finds all of some expressions that match an event."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_equal_label: dict[str, list[str]] = {}
        self._with_operators: dict[str, Expression] = {}
        self._problems: dict[str, str] = {}
        self._by_action: dict[Action, frozenset[str]] = {}
        for text in dict.fromkeys(texts):
            self._add(text)

    def matching(self, event: Event) -> frozenset[str]:
        if not self._by_equal_label:
            return frozenset()
        if isinstance(event, str):
            return self._matching_text(event)
        if len(event.actions) == 1:
            return self._matching_action(event.actions[0])
        return self._matching_text(str(event)).union(*map(self._matching_action, event.actions))

    def unmatched(self, text: str, span: Span | None) -> Doubt:
        message = f"`{text}` matches no event"
        if text in self._problems:
            message += f", and is no valid expression: {self._problems[text]}"
        return Doubt(message, span, _ESCAPED.sub(r"\1", _OPERATORS.sub("", text)) or text)

    def _add(self, text: str) -> None:
        composed = unicodedata.normalize("NFC", text)
        self._by_equal_label.setdefault(composed, []).append(text)
        plain = _ESCAPED.sub(r"\1", composed)
        # A long scenario gives many expressions with no operator. A lookup serves for all of them.
        if escape(plain) == composed:
            self._by_equal_label.setdefault(plain, []).append(text)
            return
        try:
            self._with_operators[text] = Expression(composed)
        except InputError as error:
            self._problems[text] = error.diagnostics[0].message

    def _matching_action(self, action: Action) -> frozenset[str]:
        if action not in self._by_action:
            found = self._matching_text(str(action))
            if action.kind == "call":
                found |= self._matching_text(str(action._replace(kind="send")))
            self._by_action[action] = found
        return self._by_action[action]

    def _matching_text(self, label: str) -> frozenset[str]:
        label = unicodedata.normalize("NFC", label)
        found = [text for text, expression in self._with_operators.items() if expression.matches(label)]
        return frozenset(found + self._by_equal_label.get(label, []))
