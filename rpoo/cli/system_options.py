"""The options of every command that starts a system under test."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from rpoo.cli.options import flag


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
JsonLines = Annotated[bool, flag("--json-lines", "The lines are JSON objects, not labels.")]
Timeout = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", callback=_above_zero, help="Silence this long is LOCK."),
]
Replay = Annotated[
    Path | None,
    typer.Option("--replay", metavar="F.trace", help="Send a saved trace's inputs instead.", readable=False),
]
ShrinkSeconds = Annotated[
    float, typer.Option("--shrink-seconds", min=0, metavar="SECONDS", help="Time for shrinking all failures.")
]
Failures = Annotated[
    Path, typer.Option("--failures", metavar="FOLDER", help="Save failing traces here.", readable=False)
]
