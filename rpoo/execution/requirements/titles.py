"""A title for each case, which says what sets it apart from the cases before it."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from rpoo._support.errors import LimitError, ModelError
from rpoo._support.wording import printable
from rpoo.execution.monitor.positions import Edge
from rpoo.execution.online.firings import Firings
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.suspension import is_silence
from rpoo.messages.message import Message, parts_of
from rpoo.suites.suite import Case, Suite

_MOST_NAMES, _LONGEST_NAME = 3, 60
_MOST_STEPS = 200
_MOST_WEIGHT = 300_000
"""Of the states that are worked out for titles. Later cases are named for their messages, which is free."""


def titled(suite: Suite) -> Suite:
    # Not the suite's shared one, since what that has worked out already would change the titles.
    source = suite.source
    automaton = source and source.unshared()
    firings = automaton and Firings(automaton)
    times: Counter[str] = Counter()
    cases = []
    for case in suite.cases:
        names: list[str] = []
        if automaton and firings:
            with suppress(LimitError, ModelError):
                names = _checked_by(case, automaton, firings)
        names = sorted(names or _messages_of(case), key=times.__getitem__)
        times.update(names)
        title = ", ".join(printable(name, _LONGEST_NAME) for name in names[:_MOST_NAMES]) or "silence"
        more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
        cases.append(case._replace(title=title + more))
    return replace(suite, cases=cases)


def _checked_by(case: Case, automaton: LazyAutomaton, firings: Firings) -> list[str]:
    """The plan's requirements, or else the system's transitions."""
    model, state = automaton.specification.runnable, 0
    assert model
    firings.forget()
    for label in case.plan[:_MOST_STEPS]:
        if automaton.view.weight > _MOST_WEIGHT:
            return []
        allowed = automaton.allowed(state)
        if (target := allowed.target(label)) is None:
            break
        firings.add(Edge(state, label, label not in allowed.outputs, target))
        state = automaton.after_set(target).state
    fired = firings.reached()
    return [name for name, some in model.requirements.items() if not fired.isdisjoint(some)] or [
        name
        for name in model.transitions
        if name in fired and not model.classes[name.partition(".")[0]].environment
    ]


def _messages_of(case: Case) -> list[str]:
    parts = (part for label in dict.fromkeys(case.plan) if not is_silence(label) for part in parts_of(label))
    return list(dict.fromkeys(part.name if isinstance(part, Message) else str(part) for part in parts))
