import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import rpoo
from rpoo.api.suites import open_suite
from rpoo.execution.results import Reached
from rpoo.suites.file.storing import write_suite

MODEL = """
class Machine(user: User) {
  transition tea  { do user?coin() & user.tea() }
  transition soup { do user?coin() & user.soup() }
}
environment class User(machine: Machine) {
  place ready = 1
  transition pay  { take ready  do machine!coin() }
  transition tea  { do machine?tea()  put ready }
  transition soup { do machine?soup()  put ready }
}
system { machine = Machine(user)  user = User(machine) }
"""
ADAPTER = """
import rpoo
class Machine(rpoo.BaseAdapter):
    quiet_when_idle = True
    def __init__(self, drink="tea"): self.drink = drink
    def coin(self): self.reply(self.drink)
"""


@pytest.fixture(params=["run", "test"])
def command(request, write, cli, tmp_path):
    model = write("m.rpoo", MODEL)
    rpoo.select_suite(model, cover="transitions").save(tmp_path / "s.json")
    start = ["run", tmp_path / "s.json"] if request.param == "run" else ["test", model, "--steps=20"]
    system = ["--adapter", f"{write('only_tea.py', ADAPTER)}:Machine", "--failures", tmp_path]
    return lambda *more: cli(*start, *system, *more)


def test_a_pass_needs_the_minimum(command, tmp_path):
    met = json.loads(command("--min-coverage=10", "--json").out)
    assert (met["verdict"], met["min_coverage"]) == ("PASS", {"percent": 10, "met": True})
    xml, html = tmp_path / "r.xml", tmp_path / "r.html"
    status, out, _ = command("--min-coverage=99.5", "--junit", xml, "--html", html)
    sentence = "The coverage of transitions is below the required 99.5%."
    assert status == 3 and f"{sentence}\nINCONCLUSIVE: " in out and sentence in html.read_text()
    assert [error.get("message") for error in ElementTree.parse(xml).iter("error")] == [sentence]
    assert command("--min-coverage=100", "-O", "drink=mud").status == 1


@pytest.mark.parametrize("more", ["101", "nan", "-1", "1 --replay=t.trace"])
def test_a_wrong_minimum_is_refused(command, more):
    status, _, error = command(*f"--min-coverage={more}".split())
    assert status == 2 and "--min-coverage" in error


def test_a_suite_with_no_criterion_has_no_coverage_to_require(write):
    selected, suite = open_suite(rpoo.select_suite(write("m.rpoo", MODEL))), write("s.json", "")
    write_suite(replace(selected, coverage=None), suite)
    with pytest.raises(rpoo.InputError, match="criterion"):
        rpoo.run_suite(suite, "true", min_coverage=1)


@pytest.mark.parametrize(
    ("reached", "total", "percent", "is_below"),
    [
        (2, 3, 66.6, False),
        (2, 3, 66.7, True),
        (11, 1000, 1.1, False),
        (9, None, 1, True),
        (0, None, 0, False),
    ],
)
def test_the_share_is_exact(reached, total, percent, is_below):
    assert Reached("edges", reached, total, ()).is_below(percent) == is_below
