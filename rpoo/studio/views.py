"""The answer to an action: the tab's state, less what the page has already or does not show."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from rpoo._errors import RpooError
from rpoo.language.model import Create
from rpoo.studio import scenes
from rpoo.studio.products import Product
from rpoo.studio.project import Json, WouldOverwriteError
from rpoo.studio.tab import ACTIONS, Tab

_LISTED_BRANCHES = 50


class Page(NamedTuple):
    """What a page shows, and the edition and the last event that it knows of."""

    panel: str = "play"
    edition: int = 0
    node: int = 0


def answer(tab: Tab, name: str, arguments: Mapping[str, object], page: Page) -> Json:
    with tab.lock:
        tab.edition, tab.notice, tab.command = tab.project.edition(), "", ""
        failure: Json = {}
        try:
            ACTIONS[name](tab, **arguments)
        except RpooError as error:
            failure = {
                "error": _as_uploaded(tab, str(error)),
                "exists": isinstance(error, WouldOverwriteError),
            }
        return _view(tab, page) | {"notice": tab.notice, "command": tab.command} | failure


def _view(tab: Tab, page: Page) -> Json:
    model = tab.edition.model
    view: Json = {"edition": tab.edition.number, "file": tab.project.path.name, "fault": tab.edition.error}
    if model is None:
        return view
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
        "finding": _as_uploaded(tab, play.here.finding),
        "forbidden": play.here.forbidden,
    }


def _play(tab: Tab) -> Json:
    play = tab.play
    model, now = play.run.model, play.configuration
    try:
        moves, problem = play.run.moves(), ""
    except RpooError as error:
        moves, problem = [], str(error)
    opened = next((ref for ref in now.objects if ref.name == tab.opened and not problem), None)
    actions = (a for cls in model.classes.values() for each in cls.transitions for a in each.actions)
    return {
        "objectsOnly": tab.objects_only,
        "skipping": tab.skipping,
        "problem": problem,
        "creates": tab.objects_only or any(isinstance(action, Create) for action in actions),
        "initial": scenes.objects(model, play.initial, play.initial),
        "objects": scenes.objects(model, now, play.previous),
        "alternatives": len(play.run.configurations),
        "events": scenes.events(play, moves),
        "unlisted": max(0, len(moves) - scenes.MAX_LISTED_EVENTS),
        "onward": play.here.onward is not None,
        "branches": [
            {"node": leaf.number, "length": leaf.depth, "fork": play.shared_depth(leaf)}
            for leaf in list(play.leaves.values())[-_LISTED_BRANCHES:]
            if leaf is not play.here
        ],
        "net": opened and scenes.net(play, opened, tab.edition.classes[opened.class_name], moves),
    }


def _purpose(tab: Tab) -> Json:
    picks = {f"{node.number}:{at}": pick for node in tab.play.path for at, pick in node.picks.items()}
    return tab.draft.view(tab.play) | {"picks": picks}


def _tests(tab: Tab) -> Json:
    text = tab.draft.view(tab.play)["text"]
    purpose = [text.encode()] * bool(text)
    return {
        "purpose": text,
        "unsaved": text != tab.saved_purpose,
        "graph": _product(tab, tab.graph, purpose),
        "suite": _product(tab, tab.cases, purpose),
    }


def _merge(tab: Tab) -> Json:
    merged = _product(tab, tab.merger, list(tab.recordings.values()))
    return {"files": list(map(str, tab.recordings)), "merged": merged}


def _product(tab: Tab, product: Product | None, contents: list[bytes]) -> Json | None:
    if product is None:
        return None
    return product.view() | {"stale": (product.edition, product.contents) != (tab.edition.number, contents)}


def _hand(tab: Tab) -> Json:
    cases = tab.cases.view().get("cases", []) if tab.cases else []
    return {"cases": [case["name"] for case in cases], "test": tab.hand and tab.hand.view()}


def _as_uploaded(tab: Tab, text: str) -> str:
    """Calls an uploaded file by the user's name for it."""
    return re.sub(re.escape(f"{tab.scratch}{os.sep}upload-") + r"\w+.", "", text)


PANELS = {"play": _play, "purpose": _purpose, "tests": _tests, "hand": _hand, "merge": _merge}
