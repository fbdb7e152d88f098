"""The first line of a saved failure, which tells what failed."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from pathlib import Path

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_HEADING = re.compile(rf"//\s*A failure of (?:{_TEXT}) in ({_TEXT}), saved by rpoo".replace(" ", r"\s+"))
_MOST_CHARACTERS = 10_000


def heading_for(case: str, title: str) -> str:
    return f"A failure of {case!a} in {title!a}, saved by rpoo."


def title_in(trace: Path) -> str | None:
    """The name of the specification's file. A user's own comments may stand above the heading."""
    with (
        suppress(OSError, SyntaxError, ValueError),
        trace.open(encoding="utf-8-sig", errors="replace") as file,
    ):
        if found := _HEADING.search(file.read(_MOST_CHARACTERS)):
            return str(ast.literal_eval(found[1].replace("\xa0", " ")))
    return None
