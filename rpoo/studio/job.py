"""An `rpoo` command in a process of its own, so that it can be stopped at any moment."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rpoo.studio.project import Json

_MAIN = "rpoo.cli.job"
_SECONDS_TO_END = 2.0
_FOR_A_TERMINAL = re.compile(r"^(\[\d+ s\] |Usage: rpoo |Try 'rpoo ).*\n+", re.MULTILINE)
_OPTION = re.compile(r"(?<![^\s(`'])--[a-z][a-z-]*")
_IN_THE_PAGE = {
    "--first stops at the first test case": "“First case found” stops at the first",
    "a suite with --purpose": "a suite with a purpose",
    "that --cases asks for": "that you asked for",
    "use --cover edges or timers": "select “Cover edges”",
    "use --cover edges": "select “Cover edges”",
    "--cover transfers": "“Cover transfers”",
    ", which --json lists": "",
}


def for_the_page(said: str) -> str:
    """A command's words, with the page's controls in the place of its options."""
    for words, instead in _IN_THE_PAGE.items():
        said = said.replace(words, instead)
    return said


class Job:
    def __init__(self, arguments: Sequence[str], folder: Path) -> None:
        self._folder = folder
        self._started = time.monotonic()
        self._options = set(_OPTION.findall(" ".join(arguments)))
        self.cancelled = False
        # With -P, a file in the user's folder cannot stand in for a module.
        command = [sys.executable, "-P", "-X", "utf8", "-m", _MAIN, str(folder), *arguments]
        with (folder / "out").open("wb") as out, (folder / "err").open("wb") as err:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        self.number = self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def cancel(self) -> None:
        if self.running:
            self.cancelled = True
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END)
            self._process.kill()
            self._process.wait()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def progress(self) -> str:
        return f"{self.seconds:.0f} s: {self._read('progress') or 'working'}"

    @property
    def verdicts(self) -> list[Json]:
        """Those of the cases that have run so far."""
        return [json.loads(line) for line in self._read("verdicts").split("\n")[:-1]]

    @property
    def warnings(self) -> str:
        """So far, and with its errors."""
        said = for_the_page(_FOR_A_TERMINAL.sub("", self._read("err")))
        if options := sorted(set(_OPTION.findall(said)) - self._options):
            said += f"To give {' or '.join(options)}, run the command in a terminal.\n"
        return said

    @property
    def result(self) -> str:
        return self._read("out")

    @property
    def remarks(self) -> str:
        """Once it has ended."""
        if self.cancelled:
            return f"{self.warnings}Cancelled."
        return self.warnings or ("" if self.result else f"It ended with status {self._process.returncode}.")

    def _read(self, name: str) -> str:
        with suppress(FileNotFoundError):
            return (self._folder / name).read_text("utf-8", "replace")
        return ""
