"""How much the user wants each input."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from rpoo._support.progress import warn
from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.language.model import Receive, Send, Transition
from rpoo.messages.message import Label
from rpoo.specification.kinds import Specification

_LIGHTEST, _HEAVIEST = 1e-12, 1e12
"""No test is long enough to tell weights beyond these apart, and their products would overflow."""


class Weights:
    """An input's weight is that of the transition which sends it, times that of the one which takes it.

    If several may take it, the greatest counts.
    """

    def __init__(self, automaton: LazyAutomaton, given: Mapping[str, float]) -> None:
        self._automaton = automaton
        self._given = {name: each and min(max(each, _LIGHTEST), _HEAVIEST) for name, each in given.items()}
        self._takers = _takers_by_sender(automaton.specification)
        chosen = {*self._takers, *(taker for takers in self._takers.values() for taker in takers)}
        for name in (name for name in given if name not in chosen):
            warn(f"the weight of `{name}` has no effect, as that transition neither sends nor takes an input")

    def most(self, sender: str, cap: float = math.inf) -> float:
        """For the inputs of one of the environment's transitions, if no taker counts for more than `cap`."""
        return self._given.get(sender, 1) * min(self._greatest(self._takers.get(sender, ())), cap)

    def of(self, after_set: AfterSet, label: Label) -> float:
        steps = (
            step for node, _ in after_set.members for step in self._automaton.steps_on(node, label, True)
        )
        return max((self._of_event(sorted(step.fired)) for step in steps), default=1)

    def _of_event(self, fired: list[str]) -> float:
        """An asynchronous input is taken in a later event."""
        takers = [taker for name in fired for taker in self._takers.get(name, ())]
        senders = math.prod(self._given.get(name, 1) for name in fired if name in self._takers)
        return senders * self._greatest([name for name in fired if name in takers] or takers)

    def _greatest(self, names: Iterable[str]) -> float:
        return max((self._given.get(name, 1) for name in names), default=1)


def _takers_by_sender(specification: Specification) -> dict[str, list[str]]:
    """A net has no environment, so each of its inputs is one transition."""
    model = specification.runnable
    assert model
    if not specification.model:
        views = {name: specification.view_of(each.label) for name, each in model.transitions.items()}
        inputs = {name for name, view in views.items() if any(run[0].is_input for run in view.runs)}
        # Side files may make some of a transition's bindings inputs.
        return {name: [] for name, each in model.transitions.items() if name in inputs or each.binding}
    sides = {True: dict[str, Transition](), False: dict[str, Transition]()}
    for name, transition in model.transitions.items():
        sides[model.classes[name.partition(".")[0]].environment][name] = transition
    return {
        name: [taker for taker, each in sides[False].items() if _takes(each, sender)]
        for name, sender in sides[True].items()
        if any(isinstance(action, Send) for action in sender.actions)
    }


def _takes(taker: Transition, sender: Transition) -> bool:
    return any(
        receive.takes(send.message, len(send.each_argument))
        for receive in taker.actions
        if isinstance(receive, Receive)
        for send in sender.actions
        if isinstance(send, Send)
    )
