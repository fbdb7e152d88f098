"""Merged recordings."""

from __future__ import annotations

import io
import json
import re
from itertools import islice

from rpoo._support.wording import printable
from rpoo.studio.products import MAX_LISTED, Product
from rpoo.studio.project import Input, Json

_LEFT_OFF = re.compile(r"^\s*//\s*Tested by hand: (INCONCLUSIVE|not finished)", re.MULTILINE)


class Merger(Product):
    """It has a result even if some recordings fail, or none gives a case."""

    name, title, file_name = "merged", "Merge", "merged.json"

    @property
    def has_result(self) -> bool:
        return bool(self.result)

    def _outcome(self) -> Json:
        merged = json.loads(self.result)
        rows = merged["recordings"]
        titles = {row["path"]: each.title for row, each in zip(rows, self.inputs, strict=True)}
        recordings = [
            row
            | {"path": each.title, "duplicate_of": titles.get(row["duplicate_of"])}
            | {"reason": self.plain(row["reason"]), "adds": _listed(row["adds"])}
            | _from_its_text(row, each)
            for row, each in zip(rows, self.inputs, strict=True)
        ]
        coverage = merged["coverage"]
        coverage["uncovered"] = {reason: _listed(items) for reason, items in coverage["uncovered"].items()}
        return {
            "report": self.remarks,
            "recordings": recordings,
            "coverage": coverage,
            "cases": merged["cases"],
        }


def _from_its_text(row: Json, recording: Input) -> Json:
    """The line at which the verdict fell. And an allowed recording is no PASS if its tester left off."""
    text = recording.content.decode("utf-8-sig", "replace")
    if row["line"]:
        line = next(islice(io.StringIO(text, newline=None), row["line"] - 1, None), "")
        return {"text": printable(line.strip(), 400)}
    if row["verdict"] == "PASS" and _LEFT_OFF.search(text):
        return {"verdict": "INCONCLUSIVE", "reason": f"{row['reason']}, but its test by hand did not pass"}
    return {}


def _listed(items: list[str]) -> Json:
    return {"count": len(items), "first": items[:MAX_LISTED]}
