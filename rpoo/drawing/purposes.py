"""A `.purpose` file as an automaton. State `n` waits for the step after the first `n`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from rpoo._support.errors import Span
from rpoo._support.files import FilePath, read_text
from rpoo.drawing.cutting import Window
from rpoo.drawing.labels import on_one_line
from rpoo.drawing.picture import BLUE, RED, Picture
from rpoo.drawing.states import Caption, StateGraph, Stroke, draw_states
from rpoo.language import nodes as s
from rpoo.language.model import Scope
from rpoo.language.values import show_field
from rpoo.purposes.building import parse_steps
from rpoo.purposes.conditions import Condition, Fact
from rpoo.purposes.guards import written
from rpoo.purposes.patterns import OfClass, ValuePattern
from rpoo.purposes.sequence import Step
from rpoo.purposes.syntax import MAX_BYTES, Source
from rpoo.purposes.vocabulary import Vocabulary

_AVOIDED = Stroke("dashed", RED, "dashed: avoided")
_REACHED = Stroke("bold", BLUE, "bold: a condition, not an event")


class _AnyNames(Vocabulary):
    """Takes each name as it is written, so that a purpose can be drawn without its model."""

    def __init__(self) -> None:
        pass

    def objects(self, name: str, span: Span | None) -> ValuePattern:
        return OfClass(name)

    value = objects

    def field(self, owner: ValuePattern, name: str, span: Span) -> ValuePattern:
        return OfClass(f"{owner}.{show_field(name)}")

    def test(self, expression: s.Expr, variables: Collection[str]) -> Callable[[Scope], bool]:
        return bool

    def _accept(self, *_names: object, **_options: object) -> None:
        pass

    check_message = check_transition = check_timer = check_place = _accept


def draw_purpose(path: FilePath, window: Window) -> Picture:
    steps = parse_steps(Source(str(path), read_text(path, MAX_BYTES)), _AnyNames())
    title = f"Purpose {Path(path).name}"
    numbers: dict[Caption, int] = {}
    edges = [(source, numbers.setdefault(text, len(numbers)), to) for source, text, to in _edges(steps)]
    verdicts = {len(steps): "ACCEPT"} | ({len(steps) + 1: "REFUSE"} if any(e.avoided for e in steps) else {})
    sources, label_ids, targets = np.array(edges).T
    states, legend = np.arange(len(steps) + len(verdicts)), ["other events change nothing"]
    graph = StateGraph(title, states, 0, sources, label_ids, targets, list(numbers), verdicts, legend)
    return draw_states(graph, window)


def _edges(steps: Sequence[Step]) -> Iterator[tuple[int, Caption, int]]:
    for state, step in enumerate(steps):
        if step.condition:
            yield state, Caption(_condition(step.condition) + written(step.when), _REACHED), state + 1
        for at, event in enumerate(step.events):
            before = "or " if at else "later " * step.later
            yield state, Caption(f"{before}{event}{written(event.when)}"), state + 1
        for event in step.avoided:
            yield state, Caption(f"{event}{written(event.when)}", _AVOIDED), len(steps) + 1


def _condition(condition: Condition) -> str:
    if isinstance(condition, Fact):
        return on_one_line(condition.text)
    parts = [
        _condition(part)
        if isinstance(part, Fact) or part.operator == "not" != condition.operator
        else f"({_condition(part)})"
        for part in condition.parts
    ]
    return f"not {parts[0]}" if condition.operator == "not" else f" {condition.operator} ".join(parts)
