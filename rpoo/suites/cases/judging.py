"""The automaton that judges a suite's runs. It allows more than the one that the cases were planned on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from rpoo.ioco.suspension import Allowed, CaseAutomaton, SuspensionAutomaton
from rpoo.ioco.timing import Timing
from rpoo.messages.message import Label
from rpoo.suites.cases.automata import CachedAutomaton, StoredAutomaton


def judge_of(planned: CaseAutomaton, *, ioco: bool, timing: Timing | None = None) -> SuspensionAutomaton:
    if isinstance(planned, StoredAutomaton) and planned.whole:
        return _Shortcut(planned, replace(planned.whole, view="verdicts", ioco=ioco))
    if not isinstance(planned, CachedAutomaton):
        return planned
    stored, whole = planned.stored, replace(planned.source, view="verdicts", ioco=ioco)
    if planned.source.is_directed:
        return replace(whole, tick=None, judged_with=timing)  # Verdicts never depend on the tick.
    if any(stored.states[state].inputs for state in stored.mid_event):
        return whole  # A system may act between two inputs, which the stored states do not allow.
    return _Shortcut(replace(planned, source=whole), whole)


class _Shortcut(SuspensionAutomaton):
    """Stored states serve until a surprise."""

    def __init__(self, quick: CaseAutomaton, whole: SuspensionAutomaton) -> None:
        self._quick, self._whole = quick, whole

    def allowed(self, state: int) -> Allowed:
        return self._quick.allowed(state)

    def edges_for(
        self, state: int, message: Label, is_input: bool, absent: frozenset[str] = frozenset()
    ) -> Mapping[Label, int]:
        allowed = self._quick.allowed(state)
        return allowed.inputs if is_input else allowed.outputs

    def is_output_due(self, state: int) -> bool:
        quick = self._quick
        return not quick.allowed(state).inputs and quick.in_event(quick.canonical(state)).surely

    def withheld(self, state: int) -> Iterable[Label]:
        return self._quick.withheld(state)

    def in_full(self) -> SuspensionAutomaton:
        return self._whole
