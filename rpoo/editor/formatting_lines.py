"""Sets a row of pieces in lines. It keeps the author's line breaks, and adds those that are needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from rpoo.editor.formatting_pieces import INDENT, Piece

WIDTH = 120


@dataclass
class _Line:
    code: str = ""
    comment: str = ""
    brace: int = 0
    """If it is a whole transition, the column of its `{`."""


def laid_out(pieces: list[Piece]) -> str:
    lines = _lines(pieces)
    for run in _runs(lines, lambda line: line.brace > 0):
        _align_braces(run)
    for run in _runs(lines, lambda line: bool(line.code and line.comment)):
        _align_comments(run)
    text = "\n".join(line.code + line.comment for line in lines).strip("\n")
    return text and text + "\n"


def _lines(pieces: list[Piece]) -> list[_Line]:
    breaks = [piece.must_break or len(piece.between) > 1 for piece in pieces]
    # A break counts as a whole line, so that nothing with a break in it fits on one.
    widths = (
        len(p.gap + p.text) + WIDTH * (b or "\n" in p.text) for p, b in zip(pieces, breaks, strict=True)
    )
    ends = [0, *accumulate(widths)]
    lines: list[_Line] = []
    indents: list[int] = []
    leader = pieces[0]

    def fits(first: int, last: int) -> bool:
        return len(lines[-1].code) + ends[last + 1] - ends[first] <= WIDTH

    for position, piece in enumerate(pieces):
        follows_wrapped = piece.is_statement and not leader.is_statement
        if breaks[position] or follows_wrapped or (piece.last is not None and not fits(position, piece.last)):
            leader, indent = piece, 0 if piece.anchor is None else indents[piece.anchor] + piece.shift
            _add_comments(lines, piece, pieces[position - 1], indent + INDENT * piece.is_closer)
            lines.append(_Line(" " * indent + piece.text))
            indents.append(indent)
        else:
            lines[-1].code += piece.gap + piece.text
            indents.append(indents[-1])
        if piece.block and not (leader.is_statement and fits(position + 1, piece.block[-1])):
            for start in piece.block:
                breaks[start] = True
        elif piece.aligned:
            lines[-1].brace = len(lines[-1].code) - 1
    return lines


def _add_comments(lines: list[_Line], piece: Piece, before: Piece, indent: int) -> None:
    """Those before a piece that starts a line, with single blank lines among them."""
    above = piece.between
    if lines:
        lines[-1].comment, *above = above
    if piece.text and above:
        above = above[:-1]  # That is the piece's own line.
    above = [each for each, previous in zip(above, [" ", *above], strict=False) if each or previous]
    if above[:1] == [""] and before.text in ("(", "[", "{"):
        del above[0]
    if above[-1:] == [""] and (piece.is_closer or not piece.text):
        del above[-1]
    lines += (_Line(comment=each and " " * indent + each) for each in above)


def _runs(lines: list[_Line], belongs: Callable[[_Line], bool]) -> Iterator[list[_Line]]:
    return (list(run) for chosen, run in groupby(lines, belongs) if chosen)


def _align_braces(run: list[_Line]) -> None:
    column = max(line.brace for line in run)
    for line in run:
        padded = line.code[: line.brace].ljust(column) + line.code[line.brace :]
        line.code = padded if len(padded) <= WIDTH else line.code


def _align_comments(run: list[_Line]) -> None:
    column = max(len(line.code) for line in run)
    for line in run:
        padded = line.code.ljust(column)
        line.code = (padded if len(padded) + 2 + len(line.comment) <= WIDTH else line.code) + "  "
