"""A net's declarations: its sorts, which are finite sets of colours, and its constants and variables."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rpoo._support.errors import InputError
from rpoo.formats.model_text import UniqueNames
from rpoo.formats.pnml.labels import describe, quoted, tidy
from rpoo.formats.pnml.outline import already_used
from rpoo.formats.pnml.symmetric.preamble import Line, Preamble
from rpoo.formats.pnml.xml_tree import Element
from rpoo.language.limits import MAX_TURNS
from rpoo.language.values import Value, show

MAX_LISTED = MAX_TURNS
_MAX_NESTING = 30
_MAX_PARTS = 100
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ENUMERATIONS = ("finiteenumeration", "cyclicenumeration")
_SORTS = ("namedsort", "partition", "arbitrarysort")


@dataclass(frozen=True)
class Sort:
    key: Hashable
    """The same for sorts that may stand for each other: an enumeration's element, a range, or the parts."""
    text: str = field(compare=False)
    """As a type."""
    values: Sequence[int | str] = field(default=(), compare=False)
    """As expressions, in order. A product has `parts` instead."""
    parts: tuple[Sort, ...] = field(default=(), compare=False)
    spelling: Mapping[str, str] = field(default_factory=dict, compare=False)
    """How a label writes the values that a model must write otherwise."""

    @property
    def size(self) -> int:
        return math.prod(part.size for part in self.parts) if self.parts else len(self.values)

    @property
    def leaves(self) -> int:
        return sum(part.leaves for part in self.parts) or 1

    def colours(self) -> Iterator[str]:
        if not self.parts:
            return map(str, self.values)
        return (f"({', '.join(each)})" for each in itertools.product(*map(Sort.colours, self.parts)))

    def shown(self, value: Value) -> str:
        if isinstance(value, tuple):
            return f"({','.join(map(Sort.shown, self.parts, value))})"
        return self.spelling.get(text := show(value), text)

    def all_shown(self) -> Iterator[str]:
        if not self.parts:
            return (self.spelling.get(text, text) for text in self.colours())
        return (f"({','.join(each)})" for each in itertools.product(*map(Sort.all_shown, self.parts)))


DOT = Sort("dot", "str", ("'dot'",), spelling={"'dot'": "dot"})
BOOL = Sort("bool", "bool", ("false", "true"))


class Variable(NamedTuple):
    name: str
    """In the model."""
    shown: str
    sort: Sort


def integers(first: int, last: int) -> Sort:
    return Sort(values := range(first, last + 1), f"{first}..{last}", values)


def product(parts: Sequence[Sort]) -> Sort:
    return Sort(tuple(parts), f"({', '.join(part.text for part in parts)})", parts=tuple(parts))


def integer(element: Element, attribute: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}", text := tidy(element.attributes.get(attribute, ""))):
        problem = f"the {attribute} of <{element.tag}> must be an integer of at most 18 digits"
        raise InputError(f"{problem}, not {quoted(text)}", element.span)
    return int(text)


def sole(owner: Element, parts: Sequence[Element] | None = None) -> Element:
    """The one element in it."""
    parts = owner.children if parts is None else parts
    if len(parts) != 1:
        raise InputError(f"<{owner.tag}> must hold one sort or term, not {len(parts)}", owner.span)
    return parts[0]


def structure(owner: Element, tag: str) -> Element | None:
    """The term or sort in one of its labels. Each tool writes the label's text in its own way."""
    for extra in owner.all(tag)[1:]:
        raise InputError(f"{describe(owner)} has its {tag} twice", extra.span)
    return next(filter(None, map(_content, owner.all(tag))), None)


def _content(given: Element) -> Element | None:
    if parts := [part for each in given.all("structure") for part in each.children]:
        return sole(given, parts)
    text = given.text + "".join(each.text for each in given.all("text"))
    if text and (given.tag, text.lower()) != ("condition", "true"):
        raise InputError(f"this <{given.tag}> has only a text; its <structure> is needed", given.span)
    return None


def beyond(element: Element, place: str) -> InputError:
    return InputError(f"<{element.tag}> cannot be read as {place} of a symmetric net", element.span)


def require_listable(size: int, what: str, where: Element) -> None:
    if size > MAX_LISTED:
        count = f"{size:,}" if size < 10**18 else "over 10^18"
        raise InputError(f"{what} is too large to list: {count}, and the limit is {MAX_LISTED:,}", where.span)


def _title(element: Element) -> str:
    return tidy(element.attributes.get("name", "")) or tidy(element.attributes.get("id", ""))


def _in_a_label(title: str) -> str:
    """A `?` or `!` in a binding would turn an output into an input."""
    return re.sub(r"[^\w.+-]+", "_", title)


class Declarations:
    """Each is translated when it is first used, so one that nothing uses can be of any kind."""

    def __init__(self, labels: list[Element], preamble: Preamble) -> None:
        self.preamble = preamble
        self.divided: dict[Element, Sort] = {}
        """For each partition that has its function in the preamble, the sort that it divides."""
        self._by_id: dict[str, Element] = {}
        self._owners: dict[Element, tuple[Element, int]] = {}
        """For each constant, the declaration of its sort, and its position there."""
        self._sorts: dict[Element, Sort] = {}
        self._begun: list[Element] = []
        for declared in (each for group in filter(None, map(_content, labels)) for each in group.children):
            members = [each for sort in declared.all(*_ENUMERATIONS) for each in sort.children]
            for position, member in enumerate(members or declared.all("partitionelement")):
                self._owners[member] = declared, position
                self._add(member)
            self._add(declared)

    def _add(self, element: Element) -> None:
        """A sort and a variable may share an id, since no reference can mean both."""
        identity = tidy(element.attributes.get("id", ""))
        if identity and (first := self._by_id.setdefault(f"{_kind(element)} {identity}", element)) != element:
            raise already_used(first, element)

    def find(self, user: Element, attribute: str, kind: str) -> Element:
        identity = tidy(user.attributes.get(attribute, ""))
        if (found := self._by_id.get(f"{kind} {identity}")) is None:
            raise InputError(f"unknown {kind} {quoted(identity)}: no declaration has this id", user.span)
        return found

    def variable(self, user: Element) -> Variable:
        declared = self.find(user, "refvariable", "variable")
        name = self.preamble.name(declared, _title(declared), "v")
        return Variable(name, _in_a_label(_title(declared)), self.sort(sole(declared)))

    def constant(self, declared: Element) -> tuple[Sort, int | str]:
        owner, position = self._owners[declared]
        sort = self.declared_sort(owner)
        return sort, sort.values[position]

    def is_constant(self, declared: Element) -> bool:
        return declared in self._owners

    def partition_of(self, element: Element) -> Element:
        return self._owners[element][0]

    def sort(self, element: Element) -> Sort:
        if len(self._begun) >= _MAX_NESTING:
            raise InputError(f"sorts are nested deeper than the limit of {_MAX_NESTING}", element.span)
        self._begun.append(element)
        sort = self._written_sort(element)
        self._begun.pop()
        return sort

    def _written_sort(self, element: Element) -> Sort:
        match element.tag:
            case "usersort":
                if element in self._begun[:-1]:
                    raise InputError("this sort is declared by way of itself", element.span)
                return self.declared_sort(self.find(element, "declaration", "sort"))
            case "dot" | "bool":
                return DOT if element.tag == "dot" else BOOL
            case "finiteintrange":
                sort = integers(integer(element, "start"), integer(element, "end"))
            case "productsort" if len(element.children) < 2:
                return self.sort(sole(element))
            case "productsort":
                sort = product(list(map(self.sort, element.children)))
            case _:
                raise beyond(element, "a sort")
        if sort.leaves > _MAX_PARTS:
            raise InputError(f"this sort has more than the limit of {_MAX_PARTS} parts", element.span)
        if not sort.size:
            raise InputError("this sort has no colours", element.span)
        return sort

    def declared_sort(self, declared: Element) -> Sort:
        if declared not in self._sorts:
            self._sorts[declared] = self._declare(declared)
        return self._sorts[declared]

    def _declare(self, declared: Element) -> Sort:
        if declared.tag == "partition":
            return self._enumeration(declared, declared.all("partitionelement"))
        if declared.tag != "namedsort":
            raise beyond(declared, "a sort")
        if (written := sole(declared)).tag in _ENUMERATIONS:
            return self._enumeration(declared, written.children)
        sort = self.sort(written)
        return sort if sort in (DOT, BOOL) or sort.text.isidentifier() else self._named(declared, sort)

    def _named(self, declared: Element, sort: Sort) -> Sort:
        name = self.preamble.name(declared, _title(declared), "S")
        self.preamble.types.append(Line(f"type {name} = {sort.text}", declared))
        return replace(sort, text=name)

    def _enumeration(self, declared: Element, members: list[Element]) -> Sort:
        """One whose names count upwards becomes a range."""
        if not (titles := list(map(_title, members))):
            raise InputError("this sort has no colours", declared.span)
        if _INTEGER.fullmatch(titles[0]):
            numbers = integers(int(titles[0]), int(titles[0]) + len(titles) - 1)
            if titles == list(numbers.colours()):
                return self._named(declared, replace(numbers, key=declared))
        name = self.preamble.name(declared, _title(declared), "S")
        values = [self.preamble.name(member, _title(member), name) for member in members]
        self.preamble.types.append(Line(f"enum {name} {{ {', '.join(values)} }}", declared))
        wanted = list(map(_in_a_label, titles))
        spelling = dict(zip(values, map(UniqueNames(wanted).give, wanted), strict=True))
        return Sort(declared, name, values, spelling=spelling)

    def listing(self, sort: Sort, where: Element) -> str:
        """An expression for the list of its colours."""
        require_listable(sort.size, f"the colour set {quoted(sort.text)}", where)
        if sort.parts:
            return self.preamble.product([self.listing(part, where) for part in sort.parts], where)
        if isinstance(sort.values, range):
            return f"{sort.values[0]}..{sort.values[-1]}"
        return f"[{', '.join(sort.colours())}]" if sort in (DOT, BOOL) else sort.text


def _kind(declared: Element) -> str:
    return "sort" if declared.tag in _SORTS else "variable" if declared.tag == "variabledecl" else "constant"
