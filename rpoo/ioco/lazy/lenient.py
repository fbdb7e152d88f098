"""A view that tells whether a surprise may be no fault of the system.

In it, a state that cannot take an input, even after internal events that are not lazy, may ignore it.
In a model, the environment fires without the system, so each synchronous input arrives alone. If it cannot be
taken, it may also wait in its receiver's mailbox, as an asynchronous one does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import cast

from rpoo._support.errors import ModelError, Span
from rpoo.graphs.search import reachable
from rpoo.ioco.lazy.graph import Node, Step
from rpoo.ioco.lazy.view import LazyView, Successor
from rpoo.ioco.lazy.wire import WireView
from rpoo.language.model import Model, Send
from rpoo.language.values import Ref
from rpoo.purposes.purpose import Event
from rpoo.semantics.configuration import Configuration, PendingMessage
from rpoo.semantics.events import fire
from rpoo.semantics.independence.stubborn import Unlisted
from rpoo.semantics.labels import Action, EventLabel
from rpoo.semantics.objects import Draft
from rpoo.semantics.possibilities import Impossible, Way, each_way
from rpoo.specification.boundary import Split
from rpoo.specification.kinds import State

_MOST_SEARCHED = 1_000
"""States. If none of so many takes an input, it may be ignored, which errs towards INCONCLUSIVE."""


class LenientPlainView(LazyView):
    """Of a transition system or a plain net."""

    def _steps_of(self, node: Node[State], state: State) -> Iterator[Step[State]]:
        yield from super()._steps_of(node, state)
        successors = self._specification.successors
        near = _near(state, lambda at: (to for event, to in successors(at) if not self._view(event).runs))
        taken = {self._view(event) for each in near for event, _ in successors(each)}
        for view in dict.fromkeys(map(self._view, self._specification.known_events)):
            if view.runs and view.runs[0][0].is_input and view not in taken:
                yield from self._unfold(node, view, state)


class LenientModelView(WireView):
    def _steps_in(self, node: Node[State], source: State, successor: Successor) -> Iterator[Step[State]]:
        event, target, fired = successor
        assert isinstance(event, EventLabel) and isinstance(target, Configuration)
        if (split := self._split(event)).later:
            steps = self._holding(node, event, split, target, lazy=event.lazy)
            return (step._replace(fired=fired) for step in steps)
        return self._unfold(node, self._view(event), target, fired=fired)

    def _successors(self, state: Configuration) -> Iterator[Successor]:
        for starter in state.objects:
            yield from self._fired(state, starter, None)

    def _is_unlisted(self, state: Configuration) -> Unlisted:
        return lambda actor, transition: (
            actor.class_name in self._boundary.environment
            and any(isinstance(action, Send) for action in transition.actions)
        )

    def _arriving(
        self, node: Node[State], state: Configuration, action: Action, event: Event | None
    ) -> Iterator[Step[State]]:
        if action.kind == "send":
            yield from super()._arriving(node, state, action, event)
            return
        alone = self._view(EventLabel((action,)))
        for answer, target, _ in self._fired(state, action.other, action.pending):
            assert isinstance(answer, EventLabel) and isinstance(target, Configuration)
            outputs, inputs, _ = self._split(answer)
            yield from self._holding(node, answer, Split((action, *outputs), inputs), target, lazy=False)
        near = cast(Iterable[Configuration], _near(state, self._internal_targets))
        if not any(self._fired(each, action.other, action.pending) for each in near):
            yield from self._unfold(node, alone, state)
            yield from super()._arriving(node, state, action, event)

    def _split(self, event: EventLabel) -> Split:
        inputs = tuple(filter(self._boundary.is_incoming, event.actions))
        return Split(tuple(a for a in event.actions if self._boundary.crosses(a) and a not in inputs), inputs)

    def _internal_targets(self, state: State) -> Iterator[State]:
        assert isinstance(state, Configuration)
        views = ((self._view(event), to) for event, to, _ in self._successors(state))
        return (to for view, to in views if not (view.lazy or view.runs))

    def _fired(self, state: Configuration, actor: Ref, call: PendingMessage | None) -> list[Successor]:
        model, reduction = self._specification.model, self._reduction
        assert model and reduction

        def rule(way: Way) -> Successor:
            draft = _DetachedDraft(model, way, call)
            event = fire(draft, [(actor, call)])
            inputs = iter(draft.inputs)
            actions = (next(inputs) if self._boundary.is_incoming(a) else a for a in event.label.actions)
            target = reduction.reduced(state.after(event.effect), event)
            return Successor(EventLabel(tuple(actions), event.label.lazy), target, event.transition_names)

        return [each for each in each_way(rule, state) if not isinstance(each, Impossible | ModelError)]


class _DetachedDraft(Draft):
    """Its inputs have no effect. It may begin with a `call` that no firing has sent."""

    def __init__(self, model: Model, way: Way, call: PendingMessage | None) -> None:
        super().__init__(model, way)
        self.inputs: list[Action] = []
        if call and (queues := self._queues_for(call)):
            queues.send(call, synchronous=True)

    def send(self, message: PendingMessage, *, synchronous: bool, span: Span | None = None) -> Action:
        sender, receiver = (self.model.classes[ref.class_name] for ref in message[:2])
        if receiver.environment or not sender.environment:
            return super().send(message, synchronous=synchronous, span=span)
        self.inputs.append(Action("call" if synchronous else "send", *message))
        return Action("send", *message)


def _near(state: State, internal_targets: Callable[[State], Iterable[State]]) -> Iterator[State]:
    return islice(reachable([state], internal_targets), _MOST_SEARCHED)
