"""Turns a parse tree into a row of words, each with the rules for the space before it.

The rules look at the tree's shape, so most new syntax needs none. A *block* is a pair of braces that
follows a heading, and a *statement* is a child of a block or of the root.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from lark import Token

from rpoo.editor.formatting_trees import Node

INDENT = 2

_OPENERS, _CLOSERS = {"(", "[", "{"}, {")", "]", "}"}
_JOINERS = {".", "!", "?", ".."}
_CALLED = {"NAME", "CREATED", "STRING", "INTEGER", "STR", "SELF", "RPAR", "RSQB", "RBRACE"}
"""The words to which an opening bracket clings."""
_LABELS = {"pending", "message", "own", "new", "unlink", "due"}
"""The rules in which a colon follows who acts, as in `a:b.m()`."""


@dataclass
class Piece:
    text: str
    kind: str
    between: list[str]
    """The comment, or nothing, on each line from the previous word's to its own."""
    gap: str
    """What stands before it, unless it starts a line."""
    anchor: int | None = None
    shift: int = 0
    """If it starts a line, it is indented by this much more than the line of the piece `anchor`."""
    must_break: bool = False
    last: int | None = None
    """If set, it starts a line unless all up to that piece fits on this one."""
    is_statement: bool = False
    is_closer: bool = False
    block: list[int] = field(default_factory=list)
    """For a block's `{`, the pieces that start a line unless the block fits on one. The last is its `}`."""
    aligned: bool = False


def pieces_of(tree: Node, text: str) -> list[Piece]:
    """The last has no text, and holds the comments at the end."""
    row = _Row(text)
    for statement in tree.children:
        start = len(row.pieces)
        row.add_statement(statement, tree, None)
        row.pieces[start].must_break = True
    row.add_word(Token("END", "", len(text)), tree, None).must_break = True
    return row.pieces


class _Row:
    def __init__(self, text: str) -> None:
        self.pieces: list[Piece] = []
        self._text, self._read = text, 0
        self._clings = False
        """Whether the last word wants no space after it."""

    def add_statement(self, part: Node | Token, parent: Node, heading: int | None) -> None:
        start = len(self.pieces)
        if isinstance(part, Token):
            self.add_word(part, parent, start)
        else:
            self._add_node(part, start)
        first = self.pieces[start]
        first.anchor, first.shift, first.is_statement = heading, INDENT, True
        first.last = len(self.pieces) - 1
        if parent.data == "transition":
            self._allow_wrapping(start)

    def _add_node(self, node: Node, anchor: int) -> None:
        anchors = [anchor]
        children = iter(node.children)
        for child in children:
            if not isinstance(child, Token):
                self._add_node(child, anchors[-1])
            elif child == "{" and child is not node.children[0]:
                self._add_block(child, children, node, anchors[-1])
            elif child in _CLOSERS:
                self.add_word(child, node, anchors.pop())
            else:
                self.add_word(child, node, anchors[-1])
                if child in _OPENERS:
                    anchors.append(len(self.pieces) - 1)

    def _add_block(self, brace: Token, rest: Iterator[Node | Token], node: Node, heading: int) -> None:
        opener = self.add_word(brace, node, heading)
        opener.gap, opener.shift, opener.aligned = " ", 0, node.data == "transition"
        if not any(opener.between):
            opener.between = [""]
        self.pieces[heading].must_break = True
        for child in _without_body(rest):
            start = len(self.pieces)
            if isinstance(child, Token) and child == "}":
                self.add_word(child, node, heading).gap = " "
                opener.block.append(start)
                return
            if isinstance(child, Token) and child == ",":
                self.add_word(child, node, heading)
                continue
            self.add_statement(child, node, heading)
            is_first, is_listed = not opener.block, self.pieces[start - 1].text == ","
            self.pieces[start].gap = " " if is_first or is_listed else "  "
            if is_first or not (is_listed or node.data == "transition"):
                opener.block.append(start)

    def add_word(self, word: Token, parent: Node, anchor: int | None) -> Piece:
        start = word.start_pos or 0
        between = [line.strip() for line in self._text[self._read : start].split("\n")]
        self._read = start + len(word)
        piece = Piece(str(word), word.type, between, "" if self._is_tight(word, parent) else " ", anchor)
        piece.is_closer = word in _CLOSERS
        piece.shift = 0 if piece.is_closer else 1 if word == "&" else INDENT  # `&` lines up under `do`.
        self._clings = (
            word in _OPENERS | _JOINERS
            or (word == "-" and (word is parent.children[0] or parent.data == "unlink"))
            or (word == ":" and parent.data in _LABELS)
        )
        self.pieces.append(piece)
        return piece

    def _is_tight(self, word: Token, parent: Node) -> bool:
        if self._clings or word in _CLOSERS | _JOINERS | {",", ":"} or not self.pieces:
            return True
        before = self.pieces[-1]
        is_called = before.kind in _CALLED or (before.text == "*" and parent.data == "arguments")
        return is_called and word in ("(", "[")

    def _allow_wrapping(self, start: int) -> None:
        """A clause that is too long for a line is cut after a comma, or before an `&`."""
        last = len(self.pieces) - 1
        for position in range(last, start, -1):
            before, piece = self.pieces[position - 1 : position + 1]
            if (piece.text == "&" or before.text == ",") and piece.anchor == start:
                piece.last, last = last, position - 1


def _without_body(children: Iterator[Node | Token]) -> Iterator[Node | Token]:
    """A purpose has a rule of its own for what stands in a block."""
    for child in children:
        yield from child.children if not isinstance(child, Token) and child.data == "body" else [child]
