"""Purposes that are a sequence of steps: what the `.purpose` language means."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rpoo._support.errors import Span
from rpoo._support.grouping import grouped
from rpoo.language.values import Value
from rpoo.purposes.conditions import Condition, Fact
from rpoo.purposes.expressions import Expressions
from rpoo.purposes.guards import Guard
from rpoo.purposes.patterns import ActionPattern, Equal, leaves
from rpoo.purposes.purpose import Doubt, Event, Part, Purpose, Reading
from rpoo.semantics.labels import Action

MAX_STEPS = 10_000
_STEPS_AHEAD = 20


@dataclass(frozen=True, eq=False)
class Actions:
    """An event that has these actions in this order and, with `exactly`, no others."""

    patterns: tuple[ActionPattern, ...]
    exactly: bool = False
    span: Span | None = None
    when: Guard | None = None

    def find(self, reading: Reading, start: int) -> int | None:
        """How many of the event's actions are spent once this is found among those from `start` on."""
        if self.exactly and (start or len(self.patterns) != len(reading.actions)):
            return None
        for pattern in self.patterns:
            while start < len(reading.actions) and pattern.test not in reading.actions[start]:
                start += 1
            start += 1
        return start if start <= len(reading.actions) else None

    @property
    def tests(self) -> list[str]:
        return [pattern.test for pattern in self.patterns]

    def __str__(self) -> str:
        return "exactly " * self.exactly + " & ".join(map(str, self.patterns))


@dataclass(frozen=True, eq=False)
class Quoted:
    """An expression, as on an edge of an `.aut` purpose. It needs a whole event to itself."""

    text: str
    span: Span | None = None
    when: Guard | None = None

    def find(self, reading: Reading, start: int) -> int | None:
        return None if start or self.text not in reading.whole else len(reading.actions)

    @property
    def tests(self) -> list[str]:
        return [self.text]

    def __str__(self) -> str:
        return '"' + self.text.replace('"', '\\"') + '"'


EventPattern = Actions | Quoted


@dataclass(frozen=True)
class Step:
    """Waits for one of `events`, or else for `condition`."""

    events: tuple[EventPattern, ...] = ()
    avoided: tuple[EventPattern, ...] = ()
    later: bool = False
    """Whether it must not share an event with the step before."""
    condition: Condition | None = None
    span: Span | None = None
    when: Guard | None = None
    """That of the condition. Each event has its own."""


class StepSequence(Purpose):
    """State `n` waits for step `n`. The accepting state comes after those, and then the refusing one."""

    def __init__(self, steps: Sequence[Step]) -> None:
        super().__init__()
        self.steps = steps
        self.states = len(steps) + 2
        self.accepting = frozenset([len(steps)])
        self.refusing = frozenset([len(steps) + 1])
        self.may_refuse = range(max((n for n, step in enumerate(steps, 1) if step.avoided), default=0))
        self.facts = [fact for step in steps if step.condition for fact in step.condition.facts()]
        self._events: dict[EventPattern, None] = {}
        for state, step in enumerate(steps):
            for event in step.avoided + step.events:
                self._events[event] = None
                for test in event.tests:
                    self.users.setdefault(test, []).append(state)
        self._expressions = Expressions(
            (event.text, event.span) for event in self._events if isinstance(event, Quoted)
        )
        self._by_name: dict[str | None, dict[str, ActionPattern]] = {}
        for event in self._events:
            for pattern in event.patterns if isinstance(event, Actions) else ():
                self._by_name.setdefault(pattern.name, {})[pattern.test] = pattern
        self._by_head: dict[tuple[object, ...], list[ActionPattern]] = {}
        """The patterns that an action may match, by all of it but its arguments."""

    def read(self, event: Event) -> Reading:
        actions = () if isinstance(event, str) else event.actions
        return Reading(self._expressions.matching(event), tuple(map(self._tests_passed_by, actions)))

    def move(self, state: int, reading: Reading) -> int:
        state, avoided = self._walk(state, reading)
        return len(self.steps) + 1 if avoided else state

    def move_past_avoids(self, state: int, reading: Reading) -> tuple[int, list[Part]]:
        state, avoided = self._walk(state, reading)
        return state, list(map(avoid_part, avoided))

    def next_steps(self, reached: Collection[int]) -> dict[int, Part]:
        waiting = max(state for state in reached if state < len(self.steps))
        step = self.steps[waiting]
        part = Part(_written(step.span) or " or ".join(map(str, step.events)), step.span)
        return dict.fromkeys(range(len(self.steps), waiting, -1), part)

    def named_values(self, state: int) -> Iterator[Value]:
        for step in self.steps[state : state + _STEPS_AHEAD]:
            actions = (each for event in step.events if isinstance(event, Actions) for each in event.patterns)
            for part in (*actions, *(step.condition.facts() if step.condition else ())):
                yield from (leaf.value for leaf in leaves(part.values) if isinstance(leaf, Equal))
            for guard in filter(None, (each.when for each in (step, *step.events))):
                yield from guard.values

    def _walk(self, state: int, reading: Reading) -> tuple[int, list[EventPattern]]:
        """Takes the steps that an event meets, and gives the avoids that it meets on the way."""
        spent = 0
        avoided: list[EventPattern] = []
        while state < len(self.steps) and not (spent and self.steps[state].later):
            step = self.steps[state]
            avoided += (event for event in step.avoided if event.find(reading, spent) is not None)
            end = _first_end(step.events, reading, spent)
            if end is None:
                break
            state, spent = state + 1, end
            if spent == len(reading.actions):
                break
        return state, avoided

    def advance(self, state: int, holding: Collection[Fact]) -> int:
        while state < len(self.steps) and (wanted := self.steps[state].condition) and wanted.holds(holding):
            state += 1
        return state

    def doubts(self, readings: Collection[Reading], holdings: Sequence[Collection[Fact]]) -> Iterator[Doubt]:
        by_test = grouped((test, each) for each in readings for test in each.whole.union(*each.actions))

        def matched_by(event: EventPattern) -> Iterator[Reading]:
            return (found for found in by_test.get(event.tests[0], []) if event.find(found, 0) is not None)

        checked: set[EventPattern] = set()
        for step in self.steps:
            for event in step.avoided + step.events:
                if event in checked:
                    continue
                checked.add(event)
                if next(matched_by(event), None) is None:
                    yield self._unmatched(event)
                elif event in step.events and all(
                    _first_end(filter(self._is_plain, step.avoided), found, 0) is not None
                    for found in matched_by(event)
                ):
                    yield Doubt(f"every event that `{event}` matches is also one to avoid", event.span)
            if step.condition:
                yield from _doubts_on(step.condition, step.span, holdings, is_plain=self._is_plain(step))

    def _is_plain(self, part: EventPattern | Step) -> bool:
        """Whether it has no variables and no `when`."""
        return True

    def _unmatched(self, event: EventPattern) -> Doubt:
        if isinstance(event, Quoted):
            return self._expressions.unmatched(event.text, event.span)
        sought = " & ".join(map(str, event.patterns)).replace("...", "").replace("*", "")
        return Doubt(f"`{event}` matches no event", event.span, sought)

    def _tests_passed_by(self, action: Action) -> frozenset[str]:
        head = action[:-1]
        if head not in self._by_head:
            named = (
                pattern for name in (action.name, None) for pattern in self._by_name.get(name, {}).values()
            )
            self._by_head[head] = [pattern for pattern in named if pattern.matches_but_for_arguments(action)]
        return frozenset(p.test for p in self._by_head[head] if p.arguments.matches(action.terms))


def avoid_part(event: EventPattern) -> Part:
    return Part(f"avoid {_written(event.span) or event}", event.span)


def _written(span: Span | None) -> str:
    return span.marked if span else ""


def _first_end(events: Iterable[EventPattern], reading: Reading, start: int) -> int | None:
    return min((end for event in events if (end := event.find(reading, start)) is not None), default=None)


def _doubts_on(
    condition: Condition, span: Span | None, holdings: Sequence[Collection[Fact]], *, is_plain: bool
) -> Iterator[Doubt]:
    never = [fact for fact in condition.facts() if not any(fact in holding for holding in holdings)]
    for fact in never:
        yield Doubt(f"`{fact.text}` holds in no configuration", fact.span, sought_fact=fact)
    if is_plain and not never and not any(map(condition.holds, holdings)):
        yield Doubt("this condition holds in no configuration, though each of its parts does in some", span)
