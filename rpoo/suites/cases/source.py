"""The lazy automaton of a suite's specification, which is loaded once for all its cases and threads."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, cast
from weakref import WeakValueDictionary

from rpoo._support.errors import LimitError
from rpoo._support.files import TextFile
from rpoo._support.progress import held_back
from rpoo.ioco.suspension import UNKNOWN, Allowed, CaseAutomaton, InEvent, SuspensionAutomaton
from rpoo.ioco.timing import Timing
from rpoo.messages.message import Label
from rpoo.purposes.purpose import WORTH_OF_PROGRESS

if TYPE_CHECKING:
    from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
    from rpoo.ioco.lazy.timed import Change, Clock, TimedAutomaton
    from rpoo.specification.connections import Connections
    from rpoo.specification.sources import PlainSources, Sources

BLOCK = 2**40 + 1
"""Odd, or its multiples would collide in hash tables."""
_MOST_SEARCHED = 10_000
"""States on the way to PASS. A model may be infinite, and the system waits while the search lasts."""
_TOO_LARGE = (
    "this trace may lead to more states of the specification than the suite's `max_states` has room for, "
    "since the tester cannot see how far internal events have gone"
)


class AfterSetTooLarge(LimitError):
    """A trace leads to more states of the specification than a suite's limit."""


@dataclass(frozen=True)
class SourceAutomaton(CaseAutomaton):
    """The lazy automaton of a specification's sources. Threads may share it, and it can be pickled."""

    sources: Sources | PlainSources
    uioco: bool
    max_states: int | None
    purpose: TextFile | None = None
    """With one, this is a `PurposeProduct`."""
    view: Literal["plans", "verdicts", "lenient"] = "plans"
    ioco: bool = False
    tick: int | None = None
    """For plans on a timed model, in milliseconds."""
    judged_with: Timing | None = None
    """For verdicts on a timed model."""
    offered: tuple[Label, ...] = ()
    """For plans: inputs whose values the environment's open choices have beside their samples."""
    most_searched = _MOST_SEARCHED

    def __reduce__(self) -> tuple[object, ...]:
        return SourceAutomaton, tuple(getattr(self, each.name) for each in fields(self))

    def with_purpose(self, purpose: TextFile) -> SourceAutomaton:
        """It has every input, since the suspension automaton tells which may be sent."""
        return SourceAutomaton(
            self.sources, False, self.max_states, purpose, tick=self.tick, offered=self.offered
        )

    def load(self) -> LazyAutomaton:
        """Raises what is wrong with the sources."""
        return self._shared.lazy

    @contextmanager
    def in_turn(self) -> Iterator[LazyAutomaton]:
        shared = self._shared
        with shared.lock:
            try:
                yield shared.lazy
            except LimitError:
                raise AfterSetTooLarge(_TOO_LARGE) from None

    def allowed(self, state: int) -> Allowed:
        with self.in_turn() as lazy:
            allowed = lazy.allowed(state)
            len(allowed.inputs)  # They may be listed on first use, which must be in this thread's turn.
        return allowed

    def edges_for(
        self, state: int, message: Label, is_input: bool, absent: frozenset[str] = frozenset()
    ) -> Mapping[Label, int]:
        with self.in_turn() as lazy:
            return lazy.edges_for(state, message, is_input, absent)

    def after_input(self, state: int, label: Label) -> int | None:
        with self.in_turn() as lazy:
            return lazy.after_input(state, label)

    def is_undecided(self, state: int, observation: Label) -> bool:
        with self.in_turn() as lazy:
            return lazy.is_undecided(state, observation)

    def connections(self) -> Connections | None:
        return self.load().connections()

    def timing(self) -> Timing | None:
        return self.load().timing()

    def while_waiting(self, state: int) -> int | None:
        with self.in_turn() as lazy:
            return cast("TimedAutomaton", lazy).while_waiting(state)

    def changes(self, state: int) -> dict[Change, int]:
        with self.in_turn() as lazy:
            return cast("TimedAutomaton", lazy).changes(state)

    def after_expiry(self, state: int, clock: Clock) -> int | None:
        with self.in_turn() as lazy:
            return cast("TimedAutomaton", lazy).after_expiry(state, clock)

    def is_in_livelock(self, state: int, clock: Clock) -> bool:
        with self.in_turn() as lazy:
            return cast("TimedAutomaton", lazy).is_in_livelock(state, clock)

    def with_timing(self, timing: Timing) -> SourceAutomaton:
        return self if self.timing() in (None, timing) else replace(self, judged_with=timing)

    def once_ended(self, state: int, name: str) -> int | None:
        with self.in_turn() as lazy:
            return lazy.once_ended(state, name)

    def is_partly_refused(self, state: int, label: Label) -> bool:
        with self.in_turn() as lazy:
            return lazy.is_partly_refused(state, label)

    def withheld(self, state: int) -> Iterable[Label]:
        return self.partly_refused(state) if self.uioco else ()

    def is_input_due(self, state: int) -> bool:
        return self._shared.after_set(state).is_input_due

    def is_output_due(self, state: int) -> bool:
        with self._shared.lock:
            return self._shared.lazy.is_output_due(state)

    def partly_refused(self, state: int) -> frozenset[Label]:
        with self._shared.lock:
            return self._shared.lazy.partly_refused(state)

    def is_strict(self) -> bool:
        return self.ioco

    def after_set(self, state: int) -> AfterSet:
        return self._shared.after_set(state)

    def is_partial(self) -> bool:
        return self.load().is_partial()

    def in_all_orders(self) -> SuspensionAutomaton | None:
        return self.load().in_all_orders()

    def lenient(self) -> SourceAutomaton | None:
        return self._lenient if self.load().lenient() else None

    @property
    def is_directed(self) -> bool:
        """Whether the model has connections, open values or dense time, unknown to stored states."""
        from rpoo.ioco.lazy.directed import has_open_values

        model = self.load().specification.model
        return model is not None and (model.is_timed or bool(self.connections()) or has_open_values(model))

    @cached_property
    def for_verdicts(self) -> SourceAutomaton:
        return replace(self, view="verdicts")

    @cached_property
    def _lenient(self) -> SourceAutomaton:
        return replace(self, view="lenient")

    def canonical(self, state: int) -> int:
        return self._shared.canonical(state)

    def in_event(self, state: int) -> InEvent:
        from rpoo.ioco.lazy.graph import MidEvent

        flags = [isinstance(node.key, MidEvent) for node, _ in self._shared.after_set(state).members]
        return InEvent(any(flags), all(flags))

    def after(self, state: int, label: Label) -> int | None:
        target = self.allowed(state).target(label)
        if target is None or (target := self.canonical(target)) == UNKNOWN:
            return None
        return None if self._shared.after_set(target).outlook == "refused" else target

    def accepts(self, state: int) -> bool:
        return self._shared.after_set(state).outlook == "accepted"

    def estimate(self, state: int) -> float:
        return -WORTH_OF_PROGRESS * self._shared.after_set(state).progress

    @cached_property
    def _shared(self) -> _Shared:
        with _LOADING:
            time = self.tick, self.judged_with
            key = self.sources, self.uioco, self.max_states, self.purpose, self.view, time, self.offered
            return _LOADED.get(key) or _LOADED.setdefault(key, _Shared(self))


def lazy_of(automaton: SuspensionAutomaton) -> LazyAutomaton | None:
    """The one that does its work, if none of its states is stored."""
    from rpoo.ioco.lazy.automaton import LazyAutomaton

    lazy = automaton.load() if isinstance(automaton, SourceAutomaton) else automaton
    return lazy if isinstance(lazy, LazyAutomaton) else None


class _Shared:
    """What is worked out once for all the suites of one specification."""

    def __init__(self, of: SourceAutomaton) -> None:
        from rpoo.ioco.lazy.automaton import LazyAutomaton
        from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
        from rpoo.ioco.lazy.view import LazyView
        from rpoo.purposes.reading import read_purpose
        from rpoo.specification.kinds import ModelSpecification
        from rpoo.specification.specification import load_specification
        from rpoo.suites.aiming.offers import offering

        with held_back():  # The warnings were given when the suite was made.
            specification = replace(load_specification(of.sources), tick=of.tick)
            if of.offered and of.view == "plans" and isinstance(specification, ModelSpecification):
                specification = replace(specification, loaded=offering(specification.model, of.offered))
            purpose = read_purpose(of.purpose, specification.model) if of.purpose else None
            for_verdicts = partial(automaton_for_verdicts, timing=of.judged_with)
            make = partial(LazyAutomaton, view=LazyView) if of.view == "plans" else for_verdicts
            lazy = make(
                specification,
                uioco=of.uioco,
                purpose=purpose,
                max_states=of.max_states,
                numbers_above=BLOCK,
            )
            self.lazy: LazyAutomaton = (of.view == "lenient" and lazy.lenient()) or lazy
        self.lock = threading.Lock()
        self._canonical: dict[int, int] = {}
        self._by_members: dict[Hashable, int] = {}

    def after_set(self, state: int) -> AfterSet:
        with self.lock:
            return self.lazy.after_set(state)

    def canonical(self, state: int) -> int:
        """By the members' own keys, since the lazy automaton numbers a set anew when it has forgotten it."""
        if state not in self._canonical:
            if state:
                self.canonical(0)
            try:
                members = frozenset((node.key, at) for node, at in self.after_set(state).members)
                self._canonical[state] = self._by_members.setdefault(members, state)
            except LimitError:
                self._canonical[state] = UNKNOWN
        return self._canonical[state]


_LOADED: WeakValueDictionary[Hashable, _Shared] = WeakValueDictionary()
_LOADING = threading.Lock()
