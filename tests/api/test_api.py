import inspect
import re
import subprocess
import sys
from collections.abc import Callable
from types import UnionType
from typing import get_args, get_type_hints

import pytest

import rpoo
from tests.api.machines import PROGRAM
from tests.ioco.graphs import difference, parsed
from tests.paths import GRAPHS, MODELS, ROOT


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs" / "reference" / "python.md").read_text()
    for name in rpoo.__all__:
        assert isinstance(getattr(rpoo, name), Callable | UnionType)
        assert re.search(rf"^\| `{name}\b", page, re.MULTILINE), name
    with pytest.raises(AttributeError):
        rpoo.nothing  # noqa: B018


def test_type_checkers_see_every_public_name():
    source = (ROOT / "rpoo" / "__init__.py").read_text()
    assert sorted(re.findall(r"\b(\w+) as \1\b", source)) == rpoo.__all__


def test_side_files_and_paths(tmp_path):
    graph = rpoo.generate(
        GRAPHS / "jard-jeron.aut", GRAPHS / "jard-jeron.purpose.aut", hide=GRAPHS / "jard-jeron.hide"
    )
    graph.write(tmp_path / "graph.aut")
    assert difference(parsed(tmp_path / "graph.aut"), parsed(GRAPHS / "jard-jeron.expected.aut")) is None


def test_explore_writes_what_the_command_writes(cli, tmp_path):
    cli("explore", MODELS / "bank.rpoo", "--view", "tester", "--atomic", "-o", tmp_path / "command.aut")
    lts = rpoo.explore(MODELS / "bank.rpoo", view="tester", atomic=True, output=tmp_path / "function.aut")
    assert rpoo.count(tmp_path / "command.aut", io=None).transitions == lts.transitions
    for suffix in ("aut", "io"):
        assert (tmp_path / f"function.{suffix}").read_bytes() == (tmp_path / f"command.{suffix}").read_bytes()


def test_errors():
    model = rpoo.load_model(MODELS / "vending.rpoo")
    with pytest.raises(rpoo.LimitError):
        rpoo.count(model, max_states=3)
    with pytest.raises(rpoo.NoTestError):
        rpoo.generate(model, GRAPHS / "vending-unreachable.purpose.aut")
    with pytest.raises(rpoo.InputError, match="tester"):
        rpoo.explore(model, view="testers")
    with pytest.raises(TypeError, match="atomik"):
        rpoo.explore(model, atomik=True)


def test_a_net_is_not_read_as_a_model(write):
    with pytest.raises(rpoo.InputError, match="this is a plain net"):
        rpoo.load_model(write("net.pnml", "<pnml/>"))


def test_the_page_gives_each_functions_own_parameters():
    page = (ROOT / "docs" / "reference" / "python.md").read_text()
    search = [
        "values",
        "constants",
        "environment",
        "io",
        "hide",
        "rename",
        "silent",
        "max_states",
        "max_memory",
        "threads",
        "tick",
    ]
    groups = {
        "**search": search,
        "**reading": search[:-3],
        "**campaign": ["jobs", "scheduler", "journal", "task_seconds"],
    }
    for name in filter(str.islower, rpoo.__all__):
        written = re.search(rf"^\| `{name}\((.*?)\)`", page, re.MULTILINE)[1].split(", ")
        documented = {each for word in written for each in groups.get(word, [word])} - {"*"}
        function = getattr(rpoo, name)
        taken = set(inspect.signature(function).parameters)
        if "options" in taken:
            [options] = get_args(get_type_hints(function)["options"])
            taken = taken - {"options"} | options.__annotations__.keys()
        assert documented == taken, name


@pytest.mark.slow
def test_pytest_collects_nothing_that_is_imported_and_the_fixture_takes_a_system(write, suite):
    assert [name for name in rpoo.__all__ if name.lower().startswith("test")] == ["TestGraph"]
    suite.save("suite.json")
    write(
        "test_mine.py",
        f"""
import pytest
from rpoo import *

@pytest.fixture
def rpoo_system():
    return System(command={PROGRAM})

@pytest.mark.rpoo_suite("suite.json")
def test_case(rpoo_case):
    rpoo_case.run()
""",
    )
    command = [sys.executable, "-m", "pytest", "-q", "-W", "error::pytest.PytestCollectionWarning"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines()[-1].startswith(f"{len(suite.cases)} passed in"), done.stdout
