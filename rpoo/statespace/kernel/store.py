"""The set of states found, in breadth-first order, and the transitions between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rpoo._native.compiled import hot, inlined
from rpoo._native.intrinsics import acquire, prefetch, replace
from rpoo._native.pages import Growable
from rpoo.statespace.kernel.tables import ABSENT, Packed, Rows, Words, row_type
from rpoo.statespace.kernel.walk import Batch, hash_words, same_words

TALLY = row_type("states", "expanded", "transitions", "deadlocks", "room", "width", "keeps")

# What the store keeps beside states. For PARENTS, `labels` and `targets` have the edge that found each state.
NOTHING, EDGES, PARENTS = range(3)

# Memory is slow to answer, so it is asked this many states ahead.
_AHEAD = 16


class Store(NamedTuple):
    tally: Rows
    words: Growable
    buckets: Growable
    """A hash table. An entry's low bits are a state's number plus one, and the rest are from its hash."""
    offsets: Growable
    labels: Growable
    targets: Growable


@inlined
def _probe(store: Store, words: Packed, start: int, hashed: int, known: int, width: int) -> tuple[int, int]:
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
def _entry(store: Store, hashed: int, state: int) -> int:
    return (hashed >> 32) & 0xFFFFFFFF & ~(len(store.buckets) - 1) | (state + 1)


@inlined
def look_up(store: Store, batch: Batch, known: int, width: int) -> None:
    """Number the successors that are among the first `known` states. Safe beside one `commit`."""
    u = np.uint64
    edges, last = batch.counts[0].edges, len(store.buckets) - 1
    for edge in range(edges):
        batch.hashes[edge] = hash_words(batch.words, edge * width, width)
    unknown = 0
    for edge in range(edges):
        if edge + 2 * _AHEAD < edges:
            prefetch(store.buckets, batch.hashes[u(edge + 2 * _AHEAD)] & last)
            entry = store.buckets[u(batch.hashes[u(edge + _AHEAD)] & last)]
            prefetch(store.words, ((entry & last) - 1) * width)
        target = _probe(store, batch.words, edge * width, batch.hashes[edge], known, width)[0]
        batch.targets[edge], batch.unknown[u(unknown)] = target, edge
        unknown += target == ABSENT
    batch.counts[0].unknown = unknown


@inlined
def commit(store: Store, batch: Batch, width: int) -> bool:
    """Add the batch's new states in order, and its transitions. False if there is no room."""
    u = np.uint64
    tally, counts = store.tally[0], batch.counts[0]
    states, edges = tally.states, counts.edges
    if states + counts.unknown > tally.room:
        return False
    if tally.keeps == EDGES and tally.transitions + edges > len(store.targets):
        return False
    for edge in batch.unknown[: counts.unknown]:
        state, at = _probe(store, batch.words, edge * width, batch.hashes[u(edge)], states, width)
        if state == ABSENT:
            state = states
            states += 1
            for word in range(width):
                store.words[u(state * width + word)] = batch.words[u(edge * width + word)]
            store.buckets[u(at)] = _entry(store, batch.hashes[u(edge)], state)
        batch.targets[u(edge)] = state
    for state in range(counts.states):
        tally.deadlocks += batch.ends[state] == (batch.ends[state - 1] if state else 0)
    if tally.keeps != NOTHING:
        _keep(store, batch)
    tally.states = states
    tally.expanded += counts.states
    tally.transitions += edges
    return True


@hot
def _keep(store: Store, batch: Batch) -> None:
    tally = store.tally[0]
    edge, found = 0, tally.states
    for state in range(batch.counts[0].states):
        while edge < batch.ends[state]:
            if tally.keeps == EDGES:
                at = np.uint64(tally.transitions + edge)
                store.labels[at], store.targets[at] = batch.labels[edge], batch.targets[edge]
            elif batch.targets[edge] == found:
                store.labels[found], store.targets[found] = batch.labels[edge], tally.expanded + state
                found += 1
            edge += 1
        if tally.keeps == EDGES:
            store.offsets[tally.expanded + state + 1] = tally.transitions + edge


@hot
def fill_buckets(store: Store, twins: Words, first: int, end: int) -> None:
    """Enter these states, while other threads may enter others. `twins` has two buckets in each word."""
    width, last = store.tally[0].width, len(store.buckets) - 1
    for state in range(first, end):
        if state + 2 * _AHEAD < end:
            prefetch(store.buckets, hash_words(store.words, (state + 2 * _AHEAD) * width, width) & last)
        hashed = hash_words(store.words, state * width, width)
        at = hashed & last
        while True:
            both, shift = acquire(twins, at >> 1), 32 * (at & 1)
            if both >> shift & 0xFFFFFFFF:
                at = (at + 1) & last
            elif replace(twins, at >> 1, both, both | _entry(store, hashed, state) << shift):
                break


@hot
def spread(words: Growable, states: int, old_width: int, width: int) -> None:
    """Give every state more words, in place."""
    for state in range(states - 1, -1, -1):
        for word in range(width - 1, -1, -1):
            words[state * width + word] = words[state * old_width + word] if word < old_width else 0
