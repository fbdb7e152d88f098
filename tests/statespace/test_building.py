import random

import numpy as np
import pytest

from rpoo.statespace.building import lts_from_edges
from tests.formats.plain_aut import reachable


def test_random_edges_give_what_a_plain_search_gives():
    for seed in range(400):
        chance = random.Random(seed)
        states = chance.sample(range(chance.choice([40, 10**15])), chance.randint(1, 40))
        edges = [
            (chance.choice(states), chance.randrange(3), chance.choice(states))
            for _ in range(chance.randrange(200))
        ]
        columns = np.array(edges, np.int64).reshape(-1, 3).T
        lts = lts_from_edges(*columns, "abc", initial=states[0])
        expected = reachable(states[0], [(source, "abc"[label], target) for source, label, target in edges])
        assert (lts.states, list(lts.edges())) == expected, seed


def test_no_edges_give_one_state():
    lts = lts_from_edges([], [], [], [], initial=7)
    assert (lts.states, lts.transitions, lts.deadlocks) == (1, 0, 1)


def test_one_state_may_have_very_many_edges():
    targets = np.arange(400_000) % 200_000
    lts = lts_from_edges(0 * targets, 0 * targets, targets, ["a"])
    assert lts.targets.tolist() == list(range(200_000))
    assert (lts.offsets.dtype, lts.label_ids.dtype, lts.targets.dtype) == (np.int64, np.int32, np.int32)


@pytest.mark.parametrize("columns", [([0], [0], []), ([0], [1], [0]), ([0], [-1], [0]), ([0], [0], [-1])])
def test_edges_that_would_reach_outside_the_arrays_are_refused(columns):
    with pytest.raises(ValueError, match=r"length|no label|negative"):
        lts_from_edges(*columns, ["a"])
