"""Makes a SNAKES net from a model of one object.

SNAKES runs its expressions as Python. So they are built as Python's syntax trees, from a fixed set of
operators, checked names and constants: no text of the model becomes code.
"""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo._support.wording import shortened
from rpoo.formats.model_text import UniqueNames
from rpoo.formats.pnml import NET_SUFFIXES
from rpoo.formats.pnml.from_model import lone_object
from rpoo.formats.pnml.reader import read_pnml
from rpoo.formats.pnml.to_model import net_as_text
from rpoo.formats.snakes.library import snakes_module
from rpoo.language import nodes as s
from rpoo.language.loader import load_text, open_model
from rpoo.language.model import Model, Scope
from rpoo.language.program import Program
from rpoo.language.values import BLACK, TRUE, Boolean, Value, show

MAX_COPIES = 100_000
_MAX_NODES = 10_000
_ARITHMETIC = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.FloorDiv, "%": ast.Mod}
_COMPARISONS = {"==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE}
_RESERVED = frozenset([*keyword.kwlist, *dir(builtins), "dot"])
_VALUES = "the values that mean the same there are integers, strings and tuples of them"


def to_snakes(source: Model | FilePath) -> Any:
    """A `PetriNet` with the same state space. A PNML net goes by way of its class."""
    if isinstance(source, Model):
        model = source
    elif Path(source).suffix.lower() in NET_SUFFIXES:
        model = load_text(net_as_text(read_pnml(source)), f"<the class of {Path(source).name}>")
    else:
        model = open_model(source)
    nets = snakes_module()
    cls, scope = lone_object(model, "a SNAKES net")
    assert model.program
    written = model.program.classes[cls.name]
    net = nets.PetriNet(cls.name)
    for place, node in zip(cls.places, written.all(s.Place), strict=True):
        if node.type:
            _check_type(node.type, model.program)
        bag = place.initial(scope)
        if odd := [token for token in bag if not _is_plain(token)]:
            _refuse(node.name, f"it holds `{shortened(show(odd[0]))}`, and {_VALUES}")
        if sum(bag.values()) > MAX_COPIES:
            _refuse(node.name, f"it has more than the limit of {MAX_COPIES:,} tokens")
        tokens = [nets.dot if token == BLACK else token for token, n in bag.items() for _ in range(n)]
        net.add_place(nets.Place(place.name, tokens, None if place.typed else nets.tBlackToken))
    places = frozenset(place.name for place in cls.places)
    names = UniqueNames([transition.name for transition in cls.transitions], places)
    black = {place.name for place in cls.places if not place.typed}
    fixed, functions = {**model.constants, **scope}, set(model.program.functions)
    for transition in written.all(s.Transition):
        try:
            _Transition(net, transition, fixed, functions, black).add_as(names.give(transition.name.text))
        except (RecursionError, SyntaxError):
            _refuse(transition.name, "its expressions are nested too deeply for Python")
    return net


def _refuse(node: s.Located, cause: str) -> NoReturn:
    raise InputError(f"cannot translate `{shortened(node.at.text)}` for SNAKES: {cause}", node.at.span)


def _check_type(node: s.Expr, program: Program) -> None:
    if isinstance(node, s.TupleOf):
        for item in node.items:
            _check_type(item, program)
    elif isinstance(node, s.Name) and node.text in program.aliases:
        _check_type(program.aliases[node.text].type, program)
    elif not (isinstance(node, s.Range) or (isinstance(node, s.Name) and node.text in ("int", "str"))):
        _refuse(node, _VALUES)


def _is_plain(value: Value) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, int | str)


class _Transition:
    def __init__(
        self, net: Any, node: s.Transition, fixed: Scope, functions: set[str], black: set[str]
    ) -> None:
        self._nets, self._net, self._node = snakes_module(), net, node
        self._fixed, self._functions, self._black = fixed, functions, black
        self._meanings: dict[str, ast.expr] = {}
        self._names = UniqueNames([], _RESERVED)
        self._guards: list[ast.expr] = []

    def add_as(self, name: str) -> None:
        nets, node = self._nets, self._node
        takes: dict[str, list[Any]] = defaultdict(list)
        reads: dict[str, list[Any]] = defaultdict(list)
        puts: dict[str, list[Any]] = defaultdict(list)
        for take in node.all(s.Take):
            if weight := self._weight(take):
                arc = nets.Value(nets.dot) if take.place.text in self._black else self._pattern(take.term)
                (takes if take.consumes else reads)[take.place.text] += [arc] * weight
        for part in node.parts():
            if isinstance(part, s.When):
                self._guards.append(self._expression(part.condition))
            elif isinstance(part, s.Let):
                self._meanings[part.name.text] = self._expression(part.value)
            elif isinstance(part, s.Choose):
                _refuse(part, "only input arcs bind variables there")
        for put in node.all(s.Put):
            if weight := self._weight(put):
                puts[put.place.text] += [self._token(put.term)] * weight
        # SNAKES has one arc from a place to a transition, so beside a take, a read takes and puts back.
        for place in [place for place in reads if place in takes]:
            takes[place] += reads[place]
            puts[place] += reads.pop(place)
        inputs = {place: self._joined(arcs) for place, arcs in takes.items()}
        inputs |= {place: nets.Test(self._joined(arcs)) for place, arcs in reads.items()}
        self._add_empties(inputs)
        guard = (
            ast.BoolOp(ast.And(), self._guards) if len(self._guards) > 1 else next(iter(self._guards), None)
        )
        self._net.add_transition(nets.Transition(name, guard and self._compiled(guard)))
        for place, arc in (inputs or self._always()).items():
            self._net.add_input(place, name, arc)
        for place, arcs in puts.items():
            self._net.add_output(place, name, self._joined(arcs))

    def _always(self) -> dict[str, Any]:
        """SNAKES finds no mode for a transition with no input arc. No place of a model has this name."""
        if not self._net.has_place("(always)"):
            self._net.add_place(self._nets.Place("(always)", [self._nets.dot], self._nets.tBlackToken))
        return {"(always)": self._nets.Test(self._nets.Value(self._nets.dot))}

    def _add_empties(self, inputs: dict[str, Any]) -> None:
        nets, empties = self._nets, self._node.all(s.Empty)
        for empty in empties:
            if empty.term:
                _refuse(empty, "it has a pattern")
        binds = any(arc.vars() for arc in inputs.values())
        for place in dict.fromkeys(empty.place.text for empty in empties):
            if place in inputs:
                self._guards.insert(0, ast.Constant(False))
            elif binds:  # SNAKES cannot fire a transition that has both variables and an Inhibitor.
                inputs[place] = nets.Flush(name := self._names.give("rest"))
                self._guards.insert(0, ast.UnaryOp(ast.Not(), ast.Name(name)))
            else:
                arc = nets.Value(nets.dot) if place in self._black else nets.Variable(self._names.give("x"))
                inputs[place] = nets.Inhibitor(arc)

    def _joined(self, arcs: list[Any]) -> Any:
        return arcs[0] if len(arcs) == 1 else self._nets.MultiArc(arcs)

    def _weight(self, arc: s.Arc) -> int:
        if isinstance(arc, s.Put) and arc.each:
            _refuse(arc, "it puts a list's items")
        if isinstance(arc, s.Put) and arc.condition:
            _refuse(arc, "an arc has no `if` there; write two transitions, each with a `when`")
        weight = ast.Constant(1) if arc.weight is None else self._value(arc.weight)
        if not (
            isinstance(weight, ast.Constant) and type(weight.value) is int and 0 <= weight.value <= MAX_COPIES
        ):
            _refuse(arc, f"a weight must be a constant from 0 to {MAX_COPIES:,}")
        return weight.value

    def _pattern(self, node: s.Expr | None) -> Any:
        if isinstance(node, s.TupleOf):
            return self._nets.Tuple([self._pattern(item) for item in node.items])
        if node is None or (isinstance(node, s.Name) and node.text == "_"):
            return self._nets.Variable(self._names.give("unused"))
        if isinstance(node, s.Name) and node.text not in self._fixed and node.text not in self._meanings:
            legal = re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]*", node.text)
            self._meanings[node.text] = ast.Name(self._names.give(node.text if legal else "x"))
        return self._token(node)

    def _token(self, node: s.Expr | None) -> Any:
        match node and self._value(node):
            case None:
                return self._nets.Value(self._nets.dot)
            case ast.Name(name):
                return self._nets.Variable(name)
            case ast.Constant(value):
                return self._nets.Value(value)
            case ast.expr() as expression:
                return self._compiled(expression)

    def _compiled(self, expression: ast.expr) -> Any:
        # Each `let` is written out where it is used, which may double the size.
        if next(islice(ast.walk(expression), _MAX_NODES, None), None):
            _refuse(self._node.name, f"an expression has more than the limit of {_MAX_NODES:,} parts")
        return self._nets.Expression(ast.unparse(expression))

    def _value(self, node: s.Expr) -> ast.expr:
        """Never a boolean, since Python's `True` equals 1."""
        match expression := self._expression(node):
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
                _refuse(node, _VALUES)
        return expression

    def _constant(self, value: Any, node: s.Expr) -> ast.expr:
        if not (isinstance(value, Boolean) or _is_plain(value)):
            _refuse(node, _VALUES)
        return ast.Constant(value is TRUE if isinstance(value, Boolean) else value)

    def _expression(self, node: s.Expr) -> ast.expr:
        value, expression = self._value, self._expression
        match node:
            case s.Literal():
                return self._constant(node.value, node)
            case s.Name() if node.text in self._meanings:
                return self._meanings[node.text]
            case s.Name() if node.text in self._fixed:
                return self._constant(self._fixed[node.text], node)
            case s.TupleOf():
                return ast.Tuple([value(item) for item in node.items])
            case s.Index():
                return ast.Subscript(value(node.target), value(node.index))
            case s.Unary() if node.operator.text == "not":
                return ast.UnaryOp(ast.Not(), expression(node.operand))
            case s.Unary(operand=s.Literal(value=int(number))):
                return ast.Constant(-number)
            case s.Unary():
                return ast.UnaryOp(ast.USub(), value(node.operand))
            case s.Arithmetic():
                result = value(node.operands[0])
                for sign, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = ast.BinOp(result, _ARITHMETIC[sign.text](), value(operand))
                return result
            case s.Logic():
                operator = ast.And() if node.operators[0].text == "and" else ast.Or()
                return ast.BoolOp(operator, [expression(operand) for operand in node.operands])
            case s.Comparison() if node.operator.text in _COMPARISONS:
                return ast.Compare(
                    value(node.left), [_COMPARISONS[node.operator.text]()], [value(node.right)]
                )
            case s.Comparison(right=s.ListOf(items=items)):
                return ast.Compare(value(node.left), [ast.In()], [ast.List([value(item) for item in items])])
            case s.Comparison(right=s.Range(low=low, high=high)):
                return ast.Compare(value(low), [ast.LtE(), ast.LtE()], [value(node.left), value(high)])
            case s.Conditional():
                result = value(node.otherwise)
                for condition, chosen in zip(node.conditions[::-1], node.results[::-1], strict=True):
                    result = ast.IfExp(expression(condition), value(chosen), result)
                return result
            case s.Call() if node.function.text in {"abs", "min", "max"} - self._functions:
                return ast.Call(ast.Name(node.function.text), [value(each) for each in node.arguments], [])
            case s.RecordOf() | s.FieldOf() | s.Name():  # The only name that is left is `null`.
                _refuse(node, _VALUES)
            case s.Call() if node.function.text not in self._functions:
                _refuse(node, "of the built-in functions, only `abs`, `min` and `max` are translated")
        _refuse(node, "lists and the model's own functions are not translated")
