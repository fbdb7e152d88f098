"""The events of one state, found by walking decision trees."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._native.compiled import hot, inlined
from rpoo.statespace.kernel.bags import (
    BUFFER_FULL,
    DONE,
    MISSED,
    MODEL_ERROR,
    count_of,
    decode,
    flip_code,
    mark_bits,
    read_code,
    work_out_change,
)
from rpoo.statespace.kernel.tables import (
    ABSENT,
    CHANGED_CODE,
    CHILD_OF,
    CONTENTS,
    DEAD_END,
    EITHER,
    EMPTY,
    ERROR,
    EVENT,
    HOLDS,
    MENTIONED,
    PICK,
    UNKNOWN,
    Packed,
    Rows,
    Tables,
    Words,
    pair_key,
    recall,
    row,
    row_type,
    scramble,
)

MISS = row_type("state", "node", "answer")
COUNTS = row_type(
    "states", "edges", "unknown", "misses", "error", "steps", "alone", "idle_searches", "idle_states"
)


class Batch(NamedTuple):
    """The successors of a run of states. Each thread has its own."""

    counts: Rows
    ends: Words
    """For each state, where its successors end."""
    words: Words
    labels: NDArray[np.int32]
    """Twice the number of the label's text, plus one if the event is lazy."""
    hashes: Words
    targets: NDArray[np.int32]
    unknown: NDArray[np.int32]
    """The edges whose targets were not found at first."""
    misses: Rows
    """The branches that the trees lack, each with a state that needs it."""
    stack: Words
    spine: Words
    idle_words: Words
    """The states that idle events lead to from the one at hand, and their hash table."""
    idle_buckets: Words


@inlined
def hash_words(words: Packed, start: int, width: int) -> int:
    """Zero words at the end don't count, so a state keeps its hash when all states grow wider."""
    hashed = 0
    for word in range(width - 1, -1, -1):
        hashed = scramble(hashed + words[np.uint64(start + word)])
    return scramble(hashed)


@inlined
def same_words(left: Packed, left_start: int, right: Packed, right_start: int, width: int) -> bool:
    word = 0
    while word < width and left[np.uint64(left_start + word)] == right[np.uint64(right_start + word)]:
        word += 1
    return word == width


@inlined
def _is_mentioned(tables: Tables, words: Packed, start: int, masks: Words, mask: int, wanted: int) -> bool:
    watched = row(tables.objects, wanted).watched
    while watched:
        slot = row(tables.entries, watched).value
        mark_bits(tables, masks, mask, slot)
        bag = decode(tables, slot, read_code(tables, words, start, slot))
        while bag:
            mention = row(tables.items, row(tables.cells, bag).item).mentions
            while mention:
                if row(tables.entries, mention).value == wanted:
                    return True
                mention = row(tables.entries, mention).next
            bag = row(tables.cells, bag).rest
        watched = row(tables.entries, watched).next
    return False


@inlined
def _apply(
    tables: Tables, batch: Batch, words: Packed, source: int, start: int, masks: Words, mask: int, event: Any
) -> int:
    """Apply an event's changes, and then those of each ended object, to a successor in the batch."""
    changes, ended, written = event.subject, event.yes, 0
    while changes or ended:
        if not changes:
            changes = row(tables.objects, row(tables.entries, ended).value).ending
            ended = row(tables.entries, ended).next
            continue
        change = row(tables.entries, changes).value
        slot = row(tables.changes, change).slot
        # Where the source has the same code, this change need not wait for the result of the last.
        if written & row(tables.slots, slot).bits:
            code = read_code(tables, batch.words, start, slot)
        else:
            code = read_code(tables, words, source, slot)
        changed = recall(tables, pair_key(CHANGED_CODE, change, 0), code)
        if changed == ABSENT:
            status = work_out_change(tables, change, code, batch.spine, batch.counts[0].alone != 0)
            if status != DONE:
                return status
            continue
        mark_bits(tables, masks, mask, slot)
        flip_code(tables, batch.words, start, slot, code ^ changed)
        written |= row(tables.slots, slot).bits
        changes = row(tables.entries, changes).next
    return DONE


@inlined
def miss(batch: Batch, state: int, node: int, answer: int) -> None:
    counts = batch.counts[0]
    if counts.misses < len(batch.misses):
        entry = batch.misses[counts.misses]
        entry.state, entry.node, entry.answer = state, node, answer
        counts.misses += 1


@hot
def drop_repeats(batch: Batch, first: int, width: int) -> None:
    """Transitions are a set. Of two that differ only in laziness, the eager one stays."""
    last = batch.counts[0].edges
    size = 4
    while size < 2 * (last - first):
        size *= 2
    seen = batch.hashes  # Not yet in use for this batch, and made long enough for this.
    for at in range(size):
        seen[at] = ABSENT
    kept = first
    for edge in range(first, last):
        label = batch.labels[edge]
        at = (hash_words(batch.words, edge * width, width) + (label >> 1)) & (size - 1)
        while seen[at] != ABSENT and not (
            batch.labels[seen[at]] >> 1 == label >> 1
            and same_words(batch.words, seen[at] * width, batch.words, edge * width, width)
        ):
            at = (at + 1) & (size - 1)
        if seen[at] != ABSENT:
            batch.labels[seen[at]] &= label
            continue
        seen[at] = kept
        batch.labels[kept] = label
        for word in range(width):
            batch.words[kept * width + word] = batch.words[edge * width + word]
        kept += 1
    batch.counts[0].edges = kept


@inlined
def walk(
    tables: Tables, batch: Batch, words: Packed, state: int, tree: int, end: int, masks: Words, width: int
) -> int:
    """Add the events of the trees from `tree` up to `end`, and mark the bits touched in `masks`."""
    u = np.uint64
    start = state * width
    counts, stack = batch.counts[0], batch.stack
    first = counts.edges
    status = DONE
    mask, depth = tree * width, end - tree
    for at in range(depth):
        stack[at] = tables.roots[end - 1 - at]
    steps = texts = repeated = 0
    while depth:
        depth -= 1
        steps += 1
        at = stack[u(depth)]
        node = row(tables.nodes, at)
        if node.kind == EITHER:
            entry = node.subject
            while entry:
                stack[u(depth)] = row(tables.entries, entry).value
                depth += 1
                entry = row(tables.entries, entry).next
        elif node.kind == EVENT:
            edge = counts.edges
            if edge == len(batch.labels):
                return BUFFER_FULL
            for word in range(width):
                batch.words[u(edge * width + word)] = words[u(start + word)]
            applied = _apply(tables, batch, words, start, edge * width, masks, mask, node)
            if applied != DONE:
                return applied
            batch.labels[edge] = node.item
            counts.edges += 1
            text = 1 << (node.item >> 1 & 63)  # Only events that share this bit can be equal.
            repeated |= texts & text
            texts |= text
        elif node.kind == ERROR:
            counts.error = node.item
            return MODEL_ERROR if status == DONE else status
        elif node.kind == PICK:
            mark_bits(tables, masks, mask, node.subject)
            bag = decode(tables, node.subject, read_code(tables, words, start, node.subject))
            while bag:
                item = row(tables.cells, bag).item
                child = node.yes if item == node.item else recall(tables, pair_key(CHILD_OF, at, item), 0)
                if child == ABSENT:
                    miss(batch, state, at, item)
                    status = MISSED
                elif child != DEAD_END:
                    stack[u(depth)] = child
                    depth += 1
                bag = row(tables.cells, bag).rest
        else:
            if node.kind == MENTIONED:
                answer = 1 if _is_mentioned(tables, words, start, masks, mask, node.subject) else 0
            else:
                mark_bits(tables, masks, mask, node.subject)
                answer = decode(tables, node.subject, read_code(tables, words, start, node.subject))
                if node.kind == HOLDS:
                    answer = 1 if count_of(tables, answer, node.item) >= node.count else 0
                elif node.kind == EMPTY:
                    answer = 0 if answer else 1
            if node.kind == CONTENTS:
                child = max(UNKNOWN, recall(tables, pair_key(CHILD_OF, at, answer), 0))
            elif node.no != DEAD_END:
                child = node.yes if answer else node.no
            elif answer:  # The processor runs ahead through a branch, but not through a choice of value.
                child = node.yes
            else:
                continue
            if child == UNKNOWN:
                miss(batch, state, at, answer)
                status = MISSED
            elif child != DEAD_END:
                stack[u(depth)] = child
                depth += 1
    counts.steps = steps
    if repeated:
        drop_repeats(batch, first, width)
    return status
