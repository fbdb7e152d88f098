"""Every reading of a whole trace, however many there are, to be sure before a FAIL.

While a run goes on, `readings` follows a bounded number, each with its path. Here there are no paths, and the
readings at one position are one set of bits. So it costs little if the system may be far behind.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from rpoo.execution.monitor.positions import Position, Stepper
from rpoo.execution.monitor.readings import Gap, Review
from rpoo.ioco.suspension import UNKNOWN
from rpoo.messages.message import LOCK, Label

_WORK_AT_LEAST = 300_000
_WORK_PER_MESSAGE = 50
"""In positions visited. Only a system's names, or very many different inputs, can take more."""


class _Counts(NamedTuple):
    """The numbers `least + n`, for each bit n."""

    least: int
    bits: int = 1

    def above(self, least: int) -> int:
        """The bits as they would be with another `least`."""
        shift = self.least - least
        return self.bits << shift if shift >= 0 else self.bits >> -shift

    def union(self, other: _Counts | None) -> _Counts:
        if other is None:
            return self
        least = min(self.least, other.least)
        return _Counts(least, self.above(least) | other.above(least))


class Hindsight:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._consumed = {Position(0): _Counts(0)}
        """For each position, how many inputs the system may have consumed there."""
        self._settled = {Position(0): None}
        """The positions at which that may be all."""
        self._places: dict[Label, _Counts] = {}
        """Where each label stands in `sent`."""
        self._firsts: dict[Hashable, Position] = {}
        """Each stands for the later positions that have the same future."""
        self._work_left = _WORK_AT_LEAST
        self.sent: list[Label] = []
        self.gaps: dict[Gap, None] = {}
        self.partly_refused: dict[Label, None] = {}
        """The inputs that came where only some of the possible states take them, the latest last."""

    @property
    def positions(self) -> Iterable[Position]:
        return self._consumed.keys()

    def send(self, message: Label) -> None:
        here = _Counts(len(self.sent))
        self.sent.append(message)
        self._places[message] = here.union(self._places.get(message))
        self._work_left += _WORK_PER_MESSAGE
        due, self._settled = dict.fromkeys(self._settled, here), {}
        self._consume(due)

    def observe(self, message: Label, *, may_cross: bool) -> bool:
        """Whether some reading has it. If none has, nothing changes."""
        before = self._consumed if may_cross else dict.fromkeys(self._settled, _Counts(len(self.sent)))
        self._work_left += _WORK_PER_MESSAGE - len(before)
        found: dict[Position, _Counts] = {}
        for position, counts in before.items():
            if position.state != UNKNOWN and self._stepper.automaton.is_undecided(position.state, message):
                self.gaps[Gap.UNDECIDED] = None
            for move in self._stepper.moves(position, message, False):
                found[move.position] = counts.union(found.get(move.position))
        if found:
            self._start_from(found)
        return bool(found)

    def review(self, surprise: Label | None) -> Review:
        """None stands for a crash."""
        gaps, partly_refused = dict(self.gaps), list(self.partly_refused)
        is_explained = surprise is not None and self.observe(surprise, may_cross=surprise != LOCK)
        return Review(is_explained, gaps if is_explained else self.gaps, partly_refused)

    def require_consumed(self, inputs: int) -> None:
        kept = {at: _Counts(inputs, counts.above(inputs)) for at, counts in self._consumed.items()}
        self._consumed = {at: counts for at, counts in kept.items() if counts.bits} or self._consumed

    def _start_from(self, found: dict[Position, _Counts]) -> None:
        self._consumed = found
        self._firsts = {self._stepper.likeness(at): at for at in found} if len(found) > 1 else {}
        self._settled = {at: None for at, counts in found.items() if counts.above(len(self.sent))}
        self._consume(dict(found))

    def _consume(self, due: dict[Position, _Counts]) -> None:
        """Adds all that the readings in `due` lead to, as the system consumes more inputs."""
        while due:
            if self._work_left < 0:
                self.gaps[Gap.TOO_MANY] = None
                self._consumed, self._settled = {}, {}
                return
            if (position := next(iter(due))).state == UNKNOWN:
                self.gaps[Gap.UNKNOWN] = None
            for message, (least, bits) in self._by_next_input(due.pop(position)):
                self._work_left -= 1
                for target in self._targets(position, message):
                    known = self._consumed.get(target)
                    if fresh := bits & ~known.above(least + 1) if known else bits:
                        counts = _Counts(least + 1, fresh)
                        self._consumed[target] = counts.union(known)
                        due[target] = counts.union(due.get(target))
                        if counts.above(len(self.sent)):
                            self._settled[target] = None

    def _by_next_input(self, counts: _Counts) -> Iterator[tuple[Label, _Counts]]:
        least, bits = counts
        while bits:
            skipped = (bits & -bits).bit_length() - 1
            least, bits = least + skipped, bits >> skipped
            if least == len(self.sent):
                return
            message = self.sent[least]
            alike = bits if bits == 1 else bits & self._places[message].above(least)
            yield message, _Counts(least, alike)
            bits ^= alike

    def _targets(self, position: Position, message: Label) -> list[Position]:
        moves = self._stepper.moves(position, message, True)
        if not (moves or self._stepper.lets_wait(position)):
            self.gaps[Gap.UNSPECIFIED] = None
        for move in moves:
            if move.edge and self._stepper.automaton.is_partly_refused(move.edge.state, move.edge.label):
                self.partly_refused.pop(move.message, None)
                self.partly_refused[move.message] = None
        likeness = self._stepper.likeness
        return [self._firsts.setdefault(likeness(move.position), move.position) for move in moves]
