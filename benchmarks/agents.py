"""Verdicts with dozens of agents under way at once."""

from __future__ import annotations

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Cost, Goal, Row, measure, median, require

_CONFERENCE = ("models/conference.rpoo", "-DFORWARDS=1000", "-DGRADES=5")
_APPLICATION = f"{sys.executable} examples/conference"
_LINES = 1_000


def conference_log(forms: int, lines: int) -> list[str]:
    """People forward the forms at random, several at a time, so all stay under way."""
    rng, sites = random.Random(0), dict.fromkeys(range(1, forms + 1), "member")

    def windows(reviews: list[int]) -> list[str]:
        shown = rng.sample(reviews, len(reviews))
        return [*(f"form_{n}:screen[{sites[n]}].show_review({n})" for n in shown), "LOCK"]

    log = ["coordinator:screen[chair].show()", f"screen[chair]:coordinator.generate_forms(member,{forms})"]
    log += windows(list(sites))
    while len(log) < lines:
        answered = rng.sample(list(sites), rng.randint(1, 5))
        for review in answered:
            here, sites[review] = sites[review], rng.choice(["reviewer1", "reviewer2"])
            log.append(f"screen[{here}]:form_{review}.forward({review},{sites[review]},false)")
        log += windows(answered)
    return log[:lines]


def errands_log(agents: int) -> list[str]:
    """All are launched before the first is back."""
    jobs = range(1, agents + 1)
    back = random.Random(0).sample(jobs, agents)
    return [
        *(f"user:dispatcher.launch({job})" for job in jobs),
        *(f"agent_{job}:user.done({job},['visa','tax','post'])" for job in back),
        "LOCK",
    ]


def _judged(scratch: Path, log: list[str], *model: str) -> Cost:
    (trace := scratch / "agents.trace").write_text("\n".join(log))
    cost = median([*RPOO, "judge", *model, trace, "--json"])
    require(json.loads(cost.output)["verdict"], "PASS")
    return cost


def _tested(*faults: str) -> Cost:
    application = " ".join([_APPLICATION, *faults])
    command = [*RPOO, "test", *_CONFERENCE, "-DREVIEWS=50", "--sut", application, "--steps", "1000"]
    cost = measure([*command, "--seed", "1", "--no-shrink", "--json"], status=1 if faults else 0)
    require(json.loads(cost.output)["verdict"], "FAIL" if faults else "PASS")
    return cost


def rows(scratch: Path) -> Iterator[Row]:
    start = _judged(scratch, conference_log(5, 2), *_CONFERENCE, "-DREVIEWS=5").seconds
    few, many = (_judged(scratch, conference_log(n, _LINES), *_CONFERENCE, f"-DREVIEWS={n}") for n in (5, 50))
    yield Row(
        f"`judge` on {_LINES:,} lines of the conference, with 50 forms under way",
        str(many),
        f"with 5 forms: {few}",
        [
            Goal("seconds", many.seconds, 30, at_most=True),
            Goal("MB", many.megabytes, 1000, at_most=True),
            Goal(
                "a line's cost, as a multiple",
                (many.seconds - start) / (few.seconds - start),
                20,
                at_most=True,
            ),
        ],
    )
    cost = _judged(scratch, errands_log(40), "models/errands.rpoo", "-DAGENTS=40")
    goals = [Goal("seconds", cost.seconds, 10, at_most=True)]
    yield Row("`judge` on a log of 40 agents that share three offices", str(cost), goals=goals)
