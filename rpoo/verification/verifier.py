"""Checks a specification for deadlocks and livelocks, and against its properties."""

from __future__ import annotations

from collections.abc import Sequence

from rpoo._limits import Limits
from rpoo._report import progress
from rpoo.ioco.purposes.purpose import Event
from rpoo.ioco.specification import Specification
from rpoo.language import syntax as s
from rpoo.simulator.describing import configuration_lines
from rpoo.statespace.lts import Lts
from rpoo.verification.formulas import All, Deadlock, Formula, negation, temporal
from rpoo.verification.graph import Graph
from rpoo.verification.grounding import Grounder
from rpoo.verification.labelling import Labelling
from rpoo.verification.language.properties import Properties, Property, read_properties
from rpoo.verification.livelocks import find_livelock
from rpoo.verification.mistakes import bounds, probable_mistakes
from rpoo.verification.results import DEADLOCK_FREE, LIVELOCK_FREE, Check, Scenario, Verification
from rpoo.verification.states import States
from rpoo.verification.witnesses import find_path


def verify(
    specification: Specification,
    properties: Sequence[str] = (),
    *,
    proper_end: str | None = None,
    limits: Limits = Limits(),
    threads: int | None = None,
) -> Verification:
    """Checks everything, or just the formulas and names in `properties`, if there are any.

    Those are joined by the check for deadlocks if `proper_end` is given.
    Raises `LimitError` if the state space is not explored in full.
    """
    model = specification.runnable
    wanted = read_properties(model, properties, proper_end, plain=specification.net is not None)
    if model:
        states = States(specification.run(limits=limits, threads=threads), limits)
        lts = states.space.lts
    else:
        explored = specification.explore(limits=limits, threads=threads)
        assert isinstance(explored, Lts)
        states, lts = None, explored
    verifier = _Verifier(specification, wanted, lts, states, limits)
    checks = [verifier.deadlocks(wanted.proper_end)] if proper_end is not None or not properties else []
    if not properties:
        checks.append(verifier.livelocks())
    checks += map(verifier.property, wanted.chosen)
    if properties or not (model and states):
        return Verification(lts.states, lts.transitions, checks)
    progress("looking for probable mistakes")
    return Verification(
        lts.states, lts.transitions, checks, probable_mistakes(model, states), bounds(model, states)
    )


class _Verifier:
    def __init__(
        self,
        specification: Specification,
        wanted: Properties,
        lts: Lts,
        states: States | None,
        limits: Limits,
    ) -> None:
        self._specification = specification
        self._labels = lts.labels
        self._states = states
        self._graph = Graph(lts.offsets, lts.label_ids, lts.targets, limits)
        self._events: Sequence[Event] = states.space.events if states and specification.model else lts.labels
        self._grounder = Grounder(wanted.declarations, self._graph, self._events, states)

    def deadlocks(self, proper_end: s.Expr | None) -> Check:
        is_proper = self._grounder.ground(proper_end) if proper_end else self._grounder.nothing_lives()
        return self._check(DEADLOCK_FREE, temporal("AG", negation(All([Deadlock(), negation(is_proper)]))))

    def livelocks(self) -> Check:
        boundary = self._specification.boundary
        if self._specification.model and not boundary.environment:
            return Check(LIVELOCK_FREE, None)
        progress("looking for livelocks")
        views = [
            boundary.view_label(e) if isinstance(e, str) else boundary.view_event(e) for e in self._events
        ]
        if (found := find_livelock(self._graph, views)) is None:
            return Check(LIVELOCK_FREE, True)
        stem, loop, state = found
        events = [self._labels[label] for label in stem + loop]
        return Check(LIVELOCK_FREE, False, Scenario(events, len(stem), True, [], self._described(state)))

    def property(self, wanted: Property) -> Check:
        progress(f"checking {wanted.name}")
        formula = self._grounder.ground(wanted.formula)
        if wanted.is_invariant:
            return self._check(wanted.name, temporal("AG", formula))
        self._grounder.warn_of_empty_start(wanted.formula)
        return self._check(wanted.name, formula)

    def _check(self, name: str, formula: Formula) -> Check:
        labelling = Labelling(self._graph, formula, self._labels)
        path = find_path(labelling, formula)
        if not (path.edges or path.is_complete):
            return Check(name, labelling.verdict)
        end = self._described(labelling.origin(path.end))
        scenario = Scenario(labelling.texts(path.edges), path.loop, path.is_complete, path.bindings, end)
        return Check(name, labelling.verdict, scenario)

    def _described(self, state: int) -> list[str]:
        model = self._specification.runnable
        if not (model and self._states):
            return []
        return configuration_lines(model, self._states.space.configuration(state))
