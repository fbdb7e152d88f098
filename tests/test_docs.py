"""Runs the examples of every page, top to bottom, in a scratch folder.

A fence opened with `file=NAME` writes that file. In a `console` fence, each `$` line must print the
lines below it, where `...` matches anything, and exit with 0 or with the N of a closing `# exit N`.
A `python` fence is run. Links, their anchors, and the repository's paths in backquotes must exist.
So must the names in a phrase such as "`a` and `b` in `rpoo/c.py`".
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.output import without_passing_remarks
from tests.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SOURCE_PATH = re.compile(r"`((?:rpoo|tests|benchmarks|models|purposes|examples|docs|\.ci)/[\w./-]*)`")
NAMES_IN_FILE = re.compile(r"((?:`\w+`(?:,|\s+and)?\s+)+)in\s+`(rpoo/[\w/]+\.\w+)`")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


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


@pytest.mark.slow
@each_page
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


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: lower case, no punctuation, and hyphens for blanks."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository, as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@each_page
def test_links(page):
    assert [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


@each_page
def test_source_paths(page):
    assert [path for path in SOURCE_PATH.findall(prose(page)) if not (ROOT / path).exists()] == []


@each_page
def test_names_in_source_files(page):
    assert [
        f"{name} in {path}"
        for names, path in NAMES_IN_FILE.findall(prose(page))
        for name in re.findall(r"`(\w+)`", names)
        if not re.search(rf"\b{name}\b", (ROOT / path).read_text("utf-8"))
    ] == []


def test_the_guide_has_the_layers_that_are_enforced():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    [contract] = [each for each in settings["contracts"] if each.get("containers") == ["rpoo"]]
    layers = " | ".join(contract["layers"]).split(" | ")
    folders = [layer for layer in reversed(layers) if (ROOT / "rpoo" / layer).is_dir()]
    assert (
        re.findall(r"^\| `rpoo/(\w+)` \|", prose(ROOT / "docs/internals/README.md"), re.MULTILINE) == folders
    )


def test_every_page_is_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES} - set(reached)
    assert sorted(reached) == sorted(PAGES)


def test_pages_that_the_source_names():
    sources = [path for folder in ("rpoo", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
