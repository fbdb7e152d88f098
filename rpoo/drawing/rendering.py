"""From DOT to a file. Only SVG and PNG need graphviz's `dot` program."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from rpoo._support.errors import InputError, LimitError, Span, as_input_error
from rpoo._support.files import FilePath, writing
from rpoo.drawing.picture import Picture

MAX_SECONDS = 60

_OPTIONS = {".dot": [], ".gv": [], ".svg": ["-Tsvg"], ".png": ["-Tpng", "-Gdpi=120", "-Gsize=60,60"]}
"""A PNG shrinks to 60 inches a side, which bounds its memory."""


def renderer_for(path: FilePath) -> list[str]:
    """The command that makes such a file, if one is needed. It may refuse, so call before long work."""
    options = _OPTIONS.get(Path(path).suffix.lower())
    if options is None:
        raise InputError("a picture's name ends in .svg, .png, .dot or .gv", Span(str(path)))
    if not options:
        return []
    if program := shutil.which("dot"):
        return [program, *options]
    raise InputError(
        "SVG and PNG need graphviz's `dot` program, which is not on the PATH; "
        "install graphviz, or write a .dot file"
    )


def write_picture(picture: Picture, path: FilePath) -> None:
    content = picture.dot.encode()
    if command := renderer_for(path):
        content = _rendered(content, command)
    with writing(path) as file:
        file.write(content)


def _rendered(source: bytes, command: list[str]) -> bytes:
    try:
        # The package's own `pipe` takes no time limit.
        with as_input_error("cannot run `dot`"):
            done = subprocess.run(command, input=source, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"stopped at the limit of {MAX_SECONDS} s for `dot`; give a smaller --size, or write a .dot file"
        ) from None
    if done.returncode or not done.stdout:
        complaint = done.stderr.decode(errors="replace").strip()[-500:] or f"exit status {done.returncode}"
        raise InputError(f"`dot` could not render this picture: {complaint}")
    return done.stdout
