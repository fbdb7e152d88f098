"""A suite against a model's mutants: the campaign, and what `rpoo mutate` tells of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar, get_args

from rpoo._support.progress import note
from rpoo._support.wording import counted, printable
from rpoo.campaigns.campaign import Campaign, Lost, digest, resumable, run_tasks
from rpoo.mutation.judging import Judgement, Kills, Status, judge, original_of
from rpoo.mutation.mutants import Mutant, Subject, mutants
from rpoo.semantics.samples import Sampled, sample_fields, sample_lines, sampled
from rpoo.suites.file.storing import suite_text
from rpoo.suites.suite import Suite

R = TypeVar("R")

_MOST_SHOWN = 10
_WIDTH = 200


@dataclass(frozen=True)
class Analysis:
    subject: Subject
    judged: Sequence[tuple[Mutant, Judgement]]
    budget: int
    uioco: bool
    sampled: Sequence[Sampled] = ()

    @property
    def counts(self) -> dict[str, int]:
        """How many have each status, and how many of the killed have each certainty."""
        found = Counter[object](word for _, each in self.judged for word in (each.status, each.certainty))
        return {word: found[word] for word in (*get_args(Status), "must", "may")}

    def fields(self) -> dict[str, object]:
        entries = [
            {
                "id": mutant.id,
                "file": mutant.file,
                "line": mutant.line,
                "operator": mutant.operator,
                "diff": mutant.diff,
                "class": judgement.status,
                "must": judgement.kills[0].must,
                "may": judgement.kills[0].may,
                "trace": judgement.trace,
                "allowed": judgement.allowed,
            }
            for mutant, judgement in self.judged
        ]
        return {
            **self.counts,
            "relation": "uioco" if self.uioco else "ioco",
            "budget": self.budget,
            "mutants": entries,
            **sample_fields(self.sampled),
        }

    def __str__(self) -> str:
        lines = []
        for status in ("undecided", "alive"):
            found = [pair for pair in self.judged if pair[1].status == status]
            for mutant, judgement in found[:_MOST_SHOWN]:
                lines += _described(mutant, judgement)
            if len(found) > _MOST_SHOWN:
                lines.append(f"and {len(found) - _MOST_SHOWN:,} more {status}, which --json lists")
        counts = self.counts
        lines.append(
            f"{counted(len(self.judged), 'mutant')}: {counts['killed']:,} killed ({counts['must']:,} must, "
            f"{counts['may']:,} may), {counts['conforming']:,} conforming{' by uioco' * self.uioco}, "
            f"{counts['alive']:,} alive, {counts['undecided']:,} undecided"
        )
        if counts["undecided"]:
            lines[-1] += f" within {counted(self.budget, 'state')} (--budget)"
        return "\n".join(lines + sample_lines(self.sampled))


def _described(mutant: Mutant, judgement: Judgement) -> list[str]:
    lines = [f"{mutant.file}:{mutant.line}: {judgement.status}: {mutant.id}, {mutant.operator}"]
    lines += [f"    {line}" for line in mutant.diff.split("\n")]
    if judgement.trace:
        *before, last = judgement.trace
        lines.append("  It differs at the last step of")
        lines += [f"    {label}" for label in before]
        lines.append(f"    {last}   <-- allowed: {', '.join(judgement.allowed)}")
    return [printable(line, _WIDTH) for line in lines]


def analyse(
    subject: Subject,
    suite: Suite,
    *,
    suite_name: str = "the suite",
    sample: int | None = None,
    seed: int = 0,
    budget: int | None = None,
    campaign: Campaign = Campaign(),
) -> Analysis:
    """Judges all the mutants, or a random sample. One whose task is lost is undecided."""
    subject = replace(subject, tick=suite.tick)
    original = original_of(subject)
    original.require_own(suite, suite_name)
    original.require_observable()
    original.tell_relation()
    if unfair := len(suite.cases) - len(original.tester(suite)[1]):
        note(
            f"left out {counted(unfair, 'case')} that can fail the unchanged model; "
            "make the suite with --uioco"
        )
    chosen, budget = mutants(subject, sample, seed), budget or original.budget
    with resumable(
        campaign, command="mutate", model=subject.digest, suite=digest(suite_text(suite)), budget=budget
    ) as begun:
        judgements = judge_all(subject, chosen, [suite], budget, begun)
    judged = list(zip(chosen, judgements, strict=True))
    return Analysis(subject, judged, budget, original.uioco, sampled(original.model))


def judge_all(
    subject: Subject,
    chosen: Sequence[Mutant],
    suites: Sequence[Suite],
    budget: int,
    campaign: Campaign,
    *,
    stage: str = "",
    every_case: bool = True,
) -> list[Judgement]:
    function = partial(judge, subject, suites=suites, budget=budget, every_case=every_case)
    tasks = {mutant.id: mutant for mutant in chosen}
    results = run_tasks(function, tasks, Judgement, campaign, stage=stage, what="mutants judged")
    return unless_lost(chosen, results, Judgement(None, (Kills("undecided"),) * len(suites)))


def unless_lost(chosen: Sequence[Mutant], results: Sequence[R | Lost], undecided: R) -> list[R]:
    for mutant, result in zip(chosen, results, strict=True):
        if isinstance(result, Lost):
            note(f"{mutant.title} is undecided: {result.reason}")
    return [undecided if isinstance(result, Lost) else result for result in results]
