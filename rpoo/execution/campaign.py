"""A suite's run as a campaign: with a journal, and perhaps on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from rpoo._support.errors import InputError, LimitError
from rpoo._support.progress import note, warn
from rpoo.campaigns.campaign import Campaign, Lost, digest, run_tasks
from rpoo.campaigns.journal import Journal
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.adapters.launchers import launcher
from rpoo.execution.journal_entries import ENTRY_TYPE, Entry, entry_of, run_of
from rpoo.execution.results import CaseResult, Outcome, Report
from rpoo.execution.runner import Keep, run_case, run_each, run_suite
from rpoo.execution.session.timeouts import SUITE_BUDGET, Timeouts
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.suites.file.storing import suite_text
from rpoo.suites.suite import Case, Suite

_Run = tuple[CaseResult, set[int]]
_FIRST_FIELDS = ("command", "tcp", "adapter", "json_lines")


@dataclass
class _WorkerSetup:
    """All that a worker needs. Each process learns the system's pace for itself."""

    suite: Suite
    system: Mapping[str, Any]
    timeout: float
    retries: int
    shrink_seconds: float

    @cached_property
    def launcher(self) -> Launcher:
        return launcher(**self.system, timeout=self.timeout)

    @cached_property
    def timeouts(self) -> Timeouts:
        return Timeouts(self.timeout, retries=self.retries, budget=SUITE_BUDGET)

    @property
    def identity(self) -> dict[str, object]:
        suite, options = digest(suite_text(self.suite)), {"timeout": self.timeout, "retries": self.retries}
        # What is unset is left out, as in older journals.
        system = [each for each in self.system.items() if each[1] or each[0] in _FIRST_FIELDS]
        # A command may hold a secret, which a journal should not.
        return {
            "command": "run",
            "suite": suite,
            "system": digest(repr(sorted(system))),
            **options,
            **({"ioco": True} if self.suite.ioco else {}),  # Left out while unset, as in older journals.
            **({"timing": repr(timing)} if (timing := self.suite.judge.timing()) else {}),
        }


def run_campaign(
    suite: Suite,
    system: Mapping[str, Any],
    campaign: Campaign,
    *,
    timeout: float,
    retries: int,
    shrink_seconds: float,
    **options: Any,
) -> Report:
    """`system` has the arguments of `launcher`, and the others are those of `run_suite`."""
    setup = _WorkerSetup(suite, system, timeout, retries, shrink_seconds)
    campaign = replace(campaign, identity=setup.identity)
    is_local = campaign.scheduler is None
    return run_suite(
        suite,
        setup.launcher if is_local else lambda: setup.launcher(),  # It may exist on the workers alone.
        timeout=timeout,
        jobs=campaign.jobs or 1,
        retries=retries,
        shrink_seconds=shrink_seconds if is_local else 0,
        run_all=partial(_here if is_local else _on_cluster, setup, campaign),
        **options,
    )


def _here(
    setup: _WorkerSetup,
    campaign: Campaign,
    run: Callable[[Case], _Run],
    cases: Sequence[Case],
    jobs: int,
    timeouts: Timeouts,
    keep: Keep,
) -> None:
    journal = Journal(campaign.journal, campaign.identity, ENTRY_TYPE)
    if known := [journal.results[case.name] for case in cases if case.name in journal.results]:
        note(f"{len(known):,} of {len(cases):,} cases run already, says the journal")
    for entry in known:
        keep(run_of(entry))

    def keep_for_good(ended: _Run) -> None:
        keep(ended)
        journal.add(ended[0].name, entry_of(*ended))

    run_each(run, [case for case in cases if case.name not in journal.results], jobs, timeouts, keep_for_good)


def _on_cluster(
    setup: _WorkerSetup,
    campaign: Campaign,
    _run: object,
    cases: Sequence[Case],
    _jobs: object,
    _timeouts: object,
    keep: Keep,
) -> None:
    numbers = {case.name: number for number, case in enumerate(setup.suite.cases)}
    tasks = {case.name: numbers[case.name] for case in cases}
    runs: dict[str, _Run] = {}

    def arrived(name: str, found: Entry | Lost) -> None:
        if isinstance(found, Lost):
            runs[name] = CaseResult(name, Outcome("INCONCLUSIVE", [], found.reason), 0), set()
        else:
            runs[name] = run_of(found)
        keep(runs[name])

    run_tasks(partial(_case, setup), tasks, ENTRY_TYPE, campaign, what="cases run", on_result=arrived)
    results = [runs[name][0] for name in tasks]
    for result in shrunk_on_cluster(partial(_shrunk, setup), results, setup.shrink_seconds, campaign):
        keep((result, runs[result.name][1]))


def shrunk_on_cluster(
    shrink: Callable[[list[CaseResult]], list[CaseResult]],
    results: list[CaseResult],
    seconds: float,
    campaign: Campaign,
) -> list[CaseResult]:
    """In one task, since the system may exist on the workers alone."""
    if not (seconds and any(result.outcome.verdict == "FAIL" for result in results)):
        return results
    once = replace(campaign, journal=None, task_seconds=campaign.task_seconds + seconds)
    try:
        [shrunk] = run_tasks(shrink, {"": results}, list, once, what="shrinkings done")
    except (InputError, LimitError) as error:  # The failures that were found must still be told.
        shrunk = Lost(str(error).removeprefix("error: "))
    if isinstance(shrunk, Lost):
        warn(f"the failures are not shrunk: {shrunk.reason}")
        return results
    return shrunk


def _case(setup: _WorkerSetup, number: int) -> Entry:
    return entry_of(
        *run_case(setup.suite, setup.suite.cases[number], setup.launcher, setup.timeouts, setup.retries)
    )


def _shrunk(setup: _WorkerSetup, results: list[CaseResult]) -> list[CaseResult]:
    suite = setup.suite
    return shrink_failures(
        results, suite.judge, suite.fixed_names, setup.launcher, setup.timeouts, setup.shrink_seconds
    )
