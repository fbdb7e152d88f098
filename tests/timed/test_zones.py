"""Holds a zone to the plain set of whole times that it stands for."""

import random
from itertools import permutations, product

import pytest

from rpoo._support.grouping import grouped
from rpoo.execution.monitor.federations import Union, merged
from rpoo.execution.monitor.zones import Zone

LAST = 7
MARKS = "abc"


def points_of(zone, marks):
    """By fixing each moment in turn, with nothing but the zone's own bounds."""
    found = set()
    for now, *times in product(*(range(zone.span(m)[0], zone.span(m)[1] + 1) for m in (None, *marks))):
        fixed = zone.not_before(now)
        fixed = fixed and fixed.not_after(now)
        for mark, time in zip(marks, times, strict=True):
            fixed = fixed and fixed.aged_at_least(mark, now - time)
            fixed = fixed and fixed.aged_at_most(mark, now - time)
        if fixed:
            found.add((now, frozenset(zip(marks, times, strict=True))))
    return found


def step(zone, points, rng):
    mark, time = rng.choice(MARKS), rng.randrange(LAST + 1)
    latest, age = max(time, zone.span()[1]), time // 2

    def others(marks):
        return frozenset(each for each in marks if each[0] != mark)

    def where(holds):
        return {(now, marks) for now, marks in points if holds(now, dict(marks).get(mark))}

    steps = [
        lambda: (zone.later(latest), {(t, marks) for now, marks in points for t in range(now, latest + 1)}),
        lambda: (zone.marked(mark), {(now, others(marks) | {(mark, now)}) for now, marks in points}),
    ] * 2 + [
        lambda: (zone.without(mark), {(now, others(marks)) for now, marks in points}),
        lambda: (zone.not_before(time), where(lambda now, _: now >= time)),
        lambda: (zone.not_after(time), where(lambda now, _: now <= time)),
    ]
    if mark in zone:
        steps += [
            lambda: (zone.not_before(time, mark), where(lambda _, at: at >= time)),
            lambda: (zone.aged_at_least(mark, age), where(lambda now, at: now - at >= age)),
            lambda: (zone.aged_at_most(mark, age), where(lambda now, at: now - at <= age)),
            lambda: (
                zone.moved(mark, mark, 0, age).aged_at_least(mark, 0),
                {
                    (now, others(marks) | {(mark, at)})
                    for now, marks in points
                    for at in range(dict(marks)[mark], min(dict(marks)[mark] + age, now) + 1)
                },
            ),
        ]
    moving = {each for each in MARKS if each in zone and zone.span(each)[0] >= time}
    if zone.span()[1] < LAST:
        shifted = {(now + 1, frozenset((m, at + (m in moving)) for m, at in marks)) for now, marks in points}
        steps.append(lambda: (zone.shifted(1, time), shifted))
    if mark in zone and zone.span()[1] < LAST:
        drifted = {
            (now + by, others(marks) | {(mark, dict(marks)[mark] + by)})
            for now, marks in points
            for by in range(LAST - now + 1)
        }
        assert drifted <= points_of(zone.drifted([mark]).not_after(LAST), [m for m in MARKS if m in zone])
    if "a" in zone and "b" in zone:
        in_order = {(now, marks) for now, marks in points if dict(marks)["a"] <= dict(marks)["b"]}
        steps.append(lambda: (zone.in_order("a", "b"), in_order))
    return rng.choice(steps)()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_zone_is_its_points(seed):
    rng, met = random.Random(seed), []
    for _ in range(25):
        zone, points = Zone.between(0, 1), {(now, frozenset()) for now in (0, 1)}
        for _ in range(14):
            after, left = step(zone, points, rng)
            assert bool(after) == bool(left)
            if after:
                zone, points = after, left
                assert points_of(zone, [mark for mark in MARKS if mark in zone]) == points
                met.append((zone, points))
    for (one, its), (other, others) in product(met[::3], repeat=2):
        assert one.includes(other) == (its >= others)
    for marks, alike in grouped((tuple(sorted(zone.marks)), (zone, its)) for zone, its in met).items():
        for at in range(0, len(alike), 5):
            zones, points = zip(*alike[at : at + 5], strict=True)
            fewer = {number: points_of(zone, marks) for zone, number in merged(zones, bool).items()}
            assert set().union(*fewer.values()) == set().union(*points)
            assert all(points[number] <= its for number, its in fewer.items())
            assert not any(one <= other for one, other in permutations(fewer.values(), 2))
    union = Union(met[0][0])
    for at, (zone, points) in enumerate(met[1:], 1):
        assert union.add(zone) == (not any(earlier >= points for _, earlier in met[:at]))


def test_the_orders_of_three_marks_merge_into_one_zone():
    whole = Zone.between(LAST, LAST)
    for mark in MARKS:
        whole = whole.of_any_age(mark, LAST)
    orders = [whole.in_order(a, b).in_order(b, c) for a, b, c in permutations(MARKS)]
    for zones in permutations(orders):
        [one] = merged(zones, bool)
        assert one.includes(whole) and whole.includes(one)
    assert len(merged(orders[1:], bool)) > 1


def random_round(rng):
    """Steps that wait, test the ages of `a` and `b`, and restart them."""
    bounds = [(rng.choice("ab"), least := rng.randrange(4), least + rng.randrange(3)) for _ in range(2)]

    def taken(zone):
        for mark, least, most in bounds:
            zone = zone and zone.later(40).aged_at_least(mark, least)
            zone = zone and zone.aged_at_most(mark, most)
            zone = zone and zone.marked(mark)
        return zone

    return taken


def test_a_squared_relation_does_what_its_steps_do_four_times():
    rng, outcomes = random.Random(0), set()
    anywhere = Zone.between(0, 40).marked("a").moved("a", "a", -80, 0).marked("b").moved("b", "b", -80, 0)
    for _ in range(200):
        taken, zone = random_round(rng), Zone.between(0, rng.randrange(3))
        for mark in rng.sample(MARKS, 3):
            zone = zone.marked(mark).later(zone.span()[1] + rng.randrange(2))
        relation = taken(anywhere.remembered())
        for _ in range(2):
            relation = relation and relation.then(relation)
        leapt, followed = relation and zone.then(relation), taken(taken(taken(taken(zone))))
        assert bool(leapt) == bool(followed)
        assert not leapt or (leapt.includes(followed) and followed.includes(leapt))
        outcomes.add(bool(leapt))
    assert outcomes == {False, True}


def test_a_relation_may_drop_a_mark_and_make_another():
    def taken(zone):
        return zone.later(20).aged_at_least("a", 3).aged_at_most("a", 4).without("a").marked("b").later(20)

    zone = Zone.between(0, 2).marked("c").later(3).marked("a")
    leapt = zone.then(taken(Zone.between(0, 20).of_any_age("a", 20).remembered()))
    assert points_of(leapt, "bc") == points_of(taken(zone), "bc") and "a" not in leapt
