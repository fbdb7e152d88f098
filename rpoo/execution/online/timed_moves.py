"""Sending and waiting on one fresh system of a timed model. It reads no clock but the monitor's.

Each move is a generator of what the session is to do, and goes on once the monitor has the result.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from decimal import ROUND_CEILING, Decimal
from typing import TypeAlias, TypeVar

from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.monitor.timed_readings import RunningTimer
from rpoo.execution.online.rests import Expiry, Rests
from rpoo.execution.online.sending import Sender
from rpoo.execution.session.overtaking import may_overtake
from rpoo.execution.vacuity import Expiries
from rpoo.ioco.lazy.timed import Clock
from rpoo.messages.message import LOCK, Label
from rpoo.messages.waits import Wait

Result = TypeVar("Result")
Play: TypeAlias = Generator[Label | None, None, Result]

MILLISECOND = Decimal("0.001")
SLACK = Decimal("0.02")
"""In real time, the tester may need so long to choose an input and send it."""
_LONGEST_WAIT = Decimal(400 * 24 * 3600)
"""An open value may start a timer that outlasts what a system's virtual clock can show."""
_MOST_STOPS = 4


class Moves:
    """`seconds_left` tells how much real time the test still has."""

    def __init__(
        self,
        monitor: Monitor,
        rests: Rests,
        sender: Sender,
        expiries: Expiries,
        seconds_left: Callable[[], float],
    ) -> None:
        assert monitor.timing
        self.monitor, self.timing = monitor, monitor.timing
        self._rests, self._sender, self._expiries, self._seconds_left = rests, sender, expiries, seconds_left
        self.margin = MILLISECOND if self.timing.is_virtual else self.timing.latency + SLACK
        """An input that is sent so long before a moment is surely taken before it."""
        self._sent_at = Decimal(0)
        self._idle: set[Clock] = set()
        """At the last rest."""

    @property
    def timers(self) -> list[RunningTimer]:
        return [each for each in self.monitor.timers if each.due_by >= self.monitor.now]

    @property
    def telling(self) -> list[RunningTimer]:
        """The timers that are worth a wait. A sweep that has nothing to do is not."""
        return [each for each in self.timers if each.clock not in self._idle]

    def is_running(self, timer: RunningTimer) -> bool:
        """One that was restarted is another."""
        return any(_is_same(each, timer) for each in self.timers)

    def just_after(self, timer: RunningTimer) -> Decimal:
        return timer.due_by if self.timing.is_virtual else timer.due_by + MILLISECOND

    def affords(self, moment: Decimal) -> bool:
        seconds = moment - self.monitor.now
        return seconds <= _LONGEST_WAIT and (self.timing.is_virtual or seconds < self._seconds_left())

    def rest(self) -> Play[int]:
        """Lets the system give what it owes, and tells where it then is."""
        monitor = self.monitor
        while True:
            if monitor.state is None or not monitor.is_quiet:
                yield None
            elif (rest := self._rest_by_now(monitor.state)) is not None:
                self._idle = self._rests.idle(rest)
                self._expiries.note_running(each for each in monitor.timers if each.clock not in self._idle)
                return rest
            else:
                yield self._wait(self.timing.latency + MILLISECOND)

    def wait_until(self, moment: Decimal, timer: RunningTimer | None = None) -> Play[None]:
        """Or until that timer has run out, or the purpose refuses."""
        monitor, began, stops = self.monitor, self.monitor.now, 0
        while monitor.now < moment and (timer is None or self.is_running(timer)):
            if monitor.state is not None and self._rests.is_refused(monitor.state):
                return
            before, end = self.timers, moment
            if self.timing.is_virtual:
                # An output may lie anywhere in its wait, so only a stop before a timer shows it early.
                silent = self._rests.going_round(monitor.state) if stops else ()
                moments = (each.not_before - MILLISECOND for each in before if each.clock not in silent)
                if early := [at for at in moments if monitor.now < at < end]:
                    end = min(early) if stops < _MOST_STOPS else min(end, 2 * monitor.now - began)
                    stops += 1
            yield self._wait(end - monitor.now)
            ripe = (
                each for each in before if each.not_before <= monitor.now and each.clock not in self._idle
            )
            self._expiries.note_waited_out(each for each in ripe if not self.is_running(each))

    def wait_out(self, timer: RunningTimer) -> Play[None]:
        yield from self.wait_until(self.just_after(timer), timer)

    def send(self, label: Label, *, alone: bool = False) -> Play[bool]:
        """Whether the input went. It waits while that is unsafe, and gives up if the state moves on."""
        monitor, rest = self.monitor, (yield from self.rest())
        while self._rests.edges_for(rest, label, True):
            if (moment := self._safe_from(rest, label)) is not None:
                if not self.affords(moment):
                    break
                yield self._wait(moment - monitor.now)
            else:
                length, is_alone = len(monitor.trace), alone or self.timing.is_virtual
                yield (
                    monitor.real_input(label) if is_alone else self._sender.with_others(monitor, rest, label)
                )
                if any(is_input for _, is_input in monitor.trace[length:]):
                    self._sent_at = monitor.now
                    return True
            if (yield from self.rest()) != rest:
                break
        return False

    def is_safe(self, rest: int, label: Label) -> bool:
        return self._safe_from(rest, label) is None

    def _safe_from(self, rest: int, label: Label) -> Decimal | None:
        """None if the input is specified now, whichever tokens are due. Else when to ask again."""
        monitor, real = self.monitor, self.monitor.real_input(label)
        now, is_virtual = monitor.now, self.timing.is_virtual
        horizon = now if is_virtual else now + self.margin
        doubtful = [each for each in self.timers if each.not_before <= horizon]
        if is_virtual and not doubtful:
            return None
        taken_by = self._sent_at + 2 * self.timing.latency + MILLISECOND
        if now < taken_by and not self._sender.overlaps and may_overtake(monitor, real):
            return taken_by
        if self._is_surely_taken(real, later=bool(doubtful) and not is_virtual):
            return None
        if doubtful:
            return max(min(map(self.just_after, doubtful)), now + MILLISECOND)
        # Once the system is surely quiet, more waiting cannot tell which of its states it is in.
        return taken_by if now < taken_by and not self._rests.is_input_due(rest) else None

    def _is_surely_taken(self, real: Label, *, later: bool) -> bool:
        monitor, now = self.monitor, self.monitor.now
        if not (is_taken := monitor.takes(real, surely=True)) or not later:
            return is_taken
        monitor.now = now + SLACK
        try:
            return monitor.takes(real, surely=True)
        finally:
            monitor.now = now

    def _rest_by_now(self, state: int) -> int | None:
        """In real time the monitor learns of a silent expiry only a latency later, which is not waited for.

        None if an expiry is overdue that shows, or does more.
        """
        rests, monitor = self._rests, self.monitor
        rest: int = rests.after_set(rests.allowed(state).outputs.get(LOCK, state)).state
        overdue = [each.clock for each in monitor.timers if each.due_by < monitor.now]
        idle = rests.idle(rest).intersection(overdue)
        for clock in (each for each in overdue if each not in idle):
            reaction = rests.reaction(rest, Expiry(clock))
            if rests.purpose or reaction.outputs or reaction.started or len(reaction.rests) != 1:
                return None
            [rest] = reaction.rests
        return rest if idle <= rests.idle(rest) else None

    def _wait(self, seconds: Decimal) -> Wait:
        return Wait(max(seconds.quantize(MILLISECOND, ROUND_CEILING), MILLISECOND))


def _is_same(timer: RunningTimer, earlier: RunningTimer) -> bool:
    return (timer.clock, timer.step) == (earlier.clock, earlier.step) and timer.due_by <= earlier.due_by
