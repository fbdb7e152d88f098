"""Where source runs come from: tests on line, a suite's cases, or recordings."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import NamedTuple

from rpoo.execution.online.budget import Budget
from rpoo.execution.online.life import Life, Tester
from rpoo.execution.relations.runs import Runner, script_of_past
from rpoo.execution.results import Outcome
from rpoo.execution.runner import run_case
from rpoo.execution.session.confirming import confirmed
from rpoo.execution.session.past import past_of
from rpoo.execution.session.scripts import Script
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.suites.suite import Suite


class Source(NamedTuple):
    name: str
    script: Script
    failure: Outcome | None = None
    """If the model has failed it already."""


def online_sources(
    automaton: LazyAutomaton, runner: Runner, count: int, steps: int, seed: int
) -> Iterator[Source]:
    budget = Budget(steps, None, automaton.timing(), runner.timeouts.clock)
    tester = Tester(automaton, random.Random(seed), budget, overlap=False)
    tester.walk.is_plain = True
    for number in range(1, count + 1):
        budget.begin()
        run = Life(tester).run(runner.launcher, runner.timeouts)
        tester.tally.end()
        run = confirmed(run, automaton, runner.fixed_names, runner.launcher, runner.timeouts)
        yield _source(f"source {number}", run, runner)


def suite_sources(suite: Suite, runner: Runner) -> Iterator[Source]:
    for case in suite.cases:
        result, _ = run_case(suite, case, runner.launcher, runner.timeouts, retries=0)
        yield _source(case.name, result.outcome, runner)


def _source(name: str, run: Outcome, runner: Runner) -> Source:
    if run.verdict == "FAIL":
        return Source(name, (), run)
    past = past_of(run.trace, runner.automaton, runner.fixed_names, run.stamps)
    return Source(name, script_of_past(past, runner.automaton))
