"""Counting the largest of the contest's nets, which lie in the folder that RPOO_CORPUS names."""

from __future__ import annotations

import csv
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.exploring import Search, beside_peers, explored
from benchmarks.measuring import RPOO, Goal, Row, measure, require

LARGE = 10**6
BESIDE_SPIN = "Kanban-PT-00005.pnml"


def _large_nets(folder: Path) -> Iterator[tuple[Path, Search]]:
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        if (states := int(row["states"])) > LARGE:
            ours = explored(f"`{row['file']}`", [net := folder / row["file"]], states)
            require(ours.transitions, int(row["transitions"]))
            require(json.loads(ours.cost.output)["deadlocks"] > 0, row["deadlock"] == "true")
            yield net, ours


def _coloured(folder: Path, plain: Search) -> Iterator[Row]:
    for _, coloured in _large_nets(folder):
        ours, best = (search.transitions / search.cost.seconds for search in (coloured, plain))
        rates = f"{ours / 1e6:.1f} million transitions a second; {plain.name}: {best / 1e6:.1f}"
        yield Row(coloured.work, str(coloured.cost), rates, [Goal("share of that rate", ours / best, 0.25)])


def rows(scratch: Path) -> Iterator[Row]:
    if not os.environ.get("RPOO_CORPUS"):
        print("the nets are skipped: RPOO_CORPUS does not name the corpus folder", file=sys.stderr)
        return
    folder = Path(os.environ["RPOO_CORPUS"], "pnml").resolve()
    measure([*RPOO, "explore", "models/vending.rpoo"])
    for net, ours in _large_nets(folder):
        if net.name == BESIDE_SPIN:
            peer_model = measure([sys.executable, "-m", "benchmarks.net_promela", net]).output
            yield beside_peers(ours, peer_model, 5, scratch)[0]
            yield from _coloured(folder.with_name("coloured"), ours)
        else:
            yield Row(ours.work, str(ours.cost))
