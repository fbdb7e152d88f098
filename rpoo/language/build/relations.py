"""Turns a checked relation into closures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from rpoo.language import nodes as s
from rpoo.language.build.definitions import Definitions, Evaluate
from rpoo.language.build.expressions import Builder
from rpoo.language.build.matching import PatternBuilder, tuple_pattern
from rpoo.language.build.operations import wrong
from rpoo.language.model import FOLLOW_UP, SOURCE, Arguments, Relation, Scope
from rpoo.language.values import List, Value

Path = tuple[int | str, ...]

_TABLE = "`paraphrase` needs a list of lists, each with two or more equal wordings"


def build_relation(node: s.Relation, definitions: Definitions) -> Relation:
    chosen = [each.name.text for each in node.options]
    headings = [_Heading(each, definitions, chosen) for each in node.selection.headings]
    shared = [name for name in headings[0].places if all(name in each.places for each in headings)]
    builder = Builder(definitions, [*chosen, *shared])
    condition = node.selection.condition and builder.metered(builder.truth(node.selection.condition, "when"))
    compares = [_compare(each, definitions, chosen, len(node.compares) > 1) for each in node.compares]

    def select(message: str, arguments: Arguments, given: Scope) -> tuple[Scope, Path] | None:
        for heading in headings:
            scope = heading.match(message, arguments, given)
            if scope is not None and (not condition or condition(scope)):
                return scope, heading.places.get(node.change.target.text, ())
        return None

    def items(message: str, arguments: Arguments, given: Scope) -> Sequence[Value] | None:
        found = (compare(message, arguments, given) for compare in compares)
        return next((each for each in found if each is not None), None)

    judge, sides = Builder(definitions, [*chosen, SOURCE, FOLLOW_UP]), _sides(node.expect)
    return Relation(
        node,
        _choices(node, definitions),
        select,
        builder.metered(_operand(node.change, builder)),
        items,
        judge.metered(_expectation(node.expect, judge)),
        ignores_order=sides is not None and all(isinstance(each, s.Name) for each in sides),
    )


def try_constants(node: s.Relation, definitions: Definitions) -> None:
    """Evaluates the change's operand if it needs no variable, so that a wrong table shows at once."""
    operand = None if node.change.is_of_inputs else node.change.operand
    if operand and all(
        isinstance(use, s.Call) or use.text in definitions.constants for use in s.references(operand)
    ):
        _operand(node.change, Builder(definitions))({})


class _Heading:
    def __init__(self, node: s.Heading, definitions: Definitions, chosen: Sequence[str]) -> None:
        self._message = node.message.text
        self._pattern = tuple_pattern(list(map(PatternBuilder(definitions.constants).pattern, node.patterns)))
        self.places: dict[str, Path] = {}
        """Where each of its variables first stands."""
        for path, leaf in node.leaves():
            if isinstance(leaf, s.Name) and leaf.text not in ("_", *chosen, *definitions.constants):
                self.places.setdefault(leaf.text, path)

    def match(self, message: str, arguments: Arguments, given: Scope) -> Scope | None:
        scope = dict(given)
        return scope if message == self._message and self._pattern.match(arguments, scope) else None


def _choices(node: s.Relation, definitions: Definitions) -> Callable[[], Iterator[Scope]]:
    names = [each.name.text for each in node.options]
    builder = Builder(definitions, names)
    options = [builder.metered(builder.items(each.options, "choose")) for each in node.options]

    def completed(scope: Scope) -> Iterator[Scope]:
        if len(scope) == len(names):
            yield scope
            return
        for value in options[len(scope)](scope):
            yield from completed({**scope, names[len(scope)]: value})

    return lambda: completed({})


def _operand(change: s.Change, builder: Builder) -> Evaluate:
    node = change.operand
    if node is None:
        return lambda scope: ()
    if change.is_of_inputs:
        assert isinstance(node, s.Call)
        return builder.values(node.arguments)
    if change.kind == "scale":
        return builder.of_kind(node, int, "`scale` needs an integer")
    if change.kind != "paraphrase":
        return builder.value(node)
    rows = builder.of_kind(node, List, _TABLE)

    def table(scope: Scope) -> Value:
        for row in (found := rows(scope)).items:
            if not (isinstance(row, List) and len(row.items) > 1):
                raise wrong(_TABLE, row, node.at)
        return found

    return table


def _compare(
    node: s.Compare, definitions: Definitions, chosen: Sequence[str], has_others: bool
) -> Callable[[str, Arguments, Scope], Sequence[Value] | None]:
    heading = _Heading(node.heading, definitions, chosen)
    builder = Builder(definitions, [*chosen, *heading.places])
    several = builder.metered(builder.items(node.value, "each")) if node.value and node.each else None
    one = builder.metered(builder.value(node.value)) if node.value and not node.each else None

    def items(message: str, arguments: Arguments, given: Scope) -> Sequence[Value] | None:
        if (scope := heading.match(message, arguments, given)) is None:
            return None
        if several:
            return several(scope)
        if one:
            return [one(scope)]
        values = [scope[name] for name in heading.places]
        parts = (message, *values) if has_others or not values else tuple(values)
        return parts if len(parts) == 1 else [parts]

    return items


def _sides(node: s.Expect) -> tuple[s.Expr, s.Expr] | None:
    """The two lists, if they are compared as multisets."""
    if node.in_any_order and isinstance(node.condition, s.Comparison):
        return node.condition.left, node.condition.right
    return (node.condition, node.within) if node.within else None


def _expectation(node: s.Expect, builder: Builder) -> Callable[[Scope], bool]:
    if (sides := _sides(node)) is None:
        return builder.truth(node.condition, "expect")
    left, right = (builder.items(each, "within" if node.within else "in any order") for each in sides)
    if node.within:
        return lambda scope: Counter(left(scope)) <= Counter(right(scope))
    return lambda scope: Counter(left(scope)) == Counter(right(scope))
