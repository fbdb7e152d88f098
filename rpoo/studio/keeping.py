"""How a tab changes: by the entries of its journal, as they happen or once more after a restart."""

from __future__ import annotations

import inspect
import random
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_type_hints

import msgspec

from rpoo._support.errors import RpooError
from rpoo.studio.journal import Acted, Edited, Entry
from rpoo.studio.project import Edition, Json
from rpoo.studio.tab import ACTIONS, Tab


def typed(function: Callable[..., Any], given: Mapping[str, object], *first: object) -> Json:
    """Arguments of the types that a function declares. Bytes travel in base 64."""
    inspect.signature(function).bind(*first, **given)
    types = get_type_hints(function)
    return {name: msgspec.convert(value, types[name]) for name, value in given.items()}


def perform(tab: Tab, name: str, arguments: Json) -> None:
    """An action that fails is noted too, since it may have got half way."""
    if (edition := tab.project.edition()).number != tab.edition.number:
        tab.journal.append(edition.entry)
        tab.follow(edition)
    _note_ended_jobs(tab)
    if name == "look":
        return
    tab.journal.append(entry := Acted(name, arguments, random.getrandbits(32), failed=True))
    tab.chance.seed(entry.seed)
    ACTIONS[name](tab, **arguments)
    entry.failed = False
    _note_ended_jobs(tab)


def restore(tab: Tab, journal: Iterable[Entry]) -> bool:
    """Tells whether all came out as it did the first time."""
    tab.journal = list(journal)
    outcomes = [_replay(tab, entry) for entry in tab.journal]
    tab.replayed = None
    return all(outcomes)


def _note_ended_jobs(tab: Tab) -> None:
    for product in tab.unfinished:
        if not (product.job and product.job.running):
            tab.journal.append(entry := product.ending())
            tab.end(entry)


def _replay(tab: Tab, entry: Entry) -> bool:
    try:
        if isinstance(entry, Acted):
            tab.replayed, action = entry, ACTIONS[entry.action]
            tab.chance.seed(entry.seed)
            action(tab, **typed(action, entry.arguments, tab))
            return not entry.failed
        if isinstance(entry, Edited):
            tab.follow(Edition.restored(entry))
            return True
        tab.attempts[entry.product].unpack(entry.files or {})
        tab.end(entry)
        return entry.files is not None
    except RpooError:
        return isinstance(entry, Acted) and entry.failed
    except (KeyError, TypeError, msgspec.ValidationError):  # Another version of rpoo wrote it.
        return False
