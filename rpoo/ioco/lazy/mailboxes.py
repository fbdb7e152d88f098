"""Keeps outputs from piling up in the environment's mailboxes.

After n outputs that the environment may read at any time, a trace leads to 2**n configurations. But a
reading that needs nothing but its message, and can disable nothing, may as well happen at once.
"""

from __future__ import annotations

from typing import Literal

from rpoo.ioco.lazy.recall import Recall
from rpoo.language.model import Class, Model, Receive, Transition, Unlink
from rpoo.language.values import Value, mentioned
from rpoo.purposes.purpose import Purpose
from rpoo.semantics.configuration import Configuration, Effect, Slot
from rpoo.semantics.events import Event
from rpoo.semantics.selection import Selection

_Readers = Literal["none", "plain", "other"]
"""Who receives from a mailbox of the environment: nobody, only transitions that need no more, or others."""


class MailboxReduction:
    """With `exact_names`, a message that mentions a created object stays, for it decides later names."""

    def __init__(self, model: Model, purpose: Purpose | None, *, exact_names: bool) -> None:
        self._model = model
        self.recall = Recall(model)
        self._purpose = purpose
        self._exact_names = exact_names
        self._readers: dict[Slot, _Readers] = {}
        self._plain = Selection(lambda _, slot: slot.kind == "mailbox" and self._readers_of(slot) == "plain")

    def reduced(self, target: Configuration, event: Event) -> Configuration:
        """An event's target, without what it has sent to the environment and no transition receives."""
        dropped = Effect()
        for slot in event.effect.added:
            if self._readers_of(slot) == "none":
                for item, count in target.bag(slot).items():
                    if self._may_go(item):
                        dropped.add(slot, item, -count)
        return target.after(dropped) if dropped.added else target

    def prompt_reading(self, configuration: Configuration) -> Event | None:
        """An idle event after which the tester can see and do all that it could before, and no more."""
        for slot in self._plain.slots(configuration):
            readings: dict[Value, list[Event]] = {}
            for event in self.recall.events(configuration, slot.owner):
                for item, count in event.effect.added.get(slot, {}).items():
                    if count < 0:
                        readings.setdefault(item, []).append(event)
            for item, (event, *rivals) in readings.items():
                if not rivals and self._may_go(item) and self._is_harmless(event, slot):
                    return event
        return None

    def _may_go(self, item: Value) -> bool:
        return not (self._exact_names and any(ref.created for ref in mentioned(item)))

    def _is_harmless(self, event: Event, slot: Slot) -> bool:
        transitions = self._model.classes[slot.owner.class_name].transitions
        if event.effect.links and any(isinstance(a, Unlink) for each in transitions for a in each.actions):
            return False
        return self._purpose is None or self._purpose.ignores(event.label)

    def _readers_of(self, slot: Slot) -> _Readers:
        if slot not in self._readers:
            cls = self._model.classes[slot.owner.class_name]
            facts = self._purpose.facts if self._purpose else ()
            watched = any(fact.kind != "life" and fact.owner.matches(slot.owner) for fact in facts)
            usable = slot.kind == "mailbox" and cls.environment and not watched
            self._readers[slot] = _readers(cls, slot) if usable else "other"
        return self._readers[slot]


def _readers(cls: Class, slot: Slot) -> _Readers:
    def reads(transition: Transition) -> bool:
        receives = (action for action in transition.actions if isinstance(action, Receive))
        return any(receive.takes(slot.name, slot.arity) for receive in receives)

    tested = {empty.place for transition in cls.transitions for empty in transition.empties}
    readers = list(filter(reads, cls.transitions))
    for reader in readers:
        needs_more = reader.lazy or reader.takes or reader.empties or len(reader.actions) > 1
        if needs_more or any(put.place in tested or put.after for put in reader.puts):
            return "other"
    if readers:
        return "plain"
    return "other" if cls.ordered else "none"  # In a queue, it holds up those behind it.
