"""Allocates and grows the arrays in which the kernel searches."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpoo._limits import Limits
from rpoo.statespace.kernel.expand import MEMO_USE, Memo
from rpoo.statespace.kernel.store import TALLY, Store, fill_buckets, spread
from rpoo.statespace.kernel.tables import Tables
from rpoo.statespace.kernel.walk import COUNTS, MISS, Batch

# A batch should fit the processor's second-level cache.
BATCH_STATES = 4096
BATCH_EDGES = 16384
MEMO_RECORDS = 2**15
MEMO_WORDS = 2**19
_FULLEST = 0.7


class Storage:
    """The store, holding at first the initial state, whose every code is 0."""

    def __init__(self, limits: Limits, keep_edges: bool) -> None:
        self._limits = limits
        edges = (np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))
        self.store = Store(np.zeros(1, TALLY), np.zeros(1, np.int64), np.zeros(0, np.uint32), *edges)
        self.tally = self.store.tally[0]
        self.tally["states"] = self.tally["width"] = 1
        self.tally["keeps_edges"] = keep_edges
        self.make_room(1)

    def make_room(self, edges: int) -> None:
        """Room for this many more transitions, each to a new state."""
        store, tally = self.store, self.tally
        states = int(tally["states"]) + edges
        self._extend(store.words, states * int(tally["width"]))
        if tally["keeps_edges"]:
            self._extend(store.offsets, len(store.words) // int(tally["width"]) + 1)
            self._extend(store.labels, int(tally["transitions"]) + edges)
            self._extend(store.targets, int(tally["transitions"]) + edges)
        if states > _FULLEST * len(store.buckets):
            size = 2 ** int(states / _FULLEST).bit_length()
            self._require(4 * size - store.buckets.nbytes)
            # The new table is filled from the states, so the old one can go first.
            store.buckets.resize(0, refcheck=False)
            self.store = store = store._replace(buckets=np.zeros(size, np.uint32))
            fill_buckets(store)
        rooms = [len(store.words) // tally["width"], int(_FULLEST * len(store.buckets)), 2**31 - 1]
        tally["room"] = min(rooms + [len(store.offsets) - 1] * int(tally["keeps_edges"]))

    def widen(self, width: int) -> None:
        states = int(self.tally["states"])
        self._extend(self.store.words, states * width)
        spread(self.store.words, states, int(self.tally["width"]), width)
        self.tally["width"] = width
        self.make_room(0)

    def _extend(self, array: NDArray[Any], length: int) -> None:
        if length > len(array):
            length += length // 8 + 4096
            self._require((length - len(array)) * array.itemsize)
            # In place: the system moves a large block's pages, and copies nothing. No view may exist.
            array.resize(length, refcheck=False)

    def _require(self, more_bytes: int) -> None:
        if more_bytes > 2**20 and not self._limits.fits(more_bytes):
            raise MemoryError


class Workspace:
    """One thread's batch and memo."""

    def __init__(self) -> None:
        self._least_edges = 0
        self._shape: tuple[int, ...] = ()
        self.batch: Batch
        self.memo: Memo

    def hold_at_least(self, edges: int) -> None:
        self._least_edges = edges

    def fit(self, tables: Tables, may_write: bool) -> None:
        width, objects = len(tables.used_bits), len(tables.objects)
        shape = (width, objects, len(tables.nodes), len(tables.items), self._least_edges)
        if shape != self._shape:
            self._shape = shape
            edges = max(self._least_edges, BATCH_EDGES * 2 // max(2, width), 1)
            self.batch = Batch(
                counts=np.zeros(1, COUNTS),
                ends=np.empty(BATCH_STATES, np.int64),
                words=np.empty(edges * width, np.int64),
                labels=np.empty(edges, np.int32),
                hashes=np.empty(4 * edges, np.int64),
                targets=np.empty(edges, np.int32),
                misses=np.empty(BATCH_STATES, MISS),
                stack=np.empty(len(tables.nodes), np.int64),
                spine=np.empty(len(tables.items), np.int64),
            )
            self.memo = Memo(
                use=np.zeros(1, MEMO_USE),
                masks=np.empty(objects * width, np.int64),
                credits=np.empty(objects, np.int64),
                buckets=np.empty(2 * MEMO_RECORDS, np.int32),
                records=np.empty(MEMO_WORDS, np.int64),
            )
        self.batch.counts["may_write"] = may_write
