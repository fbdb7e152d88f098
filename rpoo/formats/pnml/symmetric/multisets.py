"""Terms that stand for a multiset of colours: markings, and the inscriptions of arcs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from rpoo._support.errors import InputError
from rpoo.formats.pnml.labels import MAX_TOKENS
from rpoo.formats.pnml.symmetric.colours import (
    THE_DOT,
    Colour,
    Colours,
    chained,
    misfit,
    operands,
    tuple_of,
    variables_of,
)
from rpoo.formats.pnml.symmetric.sorts import DOT, Sort, Variable, beyond, integer, require_listable, sole
from rpoo.formats.pnml.xml_tree import Element


class Many(NamedTuple):
    """An expression for a list of tokens."""

    text: str
    size: int
    """The most that it can have."""
    variables: tuple[Variable, ...]
    spelled: Callable[[], Iterable[Colour]] | None
    """Gives its tokens one by one. None for a difference, since a binding decides which it has."""


Multiset: TypeAlias = list[tuple[int, Colour | Many]]
"""A sum, with a weight for each part."""


def dots(count: int) -> Multiset:
    return [(count, THE_DOT)] * bool(count)


def size_of(multiset: Multiset) -> int:
    return sum(weight * (part.size if isinstance(part, Many) else 1) for weight, part in multiset)


class Multisets:
    def __init__(self, colours: Colours) -> None:
        self._colours = colours
        self._declarations = colours.declarations
        self._preamble = colours.declarations.preamble

    def read(self, term: Element, sort: Sort) -> Multiset:
        """A multiset of dots is just their number."""
        multiset = self._multiset(term, sort)
        if size_of(multiset) > MAX_TOKENS:
            raise InputError(f"this <{term.tag}> has over {MAX_TOKENS:,} tokens", term.span)
        return dots(size_of(multiset)) if sort == DOT else multiset

    def _multiset(self, term: Element, sort: Sort) -> Multiset:
        match term.tag:
            case "add":
                return self._sum(chained(term, "add"), sort)
            case "subtract":
                first, *rest = operands(term)
                return self._difference(self.read(first, sort), self._sum(rest, sort), sort, term)
            case "numberof" | "scalarproduct":
                return self._multiple(term, sort)
            case "all":
                if (given := self._declarations.sort(sole(term))) != sort:
                    raise misfit(term, given, sort)
                text = self._declarations.listing(sort, term)
                return [(1, Many(text, sort.size, (), lambda: (Colour(sort, c) for c in sort.colours())))]
            case "empty":
                return []
            case "tuple":
                return self._product(term, sort)
            case "useroperator":
                declared = self._declarations.find(term, "declaration", "constant")
                if declared.tag == "partitionelement":
                    divided, members = self._colours.members(declared)
                    if divided == sort:
                        return [(1, member) for member in members]
        return [(1, self._colours.of_sort(term, sort))]

    def _sum(self, terms: Iterable[Element], sort: Sort) -> Multiset:
        parts: Multiset = []
        for term in terms:
            parts += self.read(term, sort)
            require_listable(len(parts), "this sum", term)
        return parts

    def _multiple(self, term: Element, sort: Sort) -> Multiset:
        first, *rest = operands(term)
        if not rest:
            return self.read(first, sort)
        if first.tag != "numberconstant":
            raise beyond(first, "a multiplicity")
        if (count := integer(first, "value")) < 0:
            raise InputError(f"a multiplicity is 0 or more, not {count}", first.span)
        return [(count * weight, part) for weight, part in self._sum(rest, sort) if count]

    def _difference(self, whole: Multiset, lost: Multiset, sort: Sort, term: Element) -> Multiset:
        if sort == DOT:
            return dots(max(0, size_of(whole) - size_of(lost)))
        left, right = self.as_list(whole, term), self.as_list(lost, term)
        text = self._preamble.call("without", left.text, right.text, term)
        return [(1, Many(text, left.size, variables_of([left.variables, right.variables]), None))]

    def _product(self, term: Element, sort: Sort) -> Multiset:
        """A part of a tuple may be a multiset, and then so is the tuple."""
        terms = operands(term)
        if len(terms) == 1:
            return self.read(terms[0], sort)
        if len(terms) != len(sort.parts):
            problem = (
                f"this <tuple> has {len(terms)} parts, where {len(sort.parts) or 'one colour'} is needed"
            )
            raise InputError(problem, term.span)
        parts = list(map(self.read, terms, sort.parts))
        singles = [part[0][1] for part in parts if len(part) == 1 and isinstance(part[0][1], Colour)]
        if len(singles) == len(parts):
            return [(math.prod(part[0][0] for part in parts), tuple_of(singles))]
        lists = [self.as_list(part, term) for part in parts]
        size = math.prod(each.size for each in lists)
        require_listable(size, "this <tuple>", term)
        spellers = [each.spelled for each in lists if each.spelled]

        def spelled() -> Iterator[Colour]:
            return map(tuple_of, itertools.product(*(speller() for speller in spellers)))

        text = self._preamble.product([each.text for each in lists], term)
        variables = variables_of(each.variables for each in lists)
        return [(1, Many(text, size, variables, spelled if len(spellers) == len(lists) else None))]

    def as_list(self, multiset: Multiset, where: Element) -> Many:
        require_listable(size := size_of(multiset), "this multiset", where)
        texts, singles = [], []
        for weight, part in multiset:
            if isinstance(part, Colour) and weight == 1:
                singles.append(part.text)
            else:
                text = f"[{part.text}]" if isinstance(part, Colour) else part.text
                texts.append(self._preamble.call("times", weight, text, where) if weight > 1 else text)
        texts += [f"[{', '.join(singles)}]"] * bool(singles or not texts)
        if len(texts) > 1:  # A range binds less tightly than `+`.
            texts = [f"({text})" if text[-1].isdigit() else text for text in texts]

        def spelled() -> Iterator[Colour]:
            return (colour for weight, colour in spelled_out(multiset) for _ in range(weight))

        variables = variables_of(part.variables for _, part in multiset)
        has_difference = any(is_difference(part) for _, part in multiset)
        return Many(" + ".join(texts), size, variables, None if has_difference else spelled)


def is_difference(part: Colour | Many) -> bool:
    return isinstance(part, Many) and part.spelled is None


def spelled_out(multiset: Multiset) -> Iterator[tuple[int, Colour]]:
    """Its colours with their weights, but for those in differences."""
    for weight, part in multiset:
        for colour in [part] if isinstance(part, Colour) else part.spelled() if part.spelled else ():
            yield weight, colour
