"""A suite as one JSON file, of any version. Nothing here loads numba."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rpoo._support.errors import InputError, LimitError, Span
from rpoo._support.files import FilePath, read_text, write_text
from rpoo.suites.file import version1, version2
from rpoo.suites.file.schema import FORMAT, Damage
from rpoo.suites.suite import Suite

MAX_SUITE_BYTES = 256 * 2**20


def read_suite(path: FilePath) -> Suite:
    return parse_suite(read_text(path, MAX_SUITE_BYTES), str(path))


def parse_suite(text: str, name: str) -> Suite:
    """`name` stands for the file in errors."""
    with collector_paused():
        value = _json(text, name)
        if value.get("format") != FORMAT:
            raise InputError(f'this is no test suite: it lacks `"format": "{FORMAT}"`', Span(name))
        try:
            if (version := _version(value)) <= 3:
                return version1.decode(value) if version == 1 else version2.decode(value, name)
        except Damage as damage:
            raise InputError(f"this suite is damaged: {damage.path or 'it'} {damage}", Span(name)) from None
    problem = f"this suite has format version {version}, and this rpoo reads up to 3"
    raise InputError(f"{problem}; upgrade rpoo, or make the suite again", Span(name))


def _version(value: dict[str, object]) -> int:
    if "version" not in value:
        raise Damage("lacks the key `version`")
    if type(version := value["version"]) is not int or not 1 <= version < 10**9:
        raise Damage(f"has `{json.dumps(version)[:20]}` where a whole number belongs, from 1 up", "version")
    return version


def _json(text: str, name: str) -> Any:
    if not text.lstrip().startswith("{"):
        raise InputError("this is no test suite: `rpoo suite SPEC -o F.json` makes one", Span(name))
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        problem = "the file ends too early" if cut else error.msg.removesuffix(" at").lower()
        raise InputError(f"this is not JSON: {problem}", Span(name, error.lineno, error.colno)) from None
    except RecursionError:
        raise InputError("this is no test suite: it is nested too deeply", Span(name)) from None
    except ValueError:
        raise InputError("this is no test suite: it has a number with too many digits", Span(name)) from None


def write_suite(suite: Suite, path: FilePath) -> None:
    text = suite_text(suite)
    if len(text.encode()) > MAX_SUITE_BYTES:
        raise LimitError(f"stopped: the suite would pass the limit of {MAX_SUITE_BYTES // 2**20} MB")
    write_text(path, text)


def suite_text(suite: Suite) -> str:
    """In the version that the suite was made for, or read from."""
    with collector_paused():
        return version2.encode(suite) if suite.game else version1.encode(suite)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A suite is millions of small objects with no cycle, which the collector would scan again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
