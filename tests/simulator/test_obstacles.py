import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from rpoo._support.errors import ModelError
from rpoo.language.loader import load_model
from rpoo.semantics.events import successors
from rpoo.semantics.objects import initial_configuration
from rpoo.simulator.obstacles import Obstacles
from tests.paths import FAULTS, MODELS
from tests.random_models import random_model
from tests.simulator.test_reasons import COIN, TWO_TEAS, refusal

NEEDS = """
class A(b: B) {
  place n: int = 1, 2
  place m: int = 2
  place none
  transition guards   { take n(x)  when x > 1  when x > 2 }
  transition options  { take n(x)  when x > 1  choose y in [z for z in 1..2 if z > x]  when y > 0 }
  transition reads    { read n(x)  take m(x)  read none }
  transition messages { do b?one(x) & b?two(x) & b?three() }
  transition absent   { take n(x)  let y = x + 1  empty n(y)  empty m(x) }
  transition filtered { choose x in 1..3  when x > 0  when x != 2  do b.got(x) }
}
class B(a: A) { place never  transition send { take never  do a.one(1) & a.two(1) & a.three() }
                transition hear { do a?got(_) } }
system { a = A(b)  b = B(a)  pending b:a.one(1)  pending b:a.one(2)  pending b:a.two(2) }
"""
CALLS = """
class Front(back: Back) {
  place none
  transition relay { do _?begin() & back!relayed() }
  transition poor  { take none  do back!paid() }
  transition wrong { do back!exact(2) }
  transition both  { take none  do back!either() & back.either() }
  transition bold  { do back!guarded(0) }
}
class Back {
  transition relayed { do _?relayed() }
  transition paid    { do _?paid() }
  transition exact   { do _?exact(1) }
  transition either  { do _?either() }
  transition guarded { do _?guarded(x)  when x > 0 }
  transition orphan  { do _?orphan() }
}
class Boss(front: Front) { place will  transition begin { take will  do front!begin() } }
class Gone(back: Back) { transition call { do back!orphan() } }
system { front = Front(back)  back = Back()  boss = Boss(front) }
"""


def why_not(path, actor, name, before=()):
    model = load_model(path)
    now = initial_configuration(model)
    for label in before:
        now = next(target for event, target in successors(model, now) if str(event.label) == label)
    ref = next(each for each in now.objects if each.name == actor)
    return Obstacles(model, now, ref).why_not(model.transitions[f"{ref.class_name}.{name}"])


def test_the_place_that_stops_the_best_choice_of_tokens():
    path = FAULTS / "wrong-reason.rpoo"
    assert why_not(path, "shop", "ship") == "finds no token in place `boxes`"
    assert "finds no token in place `boxes`" in refusal(path, [], "shop:ship")


@pytest.mark.parametrize(
    ("name", "label", "reason"),
    [
        ("guards", "a:guards", "x > 2`"),
        ("options", "a:options", "nothing to choose `y`"),
        ("reads", "a:reads", "no token in place `none`"),
        ("messages", "a:b?one(2) & a:b?two(2)", "no message `three`"),
        ("absent", "a:absent", "a token in place `m`"),
    ],
)
def test_the_studio_and_the_simulator_report_the_furthest_way(write, name, label, reason):
    path = write("m.rpoo", NEEDS)
    assert reason in why_not(path, "a", name)
    assert reason in refusal(path, [], label).splitlines()[0]


def test_only_a_guard_that_rules_values_out_is_pointed_at(write):
    text = refusal(write("m.rpoo", NEEDS), [], "a:b.got(2)")
    assert "x != 2" in text and "x > 0" not in text


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (
            "paid",
            "waits for the call `paid`, but transition `poor` of `front` finds no token in place `none`",
        ),
        (
            "relayed",
            "waits for the call `relayed`, but transition `relay` of `front` waits for the call `begin`, "
            "but transition `begin` of `boss` finds no token in place `will`",
        ),
        ("exact", "transition `wrong` of `front` makes a call whose values or sender do not fit"),
        ("either", "finds no message `either` pending that fits, and waits for the call `either`, but"),
        ("guarded", "is stopped by its guard"),
        ("orphan", "waits for the call `orphan`, but no other object could make it"),
    ],
)
def test_why_a_call_does_not_come(write, name, reason):
    assert reason in why_not(write("m.rpoo", CALLS), "back", name)


def test_a_caller_and_its_callee_name_the_same_guard():
    empty = [*TWO_TEAS, COIN]
    assert why_not(MODELS / "vending.rpoo", "machine", "serve", empty).startswith("is stopped by its guard")
    assert why_not(MODELS / "vending.rpoo", "user", "press", empty).startswith(
        "needs transition `serve` of `machine` in the same event, which is stopped by its guard"
    )


def test_the_simulator_explains_a_missing_call(write):
    text = refusal(write("m.rpoo", CALLS), [], "front:back!relayed()")
    assert "`relay` of `front` waits for the call `begin`, but transition `begin` of `boss` finds no" in text
    text = refusal(MODELS / "vending.rpoo", [*TWO_TEAS, COIN], "machine:user.serve(tea)")
    assert "`serve` of `machine` is stopped by its guard" in text


def has_tokens(model, now, ref, transition, arcs):
    """Whether it could fire if it needed nothing but its first few tokens."""
    bare = replace(transition, takes=transition.takes[:arcs], empties=(), conditions=(), actions=(), puts=())
    classes = {
        name: replace(each, transitions=(bare,) * (name == ref.class_name))
        for name, each in model.classes.items()
    }
    return any(
        event.transitions[0][0] is ref for event, _ in successors(replace(model, classes=classes), now)
    )


@pytest.mark.slow
def test_on_random_models_the_place_is_the_first_that_no_choice_of_tokens_gets_past(write):
    kinds = Counter()
    for seed in range(30):
        model, chance = load_model(write("m.rpoo", random_model(seed, seed % 2))), random.Random(seed)
        now = initial_configuration(model)
        for _ in range(5):
            try:
                moves = list(successors(model, now))
            except ModelError:
                break
            firing = {(ref, each.name) for event, _ in moves for ref, each in event.transitions}
            for ref in now.objects:
                obstacles = Obstacles(model, now, ref)
                for each in model.classes[ref.class_name].transitions:
                    reason = obstacles.why_not(each)
                    assert reason.startswith("fires") == ((ref, each.name) in firing)
                    lacking = [
                        arc.place
                        for n, arc in enumerate(each.takes, 1)
                        if not has_tokens(model, now, ref, each, n)
                    ]
                    assert re.findall(r"^finds no token[^`]*`(\w+)`", reason) == lacking[:1], (seed, reason)
                    kinds.update(re.findall("^fires|no token|waits for|^needs|guard", reason))
            if not moves:
                break
            now = chance.choice(moves)[1]
    assert min(kinds[word] for word in ("fires", "no token", "waits for", "needs", "guard")) >= 5, kinds
