"""A step on line among a thousand clients, beside one among two."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import RPOO, Row, median, require
from rpoo import Message

MODEL = """
const CLIENTS = 2
class Till {
  place total: int = 0
  transition add  { take total(t)  do c?add(n) & c.total(t + n)  put total(t + n) }
  transition show { read total(t)  do c?show() & c.total(t) }
}
environment class Client(till: Till) connected {
  PLACES
  transition add  { TAKING choose n in 0..500  do till!add(n)  PUTTING }
  transition show { do till!show() }
}
system { till = Till()  for i in 1..CLIENTS { client[i] = Client(till) } }
"""
_OWN = {"PLACES": "place last: int = 0", "TAKING": "take last(_)", "PUTTING": "put last(n)"}
PLAIN = re.sub("|".join(_OWN), "", MODEL)
WITH_PLACES = re.sub("|".join(_OWN), lambda found: _OWN[found[0]], MODEL)
_STEPS, _CROWD = 10_000, 1_000


class Till:
    def reset(self) -> None:
        self._total, self._outputs = 0, deque[str]()

    def send_message(self, message: Message) -> None:
        self._total += sum(each for each in message.arguments if isinstance(each, int))
        self._outputs.append(f"till:{message.sender}.total({self._total})")

    def receive(self, timeout: float) -> str:
        return self._outputs.popleft() if self._outputs else "LOCK"


def rows(scratch: Path) -> Iterator[Row]:
    for text, kind in ((PLAIN, "no places"), (WITH_PLACES, "a place each")):
        (model := scratch / "till.rpoo").write_text(text)
        few, many = (_step_cost(model, clients) for clients in (2, _CROWD))
        yield Row(
            f"A step of `test` among {_CROWD:,} clients with {kind}",
            f"{many * 1e6:,.0f} µs, {many / few:.1f} times as much",
            f"2 clients: {few * 1e6:,.0f} µs",
        )


def _step_cost(model: Path, clients: int) -> float:
    options = [
        "--adapter",
        f"{__name__}:Till",
        "--seed",
        "1",
        "--steps",
        str(_STEPS),
        "--no-overlap",
        "--json",
    ]
    report = json.loads(median([*RPOO, "test", model, "-D", f"CLIENTS={clients}", *options]).output)
    require(report["verdict"], "PASS")
    return float(report["seconds"]) / _STEPS
