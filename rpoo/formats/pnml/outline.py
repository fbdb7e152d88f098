"""What every kind of net has in PNML: its nodes, and the arcs between them, on whatever pages they lie."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rpoo._support.errors import InputError
from rpoo.formats.model_text import UniqueNames
from rpoo.formats.pnml.labels import (
    Labels,
    describe,
    is_invisible,
    label,
    only,
    quoted,
    spellings,
    tidy,
    weights,
)
from rpoo.formats.pnml.net import INVISIBLE
from rpoo.formats.pnml.xml_tree import Element

_PLAIN_TYPES = ("", "ptnet", "ptnetb", "pnmlcoremodel", "t net", "epnml-1.1")
_EXTENDED_TYPES = ("inhibitorptnet", "resetptnet", "resetinhibitorptnet")
_COLOURED_TYPES = ("symmetricnet", "highlevelnet", "pt-hlpng", "hlpng")
_REFERENCES = {"referencePlace": "place", "referenceTransition": "transition"}
_NODES = ("place", "transition", *_REFERENCES)
_ARCS = ("arc", "inputArc", "outputArc", "inhibitorArc")
_ARC_KINDS = {
    **dict.fromkeys(("normal", "regular", "timed"), "normal"),
    **dict.fromkeys(("inhibitor", "inhibition", "tapninhibitor"), "inhibitor"),
    **dict.fromkeys(("read", "test"), "read"),
    "reset": "reset",
    "biflow": "biflow",
}
_READ = {
    "net": ("type", "active"),
    "place": ("initialMarking", "capacity"),
    "transition": ("invisible", "silent", "priority", "timed"),
    "arc": ("source", "target", "inscription", "weight", "type", "arctype"),
}
_READ_IF_COLOURED = {
    **dict.fromkeys(("net", "page"), ("declaration",)),
    "place": ("type", "hlinitialMarking"),
    "transition": ("condition",),
    "arc": ("hlinscription",),
}


class Arc(NamedTuple):
    element: Element
    kind: str
    place: Element
    transition: Element
    is_inward: bool
    """Whether it points at the transition."""


class Outline:
    """All that is attached to its parts is known, and is either harmless or for its reader."""

    def __init__(self, root: Element) -> None:
        self.labels = Labels()
        self.net = self._the_net(root)
        self.declarations: list[Element] = []
        self._nodes: dict[str, Element] = {}
        self._resolved: dict[Element, Element] = {}
        self._arcs: list[Element] = []
        self.is_coloured = self._is_coloured()
        self._gather(self.net, {})
        for node in self._nodes.values():
            if node.tag in _REFERENCES:
                self.labels.check(node, "id", "name", "ref")
                self._resolve(node)
            else:
                self._check(node, node.tag)
        self.places, self.transitions = self._named("place"), self._named("transition")
        self._check_precedence()
        self.arcs = list(map(self._arc, self._arcs))
        _refuse_repeated(self.arcs)

    def _the_net(self, root: Element) -> Element:
        if root.tag != "pnml":
            raise InputError(f"this is no PNML file: it begins with <{root.tag}>, not <pnml>", root.span)
        holders = [root, *root.all("module")]
        nets = sorted((net for holder in holders for net in holder.all("net")), key=lambda net: net.line)
        if len(nets) != 1:
            problem = f"this file has {len(nets)} nets; save the one that you mean in a file of its own"
            raise InputError(problem if nets else "this file has no <net>", (nets[1] if nets else root).span)
        for holder in holders:
            self.labels.check(holder, "net", *(("module",) if holder is root else ("id", "name")))
        return nets[0]

    def _is_coloured(self) -> bool:
        """Some editors call every net a place/transition net."""
        written = self.net.attributes.get("type", "")
        kind = tidy(written).lower().rstrip("/").rpartition("/")[2].removesuffix(".pntd")
        types = (each for part in _parts(self.net) if part.tag == "place" for each in part.all("type"))
        if kind in _COLOURED_TYPES or any(each.all("structure") for each in types):
            return True
        if kind not in (*_PLAIN_TYPES, *_EXTENDED_TYPES):
            message = f"the net type {quoted(kind)} is not known; this is read as a place/transition net"
            self.labels.warn_once(message, self.net)
        return False

    def _check(self, element: Element, kind: str, *parts: str) -> None:
        coloured = _READ_IF_COLOURED[kind] * self.is_coloured
        self.labels.check(element, "id", "name", *_READ.get(kind, ()), *coloured, *parts)

    def _gather(self, net: Element, ports: dict[str, None]) -> None:
        """A subprocess repeats its `ports`, which are the places around the transition that it replaces."""
        parts = list(_parts(net))
        inner = {_id(page): page.all("net") for page in parts if page.tag == "page" and page.all("net")}
        around: dict[str, dict[str, None]] = {}
        for part in parts:
            if part.tag in ("net", "page"):
                self._check(part, part.tag, "page", *_NODES, *_ARCS, *["net"] * (part is not net))
                self.declarations += part.all("declaration")
            elif part.tag == "transition" and _is_subprocess(part):
                if len(inner.get(_id(part), ())) != 1:
                    problem = f"{describe(part)} stands for a subprocess, whose net is not in this file"
                    raise InputError(problem, part.span)
                around[_id(part)] = {}
            elif part.tag in _NODES and not (part.tag == "place" and _id(part) in ports):
                self._add_node(part)
        for arc in (part for part in parts if part.tag in _ARCS):
            source, target = (tidy(arc.attributes.get(end, "")) for end in ("source", "target"))
            if source not in around and target not in around:
                self._arcs.append(arc)
            elif _arc_kind(arc) == "normal" and sum(weights(arc).values()) == 1:
                around[source if source in around else target][target if source in around else source] = None
            else:
                raise InputError(f"{describe(arc)} has a kind or a weight, and joins a subprocess", arc.span)
        for identity, nets in inner.items():
            places = {_id(part) for part in _parts(nets[0]) if part.tag == "place"}
            if identity not in around or not places >= around[identity].keys():
                problem = "this net is no subprocess that has the places around its transition"
                raise InputError(f"{problem}; put its nodes in the main net", nets[0].span)
            self._gather(nets[0], around[identity])

    def _add_node(self, node: Element) -> None:
        if not (identity := _id(node)):
            raise InputError(f"{describe(node)} has no id", node.span)
        if (first := self._nodes.setdefault(identity, node)) is not node:
            raise already_used(first, node)

    def _named(self, tag: str) -> dict[Element, str]:
        wanted = {node: name_of(node) for node in self._nodes.values() if node.tag == tag}
        names = UniqueNames(list(wanted.values()))
        return {node: names.give(name) for node, name in wanted.items()}

    def _check_precedence(self) -> None:
        """Priorities and time change nothing only while all transitions are alike."""
        first = next(iter(self.transitions), None)
        for node in self.transitions:
            assert first
            if _is_timed(node) != _is_timed(first):
                cause = "one is timed and the other immediate, which gives it priority"
            elif label(node, "priority")[0] != label(first, "priority")[0]:
                cause = "their priorities differ"
            else:
                continue
            problem = f"{describe(node)} and {describe(first)}: {cause}, and priorities cannot be read"
            raise InputError(problem, node.span)
        if first and _is_timed(first):
            self.labels.warn_once("rates are not used; they do not change what can fire", first)

    def _target(self, owner: Element, attribute: str) -> Element:
        identity = tidy(owner.attributes.get(attribute, ""))
        if identity not in self._nodes:
            what = f"the {attribute} {quoted(identity)}, which is the id of no place or transition"
            raise InputError(f"{describe(owner)} has {what if identity else f'no {attribute}'}", owner.span)
        return self._nodes[identity]

    def _resolve(self, node: Element) -> Element:
        """The place or transition that a node stands for."""
        chain: dict[Element, None] = {}
        while node.tag in _REFERENCES and node not in self._resolved:
            if node in chain:
                raise InputError(f"{describe(node)} refers to itself in the end", node.span)
            chain[node] = None
            target = self._target(node, "ref")
            if target.tag not in (node.tag, _REFERENCES[node.tag]):
                raise InputError(f"{describe(node)} refers to {describe(target)}", node.span)
            node = target
        node = self._resolved.get(node, node)
        self._resolved.update(dict.fromkeys(chain, node))
        return node

    def _arc(self, arc: Element) -> Arc:
        self._check(arc, "arc")
        source, target = (self._resolve(self._target(arc, end)) for end in ("source", "target"))
        if source.tag == target.tag:
            raise InputError(f"{describe(arc)} joins two {source.tag}s", arc.span)
        if source.tag == "place":
            return Arc(arc, _arc_kind(arc), source, target, is_inward=True)
        return Arc(arc, _arc_kind(arc), target, source, is_inward=False)


def name_of(node: Element) -> str:
    return label(node, "name")[0] or _id(node)


def label_of(transition: Element) -> str:
    return INVISIBLE if is_invisible(transition) else name_of(transition)


def already_used(first: Element, second: Element) -> InputError:
    problem = f"the id {quoted(_id(first))} is already used, by the {first.tag} on line {first.line}"
    return InputError(problem, second.span)


def _parts(net: Element) -> Iterator[Element]:
    """The net, and its pages, nodes and arcs, in the file's order. A net on a page is not among them."""
    due = [net]
    while due:
        yield (element := due.pop())
        if element.tag in ("net", "page"):
            due.extend(reversed(element.all("page", *_NODES, *_ARCS)))


def _refuse_repeated(arcs: list[Arc]) -> None:
    """Nothing refers to an arc, so several may share an id. But one given twice may be one arc or two."""
    seen: dict[tuple[object, ...], Element] = {}
    for arc, *course in arcs:
        if _id(arc) and (first := seen.setdefault((_id(arc), *course), arc)) is not arc:
            raise already_used(first, arc)


def _id(element: Element) -> str:
    return tidy(element.attributes.get("id", ""))


def _is_subprocess(transition: Element) -> bool:
    marks = (mark for data in transition.all("toolspecific") for mark in data.all("subprocess"))
    return any(tidy(mark.text).lower() == "true" for mark in marks)


def _is_timed(transition: Element) -> bool:
    return label(transition, "timed")[0].lower() == "true"


def _arc_kind(arc: Element) -> str:
    kinds = [("inhibitor", arc)] if arc.tag == "inhibitorArc" else []
    for text, where in spellings(arc, "type", "arctype"):
        if text.lower() not in _ARC_KINDS:
            known = "normal, inhibitor, reset, read and biflow"
            problem = f"{describe(arc)} has the type {quoted(text)}; only {known} arcs can be read"
            raise InputError(problem, where.span)
        kinds.append((_ARC_KINDS[text.lower()], where))
    return only(kinds, arc, "type")[0] or "normal"
