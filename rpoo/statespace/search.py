"""Drives the kernel through a breadth-first search, and gives it what it asks for."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rpoo._errors import LimitError, ModelError, ValueTooLargeError
from rpoo._limits import Limits
from rpoo._report import progress
from rpoo.language.model import Model
from rpoo.statespace import growth
from rpoo.statespace.encoding import Encoding
from rpoo.statespace.kernel import bags as status
from rpoo.statespace.kernel.expand import expand
from rpoo.statespace.kernel.store import look_up, search
from rpoo.statespace.kernel.tables import MAX_ROWS
from rpoo.statespace.learner import Learner
from rpoo.statespace.relay import Relay
from rpoo.statespace.storage import Storage, Workspace

_CHECK_SECONDS = 0.05

# Threads pay off once this many states wait, and as many were expanded with no help from Python.
CALM_STATES = 8192


class Search:
    def __init__(self, model: Model, limits: Limits, threads: int, keep_edges: bool) -> None:
        self._limits = limits
        self._workspaces = [Workspace() for _ in range(threads)]
        self._next_check = time.monotonic() + _CHECK_SECONDS
        self.cancelled = False
        self.learning_seconds = 0.0
        self.storage = Storage(limits, keep_edges)
        self.tally = self.storage.tally
        self.encoding = Encoding(limits)
        self.encoding.totals["max_contents"] = growth.MAX_CONTENTS if limits.max_states is None else MAX_ROWS
        self.learner = Learner(model, self.encoding, self._check_now_and_then)

    def run(self) -> None:
        tally, max_states = self.tally, self._limits.states
        calm = False
        try:
            with ThreadPoolExecutor(len(self._workspaces)) as pool:
                while waiting := tally["states"] - tally["expanded"]:
                    if tally["states"] > max_states:
                        break
                    self._check_now_and_then()
                    if calm and len(self._workspaces) > 1 and waiting >= CALM_STATES:
                        calm = self._search_together(pool)
                    else:
                        calm = self._search_alone(min(CALM_STATES, max_states - int(tally["expanded"])))
        except MemoryError:
            raise self._stopped(self._limits.memory_text) from None
        self._check_size()

    def _search_together(self, pool: ThreadPoolExecutor) -> bool:
        batch = self._workspaces[0].batch
        fan_out = max(1, self.tally["transitions"] / self.tally["expanded"])
        run_length = max(1, min(len(batch.ends), int(0.7 * len(batch.labels) / fan_out)))
        return Relay(self.encoding.tables, self.storage.store, run_length).run(pool, self._workspaces)

    def _search_alone(self, states: int) -> bool:
        """Whether the kernel knew the model well enough for that many states."""
        encoding, workspace = self.encoding, self._workspaces[0]
        workspace.fit(encoding.tables, may_write=True)
        batch = workspace.batch
        match search(encoding.tables, self.storage.store, batch, workspace.memo, states):
            case status.DONE:
                return True
            case status.STORE_FULL:
                self.storage.make_room(len(batch.labels))
                return True
            case status.MISSED:
                started = time.perf_counter()
                self.learner.learn(batch.misses[: batch.counts["misses"][0]], self.storage.store.words)
                self.learning_seconds += time.perf_counter() - started
            case status.NO_ROOM:
                encoding.make_room()
            case status.NO_BITS:
                width = int(self.tally["width"]) * 5 // 4 + 1
                self.storage.widen(width)
                encoding.widen(width)
            case status.BUFFER_FULL:
                for each in self._workspaces:
                    each.hold_at_least(2 * len(batch.labels))
            case status.TOO_VARIED:
                contents = encoding.totals["max_contents"]
                raise self._outgrown(f"{contents:,} different contents of one place or mailbox")
            case status.MODEL_ERROR:
                raise self._explained(self.learner.errors[batch.counts["error"][0]])
        return False

    def _check_now_and_then(self) -> None:
        if time.monotonic() < self._next_check:
            return
        if self.cancelled:
            raise KeyboardInterrupt
        if not self._limits.fits():
            raise MemoryError
        self._check_size()
        if self.tally["expanded"]:
            progress(f"exploring: {self.tally['states']:,} states, {self.tally['transitions']:,} transitions")
        self._next_check = time.monotonic() + _CHECK_SECONDS

    def _check_size(self) -> None:
        if self.tally["states"] > self._limits.states:
            raise self._stopped(self._limits.states_text)
        if self._limits.max_states is None and (limit := growth.passed_limit(self.encoding)):
            raise self._outgrown(limit)

    def _outgrown(self, limit: str) -> LimitError:
        return self._stopped(f"the default limit of {limit} (--max-states lifts it)")

    def _stopped(self, limit: str) -> LimitError:
        tally = self.tally
        found = f"{tally['states']:,} states and {tally['transitions']:,} transitions found"
        growing = growth.what_grows(self.encoding, int(tally["expanded"]))
        return LimitError(f"stopped at {limit}, with {found}.\n{growing}")

    def _explained(self, error: ModelError) -> ModelError | LimitError:
        if isinstance(error, ValueTooLargeError):
            return self._stopped(f"the limit on one value, at {error.diagnostics[0].span} ({error.args[0]})")
        error.trace = self.trace_to(int(self.tally["expanded"]))
        return error

    def trace_to(self, goal: int) -> list[str]:
        """A shortest trace to a state, found by repeating the search, since edges may not have been kept."""
        tables, store, workspace = self.encoding.tables, self.storage.store, self._workspaces[0]
        workspace.fit(tables, may_write=True)
        batch = workspace.batch
        parents, labels = np.zeros((2, goal + 1), np.int32)
        first = newest = 0
        while newest < goal:
            expand(tables, batch, workspace.memo, store.words, first, goal)
            look_up(store, batch, int(self.tally["states"]))
            states, edges = int(batch.counts["states"][0]), int(batch.counts["edges"][0])
            # States were numbered as they were found, so an edge finds a state if it sets a record.
            records = np.maximum.accumulate(np.append(newest, batch.targets[:edges]))
            finders = np.flatnonzero((records[1:] > records[:-1]) & (records[1:] <= goal))
            found = batch.targets[finders]
            parents[found] = first + np.searchsorted(batch.ends[:states], finders, side="right")
            labels[found] = batch.labels[finders]
            first, newest = first + states, int(records[-1])
        trace = []
        while goal:
            trace.append(str(self.learner.labels[labels[goal]]))
            goal = parents[goal]
        return trace[::-1]
