"""Which part of a large graph is drawn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._support.errors import InputError

Numbers = NDArray[np.integer[Any]]

DEFAULT_SIZE = 40
MAX_SIZE = 2_000
# A denser graph gets fewer nodes, since `dot` is slow on it and nobody could follow its arrows.
_ARROWS_PER_NODE = 3


@dataclass(frozen=True, slots=True)
class Window:
    """At most `size` nodes, nearest to the one called `around`, or else to the first."""

    around: str | None = None
    size: int = DEFAULT_SIZE

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MAX_SIZE:
            raise InputError(f"the size of a picture is from 1 to {MAX_SIZE:,} nodes")

    @property
    def items(self) -> int:
        """The longest list in one label."""
        return max(12, self.size // 4)

    @property
    def characters(self) -> int:
        """The longest item."""
        return max(400, 10 * self.size)


class Cut(NamedTuple):
    nodes: list[int]
    """Nearest first."""
    edges: list[int]
    """Those between the nodes, by their positions."""


def neighbourhood(
    nodes: Numbers,
    sources: Numbers,
    targets: Numbers,
    centre: int,
    window: Window,
    *,
    backwards: bool,
    ends: Collection[int] = (),
) -> Cut:
    """Breadth first from `centre`, but not on through `ends`. A dense graph gets fewer nodes."""
    order, frontier = [centre], [centre]
    while frontier and len(order) < window.size:
        near = targets[np.isin(sources, frontier)]
        if backwards:
            near = np.concatenate([near, sources[np.isin(targets, frontier)]])
        near = near[~np.isin(near, order)]
        firsts = np.sort(np.unique(near, return_index=True)[1])
        found: list[int] = near[firsts[: window.size - len(order)]].tolist()
        order += found
        frontier = [node for node in found if node not in ends]
    if window.around is None or len(nodes) <= window.size:
        order = list(dict.fromkeys([*order, *nodes[: window.size].tolist()]))[: window.size]

    inner = np.flatnonzero(np.isin(sources, order) & np.isin(targets, order))
    rank = {node: at for at, node in enumerate(order)}
    pairs = list(zip(sources[inner].tolist(), targets[inner].tolist(), strict=True))
    brought = Counter(max(rank[source], rank[target]) for source, target in set(pairs))
    kept, arrows = 1, brought[0]
    while kept < len(order) and (arrows := arrows + brought[kept]) <= _ARROWS_PER_NODE * window.size:
        kept += 1
    edges = [e for e, (a, b) in zip(inner.tolist(), pairs, strict=True) if max(rank[a], rank[b]) < kept]
    return Cut(order[:kept], edges)
