"""From the text of a purpose to a tree, within limits, or to an error that says what was expected."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any, Literal

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from rpoo._support.errors import InputError, Span
from rpoo._support.wording import did_you_mean
from rpoo.language import source
from rpoo.purposes.sequence import MAX_STEPS

MAX_BYTES = 2 * 2**20
MAX_NESTING = 120

Node = Tree[Token]
Rule = Literal["body", "events", "object"]

_KEYWORDS = {
    f"_{word.upper()}": word
    for word in ("later", "reach", "from", "avoid", "exactly", "exists", "link", "pending", "token", "not")
}
_EXPECTED = {
    "a value": {"INT"},
    "a condition: `exists`, `link`, `pending` or `token`": {"_EXISTS"},
    "an event": {"QUOTED"},
    "a name": {"NAME"},
    "`->`": {"_ARROW"},
    "`,` or a closing bracket": {"COMMA"},
    "a closing bracket": {"RPAR", "RSQB"},
    "`=` and what plays this role": {"EQUAL"},
    "the end of the line": {"_NL", "$END"},
    "`.` and a name": {"SIGN"},
    "`:` and a value": {"COLON"},
    "`(`": {"LPAR"},
    "`{`": {"LBRACE"},
}


class Source(source.Source):
    """A purpose file's text, or an option's value."""

    def parse(self, rule: Rule) -> Node:
        parser = _parser().parse_interactive(self.text, start=rule)
        brackets: list[Token] = []
        fed: list[Token] = []
        lines = 0
        try:
            for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
                parser.feed_token(token)
                fed = [*fed[-1:], token]
                lines += token.type == "_NL"
                if token.type in ("LPAR", "LSQB", "LBRACE"):
                    brackets.append(token)
                elif token.type in ("RPAR", "RSQB", "RBRACE"):
                    brackets.pop()
                if len(brackets) > MAX_NESTING:
                    raise InputError(
                        f"brackets nest deeper than the limit of {MAX_NESTING}", self.place(token)
                    )
                if lines > 2 * MAX_STEPS:
                    raise InputError(f"a purpose may have at most {2 * MAX_STEPS:,} lines", self.place(token))
            tree: Node = parser.feed_eof()  # type: ignore[no-untyped-call]
        except (UnexpectedToken, UnexpectedCharacters) as error:
            raise self._explain(error, parser.accepts(), fed, brackets) from None  # type: ignore[no-untyped-call]
        return tree

    def place(self, part: Node | Token) -> Span:
        ends = part if isinstance(part, Token) else part.meta
        return self.span(ends.start_pos or 0, ends.end_pos or 0)

    def spelling(self, node: Node) -> str:
        return self.text[node.meta.start_pos : node.meta.end_pos]

    def _character(self, offset: int | None) -> Span:
        return Span(self.name) if offset is None else self.span(offset, offset + 1)

    def _explain(
        self,
        error: UnexpectedToken | UnexpectedCharacters,
        accepted: Collection[str],
        fed: list[Token],
        brackets: list[Token],
    ) -> InputError:
        if isinstance(error, UnexpectedCharacters):
            word, span = error.char, self._character(error.pos_in_stream)
            if word in "'\"":
                return InputError("this quote is never closed", span)
            if word == "$":
                return InputError("a variable is `$` and a name, and stands for an object or a value", span)
        elif error.token.type in ("$END", "_NL"):
            if brackets and (brackets[-1] != "{" or "RBRACE" in accepted):
                return InputError(f"this `{brackets[-1]}` is never closed", self.place(brackets[-1]))
            span = self._character(next((each.end_pos for each in reversed(fed) if each.type != "_NL"), None))
            return InputError(f"expected {_expectation(accepted)}, but the line ends here", span)
        else:
            word, span = str(error.token), self.place(error.token)
        in_value = any(each != "{" for each in brackets)
        starts_line = not in_value and (len(fed) < 2 or fed[0].type in ("_NL", "LBRACE"))
        if fed and fed[-1].type == "NAME" and starts_line:
            keywords = ["later", "reach", "from", "avoid", "exactly"]
            if fed[-1] in _KEYWORDS.values() and fed[-1] not in keywords:
                return InputError("a condition needs `reach` or `from` before it", self.place(fed[-1]))
            if fed[-1] not in keywords and (hint := did_you_mean(fed[-1], keywords)):
                return InputError(f"`{fed[-1]}` is no keyword{hint}", self.place(fed[-1]))
        hint = did_you_mean(word, [_KEYWORDS[name] for name in accepted if name in _KEYWORDS])
        shown = f"`{word[:40]}`" if word.isprintable() else f"the character U+{ord(word[0]):04X}"
        return InputError(f"expected {_expectation(accepted)}, not {shown}{hint}", span)


def children(node: Node) -> list[Any]:
    """Each is a node, a token or None, as the grammar says."""
    return node.children


def _expectation(accepted: Collection[str]) -> str:
    return next(
        (text for text, names in _EXPECTED.items() if not names.isdisjoint(accepted)), "something else"
    )


@functools.cache
def _parser() -> Lark:
    rules = ["body", "events", "object"]
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", start=rules, propagate_positions=True)
