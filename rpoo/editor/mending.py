"""Makes half-typed text fit the grammar, so that the names in it can still be resolved."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from lark import Token, UnexpectedToken

from rpoo._support.errors import InputError
from rpoo.language import nodes as s
from rpoo.language.problems import Problems
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.context import IN_RELATIONS
from rpoo.language.syntax.parser import model_grammar, model_words, parse_model
from rpoo.language.syntax.tokens import FAULT, Word, word

_FILLERS = (
    *("R_ON", "R_PERMUTE", "R_WITH", "R_BY", "R_TO", "R_EXPECT", "R_COMPARE"),
    *("RPAR", "RSQB", "RBRACE", "THEN", "ELSE", "NAME", "LBRACE", "COLON", "DOT", "LPAR", "EQUAL", "IN"),
    *("NEW", "QMARK", "TRANSITION", "CLASS", "STRING"),
)
"""The first of these that fits leads soonest to the end of what is open."""
_MOST_FILLERS = 30
_MOST_MISTAKES = 500
_MEMBERS = ("PLACE", "TRANSITION", "LAZY")
_BEFORE_UNINDENTED = re.compile(r"\n\S")

_PIECE = re.compile(r"""//.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ENDINGS = ("", ".p", "->*", ":true")
"""What `token a`, `link a` and `forall x in A` lack."""
_MOST_CUTS = 100

_State = Any
"""Lark's, in the middle of a parse."""


def parse_mended(source: Source, problems: Problems) -> list[s.Located]:
    """As `parse_model`, but a word that is missing is made up, with no text, and a stray one is left out."""
    words = model_words(source)
    if words and words[-1].type == FAULT and words[-1].at.text == "{":
        source = _with_property_closed(source, words[-1].at.end)
        words = model_words(source)
    words, state = _mended(words)
    end = Extent(source, len(source.text), len(source.text))
    words += [word(kind, "", end) for kind in _way_to("$END", state)[0]]
    return parse_model(source, problems, words)


def keywords_after(text: str) -> list[str]:
    """Those that may follow this start of a model."""
    _, state = _mended(model_words(Source("", text)))
    # A word that is a keyword only in some places has no pattern, and is spelt like its terminal.
    spellings = {each.name: each.pattern.value for each in model_grammar().terminals} | IN_RELATIONS
    possible = state.parse_conf.states[state.position].keys() - {"NAME", "INTEGER", "STRING", "TEXT"}
    found = (spellings.get(kind, kind.lower()) for kind in possible if kind.isupper() and _after(state, kind))
    return sorted(each for each in found if each.isalpha())


def longest_start(text: str, parse: Callable[[str], object]) -> str:
    """As much of a formula or of a purpose's line as `parse` takes, with its brackets closed."""
    closers, starts = "", []
    for piece in _PIECE.finditer(text):
        closers = _CLOSERS.get(piece[0], "") + closers.removeprefix(piece[0])
        if not piece[0].startswith("//"):
            starts.append((piece.end(), closers))
    for end, closers in islice(reversed(starts), _MOST_CUTS):
        for ending in _ENDINGS:
            with suppress(InputError):
                parse(candidate := text[:end] + ending + closers)
                return candidate
    return ""


def _with_property_closed(source: Source, body: int) -> Source:
    """Or it would take up the rest of the file. The `}` stands in for a line break, so no offset changes."""
    text = source.text + "\n"
    end = found.start() if (found := _BEFORE_UNINDENTED.search(text, body)) else len(source.text)
    return Source(source.name, f"{text[:end]}}}{text[end + 1 :]}", Extent(source, 0, len(source.text)))


def _mended(words: Sequence[Word]) -> tuple[list[Word], _State]:
    state: _State = model_grammar().parse_interactive("", start="model").parser_state
    state.parse_conf.callbacks = {}  # It only recognises, and builds no tree.
    kept: list[Word] = []
    mistakes = 0
    for position, current in enumerate(words):
        if (following := _after(state, current.type)) is None and mistakes < _MOST_MISTAKES:
            mistakes += 1
            fillers, following = _way_to(current.type, state)
            kept += [word(kind, "", current.at._replace(end=current.at.start)) for kind in fillers]
        if following is None:
            continue
        upcoming = words[position + 1].type if position + 1 < len(words) else ""
        if current.type == "RBRACE" and upcoming in _MEMBERS and _after(following, "CLASS"):
            continue  # It would end the class too soon.
        kept.append(current)
        state = following
    return kept, state


def _way_to(kind: str, state: _State) -> tuple[list[str], _State | None]:
    """The words to make up so that this kind of word fits, and the state after it."""
    fillers: list[str] = []
    while (goal := _after(state, kind)) is None:
        steps = ((each, after) for each in _FILLERS if (after := _after(state, each)))
        if len(fillers) == _MOST_FILLERS or _after(state, "$END") or not (step := next(steps, None)):
            return [], None
        filler, state = step
        fillers.append(filler)
    return fillers, goal


def _after(state: _State, kind: str) -> _State | None:
    trial = state.copy(deepcopy_values=False)
    try:
        trial.feed_token(Token(kind, ""), is_end=kind == "$END")
    except UnexpectedToken:
        return None
    return trial
