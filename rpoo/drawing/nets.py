"""A class's net, or a plain one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rpoo.drawing.cutting import Window
from rpoo.drawing.labels import GREY, INK, Line, class_options, dots, label, on_one_line, written
from rpoo.drawing.picture import AMBER, BLUE, BOX, PALE_AMBER, PALE_BLUE, RED, Canvas, Picture, visible_part
from rpoo.formats.pnml import net as plain
from rpoo.language import nodes as s

_WIDEST = 9
"""A net with more nodes than this runs down the page."""
_ARCS = {
    "take": ({}, ""),
    "put": ({}, ""),
    "read": ({"dir": "none", "style": "dashed", "color": BLUE}, "dashed line: read"),
    "empty": ({"arrowhead": "odot", "color": RED, "arrowsize": "1.1"}, "ring: no such token"),
    "inhibit": ({"arrowhead": "odot", "color": RED, "arrowsize": "1.1"}, "ring: inhibitor"),
    "reset": ({"arrowhead": "normalnormal", "color": RED}, "double head: reset"),
}


class _Place(NamedTuple):
    name: str
    type: str
    marking: list[str]


class _Transition(NamedTuple):
    name: str
    guards: Sequence[str] = ()
    actions: Sequence[str] = ()
    lazy: bool = False
    covers: Sequence[str] = ()


class _Arc(NamedTuple):
    kind: str
    place: str
    transition: int
    inscription: str


def class_net(cls: s.Class) -> tuple[list[_Place], list[_Transition], list[_Arc]]:
    """Its parts, with their inscriptions as the model writes them."""
    transitions = cls.all(s.Transition)
    arcs = [
        _Arc(_kind(part), part.place.text, number, _inscription(part))
        for number, transition in enumerate(transitions)
        for part in transition.parts()
        if isinstance(part, s.Arc | s.Empty)
    ]
    return list(map(_place, cls.all(s.Place))), list(map(_transition, transitions)), arcs


def draw_class_net(cls: s.Class, window: Window) -> Picture:
    title = cls.name.text + (f"({', '.join(map(written, cls.parameters))})" if cls.parameters else "")
    title = " ".join([f"{'environment ' * cls.environment}class {title}", *class_options(cls)])
    return _draw(title, *class_net(cls), window)


def draw_pnml_net(net: plain.Net | plain.SymmetricNet, window: Window) -> Picture:
    if isinstance(net, plain.SymmetricNet):
        assert net.model.program
        return _draw(f"Net {net.name}", *class_net(net.model.program.classes[plain.CLASS]), window)
    places = [
        _Place(each.name, "" if each.capacity is None else f"at most {each.capacity}", _dots(each.tokens))
        for each in net.places.values()
    ]
    transitions = [_Transition(each.name, actions=_plain_label(each)) for each in net.transitions]
    arcs = [arc for number, each in enumerate(net.transitions) for arc in _plain_arcs(each, number)]
    return _draw(f"Net {net.name}", places, transitions, arcs, window)


def _plain_label(transition: plain.Transition) -> list[str]:
    if transition.label == plain.INVISIBLE:
        return ["invisible"]
    return [] if transition.label == transition.name else [f"label: {transition.label}"]


def _plain_arcs(transition: plain.Transition, number: int) -> Iterator[_Arc]:
    kinds = {
        "take": transition.takes,
        "read": transition.reads,
        "inhibit": transition.fewer,
        "reset": dict.fromkeys(transition.resets, 1),
        "put": transition.puts,
    }
    for kind, weights in kinds.items():
        for place, weight in weights.items():
            yield _Arc(kind, place, number, "" if weight == 1 else str(weight))


def _dots(tokens: int) -> list[str]:
    return [dots(tokens) or f"= {tokens}"] if tokens else []


def _place(place: s.Place) -> _Place:
    marking = list(map(written, place.markings))
    if not place.type and marking and marking[0].isdecimal():
        marking = _dots(int(marking[0]))
    else:
        marking[:1] = [f"= {text}" for text in marking[:1]]
    return _Place(place.name.text, written(place.type) if place.type else "", marking)


def _transition(transition: s.Transition) -> _Transition:
    guards, actions = [], list[str]()
    for clause in transition.clauses:
        if isinstance(clause.parts[0], s.Choose | s.Let | s.When):
            guards.append(written(clause))
        elif not isinstance(clause.parts[0], s.Arc | s.Empty | s.Covers):
            actions += map(written, clause.parts)
    covers = list(map(written, transition.all(s.Covers)))
    return _Transition(transition.name.text, guards, actions, transition.lazy, covers)


def _kind(arc: s.Arc | s.Empty) -> str:
    if isinstance(arc, s.Take):
        return "take" if arc.consumes else "read"
    return "empty" if isinstance(arc, s.Empty) else "put"


def _inscription(arc: s.Arc | s.Empty) -> str:
    """All of the arc but the name of its place: `2 * p(x)` gives `2 * x`."""
    text, place = arc.at.source.text, arc.place.at
    timer, condition = (arc.after, arc.condition) if isinstance(arc, s.Put) else (None, None)
    end = next((part.at.start for part in (timer, condition) if part), arc.at.end)
    before, term = on_one_line(text[arc.at.start : place.start]), on_one_line(text[place.end : end])
    due = "due" if isinstance(arc, s.Take) and arc.due else ""
    before, term = before.removeprefix(due).strip(), term.removesuffix("if").strip()
    if not term:
        before = before.removesuffix("*").strip()
    elif not before or isinstance(arc.term, s.Name | s.Literal):
        term = term[1:-1].strip()
    parts = (
        due,
        before,
        term,
        written(timer) if timer else "",
        f"if {written(condition)}" if condition else "",
    )
    return " ".join(filter(None, parts))


def _draw(
    title: str, places: list[_Place], transitions: list[_Transition], arcs: list[_Arc], window: Window
) -> Picture:
    canvas = Canvas(title, window, rankdir="LR" if len(places) + len(transitions) <= _WIDEST else "TB")
    # The layout starts from the first node, and a net reads best from its tokens.
    places = sorted(places, key=lambda place: not place.marking)
    numbers = {place.name: number for number, place in enumerate(places)}
    edges = [(numbers[arc.place], len(places) + arc.transition) for arc in arcs]
    nodes: list[_Place | _Transition] = [*places, *transitions]
    part = visible_part(canvas, [node.name for node in nodes], edges, "places and transitions")
    for number, lost in part.nodes.items():
        node = nodes[number]
        looks = _place_looks(canvas, node, lost) if isinstance(node, _Place) else _box(canvas, node, lost)
        canvas.graph.node(f"n{number}", **looks, penwidth=part.outline(number))
    for at in part.edges:
        arc, ends = arcs[at], [f"n{end}" for end in edges[at]]
        looks, meaning = _ARCS[arc.kind]
        canvas.explain(meaning)
        text = label(canvas.lines([arc.inscription], looks.get("color", INK), width=28), padding=3)
        canvas.graph.edge(*(reversed(ends) if arc.kind == "put" else ends), text or None, **looks)
    return canvas.finish()


def _place_looks(canvas: Canvas, place: _Place, lost: int) -> dict[str, str]:
    marking = [f"{text}," for text in place.marking[:-1]] + place.marking[-1:]
    lines = [
        *canvas.lines([place.name], bold=True),
        *canvas.lines([place.type], GREY),
        *canvas.lines(marking, width=24),
        *canvas.more(lost),
    ]
    return {"label": label(lines), "shape": "ellipse", "fillcolor": PALE_AMBER, "margin": "0.04"}


def _box(canvas: Canvas, transition: _Transition, lost: int) -> dict[str, str]:
    lazy = [Line("lazy", colour=GREY)] if transition.lazy else []
    heading = [*lazy, *canvas.lines([transition.name], bold=True)]
    heading += [*canvas.lines(transition.covers, GREY), *canvas.more(lost)]
    groups = heading, canvas.lines(transition.guards, AMBER), canvas.lines(transition.actions)
    return {
        "label": label(*groups, align="left", padding=4),
        "style": "filled,dashed" if lazy else "filled",
        "fillcolor": PALE_BLUE,
        **BOX,
    }
