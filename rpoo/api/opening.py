"""From a public function's arguments to what the engine works on."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo._support.limits import Limits
from rpoo._support.progress import warn
from rpoo.api.models import expressions
from rpoo.api.options import TimeOptions, milliseconds_of, path_of
from rpoo.execution.session.timeouts import longest_wait
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.ioco.timing import Timing, timing_for
from rpoo.language.model import Model
from rpoo.purposes.purpose import Purpose
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import Specification, read_specification
from rpoo.statespace.lts import Lts

SpecificationLike = Model | Lts | FilePath
PurposeLike = Purpose | FilePath


def open_specification(source: SpecificationLike, options: Mapping[str, Any]) -> Specification:
    specification = read_specification(
        checked_source(source),
        **model_options(options, source),
        **side_files(options),
        silent=silent_of(options),
        atomic=options.get("atomic", False),
        tick=tick_of(options),
    )
    warn_of_idle_tick(options, specification)
    return specification


def silent_of(options: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(options.get("silent") or ())


def tick_of(options: Mapping[str, Any]) -> int | None:
    """In milliseconds."""
    return None if options.get("tick") is None else int(milliseconds_of(options["tick"]))


def warn_of_idle_tick(options: Mapping[str, Any], *opened: Specification) -> None:
    if options.get("tick") is not None and all(each.tick is None for each in opened):
        warn("--tick changes nothing here: only a model with `after` has time", Span(opened[-1].path))


def checked_source(source: SpecificationLike, name: str = "specification") -> SpecificationLike:
    return source if isinstance(source, Model | Lts) else path_of(name, source, "a Model, an Lts")


def model_options(options: Mapping[str, Any], *sources: object) -> dict[str, Any]:
    found = {"constants": expressions(options), "environment": list(options.get("environment") or ())}
    if any(found.values()) and any(isinstance(source, Model) for source in sources):
        raise InputError(
            "this model is loaded already; give its constants and environment where it is loaded"
        )
    return found


def side_files(options: Mapping[str, Any]) -> dict[str, Any]:
    return {kind: options.get(kind) for kind in ("io", "hide", "rename")}


def input_files(options: Mapping[str, Any], *sources: object) -> list[FilePath | None]:
    """Those that no output may replace."""
    paths = [each for each in sources if isinstance(each, str | os.PathLike)]
    return [*paths, *side_files(options).values()]


def search_limits(options: Mapping[str, Any]) -> dict[str, Any]:
    limits = Limits(options.get("max_states"), options.get("max_memory"))
    return {"limits": limits, "threads": options.get("threads")}


def open_purpose(purpose: PurposeLike, specification: Specification) -> Purpose:
    if isinstance(purpose, Purpose):
        return purpose
    return read_purpose(path_of("purpose", purpose, "a Purpose"), specification.model)


def timing_of(options: Mapping[str, Any], timeout: float | None = None) -> Timing:
    """With a `timeout`, that of a live test."""
    start_up = None if timeout is None else longest_wait(timeout)
    return timing_for(options.get("latency"), bool(options.get("virtual_time")), start_up)


def open_automaton(
    source: SpecificationLike,
    purpose: PurposeLike | None,
    options: TimeOptions,
    *,
    ioco: bool,
    uioco: bool = False,
    timeout: float | None = None,
) -> LazyAutomaton:
    specification = open_specification(source, options)
    aim = None if purpose is None else open_purpose(purpose, specification)
    return automaton_of(specification, aim, options=options, ioco=ioco, uioco=uioco, timeout=timeout)


def automaton_of(
    specification: Specification,
    aim: Purpose | None,
    *,
    options: Mapping[str, Any],
    ioco: bool,
    uioco: bool,
    timeout: float | None,
) -> LazyAutomaton:
    # A real system has names of its own for created objects, so the model's numbers do not matter.
    return automaton_for_verdicts(
        specification,
        timing=timing_of(options, timeout),
        is_live=timeout is not None,
        ioco=ioco,
        uioco=uioco,
        purpose=aim,
        exact_names=False,
        max_states=options.get("max_states"),
    )
