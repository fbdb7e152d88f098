"""The class diagram: who sends what to whom, and who makes whom."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rpoo.drawing.cutting import Window
from rpoo.drawing.labels import GREY, INK, Line, class_options, label, written
from rpoo.drawing.picture import BLUE, BOX, PALE_BLUE, Canvas, Picture, visible_part
from rpoo.language import nodes as s
from rpoo.language.check.checker import check_program
from rpoo.language.problems import Problems
from rpoo.language.program import Program

_NOBODY = "(nobody)"
_MEANINGS = {"!": "!m: synchronous send", ".": ".m: asynchronous send"}


def draw_classes(program: Program, window: Window) -> Picture:
    canvas = Canvas(f"Classes of {Path(program.sources.path).name}", window, nodesep="0.45", ranksep="0.4")
    arrows: dict[tuple[str, str, bool], dict[str, None]] = {}
    for sender, receiver, text in _arrows(program):
        arrows.setdefault((sender, receiver, text == "new"), {})[text] = None
    names = list(dict.fromkeys([*program.classes, *(receiver for _, receiver, _ in arrows)]))
    numbers = {name: number for number, name in enumerate(names)}
    edges = [(numbers[sender], numbers[receiver]) for sender, receiver, _ in arrows]
    part = visible_part(canvas, names, edges, "classes")

    outside = []
    for number, lost in part.nodes.items():
        cls = program.classes.get(names[number])
        options = [Line(word, colour=GREY, size=9) for word in class_options(cls)] if cls else []
        heading = [*canvas.lines([names[number]], bold=True), *options, *canvas.more(lost)]
        text = label(heading, *_members(canvas, cls) if cls else (), align="left", padding=4)
        colour = "white" if not cls or cls.environment else PALE_BLUE
        canvas.graph.node(f"n{number}", text, **BOX, fillcolor=colour, penwidth=part.outline(number))
        if cls and cls.environment:
            outside.append(f"n{number}")
    canvas.set_apart(outside)
    described = list(arrows.items())
    for at in part.edges:
        (_, _, creates), texts = described[at]
        canvas.explain(*(_MEANINGS.get(text[0], "") for text in texts))
        looks = {"style": "dashed", "color": BLUE} if creates else {}
        text = label(canvas.lines(list(texts), BLUE if creates else INK), align="left", padding=3)
        tail, head = (f"n{end}" for end in edges[at])
        if head in outside and tail not in outside:
            # The layout puts an arrow's tail above its head, and the environment belongs on top.
            canvas.graph.edge(head, tail, text, dir="back", **looks)
        else:
            canvas.graph.edge(tail, head, text, **looks)
    return canvas.finish()


def _members(canvas: Canvas, cls: s.Class) -> tuple[list[Line], list[Line]]:
    """The parameters, and each message received, with the patterns of its first receive."""
    received: dict[tuple[str, int], str] = {}
    for part in cls.parts_of(s.Receive):
        text = written(part)
        received.setdefault((part.message.text, len(part.patterns)), text[text.index("?") :])
    if received:
        canvas.explain("?m: receives")
    return canvas.lines(list(map(written, cls.parameters)), GREY), canvas.lines(list(received.values()))


def _listeners(
    program: Program, transition: s.Transition, send: s.Send, *, has_takers: bool
) -> dict[str, None]:
    """The connected classes that a send may reach, which need no receive. A reply goes to those that ask."""
    connected = {name: cls for name, cls in program.classes.items() if cls.connected}
    asked = {
        each.message.text for each in transition.all(s.Receive) if each.sender.text == send.receiver.text
    }
    if not asked or "*" in asked:
        return {} if has_takers else dict.fromkeys(connected)
    return {
        name: None
        for name, cls in connected.items()
        if any(each.message.text in asked for each in cls.parts_of(s.Send))
    }


def _arrows(program: Program) -> Iterator[tuple[str, str, str]]:
    """Where the checks could not tell the receiver's class, it is each class that receives the message."""
    receivers = check_program(program, Problems()).findings.receivers
    takers: dict[tuple[str, int], dict[str, None]] = {}
    for name, cls in program.classes.items():
        for receive in cls.parts_of(s.Receive):
            takers.setdefault((receive.message.text, len(receive.patterns)), {})[name] = None
    for name, cls in program.classes.items():
        for transition, part in ((each, part) for each in cls.all(s.Transition) for part in each.parts()):
            if isinstance(part, s.Create):
                yield name, part.class_name.text, "new"
            elif isinstance(part, s.Send):
                known = receivers[part].name
                possible = takers.get((part.message.text, len(part.arguments)), {}) | takers.get(("*", 0), {})
                possible |= _listeners(program, transition, part, has_takers=bool(possible))
                for receiver in [known] if known else possible or [_NOBODY]:
                    yield name, receiver, f"{'!' if part.synchronous else '.'}{part.message.text}"
