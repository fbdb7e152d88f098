"""The whole method on the case study: verify the model, make tests of scenarios, and test the application."""

from __future__ import annotations

import hashlib
import os
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple, cast

from rpoo._native import plain
from rpoo._support.errors import Diagnostic, InputError, NoTestError, Span, as_input_error
from rpoo._support.files import FilePath, bundled, make_folder, read_text, reading, write_text, writing
from rpoo.api.generating import generate, make_purpose
from rpoo.api.models import load_model
from rpoo.api.running import RunResult, run_suite
from rpoo.api.suites import select_suite
from rpoo.api.verifying import VerifyResult, verify
from rpoo.language.model import Model
from rpoo.simulator.replay import replay_scenario


class Figures(NamedTuple):
    states: int
    transitions: int
    seconds: float


@dataclass(frozen=True)
class Pattern:
    """A design pattern of mobile agents, and the options of `rpoo purpose` that make its purpose."""

    name: str
    paper: Figures
    objects: Sequence[str] = ()
    messages: Sequence[str] = ()
    avoid: Sequence[str] = ()
    open_objects: bool = False

    def file(self, suffix: str) -> str:
        return self.name.lower() + suffix


PATTERNS = (
    Pattern(
        "Itinerary",
        Figures(30_381, 69_452, 503),
        messages=("finish", "show_approval", "approve", "register"),
        open_objects=True,
    ),
    Pattern("Master-Slave", Figures(17_180, 43_608, 488), objects=("coordinator",), avoid=("show_approval",)),
    Pattern("Branching", Figures(16_954, 43_201, 568), messages=("forward", "finish", "register")),
)
TABLE_1_SIZE = {"REVIEWS": "2", "FORWARDS": "5", "GRADES": "1"}

MODEL = "conference.rpoo"
SCENARIOS = (*(f"case-{n}.scenario" for n in (1, 2, 3)), *(pattern.file(".scenario") for pattern in PATTERNS))
GRAPH_SUFFIX = ".graph.aut"
APPLICATION = "conference"
FAULT = "--skip-approver"
_HAS_PROCESSES = os.name == "posix"
_FIGURE_3 = "figure-3.purpose"
_DIGESTS = ".rpoo-demo"
"""The digests of the files that the demo wrote in a folder. It replaces no others."""


class Runs(NamedTuple):
    """One suite, on the application as it is and with its planted fault."""

    correct: RunResult
    faulty: RunResult


class Demo(NamedTuple):
    constants: dict[str, str]
    graphs: list[tuple[Pattern, Figures]]
    verification: VerifyResult
    runs: Runs | None
    """None where the application cannot run, since it needs a POSIX system."""


def run_demo(folder: FilePath, *, constants: Mapping[str, str] = {}) -> Demo:
    """Leaves the case study and its graphs in `folder`, which stays as it was if the work fails."""
    folder, size = Path(folder), {**TABLE_1_SIZE, **constants}
    model_file = bundled("models", MODEL)
    model = load_model(model_file, constants=size)
    for name in SCENARIOS:
        _replay(model, bundled("purposes", name))
    with TemporaryDirectory(prefix="rpoo-demo-") as scratch:
        draft = Path(scratch)
        for source in (model_file, *(bundled("purposes", name) for name in (*SCENARIOS, _FIGURE_3))):
            _copy(source, draft / source.name)
        for source in bundled("examples", APPLICATION).glob("*.py"):
            _copy(source, draft / APPLICATION / source.name)
        for pattern in PATTERNS:
            make_purpose(
                model,
                draft / pattern.file(".scenario"),
                output=draft / pattern.file(".purpose"),
                objects=pattern.objects,
                messages=pattern.messages,
                open_arguments=True,
                open_objects=pattern.open_objects,
                avoid=pattern.avoid,
            )
        _check_destination(folder, draft)  # now, so that a refusal comes before the long work
        plain.forbid()  # The case study is large, and is timed.
        verification = verify(model)
        if not verification:
            raise NoTestError(f"the model fails its verification, so no tests are made of it\n{verification}")
        _generate(PATTERNS[0], draft, {})  # small, and keeps the engine's compiling out of the times
        graphs = [(pattern, _generate(pattern, draft, size)) for pattern in PATTERNS]
        runs = _test_application(draft) if _HAS_PROCESSES else None
        _publish(draft, folder)
    return Demo(size, graphs, verification, runs)


def _replay(model: Model, scenario: Path) -> None:
    try:
        replay_scenario(model, scenario)
    except InputError as error:
        cause = Diagnostic("the case study's scenarios cannot be played with these constants (-D)")
        raise InputError([cause, *error.diagnostics]) from None


def _generate(pattern: Pattern, folder: Path, size: Mapping[str, str]) -> Figures:
    start = time.perf_counter()
    graph = generate(folder / MODEL, folder / pattern.file(".purpose"), constants=size)
    graph.write(folder / pattern.file(GRAPH_SUFFIX))
    return Figures(graph.states, graph.transitions, round(time.perf_counter() - start, 2))


def _test_application(folder: Path) -> Runs:
    """At the model's own size, which is the smallest that shows the fault."""
    suite = select_suite(folder / MODEL, purpose=folder / PATTERNS[0].file(".purpose"))

    def run(*switches: str) -> RunResult:
        command = [sys.executable, "-B", "-S", str(folder / APPLICATION), *switches]
        # The application says LOCK, so a long timeout costs nothing, and spares a busy machine.
        return run_suite(suite, command, timeout=10, jobs=4)

    return Runs(run(), run(FAULT))


def _check_destination(folder: Path, draft: Path) -> set[str]:
    """Refuses to lose a user's file. Gives the digests of what is ours, old and new."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError("this is not a folder", Span(str(folder)))
    with as_input_error("cannot make files in this folder", folder):
        TemporaryFile(dir=next(filter(os.path.lexists, [folder, *folder.parents]))).close()
    ours = {_digest(draft / name) for name in _files(draft)}
    if os.path.lexists(folder / _DIGESTS):
        ours.update(read_text(folder / _DIGESTS).split())
    names = _files(draft) | {Path(pattern.file(GRAPH_SUFFIX)) for pattern in PATTERNS}
    if (folder / APPLICATION).is_symlink() or not (folder / APPLICATION).is_dir():
        names.add(Path(APPLICATION))
    theirs = [
        file
        for file in (folder / name for name in sorted(names))
        if os.path.lexists(file) and (file.is_symlink() or not file.is_file() or _digest(file) not in ours)
    ]
    if theirs:
        problem = "this is not as the demo left it, and would be lost; move it, or name another folder"
        raise InputError([Diagnostic(problem, Span(str(file))) for file in theirs])
    return ours


def _publish(draft: Path, folder: Path) -> None:
    digests = _check_destination(folder, draft)
    make_folder(folder)
    # The digests go first, so that an interrupted run can be repeated.
    write_text(folder / _DIGESTS, "".join(f"{digest}\n" for digest in sorted(digests)))
    for name in _files(draft):
        _copy(draft / name, folder / name)


def _files(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def _digest(path: Path) -> str:
    with reading(path) as file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def _copy(source: Path, target: Path) -> None:
    make_folder(target.parent)
    with writing(target) as file:
        file.write(source.read_bytes())
