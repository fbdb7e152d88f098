"""The Generate panel."""

from __future__ import annotations

import re

from rpoo._support.errors import InputError
from rpoo.studio.cases import Cases
from rpoo.studio.graph import GeneratedGraph
from rpoo.studio.project import Input, Json
from rpoo.studio.tab import Tab, action

_SELECTIONS = {
    "tours": [],
    "first": ["--first"],
    **{name: ["--cover", name] for name in ("edges", "states", "transitions", "messages", "transfers")},
    **{name: ["--strategy", name] for name in ("shortest", "random", "dissimilar")},
}
_AT_A_LINE = re.compile(r"^[^\n`]*\.purpose:(\d+)(?::\d+)?: ", re.MULTILINE)


@action
def generate(tab: Tab) -> None:
    tab.make(GeneratedGraph, ["generate"], _purpose(tab, needed_by="a test graph"))


@action
def select(tab: Tab, way: str, paths: int) -> None:
    if way not in _SELECTIONS:
        raise InputError(f"cases are not selected by `{way}`")
    counted = ["--cases", str(paths)] if way in ("random", "dissimilar") else []
    if counted and paths < 1:
        raise InputError("ask for at least one path")
    purpose = _purpose(tab, needed_by="the first case" * (way == "first"))
    tab.make(Cases, ["suite", *_SELECTIONS[way], *counted, *["--purpose"] * len(purpose)], purpose)


@action
def browse(tab: Tab, state: int) -> None:
    _graph(tab).go_to(state)


@action
def browse_back(tab: Tab, steps: int) -> None:
    _graph(tab).go_back(steps)


def view(tab: Tab) -> Json:
    draft = tab.draft.view(tab.play)
    now = [draft["text"].encode()] * bool(draft["text"])
    jobs = {kind.name: tab.view_of(kind, now) for kind in (GeneratedGraph, Cases)}
    return {
        "purpose": draft["text"],
        "problem": draft["problem"],
        "notes": _explanation(tab, draft["text"]),
    } | jobs


def _explanation(tab: Tab, text: str) -> dict[int, str]:
    """Why this purpose has given no test, by its lines."""
    for attempt in tab.attempts.values():
        is_current = attempt.is_made_from(tab.edition, [text.encode()])
        if is_current and (parts := _AT_A_LINE.split(attempt.remarks)[1:]):
            notes: dict[int, str] = {}
            for line, note in zip(map(int, parts[::2]), parts[1::2], strict=True):
                notes[line] = notes.get(line, "") + note
            if (goal := text.count("\n") + 1 - len(tab.draft.goal)) in notes:
                notes[goal] += "\n" * (not notes[goal].endswith("\n")) + tab.draft.goal_remark(tab.play)
            return notes
    return {}


def _purpose(tab: Tab, needed_by: str) -> list[Input]:
    if tab.draft.text(tab.play):
        path = tab.purpose_file.with_suffix(tab.draft.suffix)
        return [Input(path, tab.draft.checked_text(tab.play).encode(), uploaded=bool(tab.draft.opened))]
    if needed_by:
        raise InputError(f"{needed_by} needs a purpose; tick some events under Purpose")
    return []


def _graph(tab: Tab) -> GeneratedGraph:
    if not (graph := tab.product(GeneratedGraph)):
        raise InputError("generate a test graph first")
    return graph
