"""Random specifications run as systems. A plain search of the transition system says what may be seen."""

import random
from collections import Counter

import pytest

from rpoo._support.errors import NoTestError
from rpoo.execution.monitor.excuses import CROSSED_LOCK, TOO_EARLY
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.runner import run_suite
from rpoo.execution.session.session import End, run_session
from rpoo.execution.session.timeouts import Timeouts
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.specification.specification import read_specification
from rpoo.suites.selection import select_suite
from tests.execution.mock_systems import (
    TIMEOUT,
    random_edges,
    random_systems,
)
from tests.ioco.graphs import aut
from tests.paths import MODELS
from tests.served.drivers import SimulatedSystems

DECLARING = [None, "after inputs", "always"]


def walk(oracle, fixed_names, systems, seed, steps=25):
    """Sends at random, also while outputs are on their way."""
    rng = random.Random(seed)

    def strategy(monitor):
        if len(monitor.trace) >= steps or monitor.state is None:
            return End("PASS")
        inputs = [monitor.real_input(label) for label in oracle.allowed(monitor.state).inputs]
        inputs = [label for label in inputs if monitor.takes(label, surely=True)]
        return rng.choice(inputs) if inputs and rng.random() < 0.6 else None

    return run_session(systems, Monitor(oracle, fixed_names), strategy, Timeouts(TIMEOUT, systems.clock))


@pytest.fixture(scope="module")
def random_automata(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("automata"), []
    for seed in range(150):
        edges, path = random_edges(seed), folder / f"{seed}.aut"
        path.write_text(aut(*edges))
        found.append((seed, edges, LazyAutomaton(read_specification(path), uioco=True)))
    return found


class Plain:
    """Tries every order in which the system may have met the messages of a trace."""

    def __init__(self, edges):
        self.edges = edges

    def step(self, states, label):
        return {target for source, each, target in self.edges if source in states and each == label}

    def closed(self, states):
        while not (more := self.step(states, "i")) <= states:
            states = states | more
        return states

    def is_quiet(self, state):
        acts = any(source == state and label[0] != "?" for source, label, _ in self.edges)
        return not acts or state in self.closed(self.step({state}, "i"))

    def after(self, states, label):
        return self.closed(
            set(filter(self.is_quiet, states)) if label == "LOCK" else self.step(states, label)
        )

    def verdict(self, trace, locks_cross=False):
        """Allowed, forbidden, or open after an input that some state does not take."""
        inputs = [label for label, is_input in trace if is_input]
        seen = [(label, sum(e.is_input for e in trace[:n])) for n, (label, i) in enumerate(trace) if not i]
        ways, is_open = [(frozenset(self.closed({0})), 0, 0)], False
        for states, consumed, observed in ways:
            if observed == len(seen):
                return "allowed"
            label, sent = seen[observed]
            further = []
            if label != "LOCK" or consumed == sent or locks_cross:
                further.append((frozenset(self.after(states, label)), consumed, observed + 1))
            if consumed < sent:
                if all(self.step(self.closed({state}), inputs[consumed]) for state in states):
                    further.append((frozenset(self.after(states, inputs[consumed])), consumed + 1, observed))
                else:
                    is_open = True
            ways += [way for way in further if way[0] and way not in ways]
        return "open" if is_open else "forbidden"


@pytest.mark.parametrize("start_up", [0, 6])
@pytest.mark.slow
def test_random_automata_never_fail(random_automata, start_up):
    verdicts = Counter()
    for seed, edges, oracle in random_automata:
        for declares in DECLARING:
            systems = random_systems(edges, seed, declares=declares, start_up=start_up)
            outcome = walk(oracle, None, systems, seed)
            assert outcome.verdict != "FAIL", (seed, declares, outcome)
            if outcome.verdict != "PASS" and not (start_up or declares):
                assert Plain(edges).verdict(outcome.trace) == "open", (seed, outcome)
            verdicts[outcome.verdict] += 1
    assert verdicts["PASS"] > 330 and verdicts["INCONCLUSIVE"] > 20


@pytest.mark.parametrize("kind", ["wrong", "surplus", "silent"])
@pytest.mark.slow
def test_a_planted_fault_fails_whenever_the_specification_forbids_what_was_seen(random_automata, kind):
    failures = 0
    for seed, edges, oracle in random_automata:
        plain = Plain(edges)
        for declares in DECLARING:
            fault = (kind, 1 + seed % 3)
            systems = random_systems(edges, seed, declares=declares, fault=fault)
            outcome = walk(oracle, None, systems, seed)
            trace, context = outcome.trace, (seed, declares, outcome)
            if outcome.verdict == "FAIL":
                assert systems.made[0].met_fault and plain.verdict(trace) == "forbidden", context
                failures += 1
            elif outcome.reason in (TOO_EARLY, CROSSED_LOCK):
                no_locks = [exchange for exchange in trace[:-1] if exchange.label != "LOCK"]
                assert plain.verdict([*no_locks, trace[-1]]) != "forbidden", context
            else:
                assert plain.verdict(trace, locks_cross=bool(declares)) != "forbidden", context
    assert failures > 60


@pytest.mark.slow
def test_suites_of_random_automata_never_fail_and_their_shrunk_failures_are_true(random_automata):
    passed = shrunk = 0
    for seed, edges, oracle in random_automata[:60]:
        try:
            suite = select_suite(oracle.specification, uioco=True)
        except NoTestError:
            continue
        declares = DECLARING[seed % 3]
        systems = random_systems(edges, seed, declares=declares)
        report = run_suite(suite, systems, clock=systems.clock)
        assert report.verdict != "FAIL", seed
        passed += report.verdict == "PASS"
        systems = random_systems(edges, seed, declares=declares, fault=("wrong", 2))
        for case in run_suite(suite, systems, clock=systems.clock).cases:
            if case.shrunk:
                assert len(case.shrunk.trace) < len(case.outcome.trace)
                assert Plain(edges).verdict(case.shrunk.trace) == "forbidden", seed
                shrunk += 1
    assert passed > 45 and shrunk > 10


DESK = """
class Desk(user: User) {
  place free = 2
  transition open  { take free  do user?open() & f = new Form(self, user) & user.opened((1, f)) }
  transition reuse { do _?closed()  put free }
}
class Form(desk: Desk, user: User) {
  transition fill { do user?fill() & user.saved(self) & user.thanks() & desk.closed() & end }
}
environment class User(desk: Desk) {
  place wishes = 2
  place forms: Form
  transition ask   { take wishes  do desk.open() }
  transition got   { do desk?opened((_, f))  put forms(f) }
  transition fill  { take forms(f)  do f.fill() }
  transition done  { do _?saved(_) & _?thanks()  put wishes }
}
system { desk = Desk(user)  user = User(desk) }
"""


@pytest.mark.slow
@pytest.mark.parametrize("atomic", [False, True])
@pytest.mark.parametrize("model", ["desk", "workers", "cache", "bank"])
def test_the_suites_of_models_pass_on_the_models_themselves(write, model, atomic):
    path = write("desk.rpoo", DESK) if model == "desk" else MODELS / f"{model}.rpoo"
    specification = read_specification(path, atomic=atomic)
    suite = select_suite(specification, uioco=True)
    for seed, declares in enumerate(DECLARING):
        habits = {"declares_lock": bool(declares), "declares_first_lock": declares == "always"}
        systems = SimulatedSystems(specification.model, seed, **habits)
        report = run_suite(suite, systems, clock=systems.clock)
        assert report.verdict == "PASS", [case for case in report.cases if case.outcome.verdict != "PASS"]
        assert report.coverage.reached > 0
