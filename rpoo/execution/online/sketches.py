"""What steering notices of a configuration: how full its places are, and which modes it is in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias, cast

from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.ioco.lazy.graph import MidEvent
from rpoo.ioco.lazy.wire import has_unsent
from rpoo.language.values import List, Member, Record, Ref, Value
from rpoo.messages.message import Label
from rpoo.semantics.configuration import Bag, Configuration, Slot

Measure: TypeAlias = tuple[str | int, ...]
"""An object, a place, and a way into its tokens. It is their number, a list's length or an integer."""

_FEW = 3
"""A measure that stays within this has modes, and any other has data."""
_MANY = 1_000
"""A top above this is no bound that the test could have filled up to."""
_CROWD = 8
LEAP = 20
"""One input adds no more than this to a measure that counts things."""


class Sketch(NamedTuple):
    levels: Mapping[Measure, int]
    """One that is missing is 0."""
    modes: Mapping[Hashable, Hashable]
    """For each place, its tokens without their data."""


class _Part(NamedTuple):
    bag: Bag
    levels: dict[Measure, int]
    place: Hashable = None
    mode: Hashable = None


class _Tally(NamedTuple):
    """The parts of one configuration, and their sums."""

    parts: dict[Slot, _Part]
    levels: dict[Measure, int]
    modes: dict[tuple[Hashable, Hashable], int]
    """How many objects have each place in each mode."""

    def copy(self) -> _Tally:
        return _Tally(self.parts.copy(), self.levels.copy(), self.modes.copy())

    def add(self, part: _Part, sign: int) -> None:
        levels, modes, key = self.levels, self.modes, (part.place, part.mode)
        for measure, level in part.levels.items():
            levels[measure] = levels.get(measure, 0) + sign * level
        modes[key] = modes.get(key, 0) + sign
        if not modes[key]:
            del modes[key]


class Sketcher:
    """A class's objects are measured together if they are created, or a crowd.

    Of strings, only the model's own are modes.
    """

    def __init__(self, automaton: LazyAutomaton) -> None:
        self._automaton, model = automaton, automaton.specification.model
        self._environment = automaton.specification.boundary.environment
        self._literals = frozenset(model.literals if model else ())
        sizes = Counter(each.ref.class_name for each in (model.objects if model else ()))
        self._crowds = {name for name, size in sizes.items() if size > _CROWD}
        self._tops: dict[Measure, int] = {}
        self._parts: dict[Slot, _Part] = {}

    def of_state(self, after_set: AfterSet) -> Sketch:
        """Of the last member, which internal events have taken furthest. A transition system has one mode."""
        if (sketch := after_set.answers.get(self)) is None:
            configurations = configurations_in(after_set)
            sketch = self._of(configurations[-1]) if configurations else Sketch({}, {None: after_set.state})
            after_set.answers[self] = sketch
        return cast(Sketch, sketch)

    def of_input(self, after_set: AfterSet, label: Label) -> Sketch | None:
        """After its event, if that can be told."""
        for node, _ in reversed(after_set.members):
            for step in self._automaton.steps_on(node, label, True):
                key = step.target.key
                if isinstance(target := key.target if isinstance(key, MidEvent) else key, Configuration):
                    return self._of(target)
        return None

    def _of(self, configuration: Configuration) -> Sketch:
        tally, modes = configuration.summary(self._tallied), dict[Hashable, frozenset[Hashable]]()
        for (place, mode), count in tally.modes.items():
            modes[place] = modes.get(place, frozenset()) | {(mode, min(count, _FEW))}
        return Sketch(tally.levels, modes)

    def _tallied(
        self, before: _Tally | None, configuration: Configuration, touched: Iterable[Slot]
    ) -> _Tally:
        tally = before.copy() if before else _Tally({}, {}, {})
        for slot in touched:
            if before and (old := tally.parts.pop(slot, None)):
                tally.add(old, -1)
            if bag := configuration.bags.get(slot):
                part = self._parts.get(slot)
                if part is None or part.bag is not bag:  # An event leaves most bags as they are.
                    part = self._parts[slot] = self._part(slot, bag)
                if part.levels:
                    tally.parts[slot] = part
                    tally.add(part, 1)
        return tally

    def _part(self, slot: Slot, bag: Bag) -> _Part:
        owner, levels = slot.owner, dict[Measure, int]()
        is_state = slot.kind in ("place", "mailbox") or (slot.kind == "life" and owner.created)
        if not is_state or (slot.kind == "mailbox" and owner.class_name in self._environment):
            return _Part(bag, levels)
        is_one_of_many = owner.created or owner.class_name in self._crowds
        place = (owner.class_name if is_one_of_many else owner.name, slot.kind, slot.name)
        levels[place] = size = sum(bag.values())
        shapes = frozenset([self._shape(token, (*place, ""), levels) for token in bag])
        return _Part(bag, levels, place, (shapes, self._band(place, size)))

    def _shape(self, value: Value, measure: Measure, levels: dict[Measure, int]) -> Hashable:
        """Adds the value to the levels too."""
        if isinstance(value, int):
            levels[measure] = levels.get(measure, 0) + value
            return self._band(measure, value)
        if isinstance(value, List):
            levels[measure] = levels.get(measure, 0) + len(value.items)
            band = self._band(measure, len(value.items))
            if isinstance(band, int) and all(isinstance(each, Member | str) for each in value.items):
                return tuple([self._shape(each, measure, {}) for each in value.items])
            return band
        if isinstance(value, tuple | Record):
            parts = enumerate(value) if isinstance(value, tuple) else value.fields
            return tuple([self._shape(item, (*measure, step), levels) for step, item in parts])
        if isinstance(value, str):
            return value if value in self._literals else None
        return None if isinstance(value, Ref) and value.created else value

    def _band(self, measure: Measure, level: int) -> int | str:
        """The level itself, for as long as the measure has had only a few."""
        if (top := self._tops.get(measure, 0)) < abs(level):
            top = self._tops[measure] = abs(level)
        if top <= _FEW:
            return level
        return (
            "below 0" if level < 0 else "0" if level == 0 else "top" if level == top <= _MANY else "above 0"
        )


def configurations_in(after_set: AfterSet) -> list[Configuration]:
    """Those in which the tester may start an event."""
    keys = (node.key for node, _ in after_set.members if not has_unsent(node))
    return [key for key in keys if isinstance(key, Configuration)]


def changes(before: Mapping[Measure, int], after: Mapping[Measure, int]) -> dict[Measure, int]:
    return {
        each: change for each in {**before, **after} if (change := after.get(each, 0) - before.get(each, 0))
    }


class Effects:
    """What each kind of input has done to each measure."""

    def __init__(self) -> None:
        self._totals: dict[tuple[Measure, str], tuple[int, int]] = {}
        """The sum of the changes, and their number."""
        self._leaping: set[Measure] = set()

    def note(self, kind: str, changes: Mapping[Measure, int]) -> None:
        for measure, change in changes.items():
            total, times = self._totals.get((measure, kind), (0, 0))
            self._totals[measure, kind] = total + change, times + 1
            if change > LEAP:
                self._leaping.add(measure)

    def mean(self, measure: Measure, kind: str) -> float:
        total, times = self._totals.get((measure, kind), (0, 1))
        return total / times

    def counts(self, measure: Measure) -> bool:
        """Whether it counts things, and is no datum or sum of data."""
        return measure not in self._leaping
