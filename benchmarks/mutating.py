"""Mutants of the conference model against the suite that covers its edges."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measuring import ROOT, RPOO, Cost, Goal, Row, measure, require

MODEL = "models/conference.rpoo"
MUTANTS = 200


def rows(scratch: Path) -> Iterator[Row]:
    suite = str(scratch / "suite.json")
    measure([*RPOO, "suite", MODEL, "-o", suite])
    command = [*RPOO, "mutate", MODEL, "--suite", suite, "--sample", str(MUTANTS), "--jobs", "2", "--json"]
    cost = _with_workers(command, scratch / "result.json")
    found = json.loads(cost.output)
    counts = {key: found[key] for key in ("killed", "conforming", "alive", "undecided")}
    require(sum(counts.values()), MUTANTS)
    yield Row(
        f"`mutate` on {MUTANTS} mutants of `conference`, in two processes",
        str(cost),
        ", ".join(f"{count} {key}" for key, count in counts.items()),
        [Goal("seconds", cost.seconds, 60, at_most=True), Goal("GB", cost.megabytes / 1000, 2, at_most=True)],
    )


def _with_workers(command: list[str], result: Path) -> Cost:
    """The memory is that of all its processes together. Its exit status tells of the mutants."""
    started, peak = time.perf_counter(), 0
    with (
        result.open("w") as output,
        psutil.Popen(command, cwd=ROOT, stdout=output, stderr=subprocess.DEVNULL) as run,
    ):
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [run, *run.children(recursive=True)]))
            time.sleep(0.2)
    if not result.stat().st_size:
        raise SystemExit(f"{command} ended with {run.returncode}")
    return Cost(time.perf_counter() - started, peak / 10**6, result.read_text())
