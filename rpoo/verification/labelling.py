"""The states in which a formula holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from rpoo.statespace.arrays import Flags, Ids
from rpoo.verification.arrivals import split_by_arrival
from rpoo.verification.formulas import (
    After,
    All,
    Atom,
    Bits,
    Constant,
    Deadlock,
    Faults,
    Formula,
    Next,
    Not,
    Until,
    events_in,
)
from rpoo.verification.graph import Graph

Asked = Callable[[], Flags]
"""The states in which a formula's value is needed. It is worked out only for a formula that may lack one."""


class Labelling:
    """For one formula and its parts. If it speaks of the last event, `graph` has copies of states."""

    def __init__(self, graph: Graph, formula: Formula, labels: Sequence[str]) -> None:
        self.graph = graph
        self._labels = labels
        self._origins: Ids | None = None
        if events := events_in(formula):
            self.graph, self._origins, self._arrivals = split_by_arrival(graph, [e.labels for e in events])
        self._found: dict[Formula, Bits] = {}
        self.verdict = bool(self.holds(formula, lambda: np.arange(self.graph.states) == 0)[0])

    def origin(self, state: int) -> int:
        return state if self._origins is None else int(self._origins[state])

    def flags(self, states: Bits) -> Flags:
        return states.flags() if self._origins is None else states.flags().take(self._origins)

    def texts(self, edges: list[int]) -> list[str]:
        return [self._labels[label] for label in self.graph.label_ids[edges].tolist()]

    def holds(self, formula: Formula, asked: Asked | None = None) -> Flags:
        """Raises `ModelError` if a state that is `asked` needs an expression that has no value there."""
        if isinstance(formula, Constant):
            return np.full(self.graph.states, formula.value)
        if isinstance(formula, Atom):
            if formula.faults and asked:
                self._refuse(self.flags(formula.faults.states) & asked(), formula.faults)
            return self.flags(formula.holds)
        if isinstance(formula, Deadlock):
            return self.graph.deadlocks.copy()
        if isinstance(formula, After):
            return np.append(formula.labels, False).take(self._arrivals)
        if isinstance(formula, Not):
            return ~self.holds(formula.operand, asked)
        if isinstance(formula, All):
            so_far = np.ones(self.graph.states, np.bool_)
            for part in formula.parts:
                so_far &= self.holds(part, asked and partial(_narrowed, asked, so_far))
            return so_far
        if formula not in self._found:
            self._found[formula] = Bits(self._temporal(formula, asked))
        return self._found[formula].flags()

    def _temporal(self, formula: Formula, asked: Asked | None) -> Flags:
        graph = self.graph
        if isinstance(formula, Next):
            return graph.before(self.holds(formula.operand, _onwards(asked, graph.behind)))
        assert isinstance(formula, Until)
        later = _onwards(asked, graph.reached_from)
        meanwhile, goal = self.holds(formula.meanwhile, later), self.holds(formula.goal, later)
        return graph.until(meanwhile, goal, on_every_path=formula.on_every_path)

    def _refuse(self, states: Flags, faults: Faults) -> None:
        if states.any():
            edges, state = self.graph.path(0, states)
            error = faults.error(self.origin(state))
            error.trace = self.texts(edges)
            raise error


def _narrowed(asked: Asked, states: Flags) -> Flags:
    return asked() & states


def _onwards(asked: Asked | None, step: Callable[[Flags], Flags]) -> Asked | None:
    return asked and cache(lambda: step(asked()))
