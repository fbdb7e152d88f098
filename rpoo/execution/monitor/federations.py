"""Unions of zones, kept small."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Sequence
from functools import reduce

from rpoo.execution.monitor.zones import Zone


def merged(zones: Sequence[Zone], spend: Callable[[int], None]) -> dict[Zone, int]:
    """The same times in fewer zones, each with the number of one that is in it. All have the same marks.

    `spend` is told of the work, in comparisons of zones.
    """

    def is_covered(zone: Zone, by: Sequence[Zone]) -> bool:
        parts = [(zone, 0)]
        while parts and parts[-1][1] < len(by):
            spend(4)
            part, at = parts.pop()
            parts += ((rest, at + 1) for rest in part.minus(by[at]))
        return not parts

    def united(zone: Zone) -> Zone | None:
        """With all its neighbours, or else with one. Those are taken out."""
        spend(len(kept))
        near = list(filter(zone.touches, kept))
        for group in (near, *([each] for each in near if near[1:])):
            if group and is_covered(hull := reduce(Zone.hull, group, zone), [*group, zone]):
                for each in group:
                    del kept[each]
                return hull
        return None

    kept: dict[Zone, int] = {}
    for number, zone in enumerate(Zone.aligned(zones)):
        if not any(each.includes(zone) for each in kept):
            while larger := united(zone):
                zone = larger
            kept[zone] = number
    return kept


class Union:
    """Zones of which none includes another. Only those near in time are compared, as laps leave many."""

    __slots__ = ("_widest", "_zones", "compared")

    def __init__(self, first: Zone) -> None:
        earliest, latest = first.span()
        self._zones, self._widest = [first], latest - earliest
        self.compared = 0
        """With how many the last one was, at most."""

    def add(self, zone: Zone) -> bool:
        """False if one includes it."""
        zones, (earliest, latest) = self._zones, zone.span()
        self._widest = max(self._widest, latest - earliest)
        start = bisect_left(zones, earliest, key=_latest)
        end = bisect_right(zones, earliest + self._widest, key=_latest)
        self.compared = end - start
        if any(other.includes(zone) for other in reversed(zones[start:end])):
            return False
        zones[start:end] = [other for other in zones[start:end] if not zone.includes(other)]
        insort(zones, zone, key=_latest)
        return True


def _latest(zone: Zone) -> int:
    return zone.span()[1]
