"""Finds a few slots among those of many objects, at the cost of the slots that events have touched."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from rpoo.language.values import Ref
from rpoo.semantics.configuration import Configuration, Slot


class Selection:
    """`is_wanted` is asked of a slot with something in it. It may look at its owner's arguments, no more."""

    def __init__(self, is_wanted: Callable[[Configuration, Slot], bool]) -> None:
        self._is_wanted = is_wanted

    def slots(self, configuration: Configuration) -> Mapping[Slot, None]:
        return configuration.summary(self._updated)

    def owners(self, configuration: Configuration, *more: Ref) -> list[Ref]:
        """Each once, and in the order of the configuration's objects."""
        found = [*{slot.owner: None for slot in self.slots(configuration)} | dict.fromkeys(more)]
        return sorted(found, key=configuration.roster.__getitem__) if len(found) > 1 else found

    def _updated(
        self, before: Mapping[Slot, None] | None, configuration: Configuration, touched: Iterable[Slot]
    ) -> Mapping[Slot, None]:
        bags, is_wanted = configuration.bags, self._is_wanted
        if before is None:
            return {slot: None for slot in bags if is_wanted(configuration, slot)}
        flipped = [s for s in touched if (s in before) != (s in bags and is_wanted(configuration, s))]
        if not flipped:
            return before
        slots = {**before, **dict.fromkeys(flipped)}
        for slot in before.keys() & flipped:
            del slots[slot]
        return slots
