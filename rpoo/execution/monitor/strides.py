"""Takes all runs through a long wait, in strides of 1, 2, 4... slices. It is exact.

Between two stamps, what a run can do in a slice depends only on its place and on the ages of its timers. That
is a relation of some zones for each two places, and squaring it doubles the stride. Where the zones multiply
instead, it gives up.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple, cast

from rpoo._support.errors import LimitError, ModelError
from rpoo.execution.monitor.bounds import times_of
from rpoo.execution.monitor.queues import Cursor
from rpoo.execution.monitor.runs import Run, RunSearch, TooManyRuns
from rpoo.execution.monitor.slices import Cut, SlicingSearch, Task
from rpoo.execution.monitor.timed_runs import Skipped
from rpoo.execution.monitor.zones import FOREVER, Zone
from rpoo.ioco.lazy.timed import Clock
from rpoo.messages.message import Label

_RUNS_FOR_A_STRIDE = 20_000
"""In real time, the first two strides through three cycles take half of that, and later ones a hundred."""
_NEWS = Run(cursor=Cursor(FOREVER))
"""Stands for the runs that reach the goal, explain more than any so far, or show what else could have come.
A stride stops short of them, so that the plain search meets them."""


class _Stride(NamedTuple):
    length: int
    ways: dict[Hashable, Cut]
    """From each place. Their zones are relations, which begin when the first stride does."""


class _Touched(Exception):
    def __init__(self, clocks: set[Clock]) -> None:
        self.clocks = clocks


class Strides(SlicingSearch):
    """It starts from any ages, so it also meets runs that cannot be. Hence it is a search of its own."""

    def __init__(
        self, *arguments: Any, task: Task, plain: RunSearch, restless: set[Clock], **options: Any
    ) -> None:
        """To `restless` it adds the timers that have not stayed calm, for the next strides to know."""
        super().__init__(*arguments, **options)
        self._task, self._restless = task, restless
        self._explained, self._known_instead = plain.furthest[0].cursor.now, set(plain.instead)
        self._start, self._calm, self._news = 0, set[Clock](), list[Run]()

    def skipped(self, cut: Cut, length: int, end: int) -> Cut:
        """Up to `end` at most. `length` is the shortest period."""
        self._start, calm_until = cut.time, self._calm_until(cut)
        self._calm = {clock for clock, time in calm_until.items() if time > cut.time + length}
        while True:
            self._calm -= self._restless
            try:
                # In a whole period, a timer may run out never, once or twice. That makes three zones for two.
                stride = self._first(cut, max(length - 1, 1))
                break
            except _Touched as touched:
                self._restless |= touched.clocks
            except (ModelError, LimitError) as error:  # It may lie where no real run goes.
                raise TooManyRuns from error
        end = min([end, *(calm_until[clock] - 1 for clock in self._calm)])
        self._restless |= {clock for clock in self._calm if calm_until[clock] - 1 == end}
        return self._as_far_as_it_goes(cut, stride, end)

    def _calm_until(self, cut: Cut) -> dict[Clock, int]:
        """A calm timer is left out of the relations. A loose one tells places apart, so it never is."""
        calm_until: dict[Clock, int] = {}
        for zone, timers, *_ in map(times_of, cut.all()):
            for clock, timer in timers.items():
                time = -FOREVER if timer == self._bounds.loose else self._bounds.calm_until([timer], zone)
                calm_until[clock] = min(calm_until.get(clock, time), time)
        return calm_until

    def _as_far_as_it_goes(self, cut: Cut, stride: _Stride, end: int) -> Cut:
        def after(cut: Cut) -> Cut | None:
            later = self._taken(cut, stride) if cut.time + stride.length <= end else Cut(end, {})
            return later if later.runs and all(run.cursor != _NEWS.cursor for run in later.all()) else None

        if not (later := after(cut)):
            return cut
        if later.time + 2 * stride.length <= end:
            with self._spending_at_most(_RUNS_FOR_A_STRIDE):
                ways = {place: self._taken(once, stride) for place, once in stride.ways.items()}
            later = self._as_far_as_it_goes(later, _Stride(2 * stride.length, ways), end)
        return after(later) or later

    def _first(self, cut: Cut, length: int) -> _Stride:
        ways: dict[Hashable, Cut] = {}
        due = list(cut.all())
        with self._spending_at_most(_RUNS_FOR_A_STRIDE):
            for run in due:
                if (place := self._place_of(run)) not in ways:
                    ways[place] = self._ways_from(self._at_any_ages(run), self._start + length)
                    due += ways[place].all()
        return _Stride(length, ways)

    def _at_any_ages(self, run: Run) -> Run:
        timers = {clock: timer for clock, timer in times_of(run).timers.items() if clock not in self._calm}
        zone = self._bounds.at_any_ages(Zone.between(self._start, self._start), timers.values())
        for connection in sorted(run.ahead):
            zone = zone.of_any_age((connection,), 2 * FOREVER)  # A run may start at -FOREVER.
        return run._replace(before=None, times=self._bounds.times(zone.remembered(), timers))

    def _ways_from(self, start: Run, until: int) -> Cut:
        def as_news(run: Run) -> tuple[Run, Zone]:
            zone = cast(Zone, times_of(run).zone.later(until).not_before(until))
            for mark in (*times_of(run).timers, *((connection,) for connection in run.ahead)):
                zone = zone.without(mark)
            return _NEWS._replace(before=start, times=self._bounds.times(zone, {})), zone

        self._begin_slice(until)
        self._news = [start] if start.cursor == _NEWS.cursor else []
        if not self._news:
            self.find(start, lambda run: False, self._task.admits)
        if self.has_excuses:
            raise TooManyRuns
        return self._cut(until, [*self._ended(), *map(as_news, self._news)])

    def _is_new(self, run: Run, prunes: bool) -> bool:
        if run.cursor.now > self._explained or self._is_goal(run, self._task.is_goal):
            self._news.append(run)
            return False
        return super()._is_new(run, prunes)

    def _seen_outputs(self, run: Run, outputs: dict[str, list[tuple[Label, int]]]) -> Iterator[Run]:
        self.instead.clear()
        longer = list(super()._seen_outputs(run, outputs))
        if not self._known_instead.issuperset(self.instead):
            self._news.append(run)
        return iter(longer)

    def _changes(self, run: Run) -> Iterator[Run]:
        for change in self._automaton.changes(run.position.state):
            if touched := self._calm & {*change.stopped, *dict(change.started)}:
                raise _Touched(touched)
        return super()._changes(run)

    def _taken(self, cut: Cut, stride: _Stride) -> Cut:
        landed: list[tuple[Run, Zone]] = []
        for place, runs in cut.runs.items():
            for way in stride.ways[place].all():
                relation = times_of(way).zone.shifted(cut.time - self._start)
                zones = ((run, times_of(run).zone.then(relation)) for run in runs)
                landed += ((self._followed(run, way), zone) for run, zone in zones if zone)
                self._count_comparisons(4 * len(runs))
        self._spend(len(landed))
        return self._cut(cut.time + stride.length, landed)

    def _followed(self, run: Run, way: Run) -> Run:
        """By a way from its place. The steps up to the last place that both have passed only go round."""
        skipped = takewhile(lambda step: step is run or isinstance(step.times, Skipped), run.steps())
        passed = {self._place_of(step): step for step in skipped}
        steps = list(takewhile(lambda step: self._place_of(step) not in passed, way.steps()))
        last = passed[self._place_of(cast(Run, steps[-1].before) if steps else way)]
        for step in reversed(steps):
            last = step._replace(before=last, times=Skipped(*times_of(step)))
        calm = {clock: timer for clock, timer in times_of(run).timers.items() if clock in self._calm}
        return last._replace(times=times_of(way)._replace(timers={**calm, **times_of(way).timers}))
