"""One input of an environment's transition, found by firing it in one way, without the system."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rpoo._support.errors import ModelError
from rpoo.language.domains import Domain
from rpoo.language.model import Choose, Let, Model, Scope, Send, Transition, When
from rpoo.language.values import Ref, Value
from rpoo.messages.message import Message
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Firing, fire
from rpoo.semantics.labels import Action
from rpoo.semantics.objects import Draft
from rpoo.semantics.possibilities import Impossible, RandomWay

Pick = Callable[[str, Sequence[Value], Domain | None], "Value | None"]
"""From a choice's variable and options, and its domain if it is open, to a value."""


class Drawn(NamedTuple):
    message: Message | None
    """None if this way gives no input. The system may still not take one."""
    picks: dict[str, Value]
    ways: int
    """About how many ways there are (Knuth, 1975)."""
    is_only_way: bool


def draw(
    model: Model, source: Configuration, starter: Ref, first: Transition, pick: Pick, chance: random.Random
) -> Drawn:
    way = RandomWay(source, chance)
    draft = _Drawing(model, way, pick)
    system = [name for name, cls in model.classes.items() if not cls.environment]
    try:
        fire(draft, [(starter, None)], first, system, _DrawingFiring)
    except Impossible:  # It is also how the event stops, short of its effect.
        pass
    except ModelError:
        if not draft.inputs:  # Else the system may refuse the event first. If not, its state will tell.
            raise
    inputs = draft.inputs
    message = (chance.choice(inputs) if len(inputs) > 1 else inputs[0]).message if inputs else None
    ways = way.ways * draft.ways * (len(inputs) or 1)
    return Drawn(message, draft.picks, ways, ways <= 1 and not draft.is_open)


def options_of(choice: Choose, scope: Scope) -> tuple[Sequence[Value], Domain | None]:
    """As `Pick` takes them."""
    return choice.options(scope), choice.domain(scope) if choice.is_open and choice.domain else None


class _Drawing(Draft):
    def __init__(self, model: Model, way: RandomWay, pick: Pick) -> None:
        super().__init__(model, way)
        self.pick_value = pick
        self.picks: dict[str, Value] = {}
        self.ways, self.is_open = 1, False
        self.inputs: list[Action] = []
        """Any of them may be able to go first."""


class _DrawingFiring(Firing):
    draft: _Drawing

    def put(self) -> None:
        raise Impossible

    def _decide(self, condition: Choose | Let | When) -> None:
        if not isinstance(condition, Choose):
            return super()._decide(condition)
        draft, (options, domain) = self.draft, options_of(condition, self.scope)
        draft.ways *= max(1, len(options))
        draft.is_open |= condition.is_open
        if (value := draft.pick_value(condition.name, options, domain)) is None:
            raise Impossible
        self.scope[condition.name] = draft.picks[condition.name] = value
        return None

    def _send(self, send: Send, scope: Scope) -> Action:
        action = super()._send(send, scope)
        if not self.draft.model.classes[action.other.class_name].environment:
            self.draft.inputs.append(action)
        return action
