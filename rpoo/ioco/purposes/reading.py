"""Reading a purpose from a file of either kind."""

from __future__ import annotations

from rpoo._files import FilePath
from rpoo.ioco.purposes.automaton import read_automaton
from rpoo.ioco.purposes.purpose import Purpose
from rpoo.language.model import Model


def read_purpose(path: FilePath, model: Model | None = None) -> Purpose:
    """`model` is the one that the purpose is for, or None for a transition system."""
    return read_automaton(path)
