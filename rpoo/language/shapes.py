"""What is certain about a value before the model runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Literal, NamedTuple, cast

from rpoo.language.problems import hint
from rpoo.language.values import Boolean, List, Marker, Member, Record, Ref, Value, show_field

Kind = Literal["any", "int", "bool", "str", "enum", "object", "tuple", "list", "record"]

# Larger shapes are forgotten, since a few `let`s could double them without end.
_LARGEST = 64
_DESCRIPTIONS = {
    "any": "a value",
    "int": "an integer",
    "bool": "a boolean",
    "str": "a string",
    "record": "a record",
}


class Shape(NamedTuple):
    kind: Kind
    name: str = ""
    """The enum or the class, if it is known."""
    items: tuple[Shape, ...] = ()
    """Those of a tuple or of a record's fields, or the one shape of all a list's items."""
    filled: bool = False
    """Whether this is a list that cannot be empty."""
    size: int = 1
    fields: tuple[str, ...] = ()
    """The names of a record's fields, sorted."""

    def may_be(self, *kinds: Kind) -> bool:
        return self.kind == "any" or self.kind in kinds

    @property
    def item(self) -> Shape:
        return self.items[0] if self.kind == "list" else ANY

    def field(self, name: str) -> Shape:
        return self.items[self.fields.index(name)] if name in self.fields else ANY

    def __str__(self) -> str:
        if self.kind == "enum":
            return f"a member of {self.name or 'an enum'}"
        if self.kind == "object":
            return f"an object of class {self.name}" if self.name else "an object"
        if self.kind == "tuple":
            return f"a tuple of {len(self.items)}"
        return _DESCRIPTIONS.get(self.kind, "a list")


ANY, INT, BOOL, STR, OBJECT = Shape("any"), Shape("int"), Shape("bool"), Shape("str"), Shape("object")
TYPES: dict[str, type] = {"int": int, "bool": Boolean, "str": str, "object": Ref}
"""The class of the values of each primitive type."""
PRIMITIVES = {name: Shape(cast(Kind, name)) for name in TYPES}


def of_value(value: Value) -> Shape:
    if isinstance(value, Ref):
        return Shape("object", value.class_name)
    if isinstance(value, Member):
        return Shape("enum", value.enum)
    if isinstance(value, List):
        return list_of(one_of(map(of_value, value.items)), filled=bool(value.items))
    if isinstance(value, tuple):
        return tuple_of(list(map(of_value, value)))
    if isinstance(value, Record):
        return record_of({name: of_value(item) for name, item in value.fields})
    if isinstance(value, Marker):
        return ANY  # `null` fits every type.
    return next(PRIMITIVES[name] for name, kind in TYPES.items() if type(value) is kind)


def tuple_of(items: Sequence[Shape]) -> Shape:
    size = 1 + sum(item.size for item in items)
    return Shape("tuple", items=tuple(items), size=size) if size <= _LARGEST else ANY


def record_of(fields: Mapping[str, Shape]) -> Shape:
    names = tuple(sorted(fields))
    shape = tuple_of([fields[name] for name in names])
    return ANY if shape is ANY else shape._replace(kind="record", fields=names)


def list_of(item: Shape, *, filled: bool = False) -> Shape:
    item = item if item.size < _LARGEST else ANY
    return Shape("list", items=(item,), filled=filled, size=item.size + 1)


def one_of(shapes: Iterable[Shape]) -> Shape:
    """What holds of a value that has any of these shapes."""
    return reduce(_either, list(shapes) or [ANY])


def _either(a: Shape, b: Shape) -> Shape:
    if a == b:
        return a
    if a.kind != b.kind or len(a.items) != len(b.items) or a.fields != b.fields:
        return ANY
    items = tuple(map(_either, a.items, b.items))
    return Shape(a.kind, "", items, a.filled and b.filled, 1 + sum(item.size for item in items), a.fields)


def clash(a: Shape, b: Shape) -> str:
    """Describes `a` by why no value has both shapes. Empty if one may."""
    if "any" in (a.kind, b.kind):
        return ""
    if a.kind == b.kind == "record":
        return _record_clash(a, b)
    if a.kind != b.kind or len(a.items) != len(b.items) or (a.name and b.name and a.name != b.name):
        return str(a)
    if a.kind == "list" and not (a.filled or b.filled):
        return ""
    inner = next(filter(None, map(clash, a.items, b.items)), "")
    return inner and f"a {a.kind} with {inner}"


def _record_clash(a: Shape, b: Shape) -> str:
    missing = [name for name in b.fields if name not in a.fields]
    if extra := [name for name in a.fields if name not in b.fields]:
        return f"a record with a field `{show_field(extra[0])}`{hint(extra[0], missing)}"
    if missing:
        return f"a record with no field `{show_field(missing[0])}`"
    for name, own, other in zip(a.fields, a.items, b.items, strict=True):
        if inner := clash(own, other):
            return f"a record whose `{show_field(name)}` is {inner}"
    return ""
