"""Checks an explored state space for deadlocks and livelocks, and against properties."""

from __future__ import annotations

from collections.abc import Sequence

from rpoo._native.arrays import Flags
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.language import nodes as s
from rpoo.purposes.purpose import Event
from rpoo.semantics.samples import sampled
from rpoo.simulator.describing import configuration_lines
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts
from rpoo.verification.formulas import All, Deadlock, Formula, negation, temporal
from rpoo.verification.graph import KripkeStructure
from rpoo.verification.grounding import Grounder
from rpoo.verification.labelling import Labelling
from rpoo.verification.language.properties import LIVELOCK_FREE, TIMELOCK_FREE, Properties
from rpoo.verification.language.syntax import is_invariant
from rpoo.verification.livelocks import Lasso, find_livelock, find_timelock
from rpoo.verification.results import Check, Scenario, Verification
from rpoo.verification.states import States
from rpoo.verification.witnesses import find_path

CUT_OFF = "no verdict, since the state space is cut off"
_ALL_INTERNAL = "not checked, since with no environment class every event is internal"


def skipped_check(specification: Specification, name: str) -> Check | None:
    """Its result, if it does not apply."""
    if name == LIVELOCK_FREE and specification.model and not specification.boundary.environment:
        return Check(name, None, reason=_ALL_INTERNAL)
    return None


class Checker:
    """With some states `unexplored`, a check can be refuted, and none holds."""

    def __init__(
        self,
        specification: Specification,
        wanted: Properties,
        explored: StateSpace | Lts,
        limits: Limits,
        unexplored: Flags | None = None,
    ) -> None:
        self._specification = specification
        self._wanted = wanted
        self.states = None if isinstance(explored, Lts) else States(explored, limits)
        self._lts = lts = explored if isinstance(explored, Lts) else explored.lts
        self._graph = KripkeStructure(lts.offsets, lts.label_ids, lts.targets, limits, unexplored)
        self._labels = lts.labels
        self._is_cut_off = self._graph.unexplored is not None
        space = self.states.space if self.states and specification.model else None
        self._events: Sequence[Event] = space.events if space else self._labels
        self._grounder = Grounder(wanted.declarations, self._graph, self._events, self.states)

    def verification(self) -> Verification:
        checks = [self._check(name, formula) for name, formula in self._wanted.chosen.items()]
        choices = sampled(self._specification.model)
        return Verification(
            self._lts.states, self._lts.transitions, checks, self._is_cut_off, sampled=choices
        )

    def _check(self, name: str, written: s.Expr | None) -> Check:
        progress(f"checking {name}")
        if name == LIVELOCK_FREE:
            return self._livelocks()
        if name == TIMELOCK_FREE:
            return self._timelocks()
        formula = self._formula(written) if written else self._no_deadlock()
        labelling = Labelling(self._graph, formula, self._labels)
        holds = not labelling.is_refuted
        if holds and self._is_cut_off:
            return Check(name, None, reason=CUT_OFF)
        path = find_path(labelling, formula)
        if not (path.edges or path.is_complete):
            return Check(name, holds)
        end = self._described(labelling.origin(path.end))
        scenario = Scenario(labelling.texts(path.edges), path.loop, path.is_complete, path.bindings, end)
        return Check(name, holds, scenario)

    def _formula(self, written: s.Expr) -> Formula:
        formula = self._grounder.ground(written)
        if is_invariant(written):
            return temporal("AG", formula)
        self._grounder.warn_of_empty_start(written)
        return formula

    def _no_deadlock(self) -> Formula:
        end = self._wanted.proper_end
        is_proper = self._grounder.ground(end) if end else self._grounder.nothing_lives()
        return temporal("AG", negation(All([Deadlock(), negation(is_proper)])))

    def _livelocks(self) -> Check:
        specification = self._specification
        if skipped := skipped_check(specification, LIVELOCK_FREE):
            return skipped
        found = find_livelock(self._graph, list(map(specification.view_of, self._events)))
        return self._absence(LIVELOCK_FREE, found)

    def _timelocks(self) -> Check:
        assert self.states
        urgencies = map(self._specification.boundary.urgency, self.states.space.events)
        return self._absence(TIMELOCK_FREE, find_timelock(self._graph, list(urgencies)))

    def _absence(self, name: str, found: Lasso | None) -> Check:
        if found is None:
            return Check(name, None, reason=CUT_OFF) if self._is_cut_off else Check(name, True)
        stem, loop, state = found
        events = [self._labels[label] for label in stem + loop]
        return Check(name, False, Scenario(events, len(stem), True, [], self._described(state)))

    def _described(self, state: int) -> list[str]:
        model = self._specification.runnable
        if not (model and self.states):
            return []
        return configuration_lines(model, self.states.space.configuration(state))
