import random
import unicodedata
from collections import Counter

import pytest

import rpoo
from rpoo._support.limits import Limits
from rpoo.editor.formatting import formatted
from rpoo.formats.pnml.symmetric import translation
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.semantics.events import attempts
from rpoo.specification.specification import read_specification
from rpoo.suites.criteria import structural
from rpoo.suites.file.storing import read_suite
from rpoo.suites.origin import staleness
from tests.formats.plain_nets import arc, place, text, transition
from tests.formats.symmetric_nets import (
    DECLARATIONS,
    TYPE,
    constant,
    declared,
    enumeration,
    every,
    flow,
    guarded,
    holding,
    named,
    net,
    random_net,
    sort,
    space,
    term,
    times,
    typed,
    variable,
)
from tests.formats.test_pnml import rows

X, Y = variable("x"), variable("y")


def converted(cli, path, folder):
    """It has the standard layout, and no warnings."""
    output = folder / f"{path.stem}.rpoo"
    assert cli("convert", path, "-o", output).status == 0
    assert formatted(output.read_text(), output) == output.read_text()
    model = rpoo.load_model(output)
    assert not model.warnings
    return model


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.slow
def test_a_net_has_the_firings_of_all_its_bindings(seed, cli, write, tmp_path):
    document, first, firings = random_net(random.Random(seed))
    states, labels = space(first, firings)
    lts = rpoo.explore(path := write("net.pnml", document))
    assert (lts.states, Counter(label for _, label, _ in lts.edges())) == (states, Counter(labels))
    if seed % 2:
        assert rpoo.count(converted(cli, path, tmp_path)).states == states


@pytest.mark.slow
def test_the_contests_nets(cli, corpus, tmp_path):
    """The benchmarks count the largest."""
    small = [row for row in rows(corpus / "coloured" / "expected.tsv") if int(row[1]) <= 10**6]
    assert small
    for name, states, transitions, deadlock in small:
        counts = rpoo.count(path := corpus / "coloured" / name)
        assert (*counts[:2], counts.deadlocks > 0) == (int(states), int(transitions), deadlock == "true"), (
            name
        )
        assert rpoo.count(converted(cli, path, tmp_path)).states == int(states), name


def test_guards_that_equate_variables_keep_the_binding_whole(write):
    equal = term("and", term("equality", X, Y), term("equality", Y, variable("z")), term("equality", X, X))
    document = net(
        DECLARATIONS + declared("z", "E"),
        typed("p", "E", constant("ca")),
        guarded("t", equal),
        flow("p", "t", X),
    )
    assert list(rpoo.explore(write("net.pnml", document)).edges()) == [(0, "t(x=a,y=a,z=a)", 1)]


def test_the_elements_of_a_partition_are_ordered_colours(write):
    group = term("partitionelementof", X, refpartition="G")
    parts = [typed("p", "E", every("E")), typed("q", "G"), flow("p", "t", X), flow("t", "q", group)]
    parts += [guarded("t", term("ltp", group, constant("high"))), guarded("u"), flow("q", "u", variable("g"))]
    lts = rpoo.explore(write("net.pnml", net(DECLARATIONS + declared("g", "G"), *parts)))
    assert {label for _, label, _ in lts.edges()} == {"t(x=a)", "t(x=x)", "u(g=low)"}


def test_a_range_that_is_never_listed_may_be_huge(write):
    declarations = named("Id", f'<finiteintrange start="1" end="{10**12}"/>') + declared("x", "Id")
    parts = [typed("p", "Id", term("finiteintrangeconstant", value=10**12)), typed("q", "Id"), guarded("t")]
    parts += [flow("p", "t", X), flow("t", "q", term("successor", X)), guarded("u"), flow("q", "u", X)]
    edges = rpoo.explore(write("net.pnml", net(declarations, *parts))).edges()
    assert [label for _, label, _ in edges] == [f"t(x={10**12})", "u(x=1)"]


def test_names_stay_text(cli, write, tmp_path):
    titles = [
        "a } system {",
        "a_system",
        "null",
        "x",
        "Net",
        "what?",
        "when",
        "times",
        "1",
        "1",
        "é",
        "// \"'",
    ]
    members = {f"c{at}": title.replace('"', "&quot;") for at, title in enumerate(titles)}
    declarations = enumeration("S", **members).replace('name="S"', 'name="colour"') + declared("x", "S")
    name = text("name", 'import "secret.rpoo"\n}')
    body = typed("p", "S", term("successor", constant("c0"))).replace("<type>", f"{name}<type>")
    parts = [body, transition("t", name), flow("p", "t", X), flow("t", "p", term("successor", X))]
    lts = rpoo.explore(path := write("net.pnml", net(declarations, *parts)))
    values = [label.removeprefix('import "secret.rpoo" }(x=')[:-1] for _, label, _ in lts.edges()]
    assert values == [
        "a_system",
        "null",
        "x",
        "Net",
        "what_",
        "when",
        "times",
        "1",
        "1_2",
        "é",
        "_",
        "a_system_",
    ]
    assert rpoo.count(converted(cli, path, tmp_path)).states == len(titles)


def test_plain_parts_and_other_types_of_net(write):
    parts = [
        typed("p", "E", every("E")),
        place("fuel", 2),
        transition("t", text("silent", "true") + text("condition", "true")),
    ]
    document = net(DECLARATIONS, *parts, flow("p", "t", X), arc("fuel", "t", text("inscription", 2)))
    for kind in ('type="P/T net"', 'type="highlevelnet"'):
        edges = rpoo.explore(write("net.pnml", document.replace(TYPE, kind))).edges()
        assert list(edges) == [(0, "i", 1), (0, "i", 2), (0, "i", 3)]


def declaring(written):
    return holding("declaration", f"<declarations>{written}</declarations>")


WIDE = declaring(
    named("W", '<finiteintrange start="1" end="2000"/>') + declared("v", "W") + declared("w", "W")
)
HUGE = declaring(named("W", '<finiteintrange start="1" end="1000000000"/>') + declared("w", "W"))
DOUBLING = "".join(named(f"S{n}", f"<productsort>{sort(f'S{n + 1}') * 2}</productsort>") for n in range(9))
ONLY_A = f'<partitionelement id="h">{constant("ca")}</partitionelement>'
V, W = variable("v"), variable("w")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (typed("q", "Gone"), "unknown sort `Gone`"),
        (flow("p", "t", variable("gone")), "unknown variable `gone`"),
        (flow("p", "t", constant("gone")), "unknown constant `gone`"),
        (typed("q", "E", X), "unbound variable `x`"),
        (HUGE + typed("q", "W", every("W")), "the colour set `W` is too large to list: 1,000,000,000"),
        (HUGE + typed("q", "W") + guarded("u") + flow("u", "q", W), "the colour set `W` is too large"),
        (
            WIDE + guarded("u", term("lessthan", V, W)),
            "bindings that transition `u` chooses from is too large",
        ),
        (WIDE + typed("q", "W") + guarded("u") + flow("q", "u", every("W")), "takes too many colours"),
        (guarded("u", "<not>" * 190 + variable("on") + "</not>" * 190), "deeper than the limit of 100"),
        (typed("q", "E", times(10**6, constant("ca"))), "too large to list"),
        (flow("p", "t", times(2**20, times(2**20, X))), "has over"),
        (flow("p", "t", times(-1, X)), "0 or more"),
        (flow("p", "t", times("many", X)), "must be an integer"),
        (flow("p", "t", term("numberof", variable("n"), X)), "<variable> cannot be read as a multiplicity"),
        (flow("p", "t", variable("n")), "has the sort `N`, where `E` is needed"),
        (flow("p", "t", every("K")), "has the sort `K`, where `E` is needed"),
        (flow("p", "t", term("tuple", X, Y)), "has 2 parts"),
        (flow("p", "t", term("successor", X, Y)), "<successor> needs 1"),
        (typed("q", "N", term("finiteintrangeconstant", value=7)), "where `N` is needed"),
        (guarded("u", X), "where `bool` is needed"),
        (guarded("u", term("equality", variable("k"), variable("n"))), "has the sort `N`, where `K`"),
        (
            guarded("u", term("lessthan", variable("pair"), variable("pair"))),
            "needs an enumeration or a range",
        ),
        (guarded("u", term("contains", X, Y)), "<contains> cannot be read"),
        (declaring(named("L", "<list/>")) + typed("q", "L"), "<list> cannot be read as a sort"),
        (declaring(named("L", "<integer/>")) + typed("q", "L"), "<integer> cannot be read as a sort"),
        (declaring('<arbitrarysort id="L"/>') + typed("q", "L"), "<arbitrarysort> cannot be read"),
        (declaring('<namedoperator id="f"/>') + flow("p", "t", constant("f")), "<namedoperator> cannot be"),
        (declaring(named("L", sort("L"))) + typed("q", "L"), "by way of itself"),
        (declaring(named("L", "<finiteenumeration/>")) + typed("q", "L"), "no colours"),
        (declaring(DOUBLING + named("S9", "<bool/>")) + typed("q", "S0"), "limit of 100 parts"),
        (declaring(named("E", "<dot/>")), "already used"),
        (
            declaring(f'<partition id="H">{sort("E")}{ONLY_A}</partition>')
            + guarded("u", term("equality", X, constant("h"))),
            "each colour of `E` exactly once",
        ),
        (arc("p", "t"), "needs an <hlinscription>"),
        (arc("p", "t", text("hlinscription", "1'x")), "has only a text"),
        (arc("p", "t", holding("hlinscription", X), 'type="inhibitor"'), "only ordinary arcs"),
        (arc("p", "t", holding("hlinscription", X) * 2), "twice"),
        (place("q", 1, holding("type", sort("E"))), "needs an <hlinitialMarking>"),
        (place("q", 0, text("capacity", 1)), "has a capacity"),
        ('<transition id="u" guard="x &gt; 1"/>', "guards"),
    ],
    ids=lambda value: value[-25:],
)
def test_bad_input_is_refused_at_its_line(line, cause, cli, write):
    path = write("net.pnml", net(DECLARATIONS, typed("p", "E"), guarded("t"), line))
    result = cli("explore", path)
    assert result.status == 2
    assert result.err.startswith(f"{path}:6: error: ")
    assert cause in result.err


def buffer():
    declarations = enumeration("Job", small="small", large="größer") + declared("x", "Job")
    parts = [typed("jobs", "Job"), place("free", 1), guarded("?put"), guarded("!got")]
    parts += [arc("free", "?put"), flow("?put", "jobs", X), flow("jobs", "!got", X), arc("!got", "free")]
    return net(declarations, *parts)


@pytest.fixture(params=["listed", "unlisted"])
def jobs(request, write, monkeypatch):
    if request.param == "unlisted":
        monkeypatch.setattr(translation, "_MOST_LABELS", 0)
    return write("jobs.pnml", buffer())


def test_a_log_is_judged_by_its_bindings(jobs, cli, write):
    good = unicodedata.normalize("NFD", "?put(x=größer)\n!got(x=größer)\nLOCK\n")
    assert cli("judge", jobs, write("good.trace", good)).status == 0
    assert cli("judge", jobs, write("bad.trace", "?put(x=größer)\n!got(x=small)\n")).status == 1


def test_side_files_see_the_bindings(jobs, cli, write):
    hide = write("small.hide", "hide\n.*small.*\n")
    assert cli("explore", jobs, "--hide", hide).err == ""
    labels = {label for _, label, _ in rpoo.explore(jobs, hide=hide).edges()}
    assert labels == {"i", "?put(x=größer)", "!got(x=größer)"}


def test_the_commands_take_a_symmetric_net(cli, write, tmp_path):
    path, suite = write("jobs.pnml", buffer()), tmp_path / "suite.json"
    assert cli("verify", path, "--property", "AG(jobs + free == 1)").status == 0
    assert cli("verify", path, "--property", "AG(not small in net.jobs)").status == 1
    assert cli("draw", path, "-o", tmp_path / "net.dot").status == 0
    assert "Job" in (tmp_path / "net.dot").read_text()
    aim = write("got.purpose", '"!got(x=small)"\n')
    assert cli("generate", path, aim, "-o", tmp_path / "graph.aut").status == 0
    assert '"?put(x=small)' in (tmp_path / "graph.aut").read_text()
    assert "transitions: 2 of 2 covered" in cli("suite", path, "--cover", "transitions", "-o", suite).out


SYSTEMS = """
class Right:
    def reset(self):
        self.outputs = []

    def send(self, label):
        self.outputs.append(label.replace("?put", "!got"))

    def receive(self, timeout):
        return self.outputs.pop() if self.outputs else "LOCK"

class Wrong(Right):
    def send(self, label):
        super().send("?put(x=small)")
"""


@pytest.mark.slow
def test_a_stored_suite_keeps_its_net(cli, write, tmp_path):
    path, suite = write("jobs.pnml", buffer()), tmp_path / "suite.json"
    assert cli("suite", path, "--cover", "edges", "-o", suite).status == 0
    for document, has_changed in [
        (buffer().replace("\n", "\n\n"), False),
        (buffer().replace("größer", "big"), True),
    ]:
        write("jobs.pnml", document)
        assert bool(staleness(read_suite(suite), suite)) == has_changed
    path.unlink()
    systems = write("systems.py", SYSTEMS)
    runs = (
        cli("run", suite, "--adapter", f"{systems}:{name}", "--shrink-seconds", 0)
        for name in ("Right", "Wrong")
    )
    assert [each.status for each in runs] == [0, 1]


def test_edges_with_one_label_are_credited_to_their_own_transitions(write):
    silent, parts = text("silent", "true"), [typed("p", "E", every("E"))]
    for name, guard in {
        "t": term("equality", X, constant("ca")),
        "u": "",
        "v": term("lessthan", X, Y),
    }.items():
        parts += [transition(name, silent + holding("condition", guard)), typed(f"by_{name}", "E")]
        parts += [flow("p", name, X), flow(name, f"by_{name}", X)]
    specification = read_specification(write("net.pnml", net(DECLARATIONS, *parts)))
    space, owner = specification.run(), specification.net.objects[0].ref
    suspension = CompiledAutomaton(specification, space.lts, False, Limits())
    marks = structural.transitions(suspension, Limits()).marks
    for edge, (source, _, target) in enumerate(space.lts.edges()):
        before, after = map(space.configuration, (source, target))
        assert marks.elements[marks.offsets[edge] : marks.offsets[edge + 1]].tolist() == [
            at
            for at, name in enumerate("tuv")
            if before.tokens(owner, f"by_{name}") != after.tokens(owner, f"by_{name}")
        ]


def test_a_table_is_searched_in_few_ways(write):
    rows = [
        term("tuple", *(term("finiteintrangeconstant", value=n) for n in (at, at + 1))) for at in range(1, 50)
    ]
    declarations = (
        named("W", '<finiteintrange start="1" end="50"/>') + declared("v", "W") + declared("w", "W")
    )
    declarations += named("WW", f"<productsort>{sort('W') * 2}</productsort>")
    parts = [
        typed("table", "WW", term("add", *rows)),
        typed("p", "W", term("finiteintrangeconstant", value=1)),
    ]
    parts += [guarded("t"), flow("p", "t", V), flow("t", "p", W)]
    parts += [flow(*ends, term("tuple", V, W)) for ends in (("table", "t"), ("t", "table"))]
    specification = read_specification(path := write("net.pnml", net(declarations, *parts)))
    assert list(rpoo.explore(path).edges()) == [(at - 1, f"t(v={at},w={at + 1})", at) for at in range(1, 50)]
    assert (
        len(list(attempts(specification.net, specification.start(), specification.net.objects[0].ref))) == 1
    )
