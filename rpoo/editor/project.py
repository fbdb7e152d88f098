"""The files that an editor works on: which belong together, and what the checks say of them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from rpoo._support.errors import Diagnostic, InputError, Span
from rpoo._support.files import FilePath, TextFile, read_text
from rpoo.editor.analysis import Analysis, analyse_model, analyse_purpose, declarations_in
from rpoo.graphs.search import reachable
from rpoo.language import nodes as s
from rpoo.language.limits import MAX_MODEL_BYTES
from rpoo.language.model import Model

MAX_FOLDERS = 2_000

_MODEL_IN_COMMENT = re.compile(r"^[^\S\n]*//.*?(?<![^\s`'\"(/])([^\s`'\"(]+\.rpoo)\b", re.MULTILINE)
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def is_purpose(file: str) -> bool:
    return file.lower().endswith(".purpose")


def files_under(folders: Iterable[str]) -> set[str]:
    """The models and purposes in the nearest `MAX_FOLDERS` folders."""
    found = set()

    def inner(folder: str) -> list[str]:
        return [
            each.path
            for each in _listing(folder)
            if each.is_dir(follow_symlinks=False) and each.name[0] != "." and each.name not in _NOT_SEARCHED
        ]

    for folder in islice(reachable(folders, inner), MAX_FOLDERS):
        found |= files_in(folder)
    return found


def files_in(folder: str) -> set[str]:
    names = (each.path for each in _listing(folder) if each.name.lower().endswith((".rpoo", ".purpose")))
    return {os.path.realpath(each) for each in names if os.path.isfile(each)}  # noqa: PTH113  # Never raises.


def _listing(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError, ValueError):
        return list(os.scandir(folder))
    return []


@dataclass
class Project:
    """Every file is named by its real path."""

    unsaved: Mapping[str, str] = field(default_factory=dict)
    """The texts of the open files."""
    saved: set[str] = field(default_factory=set)
    _analyses: dict[tuple[str, bool], tuple[dict[str, str], Analysis]] = field(default_factory=dict)
    """Each with the texts that it was made from."""
    _latest_models: dict[str, Model | None] = field(default_factory=dict)

    def with_texts(self, texts: Mapping[str, str]) -> Project:
        """As it would be after an edit."""
        return replace(
            self,
            unsaved={**self.unsaved, **texts},
            _analyses=dict(self._analyses),
            _latest_models=dict(self._latest_models),
        )

    def text(self, file: str) -> str:
        """With `\\n` for each line break, and no byte order mark. Empty if the file cannot be read."""
        with suppress(InputError):
            return self._read(file, MAX_MODEL_BYTES)
        return ""

    def models_with(self, file: str) -> list[str]:
        """The outermost files that import this one, directly or not; or else itself."""
        if is_purpose(file):
            return [model] if (model := self._model_of_purpose(file)) else []
        importers: dict[str, list[str]] = {}
        for each in sorted({*self.saved, *self.unsaved}):
            for imported in () if is_purpose(each) else self._imports(each):
                importers.setdefault(imported, []).append(each)

        def above(start: str) -> list[str]:
            return list(reachable([start], lambda each: importers.get(each, ())))

        # Files may import each other.
        return [each for each in above(file) if all(each in above(other) for other in above(each))]

    def purposes_for(self, model: str) -> list[str]:
        files = sorted({*self.saved, *self.unsaved})
        return [each for each in files if is_purpose(each) and self._model_of_purpose(each) == model]

    def analyses(self, file: str, *, mend: bool) -> list[Analysis]:
        """One for a purpose. For any other file, one for each model that it is part of."""
        return [
            self.analysis(each, mend=mend)
            for each in ([file] if is_purpose(file) else self.models_with(file))
        ]

    def analysis(self, file: str, *, mend: bool) -> Analysis:
        """Of a purpose, or of the model that starts at this file."""
        if is_purpose(file):
            return self._purpose(file, mend=mend)
        texts, analysis = self._analyses.get((file, mend), ({}, None))
        if analysis and all(self.text(each) == text for each, text in texts.items()):
            return analysis
        texts = {}

        def read(path: FilePath, limit: int) -> str:
            texts[real := os.path.realpath(path)] = ""  # If it is missing, it may yet come.
            texts[real] = self._read(real, limit)
            return texts[real]

        analysis = analyse_model(file, read, mend=mend, earlier=self._latest_models.get(file))
        self._analyses[file, mend] = texts, analysis
        if not mend:  # A mended model may lack what the user has written.
            self._latest_models[file] = analysis.model
        return analysis

    def why_unchecked(self, purpose: str) -> str:
        """Why only its syntax is checked, if that is so."""
        if not (model := self._model_of_purpose(purpose)):
            return "no model is found, so names are not checked; name one in a comment: // For shop.rpoo"
        if not self.analysis(model, mend=False).model:
            return f"{Path(model).name} has errors, so names are not checked"
        return ""

    def _purpose(self, file: str, *, mend: bool) -> Analysis:
        try:
            text = self._read(file, MAX_MODEL_BYTES)
        except InputError as error:
            return Analysis([Diagnostic(error.diagnostics[0].message, Span(file))])
        model = self._model_of_purpose(file)
        of = self.analysis(model, mend=mend) if model else None
        return analyse_purpose(
            file, text, of, lambda path, limit: self._read(os.path.realpath(path), limit), mend=mend
        )

    def _read(self, file: str, limit: int) -> str:
        return read_text(TextFile(file, self.unsaved[file]) if file in self.unsaved else file, limit)

    def _imports(self, file: str) -> Iterator[str]:
        text = self.text(file)
        for written in _written_imports(file, text) if "import" in text else ():
            yield os.path.realpath(Path(file).parent / written)

    def _model_of_purpose(self, file: str) -> str | None:
        """The one that a comment names, from this folder or one above; or else the folder's only one."""
        folder = Path(file).parent
        if named := _MODEL_IN_COMMENT.search(self.text(file).replace("\0", " ")):
            paths = (os.path.realpath(each / named[1]) for each in (folder, *folder.parents))
            found = next((each for each in paths if each in self.unsaved or os.path.isfile(each)), None)  # noqa: PTH113
            return found and self.models_with(found)[0]
        beside = (each for each in {*self.saved, *self.unsaved} if Path(each).parent == folder)
        models: set[str] = set()
        for each in beside:
            models.update(() if is_purpose(each) else self.models_with(each))
            if len(models) > 1:
                return None
        return min(models, default=None)


@lru_cache(1024)
def _written_imports(file: str, text: str) -> list[str]:
    nodes = declarations_in(file, text, mend=False)
    paths = (str(each.path.value) for each in nodes if isinstance(each, s.Import))
    return [each for each in paths if "\0" not in each]
