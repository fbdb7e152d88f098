"""The variables of a purpose: which part has which, and the values that a match gives them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias, cast

from rpoo._support.errors import InputError
from rpoo._support.wording import did_you_mean
from rpoo.language.values import List, Record, Value
from rpoo.purposes.conditions import Condition, Fact
from rpoo.purposes.guards import Guard
from rpoo.purposes.patterns import Fields, Items, ValuePattern, Variable, as_written, leaves
from rpoo.purposes.sequence import Actions, EventPattern, Step
from rpoo.semantics.labels import Action

Assignment: TypeAlias = frozenset[tuple[str, Value]]
"""Values for some variables."""

NO_VALUES: Assignment = frozenset()


def agrees(assignment: Assignment) -> bool:
    """Whether no variable has two values."""
    return len(dict(assignment)) == len(assignment)


def values_of(action: Action) -> Value:
    """What `ActionPattern.values` is for."""
    return action.actor, action.other, action.terms


def values_for(pattern: ValuePattern, value: Value) -> Iterator[tuple[str, Value]]:
    """What stands in each place of a variable, in a value that the pattern matches."""
    if isinstance(pattern, Variable):
        yield pattern.name, value
    elif isinstance(pattern, Items):
        items = value.items if isinstance(value, List) else cast("tuple[Value, ...]", value)
        for part, item in zip(pattern.items, items, strict=False):
            yield from values_for(part, item)
    elif isinstance(pattern, Fields):
        for name, part in pattern.fields:
            yield from values_for(part, cast(Value, cast(Record, value).get(name)))


def variables_in(pattern: ValuePattern) -> Iterator[str]:
    return (leaf.name for leaf in leaves(pattern) if isinstance(leaf, Variable))


def of_event(event: EventPattern) -> set[str]:
    actions = event.patterns if isinstance(event, Actions) else ()
    return {name for action in actions for name in variables_in(action.values)}


def of_step(step: Step) -> set[str]:
    """Those of its events or its condition."""
    facts = step.condition.facts() if step.condition else ()
    return {name for fact in facts for name in variables_in(fact.values)}.union(*map(of_event, step.events))


def guards_of(step: Step) -> list[Guard]:
    return [guard for part in (step, *step.events, *step.avoided) if (guard := part.when)]


def surely_matched(step: Step) -> set[str]:
    """Those whose values a run must show to meet the step."""
    return _found_by(step.condition) if step.condition else set.intersection(*map(of_event, step.events))


def check_variables(steps: Sequence[Step]) -> None:
    """Each variable must have a value wherever one is needed, and none in an avoid may be useless."""
    in_steps: set[str] = set().union(*map(of_step, steps))
    known: set[str] = set()
    checked: set[EventPattern] = set()
    for step in steps:
        for event in step.avoided + step.events:
            if event not in checked:
                checked.add(event)
                _require_values(event.when, known, of_event(event))
                for name in sorted(
                    of_event(event) - in_steps - (event.when.variables if event.when else set())
                ):
                    hint = (
                        did_you_mean(as_written(name), map(as_written, sorted(in_steps)))
                        or "; to avoid any, write `*`"
                    )
                    raise InputError(f"no step has `{as_written(name)}`{hint}", event.span)
        if step.condition:
            _check_negations(step.condition, known)
            _require_values(step.when, known, _found_by(step.condition))
        known |= surely_matched(step)


def _found_by(condition: Condition) -> set[str]:
    if isinstance(condition, Fact):
        return set(variables_in(condition.values))
    if condition.operator == "not":
        return set()
    first, *rest = map(_found_by, condition.parts)
    return first.union(*rest) if condition.operator == "and" else first.intersection(*rest)


def _check_negations(condition: Condition, known: set[str]) -> None:
    if isinstance(condition, Fact):
        return
    for fact in condition.facts() if condition.operator == "not" else ():
        for name in sorted(set(variables_in(fact.values)) - known):
            problem = f"`{as_written(name)}` needs a value before this `not`, from an earlier step or part"
            raise InputError(problem, fact.span)
    for part in condition.parts:
        _check_negations(part, known)
        known = known | _found_by(part) if condition.operator == "and" else known


def _require_values(guard: Guard | None, earlier: set[str], own: set[str]) -> None:
    if guard and (lacking := guard.variables - earlier - own):
        name = min(lacking)
        hint = did_you_mean(as_written(name), map(as_written, sorted(earlier | own)))
        problem = f"`{as_written(name)}` may have no value here"
        raise InputError(problem + (hint or ": this line or an earlier step must give it one"), guard.span)
