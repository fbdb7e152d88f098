"""From the name at the cursor to its declaration, its uses and its description."""

from __future__ import annotations

import os
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

from rpoo._support.wording import shortened
from rpoo.editor.analysis import Analysis, declarations_in
from rpoo.editor.index import Place
from rpoo.editor.outline import Entry
from rpoo.editor.project import Project, is_purpose
from rpoo.graphs.search import reachable
from rpoo.language import nodes as s
from rpoo.language.build.operations import BUILTINS
from rpoo.language.symbols import Symbol
from rpoo.language.values import show

_MOST_LINES = 20
_WIDEST_VALUE = 200


class Found(NamedTuple):
    """A name, and what it stands for."""

    place: Place
    meanings: tuple[Symbol, ...]
    analysis: Analysis

    @property
    def definitions(self) -> list[Place]:
        return [place for each in self.meanings for place in self.analysis.index.definitions.get(each, ())]


def names_at(project: Project, cursor: Place) -> list[Found]:
    """The one name, as each model with this file reads it."""
    analyses = project.analyses(cursor.file, mend=True)
    return [
        Found(place, each.index.meanings[place], each)
        for each in analyses
        if (place := each.index.at(cursor))
    ]


def definitions(project: Project, cursor: Place) -> list[Place]:
    """Of a message, its receives. Of an import, its file."""
    places = {place for found in names_at(project, cursor) for place in found.definitions}
    return sorted(places) or _imported(project, cursor)


def references(project: Project, cursor: Place, *, with_definitions: bool) -> list[Place]:
    places = set()
    for symbol in {each for found in names_at(project, cursor) for each in found.meanings}:
        for file in files_that_see(project, symbol, cursor.file):
            index = project.analysis(file, mend=True).index
            # A receive uses a message as much as it declares it.
            left_out = (
                () if with_definitions or symbol.kind == "message" else index.definitions.get(symbol, ())
            )
            places |= set(index.mentions(symbol)).difference(left_out)
    return sorted(places)


def files_that_see(project: Project, symbol: Symbol, file: str) -> list[str]:
    """The models with this file, those that share with them a file that has the name, and their purposes."""

    def sharing(model: str) -> list[str]:
        files = {place.file for place in project.analysis(model, mend=True).index.mentions(symbol)}
        return [other for each in sorted(files) for other in project.models_with(each)]

    models = list(reachable(project.models_with(file), sharing))
    return models + [purpose for model in models for purpose in project.purposes_for(model)]


def description(found: Found) -> str:
    """In the language of models."""
    index, model = found.analysis.index, found.analysis.model
    values = model.constants if model and found.analysis.is_current else {}
    parts: list[str] = []
    for symbol in found.meanings:
        name, declared = symbol.name, index.declared.get(symbol, [])
        parts += map(_quoted, declared)
        if symbol.kind == "variable":
            parts.append(f"{name}  // {index.descriptions[symbol]}")
        elif symbol.kind == "function" and name in BUILTINS and not declared:
            parts.append(f"{signature(name)}  // built in")
        elif declared and declared[0].what == "constant" and name in values:
            value = shortened(show(values[name]), _WIDEST_VALUE)
            if not parts[-1].endswith(f"= {value}"):
                parts.append(f"// {value}")
    return "\n".join(parts)


def signature(builtin: str) -> str:
    return f"{builtin}({', '.join(BUILTINS[builtin].parameters)})"


def _quoted(entry: Entry) -> str:
    """With the comments just above it. Of a class, only the heading."""
    source, start, end = entry.whole
    *above, before = source.text[:start].split("\n")
    comments: list[str] = []
    while above and not before.strip() and above[-1].lstrip().startswith("//"):
        comments.insert(0, above.pop().strip())
    text = textwrap.dedent(" " * len(before) + entry.whole.text)
    if entry.what == "class":
        body = next((each.whole.start for each in entry.children if each.what != "parameter"), end)
        text = re.sub("//.*", "", source.text[start:body]).rstrip("{} \t\n")
    first, *rest = text.split("\n")
    first += f"  // in {entry.within}" if entry.within else ""
    return "\n".join([*comments, first, *rest[:_MOST_LINES], *["..."] * (len(rest) > _MOST_LINES)])


def _imported(project: Project, cursor: Place) -> list[Place]:
    text = project.text(cursor.file)
    for node in () if is_purpose(cursor.file) else declarations_in(cursor.file, text, mend=True):
        if isinstance(node, s.Import) and node.at.span.line == cursor.line + 1:
            file = Path(cursor.file).parent / str(node.path.value)
            if os.path.isfile(file):  # noqa: PTH113  # Never raises.
                return [Place(os.path.realpath(file), 0, 0, 0)]
    return []
