"""Follows all runs side by side, one slice of time after another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, cast

from rpoo.execution.monitor.bounds import times_of
from rpoo.execution.monitor.laps import Laps
from rpoo.execution.monitor.queues import Cursor
from rpoo.execution.monitor.runs import Run
from rpoo.execution.monitor.timed_runs import TimedSearch
from rpoo.execution.monitor.zones import FOREVER, Zone, absorbing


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
        ended = ((run, cast(Zone, times_of(run).zone.not_before(self._until))) for run in self._at_the_end)
        return self._cut(self._until, ended)

    def _cut(self, time: int, runs: Iterable[tuple[Run, Zone]]) -> Cut:
        """Of these runs, each with another zone."""
        places: dict[Hashable, dict[Zone, Run]] = {}
        for run, zone in runs:
            alike = places.setdefault(self._place_of(run), {})
            self._spend(len(alike))
            alike[absorbing(zone, alike)] = run
        return Cut(
            time,
            {
                place: [self._within(zone, run) for zone, run in alike.items()]
                for place, alike in places.items()
            },
        )

    def _within(self, zone: Zone, run: Run) -> Run:
        return run._replace(times=self._bounds.times(zone, times_of(run).timers))

    def _stamps(self, cursor: Cursor) -> list[int]:
        """All the times, in order, with which the trace makes a run compare its own."""
        entries = [*self._queues.entries[min([cursor.now, *cursor.waiting]) :], self._last]
        latency, reached = self._bounds.latency, self._bounds.reached
        return sorted({time for each in entries for time in (reached(each), each.time, each.time + latency)})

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
