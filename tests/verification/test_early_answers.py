import json

import pytest

import rpoo
from rpoo._support.limits import Limits
from rpoo.specification.specification import read_specification
from rpoo.verification import verifier
from rpoo.verification.early.goals import goals_of
from rpoo.verification.early.proving import Proof
from rpoo.verification.early.stepping import Stepper
from rpoo.verification.language.properties import read_properties
from tests.paths import MODELS

PHILOSOPHERS, ERRANDS = MODELS / "philosophers.rpoo", MODELS / "errands.rpoo"
DIALS = """class Dial {
  place at: int = 0
  transition up   { take at(n)  put at(n + 1) }
  transition down { take at(n)  put at(n - 1) }
}
system { a = Dial()  b = Dial()  c = Dial() }"""


def report(cli, *arguments):
    result = cli("verify", *arguments, "--json")
    found = json.loads(result.out)
    assert result.status == {True: 0, False: 1, None: 3}[found["holds"]]
    return found, {check["name"]: check for check in found["checks"]}


@pytest.mark.slow
def test_the_deadlock_of_many_philosophers_replays(cli, tmp_path):
    result = cli("verify", PHILOSOPHERS, "-DN=30", "-p", "deadlock-free", "--save", tmp_path)
    assert result.status == 1
    assert "over 100,000 states" in result.err
    assert "in a reduced search" in result.out
    assert "false, with a counterexample of 30 events" in result.out
    script = tmp_path / "deadlock-free.scenario"
    assert json.loads(cli("simulate", PHILOSOPHERS, "-DN=30", "--script", script, "--json").out)["deadlock"]


@pytest.mark.parametrize(
    ("whole", "options", "reduced"),
    [
        (729, ["-p", "deadlock-free"], False),
        (100, ["-p", "deadlock-free"], True),
        (100, ["-p", "deadlock-free", "--no-reduce"], False),
        (100, ["-p", "AG EF deadlock"], False),
        (100, [], False),
        (729, ["--reduce"], True),
    ],
)
def test_when_the_method_changes(cli, monkeypatch, whole, options, reduced):
    monkeypatch.setattr(verifier, "WHOLE_STATES", whole)
    found, _ = report(cli, PHILOSOPHERS, "-DN=6", *options)
    assert (found["reduced"], found["states"] == 729) == (reduced, not reduced)
    assert (found["bounds"] is None) == bool(options)


def test_a_full_count_tells_early_of_a_deadlock(cli, monkeypatch):
    monkeypatch.setattr(verifier, "_QUIET_STATES", 100)
    result = cli("verify", PHILOSOPHERS, "-DN=6")
    assert "deadlock-free is false" in result.err
    assert result.out.startswith("729 states, 3,402 transitions\n")


def test_the_full_search_goes_on_for_a_check_that_needs_it(cli, monkeypatch):
    monkeypatch.setattr(verifier, "WHOLE_STATES", 10)
    found, checks = report(cli, ERRANDS, "-DAGENTS=2", "-p", "deadlock-free", "-p", "AF deadlock")
    assert (found["reduced"], found["states"]) == (False, rpoo.count(ERRANDS, values={"AGENTS": 2}).states)
    assert [check["holds"] for check in checks.values()] == [True, True]


@pytest.mark.parametrize("how", [["--reduce"], ["--max-states", "500"]])
@pytest.mark.slow
def test_what_a_reduced_search_cannot_decide_has_no_verdict(cli, how):
    found, checks = report(cli, ERRANDS, "-DAGENTS=5", *how)
    assert (found["holds"], found["reduced"], found["cut_off"]) == (None, True, False)
    assert (found["mistakes"], found["bounds"]) == (None, None)
    assert (checks["deadlock-free"]["holds"], checks["livelock-free"]["holds"]) == (True, None)


@pytest.mark.slow
def test_a_proof_passes_only_if_it_decides_all():
    def verified(*properties):
        return rpoo.verify(ERRANDS, values={"AGENTS": 8}, properties=properties, reduce=True)

    proved = verified("deadlock-free")
    assert (proved.verdict, proved.reduced) == ("PASS", True)
    assert proved.states < 1000
    partly = verified("deadlock-free", "AF deadlock")
    assert partly.verdict == "INCONCLUSIVE"
    assert "property-2: no verdict, since a reduced search cannot decide it" in str(partly)
    with pytest.raises(rpoo.LimitError, match="decides only"):
        verified("AF deadlock")


@pytest.mark.slow
def test_a_directed_run_finds_a_far_state_of_an_unbounded_model(cli, write):
    far = "not (head(a.at) == 30 and head(b.at) == -20 and head(c.at) == 7)"
    _, checks = report(cli, write("dials.rpoo", DIALS), "-p", far, "-p", "deadlock-free", "--reduce")
    assert (
        sorted(checks["property-1"]["scenario"]["events"]) == ["a:up"] * 30 + ["b:down"] * 20 + ["c:up"] * 7
    )
    assert checks["deadlock-free"]["holds"] is None


def test_a_far_witness_at_a_limit(cli, write):
    found, checks = report(cli, write("dials.rpoo", DIALS), "-p", "EF a.at == [40]", "--max-states", 30)
    assert (found["holds"], found["reduced"]) == (True, True)
    assert checks["property-1"]["scenario"]["events"] == ["a:up"] * 40


def test_an_event_is_not_put_off_for_ever(cli, write):
    text = """class Wheel { place p = 1  transition turn { take p  put p } }
        class Fuse { place whole = 1  transition blow { take whole } }
        system { wheel = Wheel()  fuse = Fuse() }"""
    _, checks = report(cli, write("m.rpoo", text), "-p", "fuse.whole == 1", "--reduce")
    assert checks["property-1"]["scenario"]["events"] == ["fuse:blow"]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    "formula",
    [
        "len(W) < 2 or W#1.side == SIDE",
        "len(W) < 2 or head(W).side == SIDE",
        "forall w in W: len(W) < 2 or (w.side == SIDE) == (number(w) == '1')",
        "len(W) < 2 or pending(W#1:*.hello(SIDE)) > 0 or pending(*) < 2",
    ],
)
def test_creations_keep_their_orders_if_the_property_tells_names(write, formula, side):
    text = f"""const SIDE = {side}
        fun number(w) = split(str(w), '#')[1]
        class W(side: int) {{ place new_born = 1  transition cry {{ take new_born  do self.hello(side) }} }}
        class Maker(side: int) {{ place once = 1  transition make {{ take once  do w = new W(side) & -w }} }}
        system {{ a = Maker(0)  b = Maker(1) }}"""
    specification = read_specification(write("m.rpoo", text))
    (goal,) = goals_of(read_properties(specification.model, [formula]))
    assert goal.observer.tells_names
    proof = Proof(Stepper(specification), goal, Limits())
    assert next(filter(None, iter(proof.step, ...))).path


@pytest.mark.slow
def test_a_timed_model_finds_its_tick_and_its_scenario_replays(cli, write, tmp_path):
    text = """class Clock {
          place count: int = 0  place beat = 1
          transition strike {
            take due beat  take count(n)  put beat after (if n < 5 then 4 else 6)  put count(n + 1)
          }
        }
        system { clock = Clock() }"""
    model = write("m.rpoo", text)
    _, checks = report(cli, model, "-p", "head(clock.count) < 12", "--max-states", 5, "--save", tmp_path)
    assert checks["property-1"]["scenario"]["events"].count("WAIT 0.002") == 5 * 2 + 6 * 3
    assert cli("simulate", model, "--script", tmp_path / "property-1.scenario").status == 0


@pytest.mark.parametrize(
    ("bound", "formula"), [("0..9", "deadlock-free"), ("int", "1 / (10 - head(c.p)) < 2")]
)
def test_an_error_on_the_way_has_its_trace(write, bound, formula):
    text = (
        f"class C {{ place p: {bound} = 0  transition t {{ take p(n) put p(n + 1) }} }} system {{ c = C() }}"
    )
    with pytest.raises(rpoo.ModelError) as caught:
        rpoo.verify(write("m.rpoo", text), properties=[formula], reduce=True)
    assert caught.value.trace == ["c:t"] * (10 if bound == "int" else 9)


@pytest.mark.slow
def test_a_net_of_independent_parts_is_proved(cli, write):
    part = """<place id="p{0}"><initialMarking><text>1</text></initialMarking></place><place id="q{0}"/>
        <transition id="t{0}"/><arc id="a{0}" source="p{0}" target="t{0}"/>
        <arc id="b{0}" source="t{0}" target="q{0}"/>"""
    kind = "http://www.pnml.org/version-2009/grammar/ptnet"
    net = write(
        "n.pnml", f'<pnml><net id="n" type="{kind}">{"".join(map(part.format, range(40)))}</net></pnml>'
    )
    found, _ = report(cli, net, "-p", "p7 + q7 == 1", "--proper-end", "q39 == 1", "--max-states", 100)
    assert (found["holds"], found["states"]) == (True, 2 * 41)
    _, checks = report(cli, net, "-p", "deadlock-free", "--max-states", 100)
    assert sorted(checks["deadlock-free"]["scenario"]["events"]) == sorted(f"t{n}" for n in range(40))
