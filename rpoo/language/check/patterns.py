"""Checks patterns, and gives their new names to an expression checker."""

from __future__ import annotations

from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.check.expressions import ExpressionChecker, lacks_field
from rpoo.language.shapes import ANY, PRIMITIVES, Shape
from rpoo.language.symbols import UNTYPED, Symbol

_NULL_BINDS = "in a pattern, `null` is a new variable, and matches anything; write `x`, and `when x == null`"


class PatternChecker:
    def __init__(self, checker: ExpressionChecker) -> None:
        self._checker, self._problems, self._program = checker, checker.problems, checker.known.program
        self.bound: dict[str, s.Name] = {}

    def check(self, node: s.Expr, met: Shape, what: str) -> None:
        own = ANY
        part = f"that part of {what.removeprefix('that part of ')}"
        if isinstance(node, s.TupleOf):
            own = shapes.tuple_of([ANY] * len(node.items))
            fits = met.kind == "tuple" and len(met.items) == len(node.items)
            for at, item in enumerate(node.items):
                self.check(item, met.items[at] if fits else ANY, part)
        elif isinstance(node, s.ListOf):
            own = shapes.list_of(ANY)
            for item in node.items:
                self.check(item, met.item, part)
        elif isinstance(node, s.RecordOf):
            own = ANY if met.kind == "record" else Shape("record")
            for each in self._checker.fields(node):
                self._checker.symbols.offer(each.name.text, (Symbol("field", name) for name in met.fields))
                if met.kind == "record" and each.name.text not in met.fields:
                    reason = f"{what} {lacks_field(met, each.name.text)}"
                    self._problems.warn(f"this pattern never matches: {reason}", each.name.at)
                self.check(each.value, met.field(each.name.text), part)
        elif isinstance(node, s.Name) and node.text not in PRIMITIVES:
            if (
                node.text in self._checker.variables
                or node.text in self._program.values
                or node.text == UNTYPED
            ):
                own = self._checker.shape(node)
            elif node.text != "_":
                self._checker.bind(node, met)
                self.bound[node.text] = node
                if node.text == "null":
                    self._checker.variables[node.text].used = True
                    self._problems.warn(_NULL_BINDS, node.at)
        elif isinstance(node, s.Literal):
            own = self._checker.shape(node)
        else:
            forms = "`_`, a name, a literal or a tuple of patterns, or a list or record of them"
            advice = "write a name here, and test it with `when`, or for `empty` set it with `let`"
            self._problems.error(f"a pattern is {forms}; {advice}", node.at)
            for name in s.references(node):
                if isinstance(name, s.Name) and not (
                    name.text in self._program.values or name.text in self._checker.variables
                ):
                    self._checker.bind(name, ANY)
        if found := shapes.clash(own, met):
            self._problems.warn(f"this pattern never matches: it is {found}, and {what} is {met}", node.at)
