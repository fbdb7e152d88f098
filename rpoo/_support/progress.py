"""How the library tells of warnings and progress: through the `rpoo` logger."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rpoo._support.errors import Diagnostic, Span

logger = logging.getLogger("rpoo")

PROGRESS = logging.INFO - 5


def warn(message: str, span: Span | None = None) -> None:
    logger.warning("%s", Diagnostic(message, span, "warning"))


def note(message: str) -> None:
    logger.info("%s", message)


def progress(message: str, **facts: object) -> None:
    """Say how far a long job is. Each such message supersedes the one before. Its record has the `facts`."""
    logger.log(PROGRESS, "%s", message, extra=facts)


@contextmanager
def held_back() -> Iterator[list[logging.LogRecord]]:
    """Collects this thread's warnings, for work that may be done again. `release` gives them."""
    held: list[logging.LogRecord] = []
    thread = threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if record.thread != thread or record.levelno != logging.WARNING:
            return True
        held.append(record)
        return False

    logger.addFilter(passes)
    try:
        yield held
    finally:
        logger.removeFilter(passes)


def release(held: Iterable[logging.LogRecord]) -> None:
    for record in held:
        logger.handle(record)
