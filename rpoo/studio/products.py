"""The test graph and the suite of a tab: each is made by its command, and read from that command's file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from rpoo._errors import InputError
from rpoo._files import write_text
from rpoo.ioco.suites.storing import read_suite
from rpoo.ioco.suites.suite import Suite
from rpoo.statespace.lts import Lts
from rpoo.studio.job import Job
from rpoo.studio.project import Json, Project

MAX_LISTED_CASES = 200
_SHOWN_BEFORE, _SHOWN_AFTER, _SHOWN_IN_ALL = 3, 30, 12
_TAGGED = re.compile(r"(.*); (INPUT|OUTPUT)(?: \((\w+)\))?", re.DOTALL)


class Product:
    def __init__(
        self, project: Project, scratch: Path, words: Sequence[str], purpose: Path, text: str, name: str
    ) -> None:
        """`words` start the command, and the purpose's file follows them unless its `text` is empty."""
        folder = Path(mkdtemp(dir=scratch))
        self.file = folder / name
        self.source = (project.edition().number, text)
        given, shown = ([folder / purpose.name], [purpose]) if text else ([], [])
        if text:
            write_text(given[0], text)
        self.command = project.command(*words, *shown, "-o", name)
        self.job = Job(project.arguments(*words, *given, "-o", self.file), folder)

    def view(self) -> Json:
        running, ready = self.job.running, self.job.succeeded
        report = self.job.report().replace(f"{self.file.parent}{os.sep}", "")
        shown = {"command": self.command, "running": running, "ready": ready, "report": report}
        return shown | (self._content() if ready else {})

    def _content(self) -> Json:
        raise NotImplementedError


class Graph(Product):
    _centre = 0

    @cached_property
    def _lts(self) -> Lts:
        from rpoo.formats.aut import read_aut

        return read_aut(self.file)

    def centre_on(self, state: int) -> None:
        if not (self.job.succeeded and 0 <= state < self._lts.states):
            raise InputError(f"the graph has no state {state}")
        self._centre = state

    def _content(self) -> Json:
        """Some edges into the chosen state, those out of it, and further ones while there is room."""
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

    def _content(self) -> Json:
        cases = self.suite.cases
        listed = [{"name": case.name, "plan": list(case.plan)} for case in cases[:MAX_LISTED_CASES]]
        return {"cases": listed, "unlisted": len(cases) - len(listed)}
