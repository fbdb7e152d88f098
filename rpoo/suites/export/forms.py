"""Test cases in the forms that people and other tools read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rpoo._support.errors import InputError
from rpoo._support.files import make_folder, write_text
from rpoo._support.progress import progress
from rpoo._support.wording import did_you_mean, first_few, printable
from rpoo.drawing.sequence.diagram import Arrow, Diagram, Note, arrows
from rpoo.drawing.sequence.text import mermaid, plantuml
from rpoo.messages.message import LOCK, Label
from rpoo.messages.tags import Tagged
from rpoo.messages.waits import Wait
from rpoo.suites.file.storing import suite_text
from rpoo.suites.older_forms import require_no_system_choice
from rpoo.suites.suite import INCONCLUSIVE, PASS, Case, Suite

if TYPE_CHECKING:
    from rpoo.ioco.generation.test_graph import Dialect

SUFFIXES = {"aut": ".aut", "mermaid": ".mmd", "plantuml": ".puml"}
"""Of the formats in which a file holds one case."""

_MOST_OTHERS, _LONGEST_OTHER = 6, 200
_VERDICTS = {PASS: "PASS", INCONCLUSIVE: "INCONCLUSIVE"}
_FILE_NAME = re.compile(r"\w[\w.-]*")

_PYTEST_FILE = '''"""Test cases written by `rpoo export`. They need pytest and rpoo, and no other file.

Name the system with `pytest --rpoo-sut=COMMAND`, or give it in a fixture called `rpoo_system`.
"""

import pytest

SUITE = (
{lines}
)


@pytest.mark.rpoo_suite(text=SUITE)
def test_case(rpoo_case):
    rpoo_case.run()
'''


class _Step(NamedTuple):
    label: Label
    is_input: bool
    others: Sequence[Label]
    """The observations that are allowed in its place."""
    verdict: str | None


def only_case(suite: Suite, name: str) -> Suite:
    """The suite with one of its cases."""
    for case in suite.cases:
        if case.name == name:
            return replace(suite, cases=[case])
    names = [case.name for case in suite.cases]
    advice = did_you_mean(name, names) or f"; it has {', '.join(first_few(names, 4, 80)) or 'none'}"
    raise InputError(f"the suite has no case `{printable(name)}`{advice}")


def exported(suite: Suite, form: str, dialect: Dialect = "tgv") -> str:
    """The text of one file."""
    if form == "pytest":
        return _pytest_file(suite)
    if form == "listing":
        return "\n".join(map(_listing, suite.cases))
    if len(suite.cases) != 1:
        raise InputError(
            f"a {SUFFIXES[form]} file holds one case, and the suite has {len(suite.cases):,}: "
            "choose one with --case, or name a folder with -o"
        )
    return _case_writer(suite, form, dialect)(suite.cases[0])


def export_to_folder(suite: Suite, form: str, folder: Path, dialect: Dialect) -> None:
    """One file for each case, with the case's name."""
    for case in suite.cases:
        if not _FILE_NAME.fullmatch(case.name):
            raise InputError(f"`{printable(case.name, 80)}` cannot name a file: export this case with --case")
    text_of = _case_writer(suite, form, dialect)
    make_folder(folder)
    for done, case in enumerate(suite.cases):
        progress(f"exported {done:,} of {len(suite.cases):,} cases")
        write_text(folder / f"{case.name}{SUFFIXES[form]}", text_of(case))


def _case_writer(suite: Suite, form: str, dialect: Dialect) -> Callable[[Case], str]:
    if form == "aut":
        # Only this format needs numpy.
        from rpoo.suites.export.aut import ADVICE, aut_text

        require_no_system_choice(suite.sampled, "a test graph", ADVICE)
        return lambda case: aut_text(case, len(suite.cases), dialect)
    write = mermaid if form == "mermaid" else plantuml
    return lambda case: write(plan_diagram(case))


def plan_diagram(case: Case) -> Diagram:
    rows: list[Arrow | Note] = []
    steps = list(_steps(case))
    for step in steps:
        if step.label == LOCK:
            rows.append(Note([f"{LOCK}: the system is silent"]))
        elif isinstance(step.label, Wait):
            rows.append(Note([f"{step.label}: time passes"]))
        else:
            rows += arrows(step.label, step.is_input)
        if step.others:
            heading = "May come before this is sent:" if step.is_input else "Also allowed:"
            rows.append(Note([heading, *first_few(step.others, _MOST_OTHERS, _LONGEST_OTHER)]))
    verdict = steps[-1].verdict if steps else None
    rows.append(Note([verdict or "PASS, if all that follows is allowed"]))
    return Diagram(_heading(case), rows)


def _heading(case: Case) -> str:
    return printable(f"{case.name}: {case.title}" if case.title else case.name)


def _listing(case: Case) -> str:
    """The tags are the tester's, as in a test graph."""
    lines = ["<initial state>"]
    for step in _steps(case):
        lines.append(f'"{Tagged(printable(step.label), step.is_input, step.verdict)}"')
    lines.append("<goal state>")
    width = len(str(len(lines)))
    numbered = (f"{number:>{width}} {line}" for number, line in enumerate(lines, 1))
    return "\n".join([f"// {_heading(case)}", *numbered, ""])


def _steps(case: Case) -> Iterator[_Step]:
    at = 0
    for label in case.plan:
        node = case.nodes[at]
        at = node.next[label]
        others = [other for other in node.next if other not in (label, node.send)]
        yield _Step(label, label == node.send, others, _VERDICTS.get(at))


def _pytest_file(suite: Suite) -> str:
    lines = (f"{line}\n" for line in suite_text(suite).rstrip("\n").split("\n"))
    return _PYTEST_FILE.format(lines="\n".join(f"    {line!r}" for line in lines))
