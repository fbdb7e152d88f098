"""Plays many events at a go: from a scenario file, or at random."""

from __future__ import annotations

import random
from collections.abc import Sequence

from rpoo._support.errors import InputError, LimitError, RpooError
from rpoo._support.files import FilePath
from rpoo._support.progress import progress
from rpoo.language.model import Model
from rpoo.semantics.labels import EventLabel
from rpoo.simulator.choosing import result_among
from rpoo.simulator.describing import configuration_lines
from rpoo.simulator.scenario import MAX_SCENARIO_EVENTS, Result, ScenarioLine, load_scenario
from rpoo.simulator.stepping import Move, Run


def replay_scenario(model: Model, path: FilePath) -> list[EventLabel]:
    """One checked label for each line. A file that says `// objects only` is played so."""
    scenario = load_scenario(path)
    run = Run(model, objects_only=scenario.objects_only)
    play(run, scenario.lines)
    return run.labels


def play(run: Run, lines: list[ScenarioLine]) -> None:
    for played, line in enumerate(lines):
        if played % 100 == 0:
            progress(f"played {played:,} of {len(lines):,} events")
        try:
            run.fire(*line)
        except LimitError as error:
            raise LimitError(f"{line.span}: {error}") from None


def result_ending_in(model: Model, labels: Sequence[str], described: list[str]) -> Result:
    """What tells this configuration from others that the labels lead to. Empty if they cannot be played."""
    run, moves = Run(model), []
    try:
        for label in labels:
            moves = run.fire(label)
    except RpooError:
        return ()
    changes = list(map(Move.change, moves)) if len(moves) > 1 else []
    meant = (each for each in changes if configuration_lines(model, each[1]) == described)
    return next((result_among(each, changes) for each in meant), ())


def walk(run: Run, steps: int, chance: random.Random) -> None:
    """Fire that many events at random, or fewer if a deadlock comes first."""
    if len(run) + steps > MAX_SCENARIO_EVENTS:
        raise InputError(f"a run may have at most {MAX_SCENARIO_EVENTS:,} events")
    for taken in range(steps):
        if taken % 100 == 0:
            progress(f"fired {taken:,} of {steps:,} events")
        if not run.take_random(chance):
            return
