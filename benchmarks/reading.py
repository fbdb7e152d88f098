"""Writing and reading `.aut` files."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Goal, Row, median, require


def rows(scratch: Path) -> Iterator[Row]:
    file = scratch / "ring.aut"
    writing = median([*RPOO, "explore", "models/ring.rpoo", "-DN=8", "-o", file, "--json"])
    reading = median([*RPOO, "explore", file, "--json"])
    require(reading.output, writing.output)
    transitions = json.loads(reading.output)["transitions"]
    size = f"{transitions:,} transitions, {file.stat().st_size / 1e6:,.0f} MB"
    for work, cost in {"Exploring `ring` N=8 and writing it": writing, "Reading it": reading}.items():
        goal = Goal("million transitions a second", transitions / cost.seconds / 1e6, 5)
        yield Row(f"{work}: {size}", str(cost), "", [goal])
