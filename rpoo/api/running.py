"""Testing a real system: by a suite, on line, or by replaying a trace."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, check_destination
from rpoo._support.progress import note
from rpoo.api.models import expressions
from rpoo.api.opening import (
    PurposeLike,
    SpecificationLike,
    automaton_of,
    input_files,
    open_automaton,
    timing_of,
)
from rpoo.api.options import TimeOptions, checked
from rpoo.api.results import Result
from rpoo.api.suites import Suite, open_current, suite_name
from rpoo.execution import defaults, runner
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.adapters.launchers import launcher
from rpoo.execution.adapters.system import SystemLike, system_of
from rpoo.execution.logs import replaying
from rpoo.execution.logs.traces import Log
from rpoo.execution.reports.findings import shown_run
from rpoo.execution.reports.text import report_fields, report_text
from rpoo.execution.results import Exchange, Report, Verdict
from rpoo.messages.message import Label


@dataclass(frozen=True)
class CaseResult:
    """After a FAIL, `reason`, `trace` and `allowed` are those of the shortest failing run that was found."""

    name: str
    verdict: Verdict
    reason: str
    trace: Sequence[Exchange]
    allowed: Sequence[Label]
    """What the specification allowed in place of the last step."""
    saved: str | None
    """The failure's `.trace` file, if `failures` named a folder."""
    stamps: Sequence[Decimal] = ()
    """With a timed model in real time, the seconds of each step."""
    title: str = ""

    def __bool__(self) -> bool:
        return self.verdict == "PASS"


class RunResult(Result):
    """FAIL if some case failed, and PASS if all passed. `seed` repeats an on-line test."""

    def __init__(self, report: Report, seed: int | None = None, name: str = "") -> None:
        self._report, self._name = report, name
        self.verdict = report.verdict
        self.seed = seed
        reached, missed = report.transitions or ((), ())
        self.reached_transitions: Sequence[str] = reached
        self.missed_transitions: Sequence[str] = missed
        self.requirements: Mapping[str, str] = {each.name: each.status for each in report.requirements}
        self.cases: Sequence[CaseResult] = tuple(
            CaseResult(
                case.name,
                run.verdict,
                run.reason,
                tuple(run.trace),
                tuple(run.allowed),
                case.saved,
                tuple(run.stamps),
                case.title,
            )
            for case, run in zip(report.cases, map(shown_run, report.cases), strict=True)
        )
        self.failures: Sequence[CaseResult] = tuple(case for case in self.cases if case.verdict == "FAIL")

    @checked()
    def write_junit(self, path: FilePath) -> None:
        from rpoo.execution.reports.junit import write_junit

        check_destination(path)
        write_junit(self._report, path, self._name)

    @checked()
    def write_html(self, path: FilePath) -> None:
        from rpoo.execution.reports.html import write_html

        check_destination(path)
        write_html(self._report, path)

    def to_dict(self) -> dict[str, Any]:
        return {"seed": self.seed, **report_fields(self._report)}

    def __str__(self) -> str:
        return report_text(self._report)


def report_in(result: RunResult) -> Report:
    return result._report


@checked()
def run_suite(
    suite: Suite | FilePath,
    system: SystemLike,
    *,
    only: Iterable[str] | None = None,
    require_current: bool = False,
    min_coverage: float | None = None,
    ioco: bool = False,
    timeout: float = defaults.TIMEOUT,
    retries: int = defaults.RETRIES,
    shrink_seconds: float = defaults.SHRINK_SECONDS,
    failures: FilePath | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    journal: FilePath | None = None,
    task_seconds: float = defaults.TASK_SECONDS,
    latency: float | Decimal | None = None,
    virtual_time: bool = False,
) -> RunResult:
    """Runs each case, or `only` those named, on a fresh system. Failures are shrunk.

    It warns if the suite's model has changed. With `require_current` that is an error, as is a missing model.
    """
    names = None if only is None else list(only)
    if names == []:
        raise InputError("`only` names no case, so nothing would be tested")
    timing = timing_of({"latency": latency, "virtual_time": virtual_time}, timeout)
    opened = replace(open_current(suite, require_current=require_current), ioco=ioco, timing=timing)
    if min_coverage and opened.coverage is None:
        raise InputError("--min-coverage needs a suite that was selected for a criterion, with --cover")
    settings: dict[str, Any] = {
        "timeout": timeout,
        "retries": retries,
        "names": names or (),
        "shrink_seconds": shrink_seconds,
        "failures": failures,
    }
    name = name_of_test({}, opened.specification, suite_name(suite))
    if scheduler is None and journal is None:
        report = runner.run_suite(opened, launcher_of(system, timeout), jobs=jobs, **settings)
        return result_of(report, name, min_coverage)

    from rpoo.campaigns.campaign import Campaign
    from rpoo.execution.campaign import run_campaign

    named = system_of(system)
    if not isinstance(named.adapter, str | None):
        raise InputError('a campaign needs its adapter by name, as in `System(adapter="module:Class")`')
    check_destination(journal, input_files({}, suite))
    campaign = Campaign(jobs if jobs > 1 else None, scheduler, journal, task_seconds)
    return result_of(run_campaign(opened, vars(named), campaign, **settings), name, min_coverage)


@checked(TimeOptions)
def run_online(
    specification: SpecificationLike,
    system: SystemLike,
    *,
    purpose: PurposeLike | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    max_failures: int = 1,
    until_covered: bool = False,
    min_coverage: float | None = None,
    weights: Mapping[str, float] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    overlap: bool = True,
    ioco: bool = False,
    uioco: bool = False,
    timeout: float = defaults.TIMEOUT,
    shrink_seconds: float = defaults.SHRINK_SECONDS,
    failures: FilePath | None = None,
    **options: Unpack[TimeOptions],
) -> RunResult:
    """Makes a test up while the system runs. With no `seed`, each call makes another.

    It ends after `steps` or `seconds`; by default 1,000 steps, and 60 s for a timed model in real time.
    It ends sooner at `max_failures`, or with `until_covered` once it has reached every transition.
    It runs `seeds` such tests from `seed` up, by default one for each job, and merges what they find.
    """
    from rpoo.execution.online import testing
    from rpoo.execution.online.controls import Controls

    automaton = open_automaton(specification, purpose, options, ioco=ioco, uioco=uioco, timeout=timeout)
    controls = Controls(steps, seconds, max_failures, until_covered, weights or {}, overlap, timeout)
    seed = new_seed() if seed is None else seed
    settings: dict[str, Any] = {"seed": seed, "shrink_seconds": shrink_seconds, "failures": failures}
    if scheduler is None and (seeds or jobs) == 1:
        controls, start = controls.checked(automaton), launcher_of(system, timeout)
        note(f"Using --seed {seed}")
        report = testing.run_online(automaton, start, **settings, **vars(controls))
    else:
        from rpoo.api.seeds import run_many

        limits = {name: options.get(name) for name in ("latency", "virtual_time", "max_states")}
        opener = partial(automaton_of, options=limits, ioco=ioco, uioco=uioco, timeout=timeout)
        settings |= {"seeds": seeds, "jobs": jobs, "scheduler": scheduler}
        report = run_many(automaton, opener, system_of(system), controls, **settings)
    return result_of(report, name_of_test(options, automaton.specification.path, purpose), min_coverage, seed)


@checked(TimeOptions)
def replay(
    specification: SpecificationLike | Suite,
    system: SystemLike,
    trace: Log,
    *,
    ioco: bool = False,
    uioco: bool = False,
    timeout: float = defaults.TIMEOUT,
    retries: int = defaults.RETRIES,
    **options: Unpack[TimeOptions],
) -> RunResult:
    """Sends a trace's inputs to a fresh system, whose answers the specification or the suite judges."""
    if isinstance(specification, Suite):
        refuse_reading_options({**options, "uioco": uioco})
        suite = replace(open_current(specification), ioco=ioco, timing=timing_of(options, timeout))
        automaton, names, title = suite.judge, suite.fixed_names, suite.specification
        name = name_of_test({}, title, suite_name(specification), trace)
    else:
        automaton = lazy = open_automaton(
            specification, None, options, ioco=ioco, uioco=uioco, timeout=timeout
        )
        names, title = lazy.fixed_names, lazy.specification.path
        name = name_of_test(options, title, trace)
    start = launcher_of(system, timeout)
    keeps_latency = options.get("latency") is not None
    report = replaying.replay(
        automaton,
        names,
        trace,
        start,
        title=title,
        timeout=timeout,
        retries=retries,
        keeps_latency=keeps_latency,
    )
    return result_of(report, name)


def refuse_reading_options(options: Mapping[str, Any]) -> None:
    if any(value for name, value in options.items() if name not in ("latency", "virtual_time")):
        raise InputError("a suite holds its specification, so it takes no options for reading one")


def new_seed() -> int:
    """Not from the shared generator, which Hypothesis and others seed alike for every test."""
    return random.SystemRandom().randrange(10**6)


def name_of_test(options: Mapping[str, Any], *sources: object) -> str:
    """The files and constants that make a test. A path beneath the current folder starts there."""
    paths = (Path(each).absolute() for each in input_files(options, *sources) if each is not None)
    shown = (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path for path in paths)
    return " ".join([*map(str, shown), *(f"{name}={text}" for name, text in expressions(options).items())])


def result_of(
    report: Report, name: str, min_coverage: float | None = None, seed: int | None = None
) -> RunResult:
    """An interrupt goes on to the caller, with what was found as its `result`."""
    minimum = None if min_coverage is None else float(min_coverage)
    result = RunResult(replace(report, min_coverage=minimum), seed, name)
    if report.interrupt:
        vars(report.interrupt)["result"] = result
        raise report.interrupt
    return result


def launcher_of(system: SystemLike, timeout: float) -> Launcher:
    return launcher(**vars(system_of(system)), timeout=timeout)
