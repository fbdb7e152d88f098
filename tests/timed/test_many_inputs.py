"""An on-line test of a timed model draws its inputs, and lists none."""

import pytest

import rpoo
from rpoo.semantics.events import Firing
from tests.execution.expiring import FAULTS, STORE, Desk, Store

NOTING = """
class Desk {
  place notes: int = 0
  place lent: Client
  transition borrow { empty lent(c)  do c?borrow() & c.granted()  put lent(c) after 30min }
  transition renew  { take lent(c)   do c?renew() & c.granted()   put lent(c) after 30min }
  transition expire { take due lent(c)  do c.expired() }
  transition note   { take notes(count)  do c?note(_) & c.noted()  put notes(count + 1) }
}
environment class Client(desk: Desk) connected {
  transition borrow { do desk!borrow() }
  transition renew  { do desk!renew() }
  transition note   { choose n in 0..MOST  do desk!note(n) }
}
system { desk = Desk()  client = Client(desk) }
"""


class Noting(Desk):
    def note(self, _):
        self.answer("noted")


@pytest.mark.slow
def test_a_step_fires_as_often_however_many_inputs_are_possible(monkeypatch):
    def firings(most):
        begun.clear()
        model = rpoo.parse_model(NOTING.replace("MOST", most))
        assert rpoo.run_online(model, rpoo.System(adapter=Noting), seed=1, virtual_time=True, steps=600)
        return len(begun)

    begun, run = [], Firing.run
    monkeypatch.setattr(Firing, "run", lambda firing: begun.append(None) or run(firing))
    few = firings("9")
    assert few > 600
    assert firings("99") < 1.5 * few  # The longest range that an automaton would list in full.
    assert firings("5000") < 1.5 * few


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_experiments_find_the_key_of_a_timer_among_thousands(fault):
    model = rpoo.parse_model(STORE, values={"KEYS": 5000})
    system = rpoo.System(adapter=Store, options={"fault": fault})
    assert rpoo.run_online(model, system, seed=1, virtual_time=True, shrink_seconds=0).verdict == "FAIL"
