"""Whether a real label is a model's, and if not, where it differs.

`_` matches any term, a real record may have more fields, and a created object may have any name.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from rpoo._support.wording import printable
from rpoo.messages.atoms import PLAIN_ATOM, created_names, is_created, is_pattern
from rpoo.messages.json_lines import JsonMessage, in_kind, is_lookalike, party_meant
from rpoo.messages.message import (
    WILDCARD,
    Joined,
    Label,
    Message,
    Name,
    Term,
    TermPath,
    place_in_words,
    spell,
    spell_name,
)
from rpoo.messages.system_names import identity, party_spelling, term_spelling

_SYSTEM_NAME = r"""('(?:[^'\\]|\\.)*+'|[^\s:,()\[\]'"&]+(?:\[[^\s\[\]]*\])?)"""
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ANY_CREATED = "Any#0"
_KINDS = {
    bool: "a boolean",
    int: "an integer",
    float: "a fraction",
    str: "a string",
    Name: "a name",
    list: "a list",
    tuple: "a tuple",
    dict: "a record",
}


class _Mismatch(NamedTuple):
    path: TermPath
    model: Term
    real: Term
    is_missing: bool = False


def names_in_place(model: Label, real: Label) -> list[str] | None:
    """What `real` has in place of each of `created_names(model)`; None if they differ in anything else."""
    if isinstance(model, Joined) and isinstance(real, Joined) and len(model.parts) == len(real.parts):
        found = list(map(names_in_place, model.parts, real.parts))
        return None if None in found else [name for names in found for name in names or ()]
    if not isinstance(model, Message):
        match = _plain_pattern(str(model)).fullmatch(str(real))
        return match and list(match.groups())
    if not isinstance(real, Message) or model.name != real.name:
        return None
    comparison = _Comparison(real)
    return None if comparison.wrong_party(model) or comparison.wrong_term(model) else comparison.names


def possible_names(real: Message) -> set[str]:
    """The identities of all that `names_in_place` may find in a real message, in any of its meanings."""
    terms = list(_words(real.given if isinstance(real, JsonMessage) else real.arguments))
    parties = [real.sender, real.receiver]
    texts = {each for each in (*parties, *terms) if isinstance(each, str)}
    if isinstance(real, JsonMessage):
        terms += [in_kind(each, Name(_ANY_CREATED)) for each in terms]
        parties += [party_meant(each, _ANY_CREATED) for each in parties]
    return texts.union(map(identity, (*map(party_spelling, parties), *map(term_spelling, terms))))


def _words(term: Term) -> Iterator[Term]:
    if not isinstance(term, list | tuple | dict) or is_lookalike(term):
        yield term
    if isinstance(term, list | tuple | dict):
        for item in term.values() if isinstance(term, dict) else term:
            yield from _words(item)


def is_instance(pattern: Label, label: Label) -> bool:
    """Whether a label with a `_` or a record matches another. Created objects' names must be the same."""
    return is_pattern(pattern) and names_in_place(pattern, label) == list(created_names(pattern))


def difference(model: Message, real: Message) -> str | None:
    """Why a real message is not the model's of the same name. Any name will do for a created object."""
    comparison = _Comparison(real)
    if model.name != real.name:
        return f"the message is `{printable(real.name, 60)}`, not `{model.name}`"
    if party := comparison.wrong_party(model):
        theirs, ours = (printable(spell_name(getattr(each, party)), 60) for each in (real, model))
        return f"the {party} is `{theirs}`, not `{ours}`"
    mismatch = comparison.wrong_term(model)
    return mismatch and _in_words(mismatch, isinstance(real, JsonMessage))


class _Comparison:
    """Collects the real message's names for created objects, in the order of `created_names`."""

    def __init__(self, real: Message) -> None:
        self._real = real
        self._is_json = isinstance(real, JsonMessage)
        self.names: list[str] = []

    def wrong_party(self, model: Message) -> str | None:
        real = self._real
        pairs = ("sender", model.sender, real.sender), ("receiver", model.receiver, real.receiver)
        for role, ours, theirs in pairs:
            if is_created(ours):
                self.names.append(party_spelling(party_meant(theirs, ours) if self._is_json else theirs))
            elif ours != theirs or spell_name(ours) != spell_name(theirs):
                return role
        return None

    def wrong_term(self, model: Message) -> _Mismatch | None:
        real = self._real
        return self._compare(
            model.arguments, real.given if isinstance(real, JsonMessage) else real.arguments, ()
        )

    def _compare(self, model: Term, real: Term, path: TermPath) -> _Mismatch | None:
        if isinstance(model, list | tuple):
            is_alike = self._is_json or isinstance(model, list) == isinstance(real, list)
            if not (isinstance(real, list | tuple) and is_alike and len(model) == len(real)):
                return _Mismatch(path, model, real)
            for at, item in enumerate(model):
                if mismatch := self._compare(item, real[at], (*path, at)):
                    return mismatch
            return None
        if isinstance(model, dict) and isinstance(real, dict):
            for field in sorted(model):
                if field not in real:
                    return _Mismatch((*path, field), model[field], None, is_missing=True)
                if mismatch := self._compare(model[field], real[field], (*path, field)):
                    return mismatch
            return None
        real = in_kind(real, model) if self._is_json else real
        return None if self._agrees(model, real) else _Mismatch(path, model, real)

    def _agrees(self, model: Term, real: Term) -> bool:
        if not isinstance(model, Name):
            return spell(model) == spell(real)
        if model == WILDCARD:
            return True
        # In a line of text, `null`, `1.5` and `{}` are words too, and so may be names.
        may_be_word = not self._is_json and is_lookalike(real)
        if not (may_be_word or isinstance(real, Name | str) or type(real) is int):
            return False
        if is_created(model.text):
            self.names.append(term_spelling(real))
            return True
        return model.text == spell(real)


def _in_words(mismatch: _Mismatch, is_json: bool) -> str:
    path, model, real, is_missing = mismatch
    place = place_in_words(path)
    if is_missing:
        return f"{place} is missing"
    ours, theirs = _kind(model), _kind(real)
    if isinstance(model, list | tuple) and isinstance(real, list | tuple) and (is_json or ours == theirs):
        things = f"{'item' if path else 'argument'}{'s' * (len(real) != 1)}"
        return f"{place or 'the message'} has {len(real):,} {things}, not {len(model):,}"
    seen, wanted = (f"`{printable(spell(each), 60)}`" for each in (real, model))
    if isinstance(model, Name) and is_created(model.text):
        return f"{place} is {seen}, which cannot name an object: a name is a string or an integer"
    if ours == theirs or model is None or real is None:
        return f"{place} is {seen}, not {wanted}"
    return f"{place} is {theirs}, {seen}, where {ours} is due"


def _kind(term: Term) -> str:
    if isinstance(term, Name) and (number := _NUMBER.fullmatch(term.text)):
        return "a fraction" if number.lastindex else "a number with needless or too many digits"
    return next((words for kind, words in _KINDS.items() if isinstance(term, kind)), "null")


@functools.lru_cache(maxsize=2**12)
def _plain_pattern(label: str) -> re.Pattern[str]:
    pieces = enumerate(PLAIN_ATOM.split(label))
    return re.compile(
        "".join(_SYSTEM_NAME if at % 2 and is_created(piece) else re.escape(piece) for at, piece in pieces)
    )
