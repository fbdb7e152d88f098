"""Looks for a run of the specification that explains a trace on several connections.

It is the search of linearizability checkers (Wing and Gong, 1993; Lowe, 2017): depth first, with a memory of
where it has been, and taking an input as late as it can. It looks ahead, so an output that is made at once
meets the one that will be seen. That also tells its open values.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from rpoo.execution.monitor.positions import Edge, Move, Position, Stepper
from rpoo.execution.monitor.queues import Cursor, Kind, Queues
from rpoo.execution.monitor.readings import Gap, Guide
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.messages.message import LOCK, Label, Message
from rpoo.specification.connections import SHARED, Connections

_DEPTH_FIRST = 300
"""After so many runs, each round of a search takes one more spare input. So a place is first reached with
the fewest, and is seldom searched again. On Jepsen's histories of etcd, that tries a third of the runs."""
MOST_FIRINGS, _FIRINGS_PER_ENTRY = 10_000, 10
"""How often a search may try an input in another state. That takes far longer than a run among known ones."""


class Run(NamedTuple):
    """Its last step, and where that has led."""

    position: Position = Position(0)
    cursor: Cursor = Cursor()
    ahead: frozenset[str] = frozenset()
    """The connections, in the model's names, on which it has made outputs that were not seen."""
    guessed: frozenset[str] = frozenset()
    """Those of them on which such an output has a sample for an open value."""
    mark: int = 0
    before: Run | None = None
    move: Move | None = None
    entry: int | None = None
    """What the step explains."""
    latest_input: int = -1
    """Of those that it has taken, the one that was sent last."""
    unseen: int = 0
    """How many events it has begun, by outputs that were not seen, since it last explained something."""
    latest_shared: int = -1
    """Of the outputs that it has made on the shared connection, the one that was seen last.

    A system's name may not tell that its object shares that connection, and then has a queue of its own.
    """
    times: object = None
    """If the model is timed: see `timed_runs`."""

    def steps(self) -> Iterator[Run]:
        """From the last."""
        run: Run | None = self
        while run:
            yield run
            run = run.before


Goal = Callable[[Run], bool]


class TooManyRuns(Exception):
    pass


class RunSearch:
    """One search. If it finds nothing, its fields say what it met."""

    def __init__(
        self, stepper: Stepper, queues: Queues, guide: Guide | None, *, most_unseen: int, work: int
    ) -> None:
        connections = stepper.automaton.connections()
        assert connections
        self._stepper, self._queues, self._guide = stepper, queues, guide
        self._connections: Connections = connections
        self._most_unseen = most_unseen
        self._inputs: dict[tuple[Position, int], list[Move]] = {}
        self._spare: dict[int, int] = {}
        """A bit for each input that is spare, and 0 for the others."""
        self._bits = count()
        self._seen: dict[Hashable, list[int]] = {}
        self.is_calm = False
        """Set it to leave out the runs that take an input while the system is busy."""
        self.work = work
        """How many more runs it may try."""
        self.retreat = 0
        """From how many steps further back than usual the next search should start, as this one was dear."""
        self.gaps: dict[Gap, None] = {}
        self.awaited: dict[str, None] = {}
        """The connections on which a run needs an open value that has not been seen."""
        self.was_cut = False
        """Whether some run had more than `most_unseen` such events."""
        self.was_pruned = False
        self.most_waiting = 0
        """On how many connections some run had inputs to choose from."""
        self.furthest: list[Run] = []
        """The runs that explain the most observations."""
        self.instead: list[tuple[Position, Label]] = []
        """The outputs that runs could make where the trace's last message was next on their connection."""
        self.unspecified: tuple[Run, int] | None = None
        """The latest input that a run met where it is unspecified."""

    def find(
        self, start: Run, is_goal: Goal, admits: Goal | None = None, *, prunes: bool = True
    ) -> Run | None:
        """One that has explained every observation, and met no unspecified input. Raises `TooManyRuns`."""
        end, in_rounds_below = len(self._queues), self.work - _DEPTH_FIRST
        due = [iter([start._replace(cursor=self._queues.caught_up(start.cursor))])]
        next_round: list[Run] = []
        while due or next_round:
            if not due:
                due, next_round = [iter(sorted(next_round, key=lambda run: -run.cursor.now))], []
            if (run := next(due[-1], None)) is None:
                due.pop()
            elif self.work < in_rounds_below and len(due) > 1 and self._took_spare(run):
                next_round.append(run)
            elif (admits is None or admits(run)) and self._is_new(run, prunes):
                self.work -= 1
                if self.work < 0 or len(self._inputs) > MOST_FIRINGS + _FIRINGS_PER_ENTRY * end:
                    raise TooManyRuns
                deadline = self._first_unspecified(run)
                if deadline is None and run.cursor.now == end and is_goal(run):
                    return run
                self._note(run)
                if deadline is None or run.latest_input < deadline:
                    due.append(self._longer(run, end if deadline is None else deadline))
        return None

    @property
    def has_excuses(self) -> bool:
        """Whether it has met anything that could excuse a trace for which it finds no run."""
        return bool(self.gaps or self.awaited or self.was_cut or any(self.partly_refused()))

    def partly_refused(self) -> Iterator[Label]:
        """The inputs that came where only some of the possible states take them, the latest last."""
        automaton = self._stepper.automaton
        for (position, entry), moves in sorted(self._inputs.items(), key=lambda item: item[0][1]):
            state: int | None = position.state
            if self._queues.entries[entry].connection != SHARED:  # It waits in those that are not quiescent.
                state = automaton.allowed(position.state).outputs.get(LOCK)
            for _, edge, message in moves:
                if (
                    state is not None
                    and edge
                    and (
                        automaton.is_partly_refused(state, edge.label)
                        or automaton.after_input(state, edge.label) is None
                    )
                ):
                    yield message

    def _is_new(self, run: Run, prunes: bool) -> bool:
        """A run can do nothing new if another was in the same place, and had all its spare inputs left.

        Without this, requests that are never answered would each double the search.
        """
        now, waiting, early = run.cursor
        spare, needed, ahead = 0, [], run.ahead
        for entry in waiting:
            if (bit := self._spare.get(entry)) is None:
                bit = self._spare[entry] = self._new_bit() if prunes and self._queues.is_spare(entry) else 0
            if bit and now < len(self._queues):  # At the end, the goal may be to take them.
                spare |= bit
            else:
                needed.append(entry)
        if ahead and self._queues.next_lock(run.cursor) is None:
            ahead = frozenset(filter(self._may_hold_up_outputs, ahead))
        shared = max(run.latest_shared, now)
        known = self._seen.setdefault(
            (run.position, now, tuple(needed), early, shared, ahead, run.guessed, run.mark), []
        )
        for other in known:
            if spare & other == spare:
                self.was_pruned |= spare != other
                return False
        known[:] = [spare, *(other for other in known if spare & other != other)]
        return True

    def _may_hold_up_outputs(self, connection: str) -> bool:
        """Else a run makes an unseen output there only once it has made all that are seen."""
        connections = self._connections
        return connections.may_close(connection) or (
            connections.are_created and connection not in connections.classes
        )

    def _took_spare(self, run: Run) -> bool:
        return (
            run.entry is not None and bool(self._spare.get(run.entry)) and run.cursor.now < len(self._queues)
        )

    def _new_bit(self) -> int:
        return 1 << next(self._bits)

    def _note(self, run: Run) -> None:
        self.most_waiting = max(self.most_waiting, len(run.cursor.waiting))
        if not self.furthest or run.cursor.now > self.furthest[0].cursor.now:
            self.furthest = [run]
        elif run.cursor.now == self.furthest[0].cursor.now:
            self.furthest.append(run)

    def _first_unspecified(self, run: Run) -> int | None:
        """A run avoids that input if it leaves this state before the input is sent."""
        is_busy = self._is_busy(run.position)
        for entry in self._sent(run):
            if is_busy and self._queues.entries[entry].connection != SHARED:
                continue
            is_taken = self._input_moves(run.position, entry) or self._waits(run.position, entry)
            if not is_taken and self._may_meet(run, entry):
                self.gaps[Gap.UNSPECIFIED] = None
                if self.unspecified is None or entry > self.unspecified[1]:
                    self.unspecified = run, entry
                return entry
        return None

    def _sent(self, run: Run) -> Sequence[int]:
        """The waiting inputs that may have come by now."""
        return run.cursor.waiting

    def _may_meet(self, run: Run, entry: int) -> bool:
        """Whether the run may still be in its state when an input comes."""
        return True

    def _is_held_up(self, run: Run) -> bool:
        """Whether the inputs that wait within an event excuse a LOCK."""
        return True

    def _is_busy(self, position: Position) -> bool:
        """A connected object's input may wait for as long as it is."""
        return LOCK not in self._stepper.allowed(position.state).outputs

    def _waits(self, position: Position, entry: int) -> bool:
        """Between two messages of an event."""
        stepper = self._stepper
        if not stepper.automaton.is_input_due(position.state):
            return stepper.lets_wait(position)
        due = stepper.allowed(position.state).inputs
        real = (self._connections.of_message(stepper.as_real(position, label), True) for label in due)
        return self._queues.entries[entry].connection not in real

    def _input_moves(self, position: Position, entry: int) -> list[Move]:
        if (moves := self._inputs.get((position, entry))) is None:
            label = self._queues.entries[entry].label
            moves = self._inputs[position, entry] = self._stepper.moves(position, label, True)
        return moves

    def _longer(self, run: Run, deadline: int) -> Iterator[Run]:
        """The likeliest first."""
        entries, cursor = self._queues.entries, run.cursor
        now = entries[cursor.now] if cursor.now < len(entries) else None
        is_lock = now is not None and now.kind is not Kind.OUTPUT
        if is_lock and not (cursor.waiting or run.ahead):
            yield from self._by(run, self._stepper.moves(run.position, LOCK, False), cursor.now)
        outputs, automaton = self._outputs(run.position), self._stepper.automaton
        is_input_due = automaton.is_input_due(run.position.state)
        if now and (is_input_due or not outputs) and automaton.is_undecided(run.position.state, now.label):
            self.gaps[Gap.UNDECIDED] = None
        if is_lock and cursor.waiting and is_input_due and self._is_held_up(run):
            self.gaps[Gap.UNSPECIFIED] = None  # The system cannot go on until the tester has.
        yield from self._seen_outputs(run, outputs)
        yield from self._closings(run)
        wanted = now and now.connection
        waiting = () if self.is_calm and self._is_busy(run.position) else self._sent(run)
        for entry in sorted(
            waiting, key=lambda e: (entries[e].connection != wanted, bool(self._spare.get(e)))
        ):
            if entry < deadline:
                yield from self._by(run, self._input_moves(run.position, entry), entry)
        yield from self._unseen_outputs(run, outputs)
        if now and now.kind is Kind.DOUBTFUL_LOCK:
            yield run._replace(
                cursor=self._queues.after(cursor, cursor.now), before=run, move=None, entry=None
            )

    def _outputs(self, position: Position) -> dict[str, list[tuple[Label, int]]]:
        """By their connections in the model."""
        outputs: dict[str, list[tuple[Label, int]]] = {}
        for label, target in self._stepper.allowed(position.state).outputs.items():
            if label != LOCK:
                outputs.setdefault(self._connections.of_message(label, False), []).append((label, target))
        return outputs

    def _seen_outputs(self, run: Run, outputs: dict[str, list[tuple[Label, int]]]) -> Iterator[Run]:
        stepper, queues, position = self._stepper, self._queues, run.position
        is_undecided = stepper.automaton.is_undecided
        by_entry: dict[int, dict[Label, int]] = {}
        for connection in outputs.keys() - run.ahead:
            for label, target in outputs[connection]:
                for real in self._real_connections(position, connection, label):
                    if (entry := queues.next_output(run.cursor, real)) is not None:
                        by_entry.setdefault(entry, {})[label] = target
        for entry, edges in sorted(by_entry.items()):
            label = queues.entries[entry].label
            # It need not come before a value that shows on another connection.
            if is_undecided(position.state, label) and any(is_undecided(to, label) for to in edges.values()):
                self.gaps[Gap.UNDECIDED] = None
            if entry == len(queues) - 1:
                self.instead += [(position, each) for each in sorted(edges, key=str)]
            blocked = run.ahead | {SHARED} if entry < run.latest_shared else run.ahead
            for move in stepper.moves(position, label, False):
                if (connection := self._connection_of(move)) not in blocked:
                    longer = self._then(run, move, entry)
                    yield longer._replace(latest_shared=entry) if connection == SHARED else longer

    def _unseen_outputs(self, run: Run, outputs: dict[str, list[tuple[Label, int]]]) -> Iterator[Run]:
        """Those that are still on their way when the trace ends, or are lost."""
        queues, state = self._queues, run.position.state
        has_lock = queues.next_lock(run.cursor) is not None
        for connection, edges in outputs.items():
            may_close, has_next = (
                self._connections.may_close(connection),
                self._has_next_output(run, connection),
            )
            if has_next and not may_close:
                continue  # That one would be seen first.
            if (is_open := any(is_unshown(label) for label, _ in edges)) and not has_next:
                if not has_lock:
                    self.awaited[connection] = None
                elif self._stepper.automaton.is_undecided(state, LOCK):
                    self.gaps[Gap.UNDECIDED] = None
            if has_lock and not may_close:
                continue
            is_new_event = not self._stepper.lets_wait(run.position)
            if is_new_event and run.unseen >= self._most_unseen:
                self.was_cut = True
                continue
            ahead, guessed = run.ahead | {connection}, run.guessed | ({connection} if is_open else set())
            for label, target in edges:
                if not is_unshown(label):
                    move = self._stepper.unseen(run.position, Edge(state, label, False, target))
                    yield self._then(run, move, None)._replace(
                        ahead=ahead, guessed=guessed, unseen=run.unseen + is_new_event
                    )

    def _closings(self, run: Run) -> Iterator[Run]:
        """What was on its way to an object that has ended may be lost."""
        position = run.position
        for connection in sorted(filter(self._connections.may_close, run.ahead)):
            if (state := self._stepper.automaton.once_ended(position.state, connection)) is not None:
                if connection in run.guessed:
                    self.gaps[Gap.UNDECIDED] = None
                yield run._replace(
                    position=self._stepper.at(state, position.names),
                    ahead=run.ahead - {connection},
                    guessed=run.guessed - {connection},
                    before=run,
                    move=None,
                    entry=None,
                )

    def _by(self, run: Run, moves: list[Move], entry: int) -> Iterator[Run]:
        return (self._then(run, move, entry) for move in moves)

    def _then(self, run: Run, move: Move, entry: int | None) -> Run:
        assert move.edge
        mark = self._guide(run.mark, move.edge) if self._guide else run.mark
        if entry is None:
            cursor, latest, unseen = run.cursor, run.latest_input, run.unseen
        else:
            cursor, unseen = self._queues.after(run.cursor, entry), 0
            latest = max(run.latest_input, entry) if move.edge.is_input else run.latest_input
        ahead, guessed, shared = run.ahead, run.guessed, run.latest_shared
        return Run(move.position, cursor, ahead, guessed, mark, run, move, entry, latest, unseen, shared)

    def _connection_of(self, move: Move) -> str:
        assert move.edge
        return self._connections.of_message(move.edge.label, False)

    def _has_next_output(self, run: Run, connection: str) -> bool:
        """Whether one will surely be seen on a connection of the model."""
        is_fixed = connection == SHARED or connection in self._connections.classes
        real = connection if is_fixed else run.position.real_name(connection)
        return real is not None and self._queues.next_output(run.cursor, real) is not None

    def _real_connections(self, position: Position, connection: str, label: Label) -> Iterator[str]:
        """Those on which a model's output may be seen."""
        yield connection
        if isinstance(label, Message) and label.receiver not in self._connections.classes:
            real = position.real_name(label.receiver)
            yield from self._queues.connections if real is None else [real]
