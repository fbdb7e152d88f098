"""Checks the names and types in a property, and that paths are spoken of only where a formula may stand."""

from __future__ import annotations

from rpoo._support.errors import InputError
from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.build.operations import BUILTINS
from rpoo.language.check.expressions import ExpressionChecker, lacks_field
from rpoo.language.problems import hint
from rpoo.language.shapes import ANY, BOOL, INT, OBJECT, Shape
from rpoo.language.symbols import Symbol
from rpoo.purposes.patterns import ANYTHING
from rpoo.verification.language.declarations import Declarations, fields_in
from rpoo.verification.language.parser import operator_hint
from rpoo.verification.language.patterns import Pattern
from rpoo.verification.language.syntax import (
    DEADLOCK,
    OBJECT_FUNCTIONS,
    Created,
    Events,
    Part,
    Quantified,
    Temporal,
    is_logical,
    part_need,
)

_ON_PLACES = "a place with a type is the list of its tokens, and one without is their number"


class FormulaChecker(ExpressionChecker):
    def __init__(self, declarations: Declarations) -> None:
        super().__init__(declarations.known, in_system=True)
        self._declarations = declarations
        self._own_fields: set[str] = set()
        self._shapes: dict[s.Expr, Shape] = {}
        self._formulas: set[s.Located] = set()
        """The nodes with only logical ones above them."""

    def check(self, root: s.Expr) -> None:
        self._formulas.add(root)
        self._own_fields |= fields_in(root)
        self._condition(root)

    @property
    def _fields(self) -> set[str]:
        return self._declarations.fields | self._own_fields

    def _condition(self, node: s.Expr) -> None:
        shape = self.shape(node)
        if not shape.may_be("bool"):
            advice = f"; {_ON_PLACES}" if self._is_place(node) else ""
            self.problems.error(f"a condition must be a boolean, not {shape}{advice}", node.at)

    def shape(self, node: s.Expr) -> Shape:
        if is_logical(node) and node in self._formulas:
            self._formulas.update([node.body] if isinstance(node, Quantified) else node.children())
        self._depth += 1
        shape = self._own_shape(node)
        self._depth -= 1
        shape = self._shapes[node] = shape or super().shape(node)
        if isinstance(node, s.Comparison):
            self._refuse_constant_comparison(node)
        return shape

    def _own_shape(self, node: s.Expr) -> Shape | None:
        """None for what a model could hold too."""
        if isinstance(node, s.Name):
            return self._own_name(node)
        if isinstance(node, s.Call):
            return self._own_call(node)
        if isinstance(node, Part):
            return self._part(node)
        if isinstance(node, Events):
            return self._events(node)
        if isinstance(node, Created):
            self.symbols.note(node.at, Symbol("class", node.class_name))
            if node.class_name not in self._declarations.classes:
                advice = hint(node.class_name, self._declarations.classes)
                self.problems.error(f"unknown class `{node.class_name}`{advice}", node.at)
                return OBJECT
            return Shape("object", node.class_name)
        if isinstance(node, Quantified):
            source = self.shape(node.source)
            if not source.may_be("list"):
                self.problems.error(f"`{node.keyword}` needs a class or a list, not {source}", node.source.at)
            with self.binding(node.variable, source.item):
                self._condition(node.body)
        elif isinstance(node, Temporal):
            self._require_formula(node, "a temporal operator")
            for operand in node.operands:
                self._condition(operand)
        elif isinstance(node, s.Logic) or (isinstance(node, s.Unary) and is_logical(node)):
            for operand in node.operands if isinstance(node, s.Logic) else (node.operand,):
                self._condition(operand)
        else:
            return None
        return BOOL

    def _require_formula(self, node: s.Expr, what: str) -> None:
        if node not in self._formulas:
            self.problems.error(
                f"{what} cannot stand inside a value: only under `not`, `and`, `or`, `->`, "
                "a quantifier or a temporal operator",
                node.at,
            )

    def _own_name(self, node: s.Name) -> Shape | None:
        name, declared = node.text, self._declarations
        if name in self.variables:
            return None
        if name in declared.net_places:
            return INT
        if name in declared.values:
            return None
        if name in declared.classes:
            self.symbols.note(node.at, Symbol("class", name))
            return shapes.list_of(Shape("object", name))
        if name == DEADLOCK:
            self._require_formula(node, f"`{DEADLOCK}`")
            return BOOL
        if name in declared.functions or name in self.known.program.aliases or name in ("self", "_"):
            return None
        self._note_global(node)
        advice = hint(name, [*self.variables, *declared.values, *declared.classes, DEADLOCK, "true", "false"])
        if owner := next((cls for cls, parts in declared.parts.items() if name in parts), None):
            advice = f"; it belongs to an object of class {owner}, so write `OBJECT.{name}`"
        self.problems.error(f"unknown name `{name}`{advice or operator_hint(name)}", node.at)
        return ANY

    def _own_call(self, node: s.Call) -> Shape | None:
        name = node.function.text
        if name in self._declarations.functions or name in BUILTINS or name in self._declarations.classes:
            return None
        self.symbols.note(node.function.at, Symbol("function", name))
        if name not in OBJECT_FUNCTIONS:
            known = [*OBJECT_FUNCTIONS, *BUILTINS, *self._declarations.functions]
            advice = operator_hint(name) or hint(name, known)
            self.problems.error(f"unknown function `{name}`{advice}", node.function.at)
            return ANY
        if self.expect_count(f"`{name}`", 1, node.arguments, node.at):
            self.expect(node.arguments[0], "object", f"`{name}` needs an object")
        return BOOL if name == "live" else shapes.list_of(OBJECT)

    def _part(self, node: Part) -> Shape:
        errors, name = len(self.problems.errors), node.name.text
        owner = self.shape(node.owner)
        self._note_part(node.name, owner)
        if owner.kind == "record":
            if name not in owner.fields:
                self.ill_typed(f"this record {lacks_field(owner, name)}", node.name.at)
            return owner.field(name)
        if not owner.may_be("object"):
            self.ill_typed(f"{part_need(name, self._fields)}, not {owner}", node.owner.at)
            owner = ANY
        if owner.kind == "any" and name in self._fields:
            return ANY
        classes = [parts for cls, parts in self._declarations.parts.items() if owner.name in ("", cls)]
        found = [parts[name].shape for parts in classes if name in parts]
        if not found and len(self.problems.errors) == errors:
            lack = f"class {owner.name} has no" if owner.name else "no class has a"
            near = [known for parts in classes for known in parts]
            advice = hint(name, near if owner.kind == "object" else [*near, *self._fields])
            self.problems.error(f"{lack} place or parameter `{name}`{advice}", node.name.at)
        return shapes.one_of(found)

    def _note_part(self, name: s.Name, owner: Shape) -> None:
        fields = self._fields if owner.kind == "any" else owner.fields
        possible = [Symbol("field", each) for each in fields] + [
            Symbol("place" if part.position is None else "parameter", each, cls)
            for cls, parts in self._declarations.parts.items()
            if owner.may_be("object") and owner.name in ("", cls)
            for each, part in parts.items()
        ]
        self.symbols.note(name.at, *(each for each in possible if each.name == name.text))
        self.symbols.offer(name.text, possible)

    def _is_place(self, node: s.Expr) -> bool:
        return isinstance(node, Part) and self._shapes[node.owner].kind != "record"

    def _events(self, node: Events) -> Shape:
        if vocabulary := self._declarations.vocabulary:
            vocabulary = vocabulary.noting(self.symbols, [each.symbol for each in self.variables.values()])
        try:
            Pattern(node, vocabulary, dict.fromkeys(self.variables, ANYTHING))
        except InputError as error:
            self.problems.add(error)
        if node.keyword == "pending":
            return INT
        self._require_formula(node, f"`{node.keyword}`")
        return BOOL

    def _refuse_constant_comparison(self, node: s.Comparison) -> None:
        """`o.place == 3` would be false in silence, and a property true or false for the wrong reason."""
        left, right, sign = self._shapes[node.left], self._shapes[node.right], node.operator.text
        right = right.item if sign == "in" else right
        if sign in ("==", "!=", "in") and "any" not in (left.kind, right.kind) and left.kind != right.kind:
            advice = f"; {_ON_PLACES}" if self._is_place(node.left) or self._is_place(node.right) else ""
            self.problems.error(f"{left} never equals {right}{advice}", node.operator.at)
