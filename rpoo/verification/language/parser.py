"""From the text of a property to its tree. An operator's word stays usable as a name of the model."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any

from lark import Lark, UnexpectedToken

from rpoo._support.errors import InputError
from rpoo.language import nodes as s
from rpoo.language.problems import hint
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.errors import explain
from rpoo.language.syntax.parser import load_grammar
from rpoo.language.syntax.tokens import Word, cut_into_words, word
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.syntax import FormulaBuilder

MAX_CHARACTERS = 100_000
MAX_NESTING = 50

TEMPORAL = ("EX", "AX", "EF", "AF", "EG", "AG")
QUANTIFIERS = ("forall", "exists")
EVENTS = ("after", "enabled", "pending")

_TOO_DEEP = f"this is nested deeper than the limit of {MAX_NESTING} levels"
_OWN_TERMINALS = {"ARROW", "TEMPORAL", "UNTIL", "QUANTIFIER", "EVENTS", "CREATED", ".", "$END"}
_ENDS_OPERAND = {"NAME", "INTEGER", "STRING", "CREATED", "RPAR", "RSQB", "RBRACE", "TRUE", "FALSE"}
_ONLY_STARTS_OPERAND = {"NAME", "INTEGER", "STRING", "LBRACE", "NOT", "IF", "TRUE", "FALSE"}
_OTHER_SPELLINGS = {"!": "not", "~": "not", "&": "and", "=>": "->", "implies": "->"}
_NUMBER = re.compile(r"#[1-9][0-9]{0,8}(?!\w)")


@functools.cache
def _grammar() -> Lark:
    packages = ["rpoo.language.syntax", "rpoo.verification.language"]
    return load_grammar("property", packages, ["expr"], FormulaBuilder())


def parse_formula(at: Extent, declarations: Declarations) -> s.Expr:
    """Raises `InputError` at the first mistake."""
    if at.end - at.start > MAX_CHARACTERS:
        raise InputError(f"this property is longer than the limit of {MAX_CHARACTERS:,} characters", at.span)
    spellings = {terminal.name: terminal.pattern.value for terminal in _grammar().terminals}
    parser: Any = _grammar().parse_interactive("")  # Lark leaves its methods untyped.
    before = current = None
    try:
        for current in formula_words(at, declarations):
            parser.feed_token(current)
            before = current
        current = None
        formula: s.Expr = parser.feed_eof()
    except UnexpectedToken:
        expected = {spellings.get(name, name) for name in parser.accepts()}
        place = current.at if current is not None else before.at if before is not None else at
        raise InputError(_explained(expected, current, before), place.span) from None
    _refuse_deep_tree(formula)
    return formula


def _explained(expected: set[str], found: Word | None, before: Word | None) -> str:
    last = "" if before is None else before.at.text
    for other, own in _OTHER_SPELLINGS.items():
        if found is not None and found.at.source.text.startswith(other, found.at.start):
            return f"`{other}` is no operator; write `{own}`"
    if found is not None and before is not None and before.type == "NAME" and "and" in expected:
        starts_operand = found.type in {*_ONLY_STARTS_OPERAND, "TEMPORAL", "EVENTS", "QUANTIFIER"}
        if starts_operand and (advice := operator_hint(last)):
            return f"`{last}` is no operator{advice}"
    if found is not None and found.type in ("TEMPORAL", "QUANTIFIER") and "INTEGER" in expected:
        return f"`{found.value}` gives no value to compute with; it stands where `not` could"
    if found is not None and found.type == "UNTIL":
        return "`U` stands in `A[p U q]` or `E[p U q]`"
    return explain(expected - _OWN_TERMINALS, found, last)


def operator_hint(name: str) -> str:
    if name in ("G", "F", "X"):
        return f"; write `A{name}` for every path, or `E{name}` for some path"
    return hint(name, [*TEMPORAL, *QUANTIFIERS, *EVENTS])


def formula_words(at: Extent, declarations: Declarations) -> Iterator[Word]:
    """With the operators told from names. Their offsets count from the start of `at`."""
    terminals = {each.pattern.value: each.name for each in _grammar().terminals}
    terminals = {text: name for text, name in terminals.items() if text not in EVENTS}
    words = cut_into_words(Source(at.source.name, at.text, at), terminals)
    position, before = 0, ""
    while position < len(words):
        made, position = _next_words(words, position, before, declarations)
        yield from made
        before = made[-1].type


def _next_words(words: list[Word], at: int, before: str, known: Declarations) -> tuple[list[Word], int]:
    """What the word at this position is, with those that belong to it, and the position after them."""
    first, *rest = words[at : at + 3]
    text, source = first.at.text, first.at.source
    second, third = (*(each.type for each in rest), "", "")[:2]
    if text == "-" and rest and source.text.startswith("->", first.at.start):
        return [word("ARROW", "->", first.at.through(rest[0].at))], at + 2
    if first.type != "NAME" or before in ("DOT", "QUANTIFIER"):
        return [first], at + 1
    if number := _NUMBER.match(source.text, first.at.end):
        whole = first.at._replace(end=number.end())
        return [word("CREATED", whole.text, whole)], at + 3
    kind = "NAME"
    is_taken = text in (known.functions if second == "LPAR" else known.values)
    if before in _ENDS_OPERAND:
        kind = "UNTIL" if text == "U" else kind
    elif text in EVENTS and second == "LPAR" and not is_taken:
        closer = _closer(words, at + 1)
        pattern = word("PATTERN", "", Extent(source, rest[0].at.end, words[closer].at.start))
        return [word("EVENTS", text, first.at), pattern, words[closer]], closer + 1
    elif text in QUANTIFIERS and (second, third) == ("NAME", "IN"):
        kind = "QUANTIFIER"
    elif text in TEMPORAL and (
        second in _ONLY_STARTS_OPERAND or (second in ("LPAR", "LSQB", "MINUS") and not is_taken)
    ):
        kind = "TEMPORAL"
    return [word(kind, text, first.at)], at + 1


def _closer(words: list[Word], opener: int) -> int:
    depth = 0
    for position in range(opener, len(words)):
        depth += {"LPAR": 1, "RPAR": -1}.get(words[position].type, 0)
        if not depth:
            return position
    raise InputError("this `(` is never closed", words[opener].at.span)


def _refuse_deep_tree(root: s.Expr) -> None:
    due: list[tuple[s.Located, int]] = [(root, 0)]
    while due:
        node, depth = due.pop()
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP, node.at.span)
        due.extend((child, depth + 1) for child in node.children())
