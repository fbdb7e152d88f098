"""Firing while the values of open choices are only known as far as messages have shown them.

A value that has not shown yet stays out of the scope. The firing then gives an *outline*, which has all the
messages that the event may have for some value: a guard that reads the value passes, an argument that is
computed from it is `_`, and the value itself is `?`. An outline has no effect.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import prod
from typing import NamedTuple, cast

from rpoo._support.errors import ModelError
from rpoo.graphs.search import reachable
from rpoo.language.domains import Domain, contains, samples
from rpoo.language.model import (
    Choose,
    Create,
    Empty,
    End,
    Let,
    Model,
    Pattern,
    Receive,
    Scope,
    Send,
    Transition,
    Unbound,
    Unlink,
    When,
)
from rpoo.language.values import ANY, Marker, Ref, Value, mentioned, system_ref
from rpoo.messages.message import Message
from rpoo.messages.shown import may_show, shown_value
from rpoo.semantics.configuration import PendingMessage, Slot
from rpoo.semantics.events import Event, Firing, fire
from rpoo.semantics.labels import Action
from rpoo.semantics.objects import Blocked, Draft
from rpoo.semantics.possibilities import Impossible, Way

UNSHOWN = Marker("?")

Guess = Callable[[Sequence[Value], Domain], Sequence[Value]]
"""From a choice's samples and its domain to the values to try."""


def the_samples(given: Sequence[Value], _: Domain) -> Sequence[Value]:
    return given


class Knowledge(NamedTuple):
    """Where open choices get their values from."""

    shown: tuple[Message, ...] = ()
    """The first messages of the event, as the system or the tester wrote them."""
    guess: Guess | None = None
    """For a value that the next message may show."""
    guesses_all: bool = False
    """Whether later values are guessed too, so that there is no outline."""
    most_listed: float = float("inf")
    """An input's `choose x in a..b` with more values than this is taken for an open choice."""
    thin_out: Callable[[Sequence[Value], int], Sequence[Value]] | None = None
    """From the options of an input's listed choice, and the product of those before it, to those to try."""
    absent: frozenset[str] = frozenset()
    """Created objects that the first message does not name. The first transition must be its sender."""


def start_open_event(model: Model, starter: Ref, way: Way, first: Transition, knowledge: Knowledge) -> Event:
    """As `start_event`. The event's `untold` is None unless it is an outline."""
    draft = _OpenDraft(model, way, knowledge)
    try:
        event = fire(draft, [(starter, None)], first, firing_type=_OpenFiring)
    except ModelError:
        if draft.has_assumed:  # What was assumed may be what rules the error out.
            raise Impossible from None
        raise
    return event if draft.untold is None else event._replace(untold=frozenset(draft.untold))


def _may_be(send: Action, real: Message) -> bool:
    is_to_other = not send.other.created and send.other.name != real.receiver
    if send.name != real.name or is_to_other:
        return False
    return send.arguments == real.arguments or bool(may_show(real, (), [send.arguments]))


def _may_omit(send: Send, scope: Scope, objects: frozenset[str]) -> bool:
    """False if this scope tells that its message names one of them."""
    for part in () if send.turns else (send.receiver, *send.each_argument):
        try:
            value = part(scope)
        except ModelError:
            continue
        for ref in (value,) if isinstance(value, Ref) else mentioned(value):
            if ref.name in objects:
                return False
    return True


class _OpenDraft(Draft):
    def __init__(self, model: Model, way: Way, knowledge: Knowledge) -> None:
        super().__init__(model, way)
        self.knowledge = knowledge
        self.crossings = 0
        self.untold: set[str] | None = None
        self.has_assumed = False

    def is_environment(self, ref: Ref) -> bool:
        return self.model.classes[ref.class_name].environment

    def leave_out(self, send: Send) -> None:
        """With all the messages that it may cause in this event."""

        def caused(call: Send) -> list[Send]:
            takers = (
                transition
                for transition in self.model.transitions.values()
                for action in transition.actions
                if isinstance(action, Receive) and action.takes(call.message, len(call.each_argument))
            )
            sends = (action for each in takers for action in each.actions if isinstance(action, Send))
            return list(sends) if call.synchronous else []

        assert self.untold is not None
        self.untold.update(each.message for each in reachable([send], caused))
        self.has_assumed = True


class _OpenFiring(Firing):
    draft: _OpenDraft
    _unknown: tuple[str, ...] = ()
    """The variables that have no value."""
    _unshown: tuple[Choose, ...] = ()

    def put(self) -> None:
        if self.draft.untold is None:
            super().put()

    def _any_item(self, pattern: Pattern, slot: Slot) -> Value | None:
        if self.call or not self.draft.knowledge.absent:
            return super()._any_item(pattern, slot)
        items = self.draft.contents(slot)
        return self.draft.way.either(lambda: list(self._serving(items, pattern.match)))

    def _serving(self, values: Iterable[Value], bind: Callable[[Value, Scope], object]) -> Iterator[Value]:
        """Without those that put an absent object into each send that may be the first message."""
        absent, name = self.draft.knowledge.absent, self.draft.knowledge.shown[0].name
        sends = [each for each in self.transition.actions if isinstance(each, Send) and each.message == name]
        for value in values:
            bind(value, scope := dict(self.scope))
            for send in sends:
                if _may_omit(send, scope, absent):
                    yield value
                    break

    def _decide(self, condition: Choose | Let | When) -> None:
        try:
            if isinstance(condition, Choose):
                self._choose(condition)
            else:
                super()._decide(condition)
        except Unbound:
            if not self._unknown:
                raise
            if isinstance(condition, When):
                self.draft.has_assumed = True
            else:
                self._unknown += (condition.name,)

    def _choose(self, choice: Choose) -> None:
        if self._unknown:  # A question that raises `Unbound` must do so each time, and not only the first.
            self._options(choice)
        if (option := self.draft.way.either(lambda: self._options(choice))) is None:
            raise Blocked(self.actor, "option", choice.name, choice.span)
        if option is UNSHOWN:
            self._unknown, self._unshown = (*self._unknown, choice.name), (*self._unshown, choice)
            self.draft.untold = self.draft.untold or set()
        else:
            self.scope[choice.name] = option

    def _options(self, choice: Choose) -> Sequence[Value]:
        knowledge = self.draft.knowledge
        is_first = not self.call and self.draft.is_environment(self.actor)
        is_whole_input = is_first and bool(choice.sites) and self._is_whole_input()
        if is_whole_input and not knowledge.guess and (value := self._plainly_shown(choice)) is not None:
            return [value]
        given = choice.options(self.scope)
        if knowledge.absent and not (self.call or choice.is_open or isinstance(given, range)):
            given = list(self._serving(given, lambda each, scope: scope.update({choice.name: each})))
        if is_whole_input and knowledge.shown and not choice.is_open:
            return may_show(knowledge.shown[0], choice.sites[0].path, given)
        is_sampled = choice.is_open or (choice.domain and len(given) > knowledge.most_listed)
        if is_whole_input and knowledge.thin_out and not is_sampled:
            before = self.transition.conditions[: self.transition.conditions.index(choice)]
            ways = prod(len(each.options(self.scope)) or 1 for each in before if isinstance(each, Choose))
            return knowledge.thin_out(given, ways)
        if choice.domain is None or not (choice.is_open or is_whole_input):
            return given
        domain = choice.domain(self.scope)
        if not choice.is_open:
            if len(given) <= knowledge.most_listed:
                return given
            given = samples(domain, 2)
        shown = (
            shown_value(message, site.path, domain)
            for site in choice.sites
            for message in knowledge.shown
            if isinstance(send := self.transition.actions[site.action], Send) and message.name == send.message
        )
        options = [each for each in shown if each is not None and (contains(domain, each) or each in given)]
        is_next = self.draft.crossings <= len(knowledge.shown)
        guess = knowledge.guess if is_next or knowledge.guesses_all else None
        if guess:
            options += guess(given, domain)
        # The tester's first values need no outline to be listed, since no output waits for them.
        if not (is_whole_input or knowledge.guesses_all or (guess and is_first)):
            options.append(UNSHOWN)
        return list(dict.fromkeys(options))

    def _plainly_shown(self, choice: Choose) -> Value | None:
        """The value of an open choice, if the transition's one message has shown one from its domain."""
        shown, site = self.draft.knowledge.shown, choice.sites[0]
        send = cast(Send, self.transition.actions[site.action])
        if not (choice.is_open and choice.domain and shown and shown[0].name == send.message):
            return None
        value = shown_value(shown[0], site.path, domain := choice.domain(self.scope))
        return value if value is not None and contains(domain, value) else None

    def _is_whole_input(self) -> bool:
        """Whether this transition has only one message, which is an input."""
        sends = [action for action in self.transition.actions if isinstance(action, Send)]
        try:
            return len(sends) == 1 and not self.draft.is_environment(sends[0].receiver(self.scope))
        except ModelError:
            return False

    def _has_match(self, empty: Empty) -> bool:
        scope = self.scope
        # No token holds `?`, so only a pattern that needs no unknown value can match.
        self.scope = scope | dict.fromkeys(self._unknown, UNSHOWN)
        has_match = super()._has_match(empty)
        self.scope = scope
        self.draft.has_assumed |= bool(self._unknown)
        return has_match

    def _send_all(self, send: Send, done: list[Action]) -> None:
        if self._unknown:
            done += self._outlined(send)
        else:
            super()._send_all(send, done)
        is_environment, knowledge = self.draft.is_environment, self.draft.knowledge
        shown = () if knowledge.guesses_all else knowledge.shown
        # Other values of the tester's give another input, so the system need not fire for them.
        is_first = shown and not (self.call or send.turns or self._unknown) and is_environment(self.actor)
        if is_first and not _may_be(done[0], shown[0]) and self._is_whole_input():
            raise Impossible
        for each in done:
            self.draft.crossings += is_environment(each.other) != is_environment(each.actor)

    def _outlined(self, send: Send) -> list[Action]:
        draft = self.draft
        try:
            scopes = [dict(scope) for scope in send.turns(self.scope)] if send.turns else [self.scope]
        except Unbound:
            if send.has_loop:
                draft.leave_out(send)
                return []
            draft.has_assumed = True
            scopes = [self.scope] * bool(draft.way.either(lambda: (True, False)))
        return [action for scope in scopes if (action := self._outlined_send(send, scope))]

    def _outlined_send(self, send: Send, scope: Scope) -> Action | None:
        with suppress(Unbound):
            return self._send(send, scope)
        draft, at = self.draft, self.transition.actions.index(send)
        shows = {site.path[0] for choice in self._unshown for site in choice.sites if site.action == at}
        arguments = tuple(
            self._argument(send, place, scope, shows) for place in range(len(send.each_argument))
        )
        try:
            receiver = send.receiver(scope)
        except Unbound:
            draft.leave_out(send)
            return Action("send", self.actor, self._anyone(), send.message, arguments) if shows else None
        if send.synchronous and draft.is_environment(receiver) == draft.is_environment(self.actor):
            draft.leave_out(send)
        message = PendingMessage(self.actor, receiver, send.message, arguments)
        draft.has_assumed |= send.synchronous  # The receiver does not fire.
        return draft.send(message, synchronous=send.synchronous, span=send.span)

    def _argument(self, send: Send, place: int, scope: Scope, shows: set[int | str]) -> Value:
        evaluate = send.each_argument[place]
        if place not in shows:
            with suppress(Unbound):
                return evaluate(scope)
            return ANY
        # It is only for people to read, since no real message matches a `?`.
        with suppress(ModelError):
            return evaluate(scope | {choice.name: UNSHOWN for choice in self._unshown})
        return UNSHOWN

    def _anyone(self) -> Ref:
        """An object on the other side of the boundary."""
        side = self.draft.is_environment(self.actor)
        others = (cls.name for cls in self.draft.model.classes.values() if cls.environment != side)
        return system_ref(UNSHOWN.name, next(others, self.actor.class_name))

    def _acts(self, action: Create | Unlink | End) -> list[Action]:
        try:
            return super()._acts(action)
        except Unbound:
            if not self._unknown:
                raise
            self._unknown += (action.name,) if isinstance(action, Create) else ()
            return []
