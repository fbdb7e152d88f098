"""Sets of firings, each of one transition with some of its variables known. No configuration matters here."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from rpoo._support.errors import ModelError
from rpoo._support.grouping import grouped
from rpoo.language.model import Arguments, Let, Scope, When
from rpoo.language.values import Ref, Value
from rpoo.semantics.configuration import Slot
from rpoo.semantics.independence.footprints import Footprint, Mode, Need, Part
from rpoo.semantics.independence.terms import (
    UNKNOWN,
    Binding,
    Mentioning,
    Partial,
    is_known,
    meet,
    objects_in,
    unified,
    value_of,
)
from rpoo.semantics.objects import scope_of

_MOST_KEPT = 50_000


class OpenNeed(NamedTuple):
    at: int
    need: Need
    item: Partial
    is_known: bool
    sources: list[Goal]
    """The firings that may give it."""


class Goal:
    """There is one for each key, so they compare by identity."""

    def __init__(self, goals: Goals, footprint: Footprint, binding: Binding, met: frozenset[int]) -> None:
        self._goals = goals
        self.footprint = footprint
        self.binding = binding
        self.met = met
        """The positions of the needs that are taken as given."""
        actor = binding.get("self")
        self.actor: Ref | None = actor.ref if isinstance(actor, Mentioning) else actor
        self._narrower: dict[object, Goal | None] = {}

    @cached_property
    def open_needs(self) -> list[OpenNeed]:
        """First those that nothing gives, and then those that concern the most objects."""
        needs = []
        for at, need in enumerate(self.footprint.needs):
            if at not in self.met:
                value = value_of(need.term, self.binding)
                sources = [goal for part in need.parts for goal in self._goals.that("adds", part, value)]
                needs.append(OpenNeed(at, need, value[1], is_known(value[1]), sources))
        return sorted(needs, key=lambda each: (bool(each.sources), -len(set(objects_in(each.item)))))

    @cached_property
    def uses(self) -> list[tuple[Slot, Value]]:
        """Tokens and messages that all its firings use."""
        needs = ((need.parts, value_of(need.term, self.binding)) for need in self.footprint.needs)
        return [
            (Slot(pair[0], *parts[0]), pair[1]) for parts, pair in needs if len(parts) == 1 and is_known(pair)
        ]

    def by(self, actor: Ref, arguments: Arguments) -> Goal | None:
        if (actor, arguments) not in self._narrower:
            fixed = scope_of(actor, self.footprint.cls, arguments)
            fits = all(
                meet(value, self.binding.get(name, UNKNOWN)) is not None for name, value in fixed.items()
            )
            goal = self._goals.of(self.footprint, self.binding | fixed if fits else None, self.met)
            self._narrower[actor, arguments] = goal
        return self._narrower[actor, arguments]

    def using(self, need: OpenNeed, item: Partial) -> Goal | None:
        if (need.at, item) not in self._narrower:
            binding = unified(need.need.term[1], item, self.binding)
            self._narrower[need.at, item] = self._goals.of(self.footprint, binding, self.met | {need.at})
        return self._narrower[need.at, item]


class Goals:
    def __init__(self, footprints: list[Footprint]) -> None:
        self._accesses = grouped(
            ((access.mode, access.part), (each, access.term))
            for each in footprints
            for access in each.accesses
        )
        self._takers = grouped(
            (part, (each, at))
            for each in footprints
            for at, need in enumerate(each.needs)
            for part in need.parts
        )
        self._goals: dict[object, Goal | None] = {}
        self._answers: dict[object, list[Goal]] = {}

    def trim(self) -> None:
        """Bounds the memory. No goal from before may be used afterwards."""
        if len(self._goals) + len(self._answers) > _MOST_KEPT:
            self._goals, self._answers = {}, {}

    def of(
        self, footprint: Footprint, binding: Binding | None, met: frozenset[int] = frozenset()
    ) -> Goal | None:
        """None if there is no binding, or a guard rules it out."""
        if binding is None:
            return None
        key = (footprint, frozenset(binding.items()), met)
        if key not in self._goals:
            decided = _decided(footprint, binding)
            is_same = decided == binding
            self._goals[key] = (
                Goal(self, footprint, binding, met) if is_same else self.of(footprint, decided, met)
            )
        return self._goals[key]

    def that(self, mode: Mode, part: Part, value: Partial) -> list[Goal]:
        """Those that may do so to the pair of an owner and an item."""
        if (goals := self._answers.get((mode, part, value))) is None:
            found = (
                self.of(footprint, unified(term, value, {}))
                for footprint, term in self._accesses.get((mode, part), ())
            )
            goals = self._answers[mode, part, value] = list(dict.fromkeys(filter(None, found)))
        return goals

    def called_by(self, part: Part, message: Partial) -> list[Goal]:
        if (goals := self._answers.get((part, message))) is None:
            found = (
                self.of(footprint, unified(footprint.needs[at].term, message, {}), frozenset([at]))
                for footprint, at in self._takers.get(part, ())
            )
            goals = self._answers[part, message] = list(filter(None, found))
        return goals


def _decided(footprint: Footprint, binding: Binding) -> Binding | None:
    """With the values of the `let` clauses that can be told. None if a guard fails."""
    if not isinstance(binding.get("self"), Ref | Mentioning | None):
        return None
    scope: Scope = {name: value for name, value in binding.items() if is_known(value)}
    for condition in footprint.transition.conditions:
        with suppress(ModelError):  # It needs a variable that is not known.
            if isinstance(condition, Let):
                value = scope[condition.name] = condition.value(scope)
                if meet(value, binding.get(condition.name, UNKNOWN)) is None:
                    return None
            elif isinstance(condition, When) and not condition.holds(scope):
                return None
    return binding | scope
