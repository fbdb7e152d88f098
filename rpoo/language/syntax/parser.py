"""From text to syntax trees. After an error it goes on at the next place, transition or declaration."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from typing import Any

from lark import Lark, UnexpectedToken
from lark import __version__ as lark_version

from rpoo._support.files import cache_file
from rpoo.language import nodes as s
from rpoo.language.limits import MAX_NESTING
from rpoo.language.problems import Problems
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.context import IN_RELATIONS
from rpoo.language.syntax.errors import explain
from rpoo.language.syntax.tokens import TOO_DEEP, Word, cut_into_words, word
from rpoo.language.syntax.tree_builder import TreeBuilder

_DECLARATIONS = {"IMPORT", "CONST", "ENUM", "TYPE", "FUN", "ENVIRONMENT", "CLASS", "SYSTEM"}
_MEMBERS = {"PLACE", "LAZY", "TRANSITION"}
_FOLLOWERS = {"IMPORT": "STRING", "SYSTEM": "LBRACE", "ENVIRONMENT": "CLASS", "LAZY": "TRANSITION"}
_BRACES = {"LBRACE": 1, "RBRACE": -1}
_BRACKETS = {**_BRACES, "LPAR": 1, "RPAR": -1, "LSQB": 1, "RSQB": -1}


def parse_model(source: Source, problems: Problems, words: list[Word] | None = None) -> list[s.Located]:
    """The declarations that could be read. A class may lack the members that could not.

    `words` are read in place of the source's own.
    """
    return _Parser(source, problems, words).declarations()


def model_words(source: Source) -> list[Word]:
    return cut_into_words(source, {each.pattern.value: each.name for each in model_grammar().terminals})


def parse_expression(source: Source, problems: Problems, words: list[Word] | None = None) -> s.Expr | None:
    parser = _Parser(source, problems, words)
    try:
        expression: s.Expr = parser.parse("expr", range(len(parser.words)))
    except _Refusal as refusal:
        problems.error(refusal.message, refusal.at)
        return None
    return expression


def load_grammar(name: str, packages: list[str], start: list[str], builder: TreeBuilder | None) -> Lark:
    """The `grammar.lark` of these packages as one. Its tables are kept on disk, under `name`."""
    grammar = "\n".join(files(each).joinpath("grammar.lark").read_text(encoding="utf-8") for each in packages)
    cache = str(cache_file(f"{name}.tables", grammar, lark_version))
    return Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        start=start,
        transformer=builder,
        keep_all_tokens=True,
        cache=cache,
    )


@functools.cache
def model_grammar() -> Lark:
    return load_grammar("model", ["rpoo.language.syntax"], ["model", "member", "expr"], TreeBuilder())


class _Refusal(Exception):
    def __init__(self, message: str, at: Extent) -> None:
        self.message = message
        self.at = at


class _Parser:
    """Parses pieces of a text, each given as a range of its words."""

    def __init__(self, source: Source, problems: Problems, words: list[Word] | None = None) -> None:
        self._source = source
        self._problems = problems
        self._spellings = {terminal.name: terminal.pattern.value for terminal in model_grammar().terminals}
        self._spellings |= IN_RELATIONS
        self.words = model_words(source) if words is None else words

    def declarations(self) -> list[s.Located]:
        found = []
        for piece in self._cut(range(len(self.words)), self._starts_declaration):
            try:
                found += self.parse("model", piece)
            except _Refusal as refusal:
                self._problems.error(refusal.message, refusal.at)
                self._problems.unread_text = True
                found += self._salvage(piece, refusal.at.start)
        return found

    def parse(self, rule: str, piece: range, *, add_brace: bool = False) -> Any:
        parser: Any = model_grammar().parse_interactive("", start=rule)  # Lark leaves its methods untyped.
        depth, position = 0, piece.start
        try:
            for position in piece:
                current = self.words[position]
                parser.feed_token(current)
                depth += _BRACKETS.get(current.type, 0)
                if depth > MAX_NESTING:
                    raise _Refusal(TOO_DEEP, current.at)
            position = piece.stop
            if add_brace:
                parser.feed_token(word("RBRACE", "}", self.words[position - 1].at))
            result = parser.feed_eof()
        except UnexpectedToken:
            # The parser may have closed rules before it refused the word, and so expect too little.
            parser = model_grammar().parse_interactive("", start=rule)
            for accepted in range(piece.start, position):
                parser.feed_token(self.words[accepted])
            expected = {self._spellings.get(name, name) for name in parser.accepts()}
            if rule == "member" and "$END" in expected:
                expected |= {"place", "transition", "lazy", "}"}
            raise self._refusal(expected - {"$END", "PROPERTY", "RELATION", "TYPE"}, position) from None
        _refuse_deep_trees(result if rule == "model" else [result])
        return result

    def _refusal(self, expected: set[str], position: int) -> _Refusal:
        before = self.words[position - 1].at if position else Extent(self._source, 0, 0)
        if position == len(self.words):
            return _Refusal(explain(expected, None, before.text), before)
        return _Refusal(explain(expected, self.words[position], before.text), self.words[position].at)

    def _salvage(self, piece: range, reported: int) -> list[s.Class]:
        """What can be read of a declaration whose first error is at the offset `reported`."""
        head, *bodies = map(self._without_class_brace, self._cut(piece, self._starts_member))
        members = []
        for body in bodies:
            try:
                members.append(self.parse("member", body))
            except _Refusal as refusal:
                if self.words[body.start].at.start >= reported and refusal.at.start > reported:
                    self._problems.error(refusal.message, refusal.at)
                self._skip(body)
        try:
            classes = [d for d in self.parse("model", head, add_brace=True) if isinstance(d, s.Class)]
        except _Refusal:
            classes = []
        if not classes:
            self._skip(piece)
        return [replace(cls, members=tuple(members)) for cls in classes]

    def _skip(self, piece: range) -> None:
        # A stray character or an open string may hide a name.
        text = self.words[piece.start].at.through(self.words[piece.stop - 1].at).text if piece else ""
        self._problems.unread_names.update(re.findall(r"\w+", text))
        self._problems.unread_names.update(self.words[position].value for position in piece)

    def _cut(self, piece: range, starts: Callable[[int, int], bool]) -> Iterator[range]:
        """`starts` is given a word's position, and the number of braces that are open before it."""
        start, braces = piece.start, 0
        for position in piece:
            if position > start and starts(position, braces):
                yield range(start, position)
                start, braces = position, 0
            braces += _BRACES.get(self.words[position].type, 0)
        yield range(start, piece.stop)

    def _starts_declaration(self, position: int, braces: int) -> bool:
        current = self.words[position]
        if current.type in ("PROPERTY", "RELATION"):
            return braces == 0 or current.at.span.column == 1
        if current.type == "NAME" and self.words[position - 1].type in ("RBRACE", "TEXT"):
            # Perhaps a misspelt keyword. A missing brace may have spoilt the count.
            follower = self.words[min(position + 1, len(self.words) - 1)]
            return braces == 0 or (current.at.span.column == 1 and follower.type in ("NAME", "LBRACE"))
        return current.type in _DECLARATIONS and self._is_meant_as_keyword(position)

    def _starts_member(self, position: int, braces: int) -> bool:
        return self.words[position].type in _MEMBERS and self._is_meant_as_keyword(position)

    def _is_meant_as_keyword(self, position: int) -> bool:
        """Tells `place p` from `take place`, where a cut would make two errors of one."""
        if position + 1 == len(self.words):
            return False
        before, current, after = self.words[position - 1 : position + 2]
        if _FOLLOWERS.get(before.type) == current.type:
            return False
        if after.type == _FOLLOWERS.get(current.type, "NAME"):
            return True
        starts_line = "\n" in self._source.text[before.at.end : current.at.start]
        return starts_line and after.at.text[0] not in "=[:,.!?)}"

    def _without_class_brace(self, piece: range) -> range:
        """A member, or the head of a class, without the braces at its end that close the class."""
        stop = piece.stop
        surplus = -sum(_BRACES.get(self.words[position].type, 0) for position in piece)
        surplus += self.words[piece.start].type not in _MEMBERS
        while surplus > 0 and stop > piece.start and self.words[stop - 1].type == "RBRACE":
            stop, surplus = stop - 1, surplus - 1
        return range(piece.start, stop)


def _refuse_deep_trees(roots: list[s.Located]) -> None:
    due = [(root, 0) for root in roots]
    while due:
        node, depth = due.pop()
        if depth > MAX_NESTING:
            raise _Refusal(TOO_DEEP, node.at)
        if depth + node.at.end - node.at.start > MAX_NESTING:  # Each further level takes a character.
            depth += isinstance(node, s.Expr | s.For)
            due.extend((child, depth) for child in node.children())
