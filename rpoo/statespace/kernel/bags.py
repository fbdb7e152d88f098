"""Reading and changing the bag in a slot of a packed state."""

from __future__ import annotations

import numpy as np

from rpoo._native.compiled import hot, inlined
from rpoo._native.intrinsics import give_way, replace
from rpoo.statespace.kernel.tables import (
    ABSENT,
    BAG_OF,
    CELL_OF,
    CHANGED_CODE,
    CLEAR,
    CODE_OF,
    SET,
    Packed,
    Tables,
    Words,
    has_room,
    pair_key,
    recall,
    remember,
    row,
)

# How a call to the kernel ends.
DONE, MISSED, MODEL_ERROR, NOT_ALONE, NO_ROOM, NO_BITS, TOO_VARIED, BUFFER_FULL, STORE_FULL = range(9)
# These two concern the states that idle events lead to, which tell whether time may pass.
MISSED_WHILE_IDLE, TOO_MANY_IDLE = range(9, 11)


@inlined
def read_code(tables: Tables, words: Packed, start: int, slot: int) -> int:
    first = row(tables.slots, slot)
    code, piece = words[np.uint64(start + first.word)] & first.mask, first.pieces
    while piece:
        code |= words[start + tables.pieces[piece].word] & tables.pieces[piece].mask
        piece = tables.pieces[piece].next
    return int(code)


@inlined
def flip_code(tables: Tables, words: Packed, start: int, slot: int, flipped: int) -> None:
    first = row(tables.slots, slot)
    piece = first.pieces
    words[np.uint64(start + first.word)] ^= flipped & first.mask
    while piece:
        words[start + tables.pieces[piece].word] ^= flipped & tables.pieces[piece].mask
        piece = tables.pieces[piece].next


@inlined
def mark_bits(tables: Tables, masks: Words, start: int, slot: int) -> None:
    first = row(tables.slots, slot)
    piece = first.pieces
    masks[np.uint64(start + first.word)] |= first.mask
    while piece:
        masks[start + tables.pieces[piece].word] |= tables.pieces[piece].mask
        piece = tables.pieces[piece].next


@inlined
def decode(tables: Tables, slot: int, code: int) -> int:
    return recall(tables, pair_key(BAG_OF, slot, 0), code) if code else int(row(tables.slots, slot).initial)


@inlined
def count_of(tables: Tables, bag: int, item: int) -> int:
    while bag and row(tables.cells, bag).item != item:
        bag = row(tables.cells, bag).rest
    return int(row(tables.cells, bag).count)


@hot
def read_bag(tables: Tables, words: Packed, start: int, slot: int) -> int:
    return decode(tables, slot, read_code(tables, words, start, slot))


@inlined
def _cell(tables: Tables, item: int, count: int, rest: int) -> int:
    """The bag that starts with `count` of `item`, or ABSENT if there is no room for it."""
    if rest == ABSENT or count == 0:
        return rest
    key = pair_key(CELL_OF, item, rest)
    bag = recall(tables, key, count)
    if bag == ABSENT and has_room(tables):
        bag = tables.totals[0].cells
        tables.totals[0].cells += 1
        tables.cells[bag].item, tables.cells[bag].count, tables.cells[bag].rest = item, count, rest
        remember(tables, key, count, bag)
    return bag


@hot
def edited(tables: Tables, bag: int, change: int, spine: Words) -> int:
    """A bag after a change, or ABSENT if there is no room. `spine` has room for a bag's cells."""
    while change and bag != ABSENT:
        edit = tables.changes[change]
        if edit.edit == CLEAR:
            return 0
        place = (tables.items[edit.item].order, edit.item)
        passed = 0
        while bag and (tables.items[tables.cells[bag].item].order, tables.cells[bag].item) > place:
            spine[passed] = bag
            passed += 1
            bag = tables.cells[bag].rest
        count = edit.amount
        if bag and tables.cells[bag].item == edit.item:
            count += 0 if edit.edit == SET else tables.cells[bag].count
            bag = tables.cells[bag].rest
        bag = _cell(tables, edit.item, count, bag)
        for at in range(passed - 1, -1, -1):
            bag = _cell(tables, tables.cells[spine[at]].item, tables.cells[spine[at]].count, bag)
        change = edit.next
    return bag


@inlined
def _claim_bit(tables: Tables, slot: int) -> int:
    """Give a slot one more bit, if possible in the word of its last one; 0 if none is free."""
    owner, used = tables.slots[slot], tables.used_bits
    word = int(tables.pieces[owner.pieces].word if owner.pieces else owner.word)
    if not ~(used[word] | owner.bits):
        word = 0
        while word < len(used) and not ~(used[word] | owner.bits):
            word += 1
        if word == len(used):
            return 0
        if owner.bits:
            piece = tables.pieces[tables.totals[0].pieces]
            piece.word, piece.next = word, owner.pieces
            owner.pieces = tables.totals[0].pieces
            tables.totals[0].pieces += 1
    free = ~(used[word] | owner.bits)
    bit = int(free & -free)
    if owner.pieces:
        tables.pieces[owner.pieces].mask |= bit
    else:
        owner.word, owner.mask = word, owner.mask | bit
    used[word] |= bit
    owner.bits |= bit
    tables.totals[0].epoch += 1
    return bit


@inlined
def _new_code(tables: Tables, slot: int, bag: int, alone: bool) -> int:
    """Codes run through the subsets of the older bits, each with the newest bit. 0 if a bit is lacking."""
    owner = tables.slots[slot]
    older = owner.bits & ~owner.newest_bit
    subset = ((owner.newest_code & older) - older) & older
    if not subset:
        bit = _claim_bit(tables, slot) if alone else 0  # Other threads rely on the bits that a slot has.
        if not bit:
            return 0
        owner.newest_bit = bit
    code = owner.newest_code = owner.newest_bit | subset
    owner.newest, owner.found_at = bag, tables.totals[0].expanding
    owner.contents += 1
    remember(tables, pair_key(BAG_OF, slot, 0), code, bag)
    remember(tables, pair_key(CODE_OF, slot, bag), 0, code)
    return int(code)


@hot
def work_out_change(tables: Tables, change: int, code: int, spine: Words, alone: bool) -> int:
    """Remember the code that a change makes of `code`. Gives DONE, or what is lacking."""
    while not replace(tables.totals, 0, 0, 1):
        give_way()
    known = recall(tables, pair_key(CHANGED_CODE, change, 0), code) != ABSENT
    status = DONE if known else _work_out(tables, change, code, spine, alone)
    replace(tables.totals, 0, 1, 0)
    return status


@inlined
def _work_out(tables: Tables, change: int, code: int, spine: Words, alone: bool) -> int:
    slot = int(tables.changes[change].slot)
    bag = edited(tables, decode(tables, slot, code), change, spine)
    if bag == ABSENT or not has_room(tables):
        return NO_ROOM
    changed = 0 if bag == tables.slots[slot].initial else recall(tables, pair_key(CODE_OF, slot, bag), 0)
    if changed == ABSENT:
        if tables.slots[slot].contents >= tables.totals[0].max_contents:
            return TOO_VARIED
        changed = _new_code(tables, slot, bag, alone)
        if not changed:
            return NO_BITS if alone else NOT_ALONE
    remember(tables, pair_key(CHANGED_CODE, change, 0), code, changed)
    return DONE


@hot
def weigh_bags(tables: Tables, words: Packed, slots: Words, weights: Words, sums: Words) -> None:
    """Add to `sums`, for each state, the weights of the cells in these slots."""
    for bag in range(1, len(weights)):
        weights[bag] += weights[tables.cells[bag].rest]
    for state in range(len(sums)):
        for slot in slots:
            code = read_code(tables, words, state * len(tables.used_bits), slot)
            sums[state] += weights[decode(tables, slot, code)]
