"""An on-line test on one fresh system."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rpoo._support.errors import LimitError
from rpoo._support.progress import progress, warn
from rpoo._support.wording import counted, printable
from rpoo.execution.adapters.connection import Connection, Launcher, Piece
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.monitor.purposeful import LiveMonitor
from rpoo.execution.online.budget import Budget
from rpoo.execution.online.pursuit import Pursuer
from rpoo.execution.online.sending import Sender
from rpoo.execution.online.steering import Coverer, Turn, owes_a_value
from rpoo.execution.online.tally import Tally
from rpoo.execution.online.timed_tester import TimedTester
from rpoo.execution.online.walking import Walk
from rpoo.execution.results import Exchange, Outcome
from rpoo.execution.session.session import CLOSING_OUTPUTS, End, as_reported, run_session
from rpoo.execution.session.timeouts import Timeouts
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.timed import TimedAutomaton
from rpoo.messages.message import LOCK, Label
from rpoo.messages.waits import Wait

_MOST_UNTALLIED = 1_000
_SHOWN_STEPS = 12


class Tester:
    """What lasts from one system to the next."""

    def __init__(
        self,
        automaton: LazyAutomaton,
        chance: random.Random,
        budget: Budget,
        *,
        overlap: bool,
        weights: Mapping[str, float] = {},
    ) -> None:
        """`weights` are by `Class.transition`."""
        self.automaton = automaton
        self.budget = budget
        self.walk = Walk(automaton, chance, weights)
        self.sender = Sender(automaton, chance, self.walk, overlap=overlap)
        self.timed = None
        if isinstance(automaton, TimedAutomaton):
            self.timed = TimedTester(automaton, chance, self.walk, self.sender, budget)
            self.pursuer, self.steering = self.timed.pursuer, self.timed.steering
        else:
            self.pursuer = Pursuer(automaton, chance) if automaton.purpose else None
            self.steering = self.pursuer or Coverer(automaton, chance, self.walk)
        self.tally = Tally(automaton)
        self.taken = 0
        """The steps on earlier systems."""
        self.may_warn = not automaton.uioco


class Life:
    """The strategy for one fresh system."""

    def __init__(self, tester: Tester) -> None:
        self._tester = tester
        self.monitor = LiveMonitor(tester.automaton)
        self._recorded = self._tallied = 0
        self._closing_from: int | None = None
        self._gate = _Gate()
        self._play = tester.timed and tester.timed.play(self.monitor)

    def run(self, launcher: Launcher, timeouts: Timeouts) -> Outcome:
        self._tester.steering.begin()
        self._tester.walk.begin(self.monitor.trace)
        self._tester.tally.begin(self.monitor)
        try:
            outcome = run_session(lambda: self._gate.before(launcher), self.monitor, self, timeouts)
        except LimitError as error:
            raise LimitError(
                f"{error}\nThis was met at or near the end of:{_shown(self.reported())}"
            ) from None
        self._record()
        self._tally()
        return outcome

    def __call__(self, _: Monitor) -> Label | End | None:
        tester, monitor = self._tester, self.monitor
        self._record()
        state, length = monitor.state, len(monitor.trace)
        if state is None:
            return End("INCONCLUSIVE", monitor.gap or "")
        # A timed play ends by itself, once steering has learnt of the miss.
        if tester.pursuer and not self._play and self._closing_from is None and monitor.outlook == "refused":
            return End("PASS")
        # With a gap a FAIL is unlikely, so only a purpose is worth going on for.
        is_done = monitor.outlook == "accepted" if tester.pursuer else monitor.gap is not None
        is_spent = tester.budget.is_spent(tester.taken + length)
        if is_spent and not self._play and length and monitor.trace[-1].is_input:
            is_spent = not owes_a_value(tester.automaton.after_set(state))
        if self._closing_from is not None or is_done or is_spent:
            return self._closing()
        if (tester.taken + length) % 256 == 255 or monitor.stamps:
            progress(tester.budget.progress(tester.taken + length))
        if self._play:
            return next(self._play, End("PASS"))
        choice = tester.steering.choose(state)
        if isinstance(choice, Turn):
            return End("PASS") if choice is Turn.RESTART and length else None
        if monitor.runs and tester.sender.must_wait(monitor, monitor.real_input(choice)):
            return None
        is_partly_refused = tester.automaton.is_partly_refused(state, choice)
        if is_partly_refused and self._silence_settles(state, choice):
            return None
        if is_partly_refused and tester.may_warn:
            tester.may_warn = False
            warn(
                f"only some of the states that the specification may be in take `{choice}`, so a system may "
                f"ignore it; --uioco sends no such input. It is sent after:{_shown(self.reported())}"
            )
        self._gate.is_shut = tester.automaton.allowed(state).outputs.keys() != {LOCK}
        return tester.sender.with_others(monitor, state, choice)

    def _silence_settles(self, state: int, label: Label) -> bool:
        """Whether all states take an input after LOCK, or none. A purpose may need it before."""
        automaton, trace = self._tester.automaton, self.monitor.trace
        after = automaton.allowed(state).outputs.get(LOCK)
        if after is None or (trace and trace[-1].label == LOCK) or automaton.is_partly_refused(after, label):
            return False
        return not self._tester.pursuer or automaton.after_input(after, label) is not None

    def reported(self) -> Sequence[Exchange]:
        return as_reported(self.monitor.ending("INCONCLUSIVE"), self.monitor, self._gate).trace

    def _closing(self) -> End | Wait | None:
        """Observes until LOCK, so that a surplus output is caught."""
        trace = self.monitor.trace
        if self._closing_from is None:
            self._closing_from = len(trace)
        if (trace and trace[-1].label == LOCK) or len(trace) - self._closing_from >= CLOSING_OUTPUTS:
            return End("PASS")
        timing = self.monitor.timing
        return Wait(2 * timing.latency) if timing and not timing.is_virtual else None

    def _record(self) -> None:
        monitor, length = self.monitor, len(self.monitor.trace)
        if length > self._recorded and (edge := monitor.last_edge):
            self._recorded = length
            timed_out = edge.label == LOCK and monitor.timed_out
            if not self._play:
                self._tester.steering.record(edge.state, edge.label, timed_out=timed_out)
            # Until one reading is left, it is not certain which edges were taken.
            if len(monitor.readings) == 1 or length - self._tallied > _MOST_UNTALLIED:
                self._tally()

    def _tally(self) -> None:
        self._tallied = len(self.monitor.trace)
        for edge in self.monitor.take_path():
            self._tester.tally.add(edge)


class _Gate:
    """While it is shut, the session sees no output until it has sent an input.

    Else a race would decide whether an input goes before an allowed output, and a seed would not fix the run.
    """

    is_shut = False
    _connection: Any = None

    @contextmanager
    def before(self, launcher: Launcher) -> Iterator[Connection]:
        with launcher() as self._connection:
            yield self

    def send(self, label: Label) -> None:
        self.is_shut = False
        self._connection.send(label)

    def receive(self, timeout: float) -> Label | Piece | None:
        connection: Connection = self._connection
        return None if self.is_shut else connection.receive(timeout)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)


def _shown(trace: Sequence[Exchange]) -> str:
    earlier = len(trace) - _SHOWN_STEPS
    lines = [f"// {counted(earlier, 'earlier step')}"] if earlier > 0 else []
    lines += [printable(label, 200) for label, _ in trace[-_SHOWN_STEPS:]]
    return "".join(f"\n    {line}" for line in lines or ["// the empty trace"])
