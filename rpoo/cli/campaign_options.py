"""The options of the commands that run a campaign."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

TASK_SECONDS = 600

Jobs = Annotated[
    int | None,
    typer.Option("--jobs", min=1, max=256, metavar="N", help="Local processes; by default one a core."),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]
Journal = Annotated[
    Path | None,
    typer.Option(
        "--journal", metavar="F.jsonl", help="Save results as they arrive, and resume.", readable=False
    ),
]
TaskSeconds = Annotated[
    float, typer.Option("--task-seconds", metavar="SECONDS", help="Give up a task that takes longer.")
]
