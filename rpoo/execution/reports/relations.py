"""What reports say of metamorphic relations."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from rpoo._support.wording import counted, printable
from rpoo.execution.reports.findings import WIDTH
from rpoo.execution.results import Applied, Compared, Outcome
from rpoo.messages.message import LOCK

_COLUMN = 56
_FIRST_ROWS = 5


def applied_lines(relations: Sequence[Applied]) -> list[str]:
    return [
        f"{printable(name, WIDTH)}: {counted(compared, 'follow-up')} compared"
        + f", {refused:,} not legal" * bool(refused)
        for name, compared, refused in relations
    ]


def side_by_side(compared: Compared, second: Outcome, most_rows: int) -> list[str]:
    """A `|` marks where the two runs differ."""
    rows = list(_aligned(_steps(compared.first), _steps(second)))
    if len(rows) > most_rows:
        start = next((at for at, (left, right) in enumerate(rows) if left != right), 0)
        start = max(0, min(start - _FIRST_ROWS, len(rows) - most_rows))
        before, after = (f"... {counted(n, 'step')}" for n in (start, len(rows) - start - most_rows))
        shown = rows[start : start + most_rows]
        rows = [(before, before)] * bool(start) + shown + [(after, after)] * (start + most_rows < len(rows))
    width = min(_COLUMN, max(len(left) for left, _ in [compared.titles, *rows]))
    lines = [f"  {compared.titles[0]:{width}}     {compared.titles[1]}"]
    for left, right in rows:
        cells = (textwrap.wrap(each, _COLUMN, subsequent_indent=" " * 6) for each in (left, right))
        mark = " " if left == right else "|"
        lines += [f"  {a:{width}}  {mark}  {b}".rstrip() for a, b in zip_longest(*cells, fillvalue="")]
    margin = max((len(name) for name, _ in compared.values), default=0)
    return lines + [
        f"{printable(name):{margin}} = {printable(value, WIDTH)}" for name, value in compared.values
    ]


def _steps(run: Outcome) -> list[str]:
    return [
        f"{'sent' if is_input else 'came'}  {printable(label, WIDTH)}"
        for label, is_input in run.trace
        if label != LOCK
    ]


def _aligned(left: list[str], right: list[str]) -> Iterator[tuple[str, str]]:
    if len(left) == len(right):
        yield from zip(left, right, strict=True)
        return
    for _, a, b, c, d in SequenceMatcher(None, left, right).get_opcodes():
        yield from zip_longest(left[a:b], right[c:d], fillvalue="")
