"""What an update keeps of an earlier suite, so that a small change to a model gives a small diff."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import count

from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.suspension import UNKNOWN
from rpoo.messages.message import Label
from rpoo.suites.assembling import planned
from rpoo.suites.suite import Plan

Traces = Mapping[str, Sequence[Label]]
"""Of cases, by their names."""


def still_allowed(suspension: CompiledAutomaton, earlier: Sequence[Plan]) -> Traces:
    """The plans that are traces of this specification too, with each message going the same way."""
    labels = {str(label): label for label in suspension.labels}

    def followed(plan: Plan) -> list[Label] | None:
        state, trace = 0, []
        for old in plan.trace:
            if (label := labels.get(str(old))) is None:
                return None
            inputs, outputs, _ = suspension.allowed(state).waiting(label)
            if (state := (inputs if old in plan.inputs else outputs).get(label, UNKNOWN)) == UNKNOWN:
                return None
            trace.append(label)
        return trace

    return {plan.name: trace for plan in earlier if (trace := followed(plan)) is not None}


def updated(
    suspension: CompiledAutomaton,
    plans: list[Plan],
    earlier: Sequence[Plan],
    observations: int,
    kept: Traces | None = None,
) -> list[Plan]:
    """The `kept` cases under their names, by default all that are still allowed. Then the other plans.

    Those get numbers that no earlier case had, so that a name never comes to mean another case.
    """
    if not earlier:
        return plans
    kept = still_allowed(suspension, earlier) if kept is None else kept
    credits: dict[tuple[Label, ...], dict[int, list[int]]] = {}
    for plan in plans:
        steps = credits.setdefault(tuple(plan.trace), {})
        for step, elements in plan.credits.items():
            steps[step] = sorted({*steps.get(step, ()), *elements})
    numbers = (int(found[1]) for plan in earlier if (found := re.fullmatch("case-([0-9]{1,18})", plan.name)))
    names = (f"case-{number}" for number in count(max(numbers, default=0) + 1))
    known = set(map(tuple, kept.values()))
    traces = {**kept, **{next(names): trace for trace in credits if trace not in known}}
    return [
        planned(suspension, name, trace, credits.get(tuple(trace), {}), observations)
        for name, trace in traces.items()
    ]
