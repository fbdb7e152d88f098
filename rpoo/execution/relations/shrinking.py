"""Shrinks both runs of a violation together: it cuts the source, and makes the follow-up anew.

So each smaller pair is again one of which the relation speaks.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from rpoo._support.errors import ModelError
from rpoo.execution.relations.changes import FollowUp, with_labels
from rpoo.execution.relations.comparing import Comparer, Pair
from rpoo.execution.relations.runs import Runner
from rpoo.execution.session.scripts import Script
from rpoo.execution.shrinking.cuts import Cuts
from rpoo.execution.shrinking.forecast import Forecast
from rpoo.execution.shrinking.simplifying import bulk, complexity
from rpoo.execution.shrinking.values import ValueSearch
from rpoo.messages.message import Message

_FOLLOW_UPS_A_TRY = 4


class PairShrinker:
    def __init__(self, pair: Pair, comparer: Comparer, runner: Runner) -> None:
        self.best, self._comparer, self._runner = pair, comparer, runner
        self._tried: set[tuple[object, ...]] = set()

    def tries(self) -> Iterator[bool]:
        """Yields after each try."""
        cuts, before = Cuts(self._script, self._improves, Forecast(self._runner.automaton)), None
        while self.best is not before:
            before = self.best
            yield from cuts.stretches()
            yield from cuts.unlikely_stretches()
            yield from self._smaller_values()

    def _script(self) -> Script:
        return self.best.source.script

    def _smaller_values(self) -> Iterator[bool]:
        inputs = len(self._script())
        for place in range(inputs):
            if len(self._script()) == inputs and isinstance(label := self._script()[place].label, Message):
                search = ValueSearch(label, partial(self._may_take, place), ())
                for _, smaller in search:
                    if self._improves(with_labels(self._script(), {place: smaller})):
                        search.accept()
                    yield True

    def _may_take(self, place: int, label: Message) -> bool:
        return self._runner.may_be_legal(with_labels(self._script(), {place: label}))

    def _improves(self, script: Script) -> bool:
        comparer, runner, key = self._comparer, self._runner, tuple(cue.label for cue in script)
        if key in self._tried or _size(script) >= _size(self._script()):
            return False
        self._tried.add(key)
        with suppress(ModelError):  # The relation's expressions may need what was cut.
            if not (comparer.follow_ups(script) and (source := runner.source(script)).is_whole):
                return False
            changes = sorted(comparer.follow_ups(source.script), key=self._unlikeness)
            for change in [each for each in changes if runner.may_be_legal(each.script)][:_FOLLOW_UPS_A_TRY]:
                pair = Pair(source, runner.run(change.script), change)
                if pair.follow_up.is_whole and comparer.applies(pair) and not comparer.holds(pair):
                    self.best = pair
                    return True
        return False

    def _unlikeness(self, change: FollowUp) -> tuple[object, ...]:
        best = self.best.change
        is_other = change.script[change.first].label != best.script[best.first].label
        return change.chosen != best.chosen, is_other, abs(change.first - best.first)


def _size(script: Script) -> tuple[object, ...]:
    labels = [cue.label for cue in script if cue.label]
    return len(labels), [(bulk(each, frozenset()), complexity(each, frozenset())) for each in labels]
