"""Reading users' files within a size limit, and writing files whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rpoo._errors import InputError, Span

FilePath = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * 2**20


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    try:
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", Span(str(path))) from None


def read_text(path: FilePath, limit: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, with no byte order mark, and with `\\n` for every line break."""
    with reading(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"this file is larger than the limit of {limit / 2**20:g} MB", Span(str(path)))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this file is not UTF-8 text; save it as UTF-8", Span(str(path), line)) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def writing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that replaces `path` only when the block ends without an exception."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device such as /dev/stdout must not be replaced.
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".rpoo-{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write this file: {error.strerror}", Span(str(path))) from None


def write_text(path: FilePath, text: str) -> None:
    with writing(path) as file:
        file.write(text.encode())
