"""Graphs of numbered states: state spaces, purposes and test graphs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rpoo._support.errors import InputError
from rpoo.drawing.cutting import Numbers, Window, neighbourhood
from rpoo.drawing.labels import GREY, INK, Line, label
from rpoo.drawing.picture import PALE_BLUE, Canvas, Picture
from rpoo.semantics.labels import INTERNAL_LABELS

_SMALL = {"width": "0.35", "margin": "0"}
_GOOD = {
    "shape": "box",
    "style": "filled,rounded",
    "fillcolor": "#c6efce",
    "color": "#1a7f37",
    "peripheries": "2",
}
_BAD = {"shape": "octagon", "fillcolor": "#ffd0cc", "color": "#b3261e"}
_UNDECIDED = {"shape": "box", "style": "filled,dashed", "fillcolor": "#ffe9a8", "color": "#8a5a00"}
_VERDICTS = {"PASS": _GOOD, "ACCEPT": _GOOD, "INCONCLUSIVE": _UNDECIDED, "FAIL": _BAD, "REFUSE": _BAD}


class Stroke(NamedTuple):
    style: str | None = None
    colour: str = INK
    meaning: str = ""
    loop_inside: bool = False
    """Whether a loop is written in its state. Most states have one, and it would cross other arrows."""


PLAIN = Stroke()
INTERNAL = Stroke("dotted", GREY, "dotted: internal")


class Caption(NamedTuple):
    """How the edges with one label are drawn. With a verdict, they end in it."""

    text: str
    stroke: Stroke = PLAIN
    verdict: str = ""


@dataclass(frozen=True, eq=False)
class StateGraph:
    title: str
    states: Numbers
    initial: int
    sources: Numbers
    label_ids: Numbers
    targets: Numbers
    captions: Sequence[Caption]
    verdicts: Mapping[int, str] = field(default_factory=dict)
    """The states that are nothing but a verdict. They have no edges."""
    legend: Sequence[str] = ()
    deadlocks: bool = False
    """Whether a state with no edge is marked as one."""
    explored: int | None = None
    """If the graph goes on: only the states below this number have their edges."""


def plain_caption(text: str) -> Caption:
    return Caption(text, INTERNAL if text in INTERNAL_LABELS else PLAIN)


def draw_states(graph: StateGraph, window: Window) -> Picture:
    """A verdict is drawn anew beside each state that leads to it, or half the arrows would cross."""
    canvas = Canvas(graph.title, window)
    centre = _centre(graph, window.around)
    cut = neighbourhood(
        graph.states,
        graph.sources,
        graph.targets,
        centre,
        window,
        backwards=window.around is not None,
        ends=graph.verdicts,
    )
    arrows: dict[tuple[int, int, str, Stroke], dict[str, None]] = {}
    loops: dict[int, str] = {}
    inner, lost = set(cut.edges), Counter[int]()
    for edge in np.flatnonzero(np.isin(graph.sources, cut.nodes)).tolist():
        source, target = int(graph.sources[edge]), int(graph.targets[edge])
        text, stroke, verdict = graph.captions[graph.label_ids[edge]]
        verdict = verdict or graph.verdicts.get(target, "")
        if stroke.loop_inside and source == target and not verdict:
            loops[source] = text
        elif edge in inner or (verdict and len(arrows) < 4 * window.size):
            arrows.setdefault((source, target, verdict, stroke), {})[text] = None
        else:
            lost[source] += 1

    reached = {target for _, target, verdict, _ in arrows if verdict}
    if graph.explored is None:
        canvas.cut(len(reached.union(cut.nodes)), len(graph.states), "states", f"state {centre}")
    else:
        canvas.omit(
            f"Cut to {len(cut.nodes):,} of {len(graph.states):,} states or more, around state {centre}."
        )
    busy = {source for source, *_ in arrows}.union(lost)
    for state in cut.nodes:
        chosen = window.around is not None and state == centre
        if graph.explored is not None and state >= graph.explored:
            canvas.explain("dashed state: not explored")
            canvas.graph.node(
                f"s{state}", label([Line(str(state))]), shape="circle", style="dashed", **_SMALL
            )
        elif state not in graph.verdicts:
            stuck = graph.deadlocks and state not in busy
            _add_state(canvas, state, lost[state], loops.get(state, ""), chosen=chosen, stuck=stuck)
        elif state not in reached or state == graph.initial:
            _add_verdict(canvas, f"s{state}", state, graph.verdicts[state])
    if graph.initial in cut.nodes:
        canvas.graph.node("start", "", shape="point", width="0.08", fillcolor=INK)
        canvas.graph.edge("start", f"s{graph.initial}", color=INK)
    for source, target, verdict in dict.fromkeys(arrow[:3] for arrow in arrows if arrow[2]):
        _add_verdict(canvas, f"{verdict}_{source}_{target}", target, verdict)
    for (source, target, verdict, stroke), texts in arrows.items():
        canvas.explain(stroke.meaning)
        canvas.graph.edge(
            f"s{source}",
            f"{verdict}_{source}_{target}" if verdict else f"s{target}",
            label(canvas.lines(list(texts), stroke.colour), align="left", padding=3),
            style=stroke.style,
            color=None if stroke.colour == INK else stroke.colour,
        )
    canvas.explain(*graph.legend)
    return canvas.finish()


def state_number(text: str) -> int | None:
    digits = text.strip()
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def _centre(graph: StateGraph, around: str | None) -> int:
    if around is None:
        return graph.initial
    for state, verdict in graph.verdicts.items():
        if verdict == around.strip().upper():
            return state
    if (number := state_number(around)) is not None and (graph.states == np.int64(number)).any():
        return number
    names = "".join(f", or {verdict}" for verdict in dict.fromkeys(graph.verdicts.values()))
    known = f"a number from {graph.states.min()} to {graph.states.max()}{names}"
    raise InputError(f"--around: there is no state `{around}`; a state here is {known}")


def _add_state(canvas: Canvas, state: int, lost: int, loop: str, *, chosen: bool, stuck: bool) -> None:
    if loop:
        canvas.explain(f"{loop} in a state: a loop of quiescence")
    if stuck:
        canvas.explain("square: deadlock")
    canvas.graph.node(
        f"s{state}",
        label([Line(str(state)), Line(loop, colour=GREY, size=7), *canvas.more(lost)]),
        shape="square" if stuck else "circle",
        fillcolor=_BAD["fillcolor"] if stuck else "white" if lost else PALE_BLUE,
        penwidth="3" if chosen else None,
        **_SMALL,
    )


def _add_verdict(canvas: Canvas, name: str, state: int, verdict: str) -> None:
    text = label([Line(verdict, bold=True, size=10), Line(str(state), colour=GREY, size=8)])
    canvas.graph.node(name, text, **_VERDICTS[verdict], height="0", margin="0.08,0.06")
