"""Reading a purpose from a file of either kind."""

from __future__ import annotations

from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, TextFile, kept
from rpoo.language.model import Model
from rpoo.purposes.purpose import Purpose


def read_purpose(path: FilePath, model: Model | None = None) -> Purpose:
    """A `.purpose` file, or else an `.aut` one. `model` is None if it is for a transition system."""
    suffix = Path(path).suffix.lower()
    if suffix == ".scenario":
        raise InputError("this is a scenario; `rpoo purpose` makes a purpose of it", Span(str(path)))
    purpose: Purpose
    if suffix != ".purpose":
        # Its reader loads numba, which a `.purpose` file has no need of.
        from rpoo.purposes.automaton import read_automaton

        purpose = read_automaton(file := kept(path))
    else:
        # An `.aut` purpose on an `.aut` specification has no need of a parser.
        from rpoo.purposes.assignments import purpose_of
        from rpoo.purposes.building import read_steps
        from rpoo.purposes.syntax import MAX_BYTES, Source
        from rpoo.purposes.vocabulary import Vocabulary

        file = kept(path, MAX_BYTES)
        steps, text = read_steps(Source(file.name, file.text), Vocabulary(model) if model else None)
        purpose = purpose_of(steps, creates=bool(model and model.creates))
        file = file if text is None else TextFile(file.name, text)
    purpose.source = file
    return purpose
