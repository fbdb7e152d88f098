import random

import pytest

from rpoo._support.errors import ModelError
from rpoo.ioco.lazy import recall
from rpoo.language.loader import load_model
from rpoo.semantics.events import successors
from rpoo.semantics.objects import initial_configuration
from tests.random_models import random_model


def listed(found):
    try:
        return [(event.label, event.effect, target) for event, target in found]
    except ModelError as error:
        return str(error)


@pytest.mark.parametrize("few_slots", [0, 1_000], ids=["as in a crowd", "as among a few"])
def test_it_gives_the_events_of_the_semantics_with_fewer_attempts(write, monkeypatch, few_slots):
    monkeypatch.setattr("rpoo.semantics.configuration._FEW_SLOTS", few_slots)
    tried, asked = [], 0
    attempts = recall.Recall._attempts
    monkeypatch.setattr(recall.Recall, "_attempts", lambda *given: tried.append(given) or attempts(*given))
    for seed in range(40):
        monkeypatch.setattr(recall, "_KEPT_WEIGHT", 500 if seed % 4 == 0 else 200_000)
        model, chance = load_model(write("m.rpoo", random_model(seed, seed % 2))), random.Random(seed)
        remembered, now = recall.Recall(model), initial_configuration(model)
        remembered.is_keeping = True
        for _ in range(50):
            expected = listed(successors(model, now))
            assert listed(remembered.successors(now)) == expected, seed
            asked += len(now.objects)
            goes_on = expected and isinstance(expected, list) and chance.random() < 0.9
            now = chance.choice(expected)[2] if goes_on else initial_configuration(model)
    assert len(tried) < asked / 2
