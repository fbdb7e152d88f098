"""Prints the table of docs/benchmarks.md: `python -m benchmarks [GROUP...]`."""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

GROUPS = ["exploring", "generating", "selecting", "running"]

if unknown := set(sys.argv[1:]) - set(GROUPS):
    sys.exit(f"there is no group {min(unknown)}; choose from {', '.join(GROUPS)}")
print("| Work | rpoo | Beside |\n|---|---|---|")
for group in sys.argv[1:] or GROUPS:
    with TemporaryDirectory() as scratch:
        for row in import_module(f"benchmarks.{group}").rows(Path(scratch)):
            print(f"| {' | '.join(row)} |", flush=True)
