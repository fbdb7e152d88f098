"""Patterns for values and actions. Each prints as the `.purpose` language writes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias, cast

from rpoo.language.values import List, Record, Ref, Value, holds_any, show, show_field
from rpoo.messages.message import SIGNS, ActionKind
from rpoo.messages.waits import WAIT
from rpoo.semantics.labels import Action
from rpoo.semantics.passing import wait_label

_NOT_BARE = (None, "avoid", "later", "reach", "from", "exactly", "new", "or")
"""Message names that could be read as something else if they stood alone."""


@dataclass(frozen=True)
class Anything:
    def matches(self, value: Value) -> bool:
        return True

    def __str__(self) -> str:
        return "*"


@dataclass(frozen=True)
class Equal:
    value: Value
    name: str = field(default="", compare=False)
    """That of the constant or variable. Written out, a record would match those with more fields too."""

    def matches(self, value: Value) -> bool:
        return value == self.value

    def __str__(self) -> str:
        return self.name if self.name and _holds_record(self.value) else show(self.value)


def _holds_record(value: Value) -> bool:
    if isinstance(value, tuple | List):
        return any(map(_holds_record, value.items if isinstance(value, List) else value))
    return isinstance(value, Record)


@dataclass(frozen=True)
class OfClass:
    name: str

    def matches(self, value: Value) -> bool:
        return isinstance(value, Ref) and value.class_name == self.name

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class OfFamily:
    """The objects that share a name and differ in their index."""

    name: str

    def matches(self, value: Value) -> bool:
        return isinstance(value, Ref) and value.name.startswith(f"{self.name}[")

    def __str__(self) -> str:
        return f"{self.name}[*]"


@dataclass(frozen=True)
class Items:
    """Arguments, a tuple or a list. With `more`, any further items may follow."""

    items: tuple[ValuePattern, ...]
    more: bool = False
    is_list: bool = False

    def matches(self, value: Value) -> bool:
        if isinstance(value, List):
            return self.is_list and self._match_items(value.items)
        return isinstance(value, tuple) and not self.is_list and self._match_items(value)

    def _match_items(self, values: Sequence[Value]) -> bool:
        if len(values) < len(self.items) or (len(values) > len(self.items) and not self.more):
            return False
        return all(item.matches(value) for item, value in zip(self.items, values, strict=False))

    def __str__(self) -> str:
        inside = ",".join([*map(str, self.items), *(["..."] if self.more else [])])
        return f"[{inside}]" if self.is_list else f"({inside})"


@dataclass(frozen=True)
class Fields:
    """A record that has these fields, and perhaps others."""

    fields: tuple[tuple[str, ValuePattern], ...]
    """Sorted by name."""

    def matches(self, value: Value) -> bool:
        return isinstance(value, Record) and all(
            (item := value.get(name)) is not None and wanted.matches(item) for name, wanted in self.fields
        )

    def __str__(self) -> str:
        return f"{{{','.join(f'{show_field(name)}:{wanted}' for name, wanted in self.fields)}}}"


ANYTHING = Anything()


@dataclass(frozen=True)
class Variable:
    """On its own it matches all that it may stand for. A model's `_` is no value, so it is not among that."""

    name: str
    """With its `$` and, in a test pattern, with `@` and a number for the `use`."""
    among: ValuePattern = ANYTHING

    def matches(self, value: Value) -> bool:
        return self.among.matches(value) and not holds_any(value)

    def __str__(self) -> str:
        name = as_written(self.name)
        return name if self.among == ANYTHING else f"{self.among} {name}"


def as_written(variable: str) -> str:
    return variable.partition("@")[0]


ValuePattern: TypeAlias = Anything | Equal | OfClass | OfFamily | Items | Fields | Variable

ANY_ARGUMENTS = Items((), more=True)


def leaves(pattern: ValuePattern) -> Iterator[ValuePattern]:
    if isinstance(pattern, Items | Fields):
        for part in pattern.items if isinstance(pattern, Items) else dict(pattern.fields).values():
            yield from leaves(part)
    else:
        yield pattern


@dataclass(frozen=True)
class ActionPattern:
    """The fields of an `Action`, where None stands for any kind or name."""

    kind: ActionKind | None
    actor: ValuePattern = ANYTHING
    other: ValuePattern = ANYTHING
    name: str | None = None
    arguments: Items = ANY_ARGUMENTS
    as_spelt: bool = False
    """If not, a send also matches a call."""

    def matches_but_for_arguments(self, action: Action) -> bool:
        if action.kind == "wait":  # No wildcard stands for one, so that it means the same in dense time.
            return self.kind == "wait"
        return (
            (self.kind in (None, action.kind) or (action.kind == "call" and self.takes_either_sign))
            and self.name in (None, action.name)
            and self.actor.matches(action.actor)
            and self.other.matches(action.other)
        )

    @property
    def values(self) -> Items:
        """For an action's actor, other object and terms."""
        return Items((self.actor, self.other, self.arguments))

    @property
    def takes_either_sign(self) -> bool:
        return self.kind == "send" and not self.as_spelt

    @cached_property
    def test(self) -> str:
        """Its name in a reading."""
        return f"exactly {self}" if self.as_spelt else str(self)

    def __str__(self) -> str:
        if self.kind == "wait":
            lengths = (cast(int, each.value) for each in self.arguments.items if isinstance(each, Equal))
            return next((str(wait_label(length)) for length in lengths), f"{WAIT} *")
        if self.kind == "due":
            token = "" if self.arguments == ANY_ARGUMENTS else self.arguments
            return f"{self.actor}:due {self.name or '*'}{token}"
        by_anyone = self.actor == ANYTHING
        actor = "" if by_anyone else f"{self.actor}:"
        arguments = "" if by_anyone and self.arguments == ANY_ARGUMENTS else str(self.arguments)
        if self.kind == "send" and by_anyone and self.other == ANYTHING and self.name not in _NOT_BARE:
            return f"{self.name}{arguments}"
        if self.kind in SIGNS:
            return f"{actor}{self.other}{SIGNS[self.kind]}{self.name or '*'}{arguments}"
        if self.kind == "new":
            return f"{actor}new {self.other}{arguments}"
        if self.kind == "unlink":
            return f"{actor}-{self.other}"
        return f"{self.actor}:{'end' if self.kind == 'end' else self.name or '*'}"
