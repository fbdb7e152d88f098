"""A model's system objects without their environment: any input may come, and every output leaves.

The rules of `rpoo.semantics` run once for each combination of the objects' states that they read.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from rpoo._support.errors import LimitError, ModelError, ValueTooLargeError
from rpoo.language.model import Model
from rpoo.language.values import ANY, Member, Ref, Value, holds_any, mentioned
from rpoo.mutation.inputs import substituted
from rpoo.semantics.configuration import Bag, Configuration, PendingMessage, Slot
from rpoo.semantics.decision_trees import DecisionTrees
from rpoo.semantics.events import Event, fire
from rpoo.semantics.independence.stubborn import Independence
from rpoo.semantics.labels import Action, EventLabel
from rpoo.semantics.objects import Draft, initial_configuration
from rpoo.semantics.passing import wait
from rpoo.semantics.possibilities import Way, each_way
from rpoo.semantics.ticks import expiries, is_overdue
from rpoo.semantics.timers import Timer, running
from rpoo.specification.boundary import Boundary, EventView


class Part:
    """One object's state. There is one for each, so they compare by identity."""

    def __init__(self, bags: dict[Slot, Bag]) -> None:
        self.bags, self.alone = bags, Configuration(bags)
        self.life = next((next(iter(bag)) for slot, bag in bags.items() if slot.kind == "life"), None)
        self.timers = [timer for _, timer, _ in running(self.alone)]


_ABSENT = Part({})


class State(NamedTuple):
    objects: tuple[Ref, ...]
    """In the order of their names."""
    parts: tuple[Part, ...]
    reserved: frozenset[str]
    """The names that the tester still knows, which `new` leaves alone."""
    ahead: int = 0
    """The milliseconds of a wait that have still to pass."""


Move = tuple[EventView, State | None]
"""An event's outputs, and its target, which is None for a model error."""


class _Outcome:
    def __init__(self, view: EventView, event: Event) -> None:
        self.view, self.event = view, event
        self.effect = effect = event.effect
        self.is_visible = bool(view.runs) or view.lazy
        self.owners = {slot.owner: None for slot in effect.added} | {a: None for a, _ in effect.links}
        self.after: dict[tuple[Ref, Part], Part] = {}


_Question = tuple[str, Ref]


class _Reader:
    """A state as the rules read it. It notes what they ask."""

    def __init__(self, state: State) -> None:
        self.parts = dict(zip(state.objects, state.parts, strict=True))
        self.reserved = state.reserved
        self.asked: dict[_Question, None] = {}

    def answer(self, question: _Question) -> Hashable:
        kind, ref = question
        if kind == "name":
            return ref.name in self.reserved or any(part.alone.mentions(ref) for part in self.parts.values())
        part = self.parts.get(ref, _ABSENT)
        return part.life if kind == "life" else part

    def bag(self, slot: Slot) -> Bag:
        self.asked["life" if slot.kind == "life" else "part", slot.owner] = None
        return self.parts.get(slot.owner, _ABSENT).bags.get(slot, {})

    def mentions(self, ref: Ref) -> bool:
        self.asked["name", ref] = None
        return bool(self.answer(("name", ref)))


class OpenSystem:
    def __init__(self, model: Model, tick: int = 0, *, is_reduced: bool = False) -> None:
        self.is_reduced = is_reduced and not model.is_timed
        """Whether it has `persistent_sets`."""
        self._independence = Independence(model, is_open=True) if self.is_reduced else None
        self._tick = self.divisor = tick
        """The longest tick that fits the given one, and all the timers that were started so far."""
        self._older: dict[tuple[Part, int], Part] = {}
        self._boundary = Boundary.of(model)
        self._environment = self._boundary.environment
        bare = {name: replace(model.classes[name], places=(), ordered=False) for name in self._environment}
        self._model = replace(model, classes={**model.classes, **bare})
        self._parts: dict[Hashable, Part] = {frozenset(): _ABSENT}
        self._trees: DecisionTrees[_Question, _Outcome | None] = DecisionTrees()
        first = initial_configuration(self._model)
        parts = {ref: self._part(ref, first) for ref in first.objects}
        self.start = _state(parts, frozenset())

    def own_events(self, state: State) -> Iterator[Move]:
        """Within a wait, time passes if nothing else must happen."""
        reader, is_busy = _Reader(state), False
        for ref, part in zip(state.objects, state.parts, strict=True):
            if ref.class_name not in self._environment:
                outcomes = self._outcomes(ref, reader)
                if part.timers:
                    outcomes = [*outcomes, *map(_silent, expiries(part.alone))]
                for outcome in outcomes:
                    is_busy = is_busy or not (outcome and outcome.view.lazy)
                    yield self._move(state, reader, outcome)
        if state.ahead and not is_busy and (later := self.waiting(state, 0)):
            yield EventView(()), later

    def persistent_sets(self, state: State) -> Iterator[list[Move]]:
        """Internal events that may stand for all others, and for the inputs. The fewest come first."""
        if not self._independence:
            return
        reader = _Reader(state)
        starters = (ref for ref in state.objects if ref.class_name not in self._environment)
        outcomes = [outcome for ref in starters for outcome in self._outcomes(ref, reader)]
        by_event = {id(each.event): each for each in outcomes if each}
        if None in outcomes or all(each.is_visible for each in by_event.values()):
            return
        configuration = Configuration({slot: bag for part in state.parts for slot, bag in part.bags.items()})
        events = [each.event for each in by_event.values()]
        for chosen in self._independence.persistent_sets(
            configuration, events, lambda event: by_event[id(event)].is_visible
        ):
            yield [self._move(state, reader, by_event[id(event)]) for event in chosen]

    def waiting(self, state: State, milliseconds: int) -> State | None:
        """After the first part of a wait, which ends at a tick or at a timer's bound. None if one is due."""
        if any(is_overdue(part.alone) for part in state.parts if part.timers):
            return None
        ahead = state.ahead + milliseconds
        bounds = [bound for part in state.parts for timer in part.timers for bound in timer[1:3] if bound]
        tick = self._tick or 1
        step = min(ahead, ahead % tick or tick, *bounds) if bounds else ahead
        for ref, part in zip(state.objects, state.parts, strict=True):
            if part.timers and (part, step) not in self._older:
                self._older[part, step] = self._part(ref, part.alone.after(wait(part.alone, step).effect))
        parts = tuple(self._older.get((part, step), part) for part in state.parts)
        return state._replace(parts=parts, ahead=ahead - step)

    def deliveries(self, state: State, inputs: tuple[Action, ...]) -> list[Move]:
        """How the system can take these inputs in one event. A call needs a transition that takes it."""
        reader = _Reader(state)
        return [self._move(state, reader, outcome) for outcome in self._outcomes(inputs, reader)]

    def _outcomes(self, cause: Ref | tuple[Action, ...], reader: _Reader) -> list[_Outcome | None]:
        """With None for a model error."""
        if (outcomes := self._trees.find(cause, reader.answer)) is None:
            rule = partial(self._start, cause) if isinstance(cause, Ref) else partial(self._deliver, cause)
            reader.asked = {}
            outcomes = list(self._learn(rule, reader))
            self._trees.keep(cause, reader.asked, reader.answer, outcomes)
        return outcomes

    def _learn(self, rule: Callable[[Way], Event], reader: _Reader) -> Iterator[_Outcome | None]:
        for found in each_way(rule, reader, []):
            if isinstance(found, ValueTooLargeError):
                raise LimitError(found.diagnostics[0].message)
            if isinstance(found, ModelError):
                yield None
            elif isinstance(found, Event):
                for _, timer, _ in found.effect.started:
                    self.divisor = math.gcd(self.divisor, *cast(Timer, timer)[1:3])
                # Lanes interleave in any way. Sorted, those of different events give the same nodes.
                actions = (_filled_in(a) if holds_any(a.arguments) else a for a in found.label.actions)
                crossing = self._boundary.crossing(EventLabel(tuple(actions)))
                outputs = tuple(sorted(crossing, key=lambda each: each.connection or str(each.label)))
                yield _Outcome(EventView((outputs,) if outputs else (), lazy=found.label.lazy), found)

    def _start(self, starter: Ref, way: Way) -> Event:
        return fire(Draft(self._model, way), [(starter, None)], absent=self._environment)

    def _deliver(self, inputs: tuple[Action, ...], way: Way) -> Event:
        draft, calls = _Delivery(self._model, way), []
        for action in inputs:
            kind, sender, receiver, name, arguments = substituted(action, self._own)
            draft.introduce(
                ref for ref in mentioned((sender, arguments)) if ref.class_name in self._environment
            )
            message = PendingMessage(sender, receiver, name, arguments)
            draft.effect.links[sender, receiver] = draft.is_live(receiver)
            if kind == "call":
                calls.append(message)
            draft.send(message, synchronous=kind == "call")
        return fire(draft, [(call.receiver, call) for call in reversed(calls)], absent=self._environment)

    def _own(self, value: Value) -> Value:
        """Each model that is loaded has enum members of its own."""
        return self._model.constants[value.name] if isinstance(value, Member) else value

    def _move(self, state: State, reader: _Reader, outcome: _Outcome | None) -> Move:
        if outcome is None:
            return EventView(()), None
        parts = dict(reader.parts)
        for ref in parts | outcome.owners if outcome.effect.ended else outcome.owners:
            before = parts.get(ref, _ABSENT)
            if (after := outcome.after.get((ref, before))) is None:
                after = outcome.after[ref, before] = self._part(ref, before.alone.after(outcome.effect))
            parts[ref] = after
        if len(parts) == len(state.parts) and not outcome.effect.ended:
            return outcome.view, State(state.objects, tuple(parts.values()), state.reserved, state.ahead)
        return outcome.view, _state(parts, state.reserved, state.ahead)

    def _part(self, ref: Ref, configuration: Configuration) -> Part:
        """Of an environment object only its life is kept, so that the system can have a link to it."""
        bags = {slot: bag for slot, bag in configuration.bags.items() if slot.owner is ref}
        if ref.class_name in self._environment:
            no_arguments: dict[Value, int] = {(): 1}
            bags = {slot: no_arguments for slot in bags if slot.kind == "life"}
        key = frozenset(Configuration(bags).facts())
        return self._parts.get(key) or self._parts.setdefault(key, Part(bags))


class _Delivery(Draft):
    """An event that the tester starts. It may name objects of its own that the system has not met."""

    def introduce(self, refs: Iterable[Ref]) -> None:
        for ref in refs:
            if not self.is_live(ref):
                self._created[ref] = {Slot(ref, "life"): {(): 1}}
                self.effect.add(Slot(ref, "life"), ())


def _silent(event: Event) -> _Outcome:
    return _Outcome(EventView((), lazy=event.label.lazy), event)


def _filled_in(action: Action) -> Action:
    """A real system has some value where its model says `_`."""
    return substituted(action, lambda value: 0 if value is ANY else value)


def _state(parts: dict[Ref, Part], reserved: frozenset[str], ahead: int = 0) -> State:
    objects = tuple(sorted((ref for ref in parts if parts[ref].life is not None), key=lambda ref: ref.name))
    return State(objects, tuple(parts[ref] for ref in objects), reserved, ahead)
