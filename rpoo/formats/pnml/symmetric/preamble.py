"""The names that a translated net uses, and the declarations that stand before its class."""

from __future__ import annotations

from typing import NamedTuple

from rpoo.formats.model_text import UniqueNames, legal_name
from rpoo.formats.pnml.net import CLASS, OBJECT
from rpoo.formats.pnml.xml_tree import Element

_HELPERS = {
    "times": ("Each token n times.", "(n, tokens) = [tokens[i / n] for i in 0..n * len(tokens) - 1]"),
    "without": (
        "The difference of two multisets.",
        "(a, b) = [a[i] for i in 0..len(a) - 1 if not a[i] in b "
        "or len([j for j in 0..i if a[j] == a[i]]) > len([x for x in b if x == a[i]])]",
    ),
    "padded": (
        "The weight and the token for each of n arcs.",
        "(n, tokens) = [if i < len(tokens) then (1, tokens[i]) else (0, null) for i in 0..n - 1]",
    ),
}
_RESERVED = frozenset([CLASS, OBJECT, "null", "colour", "other", "row", *_HELPERS])


class Line(NamedTuple):
    text: str
    origin: Element
    """What it translates, and where its errors are reported."""


class Preamble:
    """It has only what the net uses."""

    def __init__(self) -> None:
        self.types: list[Line] = []
        self.functions: list[Line] = []
        self._unique = UniqueNames([], _RESERVED)
        self._names: dict[object, str] = {}
        self._defined: set[str] = set()

    def name(self, key: object, wanted: str, prefix: str = "c") -> str:
        """A legal name, which only this key has."""
        if key not in self._names:
            self._names[key] = self._unique.give(legal_name(wanted, prefix))
        return self._names[key]

    def define(self, name: str, rest: str, origin: Element, remark: str = "") -> str:
        if name not in self._defined:
            self._defined.add(name)
            lines = [f"// {remark}"] * bool(remark) + [f"fun {name}{rest}"]
            self.functions += [Line(text, origin) for text in lines]
        return name

    def call(self, helper: str, first: object, second: str, origin: Element) -> str:
        remark, rest = _HELPERS[helper]
        return f"{self.define(helper, rest, origin, remark)}({first}, {second})"

    def product(self, lists: list[str], origin: Element) -> str:
        """An expression for all the tuples that have an item from each list."""
        names = [f"p{at + 1}" for at in range(len(lists))]
        sizes = [f"len({name})" for name in names]
        items = [
            f"{name}[{' / '.join(['i', *sizes[at + 1 :]])}{f' % {sizes[at]}' * bool(at)}]"
            for at, name in enumerate(names)
        ]
        rest = f"({', '.join(names)}) = [({', '.join(items)}) for i in 0..{' * '.join(sizes)} - 1]"
        name = self.name(("product", len(lists)), f"product{len(lists)}")
        self.define(name, rest, origin, "Each tuple with an item from each list.")
        return f"{name}({', '.join(lists)})"
