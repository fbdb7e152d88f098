"""The Merge panel."""

from __future__ import annotations

from itertools import count

from rpoo._support.errors import InputError
from rpoo.execution.logs.recordings import SUFFIXES
from rpoo.studio.merger import Merger
from rpoo.studio.project import Input, Json, uploaded
from rpoo.studio.tab import Tab, action


@action
def add_recording(tab: Tab, name: str, content: bytes) -> None:
    """Two people may well give their files the same name, so an upload never takes another's place."""
    if uploaded(name).suffix.lower() not in SUFFIXES:
        raise InputError(f"{name} is no recording: its name must end in {' or '.join(SUFFIXES)}")
    titles = (f"{name} (upload{f' {number}' * (number > 1)})" for number in count(1))
    title = next(title for title in titles if title not in tab.recordings)
    tab.recordings[title] = Input(uploaded(name), content, uploaded=True, title=title)


@action
def remove_recording(tab: Tab, name: str) -> None:
    tab.recordings.pop(name, None)


@action
def clear_recordings(tab: Tab) -> None:
    tab.recordings.clear()


@action
def merge(tab: Tab, cover: str) -> None:
    if not tab.recordings:
        raise InputError("add some recordings first")
    tab.make(Merger, ["merge", "--json", "--cover", cover], list(tab.recordings.values()))


def keep(tab: Tab, saved: Input) -> None:
    """It takes the place of the recording whose file it has replaced."""
    title = tab.project.name_of(saved.path)
    tab.recordings[title] = saved._replace(title=title)


def view(tab: Tab) -> Json:
    now = [each.content for each in tab.recordings.values()]
    return {"files": list(tab.recordings), "merged": tab.view_of(Merger, now)}
