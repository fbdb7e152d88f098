"""The nodes and edges of a DOT file, with their places."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import pyparsing as pp

from rpoo._support.errors import InputError, Span
from rpoo._support.progress import progress
from rpoo.language.source import Source

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # It uses pyparsing's old names.
    from pydot.dot_parser import GraphParser

Attributes = dict[str, str]
"""The values are as written, in their quotes or angle brackets."""


class Item(NamedTuple):
    """A node, which has one name, or an edge, which has two."""

    names: tuple[str, ...]
    attributes: Attributes
    span: Span


class Graph(NamedTuple):
    nodes: dict[str, Item]
    edges: list[Item]


def _statement() -> pp.ParserElement:
    """From pydot's names, strings and attributes, with each brace as a statement of its own.

    pydot's rule for a whole graph keeps no places, and takes time that doubles with each level of braces.
    """
    name = GraphParser.ID
    attributes = pp.Group(GraphParser.attr_list)("attributes")
    node = name + pp.Suppress(":" + name)[0, 2]
    keyword = pp.Regex(r"(?i)(?:(?:strict\s+)?(?:di)?graph|subgraph)\b")
    opening = pp.Opt(keyword("keyword") + pp.Opt(name)) + pp.Literal("{")("opening")
    default = pp.Regex(r"(?i)(?:node|edge|graph)\b")("default") + attributes
    way = pp.Group(pp.DelimitedList(node, "->"))("way")
    item = way + pp.Opt(attributes) + ~pp.Regex(r"->|--|[=\[]")
    setting = name + "=" + GraphParser.righthand_id
    statement = opening | default | item | setting | pp.Literal("}")("closing")
    for comment in GraphParser.parser.ignoreExprs:
        statement.ignore(comment)
    return statement


_STATEMENT = _statement().parse_with_tabs()
_BETWEEN = re.compile(r"(?:[\s;]|(?://|#)[^\n]*|/\*.*?\*/)*+", re.DOTALL)


def read_graph(source: Source) -> Graph:
    graph = Graph({}, [])
    scopes: list[dict[str, Attributes]] = []
    """For each open brace, the defaults of nodes and edges."""
    is_begun = False
    for found, span in _statements(source):
        if not scopes:
            if is_begun:
                raise InputError("this is after the graph's end; a file holds one graph", span)
            if "digraph" not in found.keyword.lower():
                raise InputError("expected a directed graph, `digraph NAME {`", span)
            is_begun = True
        attributes = {key: value for each in found.attributes for key, value in each.attrs.items()}
        if None in attributes.values():
            raise InputError("an attribute here has no `=`; put a label of several words in quotes", span)
        if "opening" in found:
            scopes.append(dict(scopes[-1]) if scopes else {"node": {}, "edge": {}, "graph": {}})
        elif "closing" in found:
            scopes.pop()
        elif "default" in found:
            kind = found["default"].lower()
            scopes[-1][kind] = scopes[-1][kind] | attributes
        elif "way" in found:
            names = [unquoted(name) for name in found["way"]]
            for name in names:
                graph.nodes.setdefault(name, Item((name,), scopes[-1]["node"], span))
            if len(names) == 1:
                graph.nodes[name] = Item((name,), graph.nodes[name].attributes | attributes, span)
            graph.edges.extend(Item(ends, scopes[-1]["edge"] | attributes, span) for ends in pairwise(names))
    if not is_begun:
        raise InputError("this file is empty; expected `digraph NAME {`", Span(source.name))
    if scopes:
        end = len(source.text.rstrip())
        raise InputError("the graph has no closing `}`; is the file cut short?", source.span(end - 1, end))
    return graph


def _statements(source: Source) -> Iterator[tuple[pp.ParseResults, Span]]:
    text, end = source.text, 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        try:
            end, found = _STATEMENT._parse(text, start)  # The public methods cannot start within a text.
        except pp.ParseException:
            raise InputError(
                'expected a node or an edge, as in `s0 -> s1 [label="input / output"]`',
                source.span(start, start + 1),
            ) from None
        span = source.span(start, end)
        progress(f"reading {source.name}: line {span.line:,}")
        yield found, span


def unquoted(name: str) -> str:
    return name[1:-1].replace('\\"', '"') if name.startswith('"') else name
