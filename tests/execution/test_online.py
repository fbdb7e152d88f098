import json
import random
import shlex
import sys
from collections import Counter

import pytest

from rpoo._support.errors import NoTestError
from rpoo.execution.logs.judging import judge_log
from rpoo.execution.online import pursuit
from rpoo.execution.online.testing import run_online
from rpoo.ioco.lazy import automaton
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.messages.parser import label_of
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from tests.execution import mock_systems
from tests.execution.mock_systems import answering, random_systems
from tests.ioco.graphs import aut, sequence
from tests.ioco.test_lazy_automaton import ECHO, READER
from tests.paths import MODELS, ROOT
from tests.served.drivers import SimulatedSystems

VENDING = MODELS / "vending.rpoo"
MACHINE = shlex.join([sys.executable, str(ROOT / "examples" / "vending.py")])


def oracle_of(path, purpose=None, **options):
    specification = read_specification(path)
    aim = purpose and read_purpose(purpose, specification.model)
    return LazyAutomaton(specification, purpose=aim, exact_names=False, **options)


def online(oracle, systems, seed=1, **options):
    return run_online(oracle, systems, seed=seed, clock=systems.clock, **options)


def echoing(wrong_at=None, more=()):
    def answer(inputs):
        number = len(inputs) - 1
        return inputs and [f"server:client.reply({-1 if number == wrong_at else number})", *more]

    return answering(answer)


@pytest.fixture
def echo(write):
    return write("echo.rpoo", ECHO.replace("READER", READER))


def test_random_specifications_as_systems_never_fail_under_uioco(write):
    for seed in range(40):
        edges = mock_systems.random_edges(seed)
        systems = random_systems(edges, seed, declares=[None, "always"][seed % 2])
        report = online(oracle_of(write("s.aut", aut(*edges)), uioco=True), systems, seed, steps=120)
        # These systems babble after an input that they cannot take, which no test can tell from a fault.
        has_babbled = any(label == "babble" for label, _ in report.cases[0].outcome.trace)
        assert report.verdict == ("INCONCLUSIVE" if has_babbled else "PASS"), seed


@pytest.mark.parametrize("name", ["bank", "corners", "courier", "vending", "workers", "conference"])
def test_the_examples_as_systems_pass_and_their_faults_are_saved_and_judged(name, tmp_path):
    oracle = oracle_of(MODELS / f"{name}.rpoo", uioco=True)
    model = oracle.specification.model
    assert online(oracle, SimulatedSystems(model, 1, declares_lock=False), steps=80).verdict == "PASS"
    systems = SimulatedSystems(model, 1, declares_lock=False, fault=("wrong", 1))
    [case] = online(oracle, systems, steps=80, failures=tmp_path).cases
    judgement = judge_log(oracle, case.saved)
    assert (case.outcome.verdict, judgement.verdict) == ("FAIL", "FAIL")
    assert judgement.span.line == len((tmp_path / case.saved).read_text().splitlines())


def test_a_saved_failure_is_judged_fail_at_its_last_line(write, tmp_path):
    failed = Counter()
    for seed in range(90):
        edges, kind = mock_systems.random_edges(seed), ["wrong", "surplus", "silent"][seed % 3]
        declares = [None, "always"][seed % 2]
        systems = random_systems(edges, seed, fault=(kind, 2), declares=declares)
        oracle = oracle_of(write("s.aut", aut(*edges)), uioco=True)
        [case] = online(oracle, systems, seed, steps=60, failures=tmp_path, shrink_seconds=seed % 5).cases
        if case.saved:
            judgement = judge_log(oracle, case.saved)
            last_line = len((tmp_path / case.saved).read_text().splitlines())
            assert (judgement.verdict, judgement.span.line) == ("FAIL", last_line), seed
            failed[kind] += 1
    assert len(failed) == 3
    assert min(failed.values()) >= 3


def test_the_tester_makes_the_environments_choices():
    def answer(inputs):
        if inputs and "row" in inputs[-1]:
            return [inputs[-1].replace("store:cache.row", "cache:client.reply")]
        return inputs and ["cache:store.query()"]

    systems = answering(answer)
    assert online(oracle_of(MODELS / "cache.rpoo", uioco=True), systems, steps=100).verdict == "PASS"
    assert {"store:cache.row(1)", "store:cache.row(2)"} <= set(systems.made[0].inputs)


CODE = [3, 1, 4, 1, 5, 2, 6, 5]
LOCK_MODEL = f"""
const CODE = {CODE}
class Safe(user: User) {{
  place right: int = 0
  transition turn {{
    take right(n)  do user?turn(digit) & user.click(n == len(CODE) - 1 and digit == CODE[n])
    put right(if digit == CODE[n] then (n + 1) % len(CODE) else 0)
  }}
}}
environment class User(safe: Safe) {{
  transition turn {{ choose digit in 1..6  do safe!turn(digit) }}
  transition hear {{ do safe?click(_) }}
}}
system {{ safe = Safe(user)  user = User(safe) }}
"""


def test_steering_opens_a_combination_lock_that_a_uniform_walk_does_not(write):
    oracle, opened = oracle_of(write("lock.rpoo", LOCK_MODEL)), "safe:user.click(true)"
    for seed in range(10):
        never_opens = answering(lambda inputs: inputs and ["safe:user.click(false)"])
        [case] = online(oracle, never_opens, seed, steps=600, shrink_seconds=0).cases
        assert (case.outcome.verdict, case.outcome.allowed) == ("FAIL", (label_of(opened),))

        chance, state = random.Random(seed), 0
        for _ in range(6000):
            inputs, outputs, _ = oracle.allowed(state)
            assert opened not in outputs
            state = chance.choice(list((inputs or outputs).values()))


def test_an_unbounded_model_is_tested_deep_within_bounded_memory(echo, monkeypatch):
    monkeypatch.setattr(automaton, "_KEPT_WEIGHT", 20_000)
    oracle = oracle_of(echo)
    report = online(oracle, echoing(wrong_at=300), steps=1000, shrink_seconds=0)
    assert report.cases[0].outcome.allowed == (label_of("server:client.reply(300)"),)
    assert oracle.generation > 2
    assert len(oracle.view.nodes) < 1000
    assert 0 < report.coverage.reached <= len(report.cases[0].outcome.trace)
    assert report.coverage.total is None


def test_timeouts_are_few_and_the_last_step_is_one(echo):
    trace = online(oracle_of(echo), echoing(), steps=1000).cases[0].outcome.trace
    assert 3 <= trace.count(("LOCK", False)) <= 12
    assert trace[-1].label == "LOCK"
    assert 1000 <= len(trace) <= 1002


def test_a_surplus_output_after_the_last_step_fails(echo):
    for seed in range(5):
        assert online(oracle_of(echo), echoing(more=[0.5, "more"]), seed, steps=2).verdict == "FAIL"


def test_inputs_with_no_answer_do_not_blind_the_test(write):
    systems = answering(lambda inputs: ["!x"] * (len(inputs) == 2500))
    report = online(oracle_of(write("s.aut", aut((0, "?a", 0)))), systems, steps=3000, shrink_seconds=0)
    assert report.verdict == "FAIL"


def test_inputs_that_pile_up_unordered_are_thinned_out_by_lock(write):
    text = """
    class Sum(user: User) {
      place last: int = 0
      transition add { take last(_)  do user?add(n)  put last(n) }
    }
    environment class User(sum: Sum) { transition add { choose n in 1..9  do sum.add(n) } }
    system { sum = Sum(user)  user = User(sum) }"""
    oracle = oracle_of(write("m.rpoo", text), max_states=500)
    assert online(oracle, answering(lambda inputs: []), steps=40).verdict == "PASS"


def test_a_system_that_never_falls_quiet_still_gets_inputs(write):
    edges = [(0, "!tick", 0), (0, "?a", 0)]
    systems = random_systems(edges, 1)
    trace = online(oracle_of(write("s.aut", aut(*edges))), systems, steps=200).cases[0].outcome.trace
    assert ("?a", True) in trace


def test_a_specification_with_nothing_to_do_ends_early(write, caplog):
    systems = answering(lambda inputs: [])
    assert online(oracle_of(write("s.aut", aut((0, "i", 1)))), systems).verdict == "INCONCLUSIVE"
    assert len(systems.made) <= 3
    assert "the test ends early" in caplog.text


def test_coverage_counts_only_what_the_system_did(write):
    oracle = oracle_of(write("s.aut", aut((0, "?a", 1), (1, "!x", 0), (1, "!y", 0))))
    report = online(oracle, answering(lambda inputs: inputs and ["!x"]), steps=100)
    assert report.coverage[1:3] == (3, 4)


def test_the_seed_fixes_the_inputs_however_fast_the_system_is(write):
    path = write("s.aut", aut(*((s, f"?{a}", 1) for s in (0, 1) for a in "abc"), (1, "!x", 0), (1, "!x", 1)))

    def inputs(seed, delay):
        systems = answering(lambda inputs: inputs and [delay, "!x"])
        online(oracle_of(path), systems, seed, steps=300, shrink_seconds=0)
        return [system.inputs for system in systems.made]

    assert inputs(1, 0) == inputs(1, 0.01) != inputs(2, 0)


def test_a_partly_refused_input_is_warned_of_once_or_not_sent(write, caplog):
    edges = [(0, "?a", 1), (0, "?a", 2), (1, "?b", 0), (1, "?c", 0), (2, "?c", 0)]
    path = write("s.aut", aut(*edges))
    for uioco in (True, False):
        systems = answering(lambda inputs: [])
        online(oracle_of(path, uioco=uioco), systems, steps=100)
        assert ("?b" in systems.made[0].inputs) == (not uioco)
        assert caplog.text.count("take `?b`") == (not uioco)
    assert "\n    ?a" in caplog.text


COIN = aut((0, "?toss", 1), (1, "!heads", 2), (1, "!tails", 3), (2, "?go", 4), (4, "!won", 5))


def test_a_purpose_is_tried_again_until_the_system_plays_along(write):
    sides = iter(["!tails", "!tails", "!heads"])
    systems = answering(lambda inputs: inputs and [next(sides) if len(inputs) == 1 else "!won"])
    [case] = online(oracle_of(write("s.aut", COIN), write("p.aut", sequence("!won"))), systems).cases
    assert (case.outcome.verdict, case.tries) == ("PASS", 3)
    assert [label for label, _ in case.outcome.trace] == ["?toss", "!heads", "?go", "!won", "LOCK"]


def test_a_purpose_that_is_still_missed_is_inconclusive(write):
    oracle = oracle_of(write("s.aut", COIN), write("p.aut", sequence("!won")))
    [case] = online(oracle, answering(lambda inputs: inputs and ["!tails"])).cases
    assert (case.outcome.verdict, case.tries) == ("INCONCLUSIVE", pursuit.MOST_MISSES)


def test_a_purpose_far_into_an_unbounded_model(write, echo, monkeypatch):
    monkeypatch.setattr(pursuit, "_SHARED_BUDGET", 0)
    monkeypatch.setattr(pursuit, "_LEAST_BUDGET", 3000)
    purpose = write("p.purpose", "server:client.reply(60)")
    assert online(oracle_of(echo, purpose), echoing(), steps=200).verdict == "PASS"
    [case] = online(oracle_of(echo, purpose), echoing(), steps=50).cases
    assert (case.outcome.verdict, "--steps" in case.outcome.reason) == ("INCONCLUSIVE", True)


@pytest.mark.parametrize(
    ("purpose", "cause"),
    [
        (sequence("!never"), "cannot reach"),
        (aut((0, "ACCEPT", 0)), "accepts at the start"),
        (aut((0, "!x", 1), (0, "i", 3), (3, "!x", 2), (1, "ACCEPT", 1), (2, "REFUSE", 2)), "cannot reach"),
    ],
    ids=["no path", "at once", "looks like a refused run"],
)
def test_no_system_starts_if_there_is_no_test(write, purpose, cause):
    specification = write("s.aut", aut((0, "!x", 2), (0, "i", 1), (1, "!x", 2)))
    systems = answering(lambda inputs: [])
    with pytest.raises(NoTestError, match=cause):
        online(oracle_of(specification, write("p.aut", purpose)), systems)
    assert not systems.made


@pytest.mark.slow
def test_the_command_finds_shrinks_saves_and_replays(cli, tmp_path):
    faulty = ["--sut", f"{MACHINE} --fault", "--timeout", "0.2"]
    found = cli(
        "test", VENDING, *faulty, "--seed", 1, "--failures", tmp_path, "--shrink-seconds", 1, "--json"
    )
    [case] = json.loads(found.out)["cases"]
    assert (found.status, case["allowed"]) == (1, ["machine:user.serve(tea)"])
    assert cli("judge", VENDING, case["saved"]).status == 1
    assert cli("test", VENDING, *faulty, "--replay", case["saved"]).status == 1
    assert cli("test", VENDING, "--sut", MACHINE, "--replay", case["saved"]).status == 0


def test_the_command_tells_its_seed_and_writes_reports(cli, tmp_path):
    reports = ["--junit", tmp_path / "r.xml", "--html", tmp_path / "r.html"]
    passed = cli("test", VENDING, "--sut", MACHINE, "--steps", 8, "--timeout", "0.2", *reports)
    assert (passed.status, passed.err.startswith("Using --seed ")) == (0, True)
    assert all("vending.rpoo" in path.read_text() for path in reports[1::2])


@pytest.mark.parametrize(
    ("old", "new", "status", "told"),
    [
        ("n % MODULUS", "0 / (2 - n)", 2, "This happens after:\n    client:server!ask()"),
        ("transition reply", "transition t { take count(n)  put count(n + 1) } transition r", 3, "`count`"),
    ],
    ids=["model error", "endless"],
)
def test_a_fault_of_the_model_is_no_verdict(cli, write, old, new, status, told):
    model = write("m.rpoo", ECHO.replace("READER", READER).replace(old, new))
    program = "while read line; do echo 'server:client.reply(0)'; done"
    result = cli(
        "test", model, "--sut", shlex.join(["sh", "-c", program]), "--timeout", 0.1, "--max-states", 50
    )
    assert (result.status, result.out) == (status, "")
    assert told in result.err
