"""What a file declares, as a tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rpoo.language import nodes as s
from rpoo.language.source import Extent
from rpoo.language.symbols import Kind, Symbol

_PLAIN: dict[type, tuple[Kind, str]] = {
    s.Constant: ("value", "constant"),
    s.Alias: ("type", "type"),
    s.Function: ("function", "function"),
    s.Property: ("property", "property"),
    s.Relation: ("relation", "relation"),
    s.Parameter: ("parameter", "parameter"),
    s.Place: ("place", "place"),
    s.Object: ("object", "object"),
}


class Entry(NamedTuple):
    symbol: Symbol
    what: str
    name: Extent
    whole: Extent
    within: str
    """The name of its class, transition or enum."""
    children: tuple[Entry, ...] = ()


def entries(nodes: Iterable[s.Located], owner: str = "") -> tuple[Entry, ...]:
    """A message counts as declared wherever it is received."""
    return tuple(entry for node in nodes for entry in _entries(node, owner) if entry.symbol.name)


def flattened(tree: Iterable[Entry]) -> Iterator[Entry]:
    for entry in tree:
        yield entry
        yield from flattened(entry.children)


def _entries(node: s.Located, owner: str) -> Iterator[Entry]:
    def entry(kind: Kind, what: str, name: s.Name, children: Iterable[Entry] = ()) -> Entry:
        symbol = Symbol(kind, name.text, "" if kind == "message" else owner)
        return Entry(symbol, what, name.at, node.at, owner, tuple(children))

    match node:
        case s.Class():
            yield entry("class", "class", node.name, entries(node.parameters + node.members, node.name.text))
        case s.Transition():
            receives = entries(node.all(s.Receive), f"{owner}.{node.name.text}")
            yield entry("transition", "transition", node.name, receives)
        case s.Receive() if node.message.text != "*":
            yield entry("message", "message", node.message)
        case s.Enum():
            yield entry("type", "enum", node.name, entries(node.members, node.name.text))
        case s.Name():
            yield Entry(Symbol("value", node.text), "member", node.at, node.at, owner)
        case s.System() | s.For():
            yield from entries(node.entries)
        case (
            s.Constant()
            | s.Alias()
            | s.Function()
            | s.Property()
            | s.Relation()
            | s.Parameter()
            | s.Place()
            | s.Object()
        ):
            yield entry(*_PLAIN[type(node)], node.name)
