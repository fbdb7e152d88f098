"""Why a purpose cannot reach acceptance: the step that no run meets, or the refusal that hides in each.

It says only what a run shows, or a search that came to its end. The searches have a budget.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import NamedTuple

from rpoo._support.errors import LimitError, NoTestError, RpooError
from rpoo._support.progress import held_back, progress
from rpoo._support.wording import counted, printable
from rpoo.graphs.search import BestFirst
from rpoo.ioco.lazy.graph import Node, Step
from rpoo.ioco.lazy.view import LazyView, Successor
from rpoo.messages.message import Label
from rpoo.purposes.purpose import NEVER_ACCEPTS, WORTH_OF_PROGRESS, Event, Part, Purpose
from rpoo.specification.kinds import Specification, State

BUDGET = 300_000
"""For one search, in weights of states (see `Node.weight`): some 20,000 events of a small model."""
_EVENTS_PER_STATE = 4
"""So many events cost about as much as the weight of their source."""
_SHOWN_EVENTS = 40
_WIDTH = 300
_UNMET = "is the first step that no run meets"


class NeverAccepts(NoTestError):
    """`reached` has the purpose's states that runs reach, if all are known and none accepts.

    `effort` is the weight of the states that it took to find that there is no test.
    """

    def __init__(self, how: str = "", reached: Collection[int] = (), effort: int = 0) -> None:
        super().__init__(f"no test: {NEVER_ACCEPTS}{how}")
        self.reached, self.effort = reached, effort


@contextmanager
def explaining(specification: Specification, purpose: Purpose | None) -> Iterator[None]:
    """Adds the cause to a `NeverAccepts` from this block."""
    try:
        yield
    except NeverAccepts as error:
        assert purpose
        progress("there is no test; looking for the cause")
        with held_back():  # The block has given the same warnings.
            lines = list(_Explainer(specification, purpose).lines(error.reached, error.effort))
        raise NoTestError("\n".join([str(error), *lines])) from None


class _Place(NamedTuple):
    node: Node[State]
    at: int
    """The purpose's state."""
    seen: int = 0
    """How many labels of a given trace lead there."""


class _Move(NamedTuple):
    step: Step[State]
    avoids: Sequence[Part]
    """Those that would refuse it."""
    at: int


class _Found(NamedTuple):
    run: list[_Move] | None
    reached: set[int]
    """The purpose's states; empty unless the search came to its end."""


class _BudgetedView(LazyView):
    limit = 0

    def _events(self, node: Node[State], state: State) -> Iterator[Successor]:
        for event in super()._events(node, state):
            self.weight += node.weight // _EVENTS_PER_STATE
            if self.weight > self.limit:
                raise LimitError("too much work")
            yield event


class _Explainer:
    def __init__(self, specification: Specification, purpose: Purpose) -> None:
        self._specification, self._purpose = specification, purpose
        self._view = _BudgetedView(specification, purpose, exact_names=True)
        self._move = cache(lambda at, event: purpose.move_past_avoids(at, purpose.reading(event)))

    def lines(self, reached: Collection[int], effort: int) -> Iterator[str]:
        if reached:
            yield from self._unmet(reached)
            return
        self._grant(BUDGET + _EVENTS_PER_STATE * effort)
        accepted, reached = self._search(lambda place: place.at in self._purpose.accepting)
        if reached:
            yield from self._unmet(reached)
        # A refusal before the first message is a cause by itself, whatever else may be.
        refusal = list(self._hidden_refusal(accepted or []))
        yield from refusal
        if accepted and not refusal:
            yield _shown("This run would be accepted:", accepted)
        elif not (reached or refusal):
            yield "A short search did not find the cause. With fewer avoids or steps, it may show."

    def _unmet(self, reached: Collection[int]) -> Iterator[str]:
        goals = self._purpose.next_steps(reached)
        if not goals:
            yield "No edges lead from its initial state to an accepting one."
            return
        first = _said(next(iter(goals.values())), _UNMET)
        if not self._purpose.may_have_avoided(reached):
            yield first
            return
        self._grant(BUDGET)

        def is_goal(place: _Place) -> bool:
            return self._purpose.progress(place.at) in goals

        run, is_whole = self._search(is_goal, lambda _: True)
        if run is None:
            yield first
            yield f"{'There is' if is_whole else 'A short search found'} none even with nothing avoided."
            return
        for avoid in _avoids(run):
            if rest := _avoids(run).keys() - {avoid}:
                run = self._search(is_goal, rest.__contains__).run or run
        yield _said(goals[self._purpose.progress(run[-1].at)], _UNMET)
        avoids = _avoids(run)
        for avoid, event in avoids.items():
            yield _said(
                avoid, f"blocks it: it refuses `{printable(event, _WIDTH)}`{self._if_internal(event)}"
            )
        yield _shown(f"Without {'that' if len(avoids) == 1 else 'those'}, this run would meet it:", run)

    def _hidden_refusal(self, accepted: list[_Move]) -> Iterator[str]:
        """A refused run of which the tester sees the same as of the accepted one, or of its beginning."""
        trace = [move.step.label for move in accepted if move.step.label is not None]
        self._grant(BUDGET)
        if run := self._search(lambda place: place.at in self._purpose.refusing, trace=trace).run:
            for avoid, event in islice(_avoids(run).items(), 1):  # None, if the last assignment lapsed.
                yield _said(avoid, f"refuses `{printable(event, _WIDTH)}`{self._if_internal(event)}")
            if any(move.step.label is not None for move in run):
                yield _shown("This run would be accepted:", accepted)
                yield _shown("But on the way the tester cannot tell it from this one, which is refused:", run)
            else:
                yield _shown("That may happen before the first message, in this run:", run)

    def _if_internal(self, event: Event) -> str:
        if any(
            message.label is not None for run in self._specification.view_of(event).runs for message in run
        ):
            return ""
        return ". That event is internal, so the tester can neither see it nor prevent it"

    def _grant(self, budget: int) -> None:
        self._view.limit = self._view.weight + budget

    def _search(
        self,
        is_goal: Callable[[_Place], bool],
        is_dropped: Callable[[Part], bool] = lambda _: False,
        trace: Sequence[Label] | None = None,
    ) -> _Found:
        """A short run to a goal, if some avoids are dropped. With a `trace`, it shows a beginning of that."""
        view, purpose, is_whole = self._view, self._purpose, True

        def moves(place: _Place) -> Iterator[tuple[_Move, _Place]]:
            nonlocal is_whole
            if place.at in purpose.accepting or place.at in purpose.refusing:
                return
            try:
                steps = view.steps(place.node)
            except RpooError:  # The budget is spent, or the model has an error where no test goes.
                steps, is_whole = [], False
            view.weight += len(steps)
            for step in steps:
                seen = place.seen + (trace is not None and step.label is not None)
                if trace is None or seen == place.seen or step.label in trace[place.seen : seen]:
                    at, avoids = (place.at, []) if step.event is None else self._move(place.at, step.event)
                    if step.event is not None:
                        if not all(map(is_dropped, avoids)):
                            at = purpose.step(place.at, step.event)
                            # An avoid with variables may leave other assignments, with which the run goes on.
                            avoids = avoids if at in purpose.refusing else []
                        at = purpose.settle_in(at, step.target.key)
                    yield _Move(step, avoids, at), _Place(step.target, at, seen)

        def weigh(_: _Place, move: _Move) -> tuple[float, float]:
            return move.step.event is not None, -WORTH_OF_PROGRESS * purpose.progress(move.at)

        start = view.node(view.start)
        search = BestFirst([_Place(start, purpose.settle_in(0, start.key))], moves, weigh)
        reached = set()
        for place in search:
            if is_goal(place):
                return _Found(search.labels(place), set())
            if view.weight > view.limit:
                return _Found(None, set())
            reached.add(place.at)
        return _Found(None, reached if is_whole else set())


def _avoids(run: Iterable[_Move]) -> dict[Part, Event]:
    """Those that would refuse the run, each with the first event at which it does."""
    found: dict[Part, Event] = {}
    for step, avoids, _ in run:
        for avoid in avoids:
            assert step.event is not None
            found.setdefault(avoid, step.event)
    return found


def _said(part: Part, predicate: str) -> str:
    place = f"{part.span.file}:{part.span.line}: " if part.span else ""
    return f"{place}`{printable(part.text, _WIDTH)}` {predicate}."


def _shown(heading: str, run: Iterable[_Move]) -> str:
    events = [printable(move.step.event, _WIDTH) for move in run if move.step.event is not None]
    if (earlier := len(events) - _SHOWN_EVENTS) > 0:
        events[:earlier] = [f"// {counted(earlier, 'earlier event')}"]
    return "\n    ".join([heading, *events])
