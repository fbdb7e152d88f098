"""From the sets of states to the test graph: keep the sets that can still lead to PASS."""

from __future__ import annotations

import numpy as np

from rpoo._compiled import interruptibly
from rpoo._limits import Limits
from rpoo.ioco.arrays import offsets_of, row_numbers
from rpoo.ioco.graph import TestGraph
from rpoo.ioco.reachability import reach
from rpoo.ioco.subsets import ACCEPTED, LOST, Subsets
from rpoo.statespace.lts import Lts

_BYTES_PER_EDGE = 32


def prune(subsets: Subsets, limits: Limits) -> TestGraph | None:
    """None if the initial set is not kept."""
    limits.require(len(subsets.targets) * _BYTES_PER_EDGE, f"pruning {subsets.states:,} sets of states")
    return interruptibly(_prune, subsets, limits)


def _prune(subsets: Subsets, limits: Limits) -> TestGraph | None:
    sources = row_numbers(subsets.offsets)
    passes = np.zeros(subsets.states, np.bool_)
    passes[sources[subsets.targets == ACCEPTED]] = True
    kept = reach(subsets.offsets, subsets.targets, subsets.targets >= 0, passes, limits).highest > 0
    if not kept[0]:
        return None

    count = int(np.count_nonzero(kept))
    pass_state, inconclusive_state = count, count + 1
    # ACCEPTED and LOST are negative, so they index the two extra places at the end.
    numbers = np.full(subsets.states + 2, inconclusive_state, np.int32)
    numbers[np.flatnonzero(kept)] = np.arange(count)
    numbers[ACCEPTED], numbers[LOST] = pass_state, inconclusive_state
    targets = numbers[subsets.targets]

    is_input = np.array([label in subsets.inputs for label in subsets.labels])
    stays = kept[sources] & ~(is_input[subsets.label_ids] & (targets == inconclusive_state))
    targets = targets[stays]
    may_stray = bool((targets == inconclusive_state).any())
    offsets = offsets_of(np.bincount(numbers[sources[stays]], minlength=count + 1 + may_stray))
    lts = Lts(offsets, subsets.label_ids[stays], targets, subsets.labels)
    return TestGraph(lts, subsets.inputs, pass_state, inconclusive_state if may_stray else None)
