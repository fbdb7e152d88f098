"""Sends the inputs of a saved trace to a fresh system, and judges its answers."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import progress
from rpoo.execution import defaults
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.logs.directions import Directions
from rpoo.execution.logs.reading import read_log
from rpoo.execution.logs.traces import Log, TraceLine, log_name
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.requirements import tracer_for
from rpoo.execution.results import UNFINISHED, CaseResult, Report
from rpoo.execution.session.confirming import confirmed
from rpoo.execution.session.past import Past, Recital
from rpoo.execution.session.scripts import RACE_TRIES, ScriptFollower, racing
from rpoo.execution.session.session import run_session
from rpoo.execution.session.timeouts import Timeouts
from rpoo.execution.vacuity import unless_vacuous
from rpoo.ioco.suspension import SuspensionAutomaton
from rpoo.messages.message import LOCK
from rpoo.suites.cases.source import lazy_of

_OUTPUT_MARKS = ("output", "observation")
_TRIES_FOR_A_RACE = 2 * RACE_TRIES
"""More than shrinking makes, which keeps a script that fails in just one of its tries."""


def replay(
    automaton: SuspensionAutomaton,
    fixed_names: frozenset[str] | None,
    trace: Log,
    launcher: Launcher,
    *,
    title: str,
    timeout: float = defaults.TIMEOUT,
    retries: int = defaults.RETRIES,
    keeps_latency: bool = False,
    clock: Callable[[], float] = time.monotonic,
) -> Report:
    """PASS if the system got every input, and did nothing wrong. It may answer otherwise than the trace."""
    (_, script, _), automaton = read_past(automaton, fixed_names, trace, keeps_latency)
    timeouts, started, tries = Timeouts(timeout, clock), clock(), 0
    while True:
        tries += 1
        progress(f"replaying, try {tries}")
        follower, outcome = ScriptFollower(script), UNFINISHED
        with Interruption() as interruption:
            outcome = run_session(launcher, Monitor(automaton, fixed_names), follower, timeouts)
            outcome = confirmed(outcome, automaton, fixed_names, launcher, timeouts)
        if outcome.verdict == "PASS" and follower.left_out:
            reason = f"the system took another allowed way, on which `{follower.left_out[0]}` is no input"
            outcome = replace(outcome, verdict="INCONCLUSIVE", reason=reason)
        may_fail_yet = outcome.verdict == "PASS" and racing(script, automaton) and tries < _TRIES_FOR_A_RACE
        if interruption.error or not (
            may_fail_yet or (outcome.verdict == "INCONCLUSIVE" and tries <= retries)
        ):
            outcome = unless_vacuous(outcome, automaton)
            result = CaseResult(Path(log_name(trace)).name, outcome, clock() - started, tries)
            report = Report(Path(title).name, [result], None, result.seconds, interruption.error)
            return tracer.added_to(report) if (tracer := tracer_for(automaton)) else report


def read_past(
    automaton: SuspensionAutomaton, fixed_names: frozenset[str] | None, trace: Log, keeps_latency: bool
) -> tuple[Past, SuspensionAutomaton]:
    """With the automaton that judges another run of it."""
    timing, rest = read_log(automaton, trace, keeps_latency=keeps_latency)
    if not (lines := list(rest)):
        raise InputError("this trace is empty", Span(log_name(trace)))
    past = _past_of(lines, Monitor(automaton.with_timing(timing) if timing else automaton, fixed_names))
    if timing:  # Unlike a log of dates, this run knows when its system started.
        automaton = automaton.with_timing(replace(timing, earliest_start=Decimal(0)))
    return past, automaton


def _past_of(lines: list[TraceLine], monitor: Monitor) -> Past:
    messages = [line for line in lines if line.mark != "fault"]
    recital, lazy = Recital(monitor), lazy_of(monitor.automaton)
    directions = Directions(lazy, monitor) if lazy and monitor.runs else None
    for place, line in enumerate(messages, 1):
        if line.stamp is not None:
            monitor.now = line.stamp
        if _is_input(line, monitor, directions):
            recital.send(line.label)
            if monitor.outcome:  # An output was overdue by then.
                break
            if not (monitor.runs and monitor.gap):
                continue
        elif line.mark != "input" and recital.observe(line.label, is_sure=place == len(messages)):
            continue
        elif _ends_a_failure(messages[place - 1 :], monitor, directions):
            break
        raise InputError(
            "the specification has no such input or output at this point; "
            "if this is a wrong output, end the trace with it, after a line `// output:`",
            line.span,
        )
    return recital.past()


def _ends_a_failure(lines: list[TraceLine], monitor: Monitor, directions: Directions | None) -> bool:
    """A mistyped input must not pass for a wrong output. On several connections, others may follow that."""
    if monitor.outcome and (monitor.outcome.may_be_slow or monitor.outcome.started_by is not None):
        return True  # It is the right output at the wrong time.
    last = lines[-1]
    if not (last.mark in _OUTPUT_MARKS or last.label == LOCK):
        return False
    return len(lines) == 1 or (bool(directions) and not any(_is_input(x, monitor, directions) for x in lines))


def _is_input(line: TraceLine, monitor: Monitor, directions: Directions | None) -> bool:
    """On several connections, no reading may be at hand that takes an input: it may have to wait."""
    if line.mark in _OUTPUT_MARKS:
        return False
    try:
        is_input = directions.is_input(directions.messages(line)[0], line) if directions else None
    except InputError:  # A wrong output may be any text, and is not the last line if a value was awaited.
        return False
    return monitor.takes(line.label) if is_input is None else is_input
