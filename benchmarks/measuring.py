"""Times whole processes."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
RPOO = (sys.executable, "-m", "rpoo")

_LONG_SECONDS = 10

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Goal(NamedTuple):
    name: str
    found: float
    target: float
    at_most: bool = False

    @property
    def margin(self) -> float:
        """At least 1 if the goal is met."""
        return self.target / self.found if self.at_most else self.found / self.target

    def __str__(self) -> str:
        bound = "at most" if self.at_most else "at least"
        outcome = "" if self.margin >= 1 else ", missed"
        return f"{self.name}: **{self.found:,.3g}** ({bound} {self.target:,g}{outcome})"


class Row(NamedTuple):
    work: str
    ours: str
    beside: str = ""
    goals: Sequence[Goal] = ()


def measure(command: Command, folder: Path = ROOT, *, status: int = 0, **environment: str) -> Cost:
    """Wall time and peak resident memory of one run, which must exit with `status`."""
    # A child of this process would report our own peak as its least, so GNU time stands between.
    started = time.perf_counter()
    timed = ["time", "--format", "\n%M", *command]
    environment = {
        **os.environ,
        "RPOO_COMPILE": "1",
        **environment,
    }  # So a small run compiles for a large one.
    run = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if run.returncode != status:
        raise SystemExit(f"{command} ended with {run.returncode}:\n{run.stderr}")
    return Cost(seconds, int(run.stderr.split()[-1]) * 1024 / 10**6, run.stdout)


def first_run(command: Command) -> Cost:
    """As just after installing, with an empty cache."""
    with TemporaryDirectory() as cache:
        return measure(command, NUMBA_CACHE_DIR=cache, RPOO_COMPILE="")


def median(command: Command, folder: Path = ROOT, runs: int = 3) -> Cost:
    """A long run varies little, and is not repeated."""
    costs = [measure(command, folder)]
    costs += [measure(command, folder) for _ in range(runs - 1) if costs[0].seconds < _LONG_SECONDS]
    seconds, megabytes = statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs)
    return Cost(seconds, megabytes, costs[0].output)


def require(found: object, expected: object) -> None:
    """A time counts only for the right answer."""
    if found != expected:
        raise SystemExit(f"expected {expected}, and found {found}")
