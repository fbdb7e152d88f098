"""What may be typed at the cursor. The checks see a stand-in there, and tell where they look it up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from rpoo._support.wording import composed, shortened
from rpoo.editor.analysis import Analysis
from rpoo.editor.index import Place
from rpoo.editor.mending import keywords_after
from rpoo.editor.navigation import signature
from rpoo.editor.project import Project, is_purpose
from rpoo.editor.reparsing import DECLARATION
from rpoo.language import nodes as s
from rpoo.language.build.operations import BUILTINS
from rpoo.language.symbols import UNTYPED
from rpoo.verification.language.parser import EVENTS, QUANTIFIERS, TEMPORAL
from rpoo.verification.language.syntax import DEADLOCK, OBJECT_FUNCTIONS

_IN_TEXT = re.compile(r"""(?:[^"'/]|/(?!/)|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')*+.""")
"""Matches the start of a line if that ends in a comment or a string."""
_VALUES = {"constant", "enum", "member"}
_NAMED = {"object", "class"}
_FITTING = {
    "value": _VALUES,
    "type": {"type", "enum", "class"},
    "class": {"class"},
    "function": {"function"},
    "message": {"message"},
    "place": {"place"},
    "object": _NAMED,
}
"""For each kind of symbol, the declarations that may stand for it."""


class Proposal(NamedTuple):
    text: str
    what: str
    detail: str = ""


def proposals(project: Project, cursor: Place) -> list[Proposal]:
    lines = composed(project.text(cursor.file)).split("\n")
    if cursor.line >= len(lines):
        return []
    line = lines[cursor.line]
    before = line[: cursor.start - len(re.split(r"\W", line[: cursor.start])[-1])]
    if _IN_TEXT.match(before):
        return []
    lines[cursor.line] = before + UNTYPED + re.sub(r"^\w*", "", line[cursor.start :])
    analyses = project.with_texts({cursor.file: "\n".join(lines)}).analyses(cursor.file, mend=True)
    cursor = cursor._replace(start=len(before))
    if is_purpose(cursor.file):
        found = [*_in_pattern(analyses[0], cursor, before), *_keywords(*_purpose_keywords(before))]
    elif in_property := _start_of_property(analyses[0]):
        found = [each for analysis in analyses for each in _in_property(analysis, cursor, in_property)]
    else:
        start = DECLARATION.split("\n".join([*lines[: cursor.line], before]))[-1]
        found = [each for analysis in analyses for each in _names(analysis, cursor, {"function"})]
        found += _keywords(*keywords_after(start))
    first: dict[str, Proposal] = {}
    return [
        each for each in found if first.setdefault(each.text, each) is each and each.text not in ("", UNTYPED)
    ]


def _names(analysis: Analysis, cursor: Place, beside_values: set[str]) -> Iterator[Proposal]:
    index = analysis.index
    for each in index.offered:
        yield Proposal(each.name, each.kind, index.descriptions.get(each, ""))
    for wanted in index.meanings.get(place, ()) if (place := index.at(cursor)) else ():
        if wanted in index.declared and wanted.kind != "message":
            continue  # It is a new name.
        fitting = _FITTING.get(wanted.kind, set()) | (beside_values if wanted.kind == "value" else set())
        for symbol, (entry, *_) in index.declared.items():
            if entry.what in fitting and symbol.scope == wanted.scope:
                yield Proposal(
                    symbol.name, entry.what, shortened(entry.whole.text.split("\n")[0].rstrip("{ "))
                )
        if "function" in fitting:
            yield from (Proposal(name, "function", signature(name)) for name in BUILTINS)
        if wanted.kind == "message":  # Those that nobody receives yet.
            sent = (
                each for meanings in index.meanings.values() for each in meanings if each.kind == "message"
            )
            yield from (Proposal(each.name, "message") for each in sent)


def _in_pattern(analysis: Analysis, cursor: Place, before: str) -> Iterator[Proposal]:
    """A word that is read as a message or a transition may turn out to be an object."""
    names = list(_names(analysis, cursor, _NAMED))
    yield from names
    if _may_start_action(before):
        declared = (each[0] for each in analysis.index.declared.values())
        yield from (Proposal(each.symbol.name, each.what) for each in declared if each.what in _NAMED)


def _may_start_action(before: str) -> bool:
    is_in_value = before.count("(") + before.count("[") > before.count(")") + before.count("]")
    return not (is_in_value or re.search(r"(?:[.!?]|\bdue|\b(?:reach|from|and|not))\s*$", before))


def _purpose_keywords(before: str) -> tuple[str, ...]:
    if not before.strip():
        return "later", "reach", "from", "avoid", "exactly", "import", "use", "pattern"
    if re.match(r"\s*(?:reach|from)\b(?:.*\b(?:and|or|not))?[\s(]*$", before):
        return "exists", "link", "pending", "token", "not"
    return ("new", "end", "due") if before.rstrip().endswith(":") and _may_start_action(before) else ()


def _start_of_property(analysis: Analysis) -> str:
    """If the cursor is in one, the text before it, from the brace on."""
    bodies = (each.body.text for each in analysis.declarations if isinstance(each, s.Property))
    return next(("{" + each.partition(UNTYPED)[0] for each in bodies if UNTYPED in each), "")


def _in_property(analysis: Analysis, cursor: Place, before: str) -> Iterator[Proposal]:
    if pattern := re.search(rf"\b(?:{'|'.join(EVENTS)})\(((?:[^()]|\([^()]*\))*(?:\([^()]*)?)$", before):
        yield from _in_pattern(analysis, cursor, pattern[1])
        return
    yield from _names(analysis, cursor, {"function", "class"})
    if not before.rstrip().endswith("."):
        yield from _keywords(
            *TEMPORAL, *QUANTIFIERS, *EVENTS, *OBJECT_FUNCTIONS, DEADLOCK, "not", "and", "or"
        )


def _keywords(*words: str) -> Iterator[Proposal]:
    return (Proposal(each, "keyword") for each in words)
