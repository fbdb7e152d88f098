"""The values that an open choice ranges over: a type with its bounds worked out. None holds an object."""

from __future__ import annotations

from itertools import islice, product
from typing import NamedTuple, TypeAlias

from rpoo.language.values import List, Record, Value


class Integers(NamedTuple):
    """With no bounds, all of them."""

    bounds: tuple[int, int] | None = None


class Strings(NamedTuple):
    pass


class Members(NamedTuple):
    """The booleans, or an enum's members."""

    values: tuple[Value, ...]


class Tuples(NamedTuple):
    items: tuple[Domain, ...]


class Lists(NamedTuple):
    item: Domain


class Records(NamedTuple):
    fields: tuple[tuple[str, Domain], ...]
    """Sorted by name."""


Domain: TypeAlias = Integers | Strings | Members | Tuples | Lists | Records


def contains(domain: Domain, value: Value) -> bool:
    """`null` is in no domain."""
    if isinstance(domain, Integers):  # Most are, and a `match` takes several times as long.
        bounds = domain.bounds
        return isinstance(value, int) and (bounds is None or bounds[0] <= value <= bounds[1])
    match domain, value:
        case Strings(), str():
            return True
        case Members(values), _:
            return value in values
        case Tuples(items), tuple():
            return len(items) == len(value) and all(map(contains, items, value))
        case Lists(item), List(items):
            return all(contains(item, each) for each in items)
        case Records(wanted), Record(given):
            return len(wanted) == len(given) and all(
                name == other and contains(inner, item)
                for (name, inner), (other, item) in zip(wanted, given, strict=True)
            )
    return False


def samples(domain: Domain, most: int) -> list[Value]:
    """The first `most` of the values that stand for a domain where `try` lists none."""
    match domain:
        case Integers(None):
            return [0, 1]
        case Integers((low, high)):
            return list(dict.fromkeys((low, high))) if low <= high else []
        case Members(values):
            return list(values)
        case Tuples(items):
            return list(islice(product(*(samples(item, most) for item in items)), most))
        case Lists(item):
            return [List(()), *(List((each,)) for each in samples(item, most - 1))]
        case Records(fields):
            names, items = zip(*fields, strict=True)
            combinations = islice(product(*(samples(item, most) for item in items)), most)
            return [Record(tuple(zip(names, each, strict=True))) for each in combinations]
    return ["", "a"]
