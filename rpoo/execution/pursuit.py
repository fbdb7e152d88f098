"""Steering an on-line test along a purpose."""

from __future__ import annotations

import heapq
import random
from collections import Counter, deque
from typing import NamedTuple

from rpoo._errors import LimitError, NoTestError
from rpoo._report import progress
from rpoo.execution.steering import Edge, Turn, is_crowded, is_quiet, path_to
from rpoo.ioco.live_oracle import LiveOracle, Situation
from rpoo.ioco.view import LOCK

MOST_MISSES = 20
"""How often the test hopes in vain for one output before it does without that edge."""

# A search stops at a weight of states (see `Point.weight`): first from a common fund, then from a pittance.
_FUND = 2_000_000
_PITTANCE = 40_000
_WEIGHT_PER_VISIT = 10

# What a plan costs, in steps.
_HASTY_INPUT = 12
_TIMEOUT = 3
_MISS = 2
_PROGRESS = -6


class _Found(NamedTuple):
    path: deque[Edge]
    """To acceptance or, if the search had to stop, to its most promising state. Empty if there is no way."""
    is_certain: bool


class Pursuer:
    """Raises `NoTestError` if it is certain that the oracle's purpose gives no test."""

    def __init__(self, oracle: LiveOracle, chance: random.Random) -> None:
        self._oracle = oracle
        self._chance = chance
        self._fund = _FUND
        self._misses: Counter[Edge] = Counter()
        self._hoped: Edge | None = None
        start = oracle.situation(0)
        if start.outlook == "accepted":
            raise NoTestError(
                "no test: the purpose accepts at the start, before the tester sends or sees anything"
            )
        self._plan, is_certain = self._search(start)
        if is_certain and not self._plan:
            how = " with the inputs that --uioco sends" * oracle.uioco
            raise NoTestError(f"no test: the purpose cannot reach acceptance{how}")

    def has_hope(self) -> bool:
        """Whether a fresh system might still reach acceptance."""
        start = self._oracle.situation(0)
        if not (self._plan and self._plan[0][0] == start.state):
            self._plan = self._search(start).path
        return bool(self._plan)

    def choose(self, state: int) -> str | Turn:
        situation = self._oracle.situation(state)
        if not (self._plan and self._plan[0][0] == situation.state):
            self._plan = self._search(situation).path
        if not self._plan:
            return Turn.RESTART
        _, label = self._hoped = self._plan.popleft()
        return label if label in situation.allowed.inputs else Turn.OBSERVE

    def begin(self) -> None:
        self._hoped = None

    def record(self, state: int, label: str, *, timed_out: bool) -> None:
        if self._hoped and self._hoped != (self._oracle.situation(state).state, label):
            self._misses[self._hoped] += 1
        self._hoped = None

    def _search(self, start: Situation) -> _Found:
        """Best first: cheap ways, and those on which the purpose has got far."""
        oracle = self._oracle
        came_by: dict[int, Edge | None] = {}
        due: list[tuple[float, int, int, Edge | None]] = [(0, 0, start.state, None)]
        weight_before, visits, is_certain = oracle.view.weight, 0, True
        best, spent = start, 0
        endless: LimitError | None = None
        while due and best.outlook != "accepted" and (spent < max(self._fund, _PITTANCE) or best is start):
            visits += 1
            spent = oracle.view.weight - weight_before + _WEIGHT_PER_VISIT * visits
            if visits % 64 == 0:
                progress(f"looking for a way to acceptance, at {len(came_by):,} states")
            _, cost, state, edge = heapq.heappop(due)
            try:
                situation = oracle.situation(state)
            except LimitError as error:
                endless = error
                continue
            if situation.state in came_by or situation.outlook == "refused":
                continue
            came_by[situation.state] = edge
            if situation.aim >= best.aim or best is start or situation.outlook == "accepted":
                best = situation
            for label, target in (*situation.allowed.inputs.items(), *situation.allowed.outputs.items()):
                misses = self._misses[situation.state, label]
                if misses >= MOST_MISSES:
                    is_certain = False
                    continue
                total = cost + self._cost(situation, label) + _MISS * misses
                rank = total + _PROGRESS * situation.aim + self._chance.random()
                heapq.heappush(due, (rank, total, target, (situation.state, label)))
        self._fund -= spent
        if best.outlook != "accepted" and endless:
            raise endless
        last = came_by[best.state] if best.outlook == "accepted" or due else None
        return _Found(path_to(last, came_by), is_certain)

    def _cost(self, situation: Situation, label: str) -> int:
        if label in situation.allowed.inputs:
            is_calm = is_quiet(self._oracle, situation) and not is_crowded(self._oracle, situation)
            return 1 if is_calm else _HASTY_INPUT
        return _TIMEOUT if label == LOCK else 1
