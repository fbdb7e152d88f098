"""A run on the real system, which the studio's command line has named."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from rpoo._support.errors import InputError
from rpoo.studio.products import MAX_LISTED, Product
from rpoo.studio.project import Input, Json

_SHOWN_STEPS = 30
_GRAVEST_FIRST = ("FAIL", "INCONCLUSIVE", "PASS")


class Trial(Product):
    """Of the suite that is its input, or else on line. Its file is the report."""

    name, title, file_name = "run", "Run", "report.html"
    has_partial_results = True

    def _arguments(self, inputs: Sequence[Path], output: Path) -> list[str]:
        return [*self._test(inputs), "--html", str(output), "--failures", str(output.parent), "--json"]

    def _shown_arguments(self, inputs: Sequence[Path]) -> list[str]:
        return [*self._test(inputs), "--html", self.file_name]

    def _test(self, inputs: Sequence[Path]) -> list[str]:
        return [*self.project.arguments(*self._words, *inputs, on_model=not inputs), *self.project.system]

    @cached_property
    def _report(self) -> Json:
        """It is the last line, since an adapter may print too."""
        try:
            report = json.loads(self.result.removesuffix("\n").rpartition("\n")[2])
        except ValueError:
            return {}
        return report if isinstance(report, dict) and "cases" in report else {}

    @property
    def has_result(self) -> bool:
        return bool(self._report)

    def failure(self, case: str) -> Input:
        saved = next((each["saved"] for each in self._report["cases"] if each["name"] == case), None)
        if not (saved and (file := self.made / Path(saved).name).is_file()):
            raise InputError("this case has no failure to open")
        return Input(Path(file.name), file.read_bytes(), uploaded=True)

    def _so_far(self) -> Json:
        return _listed(list({each["name"]: each for each in self.job.verdicts}.values()) if self.job else [])

    def _outcome(self) -> Json:
        report = self._report
        cases = [_case(case) for case in report["cases"]]
        summary = {key: report.get(key) for key in ("verdict", "coverage", "transitions")}
        return {"report": self.remarks} | summary | _listed(cases)


def _case(case: Json) -> Json:
    run = case["shrunk"] or case
    shown = {"name": case["name"], "verdict": case["verdict"], "reason": run["reason"]}
    if case["verdict"] != "FAIL":
        return shown
    steps = [step["label"] for step in run["trace"]]
    details = {"steps": steps[-_SHOWN_STEPS:], "length": len(steps), "opens": bool(case["saved"])}
    return shown | details | {"allowed": run["allowed"], "stderr": run["stderr"]}


def _listed(cases: list[Json]) -> Json:
    """Of too many, the gravest."""
    counts = Counter(case["verdict"] for case in cases)
    if len(cases) > MAX_LISTED:
        cases = sorted(cases, key=lambda case: _GRAVEST_FIRST.index(case["verdict"]))
    return {"counts": counts, "cases": cases[:MAX_LISTED], "unlisted": len(cases[MAX_LISTED:])}
