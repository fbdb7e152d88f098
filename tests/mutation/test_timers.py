"""The mutants of timed models, and what a run in virtual time makes of them when they are served."""

import os
from dataclasses import replace

import pytest

import rpoo
from rpoo.api.suites import open_suite
from rpoo.mutation.judging import judge
from rpoo.mutation.killing import OFF_TICK, killing_suite
from rpoo.mutation.mutants import mutants, read_subject
from tests.execution.mock_systems import Clock
from tests.paths import MODELS
from tests.served.drivers import Simulated
from tests.served.server import Habits
from tests.served.timed_server import TimedServer
from tests.suites.test_timers import KEEPALIVE, TIMERS

KINDS = {"timer-too-short", "timer-too-long", "timer-not-restarted", "timer-not-cancelled"}
SERVES_ALL = "RPOO_SERVED_MUTANTS" in os.environ

pytestmark = pytest.mark.filterwarnings("ignore:.*never used")


def of_timers(subject):
    return [mutant for mutant in mutants(subject) if mutant.operator in KINDS]


def failed_cases(suite, model):
    def serve():
        return Simulated(TimedServer(model, Habits(is_virtual=True), 0), Clock(), 0)

    result = rpoo.run_suite(suite, serve, virtual_time=True, shrink_seconds=0, retries=0)
    return {case["name"] for case in result.to_dict()["cases"] if case["verdict"] == "FAIL"}


@pytest.mark.slow
@pytest.mark.parametrize("path", [KEEPALIVE, TIMERS, MODELS / "timed_conference.rpoo"], ids=lambda p: p.stem)
def test_each_kind_is_killed_and_fails_those_cases_when_served(path):
    suite = rpoo.select_suite(path, cover=None if SERVES_ALL else "timers")
    subject = replace(read_subject(path), tick=open_suite(suite).tick)
    assert {mutant.operator for mutant in of_timers(subject)} == KINDS
    assert not failed_cases(suite, subject.load())
    for mutant in mutants(subject) if SERVES_ALL else of_timers(subject):
        judgement = judge(subject, mutant, [open_suite(suite)])
        [kills] = judgement.kills
        if mutant.operator in KINDS:
            # The form's old timer finds no reviewer left to ask.
            is_harmless = (path.stem, mutant.operator) == ("timed_conference", "timer-not-cancelled")
            assert judgement.conforms if is_harmless else kills.must, mutant
        if judgement.status != "undecided" and judgement.trace[-1:] != ("CRASH",):
            failed = failed_cases(suite, subject.load(mutant))
            assert set(kills.must) <= failed <= {*kills.must, *kills.may}, mutant


def test_a_timer_that_is_not_cancelled_shows_only_at_its_deadline():
    subject = read_subject(TIMERS)
    [mutant] = (each for each in of_timers(subject) if "ring_stale" in each.diff)
    assert "disarm" in TIMERS.read_text().splitlines()[mutant.line - 1]
    trace = [label for label in judge(subject, mutant).trace if label != "LOCK"]
    assert trace[4:] == ["WAIT 1"] * 3 + ["cache:user.ring()"]


@pytest.mark.slow
def test_the_killing_suite_waits_even_where_the_model_has_no_timer():
    subject = read_subject(TIMERS)
    chosen = of_timers(subject)
    suite = killing_suite(subject, chosen)
    assert not suite.coverage.uncoverable
    assert all(judge(subject, mutant, [suite], every_case=False).status == "killed" for mutant in chosen)


def changed(subject, old, new):
    [(_, text)] = subject.files
    start = text.index(old)
    return replace(mutants(subject, 1)[0], start=start, end=start + len(old), text=new)


@pytest.mark.slow
def test_conformance_needs_a_tick_that_fits_both():
    subject = read_subject(KEEPALIVE)
    assert judge(subject, changed(subject, "1500ms..2s", "1750ms")).conforms
    assert judge(subject, changed(subject, "1500ms..2s", "1501ms")).conforms is None
    early = changed(subject, "1500ms..2s", "1250ms")
    assert "WAIT 0.25" in judge(subject, early).trace
    assert killing_suite(subject, [early]).coverage.uncoverable == {0: OFF_TICK}


def test_a_run_sees_what_is_too_fine_for_the_tick():
    subject, suite = read_subject(KEEPALIVE), open_suite(rpoo.select_suite(KEEPALIVE, cover="timers"))
    assert judge(subject, changed(subject, "1500ms..2s", "1499ms"), [suite]).certainty == "must"


def test_a_duration_is_halved_and_doubled_and_a_factor_moves_by_one(write):
    text = TIMERS.read_text().replace("after 3s", "after 3 * UNIT")
    diffs = [each.diff for each in mutants(read_subject(write("m.rpoo", f"const UNIT = 1s\n{text}")))]
    for bound in ("3 * (UNIT / 2)", "3 * (UNIT * 2)", "4 * UNIT", "(3 * UNIT) / 2"):
        assert any(f"after {bound} " in diff for diff in diffs), bound
    assert not any("UNIT + 1" in diff for diff in diffs)


@pytest.mark.slow
def test_the_commands_use_the_tick_of_the_suite(cli, tmp_path):
    cli("suite", KEEPALIVE, "--cover", "messages", "--tick", "250ms", "-o", path := tmp_path / "suite.json")
    result = rpoo.mutate(KEEPALIVE, path, sample=12, jobs=1)
    assert result.killed
    assert result.alive
    assert not result.undecided
    assert {x for each in result.to_dict()["mutants"] for x in each["trace"] if "WAIT" in x} == {"WAIT 0.25"}
