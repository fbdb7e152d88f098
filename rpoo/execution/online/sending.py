"""When an input may go on its connection, and which others overlap it."""

from __future__ import annotations

import random

from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.online.walking import Walk
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.messages.message import LOCK, Label, joined

_MOST_AT_ONCE = 5
_MOST_OUTPUTS_AWAITED = 20


class Sender:
    """A purpose needs the very inputs that it has planned, so they go alone."""

    def __init__(self, automaton: LazyAutomaton, chance: random.Random, walk: Walk, *, overlap: bool) -> None:
        self._automaton, self._chance, self._walk, self.overlaps = automaton, chance, walk, overlap
        self._connections = automaton.connections()

    def must_wait(self, monitor: Monitor, real: Label) -> bool:
        """Whether an input may meet earlier ones on other connections, where that is unwanted or unsafe."""
        latest = monitor.trace[-_MOST_OUTPUTS_AWAITED:]
        if monitor.is_input_urgent or not any(is_input for _, is_input in latest):
            return False
        if latest[-1].label == LOCK:
            return False
        if not self.overlaps:
            return bool(monitor.in_flight) or not monitor.allows_silence
        return bool(monitor.in_flight) and not monitor.takes(real, surely=True)

    def with_others(self, monitor: Monitor, state: int, label: Label) -> Label:
        """In the system's names, with requests on other connections that are specified in every order."""
        connections, burst = self._connections, [monitor.real_input(label)]
        if not (connections and self.overlaps) or self._automaton.purpose:
            return burst[0]
        used = {connections.of_message(label, True)}

        def suits(other: Label) -> bool:
            # A second request on one connection would be one that the model's client does not make yet.
            return connections.of_message(other, True) not in used and self._is_whole_event(state, other)

        for _ in range(_MOST_AT_ONCE - 1):
            if self._chance.random() >= self._walk.overlap or not self._is_whole_event(state, label):
                break
            if (other := self._walk.beside(state, suits)) is None:
                break
            if monitor.takes(joined([*burst, real := monitor.real_input(other)]), surely=True):
                burst.append(real)
                used.add(connections.of_message(other, True))
        return joined(burst)

    def _is_whole_event(self, state: int, label: Label) -> bool:
        automaton = self._automaton
        target = automaton.after_input(state, label)
        return target is not None and not (automaton.is_input_due(state) or automaton.is_input_due(target))
