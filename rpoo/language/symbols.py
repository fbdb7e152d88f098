"""The table of what each name in a text stands for. The checks fill it in, and an editor reads it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from rpoo._support.errors import Span
from rpoo.language.shapes import ANY, Shape
from rpoo.language.source import Extent

Kind = Literal[
    "value",
    "type",
    "class",
    "function",
    "object",
    "property",
    "relation",
    "message",
    "place",
    "parameter",
    "transition",
    "variable",
    "field",
]

UNTYPED = "__untyped__"
"""Stands for the name that a user is about to type."""


class Symbol(NamedTuple):
    """A name, with where it is looked up. It need not be declared there."""

    kind: Kind
    name: str
    scope: str | Extent = ""
    """The class of a place, a parameter or a transition. Of a variable, the name that binds it."""


class Symbols:
    def __init__(self) -> None:
        self.meanings: dict[Extent | Span, tuple[Symbol, ...]] = {}
        """A name has several if it may belong to objects of several classes."""
        self.shapes: dict[Symbol, Shape] = {}
        self.offered: list[Symbol] = []
        """What `UNTYPED` could be, apart from the declarations of its own kind."""

    def note(self, at: Extent | Span, *meanings: Symbol) -> None:
        self.meanings[at] = meanings

    def bind(self, at: Extent, name: str, shape: Shape = ANY) -> Symbol:
        """A new variable."""
        variable = Symbol("variable", name, at)
        self.meanings[at], self.shapes[variable] = (variable,), shape
        return variable

    def offer(self, name: str, candidates: Iterable[Symbol]) -> None:
        if name == UNTYPED:
            self.offered += candidates
