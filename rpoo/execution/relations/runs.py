"""Sends scripts to fresh systems, one input at a time, while the monitor judges."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from rpoo._support.errors import LimitError
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.relations.transcript import Output, Transcript
from rpoo.execution.results import Outcome
from rpoo.execution.session.confirming import confirmed
from rpoo.execution.session.past import Past
from rpoo.execution.session.scripts import Cue, Script, ScriptFollower, followable
from rpoo.execution.session.session import run_session
from rpoo.execution.session.timeouts import Timeouts
from rpoo.ioco.suspension import SuspensionAutomaton
from rpoo.messages.atoms import created_names
from rpoo.messages.message import LOCK, Label

MOST_ANSWERS = 1_000
"""To one input. A system that says more is not waited for, so its outputs cannot be compared."""


class Run(NamedTuple):
    outcome: Outcome
    script: Script
    """The inputs that were sent, each with its answers."""
    outputs: list[Output]
    is_whole: bool
    """Whether it passed, and the model took every input."""


@dataclass(frozen=True)
class Runner:
    automaton: SuspensionAutomaton
    fixed_names: frozenset[str] | None
    launcher: Launcher
    timeouts: Timeouts
    deadline: float = math.inf

    def run(self, script: Script) -> Run:
        monitor, follower = Monitor(self.automaton, self.fixed_names), _Follower(script)
        transcript = follower.transcript
        outcome = run_session(self.launcher, monitor, follower, self.timeouts, self.deadline)
        outcome = confirmed(
            outcome, self.automaton, self.fixed_names, self.launcher, self.timeouts, self.deadline
        )
        if outcome.verdict == "PASS":
            transcript.catch_up(monitor)
            if max(Counter(each.turn for each in transcript.outputs).values(), default=0) >= MOST_ANSWERS:
                reason = f"the system gave {MOST_ANSWERS:,} outputs without a pause"
                outcome = replace(outcome, verdict="INCONCLUSIVE", reason=reason)
        is_whole = outcome.verdict == "PASS" and not follower.left_out
        return Run(outcome, transcript.script, transcript.outputs, is_whole)

    def source(self, script: Script) -> Run:
        """Of as many inputs as the model takes."""
        run = self.run(script)
        return self.run(run.script) if run.outcome.verdict == "PASS" and not run.is_whole else run

    def may_be_legal(self, script: Script) -> bool:
        """False if the model alone can tell that it is not."""
        has_names = any(created_names(cue.label or "") for cue in script)
        with suppress(LimitError):
            return has_names or len(followable(script, self.automaton)) == len(script)
        return True


def script_of_past(past: Past, automaton: SuspensionAutomaton) -> Script:
    """Its inputs in the order that the system took them, each with its answers."""
    cues = past.calmed(automaton)
    inputs: list[Label] = []
    answers = defaultdict(list)
    for edge in past.path:
        if edge.is_input:
            inputs.append(edge.label)
        elif edge.label != LOCK:
            answers[len(inputs) - 1].append(edge.label)
    turns = [*enumerate(cues[:-1]), (-1, cues[-1])]
    return tuple(Cue(cue.label, answers=tuple(answers[turn]), waits=cue.waits) for turn, cue in turns)


class _Follower(ScriptFollower):
    """It lets the system finish before each input, so that no race decides what is compared."""

    def __init__(self, script: Script) -> None:
        super().__init__(tuple(cue._replace(outputs=MOST_ANSWERS) for cue in script))
        self.transcript = Transcript(script)

    def _inputs(self, monitor: Monitor, state: int) -> list[Label]:
        label = self.transcript.offer(self._script[self._next], monitor)
        return [] if label is None else [label]

    def _stand_in(self, label: Label, monitor: Monitor, state: int) -> None:
        return None
