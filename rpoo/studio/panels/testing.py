"""The panel for testing by hand."""

from __future__ import annotations

from collections.abc import Sequence

from rpoo._support.errors import InputError
from rpoo.execution.reports.html import write_html
from rpoo.studio.by_hand import HandTest
from rpoo.studio.cases import Cases
from rpoo.studio.panels.merging import keep
from rpoo.studio.project import Json
from rpoo.studio.tab import Tab, action
from rpoo.suites.suite import Case


@action
def start_test(tab: Tab, case: int | None = None) -> None:
    if not tab.play.boundary.environment:
        raise InputError("this model has no environment class, so a tester has nothing to do or to see")
    offered = _offered(tab)
    if case is not None and not 0 <= case < len(offered):
        raise InputError("there is no such case; select the cases again")
    if case is None or not (cases := tab.product(Cases)):
        tab.hand = HandTest(tab.play.model)
    else:
        tab.hand = HandTest(tab.play.model, cases.suite, offered[case])
    tab.hand_edition = tab.edition
    tab.checklist.add(tab.edition, tab.hand)


@action
def record(tab: Tab, label: str, is_input: bool, verbatim: bool = False) -> None:
    _test(tab).record(label, is_input, is_verbatim=verbatim)


@action
def name_object(tab: Tab, unnamed: str, name: str) -> None:
    _test(tab).name(unnamed, name)


@action
def unrecord(tab: Tab) -> None:
    _test(tab).undo()


@action
def finish_test(tab: Tab) -> None:
    _test(tab).finish()


@action
def save_recording(tab: Tab, name: str, overwrite: bool = False) -> None:
    keep(tab, saved := tab.save(name, [".trace"], overwrite, _test(tab).save))
    if _is_outdated(tab):
        tab.notice += " The model has changed since this test began, so `rpoo judge` may judge it otherwise."
    else:
        tab.command = tab.project.command("judge", saved.path)


def view(tab: Tab) -> Json:
    test = tab.hand and tab.hand.view()
    outcomes = [(case, tab.checklist.outcome(tab.edition, case)) for case in _offered(tab)]
    cases = [
        {"name": case.name, "title": case.title, "verdict": run and run.verdict} for case, run in outcomes
    ]
    return {"cases": cases, "test": test, "outdated": _is_outdated(tab), "timed": tab.play.model.is_timed}


def report_page(tab: Tab, cases: Cases) -> bytes:
    """The checklist, as the page that `rpoo run --html` writes."""
    report = tab.checklist.report(f"{tab.project.path.name}, tested by hand", tab.edition, cases.suite.cases)
    with tab.project.scratch({}) as folder:
        write_html(report, folder / "report")
        return (folder / "report").read_bytes()


def _is_outdated(tab: Tab) -> bool:
    return tab.hand is not None and tab.hand_edition.meaning != tab.edition.meaning


def _offered(tab: Tab) -> Sequence[Case]:
    """The cases of another edition would not fit the model that judges the test."""
    cases = tab.current(Cases)
    return cases.listed if cases else []


def _test(tab: Tab) -> HandTest:
    if tab.hand is None:
        raise InputError("no test was started")
    return tab.hand
