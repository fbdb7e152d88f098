"""Aldebaran (`.aut`) files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rpoo._native.compiled import interruptibly
from rpoo._support.errors import InputError, LimitError, Span
from rpoo._support.files import MAX_TEXT_BYTES, FilePath, reading
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.formats.aut.labels import LabelTable
from rpoo.formats.aut.syntax import LINE, SOURCE, TARGET, Array, AutScanner, Block, Header
from rpoo.formats.machine import Edge, Machine
from rpoo.statespace.building import lts_from_edges
from rpoo.statespace.lts import Lts

# The most that each stage takes for a transition, or for a state.
_BYTES_TO_BUILD = 24
_BYTES_TO_SORT = 100


class AutLine(NamedTuple):
    source: int
    label: str
    target: int
    span: Span


class AutEdges(NamedTuple):
    """A file's transitions in its order, with its state numbers."""

    initial: int
    sources: Array
    label_ids: Array
    targets: Array
    labels: list[str]


def read_aut(path: FilePath, *, limits: Limits = Limits()) -> Lts:
    """The reachable part of a file, with each of its labels once."""
    return reachable_part(read_aut_edges(path, limits), path, limits)


def read_aut_edges(path: FilePath, limits: Limits) -> AutEdges:
    work = f"reading {path}"
    with reading(path) as file:
        scanner = AutScanner(file, str(path))
        header, count = scanner.header, _Count(scanner.header)
        state_type = np.int32 if header.states <= 2**31 else np.int64
        table = LabelTable()
        columns: list[list[Array]] = [[np.empty(0, np.int32)] for _ in range(3)]
        for index, block in enumerate(count.of(scanner.blocks())):
            columns[0].append(block.rows[:, SOURCE].astype(state_type))
            columns[1].append(table.number(block))
            columns[2].append(block.rows[:, TARGET].astype(state_type))
            if index % 16 == 15:
                limits.require(_BYTES_TO_BUILD * count.lines + 3 * table.bytes, work)
                progress(f"{work}: {count.lines:,} of {header.transitions:,} transitions")
    sources, label_ids, targets = (interruptibly(np.concatenate, columns.pop(0)) for _ in range(3))
    if count.lines > header.transitions or header.states > 2 * count.lines:
        limits.require(_BYTES_TO_SORT * count.lines, work)
    else:
        limits.require(_BYTES_TO_BUILD * (count.lines + header.states), work)
    if count.lines > header.transitions:
        count.check_distinct(interruptibly(_distinct, sources, label_ids, targets))
    return AutEdges(header.initial, sources, label_ids, targets, table.texts())


def reachable_part(edges: AutEdges, path: FilePath, limits: Limits) -> Lts:
    lts = lts_from_edges(*edges[1:], initial=edges.initial)
    if lts.states > limits.states:
        raise LimitError(f"stopped at {limits.states_text}: {path} has {lts.states:,}")
    return lts if lts.transitions == len(edges.sources) else interruptibly(_without_unused_labels, lts)


def read_aut_lines(path: FilePath) -> tuple[int, list[AutLine]]:
    """The initial state and every transition of a small file, in its order and with its state numbers."""
    scanner, lines = _scanned_lines(path)
    return scanner.header.initial, lines


def read_aut_machine(path: FilePath) -> Machine:
    """A small file, with its own names or numbers for the states."""
    scanner, lines = _scanned_lines(path)
    names = list(scanner.numbers)

    def name(state: int) -> str:
        return names[state] if names else str(state)

    edges = ((Edge(name(each.source), (each.label,), name(each.target)), each.span) for each in lines)
    return Machine.of(name(scanner.header.initial), edges, is_plain=True)


def _scanned_lines(path: FilePath) -> tuple[AutScanner, list[AutLine]]:
    with reading(path) as file:
        scanner = AutScanner(file, str(path))
        count, blocks, size = _Count(scanner.header), [], 0
        for block in count.of(scanner.blocks()):
            blocks.append(block)
            if (size := size + len(block.data)) > MAX_TEXT_BYTES:
                message = f"this file is larger than the limit of {MAX_TEXT_BYTES / 2**20:g} MB"
                raise InputError(message, Span(str(path)))
    lines = []
    for data, rows in blocks:
        for line, source, target, start, end in rows.tolist():
            text = data[data.rfind(b"\n", 0, start) + 1 : data.index(b"\n", end)].decode()
            span = Span(scanner.name, line, source_line=text)
            lines.append(AutLine(source, data[start:end].decode(), target, span))
    if count.lines > scanner.header.transitions:
        count.check_distinct(len({line[:3] for line in lines}))
    return scanner, lines


class _Count:
    """Holds the body to the header, which may count the lines or the distinct transitions."""

    def __init__(self, header: Header) -> None:
        self.lines = 0
        self._header = header
        self._first_extra_line = 0

    def of(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if 0 <= (row := self._header.transitions - self.lines) < len(block.rows):
                self._first_extra_line = int(block.rows[row, LINE])
            self.lines += len(block.rows)
            yield block
        if self.lines < self._header.transitions:
            raise InputError(f"too few transitions: {self._counts()}; is it cut short?", self._header.span)

    def check_distinct(self, distinct: int) -> None:
        """For a file with more lines than its header declares."""
        if distinct != self._header.transitions:
            repeats = f", or {distinct:,} without repeats" if distinct < self.lines else ""
            span = Span(self._header.span.file, self._first_extra_line)
            raise InputError(f"too many transitions: {self._counts()}{repeats}", span)

    def _counts(self) -> str:
        return f"the header declares {self._header.transitions:,}, and the file has {self.lines:,}"


def _distinct(*columns: Array) -> int:
    order = np.lexsort(columns)
    return 1 + int(np.count_nonzero(np.any([np.diff(column[order]) != 0 for column in columns], axis=0)))


def _without_unused_labels(lts: Lts) -> Lts:
    used, numbers = lts.used_labels, np.zeros(len(lts.labels), np.int32)
    numbers[used] = np.arange(len(used))
    return replace(lts, label_ids=numbers[lts.label_ids], labels=[lts.labels[label] for label in used])
