"""Reading users' files within a size limit, and writing files whole or not at all."""

from __future__ import annotations

import functools
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rpoo._support.errors import InputError, Span, as_input_error

FilePath = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * 2**20


@dataclass(frozen=True)
class TextFile:
    """A file's text in memory. `reading` and `read_text` take it in place of a path, and touch no disk."""

    name: str
    text: str

    def __fspath__(self) -> str:
        return self.name

    __str__ = __fspath__


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    if isinstance(path, TextFile):
        yield io.BytesIO(path.text.encode(errors="surrogatepass"))
        return
    with as_input_error("cannot read this file", path), Path(path).open("rb") as file:
        yield file


def read_text(path: FilePath, limit: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, with no byte order mark, and with `\\n` for every line break."""
    return read_as_saved(path, limit).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: FilePath, limit: int) -> bytes:
    with reading(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"this file is larger than the limit of {limit / 2**20:g} MB", Span(str(path)))
    return data


def read_as_saved(path: FilePath, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this file is not UTF-8 text; save it as UTF-8", Span(str(path), line)) from None


def kept(path: FilePath, limit: int = MAX_TEXT_BYTES) -> TextFile:
    """A file as it is now, to be parsed and stored."""
    return TextFile(str(path), read_text(path, limit))


@contextmanager
def writing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that replaces `path` only when the block ends without an exception."""
    with as_input_error("cannot write this file", path):
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device such as /dev/stdout must not be replaced.
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = _draft_of(target)
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    with writing(path) as file:
        file.write(text.encode())


def make_folder(folder: FilePath) -> None:
    with as_input_error("cannot make this folder", folder):
        Path(folder).mkdir(parents=True, exist_ok=True)


def check_destination(
    path: FilePath | None, inputs: Iterable[FilePath | None] = (), *, new_model: bool = False
) -> None:
    """Call before long work: refuses an output that cannot be written, or that would destroy an input."""
    if path is None:
        return
    with as_input_error("cannot write this file", path):
        problem = _obstacle(Path(path), [Path(each) for each in inputs if each is not None], new_model)
    if problem:
        raise InputError(f"cannot write this file: {problem}", Span(str(path)))


def _obstacle(path: Path, inputs: list[Path], new_model: bool) -> str | None:
    if "\0" in str(path):
        return "its name has a null character"
    if str(path) == "-":
        return "`-` does not stand for standard output here; give a file's name"
    if new_model and path.exists():
        return "this model exists, and is not replaced; remove it first"
    if not new_model and path.suffix.lower() == ".rpoo":
        return "an output may not take the place of a model; give it another suffix"
    if path.is_dir():
        return "it is a folder"
    if not path.parent.is_dir():
        return "there is no such folder"
    if path.exists():
        if not path.is_file():
            return None
        if any(os.path.exists(each) and path.samefile(each) for each in inputs):  # noqa: PTH110  # Never raises.
            return "it is also an input, which would be lost"
        if not os.access(path, os.W_OK):
            return "it is read-only"
    elif path.is_symlink():
        with suppress(FileNotFoundError):
            path.stat()  # Raises on a loop of links.
    draft = _draft_of(path.resolve())
    draft.touch(exist_ok=False)
    draft.unlink()
    return None


def _draft_of(target: Path) -> Path:
    return target.with_name(f".rpoo-{os.urandom(6).hex()}.part")


def bundled(kind: str, name: str) -> Path:
    """A file or folder of the repository that a wheel brings along."""
    package = Path(__file__).parents[1]
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / kind / name


def _cache_folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "rpoo")]
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111, never raises
    return [Path(__file__).parents[1] / "__pycache__", Path(users, "rpoo")]


@functools.cache
def cache_folder() -> Path:
    """Where new compiled code and parsers' tables go. If no folder can be written, nothing is kept."""
    for folder in _cache_folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _cache_folders()[0]


def cache_file(name: str, *depends_on: object) -> Path:
    """The file in whichever cache holds it, even a read-only one, or else the place to write it."""
    name = f"{zlib.crc32(repr([sys.version, *depends_on]).encode()):08x}-{name}"
    places = [folder / name for folder in (cache_folder(), *_cache_folders())]
    return next((place for place in places if os.access(place, os.R_OK)), places[0])
