"""The automaton of an on-line test fires only the input that is sent, and agrees with one that lists all."""

import random
from contextlib import suppress

import pytest

from rpoo._support.errors import LimitError, ModelError
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.messages.json_lines import from_json, to_json
from rpoo.messages.parser import label_of
from rpoo.specification.specification import read_specification
from tests.random_models import random_model

SHOP = """
enum Drink { tea, milk }
class Shop {
  transition serve { do c?order(_, _, _, _) & c.served() }
}
environment class Client(shop: Shop) {
  transition order {
    choose a in [x * x for x in 0..99]
    choose b in [(tea, "a"), (tea, "b"), (milk, "a")]
    choose c in [true, false]
    choose d in 0..a
    do shop!order(a, b, {hot: c}, [d])
  }
  transition hear { do shop?* }
}
system { shop = Shop()  client = Client(shop) }
"""
ORDER = label_of("client:shop.order(81,(tea,'b'),{hot:false},[7])")


def live(specification):
    return automaton_for_verdicts(specification, is_live=True, exact_names=False, max_states=30)


@pytest.mark.parametrize("message", [ORDER, from_json(to_json(ORDER))])
def test_listed_choices_are_read_off_the_message(write, message):
    automaton = live(read_specification(write("m.rpoo", SHOP)))
    assert list(automaton.edges_for(0, message, True)) == [ORDER]
    assert len(automaton.view.nodes) == 2


@pytest.mark.parametrize(
    ("right", "wrong"), [("81", "80"), ("tea", "milk"), ("[7]", "[82]"), ("[7]", "['7']")]
)
def test_a_value_that_is_not_listed_has_no_edge(write, right, wrong):
    automaton = live(read_specification(write("m.rpoo", SHOP)))
    assert not automaton.edges_for(0, label_of(str(ORDER).replace(right, wrong)), True)


def test_too_many_combinations_are_listed_by_samples(write):
    automaton = live(read_specification(write("m.rpoo", SHOP.replace("0..99", "0..19"))))
    assert not automaton.has_samples
    assert ORDER not in automaton.allowed(0).inputs
    assert automaton.has_samples
    assert ORDER in automaton.edges_for(0, ORDER, True)


def test_a_receiver_may_come_from_a_token(write):
    text = SHOP.replace(
        "  transition order {", "  place known: Shop = shop  transition order { read known(s)"
    )
    automaton = live(read_specification(write("m.rpoo", text.replace("shop!", "s!"))))
    assert list(automaton.edges_for(0, ORDER, True)) == [ORDER]
    assert len(automaton.view.nodes) == 2


def test_a_step_names_the_transitions_that_fired(write):
    text = SHOP.replace(
        "transition hear { do shop?* }", "place heard  transition hear { do shop?*  put heard }"
    )
    automaton = live(read_specification(write("m.rpoo", text)))
    [(start, _)] = automaton.after_set(0).members
    [order] = automaton.steps_on(start, ORDER, True)
    [answer] = automaton.steps_on(order.target, label_of("shop:client.served()"), False)
    [reading] = automaton.view.steps(answer.target)
    assert order.fired == {"Client.order", "Shop.serve"}
    assert (answer.fired, reading.fired) == (set(), {"Client.hear"})


@pytest.mark.parametrize(
    ("hearing", "is_discarded"),
    [
        ("do shop?*", True),
        ("do _?served()", True),
        ("do self?served()", False),
        ("when false  do shop?*", False),
        ("do shop?* } transition too { do _?served()", False),
    ],
)
def test_an_output_that_is_only_discarded_needs_no_event(write, hearing, is_discarded):
    automaton = live(read_specification(write("m.rpoo", SHOP.replace("do shop?*", hearing))))
    [(start, _)] = automaton.after_set(0).members
    [order] = automaton.steps_on(start, ORDER, True)
    assert ("Client.hear" in order.fired) == (not order.target.key.target.pending) == is_discarded


@pytest.mark.slow
def test_random_models_allow_the_same_as_when_all_is_listed(write):
    compared = 0
    for seed in range(60):
        chance = random.Random(seed)
        specification = read_specification(write("m.rpoo", random_model(seed)))
        ours, listing = live(specification), LazyAutomaton(specification, exact_names=False, max_states=30)
        here = there = 0
        with suppress(LimitError, ModelError):
            for _ in range(12):
                inputs, outputs, _ = listing.allowed(there)
                assert ours.allowed(here).outputs.keys() == outputs.keys()
                assert len(ours.after_set(here).members) == len(listing.after_set(there).members)
                for label in inputs:
                    assert ours.after_input(here, label) == ours.edges_for(here, label, True)[label]
                    assert ours.is_partly_refused(here, label) == listing.is_partly_refused(there, label)
                    compared += 1
                assert ours.allowed(here).inputs.keys() == inputs.keys()
                label = chance.choice([*inputs, *outputs])
                here = ours.edges_for(here, label, label in inputs)[label]
                there = listing.allowed(there).target(label)
    assert compared > 150
