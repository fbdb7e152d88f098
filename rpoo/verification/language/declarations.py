"""What a specification declares, and so what its properties can name."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.check.types import shape_of_type
from rpoo.language.model import Class, Model
from rpoo.language.model_names import ModelNames
from rpoo.language.program import Program
from rpoo.language.shapes import ANY, INT, Shape
from rpoo.language.values import NULL
from rpoo.purposes.vocabulary import Vocabulary


class ClassPart(NamedTuple):
    """A place or a parameter. Where a class has both under one name, it is the place."""

    shape: Shape
    position: int | None = None
    """That of a parameter."""


class Declarations(ModelNames):
    """`model` is None for a transition system. A `plain` net has one object, and labels are only text."""

    def __init__(self, model: Model | None, *, plain: bool = False) -> None:
        super().__init__(model)
        self.vocabulary = Vocabulary(model) if model and not plain else None
        self.classes = model.classes if model else {}
        program = self.known.program
        self.parts = {name: _parts(cls, program) for name, cls in self.classes.items()}
        self.net = next(iter(self._refs.values())) if plain else None
        self.net_places = self.parts[self.net.class_name] if self.net else {}
        self.functions = set(program.functions)
        self.values = {*self.known.values, *self.singles, *self.families, *self.net_places}
        self.values |= {NULL.name} - self.classes.keys()

    @cached_property
    def fields(self) -> set[str]:
        """The names that a record's fields may have."""
        program = self.known.program
        written = (program.classes, program.functions, program.aliases, program.values)
        roots = [program.system, *(node for each in written for node in each.values())]
        return {name for root in dict.fromkeys(roots) if root for name in fields_in(root)}


def fields_in(root: s.Located) -> set[str]:
    return {node.name.text for node in s.walk(root) if isinstance(node, s.Field)}


def _parts(cls: Class, program: Program) -> dict[str, ClassPart]:
    written = program.classes.get(cls.name)
    typed: list[s.Parameter | s.Place] = [*written.parameters, *written.all(s.Place)] if written else []
    types = {each.name.text: shape_of_type(each.type, program) for each in typed if each.type}
    parts = {name: ClassPart(types.get(name, ANY), at) for at, name in enumerate(cls.parameters)}
    for place in cls.places:
        parts[place.name] = ClassPart(shapes.list_of(types.get(place.name, ANY)) if place.typed else INT)
    return parts
