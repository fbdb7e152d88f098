"""A suite that kills the mutants: a case for each trace on which one of them differs from the model."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse, islice
from typing import Any

from rpoo._support.errors import LimitError
from rpoo._support.grouping import grouped
from rpoo.campaigns.campaign import Campaign, digest, resumable, run_tasks
from rpoo.ioco.suspension import is_silence
from rpoo.messages.message import LOCK, Label
from rpoo.messages.parser import label_of
from rpoo.messages.waits import as_wait
from rpoo.mutation.analysis import judge_all, unless_lost
from rpoo.mutation.differences import Difference
from rpoo.mutation.judging import Original, original_of
from rpoo.mutation.kills import Tester
from rpoo.mutation.mutants import Mutant, Subject, mutants
from rpoo.mutation.virtual_time import outline
from rpoo.suites.assembling import assembled, planned
from rpoo.suites.cases.graph import case_of, whole_graph
from rpoo.suites.cases.lazy_game import LazyGame
from rpoo.suites.file.storing import collector_paused, suite_text
from rpoo.suites.planning.minimising import needed
from rpoo.suites.suite import DEFAULT_OBSERVATIONS, Case, Coverage, Plan, Suite
from rpoo.suites.updating import updated

CONFORMING = "conforming, so no test can kill it"
UNDECIDED = "undecided within the budget"
OFF_TICK = "differs only between two ticks; give a finer --tick"
EXCUSED = "differs only where a crossing of messages excuses it"
EXCUSED_BY_INPUTS = (
    "differs only where a crossing, an ignored input or an event's inputs coming apart excuses it"
)

_CASES_IN_A_SUITE = 200
"""Cases are compared as far as they would be unfolded among so many."""
# The shortest difference may give a case that only may kill. So this many are tried, and then as many in
# which no input races an output.
_MOST_TRIES = 10


@dataclass(frozen=True)
class Aim:
    """The plan of a case that kills a mutant, or the reason why there is none."""

    plan: tuple[str, ...] = ()
    obstacle: str = ""
    seconds: float = 0
    """The processor time that it took to find."""


def killing_suite(
    subject: Subject,
    chosen: Sequence[Mutant] | None = None,
    *,
    budget: int | None = None,
    observations: int = DEFAULT_OBSERVATIONS,
    minimise: bool = False,
    earlier: Sequence[Plan] = (),
    format_version: int = 2,
    campaign: Campaign = Campaign(),
) -> Suite:
    """By default for all the mutants. Its coverage lists those that no case kills, with the reasons."""
    original = original_of(subject)
    original.require_observable()
    original.tell_relation()
    chosen, budget = mutants(subject) if chosen is None else chosen, budget or original.budget
    with resumable(
        campaign, command="suite", model=subject.digest, budget=budget, observe=observations
    ) as begun:
        aims = find_aims(subject, chosen, budget, observations, begun)
        plans, coverage = plans_of_aims(original, chosen, aims, observations)
        if minimise:
            # A journal knows this suite by its text.
            version = min(format_version, original.quickest_format)
            suite = assembled(original.suspension, plans, coverage, observations, version)
            plans = _minimised(subject, suite, plans, chosen, budget, begun)
    plans = updated(original.suspension, plans, earlier, observations)
    return assembled(original.suspension, plans, coverage, observations, format_version)


def find_aims(
    subject: Subject, chosen: Sequence[Mutant], budget: int, observations: int, campaign: Campaign
) -> list[Aim]:
    function = functools.partial(_timed_aim, subject, budget, observations)
    tasks = {mutant.id: mutant for mutant in chosen}
    aims = run_tasks(function, tasks, Aim, campaign, stage="aims", what="mutants aimed at")
    return unless_lost(chosen, aims, Aim(obstacle=UNDECIDED))


def plans_of_aims(
    original: Original, chosen: Sequence[Mutant], aims: Sequence[Aim], observations: int
) -> tuple[list[Plan], Coverage]:
    # Closing observations can make the cases of different traces the same.
    found = ((number, aim.plan) for number, aim in enumerate(aims) if not aim.obstacle)
    alike = grouped((_shape(original, observations, plan), number) for number, plan in found)
    traces = {max((aims[each].plan for each in some), key=len): some for some in alike.values()}
    plans = [
        _planned(original, f"case-{number}", trace, traces.get(trace, []), observations)
        for number, trace in enumerate(sorted(traces or [()], key=lambda trace: (len(trace), trace)), 1)
    ]
    obstacles = {number: aim.obstacle for number, aim in enumerate(aims) if aim.obstacle}
    return plans, Coverage("mutants", [mutant.title for mutant in chosen], obstacles)


def _minimised(
    subject: Subject,
    suite: Suite,
    plans: list[Plan],
    chosen: Sequence[Mutant],
    budget: int,
    campaign: Campaign,
) -> list[Plan]:
    """Some cases that kill the same mutants, and as surely. Each is credited with those that it kills."""
    assert suite.coverage
    aimed = {
        number: mutant for number, mutant in enumerate(chosen) if number not in suite.coverage.uncoverable
    }
    stage = f"kills {digest(suite_text(suite))[:16]}"
    judgements = judge_all(subject, list(aimed.values()), [suite], budget, campaign, stage=stage)
    killed: dict[str, set[int]] = {case.name: set() for case in suite.cases}
    unsettled = set()
    for number, judgement in zip(aimed, judgements, strict=True):
        [kills] = judgement.kills
        for name in kills.must or kills.may:
            killed[name].add(number)
        if not kills.certainty:
            unsettled.add(number)
    for plan in plans:
        killed[plan.name].update(unsettled.intersection(plan.credits[len(plan.trace)]))
    kept = needed([killed[case.name] for case in suite.cases], [1 + len(case.plan) for case in suite.cases])
    chosen_plans = (plans[at] for at in kept)
    return [
        plan._replace(credits={len(plan.trace): sorted(killed[plan.name])}) for plan in chosen_plans
    ] or plans


@collector_paused()
def _timed_aim(subject: Subject, budget: int, observations: int, mutant: Mutant) -> Aim:
    original, started = original_of(subject), time.process_time()
    aim = _aim(original, mutant, budget, observations)
    return replace(aim, seconds=round(time.process_time() - started, 4))


def _aim(original: Original, mutant: Mutant, budget: int, observations: int) -> Aim:
    """A case that must kill is better than one that may, and a short one better than a long one."""
    system = original.system(mutant)
    best, differs = Aim(obstacle=UNDECIDED), False
    excused = EXCUSED_BY_INPUTS if original.has_doubtful_inputs else EXCUSED
    for calm in (False, True):
        differences = original.finder.differences(original.behaviour(system, budget), calm=calm)
        with suppress(LimitError):
            for difference in islice(differences, _MOST_TRIES):
                differs = True
                tester, case = _trial(original, observations, plan := _plan(original, difference))
                runs = tester.runs(case, original.under_test(system, budget))
                if runs.kill == "must":
                    return Aim(plan)
                if best.obstacle and (runs.kill or runs.whole):
                    best = Aim(plan) if runs.kill else Aim(obstacle=excused)
            if not differs:
                is_finer = system.divisor != original.tick and original.difference(mutant, system, budget)
                return Aim(obstacle=OFF_TICK if is_finer else CONFORMING)
        if not differs:
            break
    return best


def _plan(original: Original, difference: Difference) -> tuple[str, ...]:
    """A case ends at a LOCK that ends its plan, so it takes another to see what follows that one."""
    labels = _as_planned(original, difference.trace) if original.is_directed else difference.trace
    trace = tuple(map(str, labels))
    return (*trace, LOCK) if trace[-1:] == (LOCK,) else trace


def _as_planned(original: Original, trace: Sequence[Label]) -> Iterator[Label]:
    """As far as a plan can follow the trace: with samples, and with the outputs in the model's order."""
    state, left = 0, list(trace)
    while left:
        inputs, outputs, _ = original.automaton.allowed(state).waiting(left[0])
        if left[0] == LOCK and original.tick and LOCK not in outputs:  # A tick has taken its place.
            del left[0]
            continue
        edges = {**inputs, **outputs}
        for at, label in enumerate(left):
            if nearest := _nearest(label, filterfalse(is_silence, outputs) if at else edges):
                break
        else:
            return
        del left[at]
        state = edges[nearest]
        yield nearest


def _nearest(label: Label, allowed: Iterable[Label]) -> Label | None:
    """The label itself, or else the same message with other values."""
    alike = (each for each in allowed if outline(each) == outline(label))
    return min(alike, key=lambda each: (each != label, str(each)), default=None)


def _planned(
    original: Original, name: str, trace: Sequence[str], killed: list[int], observations: int
) -> Plan:
    labels = [(original.tick and as_wait(text)) or label_of(text) for text in trace]
    return planned(original.suspension, name, labels, {len(trace): killed}, observations)


@functools.lru_cache(maxsize=1000)
def _trial(original: Original, observations: int, plan: tuple[str, ...]) -> tuple[Tester[Any], Case]:
    case = case_of(_game(original, observations), _planned(original, "trial", plan, [], observations))
    return original.new_tester(), case


def _shape(original: Original, observations: int, plan: tuple[str, ...]) -> str:
    """Equal for plans whose cases do the same."""
    _, case = _trial(original, observations, plan)
    shapes: dict[int, str] = {}
    for at, node in reversed(list(enumerate(whole_graph(case, _CASES_IN_A_SUITE)))):
        edges = [(label, shapes.get(target, target)) for label, target in sorted(node.next.items())]
        shapes[at] = digest(repr((node.send, edges)))
    return shapes[0]


@functools.lru_cache(maxsize=2)
def _game(original: Original, observations: int) -> LazyGame:
    """On the automaton that is worked out already. A suite's own gives the same cases."""
    return LazyGame(original.suspension, None, None, observations)
