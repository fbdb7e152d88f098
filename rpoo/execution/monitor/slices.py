"""The search through a long wait in which runs go round: all side by side, one slice of time after another.

It begins as one endless slice, which is the plain search. So a trace that needs no more pays nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from itertools import islice, takewhile
from typing import cast

from rpoo.execution.monitor.bounds import times_of
from rpoo.execution.monitor.laps import Laps
from rpoo.execution.monitor.queues import Cursor
from rpoo.execution.monitor.recurrence import Cut, Recurrence
from rpoo.execution.monitor.runs import Run, TooManyRuns
from rpoo.execution.monitor.timed_runs import TimedSearch
from rpoo.execution.monitor.zones import FOREVER, Zone

MANY_ROUNDS, MANY_MORE = 8, 32
"""Time is sliced once a run has gone round so often, and so many more rounds would fit."""
_SHORT_SLICES, _ROUNDS_IN_A_LONG_SLICE = 48, 8
"""Short slices show a recurrence sooner. If none shows, long ones cut fewer zones in two."""


class _GoingRound(Exception):
    def __init__(self, period: int) -> None:
        self.period = period


class SlicingSearch(TimedSearch):
    _until = FOREVER
    """The end of the slice."""
    _may_slice = True

    def find(
        self,
        start: Run,
        is_goal: Callable[[Run], bool],
        admits: Callable[[Run], bool] | None = None,
        *,
        prunes: bool = True,
    ) -> Run | None:
        def onward(run: Run) -> Run | None:
            return TimedSearch.find(self, run, is_goal, admits, prunes=prunes)

        self._begin_slice(FOREVER)
        try:
            return onward(start)
        except _GoingRound as found:
            period = found.period
        self.retreat = self.work
        self.work -= (kept := self.work // 2)
        try:
            with suppress(TooManyRuns):
                return self._in_slices(start, period, onward)
        finally:
            self.work += kept
            self.retreat -= self.work
        self._may_slice = False  # One run may get through where all are too many.
        self._begin_slice(FOREVER)
        return onward(start)

    def _in_slices(self, start: Run, period: int, onward: Callable[[Run], Run | None]) -> Run | None:
        start = self._resumable(start)
        time = times_of(start).zone.span()[1] if start.times else self._bounds.latest_start
        cut, recurrence = Cut(time, {None: [start]}), Recurrence(self._bounds, self._stamps(start.cursor))
        unskipped = 0
        while cut.runs:
            rounds = 1 if unskipped < _SHORT_SLICES else _ROUNDS_IN_A_LONG_SLICE
            self._begin_slice(self._end_of_slice(cut, rounds * period))
            try:
                if found := next(filter(None, map(onward, cut.all())), None):
                    return found
                cut = recurrence.skipped(self._cut())
                unskipped = 0 if cut.time > self._until else unskipped + 1
            except _GoingRound as quicker:
                period = quicker.period
        return None

    def _begin_slice(self, until: int) -> None:
        self._until = until
        self._zones.clear()
        self._visits: Counter[int] = Counter()
        self._at_the_end: list[Run] = []

    def _end_of_slice(self, cut: Cut, length: int) -> int:
        """At a timer's deadline, so that the cuts recur as soon as the runs do."""
        times = [times_of(run) for run in cut.all() if run.times]
        deadlines = (self._bounds.deadline(timer, each.zone) for each in times for timer in each.timers.values())
        end = cut.time + length
        return max((each for each in deadlines if cut.time < each <= end), default=end)

    def _cut(self) -> Cut:
        runs: dict[Hashable, list[Run]] = {}
        for run in self._at_the_end:
            zone = cast(Zone, times_of(run).zone.not_before(self._until))
            alike = runs.setdefault(self._place_of(run), [])
            for at in reversed(range(len(alike))):
                self._spend(1)
                if both := zone.united(times_of(alike[at]).zone):
                    zone = both
                    del alike[at]
            alike.append(run._replace(times=self._bounds.times(zone, times_of(run).timers)))
        return Cut(self._until, runs)

    def _stamps(self, cursor: Cursor) -> list[int]:
        entries = [*self._queues.entries[min([cursor.now, *cursor.waiting]) :], self._last]
        latency, reached = self._bounds.latency, self._bounds.reached
        return sorted({time for each in entries for time in (reached(each), each.time, each.time + latency)})

    def _is_new(self, run: Run, prunes: bool) -> bool:
        if not super()._is_new(run, prunes):
            return False
        state = run.position.state
        if run.times is None or self._automaton.while_waiting(state) != state:
            return True
        if times_of(run).zone.span()[1] == self._until:
            self._at_the_end.append(run)
        elif self._may_slice and state in self._met_again:
            self._visits[state] += 1
            if self._visits[state].bit_count() == 1 and (period := self._period_of(run)):
                raise _GoingRound(period)
        return True

    def _period_of(self, run: Run) -> int:
        """0 unless it has often been in this state since its last message, and has time for many rounds."""
        silent = takewhile(lambda each: each.cursor == run.cursor, run.steps())
        rounds = (each for each in silent if each.position == run.position and each is self._resumable(each))
        earlier = next(islice(rounds, MANY_ROUNDS, None), None)
        if not (earlier and earlier.times):
            return 0
        time = times_of(run).zone.span()[1]
        period = (time - times_of(earlier).zone.span()[1]) // MANY_ROUNDS
        room = self._latest(run.cursor, 0, self._horizon(0)) - time
        return period if 0 < MANY_MORE * period < room else 0

    def _latest(self, cursor: Cursor, latest_start: int, at_the_end: int) -> int:
        return min(super()._latest(cursor, latest_start, at_the_end), self._until)

    def _next_message(self, run: Run, laps: Laps) -> int:
        return min(super()._next_message(run, laps), self._until)
