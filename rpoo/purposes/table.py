"""A purpose as arrays, for one specification, and the warnings that this brings to light."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._support.limits import Limits
from rpoo._support.progress import warn
from rpoo.purposes.along_runs import along_runs
from rpoo.purposes.assignments import Assignments
from rpoo.purposes.conditions import Fact, describe_fact
from rpoo.purposes.nearest import Nearest
from rpoo.purposes.purpose import Doubt, Event, Purpose, Reading
from rpoo.statespace.lts import Lts

if TYPE_CHECKING:
    from rpoo.statespace.explorer import StateSpace

MAX_WARNINGS = 20
_BYTES_PER_STATE = 24
_BYTES_PER_CLASS = 2000
_WORK = "matching the purpose"


@dataclass(frozen=True, eq=False, repr=False)
class PurposeTable:
    """Labels that the purpose cannot tell apart share a class, and so do states of the specification.

    The purpose starts in `settles[0, state_class[0]]`. An event with label `l` into the state `t`
    takes it from `q` to `settles[moves[q, label_class[l]], state_class[t]]`.
    """

    label_class: NDArray[np.int32]
    moves: NDArray[np.int32]
    state_class: NDArray[np.int32]
    settles: NDArray[np.int32]
    accepting: NDArray[np.bool_]
    refusing: NDArray[np.bool_]
    may_refuse: NDArray[np.bool_] | None = None
    """Also by events that the table lacks. None stands for every state."""


class Doubts(NamedTuple):
    """The parts of a purpose that are of no use with these events."""

    doubts: Sequence[Doubt]
    events: Sequence[Event]

    def warn(self, space: StateSpace | Lts | None, *, is_whole: bool) -> None:
        """The space is asked for facts to suggest."""
        shown = self.doubts[:MAX_WARNINGS]
        labels = Nearest(_label_by_spelling(self.events) if any(each.sought_label for each in shown) else {})
        scope = "" if is_whole else "in the part that was explored, "
        for doubt in shown:
            near: list[str] = []
            if doubt.sought_label:
                near = labels.to(doubt.sought_label)
            elif doubt.sought_fact and space and not isinstance(space, Lts):
                near = _nearest_facts(doubt.sought_fact, space)
            hint = "; nearest: " + ", ".join(f"`{text}`" for text in near) if near else ""
            warn(scope + doubt.message + hint, doubt.span)
        if len(self.doubts) > len(shown):
            warn(f"the purpose has {len(self.doubts) - len(shown):,} more such steps")


def tabulate(purpose: Purpose, space: StateSpace | Lts, *, limits: Limits = Limits()) -> PurposeTable:
    """Also warns of the steps that match nothing."""
    table, doubts = tabulate_with_doubts(purpose, space, limits)
    doubts.warn(space, is_whole=True)
    return table


def tabulate_with_doubts(
    purpose: Purpose, space: StateSpace | Lts, limits: Limits
) -> tuple[PurposeTable, Doubts]:
    lts, events = (space, space.labels) if isinstance(space, Lts) else (space.lts, space.events)
    readings = [purpose.reading(event) for event in events]
    state_class, holdings = _state_classes(_facts_in(purpose, space), space, lts.states, limits)
    if isinstance(purpose, Assignments):
        label_class, moves, settles = along_runs(purpose, lts, readings, state_class, holdings, limits)
    else:
        label_class, moves = _moves(purpose, readings, limits)
        limits.require(4 * purpose.states * len(holdings), _WORK)
        settles = np.empty((purpose.states, len(holdings)), np.int32)
        for column, holding in enumerate(holdings):
            settles[:, column] = [purpose.advance(state, holding) for state in range(purpose.states)]
    used = lts.used_labels
    doubts = list(purpose.doubts({readings[label] for label in used}, holdings))
    states = np.arange(purpose.states)
    kinds = (
        np.isin(states, list(kind)) for kind in (purpose.accepting, purpose.refusing, purpose.may_refuse)
    )
    table = PurposeTable(label_class, moves, state_class, settles, *kinds)
    return table, Doubts(doubts, [events[label] for label in used])


def _moves(
    purpose: Purpose, readings: Sequence[Reading], limits: Limits
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    usual = [purpose.move(state, Reading()) for state in range(purpose.states)]
    # A class is known by the moves in which it differs from an event that passes no test.
    classes: dict[tuple[tuple[int, int], ...], int] = {(): 0}
    class_of: dict[Reading, int] = {}
    for reading in dict.fromkeys(readings):
        tests = reading.whole.union(*reading.actions)
        users = sorted({state for test in tests for state in purpose.users[test]})
        own = ((state, purpose.move(state, reading)) for state in users)
        unusual = tuple((state, target) for state, target in own if target != usual[state])
        class_of[reading] = classes.setdefault(unusual, len(classes))
    limits.require(4 * purpose.states * len(classes), _WORK)
    moves = np.repeat(np.array(usual, np.int32)[:, None], len(classes), axis=1)
    for column, unusual in enumerate(classes):
        for state, target in unusual:
            moves[state, column] = target
    return np.array([class_of[reading] for reading in readings], np.int32), moves


def _facts_in(purpose: Purpose, space: StateSpace | Lts) -> Sequence[Fact]:
    """A fact with variables counts once for each assignment that makes it hold somewhere."""
    if isinstance(space, Lts) or not (isinstance(purpose, Assignments) and purpose.facts):
        return purpose.facts
    return list(dict.fromkeys(each for held in space.items() for each in purpose.instances(*held)))


def _state_classes(
    facts: Sequence[Fact], space: StateSpace | Lts, states: int, limits: Limits
) -> tuple[NDArray[np.int32], list[frozenset[Fact]]]:
    """Each state's class, and the facts that hold in each class."""
    classes = np.zeros(states, np.int32)
    holdings: list[frozenset[Fact]] = [frozenset()]
    if isinstance(space, Lts):
        return classes, holdings
    for fact in facts:
        limits.require(_BYTES_PER_STATE * states + _BYTES_PER_CLASS * len(holdings), _WORK)
        halves = 2 * classes + (space.weights(fact.matches) > 0)
        occurs = np.zeros(2 * len(holdings), np.bool_)
        occurs[halves] = True
        classes = (np.cumsum(occurs, dtype=np.int32) - 1)[halves]
        holdings = [
            holdings[half // 2] | {fact} if half % 2 else holdings[half // 2]
            for half in np.flatnonzero(occurs).tolist()
        ]
    return classes, holdings


def _label_by_spelling(events: Sequence[Event]) -> dict[str, str]:
    """Each label by its own text, and the first label that has each action by that action's text."""
    labels = [str(event) for event in events]
    found = {label: label for label in labels}
    for event, label in zip(events, labels, strict=True):
        if not isinstance(event, str) and len(event.actions) > 1:
            for action in event.actions:
                found.setdefault(str(action), label)
    return found


def _nearest_facts(sought: Fact, space: StateSpace) -> list[str]:
    seen = {describe_fact(slot, item) for slot, item in space.items() if slot.kind == sought.kind}
    return Nearest({text: text for text in sorted(seen)}).to(sought.text)
