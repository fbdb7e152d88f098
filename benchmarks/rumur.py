"""Builds and runs Rumur's verifier, on a translation of the model that Spin gets."""

from __future__ import annotations

import platform
import re
from pathlib import Path

from benchmarks.measuring import Command, measure

_VARIABLE = re.compile(r"(?:bit (\w+)|unsigned (\w+) ?: (\d+))(?: = (\d+))?;")
_STEP = re.compile(r"d_step \{ (.*?) -> (.*) \}")


def murphi(promela: str) -> str:
    variables = [
        (bit or name, int(bits or 1), first or 0) for bit, name, bits, first in _VARIABLE.findall(promela)
    ]
    lines = [f"var {name}: 0..{2**bits - 1};" for name, bits, _ in variables]
    lines.append(f"startstate begin {' '.join(f'{name} := {first};' for name, _, first in variables)} end;")
    for guard, effect in _STEP.findall(promela):
        tests = [
            re.sub(r"^(?!true)(\w+)$", r"\1 != 0", re.sub(r"^!(\w+)$", r"\1 = 0", t))
            for t in guard.split(" && ")
        ]
        effect = re.sub(r"(\w+)([+-])\2", r"\1 := \1 \2 1", effect.replace(" = ", " := "))
        lines.append(f"rule {' & '.join(tests).replace('==', '=')} ==> begin {effect}; end;")
    return "\n".join(lines)


def build_verifier(promela: str, folder: Path) -> Command:
    """It uses every core, as we do."""
    (folder / "model.m").write_text(murphi(promela))
    options = ["--deadlock-detection", "off", "--counterexample-trace", "off", "--colour", "off"]
    measure(["rumur", *options, "--output", "model.c", "model.m"], folder)
    atomics = ["-mcx16"] if platform.machine() == "x86_64" else []
    measure(
        ["gcc", "-std=c11", "-O3", *atomics, "-o", "verifier", "model.c", "-lpthread", "-latomic"], folder
    )
    return [folder / "verifier"]


def counts(report: str) -> tuple[int, int]:
    ((states, rules),) = re.findall(r"(\d+) states, (\d+) rules fired", report)
    return int(states), int(rules)
