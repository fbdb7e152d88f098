"""Strategies side by side: makes the suites of each, and judges each mutant once against them all."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from rpoo._errors import InputError, LimitError, NoTestError, did_you_mean
from rpoo._limits import Limits
from rpoo._report import note, warn
from rpoo.ioco.oracle import UNKNOWN
from rpoo.ioco.suites.selection import DEFAULT_CASES, select_suite
from rpoo.ioco.suites.storing import parse_suite, suite_text
from rpoo.ioco.suites.suite import Suite
from rpoo.ioco.view import LOCK
from rpoo.strength.campaign import Campaign, Lost, Stage, digest, run_tasks
from rpoo.strength.comparing_results import MUTANTS, Comparison, Row, Trial
from rpoo.strength.judging import BY_UIOCO, Status, original_of
from rpoo.strength.killing import killing_suite
from rpoo.strength.mutants import Mutant, Subject, mutants

SEEDED = ("random", "dissimilar")
CRITERIA = ("messages", "responses", "transitions", "conditions", "boundaries", "states", "edges")
STRATEGIES = (*SEEDED, *CRITERIA, "shortest", "edge-pairs", MUTANTS)
DEFAULT_STRATEGIES = (*SEEDED, *CRITERIA, MUTANTS, "conditions+boundaries", "responses+dissimilar")
DEFAULT_SEEDS = 5

_Move = tuple[int, str]


class _Recipe(NamedTuple):
    strategy: str
    seed: int


class _Made(NamedTuple):
    text: str
    seconds: float


class _Fate(NamedTuple):
    conforms: bool
    by_suite: tuple[Status, ...] = ()


def compare(
    subject: Subject,
    strategies: Iterable[str] = DEFAULT_STRATEGIES,
    *,
    seeds: int = DEFAULT_SEEDS,
    cases: int = DEFAULT_CASES,
    sample: int | None = None,
    budget: int | None = None,
    campaign: Campaign = Campaign(),
) -> Comparison:
    """`a+b` stands for the cases of both. `cases` is the size of the random and dissimilar suites."""
    wanted = list(dict.fromkeys(map(_parts, strategies)))
    original = original_of(subject)
    if original.uioco and not subject.uioco:
        note(BY_UIOCO)
    chosen, budget = mutants(subject, sample), budget or original.budget
    identity = {
        "command": "compare",
        "model": subject.digest,
        "cases": cases,
        "sample": sample,
        "budget": budget,
    }

    def recipes(parts: Sequence[str]) -> list[list[_Recipe]]:
        tries = range(seeds if set(parts) & set(SEEDED) else 1)
        return [[_Recipe(part, seed if part in SEEDED else 0) for part in parts] for seed in tries]

    needed = sorted({recipe for parts in wanted for trial in recipes(parts) for recipe in trial})
    selected = {f"{each.strategy} {each.seed}": each for each in needed if each.strategy != MUTANTS}
    shared = subject, cases, campaign.task_gigabytes
    staged = replace(campaign, stage=Stage("suites", identity))
    results = run_tasks(
        _make, shared, selected, _Made, identity=identity, campaign=staged, what="suites made"
    )
    made: dict[_Recipe, _Made] = {}
    for recipe, result in zip(selected.values(), results, strict=True):
        if isinstance(result, Lost):
            warn(f"there is no suite for `{recipe.strategy}`: {result.reason}")
        else:
            made[recipe] = result
    if _Recipe(MUTANTS, 0) in needed:
        stage = Stage("aims", identity)
        killer = killing_suite(subject, chosen, budget=budget, campaign=replace(campaign, stage=stage))
        made[_Recipe(MUTANTS, 0)] = _Made(suite_text(killer), sum(stage.seconds.values()))

    texts = list(dict.fromkeys(each.text for each in made.values()))
    suites = [parse_suite(text, "a suite of the journal") for text in texts]
    staged = replace(campaign, stage=Stage(f"kills {digest(''.join(texts))[:16]}", identity))
    fates = _fates(subject, chosen, suites, budget, staged)
    moves = [_planned_moves(suite, original.oracle) for suite in suites]
    every_move = {move for move in _reachable_moves(original.oracle) if move[1] != LOCK}

    def trial(seed: int | None, parts: list[_Recipe]) -> Trial:
        numbers = {texts.index(made[part].text) for part in parts}
        plans = {tuple(case.plan) for number in numbers for case in suites[number].cases}
        taken = {move for number in numbers for move in moves[number]}
        found = {
            name: {fate.by_suite[n] for n in numbers} for name, fate in fates.items() if not fate.conforms
        }
        return Trial(
            seed,
            100 * len(taken & every_move) / len(every_move) if every_move else 100,
            tuple(name for name, statuses in found.items() if "killed" in statuses),
            sum("undecided" in statuses and "killed" not in statuses for statuses in found.values()),
            len(plans),
            sum(map(len, plans)),
            sum(made[part].seconds for part in parts),
        )

    rows = []
    for parts in wanted:
        is_seeded = bool(set(parts) & set(SEEDED))
        whole = all(recipe in made for each in recipes(parts) for recipe in each)
        trials = [trial(n if is_seeded else None, each) for n, each in enumerate(recipes(parts)) if whole]
        rows.append(Row(parts, trials))
    conforming = sum(fate.conforms for fate in fates.values())
    return Comparison(subject.path, chosen, conforming, rows, original.uioco)


def _parts(strategy: str) -> tuple[str, ...]:
    parts = tuple(dict.fromkeys(part.strip() for part in strategy.split("+")))
    for part in parts:
        if part not in STRATEGIES:
            hint = did_you_mean(part, STRATEGIES) or f"; choose from {', '.join(STRATEGIES)}"
            raise InputError(f"there is no strategy `{part}`{hint}")
    return parts


def _make(shared: tuple[Subject, int, float | None], recipe: _Recipe) -> _Made:
    subject, cases, gigabytes = shared
    original = original_of(subject)
    choice: dict[str, Any] = {
        "cover" if recipe.strategy not in (*SEEDED, "shortest") else "strategy": recipe.strategy
    }
    if recipe.strategy in SEEDED:
        choice |= {"cases": cases, "seed": recipe.seed}
    started = time.process_time()
    try:
        suite = select_suite(
            original.specification, uioco=original.uioco, limits=Limits(None, gigabytes), threads=1, **choice
        )
    except NoTestError:
        suite = original.oracle
    seconds = time.process_time() - started
    bare = [case._replace(nodes=[node._replace(covers={}) for node in case.nodes]) for case in suite.cases]
    return _Made(suite_text(replace(suite, cases=bare, coverage=None)), seconds)


def _fates(
    subject: Subject, chosen: Sequence[Mutant], suites: list[Suite], budget: int, campaign: Campaign
) -> dict[str, _Fate]:
    tasks, fates = {mutant.id: mutant for mutant in chosen}, {}
    shared, lost = (subject, suites, budget), _Fate(False, tuple("undecided" for _ in suites))
    results = run_tasks(_fate, shared, tasks, _Fate, identity={}, campaign=campaign, what="mutants tested")
    for mutant, result in zip(chosen, results, strict=True):
        if isinstance(result, Lost):
            note(f"{mutant.title} is undecided: {result.reason}")
        fates[mutant.id] = lost if isinstance(result, Lost) else result
    return fates


def _fate(shared: tuple[Subject, list[Suite], int], mutant: Mutant) -> _Fate:
    """As `judge` would say, but each suite stops at its first case that kills."""
    subject, suites, budget = shared
    original = original_of(subject)
    system = original.system(mutant)
    unkilled: Status = "undecided"
    with suppress(LimitError):
        if original.finder.difference(original.behaviour(system, budget)) is None:
            return _Fate(True)
        unkilled = "alive"

    def under(suite: Suite) -> Status:
        tester, cases = original.tester(suite)
        behaviour, whole = original.behaviour(system, budget), True
        for case in cases:
            if (runs := tester.runs(case, behaviour)).kill:
                return "killed"
            whole &= runs.whole
        return unkilled if whole else "undecided"

    return _Fate(False, tuple(map(under, suites)))


def _planned_moves(suite: Suite, oracle: Suite) -> set[_Move]:
    moves = set()
    for case in suite.cases:
        state = 0
        for label in case.plan:
            moves.add((state, label))
            inputs, outputs, _ = oracle.allowed(state)
            state = inputs[label] if label in inputs else outputs[label]
    return moves


def _reachable_moves(oracle: Suite) -> set[_Move]:
    moves, due, seen = set(), [0], {0, UNKNOWN}
    for state in due:
        inputs, outputs, _ = oracle.allowed(state)
        for label, target in (*inputs.items(), *outputs.items()):
            moves.add((state, label))
            if target not in seen:
                seen.add(target)
                due.append(target)
    return moves
