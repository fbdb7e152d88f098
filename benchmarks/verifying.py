"""CTL on the ring, beside exploring it with its edges kept; and early answers on larger models."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import spin
from benchmarks.measuring import ROOT, RPOO, Cost, Goal, Row, measure, median, require

_MODEL = "models/ring.rpoo"
_DEADLOCKS = ("-p", "deadlock-free")
_EXPLORE = f"""
import rpoo
from rpoo.statespace.explorer import explore_model
explore_model(rpoo.load_model({_MODEL!r}, constants={{"N": "8"}}))"""
_ELECTED = "exists n in Node: n.leader == 1"
_PROPERTIES = {
    "an invariant": "forall a in Node: forall b in Node: a.leader > 0 and b.leader > 0 -> a == b",
    "a response": f"AG (pending(vote) > 0 -> AF {_ELECTED})",
    "a response to an event": f"AG (after(vote(N)) -> AF {_ELECTED})",
    "8 responses, with a scenario": "not forall n in Node: AG (n.asleep == 0 -> AF n.leader == 1)",
}


def rows(scratch: Path) -> Iterator[Row]:
    yield from _whole_rows()
    yield from _deadlock_rows(scratch)
    yield from _proof_rows(scratch)


def _deadlock_rows(scratch: Path) -> Iterator[Row]:
    for count in (25, 50, 100):
        model = ["models/philosophers.rpoo", f"-DN={count}", "--json"]
        ours = measure([*RPOO, "verify", *model, *_DEADLOCKS, "--save", scratch], status=1)
        events = json.loads(ours.output)["checks"][0]["scenario"]["events"]
        replay = measure([*RPOO, "simulate", *model, "--script", scratch / "deadlock-free.scenario"])
        require(json.loads(replay.output)["deadlock"], True)
        work = f"The deadlock of {count} philosophers: a scenario of {len(events)} events, which replays"
        yield Row(work, str(ours), goals=[Goal("seconds", ours.seconds, 5, at_most=True)])


def _proved(model: str, *options: str) -> tuple[Cost, int]:
    cost = median([*RPOO, "verify", f"models/{model}.rpoo", *options, *_DEADLOCKS, "--json"])
    found = json.loads(cost.output)
    require((found["holds"], found["reduced"]), (True, True))
    return cost, found["states"]


def _proof_rows(scratch: Path) -> Iterator[Row]:
    cost, states = _proved("errands", "-DAGENTS=8")
    work = f"No deadlock in `errands -D AGENTS=8`: {states:,} states"
    yield Row(work, str(cost), goals=[Goal("seconds", cost.seconds, 30, at_most=True)])

    for reviews in (2, 3, 4):
        size = f"-DREVIEWS={reviews}"
        counted = measure([*RPOO, "explore", "models/conference.rpoo", size, "--json"])
        whole = json.loads(counted.output)["states"]
        cost, states = _proved("conference", size, "--reduce")
        work = f"No deadlock in `conference -D REVIEWS={reviews} --reduce`: {states:,} of {whole:,} states"
        goals = [Goal("times fewer states", whole / states, 20)] * (reviews == 4)
        yield Row(work, str(cost), _spins_reduction(reviews, scratch), goals)


def _spins_reduction(reviews: int, scratch: Path) -> str:
    """Each review multiplies its states by about 30, and by far more with no reduction."""
    if reviews > 3:
        return ""
    promela = f"#define REVIEWS {reviews}\n{(ROOT / 'benchmarks' / 'conference.pml').read_text()}"
    whole = f" of {spin.stored_states(promela, scratch, is_reduced=False):,}" if reviews == 2 else ""
    return f"Spin's reduction: {spin.stored_states(promela, scratch, is_reduced=True):,}{whole} states"


def _whole_rows() -> Iterator[Row]:
    exploring = median([sys.executable, "-c", _EXPLORE])
    for kind, formula in _PROPERTIES.items():
        verify = [*RPOO, "verify", _MODEL, "--json", "--no-reduce", "-p", formula]
        measure(verify)
        ours = median([*verify, "-DN=8"])
        found = json.loads(ours.output)
        require((found["states"], found["holds"]), (2_355_780, True))
        goals = [
            Goal("times the time of exploring", ours.seconds / exploring.seconds, 5, at_most=True),
            Goal("times the memory of exploring", ours.megabytes / exploring.megabytes, 3, at_most=True),
        ]
        yield Row(
            f"`verify` on `ring -D N=8`: {kind}", str(ours), f"Exploring with edges: {exploring}", goals
        )
