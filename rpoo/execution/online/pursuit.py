"""Steering an on-line test along a purpose."""

from __future__ import annotations

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from rpoo._support.errors import LimitError, NoTestError
from rpoo._support.progress import progress
from rpoo.execution.online.few_values import FewValues
from rpoo.execution.online.steering import Edge, Turn, is_crowded, is_quiet
from rpoo.graphs.search import BestFirst
from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.ioco.no_test import NeverAccepts
from rpoo.messages.message import LOCK, Label
from rpoo.purposes.purpose import ACCEPTS_AT_ONCE, WORTH_OF_PROGRESS

MOST_MISSES = 20
"""How often the test hopes in vain for one output before it does without that edge."""

_WIDTHS = (1, 2, 4)
"""How many values of each choice the searches try, first briefly and then at length, before one tries all."""

# In weights of states (see `Node.weight`). The searches with all values share one budget, and so do the
# others. After it, each gets the least.
_SHARED_BUDGET = 2_000_000
_LEAST_BUDGET = 40_000
_WEIGHT_PER_VISIT = 10

# What a plan costs, in steps.
_HASTY_INPUT = 12
_TIMEOUT = 3
_MISS = 2


class _Move(NamedTuple):
    edge: Edge
    cost: float
    estimate: float


class _Found(NamedTuple):
    path: deque[Edge]
    """To acceptance or, if the search had to stop, to its most promising state. Empty if there is no way."""
    is_certain: bool
    progress: float
    """Of the purpose, at the path's end. Infinite if it accepts there."""
    had_all_values: bool


class Pursuer:
    """Raises `NoTestError` if it is certain that the automaton's purpose gives no test.

    If `automaton` leaves some ways out, `never_accepts` must agree.
    """

    def __init__(
        self,
        automaton: LazyAutomaton,
        chance: random.Random,
        never_accepts: Callable[[], bool] = lambda: True,
    ) -> None:
        self._automaton = automaton
        self._chance = chance
        self._values = FewValues(automaton, chance)
        self._spent: Counter[bool] = Counter()
        self._misses: Counter[Edge] = Counter()
        self._hoped: Edge | None = None
        start = automaton.after_set(0)
        if start.outlook == "accepted":
            raise NoTestError(f"no test: {ACCEPTS_AT_ONCE}")
        self._plan, is_certain, *_ = self._search(start)
        if is_certain and not self._plan and never_accepts():
            how = " with the inputs that --uioco sends" * automaton.uioco
            raise NeverAccepts(how, effort=automaton.view.weight)

    def has_hope(self) -> bool:
        """Whether a fresh system might still reach acceptance."""
        start = self._automaton.after_set(0)
        if not (self._plan and self._plan[0][0] == start.state):
            self._plan = self._search(start).path
        return bool(self._plan)

    def choose(self, state: int) -> Label | Turn:
        after_set = self._automaton.after_set(state)
        if not (self._plan and self._plan[0][0] == after_set.state):
            self._plan = self._search(after_set).path
        if not self._plan:
            # No search sees past a value that the system has yet to show.
            return Turn.OBSERVE if any(map(is_unshown, after_set.allowed.outputs)) else Turn.RESTART
        _, label = self._hoped = self._plan.popleft()
        return Turn.OBSERVE if label in after_set.allowed.outputs else label

    def begin(self) -> None:
        self._hoped = None

    def record(self, state: int, label: Label, *, timed_out: bool) -> None:
        if self._hoped and self._hoped != (self._automaton.after_set(state).state, label):
            self._misses[self._hoped] += 1
        self._hoped = None

    def _search(self, start: AfterSet) -> _Found:
        """With ever more values, until one accepts. If none does, the first that has got furthest."""
        tries, lengths = [], (True, False) if self._spent[False] < _SHARED_BUDGET else (True,)
        for is_brief, width in (*product(lengths, _WIDTHS), (False, None)):
            tries.append(found := self._search_with(start, width, is_brief))
            if found.had_all_values or found.progress == math.inf:
                break
        return max((each for each in tries if each.path), key=lambda each: each.progress, default=found)

    def _search_with(self, start: AfterSet, width: int | None, is_brief: bool) -> _Found:
        """Best first: cheap ways, and those on which the purpose has got far."""
        automaton = self._automaton
        moves: dict[int, list[tuple[_Move, int]]] = {}
        search = BestFirst([start.state], lambda state: moves.pop(state, ()), lambda _, move: move[1:])
        seen: set[int] = set()  # Several states may stand for one after-set, which shows only on a visit.
        weight_before, spent, is_certain = automaton.view.weight, 0, True
        best, goal, had_all_values = start, start.state, True
        budget = max(_SHARED_BUDGET - self._spent[width is None], _LEAST_BUDGET)
        endless: LimitError | None = None
        for visits, state in enumerate(search, 1):
            if best is not start and spent >= (_LEAST_BUDGET if is_brief and not had_all_values else budget):
                break
            spent = automaton.view.weight - weight_before + _WEIGHT_PER_VISIT * visits
            if visits % 64 == 0:
                progress(f"looking for a way to acceptance, at {len(seen):,} states")
            try:
                after_set = automaton.after_set(state)
            except LimitError as error:
                endless = error
                continue
            if after_set.state in seen or after_set.outlook == "refused":
                continue
            seen.add(after_set.state)
            if after_set.progress >= best.progress or best is start or after_set.outlook == "accepted":
                best, goal = after_set, state
            if best.outlook == "accepted":
                break
            inputs, are_all = self._values.inputs(after_set, width)
            moves[state], had_all_values = list(self._moves(after_set, inputs)), had_all_values and are_all
            is_certain &= are_all and len(moves[state]) == len(inputs) + len(after_set.allowed.outputs)
        else:
            goal = start.state
        self._spent[width is None] += spent
        if best.outlook != "accepted" and endless and had_all_values:
            raise endless
        path = deque(move.edge for move in search.labels(goal))
        return _Found(
            path, is_certain, math.inf if best.outlook == "accepted" else best.progress, had_all_values
        )

    def _moves(self, after_set: AfterSet, inputs: Mapping[Label, int]) -> Iterator[tuple[_Move, int]]:
        """With their targets, but for the edges that were missed too often. Chance breaks ties."""
        for label, target in (*inputs.items(), *after_set.allowed.outputs.items()):
            if (misses := self._misses[edge := (after_set.state, label)]) < MOST_MISSES:
                estimate = -WORTH_OF_PROGRESS * after_set.progress + self._chance.random()
                yield _Move(edge, self._cost(after_set, label) + _MISS * misses, estimate), target

    def _cost(self, after_set: AfterSet, label: Label) -> int:
        if label not in after_set.allowed.outputs:
            is_calm = is_quiet(self._automaton, after_set) and not is_crowded(self._automaton, after_set)
            return 1 if is_calm else _HASTY_INPUT
        return _TIMEOUT if label == LOCK else 1
