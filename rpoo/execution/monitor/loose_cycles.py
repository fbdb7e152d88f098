"""A short way to a FAIL that does not depend on the phase of the periodic timers, as most do not.

A search that holds them to less has more runs, and far fewer zones. If none of those runs explains the trace,
no real one does. Otherwise it tells nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import Any, NamedTuple

from rpoo._support.errors import LimitError, ModelError
from rpoo.execution.monitor.bounds import Times, times_of
from rpoo.execution.monitor.runs import Goal, Run, TooManyRuns
from rpoo.execution.monitor.timed_runs import TimedSearch
from rpoo.ioco.lazy.timed import Clock
from rpoo.semantics.configuration import Slot


class Loosening(NamedTuple):
    """The places of periodic timers."""

    untimed: frozenset[Slot]
    """They may run out at any time."""
    drifting: frozenset[Slot]
    """They keep time among themselves, but may all stand still for a while whenever one starts in silence."""


def loosenings(periodic: Set[Clock]) -> Iterator[Loosening]:
    """From the loosest on. It times ever more of them, the longest first."""
    places = frozenset(clock.slot.place for clock in periodic)
    for least in (math.inf, *sorted({clock.timer.latest for clock in periodic}, reverse=True)):
        drifting = frozenset(clock.slot.place for clock in periodic if clock.timer.latest >= least)
        yield Loosening(places - drifting, drifting)


class LooseCycles(TimedSearch):
    def __init__(self, *arguments: Any, loosening: Loosening, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._untimed, self._drifting = loosening

    def find(
        self, start: Run, is_goal: Goal, admits: Goal | None = None, *, prunes: bool = True
    ) -> Run | None:
        self._after_guesses: set[int] = set()
        if (start := self._resumable(start)).times:
            start = start._replace(times=self._without_cycles(times_of(start)))
        try:
            return super().find(start, is_goal, admits)
        except (ModelError, LimitError) as error:  # It may lie where no real run goes.
            raise TooManyRuns from error

    def refutes(self, start: Run, is_goal: Goal, admits: Goal | None) -> bool:
        """Whether it finds no run, and nothing that could excuse that."""
        with suppress(TooManyRuns):
            return not (self.find(start, is_goal, admits) or self.has_excuses)
        return False

    def _without_cycles(self, times: Times) -> Times:
        zone, timers = times.zone, dict(times.timers)
        for clock in times.timers:
            if clock.slot.place in self._untimed:
                zone = zone.without(clock)
                del timers[clock]
        return Times(zone, timers, times.calm_until, times.cause)

    def _silently(self, run: Run, state: int, times: Times) -> Run:
        zone, timers, _, cause = times = self._without_cycles(times)
        drifting = [clock for clock in timers if clock.slot.place in self._drifting]
        if cause is None and any(timers[each] is not times_of(run).timers.get(each) for each in drifting):
            drifted = self._bounds.not_overdue(self._up_to_horizon(zone.drifted(drifting)), timers.values())
            times = times._replace(zone=drifted or zone)
        return super()._silently(run, state, times)

    def _running_out(self, run: Run) -> Iterator[Run]:
        state, times = run.position.state, times_of(run)
        if zone := self._up_to_horizon(times.zone):
            yield from self._expiries(run, zone)
            untimed = (each for each in self._automaton.clocks(state) if each.slot.place in self._untimed)
            for clock in sorted(untimed, key=lambda each: (str(each), each.timer[1:])):
                if (due := self._automaton.after_expiry(state, clock)) is not None:
                    self._after_guesses.add(due)
                    yield self._silently(run, due, times._replace(zone=zone, cause=None))

    def _note(self, run: Run) -> None:
        """A report must not expect what only a guess brings about."""
        if run.position.state not in self._after_guesses:
            super()._note(run)
