"""Reads XML into a small tree whose elements know their lines. No entity is expanded, no other file read."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field
from xml.parsers import expat

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, TextFile, read_bytes

MAX_BYTES = 32 * 2**20
MAX_ELEMENTS = 2_000_000
MAX_NESTING = 200

_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)["']""")
_BY_FIRST_BYTES = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
    b"<\0": "UTF-16LE",
    b"\0<": "UTF-16BE",
}


@dataclass(slots=True, eq=False)
class Element:
    """Names are without their namespace prefixes."""

    tag: str
    attributes: dict[str, str]
    file: str
    line: int
    children: list[Element] = field(default_factory=list)
    text: str = ""

    @property
    def span(self) -> Span:
        return Span(self.file, self.line)

    def all(self, *tags: str) -> list[Element]:
        return [child for child in self.children if child.tag in tags]


def read_xml(path: FilePath) -> Element:
    return _TreeBuilder(str(path)).build(kept_xml(path).text)


def kept_xml(path: FilePath) -> TextFile:
    """A text in memory is decoded already, whatever encoding it declares."""
    data = read_bytes(path, MAX_BYTES)
    text = data.decode(errors="replace") if isinstance(path, TextFile) else _decoded(data, str(path))
    return TextFile(str(path), text.replace("\r\n", "\n").replace("\r", "\n"))


def _decoded(data: bytes, file: str) -> str:
    """Expat knows few encodings itself."""
    encoding = next((name for start, name in _BY_FIRST_BYTES.items() if data.startswith(start)), None)
    declared = None if encoding else _DECLARED.match(data)
    # Some writers declare UTF-16 and save UTF-8, and only then can the declaration be read as ASCII.
    if declared and not declared[1].lower().startswith(b"utf-16"):
        encoding = declared[1].decode()
        try:
            known = declared[0].decode(encoding) == declared[0].decode()
        except (LookupError, UnicodeError):
            known = False
        if not known:
            raise InputError(f"the encoding `{encoding}` is unknown, or is not this file's", Span(file, 1))
    encoding = encoding or "UTF-8"
    try:
        return data.decode(encoding).encode().decode("utf-8-sig")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        problem = f"this file is not {encoding} text; declare its encoding, or save it as UTF-8"
        raise InputError(problem, Span(file, line)) from None


class _TreeBuilder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._open: list[tuple[Element, list[str]]] = [(Element("", {}, file, 0), [])]
        self._elements = 0
        self._blank_lines = 0
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._open[-1][1].append(text)
        parser.StartDoctypeDeclHandler = self._refuse_doctype

    def build(self, text: str) -> Element:
        document = text.lstrip()
        self._blank_lines = text.count("\n", 0, len(text) - len(document))
        try:
            self._parser.Parse(document, True)
        except expat.ExpatError as error:
            problem = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
            raise InputError(problem, Span(self._file, error.lineno + self._blank_lines)) from None
        return self._open[0][0].children[0]

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._blank_lines

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        element = Element(name.rpartition(":")[2], attributes, self._file, self._line)
        self._elements += 1
        if self._elements > MAX_ELEMENTS:
            raise InputError(f"this file has more than the limit of {MAX_ELEMENTS:,} elements", element.span)
        if len(self._open) > MAX_NESTING:
            raise InputError(f"this is nested deeper than the limit of {MAX_NESTING} levels", element.span)
        if element.tag != "graphics":  # Most of a file, and of no use.
            self._open[-1][0].children.append(element)
        elif len(self._open) == 1:
            raise InputError("this is no PNML file: it begins with <graphics>", element.span)
        self._open.append((element, []))

    def _end(self, _: str) -> None:
        element, pieces = self._open.pop()
        element.text = "".join(pieces).strip()

    def _refuse_doctype(self, *_: object) -> None:
        """Without one, there can be no entities, no outside references and no default attributes."""
        raise InputError(
            "a DOCTYPE is refused, since it can define entities and name other files; PNML needs none",
            Span(self._file, self._line),
        )
