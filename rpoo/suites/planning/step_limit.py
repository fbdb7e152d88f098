"""Plans of at most so many steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rpoo.graphs.paths import Path, WeightedGraph


class StepLimit(NamedTuple):
    """It counts a plan's closing observations too."""

    most: int
    closing_after: Callable[[int | None], int]
    """How many of those follow a move of the game, or the start."""

    def admits(self, plan: Path) -> bool:
        return len(plan) + self.closing_after(plan[-1] if plan else None) <= self.most

    def pieces(self, graph: WeightedGraph, tour: Path) -> Iterator[Path]:
        """Plans that take the tour's moves in turn, but for those that lie too far out."""
        start = 0
        while start < len(tour):
            way_in = graph.path_to(graph.sources.item(tour[start]))
            plan, taken = self.longest(graph, way_in, tour[start : start + self.most])
            if taken:
                yield plan
            start += taken or 1

    def longest(self, graph: WeightedGraph, way_in: Path, moves: Path) -> tuple[Path, int]:
        """The plan with the most of the first `moves` after `way_in`, and how many those are, if any."""
        for taken in range(min(len(moves), self.most - len(way_in)), 0, -1):
            plan = way_in + moves[:taken] + graph.path_from(graph.targets.item(moves[taken - 1]))
            if self.admits(plan):
                return plan, taken
        return [], 0
