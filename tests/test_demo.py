import json
import re
import shlex

import pytest

from rpoo.demo import PATTERNS
from rpoo.formats.aut.files import read_aut
from tests.paths import MODELS, PURPOSES, ROOT

pytestmark = pytest.mark.slow

SMALL = ("-D", "FORWARDS=2", "-D", "GRADES=1")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_leaves_the_case_study_and_the_graphs_that_generate_makes(cli, tmp_path):
    folder = tmp_path / "démo" / "a b"
    result = cli("demo", folder, *SMALL, "--json")
    assert (result.status, result.err) == (0, "")
    of_other_models = {PURPOSES / "third-ticket.purpose", PURPOSES / "two-jobs.purpose"}
    for source in {MODELS / "conference.rpoo", *PURPOSES.glob("*.*")} - of_other_models:
        assert (folder / source.name).read_bytes() == source.read_bytes()
    application = {path.name: path.read_bytes() for path in (ROOT / "examples/conference").glob("*.py")}
    assert contents(folder / "conference") == application
    report = json.loads(result.out)
    assert {name: run["verdict"] for name, run in report["runs"].items()} == {
        "correct": "PASS",
        "faulty": "FAIL",
    }
    assert report["constants"] == {"REVIEWS": "2", "FORWARDS": "2", "GRADES": "1"}
    for pattern, row in zip(PATTERNS, report["graphs"], strict=True):
        again = tmp_path / "again.aut"
        cli("generate", folder / "conference.rpoo", folder / pattern.file(".purpose"), *SMALL, "-o", again)
        assert again.read_bytes() == (folder / row["file"]).read_bytes()
        lts = read_aut(again)
        assert (row["purpose"], row["states"], row["transitions"]) == (
            pattern.name,
            lts.states,
            lts.transitions,
        )


def test_the_commands_that_it_shows_work(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done, to_try = cli("demo", *SMALL).out.split("Try next:")
    cd, *commands = map(shlex.split, to_try.strip().splitlines())
    assert cd == ["cd", "rpoo-demo"]
    monkeypatch.chdir(cd[1])
    assert [cli(*command[1:])[::2] for command in commands] == [(0, "")] * 4
    repeated = [cli(*shlex.split(line)) for line in re.findall(r"^\$ rpoo (.*)", done, re.MULTILINE)]
    assert [result.status for result in repeated] == [0, 0, 1]
    wrong = "form_101:screen[member].show_approval(1,1)   <-- wrong"
    assert wrong in done
    assert wrong in repeated[-1].out


def test_it_says_so_where_the_application_cannot_run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("rpoo.demo._HAS_PROCESSES", False)
    result = cli("demo", tmp_path, *SMALL)
    assert result.status == 0
    assert "The application was not tested" in result.out
    assert "FAIL" not in result.out


def test_it_runs_again_at_any_size_and_keeps_other_files(cli, write):
    notes = write("notes.txt", "mine")
    assert cli("demo", notes.parent, *SMALL).status == 0
    first = contents(notes.parent)
    assert cli("demo", notes.parent, *SMALL).status == 0
    assert contents(notes.parent) == first
    assert cli("demo", notes.parent, *SMALL, "-D", "GRADES=2").status == 0
    assert contents(notes.parent)["itinerary.graph.aut"] != first["itinerary.graph.aut"]
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("ran_before", [False, True], ids=["foreign", "edited"])
def test_it_replaces_no_file_of_the_user(cli, tmp_path, write, ran_before):
    if ran_before:
        cli("demo", tmp_path, *SMALL)
    (tmp_path / "conference").mkdir(exist_ok=True)
    names = ("conference/forms.py", "conference.rpoo", "itinerary.graph.aut")
    theirs = [write(name, "// mine\n") for name in names]
    before = contents(tmp_path)
    result = cli("demo", tmp_path, *SMALL)
    assert result.status == 2
    assert [line.partition(": error: ")[0] for line in result.err.splitlines()] == list(map(str, theirs))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["case-1.scenario", "conference"])
def test_it_does_not_write_through_a_link(cli, tmp_path, name):
    if name == "conference":
        (tmp_path / "elsewhere").mkdir()
    (tmp_path / name).symlink_to(tmp_path / "elsewhere")
    assert cli("demo", tmp_path, *SMALL).status == 2
    assert contents(tmp_path) == {}


def test_a_file_in_the_place_of_the_application(cli, tmp_path, write):
    write("conference", "mine")
    assert cli("demo", tmp_path, *SMALL).status == 2
    assert contents(tmp_path) == {"conference": b"mine"}


@pytest.mark.parametrize(("name", "cause"), [("file", "not a folder"), ("file/demo", "cannot make")])
def test_a_place_that_is_no_folder(cli, tmp_path, write, monkeypatch, name, cause):
    monkeypatch.delattr("rpoo.demo._generate")  # The refusal comes before the long work.
    write("file", "mine")
    result = cli("demo", tmp_path / name, *SMALL)
    assert result.status == 2
    assert cause in result.err


@pytest.mark.parametrize(("define", "cause"), [("REVIEWS=1", "cannot be played"), ("GRADE=2", "GRADES")])
def test_a_bad_constant_leaves_nothing(cli, tmp_path, define, cause):
    result = cli("demo", tmp_path / "demo", "-D", define)
    assert result.status == 2
    assert cause in result.err
    assert not (tmp_path / "demo").exists()
