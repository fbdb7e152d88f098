"""Drives the kernel through a breadth-first search, and gives it what it asks for."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor

from rpoo._support.errors import LimitError, ModelError, ValueTooLargeError
from rpoo._support.limits import Limits, cores
from rpoo._support.progress import progress
from rpoo._support.wording import counted
from rpoo.language.model import Model
from rpoo.semantics.ticks import OffTickError, Ticking, too_many_idle_states
from rpoo.statespace import growth
from rpoo.statespace.encoding import Encoding
from rpoo.statespace.kernel import bags as status
from rpoo.statespace.kernel.relay import STATUS, first_turn, search
from rpoo.statespace.kernel.store import PARENTS
from rpoo.statespace.kernel.tables import MAX_ROWS
from rpoo.statespace.learner import Learner
from rpoo.statespace.storage import Storage, Workspace

_CHECK_SECONDS = 0.05

# Threads pay off once this many states were expanded with no help from Python.
CALM_STATES = 4096
# Each thread needs this many waiting states.
THREAD_STATES = 128
# The frontier may shrink, so threads stay together for at most about so many of its levels, and states.
_LONG_LEVELS, _LONG_STRIDE = 128, 2**19


class FreeCores:
    """Threads wait for each other, so more of them than there are free cores are slower than fewer."""

    _LEAST_SECONDS, _PATIENCE = 0.02, 8

    def __init__(self) -> None:
        self._cores, self._until = 0, 0.0

    def note(self, threads: int, cpu_seconds: float, started: float, now: float) -> None:
        """If these threads lacked a core, fewer run for some times as long as they did."""
        seconds = now - started
        if threads > 1 and seconds > self._LEAST_SECONDS and cpu_seconds < 0.7 * threads * seconds:
            self._cores, self._until = max(1, int(cpu_seconds / seconds)), now + self._PATIENCE * seconds

    def limit(self, threads: int, now: float) -> int:
        return min(threads, self._cores) if now < self._until else threads


class Search:
    def __init__(
        self,
        model: Model,
        limits: Limits,
        threads: int | None,
        keep_edges: bool,
        ticking: Ticking | None = None,
    ) -> None:
        """A search of a timed model belongs within `ticking.refining`."""
        self._model = model
        self._ticking = ticking = ticking or Ticking.of(model)
        self.tick = ticking.tick
        self._limits = limits
        self._workspaces = [Workspace() for _ in range(max(1, threads or cores()))]
        self._free_cores = FreeCores()
        self._calm = False
        self._growth_share = 1
        self._next_check = time.monotonic() + _CHECK_SECONDS
        self.cancelled = False
        self.learning_seconds = 0.0
        self.storage = Storage(limits, keep_edges, len(self._workspaces))
        self.tally = self.storage.tally
        self.encoding = Encoding(limits)
        self.encoding.totals["max_contents"] = growth.MAX_CONTENTS if limits.max_states is None else MAX_ROWS
        self.learner = self._new_learner()
        if ticking.is_given or not (ticking.tick and model.is_timed):  # Else an earlier search has warned.
            growth.warn_of_long_ranges(model)

    def _new_learner(self) -> Learner:
        return Learner(self._model, self.encoding, self._ticking)

    def run(self) -> None:
        try:
            self._search_until(self._limits.states + 1)
        except MemoryError:
            raise self._stopped(self._limits.memory_text) from None
        finally:
            self._workspaces.clear()
        self._check_size()

    def _search_until(self, states: int, expanded: int = 2**31) -> None:
        """Until all is explored, or this many states are found, or this many expanded."""
        tally = self.tally
        with ThreadPoolExecutor(len(self._workspaces)) as pool:
            while tally["expanded"] < tally["states"] < states and tally["expanded"] < expanded:
                self._check_now_and_then()
                threads, stride = self._next_stride(states - int(tally["states"]))
                workspaces = self._workspaces[:threads]
                outcome = self._take_turns(pool, workspaces, min(stride, expanded - int(tally["expanded"])))
                self._calm = self._respond(outcome, alone=len(workspaces) == 1)

    def _next_stride(self, room: int) -> tuple[int, int]:
        """How many threads have work, and how many states to expand, with room for so many more."""
        waiting = int(self.tally["states"] - self.tally["expanded"])
        # Near the limit, timing should not decide at which state the search stops.
        is_far = room > _LONG_STRIDE
        if not self._calm or waiting < (2 * THREAD_STATES if is_far else CALM_STATES):
            return 1, min(room, CALM_STATES)
        threads = waiting // THREAD_STATES
        if is_far:
            threads = self._free_cores.limit(threads, time.monotonic())
        return threads, min(room, _LONG_LEVELS * waiting, _LONG_STRIDE)

    def _take_turns(self, pool: ThreadPoolExecutor, workspaces: list[Workspace], stride: int) -> int:
        tables, store = self.encoding.tables, self.storage.store
        turns = first_turn(self.tally, stride, len(workspaces))
        for workspace in workspaces:
            workspace.fit(tables, alone=len(workspaces) == 1)
        cpu, started = time.process_time(), time.monotonic()
        others = [pool.submit(search, tables, store, w.batch, w.memo, turns) for w in workspaces[1:]]
        search(tables, store, workspaces[0].batch, workspaces[0].memo, turns)
        for other in others:
            other.result()
        self._free_cores.note(len(workspaces), time.process_time() - cpu, started, time.monotonic())
        return int(turns[STATUS])

    def _respond(self, outcome: int, *, alone: bool) -> bool:
        """Give the kernel what it lacked. Tells whether it knew the model well enough."""
        encoding, batch = self.encoding, self._workspaces[0].batch
        match outcome:
            case status.DONE:
                return True
            case status.STORE_FULL:
                self.storage.make_room(len(batch.labels))
                return True
            case status.NO_ROOM:
                encoding.make_room()
                return not alone
            case _ if not alone:
                pass  # A single thread will meet the same.
            case status.MISSED | status.MISSED_WHILE_IDLE:
                started = time.perf_counter()
                misses = batch.misses[: batch.counts["misses"][0]]
                words = self.storage.store.words if outcome == status.MISSED else batch.idle_words
                self.learner.learn(misses, words, self._after_each_way)
                self.learning_seconds += time.perf_counter() - started
            case status.NO_BITS:
                width = int(self.tally["width"]) * 5 // 4 + 1
                self.storage.widen(width)
                encoding.widen(width)
            case status.BUFFER_FULL:
                for each in self._workspaces:
                    each.least_edges = 2 * len(batch.labels)
            case status.TOO_VARIED:
                contents = encoding.totals["max_contents"]
                raise self._outgrown(f"{contents:,} different contents of one place or mailbox")
            case status.TOO_MANY_IDLE:
                raise too_many_idle_states()
            case status.MODEL_ERROR:
                if self.tally["keeps"] != PARENTS:
                    raise self._explained(self.learner.errors[batch.counts["error"][0]])
        return False

    def _after_each_way(self) -> None:
        self._check_now_and_then()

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
        elif self.learner.labels:
            progress(f"exploring: {counted(len(self.learner.labels), 'event')} of the first state")
        self._next_check = time.monotonic() + _CHECK_SECONDS

    def _check_size(self) -> None:
        if self.tally["states"] > self._limits.states:
            raise self._stopped(self._limits.states_text)
        if limit := self._passed_limit():
            raise self._outgrown(limit)

    def _passed_limit(self) -> str | None:
        return None if self._limits.max_states else growth.passed_limit(self.encoding, self._growth_share)

    def _outgrown(self, limit: str) -> LimitError:
        return self._stopped(f"the default limit of {limit} (--max-states lifts it)")

    def _stopped(self, limit: str) -> LimitError:
        tally = self.tally
        found = f"{counted(tally['states'], 'state')} and {counted(tally['transitions'], 'transition')} found"
        return LimitError(f"stopped at {limit}, with {found}.\n{self.what_grows()}")

    def what_grows(self) -> str:
        growing = growth.what_grows(self._model, self.encoding, int(self.tally["expanded"]))
        return "\n".join([growing, *growth.advice_on_ticks(self.encoding, self.tick)])

    def _explained(self, error: ModelError) -> ModelError | LimitError:
        if isinstance(error, ValueTooLargeError):
            return self._stopped(f"the limit on one value, at {error.diagnostics[0].span} ({error.args[0]})")
        if isinstance(error, OffTickError) and not self._ticking.is_given:
            return error
        error.trace = self._trace_to(int(self.tally["expanded"]))
        return error

    def _trace_to(self, goal: int) -> list[str]:
        """A shortest trace to a state, found by searching again, since edges may not have been kept."""
        self.storage.restart_with_parents()
        self._search_until(goal + 1)
        store, trace = self.storage.store, []
        while goal:
            trace.append(str(self.learner.labels[store.labels[goal]]))
            goal = store.targets[goal]
        return trace[::-1]
