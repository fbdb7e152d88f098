"""Actions, and the labels that events have."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple, cast

from rpoo.language.model import Arguments
from rpoo.language.values import BLACK, Ref, Value, show
from rpoo.messages.message import JOINT, ActionKind, Message, spell_action, term_of
from rpoo.messages.waits import Wait, seconds_of
from rpoo.semantics.configuration import PendingMessage

INTERNAL_LABELS = ("i", "tau")
"""How a transition system writes an internal event."""


class Action(NamedTuple):
    """What `actor` did. A call is a synchronous send, and a step is a firing with no other action.

    `other` is the receiver, the sender, the new object or the unlinked one; else it is the actor.
    `name` is the message's, or a step's transition's. If a token becomes due, it is the place's, and the
    token is the argument. The argument of a wait is its milliseconds.
    """

    kind: ActionKind
    actor: Ref
    other: Ref
    name: str = ""
    arguments: Arguments = ()

    def __str__(self) -> str:
        if self.kind == "wait":
            return str(Wait(seconds_of(cast(int, self.arguments[0]))))
        arguments = as_on_an_arc(self.arguments[0]) if self.kind == "due" else show(self.arguments)
        return spell_action(self.kind, self.actor.name, self.other.name, self.name, arguments)

    @property
    def terms(self) -> Arguments:
        """What its label has in parentheses. A token that is a tuple gives its items, as on an arc."""
        is_spread = self.kind == "due" and isinstance(self.arguments[0], tuple)
        return cast(Arguments, self.arguments[0]) if is_spread else self.arguments

    @property
    def pending(self) -> PendingMessage:
        """What a send or a call gives, or a receive takes."""
        ends = (self.other, self.actor) if self.kind == "receive" else (self.actor, self.other)
        return PendingMessage(*ends, self.name, self.arguments)

    @property
    def message(self) -> Message:
        """What a send or a call puts on the wire."""
        return message_of(self.actor, self.other, self.name, self.arguments)


@lru_cache(maxsize=2**10)  # An input is spelled when it is drawn, and again when it fires.
def message_of(sender: Ref, receiver: Ref, name: str, arguments: Arguments) -> Message:
    return Message(sender.name, receiver.name, name, map(term_of, arguments))


def as_on_an_arc(token: Value) -> str:
    return "" if token == BLACK else show(token if isinstance(token, tuple) else (token,))


def receive_of(message: PendingMessage) -> Action:
    return Action("receive", message.receiver, message.sender, message.name, message.arguments)


class EventLabel(NamedTuple):
    """An event's actions, and whether a lazy transition started it, which its text doesn't show."""

    actions: tuple[Action, ...]
    lazy: bool = False

    def __str__(self) -> str:
        return JOINT.join(map(str, self.actions))

    @property
    def is_wait(self) -> bool:
        return self.actions[0].kind == "wait"

    @property
    def is_expiry(self) -> bool:
        """It is lazy until the timer's latest moment."""
        return self.actions[0].kind == "due"

    @property
    def replaces_lock(self) -> bool:
        """Whether a state that has it cannot stay as it is, even if it is quiescent."""
        return self.is_wait or (self.is_expiry and not self.lazy)

    @property
    def firing_objects(self) -> list[Ref]:
        return [self.actions[0].actor, *(action.other for action in self.actions if action.kind == "call")]
