"""Times whole processes."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
RPOO = (sys.executable, "-m", "rpoo")

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Row(NamedTuple):
    work: str
    ours: str
    beside: str = ""


def measure(command: Command, folder: Path = ROOT, **environment: str) -> Cost:
    """Wall time and peak resident memory of one run, which must succeed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=errors, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} ended with {process.returncode}:\n{errors.read()}")
        return Cost(seconds, usage.ru_maxrss * 1024 / 10**6, output.read())


def median(command: Command, folder: Path = ROOT, runs: int = 3) -> Cost:
    costs = [measure(command, folder) for _ in range(runs)]
    seconds, megabytes = statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs)
    return Cost(seconds, megabytes, costs[0].output)


def require(found: object, expected: object) -> None:
    """A time counts only for the right answer."""
    if found != expected:
        raise SystemExit(f"expected {expected}, and found {found}")
