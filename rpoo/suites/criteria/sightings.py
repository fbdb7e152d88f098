"""Where in the state space a test meets the elements of `conditions` or `boundaries`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from rpoo._native.arrays import offsets_of
from rpoo._support.errors import InputError, ModelError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.language.source import Extent
from rpoo.language.values import Ref
from rpoo.semantics.configuration import Configuration, Slot
from rpoo.semantics.events import Event, start_event
from rpoo.semantics.labels import EventLabel
from rpoo.semantics.objects import Blocked
from rpoo.semantics.possibilities import Fork, Impossible, Way, each_way
from rpoo.semantics.samples import sampled
from rpoo.specification.boundary import Interaction
from rpoo.specification.quiescence import quiescent_states
from rpoo.statespace.explorer import StateSpace
from rpoo.suites.criteria.boundaries import Boundaries
from rpoo.suites.criteria.conditions import Conditions
from rpoo.suites.criteria.probing import Probe, Stage
from rpoo.suites.criteria.structural import Structure, event_delays
from rpoo.suites.planning.run_graph import Marks

REASONS = {
    Stage.UNREACHED: "infeasible: never reached",
    Stage.OTHER_VALUES: "infeasible: only other values occur",
    Stage.MASKED: "infeasible: it occurs only where something else decides",
    Stage.REFUSED: "infeasible: it needs an input that the specification does not take there",
}

_PROBES: dict[str, type[Probe]] = {"conditions": Conditions, "boundaries": Boundaries}
_NOTHING = frozenset[int]()
_MOST_KNOWN = 5000
_Sighting = tuple[Event | Blocked, frozenset[int]]
"""How an attempt ends, and the elements that it meets."""


def _watched(
    criterion: str, suspension: CompiledAutomaton, limits: Limits
) -> tuple[Probe, list[frozenset[int]]]:
    """With the elements of each mark."""
    model, space = suspension.specification.model, suspension.space
    if not (model and model.program and isinstance(space, StateSpace)):
        raise InputError(
            f"--cover {criterion} is for a model's nets; on a transition system, use --cover edges",
            Span(suspension.specification.path),
        )
    probe = _PROBES[criterion](model)
    rows = _Marker(probe, space, suspension, limits).rows()
    probe.advance(_NOTHING.union(*set(rows)), Stage.FEASIBLE)
    return probe, rows


def settled_places(criterion: str, suspension: CompiledAutomaton, limits: Limits) -> set[Extent] | None:
    """The expressions whose elements are all met. None if no element is left."""
    probe, _ = _watched(criterion, suspension, limits)
    stages = list(zip(probe.elements, probe.stages, strict=True))
    unmet = {element.at for element, stage in stages if stage in REASONS}
    met = {element.at for element, stage in stages if stage == Stage.FEASIBLE}
    return met - unmet if unmet else None


def _structure(criterion: str, suspension: CompiledAutomaton, limits: Limits) -> Structure:
    """The marks are the edges, then the start, and then the LOCK of each state."""
    (probe, rows), lts = _watched(criterion, suspension, limits), suspension.lts
    order = [each for each, stage in enumerate(probe.stages) if stage != Stage.MEANINGLESS]
    order.sort(key=lambda each: (probe.elements[each].at.source.name, probe.elements[each].at.start))
    numbers = {element: number for number, element in enumerate(order)}
    listed = {row: sorted(numbers[each] for each in row) for row in set(rows)}
    marks = Marks(
        offsets_of([len(row) for row in rows]),
        np.array([each for row in rows for each in listed[row]], np.int32),
        np.append(event_delays(suspension)[lts.label_ids], np.zeros(1 + lts.states, np.int32)),
        at_start=lts.transitions,
    )
    names = [str(probe.elements[each]) for each in order]
    reasons = {numbers[each]: REASONS[probe.stages[each]] for each in order if probe.stages[each] in REASONS}
    if sampled(probe.model):
        reasons = {at: text.replace("infeasible", "not with the samples") for at, text in reasons.items()}
    return Structure(lts, suspension.view, None, marks, names, reasons, first_lock=lts.transitions + 1)


conditions = partial(_structure, "conditions")
boundaries = partial(_structure, "boundaries")


class _Marker:
    def __init__(
        self, probe: Probe, space: StateSpace, suspension: CompiledAutomaton, limits: Limits
    ) -> None:
        self._probe, self._space, self._limits = probe, space, limits
        self._boundary = boundary = suspension.specification.boundary
        self._quiescent = quiescent_states(suspension.view, limits)
        if suspension.view.timed is not None:  # Such a state has no LOCK. Its tick is a move of its own.
            self._quiescent &= ~suspension.view.timed
        self._crossing = [boundary.crossing(event) for event in space.events]
        self._is_own_move = [
            not (crossing[0].is_input if crossing else boundary.view_event(event).idle)
            for event, crossing in zip(space.events, self._crossing, strict=True)
        ]
        self._rows = [_NOTHING] * (space.lts.transitions + 1 + space.lts.states)
        self._starter = cache(partial(_Starter, probe))
        self._shared: dict[frozenset[int], frozenset[int]] = {}

    def rows(self) -> list[frozenset[int]]:
        """The elements of each mark."""
        lts, probe, held = self._space.lts, self._probe, []
        for state in range(lts.states if probe.elements else 0):
            if state % 200 == 0:
                progress(work := f"watching values, at {state:,} of {lts.states:,} states")
                self._limits.require(0, work)
            configuration = self._space.configuration(state)
            held.append(self._once(probe.held(configuration)))
            self._mark_attempts(state, configuration)
        if any(held):
            self._mark([lts.transitions], held[0])
            for state, before in enumerate(held):
                for edge in range(lts.offsets[state], lts.offsets[state + 1]):
                    self._mark([edge], held[lts.targets[edge]] - before)
        return self._rows

    def _once(self, elements: frozenset[int]) -> frozenset[int]:
        return self._shared.setdefault(elements, elements)

    def _mark(self, marks: Sequence[int], elements: frozenset[int]) -> None:
        for mark in marks:
            self._rows[mark] = self._once(self._rows[mark] | elements)

    def _mark_attempts(self, state: int, configuration: Configuration) -> None:
        space, lts = self._space, self._space.lts
        labels = {edge: lts.label_ids.item(edge) for edge in range(*lts.offsets[state : state + 2])}
        by_actions = defaultdict(list)
        for edge, label in labels.items():
            by_actions[space.events[label].actions].append(edge)
        for starter in configuration.objects:
            for outcome, elements in self._starter(starter).sightings(configuration):
                if isinstance(outcome, Blocked):
                    self._probe.advance(elements, Stage.REFUSED)
                    self._mark(self._tests_of(outcome, state, labels), elements)
                    continue
                if len(edges := by_actions[outcome.label.actions]) > 1:
                    after = configuration.after(outcome.effect)
                    edges = [edge for edge in edges if space.configuration(lts.targets.item(edge)) == after]
                self._mark(edges, elements)

    def _tests_of(self, blocked: Blocked, state: int, labels: dict[int, int]) -> list[int]:
        """The marks that give a system the chance to fire what a guard forbids."""
        needed: list[Interaction] = self._boundary.crossing(EventLabel(tuple(blocked.actions), False))
        while needed and not needed[-1].is_input:
            needed.pop()
        if needed:
            return [edge for edge, label in labels.items() if self._crossing[label][: len(needed)] == needed]
        if self._quiescent[state]:
            return [self._space.lts.transitions + 1 + state]
        return [edge for edge, label in labels.items() if self._is_own_move[label]]


class _Starter:
    """What an object can start. Configurations that agree in all that its attempts read give the same."""

    def __init__(self, probe: Probe, ref: Ref) -> None:
        self._probe, self._ref = probe, ref
        self._read: set[Slot] = set()
        self._names: dict[Ref, None] = {}
        self._known: dict[Hashable, list[_Sighting]] = {}

    def sightings(self, configuration: Configuration) -> list[_Sighting]:
        if (found := self._known.get(self._key(configuration))) is None:
            before = len(self._read) + len(self._names)
            found = list(self._search(configuration))
            if len(self._read) + len(self._names) > before or len(self._known) == _MOST_KNOWN:
                self._known.clear()
            self._known[self._key(configuration)] = found
        return found

    def _key(self, configuration: Configuration) -> Hashable:
        bags = [(slot, *bag.items()) for slot, bag in configuration.bags.items() if slot in self._read]
        return (*bags, *map(configuration.mentions, self._names))

    def _search(self, configuration: Configuration) -> Iterator[_Sighting]:
        """The events, and the attempts that only one guard of the system stops, with what they meet."""
        probe = self._probe
        for outcome, trail in self._ways(configuration, [], overruling=False):
            if isinstance(outcome, Event) and (probe.met or probe.met_before):
                yield outcome, frozenset(probe.met + probe.met_before)
            elif isinstance(outcome, Blocked) and outcome.lack == "guard" and probe.met:
                if probe.model.classes[outcome.actor.class_name].environment:
                    continue
                elements = frozenset(probe.met)
                same = [Fork(fork.question, fork.answers[fork.taken : fork.taken + 1]) for fork in trail]
                otherwise = self._ways(configuration, same, overruling=True)
                if not all(isinstance(each, Impossible) for each, _ in otherwise):
                    yield outcome, elements

    def _ways(
        self, configuration: Configuration, trail: list[Fork], *, overruling: bool
    ) -> Iterator[tuple[Event | Impossible | ModelError, list[Fork]]]:
        for outcome in each_way(partial(_attempt, self._probe, self._ref, overruling), configuration, trail):
            for question in (fork.question for fork in trail):
                if question[0] == "mentioned":
                    self._names[question[1]] = None
                elif question[0] != "either":
                    self._read.add(question[1])
            yield outcome, trail


def _attempt(probe: Probe, starter: Ref, overruling: bool, way: Way) -> Event:
    probe.met, probe.met_before = [], []
    probe.supposing = probe.overrules = overruling
    try:
        return start_event(probe.model, starter, way)
    finally:
        probe.supposing = False
