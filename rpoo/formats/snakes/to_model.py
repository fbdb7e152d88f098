"""Makes a model of one object from a SNAKES net."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, write_text
from rpoo._support.wording import shortened
from rpoo.formats.model_text import check_new_model, comment, legal_names, model_text, transition_lines
from rpoo.formats.snakes.expressions import (
    DOT,
    Shape,
    Term,
    Translator,
    Untranslatable,
    literal,
    shape_text,
    tuple_of,
)
from rpoo.formats.snakes.library import snakes_module
from rpoo.language.loader import load_model, load_text
from rpoo.language.model import Model

_TITLE = "<SNAKES net>"


def from_snakes(net: Any, *, output: FilePath | None = None) -> Model:
    """The net in its present marking, as the object `net`. Its text is also written to `output`, if given."""
    if not isinstance(net, snakes_module().PetriNet):
        raise InputError(f"expected a PetriNet of SNAKES, not a {type(net).__name__}")
    if output is not None:
        check_new_model(output)
    text = _Net(net).text()
    model = load_text(text, _TITLE)
    if output is None:
        return model
    write_text(output, text)
    return load_model(output)


@contextmanager
def _about(kind: str, node: Any) -> Iterator[None]:
    try:
        yield
    except (Untranslatable, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"cannot translate {kind} `{shortened(str(node.name))}`: {cause}") from None


class _Net:
    """A model's place has a type, so each place's shape is inferred from what comes to it."""

    def __init__(self, net: Any) -> None:
        self.nets, self.net = snakes_module(), net
        nodes = [*net.place(), *net.transition()]
        if len({str(node.name) for node in nodes}) < len(nodes):
            raise InputError("two nodes of this net have names that read the same")
        self.names = legal_names([str(place.name) for place in net.place()], "p")
        self.names |= legal_names([str(transition.name) for transition in net.transition()], "t")
        self.shapes: dict[Any, Shape] = {}

    def text(self) -> str:
        markings = {}
        for place in self.net.place():
            with _about("place", place):
                markings[place] = self._marking(place)
        lines = self._transitions()
        places = [self._place(place, tokens) for place, tokens in markings.items()]
        transitions = [line for transition in self.net.transition() for line in lines[transition.name]]
        return model_text(str(self.net.name), places, transitions, Span(_TITLE))

    def value(self, value: object) -> Term:
        return DOT if isinstance(value, self.nets.BlackToken) else literal(value)

    def settle(self, place: Any, shape: Shape) -> None:
        if (known := self.shapes.setdefault(place.name, shape)) != shape:
            kinds = f"{shape_text(known)} and {shape_text(shape)}"
            raise Untranslatable(f"place `{shortened(str(place.name))}` would mix the kinds {kinds}")

    def name(self, node: Any) -> str:
        return self.names[str(node.name)]

    def remark(self, node: Any) -> str:
        return comment(str(node.name) * (self.name(node) != node.name))

    def _marking(self, place: Any) -> list[str]:
        types = snakes_module("typing")
        plain = {"dot": self.nets.tBlackToken, "int": types.tInteger, "str": types.tString}
        if shape := next((shape for shape, check in plain.items() if place.checker() == check), None):
            self.settle(place, shape)
        elif place.checker() != types.tAll:
            raise Untranslatable("its type may block a firing; use tAll, tInteger, tString or tBlackToken")
        tokens = [self.value(token) for token in place.tokens]
        for token in tokens:
            self.settle(place, token.shape)
        return sorted((token.text for token in tokens), key=lambda text: (len(text), text))

    def _place(self, place: Any, tokens: list[str]) -> str:
        shape = self.shapes.get(place.name, "dot")
        kind, marking = ("", len(tokens)) if shape == "dot" else (f": {shape_text(shape)}", ", ".join(tokens))
        return f"  place {self.name(place)}{kind}{f' = {marking}' * bool(tokens)}{self.remark(place)}"

    def _transitions(self) -> dict[Any, list[str]]:
        """Each is translated once its inputs' shapes are known. Those left over can never fire, and guess."""
        lines: dict[Any, list[str]] = {}
        while waiting := [each for each in self.net.transition() if each.name not in lines]:
            before = len(lines)
            for transition in waiting:
                inputs = [p for p, arc in transition.input() if type(arc) is not self.nets.Inhibitor]
                if all(place.name in self.shapes for place in inputs):
                    lines[transition.name] = self._lines(transition)
            if len(lines) == before:
                lines[waiting[0].name] = self._lines(waiting[0])
        return lines

    def _lines(self, transition: Any) -> list[str]:
        with _about("transition", transition):
            clauses = _Transition(self, transition).clauses()
        return transition_lines(self.name(transition), clauses.items(), self.remark(transition))


class _Transition:
    def __init__(self, net: _Net, transition: Any) -> None:
        self._net, self._nets, self._transition = net, net.nets, transition
        self._variables: dict[str, Term] = {}
        bound = sorted({name for _, arc in transition.input() for name in arc.vars()})
        self._names = legal_names(bound, "x")
        self._uses: Counter[str] = Counter()

    def clauses(self) -> dict[str, list[str]]:
        if not self._transition.input():
            raise Untranslatable("with no input arc, SNAKES finds no mode for it, and a model would fire it")
        self._clauses()
        # Only now is it known which variables occur once, and must be written `_` to draw no warning.
        self._names.update({name: "_" for name, uses in self._uses.items() if uses == 1})
        self._variables = {}
        return self._clauses()

    def _clauses(self) -> dict[str, list[str]]:
        nets = self._nets
        clauses: dict[str, list[str]] = {word: [] for word in ("take", "read", "empty", "when", "put")}
        for place, arc in self._transition.input():
            if type(arc) is nets.Inhibitor:
                clauses["empty"].append(self._inhibitor(place, arc))
                continue
            word, arc = ("read", arc._annotation) if type(arc) is nets.Test else ("take", arc)
            shape = self._net.shapes.get(place.name)
            clauses[word] += self._arcs(place, [self._pattern(part, shape) for part in self._parts(arc)])
        guard = self._expression(self._transition.guard)
        if guard.shape != "bool":
            raise Untranslatable(f"its guard is of the kind {shape_text(guard.shape)}, not bool")
        clauses["when"] = [guard.text] * (guard.text != "true")
        for place, arc in self._transition.output():
            clauses["put"] += self._arcs(place, [self._token(part) for part in self._parts(arc)])
        return clauses

    def _parts(self, arc: Any) -> list[Any]:
        return list(arc) if type(arc) is self._nets.MultiArc else [arc]

    def _arcs(self, place: Any, terms: list[Term]) -> list[str]:
        for term in terms:
            self._net.settle(place, term.shape)
        name = self._net.name(place)
        if terms[0].shape == "dot":
            return [name if len(terms) == 1 else f"{len(terms)} * {name}"]
        return [f"{name}({term.text})" for term in terms]

    def _inhibitor(self, place: Any, arc: Any) -> str:
        inner = arc._annotation
        by_dot = type(inner) is self._nets.Value and isinstance(inner.value, self._nets.BlackToken)
        if str(arc._condition) != "True" or not (by_dot or type(inner) is self._nets.Variable):
            raise Untranslatable("an inhibitor arc must ask that its place be empty, and no more")
        if by_dot:
            self._net.settle(place, "dot")
        return self._net.name(place)

    def _pattern(self, arc: Any, shape: Shape | None) -> Term:
        if type(arc) is self._nets.Variable:
            self._variables.setdefault(arc.name, Term(self._names[arc.name], shape or "int"))
        elif type(arc) is self._nets.Tuple:
            shapes = shape if isinstance(shape, tuple) and len(shape) == len(arc) else (None,) * len(arc)
            return tuple_of([self._pattern(part, inner) for part, inner in zip(arc, shapes, strict=True)])
        return self._token(arc)

    def _token(self, arc: Any) -> Term:
        if type(arc) is self._nets.Value:
            return self._net.value(arc.value)
        if type(arc) is self._nets.Tuple:
            return tuple_of([self._token(part) for part in arc])
        if type(arc) is self._nets.Variable:
            if arc.name not in self._variables:
                raise Untranslatable(f"no input arc binds `{arc.name}`")
            self._uses[arc.name] += 1
            return self._variables[arc.name]
        return self._expression(arc)

    def _expression(self, expression: Any) -> Term:
        if type(expression) is not self._nets.Expression:
            raise Untranslatable(f"a model has nothing like a {type(expression).__name__} arc here")

        def meaning(name: str) -> Term | None:
            if name in self._variables:
                self._uses[name] += 1
                return self._variables[name]
            return self._net.value(expression.globals[name]) if name in expression.globals else None

        return Translator(meaning).translate(str(expression))
