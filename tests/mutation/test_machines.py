"""Mutants of machines and transition systems, held to plain simulation and to `conforms`."""

import json
import random
from collections import Counter

import pytest

import rpoo
from benchmarks.transfers import fails, plans_of, random_machine
from rpoo.api.mutating import open_subject
from rpoo.api.suites import open_suite
from rpoo.mutation import machine_mutants
from rpoo.mutation.judging import Original, judge
from rpoo.mutation.mutants import mutants

DOOR = """des (Shut, 5, 4)
(Shut, push_i, Ajar)
(Ajar, i, Open)
(Ajar, stuck_o, Shut)
(Open, open_o, Idle)
(Idle, push_i, Idle)"""


def dot_text(machine):
    lines = [
        f'{at} -> {to} [label="{on}/{"".join(said) or "NONE"}"]' for (at, on), (said, to) in machine.items()
    ]
    return "\n".join(["digraph {", "__start0 -> 0", *lines, "}"])


def small_machine(seed):
    return {key: (said[:1], to) for key, (said, to) in random_machine(random.Random(seed), 4, 2).items()}


def changed(machine, edge):
    return machine | {(int(edge.source), edge.labels[0]): (edge.labels[1:], int(edge.target))}


@pytest.mark.parametrize("seed", range(3))
def test_kills_are_those_of_plain_simulation(write, seed):
    machine = small_machine(seed)
    path = write("a.dot", dot_text(machine))
    weak, strong = (rpoo.select_suite(path, silent=["NONE"], cover=each) for each in ("edges", "transfers"))
    subject, suites = open_subject(path, {"silent": ["NONE"]}, False), [open_suite(weak), open_suite(strong)]
    every, answers = mutants(subject), {said for said, _ in machine.values()}
    assert len({each.diff for each in every}) == len(every) == len(machine) * (3 + len(answers) - 1)
    found = set()
    for mutant in every:
        system = changed(machine, mutant.after)
        assert system != machine
        by_weak, by_strong = (each.status for each in judge(subject, mutant, suites).kills)
        assert (by_weak == "killed") == fails(plans_of(weak), system), mutant.diff
        found.add((by_weak, by_strong))
    assert found - {("conforming", "conforming")} == {("killed", "killed"), ("alive", "killed")}


def test_a_transition_system_with_choices(write, monkeypatch):
    path, io = write("door.aut", DOOR), write("a.io", "input\n.*_i")
    subject, suites = open_subject(path, {"io": io}, False), [open_suite(rpoo.select_suite(path, io=io))]
    judged = {mutant: judge(subject, mutant, suites) for mutant in mutants(subject)}
    assert Counter(each.operator for each in judged) == {"wrong-target": 5 * 3, "wrong-output": 2}
    assert {"killed", "conforming"} <= {each.status for each in judged.values()}
    monkeypatch.setattr(Original, "tester_for", lambda self, suite, mutant: self.tester(suite))
    for mutant, judgement in judged.items():
        lines, (source, (label,), target) = DOOR.split("\n"), mutant.after
        lines[mutant.line - 1] = f"({source}, {label}, {target})"
        verdict = rpoo.conforms(write("b.aut", "\n".join(lines)), path, io=io).verdict
        assert (verdict == "PASS") == judgement.conforms, mutant.diff
        assert judge(subject, mutant, suites) == judgement  # No case that was left out matters.


@pytest.mark.slow
def test_a_killing_suite_and_its_report(cli, write, tmp_path):
    path, io, suite = write("door.aut", DOOR), write("a.io", "input\n.*_i"), tmp_path / "a.json"
    assert cli("suite", path, "--io", io, "--cover", "mutants", "--jobs", 1, "-o", suite).status == 0
    result = cli("mutate", path, "--io", io, "--suite", suite, "--jobs", 1, "--html", tmp_path / "a.html")
    assert (result.status, result.out.startswith("17 mutants: ")) == (0, True), result.out
    assert "(Ajar, stuck_o, Shut)" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_default_strategies_fit_a_machine(cli, write):
    path = write("a.dot", dot_text(small_machine(0)))
    result = cli("compare", path, "--silent", "NONE", "--seeds", 1, "--sample", 10, "--jobs", 1, "--json")
    scores = {row["strategy"]: row["trials"][0]["score"] for row in json.loads(result.out)["strategies"]}
    assert (scores["transfers"], scores["mutants"]) == (100, 100)


@pytest.mark.slow
def test_samples_limits_and_unfit_options(cli, write, tmp_path, monkeypatch):
    path, suite = write("a.dot", dot_text(small_machine(0))), tmp_path / "a.json"
    cli("suite", path, "--silent", "NONE", "-o", suite)
    command = ["mutate", path, "--suite", suite, "--jobs", 1]
    for more, cause in (
        ([], "Give the suite's --silent"),
        (["--io", write("a.io", "input\n.*")], "take no --io"),
        (["-D", "N=1"], "are for models"),
    ):
        result = cli(*command, *more)
        assert (result.status, cause in result.err) == (2, True), result.err
    monkeypatch.setattr(machine_mutants, "MAX_MUTANTS", 10)
    result = cli(*command, "--silent", "NONE")
    assert (result.status, "--sample" in result.err) == (3, True)
    assert "5 mutants: " in cli(*command, "--silent", "NONE", "--sample", 5).out
