"""Events that the user makes up, held to the object level of the semantics alone."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from itertools import groupby

from rpoo._support.errors import ModelError
from rpoo.language.model import Model
from rpoo.language.values import Ref, created_ref, mentioned, show
from rpoo.semantics.configuration import Bag, Configuration, Effect, PendingMessage, Slot
from rpoo.semantics.events import Event
from rpoo.semantics.labels import Action, EventLabel
from rpoo.semantics.objects import Blocked, Draft, is_dropped
from rpoo.semantics.possibilities import Way
from rpoo.simulator.describing import listed, message_text
from rpoo.simulator.vocabulary import is_unnumbered


class Refusal(Exception):
    """Why an event cannot happen. `missing` is the message, if it is for lack of one."""

    def __init__(self, reason: str, missing: PendingMessage | None = None) -> None:
        super().__init__(reason)
        self.missing = missing


def without_nets(model: Model) -> Model:
    """A connected class keeps its transitions, only to tell which messages to it become pending."""
    classes = {
        name: replace(cls, places=(), transitions=cls.transitions if cls.connected else ())
        for name, cls in model.classes.items()
    }
    return replace(model, classes=classes)


def _out_of_order(message: PendingMessage, blocked: Blocked) -> str:
    return (
        f"`{message.receiver.name}` cannot take {message_text(message)} yet: its class is ordered, "
        f"and the earlier message `{blocked.subject}` is first in line"
    )


class MadeUpEvent:
    """It allows whatever some net could do, so a `Refusal` holds for every net."""

    def __init__(
        self, model: Model, configuration: Configuration, created: Set[Ref], *, tokens_known: bool
    ) -> None:
        """`created` has all that the run created."""
        self._configuration = configuration
        self._created = created
        self._tokens_known = tokens_known
        self._in_unseen_tokens: set[Ref] = set()
        self._calls: list[PendingMessage] = []
        self._draft = Draft(model, Way(self, []))

    def bag(self, slot: Slot) -> Bag:
        return self._configuration.bag(slot)

    def mentions(self, ref: Ref) -> bool:
        return ref in self._in_unseen_tokens or self._configuration.mentions(ref)

    def carry_out(self, label: EventLabel) -> Event:
        """The event with these actions, under its proper label."""
        if label.is_wait:
            return Event(label, Effect(), [])
        done: dict[int, Action | None] = {}
        for _, firing in groupby(enumerate(label.actions), lambda entry: entry[1].actor):
            # As in a firing, the receives come first wherever they are written.
            for at, action in sorted(firing, key=lambda entry: entry[1].kind != "receive"):
                self._require_objects(action)
                done[at] = self._act(action)
        for call in (action.pending for action in label.actions if action.kind == "call"):
            try:
                self._draft.require_no_overtaking(call)
            except Blocked as blocked:
                raise Refusal(_out_of_order(call, blocked)) from None
        actions = (done[at] for at in sorted(done))
        return Event(EventLabel(tuple(action for action in actions if action)), self._draft.finish(), [])

    def _require_objects(self, action: Action) -> None:
        others = () if action.kind == "new" else (action.other,)
        for ref in mentioned((action.actor, *others, action.arguments)):
            if ref.created and ref not in self._created and not self._draft.is_live(ref):
                raise Refusal(f"there is no object `{ref.name}`: it has not been created")
        for ref in (action.actor, action.other) if action.kind == "call" else (action.actor,):
            if not self._draft.is_live(ref):
                raise Refusal(f"there is no object `{ref.name}`: it has ended")

    def _act(self, action: Action) -> Action | None:
        if action.kind == "receive":
            return self._receive(action.pending)
        if action.kind in ("send", "call"):
            return self._send(action.pending, synchronous=action.kind == "call")
        if action.kind == "new":
            return self._create(action)
        if action.kind == "unlink":
            return self._draft.unlink(action.actor, action.other)
        return self._draft.end(action.actor) if action.kind == "end" else action

    def _receive(self, message: PendingMessage) -> Action | None:
        try:
            self._draft.consume(message)
        except Blocked as blocked:
            if blocked.lack == "order":
                raise Refusal(_out_of_order(message, blocked)) from None
            if message in self._calls:
                # The user spelled out the receive that takes a call, which labels leave out.
                self._calls.remove(message)
                return None
            raise Refusal(self._not_pending(message), message) from None
        return self._draft.accept(message, links_sender=True)

    def _not_pending(self, message: PendingMessage) -> str:
        if is_dropped(self._draft.model, message):
            return (
                f"{message_text(message)} is never pending for `{message.receiver.name}`: class "
                f"{message.receiver.class_name} is connected, and none of its transitions receives it"
            )
        pending = [other for other in self._configuration.pending if other.receiver is message.receiver]
        if message in pending:
            return f"no further message {message_text(message)} is pending for `{message.receiver.name}`"
        reason = f"no message {message_text(message)} is pending for `{message.receiver.name}`"
        if self._draft.effect.added.get(message.slot, {}).get(message.item):
            return f"{reason}: an asynchronous message is pending only after the event that sends it"
        return f"{reason}, which has {listed(map(message_text, pending))}" if pending else reason

    def _send(self, message: PendingMessage, *, synchronous: bool) -> Action:
        sender, receiver = message.sender, message.receiver
        try:
            action = self._draft.send(message, synchronous=synchronous)
        except Blocked:
            if sender is receiver:
                raise Refusal("an object has no link to itself, so it sends to itself with `.`") from None
            links = [ref for ref in self._configuration.links(sender) if self._draft.has_link(sender, ref)]
            only = f", only to {listed(f'`{ref.name}`' for ref in links)}" if links else ""
            raise Refusal(f"`{sender.name}` has no link to `{receiver.name}`{only}") from None
        if synchronous:
            self._calls.append(message)
            self._draft.accept(message, links_sender=True)
        return action

    def _create(self, action: Action) -> Action:
        wanted = action.other
        cls = self._draft.model.classes[wanted.class_name]
        try:
            cls.check_arguments(action.arguments)
        except ModelError as error:
            problem = error.diagnostics[0].message
            raise Refusal(f"class {cls.name} does not take {show(action.arguments)}: {problem}") from None
        if not (self._tokens_known or is_unnumbered(wanted)):
            self._pass_over_names_before(wanted)
        done = self._draft.create(action.actor, cls, action.arguments)
        if done.other is wanted or is_unnumbered(wanted):
            return done
        if self._draft.is_live(wanted):
            why = "exists already"
        elif self._configuration.mentions(wanted):
            why = "has ended, but a message, an argument or a token still mentions it"
        else:
            why = "is not the first free name"
        raise Refusal(f"`{wanted.name}` {why}; write `new {done.other.name}`, or just `new {cls.name}`")

    def _pass_over_names_before(self, wanted: Ref) -> None:
        """In a net, a token may still mention an ended object, and so keep its name from `new`."""
        if self._configuration.mentions(wanted) or self._draft.is_live(wanted):
            return
        earlier: list[Ref] = []
        while (ref := created_ref(wanted.class_name, len(earlier) + 1)) is not wanted:
            if ref not in self._created and not self._draft.is_live(ref):
                return
            earlier.append(ref)
        self._in_unseen_tokens.update(earlier)
