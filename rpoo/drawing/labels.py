"""The one way in which text gets into a picture: as a table in graphviz's HTML-like notation."""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

INK, GREY = "#1f2328", "#59636e"

_INDENT = "\N{NO-BREAK SPACE}" * 3
_BEFORE_JOINT = re.compile(r" (?=& )")


class Line(NamedTuple):
    """Plain text, which is wrapped if it is long."""

    text: str
    bold: bool = False
    colour: str = INK
    size: int = 11
    width: int = 48


def label(*groups: Iterable[Line], align: str = "center", padding: int = 0) -> str:
    """Groups of lines, with a rule between them. Several groups have a centred heading first."""
    cells = [text for group in groups if (text := "".join(map(_markup, group)))]
    rows = (
        f'<tr><td align="{side}" balign="{side}">{cell}</td></tr>'
        for at, cell in enumerate(cells)
        for side in ["center" if len(groups) > 1 and not at else align]
    )
    table = f'<table border="0" cellspacing="0" cellpadding="{padding}">{"<hr/>".join(rows)}</table>'
    return f"<{table}>" if cells else ""


def dots(tokens: int) -> str:
    """Black tokens, unless they are too many to count at a glance."""
    return "\N{BLACK CIRCLE}" * tokens if tokens <= 5 else ""


def _markup(line: Line) -> str:
    font = f'<font color="{line.colour}" point-size="{line.size}">'
    opening, closing = (f"{font}<b>", "</b></font>") if line.bold else (font, "</font>")
    # Graphviz expands `\N` and its like in these labels too.
    pieces = (html.escape(piece, quote=False).replace("\\", "\\\\") for piece in _wrapped(line))
    return "".join(f"{opening}{piece}{closing}<br/>" for piece in pieces)


def _wrapped(line: Line) -> list[str]:
    """A long run of actions has one on each line."""
    text = "".join(c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else ascii(c)[1:-1] for c in line.text)
    parts = _BEFORE_JOINT.split(text) if len(text) > line.width else [text]
    pieces = [piece for part in parts for piece in textwrap.wrap(part, line.width, break_on_hyphens=False)]
    return [*pieces[:1], *(_INDENT + piece for piece in pieces[1:])]
