"""The plugin beyond suites, on the project that `rpoo init` writes."""

import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

import rpoo
import rpoo.pytest_plugin.marks  # A run in this process would load them anew each time.
import rpoo.pytest_plugin.models
from rpoo._support.files import bundled
from rpoo.cli.starting import FILES
from rpoo.execution.logs.heading import heading_for, title_in

pytestmark = pytest.mark.slow

pytest_plugins = ["pytester"]

STARTER = bundled("examples", "starter")
ONLINE = "test_locker.py::test_the_locker"


@pytest.fixture(scope="module", autouse=True)
def _loaded():
    rpoo.verify(STARTER / "locker.rpoo")
    rpoo.select_suite(STARTER / "locker.rpoo")


@pytest.fixture
def project(pytester, monkeypatch, cli):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:hypothesispytest -p no:anyio", " ")
    assert cli("init").status == 0
    return pytester


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def plant_a_fault():
    replace("locker.py", "self.tries = TRIES  #", "pass  #")


def mark(project, *marks):
    lines = ["import pytest", *(f"@pytest.mark.{each}" for each in marks)]
    project.makepyfile(test_locker="\n".join([*lines, "def test_it(rpoo_case): rpoo_case.run()"]))


def test_from_an_empty_folder_to_a_regression_test(project):
    result = project.runpytest("--strict-markers")
    result.assert_outcomes(passed=3, warnings=0)
    result.stdout.fnmatch_lines([f"{ONLINE}* with --rpoo-seed=*", "  Reached 9 of 9 transitions (100%)."])
    plant_a_fault()
    replace("test_locker.py", "steps=500", "steps=2")
    result = project.runpytest("--rpoo-steps=500")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*6  came  locker:user.wrong(1)   <-- wrong"])
    assert "is below" not in result.stdout.str()

    [command] = set(re.findall(r"^  Repeat it with: pytest (.*)", result.stdout.str(), re.MULTILINE))
    again = project.runpytest(*shlex.split(command))
    first, second = (re.search(r"(?s)\nFAIL seed.*?Repeat", each.stdout.str())[0] for each in (result, again))
    assert first == second

    [saved] = project.path.glob("rpoo-failures/*")
    project.runpytest(saved).assert_outcomes(failed=1)
    saved.rename("regressions/forgets.trace")
    project.runpytest("-k", "regression").assert_outcomes(passed=1, failed=1, deselected=2)
    replace("locker.py", "pass  #", "self.tries = TRIES  #")
    project.runpytest("-k", "regression").assert_outcomes(passed=2, deselected=2)


def test_init_writes_all_of_the_example_and_replaces_nothing(tmp_path, cli):
    files = json.loads(cli("init", tmp_path / "né w" / "deep", "--json").out)["files"]
    example = [path for path in STARTER.rglob("*.*") if "__pycache__" not in path.parts]
    assert sorted(Path(each).read_bytes() for each in files) == sorted(each.read_bytes() for each in example)
    for number, name in enumerate(FILES):
        (link := tmp_path / str(number) / name).parent.mkdir(parents=True)
        link.symlink_to(tmp_path / "absent")
        status, _, error = cli("init", tmp_path / str(number))
        assert status == 2 and f"{link}: error: this file exists" in error
        assert [path for path in (tmp_path / str(number)).rglob("*") if not path.is_dir()] == [link]
    assert cli("init", files[0]).status == 2


def test_settings_alone_do_it_all_beyond_the_testpaths_and_under_xdist(project):
    replace("locker.rpoo", "read tries(0)", 'covers "R-1"  read tries(0)')
    rpoo.select_suite("locker.rpoo").save(project.mkdir("tests") / "s.json")
    replace("locker.rpoo", "1..3", "1..4")
    cases = len(rpoo.load_suite("tests/s.json").cases)
    project.makeini(
        "[pytest]\ntestpaths = tests\nrpoo_suites = tests/*.json\nrpoo_online = *.rpoo\n"
        "rpoo_models = *.rpoo\nrpoo_traces = regressions/*\nrpoo_min_coverage = 100"
    )
    result = project.runpytest_subprocess("-n2", "--rpoo-steps=2", "--rpoo-seed=7", "--junitxml=j.xml")
    result.assert_outcomes(passed=cases + 3)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(
        [
            "locker.rpoo::test_model?online? with --rpoo-seed=7",
            "  Reached * of 9 transitions (*%). Not reached:",
            "tests/s.json::test_case",
            "  Reached * edges (100%).",
            "FAILED locker.rpoo::*: The coverage of transitions is below the required 100%.",
        ]
    )
    for test, status in ("blocked.trace::test_replay", "passed"), ("locker.rpoo::test_model", "not reached"):
        result.stdout.fnmatch_lines(
            [f"*requirements of *{test} =*", "1 req*", f"  R-1  {status}*"], consecutive=True
        )
    result.stdout.fnmatch_lines(
        ["*requirements of tests/s.json*", "1 req*", "  R-1  passed*"], consecutive=True
    )
    result.stdout.fnmatch_lines(["*Warning*has changed*"])
    assert "FAILED tests" not in result.stdout.str()
    assert ElementTree.parse("j.xml").find(".//property[@name='rpoo_seed']").get("value") == "7"


def test_a_minimum_holds_for_each_system_by_itself(project):
    project.makefile(".aut", m='des (0, 3, 2)\n(0, "coin?", 1)\n(1, "tea!", 0)\n(1, "soup!", 0)')
    rpoo.select_suite("m.aut").save("m.json")
    project.makeconftest(
        """
        import pytest
        class Machine:
            def __init__(self, drink): self.drink = drink
            def reset(self): self.due = []
            def send(self, label): self.due.append(self.drink)
            def receive(self, timeout): return self.due.pop() if self.due else "LOCK"
        @pytest.fixture(params=["tea!", "soup!"])
        def rpoo_system(request): return Machine(request.param)
        """
    )
    result = project.runpytest("m.json", "--rpoo-min-coverage=100")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines([f"FAILED m.json::test_case?{each}!?: *below*" for each in ("soup", "tea")])
    assert project.runpytest("m.json", "--rpoo-min-coverage=25").ret == pytest.ExitCode.OK


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (f"{ONLINE} --rpoo-steps=2", 1),
        ("regressions/blocked.trace --rpoo-min-coverage=1", 1),
        ("regressions/blocked.trace -o rpoo_min_coverage=1", 0),
        ("regressions/blocked.trace -c typed.toml", 0),
        ("--rpoo-min-coverage=nan", 4),
        ("-o rpoo_min_coverage=most", 4),
    ],
)
def test_a_minimum_and_the_exit_status(project, arguments, status):
    project.makefile(".toml", typed="[tool.pytest]\nrpoo_min_coverage = 100")
    assert project.runpytest(*arguments.split()).ret == status


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("take tries(_)", "take trys(_)", "did you mean `tries`"),
        ("take tries(_)", "take tries(n)  when n > 0", "never_stuck: false"),
        ("place ready = 1", "place ready = 1  transition more { put ready }", "--rpoo-max-states"),
    ],
)
def test_a_named_model_is_checked_and_verified(project, old, new, told):
    replace("locker.rpoo", old, new)
    result = project.runpytest("locker.rpoo", "--rpoo-max-states=100")
    result.assert_outcomes(failed=1)
    assert told in result.stdout.str()


def test_a_lint_is_a_warning(project):
    idle = "place never  transition idle { take never  do locker.beep() }"
    replace(
        "locker.rpoo",
        "place ready = 1",
        f"place ready = 1  {idle}",
    )
    result = project.runpytest("locker.rpoo")
    result.assert_outcomes(passed=1, warnings=1)
    result.stdout.fnmatch_lines(["*locker.rpoo:*warning:*beep*"])


def test_a_trace_is_judged_by_the_nearest_model_of_its_name(project):
    trace, text = "regressions/blocked.trace", Path("locker.rpoo").read_text()
    (project.mkdir("a") / "locker.rpoo").write_text(text.replace("TRIES = 3", "TRIES = 4"))
    project.runpytest(".", trace, "-k", "test_replay").assert_outcomes(passed=1, deselected=3)
    Path("locker.rpoo").rename(project.mkdir("b") / "locker.rpoo")
    project.runpytest(trace).stdout.fnmatch_lines(["*may be *a/locker.rpoo or *b/locker.rpoo*--rpoo-model*"])
    project.runpytest(trace, "--rpoo-model=a/locker.rpoo").assert_outcomes(errors=1)
    rpoo.select_suite("b/locker.rpoo").save("s.json")
    project.runpytest(trace, "--rpoo-model=s.json").assert_outcomes(passed=1)


def test_files_that_are_not_named_are_left_alone(project):
    Path("test_locker.py").unlink()
    assert project.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED
    assert project.runpytest(project.makefile(".trace", other="read(3)")).ret == pytest.ExitCode.USAGE_ERROR
    project.runpytest("-o", "rpoo_traces=other.trace").stdout.fnmatch_lines(["*names no model*"])


@pytest.mark.parametrize(
    ("marked", "told"),
    [
        ("rpoo_online()", "takes a model"),
        ("rpoo_online('locker.rpoo', step=3)", "did you mean `steps`"),
        ("rpoo_online('locker.rpoo', timeout=3)", "use --rpoo-timeout"),
        ("rpoo_online('locker.rpoo', steps=0)", "`steps` must be"),
        ("rpoo_online('lokker.rpoo')", "cannot read this file"),
        ("rpoo_replay('locker.rpoo', 'regresions/*')", "finds no trace"),
        ("rpoo_replay('locker.rpoo', 'regressions/*', values={'TRIES': 4})", "no such input or output"),
    ],
)
def test_a_wrong_mark_is_an_error(project, marked, told):
    mark(project, marked)
    result = project.runpytest()
    result.assert_outcomes(errors=1)
    assert told in result.stdout.str() and "pytest_plugin" not in result.stdout.str()


def test_one_test_may_have_several_marks(project):
    mark(project, "rpoo_online('locker.rpoo', seed=5, steps=9)", "rpoo_replay('locker.rpoo', '**/*.trace')")
    result = project.runpytest()
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*with --rpoo-seed=5"])


@pytest.mark.parametrize("title", ["m.rpoo", "l'été \\.rpoo", "a\" in 'b', saved by rpoo."])
def test_a_heading_is_read_as_people_save_it(write, title):
    text = f"\ufeff// See ticket 7.\r\n\r\n  // {heading_for(title, title)}\r\nLOCK\r\n"
    assert title_in(write("t.trace", text)) == title
