"""Counting state spaces, beside Spin where there is an equal model."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import promela, spin
from benchmarks.measuring import RPOO, Row, measure, median, require

WORK = [
    ("philosophers", ["N=14"], 4_782_969, promela.philosophers(14)),
    ("ring", ["N=8"], 2_355_780, promela.ring(8)),
    ("counters", ["MAX=35"], 5_038_848, promela.counters(35)),
    ("workers", ["POOL=4", "JOBS=6"], 1_916_217, None),
]


def rows(scratch: Path) -> Iterator[Row]:
    measure([*RPOO, "explore", "models/vending.rpoo"])
    for name, constants, states, peer_model in WORK:
        model, defines = f"models/{name}.rpoo", [f"-D{constant}" for constant in constants]
        ours = median([*RPOO, "explore", model, *defines, "--json"])
        counts = json.loads(ours.output)
        require(counts["states"], states)
        python = float(measure([sys.executable, "-m", "benchmarks.python_share", model, *constants]).output)
        beside = ""
        if peer_model:
            theirs = median(spin.build_verifier(peer_model, states, scratch), scratch)
            require(spin.counts(theirs.output), (states, counts["transitions"]))
            beside = f"Spin: {theirs}, so {theirs.seconds / ours.seconds:.1f} times its speed"
        size = f"{states:,} states, {counts['transitions']:,} transitions"
        yield Row(
            f"`{name}` {' '.join(constants)}: {size}", f"{ours}; {python:.2f} s in the semantics", beside
        )
