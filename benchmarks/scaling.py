"""What about ten times the transitions cost."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.measuring import RPOO, Goal, Row, measure, median
from benchmarks.selecting import random_machine


def rows(scratch: Path) -> Iterator[Row]:
    for edges in (50_000, 500_000):
        (scratch / f"{edges}.aut").write_text(random_machine(edges))
    philosophers = [["models/philosophers.rpoo", f"-DN={count}"] for count in (13, 15)]
    conferences = [["models/conference.rpoo", "-DFORWARDS=7", f"-DGRADES={count}"] for count in (1, 6)]
    machines = [[str(scratch / f"{edges}.aut")] for edges in (50_000, 500_000)]
    yield _row("explore", "`philosophers`", philosophers, [])
    yield _row(
        "generate",
        "the case study",
        conferences,
        ["purposes/itinerary.purpose", "-o", str(scratch / "g.aut")],
    )
    yield _row("suite", "a random state machine", machines, ["-o", str(scratch / "suite.json")])


def _row(command: str, name: str, specifications: Sequence[Sequence[str]], rest: Sequence[str]) -> Row:
    """The ratios are scaled to exactly ten times the transitions."""
    few, many = (
        json.loads(measure([*RPOO, "explore", *s, "--json"]).output)["transitions"] for s in specifications
    )
    small, large = (median([*RPOO, command, *specification, *rest]) for specification in specifications)
    scale = 10 * few / many
    goals = [
        Goal("times the time", scale * large.seconds / small.seconds, 15, at_most=True),
        Goal("times the memory", scale * large.megabytes / small.megabytes, 12, at_most=True),
    ]
    work = f"Ten times the transitions for `{command}`: {name}, {many:,}"
    return Row(work, str(large), f"With {few:,}: {small}", goals)
