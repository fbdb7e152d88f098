"""`rpoo test`."""

from __future__ import annotations

import random
from pathlib import Path
from typing import Annotated

import typer

from rpoo._errors import InputError
from rpoo._report import note
from rpoo.cli import live_options, options, reporting, system_options
from rpoo.execution.patience import DEFAULT_TIMEOUT


def test(
    spec: options.SpecFile,
    sut: system_options.Sut = None,
    tcp: system_options.Tcp = None,
    adapter: system_options.Adapter = None,
    json_lines: system_options.JsonLines = False,
    steps: Annotated[
        int, typer.Option("--steps", min=1, metavar="N", help="Stop after this many messages and LOCKs.")
    ] = 1000,
    seed: Annotated[
        int | None, typer.Option("--seed", metavar="S", help="The same seed gives the same inputs.")
    ] = None,
    timeout: system_options.Timeout = DEFAULT_TIMEOUT,
    purpose: live_options.Purpose = None,
    uioco: Annotated[
        bool, typer.Option("--uioco", help="Send only inputs that all the possible states take.")
    ] = False,
    replay: Annotated[
        Path | None,
        typer.Option("--replay", metavar="F.trace", help="Send the inputs of a saved trace.", readable=False),
    ] = None,
    shrink_seconds: Annotated[
        float,
        typer.Option("--shrink-seconds", min=0, metavar="SECONDS", help="Time for shrinking a failure."),
    ] = 30,
    failures: Annotated[
        Path, typer.Option("--failures", metavar="FOLDER", help="Save a failing trace here.", readable=False)
    ] = Path("rpoo-failures"),
    io: options.Io = None,
    hide: options.Hide = None,
    rename: options.Rename = None,
    defines: options.Defines = None,
    environment: options.Environment = None,
    max_states: live_options.MaxStates = None,
    junit: reporting.Junit = None,
    html: reporting.Html = None,
    as_json: options.Json = False,
) -> None:
    """Make a test up while the system runs, straight from the specification."""
    from rpoo.execution.adapters.launchers import launcher
    from rpoo.execution.online import replay_online, run_online

    if replay is not None and (purpose is not None or seed is not None):
        raise InputError("--replay sends a trace's inputs, so it does not go with --purpose or --seed")
    oracle = live_options.oracle(
        spec, purpose, (io, hide, rename), defines, environment, max_states, uioco=uioco
    )
    system = launcher(command=sut, tcp=tcp, adapter=adapter, json_lines=json_lines)
    if replay is not None:
        report = replay_online(oracle, replay, system, timeout=timeout)
    else:
        seed = random.randrange(10**6) if seed is None else seed
        note(f"Using --seed {seed}")
        report = run_online(
            oracle,
            system,
            seed=seed,
            steps=steps,
            timeout=timeout,
            shrink_seconds=shrink_seconds,
            failures=failures,
        )
    reporting.finish(report, junit, html, as_json)
