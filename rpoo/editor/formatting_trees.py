"""Parse trees that hold every word of a text, as it is spelt and with its place."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from lark import Lark, Token, Tree

from rpoo.language.problems import Problems
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.parser import load_grammar, parse_model
from rpoo.language.syntax.tokens import Word, cut_into_words
from rpoo.purposes import syntax as purposes
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.parser import TEMPORAL, formula_words, parse_formula

Node = Tree[Token]


def model_tree(text: str, name: str) -> Node:
    source, problems = Source(name, text), Problems()
    parse_model(source, problems)
    problems.raise_errors()
    words = cut_into_words(source, {each.pattern.value: each.name for each in _model_grammar().terminals})
    tree = _parsed(_model_grammar(), words, 0)
    declared = Declarations(None)
    declared.values = declared.functions = {each.value for each in words if each.type == "NAME"} & {*TEMPORAL}
    for node in tree.find_data("property"):
        braced = node.children.pop()
        assert isinstance(braced, Token)
        start, end = braced.start_pos or 0, braced.end_pos or 0
        formula = _formula_tree(Extent(source, start + 1, end - 1), declared)
        node.children += [
            _token("LBRACE", text, start, start + 1),
            formula,
            _token("RBRACE", text, end - 1, end),
        ]
    return tree


def _formula_tree(at: Extent, declared: Declarations) -> Node:
    parse_formula(at, declared)
    tree = _parsed(_formula_grammar(), formula_words(at, declared), at.start)
    for node in tree.find_data("events"):
        # What stands in `after(...)` is in another language, and stays as it is written.
        first, *_, last = node.scan_values(bool)
        node.children = [_token("EVENTS", at.source.text, first.start_pos or 0, last.end_pos or 0)]
    return tree


def purpose_tree(text: str, name: str) -> Node:
    purposes.Source(name, text).parse("body")
    tree = _purpose_grammar().parse(text)
    for node in tree.iter_subtrees():
        node.children = [each for each in node.children if getattr(each, "type", "") != "_NL"]
    return tree


def _parsed(grammar: Lark, words: Iterable[Word], offset: int) -> Node:
    parser: Any = grammar.parse_interactive("")  # Lark leaves its methods untyped.
    for each in words:
        parser.feed_token(
            Token(each.type, each.at.text, offset + each.at.start, end_pos=offset + each.at.end)
        )
    tree: Node = parser.feed_eof()
    return tree


def _token(kind: str, text: str, start: int, end: int) -> Token:
    return Token(kind, text[start:end], start, end_pos=end)


@functools.cache
def _model_grammar() -> Lark:
    return load_grammar("model-layout", ["rpoo.language.syntax"], ["model"], None)


@functools.cache
def _formula_grammar() -> Lark:
    return load_grammar("property", ["rpoo.language.syntax", "rpoo.verification.language"], ["expr"], None)


@functools.cache
def _purpose_grammar() -> Lark:
    return Lark.open_from_package(
        "rpoo.purposes",
        "grammar.lark",
        parser="lalr",
        start="body",
        keep_all_tokens=True,
        maybe_placeholders=False,
    )
