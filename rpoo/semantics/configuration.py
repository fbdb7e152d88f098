"""Configurations, each kept as a multiset of items (a bag) per slot."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, TypeVar, cast

from rpoo._support.errors import Span
from rpoo.language.model import Arguments
from rpoo.language.values import Ref, Value, mentioned

SlotKind = Literal["life", "links", "place", "timer", "mailbox", "queue", "wire"]


class Slot(NamedTuple):
    """A part of one object's state. Its kind says what its items are.

    life     one item while the object lives: the tuple of its arguments
    links    the objects that it has a link to, once each
    place    the tokens of the place `name`
    timer    the running timers of the copies of one `token` there, each as a `Timer`
    mailbox  the pending messages called `name` with `arity` arguments, each as (sender, arguments)
    queue    if its class is ordered, one item while the sender called `name` has messages in its
             mailboxes: all of those again, oldest first, each as (sender, name, arguments)
    wire     inputs on their way to the system; only the views for verdicts have these
    """

    owner: Ref
    kind: SlotKind
    name: str = ""
    arity: int = 0
    token: Value | None = None
    """With a slot for each, the kernel learns each token's timers once, and not all their combinations."""

    @property
    def place(self) -> Slot:
        """Of a slot of timers."""
        return Slot(self.owner, "place", self.name)


Bag = Mapping[Value, int]

Summary = TypeVar("Summary")

_MENTIONING_NONE = ("links", "queue", "timer")
_FEW_SLOTS = 24
"""So many are quicker to go through again than to keep track of."""
_MOST_TOUCHED = 100
"""A summary is dropped if nobody has asked for it while so many slots changed."""


class PendingMessage(NamedTuple):
    sender: Ref
    receiver: Ref
    name: str
    arguments: Arguments

    @property
    def slot(self) -> Slot:
        return Slot(self.receiver, "mailbox", self.name, len(self.arguments))

    @property
    def item(self) -> Value:
        return (self.sender, self.arguments)

    @property
    def queue(self) -> Slot:
        return Slot(self.receiver, "queue", self.sender.name)


@dataclass(slots=True)
class Effect:
    """What an event changes, in the order in which it applies."""

    emptied: list[Slot] = field(default_factory=list, kw_only=True)
    """The places of a plain net's reset arcs."""
    added: dict[Slot, dict[Value, int]] = field(default_factory=dict)
    """How many of each item come, or go if negative."""
    links: dict[tuple[Ref, Ref], bool] = field(default_factory=dict)
    """Whether each of these links holds afterwards."""
    ended: list[Ref] = field(default_factory=list)
    """These objects go, with their slots and the links to them."""
    started: tuple[tuple[Slot, Value, Span], ...] = ()
    """The timers among `added`, each with its arc."""

    def add(self, slot: Slot, item: Value, count: int = 1) -> None:
        items = self.added.setdefault(slot, {})
        items[item] = items.get(item, 0) + count


class Configuration:
    """Live objects with their tokens and links, and pending messages. Immutable."""

    _summaries: Mapping[Hashable, tuple[Any, dict[Slot, None]]] = {}
    """Each with the slots that events have touched since it was made."""

    def __init__(self, bags: dict[Slot, Bag]) -> None:
        self.bags = bags
        self._hash: int | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Configuration) and self.bags == other.bags

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = _hash_of(self.bags, self.bags)
        return self._hash

    def bag(self, slot: Slot) -> Bag:
        return self.bags.get(slot, {})

    def facts(self) -> Iterator[tuple[Slot, Value, int]]:
        return ((slot, item, count) for slot, bag in self.bags.items() for item, count in bag.items())

    def mentions(self, ref: Ref) -> bool:
        return ref in self._mentioned

    @cached_property
    def created_names(self) -> frozenset[str]:
        """Of the created objects that it mentions."""
        return frozenset([ref.name for ref in self._mentioned if ref.created])

    @cached_property
    def _mentioned(self) -> set[Ref]:
        bags = (bag for slot, bag in self.bags.items() if slot.kind not in _MENTIONING_NONE)
        return {*self.objects, *mentioned(tuple(set().union(*bags)))}

    @property
    def objects(self) -> list[Ref]:
        return [slot.owner for slot in self.bags if slot.kind == "life"]

    @property
    def is_large(self) -> bool:
        return len(self.bags) > _FEW_SLOTS

    @property
    def roster(self) -> Mapping[Ref, int]:
        """Each object with its place among the `objects`. Most events keep this very one."""
        return self.summary(_roster)

    def summary(self, update: Callable[[Summary | None, Configuration, Iterable[Slot]], Summary]) -> Summary:
        """What `update` makes of an earlier one's summary, if any, and of the slots touched since."""
        if not self.is_large:
            return update(None, self, self.bags)
        known, touched = self._summaries.get(update) or (None, self.bags)
        if touched:
            known = update(known, self, touched)
            self._summaries = {**self._summaries, update: (known, {})}
        return cast(Summary, known)

    def arguments(self, ref: Ref) -> Arguments:
        return cast(Arguments, next(iter(self.bags[Slot(ref, "life")])))

    def links(self, ref: Ref) -> list[Ref]:
        return list(cast("Iterable[Ref]", self.bag(Slot(ref, "links"))))

    def tokens(self, ref: Ref, place: str) -> Bag:
        return self.bag(Slot(ref, "place", place))

    @property
    def pending(self) -> dict[PendingMessage, int]:
        return {as_message(slot, item): n for slot, item, n in self.facts() if slot.kind == "mailbox"}

    def in_line(self, queue: Slot) -> list[PendingMessage]:
        """A queue's messages, oldest first. It has none if its owner's class is not ordered."""
        return queued_messages(queue, self.bag(queue))

    def with_last(self, message: PendingMessage, *, ordered: bool) -> Configuration:
        """After a message has arrived, which is lost if its receiver has ended."""
        if Slot(message.receiver, "life") not in self.bags:
            return self
        return self._with(message, 1, [*self.in_line(message.queue), message] if ordered else [])

    def without_last(self, message: PendingMessage) -> Configuration:
        """As before a message arrived that was the last from its sender."""
        is_lost = message.item not in self.bag(message.slot)
        return self if is_lost else self._with(message, -1, self.in_line(message.queue)[:-1])

    def _with(self, message: PendingMessage, count: int, line: list[PendingMessage]) -> Configuration:
        added = {message.slot: {message.item: count}, message.queue: {queue_item(line): 1} if line else {}}
        return self.after(Effect(added, emptied=[message.queue]))

    def after(self, effect: Effect) -> Configuration:
        changed: dict[Slot, dict[Value, int]] = {slot: {} for slot in effect.emptied}
        for slot, items in effect.added.items():
            bag = changed.setdefault(slot, dict(self.bag(slot)))
            for item, count in items.items():
                bag[item] = bag.get(item, 0) + count
        for (holder, target), holds in effect.links.items():
            slot = Slot(holder, "links")
            if slot not in changed:
                changed[slot] = dict(self.bag(slot))
            changed[slot][target] = int(holds)
        for ended in effect.ended:
            for slot, held in {**self.bags, **changed}.items():
                if slot.owner is ended:
                    changed[slot] = {}
                elif slot.kind == "links" and ended in held:
                    changed[slot] = {**held, ended: 0}
        bags = self.bags.copy()  # Unlike `dict`, it copies the table whole though a slot has gone from it.
        for slot, bag in changed.items():
            bags[slot] = {item: count for item, count in bag.items() if count} if 0 in bag.values() else bag
            if not bags[slot]:
                del bags[slot]
        result = Configuration(bags)
        if self._hash is not None and 2 * len(changed) < len(bags):
            result._hash = self._hash ^ _hash_of(self.bags, changed) ^ _hash_of(bags, changed)
        if self._summaries:
            touched = dict.fromkeys(changed)
            result._summaries = {
                update: (known, since | touched)
                for update, (known, since) in self._summaries.items()
                if len(since) < _MOST_TOUCHED
            }
        return result


def _roster(
    before: Mapping[Ref, int] | None, now: Configuration, touched: Iterable[Slot]
) -> Mapping[Ref, int]:
    if before is None or any(slot.kind == "life" for slot in touched):
        return {ref: at for at, ref in enumerate(now.objects)}
    return before


def _hash_of(bags: Mapping[Slot, Bag], slots: Iterable[Slot]) -> int:
    """Each slot has its own share, so that an event need hash only those that it changes."""
    shares = 0
    for slot in slots:
        if bag := bags.get(slot):
            shares ^= hash((slot, frozenset(bag.items())))
    return shares


@lru_cache(maxsize=2**12)
def mailboxes(owner: Ref, kinds: tuple[tuple[str, int], ...]) -> tuple[Slot, ...]:
    """For messages of these names and arities."""
    return tuple(Slot(owner, "mailbox", *kind) for kind in kinds)


def as_message(slot: Slot, item: Value) -> PendingMessage:
    sender, arguments = cast("tuple[Ref, Arguments]", item)
    return PendingMessage(sender, slot.owner, slot.name, arguments)


def queued_messages(queue: Slot, bag: Bag) -> list[PendingMessage]:
    entries = cast("tuple[tuple[Ref, str, Arguments], ...]", next(iter(bag), ()))
    return [PendingMessage(sender, queue.owner, name, arguments) for sender, name, arguments in entries]


def queue_item(messages: Iterable[PendingMessage]) -> Value:
    return tuple((message.sender, message.name, message.arguments) for message in messages)


def mentions(slot: Slot, item: Value) -> Iterator[Ref]:
    """The objects whose names `new` may not reuse while this item is in this slot."""
    if slot.kind == "life":
        yield slot.owner
    if slot.kind not in _MENTIONING_NONE:
        yield from mentioned(item)
