"""A system as the tester sees it, one message a step. It is made on demand, so it may be infinite."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Generic, NamedTuple, TypeVar

from rpoo.messages.message import Label
from rpoo.purposes.purpose import Event
from rpoo.specification.boundary import SILENT_RUNS, EventView, Interaction

State = TypeVar("State", bound=Hashable)
Item = TypeVar("Item", bound=Hashable)


def distinct(items: list[Item]) -> list[Item]:
    """Most lists of steps have only one, and to hash that would walk through its whole event."""
    return list(dict.fromkeys(items)) if len(items) > 1 else items


class MidEvent(NamedTuple, Generic[State]):
    """The place between two messages of one event."""

    due: tuple[tuple[Interaction, ...], ...]
    """The runs of messages that have not come yet."""
    target: State
    source: State | None = None
    event: Event | None = None


class Step(NamedTuple, Generic[State]):
    label: Label | None
    """None if the tester sees nothing."""
    is_input: bool
    idle: bool
    lazy: bool
    event: Event | None
    """The event that this step completes."""
    target: Node[State]
    fired: frozenset[str] = frozenset()
    """On an event's first step, its transitions as `Class.transition`, with those of its `Discards`."""


class Node(Generic[State]):
    """There is one for each key, so they compare by identity."""

    __slots__ = ("is_reduced", "is_skipped", "key", "origin", "quiescent", "steps", "weight")

    def __init__(self, key: State | MidEvent[State], weight: int) -> None:
        self.key = key
        self.weight = weight
        """Roughly the work and the memory that it takes."""
        self.origin: tuple[Node[State], Event | None] | None = None
        """The step by which it was found."""
        self.steps: list[Step[State]] | None = None
        self.quiescent: bool | None = None
        """None until it is known."""
        self.is_skipped = False
        """True if its one step is internal, and leads to a node that stands for it in every after-set."""
        self.is_reduced = False
        """True if it has only internal steps, and leaves all else to the nodes that they lead to."""


class LazyGraph(ABC, Generic[State]):
    """A subclass says which events a state has, and gets them unfolded into messages."""

    def __init__(self) -> None:
        self.nodes: dict[State | MidEvent[State], Node[State]] = {}
        self.weight = 0
        """Of all that was ever computed."""

    def node(
        self, key: State | MidEvent[State], origin: tuple[Node[State], Event | None] | None = None
    ) -> Node[State]:
        node = self.nodes.get(key)
        if node is None:
            node = self.nodes[key] = Node(key, self._weigh(key))
            node.origin = origin
            self.weight += node.weight
        return node

    def steps(self, node: Node[State]) -> list[Step[State]]:
        if node.steps is None:
            key = node.key
            if isinstance(key, MidEvent):
                steps = self._unfold(node, EventView(key.due), key.target, key.source, key.event)
            else:
                steps = self._steps_of(node, key)
            node.steps = distinct(list(steps))
            self.weight += len(node.steps)
            if all(step.lazy or step.is_input for step in node.steps):
                node.quiescent = True
        return node.steps

    @abstractmethod
    def _weigh(self, key: State | MidEvent[State]) -> int:
        """The weight of a node that is about to be made."""

    @abstractmethod
    def _steps_of(self, node: Node[State], state: State) -> Iterator[Step[State]]:
        """What `_unfold` gives for each event of a state."""

    def _unfold(
        self,
        node: Node[State],
        view: EventView,
        target: State,
        source: State | None = None,
        event: Event | None = None,
        fired: frozenset[str] = frozenset(),
    ) -> Iterator[Step[State]]:
        """A step for each message that may come first in an event."""
        runs, idle, lazy = view
        runs = runs or SILENT_RUNS
        run, later = runs[0], runs[1:]
        lanes = [message.lane for message in run] if len(run) > 1 else None
        for at, (label, is_input, _) in enumerate(run):
            if not lanes or lanes.index(lanes[at]) == at:
                due = (run[:at] + run[at + 1 :], *later) if len(run) > 1 else later
                completed = None if due else event
                after = self.node(MidEvent(due, target, source, event) if due else target, (node, completed))
                yield Step(label, is_input and label is not None, idle, lazy, completed, after, fired)
