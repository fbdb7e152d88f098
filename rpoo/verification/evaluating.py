"""Closures for the expressions in a property: the model's own, and those that read a configuration."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Protocol, cast

from rpoo._support.errors import InputError, ModelError
from rpoo.language import nodes as s
from rpoo.language.build.definitions import Evaluate
from rpoo.language.build.expressions import Builder
from rpoo.language.build.operations import field_of, too_large, wrong
from rpoo.language.limits import MAX_VALUE_SIZE
from rpoo.language.model import Arguments, Scope
from rpoo.language.values import FALSE, TRUE, List, Record, Ref, Value, created_ref, sort_key
from rpoo.purposes.patterns import Equal
from rpoo.semantics.configuration import Bag, Slot, as_message
from rpoo.semantics.labels import Action, EventLabel
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.patterns import Pattern
from rpoo.verification.language.syntax import (
    OBJECT_FUNCTIONS,
    Created,
    Events,
    Part,
    Quantified,
    names_in,
    part_need,
)
from rpoo.verification.states import Weight


class State(Protocol):
    def bag(self, slot: Slot) -> Bag: ...
    def total(self, weight: Weight) -> int: ...
    def live(self, class_name: str) -> list[Ref]: ...


class StateBuilder(Builder):
    """Its closures read `state`, which their caller sets."""

    state: State

    def __init__(self, declarations: Declarations, variables: Iterable[str]) -> None:
        super().__init__(declarations.definitions, variables, declarations)
        self._declarations = declarations

    def value(self, node: s.Expr) -> Evaluate:
        own = self._own(node)
        self.nodes += own is not None
        return own or super().value(node)

    def _own(self, node: s.Expr) -> Evaluate | None:
        declared = self._declarations
        if isinstance(node, s.Name) and node.text not in self.variables:
            name, net = node.text, declared.net
            if net and name in declared.net_places:
                return lambda scope: sum(self.state.bag(Slot(net, "place", name)).values())
            if name not in declared.values:
                return lambda scope: List(tuple(self.state.live(name)))
        if isinstance(node, s.Call) and node.function.text in {*OBJECT_FUNCTIONS} - declared.functions:
            return self._of_object(node)
        if isinstance(node, Created):
            ref = created_ref(node.class_name, node.number)
            return lambda scope: ref
        if isinstance(node, Part):
            return self._part(node)
        if isinstance(node, Quantified):
            return self._quantified(node)
        return self._pending(node) if isinstance(node, Events) else None

    def _of_object(self, node: s.Call) -> Evaluate:
        owner = self.of_kind(node.arguments[0], Ref, f"`{node.function.text}` needs an object")
        if node.function.text == "live":
            return lambda scope: TRUE if self.state.bag(Slot(owner(scope), "life")) else FALSE
        return lambda scope: self._listed(self.state.bag(Slot(owner(scope), "links")), node)

    def _part(self, node: Part) -> Evaluate:
        name, parts = node.name.text, self._declarations.parts
        owner = self.value(node.owner)

        def read(scope: Scope) -> Value:
            ref = owner(scope)
            if isinstance(ref, Record):
                return field_of(ref, name, node.at)
            if not isinstance(ref, Ref):
                raise wrong(part_need(name, self._declarations.fields), ref, node.owner.at)
            part = parts[ref.class_name].get(name)
            if part is None:
                raise ModelError(f"`{ref.name}` has no place or parameter `{name}`", node.at.span)
            if part.position is None:
                tokens = self.state.bag(Slot(ref, "place", name))
                return self._listed(tokens, node) if part.shape.kind == "list" else sum(tokens.values())
            for arguments in self.state.bag(Slot(ref, "life")):
                return cast(Arguments, arguments)[part.position]
            advice = f"put `live({node.owner.at.text}) and` before it"
            raise ModelError(f"`{ref.name}` is not live, so it has no `{name}`; {advice}", node.at.span)

        return read

    def _listed(self, bag: Bag, node: s.Expr) -> List:
        if (size := sum(bag.values())) > MAX_VALUE_SIZE:
            raise too_large("list is longer", f"{MAX_VALUE_SIZE:,} items", node.at)
        self.work.spend(size, node.at)
        return List(tuple(item for item in sorted(bag, key=sort_key) for _ in range(bag[item])))

    def _quantified(self, node: Quantified) -> Evaluate:
        source, name = self.items(node.source, node.keyword), node.variable.text
        outer, before = self.variables, self.nodes
        self.variables = outer | {name}
        holds = self.truth(node.body, node.keyword)
        self.variables, steps = outer, self.nodes - before + 1
        combine: Callable[[Iterable[bool]], bool] = all if node.keyword == "forall" else any

        def decide(scope: Scope) -> Value:
            options = source(scope)
            self.work.spend(len(options) * (steps + len(scope)), node.at)
            return TRUE if combine(holds({**scope, name: option}) for option in options) else FALSE

        return decide

    def _pending(self, node: Events) -> Evaluate:
        names = sorted(self.variables & names_in(node))

        @cache
        def weight(values: tuple[Value, ...]) -> Weight:
            pattern = bound_pattern(node, self._declarations, dict(zip(names, values, strict=True)))

            @cache
            def matches(slot: Slot, item: Value) -> bool:
                return pattern.matches(EventLabel((Action("send", *as_message(slot, item)),)))

            return lambda slot, item: slot.kind == "mailbox" and matches(slot, item)

        return lambda scope: self.state.total(weight(tuple(scope[name] for name in names)))


def bound_pattern(node: Events, declarations: Declarations, scope: Scope) -> Pattern:
    try:
        variables = {name: Equal(value, name) for name, value in scope.items()}
        return Pattern(node, declarations.vocabulary, variables)
    except InputError as error:  # Its variables name no object, which matters only where it is evaluated.
        raise ModelError(error.diagnostics[0].message, error.diagnostics[0].span) from None
