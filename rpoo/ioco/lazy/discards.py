"""The environment often reads an output only to be rid of it. That needs no event or state of its own."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple, cast

from rpoo._support.errors import ModelError
from rpoo.language.model import Arguments, Model, Receive, Scope, Transition
from rpoo.language.values import Ref, Value, mentioned
from rpoo.semantics.configuration import Configuration, Effect, Slot
from rpoo.semantics.events import Event
from rpoo.semantics.objects import scope_of


class _Discarder(NamedTuple):
    """The only transition that reads a mailbox, if it does nothing else."""

    transition: Transition
    receive: Receive
    scope: Scope
    links: Slot


class Discards:
    """No purpose may watch the events or the states that it leaves out."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._arguments = model.first_arguments
        self._discarder = cache(self._find_discarder)

    def joined(self, source: Configuration, event: Event) -> Event:
        """With the effect and the transitions of the discards that would follow it at once."""
        effect, transitions = event.effect, event.transitions
        if effect.ended or event.untold is not None:
            return event
        added = effect.added
        for slot, items in effect.added.items():
            discarder = slot.kind == "mailbox" and self._discarder(slot)
            if discarder and all(
                n > 0 and _is_rid_of(item, discarder, source, effect) for item, n in items.items()
            ):
                added = {other: each for other, each in added.items() if other is not slot}
                transitions = [*transitions, (slot.owner, discarder.transition)]
        if added is effect.added:
            return event
        effect = Effect(added, effect.links, effect.ended, effect.started, emptied=effect.emptied)
        return Event(event.label, effect, transitions)

    def _find_discarder(self, slot: Slot) -> _Discarder | None:
        cls = self._model.classes[slot.owner.class_name]
        readers = cls.takers(slot.name, slot.arity)
        if slot.owner.created or cls.ordered or not cls.environment or len(readers) != 1:
            return None
        [(reader, _)] = readers
        if (
            reader.lazy
            or reader.takes
            or reader.empties
            or reader.conditions
            or reader.puts
            or reader.actions[1:]
        ):
            return None
        scope = scope_of(slot.owner, cls, self._arguments[slot.owner])
        return _Discarder(reader, cast(Receive, reader.actions[0]), scope, Slot(slot.owner, "links"))


def _is_rid_of(item: Value, discarder: _Discarder, source: Configuration, effect: Effect) -> bool:
    """Whether it takes this message, and learns of no object by it."""
    _, receive, scope, links = discarder
    sender, arguments = cast("tuple[Ref, Arguments]", item)
    if receive.links_sender and not effect.links.get((links.owner, sender), sender in source.bag(links)):
        return False
    try:
        return not (sender.created or any(mentioned(arguments))) and receive.pattern.match(item, dict(scope))
    except ModelError:  # Its firing will tell of it.
        return False
