"""CTL on the ring, beside exploring it with its edges kept."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Goal, Row, measure, median, require

_MODEL = "models/ring.rpoo"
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
    exploring = median([sys.executable, "-c", _EXPLORE])
    for kind, formula in _PROPERTIES.items():
        verify = [*RPOO, "verify", _MODEL, "--json", "-p", formula]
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
