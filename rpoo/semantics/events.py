"""The net level: how transitions fire, and how firings make up an event."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple, cast

from rpoo._support.errors import ModelError
from rpoo.language.model import (
    ANY_MESSAGE,
    Choose,
    Class,
    Create,
    Empty,
    End,
    Let,
    Model,
    Pattern,
    Receive,
    Scope,
    Send,
    Take,
    Transition,
    Unlink,
    When,
)
from rpoo.language.values import BLACK, List, Ref, Value, sort_key
from rpoo.semantics.configuration import Configuration, Effect, PendingMessage, Slot, as_message
from rpoo.semantics.labels import Action, EventLabel
from rpoo.semantics.objects import Blocked, Draft, scope_of
from rpoo.semantics.possibilities import Impossible, Readable, Way, each_way
from rpoo.semantics.showing import require_shown
from rpoo.semantics.timers import Timer, claim, timer_slot


class Event(NamedTuple):
    label: EventLabel
    effect: Effect
    transitions: list[tuple[Ref, Transition]]
    """Who fired what, in the order of the label."""
    scopes: Sequence[Scope] = ()
    """The variables of each of those firings."""
    used: Collection[tuple[Slot, Value]] = ()
    """The tokens and messages that they took or read."""
    untold: frozenset[str] | None = None
    """Of an outline (see `open_choices`): the names of the messages that its label may lack."""

    @property
    def transition_names(self) -> frozenset[str]:
        return frozenset(f"{actor.class_name}.{transition.name}" for actor, transition in self.transitions)


def successors(model: Model, configuration: Configuration) -> Iterator[tuple[Event, Configuration]]:
    """Every possible event, with its result. Two of them may have the same label and result."""
    for starter in configuration.objects:
        for outcome in attempts(model, configuration, starter):
            if isinstance(outcome, ModelError):
                raise outcome
            if isinstance(outcome, Event):
                yield outcome, configuration.after(outcome.effect)


def attempts(
    model: Model, configuration: Readable, starter: Ref
) -> Iterator[Event | Impossible | ModelError]:
    """How each way of starting an event with this object ends."""
    return each_way(partial(start_event, model, starter), configuration, [])


def start_event(model: Model, starter: Ref, way: Way, first: Transition | None = None) -> Event:
    """One event that `starter` starts, by `first` if it is given. Raises `Blocked` if there is none."""
    return fire(Draft(model, way), [(starter, None)], first)


def fire(
    draft: Draft,
    due: list[tuple[Ref, PendingMessage | None]],
    first: Transition | None = None,
    absent: Container[str] = (),
    firing_type: type[Firing] | None = None,
) -> Event:
    """Fires the objects in `due` from the last, each on its call if it has one, and those that they call.

    A call to an object of an `absent` class leaves the model, and causes no firing.
    """
    firings: dict[Ref, Firing] = {}
    try:
        while due:
            actor, call = due.pop()
            if actor.class_name in absent:
                continue
            if call and actor in firings:
                raise Blocked(call.sender, "turn", actor.name)
            firing = firings[actor] = (firing_type or Firing)(draft, actor, call, None if call else first)
            firing.run()
            due.extend((message.receiver, message) for message in reversed(firing.calls))
    except Blocked as blocked:
        blocked.transitions, blocked.actions = _fired(firings), _actions(firings)
        blocked.met = firing.met if firings else 0
        raise
    lazy = False
    for firing in firings.values():
        firing.put()
        lazy |= firing.transition.lazy and not firing.call
    label = EventLabel(tuple(_actions(firings)), lazy)
    scopes = [firing.scope for firing in firings.values()]
    return Event(label, draft.finish(), _fired(firings), scopes, draft.served)


def _fired(firings: dict[Ref, Firing]) -> list[tuple[Ref, Transition]]:
    return [(actor, firing.transition) for actor, firing in firings.items()]


def _actions(firings: dict[Ref, Firing]) -> list[Action]:
    return [
        action
        for firing in firings.values()
        for at in sorted(firing.actions)
        for action in firing.actions[at]
    ]


class Firing:
    """One object fires one transition, of its own accord or because of a synchronous `call`."""

    def __init__(
        self, draft: Draft, actor: Ref, call: PendingMessage | None, given: Transition | None
    ) -> None:
        self.draft = draft
        self.actor = actor
        self.call = call
        self.calls: list[PendingMessage] = []
        self.actions: dict[int, list[Action]] = {}
        """What each action of the transition has done, by its position."""
        self.met = 0
        """How many of its needs it has got past."""
        cls = draft.model.classes[actor.class_name]
        self.scope = scope_of(actor, cls, draft.arguments(actor))
        entry = (given, -1) if given else draft.way.either(lambda: _entries(cls, call))
        if entry is None:
            raise Blocked(actor, "receiver", call.name if call else "")
        self.transition, self.call_taken_at = entry

    def run(self) -> None:
        self._match_tokens()
        if self.transition.fewer or self.transition.resets:
            self._count_tokens()
        for at, action in enumerate(self.transition.actions):
            if isinstance(action, Receive):
                self._receive(at, action)
                self.met += 1
        for condition in self.transition.conditions:
            self._decide(condition)
            self.met += 1
        for empty in self.transition.empties:
            if self._has_match(empty):
                raise Blocked(self.actor, "absence", empty.place, empty.span)
            self.met += 1
        for at, action in enumerate(self.transition.actions):
            if isinstance(action, Send):
                self._send_all(action, self.actions.setdefault(at, []))
                self.met += 1
            elif not isinstance(action, Receive):
                self.actions[at] = self._acts(action)
        if not (self.call or any(self.actions.values())):
            step = self.transition.label or self.transition.name
            if self.transition.binding:
                step += self.transition.binding(self.scope)
            self.actions[0] = [Action("step", self.actor, self.actor, step)]

    def put(self) -> None:
        require_shown(self.draft.model, self.transition, self.actions)
        for arc in self.transition.puts:
            if weight := arc.weight(self.scope):
                value = arc.token(self.scope)
                effect, slot = self.draft.effect, Slot(self.actor, "place", arc.place)
                for token in cast(List, value).items if arc.each else (value,):
                    effect.add(slot, token, weight)
                    if arc.after:
                        timer = Timer(token, *arc.after(self.scope))
                        effect.add(timer_slot(slot, token), timer, weight)
                        effect.started += ((timer_slot(slot, token), timer, arc.span),)

    def _match_tokens(self) -> None:
        for arc in self.transition.takes:
            if not (weight := arc.weight(self.scope)):
                self.met += 1
                continue
            slot = Slot(self.actor, "place", arc.place)
            known = arc.pattern.known(self.scope)
            find = self._any_row if arc.reads_table else self._any_item
            token = find(arc.pattern, slot) if known is None else known
            if (
                token is None
                or not arc.pattern.match(token, self.scope)
                or not self.draft.use(slot, token, weight, picked=known is None)
            ):
                raise Blocked(self.actor, "token", arc.place, arc.span)
            if arc.is_timed:
                self._match_timers(arc, slot, token, weight)
            if arc.consumes:
                self.draft.effect.add(slot, token, -weight)
            self.met += 1
        for empty in self.transition.empties:
            if not empty.pattern and not self.draft.is_empty(Slot(self.actor, "place", empty.place)):
                raise Blocked(self.actor, "emptiness", empty.place, empty.span)
            self.met += 1

    def _any_item(self, pattern: Pattern, slot: Slot) -> Value | None:
        return self.draft.pick(slot)

    def _any_row(self, pattern: Pattern, slot: Slot) -> Value | None:
        """A table has only one contents to learn, while each row that is picked in vain costs a way."""
        rows = self.draft.contents(slot)
        fitting = (row for row in rows if pattern.match(row, dict(self.scope)))
        return self.draft.way.either(lambda: sorted(fitting, key=sort_key))

    def _match_timers(self, arc: Take, slot: Slot, token: Value, weight: int) -> None:
        if (timers := claim(self.draft, slot, token, weight, due=arc.due)) is None:
            raise Blocked(self.actor, "timer" if arc.due else "token", arc.place, arc.span)
        for timer, count in timers.items() if arc.consumes else ():
            self.draft.effect.add(timer_slot(slot, token), timer, -count)

    def _count_tokens(self) -> None:
        for place, count in self.transition.fewer:
            if not count or self.draft.way.holds(Slot(self.actor, "place", place), BLACK, count):
                raise Blocked(self.actor, "emptiness", place, self.transition.span)
        for place in self.transition.resets:
            slot = Slot(self.actor, "place", place)
            self.draft.effect.added.pop(slot, None)
            self.draft.effect.emptied.append(slot)

    def _has_match(self, empty: Empty) -> bool:
        if empty.pattern is None:
            return False
        slot = Slot(self.actor, "place", empty.place)
        if (known := empty.pattern.known(self.scope)) is not None:
            return self.draft.holds(slot, known)
        return any(empty.pattern.match(token, dict(self.scope)) for token in self.draft.contents(slot))

    def _mailbox(self, receive: Receive) -> Slot:
        if receive.message != ANY_MESSAGE:
            return Slot(self.actor, "mailbox", receive.message, receive.arity)
        if (slot := self.draft.way.one_of(self.actor, receive.any_of)) is None:
            raise Blocked(self.actor, "message", receive.message, receive.span)
        return slot

    def _receive(self, at: int, receive: Receive) -> None:
        if self.call and at == self.call_taken_at:
            if not receive.pattern.match(self.call.item, self.scope):
                raise Blocked(self.actor, "receiver", receive.message, receive.span)
            self.draft.require_no_overtaking(self.call, receive.span)
            self.draft.accept(self.call, links_sender=receive.links_sender)
            return
        slot = self._mailbox(receive)
        known = receive.pattern.known(self.scope)
        item = self._any_item(receive.pattern, slot) if known is None else known
        if item is None or not receive.pattern.match(item, self.scope):
            raise Blocked(self.actor, "message", receive.message, receive.span)
        message = as_message(slot, item)
        self.draft.consume(message, picked=known is None, span=receive.span)
        self.actions[at] = [self.draft.accept(message, links_sender=receive.links_sender)]

    def _decide(self, condition: Choose | Let | When) -> None:
        if isinstance(condition, Choose):
            option = self.draft.way.either(lambda: condition.options(self.scope))
            if option is None:
                raise Blocked(self.actor, "option", condition.name, condition.span)
            self.scope[condition.name] = option
        elif isinstance(condition, Let):
            self.scope[condition.name] = condition.value(self.scope)
        elif not condition.holds(self.scope):
            raise Blocked(self.actor, "guard", "", condition.span)

    def _send_all(self, send: Send, done: list[Action]) -> None:
        for scope in send.turns(self.scope) if send.turns else (self.scope,):
            done.append(self._send(send, scope))

    def _send(self, send: Send, scope: Scope) -> Action:
        message = PendingMessage(self.actor, send.receiver(scope), send.message, send.arguments(scope))
        action = self.draft.send(message, synchronous=send.synchronous, span=send.span)
        if action.kind == "call":
            self.calls.append(message)
        return action

    def _acts(self, action: Create | Unlink | End) -> list[Action]:
        if isinstance(action, Create):
            cls = self.draft.model.classes[action.class_name]
            created = self.draft.create(self.actor, cls, action.arguments(self.scope))
            self.scope[action.name] = created.other
            return [created]
        if isinstance(action, Unlink):
            return [self.draft.unlink(self.actor, action.target(self.scope))]
        return [self.draft.end(self.actor)]


def _entries(cls: Class, call: PendingMessage | None) -> Sequence[tuple[Transition, int]]:
    """The transitions that may fire, each with the position of the receive that takes the call."""
    if call is None:
        return [(transition, -1) for transition in cls.transitions]
    return cls.takers(call.name, len(call.arguments))
