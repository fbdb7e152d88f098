"""Follows all runs side by side, one slice of time after another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, cast

from rpoo._support.grouping import grouped
from rpoo.execution.monitor.bounds import times_of
from rpoo.execution.monitor.federations import merged
from rpoo.execution.monitor.laps import Laps
from rpoo.execution.monitor.queues import Cursor
from rpoo.execution.monitor.runs import Goal, Run
from rpoo.execution.monitor.timed_runs import TimedSearch
from rpoo.execution.monitor.zones import FOREVER, Zone


class Task(NamedTuple):
    start: Run
    is_goal: Goal
    admits: Goal | None


class Cut(NamedTuple):
    """All the runs that wait at one moment. Those under one key differ only in their zones."""

    time: int
    runs: dict[Hashable, list[Run]]

    def all(self) -> Iterator[Run]:
        return (run for alike in self.runs.values() for run in alike)


class SlicingSearch(TimedSearch):
    _until = FOREVER
    """The end of the slice."""

    def _begin_slice(self, until: int) -> None:
        self._until = until
        self._zones.clear()
        self._at_the_end: list[Run] = []

    def _end_slice(self) -> Cut:
        return self._cut(self._until, self._ended())

    def _ended(self) -> Iterator[tuple[Run, Zone]]:
        return ((run, cast(Zone, times_of(run).zone.not_before(self._until))) for run in self._at_the_end)

    def _cut(self, time: int, runs: Iterable[tuple[Run, Zone]]) -> Cut:
        """Of these runs, each with another zone."""
        cut = Cut(time, {})
        by_marks = grouped(((self._place_of(run), frozenset(zone.marks)), (run, zone)) for run, zone in runs)
        for (place, _), alike in by_marks.items():
            for zone, number in merged([zone for _, zone in alike], self._count_comparisons).items():
                run, _ = alike[number]
                times = self._bounds.times(zone, times_of(run).timers)
                cut.runs.setdefault(place, []).append(run._replace(times=times))
        return cut

    def _is_new(self, run: Run, prunes: bool) -> bool:
        if not super()._is_new(run, prunes):
            return False
        if self._is_at_the_end(run) and self._rests(run):
            self._at_the_end.append(run)
        return True

    def _is_at_the_end(self, run: Run) -> bool:
        return run.times is not None and times_of(run).zone.span()[1] == self._until

    def _latest(self, cursor: Cursor, latest_start: int, at_the_end: int) -> int:
        return min(super()._latest(cursor, latest_start, at_the_end), self._until)

    def _next_message(self, run: Run, laps: Laps) -> int:
        return min(super()._next_message(run, laps), self._until)
