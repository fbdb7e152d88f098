"""The options that several public functions share, and the checks on every argument."""

from __future__ import annotations

import functools
import inspect
import math
import os
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, TypedDict, TypeVar, get_args

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo.suites.criteria.table import CriterionName

if TYPE_CHECKING:
    from rpoo.api.models import Constant

P = ParamSpec("P")
R = TypeVar("R")

# The commands offer these choices too, and `--help` must not wait for the modules that implement them.
View = Literal["events", "tester"]
Bisimulation = Literal["strong", "branching"]
Tool = Literal["cadp", "mcrl2"]
Strategy = Literal["shortest", "random", "dissimilar"]
Cover = Literal[CriterionName, "timers", "transfers", "mutants"]


class ModelOptions(TypedDict, total=False):
    """How a model is read. `values` gives constants as Python values, and `constants` as expressions."""

    values: Mapping[str, Constant]
    constants: Mapping[str, str]
    environment: Iterable[str]


class DirectionOptions(ModelOptions, total=False):
    """`io` tells which labels are inputs, and `silent` which outputs of a machine mean silence."""

    io: FilePath | None
    silent: Iterable[str]


class ReadingOptions(DirectionOptions, total=False):
    """For work that follows one trace at a time."""

    hide: FilePath | None
    rename: FilePath | None
    max_states: int | None


class TimeOptions(ReadingOptions, total=False):
    """For verdicts, if the model is timed. `latency` is in seconds."""

    latency: float | Decimal | None
    virtual_time: bool


class SearchOptions(ReadingOptions, total=False):
    """For work that searches a state space. `max_memory` is in gigabytes, and `tick` in seconds."""

    max_memory: float | None
    threads: int | None
    tick: float | Decimal | None


class ViewOptions(SearchOptions, total=False):
    atomic: bool


class LimitOptions(TypedDict, total=False):
    """Those of a search that do not change its result."""

    max_states: int | None
    max_memory: float | None
    threads: int | None


class _Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _whole(least: int) -> _Rule:
    return _Rule(f"a whole number, {least} or more", lambda n: isinstance(n, Integral) and int(n) >= least)


def _is_tick(seconds: object) -> bool:
    if isinstance(seconds, bool) or not isinstance(seconds, Real | Decimal):
        return False
    return math.isfinite(seconds) and float(seconds) > 0 and milliseconds_of(seconds).denominator == 1


def milliseconds_of(seconds: object) -> Fraction:
    """A float counts as the decimal that it prints as."""
    return 1000 * Fraction(str(seconds))


def _is_mapping(value: object, of: type) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(key, str) and isinstance(item, of) for key, item in value.items()
    )


def is_weight(value: float) -> bool:
    return 0 <= value <= sys.float_info.max


def is_percentage(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 100


def _are_weights(value: Any) -> bool:
    return _is_mapping(value, Real) and all(map(is_weight, value.values()))


def _are_names(value: object) -> bool:
    """An iterator is not looked into, since that would use it up."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return False
    return iter(value) is value or all(isinstance(each, str) for each in value)


# A parameter's name means the same in every function, so its rule is stated once.
_RULES = {
    name: rule
    for names, rule in {
        "path output io hide rename journal failures replay": _Rule("a path", _is_path),
        "text name proper_end scheduler": _Rule("a string", lambda text: isinstance(text, str)),
        "environment properties only silent": _Rule("a list of strings", _are_names),
        "trace": _Rule("a path or a list of steps", lambda log: isinstance(log, os.PathLike | Iterable)),
        "recordings": _Rule("a list of logs", lambda logs: isinstance(logs, list | tuple)),
        "values": _Rule("a dict from names to values", lambda given: _is_mapping(given, object)),
        "constants": _Rule(
            "a dict from names to expressions as text (`values` takes Python values)",
            lambda given: _is_mapping(given, str),
        ),
        "reduce": _Rule("True, False or None", lambda choice: isinstance(choice, bool)),
        "for_tool": _Rule("`cadp` or `mcrl2`", lambda tool: tool in get_args(Tool)),
        "seed": _Rule("a whole number", lambda n: isinstance(n, int)),
        "retries threads extra_states": _whole(0),
        "steps jobs cases observe budget max_steps sample seeds max_failures sources follow_ups": _whole(1),
        "weights": _Rule("a dict from transitions to numbers, each 0 or more", _are_weights),
        "max_states max_memory": _Rule("a number above 0", lambda n: isinstance(n, Real) and float(n) > 0),
        "timeout seconds": _Rule(
            "a number of seconds above 0", lambda n: isinstance(n, Real) and 0 < float(n) < math.inf
        ),
        "latency": _Rule(
            "a number of seconds, 0 or more",
            lambda n: isinstance(n, Real | Decimal) and 0 <= float(n) < math.inf,
        ),
        "tick": _Rule("a number of seconds above 0, in whole milliseconds", _is_tick),
        "shrink_seconds": _Rule(
            "a number of seconds, 0 or more", lambda n: isinstance(n, Real) and not n < 0
        ),
        "min_coverage": _Rule("a percentage, from 0 to 100", is_percentage),
        "task_seconds": _Rule("a number of seconds", lambda n: isinstance(n, Real)),
    }.items()
    for name in names.split()
}


def checked(options: type | None = None) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Refuses a wrong argument before any work. `options` has the keys that `**options` takes.

    None is accepted for those keys, and wherever it is the default.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def check_and_call(*positional: P.args, **named: P.kwargs) -> R:
            given = dict(signature.bind(*positional, **named).arguments)
            shared = given.pop("options", {})
            if unknown := shared.keys() - (options.__annotations__ if options else {}).keys():
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
            for name, value in (given | shared).items():
                if value is None and (name in shared or signature.parameters[name].default is None):
                    continue
                if (rule := _RULES.get(name)) and not rule.holds(value):
                    raise wrong(name, rule.wanted, value)
            return function(*positional, **named)

        return check_and_call

    return decorate


def wrong(name: str, wanted: str, value: object) -> InputError:
    return InputError(f"`{name}` must be {wanted}, not {reprlib.repr(value)}")


def path_of(name: str, value: object, others: str) -> FilePath:
    """For an argument that is a path if it is none of the `others`."""
    if not isinstance(value, str | os.PathLike):
        raise wrong(name, f"{others} or a path", value)
    return value
