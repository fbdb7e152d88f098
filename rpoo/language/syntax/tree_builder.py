"""Makes a node each time the parser completes a rule of grammar.lark, so nothing recurses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lark import Transformer

from rpoo.language import nodes as s
from rpoo.language.source import Extent
from rpoo.language.syntax.tokens import Word
from rpoo.language.values import FALSE, TRUE

Children = list[Any]
"""The words and nodes of a rule, in the order written."""


def _at(children: Children) -> Extent:
    first: Extent = children[0].at
    return first.through(children[-1].at)


def _nodes(children: Children) -> tuple[Any, ...]:
    return tuple(child for child in children if not isinstance(child, Word))


def _starts(children: Children, keyword: str) -> bool:
    return isinstance(children[0], Word) and children[0].value == keyword


def _operator(word: Word) -> s.Operator:
    return s.Operator(word.at, word.value)


def _clause(node: s.Located) -> s.Clause:
    """A condition or a `covers` is the one part of its clause."""
    return node if isinstance(node, s.Clause) else s.Clause(node.at, (node,))


def _term(brackets: Children) -> s.Expr | None:
    terms = _nodes(brackets)
    return s.TupleOf(_at(list(terms)), terms) if len(terms) > 1 else next(iter(terms), None)


def _field_name(node: s.Name | s.Literal) -> s.FieldName:
    return s.FieldName(node.at, node.text if isinstance(node, s.Name) else str(node.value))


def _fields_of(kind: Callable[..., s.Located]) -> Callable[[object, Children], s.Located]:
    """The method for a rule whose nodes are the fields of this kind, in order."""
    return lambda _, c: kind(_at(c), *_nodes(c))


def _ending_in_tuple(kind: Callable[..., s.Located], after: int) -> Callable[[object, Children], s.Located]:
    """The same, if all the nodes `after` so many make up the last field."""

    def method(_: object, c: Children) -> s.Located:
        nodes = _nodes(c)
        return kind(_at(c), *nodes[:after], nodes[after:])

    return method


class TreeBuilder(Transformer[Word, Any]):
    import_ = _fields_of(s.Import)
    constant = _fields_of(s.Constant)
    alias = _fields_of(s.Alias)
    parameter = _fields_of(s.Parameter)
    loop = _fields_of(s.Loop)
    after = _fields_of(s.After)
    unlink = _fields_of(s.Unlink)
    end = _fields_of(s.End)
    let = system_let = _fields_of(s.Let)
    when = _fields_of(s.When)
    range = _fields_of(s.Range)
    index = _fields_of(s.Index)
    comprehension = _fields_of(s.Comprehension)
    choose = option = _fields_of(s.Choose)

    enum = _ending_in_tuple(s.Enum, after=1)
    typed_place = _ending_in_tuple(s.Place, after=2)
    parts = _ending_in_tuple(s.Clause, after=0)
    covers = _ending_in_tuple(s.Covers, after=0)
    create = _ending_in_tuple(s.Create, after=2)
    receive = _ending_in_tuple(s.Receive, after=2)
    system = _ending_in_tuple(s.System, after=0)
    pending = _ending_in_tuple(s.Pending, after=3)
    for_ = _ending_in_tuple(s.For, after=2)
    call = _ending_in_tuple(s.Call, after=1)
    list_of = _ending_in_tuple(s.ListOf, after=0)
    heading = _ending_in_tuple(s.Heading, after=1)
    record = _ending_in_tuple(s.RecordOf, after=0)

    def model(self, c: Children) -> Children:
        return c

    def function(self, c: Children) -> s.Function:
        return s.Function(_at(c), c[1], _nodes(c[2:-1]), c[-1])

    def property(self, c: Children) -> s.Property:
        source, start, end = c[2].at
        return s.Property(_at(c), c[1], Extent(source, start + 1, end - 1))

    def relation(self, c: Children) -> s.Relation:
        name, *clauses, expect = _nodes(c)
        options = tuple(each for each in clauses if isinstance(each, s.Choose))
        selection, change, *compares = clauses[len(options) :]
        return s.Relation(_at(c), name, options, selection, change, tuple(compares), expect)

    def selection(self, c: Children) -> s.Selection:
        headings = tuple(each for each in c if isinstance(each, s.Heading))
        return s.Selection(_at(c), headings, c[-1] if isinstance(c[-1], s.Expr) else None)

    def change(self, c: Children) -> s.Change:
        joint = next((each.value for each in c[1:] if isinstance(each, Word)), "")
        return s.Change(_at(c), c[0].value, joint, *_nodes(c))

    def addition(self, c: Children) -> s.Change:
        return s.Change(_at(c), c[0].value, c[2].value, c[3], c[1])

    def compare(self, c: Children) -> s.Compare:
        return s.Compare(_at(c), _starts(c[3:] or c, "each"), *_nodes(c))

    def expect(self, c: Children) -> s.Expect:
        return s.Expect(_at(c), isinstance(c[-1], Word), *_nodes(c))

    def class_(self, c: Children) -> s.Class:
        name, *rest = _nodes(c)
        parameters = tuple(node for node in rest if isinstance(node, s.Parameter))
        words = {child.type for child in c if isinstance(child, Word)}
        environment, ordered, connected = (each in words for each in ("ENVIRONMENT", "ORDERED", "CONNECTED"))
        members = tuple(rest[len(parameters) :])
        return s.Class(_at(c), name, environment, ordered, parameters, members, connected)

    def black_place(self, c: Children) -> s.Place:
        return s.Place(_at(c), c[1], None, tuple(s.Marking(n.at, n, each=False) for n in c[3:]))

    def marking(self, c: Children) -> s.Marking:
        return s.Marking(_at(c), c[-1], _starts(c, "each"))

    def transition(self, c: Children) -> s.Transition:
        name, *clauses = _nodes(c)
        return s.Transition(_at(c), name, _starts(c, "lazy"), tuple(map(_clause, clauses)))

    def takes(self, c: Children) -> s.Clause:
        return s.Clause(_at(c), tuple(replace(arc, consumes=_starts(c, "take")) for arc in _nodes(c)))

    def take(self, c: Children) -> s.Take:
        return s.Take(_at(c), c[-1].weight, c[-1].place, c[-1].term, consumes=True, due=len(c) > 1)

    def arc(self, c: Children) -> s.Arc:
        weight, (place, *brackets) = (c[0], c[2:]) if _starts(c[1:] or c, "*") else (None, c)
        return s.Arc(_at(c), weight, place, _term(brackets))

    def put(self, c: Children) -> s.Put:
        arc, *rest = _nodes(c)
        after = rest.pop(0) if rest and isinstance(rest[0], s.After) else None
        return s.Put(
            _at(c), arc.weight, arc.place, arc.term, _starts(c, "each"), next(iter(rest), None), after
        )

    def empty(self, c: Children) -> s.Empty:
        return s.Empty(_at(c), c[0], _term(c[1:]))

    def choose_open(self, c: Children) -> s.Choose:
        return s.Choose(_at(c), c[1], c[3], is_open=True, samples=_nodes(c[4:]))

    def receive_any(self, c: Children) -> s.Receive:
        return s.Receive(_at(c), c[0], self.name(c[2:]), ())

    def send(self, c: Children) -> s.Send:
        loop = c[-1] if isinstance(c[-1], s.Loop) else None
        return s.Send(_at(c), c[0], c[2], _nodes(c[3:-1]), synchronous=c[1].value == "!", loop=loop)

    def send_if(self, c: Children) -> s.Send:
        return replace(self.send(c[:-2]), at=_at(c), condition=c[-1])

    def object(self, c: Children) -> s.Object:
        name, index = c[0].children() if type(c[0]) is not s.Name else (c[0], None)
        return s.Object(_at(c), name, index, c[2], _nodes(c[3:]))

    def conditional(self, c: Children) -> s.Conditional:
        return s.Conditional(_at(c), tuple(c[1::5]), tuple(c[3::5]), c[-1])

    def logic(self, c: Children) -> s.Logic:
        return s.Logic(_at(c), tuple(c[::2]), tuple(map(_operator, c[1::2])))

    def arithmetic(self, c: Children) -> s.Arithmetic:
        return s.Arithmetic(_at(c), tuple(c[::2]), tuple(map(_operator, c[1::2])))

    def unary(self, c: Children) -> s.Expr:
        if _starts(c, "-") and isinstance(c[1], s.Literal) and isinstance(c[1].value, int):
            return s.Literal(_at(c), -c[1].value)
        return s.Unary(_at(c), _operator(c[0]), c[1])

    def comparison(self, c: Children) -> s.Comparison:
        return s.Comparison(_at(c), c[0], _operator(c[1]), c[2])

    def group(self, c: Children) -> s.Expr:
        items: tuple[s.Expr, ...] = _nodes(c)
        return replace(items[0], at=_at(c)) if len(items) == 1 else s.TupleOf(_at(c), items)

    def field(self, c: Children) -> s.Field:
        return s.Field(_at(c), _field_name(c[0]), c[2])

    def part(self, c: Children) -> s.Expr:
        return s.FieldOf(_at(c), c[0], _field_name(c[2]))

    def name(self, c: Children) -> s.Name:
        return s.Name(c[0].at, c[0].value)

    def integer(self, c: Children) -> s.Literal:
        return s.Literal(c[0].at, int(c[0].value))

    def string(self, c: Children) -> s.Literal:
        return s.Literal(c[0].at, c[0].value)

    def boolean(self, c: Children) -> s.Literal:
        return s.Literal(c[0].at, TRUE if _starts(c, "true") else FALSE)
