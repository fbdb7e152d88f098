"""What a specification declares, and so what its properties can name."""

from __future__ import annotations

from functools import cached_property
from itertools import chain
from typing import NamedTuple

from rpoo._support.errors import ModelError
from rpoo._support.wording import shortened
from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.build.definitions import Definitions
from rpoo.language.build.expressions import Builder, build_function
from rpoo.language.check.checker import uses_of_definitions
from rpoo.language.check.expressions import ExpressionChecker, Globals
from rpoo.language.check.types import shape_of_type
from rpoo.language.dependencies import in_order_of_use
from rpoo.language.model import Class, Model
from rpoo.language.problems import Problems, hint
from rpoo.language.program import Program
from rpoo.language.shapes import ANY, INT, Shape, of_value
from rpoo.language.source import Extent
from rpoo.language.values import NULL, Ref, Value, show
from rpoo.purposes.vocabulary import Vocabulary


class ClassPart(NamedTuple):
    """A place or a parameter. Where a class has both under one name, it is the place."""

    shape: Shape
    position: int | None = None
    """That of a parameter."""


class Declarations:
    """`model` is None for a transition system. A `plain` net has one object, and labels are only text."""

    def __init__(self, model: Model | None, *, plain: bool = False) -> None:
        self.problems = Problems()
        self.vocabulary = Vocabulary(model) if model and not plain else None
        self.classes = model.classes if model else {}
        program = (model and model.program) or Program()
        self.definitions = Definitions.of(program, model.constants if model else {})
        self.definitions.work.loading = False
        self._refs = {entry.ref.name: entry.ref for entry in model.objects} if model else {}
        self.singles = {name for name in self._refs if "[" not in name}
        self.families = {name.partition("[")[0] for name in self._refs if "[" in name}

        self.known = Globals(program, self.problems)
        self.known.values = {name: of_value(value) for name, value in self.definitions.constants.items()}
        self._declare_objects()
        self._define_functions(program)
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

    def find(self, name: str, index: Value | None, at: Extent) -> Ref:
        full_name = name if index is None else f"{name}[{show(index)}]"
        if full_name not in self._refs:
            raise ModelError(
                f"there is no object `{shortened(full_name)}`{hint(full_name, self._refs)}", at.span
            )
        return self._refs[full_name]

    def _declare_objects(self) -> None:
        for ref in self._refs.values():
            name, bracket, _ = ref.name.partition("[")
            table, shape = self.known.families if bracket else self.known.objects, of_value(ref)
            table[name] = shapes.one_of([shape, table.get(name, shape)])

    def _define_functions(self, program: Program) -> None:
        for node in chain.from_iterable(in_order_of_use(uses_of_definitions(program))):
            if isinstance(node, s.Function):
                function = build_function(node, Builder(self.definitions))
                self.definitions.functions[node.name.text] = function
                checker = ExpressionChecker(
                    Globals(program, Problems(), self.known.values, self.known.functions)
                )
                for parameter in node.parameters:
                    checker.bind(parameter, ANY)
                self.known.functions[node.name.text] = (checker.shape(node.body), checker.deepest)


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
