"""What a second thread gives, and a state space of over a hundred million states."""

from __future__ import annotations

import filecmp
from collections.abc import Iterator
from pathlib import Path

from benchmarks.exploring import explored_model
from benchmarks.measuring import RPOO, Goal, Row, measure, require


def rows(scratch: Path) -> Iterator[Row]:
    for threads in "12":
        output = scratch / f"{threads}.aut"
        measure([*RPOO, "explore", "models/ring.rpoo", "-DN=7", "--threads", threads, "-o", output])
    require(filecmp.cmp(scratch / "1.aut", scratch / "2.aut", shallow=False), True)
    one, two = (explored_model("philosophers", ["N=14"], 3**14, "--threads", n) for n in "12")
    goal = Goal("times one thread's speed", one.cost.seconds / two.cost.seconds, 1.6)
    yield Row(f"{two.name} on two threads", str(two.cost), f"One thread: {one.cost}", [goal])
    large = explored_model("philosophers", ["N=17"], 3**17)
    yield Row(large.work, str(large.cost), "", [Goal("GB", large.cost.megabytes / 1000, 8, at_most=True)])
