"""A machine or a transition system as its file has it: named states, and edges that know their lines."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rpoo._support.errors import Span
from rpoo._support.grouping import grouped
from rpoo.graphs.search import reachable
from rpoo.statespace.building import lts_from_edges
from rpoo.statespace.lts import Lts


class Edge(NamedTuple):
    source: str
    labels: tuple[str, ...]
    """A transition system's one label. Or a machine's input, and then its output unless it is silent."""
    target: str

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}: {' / '.join(self.labels)}"


@dataclass(frozen=True)
class Machine:
    start: str
    edges: dict[Edge, Span]
    """Those that the start reaches, in the file's order."""
    is_plain: bool
    """Whether it is a transition system."""

    @staticmethod
    def of(start: str, edges: Iterable[tuple[Edge, Span]], *, is_plain: bool) -> Machine:
        places = grouped(edges)
        targets = grouped((edge.source, edge.target) for edge in places)
        reached = set(reachable([start], lambda state: targets.get(state, ())))
        kept = {edge: spans[0] for edge, spans in places.items() if edge.source in reached}
        return Machine(start, kept, is_plain)

    @property
    def states(self) -> list[str]:
        return list(dict.fromkeys([self.start, *(edge.target for edge in self.edges)]))

    def lts(self) -> Lts:
        """Each edge with an output has a state of its own, between the input and the output."""
        numbers: dict[str | Edge, int] = {self.start: 0}
        labels: dict[str, int] = {}
        sources, label_ids, targets = [], [], []
        for edge in self.edges:
            stops: list[str | Edge] = [edge.source, *[edge] * (len(edge.labels) - 1), edge.target]
            way = [numbers.setdefault(stop, len(numbers)) for stop in stops]
            sources += way[:-1]
            label_ids += [labels.setdefault(label, len(labels)) for label in edge.labels]
            targets += way[1:]
        return lts_from_edges(sources, label_ids, targets, list(labels))
