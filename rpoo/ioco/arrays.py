"""Rows of unequal length in flat arrays, and arrays that grow within the limits."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rpoo._compiled import inlined, interruptibly
from rpoo._limits import Limits

Offsets: TypeAlias = NDArray[np.int64]
Ids: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]

Item = TypeVar("Item", bound=np.generic)


def offsets_of(lengths: ArrayLike) -> Offsets:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def row_numbers(offsets: Offsets) -> Ids:
    """The row of each item: for a graph, the source of each edge."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def row_items(starts: Offsets, lengths: Offsets) -> Offsets:
    """The ranges with these starts and lengths, one after the other."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def grown(array: NDArray[Item], rows: int, limits: Limits, work: str) -> NDArray[Item]:
    """The array itself if it has this many rows, else a copy with room for half as many again."""
    if rows <= len(array):
        return array
    rows += rows // 2
    limits.require(rows * array.strides[0], work)
    larger = np.empty((rows, *array.shape[1:]), array.dtype)
    interruptibly(np.copyto, larger[: len(array)], array)
    return larger


def hash_slots(entries: int, limits: Limits, work: str) -> Ids:
    """An empty hash table, a power of two in size, that this many entries leave more than half empty."""
    size = 1 << (2 * entries).bit_length()
    limits.require(4 * size, work)
    return np.zeros(size, np.int32)


@inlined
def scrambled(number: Any) -> Any:
    """A hash of an integer, good enough that sums of hashes tell sets apart."""
    bits = (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits ^ (bits >> np.uint64(32)))
