"""What traces say of requirements, and what the reports make of it."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import rpoo
from rpoo.api.opening import open_automaton
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.requirements import tracer_for
from rpoo.execution.results import CaseResult
from tests.execution.test_firings import ASK, MODEL, POKE, each_monitor, say
from tests.paths import MODELS, ROOT

LOTTERY = """
  place open = 1  place won  place lost
  transition win  { covers "win", "draw"   take open  do _?poke()  put won }
  transition lose { covers "lose", "draw"  take open  do _?poke()  put lost }
  transition good { covers "good"  read won   do u?ask() & u.say(1) }
  transition bad  { covers "bad"   read lost  do u?ask() & u.say(0) }
"""
ECHO = """
  place owed
  transition poke  { covers "poke"  do _?poke() }
  transition ask   { covers "ask"  do u?ask() & u.say(1)  put owed }
  transition later { covers "later"  take owed  do user.say(2) }
"""
ALARM = """
  place off = 1  place on
  transition start { covers "start"  take off  do _?poke()  put on after 10s }
  transition stop  { covers "stop"  take on  do u?ask() & u.say(0)  put off }
  transition ring  { covers "ring"  take due on  do user.ring()  put off }
"""


def box(body, kind=""):
    text = (
        MODEL.format(body, kind).replace("class Box", "class Box(user: User)").replace("Box()", "Box(user)")
    )
    return rpoo.parse_model(text)


def statuses(model, *trace, verdict="PASS", **options):
    automaton = open_automaton(model, None, options, ioco=False)
    monitor = Monitor(automaton, automaton.fixed_names)
    for label in trace:
        if label.startswith(("user", "WAIT")):
            monitor.send(label)
        else:
            assert monitor.observe(label) or label is trace[-1]
    return tracer_for(automaton).statuses(CaseResult("case", monitor.outcome or monitor.ending(verdict), 0))


@each_monitor
def test_a_branch_that_the_trace_leaves_open_has_not_passed(kind):
    found = statuses(box(LOTTERY, kind), POKE, "LOCK")
    assert found == {"win": "perhaps reached", "lose": "perhaps reached", "draw": "passed"}
    found = statuses(box(LOTTERY, kind), POKE, "LOCK", ASK, say(0), "LOCK")
    assert found == dict.fromkeys(["lose", "draw", "bad"], "passed")


@each_monitor
def test_twins_with_the_very_same_effect_are_left_open(kind):
    body = """
      transition one { covers "one"  do u?ask() & u.say(1) & u.say(2) }
      transition two { covers "two"  do u?ask() & u.say(1) & u.say(2) }
    """
    found = statuses(box(body, kind), ASK, say(1), say(2), "LOCK")
    assert found == dict.fromkeys(["one", "two"], "perhaps reached")


@each_monitor
def test_a_longer_explanation_counts_too(kind):
    body = """
      place near = 1  place far
      lazy transition wander { take near  put far }
      transition quick { covers "quick"  read near  do u?ask() & u.say(1) }
      transition slow  { covers "slow"   read far   do u?ask() & u.say(1) }
    """
    assert statuses(box(body, kind), ASK, say(1), "LOCK") == dict.fromkeys(
        ["quick", "slow"], "perhaps reached"
    )


@each_monitor
def test_an_open_value_tells_the_requirement(kind):
    body = """
      transition small { covers "small"  choose n: int  when n < 100  do u?ask() & u.say(0) & u.say(n) }
      transition large { covers "large"  choose n: int  when n > 900  do u?ask() & u.say(0) & u.say(n) }
    """
    assert statuses(box(body, kind), ASK, say(0), say(123456), "LOCK") == {"large": "passed"}
    assert set(statuses(box(body, kind), ASK, say(0), say(500)).values()) == {"perhaps failed"}


@each_monitor
def test_nothing_passes_without_an_observation_or_a_pass(kind):
    assert statuses(box(ECHO, kind), POKE) == {"poke": "reached"}
    assert statuses(box(ECHO, kind), POKE, "LOCK", verdict="INCONCLUSIVE") == {"poke": "reached"}
    assert statuses(box(ECHO, kind), "LOCK") == {}


@each_monitor
@pytest.mark.parametrize(
    ("end", "expected"),
    [
        ([ASK, say(9)], {"ask": "failed"}),
        ([ASK, "LOCK"], {"ask": "failed"}),
        ([ASK, say(1), "LOCK"], {"ask": "reached", "later": "failed"}),
        ([ASK, say(1), say(2), say(2)], {"ask": "reached", "later": "failed"}),
        ([POKE, say(1)], {"poke": "failed"}),
    ],
)
def test_a_failure_counts_against_what_should_have_answered(kind, end, expected):
    assert statuses(box(ECHO, kind), POKE, "LOCK", *end) == {"poke": "reached"} | expected


@each_monitor
def test_a_failure_among_several_possible_answers_is_left_open(kind):
    found = statuses(box(LOTTERY, kind), POKE, "LOCK", ASK, say(7))
    assert (found["good"], found["bad"], found["draw"]) == ("perhaps failed", "perhaps failed", "reached")


def test_what_only_one_order_of_requests_fires_has_not_passed():
    model = rpoo.parse_model("""
      class Box {
        place free = 1  place owner: int
        transition one  { covers "one", "any"  take free  do _?claim(1)  put owner(1) }
        transition two  { covers "two", "any"  take free  do _?claim(2)  put owner(2) }
        transition late { read owner(_)  do _?claim(_) }
        transition tell { read owner(n)  do u?ask() & u.say(n) }
      }
      environment class User(box: Box, n: int) connected {
        transition claim { do box!claim(n) }
        transition ask   { do box!ask() }
      }
      system { box = Box()  user = User(box, 1)  user_2 = User(box, 2) }
    """)
    race = ["user:box.claim(1)", "user_2:box.claim(2)", "LOCK"]
    assert [name for name, status in statuses(model, *race).items() if status == "passed"] == ["any"]
    assert statuses(model, *race, ASK, say(2), "LOCK") == {"two": "passed", "any": "passed"}


def test_what_a_crossing_may_have_spared_has_not_passed():
    body = """
      place due_out = 1  place said
      transition speak { take due_out  do user.say(1)  put said }
      transition early { covers "early"  read due_out  do _?poke() }
      transition late  { covers "late"   read said     do _?poke() }
    """
    assert "passed" not in statuses(box(body), POKE, say(1), "LOCK").values()
    assert statuses(box(body), say(1), POKE, "LOCK") == {"late": "passed"}


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (["WAIT 9", "LOCK"], {"start": "passed"}),
        (["WAIT 10", "box:user.ring()", "LOCK"], {"start": "passed", "ring": "passed"}),
        (["WAIT 5", "LOCK", ASK, say(0), "LOCK"], {"start": "passed", "stop": "passed"}),
        (["WAIT 10", "LOCK"], {"start": "reached", "ring": "failed"}),
        (["WAIT 5", "box:user.ring()"], {"start": "reached", "ring": "failed"}),
    ],
)
def test_with_timers(end, expected):
    assert statuses(box(ALARM), "LOCK", POKE, "LOCK", *end, virtual_time=True) == expected


@pytest.fixture
def vending(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (MODELS / "vending.rpoo").read_text().replace("{ take idle", '{ covers "<PAY>"  take idle')
    text = text.replace("transition serve {", 'transition serve { covers "SERVE"')
    never = 'transition jam { covers "JAM"  take idle, paid }\n  transition refund { covers "REFUND"'
    return write("vending.rpoo", text.replace("transition refund {", never))


def sut(*options):
    return "--sut", " ".join(["python", str(ROOT / "examples/vending.py"), *options]), "--timeout", 0.2


@pytest.mark.slow
def test_every_report_of_a_suite_has_them(cli, vending, tmp_path):
    made = cli("suite", vending, "--cover", "requirements", "-o", "s.json")
    assert "requirements: 3 of 4 covered (75%)\n1 not covered, never fires:\n    JAM" in made.out
    assert cli("export", "s.json").out.startswith("// case-1: <PAY>, REFUND, SERVE\n")
    report = json.loads(cli("run", "s.json", *sut(), "--json").out)
    assert report["cases"][0]["title"] == "<PAY>, REFUND, SERVE"
    assert report["requirements"][:2] == [
        {"name": "<PAY>", "status": "passed", "cases": {"passed": ["case-1"]}},
        {"name": "JAM", "status": "not reached", "cases": {}},
    ]

    cli("suite", vending, "-o", "s.json")
    out = cli(
        "run", "s.json", *sut("--fault"), "--junit", "r.xml", "--html", "r.html", "--shrink-seconds", 0
    ).out
    assert "FAIL case-2 (REFUND, <PAY>, SERVE): " in out
    assert "4 requirements: 1 failed, 1 passed, 2 not reached.\n" in out
    assert "  <PAY>   passed in case-1; reached in case-2\n" in out
    assert "  SERVE   failed in case-2; passed in case-1\n" in out
    junit = ElementTree.parse(tmp_path / "r.xml")
    overall = junit.find("testsuite/properties/property[@name='rpoo requirement SERVE']")
    assert overall.get("value") == "failed in case-2; passed in case-1"
    own = junit.find(".//testcase[@name='case-2']/properties/property[@name='rpoo requirement SERVE']")
    assert own.get("value") == "failed"
    page = (tmp_path / "r.html").read_text()
    assert '<td>SERVE<td class="FAIL">failed<td>failed in case-2; passed in case-1' in page
    assert "<PAY>" not in page


@pytest.mark.slow
def test_a_test_on_line_and_its_replay_have_them(cli, vending):
    out = cli("test", vending, *sut(), "--steps", 30, "--seed", 1).out
    assert "4 requirements: 3 passed, 1 not reached.\n  <PAY>   passed in seed 1\n" in out
    report = json.loads(cli("test", vending, *sut("--fault"), "--seed", 1, "--json").out)
    assert [each["name"] for each in report["requirements"] if "failed" in each["status"]] == ["SERVE"]
    replayed = cli("test", vending, *sut(), "--replay", report["cases"][0]["saved"]).out
    assert "  SERVE   passed in vending-seed-1.trace\n" in replayed


def test_a_model_without_requirements_has_none_to_cover(cli):
    result = cli("suite", MODELS / "vending.rpoo", "--cover", "requirements")
    assert (result.status, "some transition has `covers" in result.err) == (2, True)


@pytest.mark.slow
def test_pytest_has_them_with_titles_and_warns_of_a_changed_model(vending):
    def run(*options):
        command = [sys.executable, "-m", "pytest", "s.json", f"--rpoo-sut={sut('--fault')[1]}", *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    rpoo.select_suite(vending).save("s.json")
    vending.write_text(vending.read_text().replace("n > 0", "n >= 1"))
    out = run("-v", "-n", "1", "--rpoo-timeout=0.2", "--rpoo-shrink-seconds=0").stdout
    assert "PASSED (<PAY>, SERVE)" in out
    assert "FAIL case-2 (REFUND, <PAY>, SERVE): " in out
    assert "  JAM     not reached\n" in out
    assert "  SERVE   failed in case-2; passed in case-1\n" in out
    assert "vending.rpoo has changed since this suite was made" in out
    assert run("--rpoo-require-current").returncode == pytest.ExitCode.INTERRUPTED
