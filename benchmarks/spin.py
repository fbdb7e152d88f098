"""Builds and runs Spin's verifiers."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.measuring import Command, measure, require

_FLAGS = ("-O2", "-DBFS", "-DNOREDUCE", "-DSAFETY", "-DNOBOUNDCHECK", "-DNOFAIR")


def build_verifier(promela: str, states: int, folder: Path) -> Command:
    """The command that searches the whole model, with a hash table just large enough."""
    (folder / "model.pml").write_text(promela)
    measure(["spin", "-a", "model.pml"], folder)
    measure(["gcc", *_FLAGS, "-o", "pan", "pan.c"], folder)
    return [folder / "pan", "-E", f"-w{states.bit_length()}"]


def stored_states(promela: str, folder: Path, *, is_reduced: bool) -> int:
    """Of a search depth first, which Spin reduces best, that finds no deadlock."""
    (folder / "model.pml").write_text(promela)
    measure(["spin", "-a", "model.pml"], folder)
    reduction = () if is_reduced else ("-DNOREDUCE",)
    measure(["gcc", "-O2", "-DSAFETY", "-DCOLLAPSE", *reduction, "-o", "pan", "pan.c"], folder)
    report = measure([folder / "pan"], folder).output
    require(("errors: 0" in report, "Search not completed" in report), (True, False))
    return counts(report)[0]


def counts(report: str) -> tuple[int, int]:
    """States and transitions. Spin counts its start as a transition."""
    states, transitions = re.findall(r"(\d+) (?:states, stored|transitions \(=)", report)
    return int(states), int(transitions) - 1
