"""Each system here is right but for one fault, which a uniform walk would hardly meet."""

import os
import random
import subprocess
import sys
from collections import Counter

import pytest

import rpoo
from rpoo.api.opening import open_automaton
from rpoo.execution.online import offers, pursuit
from rpoo.execution.online.pursuit import Pursuer
from rpoo.execution.online.rests import Rests
from rpoo.execution.online.sources import Sources
from rpoo.execution.online.steering import Turn
from rpoo.semantics import events
from tests.formats.plain_nets import PlainNet
from tests.paths import ROOT
from tests.served.lively_models import lively_model

SEEDS = range(4)


class Served:
    """`answer(state, name, *arguments)` gives the reply to a request of `user` to `server`."""

    def __init__(self, answer):
        self.answer, self.requests, self.lives = answer, [], 0

    def reset(self):
        self.state, self.outputs = {}, []
        self.lives += 1

    def send_message(self, message):
        self.requests.append((message.name, *message.arguments))
        if reply := self.answer(self.state, *self.requests[-1]):
            self.outputs.append(f"server:user.{reply}")

    def receive(self, timeout):
        return self.outputs.pop(0) if self.outputs else "LOCK"


def model_of(server, **requests):
    """Each request is given as its choices, and then its call."""
    user = "\n".join(f"transition {name} {{ {text} }}" for name, text in requests.items())
    return f"""
    class Server {{ {server} }}
    environment class User(server: Server) {{ {user}  transition hear {{ do server?* }} }}
    system {{ server = Server()  user = User(server) }}"""


def run(text, answer, seed=0, steps=1000, **options):
    system = Served(answer)
    options = {"shrink_seconds": 0, **options}
    return rpoo.run_online(rpoo.parse_model(text), system, seed=seed, steps=steps, **options), system


STACK = model_of(
    """
    place items: [int] = []
    transition push  { take items(s)  when len(s) < 40  do u?push(n) & u.ok()  put items([n] + s) }
    transition full  { read items(s)  when len(s) == 40  do u?push(_) & u.full() }
    transition pop   { take items(s)  when s != []  do u?pop() & u.item(head(s))  put items(tail(s)) }
    transition none  { read items([])  do u?pop() & u.none() }
    transition clear { take items(_)  do u?clear() & u.ok()  put items([]) }""",
    push="choose n in 0..500  do server!push(n)",
    pop="do server!pop()",
    clear="do server!clear()",
)


def stack(places=40, forgets_at=None):
    def answer(state, name, *arguments):
        items = state.setdefault("items", [])
        if name == "clear":
            items.clear()
        elif name == "pop":
            return f"item({items.pop()})" if items else "none()"
        elif len(items) == places:
            return "full()"
        else:
            items.append(*arguments)
            items[0] += len(items) == forgets_at
        return "ok()"

    return answer


@pytest.mark.parametrize("seed", SEEDS)
def test_a_list_is_driven_to_its_bound_and_all_the_way_back(seed):
    assert run(STACK, stack(places=41), seed)[0].failures[0].allowed == (
        rpoo.Message("server", "user", "full"),
    )
    assert run(STACK, stack(forgets_at=40), seed, steps=3000)[0].verdict == "FAIL"


def test_a_right_system_passes_on_long_and_short_lives():
    result, system = run(STACK, stack(), steps=1500)
    assert (result.verdict, list(result.missed_transitions)) == ("PASS", [])
    assert 3 <= system.lives <= 12


@pytest.mark.parametrize("seed", SEEDS)
def test_tokens_are_driven_too_where_each_needs_a_new_value(seed):
    text = model_of(
        """
        place keys: int
        transition add  { empty keys(k)  do u?add(k) & u.ok()  put keys(k) }
        transition has  { read keys(k)   do u?add(k) & u.ok() }
        transition drop { take keys(k)   do u?drop(k) & u.ok() }""",
        add="choose k: int  do server!add(k)",
        drop="choose k: int  do server!drop(k)",
    )

    def answer(state, name, key):
        state.pop(key) if name == "drop" else state.setdefault(key)
        return "ok()" if len(state) < 32 else "oops()"

    assert run(text, answer, seed)[0].verdict == "FAIL"


ASKED = "transition ask { do u?ask(n) & u.is(3 * n + 1 == 90001) }"
STORED = """
    place last: int = 0
    transition ask   { take last(_)  do u?ask(n) & u.is(false)  put last(3 * n) }
    transition check { read last(m)  do u?check() & u.is(m + 1 == 90001) }"""


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("server", "call"), [(ASKED, "!"), (ASKED, "."), (STORED, "!")])
def test_values_are_aimed_through_messages_places_and_arithmetic(server, call, seed):
    check = {"check": "do server!check()"} if "check" in server else {}
    text = model_of(server, ask=f"choose n: int  do server{call}ask(n)", **check)
    result, system = run(text, lambda *_: "is(false)", seed, steps=600)
    assert result.verdict == "FAIL"
    assert ("ask", 30000) in system.requests


def test_an_input_that_only_one_value_allows_is_found():
    text = model_of(
        "transition ask { when 3 * n + 1 == 90001  do u?ask(n) & u.ok() }",
        ask="choose n: int  do server!ask(n)",
    )
    result, system = run(text, lambda *_: "ok()", steps=20)
    assert (result.verdict, set(system.requests)) == ("PASS", {("ask", 30000)})


PLAIN = model_of(
    "\n".join(f"transition {name} {{ do u?{name}(_) & u.ok() }}" for name in "abc"),
    **{name: f"choose n: 0..1000000  do server!{name}(n)" for name in "abc"},
)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_input_is_repeated(seed):
    def answer(state, *request):
        state["times"] = state.get("times", 0) + 1 if state.get("last") == request else 1
        state["last"] = request
        return "oops()" if request[0] == "b" and state["times"] == 16 else "ok()"

    assert run(PLAIN, answer, seed)[0].verdict == "FAIL"


def test_stretches_leave_kinds_out():
    """Even without the repeats of one kind. A uniform walk has such a stretch once in 60,000 inputs."""
    names = "".join(name for name, _ in run(PLAIN, lambda *_: "ok()", steps=3000)[1].requests)
    stretches = [each for kind in "abc" for each in names.split(kind) if len(each) >= 25]
    assert any(min(Counter(each).values()) >= 8 and len(set(each)) == 2 for each in stretches)


@pytest.mark.slow
def test_the_source_of_a_value_is_learnt(monkeypatch):
    text = model_of(
        """
        place ticket: int = 0
        transition right { take ticket(t)  do u?show(t) & u.next(t + 7919)  put ticket(t + 7919) }
        transition other { read ticket(t)  do u?show(n) & u.no()  when [n] != [t] }""",
        show="choose n: int  do server!show(n)",
    )

    def answer(state, _, shown):
        if shown != state.setdefault("ticket", 0):
            return "no()"
        state["ticket"] += 7919
        return f"next({state['ticket']})"

    def right_tickets():
        return sum(run(text, answer, seed, steps=600)[1].state["ticket"] // 7919 for seed in SEEDS)

    learning = right_tickets()
    monkeypatch.setattr(Sources, "odds", lambda *_: None)
    assert learning > 1.5 * right_tickets() > 0


def test_a_step_costs_the_same_however_many_inputs_are_possible(monkeypatch):
    def firings(size):
        choices = "  ".join(f"choose {each} in [x for x in 1..{size}]" for each in "abc")
        text = model_of(
            "place p: int = 0  transition ask { take p(n)  do u?ask(_, _, _) & u.ok()  put p(n + 1) }",
            ask=f"{choices}  do server!ask(a, b, c)",
        )
        runs.clear()
        assert run(text, lambda *_: "ok()", steps=200)[0].verdict == "PASS"
        return len(runs)

    runs, real = [], events.Firing.run
    monkeypatch.setattr(events.Firing, "run", lambda firing: runs.append(real(firing)))
    assert 100 < firings(60) < 1.5 * firings(8)


@pytest.mark.slow
def test_the_draws_are_the_inputs_that_a_state_lists(monkeypatch):
    monkeypatch.setattr(offers, "_MOST_EDGES", -1)
    compared = 0
    for seed in range(25):
        automaton = open_automaton(rpoo.parse_model(lively_model(seed).text), None, {}, ioco=False)
        chance, state = random.Random(seed), 0
        drawing = offers.Offers(automaton, chance, {})
        for _ in range(6):
            menu, (inputs, outputs, _) = drawing.menu(state), automaton.allowed(state)
            starts = [(kind, sender) for kind in menu.senders for sender in menu.senders[kind]]
            drawn = set()
            for _ in range(300):
                if drawn != inputs.keys():
                    drawing.values.vary()
                    drawn |= {got.label for each in starts if (got := drawing.input(menu, *each, bool))}
            assert drawn == inputs.keys(), seed
            compared += len(inputs)
            state = chance.choice([*inputs.values(), *outputs.values()])
    assert compared > 200


def test_a_drawn_value_that_breaks_the_model_is_told_with_its_run():
    text = model_of(
        "transition ask { do u?ask(n) & u.ok() }",
        ask="choose n: 0..65535 try 1  when 1 / (n - 256) < 2  do server!ask(n)",
    )
    with pytest.raises(rpoo.ModelError, match="zero"):
        run(text, lambda *_: "ok()")


def counts(text, answer, weights):
    result, system = run(text, answer, steps=800, weights=weights)
    assert result.verdict == "PASS"
    return Counter(request[0] for request in system.requests)


@pytest.mark.parametrize("owner", ["User", "Server"])
@pytest.mark.parametrize("call", "!.")
def test_weights_on_either_side_tell_how_often_an_input_goes(owner, call):
    text = PLAIN.replace("server!", f"server{call}")
    sent = counts(text, lambda *_: "ok()", {f"{owner}.a": 30, f"{owner}.b": 0})
    assert sent["b"] == 0
    assert 15 < sent["a"] / sent["c"] < 60


def test_a_transition_of_weight_0_is_avoided_by_its_guard():
    result, _ = run(STACK, stack(places=41), weights={"full": 0})
    assert (result.verdict, list(result.missed_transitions)) == ("PASS", ["Server.full"])


@pytest.mark.parametrize("weight", [1e308, 1e-320])
def test_extreme_weights_stay_extreme(weight):
    sent = counts(PLAIN, lambda *_: "ok()", {"User.a": weight, "Server.a": weight})
    assert (sent["a"] > 20 * sent["b"]) if weight > 1 else (sent["b"] > 20 * sent["a"])


def test_a_heavy_transition_does_not_starve_the_inputs_that_lead_to_it():
    result, _ = run(STACK.replace("40", "5"), stack(places=5), weights={"full": 1000})
    assert (result.verdict, list(result.missed_transitions)) == ("PASS", [])


def test_weights_that_leave_no_input_are_named_as_the_cause(caplog):
    result, _ = run(STACK, stack(), weights={"User.push": 0, "User.pop": 0, "User.clear": 0})
    assert result.verdict == "INCONCLUSIVE"
    assert "takes no input of a weight above 0" in caplog.text


def test_a_net_s_inputs_keep_to_their_weights(write, caplog):
    class Mute(Served):
        def send_message(self, label):
            self.requests.append(label)

    arcs = [("read", 0, at, 1) for at in range(3)]
    net, system = write("n.pnml", PlainNet([("p", 1, 9)], ["a?", "b?", "c?"], arcs).pnml()), Mute(None)
    assert rpoo.run_online(net, system, seed=0, steps=300, weights={"a?": 0, "b?": 20})
    sent = Counter(system.requests)
    assert sent["a?"] == 0 < 10 * sent["c?"] < sent["b?"]
    assert "no effect" not in caplog.text


def test_an_answer_to_the_system_s_call_gets_more_than_its_samples():
    text = model_of(
        """
        transition ask  { do u?go() & u!ask() }
        transition take { do _?tell(_) }""",
        go="do server.go()",
        tell="choose n: int  when n != 7  do server?ask() & server.tell(n)",
    ).replace("transition hear { do server?* }", "")
    result, system = run(text, lambda _, name, *__: name == "go" and "ask()", steps=200)
    told = {request[1] for request in system.requests if request[0] == "tell"}
    assert result.verdict == "PASS"
    assert len(told) > 10 and 7 not in told


@pytest.mark.parametrize("steps", [*range(1, 7), 200])
@pytest.mark.slow
def test_an_event_s_open_inputs_go_with_no_wait_between_them(steps):
    text = model_of(
        "transition a { do u?a(_) & u.ok() }  transition b { do u?b(_) & u.ok() }",
        both="choose x: int  choose y: int  do server.a(x) & server.b(y)",
    )
    result, system = run(text, lambda *_: "ok()", steps=steps)
    assert result.verdict == "PASS"
    assert len({request for request in system.requests if request[0] == "b"}) > steps / 20


def test_deeply_nested_lists_stay_small():
    nested = "[" * 9 + "bool" + "]" * 9
    text = model_of("transition a { do u?a(_) & u.ok() }", a=f"choose x: {nested}  do server!a(x)")
    _, system = run(text, lambda *_: "ok()", steps=12)
    assert 100 < max(len(str(each)) for each in system.requests) < 10_000


def test_a_weight_that_can_do_nothing_gets_a_warning(caplog):
    counts(PLAIN, lambda *_: "ok()", {"hear": 2})
    assert "the weight of `User.hear` has no effect" in caplog.text


@pytest.mark.slow
def test_a_seed_gives_the_same_inputs_in_every_process():
    program = "from tests.execution.test_steering import *; print(run(STACK, stack(), 5, 800)[1].requests)"
    first, second = (
        subprocess.run(
            [sys.executable, "-c", program],
            cwd=ROOT,
            env=os.environ | {"PYTHONHASHSEED": each},
            capture_output=True,
            check=True,
        ).stdout
        for each in "12"
    )
    assert first == second
    assert first.count(b"push") > 50


@pytest.mark.parametrize("values", ["in 0..500", ": 0..2147483647"])
@pytest.mark.parametrize(
    ("purpose", "popped"),
    [
        ("full", []),
        ("full\nitem(317)", [317]),
        ("push($x) when $x > 490\npop\npush(7)\nitem($x)", [491]),
        ("item(3)\nitem(4)\nitem(5)", [3, 4, 5]),
    ],
)
def test_a_purpose_is_met_with_the_values_that_it_names(write, values, purpose, popped):
    report, system = run(STACK.replace("in 0..500", values), stack(), purpose=write("p.purpose", purpose))
    assert report.verdict == "PASS" and system.lives == 1
    assert {("push", each) for each in popped} <= set(system.requests)


@pytest.mark.parametrize("timer", ["", "after 1s"])
def test_a_purpose_costs_the_same_however_many_inputs_are_possible(write, monkeypatch, timer):
    def firings(size):
        text = STACK.replace("500", str(size)).replace("< 40", "< 9").replace("== 40", "== 9")
        text = text.replace(
            "transition none", f"place t  transition tick {{ empty t  put t {timer} }}  transition none"
        )
        automaton = open_automaton(
            rpoo.parse_model(text), write("p.purpose", "full"), {}, ioco=False, timeout=1
        )
        runs.clear()
        assert Pursuer(Rests(automaton) if timer else automaton, random.Random(0)).has_hope()
        return len(runs)

    runs, real = [], events.Firing.run
    monkeypatch.setattr(events.Firing, "run", lambda firing: runs.append(real(firing)))
    assert 20 < firings(50_000) < 1.2 * firings(20)


def test_a_key_that_a_purpose_names_is_not_taken_for_its_text(write, monkeypatch):
    monkeypatch.setattr(pursuit, "_WIDTHS", (1,))
    text = model_of(
        "transition set { do u?set(key, text) & u.changed(key, text) }",
        set="choose key in ['a', 'b']  choose text: str  do server!set(key, text)",
    )
    purpose = write("p.purpose", "changed('b', 'hello')")
    report, system = run(text, lambda *_: "changed('b','hello')", purpose=purpose)
    assert (report.verdict, system.requests) == ("PASS", [("set", "b", "hello")])


def test_a_purpose_that_needs_one_value_among_many_still_gets_it(write):
    text = model_of(
        "transition hit { when 3 * n == 951  do u?ask(n) & u.hit() }  "
        "transition miss { when 3 * n != 951  do u?ask(n) & u.miss() }",
        ask="choose n in 0..500  do server!ask(n)",
    )
    report, system = run(text, lambda *_: "hit()", purpose=write("p.purpose", "hit"))
    assert (report.verdict, system.requests) == ("PASS", [("ask", 317)])
    with pytest.raises(rpoo.NoTestError):
        run(text.replace("951", "952"), lambda *_: "miss()", purpose=write("p.purpose", "hit"))


@pytest.mark.parametrize("seed", range(12))
def test_few_values_give_a_way_just_where_all_values_do(write, seed):
    chance = random.Random(seed)
    times, rest, top = chance.randint(1, 5), chance.randint(0, 6), chance.randint(13, 17)
    model = rpoo.parse_model(
        model_of(
            f"""place last: int = 0
            transition ask {{ take last(m)  put last(n % 3)
              do u?ask(n) & u.got(({times} * n + m) % 30) }}""",
            ask=f"choose n in {rest}..{rest + top}  do server!ask(n)",
        )
    )
    steps = [chance.choice(["ask", "got", "got"]) + f"({chance.randint(0, 29)})" for _ in range(2)]
    purpose = write("p.purpose", f"avoid got({chance.randint(0, 29)})\n" + "\n".join(steps))

    def outlook(**how):
        automaton, state = open_automaton(model, purpose, {}, ioco=False, **how), 0
        try:
            pursuer = Pursuer(automaton, chance)
        except rpoo.NoTestError:
            return "no test"
        while (after_set := automaton.after_set(state)).outlook == "open":
            label, (inputs, outputs, _) = pursuer.choose(state), after_set.allowed
            state = next(iter(outputs.values())) if label is Turn.OBSERVE else inputs[label]
        return after_set.outlook

    assert outlook(timeout=1) == outlook() != "refused"


def test_a_purpose_waits_for_the_value_that_an_overtaking_output_needs(write):
    model = rpoo.parse_model("""
        class Store(watcher: Watcher) {
          transition put { choose at: int  do c?put() & c.written(at) & watcher.changed(at + 1) }
        }
        environment class Client(store: Store) connected { transition put { do store!put() } }
        environment class Watcher connected { }
        system { watcher = Watcher()  store = Store(watcher)  client = Client(store) }""")

    class Store(Served):
        def send_message(self, message):
            self.outputs += ["store:watcher.changed(78)", "store:client.written(77)"]

    system = Store(None)
    report = rpoo.run_online(model, system, seed=0, steps=50, purpose=write("p.purpose", "changed"))
    assert (report.verdict, system.lives) == ("PASS", 1)
