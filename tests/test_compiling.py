"""`rpoo compile` leaves no kernel out, and until then each does in plain Python just what its code would."""

import ast
import importlib
import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import rpoo
from rpoo import compiling
from rpoo._native import plain
from rpoo._native.compiled import Compiled, _flatten
from rpoo._native.plain_arrays import Ledger
from tests.paths import MODELS
from tests.random_models import random_dialogue, random_model
from tests.timed.models import timed_model

pytestmark = pytest.mark.slow

PACKAGE = Path(rpoo.__file__).parent


def kernels_that_python_calls():
    """Those that are named anywhere but in another kernel."""
    found = set()
    for file in PACKAGE.rglob("*.py"):
        if file.stem.startswith("__"):
            continue
        names = vars(
            importlib.import_module(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts))
        )
        if not any(isinstance(value, Compiled | type(rpoo)) for value in names.values()):
            continue
        for statement in ast.parse(file.read_bytes()).body:
            if isinstance(names.get(getattr(statement, "name", None)), Compiled):
                continue
            for node in ast.walk(statement):
                value = names.get(node.id) if isinstance(node, ast.Name) else None
                if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                    module = names.get(node.value.id)
                    value = vars(module).get(node.attr) if isinstance(module, type(rpoo)) else None
                if isinstance(value, Compiled):
                    found.add(name_of(value))
    return found


def name_of(kernel):
    return f"{kernel._function.__module__}.{kernel._function.__name__}"


def call_both_ways(patch):
    """Each call runs plainly, is undone, and runs as machine code. Gives the kernels and their types."""
    met, compiled_call = set(), Compiled.__call__

    def both(kernel, *arguments):
        kinds, leaves = [], []
        _flatten(arguments, kinds, leaves)
        met.add((name_of(kernel), *kinds))

        def contents():  # The rest is room that these small jobs leave almost untouched.
            return [leaf[:4096].tobytes() for leaf in leaves if isinstance(leaf, np.ndarray)]

        before, ledger = contents(), Ledger(10**8)
        with np.errstate(over="ignore"):
            result = kernel.plainly(*plain.plain_value(arguments, ledger))
        after = contents()
        ledger.undo()
        assert contents() == before, name_of(kernel)
        assert compiled_call(kernel, *arguments) == result, name_of(kernel)
        assert contents() == after, name_of(kernel)
        return result

    patch.setattr(Compiled, "__call__", both)
    return met


@pytest.fixture(scope="module")
def compiled_calls(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        met = call_both_ways(patch)
        compiling.call_every_kernel(tmp_path_factory.mktemp("jobs"))
    return met


def test_no_kernel_is_left_out(compiled_calls):
    """A new kernel needs a job in `call_every_kernel`."""
    assert {name for name, *_ in compiled_calls} == kernels_that_python_calls()


def test_random_jobs_are_the_same_both_ways_and_need_no_other_code(compiled_calls, monkeypatch, write):
    met, rng, finished = call_both_ways(monkeypatch), random.Random(0), 0
    for make in (random_model, random_dialogue, timed_model) * 4:
        model = write("random.rpoo", make(rng.randrange(10**6)))
        space = model.with_suffix(".aut")
        with suppress(rpoo.RpooError):
            rpoo.explore(model, output=space, max_states=100)
            rpoo.reduce(space, by="branching")
            rpoo.verify(model)
            rpoo.conforms(model, model)
            rpoo.select_suite(model)
            finished += 1
    assert finished >= 4
    assert met <= compiled_calls


def test_small_jobs_do_not_wait_for_the_compiler(cli, tmp_path):
    model, graph, suite = MODELS / "vending.rpoo", tmp_path / "graph.aut", tmp_path / "suite.json"
    purpose = tmp_path / "refund.purpose"
    purpose.write_text("refund()")
    commands = [
        ["generate", model, purpose, "-o", graph],
        ["suite", model, "-o", suite],
        ["explore", model],
        ["verify", model],
        ["conforms", model, model],
        ["reduce", graph, "--by", "strong"],
    ]
    lines = [list(map(str, command)) for command in commands]
    script = (
        f"import sys, rpoo.cli.main as m\nfor line in {lines}: m.main(line)\nsys.exit('numba' in sys.modules)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "RPOO_COMPILE": ""}
    first = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    written = graph.read_bytes(), suite.read_bytes()
    assert first.stdout.decode() == "".join(cli(*command).out for command in commands)
    assert written == (graph.read_bytes(), suite.read_bytes())


def test_the_command_names_the_folder(cli):
    status, out, err = cli("compile")
    assert (status, err) == (0, "")
    assert any(Path(out.removeprefix("The engine is compiled, in ").strip()).glob("*-search_*.code"))


def test_a_folder_that_cannot_be_written_is_refused(cli, monkeypatch, write):
    monkeypatch.setattr(compiling, "cache_folder", lambda: write("file", "") / "cache")
    status, _, err = cli("compile")
    assert status == 2
    assert "cache: error: cannot write to this folder" in err
