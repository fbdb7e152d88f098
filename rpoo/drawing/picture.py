"""A picture while it is drawn, and when it is done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import graphviz
import numpy as np

from rpoo._support.errors import InputError
from rpoo._support.wording import composed, did_you_mean, shortened
from rpoo.drawing.cutting import Window, neighbourhood
from rpoo.drawing.labels import GREY, INK, WIDTH, Line, label

BLUE, AMBER, PALE_BLUE, PALE_AMBER, PALE_GREY = "#0550ae", "#8a5a00", "#e3f0fc", "#fff6d6", "#eaecef"
RED = "#b3261e"
BOX = {"shape": "box", "margin": "0", "width": "0", "height": "0"}


class Picture(NamedTuple):
    dot: str
    omissions: tuple[str, ...]
    """What was left out. The picture says the same."""


class Canvas:
    """A graph with a caption. Its nodes' names are ours, never the user's."""

    def __init__(self, title: str, window: Window, **layout: str) -> None:
        self.window = window
        self._title = title
        self._legend: set[str] = set()
        self._omissions: dict[str, None] = {}
        font = {"fontname": "Arial,Helvetica,sans-serif", "fontsize": "11"}
        self.graph = graphviz.Digraph(
            "rpoo",
            graph_attr={**font, "labelloc": "t", "pad": "0.15", "nodesep": "0.3", "ranksep": "0.3", **layout},
            node_attr={**font, "color": INK, "style": "filled", "fillcolor": "white"},
            edge_attr={**font, "color": GREY, "arrowsize": "0.8"},
        )

    def explain(self, *texts: str) -> None:
        self._legend.update(filter(None, texts))

    def omit(self, text: str) -> None:
        self._omissions[text] = None

    def set_apart(self, nodes: Sequence[str]) -> None:
        """Frames the environment."""
        if nodes:
            with self.graph.subgraph(name="cluster_environment") as frame:
                text = label([Line("environment", colour=GREY)])
                frame.attr(label=text, labeljust="l", style="filled,rounded", color=PALE_GREY)
                for node in nodes:
                    frame.node(node)

    def cut(self, shown: int, count: int, nouns: str, centre: str) -> None:
        if shown < count:
            self.omit(f"Cut to {shown:,} of {count:,} {nouns}, around {centre}.")

    def more(self, count: int) -> list[Line]:
        """For the label of a node that has lost this many arrows."""
        if count:
            self.explain("+N: arrows left out")
        return [Line(f"+{count:,}", colour=RED, size=9)] if count else []

    def lines(
        self, texts: Sequence[str], colour: str = INK, *, bold: bool = False, width: int = WIDTH
    ) -> list[Line]:
        """The user's texts, as far as there is room."""
        most, longest = self.window.items, self.window.characters
        lines = [
            Line(text if len(text) <= longest else f"{text[:longest]}...", bold, colour, width=width)
            for text in texts[:most]
        ]
        if any(len(text) > longest for text in texts[:most]):
            self.omit(f"Texts are cut to {longest:,} characters.")
        if len(texts) > most:
            self.omit(f"Lists are cut to {most:,} items.")
            lines.append(Line(f"and {len(texts) - most:,} more", colour=RED))
        return lines

    def finish(self) -> Picture:
        legend = sorted(self._legend)
        caption = [
            Line(shortened(self._title, self.window.characters), bold=True, size=14, width=80),
            *(
                Line("; ".join(legend[at : at + 3]), colour=GREY, size=10, width=120)
                for at in range(0, len(legend), 3)
            ),
            *(
                Line(shortened(text, self.window.characters), colour=RED, width=100)
                for text in self._omissions
            ),
        ]
        self.graph.graph_attr["label"] = label(caption, padding=6)
        return Picture(self.graph.source, tuple(self._omissions))


class Part(NamedTuple):
    """The nodes of a graph that are drawn, each with the number of its arrows that are not."""

    nodes: dict[int, int]
    edges: list[int]
    chosen: int | None

    def outline(self, node: int) -> str | None:
        return "3" if node == self.chosen else None


def visible_part(canvas: Canvas, names: Sequence[str], edges: Sequence[tuple[int, int]], nouns: str) -> Part:
    """For a graph whose nodes have names. Both keep their order."""
    around, chosen = canvas.window.around, None
    if around is not None:
        spelt = list(map(composed, names))
        if composed(around) not in spelt:
            raise InputError(f"--around: `{around}` is none of the {nouns}{did_you_mean(around, names)}")
        chosen = spelt.index(composed(around))
    if not names:
        return Part({}, [], None)
    sources, targets = np.array(edges, np.int64).reshape(-1, 2).T
    cut = neighbourhood(np.arange(len(names)), sources, targets, chosen or 0, canvas.window, backwards=True)
    canvas.cut(len(cut.nodes), len(names), nouns, names[chosen or 0])
    kept = set(cut.edges)
    lost = Counter(node for at, edge in enumerate(edges) if at not in kept for node in edge)
    return Part({node: lost[node] for node in sorted(cut.nodes)}, cut.edges, chosen)
