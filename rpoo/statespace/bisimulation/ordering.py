"""An order of the states in which successors come first, as far as cycles allow."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from rpoo._native.arrays import Flags, Ids, Offsets
from rpoo._native.compiled import hot, interruptibly
from rpoo.statespace.lts import Lts

_NEW, _ENDING, _ENDLESS = range(3)


def successors_first(lts: Lts, follow: Flags) -> tuple[Ids, Flags]:
    """The order along the edges that `follow` marks, and for each state whether it reaches a cycle.

    The others come after all their successors.
    """
    order, path = np.empty(lts.states, np.int32), np.empty(lts.states, np.int32)
    resume, status = np.empty(lts.states, np.int64), np.full(lts.states, _NEW, np.int8)
    interruptibly(_search, lts.offsets, lts.targets, follow, status, order, path, resume)
    return order, status == _ENDLESS


@hot
def _search(
    offsets: Offsets,
    targets: Ids,
    follow: Flags,
    status: NDArray[np.int8],
    order: Ids,
    path: Ids,
    resume: Offsets,
) -> None:
    """Depth first. States are numbered breadth first, so starting at the last keeps the paths short."""
    done = 0
    for root in range(len(status) - 1, -1, -1):
        if status[root] != _NEW:
            continue
        # A state counts as endless while it is on the path: an edge back to it closes a cycle.
        depth, path[0], resume[0], status[root] = 0, root, offsets[root], _ENDLESS
        while depth >= 0:
            state, edge = path[depth], resume[depth]
            end = offsets[state + 1]
            while edge < end and not (follow[edge] and status[targets[edge]] == _NEW):
                edge += 1
            if edge < end:
                resume[depth], target = edge, targets[edge]
                depth += 1
                path[depth], resume[depth], status[target] = target, offsets[target], _ENDLESS
                continue
            edge = offsets[state]
            while edge < end and not (follow[edge] and status[targets[edge]] == _ENDLESS):
                edge += 1
            if edge == end:
                status[state] = _ENDING
            order[done] = state
            done += 1
            depth -= 1
