"""Counting the largest of the contest's nets, which lie in the folder that RPOO_CORPUS names."""

from __future__ import annotations

import csv
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.exploring import beside_peers, explored
from benchmarks.measuring import RPOO, Row, measure, require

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
        ours = explored(f"`{net.name}`", [net], states)
        require(ours.transitions, transitions)
        require(json.loads(ours.cost.output)["deadlocks"] > 0, row["deadlock"] == "true")
        if net.name == BESIDE_SPIN:
            peer_model = measure([sys.executable, "-m", "benchmarks.net_promela", net]).output
            yield beside_peers(ours, peer_model, 5, scratch)[0]
        else:
            yield Row(ours.work, str(ours.cost))
