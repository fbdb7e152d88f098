"""Runs that show whether a timer is early, late, lost, not restarted or not cancelled.

Covering edges would not: these faults need an input at the right moment. A *probe* is an input whose answer
tells whether a timer has run out, as GET does for a key that expires in silence.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from rpoo._support.errors import Span
from rpoo.execution.monitor.timed_readings import RunningTimer
from rpoo.execution.online.offers import Kept, Offers
from rpoo.execution.online.rests import Expiry, Rests
from rpoo.execution.online.timed_moves import SLACK, Moves, Play
from rpoo.ioco.lazy.directed import choices_of
from rpoo.language.values import Record, Ref, Value
from rpoo.messages.message import Label, Message

_MOST_TIMERS, _MOST_INPUTS = 4, 24
"""How many are looked at for one experiment."""
_DRAWS_FOR_A_PROBE = 3
_PROBES_AT_A_TIME = 2
_CHANCE_OF_A_REPEAT = 0.25


class Experiment(NamedTuple):
    timer: RunningTimer
    stop: Label | None = None
    """The input that cancels or restarts it. With none, it runs out."""
    revives: bool = False
    """Whether a further input then brings back what the old timer would take away."""

    @property
    def kind(self) -> tuple[Span, Label | None, bool]:
        name = self.stop.name if isinstance(self.stop, Message) else self.stop
        return self.timer.span, name, self.revives


class Experimenter:
    """It does each kind of experiment as soon as it can, and again now and then, the rarest first."""

    def __init__(self, rests: Rests, offers: Offers, chance: random.Random) -> None:
        self._rests, self._offers, self._chance = rests, offers, chance
        self._variables = list(dict.fromkeys(each.name for each in choices_of(rests.specification.model)))
        self._done: Counter[Hashable] = Counter()

    def choose(self, rest: int, timers: Sequence[RunningTimer]) -> Experiment | None:
        if not (possible := list(self._possible(rest, timers))):
            return None
        best = min(possible, key=lambda each: (self._done[each.kind], each.timer.due_by))
        done = self._done[best.kind]
        # One that is possible nearly everywhere must leave time for the others.
        chance = _CHANCE_OF_A_REPEAT / (1 + done - min(self._done.values(), default=0)) if done else 1
        return best if self._chance.random() < chance else None

    def run(self, moves: Moves, rest: int, experiment: Experiment) -> Play[None]:
        timer, stop, revives = experiment
        is_first = not self._done[experiment.kind]
        self._done[experiment.kind] += 1
        probes = self._probes(rest, timer)
        if stop is None:
            yield from self._run_out(moves, timer, probes)
            return
        # The later it is stopped, the further a new deadline lies from the old one.
        now, latest = (
            moves.monitor.now,
            timer.not_before - moves.margin - SLACK * (not moves.timing.is_virtual),
        )
        share = 1 if is_first else self._chance.choice((1, 1, Decimal("0.5"), Decimal("0.1")))
        yield from moves.wait_until(now + (latest - now) * share, timer)
        if not (moves.is_running(timer) and (yield from moves.send(stop, alone=True))):
            return
        if revives and (reviver := self._reviver((yield from moves.rest()), timer, probes)):
            yield from moves.send(reviver, alone=True)
        rest = yield from moves.rest()
        for new in (each for each in moves.timers if each.name == timer.name):
            if new.not_before - moves.margin <= moves.just_after(timer):
                yield from self._up_to(moves, new, self._probes(rest, new), last_chance=True)
        if moves.affords(moves.just_after(timer)):
            yield from moves.wait_until(moves.just_after(timer))
            yield from self._probe(moves, probes)
        for new in (each for each in moves.timers if each.name == timer.name):
            if not is_first and self._chance.random() < _CHANCE_OF_A_REPEAT:
                yield from self._run_out(moves, new, self._probes((yield from moves.rest()), new))

    def inputs(self, rest: int, timer: RunningTimer, draws: int = 1) -> list[Label]:
        """Some of each name, in a random order. Unless the model is small, each kind gets so many draws."""
        return self._listed(rest) or [each for _ in range(draws) for each in self._drawn(rest, timer)]

    def _run_out(self, moves: Moves, timer: RunningTimer, probes: list[Label]) -> Play[None]:
        if moves.affords(moves.just_after(timer)):
            yield from self._up_to(moves, timer, probes)
            yield from moves.wait_out(timer)
            yield from self._probe(moves, probes)

    def _up_to(
        self, moves: Moves, timer: RunningTimer, probes: list[Label], *, last_chance: bool = False
    ) -> Play[None]:
        """Probes just before the timer may be due. That leaves it running, unless it is the `last_chance`.

        In real time it goes nearer than the latency too, since a quick answer bounds when it was given.
        """
        for margin in (moves.margin,) if moves.timing.is_virtual else (moves.margin + SLACK, SLACK):
            moment = timer.not_before - margin
            if moves.monitor.now <= moment and moves.affords(moment):
                yield from moves.wait_until(moment, timer)
                rest = yield from moves.rest()
                gentle = [each for each in probes if not self._stops(rest, each, timer)]
                yield from self._probe(moves, gentle or (probes if last_chance else []))

    def _probe(self, moves: Moves, probes: list[Label]) -> Play[None]:
        sent = 0
        for probe in probes:
            rest = yield from moves.rest()
            if (
                sent < _PROBES_AT_A_TIME
                and self._rests.reaction(rest, probe).rests
                and moves.is_safe(rest, probe)
            ):
                sent += yield from moves.send(probe, alone=True)

    def _possible(self, rest: int, timers: Sequence[RunningTimer]) -> Iterator[Experiment]:
        some = self._chance.sample(timers, min(len(timers), _MOST_TIMERS))
        listed = self._listed(rest) if some else None
        for timer in some:
            yield Experiment(timer)
            # Draws are for one timer, and dearer than a list that the state remembers.
            for label in listed or (self.inputs(rest, timer) if timer is some[0] else ()):
                if self._stops(rest, label, timer):
                    yield Experiment(timer, label)
                    if not self._starts(rest, label, timer):
                        yield Experiment(timer, label, revives=True)

    def _probes(self, rest: int, timer: RunningTimer) -> list[Label]:
        """First those that tell by what they get, and change nothing."""
        reaction = self._rests.reaction
        expired = reaction(rest, Expiry(timer.clock)).rests[:1]
        found = [
            label
            for after in expired
            for label in dict.fromkeys(
                each for state in (rest, after) for each in self.inputs(state, timer, _DRAWS_FOR_A_PROBE)
            )
            if reaction(rest, label).outputs != reaction(after, label).outputs
        ]
        return sorted(found, key=lambda label: reaction(rest, label).rests != (rest,))

    def _reviver(self, rest: int, timer: RunningTimer, probes: list[Label]) -> Label | None:
        """An input that starts such a timer again, or changes the answer to a probe."""
        reaction = self._rests.reaction

        def answers(state: int) -> list[frozenset[Label]]:
            return [reaction(state, each).outputs for each in probes[:_PROBES_AT_A_TIME]]

        def revives(label: Label) -> bool:
            is_changed = any(answers(after) != answers(rest) for after in reaction(rest, label).rests[:1])
            return is_changed or self._starts(rest, label, timer)

        return next(filter(revives, self.inputs(rest, timer, _DRAWS_FOR_A_PROBE)), None)

    def _drawn(self, rest: int, timer: RunningTimer) -> Iterator[Label]:
        """One of each kind. An input that bears on a timer mostly has the values of its token."""
        menu, chance = self._offers.menu(rest), self._chance
        values = list(_parts(timer.clock.timer.token))
        names = {each.name for each in (timer.clock.slot.owner, *values) if isinstance(each, Ref)}
        for kind in chance.sample(list(menu.senders), min(len(menu.senders), _MOST_INPUTS)):
            senders = list(menu.senders[kind])
            sender = chance.choice([each for each in senders if each in names] or senders)
            kept = Kept({name: chance.choice(values) for name in self._variables if values})
            if drawn := self._offers.input(menu, kind, sender, lambda _: True, kept):
                yield drawn.label

    def _listed(self, rest: int) -> list[Label] | None:
        if not self._offers.is_small(rest):
            return None
        inputs = list(self._rests.allowed(rest).inputs)
        return _by_turns(self._chance.sample(inputs, len(inputs)))[:_MOST_INPUTS]

    def _stops(self, rest: int, label: Label, timer: RunningTimer) -> bool:
        return timer.clock in self._rests.reaction(rest, label).stopped

    def _starts(self, rest: int, label: Label, timer: RunningTimer) -> bool:
        return any(
            clock.slot.place == timer.clock.slot.place for clock in self._rests.reaction(rest, label).started
        )


def _parts(token: Value) -> Iterator[Value]:
    if isinstance(token, Record):
        token = tuple(value for _, value in token.fields)
    if type(token) is tuple:
        yield from (part for each in token for part in _parts(each))
    else:
        yield token


def _by_turns(labels: Iterable[Label]) -> list[Label]:
    """The first of each name, then the second of each, and so on."""
    seen: Counter[str] = Counter()

    def turn(label: Label) -> int:
        seen[name := label.name if isinstance(label, Message) else ""] += 1
        return seen[name]

    return sorted(labels, key=turn)
