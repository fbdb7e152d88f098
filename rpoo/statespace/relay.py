"""Several threads on one breadth-first search.

Each thread claims the next run of states, and finds their successors without changing anything.
The threads then add their new states in turn, so that states get the numbers that one thread gives.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from rpoo.statespace.kernel.bags import BUFFER_FULL, DONE
from rpoo.statespace.kernel.expand import expand
from rpoo.statespace.kernel.store import Store, commit, look_up
from rpoo.statespace.kernel.tables import Tables
from rpoo.statespace.storage import Workspace

_SECONDS = 0.1


class Relay:
    """Searches for a short while, or until a state needs what only a single thread may do."""

    def __init__(self, tables: Tables, store: Store, run_length: int) -> None:
        self._tables = tables
        self._store = store
        self._tally = store.tally[0]
        self._run_length = run_length
        self._turns = threading.Condition()
        self._claimed = self._committed = int(self._tally["expanded"])
        self._known = int(self._tally["states"])
        self._deadline = time.monotonic() + _SECONDS
        self._stuck = False

    def run(self, pool: ThreadPoolExecutor, workspaces: Sequence[Workspace]) -> bool:
        """Whether it ended without getting stuck."""
        for workspace in workspaces:
            workspace.fit(self._tables, may_write=False)
        others = [pool.submit(self._work, workspace) for workspace in workspaces[1:]]
        self._work(workspaces[0])
        for other in others:
            other.result()
        return not self._stuck

    def _work(self, workspace: Workspace) -> None:
        finished = False
        try:
            while claim := self._claim():
                if not self._search(workspace, *claim):
                    return
            finished = True
        finally:
            with self._turns:
                self._stuck |= not finished
                self._turns.notify_all()

    def _claim(self) -> tuple[int, int] | None:
        with self._turns:
            self._turns.wait_for(lambda: self._stuck or not self._committed < self._claimed == self._known)
            if self._stuck or self._claimed == self._known or time.monotonic() > self._deadline:
                return None
            first = self._claimed
            self._claimed = min(first + self._run_length, self._known)
            return first, self._claimed

    def _search(self, workspace: Workspace, first: int, last: int) -> bool:
        store, batch = self._store, workspace.batch
        while first < last:
            status = expand(self._tables, batch, workspace.memo, store.words, first, last)
            look_up(store, batch, self._known)
            with self._turns:
                while not self._stuck and self._committed != first:
                    self._turns.wait()
                if self._stuck:
                    return False
            states = int(batch.counts["states"][0])
            if not states or commit(store, batch) != DONE or status not in (DONE, BUFFER_FULL):
                return False
            first += states
            with self._turns:
                self._committed, self._known = first, int(self._tally["states"])
                self._turns.notify_all()
        return True
