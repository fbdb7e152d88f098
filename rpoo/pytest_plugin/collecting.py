"""The files that the command line and the settings name, as test modules."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Generator
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from rpoo.pytest_plugin import SETTINGS

if TYPE_CHECKING:
    from rpoo.pytest_plugin.items import RunnableCase

_SUITE_SIGN = re.compile(rb'"format"\s*:\s*"rpoo-suite"')
_SUFFIXES = {
    "rpoo_suites": (".json",),
    "rpoo_online": (".rpoo", ".pnml", ".aut", ".dot", ".gv"),
    "rpoo_traces": (".trace",),
    "rpoo_relations": (".rpoo", ".json"),
    "rpoo_models": (".rpoo",),
}


class Files:
    """A plugin that is registered only in a project that may name such a file."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        # From the arguments themselves, since pytest 9 drops one that lies beneath another.
        given = map(self._path_of, config.args)
        self._named = {path: setting for path in given if (setting := self._setting_for(path))}
        self._added: set[Path] = set()
        self._passed_through: set[Path] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """Models and traces seldom lie among the `testpaths`, and must not be left out in silence."""
        config = self._config
        settings = [name for name in SETTINGS if name != "rpoo_suites" and config.getini(name)]
        if settings and config.args_source == config.ArgsSource.TESTPATHS:
            walked = list(map(self._path_of, config.args))
            self._added = {
                path
                for path in self._in_project
                if any(self._matches(path, name) for name in settings)
                and not any(map(path.is_relative_to, walked))
            }
            config.args = [*config.args, *sorted(map(str, self._added))]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Generator[None, Any, None]:
        """A named file is found even in a folder that pytest would not walk. Nothing else there is."""
        is_ignored = yield
        if self._named and (is_ignored.get_result() or collection_path.parent in self._passed_through):
            self._passed_through.add(collection_path)
            is_ignored.force_result(not any(path.is_relative_to(collection_path) for path in self._named))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
        settings = {name for name in SETTINGS if self._matches(file_path, name)}
        is_given = parent.session.isinitpath(file_path) and file_path not in self._added
        if (file_path in self._named or is_given) and (setting := self._setting_for(file_path)):
            settings.add(setting)
        if not settings:
            return None
        # As an ordinary test of an ordinary module, an item gets fixtures, with their parameters too.
        module = ModuleType(file_path.stem)
        module.__file__ = str(file_path)
        for setting in sorted(settings):
            name, test = self._test(setting, file_path)
            vars(test)["__test__"] = True  # whatever `python_functions` says
            vars(module)[name] = test
        # Outside the root folder, pytest would give all the files that were named the same empty id.
        is_inside = file_path.is_relative_to(self._config.rootpath)
        outside: Any = {} if is_inside else {"nodeid": file_path.as_posix()}
        collector = pytest.Module.from_parent(parent, path=file_path, **outside)
        collector.obj = module
        return collector

    def _test(self, setting: str, path: Path) -> tuple[str, Callable[..., None]]:
        def verify(request: pytest.FixtureRequest) -> None:
            from rpoo.pytest_plugin.models import check_and_verify

            check_and_verify(request.node, path)

        def run(rpoo_case: RunnableCase) -> None:
            rpoo_case.run()

        match setting:
            case "rpoo_suites":
                return "test_case", pytest.mark.rpoo_suite(path)(run)
            case "rpoo_online":
                return "test_model", pytest.mark.rpoo_online(path)(run)
            case "rpoo_relations":
                return "test_relation", pytest.mark.rpoo_relations(path)(run)
            case "rpoo_traces":
                return "test_replay", pytest.mark.rpoo_replay(self._model_of(path), path)(run)
        return "test_verify", verify

    def _model_of(self, trace: Path) -> Path:
        """Of the files with the name that the trace gives, the one whose folder is nearest to it."""
        from rpoo.execution.logs.heading import title_in

        if given := self._config.getoption("rpoo_model"):
            return self._path_of(given)
        advice = "name it with --rpoo-model=FILE, or in the mark `rpoo_replay`"
        if (name := title_in(trace)) is None:
            raise pytest.Collector.CollectError(f"{trace}: its first line names no model; {advice}")
        found = [path for path in self._in_project if path.name == name]
        for folder in trace.parents:
            match [path for path in found if path.is_relative_to(folder)]:
                case [path]:
                    return path
                case [_, *_] if (folder / name) in found:
                    return folder / name
                case [one, other, *_]:
                    raise pytest.Collector.CollectError(
                        f"{trace}: its model may be {one} or {other}; {advice}"
                    )
        raise pytest.Collector.CollectError(f"{trace}: its model {name!a} is not in this project; {advice}")

    @cached_property
    def _in_project(self) -> list[Path]:
        """The files beneath the root folder, but for the folders that pytest would not walk."""
        found: list[Path] = []
        skipped = [each for each in self._config.getini("norecursedirs") if Path(each).parts]
        for folder, folders, files in os.walk(self._config.rootpath):
            is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
            if is_environment and folder != str(self._config.rootpath):
                folders.clear()
                continue
            folders[:] = sorted(
                name for name in folders if not any(Path(folder, name).match(each) for each in skipped)
            )
            found += (Path(folder, name) for name in sorted(files))
        return found

    def _path_of(self, argument: str | os.PathLike[str]) -> Path:
        text = os.fspath(argument).partition("::")[0]
        return Path(os.path.normpath(self._config.invocation_params.dir / text))

    def _matches(self, path: Path, setting: str) -> bool:
        if path.suffix.lower() not in _SUFFIXES[setting]:
            return False
        root = Path(escape(str(self._config.rootpath)))
        return any(fnmatchcase(str(path), str(root / each)) for each in self._config.getini(setting))

    def _setting_for(self, path: Path) -> str | None:
        """What a file on the command line is. It may be meant for another plugin."""
        match path.suffix.lower() if path.is_file() else None:
            case ".rpoo":
                return "rpoo_models"
            case ".trace":
                from rpoo.execution.logs.heading import title_in

                return "rpoo_traces" if self._config.getoption("rpoo_model") or title_in(path) else None
            case ".json":
                from rpoo.suites.file.storing import MAX_SUITE_BYTES

                with path.open("rb") as file:
                    return "rpoo_suites" if _SUITE_SIGN.search(file.read(MAX_SUITE_BYTES)) else None
        return None
