"""What an expression outside a loaded model can name of it."""

from __future__ import annotations

from itertools import chain

from rpoo._support.errors import ModelError
from rpoo._support.wording import shortened
from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.build.definitions import Definitions
from rpoo.language.build.expressions import Builder, build_function
from rpoo.language.check.checker import uses_of_definitions
from rpoo.language.check.expressions import ExpressionChecker, Globals
from rpoo.language.dependencies import in_order_of_use
from rpoo.language.model import Model
from rpoo.language.problems import Problems, hint
from rpoo.language.program import Program
from rpoo.language.shapes import ANY, of_value
from rpoo.language.source import Extent
from rpoo.language.values import Ref, Value, show


class ModelNames:
    """Its constants, functions and first objects. `known` is for the checks, `definitions` for building."""

    def __init__(self, model: Model | None) -> None:
        self.problems = Problems()
        program = (model and model.program) or Program()
        self.definitions = Definitions.of(program, model.constants if model else {})
        self.definitions.work.loading = False
        self._refs = model.first_objects if model else {}
        self.singles = {name for name in self._refs if "[" not in name}
        self.families = {name.partition("[")[0] for name in self._refs if "[" in name}

        self.known = Globals(program, self.problems)
        self.known.values = {name: of_value(value) for name, value in self.definitions.constants.items()}
        self._declare_objects()
        self._define_functions(program)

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
