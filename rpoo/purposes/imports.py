"""The test patterns that a purpose file can use: its own, the bundled ones, and those of other files."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from lark import Token

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, read_text
from rpoo._support.wording import did_you_mean
from rpoo.messages.parser import parse_term
from rpoo.purposes.syntax import MAX_BYTES, Node, Source, children

MAX_FILES = 100
DECLARATIONS = ("import_", "pattern")

Reader = Callable[[FilePath, int], str]


class TestPattern(NamedTuple):
    source: Source
    node: Node
    name: Token
    roles: list[Token]
    body: Node


def bundled_files() -> dict[str, Path]:
    """Each has one test pattern, of its own name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("library").glob("*.purpose"))}


def described_patterns() -> str:
    """The bundled ones: each heading, with the comment that opens its file."""
    entries = []
    for name, path in bundled_files().items():
        source = Source(str(path), read_text(path))
        roles = Library(source, source.parse("body")).patterns[name].roles
        comment = takewhile(lambda line: line.startswith("//"), source.text.split("\n"))
        entries.append("\n".join([f"{name}({', '.join(roles)})", *(f" {line[2:]}" for line in comment)]))
    return "\n\n".join([*entries, "A purpose file has `import NAME`, then `use NAME(ROLE = MESSAGE, ...)`."])


class Library:
    """All the patterns of a file and of those that it imports, directly or not, share one set of names."""

    def __init__(self, source: Source, body: Node, read: Reader = read_text) -> None:
        self.patterns: dict[str, TestPattern] = {}
        self._source, self._read = source, read
        self._imports = [line for line in children(body) if line.data == "import_"]
        self._files = {os.path.realpath(source.name)} if self._imports else set()
        self._size = len(source.text.encode(errors="replace"))
        self._add(source, body)

    def whole_text(self) -> str | None:
        """If the file has imports: the same purpose with none, and with its steps on the same lines."""
        text = self._source.text
        for line in reversed(self._imports):
            text = f"{text[: line.meta.start_pos]}// {text[line.meta.start_pos :]}"
        imported = (each for each in self.patterns.values() if each.source is not self._source)
        return (
            text + "".join(f"\n{each.source.spelling(each.node)}\n" for each in imported)
            if self._imports
            else None
        )

    def _add(self, source: Source, body: Node) -> None:
        for line in children(body):
            if line.data == "import_":
                self._import(source, *children(line))
            elif line.data == "pattern":
                self._declare(source, line)
            elif source is not self._source:
                raise InputError("an imported file has only patterns and imports", source.place(line))

    def _declare(self, source: Source, line: Node) -> None:
        name, roles, body = children(line)
        if first := self.patterns.get(name):
            place = first.source.place(first.name)
            problem = f"there is a pattern `{name}` already, at {place.file}:{place.line}"
            raise InputError(problem, source.place(name))
        for at, role in enumerate(roles.children):
            if role in roles.children[:at]:
                raise InputError(f"this pattern has a role `{role}` already", source.place(role))
        if not body.children:
            raise InputError("there is no step between these braces", source.place(name))
        self.patterns[str(name)] = TestPattern(source, line, name, roles.children, body)

    def _import(self, source: Source, word: Token) -> None:
        path = _path(source, word)
        if (real := os.path.realpath(path)) in self._files:
            return
        self._files.add(real)
        try:
            text = self._read(path, MAX_BYTES)
        except InputError as error:
            raise InputError(f"{path}: {error.diagnostics[0].message}", source.place(word)) from None
        self._size += len(text.encode()) + len("// ") * text.count("import")
        if self._size > MAX_BYTES or len(self._files) > MAX_FILES:
            limits = f"{MAX_FILES} files and {MAX_BYTES / 2**20:g} MB"
            raise InputError(f"a purpose with its imports may have at most {limits}", source.place(word))
        imported = Source(str(path), text)
        self._add(imported, imported.parse("body"))


def _path(source: Source, word: Token) -> Path:
    place = source.place(word)
    if word.type == "NAME":
        if path := bundled_files().get(word):
            return path
        hint = did_you_mean(word, bundled_files()) or "; `rpoo purpose --patterns` lists them"
        raise InputError(f"rpoo has no pattern `{word}`{hint}", place)
    name = str(parse_term(word, place))
    if not (name.lower().endswith(".purpose") and name.isprintable()):
        raise InputError("the name of an imported file must end in .purpose", place)
    return Path(source.name).parent / name
