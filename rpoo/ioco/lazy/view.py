"""The tester's view of a specification, made on demand."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from rpoo._support.errors import ModelError
from rpoo.graphs.search import reachable
from rpoo.ioco.input_enabling import Moves, system_part, taken_by_all, unfinished
from rpoo.ioco.lazy.after_sets import Kernels, Tag
from rpoo.ioco.lazy.graph import LazyGraph, MidEvent, Node, Step
from rpoo.ioco.lazy.mailboxes import MailboxReduction
from rpoo.ioco.lazy.one_order import OneOrder
from rpoo.language.values import mentioned
from rpoo.messages.message import LOCK, Label
from rpoo.messages.tags import require_unreserved
from rpoo.messages.waits import Wait
from rpoo.purposes.purpose import Event, Purpose
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Event as ModelEvent
from rpoo.semantics.independence.stubborn import Unlisted
from rpoo.semantics.labels import EventLabel
from rpoo.semantics.ticks import Ticking, events_of_time
from rpoo.specification.boundary import EventView, note_directions
from rpoo.specification.kinds import Specification, State

_NODE_WEIGHT = 20
"""A weight counts tokens and pending messages. An empty node takes about as much memory as this many."""

Inputs: TypeAlias = Callable[[Node[State]], list[Step[State]]]


class Successor(NamedTuple):
    event: Event
    target: State
    fired: frozenset[str] = frozenset()
    """As in `Step`."""


class LazyView(LazyGraph[State]):
    has_ticks = True
    """Whether a timed model gets its ticks and expiries, as in the state space."""
    keeps_all_orders = False
    _has_later_input = False

    def __init__(self, specification: Specification, purpose: Purpose | None, *, exact_names: bool) -> None:
        super().__init__()
        self._specification = specification
        self._boundary = specification.boundary
        self._views: dict[Event, EventView] = {}
        self.directions: dict[Label, bool] = {}
        """Whether each label that was met is an input."""
        self.created: set[str] = set()
        """The names of the created objects in the messages that were met so far."""
        self.start = specification.start()
        model = specification.model
        self.creates = not model or model.creates
        self._reduction = MailboxReduction(model, purpose, exact_names=exact_names) if model else None
        self._purpose, self.exact_names = purpose, exact_names
        self._one_order: OneOrder | None = None
        self.ticking = specification.settled_ticking if self.has_ticks and model and model.is_timed else None
        specification.warn_of_side_files(None)
        self._warned = specification.warn_of_directions(specification.known_events)
        for event in specification.known_events:
            self._view(event)

    def forget(self) -> None:
        """Frees the memory. Of the nodes that others still hold, only the keys remain of use."""
        for node in self.nodes.values():
            node.steps = node.origin = None
        self.nodes, self._views, self.directions = {}, {}, {}

    def expect_large_sets(self) -> None:
        """From now on it remembers events, and follows one order of them. Small sets gain by neither."""
        if not self._reduction or self._reduction.recall.is_keeping:
            return
        self._reduction.recall.is_keeping = True
        if (model := self._specification.model) and not (self.ticking or self.keeps_all_orders):
            self._one_order = OneOrder(model, self._boundary, self._purpose, exact_names=self.exact_names)

    @property
    def may_lack_takers(self) -> bool:
        """Within an event, a state may take an input only through its like, which one order can leave out."""
        return self._one_order is not None and self._has_later_input

    @property
    def may_rename(self) -> bool:
        """Whether after-sets have become large, and nothing tells the numbers of created objects."""
        return self.creates and self._one_order is not None and not self._one_order.exact_names

    def inputs(self, node: Node[State]) -> list[Step[State]]:
        return [step for step in self.steps(node) if step.is_input]

    def steps_on(self, node: Node[State], label: Label, is_input: bool) -> list[Step[State]]:
        return [step for step in self.steps(node) if step.is_input == is_input and step.label == label]

    def partly_refused(
        self, nodes: Sequence[Node[State]], *, trusts_lazy: bool = True, inputs: Inputs | None = None
    ) -> frozenset[Label]:
        """Of the `inputs`, or of all, those that some of an after-set's nodes take and others do not.

        uioco `trusts_lazy` events of the system to make it ready for an input. A real one may put them off.
        """
        if len(nodes) == 1:
            return frozenset()
        moves = {
            node: Moves(
                [step.label for step in (inputs or self.inputs)(node) if step.label is not None],
                [
                    self._standing_for(step.target)
                    for step in self.steps(node)
                    if step.label is None and (trusts_lazy or step.idle or not step.lazy)
                ],
            )
            for node in nodes
        }
        labels = frozenset(label for each in moves.values() for label in each.inputs)
        # Identities take long to make, and can only add to what is taken.
        if not labels - taken_by_all(moves):
            return frozenset()
        return labels - taken_by_all(
            {node: each._replace(identities=list(self._identities(node))) for node, each in moves.items()}
        )

    def _standing_for(self, node: Node[State]) -> Node[State]:
        while node.is_skipped:
            node = self.steps(node)[0].target
        return node

    def _identities(self, node: Node[State]) -> Iterator[Hashable]:
        boundary = self._boundary
        match node.key:
            case Configuration() as configuration:
                yield system_part(configuration, boundary)
            case MidEvent(due, Configuration() as target, Configuration() as source, EventLabel() as event):
                if found := unfinished(event, [message.label for run in due for message in run], boundary):
                    yield system_part(source, boundary), found.progress
                    if found.unsent is not None:
                        yield system_part(target, boundary, found.unsent)

    def _weigh(self, key: State | MidEvent[State]) -> int:
        return _NODE_WEIGHT + (sum(map(len, key.bags.values())) if isinstance(key, Configuration) else 0)

    def _steps_of(self, node: Node[State], state: State) -> Iterator[Step[State]]:
        try:
            events = list(self._events(node, state))
        except ModelError as error:
            error.trace = self.events_before(node)
            raise
        for successor in events:
            yield from self._steps_in(node, state, successor)

    def _steps_in(self, node: Node[State], source: State, successor: Successor) -> Iterator[Step[State]]:
        """The first steps of one event."""
        event, target, fired = successor
        return self._unfold(node, self._view(event), target, source, event, fired)

    def _events(self, node: Node[State], state: State) -> Iterable[Successor]:
        if not (self._reduction and isinstance(state, Configuration)):
            return (Successor(*each) for each in self._specification.firings(state))
        if reading := self._reduction.prompt_reading(state):
            node.is_skipped = node.is_reduced = True
            return [Successor(reading.label, state.after(reading.effect), reading.transition_names)]
        for events in self._persistent_sets(state):
            successors = [self._successor(state, event) for event in events]
            if not self._closes_cycle(node, successors):
                node.is_reduced = True
                return successors
        return self._ticked(state, self.ticking) if self.ticking else self._successors(state)

    def _persistent_sets(self, state: Configuration) -> Iterable[list[ModelEvent]]:
        if not (self._one_order and self._reduction):
            return ()
        return self._one_order.choices(state, self._reduction.recall, self._is_unlisted(state))

    def _is_unlisted(self, state: Configuration) -> Unlisted | None:
        """Which firings may be in events that the model's own rules do not give."""
        return None

    def _closes_cycle(self, node: Node[State], successors: list[Successor]) -> bool:
        """Whether reduced nodes lead back to this one. The events that they leave out would never come."""

        def targets(at: Node[State]) -> Iterator[Node[State]]:
            assert self._reduction and isinstance(at.key, Configuration)
            is_reduced = at.is_reduced or (at.steps is None and self._reduction.prompt_reading(at.key))
            return (step.target for step in (self.steps(at) if is_reduced else ()))

        return node in reachable([self.node(each.target, (node, each.event)) for each in successors], targets)

    def _ticked(self, state: Configuration, ticking: Ticking) -> Iterator[Successor]:
        assert self._reduction
        assert self._specification.model
        for event, target in self._reduction.recall.successors(state):
            label = ticking.checked(event).label
            yield Successor(label, self._reduction.reduced(target, event), event.transition_names)
        for event in events_of_time(self._specification.model, state, ticking):
            yield Successor(event.label, state.after(event.effect))

    def put_tick_for_lock(self, outputs: Kernels[State, Tag]) -> None:
        """In an after-set in which a timer runs. Its quiescent states with no timer stay as they are."""
        resting = {member: None for member in outputs.pop(LOCK, ()) if not self._is_timed(member[0])}
        if tick := next((label for label in outputs if isinstance(label, Wait)), None):
            outputs[tick].update(resting)
        elif resting:
            outputs[LOCK] = resting

    def _is_timed(self, node: Node[State]) -> bool:
        return any(
            isinstance(step.event, EventLabel) and step.event.replaces_lock for step in self.steps(node)
        )

    def _successors(self, state: Configuration) -> Iterator[Successor]:
        assert self._reduction
        return (self._successor(state, event) for event in self._reduction.recall.all_events(state))

    def _successor(self, source: Configuration, event: ModelEvent) -> Successor:
        return Successor(event.label, self._target(source, event), event.transition_names)

    def _target(self, source: Configuration, event: ModelEvent) -> Configuration:
        assert self._reduction
        return self._reduction.reduced(source.after(event.effect), event)

    def events_before(self, node: Node[State]) -> list[str]:
        events = []
        while node.origin:
            node, event = node.origin
            if event is not None:
                events.append(str(event))
        if node.key != self.start:
            events.append("// the events before these were too many to keep")
        return events[::-1]

    def _view(self, event: Event) -> EventView:
        view = self._views.get(event)
        if view is None:
            view = self._specification.view_of(event)
            if self.ticking and isinstance(event, EventLabel) and event.is_wait:
                view = view._replace(lazy=True)  # So that it does not count against quiescence.
            self._warned = self._warned or self._specification.warn_of_directions([event])
            for action in (
                event.actions if self.creates and view.runs and isinstance(event, EventLabel) else ()
            ):
                refs = mentioned((action.actor, action.other, action.arguments))
                self.created.update(ref.name for ref in refs if ref.created)
            for run in view.runs:
                for message in run:
                    require_unreserved(message.label)
                note_directions(run, self.directions)
            self._has_later_input |= view.has_later_input
            self._views[event] = view
        return view
