"""Sets of times, as difference bound matrices (Dill, 1989), with every time counted from the trace's 0.

So a bound is as cheap for an hour as for a microsecond. Times are whole numbers of a unit that no stamp is
finer than, and all bounds are inclusive.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from operator import add, ge
from typing import cast

from rpoo.messages.waits import MOST_DECIMALS, spell_seconds

SECOND: int = 10**MOST_DECIMALS
MILLISECOND = SECOND // 1_000
FOREVER = 10 * SECOND**2
"""Beyond every stamp."""
_UNBOUNDED = 10 * FOREVER
_ORIGIN, _NOW = 0, 1
_NO_MARK = object()
"""In the place of the origin. That of now has None."""

_Span = tuple[int, int]


@dataclass(frozen=True)
class _Was:
    """The moment that a mark stood for when a relation began."""

    mark: Hashable


def time_of(seconds: Decimal) -> int:
    numerator, denominator = seconds.as_integer_ratio()
    return numerator * SECOND // denominator


def seconds_at(time: int) -> Decimal:
    return Decimal(spell_seconds(Decimal(f"{time}e-{MOST_DECIMALS}")))


class Zone:
    """The times that a run may have come to, and those of the earlier moments that it has *marked*.

    `_rows[i][j]` is the most by which moment `i` can be later than moment `j`. It is never empty.
    Most old marks depend on no other moment. Those lie `_apart`, each with its span, so the matrix is small.
    """

    __slots__ = ("_apart", "_marks", "_rows")

    def __init__(
        self, rows: list[list[int]], marks: tuple[Hashable, ...], apart: dict[Hashable, _Span]
    ) -> None:
        self._rows, self._marks, self._apart = rows, marks, apart

    @classmethod
    def between(cls, earliest: int, latest: int) -> Zone:
        return cls([[0, -earliest], [latest, 0]], (_NO_MARK, None), {})

    def __contains__(self, mark: Hashable) -> bool:
        return mark in self._apart or mark in self._marks

    @property
    def marks(self) -> tuple[Hashable, ...]:
        return *self._marks[2:], *self._apart

    def span(self, mark: Hashable = None) -> _Span:
        """The earliest and the latest time of a mark, or else of now."""
        if span := self._apart.get(mark):
            return span
        at = self._marks.index(mark)
        return -self._rows[_ORIGIN][at], self._rows[at][_ORIGIN]

    def ages(self, mark: Hashable) -> _Span:
        rows = self._rows
        if span := self._apart.get(mark):
            return -rows[_ORIGIN][_NOW] - span[1], rows[_NOW][_ORIGIN] - span[0]
        at = self._marks.index(mark)
        return -rows[at][_NOW], rows[_NOW][at]

    def not_before(self, time: int, mark: Hashable = None) -> Zone | None:
        if mark is None:
            return self._bounded(_ORIGIN, _NOW, -time)
        zone, at = self._joined(mark)
        return zone._bounded(_ORIGIN, at, -time)

    def not_after(self, time: int) -> Zone | None:
        return self._bounded(_NOW, _ORIGIN, time)

    def aged_at_least(self, mark: Hashable, age: int) -> Zone | None:
        zone, at = self._joined(mark)
        return zone._bounded(at, _NOW, -age)

    def aged_at_most(self, mark: Hashable, age: int) -> Zone | None:
        if self.ages(mark)[1] <= age:
            return self
        zone, at = self._joined(mark)
        return zone._bounded(_NOW, at, age)

    def in_order(self, earlier: Hashable, later: Hashable) -> Zone | None:
        zone, first = self._joined(earlier)
        zone, second = zone._joined(later)
        return zone._bounded(first, second, 0)

    def moved(self, mark: Hashable, to: Hashable, least: int, most: int) -> Zone:
        """In a mark's place is one that lies so much later. It may lie after now."""
        zone, at = self._joined(mark)
        rows = [[*row[:at], row[at] - least, *row[at + 1 :]] for row in zone._rows]
        rows[at] = [bound + most for bound in rows[at]]
        rows[at][at] = 0
        return Zone(rows, (*zone._marks[:at], to, *zone._marks[at + 1 :]), zone._apart)

    def shifted(self, by: int, since: int = -_UNBOUNDED) -> Zone:
        """Now is so much later, and so is each mark that cannot lie before `since`."""
        shifts = [0, by, *(by * (-bound >= since) for bound in self._rows[_ORIGIN][2:])]
        rows = [
            [bound + own - its for bound, its in zip(row, shifts, strict=True)]
            for row, own in zip(self._rows, shifts, strict=True)
        ]
        moving = {
            mark: (first + by, last + by) for mark, (first, last) in self._apart.items() if first >= since
        }
        return Zone(rows, self._marks, self._apart | moving)

    def drifted(self, marks: Iterable[Hashable]) -> Zone:
        """Now and these marks may be later, all by as much."""
        zone = self._with_all(marks := [None, *marks])
        shifts = [FOREVER * (mark in marks) for mark in zone._marks]
        rows = [
            [bound + max(own - its, 0) for bound, its in zip(row, shifts, strict=True)]
            for row, own in zip(zone._rows, shifts, strict=True)
        ]
        return Zone(rows, zone._marks, zone._apart)

    def remembered(self) -> Zone:
        """Now and each mark get a copy that stays. What steps make of this zone is then their *relation*."""
        zone = self._with_all(self._apart)
        rows = [[*row, *row[_NOW:]] for row in zone._rows]
        return Zone([*rows, *rows[_NOW:]], (*zone._marks, *map(_Was, zone._marks[_NOW:])), {})

    def then(self, relation: Zone) -> Zone | None:
        """After those steps. A mark that they did not begin with stays as it is."""
        relation = relation._with_all(relation._apart)
        own = self._with_all(each.mark for each in relation._marks if isinstance(each, _Was))
        marks, places, size = list(own._marks), [_ORIGIN], len(own._marks)
        for mark in relation._marks[_NOW:]:
            places.append(marks.index(mark.mark) if isinstance(mark, _Was) else len(marks))
            marks += [] if isinstance(mark, _Was) else [mark]
        shared = [(at, its) for its, at in enumerate(places) if at < size]
        if any(own._rows[i][j] + relation._rows[b][a] < 0 for i, a in shared for j, b in shared):
            return None  # As most pairs do.
        unbounded = [_UNBOUNDED] * len(marks)
        rows = [*(row + unbounded[size:] for row in own._rows), *(unbounded[:] for _ in unbounded[size:])]
        for i, row in zip(places, relation._rows, strict=True):
            for j, bound in zip(places, row, strict=True):
                rows[i][j] = min(rows[i][j], bound)
        for via, _ in shared:  # Each part is tight, so a tighter bound must lead from one to the other.
            onward = rows[via]
            if onward[via] < 0:
                return None
            for row in rows:
                for at, on in enumerate(onward):
                    if row[via] + on < row[at]:
                        row[at] = row[via] + on
        kept = [_ORIGIN, *range(size, len(marks)), *(at for at in range(size) if at not in places)]
        return Zone([[rows[i][j] for j in kept] for i in kept], tuple(marks[at] for at in kept), own._apart)

    def later(self, latest: int) -> Zone:
        """Time passes, up to a bound that holds so far."""
        origin, _, *others = self._rows
        now = [latest + bound for bound in origin]
        now[_NOW] = 0
        return Zone([origin, now, *others], self._marks, self._apart)

    def marked(self, mark: Hashable) -> Zone:
        """Now is that moment. An older mark of the same name goes."""
        zone = self._tidied(mark)
        rows = [[*row, row[_NOW]] for row in zone._rows]
        return Zone([*rows, rows[_NOW]], (*zone._marks, mark), zone._apart)

    def of_any_age(self, mark: Hashable, most: int) -> Zone:
        return self.marked(mark).moved(mark, mark, -most, 0)

    def without(self, mark: Hashable) -> Zone:
        return self._tidied(mark) if mark in self else self

    def includes(self, other: Zone) -> bool:
        if (
            self._rows[_NOW][_ORIGIN] < other._rows[_NOW][_ORIGIN]
            or self._rows[_ORIGIN][_NOW] < other._rows[_ORIGIN][_NOW]
        ):
            return False
        if len(self._marks) + len(self._apart) != len(other._marks) + len(other._apart):
            return False
        if self._apart is not other._apart:
            for mark, (earliest, latest) in self._apart.items():
                if mark not in other or (span := other.span(mark))[0] < earliest or span[1] > latest:
                    return False
        if self._marks != other._marks:
            if not all(mark in other for mark in self._marks):
                return False
            other = other._in_order_of(self._marks)
        return all(all(map(ge, own, its)) for own, its in zip(self._rows, other._rows, strict=True))

    @staticmethod
    def aligned(zones: Sequence[Zone]) -> list[Zone]:
        """Zones with the same marks, in the one layout that `touches`, `hull` and `minus` need."""
        first = zones[0]
        loose = (m for m, span in first._apart.items() if any(each._apart.get(m) != span for each in zones))
        marks = first._with_all(loose)._marks
        return [each._in_order_of(marks) for each in zones]

    def touches(self, other: Zone) -> bool:
        """False if one bound shows a gap between them."""
        mirrored = zip(*other._rows, strict=True)
        return all(min(map(add, own, its)) >= -1 for own, its in zip(self._rows, mirrored, strict=True))

    def hull(self, other: Zone) -> Zone:
        """The least zone that includes both."""
        rows = [list(map(max, own, its)) for own, its in zip(self._rows, other._rows, strict=True)]
        return Zone(rows, self._marks, self._apart)

    def minus(self, other: Zone) -> Iterator[Zone]:
        """Its times that the other lacks, in zones that do not overlap."""
        rest: Zone | None = self
        for i, row in enumerate(other._rows):
            for j, bound in enumerate(row):
                if rest and bound < rest._rows[i][j]:
                    yield cast(Zone, rest._bounded(j, i, -bound - 1))
                    rest = rest._bounded(i, j, bound)

    def _in_order_of(self, marks: tuple[Hashable, ...]) -> Zone:
        if self._marks == marks:
            return self
        zone = self._with_all(marks)
        order = list(map(zone._marks.index, marks))
        return Zone([[zone._rows[i][j] for j in order] for i in order], marks, zone._apart)

    def _joined(self, mark: Hashable) -> tuple[Zone, int]:
        """The same set with a mark in its matrix, and where."""
        if mark not in self._apart:
            return self, self._marks.index(mark)
        apart = self._apart.copy()
        earliest, latest = apart.pop(mark)
        rows = [[*row, row[_ORIGIN] - earliest] for row in self._rows]
        rows.append([*(latest + bound for bound in self._rows[_ORIGIN]), 0])
        return Zone(rows, (*self._marks, mark), apart), len(self._marks)

    def _with_all(self, marks: Iterable[Hashable]) -> Zone:
        zone = self
        for mark in marks:
            zone, _ = zone._joined(mark)
        return zone

    def _tidied(self, dropped: Hashable) -> Zone:
        """Without one mark, and with all those apart whose bounds follow from their spans."""
        rows, marks, apart = self._rows, self._marks, self._apart.copy()
        apart.pop(dropped, None)
        origin, kept = rows[_ORIGIN], [at for at, mark in enumerate(marks) if mark != dropped]
        for at in kept[2:]:
            row = rows[at]
            for other in kept[1:]:
                if other != at and (
                    row[other] < row[_ORIGIN] + origin[other]
                    or rows[other][at] < rows[other][_ORIGIN] + origin[at]
                ):
                    break
            else:
                apart[marks[at]] = -origin[at], row[_ORIGIN]
                kept.remove(at)
        if len(kept) == len(marks):
            return Zone(rows, marks, apart)
        if len(kept) == 2:  # As after most replies.
            return Zone([origin[:2], rows[_NOW][:2]], marks[:2], apart)
        return Zone([[rows[i][j] for j in kept] for i in kept], tuple(marks[at] for at in kept), apart)

    def _bounded(self, later: int, earlier: int, most: int) -> Zone | None:
        rows = self._rows
        if rows[later][earlier] <= most:
            return self
        onward = rows[earlier]
        if onward[later] + most < 0:
            return None
        columns = [at for at, own in enumerate(rows[later]) if most + onward[at] < own]
        tighter = rows.copy()
        for place, row in enumerate(rows):
            if (through := row[later] + most) < row[earlier]:
                tighter[place] = new = row.copy()
                for at in columns:
                    if through + onward[at] < new[at]:
                        new[at] = through + onward[at]
        return Zone(tighter, self._marks, self._apart)
