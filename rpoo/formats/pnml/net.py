"""A net from PNML, and the one-object model that runs it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from rpoo._support.errors import Span
from rpoo.language import model as m
from rpoo.language.values import BLACK, system_ref

Kind = TypeVar("Kind")

INVISIBLE = "i"
CLASS, OBJECT = "Net", "net"

_BLACK_TOKEN = m.Pattern(match=lambda token, scope: True, known=lambda scope: BLACK)


@dataclass(slots=True)
class Place:
    name: str
    span: Span
    tokens: int = 0
    capacity: int | None = None
    """The most tokens that it may hold after a firing."""


@dataclass(slots=True)
class Transition:
    """Its arcs are by the places' names. It takes, then resets, then puts."""

    name: str
    label: str
    span: Span
    takes: Counter[str] = field(default_factory=Counter)
    puts: Counter[str] = field(default_factory=Counter)
    reads: Counter[str] = field(default_factory=Counter)
    """How many tokens must be there, be they taken or not."""
    fewer: dict[str, int] = field(default_factory=dict)
    """The inhibitor arcs."""
    resets: dict[str, None] = field(default_factory=dict)


@dataclass(slots=True)
class Net:
    """No two places share a name, and no two transitions."""

    name: str
    span: Span
    places: dict[str, Place]
    transitions: list[Transition]

    def fewer(self, transition: Transition) -> dict[str, int]:
        """The places that must hold fewer tokens than that, by inhibitor arc or by capacity."""
        bounds = dict(transition.fewer)
        for name, coming in transition.puts.items():
            capacity, gain = self.places[name].capacity, coming - transition.takes[name]
            if capacity is not None and coming > capacity:
                bounds[name] = 0
            elif capacity is not None and gain > 0 and name not in transition.resets:
                bounds[name] = min(bounds.get(name, capacity), capacity - gain + 1)
        return bounds

    @property
    def labels(self) -> list[str]:
        return [transition.label for transition in self.transitions]


@dataclass(slots=True)
class SymmetricNet:
    name: str
    text: str
    """That of a model."""
    model: m.Model
    """Loaded from the text, but with the net's labels, and with the file's lines in its errors."""
    places: list[str]
    transitions: list[str]
    labels: list[str] | None
    """With every binding, if those are few enough to list."""


def net_model(net: Net | SymmetricNet) -> m.Model:
    """The object `net` of class `Net`. A plain net's places and transitions keep their names."""
    if isinstance(net, SymmetricNet):
        return net.model
    places = tuple(
        m.Place(place.name, False, _always({BLACK: place.tokens} if place.tokens else {}), place.span)
        for place in net.places.values()
    )
    transitions = tuple(_transition(net, transition) for transition in net.transitions)
    cls = m.Class(CLASS, False, (), lambda arguments: None, places, transitions, net.span)
    objects = (m.SystemObject(system_ref(OBJECT, cls.name), (), net.span),)
    return m.Model(net.span.file, (), {cls.name: cls}, {}, objects, ())


def _transition(net: Net, transition: Transition) -> m.Transition:
    span, fewer = transition.span, net.fewer(transition)
    return m.Transition(
        transition.name,
        lazy=False,
        takes=tuple(_takes(transition)),
        empties=tuple(m.Empty(place, span) for place, count in fewer.items() if count == 1),
        conditions=(),
        actions=(),
        puts=tuple(m.Put(place, _always(n), _always(BLACK), span) for place, n in transition.puts.items()),
        span=span,
        fewer=tuple((place, count) for place, count in fewer.items() if count != 1),
        resets=tuple(transition.resets),
        label=transition.label,
    )


def _takes(transition: Transition) -> Iterator[m.Take]:
    # In a model no token serves twice, so only the tokens that are not taken are read.
    for arcs, consumes in ((transition.takes, True), (transition.reads - transition.takes, False)):
        for place, weight in arcs.items():
            yield m.Take(place, _always(weight), _BLACK_TOKEN, consumes, transition.span)


def _always(value: Kind) -> Callable[[m.Scope], Kind]:
    return lambda scope: value
