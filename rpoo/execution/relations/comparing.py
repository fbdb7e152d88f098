"""Holds pairs of runs to one relation."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rpoo._support.errors import ModelError
from rpoo.execution.relations.changes import FollowUp, follow_ups
from rpoo.execution.relations.runs import Run, Runner
from rpoo.execution.results import Compared, Outcome, Verdict
from rpoo.execution.session.scripts import Script
from rpoo.language.model import FOLLOW_UP, SOURCE, Arguments, Model, Relation, Scope
from rpoo.language.values import NULL, List, Member, Value, created_named, show
from rpoo.messages.atoms import is_created
from rpoo.messages.message import Message, Name, value_of

REPEATS = 7
"""Of both runs, before a FAIL. A system that tosses a coin passes them all once in 2 ** 14 times."""


class Pair(NamedTuple):
    source: Run
    follow_up: Run
    change: FollowUp


class Comparer:
    def __init__(self, relation: Relation, model: Model) -> None:
        self.relation = relation
        members = {name: value for name, value in model.constants.items() if isinstance(value, Member)}
        self._named: dict[str, Value] = {each.name: each for each in members.values()}
        self._named |= model.first_objects

    def follow_ups(self, source: Script) -> list[FollowUp]:
        return follow_ups(self.relation, source, self._values)

    def applies(self, pair: Pair) -> bool:
        """Whether the change could show in what is compared."""
        outputs = (*pair.source.outputs, *pair.follow_up.outputs)
        later = (each.readings[0] for each in outputs if each.turn >= pair.change.first)
        return any(self._items(each, pair.change.chosen) is not None for each in later)

    def holds(self, pair: Pair) -> bool:
        """In either reading of the outputs."""

        def holds_in(reading: int) -> bool:
            source, follow_up = (self._list(run, pair.change.chosen, reading) for run in pair[:2])
            return self.relation.holds({**pair.change.chosen, SOURCE: source, FOLLOW_UP: follow_up})

        if holds_in(0):
            return True
        with suppress(ModelError):  # The relation takes for data what may be a name.
            return holds_in(1)
        return False

    def repeats(self, run: Run, again: Run, chosen: Scope) -> bool:
        def is_alike(reading: int) -> bool:
            first, second = (self._list(each, chosen, reading).items for each in (run, again))
            return Counter(first) == Counter(second) if self.relation.ignores_order else first == second

        if not again.is_whole or is_alike(0):
            return again.is_whole
        with suppress(ModelError):
            return is_alike(1)
        return False

    def doubt(self, pair: Pair, runner: Runner) -> Outcome | None:
        """Why a pair that breaks the relation proves nothing. The source comes last, to show a drift."""
        for run, name in ((pair.follow_up, "follow-up"), (pair.source, "source")):
            for _ in range(REPEATS):
                if not self.repeats(run, again := runner.run(run.script), pair.change.chosen):
                    return self.unrepeated(run, again, name)
        return None

    def unrepeated(self, run: Run, again: Run, name: str) -> Outcome:
        if again.outcome.verdict != "PASS":
            return again.outcome
        reason = f"a {name} does not repeat its own outputs, so a difference would prove nothing"
        return _both("INCONCLUSIVE", reason, Compared(run.outcome, (name, "again")), again)

    def violation(self, pair: Pair) -> Outcome:
        chosen, expected = pair.change.chosen, " ".join(self.relation.syntax.expect.at.text.split()[1:])
        lists = {SOURCE: self._list(pair.source, chosen, 0), FOLLOW_UP: self._list(pair.follow_up, chosen, 0)}
        values = tuple((name, show(value)) for name, value in (chosen | lists).items())
        compared = Compared(pair.source.outcome, ("source", "follow-up"), values, self.relation.name)
        return _both("FAIL", f"the outputs break `{expected}`", compared, pair.follow_up)

    def _list(self, run: Run, chosen: Scope, reading: int) -> List:
        """By receiver, since outputs on different connections have no order."""
        outputs = sorted((each.readings[reading] for each in run.outputs), key=lambda each: each.receiver)
        return List(tuple(item for each in outputs for item in self._items(each, chosen) or ()))

    def _items(self, output: Message, chosen: Scope) -> list[Value] | None:
        items = self.relation.items(output.name, self._values(output), chosen)
        return None if items is None else list(items)

    def _values(self, message: Message) -> Arguments:
        return tuple(value_of(each, self._value_named) for each in message.arguments)

    def _value_named(self, name: Name | None) -> Value:
        if name is None:
            return NULL
        if is_created(name.text):
            return created_named(name.text)
        return self._named.get(name.text, name.text)


def _both(verdict: Verdict, reason: str, compared: Compared, second: Run) -> Outcome:
    return replace(second.outcome, verdict=verdict, reason=reason, compared=compared)
