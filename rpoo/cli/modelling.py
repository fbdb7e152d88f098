"""Commands for writing a model: check it, play it, draw it and convert it."""

from __future__ import annotations

import random
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import rpoo
from rpoo._support.errors import Diagnostic, InputError, span_fields
from rpoo._support.files import check_destination
from rpoo._support.progress import note
from rpoo._support.wording import counted
from rpoo.cli import groups, options
from rpoo.cli.options import Dialect, file_argument, file_option, flag
from rpoo.cli.results import print_counts, print_result
from rpoo.cli.terminal import printing

_FORMS = {".pnml": "net", ".xml": "net", ".rpoo": "model", ".aut": "graph"}
_BECOMES = {"net": "model", "model": "net", "graph": "graph"}


def check(
    model: options.ModelFile,
    reading: groups.Model,
    as_json: options.Json = False,
) -> None:
    """Report a model's errors and warnings, without running it."""
    try:
        opened = rpoo.load_model(model, **reading.keywords)
        warnings = list(opened.warnings)
        if opened.properties:
            from rpoo.verification.language.properties import read_properties

            warnings += read_properties(opened).warnings
    except InputError as error:
        if as_json:
            _print_diagnostics("", error.diagnostics, as_json)
        raise
    _print_diagnostics(f"{model}: no errors, {counted(len(warnings), 'warning')}", warnings, as_json)


def _print_diagnostics(text: str, diagnostics: Sequence[Diagnostic], as_json: bool) -> None:
    found: dict[str, list[object]] = {"error": [], "warning": []}
    for each in diagnostics:
        found[each.severity].append({**span_fields(each.span), "message": each.message})
    print_result(text, as_json, errors=found["error"], warnings=found["warning"])


def format(
    files: Annotated[list[Path], file_argument("FILE...", "Models (.rpoo) and purposes (.purpose).")],
    only_check: Annotated[bool, flag("--check", "Write nothing, and exit 1 if a file would change.")] = False,
    as_json: options.Json = False,
) -> None:
    """Give models and purposes the standard layout, in place."""
    from rpoo.editor.formatting import format_file

    changed: list[Path] = []
    errors: list[Diagnostic] = []
    for file in dict.fromkeys(files):
        try:
            if format_file(file, write=not only_check):
                changed.append(file)
        except InputError as error:
            errors += error.diagnostics
    outcome = "would change" if only_check else "changed"
    lines = [*(f"{file}: {outcome}" for file in changed), f"{counted(len(changed), 'file')} {outcome}"]
    print_result("\n".join(lines), as_json, changed=changed)
    if errors:
        raise InputError(errors)
    if only_check and changed:
        raise typer.Exit(1)


def simulate(
    model_file: options.ModelFile,
    *,
    script: Annotated[Path | None, file_option("--script", "F.scenario", "Play this scenario first.")] = None,
    steps: Annotated[
        int | None, typer.Option("--random", min=0, metavar="STEPS", help="Then fire events at random.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option("--seed", metavar="S", help="The same seed gives the same run.")
    ] = None,
    interactive: Annotated[bool, flag("--interactive", "Go on by hand after --script or --random.")] = False,
    objects_only: Annotated[
        bool, flag("--objects-only", "Leave out the nets: make up events on objects and links.")
    ] = False,
    save: Annotated[Path | None, file_option("--save", "F.scenario", "Write the run at the end.")] = None,
    reading: groups.Model,
    as_json: options.Json = False,
) -> None:
    """Play a model: by hand, at random, or from a scenario."""
    from rpoo.language.loader import load_model, open_model
    from rpoo.simulator.console import Console
    from rpoo.simulator.replay import play, walk
    from rpoo.simulator.scenario import load_scenario, scenario_lines, write_scenario
    from rpoo.simulator.showing import summary
    from rpoo.simulator.stepping import Run

    interactive = interactive or (script is None and steps is None)
    script_lines, marked = load_scenario(script) if script else ([], False)
    objects_only = objects_only or marked
    if interactive and as_json:
        raise InputError("--json needs --script or --random, and no --interactive")
    if objects_only and steps is not None:
        raise InputError("--random needs the nets, which an objects-only run leaves out")
    check_destination(save, [model_file])  # Not the script: a run may extend it.
    # A model's warnings are about its nets, which need not be ready for an objects-only run.
    read_model = load_model if objects_only else open_model
    model = read_model(model_file, **reading.keywords)
    if seed is None and steps is not None:
        seed = random.randrange(10**6)
        note(f"Using --seed {seed}")
    run, chance = Run(model, objects_only=objects_only), random.Random(seed)
    play(run, script_lines)
    walk(run, steps or 0, chance)
    if interactive:
        with printing():
            status = Console(run, chance, save).converse()
        raise typer.Exit(status)
    deadlock = run.is_deadlocked()
    if save:
        write_scenario(save, run.lines, objects_only=objects_only)
    lines = [] if save else scenario_lines(run.lines, objects_only=objects_only)
    print_result(
        "\n".join([*lines, f"// {summary(run, deadlock, save)}"]),
        as_json,
        events=list(map(str, run.labels)),
        deadlock=deadlock,
        configurations=len(run.configurations),
        objects_only=objects_only,
        seed=seed,
    )


def studio(
    model: options.ModelFile,
    *,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", help="By default, any free port.", show_default=False),
    ] = 0,
    no_browser: Annotated[bool, flag("--no-browser", "Only print the address.")] = False,
    reading: groups.Model,
    system: groups.StudioSystem,
) -> None:
    """Play a model in the browser, and click from a scenario to test cases and verdicts."""
    from rpoo.studio.project import Project
    from rpoo.studio.server import serve

    project = Project(model, **reading.keywords, system=system.words)
    serve(project, port, open_browser=not no_browser)


def lsp() -> None:
    """Serve an editor, with the Language Server Protocol on standard input and output."""
    if find_spec("pygls") is None:
        raise InputError("the language server needs pygls: pip install 'rpoo[editor]'")
    from rpoo.editor.server import serve

    serve()


def convert(
    source: Annotated[
        Path, file_argument("IN", "A net (.pnml), a plain model (.rpoo) or a test graph (.aut).")
    ],
    output: Annotated[Path, file_option("-o --output", "OUT", "Its suffix tells the form.")],
    dialect: Annotated[
        Dialect | None, typer.Option(help="Whose spelling a test graph is written in; by default tgv.")
    ] = None,
    io: options.Io = None,
    for_tool: options.ForTool = None,
    defines: options.Defines = None,
    as_json: options.Json = False,
) -> None:
    """Turn a PNML net into a model or back, or respell a test graph."""
    from rpoo.api import converting

    form = _FORMS.get(source.suffix.lower())
    if form is None or _FORMS.get(output.suffix.lower()) != _BECOMES[form]:
        raise InputError(
            f"cannot convert `{source.name}` to `{output.name}`: the conversions are .pnml to .rpoo, "
            ".rpoo to .pnml, and a test graph's .aut to .aut; for a state space, use `rpoo explore -o`"
        )
    if (dialect or io) and form != "graph":
        raise InputError("--dialect and --io are for test graphs")
    if for_tool and form != "graph":
        raise InputError("--for is for .aut files")
    if defines and form != "model":
        raise InputError("-D is for models")
    size: converting.NetSize | converting.GraphSize
    if form == "net":
        from rpoo.editor.formatting import formatted

        size = converting.pnml_to_model(source, output, formatted)
    elif form == "model":
        size = converting.model_to_pnml(rpoo.load_model(source, constants=options.constants(defines)), output)
    elif for_tool and not (dialect or io):
        size = converting.respell_labels(source, output, for_tool)
    else:
        size = converting.respell_test_graph(source, output, dialect or "tgv", io, for_tool)
    print_counts(as_json, **size._asdict())


def draw(
    file: Annotated[
        Path,
        file_argument(
            "FILE", "A model (.rpoo), a net (.pnml), a purpose (.purpose), or a .dot or .aut file."
        ),
    ],
    *,
    output: Annotated[
        Path | None, file_option("-o --output", "F", "F.svg, F.png or F.dot; else DOT is printed.")
    ] = None,
    class_name: Annotated[
        str | None, typer.Option("--class", metavar="CLASS", help="Draw this class's net.")
    ] = None,
    configuration: Annotated[bool, flag("--configuration", "Draw the initial configuration.")] = False,
    script: Annotated[
        Path | None, file_option("--script", "F.scenario", "Draw the configuration after it.")
    ] = None,
    states: Annotated[bool, flag("--states", "Draw the state space.")] = False,
    around: Annotated[
        str | None,
        typer.Option("--around", metavar="NODE", help="The centre: a state's number, a verdict or a name."),
    ] = None,
    size: Annotated[int, typer.Option("--size", metavar="N", help="Draw at most this many nodes.")] = 40,
    reading: groups.Directions,
    max_states: options.MaxStates = None,
    max_memory: options.MaxMemory = None,
) -> None:
    """Draw classes, a net, a configuration, a state space, a purpose or a test graph."""
    from rpoo._support.limits import Limits
    from rpoo.drawing.cutting import Window
    from rpoo.drawing.rendering import renderer_for, write_picture
    from rpoo.drawing.subjects import draw_file

    check_destination(output, [file, script, reading.io])
    if output is not None:
        renderer_for(output)
    picture = draw_file(
        file,
        Window(around, size),
        class_name=class_name,
        configuration=configuration,
        script=script,
        states=states,
        limits=Limits(max_states, max_memory),
        **reading.keywords,
    )
    for omission in picture.omissions:
        note(omission)
    if output is None:
        print_result(picture.dot.rstrip("\n"), as_json=False)
    else:
        write_picture(picture, output)
