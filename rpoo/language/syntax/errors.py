"""Words for a syntax error, from what the parser expected and what it found."""

from __future__ import annotations

from rpoo._support.wording import shortened
from rpoo.language.problems import hint
from rpoo.language.syntax.context import CHANGES, OPTIONS
from rpoo.language.syntax.tokens import FAULT, Word

_COMPARATORS = {"==", "!=", "<", "<=", ">", ">=", "in"}
_OPERATORS = {*_COMPARATORS, "+", "-", "*", "/", "%", "..", "[", "(", ".", "and", "or"}
_OPERANDS = {"NAME", "INTEGER", "STRING", "(", "[", "{", "-", "_", "if", "not", "true", "false", "self"}
_TYPES = {"int", "bool", "str", "object"}
_DECLARATIONS = {"import", "const", "enum", "fun", "environment", "class", "system"}
_CLAUSES = {"take", "read", "put", "empty", "choose", "let", "when", "do"}
_ACTIONS = {"NAME", "self", "_", "-", "end"}
_MEMBERS = {"place", "transition", "lazy"}
_UNRESERVED = {"ORDERED", "CONNECTED", "TRY", "COVERS", "AFTER", "DUE"}
_UNITS = {"ms", "s", "min", "m", "h", "us", "sec", "secs", "seconds", "mins", "minutes", "hours"}
_DESCRIPTIONS = {"TEXT": "`{`", "NAME": "a name", "INTEGER": "an integer", "STRING": "a string"}


def explain(expected: set[str], found: Word | None, before: str) -> str:
    """`expected` has keywords and signs as written. `found` is None at the end of the text."""
    if found is not None and found.type == FAULT:
        return str(found.value)
    wanted = _listed(expected - _UNRESERVED, before)
    if found is None:
        return f"expected {wanted}, but the text ends here"
    text = found.at.text
    return f"expected {wanted}, but found `{shortened(text)}`{_advice(expected, found, text, before)}"


def _listed(expected: set[str], before: str) -> str:
    rest = expected - _OPERATORS if expected & {"+", "and"} else set(expected)
    groups = []
    if rest >= _TYPES:
        groups.append("a type" if before == ":" else "an expression")
        rest -= _OPERANDS | _TYPES | {"each"}
    for description, group in (
        ("a declaration (`const`, `enum`, `fun`, `class`, `system`, `import`)", _DECLARATIONS),
        ("a clause (`take`, `read`, `put`, `empty`, `choose`, `let`, `when`, `do`)", _CLAUSES),
        (f"a change ({', '.join(f'`{each}`' for each in CHANGES)})", set(CHANGES)),
        ("an action", _ACTIONS),
        ("a place, a transition", _MEMBERS),
    ):
        if rest >= group:
            groups.append(description)
            rest -= group
    *others, last = [*groups, *(_DESCRIPTIONS.get(w, f"`{w}`") for w in sorted(rest))] or ["an operator"]
    return f"{', '.join(others)} or {last}" if others else last


def _advice_on_timers(found: Word, text: str, before: str) -> str:
    if text == "after":
        return "; only an arc of a `put` starts a timer, as in `put p(x) after 1s..2s if c`"
    if found.type == "DUE" or (found.type == "NAME" and "due" in (text, before)):
        return "; `due` stands first in an arc of a `take` or `read`, as in `take due 2 * p(x)`"
    if text in _UNITS and before.isdecimal():
        return "; a duration's unit is `ms`, `s` or `min`, and touches its number"
    return ""


def _advice(expected: set[str], found: Word, text: str, before: str) -> str:
    wants_operand = expected >= _TYPES
    if found.type in ("PROPERTY", "RELATION"):
        return ", which belongs at the top level; is a `}` missing before it?" if "}" in expected else ""
    if text in OPTIONS and ("ORDERED" in expected or expected >= _DECLARATIONS or expected == {"class"}):
        return "; it stands just before the class's `{`"
    if text == "type" and found.type == "NAME" and (expected >= _DECLARATIONS or expected >= _MEMBERS):
        return "; write `type NAME = ...` at the top level"
    if text == "covers" and "COVERS" in expected:
        return '; write `covers "NAME"`, with quotes'
    if text == "try" and expected >= _CLAUSES:
        return "; it follows the type in `choose x: T`"
    if advice := _advice_on_timers(found, text, before):
        return advice
    if text == "}" and before == "{" and expected == {"NAME", "STRING"}:
        return "; a record has at least one field"
    expected = expected | {each.lower() for each in expected & _UNRESERVED}
    if found.type == "NAME" and expected >= _DECLARATIONS:
        if text in ("property", "relation"):
            return f"; write `{text} NAME {{ ... }}`, with a name that is no keyword"
        expected = {*expected, "property", "relation", "type"}
    if found.type == "NAME":
        return hint(text, [keyword for keyword in expected if keyword.islower()])
    if found.type.startswith("R_") or (text == "}" and expected & {"on", "compare", "expect", *CHANGES}):
        return "; a relation has `on`, one change, `compare` and `expect`, in that order"
    if text in ("if", "not") and wants_operand:
        return f"; put the `{text}` expression in parentheses"
    if text == "each" and before == "(":
        return "; write `put each p(xs)`"
    if text.isidentifier() and "NAME" in expected:
        return ", which is a keyword and cannot be a name"
    if text in _MEMBERS and expected >= _DECLARATIONS:
        return ", which belongs inside a class"
    if text in _MEMBERS | _DECLARATIONS and "}" in expected:
        return "; is a `}` missing before it?"
    if text in _COMPARATORS and "and" in expected:
        return "; comparisons don't chain, so join them with `and`"
    if before == "_" and expected == {"("}:
        return "; `?*` takes any message"
    for sign, applies, advice in (
        ("=", "==" in expected, "`==` compares"),
        ("&", "and" in expected, "`and` joins conditions"),
        (",", "&" in expected, "`&` joins actions"),
        ("!", wants_operand, "`not` negates"),
        ("not", "in" in expected, "write `not x in xs`"),
        (",", "place" in expected, "each `place` declares one, and only a place with a type lists tokens"),
    ):
        if text == sign and applies:
            return f"; {advice}"
    return "; write `()` if there are no arguments" if expected == {"("} and before.isidentifier() else ""
