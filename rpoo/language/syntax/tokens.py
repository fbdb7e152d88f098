"""Cuts a text into words. What is no word of the language becomes one that the parser refuses."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from fractions import Fraction

from lark import Token

from rpoo._support.errors import InputError
from rpoo._support.wording import composed
from rpoo.language.limits import MAX_DIGITS, MAX_NAME, MAX_NESTING, MAX_STRING
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.context import Context, mark_class_options, opens_property
from rpoo.language.values import MILLISECONDS

FAULT = "FAULT"
"""The type of a faulty word, whose value says what is wrong."""

TOO_DEEP = f"this is nested deeper than the limit of {MAX_NESTING} levels"

_OPEN_STRING = "this string is not closed on its line"

_WORD = re.compile(
    r"""(?P<blank>\s+|//[^\n]*)
      | (?P<duration>(?P<number>[0-9]++(?:\.[0-9]++)?)(?P<unit>ms|s|min)(?!\w|[^\x00-\x7f\s])
          (?!(?:\s|//[^\n]*+)*+(?:=(?!=)|\[)))
      | (?P<INTEGER>[0-9]+(?:\.[0-9]+)?)
      | (?P<NAME>(?:\w|[^\x00-\x7f\s])++)
      | (?P<STRING>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')
      | (?P<unclosed>["'].*)
      | (?P<sign>\.\.|[=!<>]=|/\*|.)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(.)")
_UNDECODED = re.compile("[\ud800-\udfff]")  # How Python hands over bad bytes in a `-D`.
_ESCAPED = {"\\": "\\", "'": "'", '"': '"', "n": "\n"}
_ADVICE = {
    ";": "nothing is needed between clauses or declarations",
    "#": "a comment starts with `//`",
    "/*": "a comment starts with `//`",
    "|": "write `or`",
    **dict.fromkeys("\u2018\u2019\u201c\u201d`", "a string has straight quotes, ' or \""),
}


class Word(Token):
    __slots__ = ("at",)
    at: Extent


def word(kind: str, value: str, at: Extent) -> Word:
    made = Word(kind, value)
    made.at = at
    return made


def spelling(text: str) -> list[str]:
    """A text's words as they are written. Two texts with the same differ only in comments and layout."""
    return [found.group() for found in _WORD.finditer(composed(text)) if found.lastgroup != "blank"]


def cut_into_words(source: Source, terminals: Mapping[str, str]) -> list[Word]:
    """`terminals` has the grammar's name for each keyword and sign. A string's value is its content."""
    words: list[Word] = []
    before, openers, context = "", 0, Context()
    pieces = (found for found in _WORD.finditer(source.text) if found.lastgroup != "blank")
    for found in pieces:
        kind, text = found.lastgroup, found.group()
        at = Extent(source, *found.span())
        if text == "{":
            mark_class_options(words)
        if text == "{" and opens_property(words):
            words[-2] = word("PROPERTY", "property", words[-2].at)
            words.append(_braced_text(at, pieces))
            continue
        openers = openers + 1 if text in ("(", "[", "-", "not") else 0
        if openers > MAX_NESTING + 1:  # The parser would see it too, but only after a huge file's last word.
            raise InputError(TOO_DEEP, at.span)
        any_word_is_a_name = before in (".", "!", "?") or (before == "transition" and text != "end")
        before = ""
        if text in terminals and not (kind == "NAME" and any_word_is_a_name):
            words.append(word(terminals[text], text, at))
            before = text
        elif kind == "NAME":
            words.append(_name(text, at))
        elif kind == "INTEGER":
            words.append(_integer(text, at))
        elif kind == "duration":
            words.append(_duration(found["number"], found["unit"], at))
        elif kind == "STRING":
            words.append(_string(text, at))
        elif kind == "unclosed":
            words.append(word(FAULT, _OPEN_STRING, at))
        else:
            words.append(_stray(text, at))
        context.review(words)
    return words


def _braced_text(brace: Extent, pieces: Iterator[re.Match[str]]) -> Word:
    depth = 1
    for found in pieces:
        if found.lastgroup == "unclosed":
            return word(FAULT, _OPEN_STRING, Extent(brace.source, *found.span()))
        depth += {"{": 1, "}": -1}.get(found.group(), 0)
        if not depth:
            return word("TEXT", "", Extent(brace.source, brace.start, found.end()))
    return word(FAULT, "this `{` is never closed", brace)


def _name(text: str, at: Extent) -> Word:
    if len(text) > MAX_NAME:
        return word(FAULT, f"this name is longer than the limit of {MAX_NAME:,} characters", at)
    if not text.isidentifier():
        for offset, c in enumerate(text):
            if not (c.isalpha() or (f"a{c}" if offset else c).isidentifier()):
                return _stray(c, Extent(at.source, at.start + offset, at.start + offset + 1))
    return word("NAME", text, at)


def _integer(text: str, at: Extent) -> Word:
    if "." in text:
        return word(
            FAULT,
            "numbers are integers, and a range is written `a..b`; a duration has a unit, as in `1.5s`",
            at,
        )
    if len(text) > MAX_DIGITS:
        return word(FAULT, f"this integer is longer than the limit of {MAX_DIGITS:,} digits", at)
    return word("INTEGER", text, at)


def _duration(number: str, unit: str, at: Extent) -> Word:
    if len(number) > MAX_DIGITS:
        return word(FAULT, f"this duration is longer than the limit of {MAX_DIGITS:,} digits", at)
    milliseconds = Fraction(number) * MILLISECONDS[unit]
    if milliseconds.denominator != 1:
        return word(FAULT, "a duration must be a whole number of milliseconds", at)
    return word("INTEGER", str(milliseconds), at)


def _string(text: str, at: Extent) -> Word:
    for escape in _ESCAPE.finditer(text):
        if escape[1] not in _ESCAPED:
            place = Extent(at.source, at.start + escape.start(), at.start + escape.end())
            return word(FAULT, "unknown escape; a string may have `\\\\`, `\\'`, `\\\"` and `\\n`", place)
    content = _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], text[1:-1])
    if _UNDECODED.search(content):
        return word(FAULT, "this string is not UTF-8 text", at)
    if len(content) > MAX_STRING:
        return word(FAULT, f"this string is longer than the limit of {MAX_STRING:,} characters", at)
    return word("STRING", content, at)


def _stray(text: str, at: Extent) -> Word:
    shown = f"`{text}`"
    if not (text.isascii() and text.isprintable()):
        shown = f"character U+{ord(text):04X} {unicodedata.name(text, '').lower()}".rstrip()
    advice = f"; {_ADVICE[text]}" if text in _ADVICE else ""
    return word(FAULT, f"unexpected {shown}{advice}", at)
