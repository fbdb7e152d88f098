"""State spaces for work that needs only suspension traces. `rpoo.ioco.lazy.one_order` says why they stay."""

from __future__ import annotations

from functools import partial
from itertools import chain, islice

from rpoo._support.limits import Limits
from rpoo._support.progress import held_back
from rpoo.ioco.lazy.one_order import is_visible
from rpoo.purposes.purpose import Purpose
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace, run_to_the_end
from rpoo.statespace.lts import Lts
from rpoo.statespace.partial import PartialSearch
from rpoo.statespace.reduction import ReducingSearch


def search_for_traces(
    specification: Specification, purpose: Purpose | None, limits: Limits, threads: int | None
) -> PartialSearch:
    """Of a model or a net."""
    model, boundary, ticking = specification.runnable, specification.boundary, specification.ticking
    assert model
    # Side files may change when time passes, which the analysis does not know.
    if not specification.model or (model.is_timed and boundary.is_adjusted):
        return PartialSearch(model, limits, threads, ticking)
    return ReducingSearch(model, limits, threads, ticking, partial(is_visible, boundary, purpose))


def space_for_traces(specification: Specification, limits: Limits, threads: int | None) -> StateSpace | Lts:
    """It also keeps which inputs all the states after a trace take."""
    if not specification.model:
        return specification.explore(limits=limits, threads=threads)
    begin = partial(search_for_traces, specification, None, limits, threads)
    space = StateSpace(run_to_the_end(begin, specification.ticking))
    views = map(specification.view_of, space.events if space.is_reduced else ())
    # Between the messages of such an event, which inputs a state takes may rest on states that were left out.
    if any(message.is_input for view in views for message in islice(chain(*view.runs), 1, None)):
        with held_back():  # The first search has given the same warnings.
            return specification.run(limits=limits, threads=threads)
    return space
