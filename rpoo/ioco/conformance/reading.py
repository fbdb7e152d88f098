"""Reading an implementation and a specification with one set of options."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo._support.wording import composed, did_you_mean
from rpoo.language import nodes
from rpoo.language.model import Model
from rpoo.language.problems import Problems
from rpoo.language.program import Program, read_program
from rpoo.specification.specification import Specification, is_dot, read_specification
from rpoo.statespace.lts import Lts


def read_sides(
    implementation: Model | Lts | FilePath,
    specification: Model | Lts | FilePath,
    *,
    constants: Mapping[str, str] = {},
    environment: Collection[str] = (),
    silent: Collection[str] = (),
    **options: Any,
) -> tuple[Specification, Specification]:
    """A constant or a class applies to each model that has it, `silent` to machines, and the rest to both."""
    known_constants: set[str] = set()
    known_classes: set[str] = set()
    has_machine = is_dot(implementation) or is_dot(specification)

    def read(source: Model | Lts | FilePath) -> Specification:
        program = _declarations(source) if constants or environment else Program()
        own = {name for name, node in program.values.items() if isinstance(node, nodes.Constant)}
        known_constants.update(own)
        known_classes.update(program.classes)
        return read_specification(
            source,
            constants={name: text for name, text in constants.items() if composed(name) in own},
            environment=[name for name in environment if composed(name) in program.classes],
            silent=silent if is_dot(source) or not has_machine else (),
            **options,
        )

    sides = read(implementation), read(specification)
    _require_known(constants, known_constants, "-D: neither side has a constant")
    _require_known(environment, known_classes, "--environment: neither side has a class")
    return sides


def _declarations(source: Model | Lts | FilePath) -> Program:
    """Its faults are reported when the model is loaded."""
    if isinstance(source, Model | Lts) or Path(source).suffix.lower() != ".rpoo":
        return Program()
    return read_program(source, {}, (), Problems())


def _require_known(names: Iterable[str], known: set[str], problem: str) -> None:
    for name in map(composed, names):
        if name not in known:
            raise InputError(f"{problem} `{name}`{did_you_mean(name, known)}")
