"""Turns the objects of a recorded purpose into variables."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from rpoo.language.model import Create
from rpoo.language.source import Extent, Source
from rpoo.language.values import Ref
from rpoo.messages.message import SIGNS
from rpoo.purposes.assignments import Assignments
from rpoo.purposes.guards import read_guard
from rpoo.purposes.patterns import (
    ANYTHING,
    ActionPattern,
    Equal,
    Fields,
    Items,
    OfClass,
    ValuePattern,
    Variable,
)
from rpoo.purposes.recording import Recording
from rpoo.purposes.sequence import Actions
from rpoo.purposes.vocabulary import Vocabulary


class _WithVariables(Recording, Assignments):
    pass


def with_same_objects(purpose: Recording) -> Recording:
    """Any object of its class may play each object's part, but no object plays two parts.

    An object keeps its name if its class can have no other. What is avoided stays as it is.
    """
    cast = _Cast(purpose)
    events = list(map(cast.event, purpose.events))
    if not cast.variables:
        return purpose
    return _WithVariables(purpose.model, events, purpose.avoided, apart=purpose.apart)


class _Cast:
    def __init__(self, purpose: Recording) -> None:
        model = purpose.model
        self._vocabulary = Vocabulary(model)
        self._sizes = Counter(entry.ref.class_name for entry in model.objects)
        self._sizes.update(action.class_name for action in model.actions if isinstance(action, Create))
        self.variables: dict[Ref, str] = {}
        """Of the objects that each name stands for now."""
        self._numbers: Counter[str] = Counter()
        self._differences: list[str] = []

    def event(self, event: Actions) -> Actions:
        self._differences = []
        for action in event.patterns:
            if action.kind == "new" and isinstance(action.other, Equal):  # Its name may have been another's.
                self.variables = {
                    ref: name for ref, name in self.variables.items() if ref != action.other.value
                }
        event = replace(event, patterns=tuple(map(self._action, event.patterns)))
        if not self._differences:
            return event
        source = Source("--same-objects", " and ".join(self._differences))
        guard = read_guard(Extent(source, 0, len(source.text)), self._vocabulary, Variable)
        return replace(event, when=guard)

    def _action(self, action: ActionPattern) -> ActionPattern:
        actor = self._value(action.actor)
        is_own = action.kind not in (*SIGNS, "new", "unlink")  # Its other object is not written.
        other = ANYTHING if is_own else self._value(action.other)
        return replace(action, actor=actor, other=other, arguments=self._items(action.arguments))

    def _items(self, pattern: Items) -> Items:
        return replace(pattern, items=tuple(map(self._value, pattern.items)))

    def _value(self, pattern: ValuePattern) -> ValuePattern:
        if isinstance(pattern, Items):
            return self._items(pattern)
        if isinstance(pattern, Fields):
            return Fields(tuple((name, self._value(item)) for name, item in pattern.fields))
        ref = pattern.value if isinstance(pattern, Equal) else None
        if not isinstance(ref, Ref) or not (ref.created or self._sizes[ref.class_name] > 1):
            return pattern
        if ref in self.variables:
            return Variable(self.variables[ref])
        stem = "$" + ref.class_name.lower() + "_" * ref.class_name[-1].isdigit()
        self._numbers[stem] += 1
        name = f"{stem}{self._numbers[stem]}"
        peers = (each for other, each in self.variables.items() if other.class_name == ref.class_name)
        self._differences += (f"{name} != {peer}" for peer in peers)
        self.variables[ref] = name
        return Variable(name, OfClass(ref.class_name))
