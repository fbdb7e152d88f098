"""Runs the checks on a model or a purpose, and keeps all that they found, whatever its errors."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rpoo._support.errors import Diagnostic, InputError
from rpoo._support.files import read_text
from rpoo.editor.index import Index
from rpoo.editor.mending import longest_start, parse_mended
from rpoo.editor.outline import entries
from rpoo.editor.reparsing import Reparser
from rpoo.language import nodes as s
from rpoo.language.loader import try_loading
from rpoo.language.model import Model
from rpoo.language.problems import Problems
from rpoo.language.program import Parser, Reader
from rpoo.language.source import Extent, Source
from rpoo.language.symbols import Symbols
from rpoo.purposes import syntax as purposes
from rpoo.purposes.building import OnlyPatterns, parse_steps, read_steps
from rpoo.purposes.vocabulary import Vocabulary
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.parser import parse_formula
from rpoo.verification.language.properties import read_formula

_KEPT_TREES = 64
_MOST_CUT_LINES = 20
_STEP = re.compile(r"[^\s}].*")


@dataclass
class Analysis:
    diagnostics: Sequence[Diagnostic]
    declarations: Sequence[s.Located] = ()
    tables: Sequence[Symbols] = ()
    model: Model | None = None
    """The latest that had no errors."""
    is_current: bool = False
    """Whether that is the present one."""

    @cached_property
    def index(self) -> Index:
        return Index(entries(self.declarations), self.tables)

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"]


@lru_cache(_KEPT_TREES)
def _parser_of(name: str, mend: bool) -> Parser:
    """It keeps what it can of the file's last tree."""
    if not mend:
        return Reparser().parse
    mended = lru_cache(1)(lambda text: parse_mended(Source(name, text), Problems()))
    return lambda source, _: mended(source.text)


def declarations_in(name: str, text: str, *, mend: bool) -> list[s.Located]:
    """Those of one file alone."""
    try:
        return _parser_of(name, mend)(Source(name, text), Problems())
    except InputError:  # It is past a limit.
        return []


def analyse_model(path: str, read: Reader, *, mend: bool, earlier: Model | None) -> Analysis:
    """Without `mend`, it gives the diagnostics of `rpoo check`. With it, it gives the names.

    Properties need a whole model, so while this one has errors, they get their names from an `earlier` one.
    """
    declarations: list[s.Located] = []

    def parse(source: Source, problems: Problems) -> list[s.Located]:
        declarations.extend(found := _parser_of(source.name, mend)(source, problems))
        return found

    attempt = try_loading(path, read, parse)
    diagnostics, tables, model = list(attempt.diagnostics), [attempt.symbols], attempt.model or earlier
    if attempt.program.properties and model and (attempt.model or mend):
        known = Declarations(model)
        tables.append(known.known.symbols)
        try:
            for each in attempt.program.properties.values():
                read_formula(known, _mended_formula(each.body, known) if mend else each.body)
            diagnostics += known.problems.diagnostics()
        except InputError as error:
            diagnostics += error.diagnostics
    if not mend:  # The next edit moves its trees, so they are not kept.
        return Analysis(diagnostics, model=model)
    return Analysis((), declarations, tables, model, attempt.model is not None)


def analyse_purpose(
    path: str, text: str, of: Analysis | None, read: Reader = read_text, *, mend: bool
) -> Analysis:
    """`of` is its model's analysis. With none, only its syntax is checked."""
    source, symbols = purposes.Source(path, text), Symbols()
    vocabulary = Vocabulary(of.model).noting(symbols) if of and of.model else None
    diagnostics: Sequence[Diagnostic] = ()
    try:
        if vocabulary:
            read_steps(source, vocabulary, read)
        else:
            source.parse("body")
    except OnlyPatterns:
        pass
    except InputError as error:
        diagnostics = error.diagnostics
        for line in _mended_lines(source) if mend and vocabulary else ():
            with suppress(InputError):
                parse_steps(line, vocabulary)
    return Analysis(
        diagnostics,
        of.declarations if of else (),
        [symbols],
        of.model if of else None,
        bool(of and of.is_current),
    )


def _mended_formula(at: Extent, known: Declarations) -> Extent:
    def standing_in(text: str) -> Extent:
        return Extent(Source(at.source.name, text, at), 0, len(text))

    return standing_in(longest_start(at.text, lambda text: parse_formula(standing_in(text), known)))


def _mended_lines(source: Source) -> Iterator[purposes.Source]:
    """Each line as a purpose of its own, until too many have been cut short."""
    cut = 0
    for line in _STEP.finditer(source.text):
        text = longest_start(line[0], lambda text: purposes.Source("", text).parse("body"))
        yield purposes.Source(source.name, text, Extent(source, *line.span()))
        cut += not text.startswith(line[0].partition("//")[0].rstrip())
        if cut > _MOST_CUT_LINES:
            return
