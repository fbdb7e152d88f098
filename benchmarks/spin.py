"""Builds and runs Spin's breadth-first verifier."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.measuring import Command, measure

_FLAGS = ("-O2", "-DBFS", "-DNOREDUCE", "-DSAFETY", "-DNOBOUNDCHECK", "-DNOFAIR")


def build_verifier(promela: str, states: int, folder: Path) -> Command:
    """The command that searches the whole model, with a hash table just large enough."""
    (folder / "model.pml").write_text(promela)
    measure(["spin", "-a", "model.pml"], folder)
    measure(["gcc", *_FLAGS, "-o", "pan", "pan.c"], folder)
    return [folder / "pan", "-E", f"-w{states.bit_length()}"]


def counts(report: str) -> tuple[int, int]:
    """States and transitions. Spin counts its start as a transition."""
    states, transitions = re.findall(r"(\d+) (?:states, stored|transitions \(=)", report)
    return int(states), int(transitions) - 1
