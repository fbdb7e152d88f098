"""A campaign's results, one JSON line each, in the format of docs/campaigns.md."""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from rpoo._errors import InputError, Span
from rpoo._files import FilePath, check_destination, read_text, write_text
from rpoo._report import warn
from rpoo.formats.plain_text import printable

FORMAT, VERSION = "rpoo journal", 1
MAX_JOURNAL_BYTES = 256 * 2**20

R = TypeVar("R")


class Journal(Generic[R]):
    """`identity` names all that the results depend on. With no `path`, nothing is kept."""

    def __init__(
        self, path: FilePath | None, identity: Mapping[str, object], result_type: type[R], stage: str = ""
    ) -> None:
        self._path, self._stage = path, stage
        self.seconds: dict[str, float] = {}
        self.results: dict[str, R] = {}
        if path is None:
            return
        check_destination(path)
        identity = json.loads(json.dumps(msgspec.to_builtins(identity, order="deterministic")))
        text = read_text(path, MAX_JOURNAL_BYTES) if Path(path).is_file() else ""
        lines = [(Span(str(path), n), line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        if not lines:
            head = {"format": FORMAT, "version": VERSION, "rpoo": version("rpoo"), "campaign": identity}
            write_text(path, json.dumps(head) + "\n")
            return
        _check_head(_parsed(lines[0][1]), identity, Span(str(path)))
        if len(lines) > 1 and not text.endswith("\n") and _parsed(lines[-1][1]) is None:
            lines.pop()
        for span, line in lines[1:]:
            try:
                entry = msgspec.convert(_parsed(line), _Entry)
                if entry.stage == stage:
                    self.results[entry.task] = msgspec.convert(entry.result, result_type)
                    self.seconds[entry.task] = entry.seconds
            except msgspec.ValidationError:
                raise InputError(
                    "this line is no result; delete it to have its task run again", span
                ) from None
        if not text.endswith("\n"):
            write_text(path, "".join(f"{line}\n" for _, line in lines))

    def add(self, task: str, result: R, seconds: float) -> None:
        self.results[task], self.seconds[task] = result, round(seconds, 4)
        if self._path is None:
            return
        # In ASCII, so that a write which is cut short cannot split a character.
        entry = _Entry(task, result, self.seconds[task], self._stage)
        line = json.dumps(msgspec.to_builtins(entry, order="deterministic"))
        try:
            with Path(self._path).open("ab") as file:
                file.write(f"{line}\n".encode())
        except OSError as error:
            raise InputError(f"cannot write this file: {error.strerror}", Span(str(self._path))) from None


class _Entry(msgspec.Struct, omit_defaults=True):
    task: str
    result: Any
    seconds: float
    stage: str = ""


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _check_head(head: Any, identity: Mapping[str, object], span: Span) -> None:
    if not (
        isinstance(head, dict) and head.get("format") == FORMAT and isinstance(head.get("campaign"), dict)
    ):
        raise InputError("this is no journal, and it is left as it is; give --journal a new file", span)
    if head.get("version") != VERSION:
        found = printable(json.dumps(head.get("version")), 20)
        raise InputError(f"this journal has version {found}, and this rpoo reads version {VERSION}", span)
    theirs = head["campaign"]
    if differing := [key for key in {**identity, **theirs} if identity.get(key) != theirs.get(key)]:
        what = "command" if "command" in differing else printable(", ".join(differing), 200)
        raise InputError(
            f"this journal belongs to another campaign (it differs in: {what}); "
            "delete it, or give --journal a new file",
            span,
        )
    if head.get("rpoo") != version("rpoo"):
        warn(f"this journal was begun by rpoo {printable(str(head.get('rpoo')), 20)}", span)
