"""Each case of a suite as an item."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from rpoo._support.errors import InputError
from rpoo._support.interrupts import Interruption
from rpoo._support.wording import printable
from rpoo.execution.adapters.launchers import launcher
from rpoo.execution.adapters.python import FirstReset
from rpoo.execution.logs.saving import save_failures
from rpoo.execution.reports.text import failure_text
from rpoo.execution.requirements import Tracer, tracer_of
from rpoo.execution.results import CaseResult
from rpoo.execution.runner import run_case, shortfall
from rpoo.execution.session.timeouts import Timeouts, longest_wait
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.ioco.timing import Timing, timing_for
from rpoo.pytest_plugin import RECORD
from rpoo.pytest_plugin.items import Maker, RunnableCase, warn
from rpoo.pytest_plugin.requirements import record_requirements
from rpoo.pytest_plugin.settings import system_in
from rpoo.pytest_plugin.summary import case_record
from rpoo.suites.cases.graph import planned_elements
from rpoo.suites.file.storing import parse_suite, read_suite
from rpoo.suites.origin import staleness
from rpoo.suites.suite import Case, Suite

_TIMEOUTS = pytest.StashKey[dict[str, Timeouts]]()
_TIMED_SUITES = pytest.StashKey[dict[tuple[Suite, Timing], Suite]]()
_TRACERS = pytest.StashKey[dict[Suite, Tracer | None]]()
_FIRST_RESETS = pytest.StashKey[dict[str, FirstReset]]()


def suite_parameters(metafunc: pytest.Metafunc, mark: pytest.Mark) -> list[tuple[str, Maker]]:
    """Reads the suite that the mark gives."""
    home = metafunc.definition.path
    match mark.args, mark.kwargs:
        case [], {"text": str(text)}:
            suite = parse_suite(text, str(home))
        case ([path], {}) | ([], {"path": path}):
            suite = read_suite(file := home.parent / path)
            is_required = metafunc.config.getoption("rpoo_require_current")
            if problem := staleness(suite, file, require_current=is_required):
                warn(metafunc.definition, problem)
        case _:
            raise InputError("the mark `rpoo_suite` takes a path, or `text=`")
    suite = replace(suite, ioco=metafunc.config.getoption("rpoo_ioco"))
    return [(case.name, partial(SuiteCase, suite=suite, case=case)) for case in suite.cases]


class SuiteCase(RunnableCase):
    def __init__(self, item: pytest.Function, settings: dict[str, Any], suite: Suite, case: Case) -> None:
        super().__init__(item)
        timing = timing_for(settings["latency"], settings["virtual_time"], longest_wait(settings["timeout"]))
        self._suite = _with_timing(item.config, suite, timing) if suite.judge.timing() else suite
        self._case, self._retries = case, settings["retries"]
        self._launcher = launcher(
            **vars(system_in(settings)), timeout=settings["timeout"], first_reset=_first_reset(item, settings)
        )
        self._timeouts = _timeouts(item.config, settings)

    def _run(self) -> tuple[str | None, str | None]:
        result, reached = run_case(self._suite, self._case, self._launcher, self._timeouts, self._retries)
        result = replace(result, title=self._case.title)
        self._record(result)
        planned = set(planned_elements(self._case))
        self._item.stash[RECORD] = case_record(self._test(), self._suite, planned, reached)
        if result.outcome.verdict == "FAIL":
            return self._explained(result), None
        if result.outcome.verdict == "INCONCLUSIVE":
            return None, result.outcome.reason
        if remark := shortfall(self._suite, planned, reached):
            warn(self._item, remark)
        return None, None

    def _record(self, result: CaseResult) -> None:
        if result.title:
            self._item.user_properties.append(("rpoo title", printable(result.title)))
        tracers = self._config.stash.setdefault(_TRACERS, {})
        if self._suite not in tracers:
            tracers[self._suite] = tracer_of(self._suite)
        if tracer := tracers[self._suite]:
            record_requirements(
                self._item, dict.fromkeys(tracer.names, "not reached") | tracer.statuses(result)
            )

    def _test(self) -> str:
        """The item's id without the case's name, which pytest has escaped."""
        whole, name = self._item.callspec.id, printable(self._case.name)
        spelled = name if name in whole else name.encode("unicode_escape").decode()
        others = whole.replace(spelled, "", 1).replace("--", "-").strip("-")
        return self._item.nodeid.removesuffix(f"[{whole}]") + f"[{others}]" * bool(others)

    def _explained(self, result: CaseResult) -> str:
        suite, left, started = self._suite, self._shrinking_left, time.monotonic()
        # The item's own name tells apart the failures of one case on several systems.
        results = [replace(result, name=self._item.callspec.id)]
        interruption = Interruption()
        results = shrink_failures(
            results, suite.judge, suite.fixed_names, self._launcher, self._timeouts, left, interruption
        )
        remark = self._after_shrinking(time.monotonic() - started, is_interrupted=bool(interruption.error))
        title = Path(suite.specification).name
        return failure_text(save_failures(results, self._failures, title, suite.judge.timing())[0]) + remark


def _with_timing(config: pytest.Config, suite: Suite, timing: Timing) -> Suite:
    """The same for all its items, so that the model is loaded once."""
    return config.stash.setdefault(_TIMED_SUITES, {}).setdefault(
        (suite, timing), replace(suite, timing=timing)
    )


def _timeouts(config: pytest.Config, settings: dict[str, Any]) -> Timeouts:
    """What one item learns of a system's pace serves the next."""
    fresh = Timeouts(settings["timeout"], retries=settings["retries"])
    return config.stash.setdefault(_TIMEOUTS, {}).setdefault(_system_key(settings), fresh)


def _first_reset(item: pytest.Function, settings: dict[str, Any]) -> FirstReset:
    """Each item tries anew until the system has started. Other parameters may mean another system."""
    parameters = {name: id(value) for name, value in item.callspec.params.items() if name != "rpoo_case"}
    known, key = item.config.stash.setdefault(_FIRST_RESETS, {}), f"{_system_key(settings)} {parameters}"
    if key not in known or not known[key].has_succeeded:
        known[key] = FirstReset()
    return known[key]


def _system_key(settings: dict[str, Any]) -> str:
    """A fixture may make a new instance for each item."""
    adapter = settings["adapter"]
    if not isinstance(adapter, str):
        adapter = (
            getattr(adapter, "__qualname__", type(adapter).__qualname__),
            getattr(adapter, "__module__", ""),
        )
    # Its options, too, may be new for each item, as the port of a server is.
    return repr(settings | {"adapter": adapter, "options": None})
