"""The inputs that a state offers, by their kinds. Where they may be many, one is drawn and none is listed."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, cast

from rpoo._support.errors import ModelError
from rpoo.execution.online.drawing import Drawn, Pick, draw
from rpoo.execution.online.requests import Request
from rpoo.execution.online.sketches import configurations_in
from rpoo.execution.online.values import Values, fits
from rpoo.execution.online.weights import Weights
from rpoo.execution.results import Exchange
from rpoo.ioco.lazy.automaton import AfterSet, LazyAutomaton
from rpoo.ioco.lazy.directed import DirectedView
from rpoo.language.domains import Domain
from rpoo.language.model import Send, Transition
from rpoo.language.values import Ref, Value
from rpoo.messages.message import Label, Message
from rpoo.semantics.configuration import Configuration
from rpoo.suites.aiming.aims import Aims

_MOST_EDGES = 300
"""A model with no samples is *small*, until the states that were met have more edges than this."""
_DRAWS = 3


class Input(NamedTuple):
    label: Label
    kind: str
    """The environment's transition, as `Class.transition`; of a listed input, its message's name."""
    sender: str
    picks: Mapping[str, Value] = {}
    """The values of the transition's choices."""
    response: Hashable = None
    """The transitions that it fires, and the names of the outputs that may come next."""


class Kept(NamedTuple):
    """The values for a draw that is to be like an earlier one."""

    picks: Mapping[str, Value]
    but: str = ""


class _Start(NamedTuple):
    starter: Ref
    transition: Transition
    request: Request | None


_Offer = _Start | list[Label]
"""A transition to draw from, or inputs that are listed."""


class Menu(NamedTuple):
    """One state's."""

    after_set: AfterSet
    senders: Mapping[str, Mapping[str, _Offer]]
    """For each kind, what each sender offers."""
    weights: Mapping[str, float]
    refused: set[str]
    """The kinds that the state was found to refuse, whatever their values."""


class Offers:
    def __init__(self, automaton: LazyAutomaton, chance: random.Random, weights: Mapping[str, float]) -> None:
        self._automaton, self._chance = automaton, chance
        self._model = model = automaton.specification.model
        self.values = Values(model.literals if model else (), chance)
        self.aims = Aims(model, chance) if model else None
        self._weights = Weights(automaton, weights) if weights else None
        self.is_weighted = bool(self._weights)
        self._can_draw = model is not None and not automaton.specification.boundary.is_adjusted
        self._edges = 0
        self._arguments = model.first_arguments if model else {}
        self._starts: dict[tuple[Ref, str], _Start] = {}
        self._rosters: list[Mapping[Ref, int]] = []
        self._of_rosters: tuple[dict[str, dict[str, _Offer]], dict[str, float]] = {}, {}

    def begin(self, trace: Sequence[Exchange]) -> None:
        """The trace of a fresh system, which will grow."""
        self.values.sources.begin(trace)
        if self.aims:
            self.aims.start_afresh()

    @property
    def is_large(self) -> bool:
        """Whether the states that were met have too many edges to list."""
        return self._edges > _MOST_EDGES

    def is_small(self, state: int) -> bool:
        """Whether it is still worth while to take every edge, with those of this state."""
        after_set = self._automaton.after_set(state)
        if self._weights or self._automaton.has_samples or self.is_large:
            return False
        if self._model and self not in after_set.answers:
            after_set.answers[self] = True
            if self._can_draw and not after_set.is_input_due and self._ways(after_set) > _MOST_EDGES:
                self._edges += _MOST_EDGES + 1
            else:
                self._edges += len(after_set.allowed.inputs) + len(after_set.allowed.outputs)
        return not self.is_large

    def menu(self, state: int) -> Menu:
        after_set = self._automaton.after_set(state)
        is_listed = not self._can_draw or after_set.is_input_due
        if is_listed or self.is_small(state):
            return self.listed(after_set)
        if (known := after_set.answers.get((self, _Start))) is None:
            known = after_set.answers[self, _Start] = self._to_draw(after_set)
        return cast(Menu, known)

    def listed(self, after_set: AfterSet) -> Menu:
        if (known := after_set.answers.get((self, Menu))) is None:
            offers: dict[str, dict[str, list[Label]]] = {}
            weights: dict[str, float] = {}
            for label in after_set.allowed.inputs:
                kind, sender = (label.name, label.sender) if isinstance(label, Message) else (str(label), "")
                if weight := self._weight(after_set, label):
                    offers.setdefault(kind, {}).setdefault(sender, []).append(label)
                    weights[kind] = max(weight, weights.get(kind, 0))
            known = after_set.answers[self, Menu] = Menu(after_set, offers, weights, set())
        return cast(Menu, known)

    def input(
        self,
        menu: Menu,
        kind: str,
        sender: str,
        suits: Callable[[Label], bool],
        kept: Kept | None = None,
        wanted: Hashable = None,
    ) -> Input | None:
        """A few draws, of which the first that the state takes and that `suits`."""
        offer = menu.senders.get(kind, {}).get(sender)
        picks: Mapping[str, Value] = {}
        if not offer or self.is_refused(menu, kind, sender):
            return None
        for left in reversed(range(_DRAWS)):
            self.values.begin_input(kind, wanted)
            if isinstance(offer, list):
                label: Label | None = self._chance.choice(offer)
                is_only_way = len(offer) == 1
                if left and menu.after_set.is_input_due and self._automaton.has_samples:
                    label, is_only_way = self._due_input(menu.after_set, kind, sender), False
            else:
                pick = partial(self._pick_like, kept) if kept else self.values.pick
                label, picks, _, is_only_way = self._draw(menu.after_set, offer, pick)
            is_last = not left or (is_only_way and len(menu.after_set.members) == 1)
            most = menu.weights[kind]
            if is_last and self._weights and not isinstance(offer, list):
                # A heavy taker that cannot fire yet must not starve the inputs that lead to it.
                most = self._weights.most(kind, cap=len(menu.senders))
            is_taken = label is not None and self.takes(menu, label, most)
            if is_taken and label is not None and suits(label):
                self.values.learn(response := self.response(menu, label))
                return Input(label, kind, sender, picks, response)
            self.values.learn(None)
            if not is_taken and isinstance(offer, _Start) and offer.request:
                offer.request.was_refused |= bool(picks)
                if is_only_way and not self._weights and len(menu.senders[kind]) == 1:
                    menu.refused.add(kind)
            if is_last:
                break
            kept = kept if kept and kept.but else None
        return None

    def response(self, menu: Menu, label: Label) -> Hashable:
        automaton, after_set = self._automaton, menu.after_set
        if (known := after_set.answers.get((Input, label))) is None:
            steps = (step for node, _ in after_set.members for step in automaton.steps_on(node, label, True))
            fired = frozenset().union(*(step.fired for step in steps))
            outputs = automaton.allowed(cast(int, automaton.after_input(after_set.state, label))).outputs
            names = frozenset(each.name if isinstance(each, Message) else each for each in outputs)
            known = after_set.answers[Input, label] = fired, names
        return cast(Hashable, known)

    def aimed(self, menu: Menu, kind: str, sender: str) -> list[Message]:
        """Inputs that lead to the boundary of a comparison, of which the first is of this kind."""
        offer = menu.senders[kind][sender]
        if not self.aims or isinstance(offer, list) or self.is_refused(menu, kind, sender):
            return []
        return self.aims.aimed(self._any_configuration(menu.after_set), offer.starter, offer.transition)

    def takes(self, menu: Menu, label: Label, most: float = 0) -> bool:
        """With weights, only with the chance that its weight has of the `most` for its kind."""
        after_set = menu.after_set
        if self._automaton.after_input(after_set.state, label) is None:
            return False
        return not self._weights or self._weight(after_set, label) > most * self._chance.random()

    def is_refused(self, menu: Menu, kind: str, sender: str) -> bool:
        """Whatever its values. To ask costs time, so it does only of a request that was once refused."""
        after_set, offer = menu.after_set, menu.senders.get(kind, {}).get(sender)
        if not (isinstance(offer, _Start) and (request := offer.request) and request.was_refused):
            return False
        if (known := after_set.answers.get(request)) is None:
            states = configurations_in(after_set)
            known = after_set.answers[request] = not any(map(request.may_be_taken, states))
            if known and len(menu.senders[kind]) == 1:
                menu.refused.add(kind)
        return cast(bool, known)

    def _weight(self, after_set: AfterSet, label: Label) -> float:
        """An event that has begun must go on."""
        return self._weights.of(after_set, label) if self._weights and not after_set.is_input_due else 1

    def _to_draw(self, after_set: AfterSet) -> Menu:
        assert self._model
        classes = self._model.classes
        rosters = [roster for roster, _ in groupby(each.roster for each in configurations_in(after_set))]
        if not rosters:
            return Menu(after_set, {}, {}, set())
        if rosters != self._rosters:
            offers: dict[str, dict[str, _Offer]] = {}
            for starter in {
                ref: None for each in rosters for ref in each if classes[ref.class_name].environment
            }:
                for each in classes[starter.class_name].transitions:
                    if any(isinstance(action, Send) for action in each.actions):
                        kind = f"{starter.class_name}.{each.name}"
                        offers.setdefault(kind, {})[starter.name] = self._start(starter, each)
            weights = {kind: self._weights.most(kind) if self._weights else 1 for kind in offers}
            offers = {kind: senders for kind, senders in offers.items() if weights[kind]}
            self._of_rosters = offers, weights
        self._rosters = rosters
        return Menu(after_set, *self._of_rosters, set())

    def _start(self, starter: Ref, transition: Transition) -> _Start:
        assert self._model
        if (key := (starter, transition.name)) not in self._starts:
            request = Request.of(self._model, starter, self._arguments.get(starter), transition)
            self._starts[key] = _Start(starter, transition, request)
        return self._starts[key]

    def _ways(self, after_set: AfterSet) -> int:
        starts = (each for senders in self._to_draw(after_set).senders.values() for each in senders.values())
        return sum(self._draw(after_set, cast(_Start, each), self.values.fresh).ways for each in starts)

    def _draw(self, after_set: AfterSet, start: _Start, pick: Pick) -> Drawn:
        assert self._model
        starter, transition, request = start
        source = None if request else self._any_configuration(after_set)
        try:
            if source:
                return draw(self._model, source, starter, transition, pick, self._chance)
            return cast(Request, request).draw(pick)
        except ModelError as error:
            source = source or self._any_configuration(after_set)
            error.trace = self._automaton.view.events_before(self._automaton.view.node(source))
            raise

    def _due_input(self, after_set: AfterSet, name: str, sender: str) -> Message | None:
        """An answer to the system's call, or an event's later input. Only its samples were listed."""
        if not isinstance(view := self._automaton.view, DirectedView):
            return None

        def guess(samples: Sequence[Value], domain: Domain) -> list[Value]:
            value = self.values.fresh(name, samples, domain)
            return [] if value is None else [value]

        node, _ = self._chance.choice(after_set.members)
        inputs = [each for each in view.due_inputs(node, guess) if (each.name, each.sender) == (name, sender)]
        return self._chance.choice(inputs) if inputs else None

    def _any_configuration(self, after_set: AfterSet) -> Configuration:
        sources = configurations_in(after_set)
        return sources[0] if len(sources) == 1 else self._chance.choice(sources)

    def _pick_like(
        self, kept: Kept, name: str, options: Sequence[Value], domain: Domain | None
    ) -> Value | None:
        if name == kept.but:
            return self.values.fresh(name, options, domain)
        if name in kept.picks and fits(kept.picks[name], options, domain):
            return kept.picks[name]
        return self.values.pick(name, options, domain)
