"""Writing and reading `.aut` files."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Goal, Row, measure, median, require


def rows(scratch: Path) -> Iterator[Row]:
    file, explore = scratch / "ring.aut", [*RPOO, "explore", "models/ring.rpoo", "--json"]
    measure([*explore, "-o", file])
    measure([*RPOO, "explore", file])
    counting, writings = median([*explore, "-DN=8"]), []
    for _ in range(3):
        file.unlink()  # Or the time to free the older file would count.
        writings.append(measure([*explore, "-DN=8", "-o", file]))
    writing, reading = sorted(writings)[1], median([*RPOO, "explore", file, "--json"])
    require(reading.output, writing.output)
    transitions = json.loads(reading.output)["transitions"]
    size = f"{transitions:,} transitions, {file.stat().st_size / 1e6:,.0f} MB"

    def rate(seconds: float) -> list[Goal]:
        return [Goal("million transitions a second", transitions / seconds / 1e6, 5)]

    beside = f"Counting alone, which the rate leaves out: {counting}"
    yield Row(f"Writing `ring` N=8: {size}", str(writing), beside, rate(writing.seconds - counting.seconds))
    yield Row(f"Reading it: {size}", str(reading), "", rate(reading.seconds))
