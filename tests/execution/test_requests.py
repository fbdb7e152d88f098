"""An input that depends on no state is drawn without a firing, and only where it may be taken."""

import random

import pytest

import rpoo
from benchmarks.open_values import ECHO, QUEUE, Store
from rpoo.execution.online.drawing import draw
from rpoo.execution.online.requests import Request
from rpoo.semantics.events import Firing
from rpoo.semantics.objects import initial_configuration

TILL = """
class Till {
  place sum: int = 5
  place open
  transition pay { TAKING }
}
environment class User(till: Till) {
  place coins = 1
  transition pay { SENDING }
}
system { till = Till()  user = User(till) }
"""


def request_in(sending="choose n: int  do till!pay(n)", taking="do _?pay(_)"):
    model = rpoo.parse_model(TILL.replace("SENDING", sending).replace("TAKING", taking))
    user, pay = model.objects[1].ref, model.transitions["User.pay"]
    return model, user, pay, Request.of(model, user, model.first_arguments[user], pay)


@pytest.mark.parametrize(
    "sending",
    [
        "do till.pay(1)",
        "choose n: 0..99  do till!pay(n, n + 1)",
        "choose a in 1..3  choose b in 0..a  do till!pay([a, b])",
        "choose a in 1..3  choose b in 4..a  do till!pay(b)",
    ],
)
def test_a_request_draws_what_its_firing_does(sending):
    def last(name, options, domain):
        return options[-1] if options else None

    model, user, pay, request = request_in(sending)
    assert request.draw(last) == draw(model, initial_configuration(model), user, pay, last, random.Random(0))


@pytest.mark.parametrize(
    "sending",
    [
        "take coins  do till.pay(1)",
        "empty coins  do till.pay(1)",
        "choose n: int  when n > 3  do till.pay(n)",
        "choose t in [till]  do t.pay(1)",
        "do till.pay(1) & till.pay(2)",
        "do till.pay(n) for n in 1..2",
    ],
)
def test_any_other_transition_must_fire(sending):
    assert request_in(sending)[-1] is None


@pytest.mark.parametrize(
    ("taking", "may_be_taken"),
    [
        ("take open  do _?pay(_)", False),
        ("read sum(s)  when s > 5  do _?pay(_)", False),
        ("read sum(s)  let t = s + 1  when t > 6 and n > 0  do _?pay(n)", False),
        ("read sum(s)  when s + n == 90001  do _?pay(n)", True),
        ("read sum(s)  let t = s + n  when t > 6  do _?pay(n)", True),
        ("read sum(s)  do _?pay(s)", True),
        ("choose k in 0..3  when k == 2  do _?pay(_)", True),
        ("empty sum(n)  do _?pay(n)", True),
    ],
)
def test_a_call_is_given_up_only_if_no_value_can_help(taking, may_be_taken):
    model, *_, request = request_in(taking=taking)
    assert request.may_be_taken(initial_configuration(model)) is may_be_taken


@pytest.mark.parametrize(
    ("text", "per_value"), [(ECHO, 2), (QUEUE.replace("PLACES", "1"), 5)], ids=["echo", "queue"]
)
def test_only_a_new_value_costs_firings(write, monkeypatch, text, per_value):
    """The sender's and the taker's. The queue adds those of `pop`, and one to find that it is full."""
    firings, values, run = [], set(), Firing.run
    monkeypatch.setattr(Firing, "run", lambda firing: firings.append(None) or run(firing))

    class Watched(Store):
        def send_message(self, message):
            values.update(message.arguments)
            super().send_message(message)

    model = write("m.rpoo", text.replace("CHOICE", "choose n: 0..2147483647"))
    assert rpoo.run_online(model, Watched, seed=1, steps=2000).verdict == "PASS"
    assert len(values) > 100
    assert len(firings) < (per_value + 1.5) * len(values)
