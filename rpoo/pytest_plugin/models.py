"""A model as an item, which checks and verifies it."""

from __future__ import annotations

from pathlib import Path

import pytest

import rpoo
from rpoo.pytest_plugin.items import showing_warnings

MAX_STATES = 1_000_000
"""Far below the command's limit, so that an unbounded model does not hold up a session."""


def check_and_verify(item: pytest.Item, path: Path) -> None:
    limit = item.config.getoption("rpoo_max_states")
    try:
        with showing_warnings(item):
            result = rpoo.verify(path, max_states=MAX_STATES if limit is None else limit)
    except rpoo.RpooError as error:
        raise pytest.fail.Exception(_with_own_option(error), pytrace=False) from None
    if not result:
        pytest.fail(_with_own_option(result), pytrace=False)


def _with_own_option(told: object) -> str:
    return str(told).replace("--max-states", "--rpoo-max-states")
