"""A *request* is a transition of the environment that only picks values, and sends one input with them.

Its input depends on no state, so it is drawn without a firing.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from rpoo._support.errors import ModelError
from rpoo.execution.online.drawing import Drawn, Pick, options_of
from rpoo.language.domains import Domain
from rpoo.language.model import (
    Arguments,
    Choose,
    Create,
    Empty,
    End,
    Let,
    Model,
    Receive,
    Scope,
    Send,
    Transition,
    Unlink,
    When,
)
from rpoo.language.values import ANY, Ref, Value
from rpoo.semantics.configuration import Configuration, PendingMessage
from rpoo.semantics.events import Firing
from rpoo.semantics.labels import Action, message_of
from rpoo.semantics.objects import Draft, scope_of
from rpoo.semantics.possibilities import Impossible, Way, each_way


class Request:
    def __init__(self, model: Model, starter: Ref, scope: Scope, choices: list[Choose], send: Send) -> None:
        self._model, self._starter, self._scope = model, starter, scope
        self._choices, self._send = choices, send
        self._receiver = send.receiver(scope)
        self.was_refused = False

    @classmethod
    def of(
        cls, model: Model, starter: Ref, arguments: Arguments | None, transition: Transition
    ) -> Request | None:
        """A created object has no `arguments` that hold in every state."""
        choices = [each for each in transition.conditions if isinstance(each, Choose)]
        if arguments is None or transition.takes or transition.empties or choices != [*transition.conditions]:
            return None
        if len(transition.actions) > 1 or not isinstance(send := transition.actions[0], Send) or send.turns:
            return None
        scope = scope_of(starter, model.classes[starter.class_name], arguments)
        with suppress(ModelError):  # The receiver may be a choice.
            if not model.classes[send.receiver(scope).class_name].environment:
                return cls(model, starter, scope, choices, send)
        return None

    def draw(self, pick: Pick) -> Drawn:
        """As `draw` does."""
        scope, ways, is_open = dict(self._scope), 1, False
        picks: dict[str, Value] = {}
        for choice in self._choices:
            options, domain = options_of(choice, scope) if picks else self._first_options
            ways, is_open = ways * (len(options) or 1), is_open or choice.is_open
            if (value := pick(choice.name, options, domain)) is None:
                return Drawn(None, picks, ways, ways <= 1 and not is_open)
            scope[choice.name] = picks[choice.name] = value
        message = message_of(self._starter, self._receiver, self._send.message, self._send.arguments(scope))
        return Drawn(message, picks, ways, ways <= 1 and not is_open)

    def may_be_taken(self, state: Configuration) -> bool:
        """False if it is a call that the receiver refuses, whatever its values."""
        if not self._send.synchronous:
            return True
        arguments = (ANY,) * len(self._send.each_argument)
        call = PendingMessage(self._starter, self._receiver, self._send.message, arguments)

        def answer(way: Way) -> None:
            _Unread(Draft(self._model, way), self._receiver, call, None).run()

        return not all(isinstance(each, Impossible) for each in each_way(answer, state))

    @cached_property
    def _first_options(self) -> tuple[Sequence[Value], Domain | None]:
        """No earlier choice can change them."""
        return options_of(self._choices[0], self._scope)


class _Unread(Firing):
    """It reads no message, and so needs only its tokens, and the guards that those settle."""

    def _receive(self, at: int, receive: Receive) -> None:
        pass

    def _decide(self, condition: Choose | Let | When) -> None:
        if not isinstance(condition, Choose):
            with suppress(ModelError):
                super()._decide(condition)

    def _has_match(self, empty: Empty) -> bool:
        return False

    def _send_all(self, send: Send, done: list[Action]) -> None:
        pass

    def _acts(self, action: Create | Unlink | End) -> list[Action]:
        return []
