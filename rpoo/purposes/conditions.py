"""What a purpose can ask of a configuration."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rpoo._support.errors import Span
from rpoo.language.values import BLACK, Value, show
from rpoo.purposes.patterns import ANYTHING, Items, ValuePattern
from rpoo.semantics.configuration import Slot, as_message
from rpoo.semantics.labels import Action


@dataclass(frozen=True, eq=False)
class Fact:
    """Some slot of this kind, owner and name has such an item. None stands for any name."""

    kind: Literal["life", "links", "place", "mailbox"]
    owner: ValuePattern
    name: str | None = None
    item: ValuePattern = ANYTHING
    text: str = ""
    span: Span | None = field(default=None, repr=False)

    def matches(self, slot: Slot, item: Value) -> bool:
        return (
            slot.kind == self.kind
            and self.name in (None, slot.name)
            and self.owner.matches(slot.owner)
            and self.item.matches(item)
        )

    @property
    def values(self) -> Items:
        """For a slot's owner and an item."""
        return Items((self.owner, self.item))

    def holds(self, holding: Collection[Fact]) -> bool:
        return self in holding

    def facts(self) -> Iterator[Fact]:
        yield self


@dataclass(frozen=True)
class Combination:
    operator: Literal["and", "or", "not"]
    parts: tuple[Condition, ...]

    def holds(self, holding: Collection[Fact]) -> bool:
        answers = (part.holds(holding) for part in self.parts)
        if self.operator == "not":
            return not any(answers)
        return all(answers) if self.operator == "and" else any(answers)

    def facts(self) -> Iterator[Fact]:
        for part in self.parts:
            yield from part.facts()


Condition: TypeAlias = Fact | Combination


def describe_fact(slot: Slot, item: Value) -> str:
    """The condition that asks for just this item in this slot."""
    if slot.kind == "life":
        return f"exists {slot.owner.name}"
    if slot.kind == "links":
        return f"link {slot.owner.name} -> {show(item)}"
    if slot.kind == "mailbox":
        return f"pending {Action('send', *as_message(slot, item))}"
    token = "" if item == BLACK else show(item if isinstance(item, tuple) else (item,))
    return f"token {slot.owner.name}.{slot.name}{token}"
