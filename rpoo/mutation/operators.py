"""The small changes that make mutants, each as edits of the model's text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rpoo._support.grouping import grouped
from rpoo.language import nodes as s
from rpoo.language.model import Model
from rpoo.language.values import FALSE, TRUE, List, Member
from rpoo.mutation.data_operators import DataOperators
from rpoo.mutation.edits import Change, after, stand_ins, swapped, turned_over, without
from rpoo.mutation.timer_operators import doubled, halved, is_duration, of_timers

_OTHER_COMPARISONS = {
    "==": ("!=",),
    "!=": ("==",),
    "<": ("<=", ">", "!="),
    "<=": ("<", ">=", "=="),
    ">": (">=", "<", "!="),
    ">=": (">", "<=", "=="),
}
_OTHER_OPERATORS = {"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "and": "or", "or": "and"}
_OTHER_FUNCTIONS = {"min": "max", "max": "min", "tail": "", "abs": ""}


def changes(model: Model) -> Iterator[Change]:
    """Those of the system's classes, and of the functions that they use. Some may not load."""
    assert model.program
    program = model.program
    created = model.created_classes
    data = DataOperators(program)
    expressions: list[s.Expr] = []
    for cls in program.classes.values():
        if cls.environment:
            continue
        yield from of_timers(cls)
        for place in cls.all(s.Place):
            yield from _of_place(place)
            expressions += [marking.value for marking in place.markings]
        for transition in cls.all(s.Transition):
            for change in (
                *_of_transition(transition, cls, model, mortal=cls.name.text in created),
                *data.of_transition(transition, _names(transition, cls, model)[0]),
            ):
                may_lose_a_value = change.operator in ("send-dropped", "send-argument", "field")
                yield data.with_choices_listed(change, transition) if may_lose_a_value else change
            yield from _sends_swapped(transition, cls, model)
            expressions += [each for part in transition.parts() for each in _expressions(part)]
    unused = dict(program.functions)
    for expression in expressions:  # It grows on the way.
        for node in s.walk(expression):
            if model.is_timed and is_duration(node, program):
                yield from (Change("constant", node.at, f"({scaled(node)})") for scaled in (halved, doubled))
                continue
            yield from _of_expression(node, model)
            yield from data.of_expression(node)
            if isinstance(node, s.Call) and (function := unused.pop(node.function.text, None)):
                expressions.append(function.body)


def _expressions(part: s.Located) -> list[s.Expr]:
    found: Sequence[s.Expr | None] = ()
    match part:
        case s.Put():
            found = part.weight, part.term, part.condition
            if part.after:  # A plain bound is left to the timers' own operators.
                bounds = part.after.earliest, part.after.latest
                found = *found, *(each for each in bounds if not isinstance(each, s.Literal | s.Name))
        case s.Arc():
            found = part.weight, part.term
        case s.Empty():
            found = (part.term,)
        case s.Choose(is_open=True):
            pass  # A `try` is no behaviour of the system.
        case s.Choose(_, _, value) | s.Let(_, _, value) | s.When(_, value):
            found = (value,)
        case s.Receive():
            found = part.patterns
        case s.Send(loop=s.Loop() as loop):
            found = *part.arguments, loop.source, loop.condition
        case s.Send():
            found = *part.arguments, part.condition
        case s.Create():
            found = part.arguments
    return [each for each in found if each]


def _of_place(place: s.Place) -> Iterator[Change]:
    if place.type is None and not place.markings:
        yield after("marking", place, " = 1")
    for marking in place.markings:
        if place.type is None:
            yield Change("marking", marking.at, "0")
            yield Change("marking", marking.at, _one_more(marking.value))
        else:
            whole = marking.at._replace(start=place.type.at.end)
            yield Change("marking", without(marking, place.markings, whole), "")
            yield after("marking", marking, f", {marking.at.text}")


def _one_more(number: s.Expr) -> str:
    if isinstance(number, s.Literal):
        return str(int(str(number.value)) + 1)
    return f"{number.at.text} + 1" if isinstance(number, s.Name) else f"({number.at.text}) + 1"


def _of_transition(transition: s.Transition, cls: s.Class, model: Model, *, mortal: bool) -> Iterator[Change]:
    values, others = _names(transition, cls, model)
    for clause in transition.clauses:
        for part in clause.parts:
            gone = without(part, clause.parts, clause.at)
            if isinstance(part, s.When | s.Put | s.Send) and part.condition:
                yield from _of_condition(part.condition)
            match part:
                case s.Empty():
                    yield Change("guard", gone, "")
                case s.Arc():
                    yield Change("arc-dropped", gone, "")
                    yield from _of_arc(part, clause)
                case s.Send():
                    yield Change("send-dropped", gone, "")
                    yield after("send-doubled", part, f" & {part.at.text}")
                    receivers = others if _must_cross(part, transition) else [*others, "self"]
                    yield from stand_ins("send-misdirected", [part.receiver], receivers)
                    checked = [each for each in part.arguments if not s.is_name(each, "_")]
                    yield from stand_ins("send-argument", checked, values)
                case s.Create():
                    yield after("link-not-kept", part, f" & -{part.name.text}")
                    yield from stand_ins("new-argument", part.arguments, values)
                case s.Receive():
                    for node in s.walk(part):
                        if isinstance(node, s.Name) and node is not part.message and node.text in others:
                            yield after("link-not-kept", part, f" & -{node.text}")
                case s.Unlink():
                    yield Change("link-not-dropped", gone, "")
                case s.End():
                    yield Change("end-lost", gone, "")
    if mortal and transition.clauses and not transition.all(s.End):
        yield after("end-early", transition.clauses[-1], "  do end")


def _must_cross(send: s.Send, transition: s.Transition) -> bool:
    """Within the system, a `_` or an open value is a model error."""
    names = ["_", *(choice.name.text for choice in transition.all(s.Choose) if choice.is_open)]
    return any(s.is_name(leaf, name) for _, leaf in send.leaves() for name in names)


def _sends_swapped(transition: s.Transition, cls: s.Class, model: Model) -> Iterator[Change]:
    """Only a connection keeps the order of an event's outputs."""
    unordered = {name for name, each in model.classes.items() if not each.connected}
    if len(unordered) == len(model.classes):
        return
    types = {each.name.text: each.type.at.text for each in cls.parameters}
    types |= {each.name.text: each.class_name.text for each in transition.all(s.Create)}
    by_receiver = grouped((send.receiver.text, send) for send in transition.all(s.Send))
    for receiver, sends in by_receiver.items():
        if receiver != "self" and types.get(receiver) not in unordered:
            yield from (swapped("sends-swapped", *pair) for pair in pairwise(sends))


def _names(transition: s.Transition, cls: s.Class, model: Model) -> tuple[list[str], list[str]]:
    """The variables and parameters, and those of them that are known to be objects. Neither has `self`."""
    variables: list[s.Located | None] = []
    objects: list[s.Name] = []
    for part in transition.parts():
        match part:
            case s.Take():
                variables.append(part.term)
            case s.Receive():
                variables += part.patterns
                objects.append(part.sender)
            case s.Choose() | s.Let():
                variables.append(part.name)
            case s.Send(_, name) | s.Unlink(_, name) | s.Create(_, name):
                objects.append(name)
    variables += [parameter.name for parameter in cls.parameters]
    objects += [each.name for each in cls.parameters if each.type.at.text in (*model.classes, "object")]

    def texts(nodes: Sequence[s.Located | None]) -> list[str]:
        names = (each.text for node in nodes if node for each in s.walk(node) if isinstance(each, s.Name))
        return [name for name in dict.fromkeys(names) if name not in ("_", "self", *model.constants)]

    return texts(variables), texts(objects)


def _of_arc(arc: s.Arc, clause: s.Clause) -> Iterator[Change]:
    place = arc.place.at
    if arc.weight is None:
        yield Change("arc-weight", place, f"2 * {place.text}")
    else:
        yield Change("arc-weight", arc.weight.at.through(place), place.text)
    if isinstance(arc, s.Take):
        yield turned_over("take-read", arc, clause)


def _of_condition(condition: s.Expr) -> Iterator[Change]:
    for text in ("true", "false", f"not ({condition.at.text})"):
        yield Change("guard", condition.at, text)


def _of_expression(node: s.Located, model: Model) -> Iterator[Change]:
    match node:
        case s.Literal(at, value):
            if value in (TRUE, FALSE):
                yield Change("constant", at, "false" if value is TRUE else "true")
            elif isinstance(value, int):
                yield from (Change("constant", at, str(value + step)) for step in (1, -1))
            else:
                yield Change("constant", at, "''" if value else "'x'")
        case s.Name(at, text):
            constant = model.constants.get(text)
            if isinstance(constant, int):
                yield from (Change("constant", at, f"({text} {sign} 1)") for sign in "+-")
            elif isinstance(constant, Member) and isinstance(enum := model.constants[constant.enum], List):
                other = enum.items[(constant.position + 1) % len(enum.items)]
                assert isinstance(other, Member)
                yield Change("constant", at, other.name)
        case s.Comparison(_, _, operator):
            for other_text in _OTHER_COMPARISONS.get(operator.text, ()):
                yield Change("comparison", operator.at, other_text)
        case s.Logic(_, operands, operators):
            joint = f" {_OTHER_OPERATORS[operators[0].text]} "
            yield Change("guard", node.at, f"({joint.join(each.at.text for each in operands)})")
            yield from (Change("guard", without(each, operands, node.at), "") for each in operands)
        case s.Arithmetic(_, operands, operators):
            yield from (Change("arithmetic", each.at, _OTHER_OPERATORS[each.text]) for each in operators)
            yield from (Change("arithmetic", without(each, operands, node.at), "") for each in operands)
            for (left, right), operator in zip(pairwise(operands), operators, strict=True):
                if operator.text in "-/%" or isinstance(left, s.ListOf) or isinstance(right, s.ListOf):
                    turned = f"{right.at.text} {operator.text} {left.at.text}"
                    yield Change("arithmetic", left.at.through(right.at), turned)
        case s.Unary(_, operator, operand):
            kind = "guard" if operator.text == "not" else "arithmetic"
            yield Change(kind, operator.at._replace(end=operand.at.start), "")
        case s.Call(_, function) if function.text in _OTHER_FUNCTIONS:
            yield Change("arithmetic", function.at, _OTHER_FUNCTIONS[function.text])
        case s.Conditional(_, conditions):
            for condition in conditions:
                yield from _of_condition(condition)
        case s.Comprehension(condition=s.Expr() as condition):
            yield from _of_condition(condition)
