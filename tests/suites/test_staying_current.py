"""Titles, short cases, the warning of a changed model, and updates."""

import difflib
import json
import shutil
from pathlib import Path

import pytest

import rpoo
from rpoo.suites.file.storing import read_suite, suite_text
from tests.examples.test_mosquitto import MODEL as MQTT
from tests.examples.test_mosquitto import SMALL
from tests.formats.plain_nets import PlainNet
from tests.paths import MODELS, PURPOSES
from tests.suites.test_version_2 import RELEASED, run
from tests.suites.test_version_2 import SAMPLE as VERSION_2

SAMPLE = Path(__file__).parent / "version-3.json"
"""With an import, a constant, and options of its own. Never change it."""
MODEL = Path("models/vending.rpoo")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(MODELS, "models")
    Path("suites").mkdir()


def change(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def checked(cli, *options, suite="suites/s.json"):
    """The exit status and the standard error of a run that the machine passes."""
    result = cli("run", suite, "--adapter", f"{RELEASED}/systems.py:Vending", *options)
    return result.status, result.err


def test_the_sample_still_runs_and_is_written_the_same(cli):
    assert (run(cli, SAMPLE, "Printer").status, run(cli, SAMPLE, "WrongPrinter").status) == (0, 1)
    assert suite_text(read_suite(SAMPLE)) == SAMPLE.read_text()


def test_a_title_starts_with_what_earlier_cases_lack():
    titles = rpoo.select_suite(MODEL, strategy="shortest", cover="messages").titles
    assert titles["case-1"] == "Machine.pay, Machine.serve"
    assert list(titles.values())[-1] == "Machine.refund, Machine.pay, Machine.serve"


def test_without_a_model_a_title_has_messages():
    suite = rpoo.select_suite(RELEASED / "inputs/lamp.aut", io=RELEASED / "inputs/lamp.io")
    assert all(title.startswith(str(suite.cases[name][0])) for name, title in suite.titles.items())


@pytest.mark.parametrize("options", [{}, {"strategy": "shortest"}, {"cover": "responses"}])
def test_short_cases_cover_as_much(options):
    whole, short = (rpoo.select_suite("models/bank.rpoo", max_steps=most, **options) for most in (None, 12))
    assert max(map(len, short.cases.values())) <= 12
    assert short.to_dict()["coverage"] == whole.to_dict()["coverage"]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("bank", {"strategy": "random"}),
        ("tickets", {"purpose": PURPOSES / "third-ticket.purpose", "strategy": "random"}),
    ],
)
def test_picked_paths_are_cut(model, options):
    suite = rpoo.select_suite(f"models/{model}.rpoo", max_steps=13, **options)
    assert 6 < max(map(len, suite.cases.values())) <= 13


@pytest.mark.parametrize("model", [MODEL, Path(__file__).parent / "timers.rpoo"])
def test_what_lies_too_far_out_is_listed(model):
    suite = rpoo.select_suite(model, max_steps=4)
    assert max(map(len, suite.cases.values())) <= 4
    assert suite.to_dict()["coverage"]["uncovered"]["in no case that fits in --max-steps"]


def test_a_purpose_that_lies_too_far_out_is_no_test():
    with pytest.raises(rpoo.NoTestError, match="no case fits in 3 steps"):
        rpoo.select_suite("models/tickets.rpoo", purpose=PURPOSES / "third-ticket.purpose", max_steps=3)


def test_only_a_change_of_words_is_warned_of(cli, monkeypatch):
    cli("suite", MODEL, "-o", "suites/s.json")
    MODEL.write_text("\ufeff// new\r\n" + MODEL.read_text().replace("  ", " \t").replace("\n", "\r\n\r\n"))
    assert checked(cli, "--require-current") == (0, "")
    change(MODEL, "n > 0", "n >= 1")
    status, warning = checked(cli)
    assert status == 0
    assert (
        "vending.rpoo has changed since this suite was made; run `rpoo suite --update suites/s.json`"
        in warning
    )
    monkeypatch.chdir("suites")
    assert checked(cli, "--require-current", suite="s.json")[0] == 2
    assert cli("suite", "--update", "s.json").status == 0
    assert checked(cli, "--require-current", suite="s.json") == (0, "")


def test_a_model_that_is_not_found_is_an_error_only_on_request(cli):
    cli("suite", MODEL, "-o", "suites/s.json")
    MODEL.rename("moved.rpoo")
    assert checked(cli) == (0, "")
    assert "vending.rpoo is not found" in checked(cli, "--require-current")[1]
    assert "is not found; name it before --update" in cli("suite", "--update", "suites/s.json").err
    assert cli("suite", "moved.rpoo", "--update", "suites/s.json").status == 0
    assert checked(cli, "--require-current") == (0, "")


def test_a_suite_of_version_2_is_checked_with_its_imports_and_updated(cli):
    shutil.copytree(RELEASED / "inputs", ".", dirs_exist_ok=True)
    shutil.copy(VERSION_2, "s.json")
    assert "has changed" not in run(cli, "s.json", "Printer").err
    Path("sizes.rpoo").write_text(Path("sizes.rpoo").read_text() + "\nconst MORE = 1\n")
    assert "sizes.rpoo has changed" in run(cli, "s.json", "Printer").err
    assert cli("suite", "--update", "s.json").status == 0
    assert rpoo.load_suite("s.json").cases == rpoo.load_suite(VERSION_2).cases
    assert "has changed" not in run(cli, "s.json", "Printer").err


def test_a_net_is_compared_by_its_meaning(cli):
    net = PlainNet([("p", 1, 9)], ["go?"], [("in", 0, 0, 1)]).pnml()
    Path("n.pnml").write_text(net)
    cli("suite", "n.pnml", "-o", "s.json")
    for text, has_changed in (
        (net.replace("<place", "\n<!-- x --><place"), False),
        (net.replace("go?", "do?"), True),
    ):
        Path("n.pnml").write_text(text)
        assert (
            "has changed" in checked(cli, "--require-current", "--case", "none", suite="s.json")[1]
        ) == has_changed


@pytest.mark.parametrize(
    "arguments",
    [
        "models/vending.rpoo -D CUPS=3 --max-steps 9 --observe 5",
        "models/bank.rpoo --strategy random --cases 5 --seed 3 --uioco",
        "models/bank.rpoo --strategy dissimilar --cover edges --minimise",
        "models/vending.rpoo --cover transfers --extra-states 1",
        f"{MODEL} --purpose {RELEASED}/../../conformance/graphs/vending-refund.purpose.aut",
        f"{Path(__file__).parent}/timers.rpoo",
        f"{RELEASED}/inputs/till.rpoo --atomic",
        f"{RELEASED}/inputs/lamp.aut --io {RELEASED}/inputs/lamp.io --hide {RELEASED}/inputs/lamp.hide",
    ],
)
@pytest.mark.slow
def test_an_update_with_no_change_changes_no_case(cli, arguments):
    assert cli("suite", *arguments.split(), "-o", "suites/s.json").status == 0
    assert cli("suite", "--update", "suites/s.json", "-o", "suites/t.json").status == 0
    old, new = (json.loads(Path(f"suites/{name}.json").read_text()) for name in "st")
    for key in ("origin", "specification", "purpose", "observe", "cases"):
        assert new[key] == old[key]
    assert new["coverage"]["uncovered"] == old["coverage"]["uncovered"]


def test_cases_keep_their_names_and_no_name_is_used_again(cli):
    cli("suite", MODEL, "--strategy", "shortest", "--cover", "messages", "-o", "s.json")
    old = rpoo.load_suite("s.json").cases
    change(MODEL, "coffee, tea", "coffee, soup")
    summary = json.loads(cli("suite", "--update", "s.json", "--json").out)
    new, holding = rpoo.load_suite("s.json").cases, [name for name in old if "tea" not in str(old[name])]
    assert summary["update"]["kept"] == holding != []
    assert summary["update"]["dropped"] == [name for name in old if name not in holding] != []
    assert [new[name] for name in holding] == [old[name] for name in holding]
    assert summary["update"]["added"][0] == f"case-{len(old) + 1}"
    assert summary["coverage"]["uncovered"] == {}
    last = summary["update"]["added"][0]
    assert cli("export", "s.json", "--case", last).out.startswith(f"// {last}: ")


def test_a_case_that_no_longer_meets_the_purpose_is_dropped(cli):
    Path("p.purpose").write_text("serve(tea)\n")
    cli("suite", MODEL, "--purpose", "p.purpose", "--first", "-o", "s.json")
    change("p.purpose", "tea", "coffee")
    assert "kept 0; added case-2; dropped case-1\n" in cli("suite", "--update", "s.json").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name a specification"),
        ("--update s.json --cover states", "does not go with --cover"),
        ("--update s.json -D CUPS=1", "does not go with -D"),
        (f"--update {RELEASED}/suites/vending.json -o t.json", "lacks its options"),
        (f"{MODEL} --cover transfers --max-steps 5", "does not go with --max-steps"),
        (f"{MODEL} --cover mutants --max-steps 5", "does not go with --max-steps"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, arguments, cause):
    result = cli("suite", *arguments.split())
    assert (result.status, cause in result.err) == (2, True)


@pytest.mark.slow
def test_a_ping_changes_under_a_tenth_of_the_mosquitto_plans(cli):
    def plan_lines():
        lines = Path("s.json").read_text().splitlines()
        return lines[lines.index(' "cases": [') : lines.index(' "coverage": {')]

    shutil.copy(MQTT, "mqtt.rpoo")
    assert (
        cli("suite", "mqtt.rpoo", *SMALL, "--cover", "responses", "--max-steps", 12, "-o", "s.json").status
        == 0
    )
    old = plan_lines()
    reply = "transition ping { read online({client: c})  do c?ping() & c.pingresp() }"
    change("mqtt.rpoo", "  transition suback", f"  {reply}\n  transition suback")
    change(
        "mqtt.rpoo", "  transition leave   ", "  transition ping { do broker!ping() }\n  transition leave "
    )
    assert "covered (100%)" in cli("suite", "--update", "s.json").out
    changed = [line for line in difflib.ndiff(old, plan_lines()) if line[0] in "+-"]
    assert sum("pingresp" in line for line in changed) == 2
    assert len(changed) < len(old) / 10
