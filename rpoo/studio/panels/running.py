"""The Run panel. No action takes the system's name: only the studio's command line gives it."""

from __future__ import annotations

import shlex

from rpoo._support.errors import InputError
from rpoo._support.files import write_text
from rpoo.studio.cases import Cases
from rpoo.studio.panels.playing import load
from rpoo.studio.project import Json
from rpoo.studio.tab import Tab, action
from rpoo.studio.trial import Trial


@action
def run_cases(tab: Tab) -> None:
    _require_system(tab)
    if not (cases := tab.current(Cases)):
        raise InputError("select cases under Generate first")
    tab.make(Trial, ["run"], [cases.as_input])


@action
def run_online(tab: Tab, steps: int) -> None:
    _require_system(tab)
    if steps < 1:
        raise InputError("a test takes at least one step")
    tab.make(Trial, ["test", "--steps", str(steps), "--seed", str(tab.chance.randrange(10**6))], [])


@action
def open_failure(tab: Tab, case: str) -> None:
    failure = _trial(tab).failure(case)
    load(tab, failure.path.name, failure.content)


@action
def save_failure(tab: Tab, case: str, name: str, overwrite: bool = False) -> None:
    content = _trial(tab).failure(case).content
    saved = tab.save(name, [".trace"], overwrite, lambda path: write_text(path, content.decode()))
    tab.command = shlex.join(
        ["rpoo", *tab.project.arguments("test", "--replay", saved.path), *tab.project.system]
    )


def view(tab: Tab) -> Json:
    cases, trial = tab.current(Cases), tab.product(Trial)
    now = [cases.as_input.content] if cases and trial and trial.inputs else []
    return {
        "system": shlex.join(tab.project.system),
        "cases": len(cases.suite.cases) if cases else 0,
        "trial": tab.view_of(Trial, now),
    }


def _require_system(tab: Tab) -> None:
    if not (tab.project.system or tab.replayed):
        raise InputError("start the studio with --sut, --tcp or --adapter to run tests here")


def _trial(tab: Tab) -> Trial:
    if not (trial := tab.product(Trial)):
        raise InputError("nothing was run yet")
    return trial
