"""Strategies side by side: makes the suites of each, and judges each mutant once against them all."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rpoo._support.errors import InputError
from rpoo._support.limits import Limits
from rpoo._support.progress import warn
from rpoo._support.wording import did_you_mean
from rpoo.campaigns.campaign import Campaign, Lost, digest, resumable, run_tasks
from rpoo.graphs.search import reachable
from rpoo.messages.message import LOCK, Label
from rpoo.mutation.analysis import judge_all
from rpoo.mutation.comparing_results import MUTANTS, Comparison, Row, Trial
from rpoo.mutation.judging import original_of
from rpoo.mutation.killing import find_aims, plans_of_aims
from rpoo.mutation.machine_mutants import MachineSubject
from rpoo.mutation.mutants import Subject, mutants
from rpoo.semantics.samples import sampled
from rpoo.suites.assembling import assembled
from rpoo.suites.cases.automata import StoredAutomaton
from rpoo.suites.cases.graph import whole_graph
from rpoo.suites.criteria.table import CRITERIA, TRANSFERS
from rpoo.suites.criteria.timers import require_timers
from rpoo.suites.file.storing import parse_suite, suite_text
from rpoo.suites.selection import DEFAULT_CASES, select_suite
from rpoo.suites.suite import DEFAULT_OBSERVATIONS, Suite
from rpoo.suites.transfers.selection import require_transfers

SEEDED = ("random", "dissimilar")
_COMPARED = ("messages", "responses", "transitions", "conditions", "boundaries", "states", "edges")
STRATEGIES = (*SEEDED, *CRITERIA, "timers", TRANSFERS, "shortest", MUTANTS)
DEFAULT_STRATEGIES = (*SEEDED, *_COMPARED, MUTANTS, "conditions+boundaries", "responses+dissimilar")
_FOR_MACHINES = (*SEEDED, "messages", "responses", "states", "edges", TRANSFERS, MUTANTS)
DEFAULT_SEEDS = 5

_Move = tuple[int, Label]


class _Recipe(NamedTuple):
    strategy: str
    seed: int


class _Made(NamedTuple):
    text: str
    """A journal holds it, and knows the work on the suite by its digest."""
    seconds: float


_KILLING = _Recipe(MUTANTS, 0)


def compare(
    subject: Subject,
    strategies: Iterable[str] | None = None,
    *,
    seeds: int = DEFAULT_SEEDS,
    cases: int = DEFAULT_CASES,
    extra_states: int | None = None,
    sample: int | None = None,
    budget: int | None = None,
    campaign: Campaign = Campaign(),
) -> Comparison:
    """`a+b` stands for the cases of both. `cases` is the size of the random and dissimilar suites."""
    strategies = strategies or (_FOR_MACHINES if isinstance(subject, MachineSubject) else DEFAULT_STRATEGIES)
    wanted = {parts: _recipes(parts, seeds) for parts in map(_parts, strategies)}
    original = original_of(subject)
    original.require_observable()
    original.tell_relation()
    if any("timers" in parts for parts in wanted):
        require_timers(original.specification, has_purpose=False, has_strategy=False)
    if any(TRANSFERS in parts for parts in wanted):
        require_transfers(original.specification, {})
    elif extra_states is not None:
        raise InputError("--extra-states goes with --strategy transfers")
    chosen, budget = mutants(subject, sample), budget or original.budget
    needed = {recipe for by_seed in wanted.values() for recipes in by_seed.values() for recipe in recipes}
    with resumable(
        campaign, command="compare", model=subject.digest, cases=cases, sample=sample, budget=budget
    ) as begun:
        made = _selected(subject, sorted(needed - {_KILLING}), cases, extra_states or 0, begun)
        if _KILLING in needed:
            aims = find_aims(subject, chosen, budget, DEFAULT_OBSERVATIONS, begun)
            aimed = plans_of_aims(original, chosen, aims, DEFAULT_OBSERVATIONS)
            killer = assembled(original.suspension, *aimed, DEFAULT_OBSERVATIONS, original.quickest_format)
            made[_KILLING] = _Made(suite_text(killer), sum(aim.seconds for aim in aims))
        texts = list(dict.fromkeys(each.text for each in made.values()))
        suites = [parse_suite(text, "a suite of the journal") for text in texts]
        stage = f"kills {digest(''.join(texts))[:16]}"
        judgements = judge_all(subject, chosen, suites, budget, begun, stage=stage, every_case=False)

    killable = {m.id: each.kills for m, each in zip(chosen, judgements, strict=True) if not each.conforms}
    moves = [_planned_moves(suite, original.automaton) for suite in suites]
    every_move = {move for move in _reachable_moves(original.automaton) if move[1] != LOCK}

    def trial(seed: int | None, recipes: list[_Recipe]) -> Trial:
        numbers = {texts.index(made[recipe].text) for recipe in recipes}
        plans = {tuple(case.plan) for number in numbers for case in suites[number].cases}
        taken = {move for number in numbers for move in moves[number]}
        found = {name: {kills[n].status for n in numbers} for name, kills in killable.items()}
        return Trial(
            seed,
            100 * len(taken & every_move) / len(every_move) if every_move else 100,
            tuple(name for name, statuses in found.items() if "killed" in statuses),
            sum("undecided" in statuses and "killed" not in statuses for statuses in found.values()),
            len(plans),
            sum(map(len, plans)),
            sum(made[recipe].seconds for recipe in recipes),
        )

    rows = []
    for parts, by_seed in wanted.items():
        whole = all(recipe in made for recipes in by_seed.values() for recipe in recipes)
        rows.append(Row(parts, [trial(seed, recipes) for seed, recipes in by_seed.items() if whole]))
    conforming = len(chosen) - len(killable)
    return Comparison(subject.path, chosen, conforming, rows, original.uioco, sampled(original.model))


def _recipes(parts: Sequence[str], seeds: int) -> dict[int | None, list[_Recipe]]:
    """For each seed, which is None if no part makes a random choice."""
    if not set(parts) & set(SEEDED):
        return {None: [_Recipe(part, 0) for part in parts]}
    return {seed: [_Recipe(part, seed if part in SEEDED else 0) for part in parts] for seed in range(seeds)}


def _selected(
    subject: Subject, recipes: Sequence[_Recipe], cases: int, extra_states: int, campaign: Campaign
) -> dict[_Recipe, _Made]:
    make = partial(_make, subject, cases, extra_states, campaign.task_gigabytes)
    # A journal knows a suite by this name.
    tasks = {
        f"{each.strategy} {extra_states if each.strategy == TRANSFERS else each.seed}": each
        for each in recipes
    }
    results = run_tasks(make, tasks, _Made, campaign, stage="suites", what="suites made")
    made = {}
    for recipe, result in zip(recipes, results, strict=True):
        if isinstance(result, Lost):
            warn(f"there is no suite for `{recipe.strategy}`: {result.reason}")
        else:
            made[recipe] = result
    return made


def _parts(strategy: str) -> tuple[str, ...]:
    parts = tuple(dict.fromkeys(part.strip() for part in strategy.split("+")))
    for part in parts:
        if part not in STRATEGIES:
            hint = did_you_mean(part, STRATEGIES) or f"; choose from {', '.join(STRATEGIES)}"
            raise InputError(f"there is no strategy `{part}`{hint}")
    return parts


def _make(subject: Subject, cases: int, extra_states: int, gigabytes: float | None, recipe: _Recipe) -> _Made:
    original = original_of(subject)
    option = "strategy" if recipe.strategy in (*SEEDED, "shortest") else "cover"
    choice: dict[str, Any] = {option: recipe.strategy, "format_version": original.quickest_format}
    if recipe.strategy in SEEDED:
        choice |= {"cases": cases, "seed": recipe.seed}
    if recipe.strategy == TRANSFERS:
        choice["extra_states"] = extra_states
    started = time.process_time()
    suite = select_suite(
        original.specification, uioco=original.uioco, limits=Limits(None, gigabytes), threads=1, **choice
    )
    seconds = time.process_time() - started
    if suite.game:
        return _Made(suite_text(suite), seconds)
    bare = [
        case._replace(nodes=[node._replace(covers={}) for node in whole_graph(case)]) for case in suite.cases
    ]
    return _Made(suite_text(replace(suite, cases=bare, coverage=None)), seconds)


def _planned_moves(suite: Suite, automaton: StoredAutomaton) -> set[_Move]:
    """A plan counts up to an aimed value, since the automaton has only the samples."""
    moves = set()
    for case in suite.cases:
        state = 0
        for label in case.plan:
            if (target := automaton.allowed(state).waiting(label).target(label)) is None:
                break
            moves.add((state, label))
            state = target
    return moves


def _reachable_moves(automaton: StoredAutomaton) -> set[_Move]:
    """Under uioco, some states lie behind withheld inputs only."""
    edges = [{**inputs, **outputs} for inputs, outputs, _ in automaton.states]
    states = reachable([0], lambda state: edges[state].values())
    return {(state, label) for state in states for label in edges[state]}
