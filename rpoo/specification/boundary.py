"""What the tester sees of one event. Nothing here loads numba."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from operator import attrgetter
from typing import NamedTuple

from rpoo._support.errors import InputError
from rpoo.formats.unmatched import SideFiles
from rpoo.language.model import Model
from rpoo.language.values import Ref
from rpoo.messages.atoms import stored_label
from rpoo.messages.message import Label, joined
from rpoo.messages.parser import label_of
from rpoo.messages.waits import as_wait
from rpoo.semantics.labels import INTERNAL_LABELS, Action, EventLabel
from rpoo.semantics.ticks import Urgency


class Interaction(NamedTuple):
    """What crosses the system's boundary. A hidden message has no label."""

    label: Label | None
    is_input: bool
    connection: str | None = None
    """The model's name for its environment end, if that object is connected. No side file changes it."""

    @property
    def text(self) -> str | None:
        return None if self.label is None else str(self.label)

    @property
    def lane(self) -> Hashable:
        """In a run, the messages of one lane keep their order: those of a connection, or else equal ones."""
        return self.connection or self


class EventView(NamedTuple):
    """The runs come in order, and the lanes of a run interleave in any way. An internal event has none."""

    runs: tuple[tuple[Interaction, ...], ...]
    idle: bool = False
    """Whether the event is internal, and only environment objects fire in it."""
    lazy: bool = False

    @property
    def has_later_input(self) -> bool:
        """Whether some input can come after another message."""
        return any(run[0].is_input and (at or len(run) > 1) for at, run in enumerate(self.runs))


class Split(NamedTuple):
    """An event as a real system meets it, which gets one input at a time."""

    shown: tuple[Action, ...] = ()
    """The call that causes the system's firings, if any, and their outputs."""
    later: tuple[Action, ...] = ()
    """The asynchronous inputs, for which the system does not wait. None if the event's view says all."""
    is_whole: bool = True
    """False if the system can also do what neither tells: the event may come apart, as between two calls."""


SILENT_RUNS = ((Interaction(None, False),),)
"""What an internal event unfolds into: one step, which the tester does not see."""


def note_directions(messages: Iterable[Interaction], directions: dict[Label, bool]) -> None:
    """Adds to `directions` whether each label is an input."""
    for label, is_input, _ in messages:
        if label is not None and directions.setdefault(label, is_input) != is_input:
            raise InputError(f"--rename gives an input and an output the same label, `{label}`")


def is_input_by_default(label: str) -> bool:
    """The rule `[^!]*[?].*`."""
    return "?" in label.partition("!")[0]


@dataclass(frozen=True)
class Boundary:
    """Which classes the tester plays, and what the side files and `--atomic` say."""

    environment: frozenset[str] = frozenset()
    rename: Callable[[str], str] | None = None
    hides: Callable[[str], bool] | None = None
    is_input: Callable[[str], bool] | None = None
    atomic: bool = False
    ordered: frozenset[str] = frozenset()
    """The classes that keep each sender's order."""
    connected: frozenset[str] = frozenset()
    """The environment classes whose objects each have a connection of their own."""
    side_files: SideFiles = field(default_factory=SideFiles, compare=False)

    @classmethod
    def of(cls, model: Model) -> Boundary:
        """With no side files."""
        classes = model.classes.values()
        return cls(
            environment=frozenset(each.name for each in classes if each.environment),
            ordered=frozenset(each.name for each in classes if each.ordered),
            connected=frozenset(each.name for each in classes if each.connected),
        )

    @property
    def is_adjusted(self) -> bool:
        """Whether a side file or `--atomic` was given."""
        return bool(self.rename or self.hides or self.is_input or self.atomic)

    def shown(self, label: str) -> str | None:
        """A label after renaming, or None if it is internal or hidden."""
        if self.rename and label not in INTERNAL_LABELS:
            label = self.rename(label)
        return None if label in INTERNAL_LABELS or (self.hides and self.hides(label)) else label

    def view_label(self, label: str) -> EventView:
        """The view of a label in a file without objects."""
        text = self.shown(label)
        if text is None:
            return EventView(())
        is_input = (self.is_input or is_input_by_default)(text)
        return EventView(((Interaction(stored_label(text, None), is_input),),))

    def view_event(self, event: EventLabel) -> EventView:
        """The view of a model's event.

        A hidden message keeps its place. Without it the runs on either side would merge, and a
        system that waits after a hidden output would not count as quiescent. A tick is seen like an output.
        """
        if event.is_wait:
            return EventView(((Interaction(as_wait(str(event)), False),),))
        messages = [self._after_side_files(message) for message in self.crossing(event)]
        if self.ordered and not self.atomic:
            pairs = zip(messages, self._stretches(event), strict=True)
            grouped = groupby(pairs, lambda pair: (pair[0].is_input, pair[1]))
            runs = [tuple(message for message, _ in run) for _, run in grouped]
        else:
            runs = [tuple(run) for _, run in groupby(messages, attrgetter("is_input"))]
        if self.atomic:
            runs = [(_as_one(run),) for run in runs]
        idle = not runs and all(ref.class_name in self.environment for ref in event.firing_objects)
        return EventView(tuple(runs), idle, event.lazy)

    def urgency(self, event: EventLabel) -> Urgency:
        """Side files have a say in it, as they have in quiescence."""
        runs, idle, lazy = self.view_event(event)
        firsts = {message.lane: message for message in reversed(runs[0])}.values() if runs else ()
        if (
            lazy
            or event.is_wait
            or (firsts and all(message.is_input and message.label is not None for message in firsts))
        ):
            return Urgency.NONE
        return Urgency.IDLE if idle else Urgency.URGENT

    def crossing(self, event: EventLabel) -> list[Interaction]:
        """The event's inputs and outputs, before any side file applies."""
        return [
            Interaction(action.message, action.actor.class_name in self.environment, self.connection(action))
            for action in event.actions
            if self.crosses(action)
        ]

    def connection(self, action: Action) -> str | None:
        """The name of a crossing message's environment end, if that has a connection of its own."""
        end = action.actor if action.actor.class_name in self.environment else action.other
        return end.name if end.class_name in self.connected else None

    def split(self, event: EventLabel) -> Split:
        crossing = list(filter(self.crosses, event.actions))
        inputs, first_run = (
            list(filter(self.is_incoming, crossing)),
            list(takewhile(self.is_incoming, crossing)),
        )
        if len(inputs) == len(first_run) <= 1:
            return Split()
        calls = [action for action in inputs if action.kind == "call"]
        if self.atomic or len(calls) > 1 or any(call not in first_run for call in calls):
            return Split(is_whole=False)
        earlier = takewhile(lambda action: action.kind == "send", inputs)
        if calls and self.connection(calls[0]) and any(each.actor is calls[0].actor for each in earlier):
            return Split(is_whole=False)  # The call cannot overtake them on their connection.
        shown = (*calls, *(action for action in crossing if action not in inputs))
        later = tuple(action for action in inputs if action.kind == "send")
        return Split(shown, later, is_whole=not calls or len(first_run) == 1)

    def is_incoming(self, action: Action) -> bool:
        return action.actor.class_name in self.environment and self.crosses(action)

    def _stretches(self, event: EventLabel) -> Iterator[int]:
        """A number for each crossing message, which rises where an input must follow an earlier one."""
        stretch = 0
        lines: set[tuple[Ref, Ref]] = set()
        for action in filter(self.crosses, event.actions):
            if action.other.class_name in self.ordered - self.environment:
                if (action.actor, action.other) in lines:
                    stretch, lines = stretch + 1, set()
                lines.add((action.actor, action.other))
            yield stretch

    def crosses(self, action: Action) -> bool:
        return action.kind in ("send", "call") and (
            (action.actor.class_name in self.environment) != (action.other.class_name in self.environment)
        )

    def _after_side_files(self, message: Interaction) -> Interaction:
        if not (self.rename or self.hides or self.is_input):
            return message
        if (text := self.shown(written := str(message.label))) is None:
            return message._replace(label=None)
        label = message.label if text == written else label_of(text)
        is_input = self.is_input(text) if self.is_input else message.is_input
        return Interaction(label, is_input, message.connection)


def _as_one(run: tuple[Interaction, ...]) -> Interaction:
    """A label that joins the messages of several connections is on none of them."""
    connection = run[0].connection if all(each.connection == run[0].connection for each in run) else None
    labels = [message.label for message in run if message.label is not None]
    return Interaction(joined(labels) if labels else None, run[0].is_input, connection)
