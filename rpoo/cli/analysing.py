"""Commands that answer a question about a specification's whole state space."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rpoo
from rpoo._support.files import check_destination, make_folder
from rpoo._support.progress import note
from rpoo.api.options import Bisimulation, View
from rpoo.cli import groups, options
from rpoo.cli.options import file_argument, file_option, flag
from rpoo.cli.results import exit_with, print_counts, show

if TYPE_CHECKING:
    from rpoo.specification.specification import Specification


def explore(
    spec: options.SpecFile,
    *,
    output: Annotated[Path | None, file_option("-o --output", "F.aut", "Write the state space here.")] = None,
    for_tool: options.ForTool = None,
    view: options.ViewOption = "events",
    atomic: options.Atomic = False,
    search: groups.Search,
    as_json: options.Json = False,
) -> None:
    """Count a specification's states, or write its state space."""
    from rpoo.semantics.samples import sampled
    from rpoo.specification.exploring import count_space, whole_space

    opened, how = _to_explore(spec, output, view, atomic, search)
    found = (
        count_space(opened, **how) if output is None else whole_space(opened, output, tool=for_tool, **how)
    )
    counts = {"states": found.states, "transitions": found.transitions, "deadlocks": found.deadlocks}
    print_counts(as_json, sampled(opened.model), **counts)


def _to_explore(
    spec: Path, output: Path | None, view: View, atomic: bool, search: groups.Search
) -> tuple[Specification, dict[str, Any]]:
    """The API's counts and transition systems do not tell of samples, so these commands open the file."""
    from rpoo.api.exploring import open_to_explore
    from rpoo.api.opening import search_limits

    opened = open_to_explore(spec, output, view, {"atomic": atomic, **search.keywords})
    return opened, {"tester": view == "tester", **search_limits(search.keywords)}


def verify(
    spec: options.SpecFile,
    *,
    properties: Annotated[
        list[str] | None,
        typer.Option(
            "-p",
            "--property",
            metavar="FORMULA",
            help="Check only this formula, or the property or check of this name.",
        ),
    ] = None,
    proper_end: Annotated[
        str | None, typer.Option(metavar="CONDITION", help="Where this holds, a stop is no deadlock.")
    ] = None,
    save: Annotated[
        Path | None, file_option("--save", "DIR", "Write each counterexample and witness here.")
    ] = None,
    reduce: Annotated[
        bool | None,
        flag("--reduce/--no-reduce", "Skip orders of independent events from the start, or never."),
    ] = None,
    search: groups.Search,
    as_json: options.Json = False,
) -> None:
    """Look for deadlocks, livelocks and probable mistakes, and check invariants and CTL properties."""
    from rpoo.verification.language.properties import DEADLOCK_FREE

    if save:
        make_folder(save)
        check_destination(save / f"{DEADLOCK_FREE}.scenario")
    chosen = properties or ()
    result = rpoo.verify(spec, properties=chosen, proper_end=proper_end, reduce=reduce, **search.keywords)
    show(result, as_json)
    if save:
        if written := result.save(save):
            note(f"Saved {', '.join(map(str, written))}.")
        decided = [name for name, holds in result.checks.items() if holds is not None]
        if unshown := [name for name in decided if name not in result.scenarios]:
            note(f"No single path can show the result of {', '.join(unshown)}.")
    exit_with(result.verdict)


def reduce(
    spec: options.SpecFile,
    *,
    by: Annotated[
        Bisimulation, typer.Option(help="The bisimulation. Branching drops internal steps where it can.")
    ],
    output: Annotated[Path | None, file_option("-o --output", "F.aut", "Write the result here.")] = None,
    for_tool: options.ForTool = None,
    keep_livelocks: Annotated[
        bool, flag("--keep-livelocks", "Keep cycles of internal steps, and so quiescence.")
    ] = False,
    view: options.ViewOption = "events",
    atomic: options.Atomic = False,
    search: groups.Search,
    as_json: options.Json = False,
) -> None:
    """Find the smallest system that behaves as a specification does."""
    from rpoo.semantics.samples import sampled
    from rpoo.specification.exploring import reduced_space

    opened, how = _to_explore(spec, output, view, atomic, search)
    lts = reduced_space(opened, output, tool=for_tool, by=by, keep_livelocks=keep_livelocks, **how)
    print_counts(as_json, sampled(opened.model), states=lts.states, transitions=lts.transitions)


def conforms(
    implementation: Annotated[Path, file_argument("IMPLEMENTATION", "A specification, run as a system.")],
    spec: options.SpecFile,
    *,
    uioco: Annotated[
        bool, flag("--uioco", "Leave out the inputs that only some of SPEC's states take.")
    ] = False,
    save: Annotated[Path | None, file_option("--save", "F.trace", "Write the trace that breaks it.")] = None,
    search: groups.Search,
    as_json: options.Json = False,
) -> None:
    """Decide whether one specification passes all tests of another (ioco)."""
    check_destination(save, [implementation, spec, *search.files])
    result = rpoo.conforms(implementation, spec, uioco=uioco, **search.keywords)
    if save and result.verdict == "FAIL":
        result.save(save)
    show(result, as_json)
    exit_with(result.verdict)
