"""Breadth-first search by any number of threads.

Each thread claims the next run of states, and finds their successors without adding a state.
The threads then add their new states in turn, so states get the numbers that one thread gives them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rpoo._native.compiled import hot, inlined
from rpoo._native.intrinsics import acquire, give_way, replace
from rpoo.statespace.kernel.bags import BUFFER_FULL, DONE, STORE_FULL
from rpoo.statespace.kernel.expand import Memo, expand
from rpoo.statespace.kernel.store import Store, commit, look_up
from rpoo.statespace.kernel.tables import Tables, Words
from rpoo.statespace.kernel.walk import Batch

# The words that the threads share: how many states are claimed, expanded and known, where to stop, and why;
# into how many runs the waiting states are cut at least; and how many of the store's words were touched.
_CLAIMED, _EXPANDED, _KNOWN, _LAST, STATUS, _RUNS, _TOUCHED = range(7)

_PAGE_WORDS, _HUGE_PAGE_WORDS = 2**9, 2**18


def first_turn(tally: Any, stride: int, threads: int) -> Words:
    """The shared words for expanding up to this many more states."""
    expanded, known = tally["expanded"], tally["states"]
    runs, touched = 2 * threads - 1, known * tally["width"]
    return np.array([expanded, expanded, known, expanded + stride, DONE, runs, touched], np.int64)


@inlined
def _touch_ahead(store: Store, turns: Words, used: int) -> None:
    """The first write to a page is slow. Here, between two turns, it keeps no other thread waiting."""
    touched = acquire(turns, _TOUCHED)
    end = touched + _HUGE_PAGE_WORDS
    if touched < used + _HUGE_PAGE_WORDS and replace(turns, _TOUCHED, touched, end):
        for word in range(touched, min(end, len(store.words)), _PAGE_WORDS):
            replace(store.words, word, 0, 0)


@hot
def search(tables: Tables, store: Store, batch: Batch, memo: Memo, turns: Words) -> None:
    """One thread's share. It ends with the stride, or as soon as one thread needs Python."""
    tally = store.tally[0]
    length, is_timed = len(batch.ends) // 8 + 1, tables.totals[0].is_timed != 0
    while acquire(turns, STATUS) == DONE:
        expanded = acquire(turns, _EXPANDED)
        first, known = acquire(turns, _CLAIMED), acquire(turns, _KNOWN)
        last = min(first + min(length, (known - expanded) // turns[_RUNS] + 1), known, turns[_LAST])
        if first == last:
            if first in (expanded, turns[_LAST]):
                return
            give_way()
        elif replace(turns, _CLAIMED, first, last):
            while first < last:
                tables.totals[0].expanding = first
                # Constants let the compiler unroll the commonest loops, and leave time out of them.
                if tally.width == 1 and not is_timed:
                    status = _step(tables, store, batch, memo, turns, first, last, 1, False)
                elif tally.width == 2 and not is_timed:
                    status = _step(tables, store, batch, memo, turns, first, last, 2, False)
                else:
                    status = _step(tables, store, batch, memo, turns, first, last, tally.width, is_timed)
                if status != DONE:
                    replace(turns, STATUS, DONE, status)
                    return
                states, edges = batch.counts[0].states, batch.counts[0].edges
                first += states
                length = min(len(batch.ends), 1 + states * len(batch.labels) * 3 // (4 * edges + 4))
            if turns[_RUNS] > 1 and known > _HUGE_PAGE_WORDS:
                _touch_ahead(store, turns, known * tally.width)


@inlined
def _step(
    tables: Tables,
    store: Store,
    batch: Batch,
    memo: Memo,
    turns: Words,
    first: int,
    last: int,
    width: int,
    is_timed: bool,
) -> int:
    status = expand(tables, batch, memo, store.words, first, last, width, is_timed)
    look_up(store, batch, acquire(turns, _KNOWN), width)
    while acquire(turns, _EXPANDED) != first:
        if acquire(turns, STATUS) != DONE:
            return acquire(turns, STATUS)  # type: ignore[no-any-return]
        give_way()
    tally = store.tally[0]
    known = tally.states
    if not commit(store, batch, width):
        return STORE_FULL
    replace(turns, _KNOWN, known, tally.states)
    replace(turns, _EXPANDED, first, tally.expanded)
    return DONE if status == BUFFER_FULL and batch.counts[0].states else status
