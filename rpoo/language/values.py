"""The values of the language, and how labels write them.

Kinds never mix, so booleans and lists have classes of their own: Python's `True` equals 1.
Booleans, members and references are each made once, and compare by identity. Their hashes
differ between runs, so keep values in dicts, never in sets that are iterated.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True, eq=False, slots=True)
class Boolean:
    name: str


TRUE = Boolean("true")
FALSE = Boolean("false")


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    """A member of an enum."""

    name: str
    enum: str
    position: int


@dataclass(frozen=True, eq=False, slots=True)
class Ref:
    """A reference to an object. Get one from `system_ref` or `created_ref`."""

    name: str
    class_name: str
    created: bool


@functools.cache
def system_ref(name: str, class_name: str, /) -> Ref:
    return Ref(name, class_name, created=False)


@functools.cache
def created_ref(class_name: str, number: int, /) -> Ref:
    return Ref(f"{class_name}#{number}", class_name, created=True)


def created_named(name: str) -> Ref:
    """For a name such as `Worker#1`."""
    class_name, _, number = name.rpartition("#")
    return created_ref(class_name, int(number))


@dataclass(frozen=True, slots=True)
class List:
    items: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Record:
    fields: tuple[tuple[str, Value], ...]
    """Sorted by name."""

    def get(self, name: str) -> Value | None:
        for own, value in self.fields:
            if own == name:
                return value
        return None


@dataclass(frozen=True, eq=False, slots=True)
class Marker:
    """A value that is the only one of its kind."""

    name: str


NULL = Marker("null")
ANY = Marker("_")
"""Stands in an output for a value that nobody checks."""

Value: TypeAlias = "int | str | Boolean | Marker | Member | Ref | List | Record | tuple[Value, ...]"

MILLISECONDS = {"ms": 1, "s": 1_000, "min": 60_000}
"""In each unit of a duration."""

BLACK: Value = ()
"""The token of a place that has no type."""

ESCAPE = re.compile(r"\\(x22|.)")
ESCAPED = {"\\": "\\", "'": "'", '"': '"', "x22": '"', "n": "\n"}
"""What each escape in a label's string stands for."""
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", '"': "\\x22"})


def show(value: Value) -> str:
    if isinstance(value, int):
        return str(value)
    if isinstance(value, str):
        return f"'{value.translate(_ESCAPES)}'"
    if isinstance(value, tuple):
        return f"({','.join(map(show, value))})"
    if isinstance(value, List):
        return f"[{','.join(map(show, value.items))}]"
    if isinstance(value, Record):
        return f"{{{','.join(f'{show_field(name)}:{show(item)}' for name, item in value.fields)}}}"
    return value.name


def show_field(name: str) -> str:
    return name if name.isidentifier() else show(name)


def sort_key(value: Value) -> tuple[Any, ...]:
    """Orders all values, first by their kind. It agrees with `<` where that is defined."""
    if isinstance(value, int):
        return 0, value
    if isinstance(value, Boolean):
        return 1, value is TRUE
    if isinstance(value, str):
        return 2, value
    if isinstance(value, Member):
        return 3, value.enum, value.position
    if isinstance(value, Ref):
        return 4, re.sub("[0-9]+", lambda digits: f"{len(digits[0]):06}{digits[0]}", value.name)
    if isinstance(value, Record):
        return (7, *((name, sort_key(item)) for name, item in value.fields))
    if isinstance(value, Marker):
        return 8, value.name
    return (5, *map(sort_key, value)) if isinstance(value, tuple) else (6, *map(sort_key, value.items))


def holds_any(value: Value) -> bool:
    if isinstance(value, Record):
        return any(holds_any(item) for _, item in value.fields)
    if isinstance(value, tuple | List):
        return any(map(holds_any, value.items if isinstance(value, List) else value))
    return value is ANY


def mentioned(value: Value) -> Iterator[Ref]:
    """The references in a value, at any depth."""
    if isinstance(value, Ref):
        yield value
    elif isinstance(value, tuple | List):
        for item in value.items if isinstance(value, List) else value:
            if not isinstance(item, int | str):
                yield from mentioned(item)
    elif isinstance(value, Record):
        for _, item in value.fields:
            yield from mentioned(item)
