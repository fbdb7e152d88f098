"""The mutants of a machine or a transition system: one edge has a wrong output, or a wrong target."""

from __future__ import annotations

import hashlib
import json
import random
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from rpoo._support.errors import InputError, LimitError, Span
from rpoo._support.files import FilePath, TextFile, kept
from rpoo.formats.aut.files import read_aut_machine
from rpoo.formats.machine import Edge, Machine
from rpoo.mutation.mutant import Mutant
from rpoo.specification.boundary import Boundary
from rpoo.specification.specification import Specification, is_dot, read_specification

Item = TypeVar("Item")

MAX_MUTANTS = 200_000


@dataclass(frozen=True)
class EdgeMutant(Mutant):
    """It changes the edge, and no text."""

    before: Edge
    after: Edge


@dataclass(frozen=True)
class MachineSubject:
    file: TextFile
    silent: tuple[str, ...]
    io: TextFile | None
    machine: Machine = field(compare=False)
    uioco: bool = False
    tick: int | None = None

    @property
    def path(self) -> str:
        return self.file.name

    @property
    def texts(self) -> dict[str, str]:
        return {self.path: self.file.text}

    @cached_property
    def digest(self) -> str:
        content = [self.file.text, self.silent, self.io and self.io.text, self.uioco]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def specification(self) -> Specification:
        return replace(read_specification(self.machine.lts(), io=self.io), path=self.path)

    def mutants(self, sample: int | None, seed: int) -> list[Mutant]:
        """They are so many that only the chosen ones are made."""
        edges, states = list(self.machine.edges), self.machine.states
        answers = _answers(self.machine, self.specification().boundary)
        choices = list(dict.fromkeys(answers.values()))
        counts = (len(states) - 1 + (len(choices) - 1 if edge in answers else 0) for edge in edges)
        *firsts, total = accumulate(counts, initial=0)
        if (wanted := min(total, sample or total)) > MAX_MUTANTS:
            raise LimitError(
                f"stopped at the limit of {MAX_MUTANTS:,} mutants: {self.path} has {total:,}; "
                "judge some of them with `rpoo mutate --sample N`"
            )

        def mutant(number: int) -> EdgeMutant:
            at = bisect_right(firsts, number) - 1
            edge, rank = edges[at], number - firsts[at]
            if rank < len(states) - 1:
                operator, changed = "wrong-target", edge._replace(target=_other(states, edge.target, rank))
            else:
                answer = _other(choices, answers[edge], rank - len(states) + 1)
                asked = () if self.machine.is_plain else edge.labels[:1]
                operator, changed = "wrong-output", edge._replace(labels=(*asked, *answer))
            line, diff = self.machine.edges[edge].line, f"- {edge}\n+ {changed}"
            return EdgeMutant(f"m{number + 1}", line, operator, diff, self.path, 0, 0, "", edge, changed)

        return list(map(mutant, sorted(random.Random(seed).sample(range(total), wanted))))


def read_machine_subject(
    path: FilePath, *, silent: Collection[str], io: FilePath | None, uioco: bool
) -> MachineSubject:
    file = kept(path)
    if is_dot(path):
        from rpoo.formats.dot.reader import read_dot

        machine = read_dot(file, silent)
    else:
        machine = read_aut_machine(file)
    if io is not None and not machine.is_plain:
        raise InputError("a machine's labels tell its inputs, so its mutants take no --io", Span(str(path)))
    return MachineSubject(file, tuple(silent), None if io is None else kept(io), machine, uioco)


def _answers(machine: Machine, boundary: Boundary) -> dict[Edge, tuple[str, ...]]:
    """The output of each edge that can have a wrong one. In a machine, silence counts as one."""
    if not machine.is_plain:
        return {edge: edge.labels[1:] for edge in machine.edges}
    runs = {edge: boundary.view_label(edge.labels[0]).runs for edge in machine.edges}
    return {edge: edge.labels for edge in machine.edges if runs[edge] and not runs[edge][0][0].is_input}


def _other(items: Sequence[Item], own: Item, rank: int) -> Item:
    return items[rank + (rank >= items.index(own))]
