"""All the commands. Each imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from rpoo._support.errors import InputError, LimitError, RpooError
from rpoo.cli import analysing, compiling, demo, generating, modelling, mutating, relating, starting, testing
from rpoo.cli.groups import flattened
from rpoo.cli.terminal import reporting

COMMANDS: list[Callable[..., None]] = [
    starting.init,
    modelling.check,
    modelling.format,
    modelling.simulate,
    modelling.studio,
    analysing.explore,
    analysing.verify,
    analysing.reduce,
    generating.purpose,
    generating.generate,
    generating.suite,
    generating.export,
    testing.adapter,
    testing.run,
    testing.test,
    testing.judge,
    relating.relate,
    generating.merge,
    analysing.conforms,
    mutating.mutate,
    mutating.compare,
    modelling.convert,
    modelling.draw,
    modelling.lsp,
    demo.demo,
    compiling.compile,
]
"""In the order of the help, which is that of the work."""


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rpoo {version('rpoo')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Generate tests from object-oriented Petri nets."""


def _application(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_options)
    named = [command for command in COMMANDS if command.__name__ in arguments[:1]]
    for command in named or COMMANDS:
        app.command()(flattened(command))
    return app


def run_command(arguments: Sequence[str]) -> int:
    """Gives the exit status."""
    try:
        with reporting():
            _application(arguments)(arguments, prog_name="rpoo")
    except SystemExit as ended:
        return int(ended.code or 0)
    except RpooError as error:
        print(error if isinstance(error, InputError) else f"rpoo: {error}", file=sys.stderr)
        return error.exit_status
    except MemoryError:
        print("rpoo: stopped: there is no more memory", file=sys.stderr)
        return LimitError.exit_status
    return 0
