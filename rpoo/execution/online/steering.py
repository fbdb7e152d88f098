"""What an on-line test does next. It reads the automaton alone, and never the system or a clock."""

from __future__ import annotations

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import chain
from typing import Protocol

from rpoo.execution.online.walking import Walk
from rpoo.graphs.search import BreadthFirst
from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.ioco.lazy.directed import begun_at
from rpoo.messages.message import LOCK, Label

LOOK_AHEAD = 5_000
"""How many states one search for an edge that is not yet covered may visit."""
MOST_MISSES = 3
"""How often in a round the test waits in vain for an output before it stops seeking that edge."""
# With nothing left to seek, the test walks for as long as the round took, and at least this long.
_LEAST_WANDERING = 50
# The chance of sending while an output is owed. It is small, since a crossing can hide a fault.
_HASTE = 0.05
# The chances, in a walk, of checking that the system is silent and of waiting for a timer.
_SILENCE, _EXPIRY = 0.1, 0.25
# After so many outputs in a row the test sends anyway, or a system that is never quiet would get no input.
_MOST_OUTPUTS_IN_A_ROW = 20
# An after-set of more states than this makes each step slow, so a timeout that thins it out is worth it.
_CROWD = 32

Edge = tuple[int, Label]


class Turn(Enum):
    OBSERVE = "observe"
    RESTART = "restart"


class Steering(Protocol):
    def begin(self) -> None:
        """A fresh system has started."""

    def choose(self, state: int) -> Label | Turn:
        """An input in the model's names, or else what to do."""

    def record(self, state: int, label: Label, *, timed_out: bool) -> None: ...


def is_quiet(automaton: LazyAutomaton, after_set: AfterSet) -> bool:
    """Whether waiting can tell the tester nothing of what the system is about to do."""
    outputs = after_set.allowed.outputs
    if LOCK not in outputs:
        return False
    return len(outputs) == 1 or automaton.after_set(outputs[LOCK]) is after_set


def is_crowded(automaton: LazyAutomaton, after_set: AfterSet) -> bool:
    """Whether inputs have piled up, so that a LOCK should thin out the possible states."""
    size, after_lock = len(after_set.members), after_set.allowed.outputs.get(LOCK)
    return size > _CROWD and after_lock is not None and size > 4 * automaton.kernel_size(after_lock)


def owes_a_value(after_set: AfterSet) -> bool:
    """Whether the tester has yet to show an open value of this event. Until then no output can be judged."""
    return after_set.is_input_due and any(begun_at(node) for node, _ in after_set.members)


class Coverer:
    """Works in rounds: it goes to the nearest edge that the round has not taken until there is none, and
    then walks for as long, since a fault may need a history that no tour has. A large model is only walked.

    An input is *hasty* if it is sent while an output may be on its way.
    """

    def __init__(
        self,
        automaton: LazyAutomaton,
        chance: random.Random,
        walk: Walk,
        expiries: Callable[[int], Iterable[Label]] = lambda _: (),
    ) -> None:
        """`expiries` are what else a state has that the tester can bring about."""
        self._automaton, self._chance, self._walk, self._expiries = automaton, chance, walk, expiries
        self._steps = self._timeouts = self._declared = self._outputs_in_a_row = self._wandering = 0
        self._hoped: Edge | None = None
        self._after_lock = False
        self._begin_generation()

    def choose(self, state: int) -> Label | Turn:
        after_set = self._automaton.after_set(state)
        if self._generation != self._automaton.generation:
            self._begin_generation()
        if is_crowded(self._automaton, after_set) and not self._after_lock:
            label: Label | None = LOCK
        else:
            label = self._hasty_input(after_set) or self._next_label(after_set)
        if label is None:
            return Turn.RESTART
        self._hoped = (after_set.state, label)
        return Turn.OBSERVE if label == LOCK or label in after_set.allowed.outputs else label

    def begin(self) -> None:
        self._hoped, self._after_lock, self._outputs_in_a_row = None, False, 0

    def record(self, state: int, label: Label, *, timed_out: bool) -> None:
        after_set = self._automaton.after_set(state)
        is_input = (
            label not in after_set.allowed.outputs and self._automaton.after_input(state, label) is not None
        )
        edge = (after_set.state, label)
        if self._is_small(after_set):
            self._taken.add(edge)
            self._labels.add(label)
            if self._hoped not in (None, edge):
                self._misses[self._hoped] += 1
        self._steps += 1
        self._timeouts += timed_out
        self._after_lock = label == LOCK
        if self._after_lock:
            self._declared += not timed_out
            self._took_timeout[after_set.state] = timed_out
        self._outputs_in_a_row = 0 if is_input else self._outputs_in_a_row + 1
        self._hoped = None

    def _begin_generation(self) -> None:
        self._generation = self._automaton.generation
        self._labels: set[Label] = set()
        self._took_timeout: dict[int, bool] = {}
        """For each state in which LOCK was seen."""
        self._begin_round()

    def _begin_round(self) -> None:
        self._taken: set[Edge] = set()
        self._misses: Counter[Edge | None] = Counter()
        self._plan: deque[Edge] = deque()
        self._round_began = self._steps

    def _hasty_input(self, after_set: AfterSet) -> Label | None:
        """Now and then, or else a model that always has something new to show would get none."""
        automaton, state = self._automaton, after_set.state
        has_heard_enough = self._outputs_in_a_row >= _MOST_OUTPUTS_IN_A_ROW
        if automaton.connections() and not has_heard_enough:
            return None  # Overlapping requests do this job.
        if is_quiet(automaton, after_set) or not (has_heard_enough or self._is_time_for_haste()):
            return None

        def is_safe(label: Label) -> bool:
            """An input that is unspecified after a crossing, or may be ignored, would excuse what follows."""
            targets = after_set.allowed.outputs.values()
            is_specified = all(automaton.after_input(each, label) is not None for each in targets)
            return is_specified and not automaton.is_partly_refused(state, label)

        label = self._walk.beside(state, is_safe)
        return self._walk.next_input(state) if label is None and has_heard_enough else label

    def _is_time_for_haste(self) -> bool:
        return not self._plan and self._steps >= _LEAST_WANDERING and self._chance.random() < _HASTE

    def _affords_silence(self, after_set: AfterSet) -> bool:
        """A system that mostly declares LOCK may still not do so in some states, such as the first."""
        if self._declared > self._timeouts:
            return not self._took_timeout.get(after_set.state)
        # Each silence costs a timeout, so their number grows far more slowly than the steps.
        return self._timeouts < 2 + math.sqrt(self._steps) / 4

    def _next_label(self, after_set: AfterSet) -> Label | None:
        """The label to send or to hope for. None is for a restart."""
        if not self._wandering and self._is_small(after_set):
            if not (self._plan and self._plan[0][0] == after_set.state):
                self._plan = self._path(after_set, hasty=False) or self._path(after_set, hasty=True)
            if self._plan:
                return self._plan.popleft()[1]
            start = self._automaton.after_set(0)
            if after_set is not start and self._is_small(start) and self._path(start, hasty=True):
                return self._closing(after_set)
            self._wandering = max(_LEAST_WANDERING, self._steps - self._round_began)
        if self._wandering:
            self._wandering -= 1
            if not self._wandering:
                self._begin_round()
        self._plan.clear()
        return self._walked(after_set)

    def _is_small(self, after_set: AfterSet) -> bool:
        return self._walk.offers.is_small(after_set.state)

    def _walked(self, after_set: AfterSet) -> Label | None:
        outputs, state, chance = after_set.allowed.outputs, after_set.state, self._chance
        if outputs and not is_quiet(self._automaton, after_set):
            return next(iter(outputs))
        if self._walk.is_over and not (after_set.is_input_due or self._is_small(after_set)):
            return self._closing(after_set)
        may_wait = outputs and not self._after_lock and self._affords_silence(after_set)
        if may_wait and not owes_a_value(after_set) and chance.random() < _SILENCE:
            return LOCK
        expiries = list(self._expiries(state))
        label = None if expiries and chance.random() < _EXPIRY else self._walk.next_input(state)
        if label is not None or expiries:
            return chance.choice(expiries) if label is None else label
        return LOCK if len(outputs) > 1 and not self._after_lock else self._closing(after_set)

    def _closing(self, after_set: AfterSet) -> Label | None:
        """Before a restart the system gives what it owes, and perhaps shows that it has nothing more."""
        outputs = after_set.allowed.outputs
        if self._outputs_in_a_row >= _MOST_OUTPUTS_IN_A_ROW or self._after_lock or not outputs:
            return None
        if not is_quiet(self._automaton, after_set):
            return next(iter(outputs))
        return LOCK if self._affords_silence(after_set) or after_set.state not in self._took_timeout else None

    def _path(self, start: AfterSet, *, hasty: bool) -> deque[Edge]:
        """A shortest way over taken edges to one that is not, and over that. It may be empty."""
        usable: dict[AfterSet, list[tuple[Edge, int]]] = {}

        def steps(after_set: AfterSet) -> Iterator[tuple[Edge, AfterSet]]:
            for edge, target in usable[after_set]:
                if len(search) < LOOK_AHEAD:
                    yield edge, self._automaton.after_set(target)

        search = BreadthFirst([start], steps)
        for after_set in search:
            if not self._is_small(after_set):
                break
            edges = usable[after_set] = self._usable_edges(after_set, hasty)
            if fresh := [edge for edge, _ in edges if edge not in self._taken]:
                unseen = [edge for edge in fresh if edge[1] not in self._labels]
                return deque([*search.labels(after_set), self._chance.choice(unseen or fresh)])
        return deque()

    def _usable_edges(self, after_set: AfterSet, hasty: bool) -> list[tuple[Edge, int]]:
        """The edges that a plan may have, with their targets."""
        inputs, outputs, _ = after_set.allowed
        quiet = is_quiet(self._automaton, after_set)
        may_wait = not quiet or self._affords_silence(after_set)
        sends = (hasty or quiet) and not is_crowded(self._automaton, after_set)
        observes = may_wait or not inputs or not sends
        state, misses = after_set.state, self._misses
        return [
            ((state, label), target)
            for label, target in chain(inputs.items() if sends else (), outputs.items() if observes else ())
            if not (misses and misses.get((state, label), 0) >= MOST_MISSES)
            and (may_wait or label != LOCK or (state, LOCK) in self._taken)
        ]
