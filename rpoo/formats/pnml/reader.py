"""Reads a net from PNML, as editors save it."""

from __future__ import annotations

from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo.formats.model_text import UniqueNames
from rpoo.formats.pnml.labels import MAX_TOKENS, capacity, describe, label, marking, weights
from rpoo.formats.pnml.net import Net, Place, SymmetricNet, Transition
from rpoo.formats.pnml.outline import Arc, Outline, label_of
from rpoo.formats.pnml.xml_tree import Element, read_xml

_MAX_CLASSES = 100


def read_pnml(path: FilePath) -> Net | SymmetricNet:
    """Raises `InputError`, with the line, for all that cannot be read rightly."""
    outline = Outline(root := read_xml(path))
    name = label(outline.net, "name")[0] or Path(root.file).stem
    if outline.is_coloured:
        from rpoo.formats.pnml.symmetric.translation import translated  # It needs the parser of models.

        return translated(outline, name)
    reader = _PlainReader(outline)
    return Net(name, Span(root.file), reader.places, list(reader.transitions.values()))


class _PlainReader:
    """If a net has several of PIPE's classes of tokens, each place becomes one for each class."""

    def __init__(self, outline: Outline) -> None:
        markings = {node: marking(node) for node in outline.places}
        weighed = [(arc, weights(arc.element)) for arc in outline.arcs]
        given = [*markings.values(), *(each for _, each in weighed)]
        self._classes = list(dict.fromkeys(name for each in given for name in each if name)) or [""]
        if len(self._classes) > _MAX_CLASSES:
            problem = f"this net has more than the limit of {_MAX_CLASSES} classes of tokens"
            raise InputError(problem, outline.net.span)
        self.places: dict[str, Place] = {}
        self._names: dict[tuple[Element, str], str] = {}
        self._unique = UniqueNames([])
        for node, name in outline.places.items():
            self._add_place(node, name, self._by_class(markings[node], node))
        self.transitions = {
            node: Transition(name, label_of(node), node.span) for node, name in outline.transitions.items()
        }
        for arc, each in weighed:
            if arc.kind in ("inhibitor", "reset"):
                self._require_one_class(arc.element, f"the type `{arc.kind}`")
            for token_class, weight in self._by_class(each, arc.element).items():
                self._add_arc(arc, self._names[arc.place, token_class], weight)

    def _require_one_class(self, owner: Element, what: str) -> None:
        if len(self._classes) > 1:
            problem = f"{describe(owner)} has {what}, whose meaning is not clear with classes of tokens"
            raise InputError(problem, owner.span)

    def _by_class(self, given: dict[str, int], owner: Element) -> dict[str, int]:
        if "" not in given:
            return given
        self._require_one_class(owner, "a number with no class")
        return {self._classes[0]: given[""]}

    def _add_place(self, node: Element, name: str, tokens: dict[str, int]) -> None:
        if most := capacity(node):
            self._require_one_class(node, "a capacity")
        for token_class in self._classes:
            own = self._unique.give(name if len(self._classes) == 1 else f"{name}.{token_class}")
            count = tokens.get(token_class, 0)
            if most and count > most:
                problem = f"{describe(node)} starts with {count:,} tokens, but its capacity is {most:,}"
                raise InputError(problem, node.span)
            self._names[node, token_class], self.places[own] = own, Place(own, node.span, count, most)

    def _add_arc(self, arc: Arc, place: str, weight: int) -> None:
        transition, element = self.transitions[arc.transition], arc.element
        if arc.kind == "inhibitor":
            transition.fewer[place] = min(weight, transition.fewer.get(place, weight))
        elif arc.kind == "read":
            transition.reads[place] = max(weight, transition.reads[place])
        elif arc.kind == "reset":
            if weight != 1:
                problem = f"{describe(element)} is a reset arc, so it can have no weight"
                raise InputError(problem, element.span)
            transition.resets[place] = None
        else:
            for arcs, along in ((transition.takes, arc.is_inward), (transition.puts, not arc.is_inward)):
                if along or arc.kind == "biflow":
                    arcs[place] += weight
                    if arcs[place] > MAX_TOKENS:
                        problem = f"with those parallel to it, {describe(element)} weighs over {MAX_TOKENS:,}"
                        raise InputError(problem, element.span)
