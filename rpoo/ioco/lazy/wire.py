"""The view for verdicts, in which inputs reach the system one at a time.

A real system cannot know where an event of the tester ends. So beside the event as it is written, this view
has the same event with its asynchronous inputs *unsent*. While an input is unsent, the tester starts no other
event, and the system's objects may do all that they can, or wait.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from rpoo.ioco.lazy.graph import MidEvent, Node, Step
from rpoo.ioco.lazy.view import Inputs, LazyView, Successor
from rpoo.language.values import system_ref
from rpoo.messages.message import Label
from rpoo.purposes.purpose import Event
from rpoo.semantics.configuration import Configuration, Effect, Slot
from rpoo.semantics.events import Event as ModelEvent
from rpoo.semantics.labels import Action, EventLabel
from rpoo.specification.boundary import Split
from rpoo.specification.kinds import State

WIRE = system_ref("", "")
"""The owner of the inputs that are in no mailbox yet. In a configuration, they keep their names in use."""
_UNSENT = Slot(WIRE, "wire", "unsent")


class WireView(LazyView):
    has_ticks = False
    is_partial = False
    """Whether an event was met that this view cannot take apart, as for its synchronous inputs."""

    def partly_refused(
        self, nodes: Sequence[Node[State]], *, trusts_lazy: bool = True, inputs: Inputs | None = None
    ) -> frozenset[Label]:
        """An unsent input is never refused. It can only cross the outputs that are due."""
        nodes = [node for node in nodes if not (isinstance(node.key, MidEvent) and has_unsent(node))]
        return super().partly_refused(nodes, trusts_lazy=trusts_lazy, inputs=inputs)

    def _steps_of(self, node: Node[State], state: State) -> Iterator[Step[State]]:
        yield from super()._steps_of(node, state)
        if isinstance(state, Configuration) and (inputs := unsent(state)) and not node.is_skipped:
            yield from self._sending(node, state, inputs, None)

    def _persistent_sets(self, state: Configuration) -> Iterable[list[ModelEvent]]:
        """While an input is unsent, no event must happen."""
        return () if unsent(state) else super()._persistent_sets(state)

    def _steps_in(self, node: Node[State], source: State, successor: Successor) -> Iterator[Step[State]]:
        event, target, fired = successor
        view = self._view(event)
        if isinstance(source, Configuration) and unsent(source):
            if view.runs and view.runs[0][0].is_input:
                return
            view = view._replace(lazy=True)
        yield from self._unfold(node, view, target, source, event, fired)
        may_split = view.has_later_input or self._boundary.is_adjusted
        if may_split and isinstance(event, EventLabel) and isinstance(target, Configuration):
            split = self._boundary.split(event)
            self.is_partial |= not split.is_whole
            if split.later:
                for action in split.later:
                    target = target.without_last(action.pending)
                for step in self._holding(node, event, split, target, lazy=view.lazy):
                    yield step._replace(fired=fired)

    def _holding(
        self, node: Node[State], event: EventLabel, split: Split, target: Configuration, *, lazy: bool
    ) -> Iterator[Step[State]]:
        """The first steps of an event whose `later` inputs are not in its `target`."""
        target = _with_unsent(target, (*unsent(target), *split.later))
        if split.shown:
            return self._unfold(node, self._view(EventLabel(split.shown, lazy)), target, None, event)
        return self._sending(node, target, split.later, event)

    def _sending(
        self, node: Node[State], state: Configuration, choices: Sequence[Action], event: Event | None
    ) -> Iterator[Step[State]]:
        inputs = unsent(state)
        for at, action in enumerate(inputs):
            is_ordered = action.other.class_name in self._boundary.ordered
            is_behind = is_ordered and any(each.pending.queue == action.pending.queue for each in inputs[:at])
            if self._boundary.connection(action):
                is_behind = any(each.actor is action.actor for each in inputs[:at])
            if action in choices and not is_behind:
                yield from self._arriving(
                    node, _with_unsent(state, inputs[:at] + inputs[at + 1 :]), action, event
                )

    def _arriving(
        self, node: Node[State], state: Configuration, action: Action, event: Event | None
    ) -> Iterator[Step[State]]:
        target = state.with_last(action.pending, ordered=action.other.class_name in self._boundary.ordered)
        return self._unfold(node, self._view(EventLabel((action,))), target, None, event)


def unsent(configuration: Configuration) -> tuple[Action, ...]:
    bag = configuration.bags.get(_UNSENT)
    return cast("tuple[Action, ...]", next(iter(bag))) if bag else ()


def has_unsent(node: Node[State]) -> bool:
    state = node.key.target if isinstance(node.key, MidEvent) else node.key
    return isinstance(state, Configuration) and _UNSENT in state.bags


def is_input_due(node: Node[State]) -> bool:
    """Whether the tester has begun an event, and may send its next input."""
    return node.key.due[0][0].is_input if isinstance(node.key, MidEvent) else has_unsent(node)


def _with_unsent(configuration: Configuration, inputs: tuple[Action, ...]) -> Configuration:
    return configuration.after(Effect({_UNSENT: {inputs: 1} if inputs else {}}, emptied=[_UNSENT]))
