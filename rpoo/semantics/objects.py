"""The object level: what the six actions need and do, whatever net lies behind them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import Literal, cast

from rpoo._support.errors import Span
from rpoo.language.model import Arguments, Class, Model, Scope, Transition
from rpoo.language.values import Ref, Value, created_ref, mentioned, show
from rpoo.semantics.configuration import Bag, Configuration, Effect, PendingMessage, Slot, queue_item
from rpoo.semantics.labels import Action, receive_of
from rpoo.semantics.possibilities import Impossible, Way
from rpoo.semantics.queues import Queues

Lack = Literal[
    "object",
    "token",
    "timer",
    "emptiness",
    "receiver",
    "message",
    "order",
    "option",
    "guard",
    "absence",
    "link",
    "turn",
]


class Blocked(Impossible):
    """What an object lacks for an event.

    `subject` is the place, the message or the other object, by name. A receiver is lacking if no
    transition takes a call, and a turn if the called object has already fired in this event.
    It is the timer if the token is there, and not due.
    If it is the order, `subject` is the message that is first in line, with its arguments.
    """

    def __init__(self, actor: Ref, lack: Lack, subject: str = "", span: Span | None = None) -> None:
        self.actor = actor
        self.lack = lack
        self.subject = subject
        self.span = span
        self.transitions: list[tuple[Ref, Transition]] = []
        """The firings that the event had begun, the blocked one last."""
        self.actions: list[Action] = []
        """The actions that were already settled, in the order of the label."""
        self.met = 0
        """How many needs the last of those firings got past. The higher, the nearer it came to firing."""


class Draft:
    """An event in the making: the configuration before it, and its effect so far."""

    def __init__(self, model: Model, way: Way) -> None:
        self.model = model
        self.way = way
        self.effect = Effect()
        self._created: dict[Ref, dict[Slot, dict[Value, int]]] = {}
        self.served: dict[tuple[Slot, Value], int] = {}
        self._queues: Queues | None = None

    def finish(self) -> Effect:
        """The whole effect. The queues are read last, so that only events which happen depend on them."""
        if self._queues:
            self._queues.write(self.effect)
        return self.effect

    def pick(self, slot: Slot) -> Value | None:
        """Any item that the slot had before the event, or when the event created its owner."""
        if slot.owner in self._created:
            return self.way.either(lambda: list(self._created[slot.owner].get(slot, {})))
        return self.way.pick(slot)

    def is_empty(self, slot: Slot) -> bool:
        if slot.owner in self._created:
            return not self._created[slot.owner].get(slot)
        return self.way.is_empty(slot)

    def contents(self, slot: Slot) -> Bag:
        if slot.owner in self._created:
            return self._created[slot.owner].get(slot, {})
        return self.way.contents(slot)

    def holds(self, slot: Slot, item: Value, copies: int = 1) -> bool:
        if slot.owner in self._created:
            return self.contents(slot).get(item, 0) >= copies
        return self.way.holds(slot, item, copies)

    def use(self, slot: Slot, item: Value, copies: int = 1, *, picked: bool = False) -> bool:
        """Whether the slot has that many of an item that have not served yet. Now they have."""
        needed = self.reserve(slot, item, copies)
        return (picked and needed == 1) or self.holds(slot, item, needed)

    def reserve(self, slot: Slot, item: Value, copies: int) -> int:
        """Gives how many have served in all."""
        used = self.served[slot, item] = self.served.get((slot, item), 0) + copies
        return used

    def used(self, slot: Slot, item: Value) -> int:
        return self.served.get((slot, item), 0)

    def arguments(self, ref: Ref) -> Arguments:
        arguments = self.pick(Slot(ref, "life"))
        if arguments is None:
            raise Blocked(ref, "object", ref.name)
        return cast(Arguments, arguments)

    def is_live(self, ref: Ref) -> bool:
        return not self.is_empty(Slot(ref, "life"))

    def has_link(self, holder: Ref, target: Ref) -> bool:
        if (holder, target) in self.effect.links:
            return self.effect.links[holder, target]
        return holder not in self._created and self.way.holds(Slot(holder, "links"), target)

    def accept(self, message: PendingMessage, *, links_sender: bool) -> Action:
        """The receiver learns of the objects in a message, be it pending or synchronous."""
        known = list(mentioned(message.arguments)) if message.arguments else []
        self._link(message.receiver, [*known, message.sender] if links_sender else known)
        return receive_of(message)

    def consume(self, message: PendingMessage, *, picked: bool = False, span: Span | None = None) -> None:
        slot, item = message.slot, message.item
        if not self.use(slot, item, picked=picked):
            raise Blocked(message.receiver, "message", message.name, span)
        if (queues := self._queues_for(message)) and (first := queues.take(message)):
            raise _out_of_order(first, span)
        self.effect.add(slot, item, -1)

    def require_no_overtaking(self, call: PendingMessage, span: Span | None = None) -> None:
        if (queues := self._queues_for(call)) and (first := queues.ahead_of(call)):
            raise _out_of_order(first, span)

    def create(self, creator: Ref, cls: Class, arguments: Arguments) -> Action:
        names = (created_ref(cls.name, number) for number in count(1))
        ref = next(name for name in names if name not in self._created and not self.way.is_mentioned(name))
        self._created[ref] = _first_bags(ref, cls, arguments)
        self.effect.added.update({slot: dict(bag) for slot, bag in self._created[ref].items()})
        self._link(ref, mentioned(arguments))
        self.effect.links[creator, ref] = True
        return Action("new", creator, ref, "", arguments)

    def send(self, message: PendingMessage, *, synchronous: bool, span: Span | None = None) -> Action:
        sender, receiver = message.sender, message.receiver
        arrives = (sender is receiver and not synchronous) or self.has_link(sender, receiver)
        if not arrives and (synchronous or self.is_live(receiver)):
            raise Blocked(sender, "link", receiver.name, span)
        arrives = arrives and (synchronous or not is_dropped(self.model, message))
        if arrives and not synchronous:
            self.effect.add(message.slot, message.item)
        if arrives and (queues := self._queues_for(message)):
            queues.send(message, synchronous=synchronous)
        return Action("call" if synchronous else "send", sender, receiver, message.name, message.arguments)

    def unlink(self, holder: Ref, target: Ref) -> Action:
        self.effect.links[holder, target] = False
        return Action("unlink", holder, target)

    def end(self, ref: Ref) -> Action:
        self.effect.ended.append(ref)
        return Action("end", ref, ref)

    def _queues_for(self, message: PendingMessage) -> Queues | None:
        if not self.model.classes[message.receiver.class_name].ordered:
            return None
        self._queues = self._queues or Queues(self.contents, self.is_empty)
        return self._queues

    def _link(self, holder: Ref, targets: Iterable[Ref]) -> None:
        for target in dict.fromkeys(targets):
            if target is not holder and self.is_live(target):
                self.effect.links[holder, target] = True


def is_dropped(model: Model, message: PendingMessage) -> bool:
    """Whether an asynchronous message never becomes pending: its connected receiver only listens to it."""
    cls = model.classes[message.receiver.class_name]
    return cls.connected and not is_received(cls, message.name, len(message.arguments))


def is_received(cls: Class, message: str, arity: int) -> bool:
    return bool(cls.takers(message, arity))


def _out_of_order(first: PendingMessage, span: Span | None) -> Blocked:
    return Blocked(first.receiver, "order", f"{first.name}{show(first.arguments)}", span)


def scope_of(ref: Ref, cls: Class, arguments: Arguments) -> Scope:
    return dict(zip(cls.parameters, arguments, strict=True), self=ref) if arguments else {"self": ref}


def _first_bags(ref: Ref, cls: Class, arguments: Arguments) -> dict[Slot, dict[Value, int]]:
    scope = scope_of(ref, cls, arguments)
    bags: dict[Slot, dict[Value, int]] = {Slot(ref, "life"): {arguments: 1}}
    for place in cls.places:
        bags[Slot(ref, "place", place.name)] = {item: n for item, n in place.initial(scope).items() if n}
    return bags


def initial_configuration(model: Model) -> Configuration:
    effect = Effect()
    for entry in model.objects:
        effect.added.update(_first_bags(entry.ref, model.classes[entry.ref.class_name], entry.arguments))
        effect.links.update(
            {(entry.ref, ref): True for ref in mentioned(entry.arguments) if ref is not entry.ref}
        )
    queues: dict[Slot, list[PendingMessage]] = {}
    for pending in model.pending:
        message = PendingMessage(pending.sender, pending.receiver, pending.message, pending.arguments)
        if is_dropped(model, message):
            continue
        effect.add(message.slot, message.item)
        if model.classes[message.receiver.class_name].ordered:
            queues.setdefault(message.queue, []).append(message)
    for queue, messages in queues.items():
        effect.add(queue, queue_item(messages))
    return Configuration({}).after(effect)
