import random

import pytest

import rpoo
from rpoo._support.errors import InputError
from rpoo.formats.model_text import keywords
from rpoo.formats.pnml.from_model import model_as_net
from rpoo.formats.snakes.from_model import to_snakes
from rpoo.language.loader import load_model, load_text
from tests.formats.plain_nets import arc, model_edges, place, pnml, random_net, same_graph, text, transition
from tests.ioco.graphs import difference, parsed
from tests.paths import GRAPHS, MODELS


def converted(cli, source, output, *more):
    result = cli("convert", source, "-o", output, *more)
    assert result.status == 0, result.err
    return output


@pytest.mark.parametrize("seed", range(40))
def test_a_net_keeps_its_state_space_as_a_class(seed, cli, write, tmp_path):
    net = random_net(random.Random(seed))
    markings, edges = net.space()
    model = load_model(converted(cli, write("net.pnml", net.pnml()), tmp_path / "net.rpoo"))
    assert model.warnings == ()
    assert same_graph(model_edges(model), (edges, markings[0]))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_a_plain_model_keeps_its_state_space_as_a_net(seed, cli, write, tmp_path):
    rng = random.Random(seed)
    while True:
        net = random_net(rng, kinds=("read", "inhibitor"), capacities=(0,))
        if all(weight == 1 for kind, _, _, weight in net.arcs if kind == "inhibitor"):
            break
    model = converted(cli, write("net.pnml", net.pnml()), tmp_path / "net.rpoo")
    again = rpoo.explore(converted(cli, model, tmp_path / "again.pnml"))
    expected = [(a, label.removeprefix("net:"), b) for a, label, b in rpoo.explore(model).edges()]
    assert same_graph((again.edges(), 0), (expected, 0))


def test_any_name_becomes_a_name_and_a_comment(cli, write, tmp_path):
    names = [*sorted(keywords()), "property", "x" * 2000, "²", "\u0301", "a\u2028} system {", "a\u202e", "·a"]
    body = "".join(
        place(f"p{at}", int(at == 0), text("name", name))
        + transition(f"t{at}", text("name", name))
        + arc(f"p{at}", f"t{at}")
        + arc(f"t{at}", f"p{(at + 1) % len(names)}")
        for at, name in enumerate(names)
    )
    output = converted(cli, write("net.pnml", pnml(text("name", "class") + body)), tmp_path / "net.rpoo")
    assert load_model(output).warnings == ()
    assert rpoo.count(output) == (len(names), len(names), 0)
    assert "  place a_system  // a } system {\n" in output.read_text()


@pytest.mark.slow
def test_what_editors_save_keeps_its_counts(cli, corpus, tmp_path):
    for name in (
        "pm4py-reset-inhibitor",
        "woped-loan-operators",
        "greatspn-traffic-light",
        "prom-running-example",
    ):
        source = corpus / "editors" / f"{name}.pnml"
        model = load_model(converted(cli, source, tmp_path / f"{name}.rpoo"))
        assert (model.warnings, rpoo.count(model)) == ((), rpoo.count(source))


def test_constants_and_parameters_are_worked_out(cli, write, tmp_path):
    source = (
        "const N = 1\nclass C(k: int) { place p = N transition t { take k * p read p } }\nsystem { c = C(2) }"
    )
    net = converted(cli, write("m.rpoo", source), tmp_path / "m.pnml", "-D", "N=6")
    assert rpoo.count(net) == (3, 2, 1)


@pytest.mark.parametrize(
    ("members", "system", "cause"),
    [
        ("place p: int", "", "no types"),
        ("transition t { do end }", "", "no actions"),
        ("transition t { when false }", "", "no `when`"),
        ("lazy transition t { }", "", "no lazy"),
        ("place p = 10000000000", "", "limit"),
        ("", "d = C()", "has 2"),
        ("", "pending c:c.m()", "pending"),
    ],
)
def test_a_model_that_is_not_plain_is_refused(members, system, cause, cli, write, tmp_path):
    source = write("m.rpoo", f"class C {{ {members} }} system {{ c = C() {system} }}")
    result = cli("convert", source, "-o", tmp_path / "m.pnml")
    assert (result.status, cause in result.err.partition("error:")[2]) == (2, True)
    assert not (tmp_path / "m.pnml").exists()


def test_no_model_is_replaced(cli, write):
    model = write("net.rpoo", "// my work")
    assert cli("convert", write("net.pnml", pnml("")), "-o", model).status == 2
    assert model.read_text() == "// my work"


def test_a_model_that_cannot_be_written_is_named(cli, write, tmp_path):
    result = cli("convert", write("net.pnml", pnml("")), "-o", model := tmp_path / "nowhere" / "net.rpoo")
    assert result.err == f"{model}: error: cannot write this file: there is no such folder\n"


@pytest.mark.parametrize(
    "arguments", [["-o", "x.aut"], ["-o", "x.txt"], ["-o", "x.pnml", "--dialect", "tgv"]], ids=" ".join
)
def test_other_conversions_are_refused(arguments, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert cli("convert", MODELS / "vending.rpoo", *arguments).status == 2


@pytest.mark.parametrize("source", sorted(GRAPHS.glob("*.expected.aut")), ids=lambda path: path.name)
def test_a_test_graph_goes_to_the_other_dialect_and_back(source, cli, tmp_path):
    testor = converted(cli, source, tmp_path / "testor.aut", "--dialect", "testor")
    assert '":PASS:"' in testor.read_text()
    back = converted(cli, testor, tmp_path / "tgv.aut", "--io", tmp_path / "testor.io")
    assert difference(parsed(back), parsed(source)) is None


@pytest.mark.parametrize("export", [model_as_net, to_snakes])
def test_no_export_drops_a_timer(export):
    model = load_text("class A { place p  transition t { put p after 1s } }  system { a = A() }", "m.rpoo")
    with pytest.raises(InputError, match="has no timers, and transition `t` starts one"):
        export(model)
