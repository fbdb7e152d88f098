"""Verifying a specification."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from rpoo._support.files import FilePath
from rpoo.api.opening import SpecificationLike, open_specification, search_limits
from rpoo.api.options import SearchOptions, checked
from rpoo.api.results import Result
from rpoo.language.model import Model
from rpoo.verification import verifier
from rpoo.verification.results import Verification


class VerifyResult(Result):
    """FAIL if some check is false, and else INCONCLUSIVE if a reduced search has left one undecided."""

    def __init__(self, found: Verification, model: Model | None) -> None:
        self._found, self._model = found, model
        self.verdict = "INCONCLUSIVE" if found.holds is None else "PASS" if found.holds else "FAIL"
        self.states: int = found.states
        self.transitions: int = found.transitions
        self.reduced: bool = found.is_reduced
        """Whether the counts are those of a reduced search."""
        self.checks: Mapping[str, bool | None] = {check.name: check.holds for check in found.checks}
        """Whether each holds; None if it has no verdict."""
        self.scenarios: Mapping[str, Sequence[str]] = {
            check.name: tuple(check.scenario.events) for check in found.checks if check.scenario
        }
        """The events of each counterexample and witness, as `Simulation.fire` takes them."""

    @checked()
    def save(self, path: FilePath) -> list[Path]:
        """Writes `NAME.scenario` for each of `scenarios` in this folder, and gives the files."""
        return self._found.save(path, self._model)

    def to_dict(self) -> dict[str, Any]:
        return self._found.fields()

    def __str__(self) -> str:
        return str(self._found)


@checked(SearchOptions)
def verify(
    specification: SpecificationLike,
    *,
    properties: Iterable[str] = (),
    proper_end: str | None = None,
    reduce: bool | None = None,
    **options: Unpack[SearchOptions],
) -> VerifyResult:
    """Checks for deadlocks, livelocks and the model's properties, or just the formulas and names given.

    `reduce` forces the reduced search on, or turns it off. By default it serves for large state spaces.
    """
    opened = open_specification(specification, options)
    limits = search_limits(options)
    found = verifier.verify(opened, [*properties], proper_end=proper_end, reduce=reduce, **limits)
    return VerifyResult(found, opened.model)
