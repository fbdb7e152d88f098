"""Which of a model's transitions have fired, as far as a trace tells.

A transition counts if it fires in a run that explains one system's whole trace, with the fewest internal
events of the system. So it is Viterbi's algorithm: each possible state keeps the best runs that lead to it.
For requirements it keeps the evidence of all the runs, so as to tell what surely fired from what perhaps did.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from rpoo._support.grouping import grouped
from rpoo.execution.monitor.positions import Edge
from rpoo.execution.monitor.runs import Run
from rpoo.execution.online.evidence import Evidence, Met
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.directed import begun_at
from rpoo.ioco.lazy.graph import MidEvent, Node, Step
from rpoo.ioco.lazy.timed import TimedAutomaton
from rpoo.ioco.lazy.wire import has_unsent
from rpoo.messages.message import LOCK
from rpoo.specification.kinds import State

_UNSEEN = ""
"""The label of a timer's start, stop or expiry, and of a run's other steps with no message."""
_MOST_REMEMBERED = 50_000
_MOST_REVISABLE = 1_000
"""With connections or time, a step counts for good once the monitor has kept it for so many more."""


class _Best(NamedTuple):
    """The best runs to one state. Transitions are bits."""

    events: int
    """How many more internal events they have than the best to any state."""
    fired: int
    begun: int
    """Those of an event with messages still to come."""
    evidence: Evidence | None = None
    """None if no requirements are watched."""


Front = tuple[tuple[Node[State], _Best], ...]


class Firings:
    def __init__(self, automaton: LazyAutomaton, requirements: Mapping[int, Iterable[str]] = {}) -> None:
        """`requirements` has a bit for each that is to be watched, with its transitions."""
        self._automaton = automaton
        self._covers = grouped((name, bit) for bit, names in requirements.items() for name in names)
        model = automaton.specification.runnable
        self._bits = {name: 1 << place for place, name in enumerate(model.transitions if model else ())}
        self._missing = sum(self._bits.values())
        """Those that are not certain to count, whatever comes."""
        self._front: Front = ()
        self._runs: deque[tuple[Run, Front]] = deque()
        self._run_ids: set[int] = set()
        self._known: dict[Hashable, Front] = {}
        self._remembered, self._generation = 0, automaton.generation

    def begin(self) -> None:
        """A fresh system has started, so the last trace is whole."""
        self._missing &= ~self._if_ended()
        self._runs.clear()
        self._run_ids.clear()
        self._front = ()

    def forget(self) -> None:
        """As `begin`, but the traces so far no longer count."""
        self.begin()
        self._missing = sum(self._bits.values())

    def add(self, edge: Edge) -> None:
        """The next edge of a reading that will not be taken back."""
        if self._missing or self._covers:
            self._front = self.after(self._front, edge)
            self._missing &= ~_in_all(self._front)

    def follow(self, last: Run) -> None:
        """In place of `add`, for a monitor that follows one run and may change to another."""
        if not (self._missing or self._covers):
            return
        new: list[Run] = []
        for run in last.steps():
            if id(run) in self._run_ids:
                break
            if new or run.entry is not None:  # Its last steps may be ahead of the trace.
                new.append(run)
        while self._runs and self._runs[-1][0] is not run:
            self._run_ids.remove(id(self._runs.pop()[0]))
        self._front = self._runs[-1][1] if self._runs else ()
        for run in reversed(new):
            if run.move and run.move.edge:
                self._front = self.after(self._front, run.move.edge)
            elif run.before and run.before.position.state != run.position.state:
                unseen = Edge(run.before.position.state, _UNSEEN, False, run.position.state)
                self._front = self.after(self._front, unseen)
            self._runs.append((run, self._front))
            self._run_ids.add(id(run))
            if len(self._runs) > _MOST_REVISABLE:
                oldest, front = self._runs.popleft()
                self._run_ids.remove(id(oldest))
                self._missing &= ~_in_all(front)

    def reached(self) -> frozenset[str]:
        """If the trace ended here."""
        return self._names(~self._missing | self._if_ended())

    def settled(self) -> frozenset[str]:
        """Without those that only some of the possible states have behind them."""
        return self._names(~self._missing | _in_all(self._front))

    def evidence(self, front: Front | None = None) -> Evidence:
        """By default for the trace so far."""
        found = [best.evidence for _, best in (self._front if front is None else front) if best.evidence]
        return reduce(Evidence.either, found) if found else Evidence()

    @property
    def stamp(self) -> tuple[int, int]:
        """It changes if `reached` does, and is quicker to get."""
        return self._missing, self._if_ended()

    def _if_ended(self) -> int:
        return reduce(or_, (best.fired for _, best in self._front if not best.events), 0)

    def _names(self, bits: int) -> frozenset[str]:
        return frozenset(name for name, bit in self._bits.items() if bits & bit)

    def after(self, front: Front, edge: Edge) -> Front:
        key = front, edge, self._missing
        if (found := self._known.get(key)) is None:
            # With no front to go on from, every state that the trace allows there will do.
            found = self._moved(front, edge) or self._moved(self._afresh(edge.state, front), edge)
            if self._remembered > _MOST_REMEMBERED or self._generation != self._automaton.generation:
                self._known, self._remembered, self._generation = {}, 0, self._automaton.generation
            self._known[key] = found
            self._remembered += 1 + len(found)
        return found

    def _afresh(self, state: int, lost: Front) -> Front:
        view, members = self._automaton.view, self._automaton.after_set(state).members
        nodes = [view.node(view.start)] if state == 0 else [node for node, _ in members]
        best = _Best(0, 0, 0, self.evidence(lost)._replace(begun=Met()) if self._covers else None)
        return self._closed(state, [(node, best) for node in nodes])

    def _moved(self, front: Front, edge: Edge) -> Front:
        automaton = self._automaton
        members = self._members(edge.state)
        # The automaton may have forgotten the nodes, and a wait may have ruled some out.
        nodes = ((automaton.view.node(node.key), best) for node, best in front)
        sources = [(node, best) for node, best in nodes if node in members or begun_at(node)]
        if edge.label == _UNSEEN:
            return self._unseen(sources, edge)
        if edge.label == LOCK:
            may_all_rest = automaton.is_undecided(edge.state, LOCK)
            quiet = (
                (node, best._replace(evidence=best.evidence and best.evidence.after_silence()))
                for node, best in sources
                if node.quiescent is not False or may_all_rest
            )
            return self._closed(edge.target, quiet)
        kernel = []
        for node, best in sources:
            for step in automaton.steps_on(node, edge.label, edge.is_input):
                # With open values, each message tells anew which transitions the event has.
                before = best
                if step.fired and begun_at(node):
                    before = best._replace(
                        begun=0, evidence=best.evidence and best.evidence._replace(begun=Met())
                    )
                kernel.append((step.target, self._then(before, step)))
        return self._closed(edge.target, kernel)

    def _unseen(self, sources: Sequence[tuple[Node[State], _Best]], edge: Edge) -> Front:
        """A timed run's step may include the wait after it."""
        automaton = self._automaton
        if isinstance(automaton, TimedAutomaton):
            for state in automaton.changes(edge.state).values():
                if edge.target in (state, automaton.while_waiting(state)):
                    return self._closed(state, sources)
            for clock in automaton.clocks(edge.state) - automaton.clocks(edge.target):
                if (after := automaton.after_expiry(edge.state, clock)) is not None:
                    expired = ((automaton.view.expired(node, clock), best) for node, best in sources)
                    return self._closed(after, [(node, best) for node, best in expired if node])
        return self._closed(edge.target, sources)

    def _members(self, state: int) -> set[Node[State]]:
        return {node for node, _ in self._automaton.after_set(state).members}

    def _closed(self, state: int, kernel: Iterable[tuple[Node[State], _Best]]) -> Front:
        """The members of an after-set that internal steps reach."""
        members = self._members(state)
        found: dict[Node[State], _Best] = {}
        due = deque(kernel)
        while due:
            node, best = due.popleft()
            if known := found.get(node):
                best = _either(known, best)
                if best == known:
                    continue
            found[node] = best
            if node in members or node.is_skipped:  # So it searches nothing that the automaton has not.
                steps = self._automaton.view.steps(node)
                due += ((step.target, self._then(best, step)) for step in steps if step.label is None)
        kept = [(node, best) for node, best in found.items() if node in members or begun_at(node)]
        least = min((best.events for _, best in kept), default=0)
        return tuple((node, best._replace(events=best.events - least)) for node, best in kept)

    def _then(self, best: _Best, step: Step[State]) -> _Best:
        begun = best.begun | sum(self._bits[name] for name in step.fired)
        events = best.events + (step.label is None and bool(step.fired) and not step.idle)
        goes_on = isinstance(step.target.key, MidEvent) or has_unsent(step.target)
        if evidence := best.evidence:
            bits = sum({bit for name in step.fired for bit in self._covers.get(name, ())})
            evidence = evidence.before_input() if step.is_input else evidence
            is_output = step.label is not None and not step.is_input
            evidence = evidence.after_step(bits, is_output=is_output, ends_event=not goes_on)
        if goes_on:
            return _Best(events, best.fired & self._missing, begun & self._missing, evidence)
        return _Best(events, (best.fired | begun) & self._missing, 0, evidence)


def _either(one: _Best, other: _Best) -> _Best:
    """For the runs of both."""
    evidence = one.evidence and other.evidence and one.evidence.either(other.evidence)
    if one.events == other.events:
        return _Best(one.events, one.fired | other.fired, one.begun | other.begun, evidence)
    return (one if one.events < other.events else other)._replace(evidence=evidence)


def _in_all(front: Front) -> int:
    return reduce(and_, (best.fired for _, best in front)) if front else 0
