"""A system behind its connections: each keeps the order of its messages, and none waits for another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rpoo.ioco.lazy.after_sets import Member, Subsets
from rpoo.ioco.lazy.graph import Node
from rpoo.messages.atoms import created_names
from rpoo.messages.message import LOCK, Label
from rpoo.mutation.behaviour import CRASH, ModelBehaviour, Possible, SystemState, reserved_in
from rpoo.mutation.inputs import Inputs
from rpoo.mutation.open_system import OpenSystem
from rpoo.specification.connections import Connections

_LONGEST_QUEUE = 4
"""Of outputs that another connection has overtaken. A system that talks for ever has no end of them."""
_FORGOTTEN = "..."
"""Stands for all the outputs after those."""

_Line = tuple[tuple[str, Label], ...]
"""Messages with their connections. They are sorted by those, so only the order on each one counts."""


class _Underway(NamedTuple):
    inputs: _Line = ()
    outputs: _Line = ()


_Member = Member[SystemState, _Underway]


class QueuedBehaviour(ModelBehaviour):
    """A set's `members` are its kernel, in which an output is queued only if another has overtaken it."""

    def __init__(self, system: OpenSystem, inputs: Inputs, budget: int, connections: Connections) -> None:
        super().__init__(system, inputs, budget)
        self._connections = connections
        self._unseen: Subsets[SystemState, _Underway] = Subsets(self, also=self._unseen_moves)
        self._by_kernel: dict[tuple[frozenset[_Member], bool], Possible] = {}

    def start(self) -> Possible:
        return self._possible([(self.node(self._system.start), _Underway())], whole=True)

    def after(
        self, before: Possible, label: Label, known: frozenset[str], *, in_flight: bool = True
    ) -> Possible:
        assert in_flight
        if (found := before.after.get((label, in_flight, known))) is None:
            if (kernel := before.outputs.get(label)) is None:
                connection = self._connections.of_message(label, True)
                kernel = [
                    (node, _Underway(_joined(inputs, connection, label), outputs))
                    for node, (inputs, outputs) in before.members
                ]
            kernel = [(self._reserving(node, reserved_in(node) | known), way) for node, way in kernel]
            found = before.after[label, in_flight, known] = self._possible(kernel, whole=before.whole)
        return found

    def _possible(self, kernel: list[_Member], *, whole: bool) -> Possible:
        key = frozenset(kernel), whole
        self.visit(len(kernel))
        if found := self._by_kernel.get(key):
            return found
        members, is_closed = self._unseen.closure(kernel, lambda members: len(members) <= self._room)
        self.visit(len(members))
        after: dict[Label, dict[_Member, None]] = {}
        for label, member in (*self._queued_outputs(kernel), *self._new_outputs(members)):
            after.setdefault(label, {})[member] = None
        whole &= after.pop(_FORGOTTEN, None) is None and is_closed
        outputs = {label: list(after[label]) for label in sorted(after, key=str)}
        found = self._by_kernel[key] = Possible(kernel, outputs, whole=whole)
        return found

    def _queued_outputs(self, kernel: list[_Member]) -> Iterator[tuple[Label, _Member]]:
        for node, (inputs, outputs) in kernel:
            for label, rest in _heads(outputs):
                yield label, (node, _Underway(inputs, rest))

    def _new_outputs(self, members: list[_Member]) -> Iterator[tuple[Label, _Member]]:
        for node, underway in members:
            busy = dict(underway.outputs)
            for label, connection, target in self._outputs(node):
                if connection not in busy or label == CRASH:
                    yield label, (target, underway)
            if node.quiescent and underway == _Underway():
                yield LOCK, (node, underway)

    def _unseen_moves(self, node: Node[SystemState], underway: _Underway) -> Iterable[_Member]:
        inputs, outputs = underway
        for label, rest in _heads(inputs):
            yield from ((target, _Underway(rest, outputs)) for target in self._arrivals(node, label))
        for label, connection, target in self._outputs(node):
            if label != CRASH:
                length = sum(each == connection for each, _ in outputs)
                kept = label if length < _LONGEST_QUEUE else _FORGOTTEN
                longer = (
                    outputs if (connection, _FORGOTTEN) in outputs else _joined(outputs, connection, kept)
                )
                names = reserved_in(target).union(created_names(kept))
                yield self._reserving(target, names), _Underway(inputs, longer)

    def _outputs(self, node: Node[SystemState]) -> Iterator[tuple[Label, str, Node[SystemState]]]:
        for step in self.steps(node):
            if step.label is not None:
                yield step.label, self._connections.of_message(step.label, False), step.target


def _joined(line: _Line, connection: str, label: Label) -> _Line:
    return tuple(sorted((*line, (connection, label)), key=lambda each: each[0]))


def _heads(line: _Line) -> Iterator[tuple[Label, _Line]]:
    """The first on each connection, with what is left without it."""
    for at, (connection, label) in enumerate(line):
        if not at or line[at - 1][0] != connection:
            yield label, line[:at] + line[at + 1 :]
