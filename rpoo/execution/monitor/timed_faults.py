"""Says what was early or late, and by how much: by the least room that would let a run explain the trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from rpoo._support.wording import printable
from rpoo.execution.monitor.bounds import Bounds, Started, times_of
from rpoo.execution.monitor.queues import Entry, Kind
from rpoo.execution.monitor.runs import Run
from rpoo.execution.monitor.timed_runs import LOOK_BACK, names_in
from rpoo.execution.monitor.zones import MILLISECOND, seconds_at
from rpoo.messages.atoms import atoms
from rpoo.messages.waits import duration_text, spell_seconds

_RUNS_FOR_A_LOCK, _RUNS_FOR_A_TRY = 400, 2_000
_RUNS_FOR_THE_BLAME, _RUNS_FOR_THE_ADVICE = 30_000, 15_000
"""For all the tries together. Past that, the reason is a plainer one."""
_PERHAPS_SLOW = "a greater --latency may explain it"

Answer = tuple[bool | None, int]
"""Whether a run has the trace (None if that is not known), and the work that it took."""


class Search(NamedTuple):
    answer: Callable[[Bounds, int | None, int], Answer]
    """It is given other bounds, perhaps the time of a LOCK to put in the surprise's place, and its work."""
    more_work: int
    """What it may need beyond the usual."""


class Mistiming(NamedTuple):
    text: str
    may_be_slow: bool
    started_by: int | None = None
    """The entry that started the timer which it names."""


class _TooDear(Exception):
    pass


class _Tries:
    """Searches that share an amount of work."""

    def __init__(self, search: Search, work: int) -> None:
        self._search, self._work = search, work

    def __call__(self, bounds: Bounds, time: int | None = None, work: int = _RUNS_FOR_A_TRY) -> bool | None:
        if self._work < (work := work + self._search.more_work):
            raise _TooDear
        is_explained, used = self._search.answer(bounds, time, work)
        self._work -= used
        return is_explained


def mistiming(
    entries: Sequence[Entry], runs: Sequence[Run], bounds: Bounds, blaming: Search, exact: Search
) -> Mistiming:
    """`entries` end with the surprise, and `runs` come near to it. The last is the one that was followed."""
    tries = _Tries(blaming, _RUNS_FOR_THE_BLAME)

    def is_overdue(time: int, but_for: Started | None = None) -> bool:
        """Whether a LOCK would have been wrong then. A run that allows one is soon found."""
        time = min(max(time, _previous(entries, bounds)), entries[-1].time)
        return not tries(bounds._replace(loose=but_for, later=1), time, _RUNS_FOR_A_LOCK)

    text, step, advice = "", None, _PERHAPS_SLOW
    with suppress(_TooDear):
        blamed = _of_an_overdue_timer(entries, runs[-1], bounds, is_overdue)
        text, step = blamed or _of_a_timer(entries, runs, bounds, tries) or ("", None)
    if bounds.is_virtual:
        return Mistiming(text, False, step)
    with suppress(_TooDear):
        tries = _Tries(blaming, _RUNS_FOR_THE_ADVICE)
        text = text or _of_a_reply(entries[-1], is_overdue)
    with suppress(_TooDear):
        advice = _of_the_latency(entries[-1], bounds, _Tries(exact, _RUNS_FOR_THE_ADVICE))
    return Mistiming("; ".join(filter(None, [text, advice])), bool(advice), step)


def _of_an_overdue_timer(
    entries: Sequence[Entry], run: Run, bounds: Bounds, is_overdue: Callable[..., bool]
) -> tuple[str, int | None] | None:
    """The one at whose deadline the silence became wrong, however many have run out since."""
    if run.times is None:
        return None
    zone, timers, *_ = times_of(run)
    ends = {timer: bounds.deadline(timer, zone) for timer in timers.values()}
    for timer in sorted(ends, key=ends.__getitem__):
        if (last := ends[timer] + bounds.latency - bounds.is_virtual) >= entries[-1].time:
            break
        if is_overdue(last + 1):
            if is_overdue(last):
                break
            tied = [each for each in ends if ends[each] == ends[timer]]  # A silent one may end with it.
            blamed = next((each for each in tied if tied[1:] and not is_overdue(last + 1, each)), timer)
            return f"{_named(blamed, entries)} {_late(blamed, entries[-1].time - ends[timer])}", blamed.entry
    return None


def _late(timer: Started, by: int) -> str:
    how = f"is at least {spell_seconds(seconds_at(by))} s late, as" if by else "has not run out, though"
    return f"{how} it lasts {duration_text(timer.clock.timer.latest)} at most"


def _of_a_reply(surprise: Entry, is_overdue: Callable[[int], bool]) -> str:
    if not is_overdue(surprise.time):
        return ""
    due = _least(surprise.time // MILLISECOND + 1, lambda time: is_overdue(time * MILLISECOND)) - 1
    late = spell_seconds(seconds_at(surprise.time - due * MILLISECOND))
    return f"an output was due by {duration_text(due)}, and is {late} s late"


def _of_the_latency(surprise: Entry, bounds: Bounds, tries: _Tries) -> str:
    def explains(more: int) -> bool:
        if (is_explained := tries(bounds._replace(latency=bounds.latency + more * MILLISECOND))) is None:
            raise _TooDear
        return is_explained

    if surprise.kind is Kind.STAMP:  # A figure would only tell when the waiting stopped.
        return _PERHAPS_SLOW
    if not explains(whole := surprise.time // MILLISECOND + 1):
        return ""
    more = _least(whole, explains)
    return f"--latency {spell_seconds(seconds_at(bounds.latency + more * MILLISECOND))} would explain it"


def _previous(entries: Sequence[Entry], bounds: Bounds) -> int:
    """A wait may be cut short."""
    before = (entries[at] for at in reversed(range(len(entries) - 1)))
    return next((each.time for each in before if not (bounds.is_virtual and each.kind is Kind.STAMP)), 0)


def _of_a_timer(
    entries: Sequence[Entry], runs: Sequence[Run], bounds: Bounds, tries: _Tries
) -> tuple[str, int | None] | None:
    def explains(other: Bounds) -> bool | None:
        with suppress(_TooDear):
            return tries(other)
        return None

    for timer in _suspects(entries, runs):
        loose, earliest = bounds._replace(loose=timer), timer.clock.timer.earliest

        def sooner(by: int, loose: Bounds = loose) -> bool | None:
            return explains(loose._replace(sooner=_all_below(by + 1)))

        def later(by: int, loose: Bounds = loose) -> bool | None:
            return explains(loose._replace(later=_all_below(by + 1)))

        if sooner(earliest):
            by = _least(earliest, sooner)
            how = (
                f"at least {spell_seconds(seconds_at(by * MILLISECOND + bounds.earliness))} s " if by else ""
            )
            fault = f"ran out {how}early, as it lasts {duration_text(earliest)} or more"
        elif later(whole := entries[-1].time // MILLISECOND + 1):
            fault = _late(timer, _least(whole, later) * MILLISECOND + bounds.latency)
        else:
            continue
        return f"{_named(timer, entries)} {fault}", timer.entry
    return None


def _suspects(entries: Sequence[Entry], runs: Sequence[Run]) -> Iterator[Started]:
    """First those whose token the last messages name, and of those the latest."""
    steps = (step for run in runs for step in islice(run.steps(), LOOK_BACK) if step.times)
    bags = {id(bag): bag for bag in (times_of(step).timers for step in steps)}
    timers = dict.fromkeys(timer for bag in bags.values() for timer in bag.values())
    last = [entry for entry in entries[-4:] if entry.kind in (Kind.INPUT, Kind.OUTPUT)][-2:]
    names = {name for entry in last for name in atoms(entry.label)}
    return iter(sorted(timers, key=lambda timer: -len(names & names_in(timer.clock))))


def _named(timer: Started, entries: Sequence[Entry]) -> str:
    name = f"the timer of `{printable(timer.clock, 100)}` ({timer.arc.file}:{timer.arc.line})"
    if timer.entry is None:
        return f"{name}, which the system started by itself,"
    return f"{name}, started by step {timer.entry + 1:,}, `{printable(entries[timer.entry].label, 100)}`,"


def _all_below(milliseconds: int) -> int:
    """With so much room in each try, a figure is rounded down."""
    return milliseconds * MILLISECOND - 1


def _least(most: int, holds: Callable[[int], bool | None]) -> int:
    """`holds(most)` is true. At the first None, it gives the least that the answers so far leave possible."""
    least = 0
    while least < most and (answer := holds(middle := (least + most) // 2)) is not None:
        least, most = (least, middle) if answer else (middle + 1, most)
    return least
