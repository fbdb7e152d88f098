"""The suspension automaton, computed on demand straight from the semantics. A model needs no numba."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from rpoo._support.errors import LimitError
from rpoo._support.progress import held_back
from rpoo.ioco.lazy.after_sets import Kernels, Member, Subsets
from rpoo.ioco.lazy.graph import MidEvent, Node, Step
from rpoo.ioco.lazy.growth import Growth, too_many
from rpoo.ioco.lazy.lenient import LenientModelView, LenientPlainView
from rpoo.ioco.lazy.likeness import Likeness
from rpoo.ioco.lazy.view import LazyView
from rpoo.ioco.lazy.wire import WireView, has_unsent, is_input_due, unsent
from rpoo.ioco.suspension import Allowed, Pair, SuspensionAutomaton
from rpoo.messages.message import Label
from rpoo.purposes.purpose import Event, Purpose, Reading
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.open_choices import Knowledge
from rpoo.specification.connections import Connections
from rpoo.specification.kinds import Specification, State

DEFAULT_MAX_STATES = 20_000
"""How many states of a model one trace may lead to."""
_WEIGHT_PER_STATE = 150
"""States that are heavier than this on average (see `Node.weight`) reach that limit sooner."""
_KEPT_WEIGHT = 4_000_000
"""About 200 MB. At this weight the automaton forgets all, so that a test may go on for ever."""
_LARGE_SET = 16
_MOST_COMPARED = 16
"""Members of an after-set, for its likeness."""
_SET_WEIGHT = 40
"""Of an empty set. Each member adds 2."""

_Member: TypeAlias = Member[State, int]
"""With the purpose's state."""
Outlook = Literal["open", "accepted", "refused"]


class _Number(int):
    """A state's number. It carries what it stands for, so it stays valid when the automaton forgets."""

    kernel: Sequence[_Member]
    generation: int


@dataclass(slots=True, eq=False)
class AfterSet:
    """All the states of the specification that a trace may lead to."""

    state: int
    """Of the automaton's states that stand for it, the first that was asked about."""
    members: Sequence[_Member]
    allowed: Allowed
    outlook: Outlook
    progress: int
    """Roughly how far the purpose has got."""
    furthest: int
    """A state of the purpose that has got so far."""
    is_input_due: bool
    partly_refused: frozenset[Label] | None = None
    names_met: int = 0
    """How many created objects were known when `allowed.freed` was worked out."""
    answers: dict[Hashable, Any] = field(default_factory=dict)
    """What was worked out for single real messages."""


class LazyAutomaton(SuspensionAutomaton):
    """Without `exact_names`, created objects may get other numbers than in the state space.

    Its view is that for verdicts. With `view=LazyView` it is that of test graphs, as when compiled.

    `allowed` raises `LimitError` if a trace leads to too many states, and `ModelError` if one has an error.
    """

    def __init__(
        self,
        specification: Specification,
        *,
        uioco: bool = False,
        ioco: bool = False,
        purpose: Purpose | None = None,
        exact_names: bool = True,
        max_states: int | None = None,
        view: type[LazyView] = WireView,
        numbers_above: int = 0,
    ) -> None:
        """Its states but the first get `numbers_above` that."""
        self.specification = specification
        self.purpose = purpose
        self.uioco, self._ioco = uioco, ioco
        self._lenient: LazyAutomaton | None = None
        self.generation = 0
        """How often it has forgotten all, to bound its memory. An after-set then gets a new number."""
        self.view = view(specification, purpose, exact_names=exact_names or purpose is not None)
        self._subsets: Subsets[State, int] = Subsets(self.view, self._moved if purpose else None)
        self.max_states = max_states or (DEFAULT_MAX_STATES if specification.runnable else 2**62)
        self._numbers = numbers_above
        self._growth = Growth()
        self._likeness: Likeness | None
        self.fixed_names = specification.fixed_names
        self._connections = Connections.of(specification.model)
        self._begin()

    @property
    def has_samples(self) -> bool:
        """Whether `allowed` has only some of the values of some choices. It may come to be so."""
        return False

    def allowed(self, state: int) -> Allowed:
        after_set = self._after_sets.get(state) or self.after_set(state)
        if after_set.names_met != len(self.view.created):
            after_set.names_met = len(self.view.created)
            after_set.allowed = after_set.allowed._replace(freed=self._freed(after_set.members))
        return after_set.allowed

    def after_set(self, state: int) -> AfterSet:
        after_set = self._after_sets.get(state)
        if after_set is None:
            known = self._known(state)
            if self.view.weight > self._forgot_at + _KEPT_WEIGHT:
                self.view.forget()
                self.generation += 1
                self._begin()
            kernel = known.kernel
            if known.generation != self.generation:
                kernel = [(self.view.node(node.key), at) for node, at in kernel]
            members = self._closure(kernel)
            key = frozenset(members)
            after_set = self._by_members.get(key)
            if after_set is None:
                after_set = self._by_members[key] = self._describe(known, members)
            self._after_sets[state] = after_set
        return after_set

    def partly_refused(self, state: int) -> frozenset[Label]:
        """The inputs that only some members take. For verdicts, lazy transitions may never fire."""
        after_set = self.after_set(state)
        if after_set.partly_refused is None:
            nodes, is_for_verdicts = self._possible(after_set.members), isinstance(self.view, WireView)
            after_set.partly_refused = self.view.partly_refused(nodes, trusts_lazy=not is_for_verdicts)
        return after_set.partly_refused

    def steps_on(self, node: Node[State], label: Label, is_input: bool) -> Iterable[Step[State]]:
        """A member's steps with the very label of an edge. It lists no inputs."""
        return self.view.steps_on(node, label, is_input)

    def inputs_with(self, state: int, knowledge: Knowledge) -> Mapping[Label, int]:
        """Where it has not listed them all already, only those with the values that `knowledge` tries."""
        return self.after_set(state).allowed.inputs

    def withheld(self, state: int) -> Iterable[Label]:
        return self.partly_refused(state) if self.uioco else ()

    def is_input_due(self, state: int) -> bool:
        return self.after_set(state).is_input_due

    def is_output_due(self, state: int) -> bool:
        after_set = self.after_set(state)
        return not after_set.is_input_due and all(isinstance(n.key, MidEvent) for n, _ in after_set.members)

    def connections(self) -> Connections | None:
        return self._connections

    def once_ended(self, state: int, name: str) -> int | None:
        def has_ended(key: object) -> bool:
            key = key.target if isinstance(key, MidEvent) else key
            return isinstance(key, Configuration) and all(ref.name != name for ref in key.objects)

        kernel = [member for member in self.after_set(state).members if has_ended(member[0].key)]
        return self._state(kernel) if kernel else None

    def likeness(self, state: int, names: Sequence[Pair]) -> Hashable | None:
        model = self.specification.model
        if not (model and self.view.may_rename):
            return None
        keys = [node.key for node, _ in self.after_set(state).members if not node.is_reduced]
        settled = [key for key in keys if isinstance(key, Configuration) and not unsent(key)]
        if len(settled) < len(keys) or len(keys) > _MOST_COMPARED:
            return None
        self._likeness = likeness = self._likeness or Likeness(model)
        return frozenset(likeness.of(each, names) for each in settled)

    def is_strict(self) -> bool:
        return self._ioco

    def is_partial(self) -> bool:
        return isinstance(self.view, WireView) and self.view.is_partial

    def lenient(self) -> LazyAutomaton | None:
        if self._lenient is None and not self.specification.has_unlisted_labels:
            apart = replace(self.specification, boundary=replace(self.specification.boundary, atomic=False))
            view = LenientModelView if apart.model else LenientPlainView
            with held_back():  # This automaton has given the same warnings.
                self._lenient = LazyAutomaton(apart, exact_names=False, max_states=self.max_states, view=view)
        return self._lenient

    def in_all_orders(self) -> LazyAutomaton | None:
        if not self.view.may_lack_takers:
            return None
        twin = copy(self)
        with held_back():  # This automaton has given the same warnings.
            twin.view = type(self.view)(self.specification, self.purpose, exact_names=self.view.exact_names)
        twin.view.keeps_all_orders = True
        twin._subsets, twin._growth = Subsets(twin.view, twin._moved if self.purpose else None), Growth()
        twin._begin()
        return twin

    def state_of(self, start: State) -> int:
        """Where a trace would begin if the specification started there."""
        return self._state([(self.view.node(start), 0)])

    def after_sets(self) -> Iterable[AfterSet]:
        """All that it has worked out, and not forgotten."""
        return self._by_members.values()

    def knows(self, state: int) -> bool:
        return state in self._after_sets

    def kernel_size(self, state: int) -> int:
        """How many states of the specification the last label leads to directly. It costs no search."""
        return len(self._known(state).kernel)

    def _known(self, state: int) -> _Number:
        return state if isinstance(state, _Number) else self._states[state]

    def _begin(self) -> None:
        self._forgot_at = self.view.weight
        self._after_sets: dict[int, AfterSet] = {}
        self._by_members: dict[frozenset[_Member], AfterSet] = {}
        self._by_kernel: dict[frozenset[_Member], _Number] = {}
        self._readings: dict[Event, Reading] = {}
        self._likeness = None
        self._states: dict[int, _Number] = {}
        start = self.view.node(self.view.start)
        self._state([(start, self._settled(0, start))], 0)

    def _state(self, kernel: Sequence[_Member], number: int | None = None) -> _Number:
        key = frozenset(kernel)
        state = self._by_kernel.get(key)
        if state is None:
            if number is None:
                number = self._numbers = self._numbers + 1
            state = self._by_kernel[key] = self._states[number] = _Number(number)
            state.kernel, state.generation = kernel, self.generation
            self.view.weight += _SET_WEIGHT + 2 * len(kernel)
        return state

    def _closure(self, kernel: Sequence[_Member]) -> list[_Member]:
        weight = 0

        def admits(members: list[_Member]) -> bool:
            nonlocal weight
            weight += members[-1][0].weight
            if len(members) == _LARGE_SET:
                self.view.expect_large_sets()
            self._growth.watch(members)
            return len(members) <= self.max_states and weight <= self.max_states * _WEIGHT_PER_STATE

        members, is_whole = self._subsets.closure(kernel, admits)
        if not is_whole:
            raise LimitError(too_many(members, self.max_states, self.specification.model))
        return [member for member in members if not member[0].is_skipped]

    def _possible(self, members: Sequence[_Member]) -> list[Node[State]]:
        """The states that an input may meet."""
        return [node for node, _ in members]

    def _allowed(self, members: list[_Member]) -> Allowed:
        inputs, outputs = self._subsets.kernels(members)
        if self.view.ticking:
            self.view.put_tick_for_lock(outputs)
        refused = self.view.partly_refused(self._possible(members)) if self.uioco else frozenset()
        return Allowed(self._edges(inputs, refused), self._edges(outputs))

    def _edges(self, kernels: Kernels[State, int], refused: Container[Label] = ()) -> dict[Label, int]:
        labels = sorted(kernels, key=str)
        return {label: self._state(list(kernels[label])) for label in labels if label not in refused}

    def _describe(self, state: int, members: list[_Member]) -> AfterSet:
        allowed = self._allowed(members)
        self.view.weight += _SET_WEIGHT + 2 * len(members)
        # The purpose has read an event whose inputs are unsent, but that counts only once they are sent.
        outlook = (
            self._outlook({at for node, at in members if not has_unsent(node)}) if self.purpose else "open"
        )
        is_due = any(is_input_due(node) for node, _ in members)
        furthest = max((at for _, at in members), key=self.purpose.progress) if self.purpose else 0
        progress = self.purpose.progress(furthest) if self.purpose else 0
        return AfterSet(state, members, allowed, outlook, progress, furthest, is_due)

    def _outlook(self, purpose_states: set[int]) -> Outlook:
        if self.purpose and purpose_states & self.purpose.refusing:
            return "refused"
        return "accepted" if self.purpose and purpose_states & self.purpose.accepting else "open"

    def _moved(self, at: int, step: Step[State]) -> int:
        """The purpose's state after a step."""
        purpose, event = self.purpose, step.event
        if purpose is None or event is None or at in purpose.accepting or at in purpose.refusing:
            return at
        if event not in self._readings:
            self._readings[event] = purpose.read(event)
        return self._settled(purpose.move(at, self._readings[event]), step.target)

    def _settled(self, at: int, node: Node[State]) -> int:
        return self.purpose.settle_in(at, node.key) if self.purpose else at

    def _freed(self, members: Sequence[_Member]) -> frozenset[str]:
        configurations = [node.key for node, _ in members if isinstance(node.key, Configuration)]
        return frozenset[str]().union(*(self.view.created - each.created_names for each in configurations))
