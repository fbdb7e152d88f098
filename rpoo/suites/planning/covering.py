"""Plans that together cover every element that can be covered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rpoo._native.arrays import Flags, Offsets
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.graphs.paths import NONE, Path, WeightedGraph
from rpoo.suites.planning.run_graph import GamePath, RunGraph
from rpoo.suites.planning.step_limit import StepLimit
from rpoo.suites.planning.tours import tours

_FIRST_BATCH = 64
_MOST_EDGES_FOR_TOURS = 10**6
_ABOVE_ANY_COST = 2**32


class _Cover:
    """The plans so far. One that covers nothing new is left out."""

    def __init__(self, runs: RunGraph, kept: Sequence[GamePath], limit: StepLimit | None) -> None:
        self.runs, self._kept, self._limit = runs, kept, limit
        self.best = runs.best_edges()
        self.missing: Flags = self.best != NONE
        self._plans: list[GamePath] = []
        for plan in kept:
            self.missing[plan.elements] = False

    def add(self, plans: Iterable[Path]) -> None:
        for plan in map(self.runs.credited, filter(self._limit.admits, plans) if self._limit else plans):
            if self.missing[plan.elements].any():
                self.missing[plan.elements] = False
                self._plans.append(plan)
                if len(self._plans) % 100 == 0:
                    progress(f"selecting cases, at {len(self._plans):,}")

    def add_cheapest(self) -> None:
        """For each element that is still missing, the cheapest plan. If that is too long, the shortest."""
        self._add_best(self.runs, self.best)
        if self._limit and self.missing.any():
            graph = self.runs.graph
            costs = graph.costs + np.where(self.runs.moves == NONE, 0, _ABOVE_ANY_COST)
            by_steps = replace(self.runs, graph=replace(graph, costs=costs))
            self._add_best(by_steps, by_steps.best_edges())

    def _add_best(self, runs: RunGraph, best: Offsets) -> None:
        edges = (best.item(element) for element in self.dearest_first().tolist() if self.missing[element])
        self.add(runs.plan(runs.graph.path_through(edge)) for edge in edges)

    def dearest_first(self) -> Offsets:
        graph, elements = self.runs.graph, np.flatnonzero(self.missing)
        edges = self.best[elements]
        costs = graph.from_start.cost[graph.targets[edges]] + graph.to_end.cost[graph.targets[edges]]
        return elements[np.argsort(-costs, kind="stable")]

    def plans(self) -> list[GamePath]:
        """The kept ones. Then the shortest first, and without those that the others make needless."""
        times = np.zeros(self.runs.elements, np.int64)
        for plan in (*self._kept, *self._plans):
            times[plan.elements] += 1
        needed = []
        for plan in sorted(self._plans, key=lambda plan: -len(plan.moves)):
            if times[plan.elements].min() > 1:
                times[plan.elements] -= 1
            else:
                needed.append(plan)
        if not (needed or self._kept):
            return [self.runs.credited(self.runs.plan(self.runs.graph.path_from(0)))]
        return [*self._kept, *sorted(needed, key=lambda plan: len(plan.moves))]


def cover_by_shortest(runs: RunGraph, kept: Sequence[GamePath], limit: StepLimit | None) -> list[GamePath]:
    cover = _Cover(runs, kept, limit)
    cover.add_cheapest()
    return cover.plans()


def cover_by_tours(
    runs: RunGraph, kept: Sequence[GamePath], limit: StepLimit | None, limits: Limits
) -> list[GamePath]:
    """One trace has many runs, so tours of the game cover most. Tours of the runs themselves do the rest."""
    cover, game, graph = _Cover(runs, kept, limit), runs.game, runs.graph
    may_end = np.zeros(game.graph.nodes, np.bool_)
    may_end[runs.position[graph.final]] = True
    ending = WeightedGraph(game.graph.sources, game.graph.targets, game.graph.costs, may_end)
    edges = np.unique(cover.best[cover.missing])
    moves = runs.moves[edges]
    required = np.zeros(len(game.label_ids), np.bool_)
    required[moves[moves != NONE]] = True
    for tour in tours(ending, game.tour_costs, required, limits):
        cover.add(limit.pieces(ending, tour) if limit else [tour])

    # A plan for one element covers many by the way, so the rest are asked for in growing batches.
    costs, batch = np.append(game.tour_costs, 0)[runs.moves], _FIRST_BATCH
    while len(elements := cover.dearest_first()):
        if limit or len(costs) > _MOST_EDGES_FOR_TOURS:
            cover.add_cheapest()
            break
        required = np.zeros(len(costs), np.bool_)
        required[cover.best[elements[:: -(-len(elements) // batch)]]] = True
        cover.add(map(runs.plan, tours(graph, costs, required, limits)))
        batch *= 4
    return cover.plans()
