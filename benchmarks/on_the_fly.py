"""Tests from models that are too large, or endless, to explore whole."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Row, measure, median


def rows(scratch: Path) -> Iterator[Row]:
    (wide := scratch / "wide.purpose").write_text("call(3)\n")
    jobs, tickets = ["models/workers.rpoo", "-D", "JOBS=20"], ["models/tickets.rpoo"]
    tasks = [
        ("`workers -D JOBS=20`, over 3²⁰ states, a narrow purpose", jobs, ["purposes/two-jobs.purpose"]),
        ("`tickets`, unbounded, a narrow purpose", tickets, ["purposes/third-ticket.purpose"]),
        ("`tickets`, an endless graph, `--first`", tickets, [str(wide), "--first"]),
    ]
    for name, model, purpose in tasks:
        for command, option, unit in (("generate", [], "states"), ("suite", ["--purpose"], "steps")):
            line = [*RPOO, command, *model, *option, *purpose, "--json", "-o", str(scratch / "output")]
            measure(line)
            cost = median(line)
            yield Row(
                f"`{command}` on {name}: a result of {json.loads(cost.output)[unit]:,} {unit}", str(cost)
            )
