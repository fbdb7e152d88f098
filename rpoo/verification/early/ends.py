"""Tells a proper end from a deadlock, with no state space."""

from __future__ import annotations

from rpoo._support.errors import RpooError
from rpoo._support.progress import held_back
from rpoo.language.model import Model
from rpoo.semantics.configuration import Configuration
from rpoo.specification.specification import read_specification
from rpoo.verification.early.conditions import Moment
from rpoo.verification.early.goals import goals_of
from rpoo.verification.early.stepping import Stepper
from rpoo.verification.language.properties import DEADLOCK_FREE, read_properties


def is_proper_end(model: Model, *configurations: Configuration) -> bool:
    """Of configurations that have no event. False also where the model's properties cannot tell."""
    try:
        with held_back():
            goals = goals_of(read_properties(model, [DEADLOCK_FREE]))
            stepper = Stepper(read_specification(model))
        moments = [Moment(stepper, each, None) for each in configurations]
        return any(all(map(goal.distance, moments)) for goal in goals)
    except RpooError:
        return False
