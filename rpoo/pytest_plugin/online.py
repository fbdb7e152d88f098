"""An on-line test as an item, and each saved trace as one."""

from __future__ import annotations

import inspect
import os
import shlex
from collections.abc import Callable, Mapping
from functools import partial
from glob import glob
from pathlib import Path
from typing import Any

import pytest

import rpoo
from rpoo._support.errors import InputError
from rpoo._support.wording import did_you_mean
from rpoo.api.options import TimeOptions
from rpoo.api.running import new_seed, report_in
from rpoo.api.suites import open_current
from rpoo.execution.logs.heading import relation_in
from rpoo.execution.reports.text import findings_text
from rpoo.pytest_plugin import RECORD
from rpoo.pytest_plugin.items import Maker, RunnableCase
from rpoo.pytest_plugin.requirements import record_requirements
from rpoo.pytest_plugin.settings import system_in
from rpoo.pytest_plugin.summary import online_record

_PATHS = ("purpose", "io", "hide", "rename")
_NOT_IN_A_MARK = {"timeout", "retries", "latency", "virtual_time", "shrink_seconds", "failures"}
"""The fixture and the options give these."""


def online_parameters(metafunc: pytest.Metafunc, mark: pytest.Mark) -> list[tuple[str, Maker]]:
    if len(mark.args) != 1:
        raise InputError("the mark `rpoo_online` takes a model, and keywords of `rpoo.run_online`")
    folder = metafunc.definition.path.parent
    model, keywords = from_folder(folder, mark.args[0]), keywords_of(folder, mark, rpoo.run_online)
    return [("online", partial(OnlineTest, model=model, keywords=keywords))]


def replay_parameters(metafunc: pytest.Metafunc, mark: pytest.Mark) -> list[tuple[str, Maker]]:
    if len(mark.args) != 2 or not isinstance(mark.args[1], str | Path):
        raise InputError("the mark `rpoo_replay` takes a model, a pattern of traces, and keywords")
    folder, pattern = metafunc.definition.path.parent, mark.args[1]
    model, keywords = from_folder(folder, mark.args[0]), keywords_of(folder, mark, rpoo.replay)
    names = [pattern] if (folder / pattern).is_file() else glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207  # It takes absolute patterns too.
    if not (traces := sorted(folder / name for name in names if (folder / name).is_file())):
        raise InputError(f"the mark `rpoo_replay` finds no trace `{pattern}` in {folder}")
    return [(each.stem, partial(Replay, model=model, keywords=keywords | {"trace": each})) for each in traces]


def from_folder(folder: Path, given: Any) -> Any:
    """It may as well be a `Model` or a `Purpose`."""
    return folder / given if isinstance(given, str | Path) else given


def keywords_of(folder: Path, mark: pytest.Mark, function: Callable[..., object]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    known = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY} | set(
        TimeOptions.__annotations__
    )
    for name in mark.kwargs:
        if name in _NOT_IN_A_MARK:
            raise InputError(f"a mark takes no `{name}`; use --rpoo-{name.replace('_', '-')}")
        if name not in known:
            raise InputError(f"the mark `{mark.name}` has no keyword `{name}`{did_you_mean(name, known)}")
    return {
        name: from_folder(folder, value) if name in _PATHS else value for name, value in mark.kwargs.items()
    }


class ByTheApi(RunnableCase):
    def __init__(
        self, item: pytest.Function, settings: dict[str, Any], model: Any, keywords: Mapping[str, Any]
    ) -> None:
        super().__init__(item)
        self._model, self._system, self._retries = model, system_in(settings), settings["retries"]
        self._keywords = {name: settings[name] for name in ("timeout", "latency", "virtual_time")} | {
            **keywords,
            "ioco": keywords.get("ioco") or self._config.getoption("rpoo_ioco"),
        }


class OnlineTest(ByTheApi):
    def _run(self) -> tuple[str | None, str | None]:
        keywords = self._keywords | self._options()
        if keywords.get("seed") is None:
            keywords["seed"] = new_seed()
        given = self._options() | {"seed": keywords["seed"]}
        repeat = " ".join(f"--rpoo-{name}={value}" for name, value in given.items() if value is not None)
        print(f"rpoo: testing on line with {repeat}")  # Now, since the system may hang or crash the process.
        self._item.user_properties.append(("rpoo_seed", keywords["seed"]))
        shrinking = max(0, self._shrinking_left)
        try:
            result = rpoo.run_online(
                self._model, self._system, shrink_seconds=shrinking, failures=self._failures, **keywords
            )
        except KeyboardInterrupt as interrupt:
            if not (hasattr(interrupt, "result") and interrupt.result.failures):
                raise
            result = interrupt.result
        report = report_in(result)
        self._item.stash[RECORD] = online_record(self._item.nodeid, report, keywords["seed"])
        record_requirements(self._item, result.requirements)
        if not result.failures:
            return None, doubt_in(result)
        seconds = max(0, report.seconds - sum(case.seconds for case in report.cases))
        remark = self._after_shrinking(seconds, is_interrupted=bool(report.interrupt))
        file = os.path.relpath(self._item.path, self._config.invocation_params.dir)
        command = shlex.join(["pytest", f"{file}::{self._item.nodeid.partition('::')[2]}", *repeat.split()])
        return f"{findings_text(report)}{remark}\n  Repeat it with: {command}", None

    def _options(self) -> dict[str, Any]:
        """They come before the mark. Either limit replaces both of the mark's."""
        limits = {name: self._config.getoption(f"rpoo_{name}") for name in ("steps", "seconds")}
        given = limits if any(limit is not None for limit in limits.values()) else {}
        seed = self._config.getoption("rpoo_seed")
        return given if seed is None else given | {"seed": seed}


class Replay(ByTheApi):
    def _run(self) -> tuple[str | None, str | None]:
        model = self._model
        if isinstance(model, Path) and model.suffix.lower() == ".json":
            model = rpoo.load_suite(model)
            if self._config.getoption("rpoo_require_current"):
                open_current(model, require_current=True)
        keywords = dict(self._keywords)
        if relation_in(trace := keywords.pop("trace")):
            keywords.pop("uioco", None)
            result = rpoo.relate(model, self._system, replay=trace, **keywords)
        else:
            result = rpoo.replay(model, self._system, trace, retries=self._retries, **keywords)
        self._item.stash[RECORD] = {"test": self._item.nodeid}
        record_requirements(self._item, result.requirements)
        return findings_text(report_in(result)) if result.failures else None, doubt_in(result)


def doubt_in(result: rpoo.RunResult) -> str | None:
    return next((case.reason for case in result.cases if case.verdict == "INCONCLUSIVE"), None)
