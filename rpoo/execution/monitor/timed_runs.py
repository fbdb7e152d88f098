"""The search for a run with real times. Each run has a zone, which its steps narrow and a wait widens."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice, takewhile
from typing import cast

from rpoo.execution.monitor.bounds import START, Bounds, Started, Times, times_of
from rpoo.execution.monitor.federations import Union
from rpoo.execution.monitor.laps import Laps
from rpoo.execution.monitor.positions import Edge, Position, Stepper
from rpoo.execution.monitor.queues import Cursor, Entry, Kind, Queues
from rpoo.execution.monitor.readings import Guide
from rpoo.execution.monitor.runs import Goal, Run, RunSearch, TooManyRuns
from rpoo.execution.monitor.zones import FOREVER, Zone
from rpoo.graphs.search import reachable
from rpoo.ioco.lazy.cycles import cycles_of
from rpoo.ioco.lazy.timed import Clock, TimedAutomaton
from rpoo.messages.atoms import atoms
from rpoo.messages.message import LOCK, Message, term_of

LOOK_BACK = 1_000
"""In steps of a run."""
_MOST_CHANGES_AT_ONCE = 1_000
_COMPARISONS_FOR_A_RUN = 16
"""Of zones. They take about as long as one run."""


class Skipped(Times):
    """Of a step among laps. It tells which state the run came through, but not when."""


class TimedSearch(RunSearch):
    def __init__(
        self,
        stepper: Stepper,
        queues: Queues,
        guide: Guide | None,
        bounds: Bounds,
        *,
        most_unseen: int,
        work: int,
    ) -> None:
        super().__init__(stepper, queues, guide, most_unseen=most_unseen, work=work)
        self._automaton = cast(TimedAutomaton, stepper.automaton)
        self._bounds = bounds
        self._last = queues.entries[-1] if queues.entries else Entry(LOCK, Kind.STAMP, "")
        self._zones: dict[Hashable, Union] = {}
        self._comparisons = 0
        self._met_again: set[int] = set()
        """The states that runs have come to at several times, as periodic timers make them do."""

    def find(
        self, start: Run, is_goal: Goal, admits: Goal | None = None, *, prunes: bool = True
    ) -> Run | None:
        start = self._resumable(start)
        start = start if start.times is None else self._waited_on(start)
        return super().find(start, lambda run: self._is_goal(run, is_goal), admits, prunes=prunes)

    def straight_on(self, start: Run) -> Run | None:
        """The run that takes the new messages in their order, if any. It has yet to wait after the last."""
        run, entries, while_waiting = start, self._queues.entries, self._automaton.while_waiting
        while run.cursor.now < len(entries):
            if run is start or while_waiting(run.position.state) is not None:
                run = self._waited_on(run)
            if (cursor := run.cursor).now == len(entries):
                break
            if len(cursor.waiting) > 1:
                return None
            number = cursor.waiting[0] if cursor.waiting else cursor.now
            moves = self._stepper.moves(run.position, entries[number].label, bool(cursor.waiting))
            longer = self._then(run, moves[0], number) if moves else None
            if not (longer and (times := next(self._times_after(run, longer), None))):
                return None
            run = _with(longer, longer.position, longer.cursor, times)
        if not self._stepper.allowed(run.position.state).outputs:
            run = next(self._changes(run), run)
        return run if not run.cursor.waiting and self._has_lasted(run) else None

    def _resumable(self, run: Run) -> Run:
        return next(each for each in run.steps() if not isinstance(each.times, Skipped))

    def _waited_on(self, run: Run) -> Run:
        """It has waited only as far as the trace went when it was found."""
        cursor = self._queues.caught_up(run.cursor)
        waited = next(self._waiting(run, times_of(run), cursor), None)
        return waited if waited and waited.position == run.position else run._replace(cursor=cursor)

    def _is_goal(self, run: Run, is_goal: Goal) -> bool:
        return run.cursor.now == len(self._queues) and self._has_lasted(run) and is_goal(run)

    def _has_lasted(self, run: Run) -> bool:
        if run.times is None:
            return False
        reached, waiting = self._bounds.reached(self._last), run.cursor.waiting
        if not (waiting or run.ahead):
            return times_of(run).zone.span()[1] >= reached
        zone = times_of(run).zone.not_before(reached)
        for connection in run.ahead:
            zone = zone and zone.not_before(reached, (connection,))
        return zone is not None and (
            not waiting or any(self._in_time(zone, self._queues.entries[waiting[0]]))
        )

    def _is_new(self, run: Run, prunes: bool) -> bool:
        if run.times is None:
            return True
        zone, place = times_of(run).zone, self._place_of(run)
        if (known := self._zones.get(place)) is None:
            self._zones[place] = Union(zone)
            return True
        if is_new := known.add(zone):
            self._met_again.add(run.position.state)
        self._count_comparisons(known.compared)
        return is_new

    def _place_of(self, run: Run) -> Hashable:
        """All that bears on a run's future, but its zone."""
        loose, shared = self._bounds.loose, max(run.latest_shared, run.cursor.now)
        is_loose = loose is not None and times_of(run).timers.get(loose.clock) == loose
        return run.position, run.cursor, shared, run.ahead, run.guessed, run.mark, is_loose

    def _spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise TooManyRuns

    def _count_comparisons(self, more: int) -> None:
        runs, self._comparisons = divmod(self._comparisons + more, _COMPARISONS_FOR_A_RUN)
        self._spend(runs)

    @contextmanager
    def _spending_at_most(self, work: int) -> Iterator[None]:
        saved = max(self.work - work, 0)
        self.work -= saved
        try:
            yield
        finally:
            self.work += saved

    def _sent(self, run: Run) -> Sequence[int]:
        if run.times is None or not run.cursor.waiting:
            return ()
        latest = times_of(run).zone.span()[1]
        return [each for each in run.cursor.waiting if self._queues.entries[each].time <= latest]

    def _may_meet(self, run: Run, entry: int) -> bool:
        is_passing = not self._stepper.allowed(run.position.state).outputs
        return (
            not is_passing
            and any(self._explaining(run, self._queues.entries[entry]))
            and not (self._is_busy(run.position) and self._is_taken_at_once(run.position, entry))
        )

    def _is_taken_at_once(self, position: Position, entry: int) -> bool:
        """By a state that only starting and stopping timers leads to, as that takes no time."""
        states = reachable([position.state], lambda state: self._automaton.changes(state).values())
        later = (self._stepper.at(state, position.names) for state in islice(states, _MOST_CHANGES_AT_ONCE))
        return any(self._input_moves(each, entry) for each in later)

    def _is_held_up(self, run: Run) -> bool:
        return any(self._waits(run.position, entry) for entry in run.cursor.waiting)

    def _longer(self, run: Run, deadline: int) -> Iterator[Run]:
        if run.times is None:
            zone = Zone.between(self._bounds.earliest_start, self._bounds.latest_start)
            yield from self._waiting(
                run._replace(before=run), Times(zone.marked(START), {}, FOREVER), run.cursor
            )
            return
        is_passing = not self._stepper.allowed(run.position.state).outputs
        if is_passing:
            yield from self._each_waiting(self._changes(run))
        for longer in super()._longer(run, deadline):
            for times in self._times_after(run, longer):
                yield from self._waiting(longer, times, longer.cursor)
        if not is_passing:
            yield from self._each_waiting(self._changes(run))
        yield from self._each_waiting(self._running_out(run))

    def _running_out(self, run: Run) -> Iterator[Run]:
        """While nothing but silent laps can happen, they are skipped."""
        zone = self._up_to_horizon(times_of(run).zone)
        if zone and run.position.state in self._met_again and (laps := self._laps(run)):
            since = min(laps.calm_until, self._next_message(run, laps))
            yield from self._after_laps(run, laps, since)
            zone = zone.not_before(since)
        if zone:
            yield from self._expiries(run, zone)

    def _laps(self, run: Run) -> Laps | None:
        state, times = run.position.state, times_of(run)
        if START in times.zone or not self._rests(run):
            return None
        latest = self._latest(run.cursor, 0, self._horizon(0))
        return Laps.of(times, self._bounds, latest, partial(cycles_of, self._automaton, state))

    def _next_message(self, run: Run, laps: Laps) -> int:
        """Before then, a run that only goes round can neither explain an entry, nor end the search."""
        entries, (now, waiting, _), outputs = self._queues.entries, run.cursor, laps.cycles.outputs
        connections = run.ahead | {self._connections.of_message(each, False) for each in outputs}
        if any(map(self._connections.may_close, connections)) or (
            outputs and self._automaton.has_open_values
        ):
            return -FOREVER  # An output may be lost, or its value awaited, whenever it was made.
        upcoming = entries[now] if now < len(entries) else self._last
        is_out_of_reach = now < len(entries) and upcoming.kind is Kind.OUTPUT and not outputs
        time = FOREVER if is_out_of_reach else self._bounds.reached(upcoming)
        return min([time, *(entries[each].time for each in waiting)])

    def _after_laps(self, run: Run, laps: Laps, since: int) -> Iterator[Run]:
        skipped = Skipped(*times_of(run))
        for zone, timers, expiries in laps.landings(since):
            self._spend(1)  # Most may be nothing new, and would else cost nothing.
            last = run
            for state in laps.cycles.states_to(expiries):
                last = self._silently(last, state, skipped)
            if last is not run:
                yield last._replace(times=self._bounds.times(zone, timers))

    def _each_waiting(self, runs: Iterator[Run]) -> Iterator[Run]:
        return (waited for run in runs for waited in self._waiting(run, times_of(run), run.cursor))

    def _times_after(self, run: Run, longer: Run) -> Iterator[Times]:
        """For a step that a trace without times would allow."""
        zone, timers, calm_until, cause = times_of(run)
        if longer.entry is not None:
            entry = self._queues.entries[longer.entry]
            cause = longer.entry if cause is None and entry.kind is not Kind.LOCK else cause
            for each in self._explaining(run, entry):
                yield Times(each, timers, calm_until, cause)
            return
        for connection in run.ahead - longer.ahead:
            zone = zone.without((connection,))
        for connection in longer.ahead - run.ahead:
            is_overdue = zone.span()[1] < self._bounds.reached(self._last)
            if is_overdue and not self._connections.may_close(connection):
                return
            zone = zone.marked((connection,))
        yield Times(zone, timers, calm_until, cause)

    def _explaining(self, run: Run, entry: Entry) -> Iterator[Zone]:
        times, bounds, is_output = times_of(run), self._bounds, entry.kind is Kind.OUTPUT
        zone = times.zone.not_before(bounds.reached(entry) if is_output else entry.time)
        if bounds.is_virtual and not is_output:  # A timer that ends with a wait is due within it.
            for clock, timer in times.timers.items():
                if clock.timer.latest or (entry.kind is Kind.LOCK and not self._spins(run, clock)):
                    zone = zone and zone.aged_at_most(clock, bounds.most_age(timer) - 1)
        if zone and entry.kind is Kind.INPUT:
            yield from self._in_time(zone, entry)
        elif zone := zone and zone.not_after(entry.time):
            yield zone

    def _in_time(self, zone: Zone, entry: Entry) -> Iterator[Zone]:
        """An input is taken within the latency of its stamp, or of the start if that is later."""
        latency = self._bounds.latency
        if START in zone and zone.span(START)[1] > entry.time:
            slow = zone.not_before(entry.time, START)
            if slow := slow and slow.aged_at_most(START, latency):
                yield slow
        if prompt := zone.not_after(entry.time + latency):
            yield prompt

    def _changes(self, run: Run) -> Iterator[Run]:
        bounds = self._bounds
        for change, state in self._automaton.changes(run.position.state).items():
            before, running, calm_until, cause = times_of(run)
            if not (zone := self._up_to_horizon(before)):
                return
            timers, now = dict(running), zone.span()[0]
            for clock in change.cancelled:
                zone = zone.without(clock)
                timers.pop(clock, None)
            for clock, arc in change.started:
                zone, timers[clock] = zone.marked(clock), (timer := Started(clock, arc, cause))
                calm_until = min(calm_until, now + bounds.least_age(timer))
            if calm_until <= now:  # The timer that set it may be gone.
                calm_until = bounds.calm_until(timers.values(), zone)
            yield self._silently(run, state, Times(zone, timers, calm_until, cause))

    def _expiries(self, run: Run, zone: Zone) -> Iterator[Run]:
        """First those whose token the next messages name, and then the most pressing."""
        (_, timers, calm_until, _), bounds = times_of(run), self._bounds
        ripe = [each for each in timers.values() if zone.ages(each.clock)[1] >= bounds.least_age(each)]
        if len(ripe) > 1:
            entries = self._queues.entries
            coming = [
                *entries[run.cursor.now : run.cursor.now + 1],
                *(entries[n] for n in run.cursor.waiting),
            ]
            names = {name for entry in coming for name in atoms(entry.label)}
            ripe.sort(
                key=lambda t: (-len(names & names_in(t.clock)), zone.span(t.clock)[0] + bounds.most_age(t))
            )
        for timer in ripe:
            aged = zone.aged_at_least(timer.clock, bounds.least_age(timer))
            if aged and (state := self._automaton.after_expiry(run.position.state, timer.clock)) is not None:
                others = {clock: each for clock, each in timers.items() if each is not timer}
                yield self._silently(run, state, Times(aged.without(timer.clock), others, calm_until))
                self.work -= len(ripe) - 1  # Trying another order is dear, as each has states of its own.

    def _up_to_horizon(self, zone: Zone) -> Zone | None:
        """Nothing later bears on the trace. Without this bound, a periodic timer would never end a search."""
        return zone.not_after(self._horizon(zone.span(START)[1] if START in zone else 0))

    def _horizon(self, latest_start: int) -> int:
        return max(self._last.time, latest_start) + self._bounds.latency

    def _latest(self, cursor: Cursor, latest_start: int, at_the_end: int) -> int:
        """How long a run may wait before it explains another entry."""
        entries = self._queues.entries
        latest = entries[cursor.now].time if cursor.now < len(entries) else at_the_end
        if cursor.waiting:
            return min(latest, max(entries[cursor.waiting[0]].time, latest_start) + self._bounds.latency)
        return latest

    def _waiting(self, run: Run, times: Times, cursor: Cursor) -> Iterator[Run]:
        """The run once time has passed, and as it is, if it can do more so."""
        (zone, timers, calm_until, cause), entries, bounds = times, self._queues.entries, self._bounds
        upcoming = entries[cursor.now] if cursor.now < len(entries) else None
        first, start = entries[cursor.waiting[0]] if cursor.waiting else None, 0
        if START in zone:
            start = zone.span(START)[1]
            if start <= (first or upcoming or self._last).time or zone.ages(START)[0] > bounds.latency:
                zone, start = zone.without(START), 0
        latest = self._latest(cursor, start, 0 if upcoming else max(self._horizon(start), zone.span()[1]))
        if not (in_time := zone.not_after(latest)):
            return
        position = run.position
        if (quiet := self._automaton.while_waiting(position.state)) is not None:
            later = in_time.later(latest)
            for clock, timer in timers.items() if calm_until < latest else ():
                if not (age := bounds.most_age(timer)) and self._spins(run, clock):
                    later = later.marked(clock)
                later = later.aged_at_most(clock, age) or later
            is_same = quiet == position.state
            there = position if is_same else self._stepper.at(quiet, position.names)
            yield _with(run, there, cursor, Times(later, timers, calm_until))
            if is_same:
                return
        yield _with(run, position, cursor, Times(in_time, timers, calm_until, cause))

    def _rests(self, run: Run) -> bool:
        """Whether time passes in all of its state."""
        return self._automaton.while_waiting(run.position.state) == run.position.state

    def _spins(self, run: Run, clock: Clock) -> bool:
        return self._automaton.is_in_livelock(run.position.state, clock)

    def _silently(self, run: Run, state: int, times: Times) -> Run:
        position, mark = self._stepper.at(state, run.position.names), run.mark
        if self._guide:
            mark = self._guide(mark, Edge(run.position.state, "", False, state))
        return run._replace(position=position, mark=mark, before=run, move=None, entry=None, times=times)


def _with(run: Run, position: Position, cursor: Cursor, times: Times) -> Run:
    """Quicker than `_replace`."""
    return tuple.__new__(Run, (position, cursor, *run[2:-1], times))


def silent_steps(run: Run) -> list[Run]:
    """The latest of those since its last message, from the last."""
    steps = islice(run.steps(), LOOK_BACK)
    return list(takewhile(lambda each: each.times and each.cursor == run.cursor, steps))


def restarted(steps: Sequence[Run]) -> set[Clock]:
    """The timers that start after the first of these steps."""
    first = times_of(steps[0]).timers
    return {
        clock
        for each in steps
        for clock, timer in times_of(each).timers.items()
        if first.get(clock) is not timer
    }


def names_in(clock: Clock) -> set[str]:
    """As a message would spell them."""
    owner = clock.slot.owner.name
    return set(atoms(Message(owner, owner, "", [term_of(clock.timer.token)])))
