import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from rpoo._support.errors import InputError
from rpoo.execution.adapters.connection import SystemFault
from rpoo.execution.logs.replaying import replay
from rpoo.execution.reports.text import report_text
from rpoo.execution.runner import run_suite
from rpoo.execution.session.conversation import NOT_WAITED_FOR
from rpoo.messages.parser import label_of
from rpoo.suites.cases.automata import StoredAutomaton
from rpoo.suites.file.storing import write_suite
from rpoo.suites.suite import INCONCLUSIVE, PASS, Case, Coverage, Node, Suite
from tests.execution.mock_systems import Answering, Systems, Table, answering
from tests.paths import MODELS, ROOT


def suite_of(table, *plans, purpose=None, fixed_names=None):
    """A case for each plan. Every edge is an element."""
    states, elements, cases = [table.allowed(state) for state in sorted(table.states)], {}, []
    for number, plan in enumerate(plans, 1):
        labels, state, nodes = [*map(label_of, plan.split()), "LOCK"], 0, []
        for place, label in enumerate(labels, 1):
            inputs, outputs, _ = states[state]
            strays = {each: INCONCLUSIVE if purpose else PASS for each in outputs if each != "LOCK"}
            covers = {label: [elements.setdefault(f"{state} {label}", len(elements))]}
            edges = strays | {label: place if place < len(labels) else PASS}
            nodes.append(Node(state, label if label in inputs else None, edges, covers))
            state = {**inputs, **outputs}[label]
        cases.append(Case(f"case-{number}", nodes, labels))
    return Suite(
        "table.aut",
        purpose,
        StoredAutomaton(states),
        cases,
        Coverage("edges", list(elements), {}),
        fixed_names,
    )


def run(suite, systems, **options):
    return run_suite(suite, systems, clock=systems.clock, **options)


def labels(outcome):
    return " ".join(str(label) for label, _ in outcome.trace)


CHOICE = Table("0 LOCK 0; 0 ?a 1; 1 !x 0; 1 !y 0")
COUNTER = Table(
    "0 LOCK 0; 0 ?up 1; 0 ?idle 0; 0 ?get 3; 3 !0 0; 1 LOCK 1; 1 ?up 2; 1 ?idle 1; 1 ?get 4; 4 !1 1;"
    "2 LOCK 2; 2 ?up 0; 2 ?idle 2; 2 ?get 5; 5 !2 2"
)
TOUR = "?idle ?get !0 ?up LOCK ?idle ?get !1 ?up ?idle ?get !2 ?up ?get !0 ?idle ?up ?get !1 ?up ?get !2"


def counter(fault=lambda inputs: None):
    def answer(inputs):
        return fault(inputs) or ([f"!{inputs.count('?up') % 3}"] if inputs[-1:] == ["?get"] else [])

    return answering(answer)


def wrong_at(ups):
    return lambda inputs: inputs[-1:] == ["?get"] and inputs.count("?up") == ups and ["!7"]


def test_a_stray_passes_and_what_it_missed_is_told():
    report = run(suite_of(CHOICE, "?a !x"), answering(lambda inputs: inputs and ["!y"]))
    assert (report.verdict, report.coverage) == ("PASS", ("edges", 1, 3, ["1 !x", "0 LOCK"]))


@pytest.mark.parametrize(("retries", "verdict", "tries"), [(1, "INCONCLUSIVE", 2), (5, "PASS", 3)])
def test_a_missed_purpose_is_tried_again(retries, verdict, tries):
    systems = answering(lambda inputs: inputs and ["!x" if len(systems.made) == 3 else "!y"])
    suite = suite_of(CHOICE, "?a !x", purpose="p")
    (result,) = run(suite, systems, retries=retries).cases
    assert (result.outcome.verdict, result.tries) == (verdict, tries)


def test_a_crossing_that_is_followed_passes_and_covers_only_what_happened():
    race = Table("0 !x 1; 0 ?a 2; 1 ?a 3; 1 LOCK 1; 2 !y 3; 3 LOCK 3")
    report = run(suite_of(race, "?a !y"), answering(lambda inputs: [] if inputs else [0.1, "!x"]))
    assert (report.verdict, labels(report.cases[0].outcome), report.coverage.reached) == ("PASS", "?a !x", 0)


def test_a_slow_start_is_learned_and_the_case_tried_again():
    maybe = Table("0 LOCK 0; 0 ?a 1; 1 !x 0; 1 LOCK 2; 2 LOCK 2; 2 ?b 3; 3 !y 0")
    systems = answering(lambda inputs: ["!x"] if inputs == ["?a"] else [] if inputs else [8])
    report = run(suite_of(maybe, "?a LOCK ?b !y", "?a LOCK ?b !y"), systems)
    assert [(case.outcome.verdict, case.tries) for case in report.cases] == [("PASS", 2), ("PASS", 1)]


def test_many_missing_outputs_do_not_each_get_the_long_wait():
    systems = answering(lambda inputs: [])
    report = run(suite_of(CHOICE, *["?a !x"] * 100), systems, timeout=0.1, shrink_seconds=0)
    assert [case.outcome.verdict for case in report.cases[:3]] == ["FAIL", "FAIL", "INCONCLUSIVE"]
    assert report.cases[-1].outcome.reason == NOT_WAITED_FOR
    assert systems.clock.now < 35


@pytest.mark.parametrize(
    ("fault", "shrunk"),
    [
        (wrong_at(2), "?up ?up ?get !7"),
        (wrong_at(4), "?up ?up ?up ?up ?get !7"),
        (lambda inputs: inputs.count("?idle") == 3 and [SystemFault("boom")], "?idle ?idle ?idle"),
        (lambda inputs: inputs[-2:] == ["?up", "?get"] and [0], "?up ?get LOCK"),
    ],
)
def test_a_failure_shrinks_to_the_shortest(fault, shrunk):
    (case,) = run(suite_of(COUNTER, TOUR), counter(fault), timeout=0.1).cases
    assert (labels(case.shrunk), case.shrunk.verdict, case.reproduced) == (shrunk, "FAIL", True)


def test_shrinking_makes_arguments_simpler_also_where_they_repeat():
    rows = [f"0 ?put({n}) {n}; {n} LOCK {n}; {n} ?get({n}) 9" for n in (1, 2, 3)]
    suite = suite_of(Table(";".join(["0 LOCK 0; 9 !ok 0", *rows]).replace("9", "4")), "?put(3) ?get(3) !ok")
    systems = answering(lambda inputs: inputs[1:] and ["!ok" if inputs[1] == "?get(1)" else "!no"])
    assert labels(run(suite, systems).cases[0].shrunk) == "?put(2) ?get(2) !no"


def test_shrinking_takes_a_shorter_route_to_the_inputs_that_matter():
    table = Table("0 LOCK 0; 0 ?a 1; 1 LOCK 1; 1 ?b 2; 0 ?direct 2; 2 LOCK 2; 2 ?spoil 2; 2 ?get 3; 3 !ok 2")
    systems = answering(lambda inputs: "?get" in inputs[-1:] and ["!no" if "?spoil" in inputs else "!ok"])
    (case,) = run(suite_of(table, "?a ?b ?spoil ?get !ok"), systems).cases
    assert labels(case.shrunk) == "?direct ?spoil ?get !no"


def test_one_fault_with_declared_locks_takes_one_long_wait_and_one_shrinking():
    systems = answering(lambda inputs: ["LOCK"])
    report = run(suite_of(COUNTER, *["?idle LOCK ?get !0"] * 10), systems)
    assert [case.outcome.verdict for case in report.cases] == ["FAIL"] * 10
    assert [case.reproduced for case in report.cases] == [True] + [None] * 9
    assert report.seconds < 7


def test_a_system_that_speaks_after_its_lock_keeps_the_long_wait():
    def answer(inputs):
        is_lost = inputs == ["?up", "?get"]
        return ["LOCK", 0.8, "!0", "LOCK"] if inputs[-1:] == ["?get"] and not is_lost else ["LOCK"]

    suite = suite_of(COUNTER, "?get !0", "?up LOCK ?get !1", "?get !0")
    assert [case.outcome.verdict for case in run(suite, answering(answer)).cases] == ["PASS", "FAIL", "PASS"]


def test_a_system_that_was_slow_in_one_case_is_taken_to_be_so_in_the_next():
    table = Table("0 LOCK 0; 0 ?p 1; 1 !q 0; 0 ?a 2; 2 !x 0; 2 LOCK 3; 3 LOCK 3; 3 ?b 4; 4 !y 0")
    answers = {"?p": [1.5, "!q"], "?b": ["!confused"]}
    systems = answering(lambda inputs: inputs and answers.get(inputs[-1]))
    suite = suite_of(table, "?p !q ?p !q", "?a LOCK ?b !y")
    assert [case.outcome.verdict for case in run(suite, systems).cases] == ["PASS", "INCONCLUSIVE"]


def test_a_missing_output_says_how_long_it_was_waited_for():
    systems = answering(lambda inputs: ["!x"] if len(inputs) == 1 else [])
    text = report_text(run(suite_of(CHOICE, "?a !x ?a !x"), systems, shrink_seconds=0))
    assert "It was silent for 6 s. If it is only slow, raise --timeout." in text


def test_shrinking_does_not_slip_to_another_fault():
    systems = counter(lambda inputs: wrong_at(4)(inputs) or (inputs == ["?up"] and [SystemFault("boom")]))
    assert labels(run(suite_of(COUNTER, TOUR), systems, timeout=0.1).cases[0].shrunk).endswith("!7")


def test_a_failure_that_does_not_come_again_is_told():
    systems = counter(lambda inputs: len(systems.made) == 1 and wrong_at(2)(inputs))
    (case,) = run(suite_of(COUNTER, TOUR), systems, timeout=0.1).cases
    assert (case.outcome.verdict, case.shrunk, case.reproduced) == ("FAIL", None, False)


@pytest.mark.parametrize(("seconds", "reproduced"), [(0, None), (5, None), (12, True)])
def test_shrinking_keeps_to_its_time_and_keeps_its_best(seconds, reproduced):
    systems = answering(lambda inputs: [])
    report = run(suite_of(COUNTER, f"?idle {TOUR}"), systems, timeout=0.1, shrink_seconds=seconds)
    (case,) = report.cases
    assert report.seconds < case.seconds + seconds + 0.3
    assert case.reproduced == reproduced
    assert (case.shrunk and labels(case.shrunk)) == (reproduced and "?get LOCK")


def test_a_rare_kind_of_failure_gets_its_share_of_the_time():
    plans = [f"{'?idle ' * n}?get !0 ?get !0" for n in range(5, 13)]
    systems = counter(
        lambda inputs: (
            wrong_at(4)(inputs) or (inputs[-2:] == ["?get", "?get"] and inputs.count("?idle") > 4 and [0])
        )
    )
    report = run(suite_of(COUNTER, *plans, TOUR), systems, timeout=0.05, shrink_seconds=6)
    assert labels(report.cases[-1].shrunk) == "?up ?up ?up ?up ?get !7"


def test_a_saved_failure_replays_on_a_system_with_other_names(tmp_path):
    table = Table(
        "0 LOCK 0; 0 user:s.new() 1; 1 s:user.made(W#1) 2; 2 LOCK 2; 2 user:W#1.go() 3; 3 s:user.ok() 0"
    )
    suite = suite_of(
        table, "user:s.new() s:user.made(W#1) user:W#1.go() s:user.ok()", fixed_names=frozenset({"s", "user"})
    )

    def system(name, answer):
        answers = {"user:s.new()": [f"s:user.made({name})"], f"user:{name}.go()": [answer]}
        return answering(lambda inputs: inputs and answers[inputs[-1]])

    saved = run(suite, system("w1", "s:user.no()"), failures=tmp_path).cases[0].saved
    for answer, verdict in [("s:user.no()", "FAIL"), ("s:user.ok()", "PASS")]:
        systems = system("form-2", answer)
        report = replay(suite.judge, suite.fixed_names, saved, systems, title="", clock=systems.clock)
        assert report.verdict == verdict


def test_only_a_failures_own_file_is_replaced(tmp_path):
    mine = tmp_path / "table-case-1.trace"
    mine.write_text("?a\n")
    for wrong in ["!v", "!w"]:
        systems = Systems(lambda clock, wrong=wrong: Answering(clock, lambda inputs: inputs and [wrong]))
        saved = run(suite_of(CHOICE, "?a !x"), systems, failures=tmp_path).cases[0].saved
    assert sorted(path.name for path in tmp_path.iterdir()) == ["table-case-1.2.trace", mine.name]
    assert mine.read_text() == "?a\n"
    assert (tmp_path / saved).read_text().endswith("?a\n// output:\n!w\n")


def test_a_folder_that_cannot_be_written_costs_no_verdict(write, caplog):
    report = run(suite_of(CHOICE, "?a !x"), answering(lambda inputs: ["!v"]), failures=write("file", ""))
    assert (report.verdict, report.cases[0].saved) == ("FAIL", None)
    assert "cannot save the failures" in caplog.text


VENDING = f"{sys.executable} {ROOT / 'examples' / 'vending.py'}"


@pytest.fixture
def vending(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("suite", MODELS / "vending.rpoo", "-o", "vending.json").status == 0
    return "vending.json"


@pytest.mark.slow
def test_the_command_finds_shrinks_saves_and_replays_a_fault(cli, vending, tmp_path):
    assert cli("run", vending, "--sut", VENDING).status == 0
    assert not (tmp_path / "rpoo-failures").exists()
    result = cli("run", vending, "--sut", f"{VENDING} --fault", "--json", "--jobs", 2)
    cases = json.loads(result.out)["cases"]
    assert (result.status, [case["name"] for case in cases]) == (1, ["case-1", "case-2"])
    (saved,) = {case["saved"] for case in cases} - {None}
    assert cli("run", vending, "--sut", f"{VENDING} --fault", "--replay", saved).status == 1
    assert cli("judge", MODELS / "vending.rpoo", saved).status == 1
    assert cli("run", vending, "--sut", VENDING, "--replay", saved).status == 0


def test_an_online_test_tells_its_seed_in_json(cli):
    result = cli("test", MODELS / "vending.rpoo", "--sut", VENDING, "--steps", 3, "--timeout", 0.1, "--json")
    assert f"--seed {json.loads(result.out)['seed']}\n" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sut", "no-such-program-at-all", "--jobs", "2"], "no-such-program-at-all"),
        (["--sut", VENDING, "--case", "case1"], "no case `case1`; did you mean `case-1`?"),
        (["--sut", VENDING, "--case", "case-1", "--replay", "t.trace"], "does not go with --case"),
        (["--sut", VENDING, "--replay", "t.trace"], "t.trace:2: error: the specification has no such input"),
        (["--sut", VENDING, "--replay", "empty.trace"], "this trace is empty"),
    ],
)
def test_bad_input_is_refused(cli, vending, write, arguments, message):
    write("t.trace", "user:machine.coin()\nuser:machine.pres(tea)\n")
    write("empty.trace", "// nothing\n")
    result = cli("run", vending, *arguments)
    assert result.status == 2 and message in result.err


@pytest.mark.slow
def test_an_interrupt_stops_every_job_and_system_and_numba_is_never_loaded(tmp_path, write):
    write_suite(suite_of(CHOICE, *["?a !x"] * 20), tmp_path / "suite.json")
    script = write("mute.py", "import os, time\nopen(f'{os.getpid()}.pid', 'w').close()\ntime.sleep(600)\n")
    program = "import sys; from rpoo.cli.main import main; main(sys.argv[1:]); print('numba' in sys.modules)"
    options = ["--sut", f"{sys.executable} {script}", "--jobs", "3", "--timeout", "300"]
    command = [sys.executable, "-c", program, "run", "suite.json", *options]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as runner:
        try:
            while len(list(tmp_path.glob("*.pid"))) < 3 and runner.poll() is None:
                time.sleep(0.05)
            runner.send_signal(signal.SIGINT)
            assert runner.communicate(timeout=60)[0].endswith("20 inconclusive (interrupted)\nFalse\n")
        finally:
            runner.kill()
    assert [psutil.pid_exists(int(path.stem)) for path in tmp_path.glob("*.pid")] == [False] * 3


def test_a_crash_after_a_hasty_silence_is_settled_by_a_retry_that_waits_for_the_start():
    maybe = Table("0 LOCK 0; 0 ?a 1; 1 !x 0; 1 LOCK 2; 2 LOCK 2; 2 ?b 3; 3 !y 0")
    systems = answering(lambda inputs: [SystemFault("boom")] * ("?b" in inputs))
    (case,) = run(suite_of(maybe, "?a LOCK ?b !y"), systems, shrink_seconds=0).cases
    assert (case.outcome.verdict, case.tries) == ("FAIL", 2)


def test_a_failure_is_told_though_the_system_then_cannot_start(caplog):
    def make(clock):
        if systems.made:
            raise InputError("cannot connect")
        return Answering(clock, lambda inputs: inputs and ["!wrong"])

    suite, systems = suite_of(Table("0 LOCK 0; 0 ?a 1; 1 !x 0"), "?a !x", "?a !x ?a !x"), Systems(make)
    report = run_suite(suite, systems, clock=systems.clock)
    assert [case.outcome.verdict for case in report.cases] == ["FAIL", "INCONCLUSIVE"]
    assert "the run ends early: cannot connect" in caplog.text
    with pytest.raises(InputError, match="cannot connect"):
        run_suite(suite, systems, clock=systems.clock)
