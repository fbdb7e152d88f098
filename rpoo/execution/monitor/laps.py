"""Where a run may be after many silent laps of its periodic timers, by arithmetic.

If a lap takes from A to B, then k laps take from kA to kB. With A < B these spans overlap from some k on, and
all the later laps are one zone. Until then, and always if A = B, few values of k fit any one moment.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from rpoo.execution.monitor.bounds import Bounds, Started, Times
from rpoo.execution.monitor.zones import FOREVER, Zone
from rpoo.ioco.lazy.cycles import MOST_SIDE_BY_SIDE, Cycles, Lap
from rpoo.ioco.lazy.timed import Clock

FEW_LAPS = 4
"""So many are quicker to follow one by one."""
_BEFORE = "before the laps"


class Landing(NamedTuple):
    zone: Zone
    timers: Mapping[Clock, Started]
    expiries: tuple[int, ...] = ()
    """For each lap, how many it has had. With more than one number in the zone, the least."""


class Laps:
    """Those of one run, up to the time `latest`."""

    def __init__(self, times: Times, cycles: Cycles, bounds: Bounds, latest: int) -> None:
        self.cycles, self._bounds, self._zone, self._timers = cycles, bounds, times.zone, times.timers
        periodic = [times.timers[lap[-1][0]] for lap in cycles.laps]
        self._others = [each for each in times.timers.values() if each not in periodic]
        self._period = min(map(bounds.most_age, periodic))
        self.end = min([latest, *(bounds.deadline(each, times.zone) for each in self._others)])
        """Time cannot pass beyond it on laps alone."""

    @classmethod
    def of(
        cls, times: Times, bounds: Bounds, latest: int, find: Callable[[tuple[Clock, ...]], Cycles]
    ) -> Laps | None:
        """None unless there is time for many."""
        timers = sorted(times.timers.values(), key=bounds.most_age)
        end = min([latest, *(bounds.deadline(each, times.zone) for each in timers[MOST_SIDE_BY_SIDE:])])
        room = end - times.zone.span()[0]
        brief = [each for each in timers[:MOST_SIDE_BY_SIDE] if FEW_LAPS * bounds.most_age(each) < room]
        if not (brief and bounds.most_age(brief[0])):  # One of no length may be in a livelock.
            return None
        cycles = find(tuple(each.clock for each in brief))
        laps = cls(times, cycles, bounds, latest) if cycles.laps else None
        return laps if laps and laps._are_many_from(times.zone.span()[0]) else None

    @property
    def calm_until(self) -> int:
        """No other timer can run out before then."""
        return self._bounds.calm_until(self._others, self._zone)

    def landings(self, since: int) -> Iterator[Landing]:
        """All that the run may be in at the time `since`. Before them come shortcuts to later times."""
        yield from self._between(since, self.end, only_overlapping=True)
        if self._are_many_from(since):
            yield from self._between(self.end, self.end)
        if since > self._zone.span()[0]:
            yield from self._between(since, since)

    def _are_many_from(self, time: int) -> bool:
        return self.end - time > FEW_LAPS * self._period

    def _between(self, earliest: int, latest: int, *, only_overlapping: bool = False) -> Iterator[Landing]:
        zone = self._zone.not_after(latest) if earliest <= latest <= self.end else None
        zone = zone and zone.marked(_BEFORE).later(latest).not_before(earliest)
        zone = self._bounds.not_overdue(zone, self._others)

        def completed(landing: Landing) -> Iterator[Landing]:
            if (done := len(landing.expiries)) == len(self.cycles.laps):
                yield landing._replace(zone=landing.zone.without(_BEFORE))
                return
            for further in self._going_round(landing, self.cycles.laps[done], only_overlapping):
                yield from completed(further)

        return completed(Landing(zone, self._timers)) if zone else iter(())

    def _going_round(self, landing: Landing, lap: Lap, only_overlapping: bool) -> Iterator[Landing]:
        """Moves the mark of one lap's timer up to the present."""
        (zone, timers, expiries), bounds, clock = landing, self._bounds, lap[-1][0]
        others = {each: timer for each, timer in timers.items() if each != clock}
        first = zone.moved(clock, clock, bounds.least_age(timers[clock]), bounds.most_age(timers[clock]))
        if due := first.in_order(_BEFORE, clock):
            starts = [Started(*start, None) for start in lap]
            for count, least, most in self._delays(starts, due.ages(clock), only_overlapping):
                timer = starts[(count - 1) % len(lap)]
                moved = due.moved(clock, timer.clock, least, most).aged_at_least(timer.clock, 0)
                if moved := moved and moved.aged_at_most(timer.clock, bounds.most_age(timer)):
                    yield Landing(moved, {**others, timer.clock: timer}, (*expiries, count))
        if running := zone.aged_at_most(clock, bounds.most_age(timers[clock])):
            yield Landing(running, timers, (*expiries, 0))

    def _delays(
        self, starts: list[Started], ages: tuple[int, int], only_overlapping: bool
    ) -> Iterator[tuple[int, int, int]]:
        """Numbers of expiries, each with the least and the most time from the first of them to the last.

        The first is `ages` ago, and the timer that the last has started must still run.
        """
        leasts, mosts = [*map(self._bounds.least_age, starts)], [*map(self._bounds.most_age, starts)]
        shortest, longest = sum(leasts), sum(mosts)
        overlapping = max(1, -(-shortest // (longest - shortest))) if shortest < longest else FOREVER
        for phase in range(len(starts)):
            least, most = sum(leasts[:phase]), sum(mosts[:phase])
            if overlapping < FOREVER:
                yield overlapping * len(starts) + phase + 1, overlapping * shortest + least, FOREVER
            fewest = max(0, -((most + mosts[phase] - ages[0]) // longest)) if longest else 0
            most_laps = min((ages[1] - least) // shortest if shortest else 0, overlapping - 1)
            for laps in () if only_overlapping else range(most_laps, fewest - 1, -1):
                yield laps * len(starts) + phase + 1, laps * shortest + least, laps * longest + most
