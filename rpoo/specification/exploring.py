"""Counting, writing or reducing a specification's state space, in full or as the tester sees it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rpoo._native.arrays import row_numbers
from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo._support.limits import Limits
from rpoo._support.progress import warn
from rpoo.formats.aut.tools import Tool, labels_for
from rpoo.formats.aut.writer import write_aut
from rpoo.formats.side_files import write_io
from rpoo.semantics.labels import INTERNAL_LABELS
from rpoo.semantics.samples import sampled
from rpoo.specification.boundary import Boundary
from rpoo.specification.kinds import Specification
from rpoo.specification.quiescence import may_differ_in_a_file
from rpoo.statespace.bisimulation.quotient import Equivalence, internal_spelling, minimise
from rpoo.statespace.building import lts_from_edges
from rpoo.statespace.explorer import Counts, count_model
from rpoo.statespace.lts import Lts


class Space(NamedTuple):
    lts: Lts
    inputs: list[str] | None = None
    """Only the tester's view has them."""

    def write(self, output: FilePath | None, tool: Tool | None, reduced: Lts | None = None) -> Lts:
        """Gives the system, or `reduced` in its place, and writes it if there is an `output`."""
        lts = self.lts if reduced is None else reduced
        if output is not None:
            write_aut(lts, output, tool)
            if self.inputs is not None:
                outputs = sorted(set(self.lts.labels) - set(self.inputs))
                write_io(
                    Path(output).with_suffix(".io"), labels_for(tool, self.inputs), labels_for(tool, outputs)
                )
        return lts


def count_space(specification: Specification, *, tester: bool, limits: Limits, threads: int | None) -> Counts:
    """As `whole_space`, but the edges of a model or a net are kept only if they are needed."""
    if specification.runnable and not (tester or specification.boundary.is_adjusted):
        return count_model(
            specification.runnable, limits=limits, threads=threads, ticking=specification.ticking
        )
    lts = whole_space(specification, None, tester=tester, limits=limits, threads=threads)
    return Counts(lts.states, lts.transitions, lts.deadlocks)


def whole_space(
    specification: Specification,
    output: FilePath | None,
    *,
    tester: bool,
    limits: Limits,
    threads: int | None,
    tool: Tool | None = None,
) -> Lts:
    """The state space, also written to `output` if there is one. The tester's view gets an `.io` file too."""
    _check_options(specification, output, tester=tester)
    return (viewed_space if tester else state_space)(specification, limits, threads).write(output, tool)


def _check_options(specification: Specification, output: FilePath | None, *, tester: bool) -> None:
    if tester and output is not None and Path(output).suffix.lower() != ".aut":
        raise InputError("this name must end in .aut, since an .io file goes beside it", Span(str(output)))
    choices = [choice for choice in sampled(specification.model) if choice.by_system]
    if tester and output is not None and choices:
        warn(
            f"the result has only the samples of {choices[0]}, so tests made from it fail a system that "
            "chooses another value; use `rpoo suite` or `rpoo test` on the model itself",
            choices[0].span,
        )
    if not tester and (specification.boundary.atomic or specification.boundary.is_input):
        warn("--atomic and --io change only the tester's view (--view tester)")


def _plain_space(specification: Specification, limits: Limits, threads: int | None) -> Lts:
    """Before any side file applies. The states' contents are freed on return."""
    if specification.model and specification.boundary.is_adjusted:  # That would change when time passes.
        specification = replace(specification, boundary=Boundary.of(specification.model))
    space = specification.explore(limits=limits, threads=threads)
    return space if isinstance(space, Lts) else space.lts


def state_space(specification: Specification, limits: Limits = Limits(), threads: int | None = None) -> Space:
    """A model's state space, or a file's after renaming, with `i` for the hidden labels."""
    boundary = specification.boundary
    relabels = boundary.rename or boundary.hides
    if specification.model and relabels:
        warn("on a model, --rename and --hide change only the tester's view (--view tester)")
    lts = _plain_space(specification, limits, threads)
    if specification.model or not relabels:
        return Space(lts)
    specification.warn_of_side_files(lts)
    shown = (label if label in INTERNAL_LABELS else boundary.shown(label) for label in lts.labels)
    numbers: dict[str, int] = {}
    renumbered = [numbers.setdefault("i" if label is None else label, len(numbers)) for label in shown]
    label_ids = np.array(renumbered, np.int32)[lts.label_ids]
    return Space(lts_from_edges(row_numbers(lts.offsets), label_ids, lts.targets, list(numbers)))


def viewed_space(
    specification: Specification, limits: Limits = Limits(), threads: int | None = None
) -> Space:
    """The tester's view, with `i` for what is internal and no LOCK."""
    space = specification.explore(limits=limits, threads=threads)
    specification.warn_of_side_files(space)
    view = specification.view(space, limits=limits)
    del space  # The states' contents are not needed any more.
    if view.tick is not None:
        warn(
            f"the result has no time, so `{view.labels[view.tick]}` is an output like any other there; "
            "make tests from the model itself",
            Span(specification.path),
        )
    elif may_differ_in_a_file(view, limits):
        warn(
            "the result cannot say which events are lazy or the environment's own, so it may allow other "
            "silences than the model; make tests from the model itself",
            Span(specification.path),
        )
    return Space(view.to_lts(), sorted(map(str, view.inputs)))


def reduced_space(
    specification: Specification,
    output: FilePath | None = None,
    *,
    by: Equivalence,
    keep_livelocks: bool = False,
    tester: bool = False,
    limits: Limits = Limits(),
    threads: int | None = None,
    tool: Tool | None = None,
) -> Lts:
    """The minimal system, also written to `output` if there is one. The tester's view gets an `.io` file."""
    if by not in ("strong", "branching"):
        raise InputError(f"the equivalence is `strong` or `branching`, not `{by}`")
    _check_options(specification, output, tester=tester)
    space = (viewed_space if tester else _whole_events)(specification, limits, threads)
    reduction = minimise(space.lts, by, keep_livelocks=keep_livelocks, limits=limits)

    place = Span(specification.path)
    if by == "branching" and not reduction.had_internal_steps:
        means = "--hide or --view tester" if specification.model and not tester else "--hide"
        warn(f"no step is internal, so this is the strong reduction; {means} makes steps internal", place)
    if reduction.dropped_livelocks:
        warn(
            "cycles of internal steps were dropped, so tests made from the result may forbid a silence "
            "that is allowed here; --keep-livelocks keeps them",
            place,
        )
    return space.write(output, tool, reduction.lts)


def _whole_events(specification: Specification, limits: Limits, threads: int | None) -> Space:
    """Unlike in `state_space`, a model's events are renamed and hidden too, so that they can be reduced."""
    lts = _plain_space(specification, limits, threads)
    if specification.model:
        specification.boundary.side_files.warn_of_unmatched(lts.labels)
    else:
        specification.warn_of_side_files(lts)
    internal = internal_spelling(lts)
    shown = map(specification.boundary.shown, lts.labels)
    return Space(replace(lts, labels=[internal if label is None else label for label in shown]))
