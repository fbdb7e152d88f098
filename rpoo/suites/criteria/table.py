"""The coverage criteria. A new one needs a name and a row here, and the function that the row names.

Nothing here loads numpy, so commands and `rpoo run` may read the table.
"""

from __future__ import annotations

from collections.abc import Hashable
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from rpoo._support.errors import InputError
from rpoo.ioco.suspension import Allowed, is_silence
from rpoo.messages.message import LOCK, Label
from rpoo.suites.cases.lazy_game import Memory

CriterionName = Literal[
    "states",
    "edges",
    "edge-pairs",
    "transitions",
    "requirements",
    "conditions",
    "boundaries",
    "messages",
    "responses",
]

TRANSFERS = "transfers"
"""It has plans of its own, and so no row here."""


class Criterion(NamedTuple):
    function: str
    """As `module:name`, in this folder. It lists the elements, and marks the edges that pass each."""
    on_traces: bool = False
    """Whether the trace alone decides what is covered. The function then gives an `Observed`, and else a
    `Structure`."""
    needs_whole_space: bool = True
    """If not, a purpose spares the exploration of what cannot lead to PASS."""
    memory: Memory | None = None
    """For elements that span two steps. A stray rejoins its plan only where the plan has kept the same."""
    on_values: bool = False
    """Whether an element depends on the very values, so that a run with other ones may not reach it."""

    def load(self) -> Any:
        return resolve_name(f"{__package__}.{self.function}")


def _calm_input(_before: object, _state: int, allowed: Allowed, label: Label) -> Hashable:
    return label if label in allowed.inputs and all(map(is_silence, allowed.outputs)) else None


def _last_edge(
    before: tuple[int, Label, bool] | None, state: int, _allowed: Allowed, label: Label
) -> Hashable:
    """And whether a LOCK has followed it."""
    return (state, label, False) if label != LOCK else before and (*before[:2], True)


def _transfers_so_far(
    before: tuple[Hashable, ...] | None, state: int, allowed: Allowed, label: Label
) -> Hashable:
    """A check says nothing of a transfer that the case has skipped."""
    return (*(before or ()), state, label) if label in allowed.inputs else before


CRITERIA = {
    "states": Criterion("structural:states"),
    "edges": Criterion("structural:edges"),
    "edge-pairs": Criterion("structural:edge_pairs", memory=_last_edge),
    "transitions": Criterion("structural:transitions", needs_whole_space=False),
    "requirements": Criterion("structural:requirements", needs_whole_space=False),
    "conditions": Criterion("sightings:conditions", on_values=True),
    "boundaries": Criterion("sightings:boundaries", on_values=True),
    "messages": Criterion("structural:messages", on_traces=True, needs_whole_space=False),
    "responses": Criterion(
        "structural:responses", on_traces=True, needs_whole_space=False, memory=_calm_input
    ),
}


def memory_of(name: str | None) -> Memory | None:
    """A suite may also cover what is no criterion, such as mutants."""
    if name == TRANSFERS:
        return _transfers_so_far
    return CRITERIA[name].memory if name in CRITERIA else None


def is_on_states(name: str | None) -> bool:
    """Whether its elements are made of states, which with a timed model know the age of each timer."""
    return (name or "").removesuffix(" and timers") in ("states", "edges", "edge-pairs")


def is_on_values(name: str | None) -> bool:
    return name in CRITERIA and CRITERIA[name].on_values


def criterion_named(name: str) -> Criterion:
    if name not in CRITERIA:
        raise InputError(f"there is no criterion `{name}`; choose from {', '.join(CRITERIA)}")
    return CRITERIA[name]
