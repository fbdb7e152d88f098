"""From a suite's options to the suite, be they given or stored."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from rpoo._support.errors import InputError, NoTestError, Span
from rpoo._support.files import FilePath, TextFile, check_destination
from rpoo._support.progress import warn
from rpoo._support.wording import printable
from rpoo.api.opening import (
    PurposeLike,
    SpecificationLike,
    input_files,
    open_purpose,
    open_specification,
    search_limits,
    side_files,
)
from rpoo.api.options import Cover
from rpoo.execution import defaults
from rpoo.language.model import Model
from rpoo.messages.waits import seconds_of
from rpoo.suites.cases.graph import CaseGraph
from rpoo.suites.cases.source import SourceAutomaton
from rpoo.suites.older_forms import require_fit_for_version
from rpoo.suites.suite import Changes, Plan, Suite
from rpoo.suites.summary import summary_text

if TYPE_CHECKING:
    from rpoo.campaigns.campaign import Campaign
    from rpoo.suites.origin import Origin, Role


def selected(
    specification: SpecificationLike,
    purpose: PurposeLike | None,
    origin: Origin,
    options: Mapping[str, Any],
    observations: int,
    campaign: Campaign,
    format_version: int,
    earlier: Sequence[Plan] = (),
) -> Suite:
    """`options` say how the specification is read and searched, and `origin` has the others."""
    from rpoo.suites.origin import made_from

    if origin.extra_states is not None and origin.cover != "transfers":
        raise InputError("--extra-states goes with --cover transfers")
    select = _killing if origin.cover == "mutants" else _covering
    shared = {"observations": observations, "format_version": format_version, "earlier": earlier}
    suite = select(specification, purpose, origin, options, campaign, shared)
    if suite.vacuity:
        raise NoTestError("\n".join([f"no test: {suite.vacuity}", *summary_text(suite).split("\n")[2:]]))
    if format_version < 3:
        return suite
    path = specification.path if isinstance(specification, Model) else specification
    given = {"specification": path, "purpose": purpose, **side_files(options)}
    return made_from(suite, origin, {role: each for role, each in given.items() if _is_on_disk(each)})


def _is_on_disk(file: object) -> bool:
    return isinstance(file, str | os.PathLike) and not isinstance(file, TextFile) and Path(file).is_file()


def _killing(
    specification: SpecificationLike,
    purpose: PurposeLike | None,
    origin: Origin,
    options: Mapping[str, Any],
    campaign: Campaign,
    shared: Mapping[str, Any],
) -> Suite:
    from rpoo.api.mutating import open_subject
    from rpoo.mutation.killing import killing_suite

    for_paths = {"purpose": purpose, "strategy": origin.strategy, "cases": origin.cases}
    for_paths |= {"first": origin.first, "max-steps": origin.max_steps}
    for_views = {"max-states": options.get("max_states"), "atomic": options.get("atomic")}
    for_views |= {"hide": options.get("hide"), "rename": options.get("rename")}
    if other := _first_given(for_paths | for_views):
        raise InputError(f"--cover mutants does not go with --{other}")
    check_destination(campaign.journal, input_files(options, specification))
    subject = open_subject(specification, {**options, "silent": origin.silent}, origin.uioco)
    subject = replace(subject, tick=origin.tick_ms)
    require_fit_for_version(subject.specification().model if shared["format_version"] == 1 else None, 1)
    jobs = campaign.jobs if campaign.scheduler else campaign.jobs or options.get("threads") or None
    campaign = replace(campaign, jobs=jobs, task_gigabytes=options.get("max_memory"))
    return killing_suite(subject, budget=origin.budget, minimise=origin.minimise, campaign=campaign, **shared)


def _covering(
    specification: SpecificationLike,
    purpose: PurposeLike | None,
    origin: Origin,
    options: Mapping[str, Any],
    campaign: Campaign,
    shared: Mapping[str, Any],
) -> Suite:
    from rpoo.ioco.no_test import explaining
    from rpoo.suites.selection import select_suite

    for_mutants = {"budget": origin.budget, "jobs": campaign.jobs, "scheduler": campaign.scheduler}
    is_limited = campaign.task_seconds != defaults.TASK_SECONDS
    if other := _first_given(for_mutants | {"journal": campaign.journal, "task-seconds": is_limited}):
        raise InputError(f"--{other} goes with --cover mutants")
    opened = open_specification(specification, {**options, "silent": origin.silent})
    require_fit_for_version(opened.model, shared["format_version"])
    aim = None if purpose is None else open_purpose(purpose, opened)
    with explaining(opened, aim):
        return select_suite(
            opened,
            aim,
            strategy=origin.strategy,
            cover=origin.cover,
            extra_states=origin.extra_states or 0,
            cases=origin.cases,
            seed=origin.seed,
            first=origin.first,
            uioco=origin.uioco,
            minimise=origin.minimise,
            max_steps=origin.max_steps,
            **shared,
            **search_limits(options),
        )


def _first_given(named: Mapping[str, object]) -> str | None:
    return next((name for name, given in named.items() if given), None)


def reselected(
    suite: Suite,
    file: FilePath | None,
    specification: SpecificationLike | None,
    purpose: PurposeLike | None,
    limits: Mapping[str, Any],
    campaign: Campaign,
) -> Suite:
    """The update of a suite, which was read from `file`."""
    from rpoo.suites.origin import found

    place, origin, sources = Span(str(file)) if file else None, suite.origin or _guessed(suite), suite.sources
    if not (origin and suite.game):
        raise InputError("this suite is of an older version, which lacks its options; make it again", place)

    def located(role: Role, name: str, copy: TextFile | None = None) -> FilePath:
        if path := found(suite, file, role, name):
            return path
        missing = f"{printable(origin.files.get(role, name), 200)} is not found"
        if copy:
            warn(f"{missing}, so the suite's own copy of it is used", place)
            return copy
        advice = {"specification": "name it before --update", "purpose": "name it with --purpose"}
        raise InputError(f"{missing}; {advice.get(role, 'mend its path under `origin`')}", place)

    if specification is None:
        specification = located("specification", suite.specification)
    if purpose is None and suite.purpose:
        product = suite.game.product
        purpose = located(
            "purpose", suite.purpose, product.purpose if isinstance(product, SourceAutomaton) else None
        )
    options = {**limits, "tick": origin.tick_ms and seconds_of(origin.tick_ms)}
    roles: list[Role] = ["io", "hide", "rename"]
    for role, copy in zip(roles, sources.side_files if sources else [None] * 3, strict=True):
        if copy or role in origin.files:
            options[role] = located(role, copy.name if copy else Path(origin.files[role]).name, copy)
    if sources:
        options["atomic"] = sources.atomic
    if sources and not isinstance(specification, Model):
        options |= {"constants": dict(sources.main.constants), "environment": sources.main.environment}

    earlier = [case.nodes.plan for case in suite.cases if isinstance(case.nodes, CaseGraph)]
    new = selected(specification, purpose, origin, options, suite.game.observations, campaign, 3, earlier)
    before, after = ({case.name: None for case in each.cases} for each in (suite, new))
    kept, added = [name for name in after if name in before], [name for name in after if name not in before]
    return replace(new, changes=Changes(kept, added, [name for name in before if name not in after]))


def _guessed(suite: Suite) -> Origin | None:
    """What a suite of version 2 tells of its options."""
    from rpoo.suites.origin import Origin

    if not (suite.source and suite.coverage):
        return None
    cover = suite.coverage.criterion if suite.coverage.criterion in get_args(Cover) else None
    return Origin(cover=cover, uioco=suite.source.uioco, tick_ms=suite.tick)
