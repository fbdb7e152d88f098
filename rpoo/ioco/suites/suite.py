"""Test cases, and the suite that holds them. Nothing here loads numba."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rpoo.ioco.oracle import Allowed

PASS, INCONCLUSIVE = -1, -2
"""In place of a node: the case ends with this verdict."""


class Node(NamedTuple):
    state: int
    """The oracle's."""
    send: str | None
    """The input that the tester sends here. With none, it observes."""
    next: Mapping[str, int]
    """A later node, or a verdict: for `send`, for each allowed output, and for LOCK if the tester observes."""
    covers: Mapping[str, Sequence[int]] = {}
    """For some labels of `next`, the elements that count as reached once that edge is taken."""


class Case(NamedTuple):
    """A graph with no cycle, which starts at node 0."""

    name: str
    nodes: Sequence[Node]
    plan: Sequence[str]
    """The trace that the case aims at, with its closing observation."""


class Coverage(NamedTuple):
    criterion: str
    elements: Sequence[str]
    """All that the criterion asks for, named for people."""
    uncoverable: Mapping[int, str]
    """The elements that no case covers, each with the reason."""


@dataclass(frozen=True, eq=False, repr=False)
class Suite:
    """Test cases, with all that is needed to judge a run. It is an `Oracle`."""

    specification: str
    """The name of the file that it was made from."""
    purpose: str | None
    states: Sequence[Allowed]
    cases: Sequence[Case]
    coverage: Coverage | None
    fixed_names: frozenset[str] | None
    """A model's system objects and enum members: names that no created object has. None if not from a model."""

    def allowed(self, state: int) -> Allowed:
        return self.states[state]
