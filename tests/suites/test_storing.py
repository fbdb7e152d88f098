import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from rpoo._support.errors import InputError, LimitError
from rpoo.messages.parser import label_of
from rpoo.suites.file import storing
from rpoo.suites.file.storing import parse_suite, read_suite, suite_text, write_suite
from rpoo.suites.suite import PASS

SAMPLE = Path(__file__).parent / "version-1.json"
"""As the first release wrote it. Never change it."""


def test_version_1_still_opens():
    suite = read_suite(SAMPLE)
    assert (suite.specification, suite.purpose, len(suite.cases)) == ("vending.rpoo", None, 2)
    assert suite.fixed_names == {"coffee", "tea", "machine", "user"}
    assert suite.cases[0].nodes[0].send == suite.cases[0].plan[0] == label_of("user:machine.coin()")
    assert suite.cases[0].nodes[-1].next == {"LOCK": PASS}
    assert suite.coverage.elements[0] == "0 --user:machine!coin()--> 1"


def test_an_edited_copy_reads_the_same(write):
    spaced = json.dumps(json.loads(SAMPLE.read_text()), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert suite_text(read_suite(write("s.json", f"\ufeff\r\n{spaced}"))) == suite_text(read_suite(SAMPLE))


def changed(path, value):
    suite = place = json.loads(SAMPLE.read_text())
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    return json.dumps(suite)


NODE = ("cases", 0, "nodes", 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "this is no test suite"),
        ("des (0, 0, 1)", "`rpoo suite SPEC -o F.json` makes one"),
        ('{"cases": 3}', 'it lacks `"format": "rpoo-suite"`'),
        (SAMPLE.read_text()[:300], "the file ends too early"),
        ('{"a": 1,\n  b}', "s.json:2:3: error: this is not JSON"),
        ('{"a":' + "[" * 100_000, "nested too deeply"),
        ('{"a":' + "9" * 5000 + "}", "too many digits"),
        ('{"format": "rpoo-suite"}', "it lacks the key `version`"),
        (changed(["version"], 4), "format version 4, and this rpoo reads up to 3"),
        (changed(["version"], True), "version has `true` where a whole number belongs"),
        (changed(["labels", 0], "a\nb"), "labels[0] has a line break"),
        (changed(["labels", 0], "\ud800"), "half a character"),
        (changed(["cases"], []), "cases has an empty list"),
        (changed(["cases", 1, "name"], "case-1"), "two cases with one name"),
        (changed(["states", 0, 1], []), "states[0] allows neither an output nor LOCK"),
        (changed([*NODE, 0], 99), "cases[0].nodes[0] names state 99, which does not exist"),
        (changed([*NODE, 1], None), "must have an edge for what it sends and what its state allows"),
        (changed([*NODE, 2, 1], 0), "leads back to node 0, so the case might never end"),
        (changed([*NODE, 2, 1], 2), "leads to node 2, whose state does not follow"),
        (changed([*NODE, 2, 1], 99), "names node 99"),
        (changed([*NODE, 3, 0, 1], 13), "names element 13"),
        (changed(["cases", 0, "plan", 0], 1), "plan is no path through the case"),
    ],
    ids=lambda value: value[:25],
)
def test_damage_is_named(text, cause):
    with pytest.raises(InputError) as error:
        parse_suite(text, "s.json")
    assert cause in str(error.value)


def test_any_wrong_value_is_refused_or_harmless():
    rng, refused = random.Random(0), 0
    for _ in range(500):
        place, path = json.loads(SAMPLE.read_text()), []
        while isinstance(place, dict | list) and place and (not path or rng.random() < 0.85):
            path.append(rng.choice(list(place) if isinstance(place, dict) else range(len(place))))
            place = place[path[-1]]
        try:
            suite = parse_suite(changed(path, rng.choice([None, -3, 1, 1.5, "x", [], [[]], {}, 10**30])), "s")
        except InputError:
            refused += 1
        else:
            assert list(parse_suite(suite_text(suite), "s").cases) == list(suite.cases)
    assert refused > 350


def test_the_size_limit_holds_both_ways(monkeypatch, tmp_path):
    suite = read_suite(SAMPLE)
    monkeypatch.setattr(storing, "MAX_SUITE_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_suite(SAMPLE)
    with pytest.raises(LimitError, match="would pass the limit"):
        write_suite(suite, tmp_path / "s.json")
    assert not list(tmp_path.iterdir())


def test_reading_loads_no_numpy():
    code = "import sys, rpoo.suites.file.storing; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
