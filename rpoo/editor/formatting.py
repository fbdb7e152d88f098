"""Gives a model or a purpose its standard layout. Only blanks and line breaks change."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.files import read_as_saved, write_text
from rpoo._support.wording import composed
from rpoo.editor.formatting_lines import laid_out
from rpoo.editor.formatting_pieces import pieces_of
from rpoo.editor.formatting_trees import model_tree, purpose_tree
from rpoo.language.limits import MAX_MODEL_BYTES

_TREES = {".rpoo": model_tree, ".purpose": purpose_tree}
_LINE_END = re.compile(r"\r\n?|\n")
_MARK = "\ufeff"


def formatted(text: str, path: Path) -> str:
    """The suffix of `path` picks the language. Raises `InputError` on a syntax error.

    The result keeps a byte order mark, and its lines end as the first one of `text` does.
    """
    tree_of = _TREES.get(path.suffix.lower())
    if tree_of is None:
        raise InputError("only `.rpoo` and `.purpose` files can be formatted", Span(str(path)))
    mark = _MARK if text.startswith(_MARK) else ""
    line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
    plain = composed(_LINE_END.sub("\n", text.removeprefix(mark)))
    tree = tree_of(plain, str(path))
    result = laid_out(pieces_of(tree, plain))
    # Blanks can decide whether a word is a keyword, so make sure of the meaning.
    if result != plain and tree_of(result, str(path)) != tree:
        raise InputError("this file cannot be formatted without changing its meaning", Span(str(path)))
    result = mark + result.replace("\n", line_end)
    return text if result == composed(text) else result


def format_file(path: Path, *, write: bool) -> bool:
    """Whether the file lacked the standard layout."""
    text = read_as_saved(path, MAX_MODEL_BYTES)
    result = formatted(text, path)
    if len(result.encode()) > MAX_MODEL_BYTES:
        raise InputError("once formatted, this file would be too large to read", Span(str(path)))
    if write and result != text:
        if not os.access(path, os.W_OK):
            raise InputError("cannot write this file: it is read-only", Span(str(path)))
        write_text(path, result)
    return result != text
