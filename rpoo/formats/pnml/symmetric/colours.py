"""Terms that stand for one colour, guards among them, as expressions of a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rpoo._support.errors import InputError
from rpoo.formats.pnml.labels import describe, quoted, tidy
from rpoo.formats.pnml.symmetric.sorts import (
    BOOL,
    DOT,
    Declarations,
    Sort,
    Variable,
    beyond,
    integer,
    integers,
    product,
    sole,
)
from rpoo.formats.pnml.xml_tree import Element

_OR, _AND, _NOT, _COMPARISON, _ATOM = range(5)
_COMPARISONS = {
    "equality": "==",
    "inequality": "!=",
    **dict.fromkeys(("lessthan", "ltp", "lt"), "<"),
    **dict.fromkeys(("lessthanorequal", "leq"), "<="),
    **dict.fromkeys(("greaterthan", "gtp", "gt"), ">"),
    **dict.fromkeys(("greaterthanorequal", "geq"), ">="),
}


class Colour(NamedTuple):
    sort: Sort
    text: str
    variables: tuple[Variable, ...] = ()
    parts: tuple[Colour, ...] = ()
    """Those of a written tuple."""
    is_computed: bool = False
    """Whether it applies an operator, and so cannot stand in a pattern."""
    strength: int = _ATOM

    def as_operand(self, strength: int) -> str:
        return self.text if self.strength >= strength else f"({self.text})"


THE_DOT = Colour(DOT, next(DOT.colours()))


def variables_of(groups: Iterable[Iterable[Variable]]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(variable for group in groups for variable in group))


def tuple_of(parts: Sequence[Colour]) -> Colour:
    sort, text = product([part.sort for part in parts]), f"({', '.join(part.text for part in parts)})"
    return Colour(sort, text, variables_of(part.variables for part in parts), tuple(parts))


def _computed(sort: Sort, text: str, operands: Iterable[Colour], strength: int = _ATOM) -> Colour:
    variables = variables_of(each.variables for each in operands)
    return Colour(sort, text, variables, is_computed=True, strength=strength)


def conjunction(parts: Sequence[Colour]) -> Colour:
    if len(parts) == 1:
        return parts[0]
    return _computed(BOOL, " and ".join(part.as_operand(_AND) for part in parts), parts, _AND)


def compared(left: Colour, sign: str, right: Colour) -> Colour:
    text = f"{left.as_operand(_ATOM)} {sign} {right.as_operand(_ATOM)}"
    return _computed(BOOL, text, [left, right], _COMPARISON)


def operands(term: Element, count: int | None = None) -> list[Element]:
    found = [sole(each) if each.tag == "subterm" else each for each in term.children]
    if not found or count not in (None, len(found)):
        raise InputError(f"<{term.tag}> needs {count or 'some'} subterms, not {len(found)}", term.span)
    return found


def chained(term: Element, tag: str) -> Iterator[Element]:
    """The operands of an operator, and of the same one inside it."""
    if term.tag == tag:
        for operand in operands(term):
            yield from chained(operand, tag)
    else:
        yield term


def misfit(term: Element, found: Sort, wanted: Sort) -> InputError:
    names = [quoted("dot" if each == DOT else each.text) for each in (found, wanted)]
    return InputError(f"this <{term.tag}> has the sort {names[0]}, where {names[1]} is needed", term.span)


class Colours:
    """`same` has the variable to write in the place of another."""

    def __init__(self, declarations: Declarations, same: Mapping[Variable, Variable] = {}) -> None:
        self.declarations = declarations
        self._preamble = declarations.preamble
        self._same = same
        self.variables: dict[Variable, None] = {}
        """All that it has written, even in terms that come to nothing."""

    def of_sort(self, term: Element, sort: Sort) -> Colour:
        colour = self._colour(term)
        if colour.sort != sort and not _is_within(colour, sort):
            raise misfit(term, colour.sort, sort)
        return colour._replace(sort=sort)

    def members(self, element: Element) -> tuple[Sort, list[Colour]]:
        """The sort that a partition divides, and the colours in one of its elements."""
        partition = self.declarations.partition_of(element)
        divided = [each for each in partition.children if each.tag != "partitionelement"]
        sort = self.declarations.sort(sole(partition, divided))
        for term in operands(element):
            if term.tag not in ("useroperator", "finiteintrangeconstant"):
                raise beyond(term, "a member of a partition")
        return sort, [self.of_sort(term, sort) for term in operands(element)]

    def _colour(self, term: Element) -> Colour:
        match term.tag:
            case "variable":
                variable = self.declarations.variable(term)
                variable = self._same.get(variable, variable)
                if variable.sort == DOT:
                    return THE_DOT
                self.variables[variable] = None
                return Colour(variable.sort, variable.name, (variable,))
            case "tuple":
                parts = list(map(self._colour, operands(term)))
                return tuple_of(parts) if len(parts) > 1 else parts[0]
            case "successor" | "predecessor":
                return self._neighbour(term, self._colour(*operands(term, 1)))
            case "partitionelementof":
                partition = self.declarations.find(term, "refpartition", "sort")
                return self._classified(partition, self._colour(*operands(term, 1)), term)
            case "and" | "or" | "not" | "imply":
                return self._logic(term)
            case tag if tag in _COMPARISONS:
                return self._comparison(term)
        sort, value = self._constant(term)
        return Colour(sort, str(value))

    def _constant(self, term: Element) -> tuple[Sort, int | str]:
        match term.tag:
            case "dotconstant":
                return DOT, DOT.values[0]
            case "booleanconstant":
                truth = tidy(term.attributes.get("value", "")).lower()
                if truth not in (*BOOL.values, "0", "1"):
                    raise InputError(f"a <booleanconstant> is true or false, not {quoted(truth)}", term.span)
                return BOOL, BOOL.values[truth in ("true", "1")]
            case "finiteintrangeconstant" | "numberconstant":
                value, written = integer(term, "value"), term.all("finiteintrange", "usersort")
                sort = self.declarations.sort(written[0]) if written else integers(value, value)
                if value not in sort.values:
                    raise InputError(f"{value} is not in the sort {quoted(sort.text)}", term.span)
                return sort, value
            case "useroperator":
                declared = self.declarations.find(term, "declaration", "constant")
                if not self.declarations.is_constant(declared):
                    raise beyond(declared, "a constant")
                return self.declarations.constant(declared)
        raise beyond(term, "a colour")

    def _neighbour(self, term: Element, operand: Colour) -> Colour:
        sort, is_next = operand.sort, term.tag == "successor"
        _require_order(sort, term)
        if isinstance(sort.values, range):
            last, first = (sort.values[-1], sort.values[0])[:: 1 if is_next else -1]
            body = f"if colour == {last} then {first} else colour {'+' if is_next else '-'} 1"
        else:
            before = f"len([other for other in {sort.text} if other < colour])"
            body = f"{sort.text}[({before} {'+' if is_next else '-'} 1) % len({sort.text})]"
        name = self._preamble.name((term.tag, sort), f"{'next' if is_next else 'previous'}_{sort.text}")
        self._preamble.define(name, f"(colour) = {body}", term)
        return _computed(sort, f"{name}({operand.text})", [operand])

    def _classified(self, partition: Element, operand: Colour, term: Element) -> Colour:
        """The element of the partition that has the colour."""
        if partition.tag != "partition":
            raise InputError(f"{describe(partition)} is no partition", term.span)
        sort, known = self.declarations.declared_sort(partition), self.declarations.divided
        name = self._preamble.name(("of", partition), f"{sort.text}_of")
        if partition not in known:
            known[partition] = self._define_classifier(name, partition, sort)
        if operand.sort != known[partition] and not _is_within(operand, known[partition]):
            raise misfit(term, operand.sort, known[partition])
        return _computed(sort, f"{name}({operand.text})", [operand])

    def _define_classifier(self, name: str, partition: Element, sort: Sort) -> Sort:
        groups = list(map(self.members, partition.all("partitionelement")))
        divided, texts = groups[0][0], [[colour.text for colour in group] for _, group in groups]
        if not sum(map(len, texts)) == len(set().union(*texts)) == divided.size:
            problem = f"{describe(partition)} must have each colour of {quoted(divided.text)} exactly once"
            raise InputError(problem, partition.span)
        cases = zip(texts[:-1], sort.values, strict=False)
        body = "".join(f"if colour in [{', '.join(group)}] then {value} else " for group, value in cases)
        self._preamble.define(name, f"(colour) = {body}{sort.values[-1]}", partition)
        return divided

    def _logic(self, term: Element) -> Colour:
        if term.tag in ("and", "or"):
            parts = [self.of_sort(each, BOOL) for each in chained(term, term.tag)]
            if term.tag == "and":
                return conjunction(parts)
            return _computed(BOOL, " or ".join(part.text for part in parts), parts, _OR)
        parts = [self.of_sort(each, BOOL) for each in operands(term, 1 if term.tag == "not" else 2)]
        denied = f"not {parts[0].as_operand(_ATOM)}"
        if term.tag == "not":
            return _computed(BOOL, denied, parts, _NOT)
        return _computed(BOOL, f"{denied} or {parts[1].text}", parts, _OR)

    def _comparison(self, term: Element) -> Colour:
        left, right = map(self._colour, operands(term, 2))
        left, right = self._beside(left, right, term), self._beside(right, left, term)
        if not _are_comparable(left.sort, right.sort):
            raise misfit(operands(term)[1], right.sort, left.sort)
        if (sign := _COMPARISONS[term.tag]) not in ("==", "!="):
            _require_order(left.sort, term)
        return compared(left, sign, right)

    def _beside(self, colour: Colour, other: Colour, term: Element) -> Colour:
        """Compared with an element of a partition, a colour stands for its own element."""
        key = other.sort.key
        if isinstance(key, Element) and key.tag == "partition" and colour.sort != other.sort:
            return self._classified(key, colour, term)
        return colour


def _require_order(sort: Sort, term: Element) -> None:
    if sort.parts or sort in (DOT, BOOL):
        raise InputError(f"<{term.tag}> needs an enumeration or a range", term.span)


def _are_comparable(left: Sort, right: Sort) -> bool:
    if left.parts and len(left.parts) == len(right.parts):
        return all(map(_are_comparable, left.parts, right.parts))
    return left == right or (isinstance(left.key, range) and isinstance(right.key, range))


def _is_within(colour: Colour, sort: Sort) -> bool:
    """Whether it is a written number, and in the range."""
    is_number = isinstance(colour.sort.key, range) and not (colour.variables or colour.is_computed)
    return is_number and isinstance(sort.key, range) and int(colour.text) in sort.key
