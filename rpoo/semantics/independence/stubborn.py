"""Stubborn sets (Valmari, 1991), worked out backwards from an event over the values that it uses.

A set of a configuration's events is *persistent* if no run of other events can disable one of them, or fail
to commute with it. So every event that conflicts with a member must be a member too, or be unable to happen
before one. A firing is unable if it lacks a token or a message, and all that could give that are unable.

    independence = Independence(model)
    independence.persistent(configuration, events, is_visible=lambda event: False)

A search that follows only such sets finds every deadlock. To keep the traces of the visible events as well,
it must follow all events somewhere on each cycle.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias, cast

from rpoo._support.grouping import grouped
from rpoo.graphs.search import reachable
from rpoo.language.check.flow import Flow
from rpoo.language.model import Arguments, Model, Transition
from rpoo.language.values import Ref, Value, created_ref, mentioned
from rpoo.semantics.configuration import Configuration, Slot
from rpoo.semantics.events import Event
from rpoo.semantics.independence.footprints import (
    LIFE,
    LINKS,
    RIVAL,
    TAIL,
    Access,
    Footprint,
    Part,
    footprints,
    part_of,
)
from rpoo.semantics.independence.goals import Goal, Goals, OpenNeed
from rpoo.semantics.independence.names import tells_names
from rpoo.semantics.independence.terms import UNKNOWN, Partial, is_known, meet, value_of

_MOST_GOALS = 20_000
"""In one configuration. Beyond that, the search costs more than it can save."""

_Node: TypeAlias = int | Goal | None
"""An event by its position, firings that must not come first, or None where that cannot be ensured."""
Unlisted: TypeAlias = Callable[[Ref, Transition], bool]


class Independence:
    """Without `exact_names`, events commute up to those names of created objects that nothing tells apart.

    If the model `is_open`, its environment may send its kinds of message at any time, with any values.
    """

    def __init__(self, model: Model, *, exact_names: bool = False, is_open: bool = False) -> None:
        flow = Flow(model.program) if model.program else None
        made = footprints(model, flow)
        for each in made if is_open else ():
            if each.cls.environment:
                sends = (part for mode, part, _ in each.accesses if (mode, part.kind) == ("adds", "mailbox"))
                each.accesses += [Access("adds", part, (UNKNOWN, UNKNOWN)) for part in sends]
        self.model, self.is_open = model, is_open
        self.tells_names = flow is not None and tells_names(model, flow)
        self.exact_names = exact_names or self.tells_names
        self.goals = Goals(made)
        self.footprints = {(each.cls.name, each.transition.name): each for each in made}
        self.creators = grouped((name, each) for each in made for name in each.created)
        self.enders = grouped((each.cls.name, each) for each in made if each.ends)
        self.timed = {each.cls.name for each in made if any(arc.after for arc in each.transition.puts)}

    def accesses(self, event: Event) -> Iterator[Access]:
        """As in a footprint, with the event's own values."""
        for slot, item in event.used:
            yield Access("needs", part_of(slot), (slot.owner, item))
        for slot, items in event.effect.added.items():
            for item, count in items.items() if slot.kind in ("place", "mailbox") else ():
                if count:
                    yield Access("adds" if count > 0 else "removes", part_of(slot), (slot.owner, item))
        for link, holds in event.effect.links.items():
            yield Access("needs" if holds else "removes", LINKS, link)
        for action in event.label.actions:
            if action.kind in ("send", "call"):
                yield Access("needs", LINKS, (action.actor, action.other))
                if self.model.classes[action.other.class_name].ordered:
                    yield Access("needs", TAIL, (action.other, action.actor))
        for (actor, transition), scope in zip(event.transitions, event.scopes, strict=True):
            for mode, part, term in self.footprints[actor.class_name, transition.name].accesses:
                if mode == "forbids" or part == LIFE or part.name in transition.resets:
                    yield Access(mode, part, value_of(term, scope))

    def persistent_sets(
        self,
        configuration: Configuration,
        events: Sequence[Event],
        is_visible: Callable[[Event], bool],
        is_unlisted: Unlisted | None = None,
    ) -> Iterator[list[Event]]:
        """Those with no visible event, smallest first. In a timed model, they also keep time from passing.

        `events` are all of the configuration's, but for those with a firing that `is_unlisted`.
        """
        self.goals.trim()
        search, larger = _Search(self, configuration, events, is_visible, is_unlisted), set()
        for seed in range(len(events)):
            if found := search.stubborn(seed):
                if len(found) == 1:
                    yield [events[seed]]
                else:
                    larger.add(found)
        for found in sorted(larger, key=lambda each: (len(each), each)):
            yield [events[at] for at in found]

    def persistent(
        self, configuration: Configuration, events: Sequence[Event], is_visible: Callable[[Event], bool]
    ) -> Sequence[Event]:
        """The smallest of the `persistent_sets`, or else all the events."""
        sets = self.persistent_sets(configuration, events, is_visible) if len(events) > 1 else iter(())
        return next(sets, events)


class StubbornSearch(ABC):
    """In one configuration, which it reads only by the abstract methods."""

    def __init__(
        self,
        independence: Independence,
        events: Sequence[Event],
        is_visible: Callable[[Event], bool],
        is_unlisted: Unlisted | None,
    ) -> None:
        self._known, self._goals = independence, independence.goals
        self._events = events
        self._is_visible, self._is_unlisted = is_visible, is_unlisted
        self._next: dict[_Node, list[_Node]] = {}

    @abstractmethod
    def _present(self, owner: Ref, part: Part, wanted: Partial) -> list[Value]:
        """The items that may be the wanted one."""

    @abstractmethod
    def _living(self, class_name: str) -> Iterable[Ref]: ...

    @abstractmethod
    def _possible(self, actor: Ref, goal: Goal) -> Iterable[int]:
        """The events with one of the goal's firings."""

    def stubborn(self, seed: int) -> tuple[int, ...] | None:
        members = []
        first: _Node = seed
        for node in reachable([first], self._after):
            if node is None or len(self._next) > _MOST_GOALS:
                self._next[seed] = [None]  # So that any other search stops here.
                return None
            if isinstance(node, int):
                members.append(node)
        if len(members) == len(self._events):
            self._next[seed] = [None]  # Any other search that came here would give the same.
        return tuple(sorted(members))

    def _after(self, node: _Node) -> list[_Node]:
        if (found := self._next.get(node)) is None:
            assert node is not None
            nodes = self._rivals(self._events[node]) if isinstance(node, int) else self._obstacles(node)
            found = self._next[node] = list(nodes)
        return found

    def _rivals(self, event: Event) -> Iterator[_Node]:
        """The firings that may not commute with an event."""
        if not event.transitions or self._is_visible(event) or self._concerns_time(event):
            yield None
            return
        for mode, part, value in self._known.accesses(event):
            yield from self._goals.that(RIVAL[mode], part, value)
        if self._known.exact_names:
            yield from self._rivals_for_names(event)

    def _concerns_time(self, event: Event) -> bool:
        """Whether it starts or stops a timer, or time may pass before it."""
        timed, starter = self._known.timed, event.transitions[0][0]
        return bool(timed) and (
            event.label.lazy
            or self._known.model.classes[starter.class_name].environment
            or any(slot.kind == "timer" for slot in event.effect.added)
            or any(ref.class_name in timed for ref in event.effect.ended)
        )

    def _rivals_for_names(self, event: Event) -> Iterator[_Node]:
        """A new object gets the first name that is free, and only the name of one that has ended can be."""
        known, effect = self._known, event.effect
        gone = (item for items in effect.added.values() for item, count in items.items() if count < 0)
        for name in known.enders if effect.ended else ():
            yield from self._any(known.creators.get(name, ()))
        for ref in dict.fromkeys(ref for item in gone for ref in mentioned(item) if ref.created):
            if ref.class_name in known.enders:
                lives = self._present(ref, LIFE, UNKNOWN)
                yield from self._enders(ref) if lives else self._any(known.creators[ref.class_name])
        created = [action.other for action in event.label.actions if action.kind == "new"]
        for ref in created:
            yield from self._any(known.creators[ref.class_name])
            for earlier in (
                created_ref(ref.class_name, n) for n in range(1, int(ref.name.partition("#")[2]))
            ):
                if earlier not in created:
                    yield from self._enders(earlier) if self._present(earlier, LIFE, UNKNOWN) else [None]

    def _enders(self, ref: Ref) -> list[Goal]:
        ends = self._goals.that("removes", LIFE, (ref, UNKNOWN))
        return [end for end in ends if end.footprint.cls.name == ref.class_name]

    def _any(self, made: Iterable[Footprint]) -> Iterator[Goal]:
        return filter(None, (self._goals.of(each, {}) for each in made))

    def _obstacles(self, goal: Goal) -> Iterator[_Node]:
        """The goal's events that are possible now, and what must come first for any other to be."""
        if self._known.is_open and goal.footprint.cls.environment:
            yield None
        elif not goal.actor:
            yield from self._by_each_actor(goal)
        elif (placed := self._by(goal.actor, goal)) != [goal]:
            yield from placed
        else:
            yield from self._by_its_needs(goal, goal.actor)

    def _by(self, actor: Ref, goal: Goal) -> list[Goal]:
        """With the actor's arguments. None if it has ended."""
        lives = cast("Iterable[Arguments]", self._present(actor, LIFE, UNKNOWN))
        return list(filter(None, (goal.by(actor, arguments) for arguments in lives)))

    def _by_its_needs(self, goal: Goal, actor: Ref) -> Iterator[_Node]:
        offers = []
        for need in goal.open_needs:
            if not (items := self._items(actor, need)):
                yield from need.sources
                return
            offers.append((need, items))
        if unknown := [offer for offer in offers if not offer[0].is_known]:
            need, items = min(unknown, key=lambda offer: len(offer[1]))
            yield from need.sources
            yield from filter(None, (goal.using(need, item) for item in items))
            return
        for need, _ in offers:
            yield from () if need.need.is_single else need.sources
        yield from self._possible(actor, goal)
        yield from self._enablers(goal)

    def _by_each_actor(self, goal: Goal) -> Iterator[_Node]:
        name = goal.footprint.cls.name
        for actor in self._living(name):
            yield from self._by(actor, goal)
        if name in self._known.creators:
            yield from self._any(self._known.creators[name])
            if goal.met:  # It is called, perhaps by the event that creates it.
                yield from self._enablers(goal)

    def _enablers(self, goal: Goal) -> Iterator[_Node]:
        """Of firings that have their tokens and messages."""
        footprint, binding, that = goal.footprint, goal.binding, self._goals.that
        if (
            any(arc.due for arc in footprint.transition.takes)
            or (self._known.tells_names and footprint.created)
            or (self._is_unlisted and (not goal.actor or self._is_unlisted(goal.actor, footprint.transition)))
        ):
            yield None
        for mode, part, term in footprint.enablers:
            yield from that(mode, part, value_of(term, binding))
        for mode, part, term in footprint.accesses:
            if (
                mode == "forbids"
                and goal.actor
                and self._present(goal.actor, part, value_of(term[1], binding))
            ):
                yield from that("removes", part, value_of(term, binding))
        for receiver, may_be_dropped in footprint.links:
            target = value_of(receiver, binding)
            if may_be_dropped or not (
                goal.actor and is_known(target) and self._present(goal.actor, LINKS, target)
            ):
                yield from that("adds", LINKS, (goal.actor or UNKNOWN, target))
                ends = that(
                    "removes", LIFE, (target, UNKNOWN)
                )  # A send to an object that has ended needs no link.
                yield from (end for end in ends if end.footprint.cls.name in receiver.classes)
        for part, term in footprint.calls:
            yield from self._goals.called_by(part, value_of(term, binding))

    def _items(self, owner: Ref, need: OpenNeed) -> list[Value]:
        return [item for part in need.need.parts for item in self._present(owner, part, need.item)]


class _Search(StubbornSearch):
    """With the configuration and its events at hand."""

    def __init__(
        self,
        independence: Independence,
        state: Configuration,
        events: Sequence[Event],
        is_visible: Callable[[Event], bool],
        is_unlisted: Unlisted | None,
    ) -> None:
        super().__init__(independence, events, is_visible, is_unlisted)
        self._state = state

    def _living(self, class_name: str) -> Iterable[Ref]:
        return self._objects.get(class_name, ())

    def _possible(self, actor: Ref, goal: Goal) -> Iterable[int]:
        firing = self._firings.get((actor, goal.footprint.transition.name), ())
        return [at for at in firing if all(each in self._events[at].used for each in goal.uses)]

    def _present(self, owner: Ref, part: Part, wanted: Partial) -> list[Value]:
        bag = self._state.bag(Slot(owner, *part))
        if wanted is UNKNOWN:
            return list(bag)
        if not bag or is_known(wanted):
            return [wanted] * (wanted in bag)
        return [item for item in bag if meet(wanted, item) is not None]

    @cached_property
    def _objects(self) -> dict[str, list[Ref]]:
        return grouped((ref.class_name, ref) for ref in self._state.objects)

    @cached_property
    def _firings(self) -> dict[tuple[Ref, str], list[int]]:
        return grouped(
            ((actor, transition.name), at)
            for at, event in enumerate(self._events)
            for actor, transition in event.transitions
        )
