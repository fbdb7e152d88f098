"""Keeps failures as `.trace` files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath, reading
from rpoo._support.progress import warn
from rpoo._support.wording import first_few
from rpoo.execution.logs.heading import heading_for, remark_on_relation
from rpoo.execution.logs.traces import write_trace
from rpoo.execution.results import CaseResult, Outcome
from rpoo.ioco.timing import Timing


def save_failures(
    results: Sequence[CaseResult], folder: FilePath, title: str, timing: Timing | None = None
) -> list[CaseResult]:
    """The results, with `saved` filled in. Equal failures share a file.

    A file is replaced only if its first line says that it holds a failure of the same case and title.
    """
    files: dict[object, str] = {}
    saved = list(results)
    try:
        for place, result in enumerate(results):
            if result.outcome.verdict == "FAIL":
                run = result.shrunk or result.outcome
                key = (tuple(run.trace), run.reason, run.compared and result.name)
                if key not in files:
                    files[key] = str(_save(run, result.name, Path(folder), title, timing))
                saved[place] = replace(result, saved=files[key])
    except (InputError, OSError) as error:
        # The verdicts matter more than the files.
        cause = error.strerror if isinstance(error, OSError) else error.diagnostics[0].message
        warn(f"cannot save the failures in `{folder}`: {cause}")
    return saved


def _save(run: Outcome, name: str, folder: Path, title: str, timing: Timing | None) -> Path:
    heading = heading_for(name, title)
    stem = re.sub(r"[^\w-]+", "-", f"{Path(title).stem[:30]}-{name[:30]}").strip("-") or "failure"
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"{stem}{f'.{n}' if n > 1 else ''}.trace" for n in count(1))
    path = next(path for path in paths if _may_write(path, f"// {heading}\n".encode()))
    allowed = ", ".join(first_few(run.allowed, 20, 400))
    comment = f"{heading}\nAllowed in place of the last line: {allowed}" if allowed else heading
    fault = "" if run.is_by_observation else run.reason
    if run.compared:
        run, comment, fault = run.compared.first, f"{heading}\n{remark_on_relation(name)}", ""
    write_trace(path, run.trace, comment, fault=fault, stamps=run.stamps, timing=timing)
    return path


def _may_write(path: Path, first_line: bytes) -> bool:
    if path.is_symlink() or not path.is_file():
        return not (path.is_symlink() or path.exists())
    with reading(path) as file:
        return file.read(len(first_line)) == first_line
