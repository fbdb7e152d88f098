"""From a model to a written test graph."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Goal, Row, first_run, measure, median, require
from rpoo.demo import PATTERNS, TABLE_1_SIZE


def rows(scratch: Path) -> Iterator[Row]:
    generate = [*RPOO, "generate", "--json", "-o", str(scratch / "graph.aut")]
    vending = [*generate, "models/vending.rpoo", "tests/conformance/graphs/vending-refund.purpose.aut"]
    yield Row("`generate` on `vending`, first run", str(first_run(vending)))
    measure(vending)
    yield Row("`generate` on `vending`", str(median(vending)))

    model, paper = "models/conference.rpoo", PATTERNS[0].paper
    constants = [f"{name}={value}" for name, value in TABLE_1_SIZE.items()]
    ours = median([*generate, model, "purposes/itinerary.purpose", *(f"-D{each}" for each in constants)])
    states = json.loads(ours.output)["states"]
    require(states >= paper.states, True)
    python = float(measure([sys.executable, "-m", "benchmarks.python_share", model, *constants]).output)
    yield Row(
        f"Itinerary at Table 1's size, model to written graph: {states:,} states",
        f"{ours}; {python:.2f} s in the semantics",
        f"The paper reports {paper.seconds} s, for its own model and machine",
        [Goal("seconds", ours.seconds, 3, at_most=True)],
    )
