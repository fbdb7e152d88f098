"""Parses only the declarations that an edit has changed. Parsing is most of the cost of a check."""

from __future__ import annotations

import re

from rpoo.language import nodes as s
from rpoo.language.problems import Problems
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.parser import parse_model

DECLARATION = re.compile(
    r"^(?=(?:class|environment|system|const|enum|fun|import|relation(?= +\w+ *\{))\b)", re.MULTILINE
)
"""Where one most likely starts."""
_ENDS_TOO_SOON = re.compile("the text ends here|is never closed")


class Reparser:
    """For the versions of one file. Trees move along with their text, so older results get wrong places."""

    def __init__(self) -> None:
        self._pieces: dict[str, tuple[Source, list[s.Located]]] = {}
        """Those of the last version that had no error."""

    def parse(self, source: Source, problems: Problems) -> list[s.Located]:
        """As `parse_model`."""
        earlier, self._pieces = self._pieces, {}
        cuts = [len(source.text), *reversed([each.start() for each in DECLARATION.finditer(source.text, 1)])]
        start, found = 0, []
        while cuts:
            at = Extent(source, start, cuts.pop())
            if known := earlier.pop(at.text, None):
                self._pieces[at.text] = piece, nodes = known
                piece.origin = at
            else:
                nodes, own = self._parsed(at)
                # The error is then in what follows, or the cut was none: add one piece, or else all.
                for more in (1, len(cuts)):
                    if cuts and any(_ENDS_TOO_SOON.search(each.message) for each in own.errors.values()):
                        at = at._replace(end=cuts[-min(more, len(cuts))])
                        del cuts[-more:]
                        nodes, own = self._parsed(at)
                problems.add_syntax_errors(own)
            found += nodes
            start = at.end
        return found

    def _parsed(self, at: Extent) -> tuple[list[s.Located], Problems]:
        piece, problems = Source(at.source.name, at.text, at), Problems()
        nodes = parse_model(piece, problems)
        if not problems.errors:
            self._pieces[at.text] = piece, nodes
        return nodes, problems
