"""From a trace to its path in a game, and what that covers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.messages.message import Label
from rpoo.suites.planning.run_graph import GamePath, RunGraph


class PathFinder:
    def __init__(self, runs: RunGraph, suspension: CompiledAutomaton) -> None:
        self._runs, self._automaton = runs, suspension
        self._labels: list[Label] = np.array(suspension.labels, object)[runs.game.label_ids].tolist()

    def path(self, trace: Sequence[Label]) -> GamePath:
        """Of as much of the trace as the game has.

        A trace may stop between two messages of an event. Then all before that event still counts.
        """
        graph, moves, position = self._runs.game.graph, [], 0
        with suppress(ValueError):
            for label in trace:
                moves.append(self._labels.index(label, *graph.offsets[position : position + 2].tolist()))
                position = graph.targets.item(moves[-1])
        path = self._runs.credited(moves)
        if not self._automaton.in_event(self._runs.game.state.item(position)).maybe:
            return path
        more = self._stopping_anywhere.credited(moves)
        finished = more.steps < len(moves)
        elements, first = np.unique(np.append(more.elements[finished], path.elements), return_index=True)
        return GamePath(moves, elements, np.append(more.steps[finished], path.steps)[first])

    @cached_property
    def _stopping_anywhere(self) -> RunGraph:
        graph = self._runs.graph
        return replace(self._runs, graph=replace(graph, final=np.ones_like(graph.final)))
