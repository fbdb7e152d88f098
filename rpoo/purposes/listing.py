"""Any purpose as the edges of an `.aut` one, by following it through all the runs of a model."""

from __future__ import annotations

import numpy as np

from rpoo._support.errors import InputError, LimitError
from rpoo._support.grouping import grouped
from rpoo._support.limits import Limits
from rpoo.graphs.search import reachable
from rpoo.language.model import Model
from rpoo.messages.posix.expressions import escape
from rpoo.purposes.along_runs import Numbers, product_edges
from rpoo.purposes.candidates import NameInUse
from rpoo.purposes.expressions import OPTIONAL
from rpoo.purposes.purpose import Purpose
from rpoo.purposes.table import tabulate
from rpoo.semantics.labels import Action, EventLabel
from rpoo.semantics.samples import sampled
from rpoo.statespace.explorer import explore_model

MAX_STATES = 1_000_000
"""Of the model."""


def listed_edges(purpose: Purpose, model: Model) -> list[tuple[int, str, int]]:
    """They hold for this model with these constants. Raises `InputError` if they cannot be listed."""
    moves = _moves(purpose, model)
    states = list(reachable([0], lambda state: moves.get(state, {}).values()))
    if purpose.accepting.isdisjoint(states):
        raise _cannot("no run of the model is accepted, and `rpoo generate` tells why")
    numbers = {state: number for number, state in enumerate(states)}
    edges = []
    for state, number in numbers.items():
        if state in purpose.accepting or state in purpose.refusing:
            edges.append((number, "ACCEPT" if state in purpose.accepting else "REFUSE", number))
        own = moves.get(state, {})
        # An edge for one action also matches each event that has it, so those events need edges before it.
        moving = {_as_send(e.actions[0]) for e, to in own.items() if to != state and len(e.actions) == 1}
        for event in sorted(own, key=lambda e: (len(e.actions) == 1, e.actions[0].kind != "call")):
            if own[event] != state or not moving.isdisjoint(map(_as_send, event.actions)):
                edges.append((number, OPTIONAL + escape(str(event)), numbers[own[event]]))
    return list(dict.fromkeys(edges))


def _moves(purpose: Purpose, model: Model) -> dict[int, dict[EventLabel, int]]:
    """For each state of the purpose, the events that may come there, with their targets."""
    if not all(isinstance(fact, NameInUse) for fact in purpose.facts):
        raise _cannot("that form has no conditions")
    if model.is_timed:
        raise _cannot("the model has timers, so the events that may come depend on the tick")
    if choices := sampled(model):
        raise _cannot(f"the model leaves {choices[0]} open, so its events cannot all be listed")
    limits = Limits(MAX_STATES, is_fixed=True)
    try:
        space = explore_model(model, limits=limits)
    except LimitError:
        raise _cannot(
            f"listing its assignments needs the whole model, which passes {limits.states_text}"
        ) from None
    table = tabulate(purpose, space, limits=limits)

    def after(states: Numbers, edges: Numbers) -> Numbers:
        moved = table.moves[states, table.label_class[space.lts.label_ids[edges]]]
        return table.settles[moved, table.state_class[space.lts.targets[edges]]].astype(np.int64)

    found: set[tuple[int, int, int]] = set()
    for edges in product_edges(purpose, space.lts, 0, after, limits):
        found.update(map(tuple, np.unique(np.stack(edges, 1), axis=0).tolist()))
    if len({edge[:2] for edge in found}) < len(found):
        raise _cannot("it refuses once an object's name is freed, and the labels do not tell when that is")
    rows = grouped((state, (space.events[label], target)) for state, label, target in sorted(found))
    return {state: dict(row) for state, row in rows.items()}


def _as_send(action: Action) -> Action:
    return action._replace(kind="send") if action.kind == "call" else action


def _cannot(reason: str) -> InputError:
    return InputError(f"this purpose cannot be written as .aut: {reason}; keep it as a .purpose file")
