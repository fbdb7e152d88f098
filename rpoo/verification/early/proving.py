"""A breadth-first search that leaves out orders of independent events, and still misses no goal.

It follows persistent sets (Godefroid, 1996), which keep every deadlock. For a condition, they must hold no
event that it sees, and no event may be put off for ever: a state follows all its events unless one of the
chosen leads to a state that is yet to expand (Bošnački and Holzmann, "Improving Spin's partial-order
reduction for breadth-first search", 2005).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from rpoo._support.errors import LimitError
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.graphs.search import BreadthFirst
from rpoo.semantics.events import Event
from rpoo.semantics.independence.stubborn import Independence
from rpoo.semantics.symmetry import Fingerprints
from rpoo.verification.early.conditions import Moment
from rpoo.verification.early.goals import Finding, Goal
from rpoo.verification.early.stepping import Stepper

_STATES_PER_CHECK = 128
_WORK_PER_EVENT = 15


class Proof:
    """Of the configurations with one fingerprint, the first that is met stands for all. So paths are real."""

    def __init__(self, stepper: Stepper, goal: Goal, limits: Limits) -> None:
        self.stepper = stepper
        self.goal = goal
        self.transitions = 0
        self._limits = limits
        observer, specification = goal.observer, stepper.specification
        self._independence = Independence(stepper.model, exact_names=observer.tells_names)
        # Side files may change when time passes, which the analysis does not know.
        self._keeps_orders = observer.sees_all or (
            specification.is_timed and specification.boundary.is_adjusted
        )
        is_symmetric = not (self._independence.exact_names or observer.reads_last_event or self._keeps_orders)
        self._fingerprints = Fingerprints(up_to_names=is_symmetric)
        first = Moment(stepper, stepper.start, None)
        self._waiting = {self._key(first): first}
        self._search = BreadthFirst(self._waiting, self._steps)
        self._reached: Hashable | None = None

    @property
    def states(self) -> int:
        return len(self._search)

    def step(self) -> Finding | None:
        """Finds one more state. Raises `LimitError` if it cannot go on."""
        is_done = next(iter(self._search), None) is None
        if self._reached is not None:
            return Finding(self.goal, self._search.labels(self._reached))
        if self.states > self._limits.states:
            raise LimitError(f"stopped at {self._limits.states_text}")
        if self.states % _STATES_PER_CHECK == 0:
            self._limits.require(0, "searching")
            progress(f"checking {self.goal.name} with reduction: {self.states:,} states")
        return Finding(self.goal, None) if is_done else None

    def _steps(self, key: Hashable) -> Iterator[tuple[Event, Hashable]]:
        moment = self._waiting.pop(key)
        if self._reached is not None:
            return
        with self.stepper.tracing(lambda: self._search.labels(key)):
            if not self.goal.distance(moment):
                self._reached = key
                return
            events = self.stepper.events(moment.configuration)
        chosen = self._persistent(moment, events)
        targets = self._targets(moment, chosen)
        if len(chosen) < len(events) and not (self.goal.is_deadlock or any(map(self._is_open, targets))):
            targets = self._targets(moment, events)
        self.transitions += len(targets)
        for target, reached in targets.items():
            if target not in self._search:
                assert reached.last
                self._waiting[target] = reached
                yield reached.last, target

    def _persistent(self, moment: Moment, events: Sequence[Event]) -> Sequence[Event]:
        if self._keeps_orders:
            return events
        self.stepper.work += _WORK_PER_EVENT * len(events)
        return self._independence.persistent(moment.configuration, events, self.goal.observer.sees)

    def _is_open(self, key: Hashable) -> bool:
        return key in self._waiting or key not in self._search

    def _targets(self, moment: Moment, events: Sequence[Event]) -> dict[Hashable, Moment]:
        targets: dict[Hashable, Moment] = {}
        for event in events:
            target = Moment(self.stepper, self.stepper.after(moment.configuration, event), event)
            targets.setdefault(self._key(target), target)
        return targets

    def _key(self, moment: Moment) -> Hashable:
        key = self.stepper.fingerprint(self._fingerprints, moment.configuration)
        return (key, moment.last.label) if moment.last and self.goal.observer.may_match(moment.last) else key
