"""What an on-line test does next. It reads the oracle alone, and never the system or a clock."""

from __future__ import annotations

import math
import random
from collections import Counter, deque
from collections.abc import Mapping
from enum import Enum
from itertools import chain
from typing import Protocol

from rpoo.execution.results import Reached
from rpoo.ioco.live_oracle import LiveOracle, Situation
from rpoo.ioco.view import LOCK

LOOK_AHEAD = 5_000
"""How many states one search for an edge that is not yet covered may visit."""
MOST_MISSES = 3
"""How often in a round the test waits in vain for an output before it stops seeking that edge."""
_LEAST_WANDERING = 50
_HASTE = 0.05
_PATIENCE = 20
_CROWD = 32

Edge = tuple[int, str]


class Turn(Enum):
    OBSERVE = "observe"
    RESTART = "restart"


class Steering(Protocol):
    def begin(self) -> None:
        """A fresh system has started."""

    def choose(self, state: int) -> str | Turn:
        """An input in the model's names, or else what to do."""

    def record(self, state: int, label: str, *, timed_out: bool) -> None: ...


def is_quiet(oracle: LiveOracle, situation: Situation) -> bool:
    """Whether waiting can tell the tester nothing of what the system is about to do."""
    outputs = situation.allowed.outputs
    if LOCK not in outputs:
        return False
    return len(outputs) == 1 or oracle.situation(outputs[LOCK]) is situation


def is_crowded(oracle: LiveOracle, situation: Situation) -> bool:
    """Whether inputs have piled up, so that a LOCK should thin out the possible states."""
    size, after_lock = len(situation.members), situation.allowed.outputs.get(LOCK)
    return size > _CROWD and after_lock is not None and size > 4 * oracle.kernel_size(after_lock)


class Tally:
    """The edges of the oracle that were really taken."""

    def __init__(self, oracle: LiveOracle) -> None:
        self._oracle = oracle
        self._era = oracle.era
        self._taken: dict[int, set[str]] = {}
        self._most_before = 0

    def add(self, state: int, label: str) -> None:
        state = self._oracle.situation(state).state
        if self._era != self._oracle.era:
            # The states have new numbers, so to count on would count some edges twice.
            self._era, self._most_before, self._taken = self._oracle.era, self._reached(), {}
        self._taken.setdefault(state, set()).add(label)

    def report(self) -> Reached:
        return Reached("observable edges", self._reached(), self._total(), ())

    def _total(self) -> int | None:
        """Known only if the test has left no state unseen."""
        rows = [each.allowed for each in self._oracle.situations()]
        targets = [target for row in rows for target in chain(row.inputs.values(), row.outputs.values())]
        return len(targets) if not self._oracle.era and all(map(self._oracle.knows, targets)) else None

    def _reached(self) -> int:
        return max(self._most_before, sum(map(len, self._taken.values())))


class Coverer:
    """Works in rounds: it goes to the nearest edge that the round has not taken until there is none, and
    then wanders at random for as long, since a fault may need a history that no tour has.

    An input is *hasty* if it is sent while an output may be on its way.
    """

    def __init__(self, oracle: LiveOracle, chance: random.Random) -> None:
        self._oracle = oracle
        self._chance = chance
        self._steps = self._timeouts = self._declared = self._outputs_in_a_row = self._wandering = 0
        self._hoped: Edge | None = None
        self._after_lock = False
        self._begin_era()

    def choose(self, state: int) -> str | Turn:
        situation = self._oracle.situation(state)
        if self._era != self._oracle.era:
            self._begin_era()
        if is_crowded(self._oracle, situation) and not self._after_lock:
            label: str | None = LOCK
        else:
            label = self._hasty_input(situation) or self._next_label(situation)
        if label is None:
            return Turn.RESTART
        self._hoped = (situation.state, label)
        return label if label in situation.allowed.inputs else Turn.OBSERVE

    def begin(self) -> None:
        self._hoped, self._after_lock, self._outputs_in_a_row = None, False, 0

    def record(self, state: int, label: str, *, timed_out: bool) -> None:
        situation = self._oracle.situation(state)
        edge = (situation.state, label)
        self._taken.add(edge)
        self._labels.add(label)
        self._steps += 1
        self._timeouts += timed_out
        self._after_lock = label == LOCK
        if self._after_lock:
            self._declared += not timed_out
            self._took_timeout[situation.state] = timed_out
        self._outputs_in_a_row = 0 if label in situation.allowed.inputs else self._outputs_in_a_row + 1
        if self._hoped not in (None, edge):
            self._misses[self._hoped] += 1
        self._hoped = None

    def _begin_era(self) -> None:
        self._era = self._oracle.era
        self._labels: set[str] = set()
        self._took_timeout: dict[int, bool] = {}
        """For each state in which LOCK was seen."""
        self._begin_round()

    def _begin_round(self) -> None:
        self._taken: set[Edge] = set()
        self._misses: Counter[Edge | None] = Counter()
        self._plan: deque[Edge] = deque()
        self._round_began = self._steps

    def _hasty_input(self, situation: Situation) -> str | None:
        """Now and then, or else a model that always has something new to show would get none."""
        inputs, outputs, _ = situation.allowed
        if not inputs or is_quiet(self._oracle, situation):
            return None
        is_impatient = self._outputs_in_a_row >= _PATIENCE
        if not is_impatient and (
            self._plan or self._steps < _LEAST_WANDERING or self._chance.random() > _HASTE
        ):
            return None
        # An input that is unspecified after a crossing would excuse all that follows.
        after_crossing = [self._oracle.allowed(target).inputs for target in outputs.values()]
        safe = [label for label in inputs if all(label in specified for specified in after_crossing)]
        return self._chance.choice(safe or list(inputs)) if safe or is_impatient else None

    def _affords_silence(self, situation: Situation) -> bool:
        """A system that mostly declares LOCK may still not do so in some states, such as the first."""
        if self._declared > self._timeouts:
            return not self._took_timeout.get(situation.state)
        return self._timeouts < 2 + math.sqrt(self._steps) / 4

    def _next_label(self, situation: Situation) -> str | None:
        """The label to send or to hope for. None is for a restart."""
        if not self._wandering:
            if not (self._plan and self._plan[0][0] == situation.state):
                self._plan = self._path(situation, hasty=False) or self._path(situation, hasty=True)
            if self._plan:
                return self._plan.popleft()[1]
            start = self._oracle.situation(0)
            if situation is not start and self._path(start, hasty=True):
                return self._closing(situation)
            self._wandering = max(_LEAST_WANDERING, self._steps - self._round_began)
        self._wandering -= 1
        if not self._wandering:
            self._begin_round()
        inputs, outputs, _ = situation.allowed
        if outputs and not is_quiet(self._oracle, situation):
            return next(iter(outputs))
        if not inputs:
            return LOCK if len(outputs) > 1 and not self._after_lock else self._closing(situation)
        may_wait = outputs and self._affords_silence(situation) and not self._after_lock
        return self._chance.choice([*inputs, LOCK] if may_wait else list(inputs))

    def _closing(self, situation: Situation) -> str | None:
        """Before a restart the system gives what it owes, and perhaps shows that it has nothing more."""
        outputs = situation.allowed.outputs
        if self._outputs_in_a_row >= _PATIENCE or self._after_lock or not outputs:
            return None
        if not is_quiet(self._oracle, situation):
            return next(iter(outputs))
        return LOCK if self._affords_silence(situation) or situation.state not in self._took_timeout else None

    def _path(self, start: Situation, *, hasty: bool) -> deque[Edge]:
        """A shortest way over taken edges to one that is not, and over that. It may be empty."""
        oracle = self._oracle
        came_by: dict[int, Edge | None] = {start.state: None}
        due = [start]
        for situation in due:
            inputs, outputs, _ = situation.allowed
            quiet, affords_silence = is_quiet(oracle, situation), self._affords_silence(situation)
            sends = (hasty or quiet) and not is_crowded(oracle, situation)
            observes = not quiet or not inputs or affords_silence or not sends
            fresh = []
            for label, target in chain(inputs.items() if sends else (), outputs.items() if observes else ()):
                edge = (situation.state, label)
                if self._misses.get(edge, 0) >= MOST_MISSES:
                    continue
                if edge not in self._taken:
                    if label != LOCK or not quiet or affords_silence:
                        fresh.append(label)
                elif len(due) < LOOK_AHEAD and (after := oracle.situation(target)).state not in came_by:
                    came_by[after.state] = edge
                    due.append(after)
            if fresh:
                unseen = [label for label in fresh if label not in self._labels]
                return path_to((situation.state, self._chance.choice(unseen or fresh)), came_by)
        return deque()


def path_to(last: Edge | None, came_by: Mapping[int, Edge | None]) -> deque[Edge]:
    path: deque[Edge] = deque()
    while last:
        path.appendleft(last)
        last = came_by[last[0]]
    return path
