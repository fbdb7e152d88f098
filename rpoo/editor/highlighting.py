"""The rules of highlighting, as Pygments lexers and as TextMate grammars.

The patterns use only what Python and Oniguruma read alike, and look no further than their line.
After a change, run `python editors/vscode/write_grammars.py`.
"""

from __future__ import annotations

from typing import Any

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text

RESERVED = (
    "and choose class const do each else empty end enum environment for fun if import in lazy let new "
    "not or pending place put read system take then transition when"
)
TYPES = "bool int object str"
CONSTANTS = "false self true"


def _one_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})\b"


_NAME = r"[^\W\d][\w\u0300-\u036f]*"
_BLANK = r"[ \t]"
_OPTION = _one_of("ordered connected")
_OPERAND = rf"""{_BLANK}+(?:(?!{_one_of(RESERVED)})[\w'"(\[{{]|-\S|{_one_of("if not pending")})"""
_MESSAGE = rf"{_BLANK}+{_NAME}\("
_EVENT = rf"""{_BLANK}+(?!{_one_of("and or")})[\w"(*$-]"""

UNRESERVED = {
    "type": rf"{_BLANK}+{_NAME}{_BLANK}*=",
    "property relation": rf"{_BLANK}+{_NAME}{_BLANK}*\{{",
    "ordered connected": rf"(?<!\bin ordered)(?<!\bin connected)(?:{_BLANK}+{_OPTION})?{_BLANK}*\{{",
    "covers": rf"""{_BLANK}*['"]""",
    "after due try": _OPERAND,
    "on compare": _MESSAGE,
    "paraphrase substitute delete add scale permute reverse expect with by to within": _OPERAND,
    "as": rf"{_OPERAND}|{_BLANK}+each\b",
    "from": rf"(?<=delete from){_BLANK}",
    "before": rf"{_BLANK}+input\b",
    "any": rf"{_BLANK}+order\b",
    "order": r"(?<=any order)",
}
"""Words that are keywords only before what is given here."""

_IN_PROPERTIES = {
    "EX AX EF AF EG AG": rf"{_OPERAND}|[(\[]",
    "U": _OPERAND,
    "forall exists": rf"{_BLANK}+{_NAME}{_BLANK}+in\b",
}

IN_PURPOSES = {
    "and not or": rf"(?!{_BLANK}*[:.!?#\[])",
    "avoid due exactly exists from later link new pending reach token WAIT": _EVENT,
    "when": rf"""{_BLANK}+(?!or\b)[\w'"(\[$-]""",
    "import pattern use": rf"""{_BLANK}+(?!{_one_of("and or when")})[\w'"]""",
}

Rule = tuple[Any, ...]
"""A pattern, then a kind of token for each of its groups."""


def _keywords(followers: dict[str, str]) -> list[Rule]:
    return [(rf"({_one_of(words)})(?={follower})", Keyword) for words, follower in followers.items()]


_FIRST: list[Rule] = [
    (r"(//.*)", Comment.Single),
    (r"""("(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)""", String),
    (r"(\.\.+)", Operator),
    (rf"([.!?])({_NAME})(?={_BLANK}*\()", Operator, Name.Function),
    (rf"([.!?])({_NAME})", Operator, Name),
    (rf"({_NAME})(?=:)", Name),
]
_LAST: list[Rule] = [
    (r"([0-9]+(?:\.[0-9]+)?(?:(?:ms|s|min)\b)?)", Number),
    (rf"({_NAME}(?:#[0-9]+)?)", Name),
    (r"([-+*/%=<>!?&.])", Operator),
    (r"([()\[\]{},:])", Punctuation),
]
MODEL_RULES: list[Rule] = [
    *_FIRST,
    (rf"(class|enum)({_BLANK}+)({_NAME})", Keyword, Text, Name.Class),
    (rf"(transition|fun)({_BLANK}+)({_NAME})", Keyword, Text, Name.Function),
    (rf"(put)({_BLANK}+)({_one_of('after due')})", Keyword, Text, Name),
    (rf"(on|compare|add)({_BLANK}+)({_NAME})(?=\()", Keyword, Text, Name.Function),
    (rf"({_one_of(RESERVED)})", Keyword),
    (rf"({_one_of(TYPES)})", Keyword.Type),
    (rf"({_one_of(CONSTANTS)})", Keyword.Constant),
    (r"(null\b)", Name.Builtin),
    *_keywords(UNRESERVED | _IN_PROPERTIES),
    *_LAST,
]
PURPOSE_RULES: list[Rule] = [(rf"(\${_NAME})", Name.Variable), *_FIRST, *_keywords(IN_PURPOSES), *_LAST]

SCOPES = {
    Comment.Single: "comment.line.double-slash",
    String: "string.quoted",
    Number: "constant.numeric",
    Operator: "keyword.operator",
    Punctuation: "punctuation",
    Keyword: "keyword.control",
    Keyword.Type: "support.type",
    Keyword.Constant: "constant.language",
    Name: "variable.other",
    Name.Variable: "variable.parameter",
    Name.Builtin: "support.constant",
    Name.Class: "entity.name.type",
    Name.Function: "entity.name.function",
}


def textmate_grammar(language: str, rules: list[Rule]) -> dict[str, object]:
    def captures(kinds: list[Any]) -> dict[int, object]:
        return {
            n: {"name": f"{SCOPES[kind]}.{language}"} for n, kind in enumerate(kinds, 1) if kind in SCOPES
        }

    patterns = [{"match": pattern, "captures": captures(kinds)} for pattern, *kinds in rules]
    return {"scopeName": f"source.{language}", "patterns": patterns}


def _states(rules: list[Rule]) -> dict[str, list[Any]]:
    own = [(pattern, bygroups(*kinds)) for pattern, *kinds in rules]  # type: ignore[no-untyped-call]
    return {"root": [*own, (r"\s+|.", Text)]}


class ModelLexer(RegexLexer):
    name = "rpoo"
    aliases = ("rpoo",)
    filenames = ("*.rpoo",)
    tokens = _states(MODEL_RULES)


class PurposeLexer(RegexLexer):
    name = "rpoo purpose"
    aliases = ("rpoo-purpose",)
    filenames = ("*.purpose",)
    tokens = _states(PURPOSE_RULES)
