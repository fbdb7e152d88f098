"""The suspension automaton of a model whose messages are too many to list."""

from __future__ import annotations

from collections.abc import Callable, Hashable, ItemsView, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar, cast

from rpoo.ioco.lazy.after_sets import Member
from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.ioco.lazy.directed import DirectedView, has_long_ranges, has_open_values
from rpoo.ioco.lazy.view import Inputs
from rpoo.ioco.suspension import Allowed
from rpoo.messages.atoms import created_names
from rpoo.messages.json_lines import JsonMessage
from rpoo.messages.message import LOCK, Label, Message
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.open_choices import Knowledge
from rpoo.specification.kinds import Specification, State

Answer = TypeVar("Answer")

_ANSWER_WEIGHT = 20
_MOST_LISTED_LENIENTLY = 1_000
_NOBODY = frozenset[str]()


class DirectedAutomaton(LazyAutomaton):
    """It lists a state's inputs only if they are asked for, and finds a real message's edges without them."""

    view: DirectedView
    _view_type = DirectedView

    def __init__(self, specification: Specification, *, is_live: bool = False, **options: Any) -> None:
        super().__init__(specification, view=self._view_type, **options)
        assert specification.model
        self.has_open_values = has_open_values(specification.model)
        self._has_samples = self.has_open_values or has_long_ranges(specification.model)
        self.view.may_thin_out = is_live

    @property
    def has_samples(self) -> bool:
        return self._has_samples or self.view.has_thinned_out

    def edges_for(
        self, state: int, message: Label, is_input: bool, absent: frozenset[str] = frozenset()
    ) -> Mapping[Label, int]:
        if self.specification.boundary.rename:  # Its labels are all listed, and need not be messages.
            return super().edges_for(state, message, is_input)
        after_set = self.after_set(state)
        if not isinstance(message, Message) or not (is_input or self.view.has_outlines):
            return {} if is_input else after_set.allowed.outputs
        absent = absent & self._created_in(after_set) if absent and is_input else _NOBODY
        question = message.text, type(message) is JsonMessage, is_input, absent
        known: dict[Label, int] | None = after_set.answers.get(question)
        if known is not None:
            return known

        steps = partial(self.view.steps_for, message=message, is_input=is_input, absent=absent)
        refused = self._refused(state, steps, trusts_lazy=True) if self.uioco and is_input else ()
        edges = after_set.answers[question] = self._edges(
            self._subsets.kernels_of(after_set.members, steps), refused
        )
        self.view.weight += _ANSWER_WEIGHT
        return edges

    def after_input(self, state: int, label: Label) -> int | None:
        return self.edges_for(state, label, True, self._all_but(state, label)).get(label)

    def inputs_with(self, state: int, knowledge: Knowledge) -> Mapping[Label, int]:
        return self._inputs(self.after_set(state).members, partial(self.view.inputs, listing=knowledge))

    def is_undecided(self, state: int, observation: Label) -> bool:
        if not self.has_open_values:
            return False
        after_set = self.after_set(state)
        nodes = [node for node, _ in after_set.members]
        if observation == LOCK and LOCK in after_set.allowed.outputs:
            return False
        return any(
            self.view.may_give(node, observation) or (observation == LOCK and self.view.is_unproven(node))
            for node in nodes
        )

    def is_partly_refused(self, state: int, label: Label) -> bool:
        if self.specification.boundary.rename:
            return super().is_partly_refused(state, label)
        if not isinstance(label, Message) or len(self.after_set(state).members) == 1:
            return False

        def is_refused() -> bool:
            inputs = partial(self.view.steps_on, label=label, is_input=True)
            return label in self._refused(state, inputs, trusts_lazy=False)

        return self._remembered(state, label, is_refused)

    def lenient(self) -> LazyAutomaton | None:
        """That view knows only samples, and lists every input in every state."""
        assert self.specification.model
        is_too_wide = has_long_ranges(self.specification.model, _MOST_LISTED_LENIENTLY)
        is_too_wide |= self.view.has_thinned_out
        return None if self.has_open_values or is_too_wide else super().lenient()

    def _all_but(self, state: int, label: Label) -> frozenset[str]:
        if not self.view.creates:
            return _NOBODY
        return self._created_in(self.after_set(state)).difference(created_names(label))

    def _created_in(self, after_set: AfterSet) -> frozenset[str]:
        keys = (node.key for node, _ in after_set.members)
        names = (key.created_names for key in keys if isinstance(key, Configuration))
        return self._remembered(after_set.state, Configuration, lambda: _NOBODY.union(*names))

    def _refused(self, state: int, inputs: Inputs, *, trusts_lazy: bool) -> frozenset[Label]:
        nodes = self._possible(self.after_set(state).members)
        return self.view.partly_refused(nodes, trusts_lazy=trusts_lazy, inputs=inputs)

    def _remembered(self, state: int, question: Hashable, answer: Callable[[], Answer]) -> Answer:
        answers = self.after_set(state).answers
        if question not in answers:
            answers[question] = answer()
            self.view.weight += _ANSWER_WEIGHT
        return cast(Answer, answers[question])

    def _allowed(self, members: list[Member[State, int]]) -> Allowed:
        _, outputs = self._subsets.kernels(members)
        if LOCK in outputs and self.has_open_values:  # Perhaps no value lets these speak.
            outputs[LOCK].update({member: None for member in members if self.view.is_unproven(member[0])})
        return Allowed(_OnFirstUse(lambda: self._inputs(members, self.view.inputs)), self._edges(outputs))

    def _inputs(self, members: Sequence[Member[State, int]], inputs: Inputs) -> dict[Label, int]:
        refused = self.view.partly_refused(self._possible(members), inputs=inputs) if self.uioco else ()
        return self._edges(self._subsets.kernels_of(members, inputs), refused)


class _OnFirstUse(Mapping[Label, int]):
    def __init__(self, make: Callable[[], dict[Label, int]]) -> None:
        self._make = make

    @cached_property
    def _edges(self) -> dict[Label, int]:
        return self._make()

    def __getitem__(self, label: Label) -> int:
        return self._edges[label]

    def __iter__(self) -> Iterator[Label]:
        return iter(self._edges)

    def __len__(self) -> int:
        return len(self._edges)

    def __contains__(self, label: object) -> bool:
        return label in self._edges

    def items(self) -> ItemsView[Label, int]:
        """The inherited view would look each label up again."""
        return self._edges.items()
