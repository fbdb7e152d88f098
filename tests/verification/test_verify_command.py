import json

import pytest

from tests.paths import MODELS

CONFERENCE = MODELS / "conference.rpoo"


def report(cli, *arguments):
    result = cli("verify", *arguments, "--json")
    found = json.loads(result.out)
    assert result.status == (0 if found["holds"] else 1)
    return found


def verdicts(cli, *arguments):
    return {check["name"]: check["holds"] for check in report(cli, *arguments)["checks"]}


def test_the_case_study_holds(cli):
    found = report(cli, CONFERENCE)
    names = ["deadlock-free", "livelock-free", "reviews_can_be_registered", "never_at_two_agencies"]
    assert [(check["name"], check["holds"]) for check in found["checks"]] == [(name, True) for name in names]
    assert found["mistakes"] == {"never_fired": [], "never_received": [], "never_linked": []}


@pytest.mark.parametrize(
    ("right", "wrong", "name"),
    [
        ("take guests(form)  read directory", "read guests(form), directory", "never_at_two_agencies"),
        ("put itinerary(tail(stops))\n", "\n", "reviews_can_be_registered"),
        ("put count * awaited", "put awaited", "deadlock-free"),
    ],
)
@pytest.mark.slow
def test_a_planted_mistake_gives_a_scenario_and_a_purpose(cli, write, tmp_path, right, wrong, name):
    model = write("planted.rpoo", CONFERENCE.read_text(encoding="utf-8").replace(right, wrong))
    size = ("-D", "FORWARDS=2")
    result = cli("verify", model, *size, "--save", tmp_path / "out")
    assert result.status == 1
    assert f"{name}: false, with a counterexample" in result.out
    scenario, purpose = tmp_path / "out" / f"{name}.scenario", tmp_path / "found.purpose"
    replay = json.loads(cli("simulate", model, *size, "--script", scenario, "--json").out)
    assert replay["deadlock"] == (name == "deadlock-free")
    assert cli("purpose", model, scenario, *size, "-o", purpose).status == 0


@pytest.mark.parametrize("reduce", ["--reduce", "--no-reduce"])
def test_a_saved_counterexample_names_the_result_that_is_stuck(cli, write, tmp_path, reduce):
    model = write(
        "m.rpoo",
        """class Dealer {
          place deck = 1  place hand: int  place seen: int
          transition deal { take deck  choose n in 1..6  put hand(n) }
          transition look { take hand(n)  put seen(n) }
          transition again { take seen(n)  when n != 5  put deck }
        }
        system { dealer = Dealer() }""",
    )
    assert cli("verify", model, reduce, "--save", tmp_path).status == 1
    replay = cli("simulate", model, "--script", tmp_path / "deadlock-free.scenario", "--json")
    assert json.loads(replay.out)["deadlock"]


def test_the_demo_makes_no_tests_of_a_wrong_model(cli, write, tmp_path, monkeypatch):
    from rpoo import demo

    text = CONFERENCE.read_text(encoding="utf-8") + "property no_forms { len(Form) == 0 }"
    wrong, bundled = write("conference.rpoo", text), demo.bundled
    monkeypatch.setattr(
        demo, "bundled", lambda kind, name: wrong if kind == "models" else bundled(kind, name)
    )
    result = cli("demo", tmp_path / "demo", "-D", "FORWARDS=2")
    assert result.status == 1
    assert "no_forms: false" in result.err
    assert not (tmp_path / "demo").exists()


def test_a_proper_end(cli, write):
    text = "class C { place p = 1  transition t { take p %s } } system { c = C() }"
    stops, ends = write("stops.rpoo", text % ""), write("ends.rpoo", text % "do end")
    declared = write("declared.rpoo", text % "" + "property proper_end { c.p == 0 }")
    assert [cli("verify", model).status for model in (stops, ends, declared)] == [1, 0, 0]
    assert cli("verify", stops, "--proper-end", "c.p == 0").status == 0
    assert verdicts(cli, declared, "--proper-end", "c.p == 1", "-p", "true") == {
        "deadlock-free": False,
        "property-1": True,
    }


@pytest.mark.parametrize(
    ("system", "person", "free"),
    [
        ("transition spin {}", "", False),
        ("lazy transition spin {}", "", True),
        ("", "transition muse {}", True),
        ("transition tick { do user!tick() }", "transition hear { do _?tick() }", True),
    ],
)
def test_livelocks_are_busy_internal_and_eager(cli, write, system, person, free):
    text = f"class S(user: U) {{ {system} }} environment class U {{ {person} }} system {{ s = S(u) u = U() }}"
    assert verdicts(cli, write("m.rpoo", text))["livelock-free"] is free


def test_the_loop_of_a_livelock_has_a_busy_event(cli, write):
    model = write(
        "m.rpoo",
        """class S { place a = 1  place b  transition go { take a put b }  transition back { take b put a } }
        environment class U { transition muse {} }  system { u = U()  s = S() }""",
    )
    scenario = report(cli, model)["checks"][1]["scenario"]
    assert (scenario["events"], scenario["loop"]) == (["s:go", "s:back"], 0)


def test_hiding_makes_a_livelock_and_no_environment_makes_none(cli, write):
    system = write("s.aut", 'des (0, 2, 2)\n(0, "a", 1)\n(1, "b", 1)\n')
    assert cli("verify", system).status == 0
    assert cli("verify", system, "--hide", write("b.hide", "hide\nb\n")).out.splitlines()[2:] == [
        "livelock-free: false, with a counterexample of 2 events",
        "    a",
        "    // the rest repeats for ever",
        "    b",
    ]
    spinning = write("m.rpoo", "class C { transition t {} } system { c = C() }")
    assert verdicts(cli, spinning) == {"deadlock-free": True, "livelock-free": None}


def test_probable_mistakes(cli, write):
    model = write(
        "m.rpoo",
        """class A(b: B) {
          place once = 1  place never  place other: object
          transition greet { take once  do b.hello(1) & b.hello(2) }
          transition sleep { take never  do b.hello(3) }
          transition call  { do b!relay() }
        }
        class B(a: object) {
          place heard
          transition hear  { do _?hello(1)  put 3 * heard }
          transition relay { do _?relay() & a.hello(4) & -a
                                & a.hello(5) }
        }
        system { a = A(b)  b = B(a) }""",
    )
    found = report(cli, model)
    places = {kind: [(d["subject"], d["line"]) for d in doubts] for kind, doubts in found["mistakes"].items()}
    assert places == {
        "never_fired": [("A.sleep", 4), ("A.call", 5), ("B.relay", 10)],
        "never_received": [("a:b.hello(2)", None)],
        "never_linked": [("B.relay", 11)],
    }
    assert found["bounds"] == {"A.once": 1, "A.never": 0, "A.other": 0, "B.heard": 3}


def test_nothing_is_true_on_a_cut_off_space(cli):
    result = cli("verify", MODELS / "ring.rpoo", "-p", "true", "--max-states", "50", "--no-reduce", "--json")
    assert (result.status, result.out) == (3, "")


@pytest.mark.parametrize(
    ("transition", "name", "length"),
    [
        ("transition die { take p(3) }", "deadlock-free", 4),
        ("transition spin { read p(3) }", "livelock-free", 4),
        ("", "small", 5),
    ],
)
@pytest.mark.slow
def test_a_counterexample_before_the_cut_is_given(cli, write, tmp_path, transition, name, length):
    model = write(
        "m.rpoo",
        f"""class C(u: U) {{
          place p: int = 0  transition up {{ take p(n)  do u!tell()  put p(n + 1) }}  {transition}
        }}
        environment class U {{ transition hear {{ do _?tell() }} }}
        system {{ c = C(u)  u = U() }}
        property small {{ not 5 in c.p }}  property moves {{ EF after(tell) }}""",
    )
    result = cli("verify", model, "--max-states", 20, "--json", "--save", tmp_path)
    found = json.loads(result.out)
    checks = {check["name"]: check for check in found["checks"]}
    assert (result.status, found["cut_off"], found["mistakes"], found["bounds"]) == (1, True, None, None)
    assert {key: check["holds"] for key, check in checks.items()} == dict.fromkeys(checks) | {
        name: False,
        "small": False,
    }
    assert len(checks[name]["scenario"]["events"]) == length
    assert "limit of 20 states" in result.err
    assert cli("simulate", model, "--script", tmp_path / f"{name}.scenario").status == 0


@pytest.mark.slow
def test_an_unbounded_net_has_a_counterexample_too(cli, write):
    net = write(
        "n.pnml",
        """<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet">
        <place id="p"/><transition id="t"/><arc id="a" source="t" target="p"/></net></pnml>""",
    )
    assert report(cli, net, "--max-states", 9, "-p", "p < 2")["checks"][0]["scenario"]["events"] == ["t", "t"]
    assert cli("verify", net, "--max-states", 9, "-p", "p < 200", "--no-reduce").status == 3
    assert (
        report(cli, net, "--max-states", 9, "-p", "p < 200")["checks"][0]["scenario"]["events"] == ["t"] * 200
    )


def test_the_built_in_checks_are_chosen_by_name(cli):
    bank = MODELS / "bank.rpoo"
    assert verdicts(cli, bank, "-p", "deadlock-free") == {"deadlock-free": True}
    assert verdicts(cli, bank, "-p", "livelock-free") == {"livelock-free": False}
    assert "did you mean `livelock-free`?" in cli("verify", bank, "-p", "livelock").err
    assert "`deadlock-free` uses it" in cli("verify", CONFERENCE, "-p", "proper_end").err


@pytest.mark.parametrize("name", ["ring", "courier", "corners"])
def test_the_examples_that_stop_have_a_proper_end(cli, name):
    assert cli("verify", MODELS / f"{name}.rpoo").status == 0


def test_a_send_that_happens_only_with_no_turns_never_has_its_link(cli, write):
    text = """class N { transition hear { do _?m() } }
        class K(o: N) {
          place lists: [N] = [], [o]  place linked = 1
          transition drop { take linked  do %s }
          transition tell { take lists(xs)  empty linked  do x.m() for x in xs }
        }
        system { n = N()  k = K(n) }"""
    for action, doubts in (("-o", [("K.tell", 5)]), ("-self", [])):
        found = report(cli, write("m.rpoo", text % action))["mistakes"]["never_linked"]
        assert [(doubt["subject"], doubt["line"]) for doubt in found] == doubts


def test_properties_that_hold_for_no_good_reason_get_a_warning(cli):
    result = cli(
        "verify", MODELS / "workers.rpoo", "-p", "forall w in Worker: AG false", "-p", "not after(done(7))"
    )
    assert result.status == 0
    assert "no Worker lives in the first state" in result.err
    assert "`done(7)` matches no event" in result.err


def test_it_says_when_no_single_path_shows_the_result(cli):
    lines = cli(
        "verify", MODELS / "vending.rpoo", "-p", "EF user.away == 2", "-p", "AG EF 2 in machine.cups"
    ).out
    assert "property-1: false; no single path can show that" in lines
    assert "serve(coffee)\n    // no single path can show more than this" in lines


def test_a_plain_net(cli, write):
    net = write(
        "n.pnml",
        """<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
        <place id="p"><initialMarking><text>2</text></initialMarking></place><place id="all-done"/>
        <transition id="t"/><transition id="u"/><arc id="a" source="p" target="t"/>
        <arc id="b" source="t" target="all-done"/>
        <arc id="c" source="p" target="u"><inscription><text>3</text></inscription></arc>
        </page></net></pnml>""",
    )
    found = report(cli, net)
    assert found["checks"][0]["scenario"]["events"] == ["t", "t"]
    assert [doubt["subject"] for doubt in found["mistakes"]["never_fired"]] == ["Net.u"]
    formulas = ("-p", 'p + net."all-done" == 2', "-p", 'AF after("t")')
    assert cli("verify", net, "--proper-end", "p == 0", *formulas).status == 0


def test_a_bad_folder_is_refused(cli, write):
    result = cli("verify", MODELS / "vending.rpoo", "--save", write("file", "mine"))
    assert (result.status, result.out) == (2, "")
