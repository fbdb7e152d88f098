"""A tab's graph, suite and merged suite. Each is made by its command, and read from that command's file."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from rpoo._support.errors import InputError
from rpoo.messages.tags import read_tagged
from rpoo.statespace.lts import Lts
from rpoo.studio.job import Job
from rpoo.studio.project import Json, Project
from rpoo.suites.file.storing import read_suite, write_suite
from rpoo.suites.origin import made_from, moved
from rpoo.suites.suite import Case, Suite

MAX_LISTED = 200
_SHOWN_BEFORE, _SHOWN_AFTER, _SHOWN_IN_ALL, _COLUMNS = 3, 30, 10, 3


class Product:
    name: ClassVar[str]
    """The page's name for this kind."""

    def __init__(
        self, project: Project, words: Sequence[str], inputs: Mapping[Path, bytes], file: str
    ) -> None:
        """`words` start the command. The files that it reads follow, under the names that the user knows."""
        self._project, self._inputs = project, dict(inputs)
        self.edition = project.edition().number
        self.command = project.command(*words, *inputs, "-o", Path(file))
        with ExitStack() as stack:
            folder = stack.enter_context(project.scratch(inputs))
            self.file = folder / file
            copies = [folder / path.name for path in inputs]
            self.job = Job(project.arguments(*words, *copies, "-o", self.file), folder)
            stack.callback(self.job.cancel)
            self.discard = stack.pop_all().close

    @property
    def ready(self) -> bool:
        return bool(self.job.result) and self.file.exists()

    def view(self, edition: int, contents: list[bytes]) -> Json:
        """It is given what it would be made from now."""
        if self.job.running:
            return {"command": self.command, "running": True, "report": self.job.remarks}
        return {
            "command": self.command,
            "unsaved": [str(path) for path, content in self._inputs.items() if not _has(path, content)],
            "stale": (edition, contents) != (self.edition, list(self._inputs.values())),
            "ready": self.ready,
            "report": self._plain(self.job.remarks + self.job.result),
        } | self._outcome()

    def _outcome(self) -> Json:
        raise NotImplementedError

    def _plain(self, text: str) -> str:
        return self._project.without_scratch(text).strip()


def _has(path: Path, content: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


class GeneratedGraph(Product):
    name = "graph"
    _centre = 0

    @cached_property
    def _lts(self) -> Lts:
        from rpoo.formats.aut.files import read_aut

        return read_aut(self.file)

    def centre_on(self, state: int) -> None:
        if not 0 <= state < self._lts.states:
            raise InputError(f"the graph's states are numbered from 0 to {self._lts.states - 1}")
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
        reached = [(target, 1 + any(source != centre for source, _, _ in edges)) for _, target in leaving]
        for state, column in reached:
            further = [edge for edge in lts.successors(state) if (state, *edge) not in edges]
            if column < _COLUMNS and len(edges) + len(further) <= _SHOWN_IN_ALL:
                edges |= dict.fromkeys((state, *edge) for edge in further)
                reached += [(target, column + 1) for _, target in further]
        drawn = {state for source, _, target in edges for state in (source, target)}
        return {
            "centre": centre,
            "hidden": max(0, len(into) - _SHOWN_BEFORE) + max(0, len(leaving) - _SHOWN_AFTER),
            "unfinished": [
                state for state in drawn if any((state, *edge) not in edges for edge in lts.successors(state))
            ],
            "edges": [_edge(*edge) for edge in edges],
        }


def _edge(source: int, label: str, target: int) -> Json:
    tagged = read_tagged(label)
    assert tagged
    text, is_input, verdict = tagged
    return {"from": source, "to": target, "text": text, "sent": is_input, "verdict": verdict}


class Cases(Product):
    name = "suite"

    @cached_property
    def suite(self) -> Suite:
        """Its file is written again, as the command would write it from the user's own files."""
        suite = read_suite(self.file)
        assert suite.origin
        files = {"specification": self._project.path} | dict(zip(["purpose"], self._inputs, strict=False))
        write_suite(moved(made_from(suite, suite.origin, files), None, self.file.name), self.file)
        return suite

    @property
    def listed(self) -> Sequence[Case]:
        return self.suite.cases[:MAX_LISTED] if self.ready else []

    def _outcome(self) -> Json:
        if not self.ready:
            return {}
        listed = [{"name": case.name, "plan": list(map(str, case.plan))} for case in self.listed]
        return {"cases": listed, "unlisted": len(self.suite.cases) - len(listed)}


class Merger(Product):
    """It has a result even if some recordings fail, or none gives a case."""

    name = "merged"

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
