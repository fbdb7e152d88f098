"""What the explored part of a specification tells about a purpose, and which states that rests on."""

from __future__ import annotations

import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from rpoo._native.arrays import Flags, Ids, Offsets, offsets_of
from rpoo._native.compiled import hot, interruptibly
from rpoo._support.limits import Limits
from rpoo._support.progress import held_back, note, release
from rpoo.graphs.distances import BARRED, distances, reached
from rpoo.graphs.paths import FAR
from rpoo.ioco.compiled.after_sets import ACCEPTED, UNSETTLED, AfterSets, determinise
from rpoo.ioco.compiled.product import HOPELESS, OPEN, UNKNOWN_OUTLOOKS, multiply
from rpoo.ioco.generation.shortcuts import with_shortcuts
from rpoo.purposes.purpose import Purpose
from rpoo.purposes.table import tabulate_with_doubts
from rpoo.specification.specification import Specification
from rpoo.specification.view import SILENT, Kind
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts

_EXAMPLE_LINES = 20
_REDUCED = "the state space is large, so independent internal events were followed in one order"
_LONG_CLOSING = (
    "The test graph is complete, but not what the system may do after PASS with no further input. "
    "The closing observations need that; a lower --observe needs less."
)


class Findings:
    """`unexplored` marks the states of `space` whose events are not known.

    An after-set that is open holds its whole internal closure, so its quiescence is the specification's.
    """

    def __init__(
        self,
        specification: Specification,
        purpose: Purpose,
        space: StateSpace | Lts,
        unexplored: Flags,
        *,
        observations: int,
        until_accepted: bool,
        limits: Limits,
    ) -> None:
        """So many outputs after an accepting set are needed too. `until_accepted` is for `determinise`."""
        self._specification, self.space, self.unexplored = specification, space, unexplored
        self._observations, self._until_accepted, self._limits = observations, until_accepted, limits
        self._is_reduced = isinstance(space, StateSpace) and space.is_reduced
        with held_back() as self._warnings:
            self.view = view = specification.view(space, limits=limits)
        self.table, self._doubts = tabulate_with_doubts(purpose, space, limits)
        self.product = multiply(view, self.table, limits, unexplored)
        self.is_whole = not unexplored.any()
        self._start: Flags = np.arange(self.product.states) == 0

    @property
    def is_exact(self) -> bool:
        """Whether the rest of the state space would change nothing."""
        return self.is_whole or not self.wanted.any()

    @property
    def may_pass(self) -> bool:
        return self.sets is not None and bool((self.sets.targets == ACCEPTED).any())

    def warn(self, *, is_current: bool = True) -> None:
        """Once the search has gone on, the configurations of `space` cannot be read."""
        if self._is_reduced:
            note(_REDUCED)
        self._specification.warn_of_side_files(self.space if self.is_whole else None)
        release(self._warnings)
        if isinstance(self.space, StateSpace):
            self.space.unpassed_guards.warn()
        self._doubts.warn(self.space if is_current else None, is_whole=self.is_whole)

    @cached_property
    def sets(self) -> AfterSets | None:
        """None unless the initial set is open."""
        if self.product.outlook[0] != OPEN:
            return None
        product = with_shortcuts(self.product) if self._is_reduced else self.product
        return determinise(product, self._limits, until_accepted=self._until_accepted)

    @cached_property
    def wanted(self) -> Flags:
        """The unexplored states of `space` that a set's outlook, or a closing observation, may depend on."""
        if self.sets is None:
            unknown = self._start & (self.product.outlook[0] in UNKNOWN_OUTLOOKS)
        else:
            unknown = self._kernels(self.sets.targets == UNSETTLED)
        return (self._space_states(self._closed(unknown)) | self._closing) & self.unexplored

    @cached_property
    def needed(self) -> Flags:
        """The wanted states, and the explored ones without which the same would not be known."""
        product, members = self.product, self._start
        if self.sets is not None:
            members = members | self._kernels(np.ones(len(self.sets.targets), np.bool_))
        members = self._closed(members)
        hopeless = members & (product.outlook == HOPELESS)
        members |= reached(product.offsets, product.targets, hopeless)
        return self.wanted | ((self._space_states(members) | self._closing) & ~self.unexplored)

    def _space_states(self, members: Flags) -> Flags:
        """The states of `space` in which these states of the product go on."""
        states, purpose_states = self.product.pairs[members].T
        found = np.zeros(self.view.states, np.bool_)
        found[states[~(self.table.accepting | self.table.refusing)[purpose_states]]] = True
        return found[: len(self.unexplored)]

    @cached_property
    def _closing(self) -> Flags:
        """The states of `space` in which a case may make a closing observation."""
        if self.sets is None or not self._observations:
            return np.zeros_like(self.unexplored)
        view, steps = self.view, self.view.steps
        starts = np.zeros(view.states, np.bool_)
        starts[self.product.pairs[self._kernels(self.sets.targets == ACCEPTED), 0]] = True
        lengths = np.select([steps.label == SILENT, steps.kind == Kind.OUTPUT], [0, 1], BARRED)
        outputs = distances(view.offsets, view.targets, lengths.astype(np.int8)[view.step_ids], starts)
        within: Flags = outputs < min(self._observations, FAR)
        return within[: len(self.unexplored)]

    def needed_part(self) -> tuple[StateSpace | Lts, Flags]:
        """The space with no edges but those of the needed states, and what is unexplored in that."""
        lts = self.space if isinstance(self.space, Lts) else self.space.lts
        edges = np.repeat(self.needed, np.diff(lts.offsets))
        offsets = offsets_of(edges)[lts.offsets]
        lts = replace(lts, offsets=offsets, label_ids=lts.label_ids[edges], targets=lts.targets[edges])
        if isinstance(self.space, Lts):
            return lts, self.unexplored | ~self.needed
        space = copy.copy(self.space)
        space.lts = lts
        return space, self.unexplored | ~self.needed

    def long_closure(self) -> str | None:
        """Tells of the nearest unsettled set, if internal events make it far larger than the others."""
        trace: list[str] = []
        kernel, largest = self._start, 1
        if (sets := self.sets) is not None:
            if not (unsettled := sets.targets == UNSETTLED).any():
                return _LONG_CLOSING
            path = sets.path_through(unsettled)
            kernel = self._kernels(np.arange(len(unsettled)) == path[-1])
            largest = int(sets.extents[:, 1].max())
            trace = ["// earlier steps"] * (len(path) > _EXAMPLE_LINES)
            trace += map(str, sets.trace(path[-_EXAMPLE_LINES:]))
        if (size := int(np.count_nonzero(self._closed(kernel)))) < 16 + 4 * largest:
            return None
        where = "\n    ".join(["after this trace:", *trace]) if trace else "at the start."
        return (
            f"Internal events alone lead to {size:,} states and more. All of them are needed to tell which "
            f"outputs may come, and whether the system may stay silent. That is so {where}"
        )

    def _closed(self, states: Flags) -> Flags:
        product = self.product
        return reached(product.offsets, product.targets, states, product.label_ids == SILENT)

    def _kernels(self, edges: Flags) -> Flags:
        """The product's states that these edges of the sets lead to, before any silent edge."""
        product, sets = self.product, self.sets
        assert sets is not None
        found, chosen_in = np.zeros(product.states, np.bool_), np.full(len(sets.labels), -1, np.int32)
        rows = (sets.offsets, sets.label_ids, edges), (product.offsets, product.label_ids, product.targets)
        interruptibly(_follow, *rows, product.visible, sets.pool, sets.extents, chosen_in, found)
        return found


@hot
def _follow(
    sets: tuple[Offsets, Ids, Flags],
    product: tuple[Offsets, Ids, Ids],
    visible: Offsets,
    pool: Ids,
    extents: Offsets,
    chosen_in: Ids,
    found: Flags,
) -> None:
    set_offsets, set_labels, chosen = sets
    offsets, label_ids, targets = product
    for number in range(len(extents)):
        members = 0
        for edge in range(set_offsets[number], set_offsets[number + 1]):
            if chosen[edge]:
                chosen_in[set_labels[edge]], members = number, extents[number, 1]
        for at in range(extents[number, 0], extents[number, 0] + members):
            for edge in range(visible[pool[at]], offsets[pool[at] + 1]):
                if chosen_in[label_ids[edge]] == number:
                    found[targets[edge]] = True
