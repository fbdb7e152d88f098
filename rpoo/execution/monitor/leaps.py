"""A short way to a PASS: a run that has gone round in silence may take that same round many times.

What a round does to the times is a relation of difference bounds, and squaring it gives 2, 4, 8... rounds.
The search has only real runs, but not all of them. So if it finds none, that tells nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from rpoo.execution.monitor.bounds import START, Started, times_of
from rpoo.execution.monitor.runs import Run
from rpoo.execution.monitor.timed_runs import TimedSearch, restarted, silent_steps
from rpoo.execution.monitor.zones import MILLISECOND, Zone
from rpoo.ioco.lazy.timed import Clock

_SHORT_BY = 2
"""A leap ends 2 ** this many rounds short, so that the search still meets each phase of a round."""


class LeapingSearch(TimedSearch):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.periodic: set[Clock] = set()
        """The timers of the rounds that it has leapt."""
        self._leaps: dict[Zone, Zone] = {}
        """By the zone where it landed, each leap's relation. It may be a step of a slower round."""

    def _laps(self, run: Run) -> None:
        return None

    def _longer(self, run: Run, deadline: int) -> Iterator[Run]:
        if (steps := self._last_round(run)) and (landed := self._leap(run, steps)):
            return iter([landed])
        return super()._longer(run, deadline)

    def _last_round(self, run: Run) -> list[Run]:
        """The steps from where the same step led here before."""
        state = run.position.state
        if run.times is None or START in times_of(run).zone or state not in self._met_again:
            return []
        steps = silent_steps(run) if self._rests(run) else []
        place = self._place_of(run)
        for at in range(1, len(steps) - 1):
            if steps[at + 1].position == steps[1].position and self._place_of(steps[at]) == place:
                return steps[at::-1]
        return []

    def _leap(self, run: Run, steps: Sequence[Run]) -> Run | None:
        """By as many rounds as fit, but for a few. None unless that leaves a few to leap."""

        def fitting(relation: Zone | None) -> Zone | None:
            return relation if relation and self._after(run, relation) else None

        clocks, latest = restarted(steps), self._latest(run.cursor, 0, self._horizon(0))
        most = ((latest - times_of(run).zone.span()[0]) // MILLISECOND).bit_length()  # It may take no time.
        powers, power = list[Zone](), fitting(self._relation(run, steps, clocks, latest))
        while power and len(powers) < most:
            powers.append(power)
            power = fitting(power.then(power))
        self._spend(len(powers))
        if len(powers) < _SHORT_BY + 2:
            return None
        leap = powers[-2]
        for power in reversed(powers):
            if (longer := leap.then(power)) and fitting(longer.then(powers[_SHORT_BY])):
                leap = longer
        self.periodic |= clocks
        return self._landed(run, leap)

    def _relation(self, run: Run, steps: Sequence[Run], clocks: set[Clock], latest: int) -> Zone | None:
        """Takes the steps once more, from any time and any ages of the timers that they restart."""
        zone = Zone.between(times_of(steps[0]).zone.span()[0], latest)
        timers = {clock: timer for clock, timer in times_of(run).timers.items() if clock in clocks}
        zone = self._bounds.at_any_ages(zone, timers.values())
        last: Run | None = run._replace(times=self._bounds.times(zone.remembered(), timers))
        for step in steps[1:]:
            self._spend(1)
            last = last and self._again(last, step)
        return times_of(last).zone if last and times_of(last).timers == timers else None

    def _again(self, run: Run, step: Run) -> Run | None:
        if leap := self._leaps.get(times_of(step).zone):
            return self._landed(run, leap)
        after = self._each_waiting(chain(self._changes(run), self._running_out(run)))
        alike = (each for each in after if each.position == step.position and each.mark == step.mark)
        return next(alike, None)

    def _after(self, run: Run, relation: Zone) -> Zone | None:
        zone, timers, *_ = times_of(run)
        return self._bounds.not_overdue(zone.then(relation), timers.values())

    def _landed(self, run: Run, leap: Zone) -> Run | None:
        if not (zone := self._after(run, leap)):
            return None
        self._leaps[zone], timers = leap, times_of(run).timers
        # Copies, so that a slower round sees that they were restarted.
        timers = {clock: Started(*timer) if clock in leap else timer for clock, timer in timers.items()}
        return run._replace(before=run, move=None, entry=None, times=self._bounds.times(zone, timers))
