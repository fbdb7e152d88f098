"""The values that the tester picks for the environment's choices."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from rpoo.execution.online.sources import Invented, Sources
from rpoo.language.domains import Domain, Integers, Lists, Members, Records, Strings, Tuples, contains
from rpoo.language.values import List, Record, Value

_MOST_COUNTED = 100_000
_MOST_DECKS = 1_000
_MOST_ITEMS = 1_000
"""Once a value has so many, its other lists are empty. Else each level of lists would treble its size."""
FEW_OPTIONS = 12
"""A range with more is taken for data, and not for a list of cases."""
_WIDEST = 2**64
"""Where `int` has no bounds."""
_WORD_SIZES = (7, 8, 15, 16, 31, 32, 53, 63)
_ROUND_NUMBERS = (16, 32, 64, 512, 1024, 4096, 10, 100, 1_000, 10_000, 1_000_000)
_LENGTHS = (15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257)
_ODD_STRINGS = ("", " ", "0", "null", "a b", "A", "é", "日本", "😀", "'", '"', "\\", "/", "%", "\n")
_LETTERS = "abcXYZ019 _-./é"


class Values:
    """A value is a sample, an edge of its type or a number of the model, one seen in the run, or any.

    For a stretch of the test, a variable may be held to one or two values, in all the transitions that
    have its name. So requests meet at one key, and a flag stays set.
    """

    def __init__(self, literals: Sequence[int | str], chance: random.Random) -> None:
        self._literals, self._chance = literals, chance
        self.sources = Sources(chance)
        self._decks: dict[Integers, list[int]] = {}
        self._uses: Counter[Hashable] = Counter()
        self.situation: Hashable = None
        """Of a few options, those are preferred that were least picked in it."""
        self.begin_input("", None)
        self.vary()

    def begin_input(self, kind: str, wanted: Hashable) -> None:
        """`wanted` is the response that its values should bring."""
        self._kind, self._wanted = kind, wanted
        self._used: list[tuple[Hashable, Hashable]] = []

    def learn(self, response: Hashable) -> None:
        """What the values that were picked for this input bring."""
        for variable, source in self._used:
            self.sources.learn(variable, source, response)

    def vary(self) -> None:
        """A new stretch begins."""
        self._reuse = self._chance.choice((0.1, 0.3, 0.6))
        self._holding = self._chance.choice((0, 0, 0.3, 0.6))
        self._held: dict[str, tuple[int, list[Value]]] = {}

    def pick(self, name: str, options: Sequence[Value], domain: Domain | None) -> Value | None:
        """With a `domain`, the options are only samples."""
        chance = self._chance
        if name not in self._held:
            self._held[name] = (chance.choice((1, 1, 2)) if chance.random() < self._holding else 0), []
        size, held = self._held[name]
        if size and len(held) == size and fits(value := chance.choice(held), options, domain):
            return value
        picked = self.fresh(name, options, domain)
        if picked is not None and len(held) < size:
            held.append(picked)
        return picked

    def fresh(self, name: str, options: Sequence[Value], domain: Domain | None) -> Value | None:
        """The same, whether or not the variable is held."""
        chance = self._chance
        if domain is None and isinstance(options, range) and len(options) > FEW_OPTIONS:
            return self._drawn(Integers((options[0], options[-1])), (self._kind, name))
        if domain is None:
            return self._least_used(name, options) if options else None
        if options and chance.random() < 0.1:
            return chance.choice(options)
        self._items = 0
        value = self._drawn(domain, (self._kind, name))
        return value if contains(domain, value) else None  # A range may be empty.

    def _least_used(self, name: str, options: Sequence[Value]) -> Value:
        if len(self._uses) > _MOST_COUNTED:
            self._uses.clear()
        variable = self._kind, name
        odds = self.sources.odds(variable, options, self._wanted) if len(options) <= FEW_OPTIONS else None
        uses = [(self.situation, variable, each) for each in self._chance.choices(options, odds, k=2)]
        self._uses[use := min(uses, key=self._uses.__getitem__)] += 1
        if len(options) <= FEW_OPTIONS:
            self._used.append((variable, use[-1]))
        return use[-1]

    def _drawn(self, domain: Domain, variable: tuple[str | int, ...]) -> Value:
        chance = self._chance
        if isinstance(domain, Integers | Strings):
            return self._atom(domain, variable)
        match domain:
            case Members(values):
                return chance.choice(values)
            case Tuples(items):
                return tuple(self._drawn(inner, (*variable, at)) for at, inner in enumerate(items))
            case Records(fields):
                return Record(tuple((name, self._drawn(inner, (*variable, name))) for name, inner in fields))
            case Lists(item):
                length = chance.choice((0, 1, 1, 2, 2, 3, chance.randint(4, 17)))
                length *= self._items < _MOST_ITEMS
                self._items += length
                return List(tuple(self._drawn(item, variable) for _ in range(length)))

    def _atom(self, domain: Integers | Strings, variable: Hashable) -> Value:
        kind = int if isinstance(domain, Integers) else str
        source = self.sources.choose(variable, kind, self._reuse, self._wanted)
        if not isinstance(source, Invented):
            if contains(domain, seen := self.sources.value(kind, source)):
                self._used.append((variable, source))
                return seen
            self.sources.learn(variable, source, None)
            source = Invented.ANY
        self._used.append((variable, source))
        is_edge = source is Invented.EDGE
        return self._integer(domain, is_edge) if isinstance(domain, Integers) else self._string(is_edge)

    def _string(self, is_edge: bool) -> str:
        chance = self._chance
        if not is_edge:
            return "".join(chance.choices(_LETTERS, k=chance.randint(1, 2 ** chance.randint(1, 7))))
        if chance.random() < 0.25:
            return "a" * chance.choice(_LENGTHS)
        return chance.choice([*_ODD_STRINGS, *(each for each in self._literals if isinstance(each, str))])

    def _integer(self, domain: Integers, is_edge: bool) -> int:
        chance, (low, high) = self._chance, domain.bounds or (-_WIDEST, _WIDEST)
        if low > high:
            return low
        if is_edge:
            return self._edge(domain, low, high)
        if domain.bounds and chance.random() < 0.2:
            return chance.randint(low, high)
        # Each size is as likely as another, or nearly all would be huge.
        origin, span = min(max(0, low), high), 2 ** chance.randint(1, (high - low).bit_length() or 1)
        return chance.randint(max(low, origin - span), min(high, origin + span))

    def _edge(self, domain: Integers, low: int, high: int) -> int:
        """Each in turn, and the round numbers last. Those of the type and the model come twice."""

        def around(numbers: Iterable[int]) -> list[int]:
            near = dict.fromkeys(each + step for each in numbers for step in (-1, 0, 1))
            return [each for each in near if low <= each <= high]

        if not self._decks.get(domain):
            if len(self._decks) > _MOST_DECKS:  # The bounds may be new in each state.
                self._decks.clear()
            own = around((low, high, 0, *(each for each in self._literals if isinstance(each, int))))
            limits = around(sign * 2**size for size in _WORD_SIZES for sign in (1, -1))
            parts = around(_ROUND_NUMBERS) + own, own + limits
            self._decks[domain] = [each for part in parts for each in self._chance.sample(part, len(part))]
        return self._decks[domain].pop()


def fits(value: Value, options: Sequence[Value], domain: Domain | None) -> bool:
    if isinstance(options, range) and type(value) is not int:  # It would compare with each.
        return False
    return value in options or (domain is not None and contains(domain, value))
