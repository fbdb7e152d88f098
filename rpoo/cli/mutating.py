"""Commands that measure suites by mutants."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import rpoo
from rpoo._support.files import write_text
from rpoo.cli import groups, options
from rpoo.cli.options import file_argument, file_option, flag
from rpoo.cli.results import check_outputs, exit_with, print_result, show

_Subject = Annotated[
    Path, file_argument("MODEL", "A model (.rpoo), a machine (.dot) or a transition system (.aut).")
]


def mutate(
    model: _Subject,
    *,
    suite: Annotated[Path, file_option("--suite", "F.json", "The suite to measure.")],
    sample: options.Sample = None,
    seed: Annotated[int, typer.Option(metavar="S", help="For --sample.")] = 0,
    html: Annotated[Path | None, file_option("--html", "F.html", "Show the mutants on the source.")] = None,
    budget: options.Budget = None,
    uioco: Annotated[bool, flag("--uioco", "Judge by uioco, for a suite made with --uioco.")] = False,
    reading: groups.Directions,
    campaign: groups.Campaign,
    max_memory: options.MaxMemory = None,
    as_json: options.Json = False,
) -> None:
    """Measure a suite by the mutants of its model that it kills."""
    check_outputs([campaign.journal, html], [model, suite, reading.io])
    shared = reading.keywords | vars(campaign)
    result = rpoo.mutate(
        model, suite, sample=sample, seed=seed, budget=budget, uioco=uioco, max_memory=max_memory, **shared
    )
    if html is not None:
        result.write_html(html)
    show(result, as_json)
    exit_with(result.verdict)


def compare(
    model: _Subject,
    *,
    strategies: Annotated[
        list[str] | None,
        typer.Option("--strategy", metavar="NAME", help="A strategy or criterion, or several joined by +."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Use the seeds 0 to N-1.")] = 5,
    cases: Annotated[int, typer.Option(min=1, metavar="N", help="For random and dissimilar paths.")] = 10,
    extra_states: options.ExtraStates = None,
    sample: options.Sample = None,
    csv: Annotated[Path | None, file_option("--csv", "F.csv", "Write a row for each seed.")] = None,
    plot: Annotated[Path | None, file_option("--plot", "F.svg", "Write a plot.")] = None,
    budget: options.Budget = None,
    uioco: Annotated[bool, flag("--uioco", "Make the suites, and judge, by uioco.")] = False,
    reading: groups.Directions,
    campaign: groups.Campaign,
    max_memory: options.MaxMemory = None,
    as_json: options.Json = False,
) -> None:
    """Compare the ways to select tests by coverage, mutation score and cost."""
    from rpoo.api.mutating import open_subject
    from rpoo.campaigns.campaign import Campaign
    from rpoo.mutation import comparing, plots

    check_outputs([campaign.journal, csv, plot], [model, reading.io])
    if plot is not None:
        plots.check_plot(plot)
    comparison = comparing.compare(
        open_subject(model, reading.keywords, uioco),
        strategies,
        seeds=seeds,
        cases=cases,
        extra_states=extra_states,
        sample=sample,
        budget=budget,
        campaign=Campaign(**vars(campaign), task_gigabytes=max_memory),
    )
    if csv is not None:
        write_text(csv, comparison.csv())
    if plot is not None:
        plots.write_plot(comparison, plot)
    print_result(str(comparison), as_json, **(comparison.fields() if as_json else {}))
    raise typer.Exit(comparison.exit_status)
