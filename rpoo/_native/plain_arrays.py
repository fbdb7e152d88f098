"""Arrays as a kernel sees them when it runs as plain Python.

As in machine code, an item is read as a whole word, and a value that is written loses the bits that do not
fit. Every use is charged to an allowance, and every write can be undone.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpoo._native.pages import Growable

_STEPS_OF_A_WRITE = 3
_BYTES_IN_A_STEP = 256
"""Of a slice, which numpy handles at once."""


class GaveUpError(Exception):
    """The work needs machine code."""


class Ledger:
    """The steps that are left, of which a read takes one, and what the running call has overwritten."""

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.overwritten: list[tuple[NDArray[Any], Any, Any]] = []

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise GaveUpError

    def undo(self) -> None:
        for items, index, old in reversed(self.overwritten):
            items[index] = old


def signed(number: Any) -> int:
    """The lowest 64 bits, in two's complement."""
    return (int(number) + 2**63) % 2**64 - 2**63


def plain_value(value: Any, ledger: Ledger) -> Any:
    """An argument, as the kernel is to see it."""
    if isinstance(value, Growable):
        value = value.view
    if isinstance(value, np.ndarray):
        return (_Rows if value.dtype.names else Array)(value, ledger)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [plain_value(item, ledger) for item in value])
    return bool(value) if isinstance(value, bool | np.bool_) else signed(value)


class Array:
    def __init__(self, items: NDArray[Any], ledger: Ledger) -> None:
        self.items = items
        self._ledger = ledger

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        self._ledger.spend(1)
        if self._is_item(index):
            return self.items.item(index)
        return plain_value(self.items[index], self._ledger)

    def __setitem__(self, index: Any, value: Any) -> None:
        items = self.items
        old = items.item(index) if self._is_item(index) else self._read_at_once(index).copy()
        self._ledger.spend(_STEPS_OF_A_WRITE)
        self._ledger.overwritten.append((items, index, old))
        try:
            items[index] = value
        except OverflowError:
            items[index] = np.int64(signed(value)).astype(items.dtype)

    def any(self) -> bool:
        return bool(self._read_at_once(slice(None)).any())

    def first_words(self) -> Array:
        """The word that each item starts with."""
        return self

    def _is_item(self, index: Any) -> bool:
        if type(index) is tuple:
            return slice not in map(type, index)
        return type(index) is not slice and self.items.ndim == 1

    def _read_at_once(self, index: Any) -> Any:
        part = self.items[index]
        self._ledger.spend(part.nbytes // _BYTES_IN_A_STEP)
        return part


class _Rows(Array):
    """An array of records."""

    def __init__(self, items: NDArray[Any], ledger: Ledger) -> None:
        super().__init__(items, ledger)
        self._row = _row_class(items.dtype.names)
        self._columns: dict[str, Array] = {}

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index) if type(index) is slice else self._row(self, index)

    def column(self, field: str) -> Array:
        if field not in self._columns:
            self._columns[field] = Array(self.items[field], self._ledger)
        return self._columns[field]

    def first_words(self) -> Array:
        return self.column(self._row.fields[0])


@functools.cache
def _row_class(names: tuple[str, ...]) -> Any:
    class Row:
        """It stands for a record, and holds no copy."""

        fields = names

        def __init__(self, rows: _Rows, index: int) -> None:
            self._rows, self._index = rows, index

    def field(name: str) -> property:
        return property(
            lambda row: row._rows.column(name)[row._index],
            lambda row, value: row._rows.column(name).__setitem__(row._index, value),
        )

    for name in names:
        setattr(Row, name, field(name))
    return Row
