"""Runs a suite's cases, or a saved trace, each on a fresh system."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import progress, warn
from rpoo._support.wording import did_you_mean, printable
from rpoo.execution import defaults
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.logs.saving import save_failures
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.requirements import tracer_of
from rpoo.execution.results import UNFINISHED, CaseResult, Reached, Report
from rpoo.execution.session.confirming import confirmed, run_calmly
from rpoo.execution.session.conversation import NOT_WAITED_FOR
from rpoo.execution.session.following import CaseFollower
from rpoo.execution.session.naming_order import NamingOrder
from rpoo.execution.session.session import as_reported, run_session
from rpoo.execution.session.timed_cases import TimedCaseFollower
from rpoo.execution.session.timeouts import SUITE_BUDGET, Timeouts
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.execution.vacuity import unless_vacuous
from rpoo.ioco.suspension import SuspensionAutomaton
from rpoo.messages.waits import seconds_of
from rpoo.suites.cases.graph import planned_elements
from rpoo.suites.cases.source import AfterSetTooLarge
from rpoo.suites.criteria.table import is_on_values
from rpoo.suites.suite import Case, Suite

_Run = tuple[CaseResult, set[int]]
Keep = Callable[[_Run], None]
"""Takes each run as it ends, in the caller's thread. A later run of the same case replaces it."""


def run_suite(
    suite: Suite,
    launcher: Launcher,
    *,
    timeout: float = defaults.TIMEOUT,
    jobs: int = 1,
    retries: int = defaults.RETRIES,
    names: Iterable[str] = (),
    shrink_seconds: float = defaults.SHRINK_SECONDS,
    failures: FilePath | None = None,
    clock: Callable[[], float] = time.monotonic,
    run_all: Callable[..., None] | None = None,
) -> Report:
    """`names` picks cases, and `failures` is the folder for their `.trace` files."""
    started = clock()
    cases = _cases_named(suite, list(names))
    timeouts = Timeouts(timeout, clock, retries=retries, budget=SUITE_BUDGET)
    run_all = run_all or run_each
    runs: dict[str, _Run] = {case.name: (CaseResult(case.name, UNFINISHED, 0, 0), set()) for case in cases}

    def keep(run: _Run) -> None:
        runs[run[0].name] = run

    with Interruption() as interruption:
        try:
            run_all(
                partial(run_case, suite, launcher=launcher, timeouts=timeouts, retries=retries),
                cases,
                jobs,
                timeouts,
                keep,
            )
        except InputError as error:
            # A server that has crashed takes no more connections, and its failure must still be told.
            if all(result.outcome.verdict != "FAIL" for result, _ in runs.values()):
                raise
            warn(f"the run ends early: {str(error).removeprefix('error: ')}")
    results = [replace(runs[case.name][0], title=case.title) for case in cases]
    results = shrink_failures(
        results, suite.judge, suite.fixed_names, launcher, timeouts, shrink_seconds, interruption
    )
    title = Path(suite.specification).name
    if failures is not None:
        results = save_failures(results, failures, title, suite.judge.timing())
    reached = {element for _, covered in runs.values() for element in covered}
    planned = {element for case in cases for element in planned_elements(case)}
    report = Report(title, results, _coverage(suite, planned, reached), clock() - started, interruption.error)
    if report.verdict == "PASS" and (remark := shortfall(suite, planned, reached)):
        warn(remark)
    tracer = tracer_of(suite)
    return tracer.added_to(report) if tracer else report


def shortfall(suite: Suite, planned: set[int], reached: set[int]) -> str | None:
    """What to warn of after a PASS that reached less than half of what was planned."""
    if suite.coverage is None or 2 * len(planned & reached) >= len(planned):
        return None
    what = printable(suite.coverage.criterion).replace("-", " ")
    remark = (
        f"this PASS reached only {len(planned & reached):,} of the {len(planned):,} planned {what}, "
        "since the system took other ways that are allowed"
    )
    timing = suite.judge.timing()
    if timing and not timing.is_virtual and suite.tick and seconds_of(suite.tick) < 2 * timing.latency:
        remark += ", or since the plan's waits are too short for the latency; try a smaller --latency"
    return remark


def run_case(suite: Suite, case: Case, launcher: Launcher, timeouts: Timeouts, retries: int) -> _Run:
    """The result, not yet shrunk, and the elements that were reached."""
    started, tries, surprise = timeouts.clock(), 0, ""
    covered: set[int] = set()
    criterion = suite.coverage.criterion if suite.coverage else None
    while True:
        tries += 1
        follower, monitor = follower_and_monitor(suite, case, suite.judge)
        try:
            outcome = run_session(launcher, monitor, follower, timeouts)
            outcome = confirmed(outcome, suite.judge, suite.fixed_names, launcher, timeouts)
            if outcome.excuse and tries == 1 and retries:
                again = run_calmly(outcome, suite.judge, suite.fixed_names, launcher, timeouts)
                outcome = again if again.verdict == "FAIL" else outcome
        except AfterSetTooLarge as error:
            outcome = as_reported(monitor.ending("INCONCLUSIVE", str(error)), monitor, launcher)
        covered |= follower.covered(monitor, needs_planned_values=is_on_values(criterion))
        if outcome.excuse and not surprise:
            surprise = outcome.reason
        if outcome.verdict == "PASS" and surprise:
            warn(f"case {printable(case.name, 80)} passed, but an earlier try met a surprise: {surprise}")
        if outcome.verdict != "INCONCLUSIVE" or tries > retries or outcome.reason == NOT_WAITED_FOR:
            outcome = unless_vacuous(outcome, suite.automaton, suite.vacuity)
            return CaseResult(case.name, outcome, timeouts.clock() - started, tries), covered
        timeouts.note_retry()


def follower_and_monitor(
    suite: Suite, case: Case, judge: SuspensionAutomaton
) -> tuple[CaseFollower, Monitor]:
    if timing := judge.timing():
        order = NamingOrder(case.plan)
        guidance = (order.guide, order.is_planned) if order.names else (None, None)
        return TimedCaseFollower(suite, case, timing), Monitor(judge, suite.fixed_names, *guidance)
    follower = CaseFollower(case, suite.purpose is not None)
    return follower, Monitor(judge, suite.fixed_names, follower.guide, follower.is_planned)


def run_each(
    run: Callable[[Case], _Run], cases: Sequence[Case], jobs: int, timeouts: Timeouts, keep: Keep
) -> None:
    if jobs == 1:
        _keep_each(map(run, cases), len(cases), keep)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        with timeouts.cancelling_on_error():
            futures = [pool.submit(run, case) for case in cases]
            _keep_each((future.result() for future in as_completed(futures)), len(cases), keep)
    finally:
        pool.shutdown(cancel_futures=True)


def _keep_each(runs: Iterable[_Run], total: int, keep: Keep) -> None:
    failed = 0
    for done, run in enumerate(runs, 1):
        keep(run)
        name, outcome = run[0].name, run[0].outcome
        failed += outcome.verdict == "FAIL"
        case = {"name": name, "verdict": outcome.verdict, "reason": outcome.reason}
        progress(f"{done:,} of {total:,} cases run, {failed:,} failed", case=case)


def _cases_named(suite: Suite, names: list[str]) -> Sequence[Case]:
    known = {case.name for case in suite.cases}
    for name in names:
        if name not in known:
            raise InputError(f"this suite has no case `{name}`{did_you_mean(name, known)}")
    return [case for case in suite.cases if case.name in names] if names else suite.cases


def _coverage(suite: Suite, planned: set[int], reached: set[int]) -> Reached | None:
    if suite.coverage is None:
        return None
    criterion, elements, _ = suite.coverage
    return Reached(criterion, len(reached), len(elements), [elements[n] for n in sorted(planned - reached)])
