import itertools
import json
import random
import re
import runpy
import shlex
import socketserver
import sys
import uuid

import pytest

import rpoo
from rpoo.execution.relations.comparing import Comparer
from rpoo.execution.session.scripts import Cue
from tests.served.drivers import serving

pytest_plugins = ["pytester"]

ECHO = """
class Box { transition hear { do c?m(_) & c.out(_) }  transition rest { do _?nop() } }
environment class Client(box: Box) connected {
  transition ask { choose x: 0..50 try 3  do box!m(x) }
  transition nop { do box!nop() }
}
system { box = Box()  client = Client(box) }
"""
DOUBLING = "on m(x)  scale x by 2  compare out(y)  expect followup == [2 * y for y in source]"
QUICK = {"sources": 3, "steps": 10, "follow_ups": 3}


def text_of(relation, model=ECHO):
    return f"{model}relation r {{ {relation} }}"


def relate(relation, system, model=ECHO, **keywords):
    return rpoo.relate(rpoo.parse_model(text_of(relation, model)), system, **QUICK | keywords)


def answering(function):
    class Box(rpoo.BaseAdapter):
        quiet_when_idle = True

        def m(self, x):
            self.reply("out", function(x))

        def nop(self):
            pass

    return Box


@pytest.mark.parametrize(
    ("change", "source", "expected"),
    [
        ("paraphrase x with [['a b', 'c']]", ["m('a b, a bb c')"], ["m('c, a bb c')", "m('a b, a bb a b')"]),
        ("paraphrase x with [['I', 'we']]", ["m('I\\'m')"], []),
        ("paraphrase x with [[1, 2]]", ["m({k:[1,3]})"], ["m({k:[2,3]})"]),
        ("substitute x with x + 5", ["m(1)", "m(2)", "m(1)"], ["m(6) m(2) m(6)", "m(1) m(7) m(1)"]),
        ("when x > 1  delete input", ["m(1)", "m(2)"], ["m(1)"]),
        ("delete from x", ["m('a b')"], ["m('b')", "m('a')"]),
        ("add 3 to x", ["m([1])"], ["m([1,3])"]),
        ("add m(x + 1) after input", ["m(1)"], ["m(1) m(2)"]),
        ("add nop() before input", ["m(1)"], ["nop() m(1)"]),
        ("scale x by 3", ["m(1)", "m([2,true])"], ["m(3) m([6,true])"]),
        ("permute x", ["m([1,2])"], ["m([2,1])"]),
        ("permute inputs", ["m(1)", "m(2)", "nop()", "m(3)"], ["m(2) m(1) nop() m(3)"]),
        ("reverse x", ["m('a b c')", "m([1])"], ["m('c b a') m([1])"]),
        ("reverse inputs", ["m(1)", "m(2)", "m(3)"], ["m(3) m(2) m(1)"]),
    ],
)
def test_the_follow_ups_of_each_change(change, source, expected):
    model = rpoo.parse_model(text_of(f"on m(x) {change}  compare out(y)  expect source == followup"))
    script = (*(Cue(rpoo.parse_message(f"client:box.{each}")) for each in source), Cue(None))
    found = Comparer(model.relations[0], model).follow_ups(script)
    texts = [
        " ".join(str(cue.label).removeprefix("client:box.") for cue in each.script[:-1]) for each in found
    ]
    assert texts == expected


@pytest.mark.parametrize(
    ("relation", "verdict"),
    [
        ("on m(_), nop()  permute inputs  compare out(y)  expect followup == source", "FAIL"),
        ("on m(_), nop()  permute inputs  compare out(y)  expect followup == source in any order", "PASS"),
        ("on m(_)  delete input  compare out(y)  expect followup within source", "PASS"),
        ("on m(_)  delete input  compare out(y)  expect source within followup", "FAIL"),
        ("on m(x)  add m(x) after input  compare out(y)  expect followup within source", "FAIL"),
        (DOUBLING, "PASS"),
    ],
)
def test_comparisons(relation, verdict):
    assert relate(relation, answering(lambda x: 3 * x), shrink_seconds=0).verdict == verdict


@pytest.mark.parametrize(
    ("relation", "cause"),
    [
        ("on m(x) when x > 50  delete input  compare out(y)", "had an input that"),
        ("on m(x)  scale x by 1  compare out(y)", "had an input that"),
        ("on m(x)  substitute x with 51  compare out(y)", "the model took no follow-up"),
        ("on m(x)  delete input  compare out('never')", "no output that `compare` names"),
    ],
)
def test_a_relation_that_never_applied_does_not_pass(relation, cause):
    (case,) = relate(f"{relation}  expect followup == source", answering(abs)).cases
    assert case.verdict == "INCONCLUSIVE"
    assert "never applied" in case.reason and cause in case.reason


@pytest.mark.parametrize("seed", range(6))
def test_a_system_that_does_not_repeat_itself_is_inconclusive(seed):
    chance = random.Random(seed)
    system = answering(lambda x: chance.random() < 0.3)
    relation = "on m(x)  substitute x with 50 - x  compare out(y)  expect followup == source"
    (case,) = relate(relation, system, recordings=[["client:box.m(1)"]] * 20).cases
    assert case.verdict == "INCONCLUSIVE"
    assert "does not repeat its own outputs" in case.reason


def test_a_system_that_changes_once_is_inconclusive():
    calls = itertools.count()
    relation = "on m(x)  substitute x with 2  compare out(y)  expect followup == source"
    result = relate(relation, answering(lambda x: next(calls) < 2), recordings=[["client:box.m(1)"]])
    assert result.verdict == "INCONCLUSIVE"


def test_the_model_judges_both_runs():
    system = answering(lambda x: 1 // (x != 2))
    for source, name in ((1, "r"), (2, "<trace>")):
        (failure,) = relate(DOUBLING, system, recordings=[[f"client:box.m({source})"]]).failures
        assert (failure.name, str(failure.trace[-1].label)) == (name, "client:box.m(2)")


def test_a_violation_is_shrunk_shown_saved_and_replayed(cli, write, tmp_path):
    other = "relation s { on m(_)  delete input  compare out(y)  expect followup within source }"
    model = write("echo.rpoo", text_of(DOUBLING) + other)
    adapter = write(
        "box.py",
        "import rpoo\nclass Box(rpoo.BaseAdapter):\n    quiet_when_idle = True\n"
        "    def __init__(self, most: int = 99): self.most = most\n"
        "    def m(self, x): self.reply('out', min(x, self.most))\n    def nop(self): pass\n",
    )
    command = ["relate", model, "--adapter", f"{adapter}:Box", "--failures", tmp_path, "--steps", 6]
    reports = ["--junit", tmp_path / "r.xml", "--html", tmp_path / "r.html"]
    status, out, _ = cli(*command, "-O", "most=20", *reports)
    row = "sent  client:box.m(11)    |  sent  client:box.m(22)"
    assert status == 1 and row in out and "followup = [20]" in out
    assert all(row in (tmp_path / name).read_text() for name in ("r.xml", "r.html"))
    replay = [*command, "--replay", tmp_path / "echo-r.trace"]
    (case,) = json.loads(cli(*replay, "-O", "most=20", "--json").out)["cases"]
    assert case["compared_with"]["values"] == {"source": "[11]", "followup": "[20]"}
    assert cli(*replay).status == 0


ADDING = """
import json, re, sys

def answer(line, more):
    if not line.startswith("{"):
        found = re.search(r"m\\((\\d+)", line)
        return [f"box:client.out({int(found[1]) + more})", "LOCK"] if found else ["LOCK"]
    values = [each + more for each in json.loads(line)["arguments"]]
    reply = {"sender": "box", "receiver": "client", "message": "out", "arguments": values}
    return [json.dumps(each) for each in [reply] * bool(values) + ["LOCK"]]

if __name__ == "__main__":
    for line in sys.stdin:
        print(*answer(line, int(sys.argv[1])), sep="\\n", flush=True)
"""


@pytest.mark.slow
@pytest.mark.parametrize("lines", [[], ["--json-lines"]], ids=["text", "JSON"])
@pytest.mark.parametrize("way", ["--sut", "--tcp"])
def test_processes_and_sockets_are_related_too(cli, write, tmp_path, way, lines):
    program, model = write("adding.py", ADDING), write("echo.rpoo", text_of(DOUBLING))
    answer = runpy.run_path(str(program))["answer"]

    def related(more):
        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                for line in self.rfile:
                    self.wfile.write("\n".join([*answer(line.decode(), more), ""]).encode())

        with serving(Handler) as address:
            system = address if way == "--tcp" else shlex.join([sys.executable, str(program), str(more)])
            return cli("relate", model, way, system, *lines, *options)

    options = ["--seed", 1, "--sources", 2, "--steps", 6, "--timeout", 0.3, "--failures", tmp_path]
    assert related(0).status == 0
    status, out, _ = related(1)
    assert status == 1 and re.search(r"sent  client:box.m\(1\) +\|  sent  client:box.m\(2\)", out)


def test_a_suite_keeps_its_relations(write, tmp_path):
    model = write("echo.rpoo", text_of(DOUBLING))
    rpoo.select_suite(model).save(tmp_path / "echo.json")
    model.unlink()
    assert rpoo.relate(tmp_path / "echo.json", answering(abs)).verdict == "PASS"
    assert rpoo.relate(tmp_path / "echo.json", answering(lambda x: x + 1)).verdict == "FAIL"


def test_bad_input_is_refused():
    with pytest.raises(rpoo.InputError, match="declares no `relation`"):
        rpoo.relate(rpoo.parse_model(ECHO), answering(abs))
    with pytest.raises(rpoo.InputError, match="no relation `q`"):
        relate(DOUBLING, answering(abs), only=["q"])
    with pytest.raises(rpoo.ModelError, match="`reverse` needs a list or a text, not `1`"):
        relation = "on m(x)  reverse x  compare out(y)  expect source == []"
        relate(relation, answering(abs), recordings=[["client:box.m(1)"]])


FILES = """
class Note(text: 1..9) {
  transition show { do c?get() & c.has(self, _) }
  transition drop { do _?drop() & end }
}
class Store {
  transition make { do c?make(x) & n = new Note(x) & c.made(n) }
}
environment class Client(store: Store) ordered connected {
  place notes: object
  place left = 4
  transition make { take left  choose x in 1..9  do store!make(x) }
  transition keep { do _?made(n)  put notes(n) }
  transition get  { read notes(n)  do n!get() }
  transition drop { take notes(n)  do n!drop() }
}
system { store = Store()  client = Client(store) }
"""
IDS = """
class Store {
  place ids: int
  transition make { choose n: 0..10000000000 try 1, 2, 3, 4  empty ids(n)
                    do c?make(_) & c.made(n)  put ids(n) }
  transition show { do c?get(_) & c.has(0, _) }
}
environment class Client(store: Store) ordered connected {
  place notes: int
  place left = 4
  transition make { take left  choose x in 1..9  do store!make(x) }
  transition keep { do _?made(n)  put notes(n) }
  transition get  { read notes(n)  do store!get(n) }
}
system { store = Store()  client = Client(store) }
"""
NAMING = {
    "lowest free": lambda notes: next(n for n in itertools.count(1) if n not in notes),
    "like the model": lambda notes: next(x for n in range(9, 0, -1) if (x := f"Note#{n}") not in notes),
    "random": lambda notes: 10**9 + uuid.uuid4().int % 10**9,
}


def store(naming, fault=False):
    class Store(rpoo.BaseAdapter):
        quiet_when_idle = True

        def reset(self):
            self.notes = {}

        def make(self, text):
            name = NAMING[naming](self.notes)
            self.notes[str(name)] = self.notes[name] = self.last = text
            self.reply("made", name)

        def get(self, *name):
            text = self.last if fault else self.notes[name[0] if name else self.receiver]
            self.reply("has", 0 if name else self.receiver, text)

        def drop(self):
            self.notes = {name: text for name, text in self.notes.items() if str(name) != str(self.receiver)}

    return Store


@pytest.mark.slow
@pytest.mark.parametrize("naming", NAMING)
@pytest.mark.parametrize("change", ["on make(_)  permute inputs", "on drop()  delete input"])
def test_a_name_goes_with_the_input_that_made_its_object(change, naming):
    relation = (
        f"{change}  compare has(note, text)  compare made(note)  expect followup == source in any order"
    )
    relate(relation, store(naming), FILES, sources=6, steps=24).assert_passed()


@pytest.mark.slow
@pytest.mark.parametrize(("model", "naming"), [(FILES, "lowest free"), (IDS, "random")])
def test_a_fault_is_found_behind_names_and_ids(model, naming):
    relation = "on make(_)  permute inputs  compare has(_, text)  expect followup == source"
    keywords = {"sources": 10, "steps": 24, "shrink_seconds": 0}
    assert relate(relation, store(naming), model, **keywords).verdict == "PASS"
    assert relate(relation, store(naming, fault=True), model, **keywords).verdict == "FAIL"


def test_an_id_that_may_mean_two_things_is_not_sent():
    relation = "on make(_)  permute inputs  compare has(_, text)  expect followup == source"
    steps = ["make(5)", "made(1)", "make(6)", "made(2)", "get(1)"]
    source = [f"store:client.{x}" if "made" in x else f"client:store.{x}" for x in steps]
    assert relate(relation, store("lowest free"), IDS, recordings=[source]).verdict == "INCONCLUSIVE"


def test_outputs_on_different_connections_have_no_order():
    model = """
    class Box(all: [object]) { transition tell { do _?m(_) & c.out(_) for c in all } }
    environment class Ear connected {}
    environment class Client(box: Box) connected { transition ask { choose x in 0..1  do box!m(x) } }
    system { box = Box([a, b])  a = Ear()  b = Ear()  client = Client(box) }
    """

    class Box(rpoo.BaseAdapter):
        quiet_when_idle = True

        def m(self, x):
            for ear in "ab" if x else "ba":
                self.emit("box", ear, "out", ear)

    relate(
        "on m(x)  substitute x with 1 - x  compare out(y)  expect followup == source", Box, model
    ).assert_passed()


def test_a_follow_up_keeps_the_waits_of_its_source():
    model = """
    class Box {
      place idle = 1  place busy
      transition start { take idle  do _?nop()  put busy after 1s }
      transition stop  { take due busy  put idle }
      transition hear  { do c?m(_) & c.out(_) }
    }
    environment class Client(box: Box) connected {
      transition ask { choose x in 0..1  do box!m(x) }
      transition nop { do box!nop() }
    }
    system { box = Box()  client = Client(box) }
    """

    class Box(answering(abs)):
        now = 0

        def advance(self, seconds):
            self.now += seconds

        def m(self, x):
            self.reply("out", int(self.now))

    source = ["client:box.m(0)", "box:client.out(0)", "WAIT 5", "client:box.m(1)"]
    relation = "on m(_)  reverse inputs  compare out(y)  expect followup == source and source == [0, 5]"
    relate(relation, Box, model, recordings=[source], virtual_time=True).assert_passed()
    relation = "on m(x)  substitute x with 1 - x  compare out(y)  expect followup == source"
    relate(relation, Box, model, virtual_time=True).assert_passed()


@pytest.mark.slow
def test_pytest_has_an_item_for_each_relation(pytester):
    others = (
        "relation wrong { on m(_)  delete input  compare out(y)  expect source within followup }"
        "relation idle { on m(51)  delete input  compare out(y)  expect source within followup }"
    )
    pytester.makefile(".rpoo", echo=text_of(DOUBLING) + others)
    pytester.makeconftest(
        """
        import pytest, rpoo
        class Box(rpoo.BaseAdapter):
            quiet_when_idle = True
            def m(self, x): self.reply("out", x)
            def nop(self): pass
        @pytest.fixture
        def rpoo_system(): return Box
        """
    )
    pytester.makepyfile(
        """
        import pytest
        @pytest.mark.rpoo_relations("echo.rpoo", sources=3, steps=6)
        def test_it(rpoo_case): rpoo_case.run()
        """
    )
    result = pytester.runpytest("-v")
    result.assert_outcomes(passed=1, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*test_it[[]r[]] PASSED*", "*never applied*", "*source  *follow-up"])
    pytester.runpytest("rpoo-failures/echo-wrong.trace").assert_outcomes(failed=1)
    pytester.runpytest("-o", "rpoo_relations=echo.rpoo", "-k", "test_relation and wrong").assert_outcomes(
        failed=1
    )
