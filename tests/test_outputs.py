"""Where results go: output files, pipes and standard output."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paths import MODELS

VENDING = MODELS / "vending.rpoo"
INPUTS = {
    "broken.rpoo": "not a model",
    "m.aut": 'des (0, 1, 3)\n(0, "a", 1)\n',
    "p.aut": 'des (0, 2, 2)\n(0, "a", 1)\n(1, ACCEPT, 1)\n',
    "v.io": "input\na\n",
    "s.scenario": "user:machine!coin()\n",
}


@pytest.fixture
def folder(tmp_path, write, monkeypatch):
    for name, text in INPUTS.items():
        write(name, text)
    (tmp_path / "folder.aut").mkdir()
    (tmp_path / "link.aut").symlink_to("m.aut")
    (tmp_path / "loop.aut").symlink_to("loop.aut")
    (tmp_path / "astray.aut").symlink_to("nowhere/x.aut")
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.iterdir())
    yield
    assert set(tmp_path.iterdir()) == before
    assert {name: (tmp_path / name).read_text() for name in INPUTS} == INPUTS


@pytest.mark.parametrize(
    "command",
    [
        "explore broken.rpoo -o",
        "generate broken.rpoo p.aut -o",
        "purpose broken.rpoo s.scenario -o",
        "simulate broken.rpoo --random 1 --save",
    ],
)
@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("nowhere/x.aut", "no such folder"),
        ("m.aut/x.aut", "no such folder"),
        ("folder.aut", "it is a folder"),
        ("loop.aut", "symbolic links"),
        ("astray.aut", "No such file"),
        pytest.param("x" * 300 + ".aut", "too long", id="long"),
    ],
)
def test_a_bad_output_is_refused_before_the_model_is_read(cli, folder, command, output, cause):
    result = cli(*command.split(), output)
    assert result.status == 2
    assert result.err.startswith(f"{output}: error: cannot write this file: ")
    assert cause in result.err


@pytest.mark.parametrize(
    "command",
    [
        "explore m.aut -o m.aut",
        "explore m.aut -o link.aut",
        "explore m.aut --view tester --io v.io -o v.aut",
        "generate m.aut p.aut -o p.aut",
        "generate m.aut p.aut -o folder.aut/../m.aut",
        "generate m.aut p.aut --io v.io -o v.io",
        "purpose broken.rpoo p.aut -o p.aut",
    ],
)
def test_an_output_never_replaces_an_input(cli, folder, command):
    result = cli(*command.split())
    assert result.status == 2
    assert "also an input" in result.err


@pytest.mark.parametrize("command", ["explore broken.rpoo", "explore m.aut", "generate m.aut p.aut"])
def test_an_output_never_replaces_a_model(cli, folder, command):
    result = cli(*command.split(), "-o", "broken.rpoo")
    assert result.status == 2
    assert "place of a model" in result.err


@pytest.mark.parametrize(
    "command",
    ["explore m.aut", "generate m.aut p.aut", "suite m.aut", "reduce m.aut --by strong", "draw m.aut"],
)
def test_a_dash_is_no_files_name(cli, folder, command):
    result = cli(*command.split(), "-o", "-")
    assert result.status == 2
    assert "does not stand for standard output" in result.err


def test_a_run_may_extend_its_script(cli, write):
    script = write("s.scenario", INPUTS["s.scenario"])
    assert cli("simulate", VENDING, "--script", script, "--random", 1, "--save", script).status == 0
    assert len(script.read_text().splitlines()) == 2


def rpoo(*arguments, stdout=subprocess.PIPE, typed=b"", **variables):
    command = [sys.executable, "-m", "rpoo", *map(str, arguments)]
    return subprocess.run(
        command, input=typed, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | variables, check=False
    )


@pytest.mark.parametrize("command", ["check", "simulate"])
@pytest.mark.slow
def test_a_closed_pipe_is_no_answer(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = rpoo(command, VENDING, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk():
    with Path("/dev/full").open("wb") as full:
        done = rpoo("check", VENDING, stdout=full)
    assert done.returncode == 2
    assert done.stderr == b"error: cannot write to standard output: No space left on device\n"


@pytest.mark.parametrize("options", [["--random", 1], []])
@pytest.mark.slow
def test_labels_are_utf_8_in_any_locale(write, options):
    model = write("m.rpoo", "class A { transition 名 {} } system { é = A() }")
    done = rpoo("simulate", model, *options, typed="é:名\n".encode(), PYTHONIOENCODING="latin-1")
    assert done.returncode == 0
    assert "é:名" in done.stdout.decode().splitlines()


@pytest.mark.parametrize("command", ["check", "simulate", "explore", "purpose", "generate", "demo"])
def test_help_shows_no_value_after_a_flag(cli, command):
    rows = [row for row in cli(command, "--help").out.splitlines() if "--help" not in row]
    assert any("--json" in row for row in rows)
    assert not any("<bool>" in row for row in rows)
