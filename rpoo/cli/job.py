"""The process of a studio's job: a command whose progress is kept in the folder that is named first."""

from __future__ import annotations

import json
import logging
import sys
from pathlib import Path

from rpoo._support.progress import PROGRESS, logger
from rpoo.cli.main import program


class _ProgressFiles(logging.Handler):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == PROGRESS:
            (self._folder / "progress").write_text(record.getMessage(), "utf-8")
        if case := getattr(record, "case", None):
            with (self._folder / "verdicts").open("a") as file:
                print(json.dumps(case), file=file)


if __name__ == "__main__":
    logger.addHandler(_ProgressFiles(Path(sys.argv.pop(1))))
    sys.exit(program())
