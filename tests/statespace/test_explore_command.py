import json
import os
import signal
import subprocess
import sys

import pytest

from rpoo.statespace import growth
from tests.ioco.graphs import difference, parsed
from tests.paths import GRAPHS, MODELS, SPACES
from tests.plain_search import edges_in, same_up_to_numbering

RPOO = [sys.executable, "-m", "rpoo"]

UNBOUNDED = {
    "place `heap` of c": "class C { place heap  place n: 0..2 = 0  "
    "transition t { take n(x)  put heap, n((x + 1) % 3) } }  system { c = C() }",
    "place `n` of c": "class C { place n: int = 0  transition t { take n(x)  put n(x + 1) } }  "
    "system { c = C() }",
    "place `log` of c": "class C { place log: [int] = []  "
    "transition t { take log(xs)  put log(xs + [1]) } }  system { c = C() }",
    "mailbox of d for `m`": "class C(d: D) { transition t { choose x in 1..2  do d.m(x) } }  "
    "class D { transition t { do _?m(_) } }  system { c = C(d)  d = D() }",
    "class D": "class C { transition t { do d = new D() } }  class D { }  system { c = C() }",
}


def test_counts(cli):
    assert cli("explore", MODELS / "ring.rpoo") == (0, "372 states, 1,127 transitions, 1 deadlock\n", "")
    counts = json.loads(cli("explore", MODELS / "philosophers.rpoo", "-D", "N=5", "--json").out)
    assert counts == {"states": 243, "transitions": 945, "deadlocks": 2}


def test_writes_to_a_path_with_accents_and_spaces(cli, tmp_path):
    output = tmp_path / "espaço de estados.aut"
    assert cli("explore", MODELS / "bank.rpoo", "-o", output).status == 0
    assert output.read_text().startswith("des (0, 66, 45)\n")
    assert same_up_to_numbering(edges_in(output), edges_in(SPACES / "bank.aut"))
    assert cli("explore", output).out.startswith("45 states, 66 transitions")


def test_the_testers_view_is_a_specification_that_gives_the_same_graph(cli, tmp_path):
    view, purpose = tmp_path / "view.aut", GRAPHS / "vending-refund.purpose.aut"
    assert cli("explore", MODELS / "vending.rpoo", "--view", "tester", "-o", view).status == 0
    assert {"i", "user:machine.coin()", "machine:user.refund()"} < {label for _, label, _ in edges_in(view)}
    graph = tmp_path / "graph.aut"
    assert cli("generate", view, purpose, "--io", tmp_path / "view.io", "-o", graph).status == 0
    assert difference(parsed(graph), parsed(GRAPHS / "vending-refund.expected.aut")) is None


@pytest.mark.parametrize("culprit", UNBOUNDED)
def test_the_state_limit_names_what_grows(culprit, cli, write):
    output = write("old.aut", "old")
    result = cli("explore", write("m.rpoo", UNBOUNDED[culprit]), "--max-states", 200, "-o", output)
    assert (result.status, result.out, output.read_text()) == (3, "", "old")
    assert "limit of 200 states" in result.err
    assert culprit in result.err.split("Still growing:\n")[1].splitlines()[0]


@pytest.mark.parametrize("culprit", UNBOUNDED)
def test_default_limits_stop_an_unbounded_model(culprit, cli, write, monkeypatch):
    for limit, value in {"CONTENTS": 5000, "VALUES": 1000, "VALUE_TEXT": 10_000, "CREATED": 50}.items():
        monkeypatch.setattr(growth, f"MAX_{limit}", value)
    result = cli("explore", write("m.rpoo", UNBOUNDED[culprit]))
    assert result.status == 3
    assert "default limit" in result.err
    assert culprit in result.err


def test_max_states_lifts_the_limits_on_growth(cli, monkeypatch):
    monkeypatch.setattr(growth, "MAX_VALUES", 2)
    assert cli("explore", MODELS / "counters.rpoo").status == 3
    assert cli("explore", MODELS / "counters.rpoo", "--max-states", 768).status == 0
    assert cli("explore", MODELS / "counters.rpoo", "--max-states", 767).status == 3


def test_a_number_that_outgrows_its_limit(cli, write):
    text = "class C { place n: int = 2  transition t { take n(x)  put n(x * x) } }  system { c = C() }"
    result = cli("explore", write("m.rpoo", text))
    assert result.status == 3
    assert "m.rpoo:1:" in result.err
    assert "place `n` of c" in result.err


@pytest.mark.slow
def test_the_memory_limit():
    command = [*RPOO, "explore", MODELS / "philosophers.rpoo", "-D", "N=20", "--max-memory", "0.35"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 3
    assert "limit of 0.35 GB of memory" in result.stderr


def test_a_model_error_has_its_line_and_a_shortest_trace(cli, write):
    text = """class C {
      place n: 0..6 = 0
      transition small { take n(x)  when x < 6  put n(x + 1) }
      transition large { take n(x)  when x % 3 == 0  put n(x + 3) }
    }
    system { c = C() }"""
    result = cli("explore", write("m.rpoo", text))
    assert result.status == 2
    assert "m.rpoo:4:" in result.err
    assert "put n(x + 3)" in result.err
    assert result.err.endswith("This happens after:\n    c:large\n    c:large\n")


@pytest.mark.slow
def test_the_same_bytes_under_any_hash_seed(tmp_path):
    for seed in "12":
        command = [
            *RPOO,
            "explore",
            MODELS / "courier.rpoo",
            "--threads",
            seed,
            "-o",
            tmp_path / f"{seed}.aut",
        ]
        subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, check=True, capture_output=True)
    assert (tmp_path / "1.aut").read_bytes() == (tmp_path / "2.aut").read_bytes()


@pytest.mark.slow
def test_progress_is_shown_and_an_interrupt_leaves_the_older_file(write):
    output = write("old.aut", "old")
    command = [*RPOO, "explore", write("m.rpoo", UNBOUNDED["place `n` of c"]), "--max-states", "99999999"]
    with subprocess.Popen([*command, "-o", output], stderr=subprocess.PIPE, text=True) as process:
        assert any("] exploring: " in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert output.read_text() == "old"
    assert sorted(path.name for path in output.parent.iterdir()) == ["m.rpoo", "old.aut"]


@pytest.mark.parametrize("arguments", [["--help"], ["check", MODELS / "bank.rpoo"]])
@pytest.mark.slow
def test_quick_commands_never_load_numba(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "rpoo", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert "numba" not in imports
    assert "numpy" not in imports
