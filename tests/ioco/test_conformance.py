"""`rpoo conforms`, held to the definitions of ioco and uioco."""

import json
import random
from collections import Counter

import pytest

from rpoo._support.errors import LimitError, ModelError
from rpoo._support.limits import Limits
from rpoo.execution import conforming
from rpoo.execution.conforming import check_conformance
from rpoo.execution.logs.judging import judge_log
from rpoo.ioco.compiled import set_table
from rpoo.ioco.conformance.comparison import compare
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.specification.specification import read_specification
from tests.ioco import naive
from tests.ioco.graphs import aut
from tests.ioco.test_against_naive import plain_file, random_edges
from tests.paths import MODELS, SPACES
from tests.random_models import random_model

LOCK = ("out", "LOCK")


class Plain:
    """The suspension traces of a specification in the form of `naive`."""

    def __init__(self, plain, ignores=False):
        self.plain, self.ignores = plain, ignores
        places = naive.reachable([0], lambda place: [after for _, _, after in naive.steps(plain, place)])
        self.quiescent = {place for place in places if naive.is_quiescent(plain, place)}
        self.start = self.closed([0])

    def steps(self, states):
        found = [(seen, target) for state in states for _, seen, target in naive.steps(self.plain, state)]
        return found + [(LOCK, state) for state in states if state in self.quiescent]

    def closed(self, states):
        return naive.reachable(states, lambda s: [t for seen, t in self.steps([s]) if seen[1] is naive.TAU])

    def offers(self, states, direction):
        return {seen for seen, _ in self.steps(states) if seen[0] == direction}

    def takes(self, state, seen):
        return seen in self.offers(self.closed([state]), "in")

    def after(self, states, seen):
        targets = [target for other, target in self.steps(states) if other == seen]
        if self.ignores and seen[0] == "in":
            targets += [state for state in states & self.quiescent if not self.takes(state, seen)]
        return self.closed(targets)

    def after_trace(self, trace):
        states = self.start
        for label, is_input in trace:
            states = self.after(states, ("in" if is_input else "out", label))
        return states


def shortest_break(ours, theirs, uioco):
    """Its length or 0, and whether an input was ignored on the way."""
    layer = seen = {(ours.start, theirs.start)}
    length, ignored = 1, False
    while layer:
        following = set()
        for here, there in layer:
            if ours.offers(here, "out") - theirs.offers(there, "out"):
                return length, None
            inputs = theirs.offers(there, "in")
            inputs = {each for each in inputs if not uioco or all(theirs.takes(s, each) for s in there)}
            ignored |= any(not ours.takes(s, each) for each in inputs for s in here & ours.quiescent)
            labels = inputs | theirs.offers(there, "out")
            following |= {(ours.after(here, each), theirs.after(there, each)) for each in labels}
        layer, seen, length = following - seen, seen | following, length + 1
    return 0, ignored


def may_cross(model, trace):
    """Whether an output may be under way when an input is sent, which `rpoo judge` allows for."""
    before_inputs = [trace[:at] for at, (_, is_input) in enumerate(trace) if is_input]
    return any(model.offers(model.after_trace(prefix), "out") - {LOCK} for prefix in before_inputs)


def mutated(rng, edges):
    edges = list(edges)
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(edges))
        source, label, target = edges[at]
        _, other_label, other_target = rng.choice(edges)
        edges[at] = rng.choice([(source, other_label, target), (source, label, other_target)])
    if rng.random() < 0.4:
        lost = rng.choice([label for _, label, _ in edges if "?" in label] or ["?a"])
        edges = [(source, "?new" if label == lost else label, target) for source, label, target in edges]
    return edges


@pytest.mark.slow
@pytest.mark.parametrize("uioco", [False, True])
def test_random_transition_systems(write, tmp_path, monkeypatch, uioco):
    monkeypatch.setattr(set_table, "_FIRST_ROOM", 2)
    outcomes, warnings = Counter(), []
    monkeypatch.setattr(conforming, "warn", warnings.append)
    for seed in range(200):
        warnings.clear()
        rng = random.Random(seed)
        theirs = random_edges(rng, rng.randint(2, 9))
        ours = mutated(rng, theirs)
        specification = read_specification(write("s.aut", aut(*theirs)))
        answer = check_conformance(read_specification(write("i.aut", aut(*ours))), specification, uioco=uioco)
        system, model = Plain(plain_file(ours), ignores=True), Plain(plain_file(theirs))
        length, ignored = shortest_break(system, model, uioco)
        assert (answer.conforms, len(answer.trace)) == (not length, length), seed
        if length:
            assert system.after_trace(answer.exchanges)
            assert not model.after_trace(answer.exchanges)
            there = model.after_trace(answer.exchanges[:-1])
            assert set(answer.allowed) == {label for _, label in model.offers(there, "out")}
            ignored = not Plain(plain_file(ours)).after_trace(answer.exchanges)
            answer.save(tmp_path / "t.trace")
            fails, fails_strictly = (
                judge_log(LazyAutomaton(specification, ioco=ioco), tmp_path / "t.trace").verdict == "FAIL"
                for ioco in (False, True)
            )
            assert fails_strictly or may_cross(model, answer.exchanges), seed
            assert fails == (not any("do not fail this trace" in each for each in warnings)), seed
        assert bool(answer.ignored) == ignored, seed
        outcomes[answer.conforms, ignored] += 1
    assert len(outcomes) == 4, outcomes
    assert min(outcomes.values()) >= 5, outcomes


def refuses_partly(oracle):
    """By `rpoo.ioco.input_enabling`, after some trace."""

    def following(state):
        allowed = oracle.allowed(state)
        return [*allowed.inputs.values(), *allowed.outputs.values()]

    return any(map(oracle.partly_refused, naive.reachable([0], following)))


@pytest.mark.slow
def test_random_models_conform_to_themselves_unless_an_input_is_partly_refused(write, tmp_path):
    outcomes = Counter()
    for seed in range(100):
        specification = read_specification(write("m.rpoo", random_model(seed)))
        options = {"limits": Limits(150), "threads": 1}
        try:
            found = compare(specification, specification, **options)
            cautious = compare(specification, specification, uioco=True, **options)
        except (LimitError, ModelError):
            continue
        assert not cautious.trace, seed
        assert not cautious.ignored, seed
        if found.ignored:
            assert refuses_partly(LazyAutomaton(specification)), seed
        if found.trace:
            oracle, state = LazyAutomaton(specification), 0
            for label in found.partly_refused[:-1]:
                state = (oracle.allowed(state).inputs | oracle.allowed(state).outputs)[label]
            assert found.partly_refused[-1] in oracle.partly_refused(state), seed
        outcomes[bool(found.ignored)] += 1
    assert outcomes[True] >= 2, outcomes
    assert outcomes[False] >= 20, outcomes


@pytest.mark.parametrize("name", [*sorted(path.stem for path in SPACES.glob("*.aut")), "conference"])
@pytest.mark.slow
def test_the_examples_conform_to_themselves(cli, name):
    result = cli("conforms", MODELS / f"{name}.rpoo", MODELS / f"{name}.rpoo")
    assert (result.status, result.out) == (0, "conforms\n")


def test_a_changed_model_gives_a_trace_that_is_judged_fail(cli, write, tmp_path):
    model, log = MODELS / "vending.rpoo", tmp_path / "t.trace"
    changed = write("v.rpoo", model.read_text().replace("user.serve(drink)", "user.serve(tea)"))
    result = cli("conforms", changed, model, "--json", "--save", log)
    answer = json.loads(result.out)
    assert (result.status, answer["conforms"]) == (1, False)
    assert answer["trace"] == ["user:machine.coin()", "user:machine.press(coffee)", "machine:user.serve(tea)"]
    assert answer["allowed"] == ["machine:user.serve(coffee)"]
    assert cli("judge", model, log).status == 1


def test_a_partly_refused_input_is_named(cli, write):
    path = write("s.aut", aut((0, "?a", 1), (0, "?a", 2), (1, "?b", 3), (3, "!x", 0)))
    result = cli("conforms", path, path, "--json")
    assert json.loads(result.out)["trace"] == ["?a", "?b", "LOCK"]
    assert "ignoring the last input" in result.err
    assert "take `?b` at step 2; --uioco" in result.err
    assert cli("conforms", path, path, "--uioco") == (0, "conforms\n", "")


def test_the_search_stops_before_the_sets_become_too_many(cli, write):
    edges = [(0, "!a", 0), (0, "!b", 0), (0, "!a", 1)]
    edges += [(state, label, state + 1) for state in range(1, 40) for label in ("!a", "!b")]
    specification = write("s.aut", aut(*edges))
    wrong = write("i.aut", aut(*edges, (3, "!c", 0)))
    assert cli("conforms", wrong, specification, "--max-states", 100).status == 1
    assert cli("conforms", specification, specification, "--max-states", 100).status == 3


def test_constants_go_to_the_side_that_has_them(cli, write):
    model = MODELS / "vending.rpoo"
    fixed = write("v.rpoo", model.read_text().replace("const CUPS = 2", "").replace("CUPS", "3"))
    for sides in ((fixed, model), (model, fixed)):
        assert cli("conforms", *sides).status == 1
        assert cli("conforms", *sides, "-DCUPS=3").status == 0
    result = cli("conforms", fixed, model, "-DCUP=3")
    assert result.status == 2
    assert "neither side has a constant `CUP`; did you mean `CUPS`?" in result.err
    assert cli("conforms", fixed, model, "--environment", "Nobody").status == 2


def test_a_label_has_one_direction(cli, write):
    result = cli("conforms", write("i.aut", aut((0, "user:machine.coin()", 0))), MODELS / "vending.rpoo")
    assert result.status == 2
    assert "is an output of the implementation and an input of the specification" in result.err


SESSIONS = """
class Session { }
class Server(user: User) {
  place fresh = 1
  place opened: Session
  transition open  { take fresh  do user?open() & SPARE s = new Session() & user.opened(s)  put opened(s) }
  transition again { take opened(s)  do user?again() & AGAIN }
}
environment class User(server: Server) {
  transition open  { do server!open() }
  transition again { do server!again() }
  transition hear  { do server?opened(_) }
}
system { server = Server(user)  user = User(server) }
"""

JOBS = """
class Server(user: User) { transition run { do user?run(job) ANSWER } }
environment class Job { }
environment class User(server: Server) {
  place fresh = 1
  transition run { take fresh  do SPARE job = new Job() & server!run(job) }
}
system { server = Server(user)  user = User(server) }
"""


def test_other_numbers_in_an_output_are_no_proof_of_a_fault(cli, write):
    def model(name, spare="", again="user.opened(s)"):
        return write(name, SESSIONS.replace("SPARE", spare).replace("AGAIN", again))

    specification = model("s.rpoo")
    result = cli("conforms", model("i.rpoo", spare="t = new Session() &"), specification, "--json")
    assert (result.status, json.loads(result.out)["conforms"]) == (3, None)
    assert (
        cli("conforms", model("i.rpoo", again="t = new Session() & user.opened(t)"), specification).status
        == 1
    )


def test_other_numbers_in_an_input_hide_no_fault(cli, write):
    specification = write("s.rpoo", JOBS.replace("SPARE", "").replace("ANSWER", ""))
    wrong = write("i.rpoo", JOBS.replace("SPARE", "x = new Job() &").replace("ANSWER", "& user.oops()"))
    result = cli("conforms", wrong, specification)
    assert result.status == 3
    assert "may name created objects differently" in result.out


def test_a_string_names_no_object(cli, write):
    text = JOBS.replace("SPARE job = new Job() & server!run(job)", "server!run('JOB')")
    specification = write("s.rpoo", text.replace("JOB", "bug#1").replace("ANSWER", "& user.ran()"))
    other = write("i.rpoo", specification.read_text().replace("bug#1", "bug#2"))
    assert json.loads(cli("conforms", other, specification, "--json").out)["trace"][-1] == "LOCK"


def test_a_net_on_either_side(cli, write):
    net = write(
        "n.pnml",
        '<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">'
        '<place id="p"><initialMarking><text>2</text></initialMarking></place><transition id="t"/>'
        '<arc id="a" source="p" target="t"/></page></net></pnml>',
    )
    once = write("s.aut", aut((0, "t", 1)))
    assert json.loads(cli("conforms", net, once, "--json").out)["trace"] == ["t", "t"]
    assert json.loads(cli("conforms", once, net, "--json").out)["trace"] == ["t", "LOCK"]
