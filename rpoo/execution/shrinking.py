"""Looks for shorter runs that fail in the same way, each on a fresh system."""

from __future__ import annotations

import heapq
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from rpoo._errors import InputError, LimitError
from rpoo._report import progress, warn
from rpoo.execution.connection import Launcher
from rpoo.execution.conversation import Stopped
from rpoo.execution.monitor import Monitor
from rpoo.execution.patience import Patience
from rpoo.execution.positions import Edge
from rpoo.execution.results import CaseResult, Outcome
from rpoo.execution.scripts import Script, ScriptFollower, path_of, script_of
from rpoo.execution.session import run_session
from rpoo.ioco.oracle import UNKNOWN, Oracle

DEFAULT_SECONDS = 30.0
TRIES_TO_REPRODUCE = 3
MOST_SEARCHED_STATES = 100_000
_SEARCH_SHARE = 0.2
_WIDEST_SLIDING_CUT = 4


def shrink_failures(
    results: Sequence[CaseResult],
    oracle: Oracle,
    fixed_names: frozenset[str] | None,
    launcher: Launcher,
    patience: Patience,
    seconds: float = DEFAULT_SECONDS,
) -> list[CaseResult]:
    """The results, with `shrunk` and `reproduced` filled in as far as the time reaches.

    Each kind of failure gets an equal share of the time, and spends it on its shortest failures first.
    """
    if seconds <= 0:
        return list(results)
    patience.waiting_left = math.inf
    bench = _Bench(oracle, fixed_names, launcher, patience, seconds)
    failures = {n: _Failure(each, bench) for n, each in enumerate(results) if each.outcome.verdict == "FAIL"}
    kinds: dict[str, list[_Failure]] = {}
    for failure in sorted(failures.values(), key=lambda failure: len(failure.best.trace)):
        kinds.setdefault(failure.kind, []).append(failure)
    turns = [(0.0, n, _in_turn(group)) for n, group in enumerate(kinds.values())]
    try:
        while turns and (started := patience.clock()) < bench.deadline:
            spent, number, tries = heapq.heappop(turns)
            if next(tries, False):
                heapq.heappush(turns, (spent + patience.clock() - started, number, tries))
            progress(f"shrinking, for at most {bench.deadline - started:.0f} s more")
    except Stopped:
        pass
    except (InputError, LimitError) as error:
        # The failures that were found must still be told.
        warn(f"shrinking stopped: {str(error).removeprefix('error: ')}")
    return [failures[n].result() if n in failures else each for n, each in enumerate(results)]


def _in_turn(failures: list[_Failure]) -> Iterator[bool]:
    for failure in failures:
        yield from failure.tries()


def _kind(failure: Outcome) -> str:
    """Equal for failures that likely have one cause, so that shrinking does not slip to another fault."""
    if not failure.allowed:
        return "crash"
    label = failure.trace[-1].label[:200]
    message = re.match(r"[^(]*\.(\w+)\(", label)
    return f"saw {message[1] if message else re.sub('[0-9]+', '', label)}"


class _Bench:
    """Runs scripts, and finds shortest paths, for all the failures."""

    def __init__(
        self,
        oracle: Oracle,
        fixed_names: frozenset[str] | None,
        launcher: Launcher,
        patience: Patience,
        seconds: float,
    ) -> None:
        self.oracle = oracle
        self.deadline = patience.clock() + seconds
        self._fixed_names = fixed_names
        self._launcher = launcher
        self._patience = patience
        self._outcomes: dict[Script, Outcome | None] = {}
        self._search_seconds = seconds * _SEARCH_SHARE
        self._arrivals: dict[int, Edge | None] = {0: None}
        self._by_distance = [0]
        self._expanded = 0

    def failure(self, script: Script, *, afresh: bool = False) -> Outcome | None:
        if afresh or script not in self._outcomes:
            monitor = Monitor(self.oracle, self._fixed_names)
            run = run_session(self._launcher, monitor, ScriptFollower(script), self._patience, self.deadline)
            self._outcomes[script] = run if run.verdict == "FAIL" else None
        return self._outcomes[script]

    def path(self, run: Outcome) -> list[Edge]:
        return path_of(run.trace, self.oracle, self._fixed_names)

    def shortest_path(self, is_goal: Callable[[int], bool]) -> list[Edge] | None:
        """One breadth-first search goes on from call to call."""
        clock = self._patience.clock
        started = clock()
        until = min(self.deadline, started + self._search_seconds)
        path = None
        with suppress(LimitError):
            for place, state in enumerate(self._by_distance):
                if clock() >= until:
                    break
                if is_goal(state):
                    path = self._path_to(state)
                    break
                if place == self._expanded and len(self._arrivals) < MOST_SEARCHED_STATES:
                    self._expand(state)
        self._search_seconds -= clock() - started
        return path

    def _expand(self, state: int) -> None:
        allowed = self.oracle.allowed(state)
        self._expanded += 1
        for edges, is_input in ((allowed.outputs, False), (allowed.inputs, True)):
            for label, target in edges.items():
                if target != UNKNOWN and target not in self._arrivals:
                    self._arrivals[target] = Edge(state, label, is_input, target)
                    self._by_distance.append(target)

    def _path_to(self, state: int) -> list[Edge]:
        path = []
        while edge := self._arrivals[state]:
            path.append(edge)
            state = edge.state
        return path[::-1]


class _Failure:
    def __init__(self, result: CaseResult, bench: _Bench) -> None:
        self._result = result
        self._bench = bench
        self._reproduced: bool | None = None
        self.best = result.outcome
        self.kind = _kind(result.outcome)

    def result(self) -> CaseResult:
        shrunk = None if self.best is self._result.outcome else self.best
        return replace(self._result, shrunk=shrunk, reproduced=self._reproduced)

    def tries(self) -> Iterator[bool]:
        """Yields after each try."""
        bench = self._bench
        for path in self._shortcuts(bench.path(self.best)):
            if len(path) < len(self.best.trace):
                self._improves(_hurried(script_of(path, bench.oracle)))
                yield True
        script = self._script()
        for attempt in range(TRIES_TO_REPRODUCE):
            if not self._reproduced:
                self._improves(script, afresh=attempt > 0)
                yield True
        if self._reproduced:
            yield from self._cuts()
        else:
            self._reproduced = False

    def _shortcuts(self, path: list[Edge]) -> Iterator[list[Edge]]:
        """Shortest ways to the same last input, from any state and from its own, and to the same end."""
        bench = self._bench
        if not (inputs := [place for place, edge in enumerate(path) if edge.is_input]):
            return
        last, ending = path[inputs[-1]], path[inputs[-1] + 1 :]
        for is_goal in (lambda state: last.label in bench.oracle.allowed(state).inputs, last.state.__eq__):
            if (start := bench.shortest_path(is_goal)) is not None:
                yield [*start, last._replace(state=start[-1].target if start else 0), *ending]
        if (whole := bench.shortest_path(path[-1].target.__eq__)) is not None:
            yield whole

    def _cuts(self) -> Iterator[bool]:
        """Leaves out the waits for LOCK, then ever shorter stretches of inputs, until none can go."""
        length = math.inf
        while len(self.best.trace) < length:
            length = len(self.best.trace)
            script = self._script()
            if _hurried(script) != script:
                self._improves(_hurried(script))
                yield True
                script = self._script()
            width = len(script) - 1
            while width:
                start = 0
                while start + width < len(script):
                    if self._improves(script[:start] + script[start + width :]):
                        script = self._script()
                    else:
                        start += 1 if width <= _WIDEST_SLIDING_CUT else width
                    yield True
                width = max(width // 2, _WIDEST_SLIDING_CUT) if width > _WIDEST_SLIDING_CUT else width - 1

    def _script(self) -> Script:
        return script_of(self._bench.path(self.best), self._bench.oracle)

    def _improves(self, script: Script, *, afresh: bool = False) -> bool:
        run = self._bench.failure(script, afresh=afresh)
        if run is None or _kind(run) != self.kind:
            return False
        self._reproduced = True
        if is_shorter := len(run.trace) < len(self.best.trace):
            self.best = run
        return is_shorter


def _hurried(script: Script) -> Script:
    return (*(cue._replace(after_lock=False) for cue in script[:-1]), script[-1])
