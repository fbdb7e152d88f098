"""Few, short paths that together take given edges: the rural postman's problem, by flow."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rpoo._compiled import compiled, interruptibly
from rpoo._limits import Limits
from rpoo.ioco.arrays import Flags, Ids, Offsets, offsets_of
from rpoo.ioco.reachability import reach
from rpoo.ioco.suites.flows import cheapest_flow
from rpoo.ioco.suites.graphs import Graph, Path

RESTART_COST = 20
"""What one more case costs, beside the cost of its edges."""
LONG_TOUR = 1000
"""A tour is cut after this many steps, unless the way back to that place is long too."""

_BYTES_PER_EDGE = 160


def tours(graph: Graph, costs: Offsets, required: Flags, limits: Limits) -> Iterator[Path]:
    """Every required edge must be useful. `costs` stands in for the graph's own."""
    if not required.any():
        return
    limits.require(len(costs) * _BYTES_PER_EDGE, "planning tours")
    # A tour ends by a step to one extra node, and the next starts by the last edge, which leaves it.
    edges, end = np.flatnonzero(graph.useful), graph.nodes
    finals = np.flatnonzero(graph.final & (np.bincount(graph.targets[edges], minlength=end) > 0))
    sources = np.concatenate([graph.sources[edges], finals, [end]], dtype=np.int32)
    targets = np.concatenate([graph.targets[edges], np.full(len(finals), end), [0]], dtype=np.int32)
    all_costs = np.concatenate([costs[edges], np.zeros(len(finals), np.int64), [RESTART_COST]])
    order = np.argsort(sources, kind="stable")
    offsets = offsets_of(np.bincount(sources, minlength=end + 1))

    while True:
        times = np.concatenate([required[edges], np.zeros(len(finals), np.int64), [1]])
        supply = np.bincount(targets, times, end + 1) - np.bincount(sources, times, end + 1)
        times += cheapest_flow(sources, targets, all_costs, supply.astype(np.int64))
        taken = times[order] > 0
        component = reach(offsets, targets[order], taken, np.zeros(end + 1, np.bool_), limits).component
        if (component[sources[times > 0]] == component[0]).all():
            break
        required = _joined_to_start(graph, required)

    walk = order[interruptibly(_euler_circuit, offsets, targets[order], times[order], end)]
    for piece in np.split(walk, np.flatnonzero(walk == len(sources) - 1))[1:]:
        yield from _cut(graph, edges[piece[1:-1]].tolist())


def _joined_to_start(graph: Graph, required: Flags) -> Flags:
    """With more edges, so that the required ones hang together and no tour is an island."""
    leader = list(range(graph.nodes))

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    sources, targets = graph.sources[required], graph.targets[required]
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        leader[find(source)] = find(target)
    joined = required.copy()
    for node in sources[np.argsort(graph.from_start.cost[sources], kind="stable")].tolist():
        while find(node) != find(0):
            edge = graph.from_start.edge.item(node)
            joined[edge], earlier = True, graph.sources.item(edge)
            leader[find(node)], node = find(earlier), earlier
    return joined


def _cut(graph: Graph, tour: Path) -> Iterator[Path]:
    start = 0
    while start < len(tour):
        way_in = graph.path_to(graph.sources.item(tour[start]))
        way_out = graph.path_from(graph.targets.item(tour[min(start + LONG_TOUR, len(tour)) - 1]))
        end = start + max(LONG_TOUR, 10 * (len(way_in) + len(way_out)))
        if end + LONG_TOUR // 10 >= len(tour):
            end = len(tour)
        yield way_in + tour[start:end] + graph.path_from(graph.targets.item(tour[end - 1]))
        start = end


@compiled
def _euler_circuit(offsets: Offsets, targets: Ids, times: Offsets, start: int) -> Offsets:
    """Hierholzer's algorithm, with each edge taken the given number of times."""
    left = times.sum()
    circuit, resume = np.empty(left, np.int64), offsets.copy()
    # The open path grows from the front, and the finished circuit from the back.
    node, length = start, 0
    while left:
        edge = resume[node]
        while edge < offsets[node + 1] and not times[edge]:
            edge += 1
        resume[node] = edge
        if edge < offsets[node + 1]:
            times[edge] -= 1
            circuit[length], node = edge, targets[edge]
            length += 1
        else:
            length, left = length - 1, left - 1
            circuit[left] = circuit[length]
            node = targets[circuit[length - 1]] if length else start
    return circuit
