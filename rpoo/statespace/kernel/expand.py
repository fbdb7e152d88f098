"""The successors of a run of states, with a memo in front of the decision trees.

An object's events depend on a few bits of the state, and flip a few. The memo keeps, for each
value of those bits, the labels and the flips, so that most walks are never repeated.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._compiled import hot, inlined
from rpoo.statespace.kernel.bags import BUFFER_FULL, DONE, MISSED
from rpoo.statespace.kernel.tables import Rows, Tables, Words, row_type, scramble
from rpoo.statespace.kernel.walk import Batch, walk

MEMO_USE = row_type("epoch", "records", "words")

# An object whose memo has missed this much more often than it has hit goes without.
_CREDIT = 2048


class Memo(NamedTuple):
    use: Rows
    masks: Words
    """For each object, every bit that its walks have read or written."""
    credits: Words
    buckets: NDArray[np.int32]
    records: Words
    """Each: the object, its number of events, the masked state, then a label and flips per event."""


@inlined
def _forget(memo: Memo) -> None:
    for at in range(len(memo.buckets)):
        memo.buckets[at] = 0
    memo.use[0].records, memo.use[0].words = 0, 1


@hot
def _start_afresh(memo: Memo, epoch: int) -> None:
    _forget(memo)
    for at in range(len(memo.masks)):
        memo.masks[at] = 0
    for at in range(len(memo.credits)):
        memo.credits[at] = _CREDIT
    memo.use[0].epoch = epoch


@inlined
def _find(memo: Memo, words: Words, start: int, starter: int, width: int) -> int:
    """The bucket that has, or would have, the record of this object in this state."""
    u = np.uint64
    mask = starter * width
    hashed = starter
    for word in range(width):
        hashed = scramble(hashed + (words[u(start + word)] & memo.masks[u(mask + word)]))
    last = len(memo.buckets) - 1
    at = scramble(hashed) & last
    while memo.buckets[u(at)]:
        record = memo.buckets[u(at)]
        differs = memo.records[u(record)] ^ starter
        for word in range(width):
            key = words[u(start + word)] & memo.masks[u(mask + word)]
            differs |= memo.records[u(record + 2 + word)] ^ key
        if not differs:
            break
        at = (at + 1) & last
    return at


@hot
def _record(memo: Memo, batch: Batch, words: Words, start: int, starter: int, first: int, width: int) -> None:
    use = memo.use[0]
    events = batch.counts[0].edges - first
    size = 2 + width + events * (1 + width)
    if size >= len(memo.records):
        return
    if use.words + size > len(memo.records) or 2 * use.records >= len(memo.buckets):
        _forget(memo)
    at = use.words
    memo.buckets[_find(memo, words, start, starter, width)] = at
    use.records += 1
    use.words += size
    memo.records[at], memo.records[at + 1] = starter, events
    for word in range(width):
        memo.records[at + 2 + word] = words[start + word] & memo.masks[starter * width + word]
    at += 2 + width
    for edge in range(first, first + events):
        memo.records[at] = batch.labels[edge]
        for word in range(width):
            memo.records[at + 1 + word] = batch.words[edge * width + word] ^ words[start + word]
        at += 1 + width


@inlined
def _expand_state(tables: Tables, batch: Batch, memo: Memo, words: Words, state: int, width: int) -> int:
    u = np.uint64
    start = state * width
    counts, totals = batch.counts[0], tables.totals[0]
    edges = counts.edges
    status = DONE
    for starter in range(1, totals.objects):
        memoised = memo.credits[u(starter)] > 0
        at = memo.buckets[u(_find(memo, words, start, starter, width))] if memoised else 0
        if at:
            memo.credits[u(starter)] += 1
            events = memo.records[u(at + 1)]
            if edges + events > len(batch.labels):
                return BUFFER_FULL
            at += 2 + width
            for _ in range(events):
                batch.labels[u(edges)] = memo.records[u(at)]
                for word in range(width):
                    flips = memo.records[u(at + 1 + word)]
                    batch.words[u(edges * width + word)] = words[u(start + word)] ^ flips
                at += 1 + width
                edges += 1
            continue
        counts.edges = edges
        walked = walk(tables, batch, words, state, starter, memo.masks, starter * width)
        if memo.use[0].epoch != totals.epoch:
            _start_afresh(memo, totals.epoch)
        elif walked == DONE and memoised:
            memo.credits[starter] -= 1
            _record(memo, batch, words, start, starter, edges, width)
        edges = counts.edges
        if walked == MISSED:
            status = MISSED
        elif walked != DONE:
            return walked if status == DONE else status
    counts.edges = edges
    return status


@hot
def expand(tables: Tables, batch: Batch, memo: Memo, words: Words, first: int, last: int) -> int:
    """Fill the batch with the successors of as many states from `first` on as can be done.

    The status says what stopped the next state. After a miss, later states only add their misses.
    """
    counts, width = batch.counts[0], len(tables.used_bits)
    counts.states = counts.edges = counts.misses = 0
    if memo.use[0].epoch != tables.totals[0].epoch:
        _start_afresh(memo, tables.totals[0].epoch)
    done = 0
    status = DONE
    for state in range(first, min(last, first + len(batch.ends))):
        if width == 1:
            expanded = _expand_state(tables, batch, memo, words, state, 1)
        elif width == 2:
            expanded = _expand_state(tables, batch, memo, words, state, 2)
        else:
            expanded = _expand_state(tables, batch, memo, words, state, width)
        if status == DONE:
            status = expanded
        if status == DONE:
            done = batch.ends[counts.states] = counts.edges
            counts.states += 1
        elif expanded not in (DONE, MISSED) or counts.misses == len(batch.misses):
            break
        counts.edges = done
    counts.edges = done
    return status
