"""A step looks at the objects that it touches, however many others there are."""

import random
import sys

import pytest

import rpoo
from benchmarks.crowds import PLAIN, WITH_PLACES, Till
from rpoo.execution.online.sketches import Sketcher
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.language.loader import load_text
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import successors
from rpoo.semantics.objects import initial_configuration
from rpoo.semantics.selection import Selection
from rpoo.specification.specification import read_specification
from tests.random_models import random_model

HEARING = PLAIN.replace("connected {", "{ transition hear { do till?* }")


class Watched(Till):
    """Counts the calls of functions in some requests, after the first ones have set things up."""

    def __init__(self):
        self.requests = self.calls = 0

    def send_message(self, message):
        super().send_message(message)
        self.requests += 1
        sys.setprofile(self._count if 50 <= self.requests < 250 else None)

    def _count(self, frame, event, _):
        self.calls += event == "call"


@pytest.mark.parametrize("text", [PLAIN, WITH_PLACES, HEARING], ids=["plain", "with places", "hearing"])
def test_a_step_among_400_clients_calls_about_as_many_functions_as_among_20(text):
    few, many = Watched(), Watched()
    for clients, till in ((20, few), (400, many)):
        model = rpoo.parse_model(text, values={"CLIENTS": clients})
        assert rpoo.run_online(model, till, seed=1, steps=800, overlap=False).verdict == "PASS"
        assert till.requests >= 250
    assert 0 < many.calls < 1.5 * few.calls


def test_a_fault_of_one_client_in_a_crowd_is_found():
    class Unfair(Till):
        def send_message(self, message):
            super().send_message(message)
            if message.sender == "client[77]" and message.name == "show":
                self._outputs[-1] = "till:client[77].total(-1)"

    model = rpoo.parse_model(WITH_PLACES, values={"CLIENTS": 100})
    [failure] = rpoo.run_online(model, Unfair(), seed=1, steps=5_000).failures
    assert [str(label) for label, is_input in failure.trace if is_input] == ["client[77]:till.show()"]


def test_summaries_that_events_keep_up_are_those_made_afresh(monkeypatch):
    monkeypatch.setattr("rpoo.semantics.configuration._FEW_SLOTS", 0)
    monkeypatch.setattr("rpoo.semantics.configuration._MOST_TOUCHED", 6)
    selection, kept_up = Selection(lambda _, slot: slot.kind in ("mailbox", "life")), 0
    for seed in range(30):
        model, chance = load_text(random_model(seed, seed % 2), "m.rpoo"), random.Random(seed)
        sketcher = Sketcher(automaton_for_verdicts(read_specification(model)))
        now = initial_configuration(model)
        for _ in range(40):
            if chance.random() < 0.6:
                kept_up += bool(now._summaries)
                afresh = Configuration(now.bags)
                assert [*now.roster] == now.objects
                assert selection.slots(now) == selection.slots(afresh)
                assert selection.owners(now) == now.objects
                own, plain = sketcher._of(now), sketcher._of(afresh)
                assert {each: level for each, level in own.levels.items() if level} == {
                    each: level for each, level in plain.levels.items() if level
                }
                assert own.modes == plain.modes
            try:
                now = chance.choice(list(successors(model, now)))[1]
            except (rpoo.ModelError, IndexError):
                now = initial_configuration(model)
    assert kept_up > 200
