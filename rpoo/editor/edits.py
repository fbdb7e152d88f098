"""Changes to the text: a rename that keeps the meaning, and the fix for a misspelt word."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from rpoo._support.errors import Diagnostic, InputError
from rpoo._support.wording import composed, shortened
from rpoo.editor.index import Place
from rpoo.editor.navigation import files_that_see, names_at
from rpoo.editor.project import Project, is_purpose
from rpoo.language import nodes as s
from rpoo.language.build.operations import BUILTINS
from rpoo.language.source import Extent, Source
from rpoo.language.symbols import Symbol
from rpoo.language.syntax.parser import model_words
from rpoo.verification.language.properties import PROPER_END
from rpoo.verification.language.syntax import OBJECT_FUNCTIONS

_SUGGESTION = re.compile(r"; did you mean `([^`]+)`\?")
_QUOTED_OR_COMMENT = re.compile(r"""//.*|'(?:[^'\\\n]|\\.)*'|("(?:[^"\\\n]|\\.)*")""")


def quick_fix(diagnostic: Diagnostic) -> tuple[Place, str] | None:
    """The word that a "did you mean" is about, and what to put there."""
    span, suggestion = diagnostic.span, _SUGGESTION.search(diagnostic.message)
    if not (span and suggestion):
        return None
    place = Place.of(span)
    marked = span.source_line[place.start : place.end]
    for misspelt in reversed(re.findall("`([^`]+)`", diagnostic.message[: suggestion.start()])):
        if found := re.search(rf"(?<!\w){re.escape(misspelt)}(?!\w)", marked):
            return place._replace(
                start=place.start + found.start(), end=place.start + found.end()
            ), suggestion[1]
    return None


def renamable(project: Project, cursor: Place) -> tuple[Place, Symbol]:
    """The name at the cursor. Raises `InputError` if it cannot be renamed."""
    names = names_at(project, cursor)
    if not names:
        raise InputError("there is no name of the model here")
    place, (symbol, *others), _ = names[0]
    if others or any(each.meanings != (symbol,) for each in names):
        raise InputError(f"`{symbol.name}` stands for several things at {place}")
    if symbol.kind != "message" and not any(each.definitions for each in names):
        raise InputError(f"`{symbol.name}` is not declared in the model")
    return place, symbol


def renamed_places(project: Project, cursor: Place, name: str) -> list[Place]:
    """Where to write the new name. Raises `InputError` if that may change what any file means."""
    _, symbol = renamable(project, cursor)
    _refuse_no_name(name := composed(name), symbol)
    files = files_that_see(project, symbol, cursor.file)
    places: set[Place] = set()
    for file in files:
        analysis = project.analysis(file, mend=True)
        for error in project.analysis(file, mend=False).errors:  # It may hide a use of the name.
            raise InputError(f"mend this error first: {_told(error)}")
        for place in analysis.index.mentions(symbol):
            if len(analysis.index.meanings[place]) > 1:
                raise InputError(f"`{symbol.name}` stands for several things at {place}")
            places.add(place)
        _refuse_quoted(project, file, symbol)
    after = project.with_texts(
        {each: _replaced(project, each, places, name) for each in {p.file for p in places}}
    )
    for file in files:
        for error in after.analysis(file, mend=False).errors:
            raise InputError(f"`{name}` would be an error: {_told(error)}")
        old, new = _bindings(project, file), _bindings(after, file)
        if len(old) != len(new):
            raise InputError(f"`{name}` has a meaning of its own where `{symbol.name}` is used")
        for (place, was), (_, becomes) in zip(old, new, strict=True):
            if was != becomes:
                raise InputError(f"`{name}` would clash with another name, at {place}")
    return sorted(places)


def _refuse_no_name(name: str, symbol: Symbol) -> None:
    if not name.isidentifier():
        raise InputError(f"`{shortened(name)}` is not a name")
    before = {"message": ".", "transition": "transition "}.get(symbol.kind, "")
    if model_words(Source("", before + name))[-1].type != "NAME" or (name == "null" and not before):
        raise InputError(f"`{shortened(name)}` is a reserved word")
    if symbol.kind == "function" and name in (*BUILTINS, *OBJECT_FUNCTIONS):
        raise InputError(f"`{name}` is built in")
    if symbol.kind == "property" and PROPER_END in (name, symbol.name) and name != symbol.name:
        raise InputError(f"the property `{PROPER_END}` has a meaning of its own")


def _refuse_quoted(project: Project, file: str, symbol: Symbol) -> None:
    """An event in double quotes is a regular expression, in which nothing tells a name from other text."""
    if symbol.kind not in ("message", "transition", "object", "class", "value"):
        return
    if is_purpose(file):
        source = Source(file, project.text(file))
        texts = [Extent(source, 0, len(source.text))]
    else:
        declarations = project.analysis(file, mend=True).declarations
        texts = [each.body for each in declarations if isinstance(each, s.Property)]
    for source, start, end in texts:
        for found in _QUOTED_OR_COMMENT.finditer(source.text, start, end):
            if found[1] and re.search(rf"\b{symbol.name}\b", found[1]):
                where = Place.of(source.span(*found.span()))
                raise InputError(
                    f"`{symbol.name}` also stands in double quotes at {where}; change that first"
                )


def _told(error: Diagnostic) -> str:
    return f"{Place.of(error.span)}: {error.message}" if error.span else error.message


def _replaced(project: Project, file: str, places: Iterable[Place], name: str) -> str:
    lines = composed(project.text(file)).split("\n")
    for _, line, start, end in sorted((each for each in places if each.file == file), reverse=True):
        lines[line] = lines[line][:start] + name + lines[line][end:]
    return "\n".join(lines)


def _bindings(project: Project, file: str) -> list[tuple[Place, Sequence[int]]]:
    """Each name in order, with a number for what it stands for. A safe rename leaves the numbers alone."""
    numbers: dict[Symbol, int] = {}
    return [
        (place, [numbers.setdefault(each, len(numbers)) for each in meanings])
        for place, meanings in sorted(project.analysis(file, mend=True).index.meanings.items())
    ]
