"""Selecting, loading and saving a suite."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Unpack

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, check_destination
from rpoo._support.progress import warn
from rpoo._support.wording import counted
from rpoo.api.opening import (
    PurposeLike,
    SpecificationLike,
    silent_of,
    tick_of,
)
from rpoo.api.options import Cover, LimitOptions, Strategy, ViewOptions, checked, path_of
from rpoo.api.selecting import reselected, selected
from rpoo.execution import defaults
from rpoo.messages.message import Label, parts_of
from rpoo.suites import suite as stored
from rpoo.suites.suite import DEFAULT_OBSERVATIONS
from rpoo.suites.summary import summary_fields, summary_text


class Suite:
    """Test cases, with all that is needed to judge a run. It prints as `rpoo suite` prints it."""

    def __init__(self, suite: stored.Suite, path: FilePath | None = None) -> None:
        self._suite, self._path = suite, path

    @cached_property
    def cases(self) -> Mapping[str, Sequence[Label]]:
        """For each case's name, the trace that it aims at."""
        return {case.name: tuple(chain(*map(parts_of, case.plan))) for case in self._suite.cases}

    @property
    def titles(self) -> Mapping[str, str]:
        """For each case's name, what it checks. They are empty in a suite of version 1 or 2."""
        return {case.name: case.title for case in self._suite.cases}

    @checked()
    def save(self, path: FilePath) -> None:
        """Write it as one self-contained JSON file."""
        check_destination(path)
        from rpoo.suites.file.storing import write_suite  # An on-line test needs no reader of files.
        from rpoo.suites.origin import moved

        write_suite(moved(self._suite, self._path, path), path)

    def to_dict(self) -> dict[str, Any]:
        """What `rpoo suite --json` prints."""
        return summary_fields(self._suite)

    def __str__(self) -> str:
        return summary_text(self._suite)

    def __repr__(self) -> str:
        return f"<Suite: {counted(len(self._suite.cases), 'case')}>"


@checked()
def load_suite(path: FilePath) -> Suite:
    """Reads a suite of any version."""
    from rpoo.suites.file.storing import read_suite

    return Suite(read_suite(path), path)


def open_suite(suite: Suite | FilePath) -> stored.Suite:
    from rpoo.suites.file.storing import read_suite

    return suite._suite if isinstance(suite, Suite) else read_suite(path_of("suite", suite, "a Suite"))


def suite_file(suite: Suite | FilePath) -> FilePath | None:
    return suite._path if isinstance(suite, Suite) else suite


def open_current(suite: Suite | FilePath, *, require_current: bool = False) -> stored.Suite:
    """For a run, which warns if the suite's model has changed."""
    from rpoo.suites.origin import staleness

    opened, file = open_suite(suite), suite_file(suite)
    if problem := staleness(opened, file, require_current=require_current):
        warn(problem, Span(str(file)) if file else None)
    return opened


def suite_name(suite: Suite | FilePath) -> FilePath:
    """Its file, or else a digest of its plans."""
    if not isinstance(suite, Suite):
        return suite
    plans = (str(label) for case in suite._suite.cases for label in (case.name, *case.plan))
    return suite._path or f"suite-{zlib.crc32(' '.join(plans).encode(errors='replace')):08x}"


@checked(ViewOptions)
def select_suite(
    specification: SpecificationLike,
    *,
    purpose: PurposeLike | None = None,
    cover: Cover | None = None,
    extra_states: int | None = None,
    strategy: Strategy | None = None,
    cases: int | None = None,
    seed: int = 0,
    first: bool = False,
    uioco: bool = False,
    minimise: bool = False,
    observe: int = DEFAULT_OBSERVATIONS,
    max_steps: int | None = None,
    format_version: int = 3,
    budget: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: FilePath | None = None,
    task_seconds: float = defaults.TASK_SECONDS,
    **options: Unpack[ViewOptions],
) -> Suite:
    """Selects test cases. Raises `NoTestError` if there are none.

    `extra_states` goes with `cover="transfers"`.
    `budget` and the arguments after it go with `cover="mutants"`.
    """
    from rpoo.campaigns.campaign import Campaign
    from rpoo.suites.origin import Origin

    if format_version not in (1, 2, 3):
        raise InputError("a suite's format version is 1, 2 or 3")
    origin = Origin(
        cover=cover,
        extra_states=extra_states and int(extra_states),
        strategy=strategy,
        cases=cases and int(cases),
        seed=seed,
        first=bool(first),
        uioco=bool(uioco),
        minimise=bool(minimise),
        max_steps=max_steps and int(max_steps),
        budget=budget and int(budget),
        tick_ms=tick_of(options),
        silent=silent_of(options),
    )
    campaign = Campaign(jobs, scheduler, journal, task_seconds)
    return Suite(selected(specification, purpose, origin, options, observe, campaign, format_version))


@checked(LimitOptions)
def update_suite(
    suite: Suite | FilePath,
    specification: SpecificationLike | None = None,
    *,
    purpose: PurposeLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: FilePath | None = None,
    task_seconds: float = defaults.TASK_SECONDS,
    **options: Unpack[LimitOptions],
) -> Suite:
    """Selects again with the suite's own options, and keeps the cases that still hold under their names.

    By default it reads the `specification` and the `purpose` where they were.
    """
    from rpoo.campaigns.campaign import Campaign

    campaign = Campaign(jobs, scheduler, journal, task_seconds)
    return Suite(reselected(open_suite(suite), suite_file(suite), specification, purpose, options, campaign))
