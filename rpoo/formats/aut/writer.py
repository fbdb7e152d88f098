"""Writes a transition system as an `.aut` file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpoo._native.compiled import hot, inlined
from rpoo._native.intrinsics import prefetch
from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, writing
from rpoo._support.progress import progress
from rpoo.formats.aut.pipeline import one_ahead
from rpoo.formats.aut.tools import Tool, labels_for
from rpoo.statespace.lts import Lts

Array = NDArray[Any]

BUFFER_SIZE = 2**20
_AHEAD = 8
_BATCH = 2**12
_LINE_WITHOUT_LABEL = len(f'({2**31}, "", {2**31})\n')
_SPACE, _OPEN, _CLOSE, _COMMA, _QUOTE, _ZERO, _LINE_BREAK = b' (),"0\n'


def write_aut(lts: Lts, path: FilePath, tool: Tool | None = None) -> None:
    """Write the whole file, or leave `path` as it was."""
    text, breaks = _joined(labels_for(tool, lts.labels), path)
    with writing(path) as file:
        file.write(f"des (0, {lts.transitions}, {lts.states})\n".encode())
        for lines, edges in one_ahead(_lines(lts, text, breaks)):
            file.write(lines.data)
            if edges < lts.transitions:
                progress(f"writing {path}: {edges:,} of {lts.transitions:,} transitions")


def _lines(lts: Lts, text: Array, breaks: Array) -> Iterator[tuple[Array, int]]:
    """Blocks of lines, each with the number of edges so far. Two buffers take turns."""
    buffers = cycle(
        np.empty((2, BUFFER_SIZE + _LINE_WITHOUT_LABEL + np.diff(breaks).max(initial=0)), np.uint8)
    )
    state = edge = 0
    while edge < lts.transitions:
        buffer = next(buffers)
        size, state, edge = _fill(
            buffer, BUFFER_SIZE, state, edge, lts.offsets, lts.label_ids, lts.targets, text, breaks
        )
        yield buffer[:size], edge


def _joined(labels: Sequence[str], path: FilePath) -> tuple[Array, Array]:
    """The labels' bytes with a line break on either side of each, and where those are."""
    text, breaks = bytearray(b"\n"), [np.zeros(1, np.int64)]
    for first in range(0, len(labels), _BATCH):
        batch = labels[first : first + _BATCH]
        joined = "\n".join([*batch, ""]).encode()
        breaks.append(len(text) + np.flatnonzero(np.frombuffer(joined, np.uint8) == _LINE_BREAK))
        if len(breaks[-1]) != len(batch) or b"\r" in joined:
            label = next(label for label in batch if "\n" in label or "\r" in label)
            raise InputError(f"cannot write a label with a line break: {label!r}", Span(str(path)))
        text += joined
    return np.frombuffer(text, np.uint8), np.concatenate(breaks)


@hot
def _fill(
    buffer: Array,
    enough: int,
    state: int,
    edge: int,
    offsets: Array,
    label_ids: Array,
    targets: Array,
    text: Array,
    breaks: Array,
) -> tuple[int, int, int]:
    """Put lines in the buffer from `edge` on. Gives their size, and the state and edge to go on from."""
    at = 0
    while edge < len(targets) and at < enough:
        if edge + 2 * _AHEAD < len(targets):
            prefetch(breaks, label_ids[edge + 2 * _AHEAD])
            prefetch(text, breaks[label_ids[edge + _AHEAD]])
            prefetch(text, breaks[label_ids[edge + _AHEAD] + 1])
        while offsets[state + 1] <= edge:
            state += 1
        buffer[at] = _OPEN
        at = _put_number(buffer, at + 1, state)
        buffer[at], buffer[at + 1], buffer[at + 2] = _COMMA, _SPACE, _QUOTE
        start = breaks[label_ids[edge]] + 1
        length = breaks[label_ids[edge] + 1] - start
        for index in range(length):
            # Unsigned indexes need no check for a negative one, so the loop is vectorised.
            buffer[np.uint64(at + 3 + index)] = text[np.uint64(start + index)]
        at += 3 + length
        buffer[at], buffer[at + 1], buffer[at + 2] = _QUOTE, _COMMA, _SPACE
        at = _put_number(buffer, at + 3, targets[edge])
        buffer[at], buffer[at + 1] = _CLOSE, _LINE_BREAK
        at += 2
        edge += 1
    return at, state, edge


@inlined
def _put_number(buffer: Array, at: int, number: int) -> int:
    end, power = at + 1, 10
    while power <= number:
        end, power = end + 1, power * 10
    for place in range(end - 1, at - 1, -1):
        buffer[place] = _ZERO + number % 10
        number //= 10
    return end
