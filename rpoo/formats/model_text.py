"""What it takes to write a model from another tool's names, which must stay names and comments."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

from rpoo._support.errors import InputError, Span, blanked
from rpoo._support.files import FilePath, check_destination
from rpoo._support.wording import composed
from rpoo.language.limits import MAX_MODEL_BYTES

_NAME_LENGTH = 60
_WIDTH = 100


@functools.cache
def keywords() -> frozenset[str]:
    grammar = files("rpoo.language.syntax").joinpath("grammar.lark").read_text(encoding="utf-8")
    return frozenset(re.findall(r'"([a-z_]+)"', grammar))


class UniqueNames:
    """Gives each name as it is, and a repeated one with a number: `t`, `t_2`."""

    def __init__(self, wanted: list[str], reserved: frozenset[str] = frozenset()) -> None:
        self._avoided = {*wanted, *reserved}
        self._given = set(reserved)
        self._numbers: Counter[str] = Counter()

    def give(self, wanted: str) -> str:
        name = wanted
        while name in self._given or (name != wanted and name in self._avoided):
            self._numbers[wanted] += 1
            name = f"{wanted}_{self._numbers[wanted] + 1}"
        self._given.add(name)
        return name


def legal_names(originals: Sequence[str], prefix: str) -> dict[str, str]:
    """A different name for each. A legal one stays, and one that starts with no letter gets `prefix`."""
    wanted = {original: legal_name(original, prefix) for original in originals}
    names = UniqueNames(list(wanted.values()))
    return {old: names.give(wanted[old]) for old in sorted(wanted, key=lambda old: wanted[old] != old)}


def legal_name(original: str, prefix: str) -> str:
    text = composed(original)[:_NAME_LENGTH]
    name = "_".join("".join(c if f"a{c}".isidentifier() else " " for c in text).split())
    if not (name[:1].isalpha() and name.isidentifier()):
        name = composed(f"{prefix}_{name}" if name else prefix)
    return f"{name}_" if name in keywords() else name


def class_name(original: str) -> str:
    return legal_name(original[:1].upper() + original[1:], "Net")


def comment(*remarks: str) -> str:
    """The end of a line. Nothing in it can start another."""
    text = blanked("; ".join(filter(None, remarks)))
    return f"  // {text}" if text else ""


def transition_lines(name: str, clauses: Iterable[tuple[str, Sequence[str]]], remark: str) -> list[str]:
    """Each clause is a keyword and its parts, and is left out if it has none."""
    written = [
        f"{keyword} {(' and ' if keyword == 'when' else ', ').join(parts)}"
        for keyword, parts in clauses
        if parts
    ]
    line = f"  transition {name} {{ {'  '.join(written)} }}"
    if len(line) <= _WIDTH:
        return [line + remark]
    return [f"  transition {name} {{{remark}", *(f"    {clause}" for clause in written), "  }"]


def model_text(name: str, places: list[str], transitions: list[str], origin: Span) -> str:
    """One class, and its one object `net`."""
    cls = class_name(name)
    head = f"class {cls} {{{comment(name * (cls != name))}"
    text = "\n".join([head, *places, "", *transitions, "}", "", f"system {{ net = {cls}() }}", ""])
    check_size(len(text.encode()), origin)
    return text


def check_size(size: int, origin: Span) -> None:
    if size > MAX_MODEL_BYTES:
        raise InputError(f"as a model, this net passes the limit of {MAX_MODEL_BYTES / 2**20:g} MB", origin)


def check_new_model(path: FilePath) -> None:
    """A converted model is there to be built on, so it never replaces one."""
    if Path(path).suffix.lower() != ".rpoo":
        raise InputError("the name of a model must end in .rpoo", Span(str(path)))
    check_destination(path, new_model=True)
