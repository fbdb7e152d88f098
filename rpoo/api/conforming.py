"""Deciding whether one specification conforms to another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, check_destination
from rpoo.api.opening import (
    SpecificationLike,
    checked_source,
    model_options,
    search_limits,
    side_files,
    silent_of,
    tick_of,
    warn_of_idle_tick,
)
from rpoo.api.options import SearchOptions, checked
from rpoo.api.results import Result
from rpoo.execution.conforming import Conformance, check_conformance
from rpoo.execution.results import Exchange
from rpoo.ioco.conformance.reading import read_sides
from rpoo.messages.message import Label
from rpoo.semantics.samples import sample_fields


class ConformsResult(Result):
    """After a FAIL, `trace` is a shortest one that ends in a forbidden observation, in place of `allowed`."""

    def __init__(self, answer: Conformance) -> None:
        self._answer = answer
        self.verdict = "INCONCLUSIVE" if answer.conforms is None else "PASS" if answer.conforms else "FAIL"
        self.reason: str = answer.reason
        self.trace: Sequence[Exchange] = tuple(answer.exchanges)
        self.allowed: Sequence[Label] = tuple(answer.allowed)

    @checked()
    def save(self, path: FilePath) -> None:
        """Write the trace of a FAIL as a `.trace` file."""
        if self.verdict != "FAIL":
            raise InputError(f"the verdict is {self.verdict}, so there is no trace to save")
        check_destination(path)
        self._answer.save(path)

    def to_dict(self) -> dict[str, Any]:
        return {
            "conforms": self._answer.conforms,
            "trace": [str(step.label) for step in self.trace],
            "allowed": list(map(str, self.allowed)),
            "ignored": list(map(str, self._answer.ignored)),
            "reason": self.reason,
            **sample_fields(self._answer.sampled),
        }

    def __str__(self) -> str:
        return str(self._answer)


@checked(SearchOptions)
def conforms(
    implementation: SpecificationLike,
    specification: SpecificationLike,
    *,
    uioco: bool = False,
    **options: Unpack[SearchOptions],
) -> ConformsResult:
    """Whether the first, run as a system, passes every test of the second (ioco)."""
    sides = read_sides(
        checked_source(implementation, "implementation"),
        checked_source(specification),
        **model_options(options, implementation, specification),
        **side_files(options),
        silent=silent_of(options),
        tick=tick_of(options),
    )
    warn_of_idle_tick(options, *sides)
    return ConformsResult(check_conformance(*sides, uioco=uioco, **search_limits(options)))
