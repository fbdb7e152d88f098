"""Tests that are made up while the system runs."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from rpoo._support.errors import InputError, LimitError
from rpoo._support.files import FilePath
from rpoo._support.interrupts import Interruption
from rpoo._support.progress import warn
from rpoo._support.wording import counted
from rpoo.execution import defaults
from rpoo.execution.adapters.connection import Launcher
from rpoo.execution.online.budget import Budget
from rpoo.execution.online.controls import Controls
from rpoo.execution.online.evidence import Met
from rpoo.execution.online.findings import Findings, report_of
from rpoo.execution.online.life import Life, Tester
from rpoo.execution.online.pursuit import MOST_MISSES
from rpoo.execution.online.tally import EdgeCount
from rpoo.execution.requirements import tracer_for
from rpoo.execution.results import UNFINISHED, CaseResult, Exchange, Outcome, Report
from rpoo.execution.session.confirming import confirmed, run_calmly
from rpoo.execution.session.timeouts import Timeouts
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.execution.vacuity import has_message, unless_vacuous
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.no_test import explaining

_MOST_MUTE_LIVES = 3
_SECONDS_BETWEEN_NEWS = 0.1


def run_online(
    automaton: LazyAutomaton,
    launcher: Launcher,
    *,
    seed: int,
    shrink_seconds: float = defaults.SHRINK_SECONDS,
    failures: FilePath | None = None,
    clock: Callable[[], float] = time.monotonic,
    **options: Any,
) -> Report:
    """Along the automaton's purpose, if it has one. `options` are the fields of `Controls`."""
    controls = Controls(**options).checked(automaton)
    started, timeouts = clock(), Timeouts(controls.timeout, clock)
    test = SeedTest(automaton, seed, controls, clock)
    with Interruption() as interruption:
        test.run(launcher, timeouts)
    return report_of(
        [test.findings(to_merge=False)],
        automaton,
        controls,
        shrink=lambda results: shrink_failures(
            results, automaton, automaton.fixed_names, launcher, timeouts, shrink_seconds, interruption
        ),
        failures=failures,
        seconds=lambda: clock() - started,
        interruption=interruption,
    )


class SeedTest:
    """The test of one seed, over as many fresh systems as it needs.

    Beside other seeds, it will `tell` now and then what it has found, and ends soon once it `is_dismissed`.
    """

    def __init__(
        self,
        automaton: LazyAutomaton,
        seed: int,
        controls: Controls,
        clock: Callable[[], float] = time.monotonic,
        *,
        tell: Callable[[Findings], None] | None = None,
        is_dismissed: Callable[[], bool] = lambda: False,
    ) -> None:
        self.automaton, self._seed, self._controls, self._clock = automaton, seed, controls, clock
        self._tell, self._is_dismissed = tell, is_dismissed
        self._case_began = self._told_at = clock()
        self._goal, self._is_covered = controls.goal(automaton), False
        self._stamp: object = None
        with explaining(automaton.specification, automaton.purpose):
            budget = Budget(controls.steps, controls.seconds, automaton.timing(), clock, self._is_enough)
            chance = random.Random(seed)
            self.tester = Tester(
                automaton, chance, budget, overlap=controls.overlap, weights=controls.weights
            )
        self.lives = 0
        self._failures: list[CaseResult] = []
        self._outcome: Outcome | None = None
        """Of a test that has ended with no failure."""
        self._unjudged: Counter[str] = Counter()
        self._unexplained: Outcome | None = None
        """The shortest run with a surprise that was excused, and may still be a fault."""
        self._unfinished = UNFINISHED
        self._has_message = False
        self._tracer, self._met = tracer_for(automaton), (Met(), 0)

    def run(self, launcher: Launcher, timeouts: Timeouts) -> None:
        try:
            outcome, is_accepted = self._last_run(launcher, timeouts)
        except (InputError, LimitError) as error:
            # A server that has crashed takes no more connections, and its failure must still be told.
            if not self._failures:
                raise
            warn(f"the test ends early: {str(error).removeprefix('error: ')}")
            return
        if not self._failures:
            self._outcome = self._verdict(outcome, is_accepted)

    def findings(self, *, to_merge: bool) -> Findings:
        """Once it has ended, or was interrupted."""
        tester, cases, was_too_brief = self.tester, self._failures, False
        if not cases:
            self._warn_of_unjudged()
            outcome = self._outcome or self._unexplained or self._unfinished
            if outcome.verdict == "PASS" and tester.timed and (warning := tester.timed.expiries.warning):
                warn(warning)
            was_too_brief = outcome.verdict != "PASS" and not outcome.excuse and self._is_dismissed()
            cases = [self._case(outcome)]
        reached = tester.tally.firings.reached()
        edges = tester.tally.edges(to_merge=to_merge, may_list=not tester.walk.offers.is_large)
        limit = tester.budget.limit_at(tester.taken) if tester.budget.is_at_limit(tester.taken) else None
        return Findings(self._seed, cases, tester.taken, self.lives, reached, edges, limit, was_too_brief)

    def _case(self, outcome: Outcome) -> CaseResult:
        name = f"seed {self._seed}" + f" (failure {len(self._failures) + 1})" * bool(self._failures)
        began, self._case_began = self._case_began, self._clock()
        met, self._met = self._met, (Met(), 0)
        tries = self.lives if self.automaton.purpose else 1
        return CaseResult(name, outcome, self._case_began - began, tries, met=met)

    def _is_enough(self, steps: int) -> bool:
        """It is asked at each step."""
        firings = self.tester.tally.firings
        if self._tell and self._clock() > self._told_at + _SECONDS_BETWEEN_NEWS:
            self._send_news(steps, self.lives + 1)
        if self._goal and self._stamp != (stamp := firings.stamp):
            self._stamp, self._is_covered = stamp, self._goal <= firings.reached()
        return self._is_covered or self._is_dismissed()

    def _send_news(self, steps: int, lives: int, failures: Sequence[CaseResult] = ()) -> None:
        if self._tell:
            tally, self._told_at = self.tester.tally, self._clock()
            edges = EdgeCount(tally.reached())
            self._tell(Findings(self._seed, failures, steps, lives, tally.firings.settled(), edges))

    def _verdict(self, outcome: Outcome, is_accepted: bool) -> Outcome:
        """From the last run, if none has failed."""
        if self._unexplained:
            return self._unexplained
        if (is_accepted or not self.tester.pursuer) and not self._has_message:
            cause = None if is_accepted else "no input was sent, and no output came"
            return unless_vacuous(Outcome("PASS", outcome.trace), self.automaton, cause)
        if is_accepted or not self.tester.pursuer:
            return outcome if outcome.verdict == "PASS" else Outcome("PASS", ())
        cause = f"the system did not give an output that it needs, in {MOST_MISSES} tries"
        if self.tester.budget.is_at_limit(self.tester.taken):
            cause = f"it may need more than {self.tester.budget.limit_at(self.tester.taken)}, or have no test"
        elif self.tester.timed:
            cause = self.tester.timed.obstacle
        return replace(outcome, verdict="INCONCLUSIVE", reason=f"the purpose was not reached: {cause}")

    def _cut_short(self, trace: Sequence[Exchange]) -> None:
        self.lives += 1
        self.tester.taken += len(trace)
        self._unfinished = replace(UNFINISHED, trace=tuple(trace))

    def _warn_of_unjudged(self) -> None:
        for reason, times in self._unjudged.most_common(3):
            warn(f"{times:,} of {counted(self.lives, 'run')} could not be judged to the end: {reason}")

    def _last_run(self, launcher: Launcher, timeouts: Timeouts) -> tuple[Outcome, bool]:
        """With whether it reached the purpose."""
        automaton, mute_lives = self.automaton, 0
        while True:
            life = Life(self.tester)
            try:
                outcome = life.run(launcher, timeouts)
            except KeyboardInterrupt:
                self._cut_short(life.reported())
                raise
            self.tester.tally.end()
            outcome = self._counted(confirmed(outcome, automaton, automaton.fixed_names, launcher, timeouts))
            if outcome.excuse and not outcome.may_be_slow:
                again = run_calmly(outcome, automaton, automaton.fixed_names, launcher, timeouts)
                outcome = again if self._counted(again).verdict == "FAIL" else outcome
            if outcome.verdict == "FAIL":
                self._failures.append(self._case(outcome))
                self._send_news(self.tester.taken, self.lives, self._failures[-1:])
            is_accepted = outcome.verdict == "PASS" and life.monitor.outlook == "accepted"
            is_done = is_accepted or len(self._failures) == self._controls.max_failures
            if is_done or self.tester.budget.is_spent(self.tester.taken):
                return outcome, is_accepted
            mute_lives = 0 if has_message(outcome.trace) or outcome.verdict == "FAIL" else mute_lives + 1
            if self.tester.pursuer and not self.tester.pursuer.has_hope():
                return outcome, False
            if mute_lives == _MOST_MUTE_LIVES and not self.tester.pursuer:
                inputs = "input" + " of a weight above 0" * (0 in self._controls.weights.values())
                cause = f"the specification takes no {inputs}, and the system gives no output"
                warn(f"the test ends early: {cause}" + " in the time that is left" * bool(self.tester.timed))
                return outcome, False

    def _counted(self, run: Outcome) -> Outcome:
        self.lives += 1
        self.tester.taken += len(run.trace)
        self._has_message |= has_message(run.trace)
        if self._tracer:
            self._met = self._tracer.met(run, self._met)
        if run.verdict == "INCONCLUSIVE":
            self._unjudged[run.reason] += 1
        if run.excuse == "doubt":
            self._unexplained = min(self._unexplained or run, run, key=lambda each: len(each.trace))
        return run
