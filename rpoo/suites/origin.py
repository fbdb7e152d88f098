"""How a suite was made, and whether its model has changed since. Nothing here loads numba."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, TextFile, read_text
from rpoo._support.progress import held_back
from rpoo._support.wording import printable
from rpoo.language.source import REPEATED
from rpoo.language.syntax.tokens import spelling
from rpoo.specification.sources import Sources
from rpoo.suites.suite import Suite

Role = Literal["specification", "purpose", "io", "hide", "rename"]
_Positive = Annotated[int, Meta(ge=1)]


class Origin(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The files that a suite was made from, and the options that its other parts do not tell."""

    files: dict[Role, Annotated[str, Meta(pattern="^[^\x00\ud800-\udfff]+\\Z")]] = {}
    """From the folder of the suite's file. Absolute while it has none."""
    cover: str | None = None
    extra_states: Annotated[int, Meta(ge=0)] | None = None
    strategy: Literal["shortest", "random", "dissimilar"] | None = None
    cases: _Positive | None = None
    seed: int = 0
    first: bool = False
    uioco: bool = False
    minimise: bool = False
    max_steps: _Positive | None = None
    budget: _Positive | None = None
    tick_ms: _Positive | None = None
    silent: tuple[str, ...] = ()


def made_from(suite: Suite, origin: Origin, files: Mapping[str, FilePath]) -> Suite:
    """`files` are by their roles."""
    paths = {role: str(Path(file).absolute()) for role, file in files.items()}
    return replace(suite, origin=structs.replace(origin, files=paths))


def moved(suite: Suite, source: FilePath | None, target: FilePath) -> Suite:
    """The suite of the file `source`, for writing to `target`."""
    if suite.origin is None:
        return suite
    files = {}
    for role, name in suite.origin.files.items():
        path = os.path.realpath(_folder(source) / name)
        with suppress(ValueError):  # No way leads to another drive, and some names are no text.
            files[role] = Path(os.path.relpath(path, _folder(target))).as_posix().encode().decode()
    return replace(suite, origin=structs.replace(suite.origin, files=files))


def _folder(file: FilePath | None) -> Path:
    return Path(os.path.realpath(file)).parent if file else Path.cwd()


def found(suite: Suite, file: FilePath | None, role: Role, name: str) -> Path | None:
    """Where it was when the suite was made, or else by its `name` beside the suite, or in this folder."""
    known = suite.origin.files.get(role) if suite.origin else None
    places = [_folder(file) / each for each in (known, name) if each] + [Path(name)] * (not known)
    path = next(map(Path, filter(os.path.isfile, map(os.path.normpath, places))), None)
    return path.relative_to(Path.cwd()) if path and path.is_relative_to(Path.cwd()) else path


def staleness(suite: Suite, file: FilePath | None, *, require_current: bool = False) -> str | None:
    """What to warn of, if the model is found and has changed. With `require_current` it raises instead."""
    sources, name = suite.sources, printable(suite.specification, 200)
    model = found(suite, file, "specification", suite.specification) if sources else None
    if sources and model:
        if not (changed := _first_changed(sources, model)):
            return None
        advice = f"run `rpoo suite --update {printable(file)}`" if file else "update it"
        problem = f"{printable(changed)} has changed since this suite was made; {advice}"
    elif not require_current:
        return None
    elif sources:
        problem = f"cannot tell whether this suite is current, since {name} is not found"
    else:
        problem = f"cannot tell whether this suite is current, since it does not hold the text of {name}"
    if require_current:
        raise InputError(problem, Span(str(file)) if file else None)
    return problem


def _first_changed(sources: Sources, model: Path) -> str | None:
    meaning = _net if sources.is_net else _words
    for name, text in replace(sources.main, path=str(model)).texts.items():
        with suppress(InputError):  # What cannot be read any more has changed.
            if text == REPEATED or meaning(name) == meaning(TextFile(name, text)):
                continue
        return name
    return None


def _words(file: FilePath) -> object:
    return spelling(read_text(file))


def _net(file: FilePath) -> object:
    from rpoo.formats.pnml.net import SymmetricNet
    from rpoo.formats.pnml.reader import read_pnml

    with held_back():
        net = read_pnml(file)
    if isinstance(net, SymmetricNet):
        return spelling(net.text), net.labels, {name: t.label for name, t in net.model.transitions.items()}
    places = [replace(each, span=Span("")) for each in net.places.values()]
    return places, [replace(each, span=Span("")) for each in net.transitions]
