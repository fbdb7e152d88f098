import random

import pytest

from rpoo import Simulation
from rpoo._support.errors import InputError
from rpoo.language.loader import load_model
from rpoo.simulator.replay import play, walk
from rpoo.simulator.scenario import load_scenario
from rpoo.simulator.stepping import Run

DEALER = """
class Dealer {
  place deck = 1  place hand: int
  transition deal { take deck  choose n in 1..6  put hand(n) }
}
system { dealer = Dealer() }
"""
FIVE = "dealer:deal\n// result: + token dealer.hand: 5\n"
"""Files in this form must always open."""

TANGLED = """
class A {
  place ready = 1  place kept: str = 'a b', 'a  b'  place extra  place side: int
  transition toss  { take ready  choose n in 1..3  put side(n) }
  transition lift  { take side(_)  put ready }
  transition plain { do self.go() }
  transition more  { do self.go()  put extra }
  transition drop  { take kept(_) }
}
system { a = A() }
"""


def played(write, model, scenario):
    run = Run(load_model(write("m.rpoo", model)))
    play(run, load_scenario(write("s.scenario", scenario)).lines)
    return run


def hands(run):
    return [list(each.tokens(each.objects[0], "hand")) for each in run.configurations]


def test_a_result_that_was_picked_is_saved(write, tmp_path):
    simulation = Simulation(load_model(write("m.rpoo", DEALER)))
    simulation.fire(4)
    simulation.save(tmp_path / "five.scenario")
    assert (tmp_path / "five.scenario").read_text() == FIVE
    assert simulation.scenario() == ["dealer:deal"]


@pytest.mark.parametrize("values", ["1..6", "0..6", "5..5"])
@pytest.mark.parametrize(
    "text", [FIVE, "\ufeffdealer:deal\r\n\r\n  //result:  +  token   dealer.hand: 5 \r\n// Five."]
)
def test_it_outlasts_an_edit(write, values, text):
    assert hands(played(write, DEALER.replace("1..6", values), text)) == [[5]]


def test_a_result_that_is_gone_is_refused(write):
    with pytest.raises(InputError, match=r"(?s)s.scenario:1.*was chosen: \+ token dealer.hand: 5"):
        played(write, DEALER.replace("1..6", "1..4"), FIVE)


def test_without_one_all_are_kept(write):
    assert len(hands(played(write, DEALER, "dealer:deal\n// result: a good hand"))) == 6


def test_every_run_comes_back_to_its_configurations(write):
    seen = set()
    for seed in range(12):
        run = played(write, TANGLED, "a:toss\na:a.go()")
        walk(run, 4, random.Random(seed))
        assert played(write, TANGLED, "\n".join(run.lines)).configurations == run.configurations
        seen |= {trait[0] for step in run.steps for trait in step.result}
    assert seen == set("+-=n")
