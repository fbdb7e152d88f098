"""Numbers the distinct labels of an `.aut` file, with no Python object for each transition."""

from __future__ import annotations

import numpy as np

from rpoo._native.compiled import hot, inlined, interruptibly
from rpoo._native.intrinsics import eight_bytes, prefetch
from rpoo._native.pages import Growable
from rpoo.formats.aut.syntax import LABEL_END, LABEL_START, Array, Block

_MIXER = 0x2545F4914F6CDD1D
_AHEAD = 6
_LOW_HALF = 2**32 - 1
# A stored label ends with a line break, and fills its last word with a byte that UTF-8 never uses.
_FILLER = b"\xff"
_ENDING = int.from_bytes(b"\n" + 7 * _FILLER, "little", signed=True)


class LabelTable:
    """A hash table of labels, which are stored and compared eight bytes at a time."""

    def __init__(self) -> None:
        self._count = 0
        self._slots: Array = np.zeros(1, np.int64)  # half a hash, then 1 + the label's number
        self._starts = Growable(1, np.int64)  # of each label in `_words`
        self._words = Growable(1, np.int64)

    @property
    def bytes(self) -> int:
        return self._slots.nbytes + self._starts.view.nbytes + self._words.view.nbytes

    def number(self, block: Block) -> Array:
        """The number of each transition's label. New labels get the next numbers."""
        most = self._count + len(block.rows)
        if 2 * most > len(self._slots):
            slots = np.zeros(2 ** (2 * most).bit_length(), np.int64)
            interruptibly(_move_slots, self._slots, slots)
            self._slots = slots
        self._words.extend_to(self._starts[self._count] + len(block.data) // 8 + len(block.rows))
        self._starts.extend_to(most + 1)
        hashes, numbers = np.empty(len(block.rows), np.int64), np.empty(len(block.rows), np.int32)
        data = np.frombuffer(block.data, np.uint8)
        self._count = _number(
            data, block.rows, hashes, self._slots, self._starts.view, self._words.view, self._count, numbers
        )
        return numbers

    def texts(self) -> list[str]:
        texts: list[str] = []
        batch = 2**14  # Python sees Ctrl-C between batches.
        for first in range(0, self._count, batch):
            words = self._words[self._starts[first] : self._starts[min(first + batch, self._count)]]
            texts += words.tobytes().translate(None, _FILLER).decode().split("\n")[:-1]
        return texts


@hot
def _number(
    data: Array, rows: Array, hashes: Array, slots: Array, starts: Array, words: Array, count: int, ids: Array
) -> int:
    for row in range(len(rows)):
        mixed, end = 0, rows[row, LABEL_END]
        for at in range(rows[row, LABEL_START], end + 1, 8):
            mixed = (mixed ^ _stored_word(data, at, end)) * _MIXER
            mixed ^= mixed >> 32 & _LOW_HALF
        hashes[row] = mixed * _MIXER & ~_LOW_HALF

    mask = len(slots) - 1
    for row in range(len(rows)):
        if row + 3 * _AHEAD < len(rows):
            # With many labels, a look-up would wait for memory three times.
            prefetch(slots, hashes[row + 3 * _AHEAD] >> 32 & mask)
            prefetch(starts, _likely_number(slots, hashes[row + 2 * _AHEAD]))
            prefetch(words, starts[_likely_number(slots, hashes[row + _AHEAD])])
        start, end = rows[row, LABEL_START], rows[row, LABEL_END]
        slot = hashes[row] >> 32 & mask
        while slots[slot]:
            if slots[slot] & ~_LOW_HALF == hashes[row]:
                at, word = start, starts[(slots[slot] & _LOW_HALF) - 1]
                while at <= end and words[word] == _stored_word(data, at, end):
                    at, word = at + 8, word + 1
                if at > end:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            word = starts[count]
            for at in range(start, end + 1, 8):
                words[word] = _stored_word(data, at, end)
                word += 1
            count += 1
            starts[count] = word
            slots[slot] = hashes[row] | count
        ids[row] = (slots[slot] & _LOW_HALF) - 1
    return count


@inlined
def _likely_number(slots: Array, hashed: int) -> int:
    slot: int = slots[hashed >> 32 & (len(slots) - 1)]
    return (slot & _LOW_HALF) - 1 if slot and slot & ~_LOW_HALF == hashed else 0


@hot
def _move_slots(old: Array, new: Array) -> None:
    mask = len(new) - 1
    for index in range(len(old)):
        if old[index]:
            slot = old[index] >> 32 & mask
            while new[slot]:
                slot = (slot + 1) & mask
            new[slot] = old[index]


@inlined
def _stored_word(data: Array, at: int, end: int) -> int:
    word: int = eight_bytes(data, at)
    if end - at >= 8:
        return word
    bits = 8 * (end - at)
    return word & ((1 << bits) - 1) | _ENDING << bits
