"""Purposes with variables: one sequence of steps for every assignment, all followed at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from rpoo._support.errors import LimitError
from rpoo._support.grouping import grouped
from rpoo.language.values import Value, sort_key
from rpoo.purposes import variables
from rpoo.purposes.candidates import (
    FEWER,
    Candidate,
    Instance,
    NameInUse,
    assignment_for,
    matches_of,
    name_in_use,
    require_few,
    solutions,
)
from rpoo.purposes.conditions import Fact
from rpoo.purposes.purpose import Doubt, Event, Part, Reading
from rpoo.purposes.sequence import EventPattern, Step, StepSequence, avoid_part
from rpoo.purposes.variables import Assignment
from rpoo.semantics.configuration import Slot, mentions

MAX_KEPT = 5_000_000
"""Assignments in all states together."""

_ACCEPTING, _REFUSING = 1, 2
_CACHED = 2**16


def purpose_of(steps: Sequence[Step], *, creates: bool) -> StepSequence:
    """For a model that `creates` objects, or not."""
    is_plain = not any(variables.of_step(step) or variables.guards_of(step) for step in steps)
    return StepSequence(steps) if is_plain else Assignments(steps, creates=creates)


class Assignments(StepSequence):
    """A state is a set of candidates. States get their numbers as they are met."""

    def __init__(self, steps: Sequence[Step], *, creates: bool = True) -> None:
        super().__init__(steps)
        self.accepting, self.refusing = frozenset([_ACCEPTING]), frozenset([_REFUSING])
        start = frozenset([Candidate(0)])
        self._candidates = [start, frozenset([Candidate(len(steps))]), frozenset()]
        self._numbers = {each: state for state, each in enumerate(self._candidates)}
        self._progress = [0, len(steps), len(steps) + 1]
        self._kept = 0
        self._move, self._advance = lru_cache(_CACHED)(self._moved), lru_cache(_CACHED)(self._advanced)
        self._instances: dict[tuple[Fact, Assignment], Instance] = {}
        self._in_steps: set[str] = set().union(*map(variables.of_step, steps))
        # For each step: the variables that matter from it on, and those that a run must still show.
        self._used = _from_each_on(map(_used_by, steps))
        self._needed = _from_each_on(map(variables.surely_matched, steps))
        grows = (n for n in range(1, len(steps)) if not {*steps[n].avoided} <= {*steps[n - 1].avoided})
        self._last_new_avoid = max(grows, default=0)
        """From this step on, to be further is never worse."""
        # Any other avoid leaves the assignments of values that no event has had yet.
        avoided = {event for step in steps for event in step.avoided}
        for_all = {event for event in avoided if self._in_steps.isdisjoint(variables.of_event(event))}
        self._can_refuse = bool(for_all)
        # Only where such an avoid ends can all the assignments that are left depend on some objects' names.
        if creates and any(for_all & {*a.avoided} - {*b.avoided} for a, b in pairwise(steps)):
            self.facts = [*self.facts, name_in_use(None)]
        self._count_states()

    def read(self, event: Event) -> Reading:
        reading = super().read(event)
        actions = zip(() if isinstance(event, str) else event.actions, reading.actions, strict=True)
        return reading._replace(told=tuple(a if tests or a.kind == "new" else None for a, tests in actions))

    def ignores(self, event: Event) -> bool:
        return _is_blank(self.read(event))

    def move(self, state: int, reading: Reading) -> int:
        return state if _is_blank(reading) else self._move(state, reading)

    def move_past_avoids(self, state: int, reading: Reading) -> tuple[int, list[Part]]:
        met: set[EventPattern] = set()
        target = self._moved(state, reading, met)
        return target, [avoid_part(event) for event in self._events if event in met]

    def instances(self, slot: Slot, item: Value) -> Iterator[Fact]:
        """What holds while this slot has this item. `advance` takes these in place of `facts`."""
        for fact in self.facts:
            if isinstance(fact, NameInUse):
                yield from (name_in_use(ref) for ref in mentions(slot, item) if ref.created)
            elif (found := assignment_for(fact, slot, item)) is not None:
                if (fact, found) not in self._instances:
                    self._instances[fact, found] = Instance(fact.kind, fact.owner, of=fact, assignment=found)
                yield self._instances[fact, found]

    def settle(self, state: int, facts: Iterable[tuple[Slot, Value, int]]) -> int:
        return self.advance(state, [each for slot, item, _ in facts for each in self.instances(slot, item)])

    def advance(self, state: int, holding: Collection[Fact]) -> int:
        return self._advance(state, frozenset(holding)) if self.facts else state

    def progress(self, state: int) -> int:
        return self._progress[state]

    def next_steps(self, reached: Collection[int]) -> dict[int, Part]:
        return super().next_steps([self.progress(state) for state in reached])

    def named_values(self, state: int) -> Iterator[Value]:
        """First those of the variables that the next step needs."""
        step = self.progress(state)
        needed = variables.of_step(self.steps[step]) if step < len(self.steps) else set()
        furthest = (each.values for each in self._candidates[state] if each.step == step)
        yield from sorted({value for each in furthest for _, value in _only(each, needed)}, key=sort_key)
        yield from super().named_values(step)

    def may_have_avoided(self, reached: Collection[int]) -> bool:
        return any(step.avoided for step in self.steps)

    def doubts(self, readings: Collection[Reading], holdings: Sequence[Collection[Fact]]) -> Iterator[Doubt]:
        """Those that hold for any values."""
        held = [{each.of for each in holding if isinstance(each, Instance)} for holding in holdings]
        return super().doubts(readings, held)

    def _is_plain(self, part: EventPattern | Step) -> bool:
        return not (
            part.when or (variables.of_step(part) if isinstance(part, Step) else variables.of_event(part))
        )

    def _moved(self, state: int, reading: Reading, met: set[EventPattern] | None = None) -> int:
        """With `met`, the avoids are only noted there."""
        candidates: Iterable[Candidate] = self._candidates[state]
        # No event can name an object between the one that frees its name and the one that gives it again.
        for action in reading.told:
            if action and action.kind == "new":
                candidates = [
                    left for each in candidates if (left := each.lapsed(action.other, self._needed))
                ]
        waiting: list[Candidate] = []
        due = {(each, 0) for each in candidates}
        while due:
            candidate, spent = due.pop()
            is_over = candidate.step == len(self.steps) or (spent and spent == len(reading.actions))
            if is_over or (spent and self.steps[candidate.step].later):
                waiting.append(candidate)
            elif left := self._not_avoided(candidate, reading, spent, met):
                events = self.steps[left.step].events
                matches = [each for event in events for each in matches_of(event, left, reading, spent)]
                for end, found in sorted(grouped(matches).items()):
                    if left:
                        gone, left = self._split(left, found)
                        due.update((each, end) for each in gone)
                waiting += [left] if left else []
            require_few(len(due))
        return self._number(waiting)

    def _not_avoided(
        self, candidate: Candidate, reading: Reading, spent: int, met: set[EventPattern] | None
    ) -> Candidate | None:
        avoided = self.steps[candidate.step].avoided
        matches = [(e, found) for e in avoided for _, found in matches_of(e, candidate, reading, spent)]
        if met is not None:
            met.update(event for event, _ in matches)
            return candidate
        return candidate.barring(_only(found, self._in_steps) for _, found in matches)

    def _advanced(self, state: int, holding: Collection[Fact]) -> int:
        waiting: list[Candidate] = []
        due = set(self._candidates[state])
        while due:
            left: Candidate | None = due.pop()
            assert left
            if left.step < len(self.steps) and (step := self.steps[left.step]).condition:
                found = filter(left.has, solutions(step.condition, left.values, holding))
                gone, left = self._split(left, [e for e in found if not step.when or step.when.holds(e)])
                due.update(gone)
            waiting += [left] if left else []
            require_few(len(due))
        if name_in_use(None) in self.facts:
            in_use = {each.ref for each in holding if isinstance(each, NameInUse)}
            if not any(each.can_go_on(in_use, self._needed) for each in waiting):
                return _REFUSING
        return self._number(waiting)

    def _next(self, candidate: Candidate) -> Candidate:
        """It forgets the variables that matter no more."""
        used = self._used[candidate.step + 1]
        barred = frozenset(each for each in candidate.barred if _only(each, used) == each)
        return Candidate(candidate.step + 1, _only(candidate.values, used), barred)

    def _split(
        self, candidate: Candidate, matches: Sequence[Assignment]
    ) -> tuple[list[Candidate], Candidate | None]:
        """Those that go on to the next step, and the rest.

        Where it can change no verdict, the rest includes the former, which saves many states.
        """
        gone = [self._next(taken) for found in matches if (taken := candidate.given(found))]
        is_harmless = candidate.step >= self._last_new_avoid and candidate.values not in matches
        return gone, candidate if is_harmless else candidate.barring(matches)

    def _number(self, candidates: Iterable[Candidate]) -> int:
        found = set(candidates)
        steps = {each.step for each in found}
        if len(self.steps) in steps:
            return _ACCEPTING

        def is_overtaken(candidate: Candidate) -> bool:
            further = (step for step in steps if step > candidate.step >= self._last_new_avoid)
            return any(Candidate(at, _only(candidate.values, self._used[at])) in found for at in further)

        key = frozenset(each for each in found if not is_overtaken(each))
        if key not in self._numbers:
            require_few(size := sum(1 + len(each.barred) for each in key))
            self._kept += size
            if self._kept > MAX_KEPT:
                raise LimitError(
                    f"the purpose's states pass the limit of {MAX_KEPT:,} assignments in all{FEWER}"
                )
            self._numbers[key] = len(self._candidates)
            self._candidates.append(key)
            self._progress.append(max(steps))
            self._count_states()
        return self._numbers[key]

    def _count_states(self) -> None:
        self.states = len(self._candidates)
        self.may_refuse = range(self.states if self._can_refuse else 0)


def _is_blank(reading: Reading) -> bool:
    return not (reading.whole or any(reading.told))


def _used_by(step: Step) -> set[str]:
    in_guards = (guard.variables for guard in variables.guards_of(step))
    return variables.of_step(step).union(*map(variables.of_event, step.avoided), *in_guards)


def _from_each_on(names: Iterable[set[str]]) -> list[set[str]]:
    """The union of each set with those after it, and last an empty one."""
    unions = accumulate(reversed(list(names)), lambda a, b: a if b <= a else a | b, initial=set[str]())
    return list(unions)[::-1]


def _only(assignment: Assignment, names: Collection[str]) -> Assignment:
    return frozenset(each for each in assignment if each[0] in names)
