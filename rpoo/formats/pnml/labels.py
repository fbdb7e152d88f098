"""What editors attach to a net's objects: how each is spelled, and which of them change the behaviour."""

from __future__ import annotations

import re
from typing import NamedTuple

from rpoo._support.errors import InputError
from rpoo._support.progress import warn
from rpoo._support.wording import composed
from rpoo.formats.pnml.xml_tree import Element

MAX_TOKENS = 2**32

_COLOURED = "it belongs in a coloured net, which has the type `symmetricnet`"
_ANY_AGE = "[0,inf)"
_DIGITS = re.compile(r"\+?0*([0-9]{1,10})")
_HARMLESS = frozenset(
    """toolspecific description documentation comment note labels annotation arcpath orientation angle
    displayName nameOffsetX nameOffsetY markingOffsetX markingOffsetY positionX positionY rate infiniteServer
    token definition stategroup finalmarkings query k-bound feature xmlns""".split()  # noqa: SIM905
)
"""Looks, notes, questions about the net, and rates, which matter only where `timed` says so."""
_QUIET_TOOLS = ("prom", "woped", "nupn", "org.pnml.tool")
"""Tools whose own data is known, and either is read or changes nothing."""


class _Feature(NamedTuple):
    cause: str
    neutral: tuple[str, ...] = ()


_TIME = "time decides what can fire, and nets with time cannot be read"
_DATA = "only a symmetric net can have guards and variables"
_UNREADABLE = {
    **dict.fromkeys(("declaration", "hlinitialMarking", "hlinscription"), _Feature(_COLOURED)),
    **dict.fromkeys(("guard", "condition"), _Feature(_DATA, ("", "true"))),
    **dict.fromkeys(("variables", "readVariable", "writeVariable"), _Feature(_DATA, ("",))),
    **dict.fromkeys(("delay", "interval", "time", "transportArc"), _Feature(_TIME)),
    "invariant": _Feature(_TIME, ("<inf",)),
    "urgent": _Feature(_TIME, ("false",)),
    "player": _Feature("games cannot be read", ("0",)),
    "tagged": _Feature("tagged tokens cannot be read", ("false",)),
    "type": _Feature("typed places and transitions (colours, stores, XOR) cannot be read", ("", "and")),
}


def tidy(text: str) -> str:
    return " ".join(composed(text).split())


def quoted(text: str) -> str:
    shown = "".join(c if c.isprintable() else "?" for c in text[:60])
    return f"`{shown}{'...' * (len(text) > 60)}`"


def describe(element: Element) -> str:
    identity = tidy(element.attributes.get("id", ""))
    return f"{element.tag} {quoted(identity)}" if identity else f"this {element.tag}"


def spellings(owner: Element, *names: str) -> list[tuple[str, Element]]:
    """Each value that is given under one of these names, as an attribute or an element, and where."""
    found = [(tidy(owner.attributes[name]), owner) for name in names if name in owner.attributes]
    found += [(_content(child, owner), child) for child in owner.all(*names)]
    return [(text, where) for text, where in found if text]


def label(owner: Element, *names: str) -> tuple[str, Element]:
    """The one value, which is empty if there is none."""
    return only(spellings(owner, *names), owner, names[0])


def only(found: list[tuple[str, Element]], owner: Element, name: str) -> tuple[str, Element]:
    for text, where in found[1:]:
        if text != found[0][0]:
            problem = f"{describe(owner)} has its {name} twice: {quoted(found[0][0])} and {quoted(text)}"
            raise InputError(problem, where.span)
    return found[0] if found else ("", owner)


def _content(element: Element, owner: Element) -> str:
    for child in element.children:
        if child.tag == "structure":
            raise InputError(f"{describe(owner)} has a term as its <{element.tag}>, not a text", child.span)
    holders = element.all("text", "value")
    strays = [c for c in element.children if c.tag not in ("text", "value", "toolspecific")]
    if strays := strays + [inner for holder in holders for inner in holder.children]:
        problem = f"the <{element.tag}> of {describe(owner)} holds <{strays[0].tag}>, which is not known"
        raise InputError(problem, strays[0].span)
    texts = [element.text, element.attributes.get("value", ""), *(holder.text for holder in holders)]
    return only([(tidy(text), element) for text in texts if tidy(text)], owner, element.tag)[0]


def counts(given: tuple[str, Element], what: str) -> dict[str, int]:
    """`3`, or PIPE's `Default,3,Red,1`. Gives the numbers above 0, each by its class of tokens, if any."""
    text, where = given
    parts = [part.strip() for part in (text or "0").split(",")]
    names, digits = (parts[::2], parts[1::2]) if len(parts) > 1 else ([""], parts)
    numbers = [int(found[1]) for each in digits if (found := _DIGITS.fullmatch(each))]
    is_named = len(parts) == 1 or all(any(map(str.isalpha, name)) for name in names)
    if not (is_named and len(numbers) == len(set(names)) == len(names)) or max(numbers) > MAX_TOKENS:
        problem = f"{what} must be a whole number from 0 to {MAX_TOKENS:,} in plain digits"
        raise InputError(f"{problem}, not {quoted(text)}", where.span)
    return {name: number for name, number in zip(names, numbers, strict=True) if number}


def marking(place: Element) -> dict[str, int]:
    return counts(label(place, "initialMarking"), f"the marking of {describe(place)}")


def capacity(place: Element) -> int | None:
    return sum(counts(label(place, "capacity"), f"the capacity of {describe(place)}").values()) or None


def weights(arc: Element) -> dict[str, int]:
    given = []
    for text, where in spellings(arc, "inscription", "weight"):
        if text[0] in "[(" and text.replace(" ", "") != _ANY_AGE:
            problem = f"{describe(arc)} has the interval {quoted(text)}, and nets with time cannot be read"
            raise InputError(problem, where.span)
        if text[0] not in "[(":
            given.append((text, where))
    if "weight" in arc.attributes and arc.attributes.get("inscription") == "1":
        given.remove(("1", arc))  # TAPAAL writes this on every output arc, whatever its weight.
    text, where = only(given, arc, "weight")
    if not (found := counts((text or "1", where), f"the weight of {describe(arc)}")):
        raise InputError(f"the weight of {describe(arc)} is 0; remove the arc, or give it one", where.span)
    return found


class Labels:
    """Checks one file's labels, and warns once of each kind."""

    def __init__(self) -> None:
        self._warned: set[str] = set()

    def check(self, owner: Element, *read: str) -> None:
        """Refuses, or warns of, all that is attached to `owner` and is neither `read` nor harmless."""
        attached = [(name, owner) for name in owner.attributes if ":" not in name]
        for name, where in [*attached, *((child.tag, child) for child in owner.children)]:
            if name in read or name in _HARMLESS:
                continue
            if name not in _UNREADABLE:
                problem = (
                    f"{describe(owner)} has {quoted(name)}, which is not known and may change what fires"
                )
                raise InputError(f"{problem}; remove it if it does not", where.span)
            if not _is_neutral(name, where, owner):
                raise InputError(f"{describe(owner)} has `{name}`: {_UNREADABLE[name].cause}", where.span)
        for data in owner.all("toolspecific"):
            self._check_tool(data)

    def _check_tool(self, data: Element) -> None:
        tool = tidy(data.attributes.get("tool", "a tool"))
        if tool.lower() not in _QUIET_TOOLS:
            if data.text or any(c.children or c.text or c.attributes for c in data.children):
                self.warn_once(
                    f"the <toolspecific> data of {quoted(tool)} is not used, so any time, priorities, "
                    "cases or conditions in it do not restrict what fires",
                    data,
                )
        elif any(time.text not in ("", "0") for time in data.all("time")):
            self.warn_once("service times are not used; they do not change what can fire", data)

    def warn_once(self, message: str, where: Element) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message, where.span)


def _is_neutral(name: str, where: Element, owner: Element) -> bool:
    neutral = _UNREADABLE[name].neutral
    if where is owner:
        return "".join(owner.attributes[name].split()).lower() in neutral
    if not neutral or any(child.tag not in ("text", "value") for child in where.children):
        return False
    return "".join(_content(where, owner).split()).lower() in neutral


def is_invisible(transition: Element) -> bool:
    """As ProM and PM4Py say it, in their plain, data and stochastic nets, or with `<silent>`."""
    marks = [label(transition, "invisible", "silent")[0]]
    for data in transition.all("toolspecific"):
        if data.attributes.get("activity", "").endswith("$invisible$"):
            return True
        marks += [each.text for each in data.all("property") if each.attributes.get("key") == "invisible"]
    return "true" in map(str.lower, marks)
