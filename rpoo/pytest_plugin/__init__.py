"""Runs suites, on-line tests, saved traces and models as pytest items.

Every pytest run loads this module, so it imports the rest of rpoo only when a project names an rpoo file.
Exported files rely on the mark `rpoo_suite(text=...)` and on `rpoo_case.run()`, which must never change.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rpoo.pytest_plugin.items import RunnableCase

MARKS = {
    "rpoo_suite": "(path=None, *, text=None): run this test once for each case, as `rpoo_case`.",
    "rpoo_online": "(model, **keywords): `rpoo_case` tests this model on line, as `rpoo.run_online` does.",
    "rpoo_replay": "(model, traces, **keywords): run this test once for each saved trace, as `rpoo_case`.",
    "rpoo_relations": "(model, **keywords): run this test once for each relation, as `rpoo_case`.",
}
SETTINGS = {
    "rpoo_suites": "the suites to run",
    "rpoo_online": "the models to test on line",
    "rpoo_traces": "the saved failures to replay",
    "rpoo_relations": "the models or suites whose relations to run",
    "rpoo_models": "the models to check and verify",
}
RECORD = pytest.StashKey[dict[str, Any]]()
"""What an item tells the summary. It goes with the item's report, so xdist must be able to send it."""

_SUFFIXES = (".json", ".trace", ".rpoo")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rpoo", "test cases from rpoo").addoption
    add("--rpoo-sut", metavar="COMMAND", help="A program that reads and writes one message a line.")
    add("--rpoo-tcp", metavar="HOST:PORT", help="A server that speaks the same lines.")
    add("--rpoo-adapter", metavar="FILE.py:CLASS", help="A Python class; `rpoo adapter` writes one.")
    add("--rpoo-adapter-option", action="append", metavar="NAME=VALUE", help="An argument for that class.")
    add("--rpoo-json-lines", action="store_true", default=None, help="The lines are JSON objects.")
    add(
        "--rpoo-separate-sockets",
        action="store_true",
        default=None,
        help="A socket for each connected object.",
    )
    add("--rpoo-model-names", action="store_true", default=None, help="Hide the system's names for objects.")
    add(
        "--rpoo-ioco",
        action="store_true",
        help="Fail a system that ignores an input which only some states take.",
    )
    add("--rpoo-timeout", type=float, metavar="SECONDS", help="Silence this long is LOCK.")
    add("--rpoo-latency", type=float, metavar="SECONDS", help="How late a message or a timer may be.")
    add("--rpoo-virtual-time", action="store_true", default=None, help="Time passes only by WAIT.")
    add("--rpoo-retries", type=int, metavar="N", help="Try an inconclusive case again, this often.")
    add("--rpoo-shrink-seconds", type=float, metavar="SECONDS", help="Time for shrinking all failures.")
    add("--rpoo-failures", metavar="FOLDER", help="Save failing traces here.")
    add("--rpoo-require-current", action="store_true", help="Refuse a suite whose model has changed.")
    add("--rpoo-seed", type=int, metavar="S", help="Repeat the on-line tests that had this seed.")
    add("--rpoo-steps", type=int, metavar="N", help="End each on-line test after this many steps.")
    add("--rpoo-seconds", type=float, metavar="S", help="End each on-line test after this long.")
    add("--rpoo-model", metavar="FILE", help="The model or suite that judges the .trace files.")
    add("--rpoo-max-states", type=int, metavar="N", help="Give up verifying a model that has more.")
    add("--rpoo-min-coverage", metavar="PERCENT", help="Fail if a suite or an on-line test reaches less.")
    number: Any = "float" if pytest.version_tuple >= (9,) else "string"  # Its own TOML table has types.
    parser.addini("rpoo_min_coverage", "The default for --rpoo-min-coverage.", type=number)
    for name, files in SETTINGS.items():
        parser.addini(name, f"Patterns of {files}, from the root folder.", type="args")


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}{meaning}")
    config.pluginmanager.register(_Records(config), "rpoo-records")
    if any(map(config.getini, SETTINGS)) or _may_name_a_file(config):
        from rpoo.pytest_plugin.collecting import Files

        config.pluginmanager.register(Files(config), "rpoo-files")


def _may_name_a_file(config: pytest.Config) -> bool:
    return any(os.fspath(each).partition("::")[0].lower().endswith(_SUFFIXES) for each in config.args)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marks := [mark for name in MARKS if (mark := metafunc.definition.get_closest_marker(name))]:
        from rpoo.pytest_plugin.marks import parametrize

        parametrize(metafunc, marks)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """To pytest, an error is what fails in the setup. A system starts later, as the test may prepare it."""
    made = yield
    if "rpoo_case" in getattr(item, "fixturenames", ()):
        from rpoo.pytest_plugin.items import CannotRun, warn_unless_run

        if call.excinfo and isinstance(call.excinfo.value, CannotRun):
            made.get_result().when = "setup"
        elif call.when == "call" and not call.excinfo:
            warn_unless_run(item)
        if call.when == "call" and RECORD in item.stash:
            made.get_result().rpoo = item.stash[RECORD]


class _Records:
    """Gathers them for the summary. Under xdist, the reports of all workers come to the controller."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._minimum = config, _required_coverage(config)
        self._reports: list[pytest.TestReport] = []
        self._lines: list[str] = []
        self._shortfalls: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "rpoo"):
            self._reports.append(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput") or self._config.getoption("collectonly"):
            return
        # A setting's minimum must not fail a run of the project's other tests.
        is_asked = bool(self._config.getoption("rpoo_min_coverage"))
        if self._reports or is_asked:
            from rpoo.pytest_plugin.summary import summary_of

            self._lines, self._shortfalls = summary_of(self._reports, self._minimum, must_measure=is_asked)
        if self._shortfalls and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._reports:
            from rpoo.pytest_plugin.requirements import summarise_requirements

            summarise_requirements(terminalreporter, self._reports)
        if self._lines or self._shortfalls:
            terminalreporter.section("rpoo coverage")
        for line in self._lines:
            terminalreporter.line(line)
        for line in self._shortfalls:
            terminalreporter.line(f"FAILED {line}", red=True, bold=True)


def _required_coverage(config: pytest.Config) -> float:
    with suppress(TypeError, ValueError):
        percent = float(config.getoption("rpoo_min_coverage") or config.getini("rpoo_min_coverage") or 0)
        if 0 <= percent <= 100:
            return percent
    raise pytest.UsageError("--rpoo-min-coverage and rpoo_min_coverage take a percentage, from 0 to 100")


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """With `-v`, a case shows its title. Its id stays the same, so that `case-N` selects it."""
    if report.when == "call" and report.passed and not hasattr(report, "wasxfail"):
        for key, title in getattr(report, "user_properties", ()):
            if key == "rpoo title":
                return "passed", ".", f"PASSED ({title})"
    return None


@pytest.fixture
def rpoo_system() -> object:
    """Override this with the system under test: a command, an adapter, a `System`, or a dict of options."""
    return None


@pytest.fixture
def rpoo_case(request: pytest.FixtureRequest, rpoo_system: object) -> RunnableCase:
    """One case, on-line test or trace, as the test's mark says. Unless it passes, `run()` fails or skips."""
    from rpoo.pytest_plugin.marks import runnable_case

    return runnable_case(request, rpoo_system)
