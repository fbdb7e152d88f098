import json
import os
import subprocess
import sys
import unicodedata

import pytest

from rpoo._support.errors import InputError
from rpoo.language.loader import load_model
from rpoo.simulator import firing, scenario, stepping
from rpoo.simulator.replay import replay_scenario
from rpoo.simulator.scenario import load_scenario
from tests.paths import MODELS

VENDING = MODELS / "vending.rpoo"
TEA = ["user:machine!coin()", "user:machine!press(tea) & machine:user.serve(tea)", "user:machine?serve(tea)"]

FORKING = """
class A {
  place start = 1  place left  place right
  transition l { take start  do self.go()  put left }
  transition r { take start  do self.go()  put right }
  transition went_left { take left }
  transition went_right { take right }
  transition hear { do _?go() }
}
system { a = A() }
"""

OVERFLOWING = """
class A {
  place n: 0..2 = 0
  transition wait { }
  transition up { take n(x)  put n(x + 1) }
}
system { a = A() }
"""


@pytest.fixture
def script(cli, write):
    def run(model, lines, *options):
        model = write("m.rpoo", model) if isinstance(model, str) else model
        return cli("simulate", model, "--script", write("s.scenario", "\n".join(lines)), *options)

    return run


def test_a_script_is_played(script):
    assert script(VENDING, TEA) == (0, "\n".join([*TEA, "// 3 events\n"]), "")
    assert json.loads(script(VENDING, TEA, "--json").out) == {
        "events": TEA,
        "deadlock": False,
        "configurations": 1,
        "objects_only": False,
        "seed": None,
    }


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it(write, ending):
    path = write(
        "meu cenário.scenario", ending.join(["\ufeff// tea", "", f"  {TEA[0]}\t", " // x", *TEA[1:]])
    )
    assert [(text, span.line) for text, span, _ in load_scenario(path).lines] == list(
        zip(TEA, [3, 5, 6], strict=True)
    )
    assert list(map(str, replay_scenario(load_model(VENDING), path))) == TEA


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("\ufeff// objects only\r\na:t", True),
        ("\n// A title\n  //Objects  only \n", True),
        ("a:t\n// objects only", False),
        ("// objects only matter here", False),
        ("", False),
    ],
)
def test_the_objects_only_mark(write, text, marked):
    assert load_scenario(write("s.scenario", text)).objects_only is marked


def test_accents_in_either_form(cli, write):
    model = """enum Sabor { café }
    class Agência { transition ação { do self.olá(café, 'é') }  transition lê { do _?olá(_, _) } }
    system { são = Agência() }"""
    lines = ["são:são.olá(café,'é')", "são:são?olá(café,'é')"]
    for model_form in ("NFC", "NFD"):
        for script_form in ("NFC", "NFD"):
            for options in ([], ["--objects-only"]):
                path = write("pasta é/meu modelo.rpoo", unicodedata.normalize(model_form, model))
                played = write("pasta é/a b.scenario", unicodedata.normalize(script_form, "\n".join(lines)))
                result = cli("simulate", path, "--script", played, "--json", *options)
                assert json.loads(unicodedata.normalize("NFC", result.out))["events"] == lines


def test_a_script_keeps_every_result_of_a_label(script):
    assert "may end in 2 configurations" in script(FORKING, ["a:a.go()"]).out
    for last in ("a:went_left", "a:went_right"):
        assert script(FORKING, ["a:a.go()", "a:a?go()", last]).out.endswith(
            "3 events; stopped at a deadlock\n"
        )
    assert script(FORKING, ["a:a.go()", "a:went_left", "a:went_right"]).status == 2


def test_too_many_configurations(script, monkeypatch):
    monkeypatch.setattr(stepping, "MAX_CONFIGURATIONS", 20)
    model = "class A { place p: int  transition t { choose x in 1..5  put p(x) } } system { a = A() }"
    assert "15 configurations" in script(model, ["a:t"] * 2).out
    status, _, err = script(model, ["a:t"] * 3)
    assert status == 3
    assert "s.scenario:3: stopped at the limit of 20 configurations" in err


def test_too_many_ways(script, monkeypatch):
    monkeypatch.setattr(firing, "MAX_WAYS", 100)
    model = """class A { transition t { choose x in 1..999  choose y in 1..999  when x + y < 0 } }
    system { a = A() }"""
    status, _, err = script(model, ["a:t"])
    assert (status, "limit of 100 ways" in err) == (3, True)


def test_too_many_lines(write, monkeypatch):
    monkeypatch.setattr(scenario, "MAX_SCENARIO_EVENTS", 2)
    with pytest.raises(InputError, match=r":3: .* limit of 2 events"):
        load_scenario(write("s.scenario", "a:t\n" * 3))


def test_a_model_error_has_a_shortest_trace(script):
    status, _, err = script(OVERFLOWING, ["a:wait", "a:up", "a:wait", "a:up"])
    assert status == 2
    assert "m.rpoo:5:" in err
    assert "put n(x + 1)" in err
    assert err.endswith("This happens after:\n    a:up\n    a:up\n")


def test_a_model_error_falls_back_on_the_runs_own_trace(script, monkeypatch):
    monkeypatch.setattr(firing, "_SEARCH_BUDGET", 2)
    status, _, err = script(OVERFLOWING, ["a:wait", "a:up", "a:up", "a:up"])
    assert (status, "this run's own" in err) == (2, True)
    assert err.endswith("This happens after:\n    a:wait\n    a:up\n    a:up\n")


def test_a_failed_script_leaves_the_saved_file_alone(script, write):
    older = write("older.scenario", "older")
    assert script(VENDING, TEA[1:], "--save", older).status == 2
    assert older.read_text() == "older"


def test_random_steps_follow_a_script(script):
    events = json.loads(script(VENDING, TEA, "--random", 2, "--seed", 1, "--json").out)["events"]
    assert (events[:3], len(events)) == (TEA, 5)


def test_a_random_run_stops_at_a_deadlock(cli, write):
    result = cli("simulate", write("m.rpoo", FORKING), "--random", 50, "--seed", 3)
    assert (result.status, result.out.splitlines()[-1]) == (0, "// 3 events; stopped at a deadlock")


def test_a_seed_is_picked_and_told(cli):
    first = cli("simulate", MODELS / "courier.rpoo", "--random", 20)
    assert (
        cli("simulate", MODELS / "courier.rpoo", "--random", 20, "--seed", first.err.split()[-1]).out
        == first.out
    )


def test_seeds_and_constants_matter(cli):
    runs = {cli("simulate", VENDING, "--random", 12, "--seed", seed).out for seed in range(10)}
    assert len(runs) > 1
    assert "serve" not in cli("simulate", VENDING, "--random", 12, "--seed", 1, "-D", "CUPS=0").out


@pytest.mark.slow
def test_the_same_bytes_under_any_hash_seed_and_no_numba(tmp_path):
    code = "import sys; from rpoo.cli.main import main\n"
    code += "sys.exit(main(sys.argv[1:]) or 'numpy' in sys.modules)"
    command = [sys.executable, "-c", code, "simulate", MODELS / "workers.rpoo", "--random=200", "--seed=7"]
    for seed in "12":
        subprocess.run(
            [*command, "--save", tmp_path / seed], env={**os.environ, "PYTHONHASHSEED": seed}, check=True
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    assert len(load_scenario(tmp_path / "1").lines) == 200


def test_a_script_from_a_pipe():
    command = [sys.executable, "-m", "rpoo", "simulate", VENDING, "--script", "/dev/stdin"]
    done = subprocess.run(command, input="\n".join(TEA), capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[:3] == TEA


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--json"], "--json needs"),
        (["--objects-only", "--random", 1], "needs the nets"),
        (["--random", 10**7], "at most 1,000,000"),
        (["--random", 1, "--save", "no such folder/s.scenario"], "no such folder"),
        (["--random", 1, "--save", "no such folder/model.rpoo"], "place of a model"),
        (["--script", "no such.scenario"], "cannot read"),
        (["--random", 1, "--environment", "Machin"], "Machine"),
    ],
)
def test_bad_options(cli, options, message):
    status, out, err = cli("simulate", VENDING, *options)
    assert (status, out) == (2, "")
    assert message in err


def test_hundreds_of_objects(cli, tmp_path):
    model, path = [MODELS / "philosophers.rpoo", "-D", "N=300"], tmp_path / "s.scenario"
    assert cli("simulate", *model, "--random", 500, "--seed", 1, "--save", path).status == 0
    assert cli("simulate", *model, "--script", path).out == f"{path.read_text()}// 500 events\n"


@pytest.mark.slow
def test_a_scenario_of_100_000_lines(script):
    model = """class A { place n: int = 0  transition t { take n(x)  when x < 100000  put n(x + 1) } }
    system { a = A() }"""
    assert script(model, ["a:t"] * 100_000).out.endswith("// 100,000 events; stopped at a deadlock\n")
