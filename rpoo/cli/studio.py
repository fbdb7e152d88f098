"""`rpoo studio`."""

from __future__ import annotations

from typing import Annotated

import typer

from rpoo.cli import options


def studio(
    model: options.ModelFile,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", help="By default, any free port.", show_default=False),
    ] = 0,
    no_browser: Annotated[bool, options.flag("--no-browser", "Only print the address.")] = False,
    defines: options.Defines = None,
    environment: options.Environment = None,
) -> None:
    """Play a model in the browser, and click from a scenario to test cases."""
    from rpoo.studio.project import Project
    from rpoo.studio.server import serve

    project = Project(model, options.constants(defines), environment or [])
    serve(project, port, open_browser=not no_browser)
