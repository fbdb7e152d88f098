"""Counting the largest of the contest's nets, which lie in the folder that RPOO_CORPUS names."""

from __future__ import annotations

import csv
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import spin
from benchmarks.measuring import RPOO, Row, measure, median, require

LARGE = 10**6
BESIDE_SPIN = "Kanban-PT-00005.pnml"


def rows(scratch: Path) -> Iterator[Row]:
    if not os.environ.get("RPOO_CORPUS"):
        print("the nets are skipped: RPOO_CORPUS does not name the corpus folder", file=sys.stderr)
        return
    folder = Path(os.environ["RPOO_CORPUS"], "pnml").resolve()
    measure([*RPOO, "explore", "models/vending.rpoo"])
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        net, states, transitions = folder / row["file"], int(row["states"]), int(row["transitions"])
        if states <= LARGE:
            continue
        ours = median([*RPOO, "explore", net, "--json"])
        counts = json.loads(ours.output)
        require((counts["states"], counts["transitions"]), (states, transitions))
        require(counts["deadlocks"] > 0, row["deadlock"] == "true")
        beside = ""
        if net.name == BESIDE_SPIN:
            # In a process of its own, since a child's peak memory starts at its parent's.
            peer_model = measure([sys.executable, "-m", "benchmarks.net_promela", net]).output
            theirs = median(spin.build_verifier(peer_model, states, scratch), scratch)
            require(spin.counts(theirs.output), (states, transitions))
            beside = f"Spin: {theirs}, so {theirs.seconds / ours.seconds:.1f} times its speed"
        yield Row(f"`{net.name}`: {states:,} states, {transitions:,} transitions", str(ours), beside)
