"""Numbers for a model's objects, slots, items and changes, and the kernel's rows for them."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from rpoo._support.errors import LimitError
from rpoo._support.limits import Limits
from rpoo.language.values import Ref, Value, show
from rpoo.semantics.configuration import Bag, Configuration, Effect, Slot, mentions
from rpoo.statespace.kernel import tables as kernel
from rpoo.statespace.kernel.bags import edited, read_bag
from rpoo.statespace.kernel.tables import ABSENT, ADD, CLEAR, DEAD_END, SET, Packed, Tables

_Edit = tuple[int, int, int]
"""ADD, SET or CLEAR; an item; an amount."""

# With at most 2**30 contents for a slot, sums of such counts fit a machine word.
_MAX_COUNT = 2**32


class Encoding:
    """Owns the kernel's tables, and grows them as rows are added."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        kinds = (kernel.NODE, kernel.CHANGE, kernel.SLOT, kernel.PIECE, kernel.CELL, kernel.ITEM)
        rows = [
            np.zeros(256, kind) for kind in (*kinds, kernel.OBJECT, kernel.ENTRY, kernel.ROLE, kernel.PAIR)
        ]
        self.tables = Tables._make(
            [np.zeros(1, kernel.TOTALS), *rows, np.zeros(0, np.int64), np.zeros(1, np.int64)]
        )
        self.totals = self.tables.totals[0]
        self.totals["cells"] = self.totals["pieces"] = self.totals["epoch"] = 1
        self._sizes = Counter(nodes=DEAD_END)
        self.objects: dict[Ref, int] = {}
        self.slots: dict[Slot, int] = {}
        self.items: dict[int, tuple[Slot, Value]] = {}
        self.values_seen: Counter[Slot] = Counter()
        self.timers_seen: Counter[Slot] = Counter()
        """By their place."""
        self.text_seen: Counter[Slot] = Counter()
        self._item_ids: dict[tuple[Slot, Value], int] = {}
        self._changes: dict[tuple[int, tuple[_Edit, ...]], int] = {}
        self.watched: dict[Ref, dict[Slot, None]] = {}

    def add_row(self, table: str, *fields: int) -> int:
        row = self._sizes[table] = self._sizes[table] + 1
        if row == len(getattr(self.tables, table)):
            self._double(table)
        getattr(self.tables, table)[row] = fields
        return row

    def make_room(self) -> None:
        """Grow the tables that the kernel itself fills."""
        for table in ("cells", "pieces"):
            if self.totals[table] == len(getattr(self.tables, table)):
                self._double(table)
        if 2 * self.totals["pairs"] + 8 >= len(self.tables.pairs):
            self._double("pairs")

    def _double(self, table: str) -> None:
        old = getattr(self.tables, table)
        if len(old) >= kernel.MAX_ROWS or (old.nbytes > 2**20 and not self._limits.fits(2 * old.nbytes)):
            raise MemoryError
        new = np.zeros(2 * len(old), old.dtype)
        if table == "pairs":
            kernel.move_pairs(old, new)
        else:
            new[: len(old)] = old
        self.tables = self.tables._replace(**{table: new})

    def widen(self, width: int) -> None:
        used = self.tables.used_bits
        self.tables = self.tables._replace(used_bits=np.pad(used, (0, width - len(used))))

    def set_roots(self, roots: list[int]) -> None:
        self.tables = self.tables._replace(roots=np.array(roots, np.int64))

    def as_list(self, values: Iterable[int], rest: int = 0) -> int:
        """A list of the values, last first, in front of the list `rest`."""
        for value in values:
            rest = self.add_row("entries", value, rest)
        return rest

    def object_id(self, ref: Ref) -> int:
        if ref not in self.objects:
            self.objects[ref] = self.add_row("objects", 0, 0)
        return self.objects[ref]

    def slot_id(self, slot: Slot) -> int:
        if slot not in self.slots:
            number = self.slots[slot] = self.add_row("slots", 0, 0, 0, 0, 0, 1, 0, 0, 0, 0)
            self._tie(slot.owner, "ending", self._change(number, ((CLEAR, 0, 0),)))
        return self.slots[slot]

    def item_id(self, slot: Slot, value: Value) -> int:
        if item := self._item_ids.get((slot, value)):
            return item
        number, text = self.slot_id(slot), show(value)
        refs = dict.fromkeys(ref for ref in mentions(slot, value) if ref.created)
        item = self.add_row("items", self.as_list(map(self.object_id, refs)), _rank(value, text))
        self._item_ids[slot, value] = item
        self.items[item] = (slot, value)
        self.values_seen[slot] += 1
        self.text_seen[slot] += len(text)
        if slot.kind == "timer":
            self.timers_seen[slot.place] += 1
        for ref in refs:
            if slot not in self.watched.setdefault(ref, {}):
                self.watched[ref][slot] = None
                self._watch(ref, number)
        if slot.kind == "links" and isinstance(value, Ref):
            self._tie(value, "ending", self._change(number, ((SET, item, 0),)))
        return item

    def _watch(self, ref: Ref, slot: int) -> None:
        """The first slot stays in front. As a rule it is the object's life, which most often mentions it."""
        number = self.object_id(ref)
        if first := self.tables.objects["watched"][number]:
            rest = self.as_list([slot], self.tables.entries["next"][first])
            self.tables.entries["next"][first] = rest
            self.totals["epoch"] += 1
        else:
            self._tie(ref, "watched", slot)

    def _tie(self, ref: Ref, column: str, value: int) -> None:
        number = self.object_id(ref)
        head = self.as_list([value], self.tables.objects[column][number])
        self.tables.objects[column][number] = head
        self.totals["epoch"] += 1

    def _change(self, slot: int, edits: tuple[_Edit, ...]) -> int:
        change = self._changes.get((slot, edits), 0)
        if not change:
            for edit, item, amount in reversed(edits):
                change = self.add_row("changes", slot, edit, item, change, amount)
            self._changes[slot, edits] = change
        return change

    def _additions(self, slot: Slot, items: Bag) -> list[_Edit]:
        if any(count > _MAX_COUNT for count in items.values()):
            raise LimitError(
                f"place `{slot.name}` of {slot.owner.name} gets over {_MAX_COUNT:,} equal tokens at once, "
                "which is the limit"
            )
        edits = [(ADD, self.item_id(slot, value), count) for value, count in items.items() if count]
        if len(edits) > 2:  # In rising order, each goes to the front of the bag, which is quick.
            edits.sort(key=lambda edit: self.tables.items["order"][edit[1]])
        return edits

    def changes(self, effect: Effect) -> list[int]:
        edits = {slot: self._additions(slot, items) for slot, items in effect.added.items()}
        for (holder, target), holds in effect.links.items():
            slot = Slot(holder, "links")
            edits.setdefault(slot, []).append((SET, self.item_id(slot, target), int(holds)))
        # The kernel applies these from the last.
        chains = [*edits.items(), *((slot, [(CLEAR, 0, 0)]) for slot in effect.emptied)]
        return [self._change(self.slot_id(slot), tuple(chain)) for slot, chain in chains if chain]

    def set_initial(self, slot: Slot, items: Bag) -> None:
        number = self.slot_id(slot)
        change = self._change(number, tuple(self._additions(slot, items)))
        while (bag := edited(self.tables, 0, change, np.empty(len(items), np.int64))) == ABSENT:
            self.make_room()
        self.tables.slots["initial"][number] = bag

    def contents(self, bag: int) -> Iterator[tuple[Value, int]]:
        while bag:
            item, bag, count = self.tables.cells.item(bag)
            yield self.items[item][1], count


def _rank(item: Value, text: str) -> int:
    """The order of events, and so the numbers of states, must not depend on when an item was met."""
    return item if isinstance(item, int) and abs(item) < 2**63 else zlib.crc32(text.encode())


def in_packed_order(configuration: Configuration) -> Configuration:
    """The same, but the semantics lists its events as the kernel does."""
    return Configuration(
        {
            slot: {item: bag[item] for item in sorted(bag, key=lambda item: _rank(item, show(item)))}
            for slot, bag in configuration.bags.items()
        }
    )


class PackedState:
    """A stored state, as the semantics reads it."""

    def __init__(self, encoding: Encoding, words: Packed, state: int) -> None:
        self._encoding = encoding
        self._words = words
        self._start = state * len(encoding.tables.used_bits)
        self._bags: dict[Slot, Bag] = {}

    def bag(self, slot: Slot) -> Bag:
        if slot not in self._bags:
            self._bags[slot] = dict(self._encoding.contents(self.bag_id(slot)))
        return self._bags[slot]

    def bag_id(self, slot: Slot) -> int:
        number = self._encoding.slots.get(slot)
        return read_bag(self._encoding.tables, self._words, self._start, number) if number else 0

    def mentions(self, ref: Ref) -> bool:
        watched = self._encoding.watched.get(ref, ())
        return any(ref in mentions(slot, item) for slot in watched for item in self.bag(slot))
