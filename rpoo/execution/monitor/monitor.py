"""Judges a trace as it grows. It gives FAIL only when no reading of the trace is left, and does no I/O."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from decimal import Decimal
from operator import attrgetter

from rpoo._support.errors import LimitError, ModelError
from rpoo.execution.monitor.clashes import name_clash
from rpoo.execution.monitor.excuses import Finding, History, Silence, examined
from rpoo.execution.monitor.faults import as_meant, fault_in, fault_in_input
from rpoo.execution.monitor.interleavings import Interleavings
from rpoo.execution.monitor.names import for_input, in_real_names
from rpoo.execution.monitor.overlaps import overlap_of
from rpoo.execution.monitor.positions import Edge, Stepper
from rpoo.execution.monitor.readings import Gap, Guide, Reading, Readings
from rpoo.execution.monitor.timed_faults import Mistiming
from rpoo.execution.monitor.timed_readings import RunningTimer, TimedReadings
from rpoo.execution.results import Exchange, Excuse, Outcome, Verdict
from rpoo.ioco.suspension import UNKNOWN, SuspensionAutomaton
from rpoo.ioco.timing import Timing
from rpoo.messages.atoms import created_names
from rpoo.messages.json_lines import is_from_json
from rpoo.messages.message import LOCK, Label
from rpoo.messages.stamps import EXACT
from rpoo.messages.waits import as_wait

_MOST_OVERTAKEN = 1_000
_POSITION = attrgetter("position")


class Monitor:
    """Feed it `send` and `observe`, in the system's own names, until `outcome` is set.

    A `guide` gives every reading a mark, 0 at first, so that a strategy can tell where each is in a plan.
    With several connections only one reading is followed: if there is one, one whose mark `is_planned`.
    """

    _stepper_type = Stepper

    def __init__(
        self,
        automaton: SuspensionAutomaton,
        fixed_names: frozenset[str] | None,
        guide: Guide | None = None,
        is_planned: Callable[[int], bool] | None = None,
        *,
        timing: Timing | None = None,
    ):
        self.automaton = automaton
        self.trace: list[Exchange] = []
        self.outcome: Outcome | None = None
        """FAIL or INCONCLUSIVE, once something came that no reading has."""
        self.fixed_names, self._is_model = fixed_names, fixed_names is not None
        self._stepper = self._stepper_type(automaton, fixed_names)
        self.timing = timing or automaton.timing()
        """A log may have another than the automaton."""
        self._timed = TimedReadings(self._stepper, self.timing, guide, is_planned) if self.timing else None
        self.runs: Interleavings | None = self._timed
        """The readings, if there are several connections or the model is timed."""
        if automaton.connections() and not self._timed:
            self.runs = Interleavings(self._stepper, guide, is_planned)
        self.stamps: list[Decimal] = []
        """In real time, one for each step of the trace."""
        self._readings = self.runs or Readings(self._stepper, guide)
        self._observed_in_a_row = 0
        self._awaiting_from = sys.maxsize
        self._history = History()
        self._names_sent: frozenset[str] = frozenset()
        self._is_fork = False

    def fork(self) -> Monitor:
        """A copy that has forgotten all but the last message, and must be told of sure silences only.

        With no history, it gives FAIL also where an ignored input would excuse the surprise.
        """
        assert isinstance(self._readings, Readings)
        twin = copy(self)
        twin.trace, twin._readings = self.trace[-1:], self._readings.fork()
        twin._history, twin._is_fork = History(), True
        return twin

    def unguided_readings(self) -> Readings:
        """A fork of the readings, without their marks."""
        assert isinstance(self._readings, Readings)
        return self._readings.fork(marks=False)

    @property
    def key(self) -> Hashable:
        """Equal for forks that have the same future."""
        assert isinstance(self._readings, Readings)
        return self._readings.key, bool(self.trace) and self.trace[-1].label == LOCK

    def send(self, label: Label) -> tuple[Label, ...]:
        """Gives the messages to write: one, unless the label joins several (`--atomic`).

        There is none if an output was overdue by `now`. The trace then ends with that LOCK.
        """
        if self.timing and self.timing.is_virtual and (wait := as_wait(label)):
            self.now = EXACT.add(self.now, wait.seconds)
            messages: tuple[Label, ...] = (wait,)
        else:
            messages = self._stepper.messages(label)
        self._observed_in_a_row = 0
        for message in messages:
            if not self.runs and is_from_json(message) and self.settled:
                moves = self._stepper.moves(self.settled[0].position, message, True)
                self.trace.append(Exchange(moves[0].message if moves else message, True))
            else:
                self.trace.append(Exchange(message, True))
            self._history.steps.append((message, True, Silence.SURE))
            self._readings.send(message)
            if self._timed:
                if self._timed.retract_if_overdue():
                    del self.trace[-1], self._history.steps[-1]
                    self.observe(LOCK)
                    return ()
                self._stamp()
            if not self._names_sent.issuperset(names := created_names(message)):
                self._names_sent = self._names_sent.union(names)
        return messages

    def observe(self, label: Label, silence: Silence = Silence.SURE) -> bool:
        """Whether some reading has this output or LOCK. If none has, `outcome` is set."""
        silence = Silence.SURE if self._timed else silence
        for message in self._stepper.messages(label):
            is_lock = message == LOCK
            self._observed_in_a_row += 1
            meant = self._readings.observe(message, may_cross=not is_lock or silence is Silence.STALE)
            self.trace.append(Exchange(message if meant is None else meant, False))
            if self.runs:
                self._stamp()
                self._settle_kinds(self.runs, is_last=meant is None)
            if meant is None:
                fault = "an output is missing" if is_lock else "the specification forbids this output"
                self.outcome = self._surprise(message, fault)
                return False
            self._history.steps.append((message, False, silence if is_lock else Silence.SURE))
            self._history.has_doubtful_silence |= is_lock and silence in (Silence.TIMED, Silence.DECLARED)
        return True

    @property
    def now(self) -> Decimal:
        """The seconds of what comes next. In real time, set it before each step, and never back."""
        return self._timed.now if self._timed else Decimal(0)

    @now.setter
    def now(self, seconds: Decimal) -> None:
        if self._timed:
            self._timed.now = seconds

    @property
    def timers(self) -> list[RunningTimer]:
        """Those that run in the likeliest reading."""
        return self._timed.timers if self._timed else []

    @property
    def is_quiet(self) -> bool:
        """Whether the system may have taken every input, and owe nothing."""
        return self._timed.is_quiet if self._timed else self.allows_silence

    def _stamp(self) -> None:
        if self.timing and not self.timing.is_virtual:
            self.stamps.append(self.now)

    def _settle_kinds(self, runs: Interleavings, *, is_last: bool) -> None:
        """While a value is awaited, no run tells whether a JSON string is a name. The next one does."""
        if runs.awaited and not is_last:
            self._awaiting_from = min(self._awaiting_from, len(self.trace) - 1)
        elif self._awaiting_from < len(self.trace):
            for place, meant in runs.meanings(self._awaiting_from).items():
                self.trace[place] = self.trace[place]._replace(label=meant)
            self._awaiting_from = sys.maxsize

    def crashed(self, how: str) -> Outcome:
        """FAIL, unless the tester may have caused it with an input that the specification leaves open."""
        return self._surprise(None, how)

    def ending(self, verdict: Verdict, reason: str = "") -> Outcome:
        return Outcome(verdict, tuple(self.trace), reason, stamps=tuple(self.stamps))

    def distrust_silences(self, *, later_ones_too: bool) -> None:
        """The system has shown that it can be slower than the timeout."""
        history = self._history
        if self._timed:
            return
        history.distrusted = max(history.distrusted, math.inf if later_ones_too else len(history.steps))

    def trust_silences(self) -> None:
        """Those seen so far will excuse nothing."""
        self._history.has_doubtful_silence = False

    def messages(self, label: Label) -> tuple[Label, ...]:
        return self._stepper.messages(label)

    def expects(self, output: Label) -> bool:
        if self.runs:
            return self.runs.allows(output, False)
        return any(self._stepper.moves(reading.position, output, False) for reading in self.readings)

    @property
    def readings(self) -> Collection[Reading]:
        """The likeliest first."""
        return self._readings.all

    @property
    def gap(self) -> str | None:
        """Why some readings are not followed, if some are not."""
        return next((gap.value for gap in self._readings.gaps), None)

    @property
    def settled(self) -> list[Reading]:
        """The readings in which the system has consumed every input, the likeliest first."""
        return self._readings.settled

    @property
    def state(self) -> int | None:
        """The automaton's state in the likeliest reading; None if no reading knows where the system is."""
        for reading in self._readings.settled:
            if reading.position.state != UNKNOWN:
                return reading.position.state
        return None

    @property
    def in_flight(self) -> int:
        """How many inputs the system may not have consumed yet."""
        return self._readings.in_flight

    @property
    def is_within_a_run(self) -> bool:
        """Whether more outputs must come before a strategy can choose.

        They are those of a joined label, or those that other connections have overtaken.
        """
        if self.runs:
            return self.runs.is_owed_output and self._observed_in_a_row < _MOST_OVERTAKEN
        for reading in self._readings.settled or self._readings.all:
            if not (begun := reading.position.begun) or begun.is_input:
                return False
        return True

    @property
    def is_input_urgent(self) -> bool:
        """Whether the tester may be between two inputs of one event, where the system may speak."""
        state = self.state
        return state is not None and self.automaton.is_input_due(state) and self.allows_output

    @property
    def allows_silence(self) -> bool:
        return self._readings.allows(LOCK, False)

    @property
    def allows_output(self) -> bool:
        if self.runs and self.runs.is_owed_output:
            return True
        return any(map(self._stepper.may_speak, map(_POSITION, self._readings.all)))

    @property
    def silence_matters(self) -> bool:
        """Whether the system may be about to speak, and an input would mean something else after a LOCK."""
        for reading in self.settled:
            before = self._stepper.allowed(reading.position.state)
            if LOCK in before.outputs and len(before.outputs) > 1:
                after = self._stepper.allowed(before.outputs[LOCK])
                if after.inputs is before.inputs:  # They need not be listed.
                    continue
                if any(before.inputs.get(label) != target for label, target in after.inputs.items()):
                    return True
        return False

    def real_input(self, label: Label, reading: Reading | None = None) -> Label:
        """A model's input in the system's names, by default in the likeliest reading."""
        known = (each for each in self.settled if each.position.state != UNKNOWN)
        reading = reading or next(known, None)
        if not (self._is_model and reading and created_names(label)):
            return label
        state, names = reading.position[:2]
        if state != UNKNOWN and any(pair.loose and pair.chosen_by_tester for pair in names):
            others = frozenset(pair.model for pair in names if not pair.loose) - set(created_names(label))
            alike = self.automaton.edges_for(state, label, True, others)
            names = for_input(names, label, [*alike, *self.automaton.withheld(state)])
        return in_real_names(label, names, self._names_sent)

    def takes(self, label: Label, *, surely: bool = False) -> bool:
        """Whether a real input is specified in some settled reading, or `surely` in all of them."""
        messages = self._stepper.messages(label)
        if self.runs and (surely or len(messages) == 1):
            return self.runs.surely_takes(list(messages)) if surely else self.runs.allows(messages[0], True)
        answers = []
        for reading in self.settled:
            positions = [reading.position]
            for message in messages:
                positions = [m.position for at in positions for m in self._stepper.moves(at, message, True)]
            answers.append(bool(positions))
        return any(answers) and (all(answers) or not surely)

    def fault_in_input(self, message: Label, reading: Reading) -> str | None:
        """The argument or the field for which a reading does not take a real input."""
        position = reading.position
        samples = (self.real_input(each, reading) for each in self._stepper.allowed(position.state).inputs)
        return fault_in_input(message, samples, lambda each: bool(self._stepper.moves(position, each, True)))

    @property
    def last_edge(self) -> Edge | None:
        """The last step of the likeliest reading."""
        return self._readings.last_edge

    def path(self, reading: Reading | None = None) -> list[Edge]:
        """A reading's steps in the system's order; by default, the likeliest reading's."""
        return self.trail(reading)()

    def trail(self, reading: Reading | None = None) -> Callable[[], list[Edge]]:
        """The same steps, in a form that costs nothing to take or to keep."""
        return self._readings.path(reading)

    def take_path(self) -> list[Edge]:
        """The likeliest reading's edges since the last call. To keep all would keep their states alive."""
        return self._readings.take_path()

    def _examined(self, surprise: Label | None) -> Finding:
        stepper = self._stepper.in_full()
        review = self.runs.review(surprise) if self.runs else self._history.review(stepper, surprise)
        finding = examined(self._history, stepper, surprise, review, self.gap)
        if finding.is_excused and review.partly_refused and (whole := stepper.automaton.in_all_orders()):
            with suppress(LimitError, ModelError):
                twin = self._replayed_on(whole)
                finding = finding if twin.outcome else twin._examined(surprise)
        return finding

    def _replayed_on(self, automaton: SuspensionAutomaton) -> Monitor:
        twin = Monitor(automaton, self.fixed_names, timing=self.timing)
        for place, (message, is_input, silence) in enumerate(self._history.steps):
            twin.now = self.stamps[place] if self.stamps else twin.now
            if is_input:
                twin.send(message)
            elif not twin.observe(message, silence):
                break
        twin.now, twin._history = self.now, self._history
        return twin

    def _surprise(self, message: Label | None, fault: str) -> Outcome:
        if self._is_fork:
            gap = self.gap if message is not None or Gap.UNSPECIFIED in self._readings.gaps else None
            finding = Finding(gap is not None, gap or "")
        else:
            finding = self._examined(message)
        if finding.is_excused:
            reason = f"{fault}, but {finding.text}" if message is None else finding.text
            excuse: Excuse = "ignoring" if finding.by_ignoring else "doubt"
            return replace(self.ending("INCONCLUSIVE", reason), excuse=excuse)
        allowed = () if message is None else self.allowed_observations()
        cause = overlap = None
        if message is not None and self.fixed_names is not None and not self._is_fork:
            entries, run = self.runs.failure if self.runs else ([], None)
            expected = list(self._readings.observations())
            positions = dict.fromkeys(position for position, _ in expected)
            cause = name_clash(message, positions, self._history, self._stepper, self.fixed_names, run)
            if not cause and self.runs and (cause := self.runs.earlier_cause):
                texts = (each.label for each in self.trace if isinstance(each.label, str))
                cause = next(filter(None, (fault_in(text, ()) for text in texts)), cause)
            cause = cause or fault_in(message, (label for _, label in expected))
            overlap = None if self._timed else run and overlap_of(entries, run, self._stepper)
            self.trace[-1] = Exchange(as_meant(message, (label for _, label in expected)), False)
        late = self._timed.mistiming() if self._timed and message is not None else Mistiming("", False)
        failure = self.ending("FAIL", "; ".join(filter(None, [fault, cause, late.text, finding.text])))
        return replace(
            failure,
            allowed=allowed,
            overlap=overlap,
            may_be_slow=late.may_be_slow,
            started_by=late.started_by,
            is_overdue=bool(self._timed) and message is not None and not allowed,
        )

    def allowed_observations(self) -> tuple[Label, ...]:
        """In the system's names, with LOCK last."""
        labels = dict.fromkeys(self._stepper.as_real(*each) for each in self._readings.observations())
        return tuple(sorted(labels, key=lambda label: label == LOCK))
