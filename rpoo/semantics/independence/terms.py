"""Values that are known only in part, and the terms of arcs and actions that may give or match them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from rpoo.language.values import Marker, Ref, mentioned

UNKNOWN = Marker("unknown")
_DEEPEST = 4
"""A deeper tuple is not bound, or a search backwards through `take p((x, 1))  put p(x)` would never end."""


@dataclass(frozen=True, slots=True)
class Mentioning:
    """Any value that has this object in it, at any depth."""

    ref: Ref


@dataclass(frozen=True, slots=True)
class Variable:
    name: str | None
    """None for the result of a computation."""
    classes: frozenset[str]
    """Of the objects that exist before the firing, it mentions only those of these classes."""


@dataclass(frozen=True, slots=True)
class Within:
    """Any of the objects that a term mentions."""

    term: Term


Partial: TypeAlias = Any
"""A value, `UNKNOWN`, a `Mentioning`, or a tuple of these."""
Term: TypeAlias = Any
"""A value, `UNKNOWN`, a `Variable`, a `Within`, or a tuple of these."""
Binding: TypeAlias = dict[str, Partial]


def is_known(value: Partial) -> bool:
    if type(value) is tuple:
        return all(map(is_known, value))
    return value is not UNKNOWN and type(value) is not Mentioning


def objects_in(value: Partial) -> Iterator[Ref]:
    if type(value) is tuple:
        return (ref for item in value for ref in objects_in(item))
    return mentioned(value.ref if type(value) is Mentioning else value)


def meet(one: Partial, other: Partial) -> Partial | None:
    """What is known of a value that is both. None if there is no such value."""
    if one is UNKNOWN or other is UNKNOWN:
        return other if one is UNKNOWN else one
    if type(one) is Mentioning:
        return other if not is_known(other) or one.ref in mentioned(other) else None
    if type(other) is Mentioning:
        return meet(other, one)
    if type(one) is tuple and type(other) is tuple and len(one) == len(other):
        items = tuple(map(meet, one, other))
        return None if None in items else items
    return one if one == other else None


def unified(term: Term, value: Partial, given: Binding) -> Binding | None:
    """With what follows if the term is that value. None if it cannot be."""
    binding = dict(given)
    return binding if _unify(term, value, binding) else None


def _unify(term: Term, value: Partial, binding: Binding) -> bool:
    if value is UNKNOWN:
        return True
    if type(term) is Variable:
        if any(ref.class_name not in term.classes for ref in objects_in(value)):
            return False
        if term.name is None or _depth(value) > _DEEPEST:
            return True
        binding[term.name] = meet(binding.get(term.name, UNKNOWN), value)
        return binding[term.name] is not None
    if type(term) is Within:
        return _unify(term.term, Mentioning(value) if type(value) is Ref else value, binding)
    if type(term) is tuple and type(value) is not Mentioning:
        fits = type(value) is tuple and len(value) == len(term)
        return fits and all(_unify(part, item, binding) for part, item in zip(term, value, strict=True))
    return type(term) is tuple or meet(term, value) is not None


def value_of(term: Term, binding: Binding) -> Partial:
    if type(term) is tuple:
        return tuple(value_of(part, binding) for part in term)
    if type(term) is Variable:
        return binding.get(term.name, UNKNOWN) if term.name else UNKNOWN
    return UNKNOWN if type(term) is Within else term


def _depth(value: Partial) -> int:
    return 1 + max(map(_depth, value), default=0) if type(value) is tuple else 0
