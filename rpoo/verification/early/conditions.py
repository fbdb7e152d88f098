"""How far one configuration is from giving a condition a wanted value.

The estimate follows the formula, as in Edelkamp, Lluch Lafuente and Leue, "Directed explicit model checking
with HSF-SPIN" (2001).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from rpoo._support.errors import ModelError
from rpoo.language import nodes as s
from rpoo.language.model import Scope
from rpoo.language.values import Ref, Value, sort_key
from rpoo.semantics.configuration import Bag, Configuration, Slot
from rpoo.semantics.events import Event
from rpoo.verification.early.stepping import Stepper
from rpoo.verification.evaluating import StateBuilder, bound_pattern
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.patterns import Pattern
from rpoo.verification.language.syntax import DEADLOCK, Events, Quantified, is_logical, names_in
from rpoo.verification.states import Weight

_ATOMS_PER_WAY = 8


class Moment(NamedTuple):
    """A configuration and the event that led to it, as a property reads them."""

    stepper: Stepper
    configuration: Configuration
    last: Event | None

    def bag(self, slot: Slot) -> Bag:
        return self.configuration.bag(slot)

    def total(self, weight: Weight) -> int:
        return sum(weight(slot, item) * count for slot, item, count in self.configuration.facts())

    def live(self, class_name: str) -> list[Ref]:
        refs = (ref for ref in self.configuration.objects if ref.class_name == class_name)
        return sorted(refs, key=lambda ref: sort_key(ref) if ref.created else ())


Distance = Callable[[Moment, Scope], int]


class Condition:
    """A formula with no temporal operator."""

    def __init__(self, root: s.Expr, wanted: bool, declarations: Declarations) -> None:
        self._declarations = declarations
        self._distance = self._built(root, wanted, frozenset())

    def distance(self, moment: Moment) -> int:
        """It is 0 exactly if the value is the wanted one. Raises `ModelError` if there is none."""
        return self._distance(moment, {})

    def _built(self, node: s.Expr, wanted: bool, names: frozenset[str]) -> Distance:
        if isinstance(node, s.Logic):
            parts = [self._built(operand, wanted, names) for operand in node.operands]
            join = _for_all if (node.operators[0].text == "and") == wanted else _for_any
            return lambda moment, scope: join(moment, ((part, scope) for part in parts))
        if isinstance(node, Quantified):
            return self._quantified(node, wanted, names)
        if isinstance(node, s.Unary) and is_logical(node):
            return self._built(node.operand, not wanted, names)
        if isinstance(node, Events):
            return self._event(node, wanted, names)
        if isinstance(node, s.Name) and node.text == DEADLOCK and DEADLOCK not in {*names, *self._values}:
            return lambda moment, _: len(_enabled(moment)) if wanted else int(not _enabled(moment))
        return self._atom(node, wanted, names)

    @property
    def _values(self) -> set[str]:
        return self._declarations.values

    def _reader(self, names: frozenset[str], build: Callable[[StateBuilder], Any]) -> Callable[..., Any]:
        builder = StateBuilder(self._declarations, names)
        closure = builder.metered(build(builder))

        def read(moment: Moment, scope: Scope) -> Any:
            builder.state = moment
            moment.stepper.work += 1 / _ATOMS_PER_WAY
            return closure(scope)

        return read

    def _quantified(self, node: Quantified, wanted: bool, names: frozenset[str]) -> Distance:
        name = node.variable.text
        items = self._reader(names, lambda builder: builder.items(node.source, node.keyword))
        body = self._built(node.body, wanted, names | {name})
        join = _for_all if (node.keyword == "forall") == wanted else _for_any
        return lambda moment, scope: join(moment, ((body, {**scope, name: x}) for x in items(moment, scope)))

    def _atom(self, node: s.Expr, wanted: bool, names: frozenset[str]) -> Distance:
        truth = self._reader(names, lambda builder: builder.truth(node, "a condition"))
        if not isinstance(node, s.Comparison) or node.operator.text == "in":
            return lambda moment, scope: int(truth(moment, scope) != wanted)
        left = self._reader(names, lambda builder: builder.value(node.left))
        right = self._reader(names, lambda builder: builder.value(node.right))

        def gap(moment: Moment, scope: Scope) -> int:
            if truth(moment, scope) == wanted:
                return 0
            a, b = left(moment, scope), right(moment, scope)
            return 1 + abs(a - b) if isinstance(a, int) and isinstance(b, int) else 1

        return gap

    def _event(self, node: Events, wanted: bool, names: frozenset[str]) -> Distance:
        used = sorted(names & names_in(node))
        is_plain = self._declarations.vocabulary is None

        @cache
        def pattern(values: tuple[Value, ...]) -> Pattern:
            return bound_pattern(node, self._declarations, dict(zip(used, values, strict=True)))

        def distance(moment: Moment, scope: Scope) -> int:
            events = _enabled(moment) if node.keyword == "enabled" else [moment.last] if moment.last else []
            labels = (moment.stepper.text(event) if is_plain else event.label for event in events)
            moment.stepper.work += len(events)
            return int(any(map(pattern(tuple(scope[name] for name in used)).matches, labels)) != wanted)

        return distance


def _enabled(moment: Moment) -> list[Event]:
    return list(moment.stepper.events(moment.configuration))


def _for_any(moment: Moment, parts: Iterator[tuple[Distance, Scope]]) -> int:
    least = None
    for part, scope in parts:
        if not (distance := part(moment, scope)):
            return 0
        least = min(least or distance, distance)
    return least or 1


def _for_all(moment: Moment, parts: Iterable[tuple[Distance, Scope]]) -> int:
    total = 0
    for part, scope in parts:
        try:
            total += part(moment, scope)
        except ModelError:
            if not total:  # Else an earlier part has decided the value, and this one needs none.
                raise
            total += 1
    return total
