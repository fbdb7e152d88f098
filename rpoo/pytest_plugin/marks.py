"""From a test's mark to its items, and from each item to its `rpoo_case`."""

from __future__ import annotations

import pytest

from rpoo._support.errors import InputError, RpooError
from rpoo._support.wording import printable
from rpoo.pytest_plugin.cases import suite_parameters
from rpoo.pytest_plugin.items import Maker, RunnableCase
from rpoo.pytest_plugin.online import online_parameters, replay_parameters
from rpoo.pytest_plugin.relations import relation_parameters
from rpoo.pytest_plugin.settings import settings_of

_PARAMETERS = {
    "rpoo_suite": suite_parameters,
    "rpoo_online": online_parameters,
    "rpoo_replay": replay_parameters,
    "rpoo_relations": relation_parameters,
}


def parametrize(metafunc: pytest.Metafunc, marks: list[pytest.Mark]) -> None:
    try:
        if "rpoo_case" not in metafunc.fixturenames:
            raise InputError(
                f"`{metafunc.definition.name}` has the mark `{marks[0].name}`, so it must take `rpoo_case`"
            )
        found = [each for mark in marks for each in _PARAMETERS[mark.name](metafunc, mark)]
    except RpooError as error:
        raise pytest.Collector.CollectError(str(error)) from None
    items = [pytest.param(make, id=printable(name)) for name, make in found]
    metafunc.parametrize("rpoo_case", items, indirect=True)


def runnable_case(request: pytest.FixtureRequest, system: object) -> RunnableCase:
    try:
        if not hasattr(request, "param"):
            raise InputError(
                "a test that uses `rpoo_case` needs the mark `rpoo_suite`, `rpoo_online` or `rpoo_replay`"
            )
        make: Maker = request.param
        return make(request.node, settings_of(request.config, system))
    except RpooError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
