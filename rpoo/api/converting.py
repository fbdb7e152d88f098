"""Turns a net into a model and back, and a test graph into the other dialect."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, check_destination, write_text
from rpoo.formats.aut.tools import Tool, labels_for
from rpoo.formats.model_text import check_new_model
from rpoo.formats.pnml.from_model import model_as_net, net_as_pnml
from rpoo.formats.pnml.net import Net, SymmetricNet
from rpoo.formats.pnml.reader import read_pnml
from rpoo.formats.pnml.to_model import net_as_text
from rpoo.language.model import Model

if TYPE_CHECKING:
    from rpoo.ioco.generation.test_graph import Dialect


class NetSize(NamedTuple):
    places: int
    transitions: int


class GraphSize(NamedTuple):
    states: int
    transitions: int


def pnml_to_model(source: FilePath, output: FilePath, laid_out: Callable[[str, Path], str]) -> NetSize:
    check_new_model(output)
    net = read_pnml(source)
    text = net_as_text(net)
    write_text(output, laid_out(text, Path(output)) if isinstance(net, SymmetricNet) else text)
    return _size(net)


def model_to_pnml(model: Model, output: FilePath) -> NetSize:
    check_destination(output, [model.path])
    net = model_as_net(model)
    write_text(output, net_as_pnml(net))
    return _size(net)


def _size(net: Net | SymmetricNet) -> NetSize:
    return NetSize(len(net.places), len(net.transitions))


def respell_test_graph(
    source: FilePath, output: FilePath, dialect: Dialect, io: FilePath | None, tool: Tool | None = None
) -> GraphSize:
    """TESTOR's dialect does not tell inputs from outputs, so it gets an `.io` file beside it."""
    from rpoo.formats.aut.writer import write_aut
    from rpoo.formats.side_files import write_io
    from rpoo.ioco.generation.dialects import read_test_graph
    from rpoo.messages.message import LOCK
    from rpoo.semantics.labels import INTERNAL_LABELS

    directions = Path(output).with_suffix(".io") if dialect == "testor" else None
    for destination in (output, directions):
        check_destination(destination, [source, io])
    graph = read_test_graph(source, io=io)
    if directions and (hidden := set(INTERNAL_LABELS).intersection(graph.lts.labels)):
        raise InputError(
            f"in TESTOR's dialect, the message `{min(hidden)}` would be internal", Span(str(source))
        )
    written = graph.spelled(dialect)
    write_aut(written, output, tool)
    if directions:
        inputs, outputs = sorted(graph.inputs), sorted(set(graph.lts.labels) - graph.inputs - {LOCK})
        write_io(directions, labels_for(tool, inputs), labels_for(tool, outputs))
    return GraphSize(written.states, written.transitions)


def respell_labels(source: FilePath, output: FilePath, tool: Tool) -> GraphSize:
    """Of any `.aut` file."""
    from rpoo.formats.aut.files import read_aut
    from rpoo.formats.aut.writer import write_aut

    check_destination(output, [source])
    write_aut(lts := read_aut(source), output, tool)
    return GraphSize(lts.states, lts.transitions)
