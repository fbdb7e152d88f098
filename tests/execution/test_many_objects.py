"""An input that names created objects fires for those objects alone, however many others there are."""

from collections import deque

import pytest

import rpoo
from rpoo.execution.monitor.monitor import Monitor
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.messages.json_lines import from_json
from rpoo.messages.parser import label_of
from rpoo.semantics.events import Firing
from rpoo.specification.specification import read_specification

ACTORS = """
class Maker {
  transition make { do user?make() & actor = new Actor(user) & user!made(actor) }
}
class Actor(user: User) {
  place met: int = 0
  transition greet { take met(n)  CHOICE  do user?greet(other) & user.greeted(other, ID)  put met(n + 1) }
}
environment class User(maker: Maker) {
  place known: Actor
  place all: [Actor] = []
  place left = COUNT
  transition make { take left  do maker.make() }
  transition greet { empty left  GREETING }
  transition made { take all(others)  do _?made(actor)  put known(actor), all(others + [actor]) }
  transition greeted { do _?greeted(_, _) }
}
system { maker = Maker()  user = User(maker) }
"""
BY_TOKENS = "read known(a), known(b)  do a.greet(b)"
BY_CHOICES = "read all(some)  choose a in some  choose b in some  do a.greet(b)"
BY_A_CALL = BY_TOKENS.replace(".", "!")


def actors(count, greeting=BY_TOKENS):
    choice, number = ("choose id: int", "id") if greeting == BY_A_CALL else ("", "0")
    text = ACTORS.replace("COUNT", str(count)).replace("GREETING", greeting)
    return text.replace("CHOICE", choice).replace("ID", number)


class Actors:
    def __init__(self, on_greeting):
        self._on_greeting = on_greeting

    def reset(self):
        self._outputs, self._made = deque(), 0

    def send_message(self, message):
        if message.name == "make":
            self._made += 1
            self._outputs.append(f"maker:user.made(id{self._made})")
        else:
            self._on_greeting()
            self._outputs.append(f"{message.receiver}:user.greeted({message.arguments[0]},0)")

    def receive(self, timeout):
        return self._outputs.popleft() if self._outputs else "LOCK"


@pytest.fixture
def firings(monkeypatch):
    begun, run = [], Firing.run
    monkeypatch.setattr(Firing, "run", lambda firing: begun.append(None) or run(firing))
    return begun


@pytest.mark.slow
@pytest.mark.parametrize("greeting", [BY_TOKENS, BY_CHOICES, BY_A_CALL], ids=["tokens", "choices", "a call"])
def test_a_step_fires_as_often_among_50_objects_as_among_5(write, firings, greeting):
    def per_greeting(count):
        so_far, model = [], write("m.rpoo", actors(count, greeting))
        system = Actors(lambda: so_far.append(len(firings)))
        assert rpoo.run_online(model, lambda: system, seed=1, steps=3 * count + 150).verdict == "PASS"
        return (so_far[50] - so_far[20]) / 30

    assert 0 < per_greeting(50) < 1.3 * per_greeting(5)


def line(sender, receiver, message, *arguments):
    fields = f'"sender": {sender}, "receiver": {receiver}, "message": "{message}"'
    return from_json(f'{{{fields}, "arguments": [{", ".join(arguments)}]}}')


def after_making(write, names, made):
    specification = read_specification(write("m.rpoo", actors(len(names))))
    automaton = automaton_for_verdicts(specification, is_live=True, exact_names=False)
    monitor = Monitor(automaton, specification.fixed_names)
    for name in names:
        monitor.send(label_of("user:maker.make()"))
        assert monitor.observe(made(name))
    return monitor


def test_each_kind_of_name_in_a_line_finds_its_object(write):
    names = ["7", "'7'", "'a b'", "Actor#1", "#9", "null", "1.5", "'é'"]
    monitor = after_making(write, [*names, "plain"], lambda name: f"maker:user.made({name})")
    for name in names:
        assert monitor.takes(f"user:plain.greet({name})")
        assert monitor.takes(f"user:{name}.greet(plain)")
    assert not monitor.takes("user:plain.greet(8)")


def test_each_kind_of_name_in_json_finds_its_object(write):
    names = ["7", '"7"', '"a b"', '"Actor#1"', '"Actor#5"', '"null"', '"e\\u0301"', '"a\\nb"']
    monitor = after_making(write, [*names, '"plain"'], lambda name: line('"maker"', '"user"', "made", name))
    for name in names:
        assert monitor.takes(line('"user"', '"plain"', "greet", name))
        assert monitor.takes(line('"user"', name, "greet", '"plain"'))
    assert not monitor.takes(line('"user"', '"plain"', "greet", "8"))
