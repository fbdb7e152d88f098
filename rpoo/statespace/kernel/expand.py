"""The successors of a run of states, with a memo in front of the decision trees.

The events of a group of trees depend on a few bits of the state, and flip a few. The memo keeps,
for each value of those bits, the labels and the flips, so that most walks are never repeated. At
first all trees are one group. A group that meets too many values is halved.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpoo._native.compiled import hot, inlined
from rpoo._native.intrinsics import prefetch
from rpoo.statespace.kernel.bags import (
    BUFFER_FULL,
    DONE,
    MISSED,
    MISSED_WHILE_IDLE,
    MODEL_ERROR,
    TOO_MANY_IDLE,
)
from rpoo.statespace.kernel.lone import keep_lone_event
from rpoo.statespace.kernel.tables import (
    IS_IDLE,
    IS_OVERDUE,
    IS_TICK,
    IS_URGENT,
    Packed,
    Rows,
    Tables,
    Words,
    row,
    row_type,
    scramble,
)
from rpoo.statespace.kernel.ticks import add_idle_targets, join_ticks, roles_among, start_idle_search
from rpoo.statespace.kernel.walk import Batch, drop_repeats, walk

MEMO_USE = row_type("epoch", "trees", "records", "words", "group_records", "has_large")

# A group is known by its first tree. A hit adds to its `credit` the `steps` of its last walk. A single
# tree pays for each record, and once its credit is gone it is always walked, with any like it that follow.
GROUP = row_type("end", "records", "credit", "steps")
_RECORD_STEPS = 16


class Memo(NamedTuple):
    use: Rows
    groups: Rows
    masks: Words
    """For each group, every bit that its walks have read or written."""
    buckets: NDArray[np.int32]
    records: Words
    """Each: the group, its number of events, the masked state, then a label and flips per event."""


@inlined
def _forget(memo: Memo) -> None:
    memo.buckets[:] = 0
    memo.use[0].records, memo.use[0].words = 0, 1


@hot
def _form_group(memo: Memo, tree: int, end: int, width: int) -> None:
    group = memo.groups[tree]
    group.end, group.records, group.credit = end, 0, 4 * _RECORD_STEPS * memo.use[0].group_records
    for word in range(width):
        memo.masks[tree * width + word] = 0


@hot
def _start_afresh(tables: Tables, memo: Memo) -> None:
    use, trees = memo.use[0], len(tables.roots)
    tree = 0
    while tree < trees:
        end = memo.groups[tree].end if use.trees == trees else trees
        _form_group(memo, tree, end, len(tables.used_bits))
        tree = end
    _forget(memo)
    use.epoch, use.trees, use.has_large = tables.totals[0].epoch, trees, 0


@inlined
def _home(memo: Memo, words: Packed, start: int, tree: int, width: int) -> int:
    u = np.uint64
    hashed = tree
    for word in range(width):
        hashed = scramble(hashed) + (words[u(start + word)] & memo.masks[u(tree * width + word)])
    return scramble(scramble(hashed)) & (len(memo.buckets) - 1)


@inlined
def _ask_ahead(memo: Memo, words: Packed, state: int, trees: int, width: int) -> None:
    """Memory is slow, so ask it for each large group's next record, and for the bucket after that."""
    tree = 0
    while tree < trees:
        group = row(memo.groups, tree)
        if group.credit and group.records > memo.use[0].group_records:
            prefetch(memo.buckets, _home(memo, words, (state + 2) * width, tree, width))
            record = memo.buckets[np.uint64(_home(memo, words, (state + 1) * width, tree, width))]
            prefetch(memo.records, record)
            prefetch(memo.records, record + 2 + 2 * width)
        tree = group.end


@inlined
def _find(memo: Memo, words: Packed, start: int, tree: int, end: int, width: int) -> int:
    """The bucket that has, or would have, the record of this group in this state."""
    u = np.uint64
    mask, name, last = tree * width, tree << 32 | end, len(memo.buckets) - 1
    at = _home(memo, words, start, tree, width)
    while memo.buckets[u(at)]:
        record = memo.buckets[u(at)]
        differs = memo.records[u(record)] ^ name
        for word in range(width):
            key = words[u(start + word)] & memo.masks[u(mask + word)]
            differs |= memo.records[u(record + 2 + word)] ^ key
        if not differs:
            break
        at = (at + 1) & last
    return at


@hot
def _record(memo: Memo, batch: Batch, words: Packed, start: int, tree: int, first: int, width: int) -> None:
    use, group = memo.use[0], memo.groups[tree]
    end = group.end
    group.records += 1
    group.steps = batch.counts[0].steps
    if end == tree + 1:
        group.credit = max(0, group.credit - _RECORD_STEPS)
        use.has_large |= group.records > use.group_records
    elif group.records > use.group_records:
        _form_group(memo, tree, (tree + end) // 2, width)
        _form_group(memo, (tree + end) // 2, end, width)
        return
    events = batch.counts[0].edges - first
    size = 2 + width + max(1, events) * (1 + width)
    if size >= len(memo.records):
        return
    if use.words + size > len(memo.records) or 2 * use.records >= len(memo.buckets):
        _forget(memo)
    at = use.words
    memo.buckets[_find(memo, words, start, tree, end, width)] = at
    use.records += 1
    use.words += size
    memo.records[at], memo.records[at + 1] = tree << 32 | end, events
    for word in range(width):
        memo.records[at + 2 + word] = words[start + word] & memo.masks[tree * width + word]
    at += 2 + width
    for edge in range(first, first + events):
        memo.records[at] = batch.labels[edge]
        for word in range(width):
            memo.records[at + 1 + word] = batch.words[edge * width + word] ^ words[start + word]
        at += 1 + width


@inlined
def _walk_group(
    tables: Tables, batch: Batch, memo: Memo, words: Packed, state: int, tree: int, end: int, width: int
) -> int:
    first = batch.counts[0].edges
    status = walk(tables, batch, words, state, tree, end, memo.masks, width)
    if memo.use[0].epoch != tables.totals[0].epoch:
        _start_afresh(tables, memo)
    elif status == DONE and memo.groups[tree].credit:
        _record(memo, batch, words, state * width, tree, first, width)
    return status


@inlined
def _replay(memo: Memo, at: int, batch: Batch, edge: int, words: Packed, start: int, width: int) -> None:
    u = np.uint64
    batch.labels[u(edge)] = memo.records[u(at)]
    for word in range(width):
        batch.words[u(edge * width + word)] = words[u(start + word)] ^ memo.records[u(at + 1 + word)]


@inlined
def _expand_state(tables: Tables, batch: Batch, memo: Memo, words: Packed, state: int, width: int) -> int:
    u = np.uint64
    start, counts = state * width, batch.counts[0]
    first = edges = counts.edges
    status = DONE
    end = 0
    while end < len(tables.roots):
        tree, group = end, row(memo.groups, end)
        end = group.end
        at = memo.buckets[u(_find(memo, words, start, tree, end, width))] if group.credit else 0
        if at:
            group.credit += group.steps
            events = memo.records[u(at + 1)]
            if edges + events >= len(batch.labels):
                return BUFFER_FULL if status == DONE else status
            at += 2 + width
            # To copy one event even where there is none saves a branch that is hard to foresee.
            _replay(memo, at, batch, edges, words, start, width)
            edge, edges = edges + 1, edges + events
            while edge < edges:
                at += 1 + width
                _replay(memo, at, batch, edge, words, start, width)
                edge += 1
            continue
        while not group.credit and end < len(tables.roots) and not row(memo.groups, end).credit:
            end += 1
        counts.edges = edges
        walked = _walk_group(tables, batch, memo, words, state, tree, end, width)
        edges = counts.edges
        if walked == MISSED:
            status = MISSED
        elif walked != DONE:
            return walked if status == DONE else status
    counts.edges = edges
    if tables.totals[0].trees_overlap:
        drop_repeats(batch, first, width)
    return status


@hot
def _expand_idle_state(tables: Tables, batch: Batch, memo: Memo, state: int, width: int) -> int:
    """The learner reads all misses in one array of states, so these are reported only by themselves."""
    counts = batch.counts[0]
    misses = counts.misses
    status = _expand_state(tables, batch, memo, batch.idle_words, state, width)
    if status == MISSED and not misses:
        return MISSED_WHILE_IDLE
    counts.misses = misses
    return status


@hot
def _pass_time(tables: Tables, batch: Batch, memo: Memo, words: Packed, state: int, first: int) -> int:
    """Settles the tick of a state, whose events are those from `first` on."""
    counts, width = batch.counts[0], len(tables.used_bits)
    last, roles = counts.edges, roles_among(tables, batch, first)
    if not roles & IS_TICK:
        return DONE
    passes = not roles & (IS_URGENT | IS_OVERDUE)
    if passes and roles & IS_IDLE:
        start_idle_search(batch, words, state * width, width)
        found, done = first, 1
        while passes:
            if not add_idle_targets(tables, batch, found, width):
                return TOO_MANY_IDLE
            if done == counts.idle_states:
                break
            found = counts.edges = last
            status = _expand_idle_state(tables, batch, memo, done, width)
            if status != DONE and status != MODEL_ERROR:
                return status
            passes = status == DONE and not roles_among(tables, batch, last) & IS_URGENT
            done += 1
        counts.edges = last
    join_ticks(tables, batch, words, state * width, first, width, passes)
    return DONE


@inlined
def expand(
    tables: Tables, batch: Batch, memo: Memo, words: Packed, first: int, last: int, width: int, is_timed: bool
) -> int:
    """Fill the batch with the successors of as many states from `first` on as can be done.

    The status says what stopped the next state. After a miss, later states only add their misses.
    """
    counts = batch.counts[0]
    counts.states = counts.edges = counts.misses = 0
    if memo.use[0].epoch != tables.totals[0].epoch or memo.use[0].trees != len(tables.roots):
        _start_afresh(tables, memo)
    done = 0
    status = DONE
    for state in range(first, last):
        if memo.use[0].has_large and state + 2 < last:
            _ask_ahead(memo, words, state, len(tables.roots), width)
        expanded = _expand_state(tables, batch, memo, words, state, width)
        if is_timed and expanded == DONE:
            expanded = _pass_time(tables, batch, memo, words, state, done)
        if tables.totals[0].lone_root and expanded == DONE:
            expanded = keep_lone_event(tables, batch, words, state, done)
        if status == DONE:
            status = expanded
        if status == DONE:
            done = batch.ends[counts.states] = counts.edges
            counts.states += 1
        elif expanded not in (DONE, MISSED) or counts.misses == len(batch.misses):
            break
        counts.edges = done
    counts.edges = done
    return status
