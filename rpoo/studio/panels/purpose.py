"""The Purpose panel."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from rpoo._support.errors import InputError
from rpoo.purposes.recording import Pick, picked_events
from rpoo.studio.draft import Draft
from rpoo.studio.play import Node, Play
from rpoo.studio.project import Json, uploaded
from rpoo.studio.tab import Tab, action

_SUFFIXES = (".purpose", ".aut")


@action
def tick(tab: Tab, node: int, at: int, on: bool, arguments: bool = False, objects: bool = False) -> None:
    event = tab.play.node(node, at)
    if on and event.label.is_wait:
        raise InputError("a purpose lets any time pass between its steps; tick the `due` event instead")
    if on and tab.objects_only and not _shows_on_any_net(tab.play, event, at):
        tab.notice = (
            "A net may take this message at once, and then no event shows its receive. Tick its send."
        )
        return
    picks = event.picks
    picks.pop(at, None)
    if on:
        picks[at] = Pick(arguments, objects)


def _shows_on_any_net(play: Play, event: Node, at: int) -> bool:
    events = [
        [(each, Pick() if (node, n) == (event, at) else None) for n, each in enumerate(node.label.actions)]
        for node in play.path[1:]
    ]
    return bool(picked_events(play.model, events, objects_only=True))


@action
def avoid_action(tab: Tab, node: int, at: int) -> None:
    event = tab.play.node(node, at)
    avoid(tab, str(event.picks.get(at, Pick()).pattern(event.label.actions[at])))
    event.picks.pop(at, None)


@action
def avoid(tab: Tab, text: str) -> None:
    tab.draft.avoid(tab.play, text)
    tab.notice = f"The purpose avoids {text}"


@action
def keep_same_objects(tab: Tab, on: bool) -> None:
    tab.draft.same_objects = on


@action
def aim(tab: Tab) -> None:
    tab.draft.aim_at_present(tab.play)


@action
def drop(tab: Tab, text: str) -> None:
    tab.draft.drop(text)


@action
def clear_purpose(tab: Tab) -> None:
    tab.draft = Draft()
    for node in tab.play.nodes.values():
        node.picks.clear()


@action
def save_purpose(tab: Tab, name: str, overwrite: bool = False) -> None:
    saved = tab.save(name, _SUFFIXES, overwrite, partial(tab.draft.save, tab.play))
    if saved.path.suffix.lower() == tab.draft.suffix:
        tab.purpose_file = saved.path
    for product in (*tab.products.values(), *tab.attempts.values()):
        product.rename(saved)
    tab.command = tab.project.command("generate", saved.path)


@action
def open_purpose(tab: Tab, name: str, content: bytes) -> None:
    if uploaded(name).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{name} is no purpose: its name must end in {' or '.join(_SUFFIXES)}")
    with tab.project.scratch({Path(name): content}) as folder:
        draft = Draft.read(tab.play, folder / name)
    clear_purpose(tab)
    tab.draft, tab.purpose_file = draft, tab.project.beside(name)


def view(tab: Tab) -> Json:
    picks = {f"{node.number}:{at}": pick for node in tab.play.path for at, pick in node.picks.items()}
    file = tab.project.name_of(tab.purpose_file)
    return tab.draft.view(tab.play) | {"picks": picks, "file": file, "sameObjects": tab.draft.same_objects}
