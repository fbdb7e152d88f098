"""All the ways in which the specification can have produced a trace.

Inputs reach the system in order, and outputs reach the tester in order, but an output may have left
before the latest inputs arrived. So a reading is a position and the number of inputs consumed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from copy import copy
from enum import Enum
from functools import partial
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from rpoo.execution.monitor.positions import Edge, Move, Position, Stepper
from rpoo.ioco.suspension import UNKNOWN
from rpoo.messages.message import LOCK, Label

MAX_READINGS = 2_000
_KEPT_PAST_THE_LIMIT = 20
_FEW = 32

Guide = Callable[[int, Edge], int]
"""From a reading's mark and its next edge to its next mark."""

Trail: TypeAlias = "tuple[Edge, Trail] | None"
"""A reading's last edge, and the trail before it. Readings share what they have in common."""


def _edges(trail: Trail) -> list[Edge]:
    edges = []
    while trail:
        edge, trail = trail
        edges.append(edge)
    return edges[::-1]


class Gap(Enum):
    """Why some readings could not be followed, and so might allow anything."""

    UNSPECIFIED = "after a crossing, or with other names, the system may have got an unspecified input"
    UNKNOWN = "the run may have left the part of the specification that is known"
    TOO_MANY = f"crossings and names give the trace more than the limit of {MAX_READINGS:,} readings"
    TOO_MANY_RUNS = "the requests that are open at once have too many orders to search"
    UNDECIDED = "some value that the model leaves open, and that no message has shown, may explain this"


class Review(NamedTuple):
    """What all the readings of a trace make of a surprise at its end."""

    is_explained: bool
    gaps: dict[Gap, None]
    partly_refused: list[Label]
    """The inputs that came where only some of the possible states take them, the latest last."""
    unspecified: Label | None = None
    """An input that some reading has where it is unspecified, if it is known."""


class Reading(NamedTuple):
    position: Position
    consumed: int
    mark: int


_CONSUMED = attrgetter("consumed")


class Readings:
    def __init__(self, stepper: Stepper, guide: Guide | None = None) -> None:
        self._stepper = stepper
        self._guide = guide
        self._limit = MAX_READINGS
        self._thin_out_above = _FEW
        self._dropped_from: int | None = None
        """The fewest inputs consumed in a reading that was dropped as it could only be silent."""
        self.sent: list[Label] = []
        self.trails: dict[Reading, Trail] = {Reading(Position(0), 0, 0): None}
        """Those with the fewest crossings come first."""
        self.settled = list(self.trails)
        """Those in which the system has consumed every input."""
        self.gaps: dict[Gap, None] = {}

    def fork(self, *, marks: bool = True) -> Readings:
        """A copy that has only what decides the future, if no LOCK will cross an input."""
        twin, past = copy(self), min(reading.consumed for reading in self.trails)
        twin.sent, twin.gaps, twin._dropped_from = self.sent[past:], dict(self.gaps), None
        twin._guide = self._guide if marks else None
        twin._keep({Reading(at, used - past, mark if marks else 0): None for at, used, mark in self.trails})
        return twin

    @property
    def key(self) -> Hashable:
        """Equal for forks that have the same future."""
        return tuple(self.trails), tuple(self.sent), frozenset(self.gaps)

    def send(self, message: Label) -> None:
        self.sent.append(message)
        ahead: dict[Reading, Trail] = {}
        for reading in self.settled:
            self._consume(reading, self.trails[reading], ahead)
        self._keep(ahead | (self._thinned_out() if len(self.trails) > self._thin_out_above else self.trails))

    @property
    def in_flight(self) -> int:
        least = next(reversed(self.trails)).consumed
        return len(self.sent) - (least if self._dropped_from is None else min(least, self._dropped_from))

    def _thinned_out(self) -> dict[Reading, Trail]:
        """A reading that is behind matters only if it can give an output. So mute stretches are cheap."""
        self._dropped_from = len(self.sent) - self.in_flight
        latest, expected = next(iter(self.trails)), self._stepper.expected
        kept = {
            reading: trail
            for reading, trail in self.trails.items()
            if reading == latest or expected(reading.position) != [LOCK]
        }
        self._thin_out_above = 2 * len(kept) + _FEW
        return kept

    def observe(self, message: Label, *, may_cross: bool) -> Label | None:
        """The message in the specification's kinds; None, and no change, if no reading has it."""
        found: dict[Reading, Trail] = {}
        meant = None
        for reading in self.trails if may_cross else self.settled:
            if moves := self._stepper.moves(reading.position, message, False):
                meant = moves[0].message if meant is None else meant
                self._add(reading, self.trails[reading], moves, reading.consumed, found)
        if self._dropped_from is not None and may_cross and message == LOCK:
            # It may be the LOCK of a dropped reading, which tells nothing.
            self._keep(self._with_inputs_consumed(found | self.trails))
            return LOCK
        if found:
            self._dropped_from = None
            if not may_cross or message != LOCK:
                self._thin_out_above = 2 * len(found) + _FEW
            self._keep(self._with_inputs_consumed(found))
        return meant

    def allows(self, message: Label, is_input: bool) -> bool:
        readings = self.settled if is_input or message == LOCK else self.trails
        return any(self._stepper.moves(reading.position, message, is_input) for reading in readings)

    def observations(self) -> Iterator[tuple[Position, Label]]:
        """What may come next."""
        for position, consumed, _ in self.trails:
            for label in self._stepper.expected(position):
                if label != LOCK or consumed == len(self.sent):
                    yield position, label

    @property
    def all(self) -> Collection[Reading]:
        return self.trails.keys()

    @property
    def last_edge(self) -> Edge | None:
        trail = next(iter(self.trails.values()))
        return trail[0] if trail else None

    def path(self, reading: Reading | None) -> Callable[[], list[Edge]]:
        return partial(_edges, self.trails[reading or next(iter(self.trails))])

    def take_path(self) -> list[Edge]:
        edges, self.trails = self.path(None)(), dict.fromkeys(self.trails)
        return edges

    def _with_inputs_consumed(self, found: dict[Reading, Trail]) -> dict[Reading, Trail]:
        sent = len(self.sent)
        if min(map(_CONSUMED, found)) == sent:
            return found
        layers: dict[int, dict[Reading, Trail]] = {}
        for reading, trail in found.items():
            layers.setdefault(reading.consumed, {})[reading] = trail
        for consumed in range(min(layers), sent):
            layer = layers[consumed] = self._unlike(layers.get(consumed, {}))
            if len(layer) > self._limit:
                self.gaps[Gap.TOO_MANY] = None
                layer = dict(list(layer.items())[: self._limit])
            for reading, trail in layer.items():
                self._consume(reading, trail, layers.setdefault(consumed + 1, {}))
        layers[sent] = self._unlike(layers.get(sent, {}))
        return {each: trail for key in sorted(layers, reverse=True) for each, trail in layers[key].items()}

    def _unlike(self, layer: dict[Reading, Trail]) -> dict[Reading, Trail]:
        """The first of those that have the same future. A guide may tell them apart."""
        if len(layer) < 2 or self._guide:
            return layer
        firsts: dict[Hashable, Reading] = {}
        for reading in layer:
            firsts.setdefault(self._stepper.likeness(reading.position), reading)
        return {reading: layer[reading] for reading in firsts.values()}

    def _consume(self, reading: Reading, trail: Trail, found: dict[Reading, Trail]) -> None:
        position = reading.position
        if moves := self._stepper.moves(position, self.sent[reading.consumed], True):
            self._add(reading, trail, moves, reading.consumed + 1, found)
        elif not self._stepper.lets_wait(position):
            self.gaps[Gap.UNSPECIFIED] = None

    def _add(
        self, reading: Reading, trail: Trail, moves: list[Move], consumed: int, found: dict[Reading, Trail]
    ) -> None:
        for position, edge, _ in moves:
            mark = self._guide(reading.mark, edge) if self._guide and edge else reading.mark
            found.setdefault(Reading(position, consumed, mark), (edge, trail) if edge else trail)
            if position.state == UNKNOWN:
                self.gaps[Gap.UNKNOWN] = None

    def _keep(self, trails: dict[Reading, Trail]) -> None:
        if len(trails) > self._limit:
            # A surprise now needs hindsight in any case, so a few readings do, to steer by.
            self.gaps[Gap.TOO_MANY] = None
            self._limit = _KEPT_PAST_THE_LIMIT
            trails = dict(list(trails.items())[: self._limit])
        self.trails, sent = trails, len(self.sent)
        self.settled = [reading for reading in trails if reading.consumed == sent]
