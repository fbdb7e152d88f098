"""Measuring a suite by the mutants that it kills."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, check_destination
from rpoo.api.opening import input_files, model_options, silent_of
from rpoo.api.options import DirectionOptions, checked, path_of
from rpoo.api.results import Result
from rpoo.api.suites import Suite, open_suite
from rpoo.campaigns.campaign import Campaign
from rpoo.execution import defaults
from rpoo.formats.dot import DOT_SUFFIXES
from rpoo.language.model import Model
from rpoo.mutation.analysis import Analysis, analyse
from rpoo.mutation.machine_mutants import read_machine_subject
from rpoo.mutation.mutants import Mutant, Subject, read_subject, subject_of
from rpoo.specification.specification import require_fit_options


class MutateResult(Result):
    """FAIL if some mutant is `alive`; else INCONCLUSIVE if some is `undecided`."""

    def __init__(self, analysis: Analysis) -> None:
        def those(status: str) -> Sequence[Mutant]:
            return tuple(mutant for mutant, judgement in analysis.judged if judgement.status == status)

        self._analysis = analysis
        self.killed, self.conforming = those("killed"), those("conforming")
        self.alive, self.undecided = those("alive"), those("undecided")
        is_settled = analysis.judged and not self.undecided
        self.verdict = "FAIL" if self.alive else "PASS" if is_settled else "INCONCLUSIVE"

    @checked()
    def write_html(self, path: FilePath) -> None:
        """Show the mutants on the model's source."""
        from rpoo.mutation.report import write_report

        check_destination(path)
        write_report(self._analysis, path)

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(json.dumps(self._analysis.fields()))  # Tuples become lists.
        return fields

    def __str__(self) -> str:
        return str(self._analysis)


@checked(DirectionOptions)
def mutate(
    model: Model | FilePath,
    suite: Suite | FilePath,
    *,
    sample: int | None = None,
    seed: int = 0,
    budget: int | None = None,
    uioco: bool = False,
    max_memory: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: FilePath | None = None,
    task_seconds: float = defaults.TASK_SECONDS,
    **options: Unpack[DirectionOptions],
) -> MutateResult:
    """Judges all the model's mutants against a suite that was made of it, or a random `sample` of them."""
    check_destination(journal, input_files(options, model, suite))
    campaign = Campaign(jobs, scheduler, journal, task_seconds, max_memory)
    analysis = analyse(
        open_subject(model, options, uioco),
        open_suite(suite),
        suite_name="the suite" if isinstance(suite, Suite) else str(suite),
        sample=sample,
        seed=seed,
        budget=budget,
        campaign=campaign,
    )
    return MutateResult(analysis)


def open_subject(model: object, options: Mapping[str, Any], uioco: bool) -> Subject:
    source = model if isinstance(model, Model) else path_of("model", model, "a Model")
    reading, silent = model_options(options, source), silent_of(options)
    require_fit_options(source, **reading, silent=silent)
    if not isinstance(source, Model) and Path(source).suffix.lower() in (".aut", *DOT_SUFFIXES):
        return read_machine_subject(source, silent=silent, io=options.get("io"), uioco=uioco)
    if options.get("io"):
        raise InputError("the mutants of a model are judged by its own messages, so they do not go with --io")
    if isinstance(source, Model):
        return subject_of(source, uioco)
    return read_subject(source, **reading, uioco=uioco)
