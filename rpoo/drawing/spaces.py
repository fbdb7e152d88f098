"""The state space of a model or a net, explored only a little further than the picture shows."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from rpoo._native.arrays import row_numbers
from rpoo._support.limits import Limits
from rpoo.drawing.cutting import Window
from rpoo.drawing.picture import Picture
from rpoo.drawing.states import StateGraph, draw_states, plain_caption, state_number
from rpoo.specification.exploring import state_space
from rpoo.specification.specification import Specification
from rpoo.statespace.partial import Lookahead, nearest_states

LOOKAHEAD = Lookahead(size=2**20, ways=2**14, share=1)
"""About a second's work, in which most state spaces end, so that the picture can tell their size."""


def draw_space(specification: Specification, window: Window, limits: Limits) -> Picture:
    """The search is breadth first, so the states have the numbers that a whole one gives them."""
    if model := specification.runnable:
        needed = (state_number(window.around or "") or 0) + window.size
        search = nearest_states(model, limits, None, specification.ticking, LOOKAHEAD, needed)
        lts, explored = specification.labelled(search.space()).lts, int(search.tally["expanded"])
    else:
        lts = state_space(specification, limits).lts
        explored = lts.states
    graph = StateGraph(
        f"State space of {Path(specification.path).name}",
        np.arange(lts.states, dtype=np.int32),
        0,
        row_numbers(lts.offsets),
        lts.label_ids,
        lts.targets,
        list(map(plain_caption, lts.labels)),
        deadlocks=True,
        explored=explored if explored < lts.states else None,
    )
    return draw_states(graph, window)
