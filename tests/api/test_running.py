import os
import random
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import rpoo
from rpoo import Exchange, System
from tests.api.machines import COIN, PROGRAM, REFUND, VENDING, Machine, Stingy, press, serve, served
from tests.paths import ROOT

STINGY = "tests.api.machines:Stingy"
TO_REFUND = [COIN, press("tea"), serve("tea"), COIN, press("tea"), serve("tea"), COIN, REFUND]


def assert_passes_in_every_way(suite, system):
    rpoo.run_suite(suite, system).assert_passed()
    rpoo.run_online(VENDING, system, steps=20).assert_passed()
    rpoo.replay(VENDING, system, TO_REFUND).assert_passed()


@pytest.mark.parametrize(
    "system",
    [
        Machine,
        Machine(),
        lambda: Machine(),
        System(adapter="tests.api.machines:Machine"),
        PROGRAM,
        shlex.join(PROGRAM),
    ],
    ids=["class", "instance", "factory", "name", "words", "string"],
)
@pytest.mark.slow
def test_a_system_is_named_alike_everywhere(suite, system):
    assert_passes_in_every_way(suite, system)


@pytest.mark.slow
def test_a_server(suite):
    with served() as address:
        assert_passes_in_every_way(suite, System(tcp=address))


def test_a_path_is_one_word(write):
    program = write("my machine", f"#!/bin/sh\nexec {shlex.join(PROGRAM)}\n")
    program.chmod(0o755)
    assert rpoo.replay(VENDING, program, TO_REFUND)
    assert rpoo.replay(VENDING, System(command=program), TO_REFUND)


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ([], {}),
        (
            ["--cover", "states", "--minimise", "-D", "CUPS=3"],
            {"cover": "states", "minimise": True, "values": {"CUPS": 3}},
        ),
        (["--strategy", "random", "--cases", 3, "--seed", 4], {"strategy": "random", "cases": 3, "seed": 4}),
    ],
)
def test_a_suite_is_the_commands(as_the_command, arguments, options):
    suite = as_the_command(
        rpoo.select_suite(VENDING, **options), "suite", VENDING, "-o", "its.json", *arguments
    )
    suite.save("ours.json")
    assert Path("ours.json").read_bytes() == Path("its.json").read_bytes()
    assert rpoo.load_suite("its.json").cases == suite.cases


def test_a_suite_from_a_purpose_that_is_in_no_file():
    model = rpoo.parse_model(VENDING.read_text())
    simulation = rpoo.Simulation(model)
    simulation.fire("user:machine!coin()")
    simulation.fire("user:machine!press(tea) & machine:user.serve(tea)")
    purpose = rpoo.make_purpose(model, simulation, messages=["serve"])
    suite = rpoo.select_suite(model, purpose=purpose, first=True)
    assert suite.cases == {"case-1": (COIN, press("tea"), serve("tea"), "LOCK")}
    suite.save("suite.json")
    assert rpoo.run_suite("suite.json", Machine)
    assert rpoo.run_online(model, Machine, purpose=purpose)


def test_a_run_is_the_commands(as_the_command, suite):
    suite.save("suite.json")
    result = rpoo.run_suite(suite, Stingy, failures="rpoo-failures")
    as_the_command(result, "run", "suite.json", "--adapter", STINGY)
    assert [case.name for case in result.cases] == list(suite.cases)
    saved = result.failures[0].saved
    as_the_command(
        rpoo.replay(suite, Stingy, saved), "run", "suite.json", "--adapter", STINGY, "--replay", saved
    )


def test_an_online_test_is_the_commands(as_the_command):
    result = rpoo.run_online(VENDING, Stingy, seed=3, failures="rpoo-failures")
    as_the_command(result, "test", VENDING, "--adapter", STINGY, "--seed", 3)
    saved = result.failures[0].saved
    as_the_command(
        rpoo.replay(VENDING, Stingy, saved), "test", VENDING, "--adapter", STINGY, "--replay", saved
    )


def test_a_failure_is_shrunk_and_can_be_replayed_and_judged_with_no_file(suite):
    result = rpoo.run_online(VENDING, Stingy, seed=3)
    [failure] = result.failures
    assert not result and not failure and failure.saved is None
    assert [step.label.name for step in failure.trace if step.is_input] == ["coin", "press", "coin"]
    assert (failure.trace[-1], failure.allowed) == (Exchange(REFUND, False), ("LOCK",))
    for judged_by in (VENDING, suite):
        assert rpoo.replay(judged_by, Stingy, failure.trace).verdict == "FAIL"
        assert rpoo.replay(judged_by, Machine, failure.trace).verdict == "PASS"
    assert rpoo.judge(VENDING, failure.trace).verdict == "FAIL"
    assert not any(Path().iterdir())


def test_a_mistyped_input_is_not_replayed_as_a_wrong_output():
    for last in (press("soup"), Exchange(press("soup"), True)):
        with pytest.raises(rpoo.InputError, match="<trace>:2"):
            rpoo.replay(VENDING, Machine, [COIN, last])


def test_only_pass_satisfies_an_assertion(write):
    failed = rpoo.run_online(VENDING, Stingy)
    unsure = rpoo.run_online(VENDING, Machine, purpose=write("far.purpose", "machine:user.refund()"), steps=2)
    assert (failed.verdict, unsure.verdict, unsure.failures) == ("FAIL", "INCONCLUSIVE", ())
    for result in (failed, unsure):
        assert not result
        with pytest.raises(AssertionError) as raised:
            result.assert_passed()
        assert str(raised.value) == str(result)


def test_a_seed_is_drawn_afresh_and_repeats_the_test():
    def run(seed=None):
        random.seed(0)
        return rpoo.run_online(VENDING, Machine, steps=30, seed=seed)

    runs = [run() for _ in range(3)]
    assert len({each.seed for each in runs}) > 1
    assert run(runs[0].seed).cases == runs[0].cases


def test_some_cases_reports_and_a_journal(suite):
    result = rpoo.run_suite(suite, System(adapter=STINGY), only=["case-1"], journal="run.jsonl")
    result.write_junit("report.xml")
    result.write_html("report.html")
    assert [case.get("name") for case in ElementTree.parse("report.xml").iter("testcase")] == ["case-1"]
    assert "case-1" in Path("report.html").read_text() and "case-1" in Path("run.jsonl").read_text()


@pytest.mark.slow
def test_an_atomic_suite_shows_only_messages_and_text():
    model = rpoo.parse_model("""
        class Bell(user: User) { transition ring { do user?push() & user.ding() & user.dong() } }
        environment class User(bell: Bell) {
          place ready = 1
          transition push { take ready  do bell!push() }
          transition ding { do bell?ding() }
          transition dong { do bell?dong() }
        }
        system { bell = Bell(user)  user = User(bell) }""")
    suite = rpoo.select_suite(model, atomic=True)
    assert [label.name for label in suite.cases["case-1"] if label != "LOCK"] == ["push", "ding", "dong"]
    [failure] = rpoo.run_suite(suite, Machine).failures
    assert {type(label) for label in [*failure.allowed, *dict(failure.trace)]} == {rpoo.Message, str}


@pytest.mark.slow
def test_running_and_judging_load_no_numba(suite):
    suite.save("suite.json")
    script = """
import sys, rpoo
assert not {"numpy", "lark", "typer"} & set(sys.modules)
from tests.api.machines import *
assert rpoo.run_suite("suite.json", Machine) and rpoo.run_online(VENDING, Machine, steps=20)
assert rpoo.replay(VENDING, Machine, [COIN]) and rpoo.judge(VENDING, [COIN])
assert not {"numba", "llvmlite", "jinja2", "numpy", "psutil"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
