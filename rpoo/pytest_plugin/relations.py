"""Each relation of a model or a suite as an item."""

from __future__ import annotations

from functools import partial

import pytest

import rpoo
from rpoo._support.errors import InputError
from rpoo.api.relating import relation_names
from rpoo.api.running import report_in
from rpoo.execution.reports.text import findings_text
from rpoo.pytest_plugin.items import Maker
from rpoo.pytest_plugin.online import ByTheApi, doubt_in, from_folder, keywords_of


def relation_parameters(metafunc: pytest.Metafunc, mark: pytest.Mark) -> list[tuple[str, Maker]]:
    if len(mark.args) != 1:
        raise InputError("the mark `rpoo_relations` takes a model or a suite, and keywords of `rpoo.relate`")
    folder = metafunc.definition.path.parent
    model, keywords = from_folder(folder, mark.args[0]), keywords_of(folder, mark, rpoo.relate)
    if isinstance(recordings := keywords.get("recordings"), list | tuple):
        keywords["recordings"] = [from_folder(folder, each) for each in recordings]
    return [
        (name, partial(RelationTest, model=model, keywords=keywords | {"only": [name]}))
        for name in relation_names(model, keywords)
    ]


class RelationTest(ByTheApi):
    def _run(self) -> tuple[str | None, str | None]:
        seed = self._config.getoption("rpoo_seed")
        keywords = self._keywords if seed is None else self._keywords | {"seed": seed}
        shrinking = max(0, self._shrinking_left)
        result = rpoo.relate(
            self._model, self._system, shrink_seconds=shrinking, failures=self._failures, **keywords
        )
        if not result.failures:
            return None, doubt_in(result)
        report = report_in(result)
        seconds = max(0, report.seconds - sum(case.seconds for case in report.cases))
        return findings_text(report) + self._after_shrinking(seconds, is_interrupted=False), None
