"""Runs the examples of every page, top to bottom, in a scratch folder.

A fence opened with `file=NAME` writes that file. In a `console` fence, each `$` line must print the
lines below it, where `...` matches anything, and exit with 0 or with the N of a closing `# exit N`.
A `python` fence is run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.output import without_passing_remarks
from tests.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1"}
    return subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def fits(expected, output):
    def trimmed(text):
        return "\n".join(line.rstrip() for line in text.strip().splitlines()) + "\n"

    lines = [
        r"(?s:.*\n)?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in trimmed(expected).splitlines()
    ]
    return any(
        re.fullmatch("".join(lines), trimmed(text)) for text in (output, without_passing_remarks(output))
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    for folder in ("models", "purposes", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for language, name, body in FENCE.findall(page.read_text(encoding="utf-8")):
        if name:
            (tmp_path / name).write_text(body, encoding="utf-8")
        elif language == "python":
            result = run([sys.executable, "-c", body], tmp_path)
            assert result.returncode == 0, result.stdout
        elif language == "console":
            for command, expected in COMMAND.findall(body):
                result = run(["bash", "-c", command], tmp_path)
                status = re.search(r"# exit (\d+)$", command)
                assert fits(expected, result.stdout), f"$ {command}\n{result.stdout}"
                assert result.returncode == (int(status[1]) if status else 0), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
