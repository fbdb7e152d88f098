"""An on-line test with several seeds. Each runs as it would alone, until they have found enough."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from rpoo._support.errors import InputError, LimitError
from rpoo._support.files import FilePath
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import held_back, progress, release, warn
from rpoo._support.wording import counted
from rpoo.campaigns import workers
from rpoo.campaigns.campaign import Campaign, Lost, run_tasks
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.adapters.launchers import launcher
from rpoo.execution.campaign import shrunk_on_cluster
from rpoo.execution.online.controls import Controls
from rpoo.execution.online.findings import Findings, report_of
from rpoo.execution.online.testing import SeedTest
from rpoo.execution.results import UNFINISHED, CaseResult, Outcome, Report
from rpoo.execution.session.timeouts import Timeouts
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.ioco.lazy.automaton import LazyAutomaton

_Ended = tuple[Findings, list[logging.LogRecord]]
"""With its warnings."""


@dataclass
class Setup:
    """All that a seed's test needs. `system` has the arguments of `launcher`."""

    open_automaton: Callable[[], LazyAutomaton]
    system: Mapping[str, Any]
    controls: Controls
    shrink_seconds: float

    @cached_property
    def launcher(self) -> Launcher:
        return launcher(**self.system, timeout=self.controls.timeout)

    def automaton(self) -> LazyAutomaton:
        """A new one, since what an automaton has met may sway steering."""
        with held_back():  # The first has given the same warnings.
            return self.open_automaton()


class _Board:
    """What all the seeds have found so far. Threads may share it."""

    def __init__(self, seeds: Sequence[int], goal: frozenset[str], max_failures: int) -> None:
        self._seeds, self._goal, self._max_failures = seeds, goal, max_failures
        self._found: dict[int, Findings] = {}
        self._ended: set[int] = set()
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        self._is_enough = False

    def hear(self, news: Findings) -> None:
        """It has only the failures that are new."""
        with self._lock:
            if news.seed not in self._ended:
                earlier = self._found.get(news.seed, news).cases
                # A seed whose process has died starts again, and tells the same.
                self._keep(replace(news, cases=list({c.name: c for c in (*earlier, *news.cases)}.values())))

    def has_enough(self) -> bool:
        return self._is_enough

    def end(self, seed: int, ended: _Ended | Lost) -> None:
        with self._lock:
            self._ended.add(seed)
            if not isinstance(ended, Lost):
                self._keep(ended[0])
                release(each for each in ended[1] if each.getMessage() not in self._warned)
                self._warned.update(each.getMessage() for each in ended[1])
            elif ended != workers.DISMISSED:
                self._keep(self._cut_short(seed, Outcome("INCONCLUSIVE", (), ended.reason)))
                if self._found[seed].failures:
                    warn(f"seed {seed} ends early: {ended.reason}")

    def findings(self) -> list[Findings]:
        """Without the seeds that were not needed."""
        found = [
            self._found[seed] if seed in self._ended else self._cut_short(seed, UNFINISHED)
            for seed in self._seeds
            if seed in self._found or not (seed in self._ended or self._is_enough)
        ]
        if all(each.was_too_brief for each in found):
            return found
        return [replace(each, cases=()) if each.was_too_brief else each for each in found]

    @property
    def has_failure(self) -> bool:
        return any(each.failures for each in self._found.values())

    def _cut_short(self, seed: int, outcome: Outcome) -> Findings:
        found = self._found.get(seed) or Findings(seed)
        return replace(found, cases=found.cases or [CaseResult(f"seed {seed}", outcome, 0)])

    def _keep(self, findings: Findings) -> None:
        self._found[findings.seed] = findings
        found = self._found.values()
        failed, steps = sum(len(each.failures) for each in found), sum(each.steps for each in found)
        is_covered = bool(self._goal) and not self._goal.difference(*(each.transitions for each in found))
        self._is_enough |= is_covered or failed >= self._max_failures
        done = f"{len(self._ended):,} of {len(self._seeds):,} seeds done"
        progress(f"{done}, {counted(steps, 'step')}, {counted(failed, 'failure')}")


def run_seeds(
    automaton: LazyAutomaton,
    setup: Setup,
    seeds: Sequence[int],
    *,
    jobs: int,
    scheduler: str | None,
    in_processes: bool,
    failures: FilePath | None,
) -> Report:
    """With a `scheduler` or `in_processes`, the setup can be pickled. Else the jobs are threads."""
    started, controls = time.monotonic(), setup.controls
    timeouts, board = (
        Timeouts(controls.timeout),
        _Board(seeds, controls.goal(automaton), controls.max_failures),
    )
    campaign = Campaign(jobs if jobs > 1 else None, scheduler, task_seconds=math.inf)
    sent = replace(setup)  # It has no launcher yet, which may exist on the workers alone.
    with Interruption() as interruption:
        try:
            if scheduler is None and not in_processes:
                _in_threads(setup, seeds, jobs, timeouts, board)
            else:
                tasks = {str(seed): seed for seed in seeds}
                run_tasks(
                    partial(_in_worker, sent),
                    tasks,
                    tuple,
                    campaign,
                    on_result=lambda key, ended: board.end(tasks[key], ended),
                    audience=board,
                )
        except (InputError, LimitError) as error:
            if not board.has_failure:
                raise
            warn(f"the test ends early: {str(error).removeprefix('error: ')}")

    def shrink(results: list[CaseResult]) -> list[CaseResult]:
        if scheduler is None:
            names, seconds = automaton.fixed_names, setup.shrink_seconds
            return shrink_failures(results, automaton, names, setup.launcher, timeouts, seconds, interruption)
        if not interruption.error:
            with interruption:
                results = shrunk_on_cluster(partial(_shrunk, sent), results, setup.shrink_seconds, campaign)
        return results

    return report_of(
        board.findings(),
        automaton,
        controls,
        shrink=shrink,
        failures=failures,
        seconds=lambda: time.monotonic() - started,
        interruption=interruption,
    )


def _in_threads(setup: Setup, seeds: Sequence[int], jobs: int, timeouts: Timeouts, board: _Board) -> None:
    def run(seed: int) -> _Ended | Lost:
        if board.has_enough():
            return workers.DISMISSED
        return _tested(setup, seed, timeouts, board.hear, board.has_enough)

    if jobs == 1:
        for seed in seeds:
            board.end(seed, run(seed))
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        with timeouts.cancelling_on_error():
            running = {pool.submit(run, seed): seed for seed in seeds}
            for future in as_completed(running):
                board.end(running[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _in_worker(setup: Setup, seed: int) -> _Ended | Lost:
    return _tested(setup, seed, Timeouts(setup.controls.timeout), workers.tell, workers.is_dismissed)


def _tested(
    setup: Setup,
    seed: int,
    timeouts: Timeouts,
    tell: Callable[[Findings], None],
    is_dismissed: Callable[[], bool],
) -> _Ended | Lost:
    with held_back() as warnings:
        try:
            test = SeedTest(setup.automaton(), seed, setup.controls, tell=tell, is_dismissed=is_dismissed)
            test.run(setup.launcher, timeouts)
        except LimitError as error:
            return Lost(str(error))
        return test.findings(to_merge=True), warnings


def _shrunk(setup: Setup, results: list[CaseResult]) -> list[CaseResult]:
    automaton, timeouts = setup.automaton(), Timeouts(setup.controls.timeout)
    return shrink_failures(
        results, automaton, automaton.fixed_names, setup.launcher, timeouts, setup.shrink_seconds
    )
