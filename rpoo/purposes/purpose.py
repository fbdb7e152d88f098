"""What every purpose is: a deterministic automaton over events and configurations."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from rpoo._support.errors import Span
from rpoo._support.files import TextFile
from rpoo.language.values import Value
from rpoo.purposes.conditions import Fact
from rpoo.semantics.configuration import Configuration, Slot
from rpoo.semantics.events import Event as ModelEvent
from rpoo.semantics.labels import Action, EventLabel

Event = EventLabel | str
"""A model's event, or a label of a transition system."""

ACCEPTS_AT_ONCE = "the purpose accepts at the start, before the tester sends or sees anything"
WORTH_OF_PROGRESS = 6
"""To a search for acceptance, each state by which a purpose has come further is worth so many steps."""

NEVER_ACCEPTS = "the purpose cannot reach acceptance"


class Reading(NamedTuple):
    """All that a purpose needs to know of an event: which of its tests pass, each named by a text."""

    whole: frozenset[str] = frozenset()
    actions: tuple[frozenset[str], ...] = ()
    told: tuple[Action | None, ...] = ()
    """For a purpose with variables: each action that passes a test, or creates an object."""


class Doubt(NamedTuple):
    """A part of a purpose that is of no use on some specification."""

    message: str
    span: Span | None
    sought_label: str = ""
    """Roughly the label that the part asks for, if it asks for one that there is not."""
    sought_fact: Fact | None = None


class Part(NamedTuple):
    """A step, an avoid or an edge, as the user wrote it."""

    text: str
    span: Span | None


class Purpose(ABC):
    """What a test should show. Its members are private.

    A run starts in `settle(0, facts)`, and each event takes it to `settle(step(state, event), facts)`,
    with the facts of the configuration reached. Accepting and refusing states are never left.
    """

    states: int
    """With variables, those that were met so far."""
    accepting: frozenset[int]
    refusing: frozenset[int]
    may_refuse: Collection[int]
    """Includes each state from which some events lead to a refusing one."""
    facts: Sequence[Fact] = ()
    """What it asks of configurations."""
    source: TextFile | None = None
    """What it was read from, for a suite to hold."""

    def __init__(self) -> None:
        self.users: dict[str, list[int]] = {}
        """For each test of a reading, the states whose move may depend on it."""
        self._readings: dict[Event, Reading] = {}

    def step(self, state: int, event: Event) -> int:
        return self.move(state, self.reading(event))

    def reading(self, event: Event) -> Reading:
        if event not in self._readings:
            self._readings[event] = self.read(event)
        return self._readings[event]

    def ignores(self, event: Event) -> bool:
        """Whether it moves on this label in none of its states."""
        reading = self.read(event)
        return all(self.move(at, reading) == at for at in range(self.states))

    def notices(self, event: ModelEvent) -> bool:
        """Whether it may move on the label, or on what the event changes."""
        effect = event.effect
        items = [(slot, item) for slot, items in effect.added.items() for item in items]
        items += ((Slot(holder, "links"), target) for holder, target in effect.links)
        changes_facts = any(fact.matches(*each) for fact in self.facts for each in items)
        return changes_facts or bool(self.facts and effect.ended) or not self.ignores(event.label)

    def settle(self, state: int, facts: Iterable[tuple[Slot, Value, int]]) -> int:
        holding = {fact for slot, item, _ in facts for fact in self.facts if fact.matches(slot, item)}
        return self.advance(state, holding)

    def settle_in(self, state: int, place: object) -> int:
        """At a specification's state, which has facts only if it is a configuration."""
        return self.settle(state, place.facts()) if self.facts and isinstance(place, Configuration) else state

    @abstractmethod
    def read(self, event: Event) -> Reading: ...

    @abstractmethod
    def move(self, state: int, reading: Reading) -> int: ...

    @abstractmethod
    def move_past_avoids(self, state: int, reading: Reading) -> tuple[int, list[Part]]:
        """The move as if nothing were avoided, and all that would have to go for that."""

    @abstractmethod
    def next_steps(self, reached: Collection[int]) -> dict[int, Part]:
        """The `progress` just past these states, with the step to it. The nearest to acceptance is first."""

    def progress(self, state: int) -> int:
        """Roughly how far it has got."""
        return state

    def named_values(self, state: int) -> Iterator[Value]:
        """Those that it asks for from there on, the nearest first."""
        return iter(())

    def may_have_avoided(self, reached: Collection[int]) -> bool:
        """Whether an avoid may have stopped a run, if all runs stay in these states."""
        return not self.refusing.isdisjoint(reached)

    def advance(self, state: int, holding: Collection[Fact]) -> int:
        """Where it gets to with no event, in a configuration in which just these of its facts hold."""
        return state

    @abstractmethod
    def doubts(self, readings: Collection[Reading], holdings: Sequence[Collection[Fact]]) -> Iterator[Doubt]:
        """What is of no use on a specification that has these events and these configurations."""

    def __repr__(self) -> str:
        return f"<Purpose: {self.states:,} states>"
