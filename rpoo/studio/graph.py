"""A generated test graph, and a walk through it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rpoo._support.errors import InputError
from rpoo.messages.tags import Tagged, read_tagged
from rpoo.statespace.lts import Lts
from rpoo.studio.products import ENDLESS, MAX_LISTED, Product
from rpoo.studio.project import Json

if TYPE_CHECKING:
    from rpoo.graphs.distances import Distances

_SHOWN_BEFORE, _SHOWN_AFTER, _SHOWN_IN_ALL, _COLUMNS = 3, 30, 10, 3
_SHOWN_TRAIL = 12

_Edge = tuple[int, str, int]


class GeneratedGraph(Product):
    name, title, advice = "graph", "Generate", ENDLESS
    most_kept = 4 * 2**20
    _trail: tuple[int, ...] = (0,)

    @property
    def file_name(self) -> str:
        return f"{self.inputs[0].path.stem}.graph.aut"

    def go_to(self, state: int) -> None:
        if not 0 <= state < self._lts.states:
            raise InputError(f"the graph's states are numbered from 0 to {self._lts.states - 1}")
        self._trail += (state,) * (state != self._trail[-1])

    def go_back(self, steps: int) -> None:
        self._trail = self._trail[: max(1, len(self._trail) - steps)]

    @cached_property
    def _lts(self) -> Lts:
        from rpoo.formats.aut.files import read_aut

        return read_aut(self.file)

    @cached_property
    def _to_pass(self) -> Distances:
        """For each state the fewest steps to PASS, or -1."""
        from rpoo.graphs.distances import distances
        from rpoo.graphs.paths import FAR
        from rpoo.graphs.reversal import reverse

        lts = self._lts
        passing = np.array([_tagged(label).verdict == "PASS" for label in lts.labels], np.bool_)
        passed = np.zeros(lts.states, np.bool_)
        passed[lts.targets[passing[lts.label_ids]]] = True
        found = distances(*reverse(lts.offsets, lts.targets), np.ones(lts.transitions, np.int8), passed)
        return np.where(found < FAR, found, -1)

    def _is_nearer(self, edge: _Edge) -> bool:
        return bool(0 <= self._to_pass[edge[2]] < self._to_pass[edge[0]])

    def _leaving(self, state: int) -> list[_Edge]:
        return [(state, *step) for step in self._lts.successors(state)]

    def _way_to_pass(self, state: int) -> list[_Edge]:
        way: list[_Edge] = []
        while self._to_pass[state] > 0 and len(way) < MAX_LISTED:
            way.append(next(filter(self._is_nearer, self._leaving(state))))
            state = way[-1][2]
        return way

    def _outcome(self) -> Json:
        """Some edges into the chosen state, those out of it, and further ones while there is room."""
        lts, centre = self._lts, self._trail[-1]
        into = np.flatnonzero(lts.targets == centre)
        leaving = sorted(self._leaving(centre), key=self._is_nearer, reverse=True)
        edges = dict.fromkeys(leaving[:_SHOWN_AFTER])
        for at in into[:_SHOWN_BEFORE].tolist():
            source = int(np.searchsorted(lts.offsets, at, "right")) - 1
            edges[source, lts.labels[lts.label_ids[at]], centre] = None
        reached = [(target, 1 + any(source != centre for source, _, _ in edges)) for *_, target in leaving]
        for state, column in reached:
            further = [edge for edge in self._leaving(state) if edge not in edges]
            if column < _COLUMNS and len(edges) + len(further) <= _SHOWN_IN_ALL:
                edges |= dict.fromkeys(further)
                reached += [(target, column + 1) for *_, target in further]
        drawn = {state for source, _, target in edges for state in (source, target)}
        return {
            "centre": centre,
            "trail": self._trail[-_SHOWN_TRAIL:],
            "hidden": max(0, len(into) - _SHOWN_BEFORE) + max(0, len(leaving) - _SHOWN_AFTER),
            "unfinished": [state for state in drawn if not edges.keys() >= set(self._leaving(state))],
            "edges": list(map(self._edge, edges)),
            "toPass": {state: int(self._to_pass[state]) for state in drawn},
            "way": list(map(self._edge, self._way_to_pass(centre))),
        }

    def _edge(self, edge: _Edge) -> Json:
        text, is_input, verdict = _tagged(edge[1])
        ends = {"from": edge[0], "to": edge[2], "nearer": self._is_nearer(edge)}
        return ends | {"text": text, "sent": is_input, "verdict": verdict}


def _tagged(label: str) -> Tagged:
    tagged = read_tagged(label)
    assert tagged
    return tagged
