"""Commands that make purposes, test graphs and suites."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rpoo
from rpoo._support.errors import InputError, NoTestError, Span
from rpoo._support.files import check_destination, write_text
from rpoo._support.wording import counted
from rpoo.api.options import Cover, LimitOptions, Strategy
from rpoo.cli import groups, options
from rpoo.cli.options import Dialect, file_argument, file_option, flag
from rpoo.cli.results import check_outputs, exit_with, print_counts, print_result, show
from rpoo.suites.criteria.table import CriterionName
from rpoo.suites.suite import DEFAULT_OBSERVATIONS

Format = Literal["aut", "listing", "mermaid", "plantuml", "pytest"]


def _patterns(is_wanted: bool) -> None:
    if is_wanted:
        from rpoo.purposes.imports import described_patterns

        print_result(described_patterns(), False)
        raise typer.Exit


def purpose(
    model: options.ModelFile,
    scenario: Annotated[
        Path, file_argument("F.scenario", "A saved simulation, or a .purpose file for -o F.aut.")
    ],
    *,
    patterns: Annotated[
        bool,
        typer.Option(
            "--patterns", metavar="", help="List the test patterns.", is_eager=True, callback=_patterns
        ),
    ] = False,
    output: Annotated[Path | None, file_option("-o --output", "F", "Write F.purpose or F.aut.")] = None,
    objects_only: Annotated[
        bool, flag("--objects-only", "The scenario follows the object-level rules alone.")
    ] = False,
    objects: Annotated[
        list[str] | None,
        typer.Option("--object", metavar="NAME", help="Keep the actions that concern this object or class."),
    ] = None,
    messages: Annotated[
        list[str] | None,
        typer.Option("--message", metavar="NAME", help="Keep the sends and receives of this message."),
    ] = None,
    open_arguments: Annotated[bool, flag("--open-arguments", "Accept any arguments.")] = False,
    open_objects: Annotated[bool, flag("--open-objects", "Accept any object of the same class.")] = False,
    same_objects: Annotated[
        bool, flag("--same-objects", "Accept any object of the same class, but the same one throughout.")
    ] = False,
    avoid: Annotated[
        list[str] | None,
        typer.Option("--avoid", metavar="EVENT", help="Refuse the runs that have this event."),
    ] = None,
    reading: groups.Model,
    as_json: options.Json = False,
) -> None:
    """Make a test purpose from a scenario: its events in order, with anything in between."""
    from rpoo.purposes.recording import Recording
    from rpoo.purposes.writing import form_of, readable_text, save_as_aut

    if output:
        form_of(output)
        check_destination(output, [model, scenario])  # Before the model is read, which may take long.
    if scenario.suffix.lower() == ".purpose":
        if any([objects_only, objects, messages, open_arguments, open_objects, same_objects, avoid]):
            raise InputError("these options are for a scenario, and this is a purpose", Span(str(scenario)))
        states = save_as_aut(scenario, rpoo.load_model(model, **reading.keywords), output)
        print_result(f"{output}: {counted(states, 'state')}", as_json, states=states)
        return
    made = rpoo.make_purpose(
        rpoo.load_model(model, **reading.keywords),
        scenario,
        output=output,
        objects_only=objects_only,
        objects=objects or (),
        messages=messages or (),
        open_arguments=open_arguments,
        open_objects=open_objects,
        same_objects=same_objects,
        avoid=avoid or (),
    )
    assert isinstance(made, Recording)
    text, steps = readable_text(made), len(made.steps)
    summary = f"{output}: {counted(steps, 'step')}" if output else text.removesuffix("\n")
    print_result(summary, as_json, steps=steps, objects_only=not made.apart, purpose=text)


def generate(
    spec: options.SpecFile,
    purpose: Annotated[Path, file_argument("PURPOSE", "A test purpose (.purpose or .aut).")],
    *,
    output: Annotated[Path | None, file_option("-o --output", "F.aut", "Write the graph here.")] = None,
    first: Annotated[bool, flag("--first", "Stop at the first test case.")] = False,
    atomic: options.Atomic = False,
    dialect: Annotated[options.Dialect, typer.Option(help="Whose spelling the graph is written in.")] = "tgv",
    for_tool: options.ForTool = None,
    search: groups.Search,
    as_json: options.Json = False,
) -> None:
    """Make the complete test graph of a specification for a purpose."""
    from rpoo.formats.aut.writer import write_aut

    check_destination(output, [spec, purpose, *search.files])
    try:
        graph = rpoo.generate(spec, purpose, first=first, atomic=atomic, **search.keywords)
    except NoTestError:
        if as_json:
            print_counts(as_json, states=0, transitions=0)
        raise
    written = graph.spelled(dialect)
    if output is not None:
        write_aut(written, output, for_tool)
    print_counts(as_json, graph._sampled, states=written.states, transitions=written.transitions)


def suite(
    spec: Annotated[Path | None, file_argument("SPEC", options.SPEC_HELP)] = None,
    *,
    update: Annotated[
        Path | None, file_option("--update", "F.json", "Bring this suite up to date. SPEC may be left out.")
    ] = None,
    purpose: Annotated[
        Path | None, file_option("--purpose", "P", "A test purpose (.purpose or .aut).")
    ] = None,
    output: Annotated[Path | None, file_option("-o --output", "F.json", "Write the suite here.")] = None,
    cover: Annotated[
        Cover | None,
        typer.Option(help="By default edges and timers, or with a purpose responses."),
    ] = None,
    extra_states: options.ExtraStates = None,
    strategy: Annotated[Strategy | None, typer.Option(help="Pick such paths instead of tours.")] = None,
    cases: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many paths to pick.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="For random and dissimilar paths.")] = 0,
    first: Annotated[bool, flag("--first", "Stop at the purpose's first test case.")] = False,
    uioco: Annotated[bool, flag("--uioco", "Send only inputs that every possible state takes.")] = False,
    minimise: Annotated[bool, flag("--minimise", "Drop the cases that add nothing.")] = False,
    observe: Annotated[
        int,
        typer.Option(min=1, max=10_000, metavar="N", help="After its goal, a case sees LOCK or N outputs."),
    ] = DEFAULT_OBSERVATIONS,
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Plan at most N steps in a case.")
    ] = None,
    format_version: Annotated[
        int, typer.Option(min=1, max=3, metavar="N", help="1 writes the suite as release 0.1.0 did.")
    ] = 3,
    budget: options.Budget = None,
    atomic: options.Atomic = False,
    search: groups.Search,
    campaign: groups.Campaign,
    as_json: options.Json = False,
) -> None:
    """Select test cases, with or without a purpose."""
    output = output or update
    check_outputs([campaign.journal, output], [spec, purpose, *search.files])
    chosen: dict[str, Any] = {
        "cover": cover,
        "extra_states": extra_states,
        "strategy": strategy,
        "cases": cases,
        "seed": seed,
        "first": first,
        "uioco": uioco,
        "minimise": minimise,
        "observe": observe,
        "max_steps": max_steps,
        "format_version": format_version,
        "budget": budget,
        "atomic": atomic,
        **search.keywords,
    }
    try:
        if update:
            check_destination(campaign.journal, [update])
            selected = rpoo.update_suite(update, spec, purpose=purpose, **_limits(chosen), **vars(campaign))
        elif spec:
            selected = rpoo.select_suite(spec, purpose=purpose, **chosen, **vars(campaign))
        else:
            raise InputError("name a specification, or a suite with --update")
    except NoTestError:
        if as_json:
            print_counts(as_json, cases=0, steps=0)
        raise
    if output is not None:
        selected.save(output)
    show(selected, as_json)


def _limits(chosen: dict[str, Any]) -> dict[str, Any]:
    """An update takes no other of the options."""
    defaults = {"observe": DEFAULT_OBSERVATIONS, "format_version": 3}
    for name, value in chosen.items():
        if value and value != defaults.get(name) and name not in LimitOptions.__annotations__:
            option = "-D" if name == "constants" else f"--{name.replace('_', '-')}"
            raise InputError(f"--update reuses the suite's own options, so it does not go with {option}")
    return {name: chosen[name] for name in LimitOptions.__annotations__}


def merge(
    spec: options.SpecFile,
    recordings: Annotated[
        list[Path], file_argument("RECORDING...", "Files (.trace or JSON lines), or folders of them.")
    ],
    *,
    output: Annotated[Path | None, file_option("-o --output", "F.json", "Write the suite here.")] = None,
    cover: Annotated[CriterionName, typer.Option(help="What to measure.")] = "edges",
    uioco: Annotated[
        bool, flag("--uioco", "End a recording at an input that only some possible states take.")
    ] = False,
    latency: options.Latency = None,
    virtual_time: options.VirtualTime = False,
    format_version: options.FormatVersion = 2,
    search: groups.Search,
    as_json: options.Json = False,
) -> None:
    """Make one suite of many recordings."""
    from rpoo.api.opening import open_specification, search_limits
    from rpoo.execution.logs.merged import merged_fields, merged_text
    from rpoo.execution.logs.merging import merge_recordings
    from rpoo.execution.logs.recordings import SUFFIXES
    from rpoo.suites.file.storing import write_suite

    check_destination(output, [spec, *search.files, *recordings])
    if output is not None and output.suffix.lower() in SUFFIXES:
        raise InputError("a suite may not take the place of a recording; use .json", Span(str(output)))
    specification, limits = open_specification(spec, search.keywords), search_limits(search.keywords)
    merged = merge_recordings(
        specification,
        recordings,
        cover=cover,
        uioco=uioco,
        format_version=format_version,
        latency=latency,
        virtual_time=virtual_time,
        **limits,
    )
    if output is not None and merged.suite is not None:
        write_suite(merged.suite, output)
    print_result(merged_text(merged), as_json, **(merged_fields(merged) if as_json else {}))
    exit_with(merged.verdict)


def export(
    suite_file: Annotated[Path, file_argument("SUITE", "A suite (.json) from `rpoo suite`.")],
    form: Annotated[Format, typer.Option("--format", help="What to write.")] = "listing",
    case: Annotated[str | None, typer.Option(metavar="NAME", help="Export only this case.")] = None,
    output: Annotated[
        Path | None,
        file_option(
            "-o --output", "PATH", "A file; or a folder, for all the cases as aut, mermaid or plantuml."
        ),
    ] = None,
    dialect: Annotated[
        Dialect | None, typer.Option(help="The spelling of aut files; by default, tgv.")
    ] = None,
) -> None:
    """Write a suite's cases as graphs, listings, sequence diagrams or a pytest file."""
    from rpoo.suites.export import forms
    from rpoo.suites.file.storing import read_suite

    if dialect and form != "aut":
        raise InputError("--dialect goes with `--format aut` only")
    spelling = dialect or "tgv"
    suite = read_suite(suite_file)
    if case is not None:
        suite = forms.only_case(suite, case)
    if output is None:
        print_result(forms.exported(suite, form, spelling).removesuffix("\n"), as_json=False)
        return
    is_new_folder = case is None and not output.suffix and str(output) != "-"
    if form in forms.SUFFIXES and (output.is_dir() or is_new_folder):
        forms.export_to_folder(suite, form, output, spelling)
    else:
        check_destination(output, [suite_file])
        write_text(output, forms.exported(suite, form, spelling))
    print_result(f"{output}: {counted(len(suite.cases), 'case')}", as_json=False)
