"""A suite that holds its specification, and is judged by it."""

import json
import pickle
import random
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import rpoo
from rpoo._support.errors import InputError
from rpoo.execution.monitor.monitor import Monitor
from rpoo.ioco.compiled import automaton
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.messages.parser import label_of
from rpoo.specification.specification import read_specification
from rpoo.suites.cases.source import BLOCK
from rpoo.suites.file.storing import parse_suite, read_suite, suite_text
from rpoo.suites.selection import select_suite
from tests.paths import MODELS, PURPOSES, ROOT

SAMPLE = Path(__file__).parent / "version-2.json"
"""A model with an import, a constant, a side file and a purpose. Never change it."""
RELEASED = ROOT / "tests/release/stored"
SELECTIONS = {
    "vending": ("Vending", "models/vending.rpoo"),
    "sessions": ("Sessions", "inputs/sessions.rpoo"),
    "printer": ("Printer", "inputs/printer.rpoo -D JOBS=3"),
    "tickets": ("Tickets", "models/tickets.rpoo --purpose purposes/third-ticket.purpose"),
    "lamp": (
        "Lamp",
        "inputs/lamp.aut --io inputs/lamp.io --hide inputs/lamp.hide --rename inputs/lamp.rename",
    ),
    "buffer": ("Buffer", "inputs/buffer.pnml"),
    "till": ("Till", "inputs/till.rpoo --atomic"),
}


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released"))


def run(cli, suite, system):
    return cli("run", suite, "--adapter", f"{RELEASED}/systems.py:{system}", "--shrink-seconds", 0)


def test_the_sample_still_runs_and_is_written_the_same(cli):
    assert (run(cli, SAMPLE, "Printer").status, run(cli, SAMPLE, "WrongPrinter").status) == (0, 1)
    assert suite_text(read_suite(SAMPLE)) == SAMPLE.read_text()
    assert '\n    {"send": "user:printer.job(3)"},\n' in SAMPLE.read_text()


@pytest.mark.usefixtures("released")
@pytest.mark.parametrize("name", SELECTIONS)
@pytest.mark.slow
def test_version_1_is_written_as_released_and_version_2_needs_no_other_file(cli, name):
    system, arguments = SELECTIONS[name]
    cli("suite", *arguments.split(), "--format-version", 1, "-o", "old.json")
    assert Path("old.json").read_text() == Path(f"suites/{name}.json").read_text()
    cli("suite", *arguments.split(), "--format-version", 2, "-o", "new.json")
    for folder in ("models", "purposes", "inputs"):
        shutil.rmtree(folder)
    assert (run(cli, "new.json", system).status, run(cli, "new.json", f"Wrong{system}").status) == (0, 1)
    assert cli("export", "new.json").out == Path(f"listings/{name}.txt").read_text()
    assert suite_text(pickle.loads(pickle.dumps(read_suite("new.json")))) == Path("new.json").read_text()


@pytest.mark.parametrize(("version", "verdict"), [(1, "INCONCLUSIVE"), (2, "FAIL")])
def test_a_surprise_far_from_every_plan_fails(tmp_path, monkeypatch, version, verdict):
    monkeypatch.setattr(automaton, "SPARE_EDGES", 0)
    model, purpose = MODELS / "tickets.rpoo", PURPOSES / "third-ticket.purpose"
    rpoo.select_suite(model, purpose=purpose, format_version=version).save(tmp_path / "s.json")
    suite = read_suite(tmp_path / "s.json")
    monitor = Monitor(suite.judge, suite.fixed_names)
    for number in (1, 2, 3, 4, 5, 6, 99):
        monitor.send(label_of("visitors:dispenser.pull()"))
        if not monitor.observe(label_of(f"dispenser:visitors.ticket({number})")):
            break
    assert monitor.outcome.verdict == verdict
    assert (number == 99) == (version == 2)


def edited(old, new):
    assert old in SAMPLE.read_text()
    return SAMPLE.read_text().replace(old, new, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"send": "user:printer.job(3)"', '"send": "user:printer.job(4)"', "cases[0] has been changed"),
        ('    {"send": "user:printer.job(3)"},\n', "", "cases[0] has been changed"),
        ('"send"', '"sned"', "cases[0].plan[0] has the unknown key `sned`"),
        ('"send": "user', '"send": "\\nuser', "cases[0].plan[0].send has a line break"),
        ('"JOBS": "3"', '"JOBS": "2"', "specification has been changed"),
        ('"JOBS": "3"', '"JOBS": 3', "specification.constants[...] has `int` where `str` belongs"),
        ("ordered {", "{", "specification has been changed"),
        ('"observe": 20', '"observe": 0', "observe has been changed"),
        ('"observe": 20,', "", "it lacks the key `observe`"),
        ('"max_states": 20000', '"max_states": 0', "max_states is wrong"),
        ('"criterion": "responses"', '"criterion": "edges"', "coverage has been changed"),
        ('"version": 2', '"version": 1', "specification has `object` where `str` belongs"),
    ],
)
def test_an_edit_is_refused_with_its_place(old, new, cause):
    with pytest.raises(InputError) as error:
        parse_suite(edited(old, new), "s.json")
    assert cause in str(error.value)


def test_no_line_can_be_lost_unnoticed():
    lines = SAMPLE.read_text().splitlines(keepends=True)
    for at in range(len(lines)):
        with pytest.raises(InputError):
            parse_suite("".join(lines[:at] + lines[at + 1 :]), "s.json")


def test_a_reformatted_copy_reads_the_same(write):
    spaced = json.dumps(json.loads(SAMPLE.read_text()), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert suite_text(read_suite(write("s.json", f"\ufeff\r\n{spaced}"))) == SAMPLE.read_text()


def test_cases_may_be_deleted(tmp_path):
    rpoo.select_suite(MODELS / "vending.rpoo", values={"CUPS": 1}).save(tmp_path / "s.json")
    value = json.loads((tmp_path / "s.json").read_text())
    del value["cases"][0]
    [case] = parse_suite(json.dumps(value), "s.json").cases
    assert (case.name, case.nodes[0].send) == ("case-2", label_of("user:machine.coin()"))


def resealed(change):
    """As another program might write it, with checksums that fit."""
    value = json.loads(SAMPLE.read_text())
    change(value)
    for key, part in (("specification", value["specification"]), ("case case-1", value["cases"][0])):
        value["checksums"][key] = f"{zlib.crc32(json.dumps(part, sort_keys=True).encode()):08x}"
    return json.dumps(value)


@pytest.mark.usefixtures("released")
def test_an_import_is_never_read_from_the_disk(monkeypatch):
    monkeypatch.chdir("inputs")
    assert Path("sizes.rpoo").exists()
    with pytest.raises(InputError, match="not among the files that are kept with the model"):
        parse_suite(resealed(lambda suite: suite["specification"]["files"].pop()), "s.json")


@pytest.mark.parametrize("name", ["conference", "bank"])
@pytest.mark.slow
def test_beyond_its_stored_states_a_suite_allows_what_its_model_does(monkeypatch, name):
    monkeypatch.setattr(automaton, "SPARE_EDGES", 10)
    specification = read_specification(MODELS / f"{name}.rpoo")
    made = select_suite(specification, strategy="random", cases=1)
    suite, model, chance = parse_suite(suite_text(made), "s"), LazyAutomaton(specification), random.Random(0)
    beyond = 0
    for _ in range(30):
        ours = theirs = 0
        for _ in range(12):
            allowed, expected = suite.automaton.allowed(ours), model.allowed(theirs)
            assert [*map(set, allowed[:2])] == [*map(set, expected[:2])]
            label = chance.choice([*allowed.inputs, *allowed.outputs])
            ours, theirs = allowed.target(label), expected.target(label)
        beyond += ours >= BLOCK
    assert beyond


def test_a_plan_that_the_specification_forbids_is_an_error_and_no_verdict(cli, write):
    text = resealed(lambda suite: suite["cases"][0]["plan"].insert(0, {"send": "user:printer.job(3)"}))
    result = run(cli, write("s.json", text), "Printer")
    assert result.status == 2
    assert "step 1 of case `case-1`, `user:printer.job(3)`, is no input that is allowed there" in result.err


@pytest.mark.slow
def test_a_run_loads_no_numba():
    arguments = ["run", str(SAMPLE), "--adapter", f"{RELEASED}/systems.py:Printer"]
    code = (
        f"import sys; from rpoo.cli.main import main; sys.exit(main({arguments}) or 'numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False, capture_output=True).returncode == 0
