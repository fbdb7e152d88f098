"""Verdicts with dozens of agents under way at once."""

from __future__ import annotations

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import ROOT, RPOO, Command, Cost, Goal, Row, measure, median, require

_CONFERENCE = ("models/conference.rpoo", "-DFORWARDS=1000", "-DGRADES=5")
_APPLICATION = f"{sys.executable} examples/conference"
_FAULTS = ("--fail-same-site", "--skip-approver")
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


def _tested(scratch: Path, fault: str = "") -> Cost:
    """With a chair who always asks for all 50 reviews."""
    text = (ROOT / _CONFERENCE[0]).read_text()
    require(text.count("count in 1..REVIEWS  do"), 1)
    (model := scratch / "crowd.rpoo").write_text(text.replace("count in 1..REVIEWS  do", "count in [50]  do"))
    command: Command = [*RPOO, "test", model, *_CONFERENCE[1:], "--sut", f"{_APPLICATION} {fault}", "--json"]
    options: Command = ["--steps", "1000", "--seed", "1", "--shrink-seconds", "0", "--failures", scratch]
    cost = measure([*command, *options], status=1 if fault else 0)
    require(json.loads(cost.output)["verdict"], "FAIL" if fault else "PASS")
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
    found = (f"`{fault}` in {_tested(scratch, fault).seconds:.1f} s" for fault in _FAULTS)
    yield Row(
        "`test` on the conference application with 50 forms, 1,000 steps",
        f"PASS in {_tested(scratch)}",
        f"finds {' and '.join(found)}",
    )
