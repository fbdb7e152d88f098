"""Seeded comparisons of the reduced search and the deep runs with the whole state space."""

import random
from collections import Counter

import pytest

from rpoo._support.errors import InputError, LimitError
from rpoo._support.limits import Limits
from rpoo.language.loader import load_model
from rpoo.language.values import show
from rpoo.semantics.objects import initial_configuration
from rpoo.semantics.ticks import ticked_successors
from rpoo.specification.specification import read_specification
from rpoo.verification.early.conditions import Moment
from rpoo.verification.early.goals import goals_of
from rpoo.verification.early.proving import Proof
from rpoo.verification.early.shortening import shortened
from rpoo.verification.early.stepping import Stepper
from rpoo.verification.evaluating import StateBuilder
from rpoo.verification.language.properties import read_properties
from rpoo.verification.verifier import verify
from tests.random_models import random_connections, random_dialogue, random_model
from tests.random_timers import random_service, with_timers

ANYWHERE = [
    "s.a > 0 or pending(*) < 2",
    "pending(*) != 3",
    "s.a + s.b > 0",
    "len(links(s)) > 1",
    "live(s) and s.b < 1",
    "not (after(s:*.*) and s.a == 0)",
    "after(*) or s.a > 0",
    "not deadlock or s.a == 0",
    "enabled(s:*.*) -> s.a > 0",
    "EF (s.b == 1 and pending(*) == 0)",
]
WITH_WORKERS = [
    "len(W) < 2",
    "not (s.a == 0 and t.a > 0 and e.a == 0)",
    "not (s.fuel == 0 and t.fuel > 0 and len(W) == 0)",
    "forall w in W: w.a > 0 or w.x == s",
    "forall w in W: pending(w:*.*) == 0",
    "not (live(W#2) and not live(W#1))",
    "len(W) < 2 or head(W).a <= head(tail(W)).a",
    "not EF (1 in e.n and not 1 in t.n)",
]
READINGS = ["s.a", "s.b", "len(links(s))", "pending(*)", "pending(s:*.*)", "pending(*:s.*)", "len(S)"]
WORKER_READINGS = [
    "len(W)",
    "sum([w.a for w in W])",
    "sum([w.b for w in W])",
    "len([w for w in W if 0 in w.n])",
    "len([r for r in s.r if live(r)])",
    "W#2.a",
    "if W == [] then 9 else head(W).a",
]
ERRANDS = [
    "forall w in W: w.a + w.b > 0 or s.b == 0",
    "not (len(W) == 2 and s.a == 0 and pending(ping) == 0)",
    "not (live(W#2) and not live(W#1))",
    "len(W) < 2 or head(W).n != [0] or head(tail(W)).n != [1]",
    "len(s.r) < 2 or len([w for w in s.r if live(w)]) != 1",
]


def random_agents(seed):
    """Several created objects at once, which share a server and may meet each other."""
    rng = random.Random(seed)

    def some(*options):
        return rng.choice(options)

    return f"""class S {{
      place a = 1  place b  place r: object  place jobs: 0..1 = {some("0, 1", "0, 0", "0, 0, 1")}
      transition start {{ take jobs(n)  do w = new W(self, n) {some("", "& -w")} }}
      transition serve {{
        {some("", "take a put a", "take a put b", "empty b")}  do w?ping() & w.num(0) {some("", "put r(w)")}
      }}
      transition free {{ take b  put a }}
      transition match {{
        take r(v), r(w)  {some("when false", "do v.meet(w)", "do w.meet(head(sort([v, w])))")}
      }}
    }}
    class W(s: S, first: int) {{
      place a = 1  place b  place n: 0..1 = first
      transition ask {{ take a  do s{some(".", ".", "!")}ping()  put b }}
      transition hear {{ take b  do _?num(_) {some("", "& end", "& end")} }}
      transition greet {{ do _?meet(_) & end }}
      transition muse {{ take n(1)  put n(0) }}
    }}
    system {{ s = S() }}"""


def ends_of(specification, texts):
    model, ends = specification.model, {initial_configuration(specification.model)}
    for text in texts:
        steps = (step for source in ends for step in ticked_successors(model, source, specification.ticking))
        ends = {target for event, target in steps if str(event.label) == text}
    return ends


def snapshot(specification, space, rng):
    """An invariant that fails where some readings are as in one state. Few orders of events lead there."""
    readings = rng.sample(
        READINGS + WORKER_READINGS * ("W" in specification.model.classes), rng.randint(2, 3)
    )
    wanted = read_properties(specification.model, [f"[{', '.join(readings)}] == []"])
    builder = StateBuilder(wanted.declarations, ())
    builder.state = Moment(None, space.configuration(rng.randrange(space.lts.states)), None)
    values = builder.metered(builder.value(wanted.chosen["property-1"].left))({})
    return f"[{', '.join(readings)}] != {show(values)}"


def compare(source, formulas, write, tally, limit=300):
    try:
        specification = read_specification(load_model(write("random.rpoo", source)))
        space = specification.run(limits=Limits(limit), threads=1)
    except (InputError, LimitError):
        return
    if space.lts.states < 10:
        return
    rng = random.Random(source)
    formulas = [*formulas, *(snapshot(specification, space, rng) for _ in range(3))]
    full = verify(specification, formulas, reduce=False)
    goals = goals_of(read_properties(specification.model, formulas))
    for goal, check in zip(goals, full.checks, strict=True):
        proof = Proof(stepper := Stepper(specification), goal, Limits())
        while not (finding := proof.step()):
            pass
        assert check.holds == (goal.is_witness == (finding.path is not None)), (goal.name, formulas, source)
        if finding.path is None:
            tally["proved"] += 1
            tally["reduced"] += proof.states < full.states
            continue
        tally["reached"] += 1
        events, end = shortened(stepper, goal, finding.path)
        assert end in ends_of(specification, map(stepper.text, events))
        assert not goal.distance(Moment(stepper, end, events[-1] if events else None))
        assert len(check.scenario.events if check.scenario else ()) <= len(events) <= len(finding.path)


KINDS = {
    "objects": (random_model, WITH_WORKERS, 25),
    "protocols": (lambda seed: random_model(seed, protocols=True), WITH_WORKERS, 25),
    "timers": (with_timers, WITH_WORKERS, 25),
    "agents": (random_agents, ERRANDS, 12),
    "dialogues": (random_dialogue, [], 15),
    "connections": (random_connections, [], 12),
    "services": (random_service, [], 6),
}


def formulas_for(seed, own):
    rng = random.Random(seed)
    return ["deadlock-free", *rng.sample(ANYWHERE, 2), *rng.sample(own, min(len(own), 1))]


@pytest.mark.slow
def test_a_reduced_search_gives_the_full_verdict(write):
    tally = Counter()
    for make, own, seeds in KINDS.values():
        for seed in range(seeds):
            ending = ("true", "s.a == 0", "pending(*) == 0")[seed % 3]
            compare(
                f"{make(seed)}\nproperty proper_end {{ {ending} }}", formulas_for(seed, own), write, tally
            )
    assert tally["reached"] > 30
    assert tally["reduced"] > tally["proved"] / 3 > 10, tally
