"""The Language Server Protocol's side of each feature."""

from __future__ import annotations

import asyncio
import gc
import logging
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from rpoo._support.errors import Diagnostic, InputError, Span
from rpoo._support.wording import composed, shortened
from rpoo.editor import edits, navigation
from rpoo.editor.analysis import declarations_in
from rpoo.editor.completion import proposals
from rpoo.editor.documents import Documents
from rpoo.editor.formatting import formatted
from rpoo.editor.index import Place
from rpoo.editor.outline import Entry, entries
from rpoo.editor.positions import Positions
from rpoo.editor.project import is_purpose
from rpoo.language.source import Extent

_PAUSE = 0.01
"""Seconds without an edit before a check, so that edits which have queued up cost only one."""

_KINDS = {
    "constant": "Constant",
    "enum": "Enum",
    "member": "EnumMember",
    "type": "Struct",
    "class": "Class",
    "function": "Function",
    "property": "Property",
    "relation": "Property",
    "place": "Field",
    "field": "Field",
    "transition": "Method",
    "message": "Event",
    "keyword": "Keyword",
}
"""The protocol's names for them, in outlines and completions alike. All else is a variable."""
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class _AtCursor(Protocol):
    text_document: types.TextDocumentIdentifier
    position: types.Position


class Server(LanguageServer):
    documents: Documents

    def __init__(self) -> None:
        # pygls would put a partial edit on the wrong line after a form feed or a U+2028.
        super().__init__("rpoo", version("rpoo"), types.TextDocumentSyncKind.Full)
        self._due: asyncio.TimerHandle | None = None
        self._published: set[str] = set()

    def changed(self, *, search: bool) -> None:
        self.documents.refresh(search=search)
        if self._due:
            self._due.cancel()
        self._due = asyncio.get_running_loop().call_later(_PAUSE, self._publish)

    def diagnostics(self, file: str) -> dict[Diagnostic, Place]:
        """Those of all the files that are checked with this one."""
        analyses = self.documents.project.analyses(file, mend=False)
        return {d: Place.of(d.span or Span(file)) for each in analyses for d in each.diagnostics}

    def shown(self, diagnostic: Diagnostic, place: Place) -> types.Diagnostic:
        at, severity = self.documents.range(place), _SEVERITIES[diagnostic.severity]
        return types.Diagnostic(at, diagnostic.message, severity, source="rpoo")

    def _publish(self) -> None:
        documents, project = self.documents, self.documents.project
        found: dict[str, list[types.Diagnostic]] = {file: [] for file in project.unsaved}
        for file in project.unsaved:
            for diagnostic, place in self.diagnostics(file).items():
                if (shown := self.shown(diagnostic, place)) not in found.setdefault(place.file, []):
                    found[place.file].append(shown)
            if is_purpose(file) and (reason := project.why_unchecked(file)):
                at, severity = documents.range(Place(file, 0, 0, 0)), types.DiagnosticSeverity.Information
                found[file].append(types.Diagnostic(at, reason, severity, source="rpoo"))
        reports = {
            documents.uri(file): types.PublishDiagnosticsParams(
                documents.uri(file), each, documents.version(file)
            )
            for file, each in found.items()
        }
        for uri in sorted(self._published - reports.keys()):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for report in reports.values():
            self.text_document_publish_diagnostics(report)
        self._published = set(reports)
        gc.collect()  # Now that nobody waits. Left to pile up, old trees would stall a later check.


server = Server()


def serve() -> None:
    """Until the editor says `exit`, or closes the input."""
    for number in (signal.SIGINT, signal.SIGTERM):
        # Nothing needs saving, and an orderly end would wait for the thread that reads the input.
        signal.signal(number, signal.SIG_DFL)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    gc.freeze()  # Or each collection would go over the protocol's many classes.
    server.start_io()


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """The editor shows a refusal, so the log needs no traceback of it."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise JsonRpcException(error.diagnostics[0].message, types.LSPErrorCodes.RequestFailed) from None


def _cursor(params: _AtCursor) -> Place:
    return server.documents.cursor(params.text_document.uri, params.position)


@server.feature(types.INITIALIZE)
def _initialize(_: types.InitializeParams) -> None:
    server.documents = Documents(server.workspace)


@server.feature(types.INITIALIZED)
def _watch_files(_: types.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    if (
        workspace
        and workspace.did_change_watched_files
        and workspace.did_change_watched_files.dynamic_registration
    ):
        watched = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher("**/*.{rpoo,purpose}")]
        )
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watched)
        server.client_register_capability(types.RegistrationParams([registration]))


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _edited(_: types.DidChangeTextDocumentParams) -> None:
    server.changed(search=False)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def _files_changed(_: Any) -> None:
    server.changed(search=True)


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "!", "?"]))
def _completion(params: types.CompletionParams) -> list[types.CompletionItem]:
    with _refusing():
        found = proposals(server.documents.project, _cursor(params))
    return [
        types.CompletionItem(
            text, kind=types.CompletionItemKind[_KINDS.get(what, "Variable")], detail=detail or what
        )
        for text, what, detail in found
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    for found in navigation.names_at(server.documents.project, _cursor(params)):
        if text := navigation.description(found):
            fence = max(["``", *re.findall("`+", text)], key=len) + "`"
            content = types.MarkupContent(types.MarkupKind.Markdown, f"{fence}rpoo\n{text}\n{fence}")
            return types.Hover(content, server.documents.range(found.place))
    return None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.DefinitionParams) -> list[types.Location]:
    places = navigation.definitions(server.documents.project, _cursor(params))
    return list(map(server.documents.location, places))


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(params: types.ReferenceParams) -> list[types.Location]:
    wanted = params.context.include_declaration
    places = navigation.references(server.documents.project, _cursor(params), with_definitions=wanted)
    return list(map(server.documents.location, places))


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(params: types.PrepareRenameParams) -> types.Range:
    with _refusing():
        place, _ = edits.renamable(server.documents.project, _cursor(params))
    return server.documents.range(place)


@server.feature(types.TEXT_DOCUMENT_RENAME)
def _rename(params: types.RenameParams) -> types.WorkspaceEdit:
    server.documents.refresh(search=True)
    with _refusing():
        places = edits.renamed_places(server.documents.project, _cursor(params), params.new_name)
    return server.documents.edit(places, params.new_name)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _outline(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    file = server.documents.file(params.text_document.uri)
    text, positions = server.documents.project.text(file), server.documents.positions(file)
    if not is_purpose(file):
        return [_symbol(each, positions) for each in entries(declarations_in(file, text, mend=True))]
    return [
        types.DocumentSymbol(shortened(step), types.SymbolKind.Event, at, at)
        for number, line in enumerate(composed(text).split("\n"))
        if (step := line.strip(" \t{}")).strip() and not step.startswith("//")
        for at in [positions.range(number, 0, len(line))]
    ]


def _symbol(entry: Entry, positions: Positions) -> types.DocumentSymbol:
    def stretch(at: Extent) -> types.Range:
        ends = (at.source.span(offset, offset) for offset in (at.start, at.end))
        return types.Range(*(positions.position(each.line - 1, each.column - 1) for each in ends))

    return types.DocumentSymbol(
        entry.symbol.name,
        types.SymbolKind[_KINDS.get(entry.what, "Variable")],
        stretch(entry.whole),
        stretch(entry.name),
        detail=entry.what,
        children=[_symbol(each, positions) for each in entry.children],
    )


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    file = server.documents.file(params.text_document.uri)
    text = server.workspace.get_text_document(params.text_document.uri).source
    try:
        result = formatted(text, Path(file))
    except InputError:  # The diagnostics tell of it, and an editor may format at each save.
        return []
    return [] if result == text else [types.TextEdit(server.documents.positions(file).whole(), result)]


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def _quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
    file, lines = server.documents.file(params.text_document.uri), params.range
    return [
        types.CodeAction(
            f"Change to `{fix[1]}`",
            types.CodeActionKind.QuickFix,
            [server.shown(diagnostic, place)],
            is_preferred=True,
            edit=server.documents.edit([fix[0]], fix[1]),
        )
        for diagnostic, place in server.diagnostics(file).items()
        if place.file == file and lines.start.line <= place.line <= lines.end.line
        if (fix := edits.quick_fix(diagnostic))
    ]
