"""The after-sets of a system without its environment, made on demand within a budget of states."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from rpoo._support.errors import LimitError
from rpoo.graphs.search import reachable
from rpoo.ioco.lazy.after_sets import Member, Subsets
from rpoo.ioco.lazy.graph import LazyGraph, MidEvent, Node, Step
from rpoo.messages.message import LOCK, Label
from rpoo.messages.waits import Wait
from rpoo.mutation.inputs import Inputs
from rpoo.mutation.open_system import Move, OpenSystem, State
from rpoo.specification.boundary import EventView, Interaction

CRASH = "CRASH"
"""What the tester observes of a model error."""
_CRASHING = EventView(((Interaction(CRASH, False),),))

_SHARE_OF_ONE_TRACE = 10
"""One after-set may have a tenth of the budget, so that endless internal events leave room for a kill."""
VISITS_PER_STATE = 30
"""Few states can make very many sets, so the budget bounds the visits to them too."""


class _Awaiting(NamedTuple):
    """A state that has had the first inputs of an event which needs more."""

    state: State
    inputs: tuple[Label, ...]


SystemState: TypeAlias = State | _Awaiting | str | None
"""A machine's states are names. None after a model error."""
_InFlight: TypeAlias = tuple[Label, ...]
"""The inputs that were sent to a state and have not arrived."""
_Member: TypeAlias = Member[SystemState, _InFlight]
_AnyMember: TypeAlias = Member[SystemState, Any]
"""What is on its way is the concern of the behaviour that made it."""


@dataclass(eq=False)
class Possible:
    """The states that a trace may lead to. There is one for each set, so they compare by identity."""

    members: list[_AnyMember]
    outputs: dict[Label, list[_AnyMember]]
    """The kernel after each observation."""
    whole: bool
    """False if they were too many, so that the system may do more than these can."""
    after: dict[tuple[Label, bool, frozenset[str]], Possible] = field(default_factory=dict, repr=False)


class Behaviour(LazyGraph[SystemState]):
    """Its steps are the system's own, since any input may come. Past the budget, it raises `LimitError`."""

    def __init__(self, start: SystemState, budget: int) -> None:
        super().__init__()
        self._start, self._budget = start, budget
        self._room = max(1, budget // _SHARE_OF_ONE_TRACE)
        self._subsets: Subsets[SystemState, _InFlight] = Subsets(self, also=self._next_arrivals)
        self._sets: dict[tuple[frozenset[_Member], bool], Possible] = {}
        self._ignores: dict[tuple[Node[SystemState], Label], bool] = {}
        self._visits = self._largest = 0

    @property
    def spent(self) -> int:
        """The least budget that would have done so far."""
        return max(len(self.nodes), self._visits // VISITS_PER_STATE, self._largest * _SHARE_OF_ONE_TRACE)

    def start(self) -> Possible:
        return self._after_set([(self.node(self._start), ())], whole=True)

    def after(
        self, before: Possible, label: Label, known: frozenset[str], *, in_flight: bool = False
    ) -> Possible:
        """After an observation or an input, when the tester knows these names.

        An input arrives at once, as in ioco, unless it is `in_flight`.
        """
        if (found := before.after.get((label, in_flight, known))) is None:
            if label in before.outputs:
                kernel = before.outputs[label]
            elif in_flight:
                kernel = [(node, (*sent, label)) for node, sent in before.members]
            else:
                kernel = [(each, ()) for node, _ in before.members for each in self._arrivals(node, label)]
            kernel = [(self._reserving(node, known), sent) for node, sent in kernel]
            found = before.after[label, in_flight, known] = self._after_set(kernel, whole=before.whole)
        return found

    def visit(self, count: int = 1) -> None:
        self._visits += count
        self.afford(self._visits)

    def afford(self, visits: int) -> None:
        if visits > VISITS_PER_STATE * self._budget:
            raise LimitError(f"the budget of {self._budget:,} states ran out")

    def _weigh(self, key: SystemState | MidEvent[SystemState]) -> int:
        self.afford(VISITS_PER_STATE * (len(self.nodes) + 1))
        return 1

    def _after_set(self, kernel: Iterable[_Member], *, whole: bool) -> Possible:
        key = frozenset(kernel), whole
        self.visit(len(key[0]))
        if found := self._sets.get(key):
            return found
        members, is_closed = self._closure(kernel)
        self.visit(len(members))
        self._largest = max(self._largest, len(members))
        _, kernels = self._subsets.kernels(members)
        if any(sent for _, sent in members):
            # Silence counts only once every input has arrived.
            kernels[LOCK] = {(node, sent): None for node, sent in kernels.get(LOCK, ()) if not sent}
            # A member that is behind matters only by its outputs: its other steps are in the set already.
            speaking = [(n, sent) for n, sent in members if sent and any(s.label for s in self.steps(n))]
            members = [(node, sent) for node, sent in members if not sent] + speaking
        outputs = {label: list(kernels[label]) for label in sorted(kernels, key=str) if kernels[label]}
        found = self._sets[key] = Possible(members, outputs, whole=whole and is_closed)
        return found

    def _closure(self, kernel: Iterable[_Member]) -> tuple[list[_Member], bool]:
        room = self._room
        members, is_closed = self._subsets.closure(kernel, lambda members: len(members) <= room)
        return members[:room], is_closed

    def _next_arrivals(self, node: Node[SystemState], sent: _InFlight) -> Iterable[_Member]:
        return [(target, sent[1:]) for target in self._arrivals(node, sent[0])] if sent else ()

    def _arrivals(self, node: Node[SystemState], label: Label) -> list[Node[SystemState]]:
        """Where an input leads. If it is neither taken nor ignored, it waits for the system's next step."""
        if taken := self._accepting(node, label):
            return taken
        self.steps(node)
        if node.quiescent is not False and (node, label) not in self._ignores:
            # A quiescent state ignores an input that no internal events would let it take.
            members, is_closed = self._closure([(node, ())])
            if not is_closed:
                self.visit(len(members))
            is_resting = is_closed and bool(node.quiescent)
            self._ignores[node, label] = is_resting and not any(self._accepting(n, label) for n, _ in members)
        return [node] if self._ignores.get((node, label)) else []

    @abstractmethod
    def _accepting(self, node: Node[SystemState], label: Label) -> list[Node[SystemState]]:
        """Where an input leads if the system takes it now."""

    def _reserving(self, node: Node[SystemState], names: frozenset[str]) -> Node[SystemState]:
        """The same node, in which `new` gives none of these names."""
        return node


class ModelBehaviour(Behaviour):
    def __init__(self, system: OpenSystem, inputs: Inputs, budget: int) -> None:
        super().__init__(system.start, budget)
        self._system, self._inputs = system, inputs
        self._accepted: dict[tuple[Node[SystemState], Label], list[Node[SystemState]]] = {}
        self._reserved: dict[tuple[Node[SystemState], frozenset[str]], Node[SystemState]] = {}

    def _steps_of(self, node: Node[SystemState], state: SystemState) -> Iterator[Step[SystemState]]:
        if state is None:
            yield from self._unfold(node, _CRASHING, None)
        elif isinstance(state, State):
            for view, target in self._events(node, state):
                yield from self._unfold(node, view, target)

    def _events(self, node: Node[SystemState], state: State) -> Iterable[Move]:
        """`rpoo.ioco.lazy.one_order` says why some may stand for all."""

        def targets(at: Node[SystemState]) -> list[Node[SystemState]]:
            return [step.target for step in at.steps or ()] if at.is_reduced else []

        for moves in self._system.persistent_sets(state):
            if node not in reachable([self.node(target) for _, target in moves], targets):
                node.is_reduced = True
                return moves
        return self._system.own_events(state)

    def _arrivals(self, node: Node[SystemState], label: Label) -> list[Node[SystemState]]:
        if isinstance(label, Wait):
            return self._waiting(node, int(1000 * label.seconds))
        if self._system.is_reduced and self.steps(node) and node.is_reduced:
            return []
        return super()._arrivals(node, label)

    def _waiting(self, node: Node[SystemState], milliseconds: int) -> list[Node[SystemState]]:
        """Only a quiescent system lets time pass."""
        key, state = node.key, _state_of(node)
        if node.quiescent is None:
            self._closure([(node, ())])
        if not (node.quiescent and state and (later := self._system.waiting(state, milliseconds))):
            return []
        return [self.node(_Awaiting(later, key.inputs) if isinstance(key, _Awaiting) else later)]

    def _accepting(self, node: Node[SystemState], label: Label) -> list[Node[SystemState]]:
        if (found := self._accepted.get((node, label))) is None:
            found = []
            if isinstance(key := node.key, _Awaiting) or (isinstance(key, State) and not key.ahead):
                state, earlier = key if isinstance(key, _Awaiting) else (key, ())
                events, may_need_more = self._inputs.meaning((*earlier, label))
                for inputs in events:
                    for view, target in self._system.deliveries(state, inputs):
                        found.append(self.node(MidEvent(view.runs, target) if view.runs else target))
                if may_need_more:
                    found.append(self.node(_Awaiting(state, (*earlier, label))))
            self._accepted[node, label] = found
        return found

    def _reserving(self, node: Node[SystemState], names: frozenset[str]) -> Node[SystemState]:
        key, state = node.key, _state_of(node)
        if state is None or state.reserved == names:
            return node
        if (node, names) not in self._reserved:
            state = state._replace(reserved=names)
            if isinstance(key, MidEvent):
                key = MidEvent(key.due, state)
            else:
                key = _Awaiting(state, key.inputs) if isinstance(key, _Awaiting) else state
            self._reserved[node, names] = self.node(key)
        return self._reserved[node, names]


def reserved_in(node: Node[SystemState]) -> frozenset[str]:
    state = _state_of(node)
    return state.reserved if state else frozenset()


def _state_of(node: Node[SystemState]) -> State | None:
    key = node.key
    state = key.target if isinstance(key, MidEvent) else key.state if isinstance(key, _Awaiting) else key
    return state if isinstance(state, State) else None
