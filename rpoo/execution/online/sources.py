"""Where a variable's integer or string comes from: an edge of its type, chance, a message or the state."""

from __future__ import annotations

import random
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from operator import mul
from typing import TypeAlias, cast

from rpoo.execution.online.sketches import Measure
from rpoo.execution.results import Exchange
from rpoo.messages.message import Message, Term, parts_of

Argument: TypeAlias = tuple[str | int, ...]
"""A message's name, and the way to a value in it. All the items of a list have one way."""

_MOST_REMEMBERED = 500
_RECENT = 6


class Invented(Enum):
    EDGE = "edge"
    ANY = "any"

    __hash__ = object.__hash__  # That of `Enum` is written in Python, and each draw needs several.


Source: TypeAlias = Invented | Argument | Measure
_INVENTED = Invented.EDGE, Invented.ANY


class Sources:
    """It learns which source gives an input which response: `get` hits with a key of an earlier `put`."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._uses: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._successes: dict[tuple[Hashable, Hashable], Counter[Hashable]] = defaultdict(Counter)
        self.begin(())

    def begin(self, trace: Sequence[Exchange]) -> None:
        """The trace of a fresh system, which will grow."""
        self._trace, self._noted = trace, 0
        self.levels: Mapping[Measure, int] = {}
        """Those of the model's state."""
        self._seen: dict[type, dict[Argument, deque[int | str]]] = {int: {}, str: {}}

    def choose(self, variable: Hashable, kind: type, reuse: float, wanted: Hashable) -> Source:
        """`reuse` is the share of earlier messages, before anything is learnt of the `wanted` response."""
        self._catch_up()
        arguments = [*self._seen[kind], *(self.levels if kind is int else ())]
        if wanted is None:
            point = self._chance.random()
            if arguments and point >= 1 - reuse:
                return arguments[-1 - int((1 - point) / reuse * len(arguments)) % len(arguments)]
            return _INVENTED[point >= (1 - reuse * bool(arguments)) / 2]
        sources: list[Source] = [*_INVENTED, *arguments]
        odds = [(1 - reuse) / 2] * 2 + [reuse / (len(arguments) or 1)] * len(arguments)
        learnt = self.odds(variable, sources, wanted)
        return self._chance.choices(sources, list(map(mul, odds, learnt)) if learnt else odds)[0]

    def odds(self, variable: Hashable, sources: Sequence[Hashable], wanted: Hashable) -> list[float] | None:
        """None if that response never came. Each of a few listed options is a source of its own."""
        if wanted is None or not (successes := self._successes.get((variable, wanted))):
            return None
        uses = self._uses[variable]
        return [((successes.get(each, 0) + 0.5) / (uses.get(each, 0) + 1)) ** 2 for each in sources]

    def value(self, kind: type, argument: Argument) -> int | str:
        """Mostly the latest, or one near it."""
        values, chance = self._seen[kind].get(argument), self._chance
        if values is None:
            return self.levels[argument]
        reach = chance.choice((1, 1, _RECENT, _RECENT, _MOST_REMEMBERED))
        return values[-1 - int(chance.random() * min(reach, len(values)))]

    def learn(self, variable: Hashable, source: Hashable, response: Hashable) -> None:
        self._uses[variable][source] += 1
        self._successes[variable, response][source] += 1

    def _catch_up(self) -> None:
        for label, _ in self._trace[self._noted :]:
            for part in parts_of(label):
                if isinstance(part, Message):
                    for at, term in enumerate(part.arguments):
                        self._note(term, (part.name, at))
        self._noted = len(self._trace)

    def _note(self, term: Term, argument: Argument) -> None:
        if (seen := self._seen.get(type(term))) is not None:
            if (values := seen.get(argument)) is None:
                values = seen[argument] = deque(maxlen=_MOST_REMEMBERED)
            if not values or values[-1] != term:
                values.append(cast("int | str", term))
        elif isinstance(term, list):
            for item in term:
                self._note(item, argument)
        elif isinstance(term, tuple | dict):
            for step, item in term.items() if isinstance(term, dict) else enumerate(term):
                self._note(item, (*argument, step))
