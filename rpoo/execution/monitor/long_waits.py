"""The search where runs go round in silence. It begins as the plain one, so other traces pay nothing.

In a long wait it tries the short ways to a PASS and to a FAIL. If they tell nothing, it follows all runs
side by side, one slice of time after another, until they recur.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from rpoo.execution.monitor.bounds import times_of
from rpoo.execution.monitor.leaps import LeapingSearch
from rpoo.execution.monitor.loose_cycles import LooseCycles, Loosening, loosenings
from rpoo.execution.monitor.recurrence import Recurrence
from rpoo.execution.monitor.runs import Run, TooManyRuns
from rpoo.execution.monitor.slices import Cut, SlicingSearch
from rpoo.execution.monitor.timed_runs import LOOK_BACK, TimedSearch, restarted, silent_steps
from rpoo.execution.monitor.zones import FOREVER
from rpoo.ioco.lazy.timed import Clock

MANY_ROUNDS, MANY_MORE = 8, 1_000
"""Time is sliced once a run has gone round so often, and so many more rounds would fit. Fewer do after
some thousands of runs, as a plain search is then not getting through."""
DEAR = 200
"""After so many runs, and then after ever more, the search tries the short way to a FAIL."""
_RUNS_WITH_LEAPS, _LOOSE_RUNS = 5_000, 20_000
_SHORT_SLICES, _ROUNDS_IN_A_LONG_SLICE = 48, 8
"""Short slices show a recurrence sooner. If none shows, long ones cut fewer zones in two."""
_Search = TypeVar("_Search", bound=TimedSearch)


class _GoingRound(Exception):
    def __init__(self, period: int) -> None:
        self.period = period


class _Refuted(Exception):
    pass


class LongWaitSearch(SlicingSearch):
    loosening: Loosening | None = None
    """If even so no run explains the trace."""

    def find(
        self,
        start: Run,
        is_goal: Callable[[Run], bool],
        admits: Callable[[Run], bool] | None = None,
        *,
        prunes: bool = True,
    ) -> Run | None:
        start = self._resumable(start)
        self._task, self._last_run, self._may_slice = (start, is_goal, admits), start, True
        self._periodic: set[Clock] = set()
        self._tried: set[Loosening] = set()
        self._runs, self._next_try = 0, DEAR
        with suppress(_Refuted):
            try:
                return self._in_one_slice(start)
            except _GoingRound as found:
                period = found.period
            if run := self._with_leaps():
                return run
            with suppress(TooManyRuns):
                return self._in_slices(start, period)
            self._may_slice = False  # One run may get through where all are too many.
            return self._in_one_slice(start)
        return None

    @property
    def is_in_a_long_wait(self) -> bool:
        """Whether that is where it stopped."""
        return not self._may_slice or len(silent_steps(self._last_run)) == LOOK_BACK

    def _onward(self, run: Run) -> Run | None:
        return super().find(run, *self._task[1:])

    def _in_one_slice(self, start: Run) -> Run | None:
        self._begin_slice(FOREVER)
        return self._onward(start)

    def _in_slices(self, start: Run, period: int) -> Run | None:
        """With half of the work that is left."""
        time = times_of(start).zone.span()[1] if start.times else self._bounds.latest_start
        cut, recurrence = Cut(time, {None: [start]}), Recurrence(self._bounds, self._stamps(start.cursor))
        whole, unskipped = self.work, 0
        self.work -= whole // 2
        try:
            while cut.runs:
                rounds = 1 if unskipped < _SHORT_SLICES else _ROUNDS_IN_A_LONG_SLICE
                self._begin_slice(self._end_of_slice(cut, rounds * period))
                try:
                    if found := next(filter(None, map(self._onward, cut.all())), None):
                        return found
                    cut = recurrence.skipped(self._end_slice())
                    unskipped = 0 if cut.time > self._until else unskipped + 1
                except _GoingRound as quicker:
                    period = quicker.period
            return None
        finally:
            self.work += whole // 2
            self.retreat += whole - self.work

    def _begin_slice(self, until: int) -> None:
        super()._begin_slice(until)
        self._visits: Counter[int] = Counter()

    def _end_of_slice(self, cut: Cut, length: int) -> int:
        """At a timer's deadline, so that the cuts recur as soon as the runs do."""
        times, end = [times_of(run) for run in cut.all() if run.times], cut.time + length
        deadlines = (self._bounds.deadline(t, each.zone) for each in times for t in each.timers.values())
        return max((each for each in deadlines if cut.time < each <= end), default=end)

    def _is_new(self, run: Run, prunes: bool) -> bool:
        if not super()._is_new(run, prunes):
            return False
        state = run.position.state
        self._runs, self._last_run = self._runs + 1, run
        if self._runs >= self._next_try:
            self._try_loosely()
        if (state in self._met_again or self._is_at_the_end(run)) and self._rests(run):
            self._visits[state] += 1
            least = 1 if self._until == FOREVER else MANY_ROUNDS * _ROUNDS_IN_A_LONG_SLICE
            if self._may_slice and self._visits[state] >= least and self._visits[state].bit_count() == 1:
                self._look_back(run)
        return True

    def _look_back(self, run: Run) -> None:
        """At the rounds that it has made in silence. Raises `_GoingRound` if many more are to come."""
        timed = [each for each in silent_steps(run) if each is self._resumable(each)]
        rounds = [at for at, each in enumerate(timed) if each.position == run.position]
        self._periodic |= restarted(timed[rounds[-1] :: -1])
        if len(rounds) > MANY_ROUNDS:
            time, earlier = (times_of(timed[rounds[at]]).zone.span()[1] for at in (0, MANY_ROUNDS))
            period, room = (
                (time - earlier) // MANY_ROUNDS,
                self._latest(run.cursor, 0, self._horizon(0)) - time,
            )
            if period > 0 and room // period > (MANY_MORE if self._runs < 4 * MANY_MORE else 4 * MANY_ROUNDS):
                raise _GoingRound(period)

    def _with_leaps(self) -> Run | None:
        with self._beside(LeapingSearch, _RUNS_WITH_LEAPS) as search, suppress(TooManyRuns):
            if run := search.find(*self._task):
                return run
        self._periodic |= search.periodic
        return None

    def _try_loosely(self) -> None:
        self._next_try *= 2
        for number, loosening in enumerate(loosenings(self._periodic) if self._periodic else ()):
            if loosening not in self._tried:
                self._tried.add(loosening)
                self._refute(loosening, _LOOSE_RUNS >> number)

    def _refute(self, loosening: Loosening, most: int) -> None:
        with self._beside(partial(LooseCycles, loosening=loosening), most) as search:
            work = search.work
            if search.refutes(*self._task):
                self.furthest, self.instead, self.loosening = search.furthest, search.instead, loosening
                self.retreat += work - search.work
                raise _Refuted

    @contextmanager
    def _beside(self, kind: Callable[..., _Search], most: int) -> Iterator[_Search]:
        """Another search, with some of this one's work."""
        work = min(self.work // 2, most)
        search = kind(
            self._stepper, self._queues, self._guide, self._bounds, most_unseen=self._most_unseen, work=work
        )
        try:
            yield search
        finally:
            self.work -= work - search.work
