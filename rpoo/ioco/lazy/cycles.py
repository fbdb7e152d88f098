"""Finds the timers that go round in silence. It looks at states alone, and at no time.

A *lap* is a row of timers, of which each starts the next when it runs out, and touches no other timer.
The last leads back to the same state. A lap's *phase* is how many of them have run out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias, cast

from rpoo._support.errors import LimitError, ModelError, Span
from rpoo.graphs.search import reachable
from rpoo.ioco.lazy.automaton import AfterSet
from rpoo.ioco.lazy.timed import Change, Clock, TimedAutomaton
from rpoo.messages.message import LOCK, Label

MOST_SIDE_BY_SIDE = 6
_LONGEST_LAP, _MOST_STATES = 100, 2_000

Start: TypeAlias = tuple[Clock, Span]
Lap: TypeAlias = tuple[Start, ...]
"""The timers in the order in which they start. So the last is the one that runs in phase 0."""
Phases: TypeAlias = tuple[int, ...]


class Cycles(NamedTuple):
    """Laps that go on side by side. In whichever order their timers run out, the phases tell the state."""

    laps: tuple[Lap, ...]
    ways: dict[tuple[Phases, int], tuple[int, ...]]
    """The states through which one lap comes to its next phase."""
    outputs: set[Label]
    """Those that may come meanwhile, but need not."""

    def advanced(self, phases: Phases, lap: int) -> Phases:
        return (*phases[:lap], (phases[lap] + 1) % len(self.laps[lap]), *phases[lap + 1 :])

    def states_to(self, expiries: Sequence[int]) -> Iterator[int]:
        """A way to where so many expiries in each lap lead. It has each lap in full once at most."""
        phases = (0,) * len(self.laps)
        for lap, count in enumerate(expiries):
            length = len(self.laps[lap])
            for _ in range(min(count, length + count % length)):
                yield from self.ways[phases, lap]
                phases = self.advanced(phases, lap)


class _NoCycle(Exception):
    pass


def cycles_of(automaton: TimedAutomaton, state: int, clocks: tuple[Clock, ...]) -> Cycles:
    """With as many of these timers as can be had, the first first. Time must pass in all of the state."""
    answers = automaton.after_set(state).answers
    if (Cycles, clocks) not in answers:
        cycles = Cycles((), {}, set())
        for clock in clocks:
            # An error may lie where no run has the time to go. If one has, it will tell.
            with suppress(_NoCycle, ModelError, LimitError):
                cycles = _side_by_side(automaton, state, (*cycles.laps, _lap(automaton, state, clock)))
        answers[Cycles, clocks] = cycles
    return cast(Cycles, answers[Cycles, clocks])


def _lap(automaton: TimedAutomaton, first: int, clock: Clock) -> Lap:
    state, lap = first, list[Start]()
    while len(lap) < _LONGEST_LAP:
        start, (*_, state) = _restart(automaton, state, lap[-1][0] if lap else clock)
        lap.append(start)
        if start[0] == clock and automaton.after_set(state) is automaton.after_set(first):
            return tuple(lap)
    raise _NoCycle


def _restart(automaton: TimedAutomaton, state: int, clock: Clock) -> tuple[Start, tuple[int, ...]]:
    """The timer that an expiry starts, and the states up to the next in which time passes."""
    due = automaton.after_expiry(state, clock)
    if due is None or len(changes := automaton.changes(due)) != 1:
        raise _NoCycle
    [(change, changed)] = changes.items()
    quiet = automaton.while_waiting(changed)
    if change.stopped or len(change.started) != 1 or quiet is None:
        raise _NoCycle
    return change.started[0], (due, changed) if quiet == changed else (due, changed, quiet)


def _side_by_side(automaton: TimedAutomaton, first: int, laps: tuple[Lap, ...]) -> Cycles:
    """Tries every order, also those in which several timers run out at the same moment."""
    cycles, rests = Cycles(laps, {}, set()), dict[Phases, AfterSet]()

    def next_to(spot: tuple[int, Phases, frozenset[int]]) -> Iterator[tuple[int, Phases, frozenset[int]]]:
        state, phases, due = spot
        after_set, quiet = automaton.after_set(state), automaton.while_waiting(state)
        cycles.outputs.update(after_set.allowed.outputs.keys() - {LOCK})
        if after_set.outlook != automaton.after_set(first).outlook:
            raise _NoCycle
        if quiet == state and (due or rests.setdefault(phases, after_set) is not after_set):
            raise _NoCycle
        if quiet is not None:
            yield quiet, phases, due
        restarts = {Change(frozenset(), (laps[lap][phases[lap]],)): lap for lap in due}
        for change, target in automaton.changes(state).items():
            if (lap := restarts.get(change)) is None:
                raise _NoCycle
            yield target, cycles.advanced(phases, lap), due - {lap}
        for lap in sorted(set(range(len(laps))) - due):
            clock, _ = laps[lap][phases[lap] - 1]
            if quiet == state:
                _, cycles.ways[phases, lap] = _restart(automaton, state, clock)
            if (expired := automaton.after_expiry(state, clock)) is not None:
                yield expired, phases, due | {lap}

    for count, _ in enumerate(reachable([(first, (0,) * len(laps), frozenset[int]())], next_to)):
        if count > _MOST_STATES:
            raise _NoCycle
    return cycles
