"""Inputs that arrive one at a time, inputs that a system may ignore, and surprises that are tried again."""

import pytest

import rpoo
from rpoo.execution.online.testing import run_online
from rpoo.execution.reports.text import report_text
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.specification.specification import read_specification
from tests.execution.mock_systems import answering
from tests.paths import FAULTS

TWO_INPUTS, ENDED_ACTOR = FAULTS / "two-inputs.rpoo", FAULTS / "ended-actor.rpoo"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shop(asking, option=""):
    text = TWO_INPUTS.read_text().replace("shop.ask(1) & shop.ask(2)", asking)
    return rpoo.parse_model(text.replace("(user: User)", f"(user: User) {option}"))


def verdict(model, short, **options):
    """`1` is ask(1), `p1` is price(1), and `.` is LOCK."""
    spelled = {".": "LOCK"} | {str(n): f"user:shop.ask({n})" for n in range(4)}
    spelled |= {f"p{n}": f"shop:user.price({n})" for n in range(4)}
    return rpoo.judge(model, map(spelled.get, short.split()), **options).verdict


@pytest.mark.parametrize("asking", ["shop.ask(1) & shop.ask(2)", "shop.ask(n) for n in 1..2"])
def test_a_system_may_act_between_two_inputs_or_wait(asking):
    model = shop(asking)
    for trace in ["1 p1 2 p2 .", "2 p2 . 1 p1 .", "1 . 2 p2 p1 .", "1 2 p1 p2 .", "1 . p1 2"]:
        assert verdict(model, trace) == "PASS", trace
    for trace in ["1 p2", "1 p1 p1", "1 p1 2 .", "1 p1 2 p1", "1 2 p1 ."]:
        assert verdict(model, trace) == "FAIL", trace


def test_inputs_to_an_ordered_object_keep_their_order():
    model = shop("shop.ask(n) for n in 1..3", "ordered")
    assert verdict(model, "1 p1 2 3 p2 p3 .") == "PASS"
    assert verdict(model, "1 2 p2") == "FAIL"
    assert verdict(model, "1 3") == "INCONCLUSIVE"


def test_a_system_does_not_wait_for_the_answer_to_its_own_call():
    model = rpoo.parse_model("""
        class Shop(user: User) { place due: int = 1, 2
          transition quote { take due(n)  do user!price(n) }
          transition hear { do user?ask(_) } }
        environment class User(shop: Shop) { transition answer { do shop?price(n) & shop.ask(n) } }
        system { shop = Shop(user)  user = User(shop) }""")
    assert not model.warnings
    assert verdict(model, "p1 p2 2 1 .") == verdict(model, "p1 . 1 p2 2 .") == "PASS"
    assert verdict(model, "p1 p1") == verdict(model, "p1 1 .") == "FAIL"


def test_an_unsent_input_keeps_its_receivers_name_in_use():
    model = rpoo.parse_model("""
        class Desk(user: User) { transition open { do user?open() & f = new Form(user) & user.opened(f) } }
        class Form(user: User) {
          transition close { do user?close() & end }
          transition poke { do user?poke() & user.poked() } }
        environment class User(desk: Desk) { place ready = 1
          transition open { take ready  do desk.open() }
          transition use { do desk?opened(f) & f.close() & desk.open() & f.poke() }
          transition hear { do _?poked() } }
        system { desk = Desk(user)  user = User(desk) }""")
    start = ["user:desk.open()", "desk:user.opened(a)", "user:a.close()", "user:desk.open()"]
    assert (
        rpoo.judge(model, [*start, "desk:user.opened(b)", "user:a.poke()", "b:user.poked()"]).verdict
        == "FAIL"
    )
    assert rpoo.judge(model, [*start, "desk:user.opened(b)", "user:a.poke()", "LOCK"]).verdict == "PASS"


CALLS = """
class Shop(user: User) { transition quote { do user?ask(n) & user.price(n) } }
environment class User(shop: Shop, till: Shop) { place ready = 1
  transition ask { take ready  do shop!ask(1) & till!ask(2) }
  transition hear { do _?price(_) } }
system { shop = Shop(user)  till = Shop(user)  user = User(shop, till) }"""


def test_between_two_calls_only_what_the_objects_could_do_is_excused():
    model = rpoo.parse_model(CALLS)
    [warning] = model.warnings
    assert "this input is synchronous" in str(warning) and "`shop.ask(...)`" in str(warning)
    early = rpoo.judge(model, ["user:shop.ask(1)", "shop:user.price(1)"])
    assert early.verdict == "INCONCLUSIVE" and "one at a time" in early.reason
    assert verdict(model, "1 p3") == "FAIL"


@pytest.mark.parametrize(
    ("asking", "warnings"),
    [
        ("shop!ask(1)", 0),
        ("shop.ask(1) & till.ask(2)", 0),
        ("shop!ask(1) & self.price(2)", 0),
        ("shop!ask(1) & till.ask(2)", 1),
        ("s!ask(1) for s in [shop, till]", 1),
    ],
)
def test_check_warns_of_a_call_among_other_inputs(asking, warnings):
    assert len(rpoo.parse_model(CALLS.replace("shop!ask(1) & till!ask(2)", asking)).warnings) == warnings


def test_check_warns_of_a_call_that_answers_a_call():
    text = CALLS.replace("user.price(n)", "user!price(n)").replace("shop!ask(1) & till!ask(2)", "shop.ask(1)")
    model = rpoo.parse_model(text.replace("_?price(_)", "_?price(_) & till!ask(2)"))
    assert any("may begin with an output" in str(warning) for warning in model.warnings)


def test_generate_warns_that_its_graph_needs_the_inputs_together(cli, write, tmp_path):
    purpose = write("p.purpose", "shop:user.price(2)")
    status, _, err = cli("generate", TWO_INPUTS, purpose, "-o", tmp_path / "g.aut")
    assert status == 0 and "arrive together" in err and "user:shop.ask(1) & user:shop.ask(2)" in err
    one = write("one.rpoo", TWO_INPUTS.read_text().replace("shop.ask(1) & ", ""))
    assert "together" not in cli("generate", one, purpose, "-o", tmp_path / "g.aut").err


def test_a_purpose_is_reached_only_when_its_event_is_whole(write):
    purpose = write("p.purpose", "user:shop.ask(2)")
    assert verdict(TWO_INPUTS, "2 p2", purpose=purpose) == "INCONCLUSIVE"
    assert verdict(TWO_INPUTS, "2 p2 1", purpose=purpose) == "PASS"


class Shop:
    def reset(self):
        self.outputs = []

    def send(self, label):
        self.outputs.append(label.replace("user:shop.ask", "shop:user.price"))

    def receive(self, timeout):
        return self.outputs.pop(0) if self.outputs else "LOCK"


def test_a_shop_that_answers_at_once_passes_on_line(cli):
    assert cli("judge", TWO_INPUTS, FAULTS / "two-inputs.trace").status == 0
    assert all(rpoo.run_online(TWO_INPUTS, Shop, seed=seed, steps=100) for seed in range(5))


def test_silence_after_an_input_to_an_ended_object(cli, write):
    log = FAULTS / "ended-actor.trace"
    status, out, _ = cli("judge", ENDED_ACTOR, log)
    assert status == 3 and "`user:child.poke()`, and ignoring it would explain this" in out
    wrong = write("wrong.trace", log.read_text().replace("LOCK", "child:user.ok()"))
    for arguments in [log, "--ioco"], [wrong]:
        status, out, _ = cli("judge", ENDED_ACTOR, *arguments)
        assert (
            status == 1 and "only some of the specification's possible states take `user:child.poke()`" in out
        )


MOODY = """
class Box(user: User) { place fresh = 1  place open  place value: 0..1 = 0
  transition start { take fresh  choose n in 0..1  put n * open }
  transition set { read open  take value(_)  do user?set()  put value(1) }
  transition get { read value(v)  do user?get() & user.is(v) } }
environment class User(box: Box) { place first = 1  place next
  transition set { take first  do box!set()  put next }
  transition get { take next  do box!get() }
  transition hear { do box?* } }
system { box = Box(user)  user = User(box) }"""


def test_an_ignored_input_explains_a_later_output_and_no_other():
    def judged(last):
        return rpoo.judge(rpoo.parse_model(MOODY), ["user:box.set()", "user:box.get()", last]).verdict

    lasts = ["box:user.is(1)", "box:user.is(0)", "box:user.is(2)", "LOCK"]
    assert list(map(judged, lasts)) == ["PASS", "INCONCLUSIVE", "FAIL", "FAIL"]


def aut(write, *edges):
    lines = [f"({each.replace(' ', ', ')})" for each in edges]
    states = 1 + max(int(each.split()[-1]) for each in edges)
    return write("s.aut", "\n".join([f"des (0, {len(lines)}, {states})", *lines]))


def test_a_transition_system_may_ignore_only_where_it_cannot_take(write):
    moody = aut(
        write, "0 ?go 1", "0 ?go 2", "0 ?go 5", "5 i 1", "1 ?more 3", "3 !done 0", "2 ?stop 4", "4 !bye 0"
    )
    assert rpoo.judge(moody, ["?go", "?more", "LOCK"]).verdict == "INCONCLUSIVE"
    assert rpoo.judge(moody, ["?go", "?more", "LOCK"], ioco=True).verdict == "FAIL"
    assert rpoo.judge(moody, ["?go", "?more", "!bye"]).verdict == "FAIL"
    assert rpoo.judge(moody, ["?go", "?more", "!done", "?go", "!done"]).verdict == "FAIL"


def online(path, answer, **options):
    systems, automaton = answering(answer), LazyAutomaton(read_specification(path), **options)
    return run_online(automaton, systems, seed=1, steps=300, clock=systems.clock), systems


def test_the_tester_lets_the_state_settle_before_an_input_that_only_some_take(write):
    fading = aut(write, "0 ?go 1", "1 i 2", "1 ?poke 3", "3 !ouch 2", "2 ?go 1")
    report, systems = online(fading, lambda inputs: ["LOCK"], ioco=True)
    assert report.verdict == "PASS"
    assert {each for system in systems.made for each in system.inputs} == {"?go"}


def test_an_ignored_input_is_only_a_warning(write, caplog):
    moody = aut(write, "0 ?go 1", "0 ?go 2", "1 ?more 3", "3 !done 0")
    assert online(moody, lambda inputs: ["LOCK"])[0].verdict == "PASS"
    assert "ignoring it would explain this" in caplog.text
    assert online(moody, lambda inputs: ["LOCK"], ioco=True)[0].verdict == "FAIL"


def babbling(inputs):
    return {"?a": [], "?b": ["!x", "!wrong"]}[inputs[-1]] if inputs else []


def test_a_surprise_behind_a_crossing_is_tried_again_without_the_race(write):
    """`!x` may be from before `?b`, and then `?b` is unspecified. After LOCK it cannot be."""
    racy = aut(write, "0 ?a 1", "1 i 2", "1 i 3", "2 !x 4", "3 ?b 5", "5 !x 0")
    assert rpoo.judge(racy, ["?a", "?b", "!x", "!wrong"]).verdict == "INCONCLUSIVE"
    [case] = online(racy, babbling)[0].cases
    assert case.outcome.verdict == "FAIL"
    assert [label for label, _ in case.outcome.trace][-4:] == ["LOCK", "?b", "!x", "!wrong"]


def test_a_surprise_that_stays_excused_is_shown_and_is_no_pass(write):
    model = write(
        "m.rpoo",
        """class S(u: U) { place on = 1
             lazy transition expire { take on  do u.x() }
             transition b { take on  do u?b() & u.x() } }
           environment class U(s: S) { transition b { do s!b() }  transition hear { do s?* } }
           system { s = S(u)  u = U(s) }""",
    )
    report, _ = online(model, lambda inputs: inputs and ["s:u.x()", "s:u.wrong()"])
    assert report.verdict == "INCONCLUSIVE"
    assert "1  sent  u:s.b()\n    2  came  s:u.x()\n    3  came  s:u.wrong()" in report_text(report)


@pytest.mark.parametrize("cover", ["edges", "transitions", "messages"])
def test_a_suite_follows_its_plan_on_a_shop_that_answers_at_once(cover):
    model = rpoo.parse_model(TWO_INPUTS.read_text().replace("ready = 1", "ready = 2"))
    rpoo.select_suite(model, cover=cover).save("suite.json")
    result = rpoo.run_suite("suite.json", Shop, retries=0)
    assert result, result
    assert all(sum(step.is_input for step in case.trace) % 2 == 0 for case in result.cases)


def test_a_suite_with_a_purpose_passes_on_it_too(write):
    suite = rpoo.select_suite(TWO_INPUTS, purpose=write("p.purpose", "shop:user.price(2)"))
    rpoo.run_suite(suite, Shop, retries=0).assert_passed()


class Deaf(Shop):
    def send(self, label):
        pass


class Rude(Shop):
    def send(self, label):
        self.outputs += ["!bah"] * (label == "?more")


@pytest.mark.slow
def test_the_suite_of_a_transition_system_knows_what_may_be_ignored(cli, write):
    moody = aut(write, "0 ?go 1", "0 ?go 2", "1 ?more 3", "3 !done 0")
    rpoo.select_suite(moody).save("suite.json")
    deaf, rude = (["run", "suite.json", "--adapter", f"{__file__}:{name}"] for name in ("Deaf", "Rude"))
    quick = ["--retries", 0, "--shrink-seconds", 0]
    status, out, _ = cli(*deaf, *quick)
    assert status == 3 and "`?more`, and ignoring it would explain this" in out
    assert cli(*deaf, *quick, "--ioco").status == cli(*rude, *quick).status == 1


def test_the_suite_of_a_model_knows_it_too():
    class Closed(Shop):
        def send(self, label):
            self.outputs += ["box:user.is(0)"] * ("get" in label)

    suite = rpoo.select_suite(rpoo.parse_model(MOODY), cover="transitions")
    verdicts = [rpoo.run_suite(suite, Closed, ioco=ioco).verdict for ioco in (False, True)]
    assert verdicts == ["INCONCLUSIVE", "FAIL"]


def test_a_recording_with_an_early_output_becomes_a_case(cli):
    assert cli("merge", TWO_INPUTS, FAULTS / "two-inputs.trace", "-o", "suite.json").status == 0
    [plan] = rpoo.load_suite("suite.json").cases.values()
    assert [label.name for label in plan[:4]] == ["ask", "ask", "price", "price"]


def test_an_input_waits_between_two_outputs_of_one_event():
    model = rpoo.parse_model(
        TWO_INPUTS.read_text().replace("user.price(item)", "user.price(item) & user.price(0)")
    )
    assert verdict(model, "1 2 p1 p0 p0 p2 .") == "PASS"
    assert verdict(model, "1 2 p1 p0 p3") == verdict(model, "1 2 p1 p0 .") == "FAIL"
