"""How the library tells of warnings and progress: through the `rpoo` logger."""

from __future__ import annotations

import logging

from rpoo._errors import Diagnostic, Span

logger = logging.getLogger("rpoo")

PROGRESS = logging.INFO - 5


def warn(message: str, span: Span | None = None) -> None:
    logger.warning("%s", Diagnostic(message, span, "warning"))


def note(message: str) -> None:
    logger.info("%s", message)


def progress(message: str) -> None:
    """Say how far a long job is. Each such message supersedes the one before."""
    logger.log(PROGRESS, "%s", message)
