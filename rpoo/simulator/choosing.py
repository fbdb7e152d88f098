"""Names one result of a label by what it changes. Unlike its rank, that outlasts an edit of the model."""

from __future__ import annotations

from collections.abc import Sequence

from rpoo._support.wording import composed
from rpoo.semantics.configuration import Configuration
from rpoo.simulator.describing import change_lines
from rpoo.simulator.scenario import NOTHING_MORE, Result

Change = tuple[Configuration, Configuration]
"""Before an event, and after it."""


def result_among(chosen: Change, changes: Sequence[Change]) -> Result:
    """What tells it from the others."""
    own, *others = _traits([chosen, *changes])
    shared = set(own).intersection(*others)
    return tuple(trait for trait in own if trait not in shared) or (NOTHING_MORE,)


def fitting(result: Result, changes: Sequence[Change]) -> list[int]:
    """The places of those that have all of it, and the least besides."""
    wanted = set(result) - {NOTHING_MORE}
    sizes = {at: len(traits) for at, traits in enumerate(_traits(changes)) if wanted.issubset(traits)}
    least = min(sizes.values(), default=0)
    return [at for at, size in sizes.items() if size == least]


def _traits(changes: Sequence[Change]) -> list[list[str]]:
    """If they start from several configurations, what each has there counts too, after a `=`."""
    sources = {before for before, _ in changes}
    had = {one: change_lines(Configuration({}), one) if len(sources) > 1 else [] for one in sources}
    lines = ([*change_lines(*change), *(f"={line[1:]}" for line in had[change[0]])] for change in changes)
    return [[composed(" ".join(line.split(None, 2))) for line in each] for each in lines]
