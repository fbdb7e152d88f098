"""What the kernel has learned of a model, as arrays, and the hash map that ties them together.

Row 0 of every table is unused, so that 0 can mean "none".
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._native.compiled import hot, inlined
from rpoo._native.intrinsics import acquire, replace
from rpoo._native.pages import Growable

Rows = NDArray[Any]
Words = NDArray[np.int64]
Packed = Words | Growable
"""States, each packed into the same number of words: those of a batch, or of the store."""

MAX_ROWS = 2**30


def row_type(*fields: str) -> np.dtype[Any]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


# A node asks a question about a state, or ends a way through a decision tree. Each transition of each
# object has a tree, and so has each slot of timers.
#   PICK       for each item of slot `subject`, go to that item's child, which for `item` is also in `yes`
#   CONTENTS   go to the child of the bag in slot `subject`
#   HOLDS      whether slot `subject` has `count` of `item`
#   EMPTY      whether slot `subject` is empty
#   MENTIONED  whether any item mentions object `subject`
#   EITHER     go to every node in the list `subject`
#   EVENT      label `item`; apply the list of changes `subject`, then end the list of objects `yes`
#   ERROR      the model is at fault, by error number `item`
# In a reduced search, the text of each event has a tree too, as a child of `lone_root`. Those that pass
# the sieve `last_resorts` are tried after the others.
#   SIFT       go from child to child by each item that passes the sieve `subject`, and then to `no`
#   SIEVE      passes the items or texts that it has a child for; such items lie in the slots `subject`
#   RIVALS     go to `no`, unless the text of another of the state's events passes the sieve `subject`
#   LONE       the event may stand for all of the state's
PICK, CONTENTS, HOLDS, EMPTY, MENTIONED, EITHER, EVENT, ERROR, SIFT, SIEVE, RIVALS, LONE = range(12)
UNKNOWN, DEAD_END = 0, 1
NODE = row_type("kind", "subject", "item", "no", "yes", "count")

# A change is a chain of edits to one slot.
ADD, SET, CLEAR = range(3)
CHANGE = row_type("slot", "edit", "item", "next", "amount")

# A slot's content is kept in a state as a code: some bits of some words, no two at the same position.
# Code 0 is the initial content. A slot that never changes needs no bits, and a slot that gains a bit
# leaves every stored state valid. Its first bits are the `mask` of one `word`, and `pieces` lists any others.
SLOT = row_type(
    "word", "mask", "pieces", "initial", "newest", "contents", "found_at", "bits", "newest_bit", "newest_code"
)
PIECE = row_type("word", "next", "mask")

# A bag is a list of cells by falling `order`. Each list is built once, so equal bags have equal ids.
CELL = row_type("item", "rest", "count")
ITEM = row_type("mentions", "order")

# `ending` lists the changes that remove an object, and `watched` the slots that may mention it.
OBJECT = row_type("ending", "watched")
ENTRY = row_type("value", "next")

# What each text of an event means for time, unless the event is lazy. Only a timed model has these.
ROLE = row_type("flags")
IS_IDLE, IS_URGENT, IS_OVERDUE, IS_TICK = 1, 2, 4, 8

PAIR = row_type("key", "detail", "value")
CHILD_OF, CELL_OF, BAG_OF, CODE_OF, CHANGED_CODE = range(1, 6)
ABSENT = -1

# `epoch` rises whenever a walk might touch bits that the same walk did not touch before.
# `trees_overlap` is set once two trees may give the same label and result.
# `lock`, which must be the first word, is 1 while a thread adds cells and pairs.
TOTALS = row_type(
    "lock",
    "trees_overlap",
    "cells",
    "pieces",
    "pairs",
    "epoch",
    "max_contents",
    "expanding",
    "is_timed",
    "lone_root",
    "last_resorts",
)


class Tables(NamedTuple):
    totals: Rows
    nodes: Rows
    changes: Rows
    slots: Rows
    pieces: Rows
    cells: Rows
    items: Rows
    objects: Rows
    entries: Rows
    roles: Rows
    pairs: Rows
    roots: Words
    used_bits: Words
    """For each word of a state, the bits that slots own."""


@inlined
def row(rows: Rows, number: int) -> Any:
    """An unsigned index spares the machine code for counting from the end."""
    return rows[np.uint64(number)]


@inlined
def scramble(word: int) -> int:
    """Spread every bit of a word over the others. Zero stays zero."""
    product = np.uint64(word) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(product ^ (product >> np.uint64(32)))  # type: ignore[return-value]


@inlined
def pair_key(kind: int, first: int, second: int) -> int:
    return kind << 60 | first << 30 | second


@inlined
def _home(pairs: Rows, key: int, detail: int) -> int:
    return scramble(scramble(detail) + key) >> 8 & (len(pairs) - 1)


@inlined
def recall(tables: Tables, key: int, detail: int) -> int:
    """Safe beside one thread that remembers, since a pair's key, its first word, is written last."""
    pairs = tables.pairs
    at = _home(pairs, key, detail)
    while True:
        found, pair = acquire(pairs, at), row(pairs, at)
        if found == key and pair.detail == detail:
            return int(pair.value)
        if not found:
            return ABSENT
        at = (at + 1) & (len(pairs) - 1)


@inlined
def _place(pairs: Rows, key: int, detail: int, value: int) -> None:
    at = _home(pairs, key, detail)
    while pairs[at].key:
        at = (at + 1) & (len(pairs) - 1)
    pairs[at].detail, pairs[at].value = detail, value
    replace(pairs, at, 0, key)


@inlined
def remember(tables: Tables, key: int, detail: int, value: int) -> None:
    _place(tables.pairs, key, detail, value)
    tables.totals[0].pairs += 1


@inlined
def has_room(tables: Tables) -> bool:
    """Whether there is room for one more cell, piece and few pairs."""
    totals = tables.totals[0]
    return bool(
        2 * totals.pairs + 8 < len(tables.pairs)
        and totals.cells < len(tables.cells)
        and totals.pieces < len(tables.pieces)
    )


@hot
def move_pairs(old: Rows, new: Rows) -> None:
    for pair in old:
        if pair.key:
            _place(new, pair.key, pair.detail, pair.value)


@hot
def set_child(tables: Tables, node: int, item: int, child: int) -> bool:
    """False if there is no room."""
    if not has_room(tables):
        return False
    remember(tables, pair_key(CHILD_OF, node, item), 0, child)
    return True
