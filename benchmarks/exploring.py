"""Counting state spaces, beside Spin and Rumur on equal models."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import promela, rumur, spin
from benchmarks.measuring import RPOO, Cost, Goal, Row, measure, median, require


class Search(NamedTuple):
    name: str
    cost: Cost
    states: int
    transitions: int

    @property
    def work(self) -> str:
        return f"{self.name}: {self.states:,} states, {self.transitions:,} transitions"


def explored(name: str, arguments: Sequence[str | Path], states: int) -> Search:
    cost = median([*RPOO, "explore", *arguments, "--json"])
    counts = json.loads(cost.output)
    require(counts["states"], states)
    return Search(name, cost, states, counts["transitions"])


def explored_model(model: str, constants: Sequence[str], states: int, *options: str) -> Search:
    arguments = [f"models/{model}.rpoo", *(f"-D{constant}" for constant in constants), *options]
    return explored(f"`{model}` {' '.join(constants)}", arguments, states)


def beside_peers(ours: Search, peer_model: str, target: float, scratch: Path) -> tuple[Row, Cost]:
    """The row, and Spin's cost."""
    spins = median(spin.build_verifier(peer_model, ours.states, scratch), scratch)
    require(spin.counts(spins.output), (ours.states, ours.transitions))
    rumurs = measure(rumur.build_verifier(peer_model, scratch), scratch)
    require(rumur.counts(rumurs.output), (ours.states, ours.transitions))
    goal = Goal("times Spin's speed", spins.seconds / ours.cost.seconds, target)
    return Row(ours.work, str(ours.cost), f"Spin: {spins}. Rumur: {rumurs}", [goal]), spins


def python_share(model: str, constants: Sequence[str]) -> str:
    command = [sys.executable, "-m", "benchmarks.python_share", f"models/{model}.rpoo", *constants]
    return f"; {float(measure(command).output):.2f} s in the semantics"


def rows(scratch: Path) -> Iterator[Row]:
    measure([*RPOO, "explore", "models/vending.rpoo"])
    philosophers = explored_model("philosophers", ["N=14"], 4_782_969)
    row, spins = beside_peers(philosophers, promela.philosophers(14), 5, scratch)
    memory = Goal("share of Spin's memory", philosophers.cost.megabytes / spins.megabytes, 0.5, at_most=True)
    yield row._replace(ours=row.ours + python_share("philosophers", ["N=14"]), goals=[*row.goals, memory])

    for model, constant, states, peer_model, target in [
        ("ring", "N=8", 2_355_780, promela.ring(8), 5),
        ("counters", "MAX=35", 5_038_848, promela.counters(35), 2),
    ]:
        row, _ = beside_peers(explored_model(model, [constant], states), peer_model, target, scratch)
        yield row._replace(ours=row.ours + python_share(model, [constant]))

    small = explored_model("philosophers", ["N=7"], 3**7)
    snakes = measure([sys.executable, "-m", "benchmarks.snakes_philosophers", "7"])
    require(int(snakes.output), small.states)
    yield Row(small.work, str(small.cost), f"SNAKES: {snakes}")
