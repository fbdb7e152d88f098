"""A machine or a transition system as a system under test, perhaps with one edge changed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rpoo._support.grouping import grouped
from rpoo.formats.machine import Edge, Machine
from rpoo.ioco.lazy.graph import MidEvent, Node, Step
from rpoo.messages.message import Label
from rpoo.mutation.behaviour import Behaviour, SystemState
from rpoo.mutation.machine_mutants import EdgeMutant
from rpoo.specification.boundary import Boundary, EventView

_Cause = tuple[SystemState, Label | None]
"""A state and an input, or None for the state's own steps."""


class EdgeTable:
    """What all the mutants share."""

    def __init__(self, machine: Machine, boundary: Boundary) -> None:
        self.start, self.all_edges = machine.start, machine.edges.keys()
        labels = {label for edge in machine.edges for label in edge.labels}
        self._runs = {label: boundary.view_label(label).runs for label in labels}
        self.edges = grouped((self._cause(edge), edge) for edge in machine.edges)

    def view(self, edge: Edge) -> EventView:
        return EventView(tuple(run for label in edge.labels for run in self._runs[label]))

    def _cause(self, edge: Edge) -> _Cause:
        runs = self.view(edge).runs
        return edge.source, runs[0][0].label if runs and runs[0][0].is_input else None


class MachineSystem(NamedTuple):
    table: EdgeTable
    mutant: EdgeMutant | None
    divisor: int = 0
    """It has no timers."""


class MachineBehaviour(Behaviour):
    def __init__(self, system: MachineSystem, budget: int) -> None:
        super().__init__(system.table.start, budget)
        self._table, self._mutant = system.table, system.mutant
        self.used: set[Edge] = set()
        """The edges that it has looked at. No other could have changed what it did."""

    def _steps_of(self, node: Node[SystemState], state: SystemState) -> Iterator[Step[SystemState]]:
        for edge in self._edges((state, None)):
            yield from self._unfold(node, self._table.view(edge), edge.target)

    def _accepting(self, node: Node[SystemState], label: Label) -> list[Node[SystemState]]:
        if isinstance(node.key, MidEvent):
            return []
        ends = ((self._table.view(edge).runs[1:], edge.target) for edge in self._edges((node.key, label)))
        return [self.node(MidEvent(outputs, target) if outputs else target) for outputs, target in ends]

    def _edges(self, cause: _Cause) -> list[Edge]:
        edges, mutant = self._table.edges.get(cause, []), self._mutant
        self.used.update(edges)
        return [mutant.after if mutant and edge == mutant.before else edge for edge in edges]
