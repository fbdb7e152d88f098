"""The command for metamorphic relations."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import rpoo
from rpoo._support.errors import InputError
from rpoo.cli import groups, options
from rpoo.cli.options import file_argument
from rpoo.execution import defaults


def relate(
    spec: Annotated[Path, file_argument("MODEL|F.json", "A model with relations, or a suite of one.")],
    recordings: Annotated[
        list[Path] | None, file_argument("LOG", "Recordings, to be the only sources.")
    ] = None,
    *,
    testing: groups.Relating,
    relations: Annotated[
        list[str] | None, typer.Option("--relation", metavar="NAME", help="Run only the relations named so.")
    ] = None,
    sources: Annotated[
        int, typer.Option(min=1, metavar="N", help="With a model alone, make so many sources on line.")
    ] = defaults.SOURCES,
    steps: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most messages and LOCKs in each of those.")
    ] = defaults.SOURCE_STEPS,
    follow_ups: Annotated[
        int, typer.Option(min=1, metavar="N", help="Compare each source with so many, for each relation.")
    ] = defaults.FOLLOW_UPS,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same inputs.")] = 0,
    reading: groups.Model,
    latency: options.Latency = None,
    virtual_time: options.VirtualTime = False,
    reports: groups.Reports,
) -> None:
    """Check a model's relations: change a run's inputs, and compare the outputs of both runs."""
    keywords = testing.keywords | reading.keywords
    if keywords.pop("min_coverage") is not None:
        raise InputError("relations have no coverage, so they do not go with --min-coverage")
    reports.finish(
        partial(
            rpoo.relate,
            spec,
            testing.system,
            only=relations or None,
            recordings=recordings or (),
            replay=testing.replay,
            sources=sources,
            steps=steps,
            follow_ups=follow_ups,
            seed=seed,
            latency=latency,
            virtual_time=virtual_time,
            **keywords,
        )
    )
