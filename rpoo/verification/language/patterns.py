"""The event patterns of `.purpose` files, inside a property and with its variables."""

from __future__ import annotations

import re
from collections.abc import Mapping

from rpoo._support.errors import InputError, Span
from rpoo.purposes.building import parse_events
from rpoo.purposes.patterns import ActionPattern, ValuePattern
from rpoo.purposes.purpose import Event
from rpoo.purposes.sequence import Actions, Step, StepSequence
from rpoo.purposes.syntax import Source
from rpoo.purposes.vocabulary import Vocabulary
from rpoo.semantics.labels import EventLabel
from rpoo.verification.language.syntax import Events

_STRING_OR_GAP = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|//.*|\n""")


class _WithVariables(Vocabulary):
    def __init__(self, model_names: Vocabulary, variables: Mapping[str, ValuePattern]) -> None:
        vars(self).update(vars(model_names))
        self._variables = variables

    def objects(self, name: str, span: Span | None) -> ValuePattern:
        return self._variable(name, span) or super().objects(name, span)

    def value(self, name: str, span: Span | None) -> ValuePattern:
        return self._variable(name, span) or super().value(name, span)

    def _variable(self, name: str, span: Span | None) -> ValuePattern | None:
        if name in self._variables:
            self._note_name(name, span)
        return self._variables.get(name)


class Pattern:
    """Raises `InputError` for a mistake. With no vocabulary, labels are only text."""

    def __init__(
        self, node: Events, vocabulary: Vocabulary | None, variables: Mapping[str, ValuePattern]
    ) -> None:
        one_line = _STRING_OR_GAP.sub(lambda gap: gap[1] or " " * len(gap[0]), node.pattern.text)
        source = Source(node.pattern.source.name, one_line, node.pattern)
        if not source.text.strip():
            raise InputError(f"`{node.keyword}` needs an event pattern; `*` matches any", node.at.span)
        if node.keyword == "pending" and vocabulary is None:
            raise InputError("only a model has pending messages", node.at.span)
        names = vocabulary and _WithVariables(vocabulary, variables)
        self._events = parse_events(source, names)
        self._reader = StepSequence([Step(self._events)])
        self._is_any = str(ActionPattern(None)) in map(str, self._events)
        for event in self._events if node.keyword == "pending" else ():
            kinds = [each.kind for each in event.patterns] if isinstance(event, Actions) else []
            if kinds not in (["send"], [None]):
                raise InputError("a pending message is written `sender:receiver.name`", event.span)

    def matches(self, event: Event) -> bool:
        if self._is_any and isinstance(event, EventLabel):  # In a purpose, `*` leaves out the ticks.
            return True
        reading = self._reader.read(event)
        return any(wanted.find(reading, 0) is not None for wanted in self._events)
