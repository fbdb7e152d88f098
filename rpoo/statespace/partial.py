"""A search that is told which states to expand, looks ahead from them, and forgets what was of no use.

The kernel only ever expands the store's states in order. So the store is rearranged for it: first the
states that are done, then those that are *parked*, which count as done but have no edges, then the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rpoo._native.arrays import Flags
from rpoo._native.compiled import interruptibly
from rpoo._support.errors import LimitError
from rpoo._support.limits import Limits
from rpoo.graphs.distances import shortest_path
from rpoo.language.model import Model
from rpoo.semantics.ticks import Ticking
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.search import Search

# The kernel expands at least this many states in the time that Python takes for one way through a rule.
_STATES_PER_WAY = 8
_WAYS_PER_CHECK = 256
_MOST_EXCUSED_GROWTH = 4
_SNAPSHOT_BYTES = 16


class Lookahead(NamedTuple):
    """About how far to go. The bounds are counts, not times, so that every run explores the same."""

    size: int
    """States expanded and transitions found, together."""
    ways: int
    """Runs of the rules in Python."""
    share: float
    """Of the room that the limit on states leaves."""


class PartialSearch(Search):
    def __init__(
        self, model: Model, limits: Limits, threads: int | None, ticking: Ticking | None = None
    ) -> None:
        super().__init__(model, limits, threads, keep_edges=True, ticking=ticking)
        self._begin()

    def _begin(self) -> None:
        self._parked = slice(0, 0)
        self._before_lookahead = self.tally.copy()
        self._lookahead: Lookahead | None = None
        self._ways = 0

    def reconsider(self, needed: int) -> None:
        """It is told how many states are needed so far."""

    def space(self) -> StateSpace:
        """What is known now. Its configurations can be read until the search goes on."""
        self._limits.require(self._snapshot_bytes(), "exploring")
        return StateSpace(self, snapshot=True)

    @property
    def parked(self) -> Flags:
        return self._flags(self._parked)

    @property
    def unexplored(self) -> Flags:
        return self.parked | self._flags(slice(self.tally["expanded"], None))

    @property
    def looked_at(self) -> Flags:
        """The states that the last lookahead expanded."""
        return self._flags(slice(self._before_lookahead["expanded"], self.tally["expanded"]))

    def _flags(self, states: slice) -> Flags:
        flags = np.zeros(self.tally["states"], np.bool_)
        flags[states] = True
        return flags

    def keep(self, needed: Flags, *, park: bool) -> int:
        """Forget all but these states and their successors, and count those of them that are yet to expand.

        They are next in turn. Then come the successors that are not needed, unless they are parked.
        """
        store, tally = self.storage.store, self.tally
        done, wanted = needed & ~self.unexplored, needed & self.unexplored
        degrees = np.diff(store.offsets[: tally["expanded"] + 1])
        edges = np.repeat(done[: len(degrees)], degrees)
        labels, targets = store.labels[: len(edges)][edges], store.targets[: len(edges)][edges]
        others = np.zeros_like(needed)
        others[targets] = True
        others &= ~needed
        groups = [
            np.flatnonzero(each) for each in ((done, others, wanted) if park else (done, wanted, others))
        ]
        order = np.concatenate(groups)
        numbers = np.empty(len(needed), np.int32)
        numbers[order] = np.arange(len(order))

        self._parked = slice(len(groups[0]), len(groups[0]) + park * len(groups[1]))
        store.offsets[1 : self._parked.start + 1] = np.cumsum(degrees[groups[0]])
        store.offsets[self._parked.start : self._parked.stop + 1] = len(targets)
        store.labels[: len(labels)], store.targets[: len(targets)] = labels, numbers[targets]
        words = store.words[: len(needed) * tally["width"]].reshape(len(needed), -1)
        words[: len(order)] = words[order]
        self.storage.cut_back(len(order), self._parked.stop, len(targets))
        return int(np.count_nonzero(wanted))

    def expand(self, count: int) -> None:
        """Expand the next states, which are needed: a limit is an error here."""
        self._run(lambda: self._search_until(self._limits.states + 1, int(self.tally["expanded"]) + count))
        self._check_size()
        self._before_lookahead = self.tally.copy()

    def look_ahead(self, lookahead: Lookahead) -> None:
        """Go on breadth first, in place of any lookahead since `expand`. A limit only ends it early."""
        start = self._before_lookahead
        if start["expanded"] != self.tally["expanded"]:
            self.storage.cut_back(start["states"], start["expanded"], start["transitions"])
        self._lookahead, self._ways = lookahead, 0
        self._run(lambda: self._take_strides(lookahead))
        self._lookahead = None

    def excuse_growth(self) -> None:
        """A lookahead that was in vain should not use up the limits on growth."""
        if self._growth_share < _MOST_EXCUSED_GROWTH and self._passed_limit():
            self._growth_share *= 2

    def _run(self, work: Callable[[], None]) -> None:
        try:
            interruptibly(work)
        except MemoryError:
            raise self._stopped(self._limits.memory_text) from None
        except KeyboardInterrupt:
            self.cancelled = True
            raise

    def _take_strides(self, lookahead: Lookahead) -> None:
        tally, start = self.tally, self._before_lookahead
        most_states = start["states"] + lookahead.share * (self._limits.states - start["states"])
        with suppress(LimitError):
            while tally["expanded"] < tally["states"] and self._limits.fits(self._snapshot_bytes()):
                done = int(tally["expanded"] - start["expanded"])
                size = done + int(tally["transitions"] - start["transitions"])
                room = min(lookahead.size - size, int(most_states - tally["states"]) + 1)
                if room <= 0 or self._ways > self._allowed_ways(lookahead) or self._passed_limit():
                    return
                stride = max(1, min(done, room * done // (size + 1)))
                self._search_until(2**31, int(tally["expanded"]) + stride)

    def _allowed_ways(self, lookahead: Lookahead) -> int:
        expanded = int(self.tally["expanded"] - self._before_lookahead["expanded"])
        return lookahead.ways + expanded // _STATES_PER_WAY

    def _snapshot_bytes(self) -> int:
        return _SNAPSHOT_BYTES * int(self.tally["states"] + self.tally["transitions"])

    def _after_each_way(self) -> None:
        super()._after_each_way()
        self._ways += 1
        if not self._lookahead or self._ways % _WAYS_PER_CHECK:
            return
        # One state can take any number of ways, so a stride may have to be broken off.
        if self._ways > 4 * self._allowed_ways(self._lookahead) or self._passed_limit():
            raise LimitError("the lookahead ends here")

    def _check_size(self) -> None:
        if not self._lookahead:
            super()._check_size()

    def _trace_to(self, goal: int) -> list[str]:
        """A shortest trace within what is explored."""
        lts = self.space().lts
        path, _ = shortest_path(lts.offsets, lts.targets, self._flags(slice(goal, goal + 1)))
        return [lts.labels[label] for label in lts.label_ids[path].tolist()]


def nearest_states(
    model: Model, limits: Limits, threads: int | None, ticking: Ticking, lookahead: Lookahead, needed: int = 0
) -> PartialSearch:
    """A search that has expanded the `needed` first states, and looked ahead from them."""

    def started() -> PartialSearch:
        search = interruptibly(PartialSearch, model, limits, threads, ticking)
        if needed:
            search.expand(needed)
        search.look_ahead(lookahead)
        return search

    return ticking.refining(started)
