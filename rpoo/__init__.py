"""Test generation from object-oriented Petri nets.

The names in `__all__`, with the members that docs/reference/python.md lists, are the public API. Every
submodule is private. Names load on first use, so that importing the package takes no time.
"""

from importlib import import_module

TYPE_CHECKING = False  # While `typing` loaded, Ctrl-C would end the command with a traceback.

_HOMES = {
    "_support.errors": "InputError LimitError ModelError NoTestError RpooError",
    "api.conforming": "ConformsResult conforms",
    "api.exploring": "count explore reduce",
    "api.generating": "generate make_purpose",
    "api.judging": "JudgeResult judge",
    "api.models": "load_model parse_model",
    "api.mutating": "MutateResult mutate",
    "api.relating": "relate",
    "api.results": "Result",
    "api.running": "CaseResult RunResult replay run_online run_suite",
    "api.suites": "Suite load_suite select_suite update_suite",
    "api.verifying": "VerifyResult verify",
    "execution.adapters.base": "BaseAdapter",
    "execution.adapters.system": "Adapter System",
    "execution.results": "Exchange",
    "formats.networkx_graphs": "from_networkx to_networkx",
    "formats.snakes.from_model": "to_snakes",
    "formats.snakes.to_model": "from_snakes",
    "ioco.generation.test_graph": "TestGraph",
    "language.model": "Model",
    "messages.message": "Label Message Name",
    "messages.parser": "parse_message",
    "mutation.mutant": "Mutant",
    "purposes.purpose": "Purpose",
    "simulator.simulation": "Simulation",
    "statespace.lts": "Lts",
}

if TYPE_CHECKING:
    # isort: off
    from rpoo._support.errors import (
        InputError as InputError,
        LimitError as LimitError,
        ModelError as ModelError,
        NoTestError as NoTestError,
        RpooError as RpooError,
    )
    from rpoo.api.conforming import ConformsResult as ConformsResult, conforms as conforms
    from rpoo.api.exploring import count as count, explore as explore, reduce as reduce
    from rpoo.api.generating import generate as generate, make_purpose as make_purpose
    from rpoo.api.judging import JudgeResult as JudgeResult, judge as judge
    from rpoo.api.models import load_model as load_model, parse_model as parse_model
    from rpoo.api.mutating import MutateResult as MutateResult, mutate as mutate
    from rpoo.api.relating import relate as relate
    from rpoo.api.results import Result as Result
    from rpoo.api.running import (
        CaseResult as CaseResult,
        RunResult as RunResult,
        replay as replay,
        run_online as run_online,
        run_suite as run_suite,
    )
    from rpoo.api.suites import (
        Suite as Suite,
        load_suite as load_suite,
        select_suite as select_suite,
        update_suite as update_suite,
    )
    from rpoo.api.verifying import VerifyResult as VerifyResult, verify as verify
    from rpoo.execution.adapters.base import BaseAdapter as BaseAdapter
    from rpoo.execution.adapters.system import Adapter as Adapter, System as System
    from rpoo.execution.results import Exchange as Exchange
    from rpoo.formats.networkx_graphs import from_networkx as from_networkx, to_networkx as to_networkx
    from rpoo.formats.snakes.from_model import to_snakes as to_snakes
    from rpoo.formats.snakes.to_model import from_snakes as from_snakes
    from rpoo.ioco.generation.test_graph import TestGraph as TestGraph
    from rpoo.language.model import Model as Model
    from rpoo.messages.message import Label as Label, Message as Message, Name as Name
    from rpoo.messages.parser import parse_message as parse_message
    from rpoo.mutation.mutant import Mutant as Mutant
    from rpoo.purposes.purpose import Purpose as Purpose
    from rpoo.simulator.simulation import Simulation as Simulation
    from rpoo.statespace.lts import Lts as Lts
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    __all__ = sorted(name for names in _HOMES.values() for name in names.split())

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"rpoo.{module}"), name)
        raise AttributeError(f"module 'rpoo' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
