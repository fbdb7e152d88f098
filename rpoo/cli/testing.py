"""Commands that give a verdict on a real system."""

from __future__ import annotations

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import rpoo
from rpoo._support.errors import InputError, Span
from rpoo._support.files import write_text
from rpoo.cli import groups, options
from rpoo.cli.options import file_argument, file_option, flag
from rpoo.cli.results import check_outputs, exit_with, print_result, show
from rpoo.execution import defaults


def adapter(
    model: options.ModelFile,
    *,
    output: Annotated[
        Path | None, file_option("-o --output", "F.py", "By default NAME_adapter.py, in this folder.")
    ] = None,
    force: Annotated[bool, flag("--force", "Replace that file if it exists.")] = False,
    reading: groups.Model,
) -> None:
    """Write the skeleton of a Python adapter, with a method for each input."""
    from rpoo.execution.adapters.skeleton import class_name_for, skeleton

    loaded = rpoo.load_model(model, **reading.keywords)
    path = output or Path(f"{model.stem}_adapter.py")
    if path.suffix != ".py":
        raise InputError("the name of an adapter's file ends in .py", Span(str(path)))
    check_outputs([path], [model])
    if os.path.lexists(path) and not force:
        raise InputError(
            "this file exists; name another with -o, or replace it with --force", Span(str(path))
        )
    write_text(path, skeleton(loaded))
    words = ["rpoo", "test", str(model), "--adapter", f"{path}:{class_name_for(loaded)}"]
    for name, values in (("-D", reading.defines), ("--environment", reading.environment)):
        words += [word for value in values or () for word in (name, value)]
    print_result(f"Wrote {path}. Fill in its methods, and run:\n  {shlex.join(words)}", as_json=False)


def run(
    suite: Annotated[Path, file_argument("F.json", "A suite from `rpoo suite`.")],
    *,
    testing: groups.Testing,
    jobs: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="Run this many systems at once.")
    ] = 1,
    retries: Annotated[
        int, typer.Option(min=0, metavar="N", help="Try an inconclusive case again, this often.")
    ] = defaults.RETRIES,
    cases: Annotated[
        list[str] | None, typer.Option("--case", metavar="NAME", help="Run only the cases named so.")
    ] = None,
    require_current: Annotated[
        bool, flag("--require-current", "Refuse a suite whose model has changed, or is not found.")
    ] = False,
    latency: options.Latency = None,
    virtual_time: options.VirtualTime = False,
    cluster: groups.Cluster,
    reports: groups.Reports,
) -> None:
    """Run a suite's test cases, each on a fresh system."""
    timing: dict[str, Any] = {"latency": latency, "virtual_time": virtual_time}
    if cluster.journal is not None:
        check_outputs([cluster.journal, reports.junit, reports.html], [suite])
    if testing.replay is None:
        tests = partial(
            rpoo.run_suite,
            suite,
            testing.system,
            only=cases or None,
            require_current=require_current,
            jobs=jobs,
            retries=retries,
            **testing.keywords,
            **vars(cluster),
            **timing,
        )
    elif cases:
        raise InputError("--replay runs a trace in place of the cases, so it does not go with --case")
    elif cluster.scheduler is not None or cluster.journal is not None:
        raise InputError("--replay runs one trace, so it does not go with --scheduler or --journal")
    else:
        loaded = rpoo.load_suite(suite)
        if require_current:
            from rpoo.api.suites import open_current

            open_current(loaded, require_current=True)
        tests = partial(
            rpoo.replay, loaded, testing.system, testing.replay, retries=retries, **testing.judging, **timing
        )
    reports.finish(tests)


def _if_given(context: typer.Context, steps: int) -> int | None:
    source = context.get_parameter_source("steps")
    return None if source and source.name == "DEFAULT" else steps


def test(
    spec: options.SpecFile,
    *,
    testing: groups.Testing,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            callback=_if_given,
            help="Stop after this many messages and LOCKs. The default holds only without --seconds.",
        ),
    ] = defaults.STEPS,
    seconds: Annotated[
        float | None,
        typer.Option(
            metavar="S",
            callback=groups.above_zero,
            help=f"Stop after this long; {defaults.SECONDS:g} for a timed model in real time.",
        ),
    ] = None,
    controls: groups.Controls,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="The same seed gives the same inputs.")
    ] = None,
    uioco: Annotated[bool, flag("--uioco", "Send only inputs that all the possible states take.")] = False,
    no_overlap: Annotated[
        bool, flag("--no-overlap", "Send no request while one on another connection is open.")
    ] = False,
    following: groups.Following,
    reports: groups.Reports,
) -> None:
    """Make a test up while the system runs, straight from the specification."""
    reading = following.keywords
    if testing.replay is None:
        tests = partial(
            rpoo.run_online,
            spec,
            testing.system,
            steps=steps,
            seconds=seconds,
            seed=seed,
            overlap=not no_overlap,
            uioco=uioco,
            **controls.keywords,
            **testing.keywords,
            **reading,
        )
    elif reading.pop("purpose") is not None or seed is not None:
        raise InputError("--replay sends a trace's inputs, so it does not go with --purpose or --seed")
    elif option := controls.first_given:
        raise InputError(f"--replay sends a trace's inputs, so it does not go with {option}")
    else:
        tests = partial(
            rpoo.replay, spec, testing.system, testing.replay, uioco=uioco, **testing.judging, **reading
        )
    reports.finish(tests)


def judge(
    spec: options.SpecFile,
    log: Annotated[Path, file_argument("LOG", "A .trace, or JSON lines.")],
    following: groups.Following,
    ioco: options.Ioco = False,
    as_json: options.Json = False,
) -> None:
    """Give a verdict on a recorded log."""
    result = rpoo.judge(spec, log, ioco=ioco, **following.keywords)
    show(result, as_json)
    exit_with(result.verdict)
