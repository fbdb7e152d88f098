"""From a specification to a written suite that covers every edge."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Row, measure, median, require


def rows(scratch: Path) -> Iterator[Row]:
    suite = [*RPOO, "suite", "--json", "-o", str(scratch / "suite.json")]
    measure([*suite, "models/cache.rpoo"])
    specifications = {"`conference -D FORWARDS=5`": ["models/conference.rpoo", "-D", "FORWARDS=5"]}
    for edges in (10**5, 10**6):
        path = scratch / f"machine-{edges}.aut"
        path.write_text(random_machine(edges))
        specifications[f"a random state machine with {edges // 10:,} quiet states"] = [str(path)]
    for name, arguments in specifications.items():
        cost = median([*suite, *arguments])
        result = json.loads(cost.output)
        edges = result["coverage"]["total"]
        require(result["coverage"]["covered"], edges)
        yield Row(
            f"`suite` on {name}: {edges:,} edges",
            str(cost),
            f"{result['steps']:,} steps in {result['cases']:,} cases",
        )


def random_machine(edges: int) -> str:
    """Each quiet state takes five inputs, and answers each with one output."""
    rng, quiet, lines = random.Random(0), edges // 10, []
    for state in range(quiet):
        for choice in range(5):
            busy = quiet + 5 * state + choice
            target = rng.randrange(quiet) if choice else (state + 1) % quiet
            lines += [f"({state}, ?in{choice}, {busy})", f"({busy}, !out{rng.randrange(5)}, {target})"]
    return "\n".join([f"des (0, {len(lines)}, {6 * quiet})", *lines, ""])
