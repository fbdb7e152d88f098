"""Runs that go deep, and store no states. They can reach a goal, but never show that it is out of reach.

Fixed random priorities drive a model to extremes that even chances never reach: see Burckhardt, Kothari,
Musuvathi and Nagarakatte, "A randomized scheduler with probabilistic guarantees of finding bugs" (2010).
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, islice, starmap
from random import Random
from typing import Literal

from rpoo._support.errors import LimitError
from rpoo.language.model import Model, Receive, Transition
from rpoo.semantics.events import Event
from rpoo.semantics.symmetry import Fingerprints
from rpoo.verification.early.conditions import Moment
from rpoo.verification.early.goals import Finding, Goal
from rpoo.verification.early.stepping import Stepper

Style = Literal["by transition", "by object", "directed"]
Rank = Callable[[Event], float]
"""Events are tried from the lowest."""
_Option = tuple[Event, Moment, int]

_LEAST_STEPS = 100
_MOST_STEPS = 100_000
_COMPARED = 8
"""How many next states a directed run chooses from."""


class Runs:
    """`goals` are those that are still open. The caller takes out the others."""

    def __init__(self, stepper: Stepper, goals: list[Goal], style: Style) -> None:
        self.stepper = stepper
        self._goals = goals
        self._chance = Random(0)
        self._steps = self._all(style)

    def step(self) -> Finding | None:
        return next(self._steps)

    def _all(self, style: Style) -> Iterator[Finding | None]:
        kinds = _starting_kinds(self.stepper.model)
        shortest = _LEAST_STEPS + len(self.stepper.start.bags) // 4
        for turn in count():
            # Every second run is twice as long, every fourth four times, and so on.
            steps = min(shortest * (turn & -turn or 1), _MOST_STEPS)
            if style == "directed":
                aim = self._chance.choice(self._goals)
                yield from self._run(steps, self._towards(aim), aim)
            elif style == "by transition":
                # At first each gets the highest priority once.
                yield from self._run(steps, self._by(_kind_of, kinds[turn : turn + 1]))
            else:
                yield from self._run(steps, self._by(_starter))
                yield from self._run(steps, lambda event: self._chance.random())

    def _by(self, feature: Callable[[Event], Hashable], first: Sequence[Hashable] = ()) -> Rank:
        """A random priority for each value of the feature."""
        chance = self._chance
        priorities = defaultdict(chance.random, dict.fromkeys(first, -1.0))
        return lambda event: priorities[feature(event)] + chance.random() / 1000

    def _towards(self, goal: Goal) -> Rank:
        return lambda event: self._chance.random() - goal.observer.sees(event) / 2

    def _run(self, steps: int, rank: Rank, aim: Goal | None = None) -> Iterator[Finding | None]:
        """It never comes back to a state."""
        path: list[Event] = []
        moment = Moment(self.stepper, self.stepper.start, None)
        fingerprints = Fingerprints(up_to_names=False)
        seen = {hash(fingerprints.of(moment.configuration))}

        def new(event: Event) -> _Option | None:
            target = self.stepper.after(moment.configuration, event)
            mark = hash(self.stepper.fingerprint(fingerprints, target))  # Its own hash takes -1 for -2.
            return None if mark in seen else (event, Moment(self.stepper, target, event), mark)

        with suppress(LimitError), self.stepper.tracing(lambda: path):
            for _ in range(steps):
                for goal in [goal for goal in self._goals if not goal.distance(moment)]:
                    yield Finding(goal, tuple(path))
                yield None
                events = sorted(self.stepper.events(moment.configuration), key=rank)
                self.stepper.work += len(events) / 20
                if not (options := list(islice(filter(None, map(new, events)), _COMPARED if aim else 1))):
                    break
                event, moment, mark = _nearest(options, aim, path) if aim else options[0]
                path.append(event)
                seen.add(mark)
        self.stepper.work += 1
        yield None


def _nearest(options: list[_Option], aim: Goal, path: list[Event]) -> _Option:
    def distance(option: _Option) -> int:
        path.append(option[0])  # A model error there needs it in its trace.
        found = aim.distance(option[1])
        path.pop()
        return found

    return min(options, key=distance)


def _starting_kinds(model: Model) -> list[Hashable]:
    """Those of the transitions that wait for no message."""
    pairs = ((cls.name, each) for cls in model.classes.values() for each in cls.transitions)
    free = (pair for pair in pairs if not any(isinstance(action, Receive) for action in pair[1].actions))
    return list(dict.fromkeys(starmap(_kind, free)))


def _kind_of(event: Event) -> Hashable:
    if not event.transitions:
        return event.label.actions[0].kind
    starter, transition = event.transitions[0]
    return _kind(starter.class_name, transition)


def _kind(class_name: str, transition: Transition) -> Hashable:
    return class_name, _without_indices(transition.name)


@cache
def _without_indices(name: str) -> str:
    """A plain net has a numbered copy of a transition for each process."""
    return re.sub(r"[_-][\d_-]*$", "", name)


def _starter(event: Event) -> Hashable:
    return event.label.actions[0].actor
