"""A model's declarations by name, gathered from all its files and from the command line."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, read_text
from rpoo._support.wording import composed, shortened
from rpoo.language import nodes as s
from rpoo.language.limits import MAX_MODEL_BYTES
from rpoo.language.problems import Problems, hint
from rpoo.language.source import REPEATED, ModelSources, Source
from rpoo.language.syntax.parser import parse_expression, parse_model

Named = TypeVar("Named", s.Place, s.Transition, s.Parameter)
Reader = Callable[[FilePath, int], str]
"""Gives a file's text, if it has at most so many bytes."""
Parser = Callable[[Source, Problems], list[s.Located]]


@dataclass
class Program:
    """Values, types and functions each have names of their own. An enum is a value and a type."""

    sources: ModelSources = field(default_factory=lambda: ModelSources("", ()))
    values: dict[str, s.Constant | s.Enum] = field(default_factory=dict)
    """An enum's members lead to the enum."""
    enums: dict[str, s.Enum] = field(default_factory=dict)
    classes: dict[str, s.Class] = field(default_factory=dict)
    aliases: dict[str, s.Alias] = field(default_factory=dict)
    functions: dict[str, s.Function] = field(default_factory=dict)
    properties: dict[str, s.Property] = field(default_factory=dict)
    relations: dict[str, s.Relation] = field(default_factory=dict)
    system: s.System | None = None
    set_aside: list[s.Located] = field(default_factory=list)
    """Duplicates, and constants as they were before `-D`: to be checked, but not used."""

    def describe_value(self, name: str) -> str:
        declaration = self.values[name]
        if isinstance(declaration, s.Constant):
            return "a constant"
        return "an enum" if name in self.enums else f"a member of enum {declaration.name.text}"


class Names:
    """Names that must differ from each other."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._first: dict[str, tuple[str, s.Name]] = {}

    def add(self, name: s.Name, what: str) -> bool:
        first_what, first = self._first.setdefault(name.text, (what, name))
        if first is not name:
            message = f"`{name.text}` is already declared, as {first_what}, {where(first, name)}"
            self._problems.error(message, name.at)
        return first is name


def where(node: s.Located, seen_from: s.Located) -> str:
    span = node.at.span
    return f"on line {span.line}" if span.file == seen_from.at.span.file else f"at {span.file}:{span.line}"


def by_name(nodes: Iterable[Named], what: str, problems: Problems) -> dict[str, Named]:
    names = Names(problems)
    return {node.name.text: node for node in nodes if names.add(node.name, what)}


def read_program(
    path: FilePath,
    constants: Mapping[str, str],
    environment: Iterable[str],
    problems: Problems,
    read: Reader = read_text,
    resolve: Callable[[FilePath], str] = os.path.realpath,
    parse: Parser = parse_model,
) -> Program:
    """`resolve` gives the same for all the names of one file."""
    files: dict[str, str] = {}
    declarations = list(_declarations(path, problems, read, resolve, files, parse))
    classes = tuple(dict.fromkeys(environment))
    sources = ModelSources(str(path), (*files.items(),), (*sorted(constants.items()),), (*sorted(classes),))
    program = _gather(Program(sources), declarations, problems)
    if program.system is None and not (problems.unread_text or problems.unread_file):
        problems.error("the model has no `system { ... }`, which lists its first objects", Span(str(path)))
    for name, text in constants.items():
        _override(program, composed(name), text, problems)
    for name in map(composed, classes):
        if name in program.classes:
            program.classes[name] = replace(program.classes[name], environment=True)
        elif not (problems.unread_file or name in problems.unread_names):
            problems.error(
                f"--environment: the model has no class `{name}`{hint(name, program.classes)}", None
            )
    return program


def imported_files(path: FilePath) -> list[Path]:
    """Those that a model asks for, even if it has errors or they are missing."""
    files: list[Path] = []

    def read(file: FilePath, limit: int) -> str:
        files.append(Path(file))
        return read_text(file, limit)

    with suppress(InputError):
        list(_declarations(path, Problems(), read, os.path.realpath, {}))
    return files[1:]


def _declarations(
    path: FilePath,
    problems: Problems,
    read: Reader,
    resolve: Callable[[FilePath], str],
    files: dict[str, str],
    parse: Parser = parse_model,
) -> Iterator[s.Located]:
    """Those of an imported file come in the place of its first import. Fills in `ModelSources.files`."""
    text = read(path, MAX_MODEL_BYTES)
    size = len(text.encode())
    seen = {resolve(path)}
    relative = {str(path): Path(Path(path).name)}
    files[Path(path).name] = composed(text)
    due = parse(Source(str(path), text), problems)[::-1]
    while due:
        declaration = due.pop()
        if not isinstance(declaration, s.Import):
            yield declaration
            continue
        written = str(declaration.path.value)
        file = Path(declaration.at.source.name).parent / written
        name = relative[declaration.at.source.name].parent / written
        try:
            if "\0" in written:
                raise InputError("no file has such a name")
            if (real := resolve(file)) in seen:
                files.setdefault(str(name), REPEATED)
                continue
            seen.add(real)
            text = read(file, MAX_MODEL_BYTES)
        except InputError as error:
            problems.unread_file = True
            reason = error.diagnostics[0].message.removeprefix("cannot read this file: ")
            problems.error(f"cannot import `{shortened(written)}`: {reason}", declaration.path.at)
            continue
        if (size := size + len(text.encode())) > MAX_MODEL_BYTES:
            limit = f"the limit of {MAX_MODEL_BYTES / 2**20:g} MB"
            raise InputError(f"with this file, the model is larger than {limit}", declaration.path.at.span)
        files[str(name)], relative[str(file)] = composed(text), name
        due += reversed(parse(Source(str(file), text), problems))


def _gather(program: Program, declarations: Iterable[s.Located], problems: Problems) -> Program:
    values, types, functions, properties, relations = (Names(problems) for _ in range(5))
    for node in declarations:
        if isinstance(node, s.Constant) and values.add(node.name, "a constant"):
            program.values[node.name.text] = node
        elif isinstance(node, s.Function) and functions.add(node.name, "a function"):
            program.functions[node.name.text] = node
        elif isinstance(node, s.Class) and types.add(node.name, "a class"):
            program.classes[node.name.text] = node
        elif isinstance(node, s.Alias) and types.add(node.name, "a type"):
            program.aliases[node.name.text] = node
        elif isinstance(node, s.Property) and properties.add(node.name, "a property"):
            program.properties[node.name.text] = node
        elif isinstance(node, s.Relation) and relations.add(node.name, "a relation"):
            program.relations[node.name.text] = node
        elif isinstance(node, s.Enum):
            if types.add(node.name, "an enum") and values.add(node.name, "an enum"):
                program.values[node.name.text] = program.enums[node.name.text] = node
                members = [m for m in node.members if values.add(m, f"a member of enum {node.name.text}")]
                program.values.update({member.text: node for member in members})
            else:
                problems.unread_names.update(name.text for name in (node.name, *node.members))
        elif isinstance(node, s.System):
            program.system = program.system or node
            if program.system is not node:
                first = where(program.system, node)
                problems.error(f"a model has only one `system`, and there is one {first}", node.at)
        else:
            program.set_aside.append(node)
    return program


def _override(program: Program, name: str, text: str, problems: Problems) -> None:
    constant = program.values.get(name)
    lines = text.replace("\r\n", "\n").replace("\r", "\n")  # As in a file, so that no string holds one.
    expression = parse_expression(Source(f"-D {name}", lines), problems)
    if isinstance(constant, s.Constant):
        program.set_aside.append(constant)
        program.values[name] = overridden = replace(constant, value=expression or constant.value)
        if expression is None:
            problems.faulty.add(overridden)
    elif not (problems.unread_file or name in problems.unread_names):
        known = [other for other, node in program.values.items() if isinstance(node, s.Constant)]
        problems.error(f"-D: the model has no constant `{name}`{hint(name, known)}", None)
