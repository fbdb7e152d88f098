"""The minimal transition system that is bisimilar to a given one."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from rpoo._native.arrays import Flags, Ids
from rpoo._support.limits import Limits
from rpoo.graphs.components import cycles
from rpoo.semantics.labels import INTERNAL_LABELS
from rpoo.statespace.bisimulation.ordering import successors_first
from rpoo.statespace.bisimulation.refinement import bisimilar_classes
from rpoo.statespace.bisimulation.signatures import NONE
from rpoo.statespace.building import lts_from_edges
from rpoo.statespace.lts import Lts

Equivalence = Literal["strong", "branching"]

_INTERNAL, _LIVELOCK = range(2)  # the first two labels, which are spelled alike


class Reduction(NamedTuple):
    lts: Lts
    had_internal_steps: bool
    dropped_livelocks: bool


def minimise(
    lts: Lts, by: Equivalence, *, keep_livelocks: bool = False, limits: Limits = Limits()
) -> Reduction:
    """Labels with the same text are one label, and so are `i` and `tau`."""
    limits.require(24 * lts.states + 6 * lts.transitions, f"reducing {lts.states:,} states")
    lts = _with_distinct_labels(lts)
    has_internal_steps = bool((lts.label_ids == _INTERNAL).any())
    internal, has_livelocks = NONE, False
    order = np.arange(lts.states, dtype=np.int32)
    if by == "branching" and has_internal_steps:
        internal = _INTERNAL
        order, endless = successors_first(lts, lts.label_ids == _INTERNAL)
        if has_livelocks := bool(endless.any()):
            lts = _without_internal_cycles(lts, keep_livelocks, limits)
            order, _ = successors_first(lts, lts.label_ids == _INTERNAL)
    classes = bisimilar_classes(lts, internal, order, limits)

    # The first state of a class has no inert step, so it has every step of the class itself.
    first = np.full(classes.max() + 1, lts.states, np.int32)
    np.minimum.at(first, classes[order], np.arange(lts.states, dtype=np.int32))
    is_first = np.zeros(lts.states, np.bool_)
    is_first[order[first]] = True
    minimal = _merged(lts, classes, np.repeat(is_first, np.diff(lts.offsets)), limits)
    minimal.label_ids[minimal.label_ids == _LIVELOCK] = _INTERNAL
    return Reduction(minimal, has_internal_steps, has_livelocks and not keep_livelocks)


def internal_spelling(lts: Lts) -> str:
    """A file that says only `tau` is meant for tools to which `i` is a visible label."""
    return "tau" if "tau" in lts.labels and "i" not in lts.labels else "i"


def _with_distinct_labels(lts: Lts) -> Lts:
    """It may repeat transitions."""
    spelling = internal_spelling(lts)
    visible = [label for label in dict.fromkeys(lts.labels) if label not in INTERNAL_LABELS]
    numbers = {label: number for number, label in enumerate(visible, _LIVELOCK + 1)}
    renumbered = np.array([numbers.get(label, _INTERNAL) for label in lts.labels], np.int32)
    return replace(lts, label_ids=renumbered[lts.label_ids], labels=[spelling, spelling, *visible])


def _without_internal_cycles(lts: Lts, keep_livelocks: bool, limits: Limits) -> Lts:
    """The states of such a cycle become one. A kept livelock becomes a loop with a label of its own."""
    limits.require(7 * lts.transitions, "looking for livelocks")
    component, on_cycle = cycles(lts.offsets, lts.targets, lts.label_ids == _INTERNAL, limits)
    marked = replace(lts, label_ids=np.where(on_cycle, np.int32(_LIVELOCK), lts.label_ids))
    return _merged(marked, component, ~on_cycle | keep_livelocks, limits)


def _merged(lts: Lts, classes: Ids, kept: Flags, limits: Limits) -> Lts:
    """The kept edges, between classes."""
    needed = 24 * lts.states + 4 * lts.transitions + 28 * int(np.count_nonzero(kept))
    limits.require(needed, "merging equivalent states")
    sources = np.repeat(classes, np.diff(lts.offsets))[kept]
    targets = classes[lts.targets[kept]]
    return lts_from_edges(sources, lts.label_ids[kept], targets, lts.labels, initial=int(classes[0]))
