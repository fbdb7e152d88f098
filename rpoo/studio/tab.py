"""All that one tab of the browser has done, and the actions that its page can ask for."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from rpoo._errors import InputError
from rpoo._files import writing
from rpoo.execution.recordings import SUFFIXES
from rpoo.ioco.purposes.recording import Pick
from rpoo.simulator.replay import play as play_lines
from rpoo.simulator.scenario import load_scenario, write_scenario
from rpoo.simulator.stepping import Run
from rpoo.studio.by_hand import HandTest
from rpoo.studio.draft import Draft
from rpoo.studio.explaining import explain_trace
from rpoo.studio.play import Node, Play
from rpoo.studio.products import Cases, Graph, Inputs, Merger, Product
from rpoo.studio.project import Edition, Project

Action = TypeVar("Action", bound=Callable[..., None])
ACTIONS: dict[str, Callable[..., None]] = {}

_SELECTIONS = {
    "tours": [],
    **{name: ["--cover", name] for name in ("edges", "states", "transitions", "messages")},
    **{name: ["--strategy", name] for name in ("shortest", "random", "dissimilar")},
}


def action(method: Action) -> Action:
    ACTIONS[method.__name__] = method
    return method


class Tab:
    def __init__(self, project: Project, scratch: Path) -> None:
        self.project = project
        self.scratch = Path(mkdtemp(dir=scratch))
        self.lock = threading.Lock()
        self.edition = Edition()
        self.objects_only = False
        self.skipping = False
        self.opened = ""
        self.draft = Draft()
        self.graph: Graph | None = None
        self.cases: Cases | None = None
        self.merger: Merger | None = None
        self.recordings: dict[Path, bytes] = {}
        self.hand: HandTest | None = None
        self.notice = self.command = ""
        """What the last action has to say, and the command that does the same."""
        self.saved_purpose = ""
        self._plays: dict[bool, Play] = {}
        self._purpose_file = project.beside(f"{project.path.stem}.purpose")

    @property
    def play(self) -> Play:
        """Each mode has a scenario of its own."""
        model = self.edition.model
        if model is None:
            raise InputError("the model has errors; mend them first")
        if self.objects_only not in self._plays:
            self._plays[self.objects_only] = Play(model, objects_only=self.objects_only)
        play = self._plays[self.objects_only]
        if play.model is not model:
            self.notice = play.replay_on(model) or "The model was reloaded, and the scenario replayed."
        return play

    @property
    def _products(self) -> dict[str, Product]:
        products = {"graph": self.graph, "suite": self.cases, "merged": self.merger}
        return {name: product for name, product in products.items() if product}

    def download(self, name: str) -> Path | None:
        product = self._products.get(name)
        return product.file if product and product.ready else None

    @action
    def look(self) -> None:
        """Changes nothing: every action is answered with the view."""

    # Playing

    @action
    def fire(self, label: str, rank: int | None = None) -> None:
        self.play.fire(label, rank)
        if self.skipping:
            self.skip()

    @action
    def skip(self) -> None:
        self.play.skip_internal()

    @action
    def keep_skipping(self, on: bool) -> None:
        self.skipping = on
        if on:
            self.skip()

    @action
    def walk(self, steps: int) -> None:
        if self.objects_only:
            raise InputError("without nets there are no random events")
        self.play.walk(steps, random.Random())

    @action
    def back(self) -> None:
        self.play.go_to(self.play.here.parent or self.play.here)

    @action
    def forward(self) -> None:
        self.play.go_to(self.play.here.onward or self.play.here)

    @action
    def restart(self) -> None:
        self.play.go_to(self.play.path[0])

    @action
    def go_to(self, node: int) -> None:
        self.play.go_to(self._node(node))

    @action
    def set_mode(self, objects_only: bool) -> None:
        self.objects_only = objects_only

    @action
    def open_object(self, name: str) -> None:
        self.opened = name

    @action
    def save_scenario(self, name: str, overwrite: bool = False) -> None:
        path = self.project.destination(name, [".scenario"], overwrite)
        write_scenario(path, self.play.run.labels, objects_only=self.objects_only)
        self._saved(path, "simulate", "--script", path)

    @action
    def load(self, name: str, content: bytes) -> None:
        path, model = self._received(name, content), self.play.model
        if path.suffix.lower() == ".scenario":
            scenario = load_scenario(path)
            if not scenario.lines:
                raise InputError(f"{path.name} has no event")
            run = Run(model, objects_only=scenario.objects_only or self.objects_only)
            play_lines(run, scenario.lines)
            self.objects_only = run.objects_only
            self.play.graft(run.labels)
            mode = ["--objects-only"] * self.objects_only
            self.command = self.project.command("simulate", "--script", path.name, *mode)
        elif path.suffix.lower() in SUFFIXES:
            events, judgement = explain_trace(model, path)
            trial = Run(model)
            for event in events:
                trial.fire(event)
            self.objects_only = False
            self.play.graft(events)
            self.play.here.finding = str(judgement)
            self.play.here.forbidden = judgement.span.source_line if judgement.span else ""
            self.command = self.project.command("judge", path.name)
        else:
            raise InputError(f"{path.name} is neither a .scenario nor a .trace")

    # The purpose

    @action
    def tick(self, node: int, at: int, on: bool, arguments: bool = False, objects: bool = False) -> None:
        picks = self._node(node, at).picks
        picks.pop(at, None)
        if on:
            picks[at] = Pick(arguments, objects)

    @action
    def avoid_action(self, node: int, at: int) -> None:
        event = self._node(node, at)
        self.avoid(str(event.picks.get(at, Pick()).pattern(event.label.actions[at])))
        event.picks.pop(at, None)

    @action
    def avoid(self, text: str) -> None:
        self.draft.avoid(self.play, text)
        self.notice = f"The purpose avoids {text}"

    @action
    def aim(self) -> None:
        self.draft.aim_at_present(self.play)

    @action
    def drop(self, text: str) -> None:
        self.draft = Draft(
            *([t for t in part if t != text] for part in (self.draft.avoided, self.draft.goal))
        )

    @action
    def clear_purpose(self) -> None:
        self.draft = Draft()
        for node in self.play.nodes.values():
            node.picks.clear()

    @action
    def save_purpose(self, name: str, overwrite: bool = False) -> None:
        path = self.project.destination(name, [".purpose", ".aut"], overwrite)
        self.draft.save(self.play, path)
        if path.suffix.lower() == ".purpose":
            self._purpose_file, self.saved_purpose = path, self.draft.text(self.play)
        self._saved(path, "generate", path)

    # Graph and suite

    @action
    def generate(self) -> None:
        purpose, name = self._purpose_for_job(), f"{self._purpose_file.stem}.graph.aut"
        if not purpose:
            raise InputError("a test graph needs a purpose; tick some events under Purpose")
        self.graph = Graph(self.project, self.scratch, ["generate"], purpose, name)

    @action
    def select(self, way: str, paths: int) -> None:
        if way not in _SELECTIONS:
            raise InputError(f"cases are not selected by `{way}`")
        purpose, name = self._purpose_for_job(), f"{self._purpose_file.stem}.json"
        counted = ["--cases", str(paths)] if way in ("random", "dissimilar") else []
        words = ["suite", *_SELECTIONS[way], *counted, *["--purpose"] * len(purpose)]
        self.cases = Cases(self.project, self.scratch, words, purpose, name)

    @action
    def cancel(self) -> None:
        for product in self._products.values():
            product.job.cancel()

    @action
    def browse(self, state: int) -> None:
        if self.graph:
            self.graph.centre_on(state)

    # By hand

    @action
    def start_test(self, case: int | None = None) -> None:
        chosen = None
        if case is not None:
            if not (self.cases and self.cases.ready and 0 <= case < len(self.cases.suite.cases)):
                raise InputError("there is no such case")
            if self.cases.edition != self.edition.number:
                raise InputError("the model has changed; select the cases again")
            chosen = self.cases.suite.cases[case]
        self.hand = HandTest(self.play.model, chosen, self.scratch)

    @action
    def record(self, label: str, is_input: bool) -> None:
        self._test.record(label, is_input)

    @action
    def unrecord(self) -> None:
        self._test.undo()

    @action
    def finish_test(self) -> None:
        self._test.finish()

    @action
    def save_recording(self, name: str, overwrite: bool = False) -> None:
        path = self.project.destination(name, [".trace"], overwrite)
        self._test.save(path)
        self.recordings = {known: data for known, data in self.recordings.items() if known != path}
        self._keep(path, path.read_bytes())
        self._saved(path, "judge", path)

    # Merging

    @action
    def add_recording(self, name: str, content: bytes) -> None:
        if _plain(name).suffix.lower() not in SUFFIXES:
            raise InputError(f"{name} is no recording: its name must end in {' or '.join(SUFFIXES)}")
        self._keep(Path(name), content)

    @action
    def remove_recording(self, name: str) -> None:
        self.recordings.pop(Path(name), None)

    @action
    def clear_recordings(self) -> None:
        self.recordings.clear()

    @action
    def merge(self, cover: str) -> None:
        self._require_no_job()
        if not self.recordings:
            raise InputError("add some recordings first")
        words = ["merge", "--json", "--cover", cover]
        self.merger = Merger(self.project, self.scratch, words, self.recordings, "merged.json")

    def _keep(self, path: Path, content: bytes) -> None:
        """Two people may well give their files the same name."""
        taken = {known.name.casefold() for known in self.recordings}
        names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
        self.recordings[next(name for name in names if name.name.casefold() not in taken)] = content

    @property
    def _test(self) -> HandTest:
        if self.hand is None:
            raise InputError("no test was started")
        return self.hand

    def _node(self, number: int, at: int | None = None) -> Node:
        node = self.play.nodes.get(number)
        if node is None or not (at is None or 0 <= at < len(node.label.actions)):
            raise InputError("the scenario has no such event")
        return node

    def _require_no_job(self) -> None:
        if any(product.job.running for product in self._products.values()):
            raise InputError("wait for the work in progress, or cancel it")

    def _purpose_for_job(self) -> Inputs:
        self._require_no_job()
        if not self.draft.text(self.play):
            return {}
        return {self._purpose_file: self.draft.checked_text(self.play).encode()}

    def _received(self, name: str, content: bytes) -> Path:
        path = mkdtemp(prefix="upload-", dir=self.scratch) / _plain(name)
        with writing(path) as file:
            file.write(content)
        return path

    def _saved(self, path: Path, command: str, *rest: str | Path) -> None:
        self.notice, self.command = f"Saved {path}.", self.project.command(command, *rest)


def _plain(name: str) -> Path:
    if not name.isprintable() or Path(name).name != name or name in ("", "..") or len(name.encode()) > 200:
        raise InputError("an uploaded file needs a plain name of at most 200 bytes")
    return Path(name)
