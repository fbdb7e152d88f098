"""An `rpoo` command in a process of its own, so that it can be stopped at any moment."""

from __future__ import annotations

import logging
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rpoo._report import PROGRESS, logger
from rpoo.cli.main import main

_PROGRESS_LINE = re.compile(r"^\[\d+ s\] .*\n", re.MULTILINE)


class Job:
    def __init__(self, arguments: Sequence[str], folder: Path) -> None:
        self._folder = folder
        self._started = time.monotonic()
        self.cancelled = False
        # With -P, a file in the user's folder cannot stand in for a module.
        command = [sys.executable, "-P", "-X", "utf8", "-m", __name__, str(folder / "progress"), *arguments]
        with (folder / "said").open("wb") as said:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=said, stderr=said)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def succeeded(self) -> bool:
        return self._process.poll() == 0

    def cancel(self) -> None:
        if self.running:
            self.cancelled = True
            self._process.kill()
            self._process.wait()

    def report(self) -> str:
        """How far it is, or what it has printed."""
        if self.running:
            progress = ""
            with suppress(FileNotFoundError):
                progress = (self._folder / "progress").read_text("utf-8", "replace")
            return f"{time.monotonic() - self._started:.0f} s: {progress or 'working'}"
        if self.cancelled:
            return "Cancelled."
        said = _PROGRESS_LINE.sub("", (self._folder / "said").read_text("utf-8", "replace")).strip()
        return said or f"It ended with status {self._process.returncode}."


class _ProgressFile(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == PROGRESS:
            self._path.write_text(record.getMessage(), "utf-8")


if __name__ == "__main__":
    logger.addHandler(_ProgressFile(Path(sys.argv[1])))
    sys.exit(main(sys.argv[2:]))
