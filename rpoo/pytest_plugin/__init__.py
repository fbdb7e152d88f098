"""Runs each case of a suite as a pytest item.

Every pytest run loads this module, so it imports the rest of rpoo only when it meets a suite. Exported
files rely on the mark `rpoo_suite(text=...)` and on `rpoo_case.run()`, which must never change.
"""

from __future__ import annotations

import os
import re
from collections.abc import Generator
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rpoo.pytest_plugin.items import RunnableCase

_SUITE_SIGN = re.compile(rb'"format"\s*:\s*"rpoo-suite"')
_NAMED = pytest.StashKey[set[Path]]()
_PASSED_THROUGH = pytest.StashKey[set[Path]]()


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
    parser.addini("rpoo_suites", "Patterns of the suites to collect, from the root folder.", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "rpoo_suite(path=None, *, text=None): run this test once for each case, as `rpoo_case`."
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> Generator[None, Any, None]:
    """A named suite is found even in a folder that pytest would not walk. Nothing else there is."""
    is_ignored = yield
    if named := _named_suites(config):
        passed_through = config.stash.setdefault(_PASSED_THROUGH, set())
        if is_ignored.get_result() or collection_path.parent in passed_through:
            passed_through.add(collection_path)
            is_ignored.force_result(not any(path.is_relative_to(collection_path) for path in named))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    if file_path.suffix.lower() != ".json" or not _is_wanted(file_path, parent):
        return None

    # As an ordinary test of an ordinary module, a case gets fixtures, with their parameters too.
    @pytest.mark.rpoo_suite(file_path)
    def test_case(rpoo_case: RunnableCase) -> None:
        rpoo_case.run()

    vars(test_case)["__test__"] = True  # whatever `python_functions` says
    module = ModuleType(file_path.stem)
    vars(module).update(__file__=str(file_path), test_case=test_case)
    # Outside the root folder, pytest would give all the files that were named the same empty id.
    outside: Any = (
        {} if file_path.is_relative_to(parent.config.rootpath) else {"nodeid": file_path.as_posix()}
    )
    collector = pytest.Module.from_parent(parent, path=file_path, **outside)
    collector.obj = module
    return collector


def _is_wanted(path: Path, parent: pytest.Collector) -> bool:
    root = Path(escape(str(parent.config.rootpath)))
    if any(fnmatchcase(str(path), str(root / each)) for each in parent.config.getini("rpoo_suites")):
        return True
    return path in _named_suites(parent.config) or (parent.session.isinitpath(path) and _is_suite(path))


def _named_suites(config: pytest.Config) -> set[Path]:
    """From the arguments themselves, since pytest 9 drops one that lies beneath another."""
    if _NAMED not in config.stash:
        texts = (os.fspath(each).partition("::")[0] for each in config.args)
        paths = (Path(os.path.normpath(config.invocation_params.dir / text)) for text in texts)
        config.stash[_NAMED] = {path for path in paths if path.suffix.lower() == ".json" and _is_suite(path)}
    return config.stash[_NAMED]


def _is_suite(path: Path) -> bool:
    if not path.is_file():
        return False
    # A file on the command line may be meant for another plugin.
    from rpoo.suites.file.storing import MAX_SUITE_BYTES

    with path.open("rb") as file:
        return bool(_SUITE_SIGN.search(file.read(MAX_SUITE_BYTES)))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if mark := metafunc.definition.get_closest_marker("rpoo_suite"):
        from rpoo.pytest_plugin.marks import parametrize

        parametrize(metafunc, mark)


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


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """With `-v`, a case shows its title. Its id stays the same, so that `case-N` selects it."""
    if report.when == "call" and report.passed and not hasattr(report, "wasxfail"):
        for key, title in getattr(report, "user_properties", ()):
            if key == "rpoo title":
                return "passed", ".", f"PASSED ({title})"
    return None


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = [
        report
        for outcome in terminalreporter.stats.values()
        for report in outcome
        if isinstance(report, pytest.TestReport) and report.when == "call"
        if any(str(key).startswith("rpoo requirement ") for key, _ in report.user_properties)
    ]
    if reports:
        from rpoo.pytest_plugin.requirements import summarise_requirements

        summarise_requirements(terminalreporter, reports)


@pytest.fixture
def rpoo_system() -> object:
    """Override this with the system under test: a command, an adapter, a `System`, or a dict of options."""
    return None


@pytest.fixture
def rpoo_case(request: pytest.FixtureRequest, rpoo_system: object) -> RunnableCase:
    """One case, in a test marked `rpoo_suite`. Unless it passes, `run()` fails or skips the test."""
    from rpoo.pytest_plugin.marks import runnable_case

    return runnable_case(request, rpoo_system)
