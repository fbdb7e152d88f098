"""All that one tab of the browser has done. The actions on it are in `panels`."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from rpoo._support.errors import InputError
from rpoo.studio.by_hand import HandTest
from rpoo.studio.checklist import Checklist
from rpoo.studio.draft import Draft
from rpoo.studio.journal import Acted, Ended, Entry
from rpoo.studio.play import Play
from rpoo.studio.products import Product
from rpoo.studio.project import Edition, Input, Json, Project

Action = TypeVar("Action", bound=Callable[..., None])
Kind = TypeVar("Kind", bound=Product)

ACTIONS: dict[str, Callable[..., None]] = {}


def action(function: Action) -> Action:
    """Lets the page call it by its name, on its tab. It is replayed after a restart: see `journal`."""
    ACTIONS[function.__name__] = function
    return function


class Tab:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.lock = threading.Lock()
        self.last_pulse = 0.0
        self.journal: list[Entry] = []
        self.replayed: Acted | None = None
        """The action that is being done again, after a restart."""
        self.chance = random.Random()
        self.edition = Edition()
        self.shown_edition = 0
        """The number of the one that the page shows, if it shows any."""
        self.objects_only = False
        self.skipping = False
        self.opened = ""
        self.draft = Draft()
        self.purpose_file = project.beside(f"{project.path.stem}.purpose")
        self.products: dict[str, Product] = {}
        self.attempts: dict[str, Product] = {}
        """Those that have no result, or none yet. The earlier product stays meanwhile."""
        self.recordings: dict[str, Input] = {}
        self.hand: HandTest | None = None
        self.hand_edition = Edition()
        self.checklist = Checklist()
        self.notice = self.command = ""
        """What the last action has to say, and the command that does the same."""
        self._plays: dict[bool, Play] = {}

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

    def follow(self, edition: Edition) -> None:
        if edition.entry.sources == self.edition.entry.sources:
            edition = edition._replace(model=self.edition.model)
        self.edition = edition
        if edition.model:
            _ = self.play  # Now, so that nothing depends on which views were asked for.

    @property
    def unfinished(self) -> list[Product]:
        return [product for product in list(self.attempts.values()) if not product.ended]

    def product(self, kind: type[Kind]) -> Kind | None:
        found = self.products.get(kind.name)
        return found if isinstance(found, kind) else None

    def current(self, kind: type[Kind]) -> Kind | None:
        """The product, unless the model has changed since by more than comments and layout."""
        found = self.product(kind)
        return found if found and found.meaning == self.edition.meaning else None

    def view_of(self, kind: type[Product], contents: Sequence[bytes]) -> Json | None:
        """The last attempt, with the `earlier` product while it has no result of its own."""
        attempt, product = self.attempts.get(kind.name), self.products.get(kind.name)
        shown = product.view(self.edition, contents) if product else None
        return attempt.view(self.edition, contents) | {"earlier": shown} if attempt else shown

    def make(self, kind: type[Product], words: Sequence[str], inputs: Sequence[Input]) -> None:
        if self.unfinished:
            raise InputError("wait for the work in progress, or cancel it")
        if self.edition.error:
            raise InputError("the model has errors; mend them first")
        _discard(self.attempts, kind.name)
        product = kind(self.project, self.edition, words, inputs)
        if not self.replayed:
            product.start()
        self.attempts[kind.name] = product

    def end(self, entry: Ended) -> None:
        product = self.attempts[entry.product]
        product.ended = entry
        if product.has_result:
            _discard(self.products, product.name)
            self.products[product.name] = self.attempts.pop(product.name)

    def save(
        self, name: str, suffixes: Sequence[str], overwrite: bool, write: Callable[[Path], None]
    ) -> Input:
        """Has `write` make a file beneath the model's folder. A replay leaves the user's files alone."""
        if self.replayed:
            if self.replayed.failed:
                raise InputError("it was not saved")
            path = self.project.named(name, suffixes)
            with self.project.scratch({}) as folder:
                write(folder / path.name)
                return Input(path, (folder / path.name).read_bytes())
        if self.shown_edition not in (0, self.edition.number):
            raise InputError("the model has just changed; look at what the page shows now, and save again")
        write(path := self.project.destination(name, suffixes, overwrite))
        self.notice = f"Saved {path}."
        return Input(path, path.read_bytes())

    def close(self) -> None:
        for products in (self.attempts, self.products):
            for name in list(products):
                _discard(products, name)


def _discard(products: dict[str, Product], name: str) -> None:
    if product := products.pop(name, None):
        product.discard()


@action
def look(tab: Tab) -> None:
    """Changes nothing: every action is answered with the view."""


@action
def cancel(tab: Tab) -> None:
    for product in tab.unfinished:
        product.cancel()
