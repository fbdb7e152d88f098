"""The readings of a trace on several connections. They are too many to follow, so it follows one.

When that run cannot explain the next observation, the search starts again from ever earlier steps of it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, takewhile

from rpoo._support.wording import counted, printable
from rpoo.execution.monitor.positions import Edge, Position, Stepper
from rpoo.execution.monitor.queues import Entry, Kind, Queues
from rpoo.execution.monitor.readings import Gap, Guide, Reading, Review
from rpoo.execution.monitor.runs import Goal, Run, RunSearch, TooManyRuns
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.messages.message import LOCK, Label

MOST_RUNS = 200_000
"""How many one search may try, beside a few for each line of the trace."""
_RUNS_PER_ENTRY = 20
_RUNS_FOR_A_GUESS = 5_000
_RUNS_TO_BE_SURE = 400
_FIRST_REACH, _REACH_FOR_A_GUESS = 4, 64
_STEPS_KEPT = 1_024
_MOST_CHECKED = 12


class Interleavings:
    """`is_planned` tells the marks of the runs to prefer."""

    def __init__(
        self, stepper: Stepper, guide: Guide | None = None, is_planned: Callable[[int], bool] | None = None
    ) -> None:
        connections = stepper.automaton.connections()
        assert connections
        self._stepper, self._guide, self._is_planned = stepper, guide, is_planned
        self._connections = connections
        self.queues = Queues()
        self._run = Run()
        """It explains the first `_explained` entries, and takes no more inputs than it must."""
        self._explained = self._handed_out = self._trimmed = 0
        self._settled: list[Run] | None = None
        self._failed: RunSearch | None = None
        """The last search, if it found nothing."""
        self._surprise: Entry | None = None
        self._awaited: dict[str, None] = {}
        self._thorough_at = 0
        self.sent: list[Label] = []
        self.gaps: dict[Gap, None] = {}

    def add(self, message: Label, kind: Kind) -> None:
        """Only records it."""
        self.queues.append(Entry(message, kind, self._connections.of_message(message, kind is Kind.INPUT)))
        self._settled = None

    def send(self, message: Label) -> None:
        self.sent.append(message)
        self.add(message, Kind.INPUT)
        if not (self._awaited or self.gaps or self._catch_up()):
            assert self._failed
            self.gaps = self._failed.gaps

    def observe(self, message: Label, *, may_cross: bool) -> Label | None:
        """The message in the specification's kinds; None, and no change, if no run has it."""
        self.add(message, Kind.OUTPUT if message != LOCK else Kind.DOUBTFUL_LOCK if may_cross else Kind.LOCK)
        if self._catch_up():
            entry = len(self.queues) - 1
            steps = islice(self._run.steps(), 0 if self._awaited else _STEPS_KEPT)
            return next((run.move.message for run in steps if run.entry == entry and run.move), message)
        self._surprise = self.queues.entries[-1]
        self.queues.pop()
        return None

    def meanings(self, since: int) -> dict[int, Label]:
        """The entries from this one on that a run explains, in the specification's kinds."""
        furthest = self._failed.furthest if self._surprise and self._failed else []
        steps = islice(next(iter(furthest), self._run).steps(), _STEPS_KEPT + len(self.queues) - since)
        return {
            run.entry: run.move.message
            for run in steps
            if run.move and run.entry is not None and run.entry >= since
        }

    def conclude(self, is_accepted: Callable[[int], bool] | None) -> None:
        """The trace has ended. Looks everywhere for a run that takes all its inputs, and is accepted."""
        if not self.gaps and self._awaited and (run := self._found(_anywhere, thorough=True)):
            self._follow(run)
        if self.gaps or self._awaited:
            return
        run = self._found(self._is_settled, thorough=True)
        if run is None and self._failed:
            self.gaps = self._failed.gaps
        if run and is_accepted and not (is_accepted(run.mark) and not run.ahead):
            run = self._found(lambda each: is_accepted(each.mark) and not each.ahead, thorough=True) or run
        self._settled = [run] if run else []

    def may_be_planned(self) -> bool:
        """False if a thorough search shows that no run whose marks are all planned explains the trace."""
        is_planned = self._is_planned
        if is_planned is None or is_planned(self._run.mark) or self._awaited:
            return True
        if run := self._going_back(_anywhere, lambda run: is_planned(run.mark), True, False):
            self._follow(run)
        return bool(run or (self._failed and (self._failed.gaps or self._failed.awaited)))

    def review(self, surprise: Label | None) -> Review:
        """Of the trace with this observation, or with a crash."""
        if self._surprise is None or self._surprise.label != surprise:
            with self._supposing("a crash" if surprise is None else surprise, False):
                if self._found(_anywhere, thorough=True):
                    return Review(True, {}, [])
        search = self._failed
        assert search
        gaps = search.gaps | ({Gap.UNDECIDED: None} if search.awaited else {})
        if surprise is None or _is_junk(surprise):
            gaps.pop(Gap.UNDECIDED, None)
        culprit = search.unspecified[1] if search.unspecified else len(self.queues)
        unspecified = self.queues.entries[culprit].label if culprit < len(self.queues) else None
        return Review(False, gaps, list(search.partly_refused()), unspecified)

    def allows(self, message: Label, is_input: bool) -> bool:
        """Whether a short search finds a run that has it."""
        with self._supposing(message, is_input):
            failed, run = self._failed, self._found(self._is_settled if is_input else _anywhere, guess=True)
            is_output = not is_input and message != LOCK
            may_be_allowed = is_output and self._failed and self._failed.awaited
            self._failed = failed
        return bool(run or may_be_allowed)

    def surely_takes(self, inputs: list[Label]) -> bool:
        """Whether they are specified in whichever order the system takes them, as a short search tells."""
        for each in inputs:
            self.add(each, Kind.INPUT)
        search = self._search(None, _FIRST_REACH, _RUNS_TO_BE_SURE)
        search.is_calm = True  # Only a quiescent state finds a connected object's input unspecified.
        try:
            search.find(self._run._replace(mark=0), lambda run: False, prunes=False)
            return not search.gaps and not any(search.partly_refused())
        except TooManyRuns:
            return False
        finally:
            for _ in inputs:
                self.queues.pop()

    @property
    def failure(self) -> tuple[list[Entry], Run]:
        """After a surprise: the trace with it, and the run that was followed."""
        assert self._surprise
        return [*self.queues.entries, self._surprise], self._run

    @property
    def followed(self) -> Run:
        """A later observation may replace it."""
        return self._run

    @property
    def all(self) -> list[Reading]:
        return list(dict.fromkeys([*self.settled, self._reading(self._run)]))

    @property
    def settled(self) -> list[Reading]:
        return list(map(self._reading, self._settled_runs()))

    @property
    def in_flight(self) -> int:
        return len(self.queues.caught_up(self._run.cursor).waiting) or int(bool(self._run.ahead))

    @property
    def is_owed_output(self) -> bool:
        """Whether the run cannot take the inputs without an output that has not been seen."""
        return not self.gaps and all(run.ahead for run in self._settled_runs())

    @property
    def awaited(self) -> list[str]:
        """The connections on which an open value must show before the trace can be judged."""
        return list(self._awaited)

    @property
    def earlier_cause(self) -> str | None:
        """After a surprise: the output that was waiting for a value, if no run gets past that one."""
        if not (self._awaited and self._failed and self._failed.furthest):
            return None
        if (stuck := self._failed.furthest[0].cursor.now) >= len(self.queues):
            return None
        label = printable(self.queues.entries[stuck].label, 200)
        return f"with it, no open value explains the earlier `{label}`"

    @property
    def growth(self) -> str:
        """Why a search was long."""
        assert self._failed
        inputs = counted(self._failed.most_waiting, "connection")
        unseen = ", and outputs that may still be on their way" if self._failed.was_cut else ""
        return f"the orders of the inputs that may be waiting on {inputs}{unseen}"

    @property
    def last_edge(self) -> Edge | None:
        """That of the trace's last message."""
        entry, steps = len(self.queues) - 1, islice(self.likeliest().steps(), _STEPS_KEPT)
        return next((run.move.edge for run in steps if run.entry == entry and run.move), None)

    def path(self, reading: Reading | None) -> Callable[[], list[Edge]]:
        return partial(_edges, self.likeliest())

    def edges_in_trace_order(self) -> list[Edge | None]:
        """For each message of the trace; None if the run has not come to it."""
        edges = {run.entry: run.move.edge for run in self.likeliest().steps() if run.move}
        return list(map(edges.get, range(len(self.queues))))

    def placed_edges(self) -> list[tuple[int, Edge]]:
        """Those of the trace's messages in the system's order, each with its place in the trace."""
        steps = ((run.entry, run.move and run.move.edge) for run in self.likeliest().steps())
        return [(entry, edge) for entry, edge in steps if entry is not None and edge][::-1]

    def take_path(self) -> list[Edge]:
        since, self._handed_out = self._handed_out, self._run.cursor.now
        steps = takewhile(lambda run: run.before and run.cursor.now > since, self._run.steps())
        edges = [run.move.edge for run in steps if run.move and run.move.edge and run.entry is not None]
        if len(self.queues) > self._trimmed + 8 * _STEPS_KEPT:
            self._trimmed, kept = len(self.queues), Run()
            for run in reversed(list(islice(self._run.steps(), _STEPS_KEPT))):
                kept = run._replace(before=kept)
            self._run, self._settled = kept, None
        return edges[::-1]

    def observations(self) -> Iterator[tuple[Position, Label]]:
        """What could have come in place of a surprise; or else some of what may come next."""
        if self._surprise and self._failed:
            yield from self._instead(self._surprise, self._failed)
            return
        unseen: dict[str, tuple[Position, Label]] = {}
        for run in takewhile(lambda run: run.ahead, self.likeliest().steps()):
            if run.entry is None and run.move and run.before:
                connection = self._connections.of_message(run.move.message, False)
                unseen[connection] = run.before.position, run.move.message
        yield from unseen.values()
        for run in (*self._settled_runs(), self._run):
            for label in self._stepper.expected(run.position):
                if (label == LOCK and not (run.ahead or self.queues.caught_up(run.cursor).waiting)) or (
                    label != LOCK and self._connections.of_message(label, False) not in run.ahead
                ):
                    yield run.position, label

    def _instead(self, surprise: Entry, search: RunSearch) -> list[tuple[Position, Label]]:
        """On the same connection, if anything could come there."""
        found = search.instead or [
            (run.position, label)
            for run in search.furthest
            for label in self._stepper.expected(run.position)
            if label != surprise.label and (label != LOCK or not (run.cursor.waiting or run.ahead))
        ]
        by_label = {self._stepper.as_real(position, label): (position, label) for position, label in found}
        if not search.instead or len(by_label) > _MOST_CHECKED:
            return list(by_label.values())
        checked = [pair for real, pair in by_label.items() if is_unshown(real) or self.allows(real, False)]
        return checked or list(by_label.values())

    def _catch_up(self) -> bool:
        """False if no run explains the trace, whatever may still come."""
        last = self.queues.entries[-1]
        is_junk = _is_junk(last.label) and last.kind is Kind.OUTPUT
        is_thorough = is_junk or (bool(self._awaited) and len(self.queues) >= self._thorough_at)
        may_settle = last.kind is not Kind.OUTPUT or any(
            each == last.connection or each not in self._connections.classes for each in self._awaited
        )
        if self._awaited and not (is_thorough or may_settle):
            return True
        self._surprise = None
        if run := self._found(_anywhere, thorough=is_thorough):
            self._follow(run)
            return True
        assert self._failed
        if is_junk or not self._failed.awaited or Gap.TOO_MANY_RUNS in self._failed.gaps:
            return False
        if is_thorough or not self._awaited:  # A run from further back may need no more values.
            self._thorough_at = 2 * len(self.queues) - self._explained + _REACH_FOR_A_GUESS
        self._awaited = self._failed.awaited
        return True

    def _follow(self, run: Run) -> None:
        self._run, self._explained, self._awaited, self._settled = run, len(self.queues), {}, None

    def _settled_runs(self) -> list[Run]:
        if self._settled is None:
            failed, is_current = self._failed, not (self._awaited or self.gaps)
            run = self._found(self._is_settled, guess=True) if is_current else None
            self._settled, self._failed = [run] if run else [], failed
        return self._settled

    def likeliest(self) -> Run:
        return next(iter(self._settled_runs()), self._run)

    def _is_settled(self, run: Run) -> bool:
        """An input also waits for the tester to finish an event."""
        position, entries = run.position, self.queues.entries
        return not run.cursor.waiting or (
            self._stepper.automaton.is_input_due(position.state)
            and not any(
                self._stepper.moves(position, entries[each].label, True) for each in run.cursor.waiting
            )
        )

    def _reading(self, run: Run) -> Reading:
        return Reading(
            run.position, len(self.sent) - len(self.queues.caught_up(run.cursor).waiting), run.mark
        )

    @contextmanager
    def _supposing(self, message: Label, is_input: bool) -> Iterator[None]:
        settled = self._settled
        self.add(message, Kind.INPUT if is_input else Kind.LOCK if message == LOCK else Kind.OUTPUT)
        try:
            yield
        finally:
            self.queues.pop()
            self._settled = settled

    def _found(self, is_goal: Goal, *, thorough: bool = False, guess: bool = False) -> Run | None:
        """A `guess` gives up early. Unless `thorough`, so does a search that meets a value not yet seen."""
        if (is_planned := self._is_planned) and is_planned(self._run.mark):
            if run := self._going_back(is_goal, lambda run: is_planned(run.mark), False, True):
                return run
            if self._failed and self._failed.awaited and not (thorough or guess):
                return None
        return self._going_back(is_goal, None, thorough, guess)

    def _search(self, guide: Guide | None, most_unseen: int, work: int) -> RunSearch:
        return RunSearch(self._stepper, self.queues, guide, most_unseen=most_unseen, work=work)

    def _going_back(
        self, is_goal: Goal, admits: Goal | None, thorough: bool, guess: bool, work: int = 0
    ) -> Run | None:
        work = work or (_RUNS_FOR_A_GUESS if guess else MOST_RUNS + _RUNS_PER_ENTRY * len(self.queues))
        start, reach, prunes = self._start(), _FIRST_REACH, True
        while True:
            search = self._failed = self._search(self._guide, reach, work)
            try:
                if run := search.find(start, is_goal, admits, prunes=prunes):
                    self._failed = None
                    return run
            except TooManyRuns:
                search.gaps = {Gap.TOO_MANY_RUNS: None}
                return None
            if (search.awaited and not thorough) or (guess and reach > _REACH_FOR_A_GUESS):
                return None
            if start.before is None and not search.was_cut:
                # The run that was kept may have met an unspecified input, and one that was pruned not.
                if not (search.was_pruned and Gap.UNSPECIFIED in search.gaps):
                    return None
                prunes = False
            *_, start = islice(start.steps(), reach + search.retreat + 1)
            work, reach = search.work, 4 * reach

    def _start(self) -> Run:
        """The run before it made an output that has since been seen, or that a LOCK has not let it keep."""
        run = self._run
        while run.ahead and run.before:
            has_lock = self.queues.next_lock(run.cursor) is not None
            if not any(
                (has_lock and not self._connections.may_close(each))
                or self.queues.next_output(run.cursor, run.position.real_name(each) or each) is not None
                for each in run.ahead
            ):
                break
            run = run.before
        return run


def _is_junk(label: Label) -> bool:
    """Whether it is a line that no value makes a message of."""
    return isinstance(label, str) and label != LOCK


def _anywhere(run: Run) -> bool:
    return True


def _edges(last: Run) -> list[Edge]:
    return [run.move.edge for run in last.steps() if run.move and run.move.edge][::-1]
