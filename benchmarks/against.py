"""The same commands on this checkout and on another commit. Only the command line is used."""

from __future__ import annotations

import compileall
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.determinising import PURPOSE, aut_text, window
from benchmarks.measuring import ROOT, Command, first_run, measure, require
from benchmarks.running import SHELF, shelf_log
from benchmarks.selecting import random_machine

RELEASE = "98f96a9"
MOST_RATIO = 1.2
_LEAST_WORK_SECONDS = 0.3
"""Less than this is lost in the noise of the start-up that is taken off."""


class Work(NamedTuple):
    """In its commands, `{n}` is the size, and `@` the folder for files."""

    command: str
    sizes: tuple[int, int, int]
    """So small that it is all start-up; quick; and full."""
    answer: str
    """The key of `--json` on which both commits must agree."""
    before: str = ""
    """A command that each commit runs first, untimed."""
    text: Callable[[int], str] | None = None
    """What the file `@/in.aut` or `@/in.trace` holds, at a size."""
    is_first: bool = False
    """Whether each run has an empty cache. Then the start-up is not taken off."""
    after: str = ""
    """A command that each commit runs last, untimed. The `answer` is then that one's."""


_PHILOSOPHERS = "models/philosophers.rpoo -DN={n}"
_RING = "models/ring.rpoo -DN={n}"
_CONFERENCE = "models/conference.rpoo -DFORWARDS={n}"
_ITINERARY = f"generate {_CONFERENCE} purposes/itinerary.purpose -o @/out.aut"
# Test graphs with the same traces and verdicts may differ in size, until they are minimal.
_MINIMAL = "reduce @/out.aut --by strong"
_REFUND = "models/vending.rpoo tests/conformance/graphs/vending-refund.purpose.aut -DCUPS={n}"
_ADAPTER = "--adapter benchmarks.running:Shelf"
_ELECTION = "AG(pending(vote)>0->AF(pending(vote)==0))"

WORK = {
    "explore": Work(f"explore {_PHILOSOPHERS}", (3, 14, 15), "transitions"),
    "objects": Work("explore models/workers.rpoo -DPOOL=4 -DJOBS={n}", (1, 6, 7), "transitions"),
    "write": Work(f"explore {_PHILOSOPHERS} -o @/out.aut", (3, 12, 13), "transitions"),
    "read": Work("explore @/in.aut", (3, 12, 13), "transitions", f"explore {_PHILOSOPHERS} -o @/in.aut"),
    "determinise": Work(
        "generate @/in.aut @/end.aut -o @/out.aut", (3, 20, 21), "states", text=lambda n: aut_text(window(n))
    ),
    "generate": Work(_ITINERARY, (2, 6, 7), "transitions", after=_MINIMAL),
    "itinerary": Work(f"{_ITINERARY} -DREVIEWS={{n}} -DGRADES=2", (1, 3, 3), "transitions", after=_MINIMAL),
    "first": Work(f"generate {_REFUND} -o @/out.aut", (2, 2, 2), "states", is_first=True),
    "verify": Work(f"verify {_RING} -p {_ELECTION}", (3, 8, 8), "holds"),
    "reduce": Work(f"reduce {_RING} --by branching", (3, 8, 8), "states"),
    "conforms": Work(f"conforms models/conference.rpoo {_CONFERENCE}", (1, 5, 6), "conforms"),
    "suite": Work(f"suite {_CONFERENCE} -o @/out.json", (1, 4, 5), "coverage"),
    "suite-aut": Work(
        "suite @/in.aut -o @/out.json", (100, 50_000, 200_000), "coverage", text=random_machine
    ),
    "run": Work(
        f"run @/in.json {_ADAPTER}",
        (2, 7000, 20_000),
        "coverage",
        "suite @/shelf.rpoo -DSIZE={n} -o @/in.json",
    ),
    "test": Work(f"test @/shelf.rpoo {_ADAPTER} --seed 1 --steps {{n}}", (10, 30_000, 100_000), "verdict"),
    "judge": Work("judge @/shelf.rpoo @/in.trace", (10, 150_000, 10**6), "steps", text=shelf_log),
    "mutate": Work(
        "mutate models/conference.rpoo --suite @/in.json --jobs 2 --sample {n}",
        (2, 16, 200),
        "conforming",
        "suite models/conference.rpoo -o @/in.json",
    ),
}


def compare(commit: str, names: Sequence[str], *, is_full: bool, runs: int) -> bool:
    """Prints a row for each work, and tells whether all agree and none is too slow."""
    trees, is_met = [ROOT, checkout(commit)], True
    print(f"| Row | Size | Here, s | {commit}, s | Start-up here, s | There, s | Ratio |\n{'|---' * 7}|")
    for name in names:
        work = WORK[name]
        size = work.sizes[2 if is_full else 1]
        try:
            our_start, their_start, ours, theirs = _least_seconds(work, trees, size, runs)
        except SystemExit as failure:
            print(f"| {name} | {size:,} | | | | | **failed** |", flush=True)
            print(failure, file=sys.stderr)
            is_met = False
            continue
        ours, theirs = ours - our_start, theirs - their_start
        if max(ours, theirs) < _LEAST_WORK_SECONDS:
            ratio = "too short to tell"
        elif ours > MOST_RATIO * theirs:
            ratio, is_met = f"**{ours / max(theirs, 0.01):.2f}**, over {MOST_RATIO}", False
        else:
            ratio = f"{ours / theirs:.2f}"
        times = " | ".join(f"{each:.2f}" for each in (ours, theirs, our_start, their_start))
        print(f"| {name} | {size:,} | {times} | {ratio} |", flush=True)
    return is_met


def _least_seconds(work: Work, trees: Sequence[Path], size: int, runs: int) -> list[float]:
    """Each tree's start-up, then each tree's whole time. They take turns, so that a slow minute hits all."""
    with TemporaryDirectory() as scratch:
        sizes = [size] if work.is_first else [work.sizes[0], size]
        cases = [(tree, n) for n in sizes for tree in trees]
        commands = [_prepared(work, tree, n, Path(scratch, str(at))) for at, (tree, n) in enumerate(cases)]
        for command in commands[: -len(trees)]:
            measure(command)  # Compiles the kernels.
        run = first_run if work.is_first else measure
        rounds = [[run(command) for command in commands] for _ in range(runs)]
        answers = rounds[0][-len(trees) :]
        if work.after:
            last = list(enumerate(cases))[-len(trees) :]
            answers = [
                measure(_command(work.after, tree, n, Path(scratch, str(at)))) for at, (tree, n) in last
            ]
    require(*(json.loads(cost.output)[work.answer] for cost in answers))
    least = [min(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True)]
    return [0.0] * len(trees) + least if work.is_first else least


def _command(line: str, tree: Path, size: int, folder: Path) -> Command:
    words = (word.replace("@", str(folder)) for word in line.format(n=size).split())
    return [*rpoo_in(tree), *words, "--json"]


def _prepared(work: Work, tree: Path, size: int, folder: Path) -> Command:
    folder.mkdir()
    (folder / "shelf.rpoo").write_text(SHELF)
    (folder / "end.aut").write_text(PURPOSE)
    if work.text:
        (folder / ("in.trace" if "in.trace" in work.command else "in.aut")).write_text(work.text(size))
    if work.before:
        measure(_command(work.before, tree, size, folder))
    return _command(work.command, tree, size, folder)


def rpoo_in(tree: Path) -> Command:
    """It runs on this checkout's models, and -P keeps this package from hiding the tree's."""
    return ["env", f"PYTHONPATH={tree}", sys.executable, "-P", "-m", "rpoo"]


def checkout(commit: str) -> Path:
    """It is kept, with its compiled kernels, for the next comparison."""
    name = measure(
        ["git", "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"]
    ).output.strip()
    tree = ROOT / "build" / "commits" / name
    if not tree.exists():
        tree.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=tree.parent) as scratch:
            measure(["git", "archive", "--prefix=tree/", "--output", Path(scratch, "tar"), name, "rpoo"])
            measure(["tar", "-xf", "tar"], Path(scratch))
            Path(scratch, "tree").rename(tree)
    compileall.compile_dir(tree, quiet=1)
    return tree
