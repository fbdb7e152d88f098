"""Counting, writing and reducing a state space."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, check_destination
from rpoo.api.opening import SpecificationLike, input_files, open_specification, search_limits
from rpoo.api.options import Bisimulation, Tool, View, ViewOptions, checked
from rpoo.specification.exploring import count_space, reduced_space, whole_space
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import Counts
from rpoo.statespace.lts import Lts


@checked(ViewOptions)
def count(
    specification: SpecificationLike, *, view: View = "events", **options: Unpack[ViewOptions]
) -> Counts:
    """The numbers of `states`, `transitions` and `deadlocks`, found without storing a model's edges."""
    opened = open_to_explore(specification, None, view, options)
    return count_space(opened, tester=view == "tester", **search_limits(options))


@checked(ViewOptions)
def explore(
    specification: SpecificationLike,
    *,
    output: FilePath | None = None,
    for_tool: Tool | None = None,
    view: View = "events",
    **options: Unpack[ViewOptions],
) -> Lts:
    """The state space, also written to `output` if there is one."""
    opened = open_to_explore(specification, output, view, options)
    return whole_space(opened, output, tool=for_tool, tester=view == "tester", **search_limits(options))


@checked(ViewOptions)
def reduce(
    specification: SpecificationLike,
    *,
    by: Bisimulation,
    keep_livelocks: bool = False,
    output: FilePath | None = None,
    for_tool: Tool | None = None,
    view: View = "events",
    **options: Unpack[ViewOptions],
) -> Lts:
    """The smallest system that is bisimilar to the state space, also written to `output` if there is one."""
    opened = open_to_explore(specification, output, view, options)
    return reduced_space(
        opened,
        output,
        by=by,
        tool=for_tool,
        keep_livelocks=keep_livelocks,
        tester=view == "tester",
        **search_limits(options),
    )


@checked(ViewOptions)
def open_to_explore(
    source: SpecificationLike, written: FilePath | None, view: View, options: Mapping[str, Any]
) -> Specification:
    if view not in ("events", "tester"):
        raise InputError(f"the view is `events` or `tester`, not `{view}`")
    check_destination(written, input_files(options, source))
    if written is not None and view == "tester":
        check_destination(Path(written).with_suffix(".io"), input_files(options, source))
    return open_specification(source, options)
