"""Sets of assignments, and those for which an event or a condition is met."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import NamedTuple

from rpoo._support.errors import LimitError
from rpoo.language.values import List, Record, Ref, Value, created_ref, mentioned
from rpoo.purposes.conditions import Condition, Fact
from rpoo.purposes.patterns import ANYTHING
from rpoo.purposes.purpose import Reading
from rpoo.purposes.sequence import EventPattern, Quoted
from rpoo.purposes.variables import NO_VALUES, Assignment, agrees, values_for, values_of
from rpoo.semantics.configuration import Slot, mentions

MAX_AT_ONCE = 2_000
FEWER = "; write `*` for a value that need not stay the same"


class Candidate(NamedTuple):
    """All the assignments that have these `values` and none of the `barred` ones. They wait for one step."""

    step: int
    values: Assignment = NO_VALUES
    barred: frozenset[Assignment] = frozenset()
    """Each is for variables that are not in `values`."""

    def given(self, found: Assignment) -> Candidate | None:
        """Those of them that have these values too, if there are any."""
        if not agrees(values := self.values | found):
            return None
        barred = frozenset(each - found for each in self.barred if agrees(each | found))
        return None if NO_VALUES in barred else Candidate(self.step, values, barred)

    def has(self, found: Assignment) -> bool:
        return self.given(found) is not None

    def barring(self, matches: Iterable[Assignment]) -> Candidate | None:
        barred = self.barred.union(each - self.values for each in matches)
        return None if NO_VALUES in barred else self._replace(barred=barred)

    def can_go_on(self, in_use: Collection[Ref | None], needed: Sequence[set[str]]) -> bool:
        """False if a run must still show a created object whose name is free."""
        values = tuple(value for name, value in self.values if name in needed[self.step])
        return all(ref in in_use for ref in mentioned(values) if ref.created)

    def lapsed(self, ref: Ref, needed: Sequence[set[str]]) -> Candidate | None:
        """Once the name belongs to another object. The former one lives on under a name that no event has.

        `needed` has, for each step, the variables whose values a run must still show.
        """
        step, values, barred = self
        holders = {name for name, value in values if ref in mentioned(value)}
        if holders & needed[step]:
            return None
        if holders:
            taken = set(mentioned(tuple(values)))
            former = next(each for n in count(1) if (each := created_ref(ref.class_name, -n)) not in taken)
            values = frozenset((name, _renamed(value, ref, former)) for name, value in values)
        return Candidate(step, values, frozenset(b for b in barred if ref not in mentioned(tuple(b))))


@dataclass(frozen=True, eq=False, kw_only=True)
class Instance(Fact):
    """A fact, with these values for its variables."""

    of: Fact
    assignment: Assignment

    def matches(self, slot: Slot, item: Value) -> bool:
        return assignment_for(self.of, slot, item) == self.assignment


@dataclass(frozen=True, eq=False)
class NameInUse(Fact):
    """That of this created object, or with None of any."""

    ref: Ref | None = None

    def matches(self, slot: Slot, item: Value) -> bool:
        return any(each.created and self.ref in (None, each) for each in mentions(slot, item))


@cache
def name_in_use(ref: Ref | None) -> NameInUse:
    return NameInUse("life", ANYTHING, ref=ref)


def require_few(assignments: int) -> None:
    if assignments > MAX_AT_ONCE:
        raise LimitError(f"the purpose follows over {MAX_AT_ONCE:,} assignments at a time{FEWER}")


def matches_of(
    event: EventPattern, candidate: Candidate, reading: Reading, start: int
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


def assignment_for(fact: Fact, slot: Slot, item: Value) -> Assignment | None:
    return frozenset(values_for(fact.values, (slot.owner, item))) if fact.matches(slot, item) else None


def solutions(condition: Condition, known: Assignment, holding: Collection[Fact]) -> set[Assignment]:
    """The ways to add to what is known so that the condition holds. No `not` has a variable that lacks."""
    if isinstance(condition, Fact):
        ways = (known | e.assignment for e in holding if isinstance(e, Instance) and e.of is condition)
        return set(filter(agrees, ways))
    if condition.operator == "and":
        found = {known}
        for part in condition.parts:
            found = {more for each in found for more in solutions(part, each, holding)}
            require_few(len(found))
        return found
    found = {each for part in condition.parts for each in solutions(part, known, holding)}
    return found if condition.operator == "or" else set() if found else {known}


def _renamed(value: Value, old: Ref, new: Ref) -> Value:
    if isinstance(value, Record):
        return Record(tuple((name, _renamed(item, old, new)) for name, item in value.fields))
    if isinstance(value, List):
        return List(tuple(_renamed(item, old, new) for item in value.items))
    if isinstance(value, tuple):
        return tuple(_renamed(item, old, new) for item in value)
    return new if value is old else value
