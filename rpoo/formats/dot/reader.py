"""What a DOT graph means: a Mealy machine, a Moore machine or a transition system. Its labels tell which."""

from __future__ import annotations

import html
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, read_text
from rpoo._support.progress import warn
from rpoo._support.wording import composed, did_you_mean, printable
from rpoo.formats.dot.syntax import Graph, Item, read_graph, unquoted
from rpoo.formats.machine import Edge, Machine
from rpoo.language.source import Source

MAX_BYTES = 2**20
"""pydot reads some tens of kilobytes a second."""

_START = re.compile(r"__start\d*")
_BREAK = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)
_ROW_END = re.compile(r"</tr\s*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_ESCAPE = re.compile(r"\\([nlr\\])")
_PROBABILITY = re.compile(r".*:(?:[01]\.\d+|\d(?:\.\d+)?e-\d+)")


class _Arrow(NamedTuple):
    """One meaning of an edge. Its label may have several."""

    edge: Item
    name: str
    output: str | None


def read_dot(path: FilePath, silent: Collection[str] = ()) -> Machine:
    """An edge whose output is one of `silent` has only its input."""
    graph = read_graph(Source(str(path), read_text(path, MAX_BYTES)))
    start = _start(graph, Span(str(path)))
    states = [node for name, node in graph.nodes.items() if not _START.fullmatch(name)]
    arrows = [arrow for edge in graph.edges if not _START.fullmatch(edge.names[0]) for arrow in _arrows(edge)]
    if arrows and all(_PROBABILITY.fullmatch(arrow.output or arrow.name) for arrow in arrows):
        raise InputError("these labels have probabilities, which rpoo does not read", arrows[0].edge.span)
    is_plain = not _all_or_none("edge", "`input / output`", [(each.edge, each.output) for each in arrows])
    if is_plain and _all_or_none("node", "`name | output`", [(node, _output(node)) for node in states]):
        arrows = [each._replace(output=_output(graph.nodes[each.edge.names[1]])) for each in arrows]
        is_plain = False
    if is_plain and (final := [n for n in states if "doublecircle" in n.attributes.get("shape", "")]):
        warn("accepting states are not used: every path of this graph is allowed", final[0].span)
    quiet = _silent_outputs(silent, {arrow.output or "" for arrow in arrows}, Span(str(path)))

    def labels(name: str, output: str | None) -> tuple[str, ...]:
        if output is None:
            return (name,)
        sent = "?" + name.removeprefix("?")
        return (sent,) if output.removeprefix("!") in quiet else (sent, "!" + output.removeprefix("!"))

    edges = ((Edge(e.names[0], labels(name, output), e.names[1]), e.span) for e, name, output in arrows)
    return Machine.of(start, edges, is_plain=is_plain)


def _start(graph: Graph, file: Span) -> str:
    pointers = [edge for edge in graph.edges if _START.fullmatch(edge.names[0])]
    if not pointers:
        raise InputError("this graph has no start; add the edge `__start0 -> NAME` to its first state", file)
    for edge in graph.edges:
        if _START.fullmatch(edge.names[1]):
            raise InputError(f"`{edge.names[1]}` only marks the start, so no edge may lead to it", edge.span)
    first = pointers[0]
    if other := next((edge for edge in pointers if edge.names[1] != first.names[1]), None):
        raise InputError(f"this is a second start; the first is on line {first.span.line}", other.span)
    return first.names[1]


def _all_or_none(kind: str, form: str, outputs: Sequence[tuple[Item, str | None]]) -> bool:
    """Whether they have outputs. If only some do, the error is at the first of the fewer."""
    having = [item for item, output in outputs if output is not None]
    lacking = [item for item, output in outputs if output is None]
    if having and lacking:
        if len(having) < len(lacking):
            odd, problem = having[0], f"is {form}, and that on line {lacking[0].span.line} is plain"
        else:
            odd, problem = lacking[0], f"is plain, and that on line {having[0].span.line} is {form}"
        raise InputError(f"mixed kinds of label: this {kind}'s {problem}", odd.span)
    return bool(having)


def _arrows(edge: Item) -> Iterator[_Arrow]:
    lines = _lines(edge)
    if not any(lines):
        if "invis" in edge.attributes.get("style", ""):  # It only steers the layout.
            return
        raise InputError("this edge has no label; an internal step has the label `i`", edge.span)
    pairs: list[tuple[str, str | None]]
    if len(lines) == 2 and "/" not in lines[0] and _BREAK.search(edge.attributes["label"]):
        pairs = [(name, lines[1]) for name in lines[0].split("|")]
    else:
        lines = list(filter(None, lines))
        texts = lines if all("/" in line for line in lines) else [" ".join(lines)]
        parts = (text.partition("/") for text in texts)
        pairs = [(name, output.strip() if slash else None) for name, slash, output in parts]
    for name, output in pairs:
        if not name.strip():
            raise InputError("this label has no input before its output", edge.span)
        yield _Arrow(edge, name.strip(), output)


def _output(node: Item) -> str | None:
    """AALpy writes a Moore machine's state as `name|output`, and LearnLib as `name / output`."""
    text = " ".join(_lines(node)).strip()
    if text.startswith("{") and text.endswith("}"):
        text = text[1:-1]
    _, sign, output = text.partition("|" if "|" in text else "/")
    return output.strip() if sign else None


def _lines(item: Item) -> list[str]:
    """Its label, as Graphviz shows it."""
    label = item.attributes.get("label", "")
    if label.startswith("<"):
        marked = _BREAK.sub("\n", _ROW_END.sub("\n", " ".join(label[1:-1].split())))
        text = html.unescape(_TAG.sub("", marked))
    else:
        text = _ESCAPE.sub(lambda found: "\\" if found[1] == "\\" else "\n", unquoted(label))
    return [line.strip() for line in text.split("\n")]


def _silent_outputs(given: Collection[str], outputs: Collection[str], file: Span) -> set[str]:
    known = {output.removeprefix("!") for output in outputs}
    names = [composed(name).strip().removeprefix("!") for name in given]
    for name in names:
        if name not in known:
            warn(f"--silent: there is no output `{printable(name, 80)}`{did_you_mean(name, known)}", file)
    return {"", *names}
