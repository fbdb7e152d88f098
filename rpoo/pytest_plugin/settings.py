"""The system under test and how to treat it, from the options and the fixture `rpoo_system`."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Any

import pytest

from rpoo._support.errors import InputError
from rpoo._support.wording import did_you_mean
from rpoo.execution import defaults
from rpoo.execution.adapters.options import read_options
from rpoo.execution.adapters.system import System, system_of

_SYSTEMS = ("sut", "tcp", "adapter")
_TIME = ("latency", "virtual_time")
_DEFAULTS = dict.fromkeys(_SYSTEMS) | {
    "json_lines": False,
    "options": None,
    "separate_sockets": False,
    "model_names": False,
    "timeout": defaults.TIMEOUT,
    "retries": defaults.RETRIES,
    "latency": None,
    "virtual_time": False,
}


def settings_of(config: pytest.Config, system: Any) -> dict[str, Any]:
    """The options come before the fixture."""
    if not isinstance(system, dict):
        system = {"sut" if key == "command" else key: value for key, value in vars(system_of(system)).items()}
    for key in map(str, system):
        if key not in _DEFAULTS:
            raise InputError(f"`rpoo_system` has the unknown key `{key}`{did_you_mean(key, _DEFAULTS)}")
    given = ((key, config.getoption(f"rpoo_{key}", None)) for key in _DEFAULTS)
    options = {key: value for key, value in given if value is not None}
    if options.keys() & _SYSTEMS:
        system = {
            key: value
            for key, value in system.items()
            if key not in (*_SYSTEMS, "json_lines", "options", "separate_sockets")
        }
    if options.keys() & _TIME:
        system = {key: value for key, value in system.items() if key not in _TIME}
    settings: dict[str, Any] = _DEFAULTS | system | options
    added = read_options(config.getoption("rpoo_adapter_option"), "--rpoo-adapter-option")
    settings["options"] = {**(System(options=settings["options"]).options or {}), **(added or {})}
    if sum(settings[key] is not None for key in _SYSTEMS) != 1:
        raise InputError(
            "name one system: with --rpoo-sut, --rpoo-tcp or --rpoo-adapter, or in a fixture `rpoo_system`, "
            "which may be in a conftest.py of this file's folder or of one above it"
        )
    if not (isinstance(settings["timeout"], int | float) and 0 < settings["timeout"] < math.inf):
        raise InputError("the timeout must be a number of seconds above 0")
    latency = settings["latency"]
    if not (
        latency is None or (isinstance(latency, int | float | Decimal) and 0 <= float(latency) < math.inf)
    ):
        raise InputError("the latency must be a number of seconds, 0 or more")
    if not (isinstance(settings["retries"], int) and settings["retries"] >= 0):
        raise InputError("the number of retries must be 0 or more")
    return settings


def system_in(settings: dict[str, Any]) -> System:
    keys = ("tcp", "adapter", "json_lines", "options", "separate_sockets", "model_names")
    return System(command=settings["sut"], **{key: settings[key] for key in keys})
