"""A run of the model that explains as much of a trace as the model allows."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rpoo._errors import InputError, Span
from rpoo.execution.judging import Judgement, judge_log
from rpoo.execution.live_monitor import LiveMonitor
from rpoo.execution.traces import read_trace
from rpoo.ioco.live_oracle import LiveOracle
from rpoo.ioco.live_view import Between, LiveView, Point
from rpoo.ioco.purposes.purpose import Event
from rpoo.ioco.specification import read_specification
from rpoo.ioco.view import LOCK
from rpoo.language.model import Model

_Place = tuple[Point, int]
"""With the number of the trace's labels that lead there."""


class Explanation(NamedTuple):
    events: list[str]
    judgement: Judgement


def explain_trace(model: Model, path: Path) -> Explanation:
    oracle = LiveOracle(read_specification(model))
    lines = read_trace(path)
    judgement = judge_log(oracle, path)
    if not judgement.steps:
        raise InputError("this trace has no messages", Span(str(path)))
    # The monitor turns the system's names for created objects into the model's.
    monitor = LiveMonitor(oracle)
    for line in lines:
        if judgement.span and line.number >= judgement.span.line:
            break
        if line.mark != "output" and line.label != LOCK and monitor.takes(line.label):
            monitor.send(line.label)
        else:
            monitor.observe(line.label)
    return Explanation(_run_through(oracle.view, [edge.label for edge in monitor.path()]), judgement)


def _run_through(view: LiveView, labels: Sequence[str]) -> list[str]:
    """A shortest run that shows these labels."""
    place = furthest = (view.point(view.start), 0)
    came_by: dict[_Place, tuple[_Place, Event | None] | None] = {place: None}
    queue = deque([place])
    while queue and furthest[1] < len(labels):
        point, done = place = queue.popleft()
        onward = [
            ((step.target, done + (step.label is not None)), step.event)
            for step in view.steps(point)
            if step.label in (None, labels[done])
        ]
        if labels[done] == LOCK and point.quiescent:
            onward.append(((point, done + 1), None))
        for target, event in onward:
            if target not in came_by:
                came_by[target] = (place, event)
                queue.append(target)
                furthest = max(furthest, target, key=lambda each: each[1])
    key = furthest[0].key
    events = [key.event if isinstance(key, Between) else None]
    while way := came_by[furthest]:
        furthest, event = way
        events.append(event)
    return [str(event) for event in reversed(events) if event is not None]
