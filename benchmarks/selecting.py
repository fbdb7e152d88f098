"""From a specification to a written suite that covers every edge."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Goal, Row, measure, median, require


def rows(scratch: Path) -> Iterator[Row]:
    suite = [*RPOO, "suite", "--json", "-o", str(scratch / "suite.json")]
    measure([*suite, "models/cache.rpoo"])
    specifications = {"`conference -D FORWARDS=5`": ["models/conference.rpoo", "-D", "FORWARDS=5"]}
    (scratch / "machine.aut").write_text(random_machine(100_000))
    specifications["a random state machine"] = [str(scratch / "machine.aut")]
    for name, arguments in specifications.items():
        cost = median([*suite, *arguments])
        result = json.loads(cost.output)
        edges = result["coverage"]["total"]
        require(result["coverage"]["covered"], edges)
        yield Row(
            f"`suite` on {name}: {edges:,} edges",
            str(cost),
            f"{result['steps']:,} steps in {result['cases']:,} cases",
            [
                Goal("seconds", cost.seconds, 10, at_most=True),
                Goal("GB", cost.megabytes / 1000, 1, at_most=True),
            ],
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
