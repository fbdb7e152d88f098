"""Counting or writing a specification's state space, in full or as the tester sees it."""

from __future__ import annotations

from pathlib import Path

from rpoo._errors import InputError, Span
from rpoo._files import FilePath
from rpoo._limits import Limits
from rpoo._report import warn
from rpoo.formats.aut import write_aut
from rpoo.formats.side_files import write_io
from rpoo.ioco.specification import Specification
from rpoo.statespace.explorer import Counts, count_model


def explore_to_file(
    specification: Specification,
    output: FilePath | None,
    *,
    tester: bool,
    limits: Limits,
    threads: int | None,
) -> Counts:
    """With no output, a model's edges are not kept. The tester's view gets an `.io` file beside it."""
    boundary = specification.boundary
    if not tester and (boundary.atomic or boundary.is_input):
        warn("--atomic and --io change only the tester's view (--view tester)")
    if not tester and output is None and specification.model and not (boundary.rename or boundary.hides):
        return count_model(specification.model, limits=limits, threads=threads)
    if tester and output is not None and Path(output).suffix.lower() != ".aut":
        raise InputError("this name must end in .aut, since an .io file goes beside it", Span(str(output)))
    if tester:
        lts, inputs = specification.viewed_space(limits=limits, threads=threads)
    else:
        lts = specification.state_space(limits=limits, threads=threads)
    if output is not None:
        write_aut(lts, output)
        if tester:
            write_io(Path(output).with_suffix(".io"), inputs)
    return Counts(lts.states, lts.transitions, lts.deadlocks)
