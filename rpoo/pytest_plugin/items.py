"""What all kinds of item share: how a verdict becomes pytest's outcome, and what a failure may cost."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from rpoo._support.errors import RpooError
from rpoo._support.progress import held_back
from rpoo._support.wording import printable
from rpoo.execution import defaults
from rpoo.execution.reports.findings import WIDTH
from rpoo.execution.vacuity import NOTHING_TESTED

_SHRINKING_SPENT = pytest.StashKey[float]()
_WAS_RUN = pytest.StashKey[bool]()


class CannotRun(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """The system got no verdict, as when it cannot start. The plugin makes it an error, not a failure."""

    __module__ = "builtins"  # So that the short summary has room for the message.


class RunnableCase(ABC):
    """What the fixture `rpoo_case` gives. Only `run` is public."""

    def __init__(self, item: pytest.Function) -> None:
        self._item, self._config = item, item.config

    def run(self) -> None:
        __tracebackhide__ = True
        self._item.stash[_WAS_RUN] = True
        try:
            with showing_warnings(self._item):
                failure, doubt = self._run()
        except RpooError as error:
            raise CannotRun(str(error), pytrace=False) from None
        if failure is not None:
            pytest.fail(failure, pytrace=False)
        if doubt is not None:
            if doubt.startswith(NOTHING_TESTED):  # A skip would leave the session green for good.
                raise CannotRun(printable(doubt, WIDTH), pytrace=False)
            pytest.skip(f"INCONCLUSIVE: {printable(doubt, WIDTH)}")

    @abstractmethod
    def _run(self) -> tuple[str | None, str | None]:
        """The report of a FAIL, and the reason for an INCONCLUSIVE."""

    @property
    def _failures(self) -> Path:
        folder: str | Path = self._config.getoption("rpoo_failures") or defaults.FAILURES
        return self._config.invocation_params.dir / folder

    @property
    def _shrinking_budget(self) -> float:
        """Under xdist, each worker has its share."""
        budget = self._config.getoption("rpoo_shrink_seconds")
        workers = getattr(self._config, "workerinput", {}).get("workercount", 1)
        return float((defaults.SHRINK_SECONDS if budget is None else budget) / workers)

    @property
    def _shrinking_left(self) -> float:
        return self._shrinking_budget - self._config.stash.get(_SHRINKING_SPENT, 0)

    def _after_shrinking(self, seconds: float, *, is_interrupted: bool) -> str:
        """Books the time, and gives what to add to the failure's report."""
        was_used_up = self._shrinking_left <= 0 < self._shrinking_budget
        self._config.stash[_SHRINKING_SPENT] = self._config.stash.get(_SHRINKING_SPENT, 0) + seconds
        if is_interrupted:
            # pytest reports nothing of an item that raises it. This ends the session in the same way.
            self._item.session.shouldstop = "KeyboardInterrupt"
            return "\n  Shrinking was interrupted."
        return "\n  Not shrunk: earlier failures used up --rpoo-shrink-seconds." * was_used_up


Maker = Callable[[pytest.Function, dict[str, Any]], RunnableCase]
"""The parameter of `rpoo_case`. It takes the item and its settings."""


def warn_unless_run(item: pytest.Item) -> None:
    if _WAS_RUN not in item.stash:
        warn(item, f"{NOTHING_TESTED}: this test passed without calling `rpoo_case.run()`")


@contextmanager
def showing_warnings(item: pytest.Item) -> Iterator[None]:
    """The library logs its warnings, and pytest shows a log only after a failure."""
    with held_back() as held:
        try:
            yield
        finally:
            for record in held:
                warn(item, record.getMessage())


def warn(item: pytest.Item, text: str) -> None:
    """For the summary. It goes past the filters, where `error` would turn a PASS into a failure."""
    message = warnings.WarningMessage(pytest.PytestWarning(text), pytest.PytestWarning, str(item.path), 0)
    item.ihook.pytest_warning_recorded.call_historic(
        kwargs={"warning_message": message, "when": "runtest", "nodeid": item.nodeid, "location": None}
    )
