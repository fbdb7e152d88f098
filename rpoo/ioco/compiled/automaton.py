"""A specification's suspension automaton, and the part of it that a suite embeds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np

from rpoo._native.arrays import Flags, Offsets, offsets_of, row_numbers
from rpoo._support.limits import Limits
from rpoo.ioco.compiled.after_sets import determinise
from rpoo.ioco.compiled.input_enabling import partly_refused
from rpoo.ioco.compiled.product import multiply
from rpoo.ioco.suspension import UNKNOWN, Allowed, CaseAutomaton, InEvent
from rpoo.language.values import Ref, Value, mentioned
from rpoo.messages.message import Label
from rpoo.semantics.configuration import Slot, mentions
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts

SPARE_EDGES = 200_000
"""How many edges a suite embeds beyond those of the states in its cases."""


class CompiledAutomaton(CaseAutomaton):
    """With `uioco` it lacks the inputs that only some members of a set take."""

    def __init__(
        self,
        specification: Specification,
        space: StateSpace | Lts,
        uioco: bool,
        limits: Limits,
        unexplored: Flags | None = None,
    ) -> None:
        """An edge into a set that has an `unexplored` state of the space leads to UNKNOWN."""
        self.specification, self.space, self.unexplored = specification, space, unexplored
        self.lts = space if isinstance(space, Lts) else space.lts
        if unexplored is None:
            specification.warn_of_side_files(space)
        self.view = specification.view(space, limits=limits)
        self.product = multiply(self.view, None, limits, unexplored)
        self.sets = sets = determinise(self.product, limits)
        self.labels, self.is_input = sets.labels, sets.is_input
        self.sources = row_numbers(sets.offsets)
        self.refused = partly_refused(space, self.view, self.product, sets, specification.boundary)
        self.kept: Flags = ~self.refused if uioco else np.ones_like(self.refused)
        self.uioco = uioco
        self._allowed: dict[int, Allowed] = {}

    def allowed(self, state: int) -> Allowed:
        if state not in self._allowed:
            inputs: dict[Label, int] = {}
            outputs: dict[Label, int] = {}
            offsets, labels, targets = self._rows
            for edge in range(offsets[state], offsets[state + 1]):
                (inputs if labels[edge] in self.sets.inputs else outputs)[labels[edge]] = targets[edge]
            self._allowed[state] = Allowed(inputs, outputs)
        return self._allowed[state]

    @cached_property
    def _rows(self) -> tuple[list[int], list[Label], list[int]]:
        sets, kept = self.sets, self.kept
        labels = np.array(self.labels, object)[sets.label_ids[kept]]
        targets = sets.targets[kept].clip(min=UNKNOWN)
        return offsets_of(kept)[sets.offsets].tolist(), labels.tolist(), targets.tolist()

    def in_event(self, state: int) -> InEvent:
        return InEvent(*self._in_event[state].tolist())

    @cached_property
    def _in_event(self) -> Flags:
        within = self.product.pairs[:, 0] >= self.lts.states
        return np.stack([self.sets.having(within), ~self.sets.having(~within)], 1)

    def embedded(self, numbers: dict[int, int]) -> list[Allowed]:
        """The states that have a number, and then those nearest to them, which get the next numbers."""

        def targets(state: int) -> Iterable[int]:
            inputs, outputs, _ = self.allowed(state)
            return *outputs.values(), *inputs.values()

        states = with_nearest(numbers, targets, self.sets.offsets)
        return [
            Allowed(
                {label: numbers.get(target, UNKNOWN) for label, target in allowed.inputs.items()},
                {label: numbers.get(target, UNKNOWN) for label, target in allowed.outputs.items()},
                freed,
            )
            for allowed, freed in zip(map(self.allowed, states), self._freed(states), strict=True)
        ]

    def _freed(self, states: list[int]) -> list[frozenset[str]]:
        freed = [frozenset[str]()] * len(states)
        if isinstance(self.space, Lts) or not (refs := self._created_in_labels()):
            return freed
        offsets, members = self.sets.members(states)
        places = self.product.pairs[members, 0]
        for ref in refs:
            is_free = np.zeros(self.view.states, np.bool_)
            is_free[: self.lts.states] = self.space.weights(partial(_is_mention, ref)) == 0
            with_it = {names: names | {ref.name} for names in set(freed)}
            for at in np.flatnonzero(np.logical_or.reduceat(is_free[places], offsets[:-1])).tolist():
                freed[at] = with_it[freed[at]]
        return freed

    def _created_in_labels(self) -> list[Ref]:
        assert not isinstance(self.space, Lts)
        refs = {
            ref: None
            for event in self.space.events
            for action in event.actions
            for ref in mentioned((action.actor, action.other, action.arguments))
            if ref.created and self.specification.boundary.crossing(event._replace(actions=(action,)))
        }
        return list(refs)


def with_nearest(
    numbers: dict[int, int], targets: Callable[[int], Iterable[int]], offsets: Offsets
) -> list[int]:
    """Numbers further states, the nearest first, until they have `SPARE_EDGES`. Gives all in their order."""
    states, spare = list(numbers), SPARE_EDGES
    for state in states:
        for target in targets(state):
            if target != UNKNOWN and target not in numbers and spare > 0:
                numbers[target] = len(states)
                states.append(target)
                spare -= offsets.item(target + 1) - offsets.item(target)
    return states


def _is_mention(ref: Ref, slot: Slot, item: Value) -> bool:
    return ref in mentions(slot, item)
