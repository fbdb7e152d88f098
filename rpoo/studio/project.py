"""The model that the studio follows as it is edited, and the folder that it may write in."""

from __future__ import annotations

import glob
import hashlib
import os
import re
import shlex
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from rpoo._support.errors import InputError, RpooError, Span, as_input_error
from rpoo._support.files import check_destination, reading, writing
from rpoo.language import nodes
from rpoo.language.loader import load_model, load_sources
from rpoo.language.model import Model
from rpoo.language.program import imported_files
from rpoo.language.source import ModelSources
from rpoo.language.syntax.tokens import spelling
from rpoo.semantics.objects import initial_configuration
from rpoo.studio.journal import Edited

Json = dict[str, Any]

MADE = "made"
"""The folder for a job's files, in its scratch folder."""
_SCRATCH = ".rpoo-studio-"


class WouldOverwriteError(InputError):
    """The user must agree first."""


class Edition(NamedTuple):
    """The model's files at one time. While they have errors, it keeps the last model that had none."""

    number: int = 0
    """It depends only on the texts, so it outlasts a restart."""
    model: Model | None = None
    error: str = ""
    meaning: int = 0
    """A like number, which comments and layout do not change."""

    @staticmethod
    def of(model: Model | None, error: str = "") -> Edition:
        entry = Edition(model=model, error=error).entry
        sources = entry.sources or ModelSources("", ())
        words = [spelling(text) for _, text in sources.files], sources.constants, sources.environment
        return Edition(_digest(entry), model, error, _digest(words))

    @staticmethod
    def restored(entry: Edited) -> Edition:
        return Edition.of(load_sources(entry.sources) if entry.sources else None, entry.error)

    @property
    def entry(self) -> Edited:
        return Edited(self.model.program.sources if self.model and self.model.program else None, self.error)

    @property
    def classes(self) -> Mapping[str, nodes.Class]:
        return self.model.program.classes if self.model and self.model.program else {}


class Input(NamedTuple):
    """A file that a command reads."""

    path: Path
    content: bytes
    uploaded: bool = False
    """If so only its name is known, since a browser tells no folders."""
    title: str = ""


class Project:
    def __init__(
        self, path: Path, constants: Mapping[str, str], environment: Sequence[str], system: Sequence[str] = ()
    ) -> None:
        """`system` has the options that name the system under test."""
        if path.suffix.lower() != ".rpoo":
            raise InputError("the studio takes a model, whose name ends in .rpoo", Span(str(path)))
        with reading(path):
            pass
        self.path, self.system = path, system
        self.key = _digest(path.resolve())
        self._folder = path.parent.resolve()
        self._constants = constants
        self._environment = environment
        self._lock = threading.Lock()
        self._stamps: dict[Path, object] = {path: "unread"}
        self._edition = Edition()

    def edition(self) -> Edition:
        """Reads the model again if one of its files has changed."""
        with self._lock:
            if any(_stamp(file) != stamp for file, stamp in self._stamps.items()):
                self._stamps = {self.path: _stamp(self.path)}
                self._stamps |= {file: _stamp(file) for file in imported_files(self.path)}
                self._edition = self._read()
            return self._edition

    def arguments(self, command: str, *rest: str | Path, on_model: bool = True) -> list[str]:
        """Those of an `rpoo` command."""
        if not on_model:
            return [command, *map(_word, rest)]
        defines = [word for name, text in self._constants.items() for word in ("-D", f"{name}={text}")]
        handed = [word for name in self._environment for word in ("--environment", name)]
        return [command, *map(_word, (self.path, *rest)), *defines, *handed]

    def command(self, command: str, *rest: str | Path) -> str:
        return shlex.join(["rpoo", *self.arguments(command, *rest)])

    def beside(self, name: str) -> Path:
        return self.path.parent / name

    def name_of(self, path: Path) -> str:
        """The reverse of `beside`."""
        return os.path.relpath(path, self.path.parent)

    def places(self, inputs: Sequence[Input]) -> list[tuple[Path, bool]]:
        """Where a command finds each, and whether it is there yet. An upload is looked for nearby."""
        places: list[tuple[Path, bool]] = []
        for path, content, is_uploaded, _ in inputs:
            found = next(
                (p for p in (self._nearby(path.name) if is_uploaded else [path]) if _has(p, content)), None
            )
            if is_uploaded and not found:
                free = (self.beside(f"upload-{n}" * bool(n)) / path.name for n in count())
                taken = {each.path for each in inputs if not each.uploaded} | {each for each, _ in places}
                places.append((next(p for p in free if p not in taken and not os.path.lexists(p)), False))
            else:
                places.append((found or path, bool(found)))
        return places

    def _nearby(self, name: str) -> Iterator[Path]:
        for folder in dict.fromkeys([self.path.parent, Path()]):
            yield folder / name
            yield from sorted(folder.glob(f"[!.]*/{glob.escape(name)}"))

    @contextmanager
    def scratch(self, files: Mapping[Path, bytes]) -> Iterator[Path]:
        """A hidden folder beside the model, with these files."""
        with as_input_error("the studio must write in the model's folder"):
            folder = Path(mkdtemp(prefix=_SCRATCH, dir=self._folder))
        try:
            for path, content in {Path(".gitignore"): b"*\n", **files}.items():
                (folder / path).parent.mkdir(exist_ok=True)
                with writing(folder / path) as file:
                    file.write(content)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def without_scratch(self, text: str) -> str:
        """Calls the files in a scratch folder by the user's names for them."""
        return re.sub(re.escape(str(self._folder / _SCRATCH)) + rf"\w+[/\\]((\d+|{MADE})[/\\])?", "", text)

    def named(self, name: str, suffixes: Sequence[str]) -> Path:
        """A name with no suffix gets the first."""
        name = name.strip()
        if not (name and name.isprintable()):
            raise InputError("give the file a name of printable characters")
        return self.beside(name if Path(name).suffix else name + suffixes[0])

    def destination(self, name: str, suffixes: Sequence[str], overwrite: bool) -> Path:
        """A file beneath the model's folder."""
        path = self.named(name, suffixes)
        try:
            real = path.resolve()
        except (OSError, RuntimeError):
            raise InputError(f"cannot write `{name}`: it leads nowhere") from None
        if not real.is_relative_to(self._folder):
            raise InputError(f"the studio writes only beneath the model's folder, and `{name}` is outside it")
        if not {path.suffix.lower(), real.suffix.lower()} <= set(suffixes):
            raise InputError(f"the name must end in {' or '.join(suffixes)}")
        check_destination(path, self._stamps)
        if path.exists() and not overwrite:
            raise WouldOverwriteError(f"{path} exists already.")
        return path

    def _read(self) -> Edition:
        try:
            model = load_model(self.path, constants=self._constants, environment=self._environment)
            initial_configuration(model)
        except RpooError as error:
            return Edition.of(self._edition.model, str(error))
        return Edition.of(model)


def uploaded(name: str) -> Path:
    if not name.isprintable() or Path(name).name != name or name in ("", "..") or len(name.encode()) > 200:
        raise InputError("an uploaded file needs a plain name of at most 200 bytes")
    return Path(name)


def _word(given: str | Path) -> str:
    """A file's name must not read as an option."""
    return f".{os.sep}{given}" if isinstance(given, Path) and str(given).startswith("-") else str(given)


def _digest(value: object) -> int:
    """Small enough for a script's numbers."""
    return int.from_bytes(hashlib.blake2b(ascii(value).encode(), digest_size=6).digest())


def _has(path: Path, content: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
