"""Chooses how to verify: on the whole state space while that is small or needed, and else by early answers.

The compiled search is a thousand times as fast as the reduced one, which may need a billion times fewer
states. Nothing tells beforehand which will win, so they take turns with growing budgets.
"""

from __future__ import annotations

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from rpoo._native.compiled import interruptibly
from rpoo._support.errors import LimitError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import held_back, note, progress, release, warn
from rpoo.semantics.samples import sampled
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts
from rpoo.statespace.partial import Lookahead, PartialSearch, nearest_states
from rpoo.verification.checking import CUT_OFF, Checker, skipped_check
from rpoo.verification.early.goals import goals_of
from rpoo.verification.early.race import Race
from rpoo.verification.grounding import TooManyPartsError
from rpoo.verification.language.properties import Properties, read_properties
from rpoo.verification.mistakes import bounds, probable_mistakes
from rpoo.verification.results import Check, Verification

WHOLE_STATES = 100_000
"""A state space of up to this size is always explored in full."""

_NEEDS_ALL = "no verdict, since a reduced search cannot decide it"
_QUIET_STATES = 5_000_000
_STATES_GROWTH = 8
_FIRST_WORK = 10_000
_WORK_GROWTH = 3
_LAST_WORK = 300_000

# The default limits are met too late to leave room and time for verifying.
_DEFAULT_START = Lookahead(size=2**22, ways=2**15, share=1)
_UP_TO_THE_LIMIT = Lookahead(size=2**62, ways=2**62, share=1)


def verify(
    specification: Specification,
    properties: Sequence[str] = (),
    *,
    proper_end: str | None = None,
    reduce: bool | None = None,
    limits: Limits = Limits(),
    threads: int | None = None,
) -> Verification:
    """Checks everything, or just the formulas and names in `properties`, if there are any.

    Those are joined by the check for deadlocks if `proper_end` is given.
    Raises `LimitError` if no check gets a verdict.
    """
    model = specification.runnable
    wanted = read_properties(model, properties, proper_end, plain=model is not specification.model)

    def attempt() -> _Verifier:
        return _Verifier(specification, wanted, limits, threads, is_chosen=bool(properties))

    if not model:
        if reduce:
            warn("--reduce changes nothing here: a transition system is read whole", Span(specification.path))
        return attempt().on_whole(specification.explore(limits=limits, threads=threads))
    if reduce:
        return specification.ticking.refining(lambda: attempt().reduced())
    return specification.ticking.refining(lambda: attempt().full(may_change=reduce is None))


class _Verifier:
    """For one length of the tick."""

    def __init__(
        self,
        specification: Specification,
        wanted: Properties,
        limits: Limits,
        threads: int | None,
        *,
        is_chosen: bool,
    ) -> None:
        self._specification = specification
        self._wanted = wanted
        self._limits = limits
        self._threads = threads
        self._is_chosen = is_chosen
        self._goals = goals_of(wanted) if specification.runnable else []
        self._start_size = (0, 0)
        """The states and transitions that were last checked breadth first."""

    @cached_property
    def _race(self) -> Race:
        return Race(self._specification, self._goals, self._limits)

    def on_whole(self, space: StateSpace | Lts) -> Verification:
        checker = Checker(self._specification, self._wanted, space, self._limits)
        found, model, states = checker.verification(), self._specification.runnable, checker.states
        if self._is_chosen or not (model and states):
            return found
        progress("looking for probable mistakes")
        return replace(found, mistakes=probable_mistakes(model, states), bounds=bounds(model, states))

    def reduced(self) -> Verification:
        if not self._goals:
            raise LimitError("--reduce decides only deadlocks, invariants and `EF`; leave it out")
        self._race.go_on()
        if not self._race.decided:
            raise LimitError(f"the reduced search {self._race.stopped}")
        if self._race.stopped and not self._race.is_over:
            warn(f"a reduced search {self._race.stopped}")
        return self._early()

    def full(self, *, may_change: bool) -> Verification:
        may_change = may_change and bool(self._goals)
        try:
            return self._within_limits(may_change)
        except TooManyPartsError:
            raise
        except LimitError as error:
            stopped = str(error)  # The error itself would keep the search's memory.
        gc.collect()
        return self._at_limit(stopped, may_change)

    def _within_limits(self, may_change: bool) -> Verification:
        """On the whole state space, unless there is an answer before."""
        specification, model = self._specification, self._specification.runnable
        if not (model and may_change):
            return self.on_whole(specification.run(limits=self._limits, threads=self._threads))
        search = interruptibly(PartialSearch, model, self._limits, self._threads, specification.ticking)
        if not self._is_chosen:
            self._explore_all(search)
        elif early := self._take_turns(search):
            return early
        space = StateSpace(search)
        del search  # Its table of states is of no more use.
        space.unpassed_guards.warn()
        return self.on_whole(specification.labelled(space))

    def _explore_all(self, search: PartialSearch) -> None:
        """On the way, it tells of a violation that is easy to find."""
        if _ends_within(search, _QUIET_STATES):
            return
        self._race.go_on(_FIRST_WORK)
        for name in [name for name, check in self._race.decided.items() if check.holds is False]:
            note(f"{name} is false. The search goes on for the other findings; `-p {name}` would stop here.")
        _ends_within(search, self._limits.states)

    def _take_turns(self, search: PartialSearch) -> Verification | None:
        """None if the full search ends first."""
        states, work = WHOLE_STATES, _FIRST_WORK
        while not _ends_within(search, states):
            if states == WHOLE_STATES:
                note(f"There are over {states:,} states, so deep runs and a reduced search join in.")
            race = self._race
            names = [goal.name for goal in self._goals if not (goal.is_witness or goal.name in race.decided)]
            if refuted := self._refuted_in(search, names):
                return self._early(refuted)
            race.go_on(work)
            if race.is_violated or not self._undecided():
                return self._early()
            states, work = states * _STATES_GROWTH, work * _WORK_GROWTH
        return None

    def _at_limit(self, stopped: str, may_change: bool) -> Verification:
        refuted = self._refuted_near_start()
        if refuted:
            warn(stopped)
            return self._early(refuted) if may_change else refuted
        if not may_change:
            raise LimitError(stopped)
        note("The full search has met a limit, so deep runs and a reduced search take over.")
        self._race.go_on(_LAST_WORK)
        if not self._race.decided:
            advice = self._race.stopped or "did not end soon; --reduce lets it go on"
            raise LimitError(f"{stopped}\nDeep runs found nothing, and the reduced search {advice}.")
        if self._undecided():
            warn(stopped)
        return self._early()

    def _refuted_near_start(self) -> Verification | None:
        model, limits = self._specification.runnable, self._limits
        assert model
        lookahead = _DEFAULT_START if limits.max_states is None else _UP_TO_THE_LIMIT
        with suppress(LimitError):
            search = nearest_states(model, limits, self._threads, self._specification.ticking, lookahead)
            return self._refuted_in(search, list(self._wanted.chosen))
        return None

    def _refuted_in(self, search: PartialSearch, names: list[str]) -> Verification | None:
        """If what is explored refutes one of these checks."""
        wanted = self._wanted._replace(chosen={name: self._wanted.chosen[name] for name in names})
        # The limit on states may be reached already, and `after` makes copies of states.
        limits, found = replace(self._limits, max_states=None), None
        self._start_size = int(search.tally["states"]), int(search.tally["transitions"])
        with suppress(LimitError), held_back() as warnings:
            if names:
                space = self._specification.labelled(search.space())
                found = Checker(self._specification, wanted, space, limits, search.unexplored).verification()
        if found is None or found.holds:
            return None
        release(warnings)
        return found

    def _undecided(self) -> list[str]:
        applying = (name for name in self._wanted.chosen if not skipped_check(self._specification, name))
        return [name for name in applying if name not in self._race.decided]

    def _early(self, refuted: Verification | None = None) -> Verification:
        """What the race has decided, and what the start of the state space has `refuted`."""
        race, goals = self._race, {goal.name for goal in self._goals}
        known = {check.name: check for check in (refuted.checks if refuted else ())} | race.decided
        checks = [
            known.get(name)
            or skipped_check(self._specification, name)
            or Check(name, None, reason=CUT_OFF if name in goals else _NEEDS_ALL)
            for name in self._wanted.chosen
        ]
        is_cut_off = bool(refuted or race.is_cut_off or goals - known.keys())
        return Verification(
            *(max(race.size, self._start_size) if is_cut_off else race.size),
            checks,
            is_cut_off,
            sampled=sampled(self._specification.model),
            is_reduced=True,
            is_open=bool(self._undecided()),
            lacks_findings=not self._is_chosen,
        )


def _ends_within(search: PartialSearch, states: int) -> bool:
    """Goes on until all is explored, or somewhat more than that many states are found."""
    tally = search.tally
    while tally["expanded"] < tally["states"] <= states:
        expanded, found = int(tally["expanded"]), int(tally["states"])
        search.expand(max(1, min(expanded, (states - found) * expanded // found), expanded // 16))
    return bool(tally["expanded"] == tally["states"])
