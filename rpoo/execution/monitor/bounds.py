"""A run's times, and the bounds that a verdict holds them to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

from rpoo._support.errors import Span
from rpoo.execution.monitor.queues import Entry
from rpoo.execution.monitor.runs import Run
from rpoo.execution.monitor.zones import FOREVER, MILLISECOND, Zone, time_of
from rpoo.ioco.lazy.timed import Clock
from rpoo.ioco.timing import Timing

START = "start"
"""The mark of the run's start. That of a connection's first unseen output is its name, in a tuple."""


class Started(NamedTuple):
    clock: Clock
    arc: Span
    entry: int | None
    """The first message of the moment at which it was started."""


class Times(NamedTuple):
    zone: Zone
    timers: Mapping[Clock, Started]
    calm_until: int
    """No timer can run out before then. It spares a look at each of them."""
    cause: int | None = None
    """The first entry that the run explained since it last waited, or a token became due."""


class Bounds(NamedTuple):
    """A `Timing` in a zone's unit. To tell what went wrong, one timer may be given more room."""

    latency: int
    earliness: int
    earliest_start: int
    latest_start: int
    is_virtual: bool
    loose: Started | None = None
    sooner: int = 0
    later: int = 0

    @classmethod
    def of(cls, timing: Timing) -> Bounds:
        start = -FOREVER if timing.earliest_start is None else time_of(timing.earliest_start)
        latency, earliness, start_up = map(time_of, (timing.latency, timing.earliness, timing.start_up))
        return cls(latency, earliness, start, start_up, timing.is_virtual)

    def least_age(self, timer: Started) -> int:
        sooner = self.earliness + (self.sooner if self.loose and timer == self.loose else 0)
        return max(timer.clock.timer.earliest * MILLISECOND - sooner, 0)

    def most_age(self, timer: Started) -> int:
        later = self.latency + (self.later if timer == self.loose else 0)
        return timer.clock.timer.latest * MILLISECOND + later

    def deadline(self, timer: Started, zone: Zone) -> int:
        return zone.span(timer.clock)[1] + self.most_age(timer)

    def not_overdue(self, zone: Zone | None, timers: Iterable[Started]) -> Zone | None:
        """The times at which these may still run."""
        for timer in timers:
            zone = zone and zone.aged_at_most(timer.clock, self.most_age(timer))
        return zone

    def at_any_ages(self, zone: Zone, timers: Iterable[Started]) -> Zone:
        """With a mark for each of these."""
        for timer in timers:
            zone = zone.of_any_age(timer.clock, self.most_age(timer))
        return zone

    def calm_until(self, timers: Iterable[Started], zone: Zone) -> int:
        """None of them can run out before then."""
        return min((zone.span(each.clock)[0] + self.least_age(each) for each in timers), default=FOREVER)

    def times(self, zone: Zone, timers: Mapping[Clock, Started]) -> Times:
        return Times(zone, timers, self.calm_until(timers.values(), zone))

    def reached(self, entry: Entry) -> int:
        """With this entry, the run has lasted until then, and all that it made earlier has been seen."""
        return entry.last_lock if self.is_virtual else entry.time - self.latency


def times_of(run: Run) -> Times:
    return cast(Times, run.times)
