"""What an on-line test of a timed model does next: an experiment on a timer, or else steering's move."""

from __future__ import annotations

import math
import random
from decimal import Decimal
from typing import cast

from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.monitor.timed_readings import RunningTimer
from rpoo.execution.online.budget import Budget
from rpoo.execution.online.experiments import Experimenter
from rpoo.execution.online.pursuit import Pursuer
from rpoo.execution.online.rests import Expiry, Rests
from rpoo.execution.online.sending import Sender
from rpoo.execution.online.steering import Coverer, Steering, Turn
from rpoo.execution.online.timed_moves import Moves, Play
from rpoo.execution.online.walking import Walk
from rpoo.execution.vacuity import Expiries
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.timed import TimedAutomaton
from rpoo.messages.message import LOCK, Label

_MOST_IDLE_CHOICES = 100
_STEPS_FOR_THE_WHOLE_TIME = 100
"""A long wait, for some share of the test's real time, comes after that share of so many steps with none.
So short timers get their turn before a long one takes all the time."""
_SHORTEST_LIFE, _SHARE_FOR_A_LIFE = 2.0, 0.25
"""A failure is sent again to confirm and to shrink it. So in real time a system is replaced after these
seconds, or that share of the time so far."""
_CHANCE_OF_A_PAUSE = 0.05


class TimedTester:
    def __init__(
        self, automaton: TimedAutomaton, chance: random.Random, walk: Walk, sender: Sender, budget: Budget
    ) -> None:
        self._chance, self._sender, self._budget = chance, sender, budget
        self._rests = rests = Rests(automaton)
        stand_in = cast(LazyAutomaton, rests)
        self.pursuer = Pursuer(stand_in, chance, rests.never_accepts) if automaton.purpose else None
        self.steering: Steering = self.pursuer or Coverer(stand_in, chance, walk, rests.expiries)
        self.expiries = Expiries(automaton)
        self._experimenter = Experimenter(rests, walk.offers, chance)
        self._steps_since_a_wait = self._misses = 0
        self.obstacle = "the system did not take a way to it, or the timers do not allow one"
        """Why a purpose was given up."""

    def play(self, monitor: Monitor) -> Play[None]:
        """On one fresh system, until another is needed."""
        moves = Moves(monitor, self._rests, self._sender, self.expiries, lambda: self._budget.seconds_left)
        is_brief = not (moves.timing.is_virtual or self.pursuer)
        lasts = max(_SHORTEST_LIFE, _SHARE_FOR_A_LIFE * self._budget.seconds_spent) if is_brief else math.inf
        rest = yield from moves.rest()
        self._arrive(0, rest)
        idle, old_deadline, began = 0, Decimal(0), monitor.now
        while idle < _MOST_IDLE_CHOICES and monitor.now - began < lasts:
            length, before = len(monitor.trace), moves.telling
            timers = [
                each for each in before if self.expiries.is_tested(each) and self._is_worth(moves, each)
            ]
            if not self.pursuer and (experiment := self._experimenter.choose(rest, timers)):
                yield from self._experimenter.run(moves, rest, experiment)
                self._steps_since_a_wait = 0
            elif not (yield from self._steer(moves, rest)):
                break
            rest = yield from moves.rest()
            stopped = (each for each in timers if not moves.is_running(each))
            old_deadline = max([old_deadline, *map(moves.just_after, stopped)])
            idle = 0 if len(monitor.trace) > length else idle + 1
            self._steps_since_a_wait += len(monitor.trace) - length
        # A timer may also be cancelled by an output or by another's expiry, where no experiment does it.
        if not self.pursuer and monitor.now - began < lasts and moves.affords(old_deadline):
            yield from moves.wait_until(old_deadline)

    def _steer(self, moves: Moves, rest: int) -> Play[bool]:
        """False if a fresh system is needed."""
        monitor, allowed = moves.monitor, self._rests.after_set(rest).allowed
        choice = self.steering.choose(rest)
        if choice is Turn.RESTART:
            return False
        taken: Label = LOCK
        if isinstance(choice, Turn):
            if len(allowed.outputs) > 1:  # Only a lazy output is worth a timeout.
                length = len(monitor.trace)
                yield None
                news = (label for label, _ in monitor.trace[length:] if label in allowed.outputs)
                taken = next(news, LOCK)
        elif isinstance(choice, Expiry):
            timer = next((each for each in moves.timers if each.clock == choice.clock), None)
            is_only_way = self.pursuer or not (timer and self._experimenter.inputs(rest, timer))
            if timer and (moves.affords(timer.due_by) if is_only_way else self._is_worth(moves, timer)):
                yield from moves.wait_out(timer)
                taken, self._steps_since_a_wait = choice, 0
            elif timer and not moves.timing.is_virtual:
                self.obstacle = (
                    f"the timer of `{timer.name}` outlasts --seconds; raise that, or use --virtual-time"
                )
        else:
            yield from self._pause(moves)
            if (yield from moves.send(choice)):
                taken = choice
        self._record(rest, taken, (yield from moves.rest()), is_hoped=taken == choice)
        return True

    def _pause(self, moves: Moves) -> Play[None]:
        """Which of two timers runs out first may depend on a gap. A purpose tries that once it has missed."""
        chance = min(self._misses / 4, 0.5) if self.pursuer else _CHANCE_OF_A_PAUSE
        if (timers := moves.telling) and self._chance.random() < chance:
            timer, now = self._chance.choice(timers), moves.monitor.now
            if self._is_worth(moves, timer):
                end = timer.not_before - moves.margin if self.pursuer else timer.due_by
                yield from moves.wait_until(now + (end - now) * self._chance.randint(1, 9) / 10, timer)

    def _is_worth(self, moves: Moves, timer: RunningTimer) -> bool:
        seconds = 0 if moves.timing.is_virtual else float(timer.due_by - moves.monitor.now)
        share = seconds / self._budget.seconds
        is_short = share < _SHARE_FOR_A_LIFE and timer.clock.timer.latest <= 2 * (self.expiries.shortest or 0)
        steps = 0 if is_short else int(_STEPS_FOR_THE_WHOLE_TIME * share)
        return self._steps_since_a_wait >= steps and moves.affords(moves.just_after(timer))

    def _record(self, rest: int, move: Label, reached: int, *, is_hoped: bool) -> None:
        """A move that has led elsewhere is a miss, or a plan would count on it for ever."""
        target = self._rests.after_set(rest).allowed.outputs.get(move)
        if target is None and move != LOCK:
            target = self._rests.target(rest, move)
        if target is None or not self._leads(target, reached):
            move, target, is_hoped = LOCK, None, False
        self._misses += not is_hoped
        self.steering.record(rest, move, timed_out=False)
        if target is not None:
            self._arrive(target, reached)

    def _leads(self, state: int, rest: int) -> bool:
        after_set = self._rests.after_set(state)
        return after_set.state == rest or str(rest) in after_set.allowed.outputs

    def _arrive(self, state: int, rest: int) -> None:
        """Where the system had a choice of rests, steering learns whether it made the one that was hoped."""
        if self._rests.after_set(state).state != rest and self._leads(state, rest):
            self.steering.choose(state)
            self.steering.record(state, str(rest), timed_out=False)
