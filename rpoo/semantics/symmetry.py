"""Tells which configurations differ only in the names of created objects.

The objects are ordered by what a configuration says of them, refined until it is stable, as in McKay's
"Practical graph isomorphism" (1981). A tie that remains is broken without trying the other ways. So equal
fingerprints always mean that a renaming exists, and the converse fails only for rare, regular shapes.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Hashable

from rpoo.language.values import List, Record, Ref, Value
from rpoo.semantics.configuration import Configuration, Slot

_Fact = tuple[int, tuple[Ref, ...], int]
"""The number of its form, the created objects that fill that, and its copies."""


class Fingerprints:
    """Those of one instance can be compared. With `up_to_names` off, only equal configurations share one."""

    def __init__(self, *, up_to_names: bool) -> None:
        self.values_read = 0
        """In the items that were new to it, at any depth."""
        self._up_to_names = up_to_names
        self._numbers: dict[Hashable, int] = {}
        self._forms: dict[tuple[Slot, Value], tuple[int, tuple[Ref, ...]]] = {}

    def of(self, configuration: Configuration) -> bytes:
        fixed: list[Hashable] = []
        named: list[_Fact] = []
        for slot, bag in configuration.bags.items():
            for item, copies in bag.items():
                form, refs = self._forms.get((slot, item)) or self._learn(slot, item)
                if refs:
                    named.append((form, refs, copies))
                else:
                    fixed.append((form, copies))
        places = _order(named)
        renamed = [(form, copies, *[places[ref] for ref in refs]) for form, refs, copies in named]
        numbers = self._numbers
        return array("I", sorted([numbers.setdefault(x, len(numbers)) for x in fixed + renamed])).tobytes()

    def _learn(self, slot: Slot, item: Value) -> tuple[int, tuple[Ref, ...]]:
        refs: list[Ref] = []
        # A queue's name is its sender's and a slot of timers has their token, which the item has too.
        place = slot.kind, "" if slot.kind == "queue" else slot.name, slot.arity
        form = place, self._blanked((slot.owner, item), refs)
        found = self._forms[slot, item] = self._numbers.setdefault(form, len(self._numbers)), tuple(refs)
        return found

    def _blanked(self, value: Value, refs: list[Ref]) -> Hashable:
        """With only the class of each created object, which goes to `refs`."""
        self.values_read += 1
        if isinstance(value, Ref) and value.created and self._up_to_names:
            refs.append(value)
            return Ref, value.class_name
        if isinstance(value, tuple):
            return tuple(self._blanked(item, refs) for item in value)
        if isinstance(value, List):
            return List, self._blanked(value.items, refs)
        return (Record, self._blanked(value.fields, refs)) if isinstance(value, Record) else value


def _order(facts: list[_Fact]) -> dict[Ref, int]:
    """A different number for each object."""
    colours = _refined(facts, {ref: 0 for _, refs, _ in facts for ref in refs})
    related = [fact for fact in facts if len(set(fact[1])) > 1]
    while related:
        # Any order will do among equal objects that stand in no fact with another.
        sizes = Counter(colours.values())
        tied = [ref for _, refs, _ in related for ref in refs if sizes[colours[ref]] > 1]
        if not tied:
            break
        colours[min(tied, key=colours.__getitem__)] = -1
        colours = _refined(related, colours)
    return {ref: place for place, ref in enumerate(sorted(colours, key=colours.__getitem__))}


def _refined(facts: list[_Fact], colours: dict[Ref, int]) -> dict[Ref, int]:
    while True:
        roles: dict[Ref, list[tuple[int, ...]]] = {ref: [] for ref in colours}
        for form, refs, copies in facts:
            company = [colours[ref] for ref in refs]
            for at, ref in enumerate(refs):
                roles[ref].append((form, copies, at, *company))
        marks = {ref: (colours[ref], *sorted(own)) for ref, own in roles.items()}
        ranks = {mark: rank for rank, mark in enumerate(sorted(set(marks.values())))}
        is_stable = len(ranks) in (len(colours), len(set(colours.values())))
        colours = {ref: ranks[mark] for ref, mark in marks.items()}
        if is_stable:
            return colours
