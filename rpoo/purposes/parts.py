"""From the tree of an event or a condition to its patterns, with every name checked against the model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, cast

from lark import Token

from rpoo._support.errors import InputError
from rpoo.language.source import Extent
from rpoo.language.values import ESCAPE, Value, show, show_field
from rpoo.messages.message import KINDS
from rpoo.messages.parser import parse_term
from rpoo.messages.waits import milliseconds_in
from rpoo.purposes.conditions import Combination, Condition, Fact
from rpoo.purposes.guards import Guard, read_guard
from rpoo.purposes.patterns import (
    ANY_ARGUMENTS,
    ANYTHING,
    ActionPattern,
    Equal,
    Fields,
    Items,
    ValuePattern,
    Variable,
)
from rpoo.purposes.sequence import Actions, EventPattern, Quoted
from rpoo.purposes.syntax import Node, Source, children
from rpoo.purposes.variables import variables_in
from rpoo.purposes.vocabulary import Vocabulary

_OPERATORS: dict[str, Literal["and", "or", "not"]] = {"all_of": "and", "any_of": "or", "negation": "not"}


class Player(NamedTuple):
    """What a `use` gives for a role, and the builder of the place where it is written."""

    node: Node | Token
    builder: PartBuilder


@dataclass
class PartBuilder:
    source: Source
    _vocabulary: Vocabulary | None
    suffix: str | None = None
    """Ends each variable's name, so that each use of a test pattern has its own. None forbids variables."""
    roles: Mapping[str, Player] = field(default_factory=dict)

    @property
    def vocabulary(self) -> Vocabulary:
        assert self._vocabulary is not None
        return self._vocabulary

    def events(self, node: Node, when: Token | None = None) -> tuple[EventPattern, ...]:
        events, guard = list(map(self._event, children(node))), self.guard(when)
        return tuple(replace(event, when=guard) for event in events)

    def guard(self, when: Token | None) -> Guard | None:
        if when is None:
            return None
        if self._vocabulary is None:
            raise InputError("the labels of a transition system have no values", self.source.place(when))
        at = Extent(self.source, (when.start_pos or 0) + len("when"), when.end_pos or 0)
        return read_guard(at, self.vocabulary, self._meaning_in_guard)

    def _meaning_in_guard(self, name: str) -> Variable | Equal | None:
        if name not in self.roles:
            return Variable(f"{name}{self.suffix}") if name.startswith("$") else None
        node, builder = self.roles[name]
        found = builder._value(builder._as_value(name, node))
        if not isinstance(found, Variable | Equal):
            raise InputError(f"the role `{name}` needs one value, or a variable", builder.source.place(node))
        return found

    def condition(self, node: Node) -> Condition:
        span = self.source.place(node)
        if self._vocabulary is None:
            raise InputError("a transition system has no configurations: this step needs a model", span)
        if node.data in _OPERATORS:
            return Combination(_OPERATORS[node.data], tuple(map(self.condition, children(node))))
        return replace(self._fact(node), text=self.source.spelling(node), span=span)

    def objects(self, node: Node | None) -> ValuePattern:
        if node is None or (name := self._name(node)) == "*":
            return ANYTHING
        if name in self.roles:
            played, builder = self.roles[name]
            return builder.objects(builder._as_name(name, played, "an object"))
        return self._variable(node) or self.vocabulary.objects(name, self.source.place(node))

    def _variable(self, node: Node) -> Variable | None:
        *among, word = children(node)
        if not _is_variable(word):
            return None
        if self.suffix is None:
            raise InputError("only a `.purpose` file has variables with `$`", self.source.place(word))
        objects = (self.vocabulary.objects(str(each), self.source.place(each)) for each in among)
        return Variable(word + self.suffix, *objects)

    def _as_name(self, role: str, played: Node | Token, what: str) -> Node:
        if isinstance(played, Token) or played.data != "bare" or played.children[1] is not None:
            raise InputError(f"the role `{role}` needs just the name of {what}", self.source.place(played))
        return cast(Node, played.children[0])

    def _as_value(self, role: str, played: Node | Token) -> Node | Token:
        return played if isinstance(played, Token) else self._as_name(role, played, "a value")

    def _event(self, node: Node | Token) -> EventPattern:
        span = self.source.place(node)
        if isinstance(node, Token):
            return Quoted(ESCAPE.sub(lambda found: '"' if found[1] == '"' else found[0], node[1:-1]), span)
        if self._vocabulary is None:
            raise InputError(
                "the labels of a transition system are only text: put this step between double quotes", span
            )
        if node.data == "exactly":
            patterns = (self._action(action) for action in children(children(node)[0]))
            return Actions(tuple(replace(pattern, as_spelt=True) for pattern in patterns), True, span)
        return Actions(tuple(map(self._action, children(node))), False, span)

    def _action(self, node: Node) -> ActionPattern:
        if node.data == "bare":
            word, arguments = children(node)
            if arguments is None and (player := self.roles.get(self._name(word))):
                if isinstance(player.node, Token):
                    problem = f"the role `{self._name(word)}` needs a message or an event"
                    raise InputError(problem, player.builder.source.place(player.node))
                return player.builder._action(player.node)
            if self._name(word) == "*" and arguments is None:
                return ActionPattern(None)
            name = self._message(self._name(word), word)
            return ActionPattern("send", name=name, arguments=self._items(arguments))
        if node.data == "wait":
            return self._wait(*children(node))
        actor, other, *rest = children(node)
        actors = self.objects(actor)
        if node.data == "due":
            return self._expiry(actors, other, *rest)
        if node.data == "own":
            return self._own_action(actors, other, *rest)
        others = self.objects(other)
        if node.data == "unlink":
            return ActionPattern("unlink", actors, others)
        if node.data == "new":
            return ActionPattern("new", actors, others, None, self._items(*rest))
        sign, word, arguments = rest
        return ActionPattern(
            KINDS[sign], actors, others, self._message(str(word), word), self._items(arguments)
        )

    def _wait(self, length: Token) -> ActionPattern:
        span = self.source.place(length)
        self.vocabulary.check_timer(ANYTHING, None, span)
        if length == "*":
            return ActionPattern("wait")
        return ActionPattern("wait", arguments=Items((Equal(milliseconds_in(length, span)),)))

    def _expiry(self, owners: ValuePattern, word: Token, arguments: Node | None) -> ActionPattern:
        place = None if word == "*" else str(word)
        self.vocabulary.check_timer(owners, place, self.source.place(word))
        if place and arguments is not None:
            self.vocabulary.check_place(owners, place, self.source.place(word), needs_type=True)
        return ActionPattern("due", owners, name=place, arguments=self._items(arguments))

    def _own_action(self, actors: ValuePattern, word: Node, arguments: Node | None) -> ActionPattern:
        name = self._name(word)
        if name not in ("*", "end"):
            self.vocabulary.check_transition(actors, name, self.source.place(word))
        if arguments is not None:
            raise InputError("only a message or `new` has arguments", self.source.place(arguments))
        if name in ("*", "end"):
            return ActionPattern(None if name == "*" else "end", actors)
        return ActionPattern("step", actors, name=name)

    def _message(self, name: str, word: Node | Token) -> str | None:
        if name == "*":
            return None
        if name in self.roles:
            played, builder = self.roles[name]
            named = builder._as_name(name, played, "a message")
            return builder._message(builder._name(named), named)
        if name.startswith("$"):
            problem = f"a variable stands for no message; for anything that it does, write `{name}:*`"
            raise InputError(problem, self.source.place(word))
        self.vocabulary.check_message(name, self.source.place(word))
        return name

    def _fact(self, node: Node) -> Fact:
        first, *rest = children(node)
        if node.data == "pending":
            send = self._action(first)
            if send.kind not in ("send", None):
                raise InputError(
                    "a pending message is written `sender:receiver.name`", self.source.place(first)
                )
            return Fact("mailbox", send.other, send.name, Items((send.actor, send.arguments)))
        owner = self.objects(first)
        if node.data == "exists":
            return Fact("life", owner)
        if node.data == "link":
            return Fact("links", owner, None, self.objects(*rest))
        sign, place, arguments = rest
        if sign != ".":
            raise InputError("a place is written `object.place`", self.source.place(sign))
        terms = self._items(arguments)
        needs_type = bool(terms.items)
        self.vocabulary.check_place(owner, str(place), self.source.place(place), needs_type=needs_type)
        if not terms.items:
            return Fact("place", owner, str(place))
        return Fact("place", owner, str(place), terms if terms.more or terms.items[1:] else terms.items[0])

    def _name(self, node: Node) -> str:
        name, *index = children(node)
        if not index or _is_variable(index[0]):
            return str(node.children[-1])
        value = self._value(*index)
        if any(variables_in(value)):
            problem = f"an index cannot be a variable; write `{name} $x` for one of these objects"
            raise InputError(problem, self.source.place(node))
        return f"{name}[{show(value.value) if isinstance(value, Equal) else value}]"

    def _items(self, node: Node | None) -> Items:
        if node is None:
            return ANY_ARGUMENTS
        items = [item for item in children(node) if not (isinstance(item, Token) and item.type == "MORE")]
        return Items(tuple(map(self._value, items)), len(items) < len(node.children), node.data == "list")

    def _value(self, node: Node | Token) -> ValuePattern:
        if isinstance(node, Token):
            literal = int(node) if node.type == "INT" else parse_term(node, self.source.place(node))
            return Equal(cast(Value, literal))
        if node.data == "record":
            return self._record(node)
        if node.data == "part":
            return self._part(*children(node))
        if node.data != "object":
            return self._items(node)
        name = self._name(node)
        if name in ("*", "_"):
            return ANYTHING
        if name in self.roles:
            played, builder = self.roles[name]
            return builder._value(builder._as_value(name, played))
        return self._variable(node) or self.vocabulary.value(name, self.source.place(node))

    def _record(self, node: Node) -> Fields:
        fields: dict[str, ValuePattern] = {}
        for word, value in map(children, children(node)):
            if (name := self._field_name(word)) in fields:
                problem = f"this record has a field `{show_field(name)}` already"
                raise InputError(problem, self.source.place(word))
            fields[name] = self._value(value)
        return Fields(tuple(sorted(fields.items())))

    def _part(self, name: Token, *steps: Token) -> ValuePattern:
        found = self.vocabulary.value(str(name), self.source.place(name))
        for sign, word in zip(steps[::2], steps[1::2], strict=True):
            if sign != ".":
                raise InputError("a field is written `record.field`", self.source.place(sign))
            found = self.vocabulary.field(found, self._field_name(word), self.source.place(word))
        return found

    def _field_name(self, word: Token) -> str:
        return str(word if word.type == "NAME" else parse_term(word, self.source.place(word)))


def _is_variable(part: Node | Token) -> bool:
    return isinstance(part, Token) and part.type == "VARIABLE"
