"""The table of a purpose that has too many states to list: only the entries that some run needs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._native.arrays import row_items
from rpoo._support.limits import Limits
from rpoo.purposes.conditions import Fact
from rpoo.purposes.purpose import Purpose, Reading
from rpoo.statespace.lts import Lts

Numbers = NDArray[np.int64]

_WORK = "matching the purpose's variables"
_BYTES_PER_EDGE = 160
_CHUNK = 2**16


class Edges(NamedTuple):
    """Some edges of the product: the purpose's state, the label, and the purpose's next state."""

    sources: Numbers
    labels: Numbers
    targets: Numbers


class Entries:
    """A table with a row for each of the purpose's states, which is filled on demand."""

    def __init__(self, columns: int, entry: Callable[[int, int], int]) -> None:
        self._columns, self._entry = columns, entry
        self._known: dict[int, int] = {}

    def __call__(self, states: Numbers, columns: NDArray[np.int32]) -> Numbers:
        cells, cell_of = np.unique(states * self._columns + columns, return_inverse=True)
        for cell in cells.tolist():
            if cell not in self._known:
                self._known[cell] = self._entry(*divmod(cell, self._columns))
        return np.array([self._known[cell] for cell in cells.tolist()], np.int64)[cell_of]

    def array(self, states: int, limits: Limits) -> NDArray[np.int32]:
        """Where no run comes, the state stays."""
        limits.require(4 * states * self._columns, _WORK)
        table = np.repeat(np.arange(states, dtype=np.int32), self._columns)
        table[list(self._known)] = list(self._known.values())
        return table.reshape(states, self._columns)


def along_runs(
    purpose: Purpose,
    lts: Lts,
    readings: Sequence[Reading],
    state_class: NDArray[np.int32],
    holdings: Sequence[Collection[Fact]],
    limits: Limits,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """The `label_class`, `moves` and `settles` of a `PurposeTable`."""
    classes = {reading: number for number, reading in enumerate(dict.fromkeys([Reading(), *readings]))}
    label_class, kinds = np.array([classes[reading] for reading in readings], np.int32), list(classes)
    moves = Entries(len(kinds), lambda state, kind: purpose.move(state, kinds[kind]))
    settles = Entries(len(holdings), lambda state, kind: purpose.advance(state, holdings[kind]))

    def after(states: Numbers, edges: Numbers) -> Numbers:
        return settles(moves(states, label_class[lts.label_ids[edges]]), state_class[lts.targets[edges]])

    start = int(settles(np.zeros(1, np.int64), state_class[:1])[0])
    for _ in product_edges(purpose, lts, start, after, limits):
        pass
    return label_class, moves.array(purpose.states, limits), settles.array(purpose.states, limits)


def product_edges(
    purpose: Purpose, lts: Lts, start: int, after: Callable[[Numbers, Numbers], Numbers], limits: Limits
) -> Iterator[Edges]:
    """All up to a verdict. `after` gives the purpose's states after some of the system's edges."""
    decided = list(purpose.accepting | purpose.refusing)
    due = [start * lts.states] * (start not in decided)
    seen = set(due)
    while due:
        states, places = np.divmod(np.array(due[:_CHUNK], np.int64), lts.states)
        del due[:_CHUNK]
        counts = lts.offsets[places + 1] - lts.offsets[places]
        limits.require(_BYTES_PER_EDGE * int(counts.sum()), _WORK)
        edges = row_items(lts.offsets[places], counts)
        sources = np.repeat(states, counts)
        targets = after(sources, edges)
        yield Edges(sources, lts.label_ids[edges].astype(np.int64), targets)
        pairs = np.unique((targets * lts.states + lts.targets[edges])[~np.isin(targets, decided)])
        new = [pair for pair in pairs.tolist() if pair not in seen]
        seen.update(new)
        due += new
