"""Test cases, and the suite that holds them. Nothing here loads numba."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast, overload

from rpoo._support.grouping import grouped
from rpoo.ioco.suspension import MUTE, CaseAutomaton, SuspensionAutomaton, is_mute, is_silence
from rpoo.ioco.timing import Timing
from rpoo.messages.message import Label
from rpoo.semantics.samples import Sampled
from rpoo.suites.cases.automata import CachedAutomaton
from rpoo.suites.cases.judging import judge_of
from rpoo.suites.cases.source import SourceAutomaton

if TYPE_CHECKING:
    from rpoo.specification.sources import Sources
    from rpoo.suites.cases.graph import CaseGraph
    from rpoo.suites.cases.lazy_game import LazyGame
    from rpoo.suites.origin import Origin

PASS, INCONCLUSIVE = -1, -2
"""In place of a node: the case ends with this verdict."""

DEFAULT_OBSERVATIONS = 20
"""After its goal, a case sees LOCK or so many outputs."""


class Node(NamedTuple):
    state: int
    """The automaton's."""
    send: Label | None
    """The input that the tester sends here. With none, it observes."""
    next: Mapping[Label, int]
    """A node or a verdict: for `send`, for each allowed output, and for LOCK if the tester observes."""
    covers: Mapping[Label, Sequence[int]] = {}
    """For some labels of `next`, the elements that count as reached once that edge is taken."""


class Plan(NamedTuple):
    """All that a suite keeps of a case. What the case does off its plan follows from the specification."""

    name: str
    trace: Sequence[Label]
    """What the case aims at. With a purpose, it leads to PASS."""
    closing: Sequence[Label]
    """The observations after that, as far as they leave no choice."""
    credits: Mapping[int, Sequence[int]]
    """The elements that each step reaches. The trace's length stands for the first closing observation."""
    inputs: Container[Label]
    """Tells which of the labels the tester sends."""


class Case(NamedTuple):
    """A graph with no cycle, which starts at node 0."""

    name: str
    nodes: Sequence[Node] | CaseGraph
    """Stored in version 1, and made on demand since."""
    plan: Sequence[Label]
    """The trace that the case aims at, with its closing observations as far as they leave no choice."""
    title: str = ""
    """What it checks. Stored since version 3."""


@dataclass(frozen=True)
class Paths(Sequence[str]):
    """The names of states, edges or edge pairs, which are spelled only when asked for."""

    rows: Sequence[Sequence[int]]
    """Each has a state, then for each edge the number of its label and its target."""
    labels: Sequence[Label]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Paths: ...
    def __getitem__(self, index: int | slice) -> str | Paths:
        if isinstance(index, slice):
            return Paths(self.rows[index], self.labels)
        start, *rest = self.rows[index]
        edges = [f" --{self.labels[rest[at]]}--> {rest[at + 1]}" for at in range(0, len(rest), 2)]
        return f"{start}{''.join(edges)}" if edges else f"state {start}"


class Coverage(NamedTuple):
    criterion: str
    elements: Sequence[str]
    """All that the criterion asks for, named for people."""
    uncoverable: Mapping[int, str]
    """The elements that no case covers, each with the reason."""

    @classmethod
    def grouped(cls, criterion: str, elements: Sequence[str], by_reason: Mapping[str, list[int]]) -> Coverage:
        return cls(criterion, elements, {each: reason for reason, some in by_reason.items() for each in some})

    def by_reason(self) -> dict[str, list[int]]:
        return grouped((reason, element) for element, reason in sorted(self.uncoverable.items()))


class Guarantee(NamedTuple):
    """What a PASS of all the cases proves, for a suite that covers transfers."""

    states: int
    """Those of the specification in which it rests and takes an input."""
    extra_states: int
    obstacles: Sequence[str]
    """With none, the suite fails every wrong deterministic system that has at most so many states more."""
    untold: int
    """How many pairs of states cannot be told apart."""
    first_untold: Sequence[tuple[str, str]]


class Changes(NamedTuple):
    """The names of the cases that an update has kept, added and dropped."""

    kept: Sequence[str]
    added: Sequence[str]
    dropped: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Suite:
    """Test cases, with all that is needed to judge a run."""

    specification: str
    """The name of the file that it was made from."""
    purpose: str | None
    automaton: CaseAutomaton
    cases: Sequence[Case]
    coverage: Coverage | None
    fixed_names: frozenset[str] | None
    """A model's system objects and enum members, which no created object is named. None without a model."""
    game: LazyGame | None = None
    """What makes the cases' nodes. None in a suite of version 1."""
    ioco: bool = False
    """Whether a run is to be judged strictly. It is an option of the run, and is not stored."""
    sampled: tuple[Sampled, ...] = ()
    """The model's open choices, whose samples the plans have."""
    tick: int | None = None
    """For a timed model, the milliseconds of each wait in the plans."""
    timing: Timing | None = None
    """How a timed model's runs are judged. Like `ioco`, it is an option of the run."""
    guarantee: Guarantee | None = None
    """It is told when the suite is made, and is not stored."""
    origin: Origin | None = None
    """With one, the suite is of version 3."""
    changes: Changes | None = None
    """Like the guarantee, they are not stored."""

    @property
    def source(self) -> SourceAutomaton | None:
        """The automaton of the model or the net that it holds."""
        return self.automaton.source if isinstance(self.automaton, CachedAutomaton) else None

    @property
    def sources(self) -> Sources | None:
        return cast("Sources", self.source.sources) if self.source else None

    @cached_property
    def judge(self) -> SuspensionAutomaton:
        return judge_of(self.automaton, ioco=self.ioco, timing=self.timing)

    @cached_property
    def vacuity(self) -> str | None:
        """Why it tests nothing, if it does not."""
        if any(not is_silence(label) for case in self.cases for label in case.plan):
            return None
        if is_mute(self.automaton):
            return MUTE
        if (
            self.purpose
            or not (coverage := self.coverage)
            or len(coverage.uncoverable) < len(coverage.elements)
        ):
            return None
        return f"the suite has no {coverage.criterion.replace('-', ' ')} to cover, and so plans no message"
