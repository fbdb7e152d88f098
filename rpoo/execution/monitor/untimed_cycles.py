"""A short way to a FAIL that does not depend on when the periodic timers run out, as most do not.

A search in which they may run out at any time has more runs, and far fewer zones. If none of those runs
explains the trace, no real one does. Otherwise it tells nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from rpoo._support.errors import LimitError, ModelError
from rpoo.execution.monitor.bounds import Times, times_of
from rpoo.execution.monitor.runs import Run, TooManyRuns
from rpoo.execution.monitor.timed_runs import TimedSearch
from rpoo.semantics.configuration import Slot


class UntimedCycles(TimedSearch):
    periodic: frozenset[Slot] = frozenset()
    """The places of those timers."""

    def find(
        self,
        start: Run,
        is_goal: Callable[[Run], bool],
        admits: Callable[[Run], bool] | None = None,
        *,
        prunes: bool = True,
    ) -> Run | None:
        self._after_guesses: set[int] = set()
        if (start := self._resumable(start)).times:
            start = start._replace(times=self._without_cycles(times_of(start)))
        try:
            return super().find(start, is_goal, admits)
        except (ModelError, LimitError) as error:  # It may lie where no real run goes.
            raise TooManyRuns from error

    def refutes(
        self, start: Run, is_goal: Callable[[Run], bool], admits: Callable[[Run], bool] | None
    ) -> bool:
        """Whether it finds no run, and nothing that could excuse that."""
        with suppress(TooManyRuns):
            found = self.find(start, is_goal, admits)
            return not (found or self.gaps or self.awaited or self.was_cut or any(self.partly_refused()))
        return False

    def _without_cycles(self, times: Times) -> Times:
        zone, timers = times.zone, dict(times.timers)
        for clock in times.timers:
            if clock.slot.place in self.periodic:
                zone = zone.without(clock)
                del timers[clock]
        return Times(zone, timers, times.calm_until, times.cause)

    def _silently(self, run: Run, state: int, times: Times) -> Run:
        return super()._silently(run, state, self._without_cycles(times))

    def _running_out(self, run: Run) -> Iterator[Run]:
        state, times = run.position.state, times_of(run)
        if zone := self._up_to_horizon(times.zone):
            yield from self._expiries(run, zone)
            periodic = (each for each in self._automaton.clocks(state) if each.slot.place in self.periodic)
            for clock in sorted(periodic, key=lambda each: (str(each), each.timer[1:])):
                if (due := self._automaton.after_expiry(state, clock)) is not None:
                    self._after_guesses.add(due)
                    yield self._silently(run, due, times._replace(zone=zone, cause=None))

    def _note(self, run: Run) -> None:
        """A report must not expect what only a guess brings about."""
        if run.position.state not in self._after_guesses:
            super()._note(run)
