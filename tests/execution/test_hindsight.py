"""The sets of bits against a plain set of (state, inputs consumed)."""

import random

import pytest

import rpoo
from rpoo.execution.monitor.hindsight import Hindsight
from rpoo.execution.monitor.positions import Stepper
from rpoo.execution.monitor.readings import Gap
from tests.execution.mock_systems import Table
from tests.paths import FAULTS


class Plain:
    def __init__(self, table):
        self.table, self.readings, self.sent, self.is_open = table, {(0, 0)}, [], False

    def keep(self, readings):
        self.readings, due = readings, list(readings)
        for state, consumed in due:
            if consumed < len(self.sent):
                target = self.table.allowed(state).inputs.get(self.sent[consumed])
                self.is_open |= target is None
                if target is not None and (target, consumed + 1) not in readings:
                    readings.add((target, consumed + 1))
                    due.append((target, consumed + 1))

    def observe(self, label, may_cross):
        found = {
            (self.table.allowed(state).outputs[label], consumed)
            for state, consumed in self.readings
            if label in self.table.allowed(state).outputs and (may_cross or consumed == len(self.sent))
        }
        if found:
            self.keep(found)
        return bool(found)


@pytest.mark.slow
def test_it_has_what_a_plain_search_has():
    answers, deepest = [], 0
    for seed in range(300):
        rng = random.Random(seed)
        states = range(rng.randint(1, 5))
        odds = {"?a": 1, "?b": 0.97, "?c": 0.97, "!x": 0.7, "!y": 0.3, "LOCK": 0.5}
        edges = [f"{s} {a} {rng.choice(states)}" for s in states for a in odds if rng.random() < odds[a]]
        table = Table(";".join(edges))
        fast, plain = Hindsight(Stepper(table, None)), Plain(table)
        for label in rng.choices(list(odds), [3, 2, 1, 2, 1, 0.3], k=80):
            if label[0] == "?":
                fast.send(label)
                plain.sent.append(label)
                plain.keep(plain.readings)
            else:
                may_cross = label != "LOCK" or rng.random() < 0.5
                answers.append(plain.observe(label, may_cross))
                assert fast.observe(label, may_cross=may_cross) == answers[-1], seed
            if rng.random() < 0.03:
                least = rng.randint(0, len(plain.sent))
                fast.require_consumed(least)
                plain.readings = {each for each in plain.readings if each[1] >= least} or plain.readings
            assert list(fast.gaps) == [Gap.UNSPECIFIED] * plain.is_open, seed
            deepest = max(deepest, len(plain.readings))
    assert min(answers.count(True), answers.count(False)) > 1000 and deepest > 50


WRITE, FLUSHED = "u:l.w()", "l:u.flushed()"


@pytest.mark.parametrize(
    "log",
    [[WRITE] * 20_000, [WRITE] * 2_100 + [FLUSHED, WRITE] * 3_000, [WRITE, "LOCK"] * 3_000],
    ids=["mute", "never settled", "with silences"],
)
@pytest.mark.slow
def test_a_log_fails_at_any_length(log):
    result = rpoo.judge(FAULTS / "quiet-writes.rpoo", [*log, "l:u.wrong()"])
    assert (result.verdict, result.line) == ("FAIL", len(log) + 1)


@pytest.mark.slow
def test_an_output_that_only_the_first_of_many_states_has_is_no_failure():
    counter = rpoo.parse_model("""
        class L(u: U) { place n: int = 0
          transition w { take n(k)  do u?w()  put n(k + 1) }
          lazy transition f { read n(k)  do u.count(k) } }
        environment class U(l: L) { transition w { do l!w() }  transition hear { do l?* } }
        system { l = L(u)  u = U(l) }""")
    verdicts = [rpoo.judge(counter, [WRITE] * 2_500 + [f"l:u.count({n})"]).verdict for n in (0, 2_500, 2_501)]
    assert verdicts == ["INCONCLUSIVE", "PASS", "FAIL"]
