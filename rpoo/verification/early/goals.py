"""The checks that one reachable state decides: deadlocks, invariants, and `EF` of a condition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rpoo.language import nodes as s
from rpoo.semantics.events import Event
from rpoo.verification.early.conditions import Condition, Moment
from rpoo.verification.early.observing import Observer
from rpoo.verification.language.properties import DEADLOCK_FREE, Properties
from rpoo.verification.language.syntax import Temporal, is_invariant, is_logical


@dataclass(frozen=True, eq=False)
class Goal:
    """The states that decide a check."""

    name: str
    condition: Condition | None
    """None if it is that some object lives."""
    observer: Observer
    is_deadlock: bool = False
    """Whether they must also have no event."""
    is_witness: bool = False
    """Whether reaching one makes the check true."""

    def distance(self, moment: Moment) -> int:
        """An estimate, which is 0 exactly in those states."""
        if self.is_deadlock and (events := moment.stepper.events(moment.configuration)):
            return len(events)
        return self.condition.distance(moment) if self.condition else int(not moment.configuration.objects)


class Finding(NamedTuple):
    goal: Goal
    path: Sequence[Event] | None
    """None if it is proved that no path reaches the goal."""


def goals_of(wanted: Properties) -> list[Goal]:
    """Other checks need the whole state space."""
    declarations, goals = wanted.declarations, []
    for name, written in wanted.chosen.items():
        if written is not None and (reach := _reachability(written)):
            body, value, is_witness = reach
            condition, observer = Condition(body, value, declarations), Observer(body, value, declarations)
            goals.append(Goal(name, condition, observer, is_witness=is_witness))
        elif name == DEADLOCK_FREE and ((end := wanted.proper_end) is None or is_invariant(end)):
            improper = Condition(end, False, declarations) if end else None
            goals.append(Goal(name, improper, Observer(end, None, declarations), is_deadlock=True))
    return goals


def _reachability(root: s.Expr) -> tuple[s.Expr, bool, bool] | None:
    """A condition, the value of it that decides the formula, and what the formula then is."""
    if is_invariant(root):
        return root, False, False
    is_denied = False
    while isinstance(root, s.Unary) and is_logical(root):
        root, is_denied = root.operand, not is_denied
    if isinstance(root, Temporal) and root.operator in ("AG", "EF") and is_invariant(root.operands[0]):
        return root.operands[0], root.operator == "EF", (root.operator == "EF") != is_denied
    return None
