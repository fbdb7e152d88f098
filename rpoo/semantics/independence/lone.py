"""Whether one event alone is a persistent set. Its questions are narrow, so an answer serves many states."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rpoo.language.values import Ref, Value
from rpoo.semantics.configuration import Slot
from rpoo.semantics.events import Event
from rpoo.semantics.independence.footprints import LIFE, Part
from rpoo.semantics.independence.goals import Goal
from rpoo.semantics.independence.stubborn import Independence, StubbornSearch
from rpoo.semantics.independence.terms import UNKNOWN, Partial


class Sieve(NamedTuple):
    """Asks for the items of a part that may be the wanted one."""

    owner: Ref | str
    """An object, or a class for all of its objects."""
    part: Part
    wanted: Partial


class Rival(NamedTuple):
    """The events in which an object fires a transition, and which use these tokens and messages."""

    firing: tuple[Ref, str]
    uses: frozenset[tuple[Slot, Value]]


Sift = Callable[[Sieve], list[tuple[Slot, Value]]]


def stands_alone(
    independence: Independence, event: Event, sift: Sift, rule_out: Callable[[Rival], None]
) -> bool:
    """The answer holds for each configuration that sifts so, and has no other event that was ruled out.

    The same answers lead to the same questions.
    """
    independence.goals.trim()
    for actor, transition in event.transitions if independence.exact_names else ():
        if independence.footprints[actor.class_name, transition.name].created:
            rule_out(Rival((actor, transition.name), frozenset()))  # The search would too, but late.
    return _LoneSearch(independence, event, sift, rule_out).stubborn(0) is not None


def is_constant(independence: Independence, sieve: Sieve) -> bool:
    """Whether it gives the same in all configurations."""
    owner, part, _ = sieve
    class_name = owner if isinstance(owner, str) else owner.class_name
    if class_name in independence.creators or class_name in independence.enders:
        return False
    that, anything = independence.goals.that, (owner, UNKNOWN)
    return part == LIFE or (
        part.kind == "place" and not that("adds", part, anything) + that("removes", part, anything)
    )


class _LoneSearch(StubbornSearch):
    def __init__(
        self, independence: Independence, event: Event, sift: Sift, rule_out: Callable[[Rival], None]
    ) -> None:
        super().__init__(independence, [event], lambda _: False, None)
        self._sift, self._rule_out = sift, rule_out
        self._answers: dict[tuple[Ref, Part, Partial], list[Value]] = {}

    def _present(self, owner: Ref, part: Part, wanted: Partial) -> list[Value]:
        if (items := self._answers.get(key := (owner, part, wanted))) is None:
            items = self._answers[key] = [item for _, item in self._sift(Sieve(*key))]
        return items

    def _living(self, class_name: str) -> Iterable[Ref]:
        return [slot.owner for slot, _ in self._sift(Sieve(class_name, LIFE, UNKNOWN))]

    def _possible(self, actor: Ref, goal: Goal) -> Iterable[int]:
        self._rule_out(Rival((actor, goal.footprint.transition.name), frozenset(goal.uses)))
        return ()
