"""Prints the table of docs/internals/benchmarks.md, and plots it; or compares with another commit."""

from __future__ import annotations

import argparse
import compileall
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import against
from benchmarks.measuring import ROOT
from benchmarks.plotting import plot

GROUPS = [
    "exploring",
    "nets",
    "searching",
    "reaching",
    "determinising",
    "reading",
    "scaling",
    "generating",
    "on_the_fly",
    "verifying",
    "selecting",
    "transfers",
    "reducing",
    "running",
    "agents",
    "open_values",
    "requests",
    "crowds",
    "leases",
    "studio",
    "editing",
    "mutating",
]

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help="groups, or with --against rows; by default all")
parser.add_argument("--against", metavar="COMMIT", help=f"compare on the rows {', '.join(against.WORK)}")
parser.add_argument("--full", action="store_true", help="with --against, take the larger sizes")
parser.add_argument("--runs", type=int, default=3, help="with --against, take the least time of this many")
options = parser.parse_args()
known = list(against.WORK) if options.against else GROUPS
if unknown := set(options.names) - set(known):
    parser.error(f"there is no {min(unknown)}; choose from {', '.join(known)}")
if options.runs < 1:
    parser.error("--runs must be at least 1")
names = options.names or known
compileall.compile_dir(ROOT / "rpoo", quiet=1)  # As an installation does.
if options.against:
    sys.exit(0 if against.compare(options.against, names, is_full=options.full, runs=options.runs) else 1)
goals = []
print("| Work | rpoo | Beside | Goal |\n|---|---|---|---|")
for group in names:
    with TemporaryDirectory() as scratch:
        for row in import_module(f"benchmarks.{group}").rows(Path(scratch)):
            print(
                f"| {row.work} | {row.ours} | {row.beside} | {'; '.join(map(str, row.goals))} |", flush=True
            )
            goals += [(row.work, goal) for goal in row.goals]
if not options.names:
    plot(goals, ROOT / "docs" / "pictures" / "benchmarks.svg")
