"""The syntax tree. Every node knows its extent in the source, with any parentheses around it.

Types and patterns are written like expressions and are kept as such: the checks refuse the rest.
`self`, `_`, `null`, `int`, `bool`, `str` and `object` are names here. A run of operators or of
`else if` is one node, so that a tree is only as deep as its text is nested.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

from rpoo.language.source import Extent
from rpoo.language.values import Value

Kind = TypeVar("Kind")


@dataclass_transform(eq_default=False)
class Node:
    """Each subclass is a dataclass. Nodes compare by identity, and are never changed."""

    __match_args__: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # To make one from its signature would slow each start.
        dataclass(eq=False, repr=False)(cls)

    def children(self) -> Iterator[Located]:
        for field in vars(self).values():
            if isinstance(field, Located):
                yield field
            elif type(field) is tuple:
                yield from field


class Located(Node):
    at: Extent


class Expr(Located):
    pass


class Name(Expr):
    text: str


class Literal(Expr):
    value: Value


class Operator(Located):
    text: str


class TupleOf(Expr):
    items: tuple[Expr, ...]


class ListOf(Expr):
    items: tuple[Expr, ...]


class FieldName(Located):
    """It is no `Name`, since it stands for no value."""

    text: str


class Field(Located):
    name: FieldName
    value: Expr


class RecordOf(Expr):
    fields: tuple[Field, ...]

    def by_name(self) -> dict[str, Expr]:
        """Sorted, as a record's fields are."""
        return {each.name.text: each.value for each in sorted(self.fields, key=lambda each: each.name.text)}


class FieldOf(Expr):
    target: Expr
    name: FieldName


class Comprehension(Expr):
    item: Expr
    variable: Name
    source: Expr
    condition: Expr | None = None


class Call(Expr):
    function: Name
    arguments: tuple[Expr, ...]


class Index(Expr):
    target: Expr
    index: Expr


class Unary(Expr):
    operator: Operator
    operand: Expr


class Arithmetic(Expr):
    """A sum or a product, from left to right."""

    operands: tuple[Expr, ...]
    operators: tuple[Operator, ...]


class Logic(Expr):
    """The operators are all `and`, or all `or`."""

    operands: tuple[Expr, ...]
    operators: tuple[Operator, ...]


class Comparison(Expr):
    left: Expr
    operator: Operator
    right: Expr


class Range(Expr):
    low: Expr
    high: Expr


class Conditional(Expr):
    conditions: tuple[Expr, ...]
    results: tuple[Expr, ...]
    otherwise: Expr


class Arc(Located):
    weight: Expr | None
    place: Name
    term: Expr | None
    """Several terms are one tuple."""


class Take(Arc):
    consumes: bool
    due: bool = False


class After(Located):
    earliest: Expr
    latest: Expr | None = None


class Put(Arc):
    each: bool
    condition: Expr | None = None
    after: After | None = None

    @property
    def may_be_left_out(self) -> bool:
        has_weight = self.weight is None or (isinstance(self.weight, Literal) and self.weight.value)
        return bool(self.condition) or not has_weight


class Empty(Located):
    place: Name
    term: Expr | None


class Choose(Located):
    name: Name
    options: Expr
    """Of an open choice, the type."""
    is_open: bool = False
    samples: tuple[Expr, ...] = ()
    """Those after `try`."""


class Covers(Located):
    requirements: tuple[Literal, ...]


class Let(Located):
    name: Name
    value: Expr


class When(Located):
    condition: Expr


class Receive(Located):
    sender: Name
    message: Name
    """Its text is `*` for any message."""
    patterns: tuple[Expr, ...]


class Loop(Located):
    """The `for` after a send."""

    variable: Name
    source: Expr
    condition: Expr | None = None


class Send(Located):
    receiver: Name
    message: Name
    arguments: tuple[Expr, ...]
    synchronous: bool
    loop: Loop | None
    condition: Expr | None = None
    """That of an `if` with no `for`."""

    def leaves(self) -> Iterator[tuple[tuple[int | str, ...], Expr]]:
        """What stands as it is in the message, each with its positions and fields from the argument on."""
        return (leaf for at, argument in enumerate(self.arguments) for leaf in _leaves(argument, (at,)))

    def wildcards(self) -> list[Expr]:
        return [leaf for _, leaf in self.leaves() if is_name(leaf, "_")]


class Create(Located):
    name: Name
    class_name: Name
    arguments: tuple[Expr, ...]


class Unlink(Located):
    target: Name


class End(Located):
    pass


class Clause(Located):
    """A keyword, with its arcs, its actions or its one condition."""

    parts: tuple[Located, ...]


class Transition(Located):
    name: Name
    lazy: bool
    clauses: tuple[Clause, ...]

    def parts(self) -> list[Located]:
        return [part for clause in self.clauses for part in clause.parts]

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [part for part in self.parts() if isinstance(part, kind)]

    def introduced(self) -> set[str]:
        """The names in the patterns of its arcs and receives, and those of `choose`, `let` and `new`."""
        patterns = [take.term for take in self.all(Take) if take.term]
        patterns += [each for receive in self.all(Receive) for each in (receive.sender, *receive.patterns)]
        return {
            *(node.text for pattern in patterns for node in walk(pattern) if isinstance(node, Name)),
            *(part.name.text for part in self.parts() if isinstance(part, Choose | Let | Create)),
        } - {"_"}

    def sites(self, variable: str) -> list[tuple[int, tuple[int | str, ...]]]:
        """Where it stands as it is in a send with no `if` or `for`: the action's position, and the path."""
        actions = [part for part in self.parts() if isinstance(part, Receive | Send | Create | Unlink | End)]
        return [
            (at, path)
            for at, action in enumerate(actions)
            if isinstance(action, Send) and not (action.loop or action.condition)
            for path, leaf in action.leaves()
            if is_name(leaf, variable)
        ]


class Marking(Located):
    """One token, one for `each` item of a list, or a number of black tokens."""

    value: Expr
    each: bool


class Place(Located):
    name: Name
    type: Expr | None
    markings: tuple[Marking, ...]


class Parameter(Located):
    name: Name
    type: Expr


class Class(Located):
    name: Name
    environment: bool
    ordered: bool
    parameters: tuple[Parameter, ...]
    members: tuple[Place | Transition, ...]
    connected: bool = False

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [member for member in self.members if isinstance(member, kind)]

    def parts(self) -> list[Located]:
        return [part for transition in self.all(Transition) for part in transition.parts()]

    def parts_of(self, kind: type[Kind]) -> list[Kind]:
        return [part for part in self.parts() if isinstance(part, kind)]


class Object(Located):
    name: Name
    index: Expr | None
    class_name: Name
    arguments: tuple[Expr, ...]


class Pending(Located):
    sender: Expr
    receiver: Expr
    message: Name
    arguments: tuple[Expr, ...]


class For(Located):
    variable: Name
    source: Expr
    entries: tuple[Object | Pending | For | Let, ...]


class System(Located):
    entries: tuple[Object | Pending | For | Let, ...]


class Import(Located):
    path: Literal


class Constant(Located):
    name: Name
    value: Expr


class Enum(Located):
    name: Name
    members: tuple[Name, ...]


class Alias(Located):
    """A `type` declaration."""

    name: Name
    type: Expr


class Function(Located):
    name: Name
    parameters: tuple[Name, ...]
    body: Expr


class Property(Located):
    name: Name
    body: Extent
    """What stands between the braces. The verifier reads it."""


class Heading(Located):
    """A message in a relation, with a pattern for each argument."""

    message: Name
    patterns: tuple[Expr, ...]

    def leaves(self) -> Iterator[tuple[tuple[int | str, ...], Expr]]:
        """As those of a send."""
        return (leaf for at, pattern in enumerate(self.patterns) for leaf in _leaves(pattern, (at,)))


class Selection(Located):
    """The `on` of a relation."""

    headings: tuple[Heading, ...]
    condition: Expr | None


class Change(Located):
    kind: str
    joint: str
    """Its second keyword, such as `with` or `before`, if it has one."""
    target: Name
    operand: Expr | None = None

    @property
    def is_of_inputs(self) -> bool:
        """Otherwise its target is a variable."""
        if self.kind in ("permute", "reverse"):
            return self.target.text == "inputs"
        return self.joint in ("", "before", "after")


class Compare(Located):
    each: bool
    heading: Heading
    value: Expr | None = None


class Expect(Located):
    in_any_order: bool
    condition: Expr
    """With `within`, the list before that word."""
    within: Expr | None = None


class Relation(Located):
    name: Name
    options: tuple[Choose, ...]
    selection: Selection
    change: Change
    compares: tuple[Compare, ...]
    expect: Expect


def is_name(node: Located | None, text: str) -> bool:
    return isinstance(node, Name) and node.text == text


def inner(node: Expr) -> dict[int | str, Expr]:
    """What a tuple, list or record is written with, by position or field. Nothing for any other node."""
    if isinstance(node, RecordOf):
        return {each.name.text: each.value for each in node.fields}
    return dict(enumerate(node.items)) if isinstance(node, TupleOf | ListOf) else {}


def _leaves(node: Expr, path: tuple[int | str, ...]) -> Iterator[tuple[tuple[int | str, ...], Expr]]:
    if not (parts := inner(node)):
        yield path, node
    for step, part in parts.items():
        yield from _leaves(part, (*path, step))


def leaves(node: Expr) -> list[Expr]:
    """What is left of a type or a pattern without its tuples, lists and records."""
    return [leaf for _, leaf in _leaves(node, ())]


def walk(root: Located) -> Iterator[Located]:
    """A node and all below it, in the order of their fields."""
    due = [root]
    while due:
        node = due.pop()
        yield node
        due.extend(reversed(list(node.children())))


def references(root: Expr, bound: frozenset[str] = frozenset()) -> Iterator[Name | Call]:
    """The calls in an expression, and the names that neither it nor `bound` gives a value."""
    due: list[tuple[Located | None, frozenset[str]]] = [(root, frozenset())]
    while due:
        node, local = due.pop()
        if isinstance(node, Name):
            if node.text not in local and node.text not in bound:
                yield node
        elif isinstance(node, Call):
            yield node
            due.extend((argument, local) for argument in node.arguments)
        elif isinstance(node, Comprehension):
            inner = local | {node.variable.text}
            due += [(node.source, local), (node.item, inner), (node.condition, inner)]
        elif node:
            due.extend((child, local) for child in node.children())
