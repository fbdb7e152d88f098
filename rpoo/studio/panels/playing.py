"""The Play panel."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from rpoo._support.errors import InputError, RpooError
from rpoo.execution.logs.recordings import SUFFIXES
from rpoo.language.model import Create, Model
from rpoo.messages.waits import duration_text
from rpoo.simulator.replay import play as play_lines
from rpoo.simulator.scenario import load_scenario, write_scenario
from rpoo.simulator.stepping import ImpossibleEventError, Run
from rpoo.simulator.vocabulary import Vocabulary
from rpoo.studio import scenes
from rpoo.studio.explaining import explain_trace
from rpoo.studio.play import MAX_SKIPPED, Node, Play
from rpoo.studio.project import Input, Json, uploaded
from rpoo.studio.tab import Tab, action
from rpoo.verification.early.ends import is_proper_end

_LISTED_BRANCHES = 50


@action
def fire(tab: Tab, label: str, rank: int | None = None) -> None:
    if tab.objects_only:
        _refuse_unknown_steps(tab.play.model, label)
    tab.play.fire(label, rank)
    if tab.skipping:
        tab.play.skip_internal()


def _refuse_unknown_steps(model: Model, label: str) -> None:
    """Without nets any word is a step of the object's own, so a typo would pass for an event."""
    for step in Vocabulary(model).label(label).actions:
        if step.kind == "step" and all(
            each.name != step.name for each in model.classes[step.actor.class_name].transitions
        ):
            raise InputError(
                f"`{step.actor.name}` has no transition `{step.name}`. After its name and `:`, write "
                "`other.message(1)`, `new Class(1)`, `-other` or `end`."
            )


@action
def wait(tab: Tab, duration: str = "") -> None:
    tab.play.wait(duration.strip())
    if tab.skipping:
        tab.play.skip_internal()


@action
def skip(tab: Tab) -> None:
    skipped = tab.play.skip_internal()
    if not skipped:
        tab.notice = "There is no internal event to skip."
    elif skipped == MAX_SKIPPED:
        tab.notice = f"Stopped after {skipped} internal events."


@action
def keep_skipping(tab: Tab, on: bool) -> None:
    tab.skipping = on
    if on:
        tab.play.skip_internal()


@action
def walk(tab: Tab, steps: int) -> None:
    if tab.objects_only:
        raise InputError("without nets there are no random events")
    tab.play.walk(steps, tab.chance)


@action
def back(tab: Tab) -> None:
    tab.play.go_to(tab.play.here.parent or tab.play.here)


@action
def forward(tab: Tab) -> None:
    tab.play.go_to(tab.play.here.onward or tab.play.here)


@action
def restart(tab: Tab) -> None:
    tab.play.go_to(tab.play.path[0])


@action
def go_to(tab: Tab, node: int) -> None:
    tab.play.go_to(tab.play.node(node))


@action
def set_mode(tab: Tab, objects_only: bool) -> None:
    tab.objects_only = objects_only


@action
def open_object(tab: Tab, name: str) -> None:
    tab.opened = name


@action
def save_scenario(tab: Tab, name: str, overwrite: bool = False) -> None:
    write = partial(write_scenario, labels=tab.play.run.lines, objects_only=tab.objects_only)
    saved = tab.save(name, [".scenario"], overwrite, write)
    tab.command = tab.project.command("simulate", "--script", saved.path)


@action
def load(tab: Tab, name: str, content: bytes) -> None:
    suffix = uploaded(name).suffix.lower()
    if suffix not in (".scenario", *SUFFIXES):
        raise InputError(f"{name} is neither a .scenario nor a .trace")
    with tab.project.scratch({Path(name): content}) as folder:
        (_load_scenario if suffix == ".scenario" else _load_trace)(tab, folder / name)
    ((path, is_there),) = tab.project.places([Input(Path(name), content, uploaded=True)])
    if is_there and suffix == ".scenario":
        tab.command = tab.project.command(
            "simulate", "--script", path, *["--objects-only"] * tab.objects_only
        )
    elif is_there:
        tab.command = tab.project.command("judge", path)


def _load_scenario(tab: Tab, path: Path) -> None:
    scenario = load_scenario(path)
    if not scenario.lines:
        raise InputError(f"{path.name} has no event")
    trial = Run(tab.play.model, objects_only=scenario.objects_only)
    try:
        play_lines(trial, scenario.lines)
    except ImpossibleEventError:
        if not tab.objects_only:
            raise
        play_lines(trial := Run(tab.play.model, objects_only=True), scenario.lines)
    tab.objects_only = trial.objects_only
    tab.play.graft(trial.steps)


def _load_trace(tab: Tab, path: Path) -> None:
    events, finding = explain_trace(tab.play.model, path)
    trial = Run(tab.play.model)
    for event in events:
        trial.fire(event)
    tab.objects_only = False
    tab.play.graft(trial.steps)
    tab.play.findings[tab.play.here] = finding._replace(text=tab.project.without_scratch(finding.text))


def view(tab: Tab) -> Json:
    play = tab.play
    model, now = play.run.model, play.configuration
    try:
        moves, sampled, problem = play.run.moves(), play.run.sampled(), ""
    except RpooError as error:
        moves, sampled, problem = [], "", str(error)
    opened = next((ref for ref in now.objects if ref.name == tab.opened and not problem), None)
    finding = play.findings.get(play.here)
    return {
        "objectsOnly": tab.objects_only,
        "skipping": tab.skipping,
        "problem": problem,
        "time": duration_text(play.run.milliseconds) if play.run.is_timed else "",
        "creates": tab.objects_only or any(isinstance(each, Create) for each in model.actions),
        "initial": scenes.objects(model, play.initial, play.initial),
        "objects": scenes.objects(model, now, play.previous),
        "alternatives": len(play.run.configurations),
        "events": scenes.events(play, moves),
        "sampled": sampled,
        "ended": not (moves or sampled or problem or tab.objects_only)
        and is_proper_end(model, *play.run.configurations),
        "classes": list(model.classes) * tab.objects_only,
        "unlisted": max(0, len(moves) - scenes.MAX_LISTED_EVENTS),
        "onward": play.here.onward is not None,
        "branches": [
            _branch(play, leaf)
            for leaf in list(play.leaves.values())[-_LISTED_BRANCHES:]
            if leaf is not play.here
        ],
        "net": opened and scenes.net(play, opened, tab.edition.classes[opened.class_name], moves),
        "finding": finding and finding._asdict(),
    }


def _branch(play: Play, leaf: Node) -> Json:
    """With the event at which it leaves the scenario, and the later one at which it last leaves another."""
    fork, node = play.shared_depth(leaf), leaf
    partings: list[str] = []
    while node.parent and node.depth > fork:
        if node.depth == fork + 1 or (not partings and len(node.parent.children) > 1):
            partings.append(", ".join([f"event {node.depth}: {node.label}", *node.result]))
        node = node.parent
    return {"node": leaf.number, "length": leaf.depth, "fork": fork, "partings": partings[::-1]}
