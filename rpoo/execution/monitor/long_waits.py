"""The search where runs go round in silence. It begins as the plain one, so other traces pay nothing.

In a long wait it tries the short ways to a PASS and to a FAIL. If they tell nothing, it follows all runs side
by side: slice by slice until they recur, or in strides that double.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, pairwise
from typing import TypeVar

from rpoo.execution.monitor.bounds import START, times_of
from rpoo.execution.monitor.leaps import LeapingSearch
from rpoo.execution.monitor.loose_cycles import LooseCycles, Loosening, loosenings
from rpoo.execution.monitor.recurrence import Recurrence
from rpoo.execution.monitor.runs import Goal, Run, TooManyRuns
from rpoo.execution.monitor.slices import Cut, SlicingSearch, Task
from rpoo.execution.monitor.strides import Strides
from rpoo.execution.monitor.timed_runs import LOOK_BACK, TimedSearch, restarted, silent_steps
from rpoo.execution.monitor.zones import FOREVER, MILLISECOND
from rpoo.ioco.lazy.timed import Clock

MANY_ROUNDS, MANY_MORE = 8, 1_000
"""Time is sliced once a run has gone round so often, and so many more rounds would fit."""
LOST, LONG = 3_000, 32
"""It also is after so many runs, if a wait lasts for so many periods. Strides take such a wait."""
DEAR = 200
"""After so many runs, and then after ever more, the search tries the short way to a FAIL."""
_RUNS_WITH_LEAPS, _LOOSE_RUNS = 5_000, 20_000
_RUNS_TO_RECUR_SOON = 8_000
"""In each wait. Where a model chooses among periods, strides cost ten times as much as a recurrence."""
_SHORT_SLICES, _ROUNDS_IN_A_LONG_SLICE = 48, 8
"""Short slices show a recurrence sooner. If none shows, long ones cut fewer zones in two."""
_Search = TypeVar("_Search", bound=TimedSearch)


class _GoingRound(Exception):
    pass


class _Refuted(Exception):
    pass


class LongWaitSearch(SlicingSearch):
    loosening: Loosening | None = None
    """If even so no run explains the trace."""
    _period = FOREVER
    """Of the round that it has last found a run to go."""

    def find(
        self, start: Run, is_goal: Goal, admits: Goal | None = None, *, prunes: bool = True
    ) -> Run | None:
        self._task = Task(self._resumable(start), is_goal, admits)
        self._last_run, self._may_slice = self._task.start, True
        self._periodic: set[Clock] = set()
        self._tried: set[Loosening] = set()
        self._runs, self._next_try = 0, DEAR
        with suppress(_Refuted):
            with suppress(_GoingRound):
                return self._in_one_slice()
            if run := self._with_leaps():
                return run
            self._try_loosely()
            with suppress(TooManyRuns), self._with_half_the_work():
                return self._side_by_side()
            self._may_slice = False  # One run may get through where all are too many.
            return self._in_one_slice()
        return None

    @property
    def is_in_a_long_wait(self) -> bool:
        """Whether that is where it stopped."""
        return not self._may_slice or len(silent_steps(self._last_run)) == LOOK_BACK

    def _in_one_slice(self) -> Run | None:
        self._begin_slice(FOREVER)
        return super().find(*self._task)

    def _side_by_side(self) -> Run | None:
        """Past one stamp after another, each time in the first way that has not been too dear so far."""
        start, self._restless = self._after_the_last_message(), set(self._periodic)
        reached: Run | Cut = Cut(self._time_of(start), {None: [start]})
        stamps, recur = self._stamps(start), self._until_they_recur
        ways = [(recur, _RUNS_TO_RECUR_SOON), (self._in_strides, self.work), (recur, self.work)]
        while isinstance(reached, Cut) and reached.runs:
            (way, most), at = ways[0], bisect_left(stamps, reached.time)
            try:
                with suppress(_GoingRound), self._spending_at_most(most):  # A quicker round begins it anew.
                    reached = way(reached, stamps[at] if at < len(stamps) else reached.time)
            except TooManyRuns:
                if not (ways := ways[1:]):
                    raise
        return None if isinstance(reached, Cut) else reached

    def _after_the_last_message(self) -> Run:
        """A later step may have skipped rounds, and is then spread over many slices."""
        steps = islice((start := self._task.start).steps(), LOOK_BACK)
        return self._resumable(next((run for run in steps if run.entry is not None or not run.before), start))

    def _until_they_recur(self, cut: Cut, stamp: int) -> Run | Cut:
        recurrence, unskipped = Recurrence(self._bounds, stamp), 0
        while cut.runs and cut.time <= stamp:
            rounds = 1 if unskipped < _SHORT_SLICES else _ROUNDS_IN_A_LONG_SLICE
            if found := self._in_a_slice(cut, self._end_of_slice(cut, rounds * self._period)):
                return found
            cut = recurrence.skipped(self._end_slice())
            unskipped = 0 if cut.time > self._until else unskipped + 1
        return cut

    def _in_strides(self, cut: Cut, stamp: int) -> Run | Cut:
        while cut.runs and cut.time <= stamp:
            running = (clock for run in cut.all() if run.times for clock in times_of(run).timers)
            length = min(self._period, self._shortest([*self._restless, *running]))
            if found := self._in_a_slice(cut, cut.time + length):
                return found
            cut = self._end_slice()
            has_started = cut.runs and not any(START in times_of(run).zone for run in cut.all())
            if has_started and stamp - cut.time > LONG * length:
                kind = partial(Strides, task=self._task, plain=self, restless=self._restless)
                with self._beside(kind, self.work) as strides:
                    cut = strides.skipped(cut, length, stamp - 1)
        return cut

    def _in_a_slice(self, cut: Cut, until: int) -> Run | None:
        self._begin_slice(until)
        (_, is_goal, admits), find = self._task, super().find
        return next(filter(None, (find(run, is_goal, admits) for run in cut.all())), None)

    def _begin_slice(self, until: int) -> None:
        super()._begin_slice(until)
        self._visits: Counter[int] = Counter()

    def _time_of(self, run: Run) -> int:
        return times_of(run).zone.span()[1] if run.times else self._bounds.latest_start

    def _end_of_slice(self, cut: Cut, length: int) -> int:
        """At a timer's deadline, so that the cuts recur as soon as the runs do."""
        times, end = [times_of(run) for run in cut.all() if run.times], cut.time + length
        deadlines = (self._bounds.deadline(t, each.zone) for each in times for t in each.timers.values())
        return max((each for each in deadlines if cut.time < each <= end), default=end)

    def _stamps(self, start: Run) -> list[int]:
        """All the times, in order, with which the trace makes a run compare its own."""
        cursor, latency, reached = start.cursor, self._bounds.latency, self._bounds.reached
        entries = [*self._queues.entries[min([cursor.now, *cursor.waiting]) :], self._last]
        return sorted({time for each in entries for time in (reached(each), each.time, each.time + latency)})

    def _shortest(self, clocks: Iterable[Clock]) -> int:
        """Of those that take time."""
        lengths = (clock.timer.latest * MILLISECOND + self._bounds.latency for clock in clocks)
        return min(filter(None, lengths), default=FOREVER)

    def _is_new(self, run: Run, prunes: bool) -> bool:
        if not super()._is_new(run, prunes):
            return False
        state = run.position.state
        self._runs, self._last_run = self._runs + 1, run
        if self._runs >= self._next_try:
            self._next_try *= 2
            self._try_loosely()
        if self._runs % LOST == 0 and self._may_slice and self._until == FOREVER:
            self._look_ahead()
        if (state in self._met_again or self._is_at_the_end(run)) and self._rests(run):
            self._visits[state] += 1
            least = 1 if self._until == FOREVER else MANY_ROUNDS * _ROUNDS_IN_A_LONG_SLICE
            if self._may_slice and self._visits[state] >= least and self._visits[state].bit_count() == 1:
                self._look_back(run)
        return True

    def _look_ahead(self) -> None:
        """Raises `_GoingRound` if a long wait lies after the start."""
        start, period = self._task.start, self._shortest(self._periodic)
        waits = pairwise([self._time_of(start), *self._stamps(start)])
        if any(end - time > LONG * period for time, end in waits):
            self._period = period
            raise _GoingRound

    def _look_back(self, run: Run) -> None:
        """At the rounds that it has made in silence. Raises `_GoingRound` if many more are to come."""
        timed = [each for each in silent_steps(run) if each is self._resumable(each)]
        rounds = [at for at, each in enumerate(timed) if each.position == run.position]
        self._periodic |= restarted(timed[rounds[-1] :: -1])
        if len(rounds) > MANY_ROUNDS:
            time, earlier = (times_of(timed[rounds[at]]).zone.span()[1] for at in (0, MANY_ROUNDS))
            period = (time - earlier) // MANY_ROUNDS
            if period > 0 and (self._latest(run.cursor, 0, self._horizon(0)) - time) // period > MANY_MORE:
                self._period = period
                raise _GoingRound

    def _with_leaps(self) -> Run | None:
        with (
            self._beside(LeapingSearch, min(self.work // 2, _RUNS_WITH_LEAPS)) as search,
            suppress(TooManyRuns),
        ):
            if run := search.find(*self._task):
                return run
        self._periodic |= search.periodic
        return None

    def _try_loosely(self) -> None:
        for number, loosening in enumerate(loosenings(self._periodic) if self._periodic else ()):
            if loosening not in self._tried:
                self._tried.add(loosening)
                self._refute(loosening, min(self.work // 2, _LOOSE_RUNS >> number))

    def _refute(self, loosening: Loosening, work: int) -> None:
        with self._beside(partial(LooseCycles, loosening=loosening), work) as search:
            if search.refutes(*self._task):
                self.furthest, self.instead, self.loosening = search.furthest, search.instead, loosening
                self.retreat += work - search.work
                raise _Refuted

    @contextmanager
    def _with_half_the_work(self) -> Iterator[None]:
        whole = self.work
        try:
            with self._spending_at_most(whole // 2):
                yield
        finally:
            self.retreat += whole - self.work

    @contextmanager
    def _beside(self, kind: Callable[..., _Search], work: int) -> Iterator[_Search]:
        """Another search, with some of this one's work."""
        search = kind(
            self._stepper, self._queues, self._guide, self._bounds, most_unseen=self._most_unseen, work=work
        )
        try:
            yield search
        finally:
            self.work -= work - search.work
