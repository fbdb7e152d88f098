"""From a scenario to a purpose, and from a purpose to its test graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, TextFile, check_destination
from rpoo.api.opening import PurposeLike, SpecificationLike, open_purpose, open_specification, search_limits
from rpoo.api.options import ViewOptions, checked
from rpoo.ioco.generation import generator
from rpoo.ioco.generation.test_graph import TestGraph
from rpoo.ioco.no_test import explaining
from rpoo.language.model import Model
from rpoo.purposes.purpose import Purpose
from rpoo.purposes.recording import purpose_from_events
from rpoo.purposes.replaying import replayed, warn_of_open_values
from rpoo.purposes.same_objects import with_same_objects
from rpoo.purposes.writing import readable_text, save_purpose
from rpoo.simulator.simulation import Simulation


def make_purpose(
    model: Model,
    scenario: Simulation | FilePath,
    *,
    output: FilePath | None = None,
    objects_only: bool = False,
    objects: Sequence[str] = (),
    messages: Sequence[str] = (),
    open_arguments: bool = False,
    open_objects: bool = False,
    same_objects: bool = False,
    avoid: Sequence[str] = (),
) -> Purpose:
    """The scenario's events in order, with anything in between; also written to `output` if there is one."""
    check_destination(output, [model.path, None if isinstance(scenario, Simulation) else scenario])
    if open_objects and same_objects:
        raise InputError("--open-objects and --same-objects exclude each other")
    if isinstance(scenario, Simulation):
        run = scenario._run
        if run.model is not model:
            raise InputError("this simulation is of another model")
    else:
        run = replayed(model, scenario, objects_only=objects_only)
    purpose = purpose_from_events(
        model,
        run.labels,
        objects_only=objects_only or run.objects_only,
        objects=objects,
        messages=messages,
        open_arguments=open_arguments,
        open_objects=open_objects,
        avoid=avoid,
    )
    if same_objects:
        purpose = with_same_objects(purpose)
    if not open_arguments:
        warn_of_open_values(run)
    purpose.source = TextFile("scenario.purpose", readable_text(purpose))
    if output is not None:
        save_purpose(purpose, output)
    return purpose


@checked(ViewOptions)
def generate(
    specification: SpecificationLike,
    purpose: PurposeLike,
    *,
    first: bool = False,
    **options: Unpack[ViewOptions],
) -> TestGraph:
    """The complete test graph, or the `first` test case. Raises `NoTestError` if there is none."""
    opened = open_specification(specification, options)
    aim = open_purpose(purpose, opened)
    with explaining(opened, aim):
        return generator.generate(opened, aim, first=first, **search_limits(options))
