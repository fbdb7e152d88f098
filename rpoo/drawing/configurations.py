"""A configuration: objects with their tokens, timers, links and pending messages."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rpoo._support.files import FilePath
from rpoo._support.wording import counted
from rpoo.drawing.cutting import Window
from rpoo.drawing.labels import GREY, Line, dots, label
from rpoo.drawing.picture import AMBER, BOX, PALE_AMBER, PALE_BLUE, Canvas, Picture, visible_part
from rpoo.language.model import Class, Model
from rpoo.language.values import BLACK, Ref, show
from rpoo.semantics.configuration import Configuration, PendingMessage
from rpoo.simulator.describing import mail_by_receiver, timer_texts, times, tokens_text
from rpoo.simulator.replay import play
from rpoo.simulator.scenario import load_scenario
from rpoo.simulator.stepping import Run


def draw_run(model: Model, script: FilePath | None, window: Window) -> Picture:
    """The configuration after a scenario, or else the initial one."""
    lines, objects_only = load_scenario(script) if script else ([], False)
    run = Run(model, objects_only=objects_only)
    play(run, lines)
    moment = f"after {counted(len(run), 'event')} of {Path(script).name}" if script else "at the start"
    canvas = Canvas(f"{Path(model.path).name} {moment}", window, ranksep="0.45")
    if (count := len(run.configurations)) > 1:
        canvas.omit(f"This is the first of {count:,} configurations in which the scenario may end.")

    configuration = run.configurations[0]
    objects = configuration.objects
    numbers = {ref: number for number, ref in enumerate(objects)}
    links = dict.fromkeys((numbers[ref], numbers[to]) for ref in objects for to in configuration.links(ref))
    edges = [(a, b) for a, b in links if a < b or (b, a) not in links]
    part = visible_part(canvas, [ref.name for ref in objects], edges, "objects")
    mail = mail_by_receiver(configuration)
    for number, lost in part.nodes.items():
        ref = objects[number]
        cls = run.model.classes[ref.class_name]
        arguments = [
            f"{n} = {show(v)}" for n, v in zip(cls.parameters, configuration.arguments(ref), strict=True)
        ]
        role = (
            [Line("environment" + ", connected" * cls.connected, colour=GREY, size=9)]
            if cls.environment
            else []
        )
        text = label(
            [*role, *canvas.lines([f"{ref.name} : {cls.name}"], bold=True), *canvas.more(lost)],
            canvas.lines(arguments, GREY),
            canvas.lines(list(_marking(cls, configuration, ref))),
            canvas.lines(timer_texts(configuration, ref), AMBER),
            align="left",
            padding=4,
        )
        colour = "white" if cls.environment else PALE_BLUE
        canvas.graph.node(f"n{number}", text, **BOX, fillcolor=colour, penwidth=part.outline(number))
        if ref in mail:
            canvas.explain("note: pending messages")
            text = label(canvas.lines([times(n, _in_turn(each)) for each, n in mail[ref]]), align="left")
            canvas.graph.node(f"m{number}", text, shape="note", fillcolor=PALE_AMBER, color=AMBER, height="0")
            canvas.graph.edge(f"m{number}", f"n{number}", style="dashed", color=AMBER, arrowhead="vee")
    for holder, target in (edges[at] for at in part.edges):
        canvas.explain("arrow: link")
        canvas.graph.edge(f"n{holder}", f"n{target}", dir="both" if (target, holder) in links else None)
    return canvas.finish()


def _marking(cls: Class, configuration: Configuration, ref: Ref) -> Iterator[str]:
    for place in cls.places:
        if tokens := configuration.tokens(ref, place.name):
            yield f"{place.name}: {dots(tokens.get(BLACK, 0)) or tokens_text(tokens)}"


def _in_turn(messages: list[PendingMessage]) -> str:
    """One sender's messages."""
    texts = (f"{message.name}{show(message.arguments)}" for message in messages)
    return f"{', then '.join(texts)} from {messages[0].sender.name}"
