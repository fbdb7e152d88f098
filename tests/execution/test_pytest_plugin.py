import json
import re
import shlex
import socketserver
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

import rpoo
from rpoo.execution.logs.traces import trace_lines
from rpoo.ioco.suspension import Allowed
from rpoo.pytest_plugin import cases as pytest_cases
from rpoo.suites.cases.automata import StoredAutomaton
from rpoo.suites.file.storing import write_suite
from rpoo.suites.suite import INCONCLUSIVE, PASS, Case, Node, Suite
from tests.paths import FAULTS

pytestmark = pytest.mark.slow

pytest_plugins = ["pytester"]

ADAPTER = """
class Machine:
    answer = "tea!"

    def reset(self):
        self.due = []

    def send(self, label):
        self.due.append(self.answer)

    def receive(self, timeout):
        return self.due.pop() if self.due else "LOCK"

class Wrong(Machine):
    answer = "soup!"

class Stingy(Machine):
    answer = "refund!"

class WrongLater(Machine):
    def send(self, label):
        super().send(label)
        self.answer = "soup!"
"""
PROGRAM = "import sys\nfor line in sys.stdin: print('tea!', 'LOCK', sep='\\n', flush=True)"


def drinks(name, count):
    nodes = []
    for _ in range(count):
        nodes.append(Node(0, "coin?", {"coin?": len(nodes) + 1}))
        nodes.append(Node(1, None, {"tea!": len(nodes) + 1, "refund!": INCONCLUSIVE}))
    return Case(name, [*nodes, Node(0, None, {"LOCK": PASS})], [*["coin?", "tea!"] * count, "LOCK"])


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:hypothesispytest", " ")  # It would load anew in each run.
    states = [Allowed({"coin?": 1}, {"LOCK": 0}), Allowed({}, {"tea!": 0, "refund!": 0})]
    cases = [drinks("once", 1), drinks("twice", 2)]
    write_suite(
        Suite("drinks.aut", "tea.purpose", StoredAutomaton(states), cases, None, None),
        pytester.path / "s.json",
    )
    pytester.makepyfile(machines=ADAPTER, program=PROGRAM)
    return pytester


def give(project, system, params=None):
    project.makeconftest(
        f"import pathlib, sys, pytest\n{ADAPTER}\n"
        f"@pytest.fixture(params={params})\ndef rpoo_system(request):\n    return {system}"
    )


@pytest.mark.parametrize(
    "system",
    [
        "Machine",
        "Machine()",
        "{'adapter': Machine, 'timeout': 2}",
        "[sys.executable, pathlib.Path('program.py')]",
        repr(shlex.join([sys.executable, "program.py"])),
    ],
)
def test_a_fixture_gives_the_system(project, system):
    give(project, system)
    result = project.runpytest("s.json", "-v", "-k", "twice")
    result.assert_outcomes(passed=1, deselected=1)
    result.stdout.fnmatch_lines(["s.json::test_case?twice? *PASSED*"])


def test_an_option_comes_before_the_fixture(project):
    give(project, "Wrong")
    project.runpytest("s.json", "--rpoo-adapter=machines.py:Machine").assert_outcomes(passed=2)


def test_each_verdict_on_a_fixture_with_parameters(project):
    give(project, "request.param", params="[Machine, Wrong, Stingy]")
    result = project.runpytest("s.json", "-rs")
    result.assert_outcomes(passed=2, failed=2, skipped=2)
    result.stdout.fnmatch_lines(
        ["*2  came  soup!   <-- wrong", "*allowed  tea!", "*or  refund!", "*failed again*"]
    )
    result.stdout.fnmatch_lines(["SKIPPED*INCONCLUSIVE: ?*"])
    saved = re.findall(r"Saved as (.*)", result.stdout.str())
    assert len(set(saved)) == 2
    assert [[line.label for line in trace_lines(path)] for path in saved] == [["coin?", "soup!"]] * 2


def test_one_budget_serves_the_session(project, monkeypatch):
    class Clock:
        """Each shrinking seems to take 20 s."""

        monotonic = iter(range(0, 1000, 20)).__next__

    budgets, shrink = [], pytest_cases.shrink_failures
    monkeypatch.setattr(pytest_cases, "time", Clock)
    monkeypatch.setattr(pytest_cases, "shrink_failures", lambda *a: budgets.append(a[5]) or shrink(*a))
    give(project, "Wrong", params="[1, 2]")
    result = project.runpytest("s.json", "-rN")
    assert budgets == [30, 10, -10, -30]
    assert result.stdout.str().count("Not shrunk") == 2


def test_the_items_of_one_system_share_what_they_learn_of_its_pace(project, monkeypatch):
    used, run = [], pytest_cases.run_case
    monkeypatch.setattr(pytest_cases, "run_case", lambda *a: used.append(a[3]) or run(*a))
    give(project, "request.param()", params="[Machine, Stingy]")
    project.runpytest("s.json")
    assert sorted(map(used.count, set(used))) == [2, 2]


@pytest.mark.parametrize("by_fixture", [False, True])
def test_a_server_that_speaks_json_lines(project, by_fixture):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                self.wfile.write(b'"tea!"\n"LOCK"\n' if line == b'"coin?"\n' else b"soup!\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        give(project, {"tcp": address, "json_lines": True} if by_fixture else None)
        options = [] if by_fixture else [f"--rpoo-tcp={address}", "--rpoo-json-lines"]
        try:
            project.runpytest("s.json", *options).assert_outcomes(passed=2)
        finally:
            server.shutdown()


def test_suites_are_collected_only_when_named(project):
    give(project, "Machine")
    project.makefile(".json", other='{"format": "other"}')
    assert project.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED
    assert project.runpytest("other.json").ret == pytest.ExitCode.USAGE_ERROR
    project.runpytest("s.json::test_case[once]").assert_outcomes(passed=1)
    project.makeini("[pytest]\nrpoo_suites = s*.json\npython_functions = check")
    project.runpytest().assert_outcomes(passed=2)


def test_a_reformatted_suite_is_still_one(project):
    suite = json.loads((project.path / "s.json").read_text())
    text = json.dumps(suite, indent=200, sort_keys=True).replace("\n", "\r\n")
    (project.path / "s.json").write_text(text, encoding="utf-8-sig")
    project.runpytest("s.json", "--rpoo-adapter=machines.py:Machine").assert_outcomes(passed=2)


def test_the_mark_takes_a_path_from_its_file(project):
    test = "import pytest\n@pytest.mark.rpoo_suite('../s.json')\ndef test_it(rpoo_case): rpoo_case.run()"
    project.makepyfile(**{"inner/test_it": test})
    project.runpytest("--rpoo-adapter=machines.py:WrongLater").assert_outcomes(passed=1, failed=1)


@pytest.mark.parametrize(
    ("system", "option", "message"),
    [
        ("None", "-q", "name one system"),
        ("{'timout': 1}", "-q", "did you mean `timeout`"),
        ("Machine", "--rpoo-timeout=0", "above 0"),
        ("None", "--rpoo-sut=./no-such-program", "no-such-program"),
    ],
)
def test_a_wrong_setting_is_told_and_is_never_a_skip(project, system, option, message):
    give(project, system)
    result = project.runpytest("s.json", option)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.assert_outcomes(errors=2)
    assert message in result.stdout.str()
    assert "pytest_plugin" not in result.stdout.str()


REFUSING = """
import itertools
from machines import Machine
resets = itertools.count()

class Refusing(Machine):
    def __init__(self, refuses=lambda number: True):
        self.refuses = refuses

    def reset(self):
        super().reset()
        if self.refuses(next(resets)):
            raise ConnectionRefusedError
"""


@pytest.mark.parametrize(
    ("refuses", "params", "outcomes"),
    [
        ("True", None, {"errors": 2}),
        ("n == 0", None, {"errors": 1, "passed": 1}),
        ("n > 0", None, {"passed": 1, "failed": 1}),
        ("request.param", [False, True], {"passed": 2, "errors": 2}),
    ],
)
def test_a_reset_that_fails_is_an_error_until_the_system_has_started(project, refuses, params, outcomes):
    project.makepyfile(refusing=REFUSING)
    project.syspathinsert()
    give(project, f"__import__('refusing').Refusing(lambda n: {refuses})", params)
    result = project.runpytest("s.json", "--junitxml=j.xml")
    result.assert_outcomes(**outcomes)
    errors = outcomes.get("errors", 0)
    assert ("cannot start the system" in result.stdout.str()) == bool(errors)
    assert (project.path / "j.xml").read_text().count("<error ") == errors
    assert (project.path / "rpoo-failures").exists() == ("failed" in outcomes)


def test_ctrl_c_while_shrinking_reports_the_failure_and_ends_the_session(project):
    project.makeconftest(
        f"import pytest\n{ADAPTER}\n"
        "class Interrupted(Wrong):\n"
        "    def close(self):\n        self.reset = self.interrupt\n"
        "    def interrupt(self):\n        raise KeyboardInterrupt\n"
        "@pytest.fixture\ndef rpoo_system():\n    return Interrupted()"
    )
    result = project.runpytest_subprocess("s.json")
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.assert_outcomes(failed=1)
    assert "soup!   <-- wrong" in result.stdout.str() and "Shrinking was interrupted" in result.stdout.str()
    assert len(list(project.path.glob("rpoo-failures/*.trace"))) == 1


def test_a_damaged_suite_is_told(project):
    project.makefile(".json", s='{"format": "rpoo-suite", ')
    result = project.runpytest("s.json")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*s.json:1:*: error: this is not JSON*"])


def test_an_exported_file_runs_by_itself_under_xdist(project, cli):
    assert cli("export", "s.json", "--format", "pytest", "-o", "test_drinks.py").status == 0
    (project.path / "s.json").unlink()
    result = project.runpytest_subprocess("-n2", "--strict-markers", "--rpoo-adapter=machines.py:WrongLater")
    result.assert_outcomes(passed=1, failed=1)


def test_a_file_that_the_first_release_exported_still_runs(project):
    project.makepyfile(test_old=(Path(__file__).parent / "exported-1.py.txt").read_text())
    project.runpytest("--rpoo-adapter=machines.py:WrongLater").assert_outcomes(passed=1, failed=1)


def test_an_unrelated_run_loads_next_to_nothing(project):
    project.makepyfile(test_other="def test_it(): pass")
    script = "import pytest, sys; pytest.main(['-q']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {name for name in loaded if name.startswith("rpoo")} == {"rpoo", "rpoo.pytest_plugin"}
    assert not {"numpy", "numba", "lark", "typer", "rich", "psutil"} & set(loaded)


@pytest.mark.parametrize(
    "arguments",
    [
        "tests tests/suites/x.json",
        "tests/suites/x.json tests/suites tests",
        ". tests/suites/../suites/x.json tests/suites/x.json",
        "tests tests/suites/x.json::test_case",
        "tests tests/build/deep/x.json",
        "tests --ignore=tests/suites tests/suites/x.json",
        "-o rpoo_suites=tests/suites/x.json tests tests/suites/x.json",
    ],
)
def test_a_named_suite_runs_once_and_no_other_does(project, arguments):
    give(project, "Machine")
    for folder in "suites", "build/deep":
        (project.path / "tests" / folder).mkdir(parents=True)
        for name in "x.json", "unnamed.json":
            (project.path / "tests" / folder / name).write_bytes((project.path / "s.json").read_bytes())
    project.makepyfile(
        **{"tests/test_own": "def test_own(): pass", "tests/build/test_old": "def test_old(): assert False"}
    )
    project.runpytest(*arguments.split()).assert_outcomes(passed=3)


def test_two_suites_have_different_junit_names_even_outside_the_root(project):
    (project.path / "t.json").write_bytes((project.path / "s.json").read_bytes())
    for root in ".", project.mkdir("elsewhere"):
        options = f"--rootdir={root}", "--junitxml=r.xml", "--rpoo-adapter=machines.py:Machine"
        project.runpytest("s.json", "t.json", *options).assert_outcomes(passed=4)
        cases = ElementTree.parse(project.path / "r.xml").iter("testcase")
        assert len({(case.get("classname"), case.get("name")) for case in cases}) == 4


def test_a_suite_that_tests_nothing_is_an_error(project):
    result = project.runpytest(FAULTS / "unmarked-1.json", "--rpoo-sut=true")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*nothing was tested*"])


def test_a_pass_that_shows_little_gets_a_warning_and_stays_a_pass(project):
    give(project, "Stingy")
    edges = '(0, "coin?", 1)', '(1, "refund!", 4)', '(1, "tea!", 2)', '(2, "cup!", 3)', '(3, "lid!", 4)'
    rpoo.select_suite(project.makefile(".aut", m="\n".join(["des (0, 5, 5)", *edges]))).save("m.json")
    project.makepyfile(
        test_idle="import pytest\n@pytest.mark.rpoo_suite('s.json')\ndef test_idle(rpoo_case): pass"
    )
    result = project.runpytest("m.json", "test_idle.py", "-W", "error::pytest.PytestWarning")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(
        ["*reached only 1 of the * planned edges*", "*without calling `rpoo_case.run*"]
    )


def test_an_adapter_takes_options_from_the_fixture_and_the_command_line(project):
    make = "lambda answer, spare=0: type('Made', (Machine,), {'answer': answer})()"
    give(project, f"{{'adapter': {make}, 'options': {{'answer': 'tea!'}}}}")
    once = ["s.json", "-k", "once", "--rpoo-shrink-seconds=0"]
    project.runpytest(*once, "--rpoo-adapter-option=spare=1").assert_outcomes(passed=1, deselected=1)
    project.runpytest(*once, "--rpoo-adapter-option=answer=soup!").assert_outcomes(failed=1, deselected=1)
    result = project.runpytest(*once, "--rpoo-adapter-option=anser=tea!")
    result.assert_outcomes(errors=1, deselected=1)
    result.stdout.fnmatch_lines(["*no option `anser`*did you mean `answer`*"])
