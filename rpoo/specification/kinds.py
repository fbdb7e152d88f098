"""What a system is tested against: one interface over a model, a plain net and a transition system."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from rpoo._support.errors import InputError, LimitError, ModelError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import warn
from rpoo.language.model import Model
from rpoo.language.values import Member
from rpoo.messages.message import Label
from rpoo.messages.parser import is_event_label
from rpoo.messages.waits import Wait, as_wait
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import successors
from rpoo.semantics.labels import EventLabel
from rpoo.semantics.objects import initial_configuration
from rpoo.semantics.ticks import Ticking
from rpoo.specification.boundary import Boundary, EventView
from rpoo.specification.sources import Sources
from rpoo.statespace.lts import Lts

# What loads numba is imported where it is used: testing a model on the fly has no need of it.
if TYPE_CHECKING:
    from rpoo.specification.view import View
    from rpoo.statespace.explorer import StateSpace

State: TypeAlias = Configuration | int
Event: TypeAlias = EventLabel | str
"""A model's event, or the label of a plain net or a transition system."""


@dataclass(frozen=True, eq=False)
class Specification(ABC):
    """It is explored step by step, with `start` and `successors`, or at once, with `explore`.

    The methods here are for events that are plain labels. A model overrides them.
    """

    path: str
    boundary: Boundary
    sources: Sources | None = field(default=None, kw_only=True)
    """What it can be loaded from again. None for a transition system, which may be too large to keep."""
    tick: int | None = field(default=None, kw_only=True)
    """For a timed model, in milliseconds. None stands for the greatest common divisor of the durations."""

    @property
    def is_timed(self) -> bool:
        return self.model is not None and self.model.is_timed

    @cached_property
    def ticking(self) -> Ticking:
        """All searches share it, so its `tick` is the one that they have found so far."""
        return Ticking(self.boundary.urgency, self.tick or 0, self.tick is not None)

    @cached_property
    def settled_ticking(self) -> Ticking:
        """For work that cannot start again with a finer tick. The states nearest to the first decide it."""
        if self.tick is None and self.model and self.model.is_timed:
            from rpoo.statespace.partial import Lookahead, nearest_states

            lookahead = Lookahead(size=2**20, ways=2**14, share=1)
            with suppress(ModelError):  # The work will tell of it, if it gets there.
                nearest_states(self.model, Limits(), 1, self.ticking, lookahead)
        return self.ticking

    @property
    def model(self) -> Model | None:
        """None if there are no objects, and so the events are plain labels."""
        return None

    @property
    def runnable(self) -> Model | None:
        """What the semantics can run; None for a transition system."""
        return self.model

    @property
    def fixed_names(self) -> frozenset[str] | None:
        """A model's system objects and enum members, which no created object is named."""
        return None

    @property
    def known_events(self) -> Sequence[Event]:
        """Those that can be told without a search."""
        return ()

    @property
    def has_unlisted_labels(self) -> bool:
        """Whether its events are plain labels, and yet not all among the `known_events`."""
        return False

    def start(self) -> State:
        """A transition system starts in state 0."""
        return initial_configuration(self.runnable) if self.runnable else 0

    @abstractmethod
    def successors(self, state: Any) -> Iterable[tuple[Event, State]]:
        """The events from one of its own states, with their targets. A pair may come twice."""

    def firings(self, state: Any) -> Iterable[tuple[Event, State, frozenset[str]]]:
        """The same, each with the transitions of a plain net that give it."""
        return ((event, target, frozenset()) for event, target in self.successors(state))

    @abstractmethod
    def explore(self, *, limits: Limits = Limits(), threads: int | None = None) -> StateSpace | Lts:
        """The events in full, as a purpose sees them."""

    def run(self, *, limits: Limits = Limits(), threads: int | None = None) -> StateSpace:
        """The state space of `runnable`, with its configurations."""
        from rpoo.statespace.explorer import explore_model

        assert self.runnable
        return self.labelled(
            explore_model(self.runnable, limits=limits, threads=threads, ticking=self.ticking)
        )

    def labelled(self, space: StateSpace) -> StateSpace:
        """The same space of `runnable`, or part of it, whose `lts` now has this specification's labels."""
        return space

    def view_of(self, event: Event) -> EventView:
        """What the tester sees of one event."""
        return self.boundary.view_label(event) if isinstance(event, str) else self.boundary.view_event(event)

    def view(self, space: StateSpace | Lts, *, limits: Limits = Limits()) -> View:
        """The tester's view of what `explore` gave."""
        from rpoo.specification.view import unfold

        self.warn_of_directions(_used_events(space).values())
        return unfold(space if isinstance(space, Lts) else space.lts, self.event_views(space), limits)

    def event_views(self, space: StateSpace | Lts) -> list[EventView]:
        """For each label of a space. One that no transition has shows nothing."""
        views = [EventView(())] * len(space.labels if isinstance(space, Lts) else space.events)
        for label, event in _used_events(space).items():
            views[label] = self.view_of(event)
        return views

    def side_labels(self, space: StateSpace | Lts | None) -> Iterable[str] | None:
        """All the labels that side files apply to, if they are known. `space` is the whole, or None."""
        return space.labels if isinstance(space, Lts) and not self.runnable else map(str, self.known_events)

    def warn_of_side_files(self, space: StateSpace | Lts | None) -> None:
        """Of their lines that match no label, as far as that can be known."""
        if (labels := self.side_labels(space)) is None:
            self.boundary.side_files.warn_of_non_messages()
        else:
            self.boundary.side_files.warn_of_unmatched(labels)

    def warn_of_directions(self, events: Iterable[Any]) -> bool:
        """Warns if the inputs among these events may not be those that the user meant. Tells if it did."""
        shown = (self.boundary.shown(label) or "" for label in events)
        return self.boundary.is_input is None and warn_of_model_labels(shown, Span(self.path))


@dataclass(frozen=True, eq=False)
class ModelSpecification(Specification):
    loaded: Model

    @property
    def model(self) -> Model:
        return self.loaded

    @property
    def fixed_names(self) -> frozenset[str]:
        members = (value.name for value in self.model.constants.values() if isinstance(value, Member))
        return frozenset([*members, *(entry.ref.name for entry in self.model.objects)])

    def successors(self, state: Configuration) -> Iterable[tuple[Event, State]]:
        return ((event.label, target) for event, target in successors(self.model, state))

    def explore(self, *, limits: Limits = Limits(), threads: int | None = None) -> StateSpace:
        return self.run(limits=limits, threads=threads)

    def view_of(self, event: Event) -> EventView:
        view = super().view_of(event)
        for label, _, _ in chain(*view.runs) if self.boundary.rename else ():
            if as_wait(label) and not isinstance(label, Wait) and self.model.is_timed:
                raise InputError(
                    f"--rename gives a message the label `{label}`, which means that time passes"
                )
        return view

    def view(self, space: StateSpace | Lts, *, limits: Limits = Limits()) -> View:
        view = super().view(space, limits=limits)
        if isinstance(space, Lts) or not self.model.is_timed:
            return view
        return view.with_time([each.replaces_lock for each in space.events])

    def side_labels(self, space: StateSpace | Lts | None) -> Iterable[str] | None:
        if space is None or isinstance(space, Lts):
            return None
        return (str(each.label) for event in space.events for each in self.boundary.crossing(event))

    def warn_of_directions(self, events: Iterable[EventLabel]) -> bool:
        boundary = self.boundary
        if not boundary.environment:
            warn(
                "this model has no environment class, so the tester can send and see nothing; "
                "write `environment class`, or give --environment CLASS",
                Span(self.path),
            )
            return True
        if boundary.is_input is None:
            return False
        for event in events:
            for label, is_input, _ in boundary.crossing(event):
                shown = boundary.shown(str(label))
                if shown is not None and boundary.is_input(shown) != is_input:
                    told, sender = ("output", "environment") if is_input else ("input", "system")
                    warn(f"--io makes `{shown}` an {told}, but the {sender} sends it", Span(self.path))
                    return True
        return False


@dataclass(frozen=True, eq=False)
class NetSpecification(Specification):
    net: Model
    """What runs it: the object `net` of class `Net`. Each event is one step, named by its label."""
    labels: Sequence[str] | None
    """None if a symmetric net has too many bindings to list."""

    @property
    def runnable(self) -> Model:
        return self.net

    @property
    def known_events(self) -> Sequence[Event]:
        return self.labels or ()

    @property
    def has_unlisted_labels(self) -> bool:
        return self.labels is None

    def warn_of_side_files(self, space: StateSpace | Lts | None) -> None:
        if not self.has_unlisted_labels:
            super().warn_of_side_files(space)

    def successors(self, state: Configuration) -> Iterable[tuple[Event, State]]:
        return ((event, target) for event, target, _ in self.firings(state))

    def firings(self, state: Configuration) -> Iterable[tuple[Event, State, frozenset[str]]]:
        for event, target in successors(self.net, state):
            yield event.label.actions[0].name, target, event.transition_names

    def explore(self, *, limits: Limits = Limits(), threads: int | None = None) -> Lts:
        return self.run(limits=limits, threads=threads).lts

    def labelled(self, space: StateSpace) -> StateSpace:
        space.lts = replace(space.lts, labels=[event.actions[0].name for event in space.events])
        return space


@dataclass(frozen=True, eq=False)
class LtsSpecification(Specification):
    lts: Lts | None = None
    """None for the `.aut` file at `path`, which is read when it is explored, under that search's limits."""

    @property
    def known_events(self) -> Sequence[Event]:
        return self._whole.labels

    def successors(self, state: int) -> Iterable[tuple[Event, State]]:
        return self._whole.successors(state)

    def explore(self, *, limits: Limits = Limits(), threads: int | None = None) -> Lts:
        if self.lts is None:
            from rpoo.formats.aut.files import read_aut

            return read_aut(self.path, limits=limits)
        if self.lts.states > limits.states:
            raise LimitError(f"stopped at {limits.states_text}: {self.path} has {self.lts.states:,}")
        return self.lts

    def in_memory(self) -> LtsSpecification:
        """The same, with no need of its file."""
        return replace(self, lts=self._whole)

    @cached_property
    def _whole(self) -> Lts:
        return self.explore()


def _used_events(space: StateSpace | Lts) -> dict[int, Event]:
    lts, events = (space, space.labels) if isinstance(space, Lts) else (space.lts, space.events)
    return {label: events[label] for label in lts.used_labels}


def warn_of_model_labels(labels: Iterable[Label], place: Span) -> bool:
    """For labels whose directions come from the default rule."""
    if example := next(filter(is_event_label, map(str, labels)), None):
        warn(
            f"`{example}` looks like a model's label, in which `?` is a receive and does not mark an "
            "input; say with --io which labels are inputs",
            place,
        )
    return example is not None
