"""The first line of a saved failure, which tells what failed."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from pathlib import Path

from rpoo._support.wording import composed

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_HEADING = re.compile(rf"//\s*A failure of (?:{_TEXT}) in ({_TEXT}), saved by rpoo".replace(" ", r"\s+"))
_RELATION = re.compile(r"//\s*It\s+is\s+a\s+source\s+of\s+the\s+relation\s+`([^`]+)`")
_MOST_CHARACTERS = 10_000


def heading_for(case: str, title: str) -> str:
    return f"A failure of {case!a} in {title!a}, saved by rpoo."


def title_in(trace: Path) -> str | None:
    """The name of the specification's file. A user's own comments may stand above the heading."""
    with suppress(SyntaxError, ValueError):
        if found := _HEADING.search(_start_of(trace)):
            return str(ast.literal_eval(found[1].replace("\xa0", " ")))
    return None


def remark_on_relation(name: str) -> str:
    return f"It is a source of the relation `{name}`, which `rpoo relate --replay` changes again."


def relation_in(trace: Path) -> str | None:
    """The one whose violation it holds."""
    found = _RELATION.search(_start_of(trace))
    return composed(found[1]) if found else None


def _start_of(trace: Path) -> str:
    with suppress(OSError, ValueError), trace.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MOST_CHARACTERS)
    return ""
