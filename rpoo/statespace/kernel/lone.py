"""Keeps only one of a state's events, if that alone is a persistent set.

Each event that the tester does not see has a decision tree, which tells so from a few of the state's items.
"""

from __future__ import annotations

from rpoo._native.compiled import hot, inlined
from rpoo.statespace.kernel.bags import DONE, MISSED, decode, read_code
from rpoo.statespace.kernel.tables import (
    ABSENT,
    CHILD_OF,
    DEAD_END,
    IS_OVERDUE,
    LONE,
    RIVALS,
    UNKNOWN,
    Packed,
    Tables,
    pair_key,
    recall,
    row,
)
from rpoo.statespace.kernel.ticks import roles_among
from rpoo.statespace.kernel.walk import Batch, miss


@hot
def _child(tables: Tables, node: int, answer: int) -> int:
    child = recall(tables, pair_key(CHILD_OF, node, answer), 0)
    return UNKNOWN if child == ABSENT else child


@inlined
def _has_rival(tables: Tables, batch: Batch, sieve: int, edge: int, first: int) -> bool:
    for other in range(first, batch.counts[0].edges):
        if other != edge and _child(tables, sieve, batch.labels[other] >> 1) != UNKNOWN:
            return True
    return False


@inlined
def _end_of_tree(tables: Tables, batch: Batch, words: Packed, state: int, edge: int, first: int) -> int:
    """A LONE node or DEAD_END. UNKNOWN after a miss."""
    start = state * len(tables.used_bits)
    at, answer = tables.totals[0].lone_root, batch.labels[edge] >> 1
    child = _child(tables, at, answer)
    while child > DEAD_END and row(tables.nodes, child).kind != LONE:
        sieve = row(tables.nodes, child).subject
        if row(tables.nodes, child).kind == RIVALS and _has_rival(tables, batch, sieve, edge, first):
            return DEAD_END
        entry = row(tables.nodes, sieve).subject
        while entry and child != UNKNOWN:
            slot = row(tables.entries, entry).value
            bag = decode(tables, slot, read_code(tables, words, start, slot))
            while bag and child != UNKNOWN:
                cell = row(tables.cells, bag)
                if _child(tables, sieve, cell.item) != UNKNOWN:
                    at, answer = child, cell.item
                    child = _child(tables, at, answer)
                bag = cell.rest
            entry = row(tables.entries, entry).next
        if child != UNKNOWN:
            at, answer = child, 0
            child = row(tables.nodes, at).no
    if child == UNKNOWN:
        miss(batch, state, at, answer)
    return child


@hot
def keep_lone_event(tables: Tables, batch: Batch, words: Packed, state: int, first: int) -> int:
    """The state's events are those from `first` on."""
    last, width = batch.counts[0].edges, len(tables.used_bits)
    # Only its expiry shows that a state with an overdue timer gets no LOCK.
    if last - first < 2 or (tables.totals[0].is_timed and roles_among(tables, batch, first) & IS_OVERDUE):
        return DONE
    for last_resort in range(2):
        for edge in range(first, last):
            if (
                _child(tables, tables.totals[0].last_resorts, batch.labels[edge] >> 1) != UNKNOWN
            ) != last_resort:
                continue
            end = _end_of_tree(tables, batch, words, state, edge, first)
            if end == UNKNOWN:
                return MISSED
            if end != DEAD_END:
                batch.labels[first] = batch.labels[edge]
                for word in range(width):
                    batch.words[first * width + word] = batch.words[edge * width + word]
                batch.counts[0].edges = first + 1
                return DONE
    return DONE
