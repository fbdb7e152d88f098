"""Long failing runs, whose values lean on each other, shrink to the shortest in a few tries."""

import random
from collections import namedtuple

import pytest

from rpoo.api.opening import open_automaton
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.results import CaseResult
from rpoo.execution.session.scripts import Cue, ScriptFollower
from rpoo.execution.session.session import run_session
from rpoo.execution.session.timeouts import Timeouts
from rpoo.execution.shrinking.shrinker import shrink_failures
from rpoo.messages.parser import label_of
from tests.execution.networks import Server, serving

TANK = """
class Tank {
  place level: int = 0
  place version: int = 0
  place marked: bool = false
  transition fill { take level(x)  when x + n <= 90000  do c?fill(n) & c.level(x + n)  put level(x + n) }
  transition spill { read level(x)  when x + n > 90000  do c?fill(n) & c.refused() }
  transition empty_out { take level(_)  do c?drain() & c.ok()  put level(0) }
  transition look { read level(x)  do c?look() & c.level(x) }
  transition sign { take version(v)  when e == v  do c?sign(e) & c.signed()  put version(v + 1) }
  transition late { read version(v)  when e != v  do c?sign(e) & c.stale(v) }
  transition flip { take marked(m)  do c?flip() & c.ok()  put marked(not m) }
  transition ask { read marked(m)  do c?ask() & c.marked(m) }
}
environment class User(tank: Tank) {
  transition fill { choose n: 1..100000  do tank!fill(n) }
  transition sign { choose e: 0..100000  do tank!sign(e) }
  transition drain { do tank!drain() }
  transition look { do tank!look() }
  transition flip { do tank!flip() }
  transition ask { do tank!ask() }
  transition hear { do tank?* }
}
system { tank = Tank()  user = User(tank) }
"""


class Tank(Server):
    level = version = drains = 0
    marked = False

    def fill(self, n):
        if self.level + n > 90000:
            return self.say("user", "refused")
        self.level += n
        return self.look()

    def drain(self):
        self.level, self.drains = 0, self.drains + 1
        self.say("user", "ok")

    def look(self):
        self.say("user", "level", self.level)

    def sign(self, expected):
        if expected != self.version:
            return self.say("user", "stale", self.version)
        self.version += 1
        return self.say("user", "signed")

    def flip(self):
        self.marked = not self.marked
        self.say("user", "ok")

    def ask(self):
        self.say("user", "marked", self.marked)


Shrunk = namedtuple("Shrunk", "inputs tries seconds")


@pytest.fixture
def shrunk(write):
    def shrink(server, requests):
        automaton, systems = open_automaton(write("tank.rpoo", TANK), None, {}, ioco=False), serving(server)
        script = (*(Cue(label_of(f"user:tank.{each}")) for each in requests), Cue(None))
        timeouts, names = Timeouts(1, systems.clock), automaton.fixed_names
        first = run_session(systems, Monitor(automaton, names), ScriptFollower(script), timeouts)
        assert (first.verdict, sum(step.is_input for step in first.trace)) == ("FAIL", len(requests))
        started = systems.clock()
        (case,) = shrink_failures([CaseResult("", first, 0)], automaton, names, systems, timeouts, 3000)
        inputs = [str(label).partition(".")[2] for label, is_input in case.shrunk.trace if is_input]
        return Shrunk(" ".join(inputs), len(systems.made), systems.clock() - started)

    return shrink


def noise(seed, count, kinds=("look()", "ask()", "sign(99999)", "flip()")):
    return random.Random(seed).choices(kinds, k=count)


@pytest.mark.parametrize("seed", range(2))
def test_amounts_merge_and_stay_at_their_boundary(shrunk, seed):
    class Shy(Tank):
        def fill(self, n):
            return self.say("user", "refused") if self.level + n == 90000 else super().fill(n)

    amounts = random.Random(seed).choices(range(1, 1000), k=60)
    requests = [each for n in amounts for each in (f"fill({n})", *noise(n, 4))]
    inputs, tries, _ = shrunk(Shy, [*requests, f"fill({90000 - sum(amounts)})"])
    assert inputs == "fill(90000)" and tries < 30


def test_a_refused_amount_stays_just_past_its_boundary(shrunk):
    class Generous(Tank):
        def fill(self, n):
            return self.say("user", "level", 90001) if self.level + n == 90001 else super().fill(n)

    assert shrunk(Generous, [*["fill(700)"] * 50, "fill(55001)"]).inputs == "fill(90001)"


def test_an_expected_version_follows_the_state(shrunk):
    class Forgetful(Tank):
        def drain(self):
            self.version = 0
            super().drain()

    signs = [f"sign({n})" for n in range(41)]
    inputs, tries, _ = shrunk(Forgetful, [*signs[:-1], "drain()", signs[-1]])
    assert inputs == "sign(0) drain() sign(1)" and tries < 30


@pytest.mark.slow
def test_what_the_system_counts_is_found_among_inputs_that_change_nothing(shrunk):
    class Tiring(Tank):
        def drain(self):
            return self.say("user", "refused") if self.drains == 8 else super().drain()

    inputs, tries, _ = shrunk(Tiring, [each for n in range(9) for each in (*noise(n, 30), "drain()")])
    assert inputs == " ".join(["drain()"] * 9) and tries < 60


def test_two_inputs_that_undo_each_other_go_together(shrunk):
    class Confused(Tank):
        def ask(self):
            self.say("user", "marked", self.marked and self.drains < 4)

    requests = [*["flip()", "drain()", "drain()"] * 2, "flip()", "ask()"]
    assert sorted(shrunk(Confused, requests).inputs.split()) == ["ask()", *["drain()"] * 4, "flip()"]


def test_a_missing_output_that_is_another_failure_gets_no_long_wait(shrunk):
    class Sulky(Tank):
        def ask(self):
            if self.version == 3:
                self.say("user", "refused")

    inputs, _, seconds = shrunk(Sulky, [*noise(0, 40, ["look()"]), "sign(0)", "sign(1)", "sign(2)", "ask()"])
    assert inputs == "sign(0) sign(1) sign(2) ask()" and seconds < 50
