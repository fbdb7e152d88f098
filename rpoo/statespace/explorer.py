"""A model's state space, from the compiled kernel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._native.compiled import interruptibly
from rpoo._support.limits import Limits
from rpoo.language.model import Model
from rpoo.language.values import Value
from rpoo.semantics.configuration import Configuration, Slot
from rpoo.semantics.ticks import Ticking
from rpoo.statespace.encoding import PackedState
from rpoo.statespace.kernel.bags import weigh_bags
from rpoo.statespace.lts import Lts
from rpoo.statespace.search import Search

_CHUNK = 2**20


class Counts(NamedTuple):
    """The size of a state space."""

    states: int
    transitions: int
    deadlocks: int


class StateSpace:
    """A model's transition system, and the events and configurations behind it.

    `events` runs parallel to `lts.labels`, where a text stands twice if it is lazy only sometimes.
    So does `firings`: each set of transitions, as `Class.transition`, that gives the label somewhere.
    """

    def __init__(self, search: Search, *, snapshot: bool = False) -> None:
        """It takes over the search's arrays, unless it is a snapshot of a search that may go on."""
        store, tally, labels = search.storage.store, search.tally, search.learner.labels
        offsets = store.offsets[: tally["expanded"] + 1]
        label_ids, targets = store.labels[: tally["transitions"]], store.targets[: tally["transitions"]]
        if snapshot:
            offsets = np.pad(offsets, (0, tally["states"] - tally["expanded"]), "edge")
            label_ids, targets = label_ids.copy(), targets.copy()
            labels = {number: labels[number] for number in np.flatnonzero(np.bincount(label_ids)).tolist()}
        self._encoding = search.encoding
        self._words = store.words
        self.tick = search.tick
        """In milliseconds; 0 if none was given, and no timer has a duration."""
        self.is_reduced = bool(search.encoding.totals["lone_root"])
        """Whether it leaves out orders of independent events."""
        self.unpassed_guards = search.learner.unpassed_guards
        # In a reduced search, a label may have several numbers.
        texts = {label: str(label) for label in dict.fromkeys(labels[number] for number in sorted(labels))}
        self.events = sorted(texts, key=lambda label: (texts[label], label.lazy))
        self.firings = [search.learner.firings[event.actions] for event in self.events]
        renumbered = np.zeros(max(labels, default=0) + 1, np.int32)
        places = {label: at for at, label in enumerate(self.events)}
        renumbered[list(labels)] = [places[label] for label in labels.values()]
        for start in range(0, len(label_ids), _CHUNK):
            label_ids[start : start + _CHUNK] = renumbered[label_ids[start : start + _CHUNK]]
        self.lts = Lts(offsets, label_ids, targets, [texts[label] for label in self.events])

    def configuration(self, state: int) -> Configuration:
        packed = PackedState(self._encoding, self._words, state)
        return Configuration({slot: bag for slot in self._encoding.slots if (bag := packed.bag(slot))})

    def items(self) -> list[tuple[Slot, Value]]:
        """Those that some slot has held."""
        cells = self._encoding.tables.cells[1 : self._encoding.totals["cells"]]
        return [self._encoding.items[item] for item in np.unique(cells["item"]).tolist()]

    def weights(self, weight: Callable[[Slot, Value], int]) -> NDArray[np.int64]:
        """For each state, the sum of its items' weights, which wraps around at 64 bits."""
        encoding = self._encoding
        cells = encoding.tables.cells[1 : encoding.totals["cells"]]
        of_item = np.zeros(len(encoding.tables.items), np.int64)
        of_item[list(encoding.items)] = [weight(*item) for item in encoding.items.values()]
        slots = np.unique([encoding.slots[slot] for n, (slot, _) in encoding.items.items() if of_item[n]])
        of_cell = np.append(0, of_item[cells["item"]] * cells["count"])
        sums = np.zeros(self.lts.states, np.int64)
        interruptibly(weigh_bags, encoding.tables, self._words, slots.astype(np.int64), of_cell, sums)
        return sums


def explore_model(
    model: Model, *, limits: Limits = Limits(), threads: int | None = None, ticking: Ticking | None = None
) -> StateSpace:
    return StateSpace(finished_search(model, limits, threads, keep_edges=True, ticking=ticking))


def count_model(
    model: Model, *, limits: Limits = Limits(), threads: int | None = None, ticking: Ticking | None = None
) -> Counts:
    tally = finished_search(model, limits, threads, keep_edges=False, ticking=ticking).tally
    return Counts(int(tally["states"]), int(tally["transitions"]), int(tally["deadlocks"]))


def finished_search(
    model: Model, limits: Limits, threads: int | None, *, keep_edges: bool, ticking: Ticking | None = None
) -> Search:
    ticking = ticking or Ticking.of(model)
    return run_to_the_end(partial(Search, model, limits, threads, keep_edges, ticking), ticking)


def run_to_the_end(begin: Callable[[], Search], ticking: Ticking) -> Search:
    def finished() -> Search:
        search = interruptibly(begin)
        try:
            interruptibly(search.run)
        finally:
            search.cancelled = True
        return search

    search = ticking.refining(finished)
    search.learner.unpassed_guards.warn()
    return search
