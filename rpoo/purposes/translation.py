"""Patterns as POSIX basic expressions that match just the same labels.

A string may hold ` & `, brackets and commas, so no expression here steps into one with `.*`.
Basic expressions have no alternatives: a pattern may need several of them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from rpoo._support.errors import InputError
from rpoo._support.wording import shortened
from rpoo.language.model import Model
from rpoo.language.values import show, show_field
from rpoo.messages.message import SIGNS
from rpoo.messages.posix.expressions import Expression, escape
from rpoo.messages.waits import WAIT
from rpoo.purposes.patterns import (
    ANY_ARGUMENTS,
    ANYTHING,
    ActionPattern,
    Anything,
    Equal,
    Fields,
    Items,
    OfFamily,
    ValuePattern,
)

WILDCARD_NESTING = 6
"""Expressions cannot count brackets, so `*` is written for values that nest at most this deep."""
FIELD_NESTING = 3
"""The same for the fields that a record's pattern does not name. Each level doubles an expression's size."""
MAX_EXPRESSIONS = 1000

_STRING = r"'[^\']*\(\\.[^\']*\)*'"
_OPENING, _CLOSING = "[[({]", "[])}]"


def _text_without(characters: str) -> str:
    """Whole strings, and outside them any characters but these."""
    plain = f"[^{characters}']*"
    return rf"{plain}\({_STRING}{plain}\)*"


def _balanced(depth: int) -> str:
    flat = text = _text_without("][(){}&")
    for _ in range(depth):
        text = rf"{flat}\({_OPENING}{text}{_CLOSING}{flat}\)*"
    return text


_WITHIN_ACTION = _text_without("&")
_OBJECT = _text_without(" :!?.&")
_NAME = "[^ (&']*"
_VALUES = _balanced(WILDCARD_NESTING)
_WORD = "[^][(){},&']"
_BRACKETS = rf"\({_OPENING}{_balanced(WILDCARD_NESTING - 1)}{_CLOSING}\)"
_VALUE_OR_NOTHING = rf"{_WORD}*\({_STRING}\)\{{0,1\}}{_BRACKETS}\{{0,1\}}"
_KINDS_OF_VALUE = [rf"{_WORD}{_WORD}*{_BRACKETS}\{{0,1\}}", _STRING, _BRACKETS]
_OTHER_FIELDS = _balanced(FIELD_NESTING)
_INDEXED_OBJECT = rf"{_text_without(' :!?.&[(')}{_BRACKETS}\{{0,1\}}"
_OTHER_ACTIONS = rf"\({_text_without('')} & \)\{{0,1\}}"


class Translator:
    def __init__(self, model: Model) -> None:
        self._refs = [entry.ref for entry in model.objects]
        # Only a record puts a colon in a name, and the shorter expression is quicker.
        self._object = _INDEXED_OBJECT if any("{" in ref.name for ref in self._refs) else _OBJECT
        self._has_records = False
        self._created = model.created_classes

    def event(self, patterns: Sequence[ActionPattern], *, exactly: bool) -> list[str]:
        self._has_records = False
        texts = self._event(patterns, exactly)
        try:
            if self._has_records:
                Expression(max(texts, key=len))
        except InputError:
            event = shortened(" & ".join(map(str, patterns)))
            raise InputError(f"`{event}` is too large for the .aut form; write a .purpose file") from None
        return texts

    def _event(self, patterns: Sequence[ActionPattern], exactly: bool) -> list[str]:
        if len(patterns) == 1:
            if exactly:
                raise InputError(f"an .aut purpose cannot say `exactly {patterns[0]}`; write a .purpose file")
            return self._action(patterns[0], alone=True)
        between = " & " if exactly else f" & {_OTHER_ACTIONS}"
        inside = _joined([self._action(pattern, alone=False) for pattern in patterns], between)
        return inside if exactly else _joined([[_OTHER_ACTIONS], inside, [r"\( & .*\)\{0,1\}"]])

    def _action(self, pattern: ActionPattern, *, alone: bool) -> list[str]:
        if pattern.kind == "wait":
            return [f"{WAIT} [0-9.]*" if pattern.arguments == ANY_ARGUMENTS else escape(str(pattern))]
        actor = self._values(pattern.actor, self._object)
        other = self._values(pattern.other, _NAME if pattern.kind == "new" else self._object)
        name = _NAME if pattern.name is None else escape(pattern.name)
        if pattern.kind in SIGNS:
            # An action on its own is tried in both spellings anyway.
            sign = "[!.]" if pattern.takes_either_sign and not alone else escape(SIGNS[pattern.kind])
            rest = [other, [sign + name], self._arguments(pattern.arguments)]
        elif pattern.kind == "new":
            rest = [["new "], other, self._arguments(pattern.arguments)]
        elif pattern.kind == "due":
            terms = self._arguments(pattern.arguments)
            # A token with no value has no parentheses.
            rest = [
                [f"due {name}"],
                [rf"\({terms[0]}\)\{{0,1\}}"] if pattern.arguments == ANY_ARGUMENTS else terms,
            ]
        elif pattern.kind == "unlink":
            rest = [["-"], other]
        else:
            rest = [[{None: _WITHIN_ACTION, "end": "end", "step": name}[pattern.kind]]]
        return _joined([actor, [":"], *rest])

    def _arguments(self, arguments: Items) -> list[str]:
        # Their closing bracket ends the action, so there is no need to count those in between.
        return self._items(arguments, _WITHIN_ACTION)

    def _items(self, pattern: Items, further: str) -> list[str]:
        # Next to a comma there is always a value; between two brackets there may be none.
        if pattern.items == (ANYTHING,):
            inside = _KINDS_OF_VALUE
        else:
            inside = _joined([self._values(item, _VALUE_OR_NOTHING) for item in pattern.items], ",")
        if pattern.more:
            inside = _joined([inside, [rf"\(,{further}\)\{{0,1\}}" if pattern.items else further]])
        opening, closing = "[]" if pattern.is_list else "()"
        return _joined([[escape(opening)], inside, [escape(closing)]])

    def _fields(self, pattern: Fields) -> list[str]:
        """A label has its fields sorted, so the others may stand before and after each of these."""
        self._has_records = True
        named = [
            _joined([[escape(f"{show_field(name)}:")], self._values(item, _VALUE_OR_NOTHING)])
            for name, item in pattern.fields
        ]
        before, after = rf"\({_OTHER_FIELDS},\)\{{0,1\}}", rf"\(,{_OTHER_FIELDS}\)\{{0,1\}}"
        inside = _joined([[before], _joined(named, f",{before}"), [after]]) if named else [_VALUES]
        return _joined([["{"], inside, ["}"]])

    def _values(self, pattern: ValuePattern, anything: str) -> list[str]:
        if isinstance(pattern, Anything):
            return [anything]
        if isinstance(pattern, Equal):
            return [escape(show(pattern.value))]
        if isinstance(pattern, Fields):
            return self._fields(pattern)
        if isinstance(pattern, Items):
            return self._items(pattern, _VALUES)
        if isinstance(pattern, OfFamily):
            return [escape(f"{pattern.name}[") + anything + escape("]")]
        found: dict[str, None] = {}
        mixed = {ref.name.partition("[")[0] for ref in self._refs if not pattern.matches(ref)}
        for ref in filter(pattern.matches, self._refs):
            family, bracket, _ = ref.name.partition("[")
            members = OfFamily(family) if bracket and family not in mixed else Equal(ref)
            found.update(dict.fromkeys(self._values(members, anything)))
        if pattern.name in self._created or not found:
            found[escape(pattern.name) + "#[0-9]*"] = None
        return list(found)


def _joined(parts: Sequence[Sequence[str]], between: str = "") -> list[str]:
    if math.prod(map(len, parts)) > MAX_EXPRESSIONS:
        raise InputError(
            f"one event would need over {MAX_EXPRESSIONS:,} edges in .aut form; write a .purpose file"
        )
    return [between.join(choice) for choice in itertools.product(*parts)]
