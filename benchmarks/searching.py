"""The searches that are hardest for the kernel, in turns with the release: narrow, creating, and shared."""

from __future__ import annotations

import json
import os
import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.against import RELEASE, checkout, rpoo_in
from benchmarks.measuring import ROOT, Cost, Goal, Row, measure, require

_RUNS = 3
_NARROW = "SatelliteMemory-PT-X01000Y0032.pnml"


def rows(_scratch: Path) -> Iterator[Row]:
    trees = [ROOT, checkout(RELEASE)]
    for tree in trees:  # Compiles the kernels.
        measure([*rpoo_in(tree), "explore", "models/philosophers.rpoo", "-DN=14"])
    yield from _narrow_frontier(trees)
    yield from _created_objects(trees)
    yield _second_thread(trees)


def _narrow_frontier(trees: Sequence[Path]) -> Iterator[Row]:
    if not os.environ.get("RPOO_CORPUS"):
        print(f"{_NARROW} is skipped: RPOO_CORPUS does not name the corpus folder", file=sys.stderr)
        return
    [(ours, theirs)] = _in_turns(trees, [[str(Path(os.environ["RPOO_CORPUS"], "pnml", _NARROW).resolve())]])
    goal = Goal("times the release's speed", theirs.seconds / ours.seconds, 3)
    yield Row(_work(f"`{_NARROW}`", ours), str(ours), f"The release: {theirs}", [goal])


def _created_objects(trees: Sequence[Path]) -> Iterator[Row]:
    """The larger size has about as many transitions as the philosophers, so the start weighs alike."""
    sizes = (6, 7)
    workers = [["models/workers.rpoo", "-DPOOL=4", f"-DJOBS={jobs}"] for jobs in sizes]
    philosophers, *all_costs = _in_turns(trees, [["models/philosophers.rpoo", "-DN=14"], *workers])
    for jobs, costs in zip(sizes, all_costs, strict=True):
        ours, theirs = (_rate(cost) / _rate(best) for cost, best in zip(costs, philosophers, strict=True))
        yield Row(
            _work(f"`workers` POOL=4 JOBS={jobs}", costs[0]),
            f"{costs[0]}; {_rate(costs[0]):.1f} million transitions a second",
            f"`philosophers` N=14: {_rate(philosophers[0]):.1f} million. "
            f"The release: {costs[1]}, a share of {theirs:.2f}",
            [Goal("share of the philosophers' rate", ours, 0.4)],
        )


def _second_thread(trees: Sequence[Path]) -> Row:
    one, two = _in_turns(trees, [["models/philosophers.rpoo", "-DN=15", "--threads", n] for n in "12"])
    ours, theirs = (alone.seconds / shared.seconds for alone, shared in zip(one, two, strict=True))
    beside = f"One thread: {one[0]}. The release: {two[1]}, {theirs:.2f} times its one thread's speed"
    goal = Goal("times one thread's speed", ours, 1.6)
    return Row("`philosophers` N=15 on two threads", str(two[0]), beside, [goal])


def _in_turns(trees: Sequence[Path], searches: Sequence[Sequence[str]]) -> list[list[Cost]]:
    """For each search, its median run in each tree. They take turns, so that a slow minute hits all."""
    commands = [[[*rpoo_in(tree), "explore", *each, "--json"] for tree in trees] for each in searches]
    rounds = [[[measure(command) for command in each] for each in commands] for _ in range(_RUNS)]
    for ours, theirs in rounds[0]:
        require(_counts(ours), _counts(theirs))
    return [list(map(statistics.median_low, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def _counts(cost: Cost) -> tuple[int, int]:
    counts = json.loads(cost.output)
    return counts["states"], counts["transitions"]


def _rate(cost: Cost) -> float:
    return _counts(cost)[1] / cost.seconds / 10**6


def _work(name: str, cost: Cost) -> str:
    states, transitions = _counts(cost)
    return f"{name}: {states:,} states, {transitions:,} transitions"
