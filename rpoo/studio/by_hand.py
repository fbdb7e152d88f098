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
from rpoo.execution.results import Exchange, Outcome
from rpoo.execution.session.following import CaseFollower
from rpoo.execution.session.session import End
from rpoo.execution.session.timed_cases import TimedCaseFollower
from rpoo.execution.vacuity import vacuity
from rpoo.ioco.lazy.directed import has_open_values, is_unshown
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.ioco.timing import VIRTUAL
from rpoo.language.model import Model
from rpoo.messages.message import LOCK, Label, Message, spell_name
from rpoo.messages.parser import read_label, read_name
from rpoo.messages.waits import Wait, milliseconds_in, seconds_of, spell_seconds, waited_in
from rpoo.specification.specification import read_specification
from rpoo.studio.project import Json
from rpoo.studio.recorded import Recorded
from rpoo.suites.suite import Case, Suite


class HandTest:
    """It follows a case as `rpoo run` does, or else suggests the input that was least tried.

    A timed model is tested in virtual time: the person moves the system's clock, and records each wait.
    """

    def __init__(self, model: Model, suite: Suite | None = None, case: Case | None = None) -> None:
        self._automaton = automaton_for_verdicts(read_specification(model), timing=VIRTUAL)
        self._timing = self._automaton.timing()
        self._suite, self.case = suite, case
        self._is_open = has_open_values(model)
        self._saved: Sequence[Exchange] = ()
        self._earlier: list[Recorded] = []
        self._recorded = Recorded()
        self._replay(self._recorded)

    def record(self, text: str, is_input: bool, *, is_verbatim: bool = False) -> None:
        exchange, recorded = self._read(text, is_input), self._recorded
        if not exchange.is_input and recorded.unnamed:
            recorded = self._named_by(exchange)
        self._change_to(recorded.then(exchange, is_verbatim=is_verbatim))

    def name(self, unnamed: str, text: str) -> None:
        """Calls an object as the system does, in the whole recording."""
        if unnamed not in self._recorded.unnamed or self.outcome:
            raise InputError(f"`{unnamed}` needs no name now")
        real = read_name(text.strip()) or spell_name(text.strip())
        recorded = self._recorded.renamed({unnamed: real})
        if not (text.strip() and self._allows(recorded.exchanges)):
            raise InputError(f"`{unnamed}` needs a name that no other object has")
        self._change_to(recorded)

    def finish(self) -> None:
        if not self._exchanges:
            raise InputError("nothing was recorded yet")
        if not self.outcome:
            self._earlier.append(self._recorded)
            self._end(End("INCONCLUSIVE", "the test ends short of its goal") if self.case else End("PASS"))

    def undo(self) -> None:
        """Takes back the last step, name or Finish."""
        if self._earlier:
            self._replay(self._earlier.pop())

    @property
    def is_unsaved(self) -> bool:
        return bool(self._exchanges) and self._recorded.exchanges != self._saved

    def save(self, path: Path) -> None:
        verdict = self.outcome.verdict if self.outcome else "not finished"
        write_trace(path, self._exchanges, f"Tested by hand: {verdict}", timing=self._timing)
        self._saved = self._recorded.exchanges

    def view(self) -> Json:
        step, planned = len(self._exchanges) + 1, len(self.case.plan) if self.case else 0
        return {
            "case": self.case and self.case.name,
            "unsaved": self.is_unsaved,
            # A timed plan has a step for each tick, and any plan may be left.
            "step": f"step {step}" + f" of {planned}" * (step <= planned and not self._timing),
            "time": f"{spell_seconds(self._monitor.now)} s" if self._timing else "",
            "verdict": self.outcome.verdict if self.outcome else "",
            "reason": self._reason,
            "inputs": [_choice(label, True) for label in self._inputs],
            "takesValues": self._takes_values,
            "outputs": [_choice(label, False) for label in self._outputs],
            "unnamed": self._recorded.unnamed,
            "rows": [row for step, each in enumerate(self._exchanges, 1) for row in self._rows(step, each)],
        }

    def _read(self, text: str, is_input: bool) -> Exchange:
        label = read_label(text)
        if self.outcome:
            raise InputError("this test has its verdict; undo a step, or start another")
        if self._timing and (duration := waited_in(text)) is not None:
            if not self._is_quiet:
                raise InputError("first record what the system does, until it stays silent")
            return Exchange(Wait(seconds_of(milliseconds_in(duration))), True)
        if is_input and not (label in self._inputs or (self._takes_values and self._monitor.takes(label))):
            raise InputError(f"`{label}` is not an input to give now")
        if not label:
            raise InputError("say what the system did")
        if is_unshown(label):
            raise InputError("put the value that the system chose in place of each `?`")
        if isinstance(label, str) and isinstance(whole := read_label(f"SENDER:RECEIVER.{label}"), Message):
            raise InputError(f"the verdict depends on who sent this to whom; write it as {whole}")
        return Exchange(label, is_input)

    def _named_by(self, output: Exchange) -> Recorded:
        """With the names under which the monitor allows this output, if there are any."""
        recorded = self._recorded
        namings = recorded.namings(output.label, self._outputs)
        if any(namings):
            namings = [each for each in namings if self._allows([*recorded.renamed(each).exchanges, output])]
        if len(namings) > 1:
            unclear = " or ".join(dict.fromkeys(name for each in namings for name in each))
            raise InputError(f"this fits several objects; first say what the system calls {unclear}")
        return recorded.renamed(namings[0]) if namings else recorded

    def _allows(self, exchanges: Sequence[Exchange]) -> bool:
        monitor = Monitor(self._automaton, self._automaton.fixed_names)
        return all(_tell(monitor, each) for each in exchanges)

    def _change_to(self, recorded: Recorded) -> None:
        before = self._recorded
        try:
            if recorded.exchanges[:-1] == before.exchanges:
                self._recorded = recorded
                self._step(recorded.exchanges[-1])
            else:
                self._replay(recorded)
        except RpooError:  # An error of the model must leave the recording as it was.
            self._replay(before)
            raise
        self._earlier.append(before)

    def _replay(self, recorded: Recorded) -> None:
        """From the start, since a monitor cannot go back."""
        self._follower = self._new_follower()
        guide = self._follower.guide if self._follower and not self._timing else None
        self._monitor = Monitor(self._automaton, self._automaton.fixed_names, guide)
        self._recorded = recorded
        self._exchanges: list[Exchange] = []
        self.outcome: Outcome | None = None
        self._reason = ""
        self._decide()
        for exchange in recorded.exchanges:
            self._step(exchange)

    def _new_follower(self) -> CaseFollower | None:
        if self._suite is None or self.case is None:
            return None
        if self._timing:
            return TimedCaseFollower(self._suite, self.case, self._timing)
        return CaseFollower(self.case, self._suite.purpose is not None)

    def _step(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)
        _tell(self._monitor, exchange)
        self._decide()

    def _decide(self) -> None:
        """Ends the test, or works out what to offer. With no input, the person is to watch."""
        monitor = self._monitor
        self._inputs: list[Label] = []
        if outcome := monitor.outcome:
            self.outcome = outcome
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
    def _outputs(self) -> list[Label]:
        labels = self._monitor.allowed_observations()
        if self._timing and not (self._is_quiet or self._monitor.outcome):
            labels += self._outputs_of_timers()
        return [label for label in dict.fromkeys(labels) if label != LOCK]

    def _outputs_of_timers(self) -> tuple[Label, ...]:
        """A monitor lets timers run out only to explain a line, so another is given one that nothing does."""
        monitor = Monitor(self._automaton, self._automaton.fixed_names)
        for exchange in self._exchanges:
            _tell(monitor, exchange)
        assert monitor.runs
        monitor.runs.observe("no message", may_cross=True)
        return monitor.allowed_observations()

    @property
    def _takes_values(self) -> bool:
        """Whether an input may have other values than the listed samples."""
        return self._is_open and not self.case and bool(self._inputs)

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
        owed = () if self._monitor.allows_silence else self._outputs
        allowed = f"the specification allows the log's {counted(len(self._exchanges), 'step')}"
        self.outcome = self._monitor.ending(end.verdict, end.reason)
        self._reason = allowed + (end.reason and f", but {end.reason}") + _listed("Still owed:", owed)

    def _rows(self, step: int, exchange: Exchange) -> list[Json]:
        row = {"step": step, "label": str(exchange.label)}
        row["wrong"] = self.outcome and self.outcome.verdict == "FAIL" and step == len(self._exchanges)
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


def _tell(monitor: Monitor, exchange: Exchange) -> bool:
    """Whether it is allowed."""
    if not exchange.is_input:
        return monitor.observe(exchange.label, Silence.TIMED)
    monitor.send(exchange.label)
    return True


def _choice(label: Label, is_input: bool) -> Json:
    if isinstance(label, Wait):
        return {"label": str(label), "text": f"Move its clock on by {spell_seconds(label.seconds)} s"}
    (arrow,) = arrows(label, is_input)
    ends = {"from": arrow.sender.name, "to": arrow.receiver.name}
    return {"label": str(label), "text": arrow.text, "open": is_unshown(label)} | ends
