"""`rpoo init`: a small project to start from."""

from __future__ import annotations

import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from rpoo._support.errors import Diagnostic, InputError, Span, as_input_error
from rpoo._support.files import bundled, make_folder
from rpoo.cli import options
from rpoo.cli.options import file_argument
from rpoo.cli.results import print_result

FILES = {
    "locker.rpoo": "the model",
    "locker.py": "the system under test",
    "locker_adapter.py": "the adapter, which connects the two",
    "conftest.py": "names the system for pytest",
    "test_locker.py": "the tests",
    "regressions/blocked.trace": "a failure that was kept as a test",
}


def init(
    folder: Annotated[Path, file_argument("[DIR]", "It is made if it does not exist.")] = Path(),
    as_json: options.Json = False,
) -> None:
    """Write a small working project: a model, a system, an adapter and pytest's files."""
    paths = [folder / name for name in FILES]
    if taken := [path for path in paths if os.path.lexists(path)]:
        problem = "this file exists, so nothing was written; name another folder"
        raise InputError([Diagnostic(problem, Span(str(path))) for path in taken])
    for path in paths:
        make_folder(path.parent)
    for name, path in zip(FILES, paths, strict=True):
        with as_input_error("cannot write this file", path), path.open("xb") as file:
            file.write((bundled("examples", "starter") / name).read_bytes())
    width = max(map(len, FILES))
    lines = [
        f"Wrote a project in {folder}",
        *(f"  {name:{width}}  {job}" for name, job in FILES.items()),
        "Try next:",
        *([] if find_spec("pytest") else ["  pip install pytest"]),
        *([] if folder == Path() else [f"  cd {shlex.quote(str(folder))}"]),
        "  pytest",
    ]
    print_result("\n".join(lines), as_json, folder=folder, files=paths)
