"""The readings of a trace with times: one run is followed, as on several connections."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple, cast

from rpoo._support.errors import Span
from rpoo.execution.monitor.bounds import Bounds, times_of
from rpoo.execution.monitor.interleavings import Interleavings
from rpoo.execution.monitor.long_waits import LongWaitSearch
from rpoo.execution.monitor.loose_cycles import LooseCycles, Loosening
from rpoo.execution.monitor.positions import Position, Stepper
from rpoo.execution.monitor.queues import Entry, Kind
from rpoo.execution.monitor.readings import Guide
from rpoo.execution.monitor.runs import Run, RunSearch
from rpoo.execution.monitor.timed_faults import Answer, Mistiming, Search, mistiming
from rpoo.execution.monitor.timed_runs import TimedSearch
from rpoo.execution.monitor.zones import seconds_at, time_of
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.ioco.lazy.timed import Clock, TimedAutomaton
from rpoo.ioco.timing import Timing
from rpoo.messages.message import LOCK, Label
from rpoo.messages.waits import Wait


class RunningTimer(NamedTuple):
    name: str
    span: Span
    """Of its arc."""
    step: int | None
    """The place in the trace of the message that started it."""
    not_before: Decimal
    due_by: Decimal
    clock: Clock


class TimedReadings(Interleavings):
    def __init__(
        self, stepper: Stepper, timing: Timing, guide: Guide | None, is_planned: Callable[[int], bool] | None
    ) -> None:
        super().__init__(stepper, guide, is_planned)
        self._bounds = Bounds.of(timing)
        self._loosening: Loosening | None = None
        """To tell what went wrong, it is the one that showed the FAIL."""
        self.now = Decimal(0)
        """The time of what is added next."""

    def add(self, message: Label, kind: Kind) -> None:
        entries, time, is_virtual = self.queues.entries, time_of(self.now), self._bounds.is_virtual
        if message == LOCK:
            kind = Kind.LOCK if is_virtual else Kind.STAMP
        elif is_virtual and isinstance(message, Wait) and kind is Kind.INPUT:
            kind = Kind.STAMP
        last_lock = time if kind is Kind.LOCK else entries[-1].last_lock if entries else 0
        connection = self._connections.of_message(message, kind is Kind.INPUT)
        self.queues.append(Entry(message, kind, connection, time, last_lock))
        self._settled = None

    def retract_if_overdue(self) -> bool:
        """Takes back the input that was just sent, if its time alone has left no run."""
        if self.gaps or self._awaited or self._explained == len(self.queues):
            return False
        self.queues.pop()
        self.sent.pop()
        return True

    @property
    def timers(self) -> list[RunningTimer]:
        if (run := self.likeliest()).times is None:
            return []
        (zone, timers, *_), bounds = times_of(run), self._bounds
        return [
            RunningTimer(
                str(clock),
                timer.arc,
                timer.entry,
                seconds_at(zone.span(clock)[0] + bounds.least_age(timer)),
                seconds_at(bounds.deadline(timer, zone)),
                clock,
            )
            for clock, timer in timers.items()
        ]

    @property
    def is_quiet(self) -> bool:
        allowed = self._stepper.allowed
        return any(
            not run.ahead and LOCK in allowed(run.position.state).outputs for run in self._settled_runs()
        )

    @property
    def growth(self) -> str:
        if isinstance(self._failed, LongWaitSearch) and self._failed.is_in_a_long_wait:
            return "the rounds of periodic timers in a long wait, as their states and times do not soon recur"
        return f"the orders in which timers may run out, and {super().growth}"

    def mistiming(self) -> Mistiming:
        """After a surprise."""
        surprise, failed, bounds = self._surprise, self._failed, self._bounds
        assert surprise and isinstance(failed, LongWaitSearch)

        def search(loosening: Loosening | None, other: Bounds, time: int | None, work: int) -> Answer:
            self._bounds, self._loosening = other, loosening
            kind = Kind.LOCK if bounds.is_virtual else Kind.STAMP
            self.queues.append(surprise if time is None else Entry(LOCK, kind, "", time, time))
            try:
                run = self._going_back(lambda run: True, None, True, False, work)
                is_unknown = self._failed and (self._failed.gaps or self._failed.awaited)
                return None if is_unknown else run is not None, work - self._last_search.work
            finally:
                self.queues.pop()
                self._bounds, self._failed, self._loosening = bounds, failed, None

        entries = [*self.queues.entries, surprise]
        runs = [*failed.furthest[-4:], *failed.furthest[:4], self._run]
        more = 2 * failed.retreat  # Any try may have to get through the waits again.
        blaming, exact = (Search(partial(search, each), more) for each in (failed.loosening, None))
        return mistiming(entries, runs, bounds, blaming, exact)

    def _catch_up(self) -> bool:
        run, last = self._run, self.queues.entries[-1]
        if run.times is None or run.ahead or run.cursor.early or self._awaited or self._is_planned:
            return super()._catch_up()
        if last.kind is Kind.INPUT:
            found = run if self._may_await(last) else None
        else:
            found = self._search(self._guide, 0, 0).straight_on(run)
        if found is None:
            return super()._catch_up()
        self._surprise = self._failed = None
        self._follow(found)
        return True

    def _may_await(self, entry: Entry) -> bool:
        """Whether the run plainly lasts until this input is sent, and is ready for it."""
        run, automaton = self._run, cast(TimedAutomaton, self._stepper.automaton)
        return (
            run.cursor == (len(self.queues) - 1, (), frozenset())
            and times_of(run).calm_until > entry.time
            and automaton.while_waiting(run.position.state) == run.position.state
            and bool(self._stepper.moves(run.position, entry.label, True))
        )

    def _search(self, guide: Guide | None, most_unseen: int, work: int) -> TimedSearch:
        kind = partial(LooseCycles, loosening=self._loosening) if self._loosening else LongWaitSearch
        search = kind(self._stepper, self.queues, guide, self._bounds, most_unseen=most_unseen, work=work)
        self._last_search = search
        return search

    def _is_settled(self, run: Run) -> bool:
        """Nor is it about to start or stop a timer."""
        return super()._is_settled(run) and bool(self._stepper.allowed(run.position.state).outputs)

    def _instead(self, surprise: Entry, search: RunSearch) -> list[tuple[Position, Label]]:
        found = super()._instead(surprise, search)
        if surprise.label == LOCK:
            return found
        real = self._stepper.as_real
        return [each for each in found if is_unshown(each[1]) or self.allows(real(*each), False)]
