"""DOT files as specifications."""

import json

import pytest

import rpoo
from rpoo.formats.dot.reader import MAX_BYTES, read_dot

CLEAN = 'digraph g {\n__start0 -> a;\na -> b [label="café / x"];\nb -> a [label="go / y"];\n}\n'
EDGES = ["a -> b: ?café / !x", "b -> a: ?go / !y"]


def graph(body):
    return f"digraph {{\n__start0 -> a\n{body}\n}}"


def edges(path, silent=()):
    return list(map(str, read_dot(path, silent).edges))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("\n", "").replace(" / ", "/"),
        CLEAN.replace(";", "").replace(" ", "\t"),
        CLEAN.replace("digraph g", '// a -> c\nstrict DiGraph "a b" /* { */').replace("b ->", '"b" /**/ ->'),
        CLEAN.replace("a -> b", 'rankdir=LR graph [size="1,2"] node [shape=box] a:n -> b:p:s'),
        CLEAN.replace("a -> b", "subgraph cluster_1 { edge [label=z] {a b} } a -> b"),
        CLEAN.replace('a -> b [label="café / x"]', '{edge [label="café/x"] a -> b} a -> b [style=invis]'),
        CLEAN.replace('"café / x"', "<caf&#233;<BR />x>"),
        CLEAN.replace('"café / x"', "<<table>\n<tr><td>café</td><td>/</td><td><b>x</b></td></tr></table>>"),
        CLEAN.replace('"café / x"', '"?café /" + "\\n!x"'),
        CLEAN.replace("}", 'b -> a [label="go/y"] c -> a [label="go/z"] __start0 -> a [label=<u<br/>v>] }'),
        CLEAN.replace("a -> b", "{" * 3000 + "}" * 3000 + "a -> b"),
        graph('a [label="a|y"] b [label="{ b | x }"] a -> b [label=café] b -> a [label=go]'),
        graph('a -> b [label=café] b -> a [label=go] a [label="0 / y"] b [label="1 / x"]'),
    ],
    ids=range(16),
)
@pytest.mark.slow
def test_spellings_of_one_machine(write, text):
    assert edges(write("a.dot", text)) == EDGES


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("<p | q<br/>x / y>", ["?p / !x / y", "?q / !x / y"]),
        ("<p / x<br/>q / y>", ["?p / !x", "?q / !y"]),
        (r'"p/x\nq/y\l"', ["?p / !x", "?q / !y"]),
        (r'"p|q/say \"x\" \\n"', [r'?p|q / !say "x" \n']),
        ('"p/"', ["?p"]),
        ("<p<br/>>", ["?p"]),
        ('"push !1"', ["push !1"]),
    ],
)
def test_labels(write, label, expected):
    assert edges(write("a.dot", graph(f"a -> a [label={label}]"))) == [f"a -> a: {e}" for e in expected]


def test_an_edge_is_an_input_and_then_an_output_unless_that_is_silent(write):
    path = write("a.gv", graph('a -> a [label="p/x"] a -> a [label="p/y"] a -> a [label="q/NONE"]'))
    assert list(rpoo.explore(path, silent=["NONE"]).edges()) == [
        *[(0, "?p", 1), (0, "?p", 2), (0, "?q", 0)],
        *[(1, "!x", 0), (2, "!y", 0)],
    ]


def test_plain_labels_are_a_transition_system(write):
    lts = rpoo.explore(write("a.dot", graph('a -> b [label="?p"] b -> c -> a [label=i]')))
    assert list(lts.edges()) == [(0, "?p", 1), (1, "i", 2), (2, "i", 0)]


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "", "is empty"),
        (CLEAN.replace("__start0 -> a;", ""), "", "has no start"),
        (graph("__start1 -> b"), ":3:1", "second start; the first is on line 2"),
        (graph("a -> __start0 [label=p]"), ":3:1", "only marks the start"),
        (
            CLEAN.replace("}", "a -> a [label=p]}"),
            ":5:1",
            "this edge's is plain, and that on line 3 is `input",
        ),
        (graph('a [label="a|x"]\nb\na -> b [label=p]'), ":4:1", "mixed kinds of label: this node's is plain"),
        (graph("a -> b"), ":3:1", "has no label"),
        (graph('a -> b [label="/x"]'), ":3:1", "no input"),
        (graph('a -> b [label="p/x:0.5"]'), ":3:1", "probabilities"),
        (graph("a -> b [label=p q]"), ":3:1", "has no `=`"),
        (graph("a -> b [label=p/x]"), ":3:1", "expected a node or an edge"),
        (graph('  a -> b [label="p]'), ":3:3", "expected a node or an edge"),
        (graph("a -> {b c} [label=p]"), ":3:1", "expected a node or an edge"),
        (graph("a -> b = c"), ":3:1", "expected a node or an edge"),
        (CLEAN.replace("digraph", "graph"), ":1:1", "expected a directed graph"),
        (CLEAN.replace("}", ""), ":4:24", "cut short"),
        (CLEAN + CLEAN, ":6:1", "holds one graph"),
        (CLEAN + " " * MAX_BYTES, "", "limit of 1 MB"),
    ],
    ids=range(18),
)
def test_bad_files(cli, write, text, place, cause):
    result = cli("explore", path := write("a.dot", text))
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith(f"{path}{place}: error: ")
    assert cause in result.err


def test_what_has_no_effect_is_told(cli, write):
    assert "there is no output `xx`" in cli("explore", write("a.dot", CLEAN), "--silent", "xx").err
    assert "accepting states" in cli("explore", write("b.dot", graph("a [shape=doublecircle]"))).err
    other = write("a.aut", "des (0, 0, 1)")
    for result in (cli("explore", other, "--silent", "x"), cli("conforms", other, other, "--silent", "x")):
        assert (result.status, "--silent is for a machine" in result.err) == (2, True)


def test_commands_take_a_machine_and_its_silence(cli, write, tmp_path):
    path, suite = write("a.dot", CLEAN), tmp_path / "a.json"
    same = write("a.aut", "des (0, 3, 3)\n(0, ?café, 1)\n(1, ?go, 2)\n(2, !y, 0)")
    for command in (
        ["conforms", same, path],
        ["judge", path, write("a.trace", "?café\nLOCK\n?go\n!y\n")],
        ["verify", path, "-p", 'AG not after("!x")'],
    ):
        assert (cli(*command).status, cli(*command, "--silent", "x").status) == (1, 0), command
    assert "!x" in cli("draw", path).out
    assert "!x" not in cli("draw", path, "--silent", "x").out
    assert cli("suite", path, "--silent", "x", "-o", suite).status == 0
    write("a.dot", CLEAN.replace("/ y", "/ z"))
    assert cli("suite", "--update", suite).status == 0
    assert {step for plan in rpoo.load_suite(suite).cases.values() for step in plan} - {"LOCK"} == {
        *("?café", "?go", "!z")
    }


# As AALpy 2.0 reads them. It cannot read JSSE's HTML labels; that machine has 8 inputs in each state.
SIZES = {
    "CC2650": (5, 45),
    "JSSE_1.8.0_25_server_regular": (9, 72),
    "OpenSSL_1.0.2_server_regular": (7, 49),
    "VerneMQ__two_client_will_retain": (17, 153),
    "coffee_moore": (3, 6),
    "mosquitto__two_client_will_retain": (18, 162),
    "onfsm_3": (9, 18),
    "tcp_server_ubuntu_trans": (57, 684),
}


@pytest.mark.slow
def test_learned_machines(corpus):
    machines = {path.stem: read_dot(path) for path in (corpus / "dot").glob("*.dot")}
    assert {name: (len(each.states), len(each.edges)) for name, each in machines.items()} == SIZES


@pytest.mark.slow
def test_two_brokers_are_told_apart_by_a_shortest_trace(cli, corpus):
    paths = [corpus / "dot" / f"{name}__two_client_will_retain.dot" for name in ("VerneMQ", "mosquitto")]
    one, other = ({(e.source, e.labels[0]): e for e in read_dot(path).edges} for path in paths)
    pairs, inputs = {("s0", "s0")}, 1
    while True:
        steps = [(one[a, name], other[b, name]) for a, b in pairs for state, name in one if state == a]
        if any(x.labels != y.labels for x, y in steps):
            break
        pairs, inputs = {(x.target, y.target) for x, y in steps}, inputs + 1
    result = cli("conforms", *paths, "--json")
    assert (result.status, len(json.loads(result.out)["trace"])) == (1, 2 * inputs)
