"""Holding a real system to a model's metamorphic relations."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo._support.wording import did_you_mean, printable
from rpoo.api.opening import SpecificationLike, open_automaton, open_specification, timing_of
from rpoo.api.options import TimeOptions, checked
from rpoo.api.running import RunResult, launcher_of, name_of_test, refuse_reading_options, result_of
from rpoo.api.suites import Suite, open_current, open_suite, suite_name
from rpoo.execution import defaults
from rpoo.execution.adapters.system import SystemLike
from rpoo.execution.logs.heading import relation_in
from rpoo.execution.logs.replaying import read_past
from rpoo.execution.logs.traces import Log, log_name
from rpoo.execution.relations.changes import MOST_FOLLOW_UPS
from rpoo.execution.relations.relating import run_relations
from rpoo.execution.relations.runs import Runner, script_of_past
from rpoo.execution.relations.sources import Source, online_sources, suite_sources
from rpoo.execution.session.timeouts import Timeouts
from rpoo.language.model import Model, Relation
from rpoo.suites import suite as stored


@checked(TimeOptions)
def relate(
    specification: SpecificationLike | Suite,
    system: SystemLike,
    *,
    only: Iterable[str] | None = None,
    recordings: Sequence[Log] = (),
    replay: FilePath | None = None,
    sources: int = defaults.SOURCES,
    steps: int = defaults.SOURCE_STEPS,
    follow_ups: int = defaults.FOLLOW_UPS,
    seed: int = 0,
    ioco: bool = False,
    timeout: float = defaults.TIMEOUT,
    shrink_seconds: float = defaults.SHRINK_SECONDS,
    failures: FilePath | None = None,
    **options: Unpack[TimeOptions],
) -> RunResult:
    """Runs a model's relations, or `only` those named. The result has a case for each.

    The sources are the `recordings`, or else a suite's cases, or else `sources` runs on line of `steps` each.
    Each relation gets `follow_ups` of each. `replay` is a saved violation, all of whose follow-ups are tried.
    """
    if replay is not None:
        if recordings:
            raise InputError("--replay runs one trace, so it does not go with recordings")
        saved = relation_in(Path(replay))
        only = [saved] if only is None and saved else only
        recordings, follow_ups, shrink_seconds, failures = [replay], MOST_FOLLOW_UPS, 0, None
    start, timeouts = launcher_of(system, timeout), Timeouts(timeout)
    if given := _as_suite(specification):
        refuse_reading_options(options)
        suite = replace(open_current(given), ioco=ioco, timing=timing_of(options, timeout))
        model = _model_in(suite)
        runner = Runner(suite.judge, suite.fixed_names, start, timeouts)
        name, found = name_of_test({}, suite.specification, suite_name(given)), suite_sources(suite, runner)
    else:
        assert not isinstance(specification, Suite)
        automaton = open_automaton(specification, None, options, ioco=ioco, timeout=timeout)
        model = automaton.specification.model
        runner = Runner(automaton, automaton.fixed_names, start, timeouts)
        name = name_of_test(options, automaton.specification.path)
        found = online_sources(automaton, runner, sources, steps, seed)
    model, relations = _named(model, only, name)
    if recordings:
        keeps_latency = options.get("latency") is not None
        pasts = [read_past(runner.automaton, runner.fixed_names, log, keeps_latency) for log in recordings]
        runner = replace(runner, automaton=pasts[0][1])
        names = (Path(log_name(log)).name for log in recordings)
        found = (Source(each, script_of_past(*past)) for each, past in zip(names, pasts, strict=True))
    report = run_relations(
        model,
        relations,
        found,
        runner,
        follow_ups=follow_ups,
        seed=seed,
        shrink_seconds=shrink_seconds,
        failures=failures,
    )
    return result_of(report, f"{name} relations", seed=seed)


def relation_names(specification: SpecificationLike | Suite, keywords: Mapping[str, Any]) -> list[str]:
    """Those that `relate` would run."""
    if given := _as_suite(specification):
        suite = open_suite(given)
        model, path = _model_in(suite), suite.specification
    else:
        assert not isinstance(specification, Suite)
        opened = open_specification(specification, keywords)
        model, path = opened.model, opened.path
    return [each.name for each in _named(model, keywords.get("only"), path)[1]]


def _as_suite(given: object) -> Suite | FilePath | None:
    is_file = isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".json"
    return given if isinstance(given, Suite) else cast(FilePath, given) if is_file else None


def _model_in(suite: stored.Suite) -> Model | None:
    return suite.source.load().specification.model if suite.source else None


def _named(model: Model | None, only: Iterable[str] | None, path: str) -> tuple[Model, list[Relation]]:
    if model is None:
        raise InputError("relations are declared in a model, and this neither is nor holds one", Span(path))
    known = [each.name for each in model.relations]
    if not known:
        raise InputError("this model declares no `relation`", Span(model.path))
    if not (names := known if only is None else list(only)):
        raise InputError("`only` names no relation, so nothing would be tested")
    for name in names:
        if name not in known:
            problem = f"this model has no relation `{printable(name, 80)}`{did_you_mean(name, known)}"
            raise InputError(problem, Span(model.path))
    return model, [each for each in model.relations if each.name in names]
