"""From the traces of a test to the status of each requirement. It runs no system, and gives no verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce
from typing import Any

from rpoo._support.errors import LimitError, ModelError
from rpoo._support.grouping import grouped
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import held_back, progress
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.monitor.positions import Edge
from rpoo.execution.online.evidence import Evidence, Met
from rpoo.execution.online.firings import Firings, Front
from rpoo.execution.results import STATUSES, CaseResult, Exchange, Outcome, Report, Requirement, Status
from rpoo.execution.session.pacing import in_time
from rpoo.execution.session.past import Recital
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.ioco.suspension import SuspensionAutomaton
from rpoo.language.model import Send
from rpoo.messages.message import Message
from rpoo.suites.cases.source import lazy_of
from rpoo.suites.suite import Suite

_MOST_ALLOWED = 8
"""With more observations allowed in place of a wrong one, no requirement has failed for sure."""
_FIRED = -1
"""The mark of a reading that has surely met the requirement in question."""


class Tracer:
    """A requirement has passed only if every run that explains a passing trace has fired it."""

    def __init__(self, automaton: LazyAutomaton) -> None:
        assert automaton.specification.model
        self._automaton, self._model = automaton, automaton.specification.model
        requirements = self._model.requirements
        # Those with the same transitions share a bit.
        alike = grouped((tuple(transitions), name) for name, transitions in requirements.items())
        self._groups = {1 << place: transitions for place, transitions in enumerate(alike)}
        bits = {transitions: bit for bit, transitions in self._groups.items()}
        self._bits = {name: bits[tuple(transitions)] for name, transitions in requirements.items()}
        self._firings = Firings(automaton, self._groups)
        self._watching: Callable[[int], Firings] = cache(
            lambda bit: Firings(automaton, {bit: self._groups[bit]})
        )

    def added_to(self, report: Report) -> Report:
        """If that is interrupted, the cases that it has not come to count for nothing."""
        found: list[tuple[str, dict[str, Status]]] = []
        with Interruption() as interruption:
            for case in report.cases:
                progress(f"tracing requirements, at case {len(found) + 1:,} of {len(report.cases):,}")
                found.append((case.name, self.statuses(case)))
        requirements = requirements_of(self._bits, found)
        return replace(report, requirements=requirements, interrupt=report.interrupt or interruption.error)

    @property
    def names(self) -> list[str]:
        return list(self._bits)

    def statuses(self, case: CaseResult) -> dict[str, Status]:
        """Of the requirements that the case has to do with."""
        fired, observed = case.met or self.met(case.outcome)
        failed = Met()
        if case.outcome.verdict == "FAIL":
            with suppress(LimitError, ModelError):
                failed = self._failed(case.shrunk or case.outcome)
        passed = observed if case.outcome.verdict == "PASS" else 0
        by_status = list(zip(STATUSES, (*failed, passed, *fired), strict=False))
        found = {
            name: [status for status, bits in by_status if bits & bit] for name, bit in self._bits.items()
        }
        return {name: statuses[0] for name, statuses in found.items() if statuses}

    def met(self, run: Outcome, earlier: tuple[Met, int] = (Met(), 0)) -> tuple[Met, int]:
        """What has fired, and what surely has and was then observed; with the same of `earlier` runs."""
        known, passed = earlier
        if passed == sum(self._groups):
            return earlier
        is_surprise = run.is_by_observation or run.excuse
        if is_surprise and run.trace and not run.trace[-1].is_input:
            run = replace(run, trace=run.trace[:-1])
        try:
            monitor = Monitor(self._automaton, self._automaton.fixed_names)
            is_order_open = [
                bool(monitor.runs or monitor.gap or len(monitor.readings) > 1) for _ in _fed(monitor, run)
            ]
            fired, observed, *_ = self._evidence(monitor)
            doubtful = (bit for bit in self._groups if fired.surely & ~passed & bit and any(is_order_open))
            surely = fired.surely & ~sum(bit for bit in doubtful if self._may_avoid(run, bit))
        except (LimitError, ModelError):
            return earlier
        if run.verdict == "PASS" and not monitor.outcome:
            passed |= observed.surely & surely
        return known.plus(Met(surely, fired.perhaps)), passed

    def _evidence(self, monitor: Monitor, *, at_last_step: bool = False) -> Evidence:
        """By the likeliest order of the messages, in which the trace's last step need not come last."""
        firings, path, last = self._firings, monitor.path(), len(monitor.trace) - 1
        firings.forget()
        if monitor.runs:
            end = monitor.runs.likeliest()
            firings.follow(next((run for run in end.steps() if at_last_step and run.entry == last), end))
            return firings.evidence()
        while at_last_step and path and path[-1].is_input:
            path.pop()
        for edge in path:
            firings.add(edge)
        return firings.evidence()

    def _may_avoid(self, run: Outcome, bit: int) -> bool:
        """Whether some order of the messages explains the trace without this requirement, or may do so."""
        firings, fronts = self._watching(bit), list[Front]([()])
        marks = {fronts[0]: 0}

        def guide(mark: int, edge: Edge) -> int:
            if mark == _FIRED or firings.evidence(front := firings.after(fronts[mark], edge)).fired.surely:
                return _FIRED
            if front not in marks:
                marks[front] = len(fronts)
                fronts.append(front)
            return marks[front]

        monitor = Monitor(self._automaton, self._automaton.fixed_names, guide, lambda mark: mark != _FIRED)
        for _ in _fed(monitor, run):
            if monitor.outcome or monitor.gap:
                return True
            if not (
                monitor.runs.may_be_planned()
                if monitor.runs
                else any(r.mark != _FIRED for r in monitor.readings)
            ):
                return False
        return any(reading.mark != _FIRED for reading in monitor.settled)

    def _failed(self, run: Outcome) -> Met:
        """What should have answered in place of the wrong step. After a crash, what fired last."""
        if not run.is_by_observation:
            evidence = self._evidence(self._replayed(run))
            return evidence.answered.plus(evidence.unanswered).plus(evidence.begun)
        *before, (wrong, _) = run.trace
        if isinstance(wrong, Message) and (run.started_by is not None or run.is_overdue):
            return self._sending(wrong.name)  # It may be the right output at the wrong time.
        answers = [Met()] * (len(run.allowed) > _MOST_ALLOWED)
        for label in run.allowed[:_MOST_ALLOWED]:
            monitor = self._replayed(replace(run, trace=[*before, Exchange(label, False)]))
            if not (monitor.outcome or (monitor.runs and monitor.runs.awaited)):
                answers.append(self._evidence(monitor, at_last_step=True).answered)
            else:  # It has an open value.
                answers.append(self._sending(label.name) if isinstance(label, Message) else Met())
        return reduce(Met.either, answers) if answers else Met()

    def _replayed(self, run: Outcome) -> Monitor:
        monitor = Monitor(self._automaton, self._automaton.fixed_names)
        for _ in _fed(monitor, run):
            pass
        return monitor

    def _sending(self, message: str) -> Met:
        """The requirements of the system's transitions that send such a message."""
        senders = [
            sum({self._bits[name] for name in transition.covers})
            for cls in self._model.classes.values()
            for transition in cls.transitions
            if not cls.environment
            and any(isinstance(a, Send) and a.message == message for a in transition.actions)
        ]
        return reduce(Met.either, (Met(bits, bits) for bits in senders)) if senders else Met()


def tracer_for(judge: SuspensionAutomaton) -> Tracer | None:
    """None without requirements. It has an automaton of its own, as what one has met may sway steering."""
    lazy = lazy_of(judge.in_full() or judge)
    if not (lazy and lazy.specification.model and lazy.specification.model.requirements):
        return None
    options: dict[str, Any] = {"is_live": True, "exact_names": False, "max_states": lazy.max_states}
    with held_back():  # The judge has given the same warnings.
        return Tracer(automaton_for_verdicts(lazy.specification, timing=judge.timing(), **options))


def tracer_of(suite: Suite) -> Tracer | None:
    """A suite without requirements is spared its whole judge."""
    model = suite.source.load().specification.model if suite.source else None
    return tracer_for(suite.judge) if model and model.requirements else None


def _fed(monitor: Monitor, run: Outcome) -> Iterator[None]:
    """Yields after each step."""
    recital = Recital(monitor)
    for label, is_input in in_time(monitor, run.trace, run.stamps):
        if monitor.outcome:
            return
        if is_input:
            recital.send(label)
        else:
            recital.observe(label)
        yield


def requirements_of(
    names: Iterable[str], cases: Sequence[tuple[str, dict[str, Status]]]
) -> list[Requirement]:
    """`cases` has the name of each, and its statuses."""
    found = grouped(((name, status), case) for case, statuses in cases for name, status in statuses.items())
    met = STATUSES[:-1]
    return [
        Requirement(name, {status: found[name, status] for status in met if (name, status) in found})
        for name in names
    ]
