"""The answer to an action: the tab's state, less what the page has already or does not show."""

from __future__ import annotations

from typing import NamedTuple

import msgspec

from rpoo._support.errors import RpooError
from rpoo.studio import scenes
from rpoo.studio.keeping import perform
from rpoo.studio.panels import generating, merging, playing, purpose, running, testing
from rpoo.studio.project import Json, WouldOverwriteError
from rpoo.studio.tab import Tab

PANELS = {
    "play": playing.view,
    "purpose": purpose.view,
    "tests": generating.view,
    "hand": testing.view,
    "merge": merging.view,
    "run": running.view,
}


class Page(NamedTuple):
    """What a page shows, and the edition and the last event that it knows of."""

    panel: str = "play"
    edition: int = 0
    node: int = 0
    model: int = 0
    """The project's key."""
    entries: int = 0
    """How much of the journal it has."""


def answer(tab: Tab, name: str, arguments: Json, page: Page) -> Json:
    with tab.lock:
        tab.notice = tab.command = ""
        tab.shown_edition = page.edition
        failure: Json = {}
        try:
            perform(tab, name, arguments)
        except RpooError as error:
            failure = {
                "error": tab.project.without_scratch(str(error)),
                "exists": isinstance(error, WouldOverwriteError),
            }
        view = _view(tab, page) | {"entries": msgspec.to_builtins(tab.journal[page.entries :])}
        return view | {"notice": tab.notice, "command": tab.command} | failure


def _view(tab: Tab, page: Page) -> Json:
    model = tab.edition.model
    view: Json = {"edition": tab.edition.number, "file": tab.project.path.name, "fault": tab.edition.error}
    if model is None:
        return view
    view |= {"working": bool(tab.unfinished), "unsaved": bool(tab.hand and tab.hand.is_unsaved)}
    view |= {"warnings": list(map(str, model.warnings)), "scenario": _scenario(tab, page)}
    return view | {page.panel: PANELS[page.panel](tab)}


def _scenario(tab: Tab, page: Page) -> Json:
    """Only the rows that are new to the page, so that a step costs the same however many went before."""
    play = tab.play
    known = play.nodes.get(page.node) if page.edition == tab.edition.number else None
    kept = play.shared_depth(known) if known else 0
    return {
        "node": play.here.number,
        "kept": kept,
        "rows": [row for node in play.path[kept + 1 :] for row in scenes.rows(play, node)],
        "length": play.here.depth,
    }
