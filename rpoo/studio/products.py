"""A tab's graph, suite and merged suite. Each is made by its command, and read from that command's file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from rpoo._errors import InputError
from rpoo._files import writing
from rpoo.ioco.suites.storing import read_suite
from rpoo.ioco.suites.suite import Suite
from rpoo.statespace.lts import Lts
from rpoo.studio.job import Job
from rpoo.studio.project import Json, Project

MAX_LISTED = 200
_SHOWN_BEFORE, _SHOWN_AFTER, _SHOWN_IN_ALL = 3, 30, 10
_TAGGED = re.compile(r"(.*); (INPUT|OUTPUT)(?: \((\w+)\))?", re.DOTALL)


Inputs = Mapping[Path, bytes]
"""The files that a command reads besides the model, under the names that the user knows."""


class Product:
    def __init__(
        self, project: Project, scratch: Path, words: Sequence[str], inputs: Inputs, name: str
    ) -> None:
        """`words` start the command, and the inputs follow them."""
        folder = Path(mkdtemp(dir=scratch))
        self.file = folder / name
        self.edition = project.edition().number
        self.contents = list(inputs.values())
        copies = [folder / path.name for path in inputs]
        for copy, content in zip(copies, self.contents, strict=True):
            with writing(copy) as file:
                file.write(content)
        self.command = project.command(*words, *inputs, "-o", name)
        self.job = Job(project.arguments(*words, *copies, "-o", self.file), folder)

    @property
    def ready(self) -> bool:
        return bool(self.job.result) and self.file.exists()

    def view(self) -> Json:
        running = self.job.running
        shown = {"command": self.command, "running": running, "ready": not running and self.ready}
        shown["report"] = self._plain(self.job.remarks + self.job.result)
        return shown if running else shown | self._outcome()

    def _outcome(self) -> Json:
        raise NotImplementedError

    def _plain(self, text: str) -> str:
        return text.replace(f"{self.file.parent}{os.sep}", "").strip()


class Graph(Product):
    _centre = 0

    @cached_property
    def _lts(self) -> Lts:
        from rpoo.formats.aut import read_aut

        return read_aut(self.file)

    def centre_on(self, state: int) -> None:
        if not (self.ready and 0 <= state < self._lts.states):
            raise InputError(f"the graph has no state {state}")
        self._centre = state

    def _outcome(self) -> Json:
        """Some edges into the chosen state, those out of it, and further ones while there is room."""
        if not self.ready:
            return {}
        lts, centre = self._lts, self._centre
        into = np.flatnonzero(lts.targets == centre)
        leaving = lts.successors(centre)
        edges = dict.fromkeys((centre, *edge) for edge in leaving[:_SHOWN_AFTER])
        for at in into[:_SHOWN_BEFORE].tolist():
            source = int(np.searchsorted(lts.offsets, at, "right")) - 1
            edges[source, lts.labels[lts.label_ids[at]], centre] = None
        reached = [target for _, target in leaving]
        for state in reached:
            further = [edge for edge in lts.successors(state) if (state, *edge) not in edges]
            if len(edges) + len(further) <= _SHOWN_IN_ALL:
                edges |= dict.fromkeys((state, *edge) for edge in further)
                reached += [target for _, target in further]
        return {
            "centre": centre,
            "states": lts.states,
            "hidden": max(0, len(into) - _SHOWN_BEFORE) + max(0, len(leaving) - _SHOWN_AFTER),
            "edges": [_edge(*edge) for edge in edges],
        }


def _edge(source: int, label: str, target: int) -> Json:
    match = _TAGGED.fullmatch(label)
    assert match
    return {"from": source, "to": target, "text": match[1], "sent": match[2] == "OUTPUT", "verdict": match[3]}


class Cases(Product):
    @cached_property
    def suite(self) -> Suite:
        return read_suite(self.file)

    def _outcome(self) -> Json:
        cases = self.suite.cases if self.ready else []
        listed = [{"name": case.name, "plan": list(case.plan)} for case in cases[:MAX_LISTED]]
        return {"cases": listed, "unlisted": len(cases) - len(listed)}


class Merger(Product):
    """It has a result even if some recordings fail, or none gives a case."""

    def _outcome(self) -> Json:
        try:
            merged = json.loads(self.job.result)
        except ValueError:
            return {}
        recordings = [
            each
            | {key: self._plain(each[key] or "") for key in ("path", "reason", "duplicate_of")}
            | {"adds": _listed(each["adds"])}
            for each in merged["recordings"]
        ]
        coverage = merged["coverage"]
        coverage["uncovered"] = {reason: _listed(items) for reason, items in coverage["uncovered"].items()}
        report = self._plain(self.job.remarks)
        return {"report": report, "recordings": recordings, "coverage": coverage, "cases": merged["cases"]}


def _listed(items: list[str]) -> Json:
    return {"count": len(items), "first": items[:MAX_LISTED]}
