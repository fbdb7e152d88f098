"""A walk through the specification, which picks the kind of an input first, and then its values."""

from __future__ import annotations

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from rpoo.execution.online.novelty import Novelty
from rpoo.execution.online.offers import Input, Kept, Menu, Offers
from rpoo.execution.online.sketches import Sketcher
from rpoo.execution.online.tactics import LEFT_OUT, Tactics, Wish
from rpoo.execution.results import Exchange
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.messages.message import Label, Message

Suits = Callable[[Label], bool]
Option = TypeVar("Option")

_MOST_WEIGHED, _MOST_SENDERS = 16, 8
"""Of a kind's senders, so many are weighed by their likings, and so many are tried."""
_LAST_TRIES = 60
_SLACK = 2
# In inputs. Short lives keep near the initial state, to which a long one may never come back.
_SHORT_LIFE, _LONG_LIFE, _SHARE_OF_SHORT_LIVES = 30, 150, 0.2
# What aiming may spend. A firing costs about as much as a step, so it must earn more by rare responses.
_FIRST_FIRINGS, _FIRINGS_PER_INPUT, _FIRINGS_FOR_THE_RARE = 200, 0.25, 20
_RARE = 0.04
_PLAIN = Wish(liking=lambda kind: 1, may_wipe=True)


def _anything(_: Label) -> bool:
    return True


class Walk:
    def __init__(self, automaton: LazyAutomaton, chance: random.Random, weights: Mapping[str, float]) -> None:
        self._automaton, self._chance = automaton, chance
        self.offers = Offers(automaton, chance, weights)
        self._sketcher = Sketcher(automaton)
        self._novelty = Novelty()
        self._kinds: Counter[str] = Counter()
        self._responses: Counter[Hashable] = Counter()
        self._overlaps: Counter[Hashable] = Counter()
        """For each response, and for each with the kind that went beside it."""
        self._firings = float(_FIRST_FIRINGS)
        self._inputs = self._in_short_lives = 0
        self._tactics = Tactics(chance, self._begin_stretch)
        self.is_plain = False
        """Set it for short runs, which one tactic would fill."""
        self.begin(())

    def begin(self, trace: Sequence[Exchange]) -> None:
        """The trace of a fresh system, which will grow."""
        self.offers.begin(trace)
        self._is_brief = self._in_short_lives < _SHARE_OF_SHORT_LIVES * self._inputs
        self._ends = self._inputs + (_SHORT_LIFE if self._is_brief else max(_LONG_LIFE, self._inputs))
        self._tactics.begin()
        self._wish = Wish()
        self._last: Input | None = None
        self._aimed: deque[Input] = deque()

    @property
    def is_over(self) -> bool:
        """Whether this system has had its share. With one kind of input, another would show nothing new."""
        return self._inputs >= self._ends and not self._tactics.is_busy and len(self._kinds) > 1

    @property
    def overlap(self) -> float:
        """The chance of one more request beside those that are about to go."""
        if self._aimed or not self._wish.may_overlap:
            return 0
        return max(self._overlap, 0.8 / (1 + self._overlaps[self._last and self._last.response] / 20))

    def next_input(self, state: int) -> Label | None:
        """None if it finds none."""
        menu = self.offers.menu(state)
        if not (chosen := self._follow_up(menu)):
            self._look(menu)
            suits = partial(self._spares, menu)
            chosen = self._wished(menu, suits) or self._any(menu, suits) or self._last_resort(menu)
        if chosen is None:
            return None
        self._tactics.note(chosen)
        self._last = chosen
        self._inputs += 1
        self._in_short_lives += self._is_brief
        self._responses[chosen.response] += 1
        self._kinds[chosen.kind] += 1
        self._firings += _FIRINGS_PER_INPUT
        return chosen.label

    def beside(self, state: int, suits: Suits) -> Label | None:
        """An input that does not wait for the last one's answer. Races are mostly over the same values."""
        menu, last, chance = self.offers.menu(state), self._last, self._chance
        response = last and last.response
        self._tactics.note_company()
        self._overlaps[response] += 1
        if last and chance.random() < 0.3 and (twin := self._twin(menu, last, suits)):
            self._kinds[last.kind] += 1
            return twin
        kept = Kept(last.picks) if last and chance.random() < 0.7 else None
        likings = [self._liking(menu, each) / (1 + self._overlaps[response, each]) for each in menu.senders]

        def is_welcome(label: Label) -> bool:
            return suits(label) and self._spares(menu, label)

        for kind in self._in_turn(list(menu.senders), likings):
            self._overlaps[response, kind] += 1
            if chosen := self._of_kind(menu, kind, is_welcome, kept):
                self._kinds[kind] += 1
                return chosen.label
        return None

    def _begin_stretch(self) -> None:
        self.offers.values.vary()
        self._overlap = self._chance.choice((0, 0.2, 0.6))
        self._aiming = self._chance.choice((0.1, 0.5))

    def _look(self, menu: Menu) -> None:
        """At what the last input did."""
        sketch = self._sketcher.of_state(menu.after_set)
        self._novelty.arrive(sketch, self._last if self._tactics.was_alone else None)
        self.offers.values.situation = self._novelty.situation
        self.offers.values.sources.levels = sketch.levels
        self._wish = _PLAIN if self.is_plain else self._tactics.wish(sketch.levels)

    def _spares(self, menu: Menu, label: Label) -> bool:
        """False if it empties at a stroke what took several inputs to fill, unless the wish allows that."""
        if self._wish.may_wipe or not (filled := self._tactics.filled):
            return True
        after = self._sketcher.of_input(menu.after_set, label)
        return after is None or all(map(after.levels.get, filled))

    def _wished(self, menu: Menu, suits: Suits) -> Input | None:
        like, kept, kind, *_ = self._wish
        kind = like.kind if like else kind
        if kind is None or self._is_overused(menu, kind):
            return None
        if like is None:
            return self._of_kind(menu, kind, suits, kept)
        if self.offers.is_refused(menu, like.kind, like.sender):
            return None
        if kept is None and self.offers.takes(menu, like.label) and suits(like.label):
            return self._as_now(menu, like)
        return self.offers.input(menu, like.kind, like.sender, suits, kept, like.response)

    def _any(self, menu: Menu, suits: Suits) -> Input | None:
        novelty, kinds = self._novelty, [each for each in menu.senders if each not in menu.refused]
        likings = [self._weight(menu, each) * novelty.appeal(each, self._liking_of(each)) for each in kinds]
        for kind in self._in_turn(kinds, likings):
            novelty.note_try(kind)
            if chosen := (self._may_aim() and self._aim(menu, kind)) or self._of_kind(menu, kind, suits):
                return chosen
        return None

    def _last_resort(self, menu: Menu) -> Input | None:
        """Guards may rule out all the draws, or all the samples."""
        if chosen := self._any(menu, _anything):
            return chosen
        menus = [self.offers.listed(menu.after_set)] + [menu] * (_LAST_TRIES * self._automaton.has_samples)
        for each in menus:
            for kind in self._chance.sample(list(each.senders), len(each.senders)):
                if chosen := self._of_kind(each, kind, _anything) or self._aim(each, kind):
                    return chosen
            self.offers.values.vary()
        return None

    def _liking(self, menu: Menu, kind: str) -> float:
        return self._weight(menu, kind) * self._liking_of(kind)

    def _weight(self, menu: Menu, kind: str) -> float:
        return menu.weights[kind] * (LEFT_OUT**3 if self._is_overused(menu, kind) else 1)

    def _is_overused(self, menu: Menu, kind: str) -> bool:
        """Whether a lighter kind has had more than its share. Tactics alone would drown the weights."""
        weights = menu.weights
        if not self.offers.is_weighted or weights.get(kind, math.inf) >= max(weights.values(), default=0):
            return False
        return self._kinds[kind] > _SLACK + self._kinds.total() * weights[kind] / sum(weights.values())

    def _liking_of(self, kind: str) -> float:
        return (self._wish.liking or self._tactics.liking)(kind) * self._tactics.variety(kind)

    def _of_kind(self, menu: Menu, kind: str, suits: Suits, kept: Kept | None = None) -> Input | None:
        senders, wanted = list(menu.senders.get(kind, ())), self._tactics.wanted_response(kind)
        if len(senders) == 1:
            return self.offers.input(menu, kind, senders[0], suits, kept, wanted)
        if len(senders) > _MOST_WEIGHED:
            senders = self._chance.sample(senders, _MOST_WEIGHED)
        order = self._in_turn(senders, [self._tactics.liking((kind, each)) for each in senders])
        tries = (self.offers.input(menu, kind, each, suits, kept, wanted) for each in order)
        return next(filter(None, islice(tries, _MOST_SENDERS)), None)

    def _twin(self, menu: Menu, first: Input, suits: Suits) -> Label | None:
        """The same message from another sender."""
        if not isinstance(message := first.label, Message):
            return None
        senders = [each for each in menu.senders.get(first.kind, ()) if each != first.sender]
        for sender in self._chance.sample(senders, min(len(senders), _MOST_SENDERS)):
            twin = Message(sender, message.receiver, message.name, message.arguments)
            if self.offers.takes(menu, twin) and suits(twin):
                return twin
        return None

    def _may_aim(self) -> bool:
        aims = self.offers.aims
        if aims is None or self._tactics.is_busy or aims.firings >= self._firings:
            return False
        return self._chance.random() < self._aiming

    def _aim(self, menu: Menu, kind: str) -> Input | None:
        for message in self.offers.aimed(menu, kind, self._chance.choice(list(menu.senders[kind]))):
            self._aimed.append(Input(message, message.name if self._aimed else kind, message.sender))
        chosen = self._follow_up(menu)
        if chosen and self._responses[chosen.response] < _RARE * self._inputs:
            self._firings += _FIRINGS_FOR_THE_RARE
        return chosen

    def _follow_up(self, menu: Menu) -> Input | None:
        """The next of the inputs that lead to an aim."""
        if self._aimed and self.offers.takes(menu, self._aimed[0].label):
            return self._as_now(menu, self._aimed.popleft())
        self._aimed.clear()
        return None

    def _as_now(self, menu: Menu, earlier: Input) -> Input:
        return earlier._replace(response=self.offers.response(menu, earlier.label))

    def _in_turn(self, options: list[Option], likings: list[float]) -> Iterator[Option]:
        """At random, each with a chance in proportion to its liking. It uses up both lists."""
        while options:
            [at] = self._chance.choices(range(len(options)), likings)
            del likings[at]
            yield options.pop(at)
