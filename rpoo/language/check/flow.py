"""Which classes' objects a variable may mention, where no type says: a points-to analysis (Andersen, 1994).

It ignores the order of events, and does not tell the items of a tuple or a list apart.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from rpoo.graphs.search import reachable
from rpoo.language import nodes as s
from rpoo.language.model import ANY_MESSAGE

if TYPE_CHECKING:  # It loads the parser, of which a plain net has no need.
    from rpoo.language.program import Program

_Scope = s.Transition | s.Class | s.System


class Flow:
    """A graph in which each holder of values, such as a place or a variable, leads to those that it feeds."""

    def __init__(self, program: Program) -> None:
        self._classes = program.classes
        self._feeds: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._reached: dict[str, set[Hashable]] = {}
        self._owners: dict[_Scope, s.Class] = {}
        self._parameters = {
            cls: {each.name.text for each in cls.parameters} for cls in self._classes.values()
        }
        for cls in self._classes.values():
            self._owners[cls] = cls
            for place in cls.all(s.Place):
                for marking in place.markings:
                    self._store(cls, marking.value, (cls, "place", place.name.text))
            for transition in cls.all(s.Transition):
                self._owners[transition] = cls
                for part in transition.parts():
                    self._add(transition, part)
        if program.system:
            for entry in s.walk(program.system):
                self._add(program.system, entry)

    def may_mention(self, transition: s.Transition, variable: s.Name, class_name: str) -> bool:
        return self._reaches(class_name, self._holder(transition, variable.text))

    def classes_in(self, scope: s.Transition | s.Class, variable: str) -> frozenset[str]:
        holder = self._holder(scope, variable)
        return frozenset(name for name in self._classes if self._reaches(name, holder))

    def carried(self, message: str, arity: int, argument: int) -> frozenset[str]:
        return frozenset(
            name for name in self._classes if self._reaches(name, (message, arity, argument + 1))
        )

    def _reaches(self, class_name: str, holder: Hashable) -> bool:
        if class_name not in self._reached:
            start: Hashable = class_name
            self._reached[class_name] = set(reachable([start], lambda at: self._feeds.get(at, ())))
        return holder in self._reached[class_name]

    def _add(self, scope: _Scope, part: s.Located) -> None:
        cls = self._owners.get(scope)
        match part:
            case s.Take(term=s.Expr() as term):
                self._bind(scope, term, (cls, "place", part.place.text))
            case s.Put(term=s.Expr() as term):
                self._store(scope, term, (cls, "place", part.place.text))
            case (
                s.Let(name=name, value=value)
                | s.Choose(name=name, options=value)
                | s.For(variable=name, source=value)
            ):
                self._store(scope, value, (scope, name.text))
            case s.Create() | s.Object() if created := self._classes.get(part.class_name.text):
                self._bind(scope, part.name, created.name.text)
                for parameter, argument in zip(created.parameters, part.arguments, strict=False):
                    self._store(scope, argument, (created, parameter.name.text))
            case s.Receive():
                for at, pattern in enumerate((part.sender, *part.patterns)):
                    self._bind(scope, pattern, (part.message.text, len(part.patterns), at))
            case s.Send():
                self._send(scope, part, s.Name(part.at, "self"))
                if part.loop:
                    self._store(scope, part.loop.source, self._holder(scope, part.loop.variable.text))
            case s.Pending():
                self._send(scope, part, part.sender)

    def _send(self, scope: _Scope, send: s.Send | s.Pending, sender: s.Expr) -> None:
        self._store(scope, sender, (ANY_MESSAGE, 0, 0))
        for at, value in enumerate((sender, *send.arguments)):
            self._store(scope, value, (send.message.text, len(send.arguments), at))

    def _store(self, scope: _Scope, value: s.Expr, target: Hashable) -> None:
        for name in _names(value):
            self._feeds[self._holder(scope, name)].append(target)

    def _bind(self, scope: _Scope, pattern: s.Expr, source: Hashable) -> None:
        """A pattern only compares what has a value already."""
        own = [(scope, name) for name in _names(pattern) if self._holder(scope, name) == (scope, name)]
        self._feeds[source] += own

    def _holder(self, scope: _Scope, name: str) -> Hashable:
        """A class's name stands for its objects."""
        if cls := self._owners.get(scope):
            if name == "self":
                return cls.name.text
            if name in self._parameters[cls]:
                return cls, name
        return scope, name


def _names(value: s.Expr) -> Iterable[str]:
    return (node.text for node in s.walk(value) if isinstance(node, s.Name))
