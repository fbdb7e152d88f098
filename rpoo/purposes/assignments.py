"""Purposes with variables: one sequence of steps for every assignment, all followed at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, count
from typing import NamedTuple

from rpoo._support.errors import LimitError
from rpoo._support.grouping import grouped
from rpoo.language.values import List, Record, Ref, Value, created_ref, mentioned
from rpoo.purposes import variables
from rpoo.purposes.conditions import Condition, Fact
from rpoo.purposes.purpose import Doubt, Event, Part, Reading
from rpoo.purposes.sequence import EventPattern, Quoted, Step, StepSequence, avoid_part
from rpoo.purposes.variables import NO_VALUES, Assignment, agrees, values_for, values_of
from rpoo.semantics.configuration import Slot

MAX_AT_ONCE = 2_000
MAX_KEPT = 5_000_000
"""Assignments in all states together."""

_ACCEPTING, _REFUSING = 1, 2
_CACHED = 2**16
_FEWER = "; write `*` for a value that need not stay the same"


def purpose_of(steps: Sequence[Step]) -> StepSequence:
    is_plain = not any(variables.of_step(step) or variables.guards_of(step) for step in steps)
    return StepSequence(steps) if is_plain else Assignments(steps)


class _Candidate(NamedTuple):
    """All the assignments that have these `values` and none of the `barred` ones. They wait for one step."""

    step: int
    values: Assignment = NO_VALUES
    barred: frozenset[Assignment] = frozenset()
    """Each is for variables that are not in `values`."""

    def given(self, found: Assignment) -> _Candidate | None:
        """Those of them that have these values too, if there are any."""
        if not agrees(values := self.values | found):
            return None
        barred = frozenset(each - found for each in self.barred if agrees(each | found))
        return None if NO_VALUES in barred else _Candidate(self.step, values, barred)

    def has(self, found: Assignment) -> bool:
        return self.given(found) is not None

    def barring(self, matches: Iterable[Assignment]) -> _Candidate | None:
        barred = self.barred.union(each - self.values for each in matches)
        return None if NO_VALUES in barred else self._replace(barred=barred)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Instance(Fact):
    """A fact, with these values for its variables."""

    of: Fact
    assignment: Assignment

    def matches(self, slot: Slot, item: Value) -> bool:
        return _assignment_for(self.of, slot, item) == self.assignment


class Assignments(StepSequence):
    """A state is a set of candidates. States get their numbers as they are met."""

    def __init__(self, steps: Sequence[Step]) -> None:
        super().__init__(steps)
        self.accepting, self.refusing = frozenset([_ACCEPTING]), frozenset([_REFUSING])
        start = frozenset([_Candidate(0)])
        self._candidates = [start, frozenset([_Candidate(len(steps))]), frozenset()]
        self._numbers = {each: state for state, each in enumerate(self._candidates)}
        self._progress = [0, len(steps), len(steps) + 1]
        self._kept = 0
        self._move, self._advance = lru_cache(_CACHED)(self._moved), lru_cache(_CACHED)(self._advanced)
        self._instances: dict[tuple[Fact, Assignment], _Instance] = {}
        self._in_steps: set[str] = set().union(*map(variables.of_step, steps))
        # For each step: the variables that matter from it on, and those that a run must still show.
        self._used = _from_each_on(map(_used_by, steps))
        self._needed = _from_each_on(map(variables.surely_matched, steps))
        grows = (n for n in range(1, len(steps)) if not {*steps[n].avoided} <= {*steps[n - 1].avoided})
        self._last_new_avoid = max(grows, default=0)
        """From this step on, to be further is never worse."""
        # Any other avoid leaves the assignments of values that no event has had yet.
        avoided = {event for step in steps for event in step.avoided}
        self._can_refuse = any(self._in_steps.isdisjoint(variables.of_event(event)) for event in avoided)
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
            if (found := _assignment_for(fact, slot, item)) is not None:
                if (fact, found) not in self._instances:
                    self._instances[fact, found] = _Instance(fact.kind, fact.owner, of=fact, assignment=found)
                yield self._instances[fact, found]

    def settle(self, state: int, facts: Iterable[tuple[Slot, Value, int]]) -> int:
        return self.advance(state, [each for slot, item, _ in facts for each in self.instances(slot, item)])

    def advance(self, state: int, holding: Collection[Fact]) -> int:
        return self._advance(state, frozenset(holding)) if self.facts else state

    def progress(self, state: int) -> int:
        return self._progress[state]

    def next_steps(self, reached: Collection[int]) -> dict[int, Part]:
        return super().next_steps([self.progress(state) for state in reached])

    def may_have_avoided(self, reached: Collection[int]) -> bool:
        return any(step.avoided for step in self.steps)

    def doubts(self, readings: Collection[Reading], holdings: Sequence[Collection[Fact]]) -> Iterator[Doubt]:
        """Those that hold for any values."""
        held = [{each.of for each in holding if isinstance(each, _Instance)} for holding in holdings]
        return super().doubts(readings, held)

    def _is_plain(self, part: EventPattern | Step) -> bool:
        return not (
            part.when or (variables.of_step(part) if isinstance(part, Step) else variables.of_event(part))
        )

    def _moved(self, state: int, reading: Reading, met: set[EventPattern] | None = None) -> int:
        """With `met`, the avoids are only noted there."""
        candidates: Iterable[_Candidate] = self._candidates[state]
        # No event can name an object between the one that frees its name and the one that gives it again.
        for action in reading.told:
            if action and action.kind == "new":
                candidates = [left for each in candidates if (left := self._lapsed(each, action.other))]
        waiting: list[_Candidate] = []
        due = {(each, 0) for each in candidates}
        while due:
            candidate, spent = due.pop()
            is_over = candidate.step == len(self.steps) or (spent and spent == len(reading.actions))
            if is_over or (spent and self.steps[candidate.step].later):
                waiting.append(candidate)
            elif left := self._not_avoided(candidate, reading, spent, met):
                events = self.steps[left.step].events
                matches = [each for event in events for each in _matches(event, left, reading, spent)]
                for end, found in sorted(grouped(matches).items()):
                    if left:
                        gone, left = self._split(left, found)
                        due.update((each, end) for each in gone)
                waiting += [left] if left else []
            _require_few(len(due))
        return self._number(waiting)

    def _not_avoided(
        self, candidate: _Candidate, reading: Reading, spent: int, met: set[EventPattern] | None
    ) -> _Candidate | None:
        avoided = self.steps[candidate.step].avoided
        matches = [(e, found) for e in avoided for _, found in _matches(e, candidate, reading, spent)]
        if met is not None:
            met.update(event for event, _ in matches)
            return candidate
        return candidate.barring(_only(found, self._in_steps) for _, found in matches)

    def _advanced(self, state: int, holding: Collection[Fact]) -> int:
        waiting: list[_Candidate] = []
        due = set(self._candidates[state])
        while due:
            left: _Candidate | None = due.pop()
            assert left
            if left.step < len(self.steps) and (step := self.steps[left.step]).condition:
                found = filter(left.has, _solutions(step.condition, left.values, holding))
                gone, left = self._split(left, [e for e in found if not step.when or step.when.holds(e)])
                due.update(gone)
            waiting += [left] if left else []
            _require_few(len(due))
        return self._number(waiting)

    def _next(self, candidate: _Candidate) -> _Candidate:
        """It forgets the variables that matter no more."""
        used = self._used[candidate.step + 1]
        barred = frozenset(each for each in candidate.barred if _only(each, used) == each)
        return _Candidate(candidate.step + 1, _only(candidate.values, used), barred)

    def _split(
        self, candidate: _Candidate, matches: Sequence[Assignment]
    ) -> tuple[list[_Candidate], _Candidate | None]:
        """Those that go on to the next step, and the rest.

        Where it can change no verdict, the rest includes the former, which saves many states.
        """
        gone = [self._next(taken) for found in matches if (taken := candidate.given(found))]
        is_harmless = candidate.step >= self._last_new_avoid and candidate.values not in matches
        return gone, candidate if is_harmless else candidate.barring(matches)

    def _lapsed(self, candidate: _Candidate, ref: Ref) -> _Candidate | None:
        """Once the name belongs to another object. The former one lives on under a name that no event has."""
        step, values, barred = candidate
        holders = {name for name, value in values if ref in mentioned(value)}
        if holders & self._needed[step]:
            return None
        if holders:
            taken = set(mentioned(tuple(values)))
            former = next(each for n in count(1) if (each := created_ref(ref.class_name, -n)) not in taken)
            values = frozenset((name, _renamed(value, ref, former)) for name, value in values)
        return _Candidate(step, values, frozenset(b for b in barred if ref not in mentioned(tuple(b))))

    def _number(self, candidates: Iterable[_Candidate]) -> int:
        found = set(candidates)
        steps = {each.step for each in found}
        if len(self.steps) in steps:
            return _ACCEPTING

        def is_overtaken(candidate: _Candidate) -> bool:
            further = (step for step in steps if step > candidate.step >= self._last_new_avoid)
            return any(_Candidate(at, _only(candidate.values, self._used[at])) in found for at in further)

        key = frozenset(each for each in found if not is_overtaken(each))
        if key not in self._numbers:
            _require_few(size := sum(1 + len(each.barred) for each in key))
            self._kept += size
            if self._kept > MAX_KEPT:
                raise LimitError(
                    f"the purpose's states pass the limit of {MAX_KEPT:,} assignments in all{_FEWER}"
                )
            self._numbers[key] = len(self._candidates)
            self._candidates.append(key)
            self._progress.append(max(steps))
            self._count_states()
        return self._numbers[key]

    def _count_states(self) -> None:
        self.states = len(self._candidates)
        self.may_refuse = range(self.states if self._can_refuse else 0)


def _require_few(assignments: int) -> None:
    if assignments > MAX_AT_ONCE:
        raise LimitError(f"the purpose follows over {MAX_AT_ONCE:,} assignments at a time{_FEWER}")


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


def _matches(
    event: EventPattern, candidate: _Candidate, reading: Reading, start: int
) -> Iterator[tuple[int, Assignment]]:
    """Each way to find the event for some of the candidate's assignments, with the actions then spent."""
    if (end := event.find(reading, start)) is None:
        return
    ways = {(end if isinstance(event, Quoted) else start, candidate.values)}
    for pattern in () if isinstance(event, Quoted) else event.patterns:
        ways = {
            (at + 1, values)
            for first, earlier in ways
            for at, action in enumerate(reading.told[first:], first)
            if action and pattern.test in reading.actions[at]
            if agrees(values := earlier.union(values_for(pattern.values, values_of(action))))
        }
    for end, values in ways:
        if candidate.has(values) and (not event.when or event.when.holds(values)):
            yield end, values


def _assignment_for(fact: Fact, slot: Slot, item: Value) -> Assignment | None:
    return frozenset(values_for(fact.values, (slot.owner, item))) if fact.matches(slot, item) else None


def _solutions(condition: Condition, known: Assignment, holding: Collection[Fact]) -> set[Assignment]:
    """The ways to add to what is known so that the condition holds. No `not` has a variable that lacks."""
    if isinstance(condition, Fact):
        ways = (known | e.assignment for e in holding if isinstance(e, _Instance) and e.of is condition)
        return set(filter(agrees, ways))
    if condition.operator == "and":
        found = {known}
        for part in condition.parts:
            found = {more for each in found for more in _solutions(part, each, holding)}
            _require_few(len(found))
        return found
    found = {each for part in condition.parts for each in _solutions(part, known, holding)}
    return found if condition.operator == "or" else set() if found else {known}


def _renamed(value: Value, old: Ref, new: Ref) -> Value:
    if isinstance(value, Record):
        return Record(tuple((name, _renamed(item, old, new)) for name, item in value.fields))
    if isinstance(value, List):
        return List(tuple(_renamed(item, old, new) for item in value.items))
    if isinstance(value, tuple):
        return tuple(_renamed(item, old, new) for item in value)
    return new if value is old else value
