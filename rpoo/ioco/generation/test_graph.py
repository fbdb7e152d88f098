"""The complete test graph, and how each dialect spells it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from rpoo._native.arrays import Ids, offsets_of
from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo.formats.aut.writer import write_aut
from rpoo.messages.message import LOCK
from rpoo.messages.tags import DELTA, INCONCLUSIVE_LOOP, PASS_LOOP, Tagged
from rpoo.semantics.samples import Sampled
from rpoo.statespace.lts import Lts

Dialect = Literal["tgv", "testor"]


@dataclass(frozen=True, eq=False, repr=False)
class TestGraph:
    """A deterministic graph over messages and LOCK. An observation that has no edge means FAIL."""

    __test__: ClassVar[bool] = False  # pytest would take it for a class of tests

    lts: Lts
    """Its labels have no tags, and its verdict states no edges."""
    inputs: frozenset[str]
    """The labels that the tester sends to the system."""
    pass_state: int
    inconclusive_state: int | None
    _sampled: tuple[Sampled, ...] = ()

    @property
    def states(self) -> int:
        """One for each kept set and each verdict that occurs. Equivalent states are not merged."""
        return self.lts.states

    @property
    def transitions(self) -> int:
        """Without the loops that TESTOR's dialect adds."""
        return self.lts.transitions

    def write(self, path: FilePath, dialect: Dialect = "tgv") -> None:
        write_aut(self.spelled(dialect), path)

    def spelled(self, dialect: Dialect) -> Lts:
        """The graph as it is written."""
        verdicts = np.zeros(self.states, np.int32)  # 1 for PASS, and 2 for INCONCLUSIVE
        verdicts[self.pass_state] = 1
        if self.inconclusive_state is not None:
            verdicts[self.inconclusive_state] = 2
        if dialect == "tgv":
            return self._with_tags(verdicts)
        if dialect == "testor":
            return self._with_verdict_loops(verdicts)
        raise InputError(f"the dialect is `tgv` or `testor`, not `{dialect}`")

    def _with_tags(self, verdicts: Ids) -> Lts:
        lts = self.lts
        labels = [
            str(Tagged(label, label in self.inputs, verdict))
            for verdict in (None, "PASS", "INCONCLUSIVE")
            for label in lts.labels
        ]
        return Lts(lts.offsets, lts.label_ids + len(lts.labels) * verdicts[lts.targets], lts.targets, labels)

    def _with_verdict_loops(self, verdicts: Ids) -> Lts:
        lts, ends = self.lts, np.flatnonzero(verdicts)
        labels = [DELTA if label == LOCK else label for label in lts.labels]
        return Lts(
            lts.offsets + offsets_of(verdicts > 0),
            np.insert(lts.label_ids, lts.offsets[ends], len(labels) - 1 + verdicts[ends]),
            np.insert(lts.targets, lts.offsets[ends], ends),
            [*labels, PASS_LOOP, INCONCLUSIVE_LOOP],
        )

    def __repr__(self) -> str:
        return f"<TestGraph: {self.states:,} states, {self.transitions:,} transitions>"
