"""Runs relations over sources, and reports a case for each relation."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from rpoo._support.errors import InputError, LimitError
from rpoo._support.files import FilePath
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import progress, warn
from rpoo.execution.logs.saving import save_failures
from rpoo.execution.relations.comparing import Comparer, Pair
from rpoo.execution.relations.runs import Run, Runner
from rpoo.execution.relations.shrinking import PairShrinker
from rpoo.execution.relations.sources import Source
from rpoo.execution.results import UNFINISHED, Applied, CaseResult, Outcome, Report
from rpoo.execution.session.conversation import Stopped
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.execution.vacuity import NOTHING_TESTED
from rpoo.language.model import Model, Relation

_TRIES_A_FOLLOW_UP = 3
"""Some turn out to be illegal only when they run."""


def run_relations(
    model: Model,
    relations: Sequence[Relation],
    sources: Iterable[Source],
    runner: Runner,
    *,
    follow_ups: int,
    seed: int,
    shrink_seconds: float,
    failures: FilePath | None,
) -> Report:
    """Each relation gets so many `follow_ups` of each source. A source that the model fails is a case too."""
    clock, title = runner.timeouts.clock, Path(model.path).name
    started = clock()
    trials = [_Trial(Comparer(each, model), runner, follow_ups, seed) for each in relations]
    failed: list[CaseResult] = []
    with Interruption() as interruption:
        try:
            _try_sources(sources, trials, runner, failed)
        except InputError as error:
            # A server that has crashed takes no more connections, and its failure must still be told.
            if not failed and all(each.result().outcome.verdict != "FAIL" for each in trials):
                raise
            warn(f"the run ends early: {str(error).removeprefix('error: ')}")
        else:
            for trial in trials:
                trial.is_finished = True
    results = _shrunk(failed, trials, runner, shrink_seconds, interruption)
    if failures is not None:
        results = save_failures(results, failures, title, runner.automaton.timing())
    applied = [each.applied for each in trials]
    return Report(title, results, None, clock() - started, interruption.error, relations=applied)


def _shrunk(
    failed: list[CaseResult], trials: list[_Trial], runner: Runner, seconds: float, interruption: Interruption
) -> list[CaseResult]:
    """Each violation has a share of the time, and so have all that the model has failed together."""
    clock, violated = runner.timeouts.clock, [each for each in trials if each.violation]
    until, others = clock() + seconds, [*failed, *(each.result() for each in trials if not each.violation)]
    shares = len(violated) + any(each.outcome.verdict == "FAIL" for each in others)
    if not interruption.error:
        with interruption:
            for done, trial in enumerate(violated):
                trial.shrink((until - clock()) / (shares - done))
    judge = runner.automaton, runner.fixed_names, runner.launcher, runner.timeouts
    shrunk = iter(shrink_failures(others, *judge, until - clock(), interruption))
    sources = [next(shrunk) for _ in failed]
    return sources + [each.result() if each.violation else next(shrunk) for each in trials]


def _try_sources(
    sources: Iterable[Source], trials: list[_Trial], runner: Runner, failed: list[CaseResult]
) -> None:
    for name, script, failure in sources:
        run = Run(failure, script, [], False) if failure else runner.source(script)
        if run.outcome.verdict == "FAIL":
            failed.append(CaseResult(name, run.outcome, 0))
            continue
        again = cache(partial(runner.run, run.script))
        for trial in trials:
            if not trial.outcome:
                progress(f"{trial.applied.name}, on {name}")
                trial.try_source(run, again)
        if all(each.outcome for each in trials):
            return


class _Trial:
    """Of one relation. It ends at its first violation or doubt, since further tries would only add luck."""

    def __init__(self, comparer: Comparer, runner: Runner, follow_ups: int, seed: int) -> None:
        self._comparer, self._runner, self._follow_ups = comparer, runner, follow_ups
        self._chance = random.Random(f"{seed} {comparer.relation.name}")
        self.outcome: Outcome | None = None
        self.violation: Pair | None = None
        self.is_finished = False
        self._shrunk: Outcome | None = None
        self._compared = self._refused = self._blind = 0
        self._seconds = 0.0
        self._unjudged = ""

    @property
    def applied(self) -> Applied:
        return Applied(self._comparer.relation.name, self._compared, self._refused)

    def try_source(self, source: Run, again: Callable[[], Run]) -> None:
        started, goal = self._runner.timeouts.clock(), self._compared + self._follow_ups
        changes = self._comparer.follow_ups(source.script) if self._is_judged(source) else []
        self._chance.shuffle(changes)
        tries = _TRIES_A_FOLLOW_UP * self._follow_ups
        for change in changes:
            if self.outcome or self._compared == goal or not tries:
                break
            if not self._runner.may_be_legal(change.script):
                self._refused += 1
            elif not self._comparer.repeats(source, again(), change.chosen):
                self.outcome = self._comparer.unrepeated(source, again(), "source")
            else:
                tries -= 1
                self._judge(Pair(source, self._runner.run(change.script), change))
        self._seconds += self._runner.timeouts.clock() - started

    def _is_judged(self, run: Run) -> bool:
        if run.outcome.verdict == "FAIL" or run.outcome.excuse == "doubt":
            self.outcome = run.outcome
        elif run.outcome.verdict == "INCONCLUSIVE":
            self._unjudged = run.outcome.reason
        return run.outcome.verdict == "PASS"

    def _judge(self, pair: Pair) -> None:
        comparer = self._comparer
        if not self._is_judged(pair.follow_up):
            return
        if not pair.follow_up.is_whole:
            self._refused += 1
        elif not comparer.applies(pair):
            self._blind += 1
        else:
            self._compared += 1
            if not comparer.holds(pair):
                self.outcome = comparer.doubt(pair, self._runner)
                if self.outcome is None:
                    self.violation, self.outcome = pair, comparer.violation(pair)

    def shrink(self, seconds: float) -> None:
        assert self.violation
        clock = self._runner.timeouts.clock
        until = clock() + seconds
        shrinker = PairShrinker(self.violation, self._comparer, replace(self._runner, deadline=until))
        try:
            with suppress(Stopped):
                tries = shrinker.tries()
                while clock() < until and next(tries, False):
                    progress(f"shrinking, for at most {until - clock():.0f} s more")
            if shrinker.best is not self.violation and not self._comparer.doubt(shrinker.best, self._runner):
                self._shrunk = self._comparer.violation(shrinker.best)
        except (InputError, LimitError) as error:
            warn(f"shrinking stopped: {str(error).removeprefix('error: ')}")

    def result(self) -> CaseResult:
        outcome = self.outcome or (self._verdict() if self.is_finished else UNFINISHED)
        reproduced = True if self.violation else None
        return CaseResult(self.applied.name, outcome, self._seconds, 1, self._shrunk, reproduced)

    def _verdict(self) -> Outcome:
        if self._compared:
            return Outcome("PASS", ())
        if self._unjudged:
            cause = f"as its runs could not be judged: {self._unjudged}"
        elif self._blind:
            cause = "as no output that `compare` names came after a change"
        elif self._refused:
            cause = "as the model took no follow-up; its environment must be able to send the changed inputs"
        else:
            cause = "as no source that the model passed had an input that it could change"
        return Outcome("INCONCLUSIVE", (), f"{NOTHING_TESTED}: the relation never applied, {cause}")
