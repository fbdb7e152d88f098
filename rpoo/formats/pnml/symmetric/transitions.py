"""A transition of a symmetric net as the clauses of a model's transition, which has the same bindings."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, groupby, islice
from operator import itemgetter
from typing import NamedTuple

from rpoo._support.errors import InputError
from rpoo._support.grouping import grouped
from rpoo.formats.model_text import comment
from rpoo.formats.pnml.labels import describe, weights
from rpoo.formats.pnml.outline import Arc
from rpoo.formats.pnml.symmetric.colours import (
    Colour,
    Colours,
    chained,
    compared,
    conjunction,
    operands,
    tuple_of,
    variables_of,
)
from rpoo.formats.pnml.symmetric.multisets import (
    Many,
    Multiset,
    Multisets,
    dots,
    is_difference,
    spelled_out,
)
from rpoo.formats.pnml.symmetric.preamble import Line
from rpoo.formats.pnml.symmetric.sorts import (
    BOOL,
    DOT,
    Declarations,
    Sort,
    Variable,
    product,
    require_listable,
    structure,
)
from rpoo.formats.pnml.xml_tree import Element

MAX_TAKEN = 1_000
"""Of the different tokens that one transition takes, each of which is an arc."""
_WORD = re.compile(r"[^\s(),\[\]]++(?!\()")


class TypedPlace(NamedTuple):
    name: str
    sort: Sort
    tokens: int
    """At first."""


class _Token(NamedTuple):
    place: TypedPlace
    colour: Colour


class Clauses:
    """Patterns bind what they can, and the other variables are chosen.

    `binding` has the name that each variable has in `lines`. `tables` are the further places that they read.
    """

    def __init__(
        self, node: Element, arcs: list[Arc], places: Mapping[Element, TypedPlace], declarations: Declarations
    ) -> None:
        self._node, self._declarations, self._preamble = node, declarations, declarations.preamble
        self.tables: list[Line] = []
        self._bound: set[Variable] = set()
        self._stand_ins: set[str] = set()
        guard = structure(node, "condition")
        same, conjuncts = _equal_variables(list(chained(guard, "and")) if guard else [], declarations)
        colours = Colours(declarations, same)
        self._multisets = Multisets(colours)
        self._guards = [colours.of_sort(each, BOOL) for each in conjuncts]
        inputs: list[tuple[TypedPlace, Multiset]] = []
        outputs: list[tuple[TypedPlace, Multiset]] = []
        for arc in arcs:
            place = places[arc.place]
            (inputs if arc.is_inward else outputs).append((place, self._inscription(arc, place.sort)))
        variables = variables_of([colours.variables, same.values()])

        taken, given = self._taken(inputs), _counted(outputs)
        kept = Counter({token: n for token, n in taken.items() if n == given[token]})
        matches = [*self._matches(taken, kept), *self._differences(inputs)]
        lines = [
            f"{word} {', '.join(text for _, text in run)}" for word, run in groupby(matches, itemgetter(0))
        ]
        lines += self._choices(variables)
        puts = [_arc(place, colour.text, n) for (place, colour), n in (given - kept).items()]
        for place, multiset in outputs:
            puts += (f"each {_arc(place, part.text, n)}" for n, part in multiset if isinstance(part, Many))
        lines += [f"put {', '.join(puts)}"] * bool(puts)

        uses = Counter(word for line in lines for word in _WORD.findall(line))
        unused = {each.name: f"_{each.name}" for each in variables if uses[each.name] == 1}
        self.lines = [_WORD.sub(lambda word: unused.get(word[0], word[0]), line) for line in lines]
        names = {each: same.get(each, each).name for each in (*variables, *same)}
        self.binding = {each: unused.get(name, name) for each, name in names.items()}

    def _inscription(self, arc: Arc, sort: Sort) -> Multiset:
        element = arc.element
        if arc.kind != "normal":
            problem = f"{describe(element)} has the type `{arc.kind}`; a symmetric net has only ordinary arcs"
            raise InputError(problem, element.span)
        if term := structure(element, "hlinscription"):
            return self._multisets.read(term, sort)
        if sort != DOT:
            raise InputError(f"{describe(element)} needs an <hlinscription>, for its colours", element.span)
        return dots(sum(weights(element).values()))

    def _taken(self, inputs: list[tuple[TypedPlace, Multiset]]) -> Counter[_Token]:
        """The language takes a list only token by token."""
        parts = (part for _, multiset in inputs for _, part in multiset)
        if sum(part.size if isinstance(part, Many) else 1 for part in parts) > MAX_TAKEN:
            problem = f"{describe(self._node)} takes too many colours to list: the limit is {MAX_TAKEN:,}"
            raise InputError(problem, self._node.span)
        return _counted([(place, list(spelled_out(multiset))) for place, multiset in inputs])

    def _matches(self, taken: Counter[_Token], kept: Counter[_Token]) -> Iterator[tuple[str, str]]:
        """Those that need no search come first, and then those that have the fewest tokens to try."""

        def effort(token: _Token) -> tuple[bool, int, int]:
            free = [each for each in token.colour.variables if each not in self._bound]
            return bool(free), token.place.tokens, len(free)

        due = list(taken)
        while due:
            due.sort(key=effort)
            ready = [token for token in due if not effort(token)[0]] or due[:1]
            due = due[len(ready) :]
            for token in ready:
                pattern = self._pattern(token.colour).text
                yield "read" if token in kept else "take", _arc(token.place, pattern, taken[token])

    def _pattern(self, colour: Colour) -> Colour:
        """A pattern computes nothing. It binds a new name in such a place, which a guard then compares."""
        if colour.parts:
            return tuple_of(list(map(self._pattern, colour.parts)))
        if not colour.is_computed:
            self._bound.update(colour.variables)
            return colour
        name = self._preamble.name(("stand-in", colour.text), colour.text)
        if name not in self._stand_ins:
            self._stand_ins.add(name)
            self._guards.append(compared(Colour(colour.sort, name), "==", colour))
        return Colour(colour.sort, name)

    def _differences(self, inputs: list[tuple[TypedPlace, Multiset]]) -> Iterator[tuple[str, str]]:
        """No arc takes a computed list. So a place that never changes has the list for each binding."""
        preamble, node, slots = self._preamble, self._node, count(1)
        for place, multiset in inputs:
            if not (parts := [(weight, part) for weight, part in multiset if is_difference(part)]):
                continue
            tokens = self._multisets.as_list(parts, node)
            names, sorts = [v.name for v in tokens.variables], [v.sort for v in tokens.variables]
            size = max(1, tokens.size)
            require_listable(size * math.prod(s.size for s in sorts), f"what {describe(node)} takes", node)
            table = preamble.name(object(), f"{place.name}_taken")
            items = preamble.call("padded", size, tokens.text, node)
            preamble.define(table, f"({', '.join(names)}) = {_bracketed([*names, items])}", node)
            if len(sorts) > 1:
                given = ", ".join(f"row[{at}]" for at in range(len(sorts)))
                rows = (
                    f"each [{table}({given}) for row in {self._declarations.listing(product(sorts), node)}]"
                )
            elif sorts:
                rows = f"each [{table}(row) for row in {self._declarations.listing(sorts[0], node)}]"
            else:
                rows = f"{table}()"
            kind = _bracketed([*(sort.text for sort in sorts), f"[(int, {place.sort.text})]"])
            remark = comment(f"what a transition takes from {place.name}, for each binding")
            self.tables.append(Line(f"  place {table}: {kind} = {rows}{remark}", node))
            arcs = [
                [preamble.name((word, at), f"{word}{at}") for word in ("weight", "token")]
                for at in islice(slots, size)
            ]
            self._bound.update(tokens.variables)
            pairs = f"[{', '.join(map(_bracketed, arcs))}]"
            yield "read", f"{table}({', '.join([*names, pairs])})"
            yield from (("take", f"{weight} * {place.name}({token})") for weight, token in arcs)

    def _choices(self, variables: tuple[Variable, ...]) -> Iterator[str]:
        """Each guard stands as early as it can."""
        free = [each for each in variables if each not in self._bound]
        listings = [self._declarations.listing(each.sort, self._node) for each in free]
        what = f"the set of bindings that {describe(self._node)} chooses from"
        require_listable(math.prod(each.sort.size for each in free), what, self._node)
        turns = {each: turn for turn, each in enumerate(free, 1)}
        guards = grouped((max((turns.get(v, 0) for v in g.variables), default=0), g) for g in self._guards)
        for turn in range(len(free) + 1):
            if turn:
                yield f"choose {free[turn - 1].name} in {listings[turn - 1]}"
            if ready := guards.get(turn):
                yield f"when {conjunction(ready).text}"


def _equal_variables(
    conjuncts: list[Element], declarations: Declarations
) -> tuple[dict[Variable, Variable], list[Element]]:
    """For each guard `x == y`, one name serves for both, which spares a search. Also the other guards."""
    same: dict[Variable, Variable] = {}
    others = []
    for term in conjuncts:
        if term.tag == "equality" and all(each.tag == "variable" for each in operands(term, 2)):
            old, new = (same.get(each, each) for each in map(declarations.variable, operands(term)))
            if old.sort == new.sort != DOT:
                same = {each: new if to == old else to for each, to in same.items()} | {old: new}
                continue
        others.append(term)
    return same, others


def _counted(arcs: list[tuple[TypedPlace, Multiset]]) -> Counter[_Token]:
    """The single tokens."""
    counts: Counter[_Token] = Counter()
    for place, multiset in arcs:
        for weight, part in multiset:
            if isinstance(part, Colour):
                counts[_Token(place, part)] += weight
    return counts


def _arc(place: TypedPlace, term: str, weight: int) -> str:
    token = "" if place.sort == DOT else term if place.sort.parts and term[0] == "(" else f"({term})"
    return f"{f'{weight} * ' * (weight > 1)}{place.name}{token}"


def _bracketed(parts: list[str]) -> str:
    return f"({', '.join(parts)})" if len(parts) > 1 else parts[0]
