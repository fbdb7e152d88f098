"""Checks the names in an expression, and finds the type errors that are certain."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from rpoo._support.wording import counted, shortened
from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.build.operations import BUILTINS, arithmetic_need, field_need, order_need
from rpoo.language.limits import MAX_CALL_NESTING
from rpoo.language.problems import Problems, hint
from rpoo.language.program import Program
from rpoo.language.shapes import ANY, BOOL, INT, PRIMITIVES, Kind, Shape
from rpoo.language.source import Extent
from rpoo.language.symbols import UNTYPED, Symbol, Symbols
from rpoo.language.values import show_field


@dataclass
class Globals:
    """What the checks know of the top-level declarations. Faulty ones have no entry."""

    program: Program
    problems: Problems
    values: dict[str, Shape] = field(default_factory=dict)
    functions: dict[str, tuple[Shape, int]] = field(default_factory=dict)
    """The result, and how deep the body nests with the functions that it calls."""
    objects: dict[str, Shape] = field(default_factory=dict)
    families: dict[str, Shape] = field(default_factory=dict)
    """The objects of `system` that have an index."""
    symbols: Symbols = field(default_factory=Symbols)


@dataclass
class Variable:
    shape: Shape
    symbol: Symbol
    used: bool = False


class ExpressionChecker:
    def __init__(self, known: Globals, *, in_system: bool = False) -> None:
        self.known = known
        self.problems = known.problems
        self.symbols = known.symbols
        self.variables: dict[str, Variable] = {}
        self.not_yet: set[str] = set()
        """Names that get their value later in the firing."""
        self.wildcards: set[s.Expr] = set()
        """The `_` that stand for a part of a message."""
        self.deepest = 0
        self._in_system = in_system
        self._depth = 0
        self._surely_evaluated = True

    @contextmanager
    def perhaps(self, skipped: bool = True) -> Iterator[None]:
        """For a part that a run may skip, where a type error is therefore only suspicious."""
        before = self._surely_evaluated
        self._surely_evaluated = before and not skipped
        yield
        self._surely_evaluated = before

    def bind(self, name: s.Name, shape: Shape) -> None:
        self.variables[name.text] = Variable(shape, self.symbols.bind(name.at, name.text, shape))

    @contextmanager
    def binding(self, name: s.Name, shape: Shape) -> Iterator[None]:
        hidden = self.variables.get(name.text)
        self.bind(name, shape)
        yield
        del self.variables[name.text]
        if hidden:
            self.variables[name.text] = hidden

    def ill_typed(self, message: str, at: Extent) -> None:
        if self._surely_evaluated:
            self.problems.error(message, at)
        else:
            self.problems.warn(f"{message}; this is a model error if it is ever evaluated", at)

    def expect(self, node: s.Expr, kind: Kind, need: str) -> Shape:
        shape = self.shape(node)
        if shape.may_be(kind):
            return shape
        self.ill_typed(f"{need}, not {shape}", node.at)
        return ANY

    def expect_type(self, shape: Shape, at: Extent, owner: str, declared: s.Expr, wanted: Shape) -> None:
        if found := shapes.clash(shape, wanted):
            self.ill_typed(f"{owner} has the type `{shortened(declared.at.text)}`, but this is {found}", at)

    def expect_count(self, what: str, wanted: int, given: Sequence[s.Expr], at: Extent) -> bool:
        if wanted != len(given):
            self.problems.error(f"{what} takes {counted(wanted, 'argument')}, not {len(given)}", at)
        return wanted == len(given)

    def shape(self, node: s.Expr) -> Shape:
        if isinstance(node, s.Literal):
            return shapes.of_value(node.value)
        if isinstance(node, s.Name):
            return self._name(node)
        self._depth += 1
        self.deepest = max(self.deepest, self._depth)
        shape: Shape = _RULES[type(node)](self, node)
        self._depth -= 1
        return shape

    def _name(self, node: s.Name) -> Shape:
        name, known = node.text, self.known
        if name in self.variables:
            variable = self.variables[name]
            variable.used = True
            self.symbols.note(node.at, variable.symbol)
            return variable.shape
        if node in self.wildcards:
            return ANY
        self._note_global(node)
        if name in known.values:
            return known.values[name]
        if name in known.program.values:
            self.problems.follow_on()
        elif self._in_system and name in known.objects:
            return known.objects[name]
        elif reason := self._why_no_value(name):
            self.problems.unknown(f"`{name}` {reason}", node, ())
        elif name != "null":
            objects = chain(known.objects, known.families) if self._in_system else ()
            near = chain(self.variables, objects, known.program.values, ["true", "false", "null"])
            self.problems.unknown(f"unknown name `{name}`", node, near)
        return ANY

    def _note_global(self, node: s.Name) -> None:
        name, known = node.text, self.known
        is_object = name not in known.program.values and (name in known.objects or name in known.families)
        self.symbols.note(node.at, Symbol("object" if is_object else "value", name))
        if name == UNTYPED:
            objects = chain(known.objects, known.families) if self._in_system else ()
            self.symbols.offered += [variable.symbol for variable in self.variables.values()]
            self.symbols.offered += [Symbol("object", each) for each in objects]

    def _why_no_value(self, name: str) -> str:
        known = self.known
        if name in self.not_yet:
            return (
                "has no value yet: a firing matches tokens, then receives, then evaluates "
                "`choose`, `let` and `when` in order, and then its other actions"
            )
        if name == "_":
            return "can stand only in a pattern, or in a send's arguments and their tuples, lists and records"
        if name == "self":
            return "can stand only in a place or a transition"
        if name in known.families and self._in_system:
            return f"needs an index, as in `{name}[i]`"
        if name in known.objects or name in known.families:
            return "is an object of `system`, which only `system` can name; pass it as an argument"
        if name in PRIMITIVES or name in known.program.classes or name in known.program.aliases:
            return "is a type, not a value"
        return "is a function, so it needs arguments" if name in known.program.functions else ""

    def _tuple(self, node: s.TupleOf) -> Shape:
        return shapes.tuple_of(list(map(self.shape, node.items)))

    def _list(self, node: s.ListOf) -> Shape:
        return shapes.list_of(shapes.one_of(list(map(self.shape, node.items))), filled=bool(node.items))

    def fields(self, node: s.RecordOf) -> tuple[s.Field, ...]:
        """Those of a record, its type or its pattern, which must all differ."""
        first: dict[str, s.Field] = {}
        for each in node.fields:
            if first.setdefault(each.name.text, each) is not each:
                name = shortened(show_field(each.name.text))
                self.problems.error(f"this record has a field `{name}` already", each.name.at)
        return node.fields

    def _record(self, node: s.RecordOf) -> Shape:
        return shapes.record_of({each.name.text: self.shape(each.value) for each in self.fields(node)})

    def _field(self, node: s.FieldOf) -> Shape:
        name = node.name.text
        target = self.expect(node.target, "record", field_need(name))
        self.symbols.offer(name, (Symbol("field", each) for each in target.fields))
        if target.kind == "record" and name not in target.fields:
            self.ill_typed(f"this record {lacks_field(target, name)}", node.name.at)
        return target.field(name)

    @contextmanager
    def guarded(self, condition: s.Expr | None) -> Iterator[None]:
        """For what an `if` may leave out."""
        if condition:
            self.expect(condition, "bool", "`if` needs a boolean")
        with self.perhaps(condition is not None):
            yield

    @contextmanager
    def looping(self, node: s.Comprehension | s.Loop) -> Iterator[bool]:
        """For what a `for` repeats. Gives whether that may happen no times."""
        source = self.expect(node.source, "list", "`for` needs a list")
        skipped = not source.filled
        with self.binding(node.variable, source.item), self.perhaps(skipped), self.guarded(node.condition):
            yield skipped or node.condition is not None

    def _comprehension(self, node: s.Comprehension) -> Shape:
        with self.looping(node) as skipped:
            return shapes.list_of(self.shape(node.item), filled=not skipped)

    def _call(self, node: s.Call) -> Shape:
        name, program = node.function.text, self.known.program
        arguments = list(map(self.shape, node.arguments))
        self.symbols.note(node.function.at, Symbol("function", name))
        if name in program.functions:
            self.expect_count(f"`{name}`", len(program.functions[name].parameters), node.arguments, node.at)
            return self._result(name, node.at)
        if name in BUILTINS and name not in self.problems.unread_names:
            builtin = BUILTINS[name]
            if self.expect_count(f"`{name}`", len(builtin.parameters), node.arguments, node.at):
                for kind, shape, argument in zip(builtin.parameters, arguments, node.arguments, strict=True):
                    if kind != "any" and not shape.may_be(kind):
                        self.ill_typed(f"{builtin.need(name, kind)}, not {shape}", argument.at)
                    elif shape.filled and shapes.clash(shape.item, Shape(builtin.item_kind)):
                        self.ill_typed(
                            f"{builtin.need(name, kind)}, not a list with {shape.item}", argument.at
                        )
                return builtin.result(arguments[0])
        elif name in program.classes:
            self.problems.error(f"`{name}` is a class: `system` and `new` make its objects", node.function.at)
        else:
            self.problems.unknown(
                f"unknown function `{name}`", node.function, [*BUILTINS, *program.functions]
            )
        return ANY

    def _result(self, function: str, at: Extent) -> Shape:
        if function not in self.known.functions:
            self.problems.follow_on()
            return ANY
        result, depth = self.known.functions[function]
        self.deepest = max(self.deepest, self._depth + depth)
        if self._depth + depth > MAX_CALL_NESTING:
            limit = f"the limit of {MAX_CALL_NESTING} levels"
            self.problems.error(f"with the functions that it calls, this is nested deeper than {limit}", at)
        return result

    def _index(self, node: s.Index) -> Shape:
        name = node.target.text if isinstance(node.target, s.Name) else ""
        if self._in_system and name in self.known.families and name not in self.variables:
            self.symbols.note(node.target.at, Symbol("object", name))
            self.shape(node.index)
            return self.known.families[name]
        target = self.shape(node.target)
        if not target.may_be("list", "tuple"):
            self.ill_typed(f"an index needs a list or a tuple, not {target}", node.at)
        self.expect(node.index, "int", "an index must be an integer")
        if target.kind != "tuple":
            return target.item
        position = node.index.value if isinstance(node.index, s.Literal) else None
        if isinstance(position, int) and 0 <= position < len(target.items):
            return target.items[position]
        return shapes.one_of(target.items)

    def _unary(self, node: s.Unary) -> Shape:
        wanted = BOOL if node.operator.text == "not" else INT
        self.expect(node.operand, wanted.kind, f"`{node.operator.text}` needs {wanted}")
        return wanted

    def _arithmetic(self, node: s.Arithmetic) -> Shape:
        left = self.shape(node.operands[0])
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self.shape(operand)
            allowed: tuple[Kind, ...] = ("int", "str", "list") if operator.text == "+" else ("int",)
            kinds = [kind for kind in allowed if left.may_be(kind) and right.may_be(kind)]
            if not kinds:
                self.ill_typed(f"{arithmetic_need(operator.text)}, not {left} and {right}", operator.at)
            if kinds == ["list"]:
                item = shapes.one_of([left.item, right.item])
                left = shapes.list_of(item, filled=left.filled or right.filled)
            else:
                left = Shape(kinds[0]) if len(kinds) == 1 else ANY
        return left

    def _logic(self, node: s.Logic) -> Shape:
        for position, operand in enumerate(node.operands):
            with self.perhaps(position > 0):
                self.expect(operand, "bool", f"`{node.operators[0].text}` needs a boolean")
        return BOOL

    def _comparison(self, node: s.Comparison) -> Shape:
        sign, left = node.operator.text, self.shape(node.left)
        if sign == "in":
            self.expect(node.right, "list", "`in` needs a list")
            return BOOL
        right = self.shape(node.right)
        orderable = all(shape.may_be("int", "str", "enum") for shape in (left, right))
        if sign not in ("==", "!=") and (not orderable or shapes.clash(left, right)):
            self.ill_typed(f"{order_need(sign)}, not {left} and {right}", node.operator.at)
        return BOOL

    def _range(self, node: s.Range) -> Shape:
        for bound in (node.low, node.high):
            self.expect(bound, "int", "`..` needs an integer")
        return shapes.list_of(INT)

    def _conditional(self, node: s.Conditional) -> Shape:
        for position, condition in enumerate(node.conditions):
            with self.perhaps(position > 0):
                self.expect(condition, "bool", "`if` needs a boolean")
        with self.perhaps():
            return shapes.one_of(list(map(self.shape, (*node.results, node.otherwise))))


def lacks_field(record: Shape, name: str) -> str:
    known = shortened(", ".join(f"`{show_field(each)}`" for each in record.fields), 120)
    return f"has no field `{shortened(show_field(name))}`{hint(name, record.fields) or f', only {known}'}"


_RULES: dict[type, Callable[[ExpressionChecker, Any], Shape]] = {
    s.TupleOf: ExpressionChecker._tuple,
    s.ListOf: ExpressionChecker._list,
    s.RecordOf: ExpressionChecker._record,
    s.FieldOf: ExpressionChecker._field,
    s.Comprehension: ExpressionChecker._comprehension,
    s.Call: ExpressionChecker._call,
    s.Index: ExpressionChecker._index,
    s.Unary: ExpressionChecker._unary,
    s.Arithmetic: ExpressionChecker._arithmetic,
    s.Logic: ExpressionChecker._logic,
    s.Comparison: ExpressionChecker._comparison,
    s.Range: ExpressionChecker._range,
    s.Conditional: ExpressionChecker._conditional,
}
