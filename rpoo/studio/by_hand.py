"""A test in which a person stands between the tester and the real system."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rpoo._support.errors import InputError, RpooError
from rpoo._support.wording import counted
from rpoo.drawing.sequence.diagram import arrows
from rpoo.execution.logs.judging import for_a_recording
from rpoo.execution.logs.traces import write_trace
from rpoo.execution.monitor.excuses import Silence
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.results import Exchange
from rpoo.execution.session.following import CaseFollower
from rpoo.execution.session.session import End
from rpoo.execution.session.timed_cases import TimedCaseFollower
from rpoo.execution.vacuity import vacuity
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.ioco.timing import VIRTUAL
from rpoo.language.model import Model
from rpoo.messages.message import LOCK, Label
from rpoo.messages.parser import read_label
from rpoo.messages.waits import Wait, milliseconds_in, seconds_of, spell_seconds, waited_in
from rpoo.specification.specification import read_specification
from rpoo.studio.project import Json
from rpoo.suites.suite import Case, Suite


class HandTest:
    """It follows a case as `rpoo run` does, or else suggests the input that was least tried.

    A timed model is tested in virtual time: the person moves the system's clock, and records each wait.
    """

    def __init__(self, model: Model, suite: Suite | None = None, case: Case | None = None) -> None:
        self._automaton = automaton_for_verdicts(read_specification(model), timing=VIRTUAL)
        self._timing = self._automaton.timing()
        self._suite, self._case = suite, case
        self._saved: list[Exchange] = []
        self._replay([])

    def record(self, text: str, is_input: bool) -> None:
        label, before = read_label(text), list(self._exchanges)
        if self._verdict:
            raise InputError("this test has its verdict; undo a step, or start another")
        if self._timing and (duration := waited_in(text)) is not None:
            if not self._is_quiet:
                raise InputError("first record what the system does, until it stays silent")
            label, is_input = Wait(seconds_of(milliseconds_in(duration))), True
        elif is_input and label not in self._inputs:
            raise InputError(f"`{label}` is not an input to give now")
        if not label:
            raise InputError("say what the system did")
        if is_unshown(label):
            raise InputError("put the value that the system chose in place of each `?`")
        if not is_input and _squeezed(str(label)) in (_squeezed(each["text"]) for each in self._outputs):
            raise InputError("that is in the list; pick it there, so that its sender and receiver are known")
        try:
            self._step(Exchange(label, is_input))
        except RpooError:  # An error of the model must leave the recording as it was.
            self._replay(before)
            raise

    def finish(self) -> None:
        if not self._exchanges:
            raise InputError("nothing was recorded yet")
        if not self._verdict:
            self._is_finished = True
            self._end(End("INCONCLUSIVE", "the test ends short of its goal") if self._case else End("PASS"))

    def undo(self) -> None:
        """Takes back the last step, or Finish."""
        self._replay(self._exchanges if self._is_finished else self._exchanges[:-1])

    @property
    def is_unsaved(self) -> bool:
        return bool(self._exchanges) and self._exchanges != self._saved

    def save(self, path: Path) -> None:
        write_trace(
            path, self._exchanges, f"Tested by hand: {self._verdict or 'not finished'}", timing=self._timing
        )
        self._saved = list(self._exchanges)

    def view(self) -> Json:
        return {
            "case": self._case and self._case.name,
            "unsaved": self.is_unsaved,
            "time": f"{spell_seconds(self._monitor.now)} s" if self._timing else "",
            "verdict": self._verdict,
            "reason": self._reason,
            "inputs": [_choice(label, True) for label in self._inputs],
            "outputs": self._outputs,
            "rows": [row for step, each in enumerate(self._exchanges, 1) for row in self._rows(step, each)],
        }

    def _replay(self, exchanges: Sequence[Exchange]) -> None:
        """From the start, since a monitor cannot go back."""
        self._follower = self._new_follower()
        guide = self._follower.guide if self._follower and not self._timing else None
        self._monitor = Monitor(self._automaton, self._automaton.fixed_names, guide)
        self._exchanges: list[Exchange] = []
        self._verdict = self._reason = ""
        self._is_finished = False
        self._decide()
        for exchange in exchanges:
            self._step(exchange)

    def _new_follower(self) -> CaseFollower | None:
        if self._suite is None or self._case is None:
            return None
        if self._timing:
            return TimedCaseFollower(self._suite, self._case, self._timing)
        return CaseFollower(self._case, self._suite.purpose is not None)

    def _step(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)
        if exchange.is_input:
            self._monitor.send(exchange.label)
        else:
            self._monitor.observe(exchange.label, Silence.TIMED)
        self._decide()

    def _decide(self) -> None:
        """Ends the test, or works out what to offer. With no input, the person is to watch."""
        monitor = self._monitor
        self._inputs: list[Label] = []
        self._outputs = [_choice(label, False) for label in monitor.allowed_observations() if label != LOCK]
        if outcome := monitor.outcome:
            self._verdict = outcome.verdict
            self._reason = for_a_recording(outcome.reason) + _listed("Allowed here:", outcome.allowed)
        elif self._timing and not self._is_quiet:
            return
        elif not self._follower:
            self._inputs = self._least_tried() + self._waits()
        elif isinstance(choice := self._follower(monitor), End):
            self._end(choice)
        elif choice is not None:
            self._inputs = [choice]

    @property
    def _is_quiet(self) -> bool:
        """In virtual time, the start, each input and each wait are followed by outputs up to a silence."""
        return self._exchanges[-1:] == [Exchange(LOCK, False)]

    def _waits(self) -> list[Label]:
        """Until a timer next may run out, and until one next has to."""
        now, timers = self._monitor.now, self._monitor.timers
        bounds = [each.not_before for each in timers], [each.due_by for each in timers]
        moments = {min((each for each in moments if each > now), default=now) for moments in bounds}
        return [Wait(moment - now) for moment in sorted(moments - {now})]

    def _least_tried(self) -> list[Label]:
        monitor = self._monitor
        may_speak = monitor.allows_output and self._exchanges[-1:] != [Exchange(LOCK, False)]
        if monitor.state is None or may_speak or not monitor.allows_silence:
            return []
        tried = Counter(exchange.label for exchange in self._exchanges)
        inputs = map(monitor.real_input, self._automaton.allowed(monitor.state).inputs)
        return sorted(inputs, key=tried.__getitem__)

    def _end(self, end: End) -> None:
        if end.verdict == "PASS" and (vacuous := vacuity(self._exchanges, self._automaton)):
            end = End("INCONCLUSIVE", vacuous)
        owed = () if self._monitor.allows_silence else self._monitor.allowed_observations()
        allowed = f"the specification allows the log's {counted(len(self._exchanges), 'step')}"
        self._verdict = end.verdict
        self._reason = allowed + (end.reason and f", but {end.reason}") + _listed("Still owed:", owed)

    def _rows(self, step: int, exchange: Exchange) -> list[Json]:
        row = {"step": step, "label": str(exchange.label)}
        row["wrong"] = self._verdict == "FAIL" and step == len(self._exchanges)
        if exchange.label == LOCK:
            return [row | {"text": "silence", "ends": []}]
        if isinstance(exchange.label, Wait):
            return [row | {"text": f"wait {spell_seconds(exchange.label.seconds)} s", "ends": []}]
        return [
            row | {"text": arrow.text, "ends": [arrow.sender, arrow.receiver]} for arrow in arrows(*exchange)
        ]


def _listed(title: str, labels: Sequence[Label]) -> str:
    said = ["silence (LOCK)" if label == LOCK else str(label) for label in labels]
    return "\n  ".join([f"\n{title}", *said]) if said else ""


def _squeezed(text: str) -> str:
    return text.replace(" ", "")


def _choice(label: Label, is_input: bool) -> Json:
    if isinstance(label, Wait):
        return {"label": str(label), "text": f"Move its clock on by {spell_seconds(label.seconds)} s"}
    (arrow,) = arrows(label, is_input)
    ends = {"from": arrow.sender.name, "to": arrow.receiver.name}
    return {"label": str(label), "text": arrow.text, "open": is_unshown(label)} | ends
