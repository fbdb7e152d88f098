import json
import os
import subprocess
import sys
from itertools import permutations

import pytest

from rpoo.ioco.compiled import automaton
from rpoo.ioco.suspension import UNKNOWN
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from rpoo.suites.file.storing import parse_suite, read_suite, suite_text
from rpoo.suites.planning.strategies import least_similar
from rpoo.suites.selection import select_suite
from rpoo.suites.suite import INCONCLUSIVE, PASS
from tests.ioco.graphs import aut, sequence
from tests.paths import MODELS, PURPOSES
from tests.suites.plain import follow, unfolded

CONFERENCE, ITINERARY, VENDING = (
    MODELS / "conference.rpoo",
    PURPOSES / "itinerary.purpose",
    MODELS / "vending.rpoo",
)


@pytest.fixture
def select(write):
    def selected(edges, *steps, **options):
        purpose = read_purpose(write("p.aut", sequence(*steps)), None) if steps else None
        return select_suite(read_specification(write("s.aut", aut(*edges))), purpose, **options)

    return selected


def itinerary(**options):
    specification = read_specification(CONFERENCE)
    return select_suite(specification, read_purpose(ITINERARY, specification.model), **options)


def plans(suite):
    return [" ".join(map(str, case.plan)) for case in suite.cases]


def test_a_cycle_is_one_tour_with_one_lock(select):
    assert plans(select([(0, "?a", 1), (1, "!x", 2), (2, "?b", 3), (3, "!y", 0)])) == ["?a !x ?b !y LOCK"]


def test_a_plan_rather_observes_and_waits_than_races(select):
    edges = [
        (0, "?go", 9),
        (0, "!x", 1),
        (1, "i", 2),
        (1, "!y", 3),
        (1, "?go", 9),
        (2, "?go", 9),
        (9, "!z", 3),
    ]
    assert plans(select(edges, "!z", strategy="shortest")) == ["!x LOCK ?go !z LOCK"]
    assert plans(select(edges[:2] + edges[-1:], "!z", strategy="shortest")) == ["?go !z LOCK"]


def test_a_case_closes_with_lock_or_so_many_outputs(select):
    edges = [(0, "?a", 1), (1, "!x", 1), (1, "!y", 2)]
    [case] = select(edges, "?a", observations=3).cases
    assert follow(case, ["?a", "!x", "!x"])[0] >= 0
    assert follow(case, ["?a", "!x", "!x", "!x"])[0] == follow(case, ["?a", "!y", "LOCK"])[0] == PASS
    assert list(case.nodes[follow(case, ["?a", "!y"])[0]].next) == ["LOCK"]


def test_the_outputs_of_one_event_come_in_any_order_and_lose_no_coverage(write):
    model = """
    class Bell(user: User) { place on = 1
      transition ring { take on  do user?pull() & user.a() & user.b() & user.c() }
      transition stop { empty on  do user?stop() } }
    environment class User(bell: Bell) { place fresh = 1
      transition pull { take fresh  do bell!pull() }  transition stop { empty fresh  do bell!stop() } }
    system { bell = Bell(user)  user = User(bell) }"""
    [case] = select_suite(read_specification(write("m.rpoo", model))).cases
    for order in permutations(case.plan[1:4]):
        assert follow(case, [case.plan[0], *order, *case.plan[4:]]) == (PASS, {0, 1})


def test_a_lost_race_rejoins_the_plan_without_credit(select):
    edges = [(0, "?a", 1), (0, "!x", 2), (1, "!x", 3), (2, "?a", 3), (3, "?b", 4), (4, "!y", 5)]
    suite = select(edges)
    [case] = [case for case in suite.cases if case.plan[0] == "?a"]
    at, _ = follow(case, ["!x", "?a"])
    assert at == follow(case, ["?a", "!x"])[0] >= 0
    assert follow(case, ["!x", "?a"])[1] == set()


def test_a_choice_never_taken_does_not_end_a_tour(select):
    edges = [(0, "?a", 1), (1, "!x", 0), (1, "!y", 0), (0, "?b", 2), (2, "!z", 0)]
    [case] = select(edges).cases
    at, sent = 0, set()
    while at >= 0:
        node = case.nodes[at]
        sent.add(node.send)
        at = node.next[node.send or max(node.next, key=lambda label: label != "!x")]
    assert (at, sent) == (PASS, {"?a", "?b", None})


def test_a_setback_is_followed_up_but_not_for_ever(select):
    [case] = select([(0, "?try", 1), (1, "!no", 0), (1, "!yes", 2)], "!yes", strategy="shortest").cases
    assert follow(case, ["?try", "!no"] * 8 + ["?try", "!yes", "LOCK"])[0] == PASS
    assert follow(case, ["?try", "!no"] * 9)[0] == INCONCLUSIVE


def test_the_default_for_the_itinerary_meets_both_faults_and_is_never_inconclusive():
    suite = unfolded(itinerary())
    assert len(suite.cases) <= 30
    assert not any(INCONCLUSIVE in node.next.values() for case in suite.cases for node in case.nodes)
    assert all(case.plan.count("LOCK") == 1 and case.plan[-1] == "LOCK" for case in suite.cases)
    text = "\n".join(plans(suite))
    assert (
        "screen[reviewer1]:Form#1.forward(1,reviewer1,true) Form#1:screen[reviewer1].show_review(1)" in text
    )
    assert "screen[reviewer1]:Form#1.approve(1) Form#1:screen[member].show_approval(1,1)" in text


def test_the_suite_knows_fixed_and_freed_names():
    suite = itinerary(strategy="shortest", format_version=1)
    assert {"coordinator", "screen[chair]", "reviewer1"} <= suite.fixed_names
    case = suite.cases[0]
    freed = [
        suite.automaton.allowed(case.nodes[follow(case, case.plan[:end])[0]].state).freed for end in (0, 3)
    ]
    assert freed == [{"Form#1", "Form#2"}, {"Form#2"}]


def test_transitions_that_share_a_label_are_told_apart(write):
    model = """
    class Lamp(user: User) { place a = 1  place b  place c  place never
      transition first  { take a  do user?flip()  put b }
      transition twin   { take a  do user?flip()  put b }
      transition second { take b  do user?flip()  put c }
      transition idle   { take never  do user?flip() } }
    environment class User(lamp: Lamp) { transition flip { do lamp!flip() } }
    system { lamp = Lamp(user)  user = User(lamp) }"""
    suite = select_suite(read_specification(write("m.rpoo", model)), cover="transitions")
    names, [case] = suite.coverage.elements, suite.cases
    assert {names[n]: why for n, why in suite.coverage.uncoverable.items()} == {"Lamp.idle": "never fires"}
    assert {names[n] for n in follow(case, case.plan[:1])[1]} == {"Lamp.first", "Lamp.twin", "User.flip"}
    assert len(follow(case, case.plan)[1]) == 4


def test_shortest_paths_come_in_order(select):
    edges = [(0, "?a", 1), (1, "?b", 0), (1, "?c", 2)]
    assert plans(select(edges, "?c", strategy="shortest", cases=2)) == ["?a ?c LOCK", "?a ?b ?a ?c LOCK"]


@pytest.mark.parametrize("strategy", ["random", "dissimilar"])
@pytest.mark.slow
def test_picked_paths_differ_and_follow_the_seed(strategy):
    first, again, other = (plans(itinerary(strategy=strategy, cases=6, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other and len(set(first)) == 6


def test_the_least_similar_are_chosen():
    assert least_similar([[1, 2, 3], [1, 2, 3, 4], [1, 2, 9], [7, 8]], 3) == [1, 3, 2]


def test_a_large_automaton_is_embedded_in_part(select, monkeypatch):
    monkeypatch.setattr(automaton, "SPARE_EDGES", 4)
    suite = select([(n, f"?a{n}", n + 1) for n in range(30)], "?a0")
    assert len(suite.automaton.states) == 4 and suite.automaton.states[-1].inputs == {"?a3": UNKNOWN}
    assert parse_suite(suite_text(suite), "suite").automaton.states == suite.automaton.states


def test_the_command_writes_and_reports(cli, tmp_path):
    status, out, err = cli("suite", VENDING, "-o", tmp_path / "s.json", "--json")
    suite = read_suite(tmp_path / "s.json")
    coverage = {"criterion": "edges", "covered": 13, "total": 13, "uncovered": {}}
    steps = sum(len(case.plan) for case in suite.cases)
    assert (status, json.loads(out), err) == (0, {"cases": 2, "steps": steps, "coverage": coverage}, "")


def test_one_element_short_is_not_100_percent(cli, write):
    edges = [(0, f"?a{n}", 0) for n in range(300)]
    path = write("s.aut", aut(*edges, (0, "?end", 1), (0, "?off", 2)))
    out = cli("suite", path, "--purpose", write("p.aut", sequence("?end")), "--cover", "edges").out
    assert out.endswith("301 of 302 covered (99%)\n1 not covered, cannot lead to PASS:\n    0 --?off--> 2\n")


def test_no_test_is_exit_1_and_writes_nothing(cli, write, tmp_path):
    spec, purpose = write("s.aut", aut((0, "?a", 1), (1, "?b", 2))), write("p.aut", sequence("?b", "?a"))
    status, out, err = cli("suite", spec, "--purpose", purpose, "-o", tmp_path / "s.json", "--json")
    assert (status, json.loads(out)) == (1, {"cases": 0, "steps": 0})
    assert "no test: the purpose cannot reach acceptance" in err and not (tmp_path / "s.json").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--cases", "3"], 2, "a cover takes as many cases as it needs"),
        (["--strategy", "random", "--cases", "1000000"], 2, "from 1 to 100,000"),
        (["--cover", "transitions"], 2, "is for a model's nets"),
        (["--strategy", "random", "--cases", "3"], 0, "found only 1 of the 3"),
    ],
)
def test_options_that_cannot_be_met(cli, write, arguments, status, cause):
    result = cli("suite", write("s.aut", aut((0, "?a", 1))), *arguments)
    assert result.status == status and cause in result.err


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_hash_seed(tmp_path):
    command = [
        sys.executable,
        "-m",
        "rpoo",
        "suite",
        CONFERENCE,
        "--cover",
        "transitions",
        "--format-version=2",
        "-o",
        tmp_path / "s",
    ]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True, capture_output=True)
    ours = select_suite(read_specification(CONFERENCE), cover="transitions", threads=1)
    assert (tmp_path / "s").read_text() == suite_text(ours)
