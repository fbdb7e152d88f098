"""The inputs of a past run, and the strategy that sends them to another system."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice, takewhile
from typing import NamedTuple

from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.monitor.positions import Edge
from rpoo.execution.session.overtaking import may_overtake
from rpoo.execution.session.pacing import Stopwatch
from rpoo.execution.session.session import CLOSING_OUTPUTS, End
from rpoo.execution.session.translating import (
    LOOKAHEAD,
    Planned,
    Swaps,
    Translator,
    expected_after,
    heading,
    learned,
    target_of,
)
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.ioco.suspension import UNKNOWN, SuspensionAutomaton
from rpoo.ioco.timing import Timing
from rpoo.messages.atoms import created_names, replaced
from rpoo.messages.message import LOCK, Label, Message, joined, parts_of
from rpoo.messages.waits import Wait

RACE_TRIES = 5
"""A race is not lost every time, so a script whose inputs overlap gets so many tries."""
_MOST_STATES = 50
_LOST = End("INCONCLUSIVE", "the run left the part of the specification that is known")


class Cue(NamedTuple):
    """An input in the model's names, and what to wait for before it. The last cue has no input."""

    label: Label | None
    outputs: int = 0
    when_quiet: bool = True
    """Whether the system had nothing more to say."""
    after_lock: bool = False
    """Whether that was seen, too."""
    burst: int = 0
    """Neighbours that have the same number, other than 0, are sent at once."""
    state: int = UNKNOWN
    """If the model has open values: where the input was taken."""
    answers: tuple[Label, ...] = ()
    """And the outputs that followed it. The last cue, which is never cut, has those before all inputs."""
    waits: tuple[Decimal, ...] = ()
    """With a timed model, the seconds since the input before. In real time, only their sum matters."""

    @property
    def gap(self) -> Decimal:
        return sum(self.waits, Decimal(0))


Script = tuple[Cue, ...]


def script_of(path: Sequence[Edge], automaton: SuspensionAutomaton, *, calm: bool = False) -> Script:
    """A `calm` one lets the system finish before each input, and sees that it has where that matters."""
    cues, outputs, after_lock = [], 0, False
    plain = iter(cues_of(path, automaton))
    for state, label, is_input, _ in path:
        if is_input:
            is_known = state != UNKNOWN
            after_lock |= calm and is_known and automaton.is_partly_refused(state, label)
            quiet = calm or after_lock or not is_known or automaton.allowed(state).outputs.keys() == {LOCK}
            cues.append(next(plain)._replace(outputs=outputs, when_quiet=quiet, after_lock=after_lock))
            outputs, after_lock = 0, False
        else:
            outputs, after_lock = outputs + (label != LOCK), label == LOCK
    return (*cues, next(plain)._replace(outputs=outputs))


def cues_of(path: Sequence[Edge], automaton: SuspensionAutomaton) -> list[Cue]:
    """With their labels and values, and not yet timed."""
    last, inputs = Cue(None, after_lock=True), [edge for edge in path if edge.is_input]
    if not Translator(automaton).is_needed:
        return [*(Cue(edge.label) for edge in inputs), last]
    answers: list[list[Label]] = [[]]
    for edge in path:
        if edge.is_input:
            answers.append([])
        elif edge.label != LOCK:
            answers[-1].append(edge.label)
    # What a failure lacks is what tells best which values the last input needs.
    answers[-1] += expected_after(automaton, path[-1].target if path else 0)
    greeting, *later = map(tuple, answers)
    cues = [Cue(edge.label, state=edge.state, answers=some) for edge, some in zip(inputs, later, strict=True)]
    return [*cues, last._replace(answers=greeting)]


def racing(script: Script, automaton: SuspensionAutomaton) -> list[int]:
    """The places of the cues whose inputs may overlap others, on several connections."""
    cues = script if automaton.connections() else ()
    return [place for place, cue in enumerate(cues) if cue.burst or not cue.when_quiet]


def followable(script: Script, automaton: SuspensionAutomaton) -> Script:
    """Without the inputs that would be left out whatever the system says, as far as a short search tells."""
    if automaton.timing():  # Which inputs are taken depends on the time.
        return script
    kept: list[Cue] = []
    states = [0]
    for place, cue in enumerate(script[:-1]):
        for state in states:
            if state == UNKNOWN or len(states) > _MOST_STATES:
                return (*kept, *script[place:])
            outputs = automaton.allowed(state).outputs
            if any(map(is_unshown, outputs)) or (place and racing((cue,), automaton)):
                return (*kept, *script[place:])
            states += set(outputs.values()).difference(states)
        if cue.when_quiet:
            states = [state for state in states if LOCK in automaton.allowed(state).outputs] or states
        targets = {target_of(automaton, state, cue.label or "", True) for state in states}
        if onward := [target for target in targets if target is not None]:
            states = onward
            kept.append(cue)
    return (*kept, script[-1])


def _with_other_objects(label: Label, automaton: SuspensionAutomaton, state: int) -> Label | None:
    """A race on several connections decides which of the objects that it makes gets which number."""
    if not (automaton.connections() and isinstance(label, Message) and (ours := created_names(label))):
        return None
    for other in automaton.allowed(state).inputs:
        theirs = created_names(other)
        if isinstance(other, Message) and other.name == label.name and len(theirs) == len(ours):
            renamed = replaced(label, dict(zip(ours, theirs, strict=True)))
            if renamed != label and target_of(automaton, state, renamed, True) is not None:
                return renamed
    return None


class ScriptFollower:
    """It leaves out an input that the specification does not take at its turn."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._has_answers = any(cue.answers for cue in script)
        self._next = self._seen = self._outputs = 0
        self._offered = 0
        """How many cues it gave last. They count as sent once the trace has them."""
        self._sent: list[Cue] = []
        self._translator: Translator | None = None
        self._stopwatch: Stopwatch | None = None
        self._waits_left_out: tuple[Decimal, ...] = ()
        """Those of the cues that were left out since the last input. That time passes all the same."""
        self._late_until: Decimal | None = None
        self._is_observing = False
        self.left_out: list[Label] = []

    def __call__(self, monitor: Monitor) -> Label | End | None:
        news = monitor.trace[self._seen :]
        self._seen = len(monitor.trace)
        if any(is_input and not isinstance(label, Wait) for label, is_input in news):
            self._waits_left_out, self._late_until = (), None
            self._sent += self._script[self._next : self._next + self._offered]
            self._next, self._outputs = self._next + self._offered, 0
        self._outputs += sum(label != LOCK and not is_input for label, is_input in news)
        saw_lock = bool(news) and news[-1] == (LOCK, False)
        if timing := monitor.automaton.timing():
            return self._in_time(monitor, timing)
        while (state := monitor.state) is not None:
            cue = self._script[self._next]
            waited_enough = saw_lock or self._outputs >= cue.outputs + CLOSING_OUTPUTS
            if cue.label is None:
                return End("PASS") if waited_enough else None
            may_speak = not waited_enough and monitor.allows_output
            if may_speak and (cue.when_quiet or self._outputs < cue.outputs):
                return None
            if cue.after_lock and not waited_enough:
                return None
            if labels := self._inputs(monitor, state):
                if cue.when_quiet and not waited_enough and may_overtake(monitor, labels[0]):
                    return None
                self._offered = len(labels)
                return joined(labels)
            if may_speak:
                return None
            if label := self._stand_in(cue.label, monitor, state):
                self._offered = 1
                return label
            self.left_out.append(cue.label)
            self._next += 1
        return _LOST

    def _in_time(self, monitor: Monitor, timing: Timing) -> Label | End | None:
        stopwatch = self._stopwatch = self._stopwatch or Stopwatch(monitor)
        # A whole observation has brought nothing, so another would not.
        is_mute = self._is_observing = self._is_observing and monitor.trace[-1].label == LOCK
        while (state := monitor.state) is not None:
            cue = self._script[self._next]
            waits = (*self._waits_left_out, *cue.waits)
            if cue.label is None and not timing.is_virtual:  # What was only just late may be later now.
                waits += (2 * timing.latency,)
            if wait := stopwatch.next_wait(waits):
                return wait
            if not timing.is_virtual and self._outputs < cue.outputs + CLOSING_OUTPUTS:
                if cue.when_quiet and not (is_mute or monitor.is_quiet):
                    self._is_observing = True
                    return None
                if self._outputs < cue.outputs and (wait := self._wait_for_timer(monitor, timing)):
                    return wait
            if cue.label is None:
                return End("PASS")
            if labels := self._inputs(monitor, state):
                if cue.when_quiet and not timing.is_virtual and may_overtake(monitor, labels[0]):
                    return Wait(timing.latency)
                self._offered = len(labels)
                return joined(labels)
            if label := self._stand_in(cue.label, monitor, state):
                self._offered = 1
                return label
            self.left_out.append(cue.label)
            self._waits_left_out = waits
            self._next += 1
        return _LOST

    def _wait_for_timer(self, monitor: Monitor, timing: Timing) -> Wait | None:
        """One that may be due by now has given an output in the past run, and is a little later in this."""
        if self._late_until is None:
            due = (each.due_by for each in monitor.timers if each.not_before <= monitor.now + timing.latency)
            self._late_until = min(
                max(due, default=Decimal(0)) + timing.latency, monitor.now + timing.start_up
            )
        return Wait(self._late_until - monitor.now) if self._late_until > monitor.now else None

    def _inputs(self, monitor: Monitor, state: int) -> list[Label]:
        """The next cue's, and as many of its burst as can be sent with it, in the system's names."""
        first, rest = self._script[self._next], self._cues_from(self._next + 1)
        burst = [first, *takewhile(lambda cue: first.burst and cue.burst == first.burst, rest)]
        translator = self._translator = self._translator or Translator(monitor.automaton)
        labels = [cue.label or "" for cue in burst]
        swaps = self._swaps(monitor.path()) if translator.is_needed and self._has_answers else ()
        # To look for another value lists the state's inputs, which costs far more than a step.
        planned = (cue.label or "" for cue in burst if cue.state != UNKNOWN)
        if swaps or any(target_of(monitor.automaton, state, each, True) is None for each in planned):
            plans = (list(islice(self._plan_from(self._next + n), LOOKAHEAD + 1)) for n in range(len(burst)))
            labels = [translator.input(swaps, plan, state) or plan[0].label for plan in plans]
        # New objects of one burst need names that differ.
        real = (
            parts_of(monitor.real_input(joined(labels))) if first.burst else [monitor.real_input(labels[0])]
        )
        taken: list[Label] = []
        for label in real:
            if not (monitor.takes(label) or (taken and monitor.takes(joined([*taken, label]), surely=True))):
                break
            taken.append(label)
        return taken

    def _stand_in(self, label: Label, monitor: Monitor, state: int) -> Label | None:
        other = _with_other_objects(label, monitor.automaton, state)
        return other and monitor.real_input(other)

    def _cues_from(self, place: int) -> Iterator[Cue]:
        return (self._script[at] for at in range(place, len(self._script) - 1))

    def _plan_from(self, place: int) -> Iterator[Planned]:
        for cue in self._cues_from(place):
            yield Planned(cue.label or "", True, cue.state)
            yield from (Planned(label, False) for label in cue.answers)

    def _swaps(self, path: Sequence[Edge]) -> Swaps:
        """Pairs the run's messages with the past one's, in their order for each sender, receiver and name."""
        due: dict[object, deque[Label]] = defaultdict(deque)
        for cue in (self._script[-1], *self._sent):
            for label in filter(None, (cue.label, *cue.answers)):
                due[heading(label)].append(label)
        return learned((), ((ours.popleft(), e.label) for e in path if (ours := due[heading(e.label)])))
