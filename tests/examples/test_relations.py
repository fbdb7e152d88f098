import os
from importlib.util import find_spec

import pytest

import rpoo
from tests.paths import ROOT

ELIZA, SEARCH = (ROOT / "examples" / name / f"{name}.rpoo" for name in ("eliza", "search"))
pytestmark = pytest.mark.slow
needs_nltk = pytest.mark.skipif(not (find_spec("nltk") or os.environ.get("CI")), reason="pip install nltk")


def system(model, **options):
    return rpoo.System(adapter=f"{model.with_suffix('')}_adapter.py:{model.stem.title()}", options=options)


def verdicts(result):
    return {case.name: case.verdict for case in result.cases}


def test_the_examples_use_all_seven_kinds():
    relations = [each for model in (ELIZA, SEARCH) for each in rpoo.load_model(model).relations]
    assert len({each.syntax.change.kind for each in relations}) == 7


def test_sqlite_keeps_all_relations():
    rpoo.relate(SEARCH, system(SEARCH), sources=4, follow_ups=2).assert_passed()


@needs_nltk
def test_eliza_keeps_all_but_one():
    found = verdicts(rpoo.relate(ELIZA, system(ELIZA), follow_ups=1, shrink_seconds=0))
    assert found.pop("contractions") == "FAIL"
    assert set(found.values()) == {"PASS"}


@pytest.mark.parametrize(
    ("model", "relation"), [pytest.param(ELIZA, "no_memory", marks=needs_nltk), (SEARCH, "word_order")]
)
def test_a_relation_finds_the_fault_that_the_model_passes(model, relation):
    faulty = system(model, fault=True)
    rpoo.run_online(model, faulty, seed=1, steps=200).assert_passed()
    (failure,) = rpoo.relate(model, faulty, only=[relation]).failures
    assert sum(step.is_input for step in failure.trace) <= 2
