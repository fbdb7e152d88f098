"""The inputs with only a few of each choice's values. Most purposes can be met with those, in few states."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, cast

from rpoo.execution.online.values import FEW_OPTIONS, fits
from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.language.domains import Domain, contains
from rpoo.language.values import Value
from rpoo.messages.message import Label
from rpoo.semantics.open_choices import Knowledge


class Inputs(NamedTuple):
    targets: Mapping[Label, int]
    are_all: bool
    """Whether they are just those that the automaton lists."""


class FewValues:
    """First come the values that the purpose's next steps name. The others are shared by all choices."""

    def __init__(self, automaton: LazyAutomaton, chance: random.Random) -> None:
        self._automaton, self._chance = automaton, chance
        self._drawn: dict[Value, None] = {}
        self._of_short_lists: set[Value] = set()

    def inputs(self, after_set: AfterSet, width: int | None) -> Inputs:
        """With so many values for each choice, or with None all."""
        if width is None:
            return Inputs(after_set.allowed.inputs, True)
        if (self, width) not in after_set.answers:
            after_set.answers[self, width] = self._find(after_set, width)
        return cast(Inputs, after_set.answers[self, width])

    def _find(self, after_set: AfterSet, width: int) -> Inputs:
        are_all = True

        def first(values: Iterator[Value], listed: Sequence[Value]) -> list[Value]:
            nonlocal are_all
            found: dict[Value, None] = {}
            while len(found) < width and (value := next(values, None)) is not None:
                found[value] = None
            are_all &= len(found) == len(listed) and all(each in listed for each in found)
            return list(found)

        def thin_out(options: Sequence[Value], _: int) -> Sequence[Value]:
            if len(options) <= FEW_OPTIONS:
                self._of_short_lists.update(options)
                return options
            known = [*self._named(after_set), *self._drawn]
            return first(chain((v for v in known if fits(v, options, None)), self._draws(options)), options)

        def guess(samples: Sequence[Value], domain: Domain) -> Sequence[Value]:
            named = (each for each in self._named(after_set) if contains(domain, each))
            return first(chain(named, samples), samples)

        targets = self._automaton.inputs_with(after_set.state, Knowledge(guess=guess, thin_out=thin_out))
        return Inputs(targets, are_all)

    def _named(self, after_set: AfterSet) -> list[Value]:
        """A value that a short list offers is likely meant for that choice, so it comes last."""
        assert self._automaton.purpose
        values = self._automaton.purpose.named_values(after_set.furthest)
        return sorted(values, key=self._of_short_lists.__contains__)

    def _draws(self, options: Sequence[Value]) -> Iterator[Value]:
        for _ in range(FEW_OPTIONS):
            self._drawn[value := self._chance.choice(options)] = None
            yield value
