"""From a property's tree to a formula over sets of states: quantifiers are written out, atoms evaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any, cast

import numpy as np

from rpoo._native.arrays import Flags
from rpoo._support.errors import LimitError, ModelError
from rpoo._support.progress import warn
from rpoo._support.wording import shortened
from rpoo.language import nodes as s
from rpoo.language.model import Scope
from rpoo.language.values import Ref, Value, show
from rpoo.purposes.purpose import Event
from rpoo.semantics.configuration import Slot
from rpoo.verification.evaluating import StateBuilder, bound_pattern
from rpoo.verification.formulas import (
    ALWAYS,
    NEVER,
    After,
    All,
    Atom,
    Bits,
    Deadlock,
    Enabled,
    Faults,
    Formula,
    negation,
    temporal,
)
from rpoo.verification.graph import KripkeStructure
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.syntax import Events, Quantified, Temporal, is_logical, names_in
from rpoo.verification.states import Column, States, WatchedState

MAX_PARTS = 200_000


class TooManyPartsError(LimitError):
    """It is the property that is too large, and not the state space."""


class Grounder:
    """`events` has what patterns see of each label. `states` is None for a transition system."""

    def __init__(
        self,
        declarations: Declarations,
        graph: KripkeStructure,
        events: Sequence[Event],
        states: States | None,
    ) -> None:
        self._declarations = declarations
        self._graph = graph
        self._events = events
        self._states = states
        self._names_in = cache(names_in)
        self._atoms: dict[tuple[s.Expr, tuple[tuple[str, Value], ...]], Formula] = {}
        self._closures: dict[s.Expr, tuple[StateBuilder, Callable[[Scope], Any]]] = {}
        self._matched: dict[Events, bool] = {}
        self._parts = 0
        self._is_live = cache(self._where_live)

    def ground(self, root: s.Expr) -> Formula:
        self._parts, self._matched = 0, {}
        formula = self._formula(root, {})
        for node, matched in self._matched.items():
            if not matched:
                warn(f"`{shortened(node.pattern.text.strip())}` matches no event", node.at.span)
        return formula

    def nothing_lives(self) -> Formula:
        """Every object has ended."""
        if self._states is None:
            return NEVER
        return _all(negation(self._is_live(ref)) for refs in self._states.objects.values() for ref in refs)

    def warn_of_empty_start(self, root: s.Expr) -> None:
        """Outside all temporal operators, a quantifier sees only the first state's objects."""
        due = [root]
        while due:
            node = due.pop()
            if isinstance(node, Quantified):
                due.append(node.body)
                if self._is_class(node.source, {}) and all(ref.created for ref in self._objects(node.source)):
                    warn(
                        f"no {node.source.at.text} lives in the first state, so this `{node.keyword}` has "
                        "nothing to range over; put `AG` or `EF` before it",
                        node.source.at.span,
                    )
            elif is_logical(node) and not isinstance(node, Temporal):
                due += [child for child in node.children() if isinstance(child, s.Expr)]

    def _formula(self, node: s.Expr, scope: Scope) -> Formula:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise TooManyPartsError(
                f"stopped at the limit of {MAX_PARTS:,} parts in a property with its quantifiers written "
                f"out, at {node.at.span}"
            )
        if isinstance(node, Temporal):
            return temporal(node.operator, *[self._formula(operand, scope) for operand in node.operands])
        if isinstance(node, Quantified):
            return self._quantified(node, scope)
        if isinstance(node, s.Logic):
            parts = (self._formula(operand, scope) for operand in node.operands)
            return _all(parts) if node.operators[0].text == "and" else negation(_all(map(negation, parts)))
        if isinstance(node, s.Unary) and is_logical(node):
            return negation(self._formula(node.operand, scope))
        used = {name: value for name, value in scope.items() if name in self._names_in(node)}
        key = (node, tuple(used.items()))
        if key not in self._atoms:
            self._atoms[key] = self._atom(node, used)
        return self._atoms[key]

    def _atom(self, node: s.Expr, scope: Scope) -> Formula:
        if self._is_free(node, scope):
            return Deadlock()  # The checker lets no other such name be a condition.
        if isinstance(node, Events):
            return self._event(node, scope)
        column = self._column(node, scope, lambda builder: builder.truth(node, "a condition"))
        return self._known(column.where(lambda result: result is True), column)

    def _event(self, node: Events, scope: Scope) -> Formula:
        pattern = bound_pattern(node, self._declarations, scope)
        labels = np.array(list(map(pattern.matches, self._events)), np.bool_)
        may_match = bool(labels.any()) or self._graph.unexplored is not None
        self._matched[node] = self._matched.get(node, False) or may_match
        if not may_match:
            return NEVER
        return After(labels) if node.keyword == "after" else Enabled(labels)

    def _quantified(self, node: Quantified, scope: Scope) -> Formula:
        """`exists x: p` is `not forall x: not p`."""
        as_forall = negation if node.keyword == "exists" else lambda formula: formula
        name, bindings = node.variable.text, {}
        is_defined, members = self._range(node, scope)

        def instances() -> Iterator[Formula]:
            yield is_defined
            for value, is_member in members:
                body = as_forall(self._formula(node.body, {**scope, name: value}))
                instance = negation(_all([is_member, negation(body)]))
                bindings[instance] = f"{name} = {shortened(show(value))}"
                yield instance

        return as_forall(_all(instances(), bindings))

    def _range(self, node: Quantified, scope: Scope) -> tuple[Formula, Iterable[tuple[Value, Formula]]]:
        """Where the quantifier's list has a value, and where each item that it ever has is in it."""
        if self._is_class(node.source, scope):
            return ALWAYS, [(ref, self._is_live(ref)) for ref in self._objects(node.source)]
        column = self._column(node.source, scope, lambda builder: builder.items(node.source, node.keyword))
        lists = [result for result in column.results.values() if not isinstance(result, ModelError)]
        members = (
            (item, self._known(column.where(partial(_has, item))))
            for item in dict.fromkeys(chain.from_iterable(lists))
        )
        return self._known(np.ones(len(column.leaves), np.bool_), column), members

    def _is_free(self, node: s.Expr, scope: Scope) -> bool:
        """Whether it is a name that no variable, constant or object has."""
        return (
            isinstance(node, s.Name) and node.text not in scope and node.text not in self._declarations.values
        )

    def _is_class(self, node: s.Expr, scope: Scope) -> bool:
        return self._is_free(node, scope) and cast(s.Name, node).text in self._declarations.classes

    def _objects(self, class_name: s.Expr) -> list[Ref]:
        return self._states.objects.get(cast(s.Name, class_name).text, []) if self._states else []

    def _where_live(self, ref: Ref) -> Formula:
        assert self._states
        return self._known(self._states.column(lambda state: bool(state.bag(Slot(ref, "life")))).where(bool))

    def _column(
        self, node: s.Expr, scope: Scope, build: Callable[[StateBuilder], Callable[[Scope], Any]]
    ) -> Column[Any]:
        if node not in self._closures:
            builder = StateBuilder(self._declarations, scope)
            self._closures[node] = (builder, builder.metered(build(builder)))
        builder, closure = self._closures[node]

        def evaluate(state: WatchedState) -> Any:
            builder.state = state
            return closure(scope)

        if self._states is None:
            return Column.constant(lambda: closure(scope))
        return self._states.column(evaluate)

    def _known(self, holds: Flags, column: Column[Any] | None = None) -> Formula:
        """An atom, which has no value where `column` has an error."""
        states, faults = self._graph.states, None
        if column and any(isinstance(result, ModelError) for result in column.results.values()):
            faulty = column.where(lambda result: isinstance(result, ModelError))
            faults = Faults(Bits(np.broadcast_to(faulty, states)), column.error_at)
        elif holds.all() or not holds.any():
            return ALWAYS if holds[0] else NEVER
        self._graph.require(1)
        return Atom(Bits(np.broadcast_to(holds, states)), faults)


def _has(item: Value, items: Sequence[Value] | ModelError) -> bool:
    return not isinstance(items, ModelError) and item in items


def _all(parts: Iterable[Formula], bindings: dict[Formula, str] | None = None) -> Formula:
    """Like `and`, it looks no further than a part that is always false."""
    kept = []
    for part in parts:
        if part is not ALWAYS:
            kept.append(part)
        if part is NEVER:
            break
    if not kept:
        return ALWAYS
    return kept[0] if len(kept) == 1 and (kept[0] is NEVER or not bindings) else All(kept, bindings or {})
