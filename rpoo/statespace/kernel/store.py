"""The set of states found, in breadth-first order, and the transitions between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._compiled import hot, inlined
from rpoo._intrinsics import prefetch
from rpoo.statespace.kernel.bags import BUFFER_FULL, DONE, STORE_FULL
from rpoo.statespace.kernel.expand import Memo, expand
from rpoo.statespace.kernel.tables import ABSENT, Rows, Tables, Words, row_type
from rpoo.statespace.kernel.walk import Batch, hash_words, same_words

TALLY = row_type("states", "expanded", "transitions", "deadlocks", "room", "width", "keeps_edges")

# Memory is slow to answer, so it is asked this many states ahead.
_AHEAD = 16


class Store(NamedTuple):
    tally: Rows
    words: Words
    buckets: NDArray[np.uint32]
    """A hash table. An entry's low bits are a state's number plus one, and the rest are from its hash."""
    offsets: Words
    labels: NDArray[np.int32]
    targets: NDArray[np.int32]


@inlined
def _probe(store: Store, words: Words, start: int, hashed: int, known: int, width: int) -> tuple[int, int]:
    """A state's number if it is among the first `known`, or else ABSENT; and where the search ended."""
    last = len(store.buckets) - 1
    at = hashed & last
    tag = (hashed >> 32) & 0xFFFFFFFF & ~last
    while True:
        entry = store.buckets[np.uint64(at)]
        if not entry:
            return ABSENT, at
        state = (entry ^ tag) - 1
        if state < known and same_words(store.words, state * width, words, start, width):
            return state, at
        at = (at + 1) & last


@inlined
def _enter(store: Store, at: int, hashed: int, state: int) -> None:
    store.buckets[at] = (hashed >> 32) & ~(len(store.buckets) - 1) | (state + 1)


@inlined
def _look_up(store: Store, batch: Batch, known: int, width: int) -> None:
    u = np.uint64
    edges, last = batch.counts[0].edges, len(store.buckets) - 1
    for edge in range(edges):
        batch.hashes[edge] = hash_words(batch.words, edge * width, width)
    for edge in range(edges):
        if edge + 2 * _AHEAD < edges:
            prefetch(store.buckets, batch.hashes[u(edge + 2 * _AHEAD)] & last)
            entry = store.buckets[u(batch.hashes[u(edge + _AHEAD)] & last)]
            prefetch(store.words, ((entry & last) - 1) * width)
        batch.targets[edge] = _probe(store, batch.words, edge * width, batch.hashes[edge], known, width)[0]


@hot
def look_up(store: Store, batch: Batch, known: int) -> None:
    """Number the successors that are among the first `known` states. Safe beside one `commit`."""
    width = store.tally[0].width
    if width == 1:
        _look_up(store, batch, known, 1)
    elif width == 2:
        _look_up(store, batch, known, 2)
    else:
        _look_up(store, batch, known, width)


@hot
def commit(store: Store, batch: Batch) -> int:
    """Add the batch's new states in order, and its transitions."""
    tally, counts = store.tally[0], batch.counts[0]
    width, states, edges = tally.width, tally.states, counts.edges
    if states + edges > tally.room or (tally.keeps_edges and tally.transitions + edges > len(store.targets)):
        return STORE_FULL
    for edge in range(edges):
        if batch.targets[edge] == ABSENT:
            state, at = _probe(store, batch.words, edge * width, batch.hashes[edge], states, width)
            if state == ABSENT:
                state = states
                states += 1
                for word in range(width):
                    store.words[state * width + word] = batch.words[edge * width + word]
                _enter(store, at, batch.hashes[edge], state)
            batch.targets[edge] = state
    for state in range(counts.states):
        tally.deadlocks += batch.ends[state] == (batch.ends[state - 1] if state else 0)
    if tally.keeps_edges:
        for state in range(counts.states):
            store.offsets[tally.expanded + state + 1] = tally.transitions + batch.ends[state]
        for edge in range(edges):
            store.labels[tally.transitions + edge] = batch.labels[edge]
            store.targets[tally.transitions + edge] = batch.targets[edge]
    tally.states = states
    tally.expanded += counts.states
    tally.transitions += edges
    return DONE


@hot
def search(tables: Tables, store: Store, batch: Batch, memo: Memo, states: int) -> int:
    """Go on breadth first for about this many states, or until Python is needed."""
    tally = store.tally[0]
    last = tally.expanded + states
    while tally.expanded < min(last, tally.states):
        tables.totals[0].expanding = tally.expanded
        status = expand(tables, batch, memo, store.words, tally.expanded, tally.states)
        look_up(store, batch, tally.states)
        if commit(store, batch) != DONE:
            return STORE_FULL
        if status != DONE and not (status == BUFFER_FULL and batch.counts[0].states):
            return status
    return DONE


@hot
def fill_buckets(store: Store) -> None:
    width, last = store.tally[0].width, len(store.buckets) - 1
    states = store.tally[0].states
    for state in range(states):
        if state + _AHEAD < states:
            prefetch(store.buckets, hash_words(store.words, (state + _AHEAD) * width, width) & last)
        hashed = hash_words(store.words, state * width, width)
        at = hashed & last
        while store.buckets[at]:
            at = (at + 1) & last
        _enter(store, at, hashed, state)


@hot
def spread(words: Words, states: int, old_width: int, width: int) -> None:
    """Give every state more words, in place."""
    for state in range(states - 1, -1, -1):
        for word in range(width - 1, -1, -1):
            words[state * width + word] = words[state * old_width + word] if word < old_width else 0
