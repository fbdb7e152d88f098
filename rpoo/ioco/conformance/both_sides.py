"""The tester's views of an implementation and a specification, side by side in one graph."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rpoo._native.arrays import Flags, Ids, offsets_of, row_items, row_numbers
from rpoo._support.errors import InputError
from rpoo._support.limits import Limits
from rpoo.graphs.paths import NONE
from rpoo.ioco.compiled.input_enabling import identities_of
from rpoo.ioco.compiled.one_order import space_for_traces
from rpoo.ioco.compiled.product import NO_TICK, Product, Transitions, multiply
from rpoo.messages.atoms import created_names, is_pattern
from rpoo.messages.matching import is_instance
from rpoo.messages.message import LOCK, Label, Message
from rpoo.specification.specification import Specification
from rpoo.specification.view import SILENT

_Side = tuple[Product, Ids, list[str]]
"""With its identities, and the labels that side files apply to."""


class JointGraph(NamedTuple):
    transitions: Transitions
    border: int
    """The specification's first state. The implementation's come before it, and start in 0."""
    quiescent: Flags
    is_input: Flags
    names_created: Flags
    """For each label, whether the specification has it, with a name that a system may choose otherwise."""


@dataclass(frozen=True, eq=False)
class BothSides:
    joint: JointGraph
    identities: Ids
    """See `identities_of`. The sides share none."""
    labels: list[Label]
    """Sorted, and then LOCK."""
    inputs: frozenset[Label]
    borrowed: frozenset[Label]
    """The implementation's outputs that the specification has only through a `_` or a record."""


def side_by_side(
    implementation: Specification, specification: Specification, limits: Limits, threads: int | None
) -> BothSides:
    """If a side has a tick, that stands for LOCK on both: a quiescent state lets any time pass."""
    first, second = _on_one_tick(implementation, specification, limits, threads)
    (system, system_identities, system_labels), (model, model_identities, model_labels) = first, second
    # The side files apply to both, so a line may be meant for one alone.
    specification.boundary.side_files.warn_of_unmatched([*system_labels, *model_labels])
    _require_same_directions(system, model)
    limits.require(40 * (len(system.targets) + len(model.targets)), "joining the two sides")
    labels = [*sorted({*system.labels, *model.labels} - {LOCK}, key=str), LOCK]
    numbers, inputs = {label: number for number, label in enumerate(labels)}, system.inputs | model.inputs

    tick = next((side.labels[side.tick] for side in (system, model) if side.tick != NO_TICK), None)
    if tick is not None:
        labels[numbers[tick]] = tick  # A transition system has it as plain text.
        numbers[LOCK] = numbers[tick]

    def renumbered(side: Product) -> Ids:
        return np.array([*map(numbers.__getitem__, side.labels), SILENT], np.int32)[side.label_ids]

    graph = Transitions(
        offsets=np.concatenate([system.offsets[:-1], model.offsets + len(system.targets)]),
        visible=np.concatenate([system.visible, model.visible + len(system.targets)]),
        label_ids=np.concatenate([renumbered(system), renumbered(model)]),
        targets=np.concatenate([system.targets, model.targets + system.states]),
    )
    instances = _instances(system, model)
    if instances:
        also = [[numbers[each] for each in instances.get(label, ())] for label in labels]
        graph = _with_instances(graph, len(system.targets), also, limits)
    borrowed = frozenset(each for some in instances.values() for each in some) - set(model.labels)
    quiescent = np.zeros(len(graph.visible), np.bool_)
    quiescent[row_numbers(graph.offsets)[graph.label_ids == numbers[LOCK]]] = True
    model_identities[model_identities != NONE] += system_identities.max() + 1
    named = set(filter(created_names, model.labels if specification.model else ()))
    is_input, names_created = (np.array([label in some for label in labels]) for some in (inputs, named))
    joint = JointGraph(graph, system.states, quiescent, is_input, names_created)
    return BothSides(joint, np.concatenate([system_identities, model_identities]), labels, inputs, borrowed)


def _instances(system: Product, model: Product) -> dict[Label, list[Label]]:
    """For an output of the specification, the implementation's other outputs that it matches."""
    patterns = [label for label in model.labels if is_pattern(label) and label not in model.inputs]
    by_name: dict[str, list[Label]] = defaultdict(list)
    for label in system.labels if patterns else ():
        if isinstance(label, Message) and label not in system.inputs:
            by_name[label.name].append(label)

    def matched(pattern: Message) -> list[Label]:
        return [label for label in by_name[pattern.name] if label != pattern and is_instance(pattern, label)]

    return {each: found for each in patterns if isinstance(each, Message) and (found := matched(each))}


def _with_instances(graph: Transitions, border: int, also: list[list[int]], limits: Limits) -> Transitions:
    """Beside each edge from `border` on, one more for each label that `also` has for its own."""
    rows = [*([label, *others] for label, others in enumerate(also)), [SILENT]]
    sizes = np.array(list(map(len, rows)))
    copies = sizes[graph.label_ids]
    copies[:border] = 1
    limits.require(40 * int(copies.sum()), "matching the outputs that have a `_` or a record")
    label_ids = np.concatenate(rows, dtype=np.int32)[
        row_items(offsets_of(sizes)[:-1][graph.label_ids], copies)
    ]
    starts = offsets_of(copies)
    return Transitions(
        starts[graph.offsets], starts[graph.visible], label_ids, np.repeat(graph.targets, copies)
    )


def _on_one_tick(
    implementation: Specification, specification: Specification, limits: Limits, threads: int | None
) -> tuple[_Side, _Side]:
    ours, theirs = implementation.ticking, specification.ticking
    while True:
        system = _side(implementation, limits, threads)
        theirs.tick = math.gcd(ours.tick, theirs.tick)
        model = _side(specification, limits, threads)
        if ours.tick in (0, theirs.tick):
            return system, model
        ours.tick = theirs.tick


def _side(specification: Specification, limits: Limits, threads: int | None) -> _Side:
    space = space_for_traces(specification, limits, threads)
    view = specification.view(space, limits=limits)
    product = multiply(view, None, limits)
    labels = specification.side_labels(space) if specification.boundary.is_adjusted else None
    return product, identities_of(space, view, product, specification.boundary), list(labels or ())


def _require_same_directions(system: Product, model: Product) -> None:
    if turned := (system.inputs ^ model.inputs) & set(system.labels) & set(model.labels):
        label = min(turned, key=str)
        here, there = ("input", "output") if label in system.inputs else ("output", "input")
        raise InputError(
            f"`{label}` is an {here} of the implementation and an {there} of the specification; "
            "say with --io which labels are inputs"
        )
