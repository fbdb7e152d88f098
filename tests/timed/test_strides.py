"""What may happen only in the middle of a wait, where a stride would pass over it."""

from itertools import pairwise

import pytest

import rpoo
from rpoo.execution.monitor import interleavings, long_waits
from rpoo.execution.monitor.bounds import times_of
from rpoo.execution.monitor.strides import Strides
from tests.timed.comparing import SHORTCUTS
from tests.timed.test_periods import cycle

MODEL = """
class Bell(c: Listener, w: Listener) {{
  place fresh = 1  place once = 1  place slow  place window  place n: int
  {cycles}
  {clauses}
}}
environment class Listener connected {{ }}
system {{ c = Listener()  w = Listener()  bell = Bell(c, w) }}
"""
MEETING = "take once  read due seven(_), due eleven(_)"
"""It is possible after 77 s, and then after 154 s."""
RANG, DONE = "bell:c.rang()", "bell:c.done()"


@pytest.fixture(autouse=True)
def in_strides(monkeypatch):
    """Each test must take some. The steps of a run that has taken them must follow from each other."""

    def skipped(strides, cut, length, *more):
        later = real(strides, cut, length, *more)
        taken.append((later.time - cut.time) // length)
        for run in later.all():
            for step, before in pairwise(run.steps()):
                assert step.move or step.position.state in next_states(
                    strides._automaton, before.position.state
                )
        return later

    def next_states(automaton, state):
        expired = (automaton.after_expiry(state, clock) for clock in automaton.clocks(state))
        states = {state, *automaton.changes(state).values(), *expired} - {None}
        return states | set(map(automaton.while_waiting, states))

    real, taken = Strides.skipped, []
    monkeypatch.setattr(Strides, "skipped", skipped)
    for name, value in (SHORTCUTS["strode"] | {"LOST": 5}).items():
        monkeypatch.setattr(long_waits, name, value)
    yield
    assert max(taken) >= 3


def judged(clauses, *lines):
    text = MODEL.format(cycles=cycle("seven", "7s") + cycle("eleven", "11s"), clauses=clauses)
    return rpoo.judge(rpoo.parse_model(text), lines, virtual_time=True)


@pytest.mark.parametrize(("seconds", "verdict"), [("76.999", "FAIL"), ("140", "PASS")])
def test_an_output_may_come_from_there(seconds, verdict):
    assert (
        judged(f"lazy transition t {{ {MEETING}  do c.rang() }}", f"WAIT {seconds}", RANG).verdict == verdict
    )


def test_a_fail_expects_what_had_to_follow_it():
    ringing = f"lazy transition t {{ {MEETING}  do c.rang() & c.done() }}"
    judgement = judged(ringing, "WAIT 140", RANG, "LOCK")
    assert (judgement.verdict, list(map(str, judgement.allowed))) == ("FAIL", [DONE])


def test_a_fail_expects_what_could_have_come_from_there():
    judgement = judged(f"lazy transition t {{ {MEETING}  do c.rang() }}", "WAIT 140", DONE)
    assert (judgement.verdict, list(map(str, judgement.allowed))) == ("FAIL", [RANG])


def test_an_output_from_there_may_need_many_unseen_ones_before_it():
    counting = f"""
      lazy transition t {{ {MEETING}  put n(0) }}
      transition count {{ take n(k)  when k < 90  do w.counted(k)  put n(k + 1) }}
      transition ring {{ take n(90)  do c.rang() }}
    """
    assert judged(counting, "WAIT 140", RANG).verdict == "PASS"


def test_a_goal_may_hold_only_there(monkeypatch):
    def is_in_the_window(run):
        return run.cursor.now < 2 or any("window" in str(clock) for clock in times_of(run).timers)

    monkeypatch.setattr(interleavings, "_anywhere", is_in_the_window)
    opening = f"""
      transition on {{ take fresh  put slow after 1s }}
      transition hello {{ take due slow  do w.hello() & c.rang() }}
      lazy transition open {{ {MEETING}  put window after 1s }}
      transition close {{ take due window }}
    """
    assert judged(opening, "WAIT 140", RANG).verdict == "PASS"


@pytest.mark.parametrize(
    ("then", "seconds", "verdict"),
    [
        ("", "1000", "PASS"),
        ("put slow after 200s", "353.999", "PASS"),
        ("put slow after 200s", "354", "FAIL"),
    ],
)
def test_a_cycle_may_cancel_or_restart_a_timer_that_seemed_calm(then, seconds, verdict):
    touching = f"""
      transition on {{ take fresh  do c.rang()  put slow after 200s }}
      lazy transition touch {{ {MEETING}  take slow  {then} }}
      transition done {{ take due slow  do c.done() }}
    """
    assert judged(touching, RANG, "LOCK", f"WAIT {seconds}", "LOCK").verdict == verdict


@pytest.mark.parametrize(("seconds", "verdict"), [("1099.999", "FAIL"), ("1100", "PASS")])
def test_a_calm_timer_runs_out_on_time(seconds, verdict):
    chain = """
      transition on { take fresh  put slow after 500s }
      transition next { take due slow  read seven(_)  put window after 600s }
      transition done { take due window  do c.done() }
    """
    assert judged(chain, f"WAIT {seconds}", DONE).verdict == verdict
