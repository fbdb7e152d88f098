"""Which cases were tested by hand, and their verdicts."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rpoo.execution.results import CaseResult, Outcome, Report
from rpoo.studio.by_hand import HandTest
from rpoo.studio.project import Edition
from rpoo.suites.suite import Case

_UNTESTED = Outcome("INCONCLUSIVE", (), "it was not tested")


class Checklist:
    """A verdict holds while the model means the same, even if the cases are selected again."""

    def __init__(self) -> None:
        self._tests: dict[Hashable, list[HandTest]] = {}

    def add(self, edition: Edition, test: HandTest) -> None:
        if test.case:
            self._tests.setdefault(_key(edition, test.case), []).append(test)

    def outcome(self, edition: Edition, case: Case) -> Outcome | None:
        """Of its last test that came to a verdict."""
        tests = self._tests.get(_key(edition, case), [])
        return next((test.outcome for test in reversed(tests) if test.outcome), None)

    def report(self, title: str, edition: Edition, cases: Sequence[Case]) -> Report:
        results = [
            CaseResult(case.name, self.outcome(edition, case) or _UNTESTED, 0, title=case.title)
            for case in cases
        ]
        return Report(title, results, None, 0)


def _key(edition: Edition, case: Case) -> Hashable:
    return edition.meaning, case.name, tuple(case.plan)
