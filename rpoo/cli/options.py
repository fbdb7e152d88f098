"""Arguments and single options that several commands share."""

from __future__ import annotations

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rpoo._support.errors import InputError
from rpoo.api.options import Tool, View


def flag(name: str, text: str) -> Any:
    """An option that takes no value. Without the empty metavar, the help would show `<bool>` as one."""
    return typer.Option(name, metavar="", help=text)


def file_argument(metavar: str, text: str) -> Any:
    """Typer does not check that it is readable: the reader has a better message."""
    return typer.Argument(metavar=metavar, help=text, readable=False)


def file_option(names: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(*names.split(), metavar=metavar, help=text, readable=False, **more)


def _tick_seconds(text: str) -> Decimal:
    from rpoo.messages.waits import milliseconds_in, seconds_of

    try:
        return seconds_of(milliseconds_in(text))
    except InputError:
        raise typer.BadParameter("it must be whole milliseconds above 0, as in 0.5 or 500ms") from None


Dialect = Literal["tgv", "testor"]

ModelFile = Annotated[Path, file_argument("MODEL", "A model (.rpoo).")]
SPEC_HELP = "A model (.rpoo), a net (.pnml), a machine (.dot) or a transition system (.aut)."
SpecFile = Annotated[Path, file_argument("SPEC", SPEC_HELP)]
Defines = Annotated[
    list[str] | None, typer.Option("-D", "--define", metavar="NAME=VALUE", help="Override a constant.")
]
Environment = Annotated[
    list[str] | None, typer.Option("--environment", metavar="CLASS", help="Hand a class to the tester.")
]
Io = Annotated[Path | None, typer.Option("--io", metavar="F.io", help="Which labels are inputs.")]
Silent = Annotated[
    list[str] | None, typer.Option(metavar="OUTPUT", help="This output of a machine means silence.")
]
ForTool = Annotated[Tool | None, typer.Option("--for", help="Spell the labels as this tool needs them.")]
Atomic = Annotated[bool, flag("--atomic", "Show a run of inputs, or of outputs, of one event as one label.")]
MaxStates = Annotated[
    int | None, typer.Option("--max-states", min=1, metavar="N", help="Stop beyond this many states.")
]
MaxMemory = Annotated[
    float | None, typer.Option("--max-memory", min=0.1, metavar="GB", help="Stop beyond this much memory.")
]
Tick = Annotated[
    Decimal | None,
    typer.Option(
        metavar="SECONDS", parser=_tick_seconds, help="The step of time; by default the longest that fits."
    ),
]
FormatVersion = Annotated[
    int, typer.Option(min=1, max=2, metavar="N", help="1 writes the suite as release 0.1.0 did.")
]
ExtraStates = Annotated[
    int | None,
    typer.Option(
        "--extra-states", min=0, metavar="K", help="For transfers: the system may have K more states."
    ),
]
Budget = Annotated[
    int | None,
    typer.Option(
        "--budget", min=1, metavar="N", help="States for each mutant; by default it scales with the model."
    ),
]
Sample = Annotated[int | None, typer.Option(min=1, metavar="N", help="Judge N mutants, picked at random.")]
ViewOption = Annotated[
    View, typer.Option(help="Whole events, or what crosses the system's boundary, with F.io beside F.aut.")
]
Json = Annotated[bool, flag("--json", "Print the result as one JSON object.")]
Ioco = Annotated[bool, flag("--ioco", "Fail a system that ignores an input which only some states take.")]


def constants(defines: list[str] | None) -> dict[str, str]:
    """The expression that `-D` gives to each name."""
    found = {}
    for define in defines or []:
        name, sign, expression = define.partition("=")
        if not (sign and name.strip()):
            raise InputError(f"-D takes NAME=VALUE, not `{define}`")
        found[name.strip()] = expression
    return found


Latency = Annotated[
    float | None,
    typer.Option(min=0, metavar="SECONDS", help="How late a message or a timer may be; 0.25 by default."),
]
VirtualTime = Annotated[bool, flag("--virtual-time", "Time passes only when the tester says WAIT.")]
