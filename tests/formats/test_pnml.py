import csv
import json
import random
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

import rpoo
from rpoo._support.limits import Limits
from rpoo.formats.pnml import xml_tree
from rpoo.formats.pnml.reader import read_pnml
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.specification.specification import read_specification
from rpoo.suites.criteria import structural
from tests.formats.plain_nets import arc, place, pnml, random_net, text, transition

MOVE = "\n".join([place("p", 3), place("q"), transition("t"), arc("p", "t"), arc("t", "q")])


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.slow
def test_the_kernel_follows_the_textbook_rule(seed, write):
    net = random_net(random.Random(seed))
    markings, edges = net.space()
    expected = {(before, net.labels[fired], after) for before, fired, after in edges}
    path = write("net.pnml", net.pnml())
    specification = read_specification(path)
    space, names = specification.run(), [each.name for each in specification.net.classes["Net"].places]
    owner = specification.net.objects[0].ref
    found = [
        tuple(sum(space.configuration(state).tokens(owner, name).values()) for name in names)
        for state in range(space.lts.states)
    ]
    assert {(found[source], label, found[target]) for source, label, target in space.lts.edges()} == expected
    assert rpoo.count(path) == (
        len(markings),
        len(expected),
        len(set(markings) - {edge[0] for edge in edges}),
    )


@pytest.mark.parametrize(
    ("special", "states"),
    [
        (arc("q", "t", text("arctype", "inhibitor")), 2),
        (arc("q", "t", '<type value="inhibitor"/>'), 2),
        (arc("q", "t", attributes='type="inhibitor"'), 2),
        (arc("t", "q", text("type", "Inhibitor")), 2),
        (arc("q", "t", attributes='type="tapnInhibitor" inscription="[0,inf)" weight="2"'), 3),
        ('<inhibitorArc source="q" target="t" weight="2"/>', 3),
        (arc("q", "t", "<inscription><value>Default,2</value></inscription>", 'type="inhibition"'), 3),
        (arc("p", "t", text("arctype", "reset")), 2),
        (arc("t", "p", text("type", "reset")), 2),
        (arc("p", "t", '<type value="test"/>' + text("inscription", 2)), 3),
        (arc("t", "p", text("type", "biflow")), 3),
        (arc("p", "t") + arc("p", "t"), 2),
        (arc("p", "t", text("name", 5)), 2),
        (arc("t", "q", attributes='inscription="1" weight="2"'), 4),
    ],
)
def test_arcs_in_each_spelling(special, states, write):
    assert rpoo.count(write("net.xml", pnml(MOVE + special))).states == states


def test_a_capacity_bounds_the_marking_after_a_firing(write):
    body = place("p", 2, text("capacity", 2)) + transition("loop") + arc("p", "loop") + arc("loop", "p")
    body += transition("add") + arc("add", "p")
    assert list(rpoo.explore(write("net.pnml", pnml(body))).edges()) == [(0, "loop", 0)]


def test_pages_references_and_prefixes(write):
    document = """<x:pnml xmlns:x="http://www.pnml.org/version-2009/grammar/pnml"><x:net><x:page id="a">
      <x:arc id="1" source="far" target="step"/>
      <x:referencePlace id="far" ref="near"/><x:referenceTransition id="step" ref="t"/>
      <x:page id="b"><x:referencePlace id="near" ref="p"/><x:transition id="t"/>
        <x:place id="p"><x:initialMarking><x:text> 2 </x:text></x:initialMarking></x:place>
      </x:page></x:page>
      <x:finalmarkings><x:marking><x:place idref="p"/></x:marking></x:finalmarkings></x:net></x:pnml>"""
    assert list(rpoo.explore(write("net.pnml", document)).edges()) == [(0, "t", 1), (1, "t", 2)]


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("shared-arc-id", [(0, "decide", 1), (0, "decide", 2)]),
        ("module", [(0, "t", 1)]),
        ("silent", [(0, "i", 1)]),
    ],
)
def test_files_as_tools_save_them(name, edges):
    assert list(rpoo.explore(Path(__file__).parents[1] / "faults" / f"{name}.pnml").edges()) == edges


def subprocess_of(name, source, target, inside):
    mark = '<toolspecific tool="WoPeD"><subprocess>true</subprocess></toolspecific>'
    page = f'<page id="{name}"><net>{place(source)}{place(target)}{inside}</net></page>'
    return transition(name, mark) + arc(source, name) + arc(name, target) + page


def test_a_subprocess_takes_the_place_of_its_transition(write):
    inner = subprocess_of("deep", "middle", "q", transition("b") + arc("middle", "b") + arc("b", "q"))
    steps = place("middle") + transition("a") + arc("p", "a") + arc("a", "middle") + inner
    body = (
        place("p", 1) + place("q") + subprocess_of("sub", "p", "q", steps) + transition("c") + arc("q", "c")
    )
    assert list(rpoo.explore(write("net.pnml", pnml(body))).edges()) == [
        (0, "a", 1),
        (1, "b", 2),
        (2, "c", 3),
    ]
    with pytest.raises(rpoo.InputError, match="already used"):
        read_pnml(write("net.pnml", pnml(body + place("middle"))))
    with pytest.raises(rpoo.InputError, match="joins a subprocess"):
        read_pnml(write("net.pnml", pnml(body + arc("q", "sub", attributes='type="inhibitor"'))))


CLASSES = place("p", "Red,1,Blue,2") + transition("t") + arc("p", "t", text("inscription", "Blue,1,Red,0"))


def test_each_class_of_tokens_has_its_own_places(write):
    both = transition("u") + arc("p", "u", text("inscription", "Red,1,Blue,2"))
    path = write("net.pnml", pnml(CLASSES + both))
    assert list(read_pnml(path).places) == ["p.Red", "p.Blue"]
    assert list(rpoo.explore(path).edges()) == [(0, "t", 1), (0, "u", 2), (1, "t", 3)]


@pytest.mark.parametrize(
    "line",
    [
        place("q", 1),
        place("q", 0, text("capacity", 1)),
        arc("p", "t", text("weight", "Red,1"), 'type="inhibitor"'),
    ],
)
def test_what_is_unclear_with_classes_of_tokens(line, write):
    with pytest.raises(rpoo.InputError, match=r":4: .* not clear with classes"):
        read_pnml(write("net.pnml", pnml(f"{CLASSES}\n{line}")))


def test_labels(write):
    marks = {
        "t1": text("name", " two\n  words "),
        "t2": text("name", "two words"),
        "t3": text("name", ""),
        "t4": text("name", "skip") + '<toolspecific tool="ProM" activity="$invisible$"/>',
        "t5": text("name", unicodedata.normalize("NFD", "é <&>")),
    }
    body = place("p", 1) + "".join(transition(name, more) + arc("p", name) for name, more in marks.items())
    path = write("net.pnml", pnml(body))
    assert sorted(label for _, label, _ in rpoo.explore(path).edges()) == ["i", "t3", "two words", "é <&>"]
    assert rpoo.count(path).transitions == 4


@pytest.mark.parametrize(
    ("declared", "used", "name"),
    [
        ("ISO-8859-1", "latin-1", "ação"),
        ("windows-1252", "cp1252", "5 €"),
        ("Shift_JIS", "shift_jis", "開く"),
        ("UTF-16", "utf-16", "ação"),
        ("UTF-16", "utf-16-be", "ação"),
        ("UTF-32", "utf-32", "ação"),
        ("UTF-16", "utf-8", "ação"),
        ("ISO-8859-1", "utf-8-sig", "ação"),
    ],
)
def test_encodings(declared, used, name, write):
    document = f"<?xml version='1.0' encoding='{declared}'?>\r\n" + pnml(transition("t", text("name", name)))
    assert read_pnml(write("net.pnml", document.encode(used))).transitions[0].label == name


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (arc("p", "t", text("type", "transport")), "has the type `transport`"),
        (arc("p", "t", text("arctype", "reset"), 'type="inhibitor"'), "its type twice"),
        (arc("p", "t", text("arctype", "reset") + text("inscription", 2)), "can have no weight"),
        (arc("p", "t", attributes='inscription="[2,5]"'), "nets with time"),
        (arc("p", "t", text("inscription", 0)), "is 0"),
        (arc("p", "t", text("inscription", "#(p)")), "whole number"),
        (arc("p", "t", text("inscription", 2**32)), "weighs over"),
        (arc("p", "t", "<hlinscription/>"), "coloured"),
        (arc("p", "t", "<tagged><value>true</value></tagged>"), "tagged"),
        (arc("p", "q"), "joins two places"),
        (arc("p", "nowhere"), "`nowhere`, which is the id of no"),
        ('<arc source="p"/>', "has no target"),
        (arc("p", "t", attributes='id="a"') * 2, "already used"),
        ('<transportArc source="p" transition="t" target="q"/>', "time"),
        (transition("p"), "already used, by the place on line 3"),
        ("<place/>", "has no id"),
        *((place("r", bad), "whole number") for bad in ("-1", "1.5", "1,000", "1 0", "٣", "1_0", "9" * 5000)),
        (place("r", "Red,1,Red,2"), "whole number"),
        (transition("u", text("silent", "true") + text("invisible", "false")), "twice"),
        (place("r", 3, text("capacity", 2)), "its capacity is 2"),
        (place("r", 3, text("initialMarking", 2)), "twice"),
        (place("r", more="<type><text>int</text></type>"), "typed places"),
        (place("r", more=text("tokens", 2)), "`tokens`, which is not known"),
        ('<place id="r"><initialMarking><token/></initialMarking></place>', "holds <token>"),
        ('<place id="r" invariant="&lt;= 3"/>', "time"),
        (transition("u", text("priority", 2)), "priorities differ"),
        (transition("u", text("timed", "true")), "timed and the other immediate"),
        (transition("u", "<delay><interval/></delay>"), "time"),
        (transition("u", text("type", "XOR")), "XOR"),
        ('<transition id="u" guard="x &gt; 1"/>', "guards"),
        (
            transition("u", '<toolspecific tool="WoPeD"><subprocess>true</subprocess></toolspecific>'),
            "subprocess",
        ),
        ('<page id="g"><net/></page>', "subprocess"),
        ('</net><net id="m">', "has 2 nets"),
        ("<declaration/>", "coloured"),
        ('<referencePlace id="r" ref="gone"/>', "`gone`, which is the id of no"),
        ('<referencePlace id="r" ref="s"/><referencePlace id="s" ref="r"/>', "refers to itself"),
        ('<referencePlace id="r" ref="t"/>', "refers to transition `t`"),
        (transition("u", text("name", "x").replace("x<", "&outside;<")), "undefined entity"),
        ("<page>" * 300, "nested deeper"),
        ("<place id=r/>", "not well-formed"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_cannot_be_read_rightly_is_refused_at_its_line(line, cause, write):
    with pytest.raises(rpoo.InputError) as refusal:
        read_pnml(write("net.pnml", pnml(f"{MOVE}\n{line}")))
    assert cause in str(refusal.value)
    assert refusal.value.diagnostics[0].span.line == 8


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('<!DOCTYPE pnml [<!ENTITY a "b">]><pnml/>', "DOCTYPE"),
        ('<!DOCTYPE pnml SYSTEM "other.dtd"><pnml/>', "DOCTYPE"),
        ("<pnml><module><net/></module><module><net/></module></pnml>", "has 2 nets"),
        ("<html/>", "no PNML"),
        ("<graphics/>", "no PNML"),
        ("<pnml/>", "no <net>"),
        ("", "not well-formed"),
        ('<?xml version="1.0" encoding="zlib"?><pnml/>', "encoding `zlib`"),
        (b"<pnml>\xe9</pnml>", "not UTF-8"),
    ],
)
def test_whole_files_that_are_refused(document, cause, cli, write):
    result = cli("explore", write("net.pnml", document))
    assert result.status == 2
    assert cause in result.err


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ELEMENTS"])
def test_limits_of_size(limit, monkeypatch, write):
    monkeypatch.setattr(xml_tree, limit, 5)
    with pytest.raises(rpoo.InputError, match="limit"):
        read_pnml(write("net.pnml", pnml(MOVE)))


def test_a_tools_own_data_is_not_dropped_in_silence(cli, write):
    data = '<toolspecific tool="Other"><priority>2</priority></toolspecific>'
    result = cli("explore", write("net.pnml", pnml(transition("t", data) + transition("u", data))))
    assert (result.status, result.err.count("data of `Other` is not used")) == (0, 1)


def test_an_unbounded_net_names_its_place(cli, write):
    body = place("p", more=text("name", "waiting room")) + transition("t") + arc("t", "p")
    result = cli("explore", write("net.pnml", pnml(body)), "--max-states", 100)
    assert result.status == 3
    assert "place `waiting room`" in result.err


QUEUE = [place("jobs"), transition("?put"), transition("!got"), arc("?put", "jobs"), arc("jobs", "!got")]


def test_an_unbounded_net_judges_on_the_fly(cli, write):
    net = write("queue.pnml", pnml("".join(QUEUE)))
    assert cli("judge", net, write("good.trace", "?put\n?put\n!got\n!got\nLOCK\n")).status == 0
    assert cli("judge", net, write("bad.trace", "?put\n!got\n!got\n")).status == 1


def test_a_net_gives_the_tests_of_its_state_space(cli, write, tmp_path):
    net = write("queue.pnml", pnml("".join([place("jobs", 0, text("capacity", 2)), *QUEUE[1:]])))
    purpose = write("got.aut", 'des (0, 2, 2)\n(0, "!got", 1)\n(1, ACCEPT, 1)\n')
    cli("explore", net, "-o", space := tmp_path / "queue.aut")
    for source in (net, space):
        assert cli("generate", source, purpose, "-o", f"{source}.graph").status == 0
    assert (tmp_path / "queue.pnml.graph").read_text() == (tmp_path / "queue.aut.graph").read_text()
    suites = [
        cli("suite", source, "--cover", "edges", "-o", tmp_path / "suite.json") for source in (net, space)
    ]
    assert suites[0] == suites[1]
    assert suites[0].status == 0
    hidden = rpoo.explore(net, hide=write("got.hide", "hide\n!got\n"))
    assert {label for _, label, _ in hidden.edges()} == {"?put", "i"}


@pytest.mark.parametrize("seed", range(40))
def test_each_edge_is_credited_to_the_transitions_that_give_it(seed, write):
    net = random_net(random.Random(seed))
    specification = read_specification(write("net.pnml", net.pnml()))
    space, places = specification.run(), specification.net.classes["Net"].places
    owner = specification.net.objects[0].ref
    markings = [
        tuple(sum(space.configuration(state).tokens(owner, each.name).values()) for each in places)
        for state in range(space.lts.states)
    ]
    suspension = CompiledAutomaton(specification, space.lts, False, Limits())
    marks = structural.transitions(suspension, Limits()).marks
    for edge, (source, label, target) in enumerate(space.lts.edges()):
        assert marks.elements[marks.offsets[edge] : marks.offsets[edge + 1]].tolist() == [
            fired
            for fired, name in enumerate(net.labels)
            if name == label and net.fire(markings[source], fired) == markings[target]
        ]


def test_a_suite_covers_transitions_that_share_a_label(cli, write, tmp_path):
    rest = [place("never"), transition("late", text("name", "!got")), arc("never", "late")]
    net = write("queue.pnml", pnml("".join([place("jobs", 0, text("capacity", 2)), *QUEUE[1:], *rest])))
    result = cli("suite", net, "--cover", "transitions", "-o", tmp_path / "suite.json")
    assert result.out.splitlines()[1:] == [
        "transitions: 2 of 3 covered (66%)",
        "1 not covered, never fires:",
        "    Net.!got_2",
    ]
    endless = write("endless.pnml", pnml("".join([*QUEUE, *rest])))
    aim = write("got.purpose", '"?put"\navoid "?put" {\n"!got"\n}\n')
    result = cli("suite", endless, "--purpose", aim, "--cover", "transitions", "-o", tmp_path / "suite.json")
    assert result.out.splitlines()[2:] == ["1 not covered, cannot lead to PASS:", "    Net.!got_2"]


@pytest.mark.parametrize("command", ["check", "simulate"])
@pytest.mark.parametrize(("name", "cause"), [("n.pnml", "rpoo convert"), ("n.aut", "a transition system")])
def test_a_command_for_models_says_so(command, name, cause, cli, write):
    result = cli(command, write(name, pnml(MOVE)))
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert cause in result.err


@pytest.mark.slow
def test_a_net_needs_no_parser_of_models(write):
    script = "import sys; from rpoo.cli.main import main; main(sys.argv[1:]); print('lark' in sys.modules)"
    command = [sys.executable, "-c", script, "explore", write("net.pnml", pnml(MOVE))]
    assert subprocess.check_output(command, text=True) == "4 states, 3 transitions, 1 deadlock\nFalse\n"


def rows(path):
    return list(csv.reader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def test_the_contests_nets(corpus):
    """The benchmarks count the larger ones."""
    small = [row for row in rows(corpus / "pnml" / "expected.tsv") if int(row[1]) <= 10**6]
    assert small
    for name, states, transitions, deadlock in small:
        counts = rpoo.count(corpus / "pnml" / name)
        assert (*counts[:2], counts.deadlocks > 0) == (int(states), int(transitions), deadlock == "true"), (
            name
        )


def test_what_editors_save(cli, corpus):
    uncounted = {"woped-subprocesses.pnml": "12/17/1", "pipe-coloured-reader-writer.xml": "5/8/0"}
    listed = {row[0]: row[5] for row in rows(corpus / "editors" / "SOURCES.tsv")}
    assert {path.name for path in (corpus / "editors").glob("*ml")} == set(listed)
    for name, expected in listed.items():
        result = cli("explore", corpus / "editors" / name, "--max-states", 5000, "--json")
        if expected == ">5000":
            assert (result.status, "Still growing" in result.err) == (3, True), name
        else:
            assert "/".join(map(str, json.loads(result.out).values())) == uncounted.get(name, expected), name
