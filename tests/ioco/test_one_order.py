"""The automaton that follows one order of independent events, held to the one that follows all."""

import random
import re
from collections import Counter
from itertools import islice

import pytest

import rpoo
from benchmarks.agents import conference_log, errands_log
from rpoo._support.errors import InputError, LimitError, ModelError
from rpoo.execution.monitor.monitor import Monitor
from rpoo.graphs.search import reachable
from rpoo.ioco.lazy import automaton
from rpoo.ioco.lazy.timed import TimedAutomaton
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.messages.parser import label_of
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from tests.paths import MODELS
from tests.random_models import random_agents, random_model
from tests.random_timers import with_timers


def timed_agents(seed):
    text = random_agents(seed).replace("put at(1)", "put at(1) after 1..2")
    return text.replace("take at(1)", random.Random(seed).choice(["take due at(1)", "take at(1)"]))


KINDS = {
    "plain": random_model,
    "protocols": lambda seed: random_model(seed, protocols=True),
    "agents": random_agents,
    "timers": with_timers,
    "timed agents": timed_agents,
}
PURPOSES = [
    "Agent:User.done(*)\nlater Agent:User.done(*)",
    "a:Agent.answer(0)",
    "avoid Agent:a.note(...)\nAgent:User.done(1)",
    "reach token a.known(1)",
]


@pytest.fixture(autouse=True)
def never_reduced_unasked(request, monkeypatch):
    if "of_many_agents" not in request.node.name:
        monkeypatch.setattr(automaton, "_LARGE_SET", 0)


def both(specification, *, is_lenient=False, **options):
    pair = [automaton_for_verdicts(specification, max_states=300, **options) for _ in range(2)]
    full, reduced = (each.lenient() for each in pair) if is_lenient else pair
    reduced.view.expect_large_sets()
    return full, reduced


def edges(oracle, state):
    allowed = oracle.allowed(state)
    found = {**allowed.inputs, **allowed.outputs}
    if isinstance(oracle, TimedAutomaton):
        found |= oracle.changes(state)
        if (waiting := oracle.while_waiting(state)) is not None:
            found |= {clock: oracle.after_expiry(waiting, clock) for clock in oracle.clocks(waiting)}
    return found


def require_same_traces(full, reduced):
    def targets(pair):
        ours, theirs = edges(reduced, pair[1]), edges(full, pair[0])
        assert ours.keys() == theirs.keys()
        for question in ("is_input_due", "is_output_due", "partly_refused"):
            assert getattr(reduced, question)(pair[1]) == getattr(full, question)(pair[0]), question
        assert reduced.after_set(pair[1]).outlook == full.after_set(pair[0]).outlook
        return [(theirs[label], ours[label]) for label in theirs if theirs[label] is not None]

    for _ in islice(reachable([(0, 0)], targets), 25):
        pass


def share_reduced(write, make, seeds, check):
    """Of the models that could be compared, the share in which fewer states were met."""
    is_smaller = Counter()
    for seed in seeds:
        try:
            full, reduced = check(read_specification(write("m.rpoo", make(seed))), seed)
        except (InputError, ModelError, LimitError):
            continue
        except AssertionError as error:
            raise AssertionError(f"seed {seed}\n{make(seed)}") from error
        is_smaller[len(reduced.view.nodes) < len(full.view.nodes)] += 1
    assert is_smaller.total() >= len(seeds) / 4
    return is_smaller[True] / is_smaller.total()


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_suspension_traces_stay_the_same(write, kind, seeds=range(14)):
    def check(specification, seed):
        pair = both(specification)
        require_same_traces(*pair)
        return pair

    assert share_reduced(write, KINDS[kind], seeds, check) >= 0.2


@pytest.mark.slow
def test_a_purpose_accepts_and_refuses_after_the_same_traces(write, seeds=range(12)):
    def check(specification, seed):
        pair = both(
            specification, purpose=read_purpose(write("p.purpose", PURPOSES[seed % 4]), specification.model)
        )
        require_same_traces(*pair)
        return pair

    assert share_reduced(write, random_agents, seeds, check) >= 0.4


@pytest.mark.slow
def test_the_view_that_may_ignore_inputs_keeps_its_traces(write, seeds=range(12)):
    def check(specification, seed):
        pair = both(specification, is_lenient=True)
        require_same_traces(*pair)
        return pair

    def with_fixed_agents(seed):
        """That view does not keep the names of created objects."""
        text = random_agents(seed).replace("_w = new Agent(user, job, a, b)", "a.note(job, self)")
        text = text.replace("transition hire {", "place idle = 1  transition hire { take idle ")
        return text.replace("system {", "system { x = Agent(user, 0, a, b)  y = Agent(user, 1, a, b) ")

    assert share_reduced(write, with_fixed_agents, seeds, check) >= 0.4


@pytest.mark.slow
def test_verdicts_and_allowed_outputs_stay_the_same_under_a_systems_own_names(write, seeds=range(20)):
    verdicts = Counter()

    def anonymous(labels):
        return {re.sub(r"Agent#\d+|agent_\d+", "?", str(label)) for label in labels}

    def check(specification, seed):
        pair, chance = both(specification, exact_names=False), random.Random(seed)
        monitors = [Monitor(each, each.fixed_names) for each in pair]
        for _ in range(12):
            allowed, ours = (monitor.allowed_observations() for monitor in monitors)
            assert anonymous(ours) == anonymous(allowed)
            inputs = list(map(str, pair[0].allowed(monitors[0].state or 0).inputs))
            text = chance.choice([*inputs, *inputs, *map(str, allowed), *["LOCK"] * (chance.random() < 0.2)])
            label = label_of(re.sub(r"Agent#\d+", f"agent_{chance.randint(1, 4)}", text))
            for monitor in monitors:
                (monitor.send if text in inputs else monitor.observe)(label)
            full, reduced = (monitor.outcome and monitor.outcome.verdict for monitor in monitors)
            assert reduced == full
            if full:
                break
        verdicts[full] += 1
        return pair

    def with_three_jobs(seed):
        return random_agents(seed).replace("jobs: int = 0, 1", f"jobs: int = 0, 1{', 2' * (seed % 2)}")

    assert share_reduced(write, with_three_jobs, seeds, check) >= 0.4
    assert verdicts["FAIL"] and verdicts[None]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "constants", "log"),
    [
        ("conference.rpoo", {"REVIEWS": "20", "FORWARDS": "200", "GRADES": "5"}, conference_log(20, 70)),
        ("errands.rpoo", {"AGENTS": "12"}, errands_log(12)),
    ],
    ids=["conference", "errands"],
)
def test_a_log_of_many_agents_is_judged_with_few_states(write, model, constants, log):
    def verdict(lines):
        trace = write("log.trace", "\n".join(lines))
        return rpoo.judge(MODELS / model, trace, constants=constants, max_states=500).verdict

    lost = max(at for at, line in enumerate(log) if "show_" in line or "done" in line)
    assert verdict(log) == "PASS"
    assert verdict([*log[:lost], "LOCK"]) == "FAIL"


BURSTS = """
class Hub(user: User, left: Helper, right: Helper) {
  transition start { do _?start() & left.work() & right.work() }
  transition more  { do _?more() }
  transition ask   { choose id: int  do user?ask() & user.id(id) }
}
class Helper { place done  transition work { do _?work()  put done } }
environment class User(hub: Hub) {
  place fresh = 1
  place begun
  transition burst { take fresh  do hub.start() & hub.more() }
  transition start { take fresh  do hub.start()  put begun }
  transition ask   { take begun  do hub.ask() }
}
class Clock { place idle = 0  place ticking  transition tick { take idle  put ticking TIMER } }
system { hub = Hub(user, left, right)  left = Helper()  right = Helper()  user = User(hub)  clock = Clock() }
"""


# After time has passed, all orders refuse it too.
@pytest.mark.parametrize(("timer", "verdict"), [("", "FAIL"), ("after 1s", "INCONCLUSIVE")])
def test_an_input_that_only_one_order_refuses_excuses_no_surprise(write, timer, verdict):
    full, reduced = both(read_specification(write("m.rpoo", BURSTS.replace("TIMER", timer))))
    start, ask = label_of("user:hub.start()"), label_of("user:hub.ask()")
    refusals = [each.is_partly_refused(each.after_input(0, start), ask) for each in (full, reduced)]
    assert refusals == [False, True]
    for each in (full, reduced):
        monitor = Monitor(each, each.fixed_names)
        monitor.send(start)
        monitor.send(ask)
        monitor.observe(label_of("hub:user.nonsense()"))
        assert monitor.outcome.verdict == verdict
