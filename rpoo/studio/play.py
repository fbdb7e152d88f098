"""A run that remembers its branches, and outlives edits of the model."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from rpoo._support.errors import InputError, RpooError
from rpoo.language.model import Model
from rpoo.purposes.recording import Pick
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.labels import EventLabel
from rpoo.simulator.scenario import Result
from rpoo.simulator.stepping import Run, Step
from rpoo.specification.boundary import Boundary
from rpoo.studio.explaining import Finding

MAX_AT_ONCE = 10_000
MAX_SKIPPED = 200


@dataclass(eq=False)
class Node:
    """An event in the tree of all that was played. The root has none."""

    label: EventLabel
    result: Result = ()
    parent: Node | None = None
    depth: int = 0
    number: int = 0
    children: dict[tuple[str, Result], Node] = field(default_factory=dict)
    onward: Node | None = None
    """The child that was last visited."""
    picks: dict[int, Pick] = field(default_factory=dict)
    """The actions that are ticked for the purpose."""


class Play:
    def __init__(self, model: Model, *, objects_only: bool) -> None:
        self._start(model, objects_only)
        # They are the same after a restart, and differ between the two modes.
        self._numbers = count(1 + objects_only, 2)
        root = Node(EventLabel(()), number=next(self._numbers))
        self.path = [root]
        self.nodes = {root.number: root}
        self.leaves = {root.number: root}
        self._stranded: Node | None = None

    def _start(self, model: Model, objects_only: bool) -> None:
        self.model = model
        self.run = Run(model, objects_only=objects_only)
        self.initial = self.run.configurations[0]
        self.boundary = Boundary.of(model)
        self._shown = [self.initial]
        self.findings: dict[Node, Finding] = {}
        """How each opened trace ended. Another model might judge it otherwise."""

    @property
    def here(self) -> Node:
        return self.path[-1]

    @property
    def configuration(self) -> Configuration:
        return self._shown[-1]

    @property
    def previous(self) -> Configuration:
        return self._shown[-2:][0]

    def node(self, number: int, action: int | None = None) -> Node:
        node = self.nodes.get(number)
        if node is None or not (action is None or 0 <= action < len(node.label.actions)):
            raise InputError("the scenario has no such event")
        return node

    def fire(self, text: str, rank: int | None = None) -> None:
        moves = self.run.fire(text)
        if len(moves) > 1 and rank is not None:
            self.run.undo()
            if not 0 <= rank < len(moves):
                raise InputError(f"`{text}` does not have that result")
            self.run.take(moves[rank])
        self._record()

    def wait(self, duration: str) -> None:
        self.run.wait(duration)
        self._record()

    def walk(self, steps: int, chance: random.Random) -> None:
        if not 1 <= steps <= MAX_AT_ONCE:
            raise InputError(f"a random run takes from 1 to {MAX_AT_ONCE:,} steps")
        for _ in range(steps):
            if not self.run.take_random(chance):
                return
            self._record()

    def skip_internal(self) -> int:
        """Fires internal events, the first each time, until none leads anywhere new. Tells how many."""
        seen = {self.configuration}
        for skipped in range(MAX_SKIPPED):
            moves = (move for move in self.run.moves() if not self.boundary.crossing(move.event.label))
            prompt = (m for m in moves if not (m.event.label.lazy or m.event.label.is_wait))
            move = next((m for m in prompt if m.result() not in seen), None)
            if move is None:
                return skipped
            self.run.take(move)
            self._record()
            seen.add(self.configuration)
        return MAX_SKIPPED

    def go_to(self, target: Node) -> None:
        """Raises at the first event that can no longer happen, and stays before it."""
        shared = self.shared_depth(target)
        due = []
        while target.parent and target.depth > shared:
            due.append(target)
            target = target.parent
        self.run.undo(len(self.run) - shared)
        del self.path[shared + 1 :], self._shown[shared + 1 :]
        self._stranded = None
        for node in reversed(due):
            self._repeat(node)

    def shared_depth(self, node: Node) -> int:
        """How many events the way to a node has in common with the scenario."""
        while node.parent and not (node.depth < len(self.path) and self.path[node.depth] is node):
            node = node.parent
        return node.depth

    def graft(self, steps: Sequence[Step]) -> None:
        """Plays a checked scenario from the start. What was played before stays, as a branch."""
        self.go_to(self.path[0])
        for step in steps:
            self._repeat(step)
        self.findings.pop(self.here, None)

    def replay_on(self, model: Model) -> str:
        """Plays the scenario as far as an edited model allows, and says why it goes no further."""
        target = self._stranded or self.here
        self._start(model, self.run.objects_only)
        del self.path[1:]
        try:
            self.go_to(target)
        except RpooError as error:
            self._stranded = target
            return f"The scenario now stops after {len(self.run):,} of {target.depth:,} events.\n{error}"
        return ""

    def _repeat(self, step: Node | Step) -> None:
        self.run.fire(str(step.label), result=step.result)
        self._record()

    def _record(self) -> None:
        """Follows the run's last step."""
        parent, (label, result, *_) = self.here, self.run.steps[-1]
        node = parent.children.get((str(label), result))
        if node is None:
            node = Node(label, result, parent, parent.depth + 1, next(self._numbers))
            parent.children[str(label), result] = node
            self.nodes[node.number] = self.leaves[node.number] = node
            self.leaves.pop(parent.number, None)
        node.label, parent.onward, self._stranded = label, node, None
        self.path.append(node)
        self._shown.append(self.run.configurations[0])
