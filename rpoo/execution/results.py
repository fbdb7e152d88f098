"""What running tests gives. Nothing here loads numba."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple, get_args

from rpoo.execution.online.evidence import Met
from rpoo.messages.message import Label

Verdict = Literal["PASS", "FAIL", "INCONCLUSIVE"]
Excuse = Literal["ignoring", "doubt"]
"""Why a surprise is no FAIL: the system may have ignored an input that it cannot take, or another doubt."""


Status = Literal["failed", "perhaps failed", "passed", "reached", "perhaps reached", "not reached"]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Of a requirement. The first that it has in any case is the one that counts."""


class Exchange(NamedTuple):
    """An input, an output or LOCK, with the system's own names. It is untrusted text."""

    label: Label
    is_input: bool


class Request(NamedTuple):
    """An input, by its step in the trace, counted from 1."""

    sent: int
    answered: int
    """The next output on its connection, the next LOCK, or else the last step."""


class Order(NamedTuple):
    """Had the system taken these `inputs` in this order, it would have given one of `instead` at `step`."""

    inputs: tuple[int, ...]
    step: int
    instead: tuple[str, ...]


class Overlap(NamedTuple):
    """The last requests before a FAIL, of which some were open at once."""

    requests: tuple[Request, ...]
    orders: tuple[Order, ...]


class Compared(NamedTuple):
    """The run beside which a relation has put another."""

    first: Outcome
    titles: tuple[str, str]
    values: tuple[tuple[str, str], ...] = ()
    """The names in the relation's `expect`, each with its value as text."""
    violated: str | None = None
    """The relation's name, after a FAIL."""


@dataclass(frozen=True)
class Outcome:
    """One run on one fresh system."""

    verdict: Verdict
    trace: Sequence[Exchange]
    """After a FAIL by observation, it ends with the forbidden one."""
    reason: str = ""
    allowed: Sequence[Label] = ()
    """After a FAIL, what the specification allowed instead."""
    error_output: str = ""
    waited: float = 0
    """After a FAIL by a silence that the system did not declare, the seconds that it lasted."""
    excuse: Excuse | None = None
    """After an INCONCLUSIVE that ends in a surprise."""
    overlap: Overlap | None = None
    stamps: Sequence[Decimal] = ()
    """In real time, the seconds of each step of the trace. In virtual time, the trace has its waits."""
    may_be_slow: bool = False
    """After a FAIL in real time: whether a greater latency would explain the trace."""
    started_by: int | None = None
    """After a FAIL that names a timer: the place in the trace of the message that started it."""
    is_overdue: bool = False
    """After a FAIL by observation: whether it came so late that nothing was allowed any more."""
    compared: Compared | None = None

    @property
    def is_by_observation(self) -> bool:
        """After a FAIL. Otherwise the system crashed, or broke the protocol or a relation."""
        return bool(self.allowed) or self.is_overdue


UNFINISHED = Outcome("INCONCLUSIVE", (), "the run was interrupted")


@dataclass(frozen=True)
class CaseResult:
    name: str
    outcome: Outcome
    seconds: float
    tries: int = 1
    shrunk: Outcome | None = None
    """The shortest failing run that shrinking found."""
    reproduced: bool | None = None
    """Whether the failure came again on a fresh system; None if that was not tried."""
    saved: str | None = None
    """The `.trace` file of the failure."""
    title: str = ""
    met: tuple[Met, int] | None = None
    """On line, where a case may have many runs: what `Tracer.met` gives for them."""


class Reached(NamedTuple):
    criterion: str
    reached: int
    total: int | None
    """None if the specification was not explored in full."""
    missed: Sequence[str]
    """The elements that were planned, and not reached."""

    def is_below(self, percent: float | None) -> bool:
        """An unknown total proves no share but 0."""
        if not percent:
            return False
        return self.total is None or 100 * self.reached < Fraction(str(percent)) * self.total


class Transitions(NamedTuple):
    """Those of a model, as `Class.transition` and in its order."""

    reached: Sequence[str]
    missed: Sequence[str]

    @property
    def counted(self) -> Reached:
        return Reached("transitions", len(self.reached), len(self.reached) + len(self.missed), self.missed)


class Requirement(NamedTuple):
    name: str
    cases: Mapping[Status, Sequence[str]]
    """The names of those in which it had each status, in the order of `STATUSES`."""

    @property
    def status(self) -> Status:
        return next(iter(self.cases), "not reached")


class Applied(NamedTuple):
    """How many follow-ups of a relation were compared with their sources, and how many were not legal."""

    name: str
    compared: int
    illegal: int


@dataclass(frozen=True)
class Report:
    title: str
    cases: Sequence[CaseResult]
    coverage: Reached | None
    seconds: float
    interrupt: KeyboardInterrupt | None = None
    """What cut the run short."""
    transitions: Transitions | None = None
    """After an on-line test of a model or a net."""
    requirements: Sequence[Requirement] = ()
    min_coverage: float | None = None
    """The percentage that PASS needs."""
    relations: Sequence[Applied] = ()

    @property
    def main_coverage(self) -> Reached | None:
        """What a minimum is held to. On line the edges are often too many to count, unlike transitions."""
        return self.transitions.counted if self.transitions else self.coverage

    @property
    def lacks_coverage(self) -> bool:
        return self.main_coverage is not None and self.main_coverage.is_below(self.min_coverage)

    @property
    def verdict(self) -> Verdict:
        verdicts = {case.outcome.verdict for case in self.cases}
        if "FAIL" in verdicts:
            return "FAIL"
        is_open = "INCONCLUSIVE" in verdicts or self.interrupt or self.lacks_coverage
        return "INCONCLUSIVE" if is_open else "PASS"
