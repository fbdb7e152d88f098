"""A search that starts again once the space proves large, and then follows one order of independent events.

Where one invisible event alone is a persistent set, a state gets no other. The traces of the visible events
stay the same as long as no cycle has only such states (Valmari, 1992).
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from rpoo._support.limits import Limits
from rpoo.graphs.components import cycles
from rpoo.language.model import Model
from rpoo.semantics.events import Event
from rpoo.semantics.ticks import Ticking
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lone_learner import MOST_LEAVES, LoneLearner, TooCostlyError
from rpoo.statespace.partial import PartialSearch

MANY_STATES = 25_000
"""Up to this size, all orders are followed."""
STATES_PER_EVENT = 75
"""To analyse an event costs about as much as so many states. A space with fewer gains nothing yet."""
# The analysis runs in Python. If it costs too much, it gets another try when the space is so much larger.
_GROWTH = 4
_LEAST_BRANCHES = 30_000
_STATES_PER_BRANCH = 5


class StartedAgainError(Exception):
    """The search has forgotten all its states but the first."""


class ReducingSearch(PartialSearch):
    learner: LoneLearner

    def __init__(
        self,
        model: Model,
        limits: Limits,
        threads: int | None,
        ticking: Ticking,
        is_visible: Callable[[Event], bool],
    ) -> None:
        self._is_visible = is_visible
        self._next_try = MANY_STATES
        super().__init__(model, limits, threads, ticking)

    @property
    def is_reduced(self) -> bool:
        return bool(self.encoding.totals["lone_root"])

    def run(self) -> None:
        """To the end, with no lookahead."""
        while self.tally["expanded"] < self.tally["states"]:
            with suppress(StartedAgainError):
                most = self._limits.states if self.is_reduced else min(self._limits.states, self._next_try)
                self._run(lambda most=most: self._search_until(most + 1))  # type: ignore[misc]
                self._check_size()
                if self.tally["expanded"] < self.tally["states"]:
                    self.reconsider(most + 1)
                self._require_no_cycle()

    def reconsider(self, needed: int) -> None:
        """Starts again with reduction, if so many states are too many."""
        if self.is_reduced or needed <= self._next_try:
            return
        if self._is_early():
            self._next_try = needed + needed // 2
            return
        self._next_try = _GROWTH * needed
        if self.learner.reduce(_LEAST_BRANCHES + needed // _STATES_PER_BRANCH):
            raise self._started_again()

    def space(self) -> StateSpace:
        self._require_no_cycle()
        return super().space()

    def _is_early(self) -> bool:
        """Near a limit on states or events, it may be the last chance."""
        states, events = self.tally["states"], self.learner.events_met
        is_near_a_limit = _GROWTH * states > self._limits.states or 2 * events > MOST_LEAVES
        return bool(states < STATES_PER_EVENT * events and not is_near_a_limit)

    def _new_learner(self) -> LoneLearner:
        return LoneLearner(self._model, self.encoding, self._ticking, self._is_visible)

    def _run(self, work: Callable[[], None]) -> None:
        try:
            super()._run(work)
        except TooCostlyError:
            self.encoding.totals["lone_root"] = 0
            raise self._started_again() from None

    def _require_no_cycle(self) -> None:
        """On a cycle of lone events, the others would be put off for ever."""
        if not self.is_reduced:
            return
        store, tally = self.storage.store, self.tally
        offsets = np.pad(
            store.offsets[: tally["expanded"] + 1], (0, tally["states"] - tally["expanded"]), "edge"
        )
        texts, degrees = store.labels[: tally["transitions"]] >> 1, np.diff(offsets)
        is_lone = np.repeat(degrees == 1, degrees) & np.isin(texts, list(self.learner.lone))
        on_cycle = cycles(offsets, store.targets[: len(texts)], is_lone, self._limits).edges
        if on_cycle.any():
            self.learner.bar(np.unique(texts[on_cycle]).tolist())
            raise self._started_again()

    def _started_again(self) -> StartedAgainError:
        self.storage.cut_back(1, 0, 0)
        self._begin()
        return StartedAgainError()
