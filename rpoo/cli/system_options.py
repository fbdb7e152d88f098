"""The options that name the system under test, for every command that starts one."""

from __future__ import annotations

import math
from typing import Annotated

import typer


def _above_zero(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise typer.BadParameter("it must be a number of seconds above 0")
    return seconds


Sut = Annotated[
    str | None,
    typer.Option("--sut", metavar="COMMAND", help="A program that reads and writes one message a line."),
]
Tcp = Annotated[
    str | None, typer.Option("--tcp", metavar="HOST:PORT", help="A server that speaks the same lines.")
]
Adapter = Annotated[
    str | None,
    typer.Option("--adapter", metavar="FILE.py:CLASS", help="A Python class with reset, send and receive."),
]
JsonLines = Annotated[bool, typer.Option("--json-lines", help="The lines are JSON objects, not labels.")]
Timeout = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", callback=_above_zero, help="Silence this long is LOCK."),
]
