"""Finds the words that are keywords in one position and names in all others.

Each rule applies only where no name could stand, so none of these words is reserved.
"""

from __future__ import annotations

from collections.abc import Sequence

from lark import Token

OPTIONS = {"ordered": "ORDERED", "connected": "CONNECTED"}
"""What may follow a class's heading, each with its terminal."""

CHANGES = ("paraphrase", "substitute", "delete", "add", "scale", "permute", "reverse")
_AFTER_OPERANDS = ("on", *CHANGES, "compare", "expect", "with", "to", "before", "after", "by", "as", "within")
IN_RELATIONS = {f"R_{each.upper()}": each for each in (*_AFTER_OPERANDS, "from", "in", "any", "order")}
"""The terminals of a relation's own words."""

_ENDS_TYPE = {"NAME", "INTEGER", "INT", "BOOL", "STR", "OBJECT", "RPAR", "RSQB", "RBRACE"}
_ENDS_OPERAND = {*_ENDS_TYPE, "STRING", "TRUE", "FALSE", "SELF", "UNDERSCORE"}


class Context:
    """Is told of each word once it is the last of `words`, and changes the types of the last few."""

    def __init__(self) -> None:
        self._brackets: list[str] = []
        self._open_choice: int | None = None
        """In the type of a `choose x: T`, how many brackets were open at its start."""
        self._arcs: tuple[str, int] = ("", 0)
        """The latest `take`, `read` or `put` of this transition, and how many brackets were open there."""
        self._arcs_before = self._arcs
        """For when that word turns out to be a record's field."""
        self._relation: int | None = None
        """In a relation, how many brackets are open between its clauses."""

    def review(self, words: Sequence[Token]) -> None:
        last = words[-1]
        if _ends_with(words, "NAME", "NAME", "LBRACE") and words[-3].value == "relation":
            words[-3].type, self._relation = "RELATION", len(self._brackets) + 1
        elif self._relation == len(self._brackets):
            _review_relation(words)
            self._relation = None if last.type == "RBRACE" else self._relation
        if last.type in ("LBRACE", "LPAR", "LSQB"):
            self._brackets.append(last.type)
        elif last.type in ("RBRACE", "RPAR", "RSQB"):
            del self._brackets[-1:]
            if len(self._brackets) < (self._open_choice or 0):
                self._open_choice = None
            if len(self._brackets) < self._arcs[1]:
                self._arcs = ("", 0)
        elif last.type in ("TAKE", "READ", "PUT"):
            self._arcs_before, self._arcs = self._arcs, (last.type, len(self._brackets))
        elif last.type == "COLON":
            self._review_colon(words)
        elif last.type == "EQUAL":
            if (
                not self._brackets
                and _ends_with(words, "NAME", "NAME", "EQUAL")
                and words[-3].value == "type"
            ):
                words[-3].type = "TYPE"
        elif last.type == "STRING":
            if _ends_with(words, "NAME", "STRING") and words[-2].value == "covers":
                words[-2].type = "COVERS"
                if len(words) > 2 and words[-3].type == "DUE":
                    words[-3].type = "NAME"
        elif last.type == "NAME" and last.value == "try" and self._follows_type(words):
            last.type, self._open_choice = "TRY", None
        elif last.type in ("NAME", "INTEGER") and self._arcs[1] == len(self._brackets):
            self._review_arc(words)

    def _review_arc(self, words: Sequence[Token]) -> None:
        if self._arcs[0] == "PUT":
            if words[-1].value == "after" and words[-2].type in ("NAME", "RPAR"):
                words[-1].type = "AFTER"
        elif self._arcs[0] and words[-2].value == "due" and words[-3].type in ("TAKE", "READ", "COMMA"):
            words[-2].type = "DUE" if words[-2].type == "NAME" else words[-2].type

    def _follows_type(self, words: Sequence[Token]) -> bool:
        return self._open_choice == len(self._brackets) and words[-2].type in _ENDS_TYPE

    def _review_colon(self, words: Sequence[Token]) -> None:
        if _ends_with(words, "CHOOSE", "NAME", "COLON"):
            self._open_choice = len(self._brackets)
        elif self._brackets[-1:] == ["LBRACE"] and len(words) > 2 and words[-3].type in ("LBRACE", "COMMA"):
            field = words[-2]
            if field.type != "STRING" and field.isidentifier():
                field.type = "NAME"
                self._arcs = self._arcs if self._arcs[1] < len(self._brackets) else self._arcs_before


def _review_relation(words: Sequence[Token]) -> None:
    third, before, last = words[-3:]
    if last.type == "LPAR":
        may_be_message = third.type in ("R_ON", "R_COMPARE", "R_ADD", "COMMA") and before.isidentifier()
        if may_be_message and not (third.type == "R_ADD" and before.type in ("IF", "NOT")):
            before.type = "NAME"
    elif last.type == "NAME":
        if (third.type, before.type, before.value, last.value) == ("IN", "NAME", "any", "order"):
            third.type, before.type, last.type = "R_IN", "R_ANY", "R_ORDER"
        elif before.type == "R_DELETE" and last.value == "from":
            last.type = "R_FROM"
        elif before.type in (*_ENDS_OPERAND, "LBRACE") and last.value in _AFTER_OPERANDS:
            last.type = f"R_{last.value.upper()}"


def mark_class_options(words: Sequence[Token]) -> None:
    """Before a `{`. Nowhere else does a name follow a class's heading."""
    start = len(words)
    while start > 2 and words[start - 1].type == "NAME" and words[start - 1].value in OPTIONS:
        if words[start - 2].type == "CLASS":
            break
        start -= 1
    heading = [each.type for each in words[max(start - 2, 0) : start]]
    if heading == ["CLASS", "NAME"] or heading[-1:] == ["RPAR"]:
        for option in words[start:]:
            option.type = OPTIONS[option.value]


def opens_property(words: Sequence[Token]) -> bool:
    """Before a `{`. Nowhere else do two names stand before a brace."""
    return _ends_with(words, "NAME", "NAME") and words[-2].value == "property"


def _ends_with(words: Sequence[Token], *types: str) -> bool:
    return tuple(each.type for each in words[-len(types) :]) == types
