"""A run's position and its possible events, as lines for people."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rpoo._support.wording import counted
from rpoo.language.values import Ref
from rpoo.messages.waits import duration_text
from rpoo.simulator.describing import change_lines, configuration_lines, listed
from rpoo.simulator.stepping import Move, Run

_SHOWN_CONFIGURATIONS = 5


def position_lines(run: Run, only: Ref | None = None) -> list[str]:
    shown = run.configurations[:_SHOWN_CONFIGURATIONS]
    blocks = [configuration_lines(run.model, one, only) for one in shown]
    return [f"time: {duration_text(run.milliseconds)}"] * run.is_timed + _alternatives(
        blocks, len(run.configurations)
    )


def move_lines(moves: Sequence[Move]) -> list[str]:
    """What the moves of one step changed."""
    shown = moves[:_SHOWN_CONFIGURATIONS]
    return _alternatives(list(map(_changes, shown)), len(moves))


def _changes(move: Move) -> list[str]:
    """A wait changes every timer, so it shows only what is left of them."""
    lines = change_lines(move.source, move.result())
    return [f" {line[1:]}" for line in lines if line[0] == "+"] if move.event.label.is_wait else lines


def menu_lines(run: Run, moves: Sequence[Move], shown: Sequence[int]) -> list[str]:
    """Some of the moves, numbered from 1. Those that share their label say how they differ."""
    width = len(str(len(moves)))
    lines = []
    for at in shown:
        lines.append(f"  {at + 1:>{width}}  {moves[at].event.label}")
        if moves[at].has_twin:
            lines.append(f"  {'':>{width}}      {_distinction(run, moves[at])}")
    return lines


def link_lines(run: Run) -> list[str]:
    """Who can send to whom."""
    configuration = run.configurations[0]
    return [
        f"  {ref.name} -> {listed(target.name for target in configuration.links(ref)) or 'nobody'}"
        for ref in configuration.objects
    ]


def summary(run: Run, deadlock: bool, saved: Path | None) -> str:
    parts = [counted(len(run), "event") + (f", saved to {saved}" if saved else "")]
    if len(run.configurations) > 1:
        parts.append(f"the run may end in {len(run.configurations):,} configurations")
    if deadlock:
        sampled = run.sampled()
        parts.append(
            f"no event can follow with the samples of {sampled}" if sampled else "stopped at a deadlock"
        )
    return "; ".join(parts)


def _distinction(run: Run, move: Move) -> str:
    fired = ", ".join(f"{actor.name}.{transition.name}" for actor, transition in move.event.transitions)
    changes = "; ".join(" ".join(line.split(None, 2)) for line in change_lines(move.source, move.result()))
    several = len(run.configurations) > 1
    origin = f" from configuration {run.configurations.index(move.source) + 1}" if several else ""
    return f"by {fired or 'time'}{origin}: {changes or 'no change'}"


def _alternatives(blocks: list[list[str]], count: int) -> list[str]:
    if count == 1:
        return blocks[0]
    lines = []
    for number, block in enumerate(blocks, 1):
        lines += [f"configuration {number} of {count:,}:", *(f"  {line}" for line in block or ["no change"])]
    return lines
