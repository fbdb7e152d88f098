import json

import pytest

from rpoo._support.errors import LimitError
from rpoo.mutation import judging
from rpoo.mutation.mutants import mutants, read_subject
from rpoo.suites.file.storing import read_suite
from tests.paths import MODELS, ROOT
from tests.suites.plain import unfolded

CLASSES = ("killed", "conforming", "alive", "undecided")
VENDING = MODELS / "vending.rpoo"


@pytest.mark.slow
def test_every_operator_makes_mutants_and_none_touches_the_environment():
    subject = read_subject(MODELS / "courier.rpoo")
    found = mutants(subject)
    assert {mutant.operator for mutant in found} == {
        *("guard", "comparison", "constant", "arithmetic", "arc-dropped", "arc-weight", "take-read"),
        *("marking", "send-dropped", "send-doubled", "send-misdirected", "send-argument"),
        *("link-not-kept", "link-not-dropped", "end-lost", "end-early"),
    }
    assert len({mutant.diff for mutant in found}) == len(found)
    assert max(mutant.end for mutant in found) < subject.files[0][1].index("environment class")
    assert set(mutants(subject, 10, seed=1)) < set(found)


def test_new_gets_another_argument(write):
    text = """
    class Job(n: int) { transition go { take todo  choose k in [1]  do next = new Job(k) }  place todo }
    environment class User {}
    system { job = Job(0) }
    """
    found = mutants(read_subject(write("job.rpoo", text)))
    assert [mutant.text for mutant in found if mutant.operator == "new-argument"] == ["n"]


def test_a_diff_shows_the_line_before_and_after():
    [mutant] = [each for each in mutants(read_subject(VENDING)) if each.text == ">="]
    assert (mutant.line, mutant.diff) == (13, "- when n > 0\n+ when n >= 0")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["vending", "bank", "courier"])
def test_cover_mutants_leaves_none_alive(cli, tmp_path, name):
    model, suite = MODELS / f"{name}.rpoo", tmp_path / "suite.json"
    made = json.loads(cli("suite", model, "--cover", "mutants", "--budget", 1000, "-o", suite, "--json").out)
    result = cli("mutate", model, "--suite", suite, "--budget", 1000, "--json")
    found = json.loads(result.out)
    assert found["alive"] == 0
    assert (
        len({repr([node[:3] for node in case.nodes]) for case in unfolded(read_suite(suite)).cases})
        == made["cases"]
    )
    assert found["killed"] >= made["coverage"]["covered"] > 0
    assert sum(found[key] for key in CLASSES) == len(found["mutants"]) == made["coverage"]["total"]
    assert result.status == (3 if found["undecided"] else 0)


@pytest.mark.slow
def test_minimise_keeps_the_kills(cli, tmp_path):
    results = []
    for flags in [], ["--minimise"]:
        made = cli(
            "suite",
            VENDING,
            "--cover",
            "mutants",
            "--budget",
            200,
            "-o",
            tmp_path / "s.json",
            "--json",
            *flags,
        )
        found = json.loads(
            cli("mutate", VENDING, "--suite", tmp_path / "s.json", "--budget", 200, "--json").out
        )
        results.append((json.loads(made.out)["cases"], found["must"], found["may"]))
    assert results[1][0] < results[0][0]
    assert results[1][1:] == results[0][1:]


@pytest.mark.slow
def test_a_weak_suite_leaves_mutants_alive_with_their_traces(cli, tmp_path):
    cli("suite", VENDING, "--cover", "messages", "-o", tmp_path / "weak.json")
    result = cli("mutate", VENDING, "--suite", tmp_path / "weak.json", "--budget", 200)
    assert result.status == 1
    assert "<-- allowed: " in result.out


@pytest.mark.parametrize("other", [[MODELS / "bank.rpoo"], [VENDING, "-D", "CUPS=3"]])
def test_a_suite_of_another_model_is_refused(cli, tmp_path, other):
    cli("suite", *other, "-o", tmp_path / "other.json")
    result = cli("mutate", VENDING, "--suite", tmp_path / "other.json")
    assert result.status == 2
    assert "made from another model" in result.err


@pytest.mark.slow
def test_a_suite_made_with_a_purpose_is_measured_and_an_atomic_one_refused(cli, tmp_path):
    model, suite = MODELS / "bank.rpoo", tmp_path / "s.json"
    mutate = ["mutate", model, "--suite", suite, "--sample", 4, "--budget", 200, "--jobs", 1, "--json"]
    cli("suite", model, "--purpose", ROOT / "tests/conformance/graphs/bank-recover.purpose.aut", "-o", suite)
    assert json.loads(cli(*mutate).out)["killed"] > 0
    for version in (1, 2):
        cli("suite", model, "--atomic", "--format-version", version, "-o", suite)
        assert "error: this suite was made with --atomic, and mutants" in cli(*mutate).err


def test_an_unbounded_model_stops_at_a_limit(cli, monkeypatch):
    monkeypatch.setattr(judging, "DEFAULT_MAX_STATES", 500)
    result = cli("suite", MODELS / "tickets.rpoo", "--cover", "mutants")
    assert result.status == 3
    assert "limit of 500 states, " in result.err and "Still growing" in result.err


@pytest.mark.slow
def test_the_killing_suite_resumes_from_a_journal(cli, tmp_path):
    journal, suite = tmp_path / "j", tmp_path / "s.json"
    command = ["suite", VENDING, "--cover=mutants", "--minimise", "--budget=200", "--jobs=1", "-o", suite]
    cli(*command, "--journal", journal)
    first = suite.read_text()
    assert cli(*command, "--journal", journal).err.count("already, says the journal") == 2
    assert suite.read_text() == first


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([VENDING, "--cover", "mutants", "--atomic"], "does not go with --atomic"),
        ([VENDING, "--budget", 5], "goes with --cover mutants"),
        ([VENDING, "--cover", "mutants", "--first"], "does not go with --first"),
        ([VENDING, "--jobs", 2], "--jobs goes with --cover mutants"),
        (["net.pnml", "--cover", "mutants"], "ends in .rpoo"),
        ([MODELS / "philosophers.rpoo", "--cover", "mutants"], "no environment class"),
    ],
)
def test_bad_options(cli, arguments, cause):
    result = cli("suite", *arguments)
    assert result.status == 2
    assert cause in result.err


def test_a_model_that_is_too_large_is_told_so_with_no_option_that_would_not_help(monkeypatch):
    monkeypatch.setattr(judging, "DEFAULT_MAX_STATES", 1)
    with pytest.raises(LimitError, match=r"(?s)^stopped at the limit of 1 state, with .*make it smaller"):
        judging.Original(read_subject(VENDING))
