"""The editor's open documents as a project, and our places as the editor's."""

from __future__ import annotations

import os
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import TextDocument, Workspace

from rpoo.editor.index import Place
from rpoo.editor.positions import Positions
from rpoo.editor.project import Project, files_in, files_under, is_purpose


class Documents:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open: dict[str, TextDocument] = {}
        self._positions: dict[str, Positions] = {}
        self.project = Project()

    def refresh(self, *, search: bool = False) -> None:
        """Takes up the editor's texts. With `search`, also looks for the files on the disk."""
        self._open = {_file(each): each for each in self._workspace.text_documents.values()}
        self._positions.clear()
        self.project.unsaved = {file: each.source for file, each in self._open.items()}
        if search:
            roots = map(to_fs_path, [self._workspace.root_uri or "", *self._workspace.folders])
            # An editor may name no folder, and a file's importer is most often beside it, or just above.
            near = {str(folder) for file in self._open for folder in Path(file).parents[:2]}
            self.project.saved = files_under(filter(None, roots)).union(*map(files_in, near))

    def file(self, uri: str) -> str:
        return _file(self._workspace.get_text_document(uri))

    def uri(self, file: str) -> str:
        return self._open[file].uri if file in self._open else from_fs_path(file) or file

    def version(self, file: str) -> int | None:
        return self._open[file].version if file in self._open else None

    def cursor(self, uri: str, position: types.Position) -> Place:
        column = self.positions(file := self.file(uri)).column(position)
        return Place(file, position.line, column, column)

    def range(self, place: Place) -> types.Range:
        return self.positions(place.file).range(place.line, place.start, place.end)

    def location(self, place: Place) -> types.Location:
        return types.Location(self.uri(place.file), self.range(place))

    def edit(self, places: list[Place], text: str) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for place in places:
            changes.setdefault(self.uri(place.file), []).append(types.TextEdit(self.range(place), text))
        return types.WorkspaceEdit(changes)

    def positions(self, file: str) -> Positions:
        if file not in self._positions:
            text = self._open[file].source if file in self._open else self.project.text(file)
            self._positions[file] = Positions(text, self._workspace.position_codec)
        return self._positions[file]


def _file(document: TextDocument) -> str:
    """One that is not on the disk gets a name that no other has, with the suffix of its language."""
    if document.uri.startswith("file:"):
        return os.path.realpath(document.path)
    suffix = ".purpose" if is_purpose(document.path) or "purpose" in (document.language_id or "") else ".rpoo"
    return os.path.realpath(document.uri.replace("/", "_") + suffix)
