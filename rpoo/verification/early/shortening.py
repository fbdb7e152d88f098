"""A shorter path to the same goal. It need not be the shortest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpoo._support.errors import LimitError, ModelError
from rpoo._support.progress import progress
from rpoo.graphs.search import BreadthFirst
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Event
from rpoo.verification.early.conditions import Moment
from rpoo.verification.early.goals import Goal
from rpoo.verification.early.stepping import Stepper

_WORK_FOR_CUTS = 100_000
_WORK_FOR_SHORTCUTS = 5_000


def shortened(stepper: Stepper, goal: Goal, events: Sequence[Event]) -> tuple[list[Event], Configuration]:
    """With the configuration that it ends in."""
    path = _Path(stepper, goal, events)
    path.take_shortcuts()
    most_work = stepper.work + _WORK_FOR_CUTS
    while path.cut(most_work):
        path.take_shortcuts()
    return path.events, path.moments[-1].configuration


class _Path:
    def __init__(self, stepper: Stepper, goal: Goal, events: Sequence[Event]) -> None:
        self._stepper = stepper
        self._goal = goal
        self.moments = [Moment(stepper, stepper.start, None)]
        for event in events:
            self.moments.append(Moment(stepper, self.moments[-1].configuration.after(event.effect), event))

    @property
    def events(self) -> list[Event]:
        return [moment.last for moment in self.moments if moment.last]

    def take_shortcuts(self) -> None:
        """Leaves out loops, and for a while looks for single events that lead further along."""
        stepper, most_work = self._stepper, self._stepper.work + _WORK_FOR_SHORTCUTS
        body, end = self.moments[:-1], self.moments[-1]  # The last event may be what the goal asks for.
        if not body:
            return
        following = {each.configuration: then for each, then in zip(body, self.moments[1:], strict=True)}

        def steps(source: Configuration) -> Iterator[tuple[Moment, Configuration]]:
            yield following[source], following[source].configuration
            with suppress(ModelError, LimitError):
                for event in stepper.events(source) if stepper.work < most_work else ():
                    stepper.read_all(target := stepper.after(source, event))
                    yield Moment(stepper, target, event), target

        search = BreadthFirst(
            [stepper.start], lambda at: (step for step in steps(at) if step[1] in following)
        )
        last = next(each for each in search if each == body[-1].configuration)
        self.moments = [body[0], *search.labels(last), end]

    def cut(self, most_work: float) -> bool:
        """Tries without all events of one object, and without ever shorter stretches. Tells if one went."""
        before = len(self.moments)
        for cut in self._cuts():
            if self._stepper.work > most_work:
                return False
            progress(f"shortening a scenario of {len(self.moments) - 1:,} events")
            while self._improves(cut) and isinstance(cut, range) and self._stepper.work < most_work:
                pass
        return len(self.moments) < before

    def _cuts(self) -> Iterator[Sequence[int]]:
        for actor in dict.fromkeys(event.label.actions[0].actor for event in self.events):
            places = [at for at, event in enumerate(self.events, 1) if event.label.actions[0].actor is actor]
            if len(places) > 1:
                yield places
        width = len(self.moments) - 1
        while width:
            start = 1
            while start < len(self.moments):
                yield range(start, start + width)
                start += width
            width //= 2

    def _improves(self, cut: Sequence[int]) -> bool:
        """The events that the cut makes impossible go too."""
        if cut[0] >= len(self.moments):
            return False
        stepper, gone, moments = self._stepper, set(cut), self.moments[: cut[0]]
        with suppress(ModelError, LimitError):
            for at, old in enumerate(self.events[cut[0] :], cut[0] + 1):
                source = moments[-1].configuration
                if at not in gone and (event := stepper.like(old, source)):
                    moments.append(Moment(stepper, stepper.after(source, event), event))
            if not self._goal.distance(moments[-1]):
                self.moments = moments
                return True
        return False
