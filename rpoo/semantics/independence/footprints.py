"""What each transition may need and change, read off its net once.

Two firings are independent unless one removes what the other needs, or adds what the other forbids.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, zip_longest
from typing import Literal, NamedTuple

from rpoo._support.errors import ModelError
from rpoo.language import nodes as s
from rpoo.language.check.flow import Flow
from rpoo.language.model import Class, Create, End, Model, Put, Receive, Send, Take, Transition, Unlink
from rpoo.language.values import BLACK
from rpoo.semantics.configuration import Slot, SlotKind
from rpoo.semantics.independence.terms import UNKNOWN, Term, Variable, Within

Mode = Literal["needs", "removes", "adds", "forbids"]
RIVAL: dict[Mode, Mode] = {"needs": "removes", "removes": "needs", "adds": "forbids", "forbids": "adds"}


class Part(NamedTuple):
    """A `Slot` without its owner."""

    kind: SlotKind
    name: str = ""
    arity: int = 0


LIFE, LINKS = Part("life"), Part("links")
TAIL, HEAD = Part("queue", "tail"), Part("queue", "head")
"""The ends of an ordered object's queues. Their item is the sender, and to use one is to remove it."""


def part_of(slot: Slot) -> Part:
    return Part(slot.kind, slot.name, slot.arity)


class Access(NamedTuple):
    mode: Mode
    part: Part
    term: Term
    """The pair of the owner and the item."""


class Need(NamedTuple):
    """A token or a message without which a transition does not fire."""

    parts: tuple[Part, ...]
    """It may be in any of them."""
    term: Term
    is_single: bool = True
    """Whether a copy that is there serves as well as any that may come. A call is no such copy."""


@dataclass(eq=False)
class Footprint:
    cls: Class
    transition: Transition
    accesses: list[Access] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    enablers: list[Access] = field(default_factory=list)
    """What else may let it fire once its needs are met, apart from `links` and `calls`."""
    links: list[tuple[Variable, bool]] = field(default_factory=list)
    """The receivers to which it may lack a link, each with whether it may have just dropped that."""
    calls: list[tuple[Part, Term]] = field(default_factory=list)

    @property
    def created(self) -> list[str]:
        return [action.class_name for action in self.transition.actions if isinstance(action, Create)]

    @property
    def ends(self) -> bool:
        return any(isinstance(action, End) for action in self.transition.actions)


def footprints(model: Model, flow: Flow | None) -> list[Footprint]:
    calls = (each for each in model.actions if isinstance(each, Send) and each.synchronous)
    called = {Part("mailbox", each.message, len(each.each_argument)) for each in calls}
    classes = model.classes.values()
    return [_Reader(model, flow, called, c, each).footprint() for c in classes for each in c.transitions]


class _Reader:
    """Where a transition has no syntax, as in a plain net, its terms are unknown."""

    def __init__(
        self, model: Model, flow: Flow | None, called: set[Part], cls: Class, transition: Transition
    ) -> None:
        self._model, self._flow, self._called = model, flow, called
        self._cls, self._transition = cls, transition
        self._syntax = syntax = transition.syntax
        self._parts = syntax.parts() if syntax else []
        introduced = syntax.introduced() - model.constants.keys() if syntax else set()
        self._variables = {"self", *cls.parameters, *introduced}
        self._new = {action.name for action in transition.actions if isinstance(action, Create)}
        self._self = Variable("self", frozenset([cls.name]))
        self._numbers = count()
        self._made = Footprint(cls, transition)

    def footprint(self) -> Footprint:
        self._access(LIFE, UNKNOWN, "needs")
        self._read_arcs()
        self._read_absences()
        actions = (p for p in self._parts if isinstance(p, s.Receive | s.Send | s.Create | s.Unlink | s.End))
        has_unlinked = False
        for action, node in zip(self._transition.actions, actions, strict=True):
            if isinstance(action, Receive) and isinstance(node, s.Receive):
                self._read_receive(action, node)
            elif isinstance(action, Send) and isinstance(node, s.Send):
                self._read_send(action, node, has_unlinked=has_unlinked)
            elif isinstance(action, Unlink) and isinstance(node, s.Unlink):
                self._access(LINKS, self._term(node.target), "removes")
                has_unlinked = True
            elif isinstance(action, End):
                self._access(LIFE, UNKNOWN, "removes")
        return self._made

    def _access(self, part: Part, item: Term, *modes: Mode, owner: Term = None) -> Term:
        term = (self._self if owner is None else owner, item)
        self._made.accesses += (Access(mode, part, term) for mode in modes)
        return term

    def _read_arcs(self) -> None:
        transition = self._transition
        puts = [
            (arc, self._token(arc.place, None if arc.each else node, is_pattern=False))
            for arc, node in zip_longest(transition.puts, self._written(s.Put))
        ]
        for arc, node in zip_longest(transition.takes, self._written(s.Take)):
            part, token, weight = Part("place", arc.place), self._token(arc.place, node), _weight(arc)
            # To take a token and put it back is to read it.
            same = (p for p in puts if (p[0].place, p[1], _weight(p[0])) == (arc.place, token, weight))
            is_plain = arc.consumes and weight and not arc.is_timed
            if back := next(same, None) if is_plain else None:
                puts.remove(back)
            term = self._access(part, token, "needs")
            if arc.consumes and not back:
                self._access(part, token, "removes")
            if weight:
                is_alone = sum(each.place == arc.place for each in transition.takes) == 1
                self._made.needs.append(Need((part,), term, weight == 1 and is_alone))
            else:
                self._made.enablers.append(Access("adds", part, term))
        for put, token in puts:
            self._access(Part("place", put.place), token, "adds")

    def _read_absences(self) -> None:
        for empty, node in zip_longest(self._transition.empties, self._written(s.Empty)):
            self._access(Part("place", empty.place), self._token(empty.place, node), "forbids")
        for place, _ in self._transition.fewer:
            self._access(Part("place", place), BLACK, "forbids")
        for place in self._transition.resets:
            self._access(Part("place", place), BLACK, "removes", "forbids")

    def _read_receive(self, receive: Receive, node: s.Receive) -> None:
        sender, *arguments = (self._term(each, is_pattern=True) for each in (node.sender, *node.patterns))
        kinds = receive.any_of if node.message.text == "*" else ((receive.message, receive.arity),)
        parts = tuple(Part("mailbox", *kind) for kind in kinds)
        item = (sender, self._unnamed() if receive.any_of else tuple(arguments))
        for part in parts:
            self._access(part, item, "needs", "removes")
            for at in range(part.arity):
                carried = self._flow.carried(part.name, part.arity, at) if self._flow else frozenset()
                argument = None if receive.any_of else arguments[at]
                self._gain(
                    Within(Variable(argument.name if isinstance(argument, Variable) else None, carried))
                )
        if receive.links_sender:
            self._gain(sender)
        is_alone = sum(isinstance(each, Receive) for each in self._transition.actions) == 1
        is_single = is_alone and self._called.isdisjoint(parts)
        self._made.needs.append(Need(parts, (self._self, item), is_single))
        if self._cls.ordered:
            self._made.enablers.append(Access("removes", HEAD, self._access(HEAD, sender, "removes")))

    def _gain(self, target: Term) -> None:
        """A link is there or not, so to gain it does not commute with an unlink either."""
        self._access(LINKS, target, "adds", "needs")

    def _read_send(self, send: Send, node: s.Send, *, has_unlinked: bool) -> None:
        hidden = node.loop.variable.text if node.loop else None
        receiver, *arguments = (self._term(each, hidden) for each in (node.receiver, *node.arguments))
        part = Part("mailbox", send.message, len(arguments))
        message = self._access(part, (self._self, tuple(arguments)), "adds", owner=receiver)
        self._access(LINKS, receiver, "needs")
        if any(self._model.classes[name].ordered for name in self._classes(node.receiver.text)):
            self._access(TAIL, self._self, "removes", owner=receiver)
        is_gained = node.receiver.text in {*self._new, *self._received(), "self"} - {hidden}
        if isinstance(receiver, Variable) and (has_unlinked or not is_gained):
            self._made.links.append((receiver, has_unlinked))
        if send.synchronous:
            self._made.calls.append((part, message))

    def _received(self) -> Iterator[str]:
        patterns = (each for node in self._written(s.Receive) for each in (node.sender, *node.patterns))
        return (leaf.text for pattern in patterns for leaf in s.leaves(pattern) if isinstance(leaf, s.Name))

    def _written(self, kind: type[s.Kind]) -> list[s.Kind]:
        return [part for part in self._parts if isinstance(part, kind)]

    def _token(self, place: str, arc: s.Arc | s.Empty | None, *, is_pattern: bool = True) -> Term:
        if any(each.name == place and not each.typed for each in self._cls.places):
            return BLACK
        if arc and arc.term:
            return self._term(arc.term, is_pattern=is_pattern)
        return self._unnamed() if is_pattern else UNKNOWN

    def _unnamed(self) -> Variable:
        """For a pattern that is not taken apart, such as `_`. No variable of a model has such a name."""
        return Variable(str(next(self._numbers)), frozenset(self._model.classes))

    def _term(self, node: s.Expr, hidden: str | None = None, *, is_pattern: bool = False) -> Term:
        """`hidden` is the variable of a `for`, which has many values in one firing."""
        match node:
            case s.Literal():
                return node.value
            case s.TupleOf():
                return tuple(self._term(item, hidden, is_pattern=is_pattern) for item in node.items)
            case s.Name(text=name) if name != hidden and name in self._variables:
                return Variable(name, frozenset() if name in self._new else self._classes(name))
            case s.Name(text=name) if name != hidden and name in self._model.constants:
                return self._model.constants[name]
        names = (each.text for each in s.walk(node) if isinstance(each, s.Name))
        return (
            self._unnamed() if is_pattern else Variable(None, frozenset().union(*map(self._classes, names)))
        )

    def _classes(self, variable: str) -> frozenset[str]:
        assert self._flow and self._syntax
        return self._flow.classes_in(self._syntax, variable)


def _weight(arc: Take | Put) -> int | None:
    """None if it is not the same in all firings."""
    with suppress(ModelError):
        return arc.weight({})
    return None
