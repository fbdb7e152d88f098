"""Persistent sets, held to their definition on random models."""

import random
from collections import Counter
from itertools import islice

import pytest

from rpoo._support.errors import InputError, ModelError
from rpoo.graphs.search import reachable
from rpoo.language.loader import load_model, load_text
from rpoo.semantics.events import successors
from rpoo.semantics.independence.stubborn import Independence
from rpoo.semantics.objects import initial_configuration
from tests.paths import MODELS
from tests.random_models import random_agents, random_connections, random_dialogue, random_model

KINDS = {
    "plain": random_model,
    "protocols": lambda seed: random_model(seed, protocols=True),
    "dialogue": random_dialogue,
    "connections": random_connections,
    "agents": random_agents,
}


def events_of(model, state):
    return [event for event, _ in successors(model, state)]


def identity(event):
    """The same in every configuration in which the event does the same."""
    tokens = {(slot, item, n) for slot, items in event.effect.added.items() for item, n in items.items()}
    fired = tuple((actor, transition.name) for actor, transition in event.transitions)
    return event.label, fired, frozenset(event.used), frozenset(t for t in tokens if t[0].kind == "place")


def require_persistent(model, state, members):
    """After any run of other events, each member is still possible, and commutes with the next."""
    chosen = set(map(identity, members))

    def steps(at):
        return {identity(event): target for event, target in successors(model, at)}

    def others(at):
        here = steps(at)
        assert chosen <= here.keys()
        for other, target in here.items():
            if other not in chosen:
                later = steps(target)
                for member in chosen:
                    assert later[member] == steps(here[member])[other], (str(member[0]), str(other[0]))
                yield target

    for _ in islice(reachable([state], others), 12):
        pass


def checked_states(text, seed):
    """Along a random run: whether each state had a persistent set of only some of its events."""
    model, chance = load_text(text, "random.rpoo"), random.Random(seed)
    independence, state = Independence(model, exact_names=True), initial_configuration(model)
    for _ in range(12):
        if not (events := events_of(model, state)):
            return
        sets = independence.persistent_sets(state, events, lambda event: False)
        if smaller := [each for each in sets if len(each) < len(events)]:
            require_persistent(model, state, chance.choice(smaller))
        if len(events) > 1:
            yield bool(smaller)
        state = state.after(chance.choice(events).effect)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_no_run_of_other_events_disturbs_a_persistent_set(kind, seeds=range(25)):
    reduced = Counter()
    for seed in seeds:
        try:
            reduced.update(checked_states(KINDS[kind](seed), seed))
        except (InputError, ModelError):
            continue
        except (AssertionError, KeyError) as error:
            raise AssertionError(f"seed {seed}\n{KINDS[kind](seed)}") from error
    assert reduced[True] >= reduced.total() / 4 > 5


def first_sets(text, **options):
    model = load_text(text, "model.rpoo")
    state = initial_configuration(model)
    sets = Independence(model, **options).persistent_sets(state, events_of(model, state), lambda event: False)
    return [sorted(str(event.label) for event in each) for each in sets]


def makers(use):
    return f"""
        class Maker {{ place go = 1  transition make {{ take go  do w = new Worker() }} }}
        class Worker {{ place name: str = {use} }}
        system {{ a = Maker()  b = Maker() }}"""


def test_two_creations_are_independent_up_to_names():
    assert first_sets(makers("'x'")) == [["a:new Worker#1()"], ["b:new Worker#1()"]]
    assert first_sets(makers("'x'"), exact_names=True) == [["a:new Worker#1()", "b:new Worker#1()"]]


@pytest.mark.parametrize("use", ["str(self)", "if sort([self]) == [] then 'a' else 'b'"])
def test_creations_are_not_where_the_model_tells_names(use):
    assert first_sets(makers(use)) == []


@pytest.mark.parametrize(
    ("other", "is_independent"),
    [
        ("take p(2)", True),
        ("read p(1)", False),
        ("take p(x)  when x > 1", True),
        ("take p(x)  when x > 0", False),
        ("take p(2)  empty q", False),
        ("take p(2)  empty q(2)", True),
        ("take p(2)  do end", False),
    ],
)
def test_transitions_of_one_object_are_independent_if_their_tokens_are(other, is_independent):
    sets = first_sets(f"""
        class C {{
          place p: int = 1, 2  place q: int
          transition first {{ take p(1)  put q(1) }}
          transition other {{ {other} }}
        }}
        system {{ c = C() }}""")
    assert (["c:first"] in sets) == is_independent


@pytest.mark.parametrize(("option", "is_independent"), [("", True), ("ordered", False)])
def test_two_sends_are_independent_unless_the_receiver_keeps_their_order(option, is_independent):
    sets = first_sets(f"""
        class A(b: B) {{ place p: int = 1, 2  transition send {{ take p(x)  do b.m(x) }} }}
        class B {option} {{ transition hear {{ do _?m(_) }} }}
        system {{ a = A(b)  b = B() }}""")
    assert (["a:b.m(1)"] in sets) == is_independent


def test_agents_that_share_offices_need_only_one_order():
    model = load_model(MODELS / "errands.rpoo", constants={"AGENTS": "8"})
    independence = Independence(model)

    def targets(state):
        events = independence.persistent(state, events_of(model, state), lambda event: False)
        return [state.after(event.effect) for event in events]

    events_per_agent = 2 + 3 * 3 + 2
    states = islice(reachable([initial_configuration(model)], targets), 1000)
    assert len(list(states)) == 8 * events_per_agent + 1
