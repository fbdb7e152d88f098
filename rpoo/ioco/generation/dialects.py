"""Reading a test graph in TGV's or TESTOR's dialect. `TestGraph.write` writes both."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rpoo._native.arrays import Ids, offsets_of, row_numbers
from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo._support.limits import Limits
from rpoo.formats.aut.files import read_aut
from rpoo.formats.side_files import read_io
from rpoo.formats.unmatched import SideFiles
from rpoo.ioco.generation.test_graph import TestGraph
from rpoo.messages.message import LOCK
from rpoo.messages.tags import (
    DELTA,
    INCONCLUSIVE_LOOP,
    PASS_LOOP,
    RESERVED_LABELS,
    VERDICT_LOOPS,
    Tagged,
    read_tagged,
)
from rpoo.semantics.labels import INTERNAL_LABELS
from rpoo.specification.boundary import is_input_by_default
from rpoo.specification.kinds import warn_of_model_labels
from rpoo.statespace.building import lts_from_edges
from rpoo.statespace.lts import Lts

_NO_VERDICT, _PASS, _INCONCLUSIVE, _FAIL = range(4)
_VERDICT_WORDS = {None: _NO_VERDICT, "PASS": _PASS, "INCONCLUSIVE": _INCONCLUSIVE, "FAIL": _FAIL}


def read_test_graph(path: FilePath, *, io: FilePath | None = None, limits: Limits = Limits()) -> TestGraph:
    """A file with a `:PASS:` loop is TESTOR's: `io`, or else the default rule, tells its inputs.

    The verdict states are merged, and edges to FAIL are dropped, since a missing edge means the same.
    """
    written, place = read_aut(path, limits=limits), Span(str(path))
    labels = {number: written.labels[number] for number in written.used_labels}
    if PASS_LOOP in labels.values():
        if io is None:
            warn_of_model_labels(labels.values(), place)
        io_file = None if io is None else read_io(io)
        is_input = io_file.selects if io_file else is_input_by_default
        # A graph has only some of its specification's labels, so a line may well match none of them.
        if len(set(map(is_input, labels.values()))) == 1:
            SideFiles(io=io_file).warn_of_unmatched(labels.values())
        meanings = {number: _testor_meaning(label, is_input, place) for number, label in labels.items()}
    else:
        meanings = {number: _tgv_meaning(label, place) for number, label in labels.items()}
    return _assemble(written, meanings, place)


def _tgv_meaning(label: str, place: Span) -> Tagged:
    if not (tagged := read_tagged(label)):
        raise InputError(
            f"this is no test graph: it has no `{PASS_LOOP}` loop, "
            f"and the label `{label}` has no tag `; INPUT` or `; OUTPUT`",
            place,
        )
    message, is_input, _ = tagged
    if message == LOCK and is_input:
        raise InputError(f"`{label}`: the tester observes LOCK, so its tag is INPUT", place)
    if message != LOCK and message in RESERVED_LABELS:
        raise InputError(f"`{label}` mixes TESTOR's dialect with TGV's", place)
    return tagged


def _testor_meaning(label: str, is_input: Callable[[str], bool], place: Span) -> Tagged:
    if label in VERDICT_LOOPS:
        return Tagged(label, False, VERDICT_LOOPS[label])
    if label == DELTA:
        return Tagged(LOCK, False)
    if label == LOCK:
        raise InputError(
            f"`LOCK` cannot be a message, and TESTOR's dialect writes quiescence `{DELTA}`", place
        )
    if label in INTERNAL_LABELS:
        raise InputError(f"a test graph has no internal steps, but this one has `{label}`", place)
    return Tagged(label, is_input(label))


def _assemble(written: Lts, meanings: dict[int, Tagged], place: Span) -> TestGraph:
    directions: dict[str, bool] = {}
    numbers: dict[str, int] = {}
    message_ids = np.full(len(written.labels), -1, np.int32)
    verdicts = np.zeros_like(message_ids)
    for label, (message, is_input, verdict) in meanings.items():
        verdicts[label] = _VERDICT_WORDS[verdict]
        if message not in VERDICT_LOOPS:
            if directions.setdefault(message, is_input) != is_input:
                raise InputError(f"`{message}` is tagged both INPUT and OUTPUT", place)
            message_ids[label] = numbers.setdefault(message, len(numbers))
    sources, targets = row_numbers(written.offsets), written.targets
    message_ids, verdicts = message_ids[written.label_ids], verdicts[written.label_ids]

    loops = message_ids < 0
    _require_determinism(sources[~loops], message_ids[~loops], list(numbers), place)
    if (sources[loops] != targets[loops]).any():
        raise InputError(f"an edge such as `{PASS_LOOP}` must be a loop on its verdict state", place)
    state_verdicts = np.zeros(written.states, np.int32)
    state_verdicts[sources[loops]] = verdicts[loops]
    if (state_verdicts[sources[loops]] != verdicts[loops]).any():
        raise InputError("a state of this test graph has two verdicts", place)
    verdicts = np.maximum(verdicts, state_verdicts[targets])
    stays = (state_verdicts[sources] == _NO_VERDICT) & (verdicts != _FAIL)

    # Each verdict becomes one new state, with a loop by which to find it after the renumbering.
    targets = np.where(verdicts == _NO_VERDICT, targets, written.states + verdicts)
    ends, marks = written.states + np.array([_PASS, _INCONCLUSIVE]), len(numbers) + np.arange(2)
    marked = lts_from_edges(
        np.concatenate([sources[stays], ends]),
        np.concatenate([message_ids[stays], marks]),
        np.concatenate([targets[stays], ends]),
        [*numbers, PASS_LOOP, INCONCLUSIVE_LOOP],
    )
    passing, straying = (row_numbers(marked.offsets)[marked.label_ids == mark].tolist() for mark in marks)
    if not passing:
        raise InputError("this is no test graph: no edge that can be reached leads to PASS", place)
    real = marked.label_ids < len(numbers)
    lts = Lts(offsets_of(real)[marked.offsets], marked.label_ids[real], marked.targets[real], list(numbers))
    inputs = frozenset(message for message, is_input in directions.items() if is_input)
    return TestGraph(lts, inputs, passing[0], straying[0] if straying else None)


def _require_determinism(sources: Ids, message_ids: Ids, messages: list[str], place: Span) -> None:
    choices = np.sort(sources.astype(np.int64) * len(messages) + message_ids)
    if len(repeated := choices[1:][choices[1:] == choices[:-1]]):
        message = messages[repeated[0] % len(messages)]
        raise InputError(f"a test graph is deterministic, but a state here has two edges `{message}`", place)
