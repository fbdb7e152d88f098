"""Skips time once all the runs are as they were before, only later.

The steps of a run depend on the time only through the trace's stamps and the ages of its timers. So until the
next stamp, or a bound of a timer that has run all along, what has happened once happens again.
"""

from __future__ import annotations

from collections.abc import Iterator

from rpoo.execution.monitor.bounds import START, Bounds, times_of
from rpoo.execution.monitor.runs import Run
from rpoo.execution.monitor.slices import Cut
from rpoo.execution.monitor.zones import FOREVER, Zone


class Recurrence:
    """Is shown cut after cut, and compares each with one that it keeps for ever longer (Brent, 1980).

    Marks from `_since` on move with the time, and older ones stay. When an older timer gets in the way, the
    cut goes to an outer recurrence, which looks further back. So it finds a slow cycle around a quick one.
    """

    def __init__(self, bounds: Bounds, stamp: int) -> None:
        """No other stamp lies between the first cut and this one."""
        self._bounds, self._stamp = bounds, stamp
        self._outer: Recurrence | None = None
        self._kept = Cut(0, {})
        self._since = self._shown = 0
        self._calm_until = FOREVER

    def skipped(self, cut: Cut) -> Cut:
        """As much later as is sure."""
        if cut.time > self._calm_until:
            self._outer = self._outer or Recurrence(self._bounds, self._stamp)
            cut, self._shown, self._calm_until = self._outer.skipped(cut), 0, FOREVER
        elif self._shown > 1 and self._recurs_in(cut):
            period = cut.time - self._kept.time
            return self._later(cut, (self._calm_until - cut.time) // period * period)
        self._shown += 1
        if self._shown.bit_count() == 1:
            self._since, self._kept = self._kept.time, cut
            self._calm_until = min(self._obstacles()) - 1 if self._shown > 1 else FOREVER
        return cut

    def _obstacles(self) -> Iterator[int]:
        """The times from which the kept runs may go on in another way."""
        bounds, since, now = self._bounds, self._since, self._kept.time
        yield self._stamp
        for run in self._kept.all():
            zone, timers, *_ = times_of(run)
            if START in zone or any(first < since <= last for first, last in map(zone.span, zone.marks)):
                yield now
            for clock, timer in timers.items():
                first, last = zone.span(clock)
                ages = (bounds.least_age(timer), bounds.most_age(timer)) if last < since else ()
                yield from (first + age for age in ages if last + age >= now)

    def _recurs_in(self, cut: Cut) -> bool:
        kept = self._kept
        if cut.runs.keys() != kept.runs.keys():
            return False
        for key, runs in cut.runs.items():
            old = [self._shifted(run, cut.time - kept.time) for run in kept.runs[key]]
            new = [times_of(run).zone for run in runs]
            if not (_covers(old, new) and _covers(new, old)):
                return False
        return True

    def _later(self, cut: Cut, by: int) -> Cut:
        def later(run: Run) -> Run:
            return run._replace(times=self._bounds.times(self._shifted(run, by), times_of(run).timers))

        return Cut(cut.time + by, {key: list(map(later, runs)) for key, runs in cut.runs.items()})

    def _shifted(self, run: Run, by: int) -> Zone:
        return times_of(run).zone.shifted(by, self._since)


def _covers(zones: list[Zone], others: list[Zone]) -> bool:
    return all(any(zone.includes(other) for zone in zones) for other in others)
