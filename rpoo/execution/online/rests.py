"""A timed automaton as steering sees it. A *rest* is a state in which time can pass.

From a rest the tester sends an input or waits for an expiry, and the system's reaction leads to another.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple, Self, cast

from rpoo.graphs.search import reachable
from rpoo.ioco.lazy.automaton import AfterSet
from rpoo.ioco.lazy.cycles import MOST_SIDE_BY_SIDE, cycles_of
from rpoo.ioco.lazy.directed import is_unshown
from rpoo.ioco.lazy.timed import Clock, TimedAutomaton
from rpoo.ioco.suspension import Allowed
from rpoo.messages.message import LOCK, Label
from rpoo.semantics.open_choices import Knowledge

_LONGEST_REACTION, _LONGEST_ROUND = 500, 20
_MOST_STATES_FOR_A_PROOF = 20_000


class Expiry(str):
    """Steering takes it for an input, since the tester brings it about."""

    clock: Clock

    def __new__(cls, clock: Clock) -> Self:
        made = super().__new__(cls, f"due {clock} {clock.timer[1:]}")
        made.clock = clock
        return made


class Reaction(NamedTuple):
    """What may happen before the next rest."""

    rests: tuple[int, ...] = ()
    outputs: frozenset[Label] = frozenset()
    stopped: frozenset[Clock] = frozenset()
    started: frozenset[Clock] = frozenset()


class Rests:
    """It stands in for the automaton. Where a reaction has several rests, each is an output's target."""

    def __init__(self, automaton: TimedAutomaton) -> None:
        self._automaton = automaton

    def __getattr__(self, name: str) -> Any:
        return getattr(self._automaton, name)

    def after_set(self, state: int) -> AfterSet:
        whole = self._automaton.after_set(state)
        if Rests not in whole.answers:
            rests = self._reaction(state).rests
            if len(rests) == 1 and rests[0] != whole.state:
                return self.after_set(rests[0])
            ways: dict[Label, int] = {str(rest): rest for rest in rests}
            allowed = self._moves(whole) if rests == (whole.state,) else Allowed({}, ways)
            whole.answers[Rests] = AfterSet(
                whole.state, (), allowed, whole.outlook, whole.progress, whole.furthest, whole.is_input_due
            )
        return cast(AfterSet, whole.answers[Rests])

    def inputs_with(self, state: int, knowledge: Knowledge) -> Mapping[Label, int]:
        if self._reaction(state).rests != (state,):
            return {}
        return {**self._automaton.inputs_with(state, knowledge), **self.expiries(state)}

    def target(self, rest: int, move: Label) -> int | None:
        if isinstance(move, Expiry):
            return self._automaton.after_expiry(rest, move.clock)
        return self._automaton.after_input(rest, move)

    def reaction(self, rest: int, move: Label) -> Reaction:
        """It has no rests if the move is not possible."""
        return Reaction() if (target := self.target(rest, move)) is None else self._reaction(target)

    def going_round(self, state: int | None) -> set[Clock]:
        """The timers that only restart in silence, as far as the shortest tell."""
        automaton = self._automaton
        if state is None or automaton.while_waiting(state) != state:
            return set()
        laps = cycles_of(automaton, state, self._shortest(state)).laps
        return {lap[-1][0] for lap in laps} | self.idle(automaton.after_set(state).state)

    def idle(self, rest: int) -> set[Clock]:
        """The timers that go round where no test can see it, and those that they restart."""
        answers = self._automaton.after_set(rest).answers
        if Rests.idle not in answers:
            rounds = (each for each in self._shortest(rest) if self._is_unseen_round(rest, each))
            answers[Rests.idle] = {
                c for each in rounds for c in (each, *self.reaction(rest, Expiry(each)).started)
            }
        return cast(set[Clock], answers[Rests.idle])

    def is_refused(self, state: int) -> bool:
        return self._automaton.after_set(state).outlook == "refused"

    def never_accepts(self) -> bool:
        """Whether that is certain, also with the inputs that could be sent between two rests."""
        automaton = self._automaton

        def targets(state: int) -> Iterator[int]:
            if (after_set := automaton.after_set(state)).outlook == "open":
                inputs, outputs, _ = after_set.allowed
                steps = (inputs, outputs, automaton.changes(state), self.expiries(state))
                yield from chain.from_iterable(each.values() for each in steps)

        return all(
            count < _MOST_STATES_FOR_A_PROOF and automaton.after_set(state).outlook != "accepted"
            for count, state in enumerate(reachable([0], targets))
        )

    def expiries(self, state: int) -> dict[Label, int]:
        """In real time, idle timers run out during the other waits, and are worth none of their own."""
        automaton = self._automaton
        is_any_wanted = automaton.purpose or automaton.timing().is_virtual
        idle = set() if is_any_wanted else self.idle(automaton.after_set(state).state)
        moves = sorted(map(Expiry, automaton.clocks(state) - idle))
        return {each: to for each in moves if (to := automaton.after_expiry(state, each.clock)) is not None}

    def _is_unseen_round(self, rest: int, first: Clock) -> bool:
        """Whether its expiry leads back here in silence: at once, or by places that no message depends on."""
        if (reaction := self.reaction(rest, Expiry(first))).rests == (rest,):
            return not reaction.outputs

        def next_to(spot: tuple[int, Clock]) -> Iterator[tuple[int, Clock]]:
            rests, outputs, _, started = self.reaction(spot[0], Expiry(spot[1]))
            if len(rests) == 1 and not (outputs or self._bears_on_messages(spot[1])):
                yield from ((rests[0], each) for each in sorted(started, key=Expiry))

        later = islice(reachable(next_to((rest, first)), next_to), _LONGEST_ROUND)
        return any(state == rest for state, _ in later)

    def _bears_on_messages(self, clock: Clock) -> bool:
        model = self._automaton.specification.model
        assert model
        speaking = (each for each in model.classes[clock.slot.owner.class_name].transitions if each.actions)
        places = ([arc.place for arc in t.takes] + [arc.place for arc in t.empties] for t in speaking)
        return any(clock.slot.name in each for each in places)

    def _shortest(self, state: int) -> tuple[Clock, ...]:
        clocks = sorted(self._automaton.clocks(state), key=lambda each: (each.timer.latest, Expiry(each)))
        return tuple(clocks[:MOST_SIDE_BY_SIDE])

    def _moves(self, rest: AfterSet) -> Allowed:
        """The inputs stay unlisted until steering asks for all of them."""
        inputs, outputs, _ = rest.allowed
        shown = {label: target for label, target in outputs.items() if not is_unshown(label)}
        return Allowed(ChainMap(self.expiries(rest.state), cast("dict[Label, int]", inputs)), shown)

    def _reaction(self, start: int) -> Reaction:
        automaton = self._automaton
        if known := automaton.after_set(start).answers.get(Reaction):
            return cast(Reaction, known)
        rests: dict[int, None] = {}
        outputs: set[Label] = set()
        stopped: set[Clock] = set()
        started: set[Clock] = set()

        def targets(state: int) -> Iterator[int]:
            after_set = automaton.after_set(state)
            if after_set.outlook != "open" or automaton.while_waiting(state) == state:
                rests[after_set.state] = None
                return
            for change, target in automaton.changes(state).items():
                stopped.update(change.stopped)
                started.update(clock for clock, _ in change.started)
                yield target
            for label, target in after_set.allowed.outputs.items():
                if not is_unshown(label):
                    outputs.add(label)
                    yield target

        for _ in islice(reachable([start], targets), _LONGEST_REACTION):
            pass
        found = Reaction(tuple(rests), frozenset(outputs - {LOCK}), frozenset(stopped), frozenset(started))
        automaton.after_set(start).answers[Reaction] = found
        return found
