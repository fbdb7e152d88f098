"""Writes a symmetric net as the text of a model, and loads that text to run the net."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from rpoo._support.errors import InputError, Span
from rpoo._support.grouping import grouped
from rpoo.formats.model_text import check_size, comment, legal_names
from rpoo.formats.pnml.labels import capacity, describe, marking, quoted
from rpoo.formats.pnml.net import CLASS, INVISIBLE, OBJECT, SymmetricNet
from rpoo.formats.pnml.outline import Arc, Outline, label_of
from rpoo.formats.pnml.symmetric.colours import Colour, Colours
from rpoo.formats.pnml.symmetric.multisets import Multiset, Multisets, dots, size_of
from rpoo.formats.pnml.symmetric.preamble import Line, Preamble
from rpoo.formats.pnml.symmetric.sorts import DOT, Declarations, Variable, structure
from rpoo.formats.pnml.symmetric.transitions import Clauses, TypedPlace
from rpoo.formats.pnml.xml_tree import Element
from rpoo.language.loader import try_loading
from rpoo.language.model import Model, Scope
from rpoo.language.source import Source
from rpoo.language.syntax.parser import parse_model
from rpoo.semantics.labels import INTERNAL_LABELS

_MOST_LABELS = 10_000


class _Binding:
    """How a label shows a transition's variables: in the order of their names."""

    def __init__(self, names: Mapping[Variable, str]) -> None:
        self._variables = sorted(names, key=lambda each: (each.shown, each.name))
        self._names = names
        self.count = math.prod(each.sort.size for each in names)

    def __call__(self, scope: Scope) -> str:
        return self._text(each.sort.shown(scope[self._names[each]]) for each in self._variables)

    def all(self) -> Iterator[str]:
        return map(self._text, itertools.product(*(each.sort.all_shown() for each in self._variables)))

    def _text(self, values: Iterable[str]) -> str:
        text = ",".join(f"{each.shown}={value}" for each, value in zip(self._variables, values, strict=True))
        return text and f"({text})"


def translated(outline: Outline, name: str) -> SymmetricNet:
    writer = _Writer(outline)
    lines = writer.lines(name)
    model = _loaded(text := "".join(f"{line.text}\n" for line in lines), lines)
    cls, bindings = model.classes[CLASS], writer.bindings
    transitions = tuple(
        replace(each, name=own, label=label_of(node), binding=bindings.get(node))
        for each, (node, own) in zip(cls.transitions, outline.transitions.items(), strict=True)
    )
    model = replace(model, warnings=(), classes={CLASS: replace(cls, transitions=transitions)})
    labels = None
    if sum(binding.count for binding in bindings.values()) <= _MOST_LABELS:
        labels = [
            label_of(node) + binding
            for node in outline.transitions
            for binding in (bindings[node].all() if node in bindings else [""])
        ]
    return SymmetricNet(
        name, text, model, [*outline.places.values()], [*outline.transitions.values()], labels
    )


class _Writer:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._preamble = Preamble()
        self._declarations = Declarations(outline.declarations, self._preamble)
        self._colours = Colours(self._declarations)
        self._multisets = Multisets(self._colours)
        self._places: dict[Element, TypedPlace] = {}
        self._tables: list[Line] = []
        self._transition_names = legal_names(list(outline.transitions.values()), "t")
        self._size = 0
        self.bindings: dict[Element, _Binding] = {}
        """Of the transitions whose labels show one."""

    def lines(self, name: str) -> list[Line]:
        outline, preamble = self._outline, self._preamble
        arcs = grouped((arc.transition, arc) for arc in outline.arcs)
        legal = legal_names(list(outline.places.values()), "p")
        names = {node: preamble.name(node, legal[own]) for node, own in outline.places.items()}
        places = [self._line(self._place(node, own), node) for node, own in names.items()]
        transitions = [self._transition(node, arcs.get(node, [])) for node in outline.transitions]
        own = (comment(name).strip(), "", f"class {CLASS} {{", "}", f"system {{ {OBJECT} = {CLASS}() }}")
        title, blank, head, end, system = (Line(text, outline.net) for text in own)
        blocks = [preamble.types, preamble.functions, [head, *places], self._tables, *transitions]
        return [title, *(line for block in blocks if block for line in (blank, *block)), end, blank, system]

    def _line(self, text: str, origin: Element) -> Line:
        """A few elements can stand for a long text, so the limit is checked on the way."""
        self._size += len(text)
        check_size(self._size, origin.span)
        return Line(text, origin)

    def _place(self, node: Element, name: str) -> str:
        if capacity(node):
            raise InputError(f"{describe(node)} has a capacity, which a symmetric net cannot have", node.span)
        written, term = structure(node, "type"), structure(node, "hlinitialMarking")
        sort = self._declarations.sort(written) if written else DOT
        tokens = self._multisets.read(term, sort) if term else dots(sum(marking(node).values()))
        if tokens and not term and sort != DOT:
            raise InputError(f"{describe(node)} needs an <hlinitialMarking>, for its colours", node.span)
        for variable in self._colours.variables:
            problem = f"the marking of {describe(node)} has the unbound variable {quoted(variable.shown)}"
            raise InputError(problem, (term or node).span)
        self._places[node] = TypedPlace(name, sort, size := size_of(tokens))
        own = self._outline.places[node]
        kind, given = ("", str(size)) if sort == DOT else (f": {sort.text}", self._marking(tokens, node))
        return f"  place {name}{kind}{f' = {given}' * bool(tokens)}{comment(own * (own != name))}"

    def _marking(self, tokens: Multiset, node: Element) -> str:
        return ", ".join(
            part.text
            if weight == 1 and isinstance(part, Colour)
            else f"each {self._multisets.as_list([(weight, part)], node).text}"
            for weight, part in tokens
        )

    def _transition(self, node: Element, arcs: list[Arc]) -> list[Line]:
        clauses = Clauses(node, arcs, self._places, self._declarations)
        self._tables += clauses.tables
        own, label = self._outline.transitions[node], label_of(node)
        if clauses.binding and label not in INTERNAL_LABELS:
            self.bindings[node] = _Binding(clauses.binding)
        name = self._transition_names[own]
        head = f"  transition {name} {{{comment(own * (own != name), 'invisible' * (label == INVISIBLE))}"
        return [self._line(text, node) for text in (head, *(f"    {each}" for each in clauses.lines), "  }")]


class _Translation(Source):
    """Its places are those in the PNML file."""

    def __init__(self, source: Source, lines: list[Line]) -> None:
        super().__init__(source.name, source.text)
        self._origins = [line.origin for line in (*lines, lines[-1])]

    def span(self, start: int, end: int) -> Span:
        return self._origins[super().span(start, end).line - 1].span


def _loaded(text: str, lines: list[Line]) -> Model:
    file = lines[0].origin.file
    check_size(len(text.encode()), Span(file))
    attempt = try_loading(
        file, lambda *_: text, lambda source, problems: parse_model(_Translation(source, lines), problems)
    )
    if attempt.model is None:
        raise InputError([each for each in attempt.diagnostics if each.severity == "error"])
    return attempt.model
