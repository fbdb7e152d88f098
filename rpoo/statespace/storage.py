"""Allocates and grows the arrays in which the kernel searches."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from rpoo._native.pages import Growable
from rpoo._support.limits import Limits
from rpoo.semantics.ticks import MAX_IDLE_STATES
from rpoo.statespace.kernel.expand import GROUP, MEMO_USE, Memo
from rpoo.statespace.kernel.store import EDGES, NOTHING, PARENTS, TALLY, Store, fill_buckets, spread
from rpoo.statespace.kernel.tables import Tables
from rpoo.statespace.kernel.walk import COUNTS, MISS, Batch

# A batch should fit the processor's second-level cache.
BATCH_STATES = 4096
BATCH_EDGES = 8192
MEMO_RECORDS = 2**15
MEMO_WORDS = 2**19
GROUP_RECORDS = 1024
# Another thread helps to refill the hash table for every so many states.
REFILL_STATES = 2**16
_FULLEST = 0.7
# Up to this size, the hash table grows fourfold, and so is filled less often.
_SMALL_TABLE_BITS = 23
# An array of this size gets pages of its own, which cost nothing until they are used, and can be moved.
_OWN_PAGES = 2**28


class Storage:
    """The store, holding at first the initial state, whose every code is 0."""

    def __init__(self, limits: Limits, keep_edges: bool, threads: int) -> None:
        self._limits = limits
        self._threads = threads
        edges = (Growable(1, np.int64), Growable(0, np.int32), Growable(0, np.int32))
        buckets = Growable(0, np.uint32, reserved_rows=_OWN_PAGES // 4)
        words = Growable(_OWN_PAGES // 8, np.int64)
        self.store = Store(np.zeros(1, TALLY), words, buckets, *edges)
        self.tally = self.store.tally[0]
        self.tally["states"] = self.tally["width"] = 1
        self.tally["keeps"] = EDGES if keep_edges else NOTHING
        self.make_room(1)

    def make_room(self, edges: int) -> None:
        """Room for this many more transitions, each to a new state."""
        store, tally = self.store, self.tally
        states = int(tally["states"]) + edges
        self._extend(store.words, states * int(tally["width"]))
        if tally["keeps"] == EDGES:
            self._extend(store.offsets, states + 1)
            self._extend(store.labels, int(tally["transitions"]) + edges)
            self._extend(store.targets, int(tally["transitions"]) + edges)
        elif tally["keeps"] == PARENTS:
            for parents in (store.labels, store.targets):
                self._extend(parents, states + 1)
        if states > _FULLEST * len(store.buckets):
            bits = int(states / _FULLEST).bit_length()
            size = 2 ** (bits | 1 if bits < _SMALL_TABLE_BITS else bits)
            # The new table is filled from the states, so it can take the old one's place.
            self._extend(store.buckets, size, spare=False)
            self._refill_buckets()
        rooms = [len(store.words) // tally["width"], int(_FULLEST * len(store.buckets)), 2**31 - 1]
        if tally["keeps"] != NOTHING:
            kept = [store.offsets] if tally["keeps"] == EDGES else [store.labels, store.targets]
            rooms += [len(array) - 1 for array in kept]
        tally["room"] = min(rooms)

    def restart_with_parents(self) -> None:
        """Forget all but the initial state."""
        self.tally["keeps"] = PARENTS
        self.cut_back(1, 0, 0)
        self.make_room(0)

    def cut_back(self, states: int, expanded: int, transitions: int) -> None:
        """Forget all but the first states and transitions, which may have been moved."""
        tally = self.tally
        tally["states"], tally["expanded"], tally["transitions"] = states, expanded, transitions
        self._refill_buckets()

    def _refill_buckets(self) -> None:
        states, twins = int(self.tally["states"]), self.store.buckets.view.view(np.int64)
        threads = min(self._threads, 1 + states // REFILL_STATES)
        ends = [states * part // threads for part in range(threads + 1)]
        with ThreadPoolExecutor(threads) as pool:
            each = pool.map if threads > 1 else map
            list(each(lambda part: part.fill(0), np.array_split(twins, threads)))
            list(each(partial(fill_buckets, self.store, twins), ends, ends[1:]))

    def widen(self, width: int) -> None:
        states = int(self.tally["states"])
        self._extend(self.store.words, states * width)
        spread(self.store.words, states, int(self.tally["width"]), width)
        self.tally["width"] = width
        self.make_room(0)

    def _extend(self, array: Growable, length: int, spare: bool = True) -> None:
        if length > len(array):
            length += spare * (length // 8 + 4096)
            more_bytes = (length - len(array)) * array.view.itemsize
            if more_bytes > 2**20 and not self._limits.fits(more_bytes):
                raise MemoryError
            array.extend_to(length)


class Workspace:
    """One thread's batch and memo."""

    def __init__(self) -> None:
        self.least_edges = 0
        self._shape: tuple[int, ...] = ()
        self.batch: Batch
        self.memo: Memo

    def fit(self, tables: Tables, alone: bool) -> None:
        width, trees = len(tables.used_bits), 1 << len(tables.roots).bit_length()
        shape = (width, trees, len(tables.nodes), len(tables.items), self.least_edges)
        if shape != self._shape:
            self._shape = shape
            edges = max(self.least_edges, BATCH_EDGES * 2 // max(2, width), 1)
            idle_states = MAX_IDLE_STATES + 1 if tables.totals[0]["is_timed"] else 0
            self.batch = Batch(
                counts=np.zeros(1, COUNTS),
                ends=np.empty(BATCH_STATES, np.int64),
                words=np.empty(edges * width, np.int64),
                labels=np.empty(edges, np.int32),
                hashes=np.empty(4 * edges, np.int64),
                targets=np.empty(edges, np.int32),
                unknown=np.empty(edges, np.int32),
                misses=np.empty(BATCH_STATES, MISS),
                stack=np.empty(len(tables.nodes), np.int64),
                spine=np.empty(len(tables.items), np.int64),
                idle_words=np.empty(idle_states * width, np.int64),
                idle_buckets=np.zeros(2 << idle_states.bit_length(), np.int64),
            )
            self.memo = Memo(
                use=np.zeros(1, MEMO_USE),
                masks=np.empty(trees * width, np.int64),
                groups=np.empty(trees, GROUP),
                buckets=np.empty(2 * MEMO_RECORDS, np.int32),
                records=np.empty(MEMO_WORDS, np.int64),
            )
            self.memo.use["group_records"] = GROUP_RECORDS
        self.batch.counts["alone"] = alone
