import random
from collections import Counter
from dataclasses import replace

import pytest

from rpoo._support.errors import LimitError, ModelError, NoTestError
from rpoo._support.limits import Limits
from rpoo.ioco.compiled.after_sets import determinise
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.product import OPEN, multiply
from rpoo.ioco.generation import on_the_fly
from rpoo.ioco.generation.generator import generate
from rpoo.ioco.generation.pruning import prune
from rpoo.messages.posix.expressions import escape
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.table import tabulate
from rpoo.specification.specification import read_specification
from rpoo.statespace import growth
from rpoo.statespace.partial import Lookahead
from rpoo.suites import exploration
from rpoo.suites.file.storing import parse_suite, suite_text
from rpoo.suites.selection import select_suite
from tests.ioco import naive
from tests.ioco.graphs import aut, offered, parsed, sequence
from tests.ioco.test_against_naive import random_purpose
from tests.paths import MODELS, PURPOSES
from tests.random_models import random_model

TICKETS = MODELS / "tickets.rpoo", PURPOSES / "third-ticket.purpose"
JOBS = MODELS / "workers.rpoo", PURPOSES / "two-jobs.purpose"


@pytest.fixture
def look_ahead(monkeypatch):
    def set_to(size, ways=1000):
        for name in ("FIRST_LOOKAHEAD", "LEAST_LOOKAHEAD"):
            monkeypatch.setattr(on_the_fly, name, Lookahead(size, ways, 0.5))

    return set_to


def opened(model, purpose, **options):
    specification = read_specification(model, **options)
    return specification, read_purpose(purpose, specification.model)


def all_rounds(specification, purpose):
    return list(on_the_fly.rounds(specification, purpose, limits=Limits(), threads=1))


def from_the_whole(specification, space, purpose):
    view, limits = specification.view(space), Limits()
    product = multiply(view, tabulate(purpose, space), limits)
    return prune(determinise(product, limits), limits) if product.outlook[0] == OPEN else None


def written(graph):
    return list(graph.spelled("tgv").edges())


def random_tasks(write, seeds):
    """Small models, each with its whole state space, a purpose, and the graph that those give."""
    examples = [MODELS / f"{name}.rpoo" for name in ("bank", "cache", "corners", "vending", "workers")]
    for seed in seeds:
        rng = random.Random(seed)
        path = rng.choice(examples) if seed % 3 == 0 else write("m.rpoo", random_model(seed))
        specification = read_specification(path, atomic=rng.random() < 0.3)
        try:
            space = specification.explore(limits=Limits(300), threads=1)
        except (LimitError, ModelError):
            continue
        seen = [event for event in space.events if specification.boundary.crossing(event)]
        if not seen:
            continue
        if rng.random() < 0.2:
            hidden = rng.choice(specification.boundary.crossing(rng.choice(seen))).text
            specification = replace(
                specification, boundary=replace(specification.boundary, hides=hidden.__eq__)
            )
        texts = [escape(str(event)) for event in seen * 3 + space.events]
        edges, accepting = random_purpose(rng, texts)
        edges += [
            (state, rng.choice(texts), accepting + 1) for state in range(accepting) if rng.random() < 0.5
        ]
        verdicts = [(accepting, "ACCEPT", accepting), (accepting + 1, "REFUSE", accepting + 1)]
        purpose = read_purpose(write("p.aut", aut(*edges, *verdicts)), specification.model)
        yield rng, specification, space, purpose, from_the_whole(specification, space, purpose)


def check_case(case, graph):
    """It is controllable, can always pass, and gives no verdict but INCONCLUSIVE that the graph does not."""

    def successors(pair):
        own, whole = dict(case.lts.successors(pair[0])), dict(graph.lts.successors(pair[1]))
        assert (pair[0] == case.pass_state) == (pair[1] == graph.pass_state)
        assert len(own.keys() & case.inputs) <= 1
        assert own.keys() - case.inputs == whole.keys() - graph.inputs
        onward = naive.reachable([pair[0]], lambda state: [t for _, t in case.lts.successors(state)])
        assert case.pass_state in onward
        return [(target, whole[label]) for label, target in own.items() if target != case.inconclusive_state]

    used = {state for state, _ in naive.reachable([(0, 0)], successors)}
    assert used == set(range(case.states)) - {case.inconclusive_state}


@pytest.mark.slow
def test_any_lookahead_gives_the_bytes_of_the_whole_construction(write, look_ahead):
    outcomes = Counter()
    for rng, specification, _, purpose, expected in random_tasks(write, range(180)):
        look_ahead(rng.choice([0, 0, 5, 30]), rng.choice([0, 1000]))
        if expected is None:
            with pytest.raises(NoTestError):
                generate(specification, purpose, first=rng.random() < 0.5)
            outcomes["no test"] += 1
            continue
        assert written(generate(specification, purpose)) == written(expected)
        check_case(generate(specification, purpose, first=True), expected)
        outcomes["whole" if all_rounds(specification, purpose)[-1].is_whole else "in part"] += 1
    assert min(outcomes[each] for each in ("no test", "whole", "in part")) >= 10, outcomes


@pytest.mark.parametrize(
    ("model", "text"),
    [
        ("vending", "avoid serve(coffee)\nreach token machine.cups(0)\nrefund"),
        ("workers", "from exists Worker\navoid submit(2)\nreach not exists Worker\nresult"),
        ("conference", (PURPOSES / "branching.purpose").read_text()),
    ],
)
def test_purposes_on_configurations_and_the_case_study(write, look_ahead, model, text):
    specification, purpose = opened(MODELS / f"{model}.rpoo", write("p.purpose", text))
    expected = written(from_the_whole(specification, specification.explore(), purpose))
    look_ahead(0)
    assert written(generate(specification, purpose)) == expected


def check_suite(suite, whole, graph, observations):
    """Its automaton is the whole one where known, and each plan passes. Tells if anything is unknown."""

    def successors(pair):
        own, true = suite.automaton.states[pair[0]], whole.allowed(pair[1])
        assert (own.inputs.keys(), own.outputs.keys()) == (true.inputs.keys(), true.outputs.keys())
        return [(t, (true.inputs | true.outputs)[x]) for x, t in (own.inputs | own.outputs).items() if t >= 0]

    naive.reachable([(0, 0)], successors)
    for case in suite.cases:
        state, at, rest = 0, 0, list(case.plan)
        while state != graph.pass_state:
            label = rest.pop(0)
            state, at = dict(graph.lts.successors(state))[str(label)], case.nodes[at].next[label]
        closing = {at} if at >= 0 else set()
        for _ in range(observations - 1):
            assert all(t >= 0 or x == "LOCK" for n in closing for x, t in case.nodes[n].next.items())
            closing = {t for n in closing for t in case.nodes[n].next.values() if t >= 0}
    assert suite_text(parse_suite(suite_text(suite), "suite")) == suite_text(suite)
    return any(-1 in (each.inputs | each.outputs).values() for each in suite.automaton.states)


@pytest.mark.slow
def test_suites_from_a_part_agree_with_the_whole(write, look_ahead):
    outcomes = Counter()
    for rng, specification, space, purpose, graph in random_tasks(write, range(200, 340)):
        if graph is None:
            continue
        first, uioco = rng.random() < 0.4, rng.random() < 0.5
        cover = None if first else rng.choice([None, "transitions"])
        options = {"uioco": uioco, "observations": 3, "cover": cover, "format_version": 1}
        look_ahead(10**6, 10**6)
        try:
            expected = select_suite(specification, purpose, **options)
        except NoTestError:
            expected = None
        look_ahead(rng.choice([0, 10]))
        if expected is None:
            with pytest.raises(NoTestError, match="--uioco"):
                select_suite(specification, purpose, first=first, **options)
            continue
        suite = select_suite(specification, purpose, first=first, **options)
        whole = CompiledAutomaton(specification, space, uioco, Limits())
        outcomes[first, check_suite(suite, whole, graph, 1 if first else 3)] += 1
        if first:
            assert len(suite.cases) == 1
        else:
            assert covered(suite) == covered(expected)
    assert min(outcomes[True, True], outcomes[False, True]) >= 5, outcomes


def covered(suite):
    return {name for n, name in enumerate(suite.coverage.elements) if n not in suite.coverage.uncoverable}


@pytest.mark.slow
def test_a_narrow_purpose_on_billions_of_states():
    # Each job may be unsent, on its way or answered, whatever the others are: over 3^20 states.
    specification, purpose = opened(*JOBS, constants={"JOBS": "20"})
    found = all_rounds(specification, purpose)
    assert (found[-1].needed.sum(), max(each.space.lts.states for each in found) < 10**6) == (70, True)
    assert written(generate(specification, purpose)) == written(
        generate(*opened(*JOBS, constants={"JOBS": "3"}))
    )


def test_a_narrow_purpose_on_an_unbounded_model(cli, tmp_path):
    [findings] = all_rounds(*opened(*TICKETS))
    assert (findings.needed.sum(), findings.is_whole) == (167, False)
    for command in (["generate", *TICKETS], ["suite", TICKETS[0], "--purpose", TICKETS[1]]):
        for threads in "12":
            result = cli(*command, "-o", tmp_path / threads, "--threads", threads)
            assert (result.status, result.err) == (0, "")
        assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_first_case_of_an_endless_graph(write):
    task = opened(TICKETS[0], write("p.purpose", "call(3)"))
    assert generate(*task, first=True).states == 12
    [case] = select_suite(*task, first=True, limits=Limits(100_000)).cases
    assert (len(case.plan), list(map(str, case.plan[-2:]))) == (12, ["desk:visitors.call(3)", "LOCK"])


@pytest.mark.slow
def test_the_case_study_takes_one_round():
    task = opened(MODELS / "conference.rpoo", PURPOSES / "itinerary.purpose", constants={"FORWARDS": "5"})
    assert [each.space.lts.states for each in all_rounds(*task)] == [58_838]


@pytest.fixture
def run(cli, write, tmp_path):
    """Generates for a system `s` with these transitions and places, and a user who may always ask."""

    def generate_for(system, purpose, *arguments, command="generate"):
        model = write("m.rpoo", asked(system))
        aim = ["--purpose"] * (command == "suite") + [write("p.purpose", purpose)]
        result = cli(command, model, *aim, "-o", tmp_path / "out", *arguments)
        return result, parsed(tmp_path / "out") if command == "generate" and not result.status else None

    return generate_for


def asked(system):
    return f"""
        class S(u: U, ear: Ear) {{ place n: int = 0  place a = 1  place b  {system} }}
        class Spark {{ }}
        environment class U(s: S) {{
          transition go {{ do s!go() }}  transition other {{ do s!other() }}
        }}
        environment class Ear {{ transition hear {{ do _?say(_) }} }}
        system {{ s = S(u, ear)  u = U(s)  ear = Ear() }}"""


COUNT = "transition count { take n(k)  read a  do u?go() & ear!say(k)  put n(k + 1) }"
SPIN = """transition start { take a  do u?other()  put b }
          transition spin { read b  take n(k)  put n(k + 1) }"""


@pytest.mark.slow
def test_a_long_chain_takes_few_rounds(write, look_ahead):
    look_ahead(10, 10)
    found = all_rounds(*opened(write("m.rpoo", asked(COUNT)), write("p.purpose", "say(1000)")))
    assert found[-1].needed.sum() == 1001
    assert len(found) <= 10
    assert found[-1].space.lts.states < 5000


def test_a_chain_through_states_that_were_once_refused_takes_few_rounds(write, look_ahead):
    jump = "transition jump { take n(0)  read a  choose k in 2..200  do u?other()  put n(k) }"
    look_ahead(0, 0)
    purpose = write("p.purpose", "avoid other\nsay(200)")
    assert len(all_rounds(*opened(write("m.rpoo", asked(COUNT + jump)), purpose))) <= 20  # and not 200


@pytest.mark.slow
def test_lookahead_at_the_pace_of_python_is_short(write):
    [findings] = all_rounds(*opened(write("m.rpoo", asked(COUNT)), write("p.purpose", "say(1)")))
    assert findings.space.lts.states < 5000


@pytest.mark.slow
@pytest.mark.parametrize(
    "beyond",
    [
        "transition t { read b  take n(k)  put n(k * k + 2) }",
        "transition t { read b  do w = new Spark() }",
        "transition t { read b  put 5000000000 * b }",
        "transition t { read b  choose k in 1..300  choose j in 1..300  put n(300 * k + j) }",
        f"transition t {{ take b  do {' & '.join(f'u.say({k})' for k in range(30))} }}",
    ],
    ids=["value", "objects", "tokens", "ways", "run"],
)
def test_a_limit_that_only_the_lookahead_meets_does_not_count(run, monkeypatch, beyond):
    monkeypatch.setattr(growth, "MAX_CREATED", 20)
    start = "transition start { take a  do u?other()  put b }"
    result, graph = run(COUNT + start + beyond, "avoid other\nsay(30)")
    assert (result.status, len(graph)) == (0, 63)


def test_a_branch_that_was_broken_off_is_learnt_again(write, look_ahead):
    system = """transition t { take a  choose k in 1..600  do u?go() & ear!say(k) }
                transition o { take b  put a }"""
    model = write("m.rpoo", asked(system).replace("a = 1  place b", "a  place b = 1"))
    look_ahead(100, 0)
    specification, purpose = opened(model, write("p.purpose", "say(600)"))
    expected = from_the_whole(specification, specification.explore(), purpose)
    assert written(generate(specification, purpose)) == written(expected)
    assert expected.transitions > 600


def test_a_needed_value_that_is_too_large_is_a_limit(run):
    result, _ = run("transition t { take n(k)  do u?go()  put n(k * k + 2) }", "say(0)")
    assert (result.status, "the limit on one value" in result.err) == (3, True)


def test_a_model_error_has_its_trace_in_any_round(run, look_ahead):
    look_ahead(0)
    result, _ = run(COUNT + "transition t { take n(3)  put n(1 / 0) }", "say(9)")
    assert result.status == 2
    assert result.err.split("This happens after:")[1].split() == [
        word for k in range(3) for word in ("u:s!go()", "&", f"s:ear!say({k})")
    ]


@pytest.mark.slow
def test_an_endless_graph_says_what_grows_and_has_a_first_case(run):
    result, _ = run(COUNT + SPIN.replace("k + 1", "k"), "other", "--max-states", 300)
    assert result.status == 3
    assert ("place `n` of s" in result.err, "--first" in result.err, "Internal" in result.err) == (1, 1, 0)
    _, graph = run(COUNT + SPIN.replace("k + 1", "k"), "other", "--first")
    assert offered(graph) == {"LOCK; INPUT", "u:s.other(); OUTPUT (PASS)"}


@pytest.mark.slow
def test_a_graph_that_grows_large_gets_advice_once_before_any_limit(run, look_ahead, monkeypatch):
    look_ahead(10, 10)
    assert "are needed" not in run(COUNT, "say(500)")[0].err
    monkeypatch.setattr(on_the_fly, "MANY_STATES", 20)
    result, _ = run(COUNT, "say(500)")
    assert (result.status, result.err.count("over 20 states are needed"), result.err.count("--first")) == (
        0,
        1,
        1,
    )


@pytest.mark.slow
def test_an_endless_closure_says_why_unless_it_is_not_needed(run):
    result, _ = run(COUNT + SPIN, "say(1)", "--max-states", 300)
    assert result.status == 3
    assert "Internal events alone lead to" in result.err
    assert "after this trace:\n    u:s.other()\n" in result.err
    assert run(COUNT + SPIN, "say(1)", "--first", "--max-states", 300)[0].status == 0
    # A refusing member decides a set, and so does an accepting one if nothing can refuse.
    assert run(COUNT + SPIN, "avoid s:spin\nsay(1)")[0].status == 0
    assert run(SPIN, "reach token s.n(5)", "--max-states", 300)[0].status == 0


def test_an_accepting_set_waits_for_a_member_that_may_refuse(run, look_ahead):
    system = (
        SPIN.replace("take n(k)", "take n(k)  when k < 9")
        + "transition good { read b  take n(0) }  transition bad { take b, n(9) }"
    )
    look_ahead(0)
    assert run(system, "s:good")[0].status == 0
    assert run(system, "avoid s:bad\ns:good")[0].status == 1


def test_a_suite_needs_the_closure_after_pass(run):
    result, _ = run(SPIN, "other", "--max-states", 300, command="suite")
    assert (result.status, "after PASS" in result.err) == (3, True)


def test_warnings_come_once_and_claim_no_more_than_is_known(run, look_ahead, write):
    look_ahead(0)
    for command in ("generate", "suite"):
        io = write("s.io", "input\n")
        result, _ = run(COUNT, "avoid say(500)\nsay(20)", "--io", io, command=command)
        assert result.err.count("in the part that was explored, `say(500)` matches no event") == 1
        assert (result.err.count("--io makes"), result.err.count("matches no")) == (1, 1)
    assert "explored, `say(-1)` matches no" in run(COUNT, "say(-1)", "--max-states", 50)[0].err


def test_an_unbounded_net(cli, write):
    net = """<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
        <place id="p"/><transition id="put"/><transition id="get"/>
        <arc id="a" source="put" target="p"/><arc id="b" source="p" target="get"/></page></net></pnml>"""
    files = write("n.pnml", net), write("p.aut", sequence("put", "put")), "--io", write("n.io", "input\nput")
    assert cli("generate", *files).out == "4 states, 6 transitions\n"
    assert cli("suite", files[0], "--purpose", *files[1:]).status == 0


def test_a_suite_of_the_whole_has_a_lower_limit(cli, monkeypatch):
    monkeypatch.setattr(exploration, "DEFAULT_MAX_STATES", 5)
    result = cli("suite", MODELS / "vending.rpoo")
    assert (result.status, "limit of 5 states" in result.err, "`rpoo test`" in result.err) == (3, True, True)
    assert cli("suite", MODELS / "vending.rpoo", "--max-states", 100).status == 0


@pytest.mark.parametrize("more", [[], ["--purpose", TICKETS[1], "--cover", "edges"]])
def test_first_makes_one_case_for_a_purpose(cli, more):
    result = cli("suite", TICKETS[0], "--first", *more)
    assert (result.status, "--first needs --purpose" in result.err) == (2, True)
