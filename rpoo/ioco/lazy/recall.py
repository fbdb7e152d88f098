"""Remembers the events that an object can start, by the slots that the rules read to find them.

The states of an after-set mostly differ in a few slots, and most events depend on none of those.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cache, partial

from rpoo._support.errors import ModelError
from rpoo.ioco.lazy.starts import InputStarts
from rpoo.language.model import ANY_MESSAGE, Model, Receive, Transition
from rpoo.language.values import Ref
from rpoo.semantics.configuration import Bag, Configuration, Slot
from rpoo.semantics.decision_trees import DecisionTrees
from rpoo.semantics.events import Event, start_event
from rpoo.semantics.possibilities import Impossible, Readable, each_way
from rpoo.semantics.selection import Selection

_KEPT_WEIGHT = 200_000
"""In tokens and pending messages. At this weight it forgets all."""
_EVENT_WEIGHT = 20
_ANSWER_WEIGHT = 4

_Question = Slot | Ref
"""What a slot holds, or whether an object is mentioned."""


class Recall:
    def __init__(
        self,
        model: Model,
        start: Callable[..., Event] | None = None,
        inputs: InputStarts | None = None,
    ) -> None:
        """`start` stands in for `start_event`. The sending transitions of `inputs` are to start no events."""
        self._model = model
        self._start = start or partial(start_event, model)
        self._inputs = inputs
        self._waking = Selection(self._wakes)
        self._wakers = cache(self._find_wakers)
        self._trees: DecisionTrees[_Question, Event] = DecisionTrees()
        self._weight = 0
        self._needs = cache(self._find_needs)
        self.is_keeping = False
        """Where after-sets are small, few events come again, and to keep them only costs time."""

    def successors(self, configuration: Configuration) -> Iterator[tuple[Event, Configuration]]:
        """The same as in the semantics, in the same order."""
        return ((event, configuration.after(event.effect)) for event in self.all_events(configuration))

    def all_events(self, configuration: Configuration) -> Iterator[Event]:
        """It passes over the objects that wait for a message or a token, which are most of a crowd."""
        for starter in (
            self._waking.owners(configuration) if configuration.is_large else configuration.objects
        ):
            yield from self.events(configuration, starter)

    def events(self, configuration: Configuration, starter: Ref) -> Iterator[Event]:
        watched, events = _Watched(configuration) if self.is_keeping else None, []
        if watched and (known := self._trees.find(starter, partial(_answer, configuration))) is not None:
            yield from known
            return
        for outcome in self._attempts(watched or configuration, starter):
            if isinstance(outcome, ModelError):
                raise outcome
            if isinstance(outcome, Event):
                events.append(outcome)
                yield outcome
        if watched:
            self._keep(starter, watched, events)

    def _attempts(self, configuration: Readable, starter: Ref) -> Iterator[Event | Impossible | ModelError]:
        """Most transitions wait for a message that is not there, which is quicker to see than to try.

        So a model error in the weight of such a transition's `take` is not met here.
        """
        bag = configuration.bags.get if isinstance(configuration, Configuration) else configuration.bag
        left_out = self._inputs.sending(configuration, starter) if self._inputs else ()
        for transition, each_of, one_of in self._needs(starter):
            if transition.name in left_out or not all(map(bag, each_of)):
                continue
            if not one_of or any(map(bag, one_of)):
                yield from each_way(partial(self._start, starter, first=transition), configuration)

    def _find_needs(self, owner: Ref) -> list[tuple[Transition, list[Slot], list[Slot]]]:
        transitions = self._model.classes[owner.class_name].transitions
        return [(each, *_mailboxes(owner, each)) for each in transitions]

    def _wakes(self, configuration: Configuration, slot: Slot) -> bool:
        if slot.kind not in ("life", "place", "mailbox"):
            return False
        left_out = self._inputs.always_sending(configuration, slot.owner) if self._inputs else frozenset()
        return slot in self._wakers(slot.owner, left_out)

    def _find_wakers(self, owner: Ref, left_out: frozenset[str]) -> set[Slot]:
        """It can start an event only while one of these slots has something in it."""
        wakers = set()
        for transition, each_of, one_of in self._needs(owner):
            if transition.name not in left_out:
                places = [
                    Slot(owner, "place", arc.place) for arc in transition.takes[:1] if not arc.has_weight
                ]
                wakers.update(each_of[:1] or one_of or places or [Slot(owner, "life")])
        return wakers

    def _keep(self, starter: Ref, watched: _Watched, events: list[Event]) -> None:
        if self._weight > _KEPT_WEIGHT:
            self._trees, self._weight = DecisionTrees(), 0
        added = self._trees.keep(starter, watched.questions, partial(_answer, watched.configuration), events)
        self._weight += sum(_ANSWER_WEIGHT + (len(key) if isinstance(key, tuple) else 0) for key in added)
        self._weight += _EVENT_WEIGHT * (1 + len(events))


class _Watched:
    """A configuration that notes what it is asked, in order."""

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.questions: dict[_Question, None] = {}

    def bag(self, slot: Slot) -> Bag:
        self.questions[slot] = None
        return self.configuration.bag(slot)

    def mentions(self, ref: Ref) -> bool:
        self.questions[ref] = None
        return self.configuration.mentions(ref)


def _mailboxes(owner: Ref, transition: Transition) -> tuple[list[Slot], list[Slot]]:
    """Those that it needs all of, and for `?*` those that it needs one of."""
    receives = [each for each in transition.actions if isinstance(each, Receive)]
    return (
        [
            Slot(owner, "mailbox", each.message, each.arity)
            for each in receives
            if each.message != ANY_MESSAGE
        ],
        [Slot(owner, "mailbox", *kind) for each in receives for kind in each.any_of],
    )


def _answer(configuration: Configuration, question: _Question) -> Hashable:
    if isinstance(question, Slot):
        return tuple(configuration.bag(question).items())
    return configuration.mentions(question)
