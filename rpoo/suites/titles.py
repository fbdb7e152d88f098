"""A title for each plan, which starts with what sets it apart from the plans before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from rpoo._support.errors import LimitError
from rpoo._support.limits import Limits
from rpoo._support.wording import printable
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.suspension import is_silence
from rpoo.messages.message import Message, parts_of
from rpoo.statespace.explorer import StateSpace
from rpoo.suites.criteria.table import criterion_named
from rpoo.suites.planning.path_finder import PathFinder
from rpoo.suites.problem import CoverageProblem
from rpoo.suites.suite import Plan

_MOST_NAMES, _LONGEST_NAME = 3, 60
# Beyond these, titles would take longer than the selection, so they have the names of messages.
_MOST_MEMBERS, _MOST_DOUBTFUL_EDGES = 500_000, 10_000


def titles_of(suspension: CompiledAutomaton, plans: Sequence[Plan], criterion: str) -> Iterator[str]:
    checked: list[list[str]] = [[]] * len(plans)
    if suspension.specification.runnable and (
        criterion in ("transitions", "requirements") or _is_small(suspension)
    ):
        with suppress(LimitError):
            checked = list(_checked_by(suspension, plans))
    times: Counter[str] = Counter()
    for plan, found in zip(plans, checked, strict=True):
        names = sorted(found or _messages_of(plan), key=times.__getitem__)
        times.update(names)
        title = ", ".join(printable(name, _LONGEST_NAME) for name in names[:_MOST_NAMES]) or "silence"
        yield title + f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)


def _is_small(suspension: CompiledAutomaton) -> bool:
    """An edge is doubtful if its label may not tell its transitions."""
    space, doubtful = suspension.space, suspension.lts.transitions
    if isinstance(space, StateSpace):
        doubtful = np.array([len(ways) > 1 for ways in space.firings])[space.lts.label_ids].sum()
    return bool(suspension.sets.extents[:, 1].sum() <= _MOST_MEMBERS and doubtful <= _MOST_DOUBTFUL_EDGES)


def _checked_by(suspension: CompiledAutomaton, plans: Sequence[Plan]) -> Iterator[list[str]]:
    """The requirements that each covers, or else the system's transitions."""
    model = suspension.specification.runnable
    assert model
    requirements = model.requirements
    played = {name for name, cls in model.classes.items() if cls.environment}
    problem = CoverageProblem(suspension, None, criterion_named("transitions"), Limits())
    runs, names = problem.runs(suspension.kept)
    finder = PathFinder(runs, suspension)
    for plan in plans:
        path = finder.path([*plan.trace, *plan.closing])
        fired = [names[element] for element in path.elements.tolist()]
        met = [name for name, some in requirements.items() if any(each in fired for each in some)]
        yield met or [name for name in fired if name.partition(".")[0] not in played]


def _messages_of(plan: Plan) -> list[str]:
    labels = dict.fromkeys([*plan.trace, *plan.closing])
    parts = (part for label in labels if not is_silence(label) for part in parts_of(label))
    return list(dict.fromkeys(part.name if isinstance(part, Message) else str(part) for part in parts))
