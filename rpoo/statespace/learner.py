"""Teaches the kernel: runs the semantics where a decision tree ends, and records what it asked."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Hashable
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, cast

from rpoo._support.errors import ModelError
from rpoo.language.model import Model
from rpoo.language.values import Ref, Value, sort_key
from rpoo.semantics.configuration import Effect, Slot
from rpoo.semantics.events import Event, start_event
from rpoo.semantics.labels import Action, EventLabel
from rpoo.semantics.objects import initial_configuration
from rpoo.semantics.possibilities import Fork, Impossible, Question, Way, each_way
from rpoo.semantics.ticks import Ticking, Urgency, event_of_timers
from rpoo.statespace.encoding import Encoding, PackedState
from rpoo.statespace.kernel import tables as kernel
from rpoo.statespace.kernel.tables import DEAD_END, Packed, Rows
from rpoo.statespace.unpassed_guards import UnpassedGuards

_MAX_WORD = 2**63 - 1
_OF_A_SLOT = {"pick": kernel.PICK, "contents": kernel.CONTENTS, "empty": kernel.EMPTY}
_OF_URGENCY = {Urgency.NONE: 0, Urgency.IDLE: kernel.IS_IDLE, Urgency.URGENT: kernel.IS_URGENT}


class _Asked(NamedTuple):
    """How to come back to a node that asks a question."""

    question: Question
    parent: int
    answer: Any
    """The answer to the parent's question that leads here."""


class Learner:
    """The decision trees of a model's objects."""

    def __init__(self, model: Model, encoding: Encoding, ticking: Ticking) -> None:
        self._model = model
        self._ticking = ticking if model.is_timed else None
        encoding.totals["is_timed"] = model.is_timed
        self._encoding = encoding
        self._has_resets = any(each.resets for cls in model.classes.values() for each in cls.transitions)
        self._asked: dict[int, _Asked] = {}
        self._roots: dict[Ref, list[int]] = {}
        self._timer_roots: dict[Ref, list[tuple[Any, int]]] = {}
        self._slots_met = 0
        self._rules: dict[int, Callable[[Way], Event]] = {}
        self._trees: dict[tuple[int, frozenset[Any]], int] = {}
        self._text_ids: dict[tuple[tuple[Action, ...], Hashable], int] = {}
        self.labels: dict[int, EventLabel] = {}
        self.firings: dict[tuple[Action, ...], set[frozenset[str]]] = {}
        self.errors: list[ModelError] = []
        self.unpassed_guards = UnpassedGuards(model)
        initial = initial_configuration(model)
        for ref in initial.objects:
            encoding.object_id(ref)
        for slot, bag in initial.bags.items():
            encoding.set_initial(slot, bag)
        self._plant_roots()

    def learn(self, misses: Rows, words: Packed, keep_going: Callable[[], None]) -> None:
        """Grow each missing branch, as far as the state that missed it leads.

        `keep_going` may raise. The branch at hand is then still missing, and the trees stay right.
        """
        needed_by = {(node, answer): state for state, node, answer in reversed(misses.tolist())}
        states: dict[int, PackedState] = {}
        try:
            for (node, answer), state in reversed(needed_by.items()):
                if state not in states:
                    states[state] = PackedState(self._encoding, words, state)
                self._grow(node, self._meaning(self._asked[node].question, answer), states[state], keep_going)
        finally:
            self._plant_roots()

    def _meaning(self, question: Question, answer: int) -> Any:
        if question[0] == "pick":
            return self._encoding.items[answer][1]
        return dict(self._encoding.contents(answer)) if question[0] == "contents" else bool(answer)

    def _plant_roots(self) -> None:
        """A tree for each transition of an object, which first asks if that lives; and for its timers."""
        encoding, ticking, planted = self._encoding, self._ticking, len(self._rules)
        for ref in list(islice(encoding.objects, len(self._roots), None)):
            self._roots[ref] = []
            for transition in self._model.classes[ref.class_name].transitions:
                rule: Callable[[Way], Event] = partial(start_event, self._model, ref, first=transition)
                rule = partial(_on_the_tick, ticking, rule) if ticking else rule
                self._roots[ref].append(self._plant(("pick", Slot(ref, "life")), rule))
        if ticking:
            for slot in list(islice(encoding.slots, self._slots_met, None)):
                if slot.kind == "timer":
                    root = self._plant(("contents", slot), partial(event_of_timers, slot, ticking.tick))
                    order = slot.name, sort_key(cast(Value, slot.token))
                    insort(self._timer_roots.setdefault(slot.owner, []), (order, root))
            self._slots_met = len(encoding.slots)
        if len(self._rules) > planted:
            # The order of events must not depend on which created object was met first.
            refs = sorted(
                self._roots, key=lambda ref: (ref.class_name, len(ref.name), ref.name) * ref.created
            )
            roots = []
            for ref in refs:
                roots += [*self._roots[ref], *map(itemgetter(1), self._timer_roots.get(ref, ()))]
            encoding.set_roots(roots)

    def _plant(self, question: Question, rule: Callable[[Way], Event]) -> int:
        root = self._add_question(question, 0, None)
        self._rules[root] = rule
        return root

    def _grow(self, node: int, answer: Any, state: PackedState, keep_going: Callable[[], None]) -> None:
        trail, path = [], []
        stem, stem_answer, branch = node, answer, 0
        while node:
            asked = self._asked[node]
            trail.append(Fork(asked.question, [answer]))
            path.append(node)
            node, answer = asked.parent, asked.answer
        trail.reverse()
        path.reverse()
        forks = list(trail)
        options: dict[int, list[int]] = {}
        for outcome in each_way(self._rules[path[0]], state, trail):
            self.unpassed_guards.note(outcome)
            # `path` has the nodes of the previous way's `forks`, and this way shares the first of them.
            shared = min(len(forks), len(trail))
            while forks[shared - 1] is not trail[shared - 1]:
                shared -= 1
            del path[shared:]
            forks = list(trail)
            for before, fork in zip(trail[shared - 1 :], [*trail[shared:], None], strict=True):
                if not before.answers:
                    break
                answer = before.answers[before.taken]
                child = (
                    self._add_question(fork.question, path[-1], answer)
                    if fork
                    else self._add_end(outcome, path[0])
                )
                if path[-1] == stem:
                    branch = child
                else:
                    self._attach(path[-1], answer, child, options, state)
                path.append(child)
            keep_going()
        for node, children in options.items():
            head = self._encoding.as_list(children)
            self._encoding.tables.nodes["subject"][node] = head
        self._attach(stem, stem_answer, branch, options, state)

    def _attach(
        self, parent: int, answer: Any, child: int, options: dict[int, list[int]], state: PackedState
    ) -> None:
        encoding, question = self._encoding, self._asked[parent].question
        if question[0] == "pick" or question[0] == "contents":
            slot = question[1]
            number = encoding.item_id(slot, answer) if question[0] == "pick" else state.bag_id(slot)
            self._set_child(parent, number, child)
            if question[0] == "pick" and not (node := encoding.tables.nodes[parent])["item"]:
                node["item"], node["yes"] = number, child
        elif question[0] != "either":
            encoding.tables.nodes["yes" if answer else "no"][parent] = child
        elif child != DEAD_END:
            options.setdefault(parent, []).append(child)

    def _set_child(self, node: int, answer: int, child: int) -> None:
        while not kernel.set_child(self._encoding.tables, node, answer, child):
            self._encoding.make_room()

    def _add_question(self, question: Question, parent: int, answer: Any) -> int:
        encoding = self._encoding
        if question[0] == "holds":
            _, slot, value, count = question
            item = encoding.item_id(slot, value)
            node = self._add_node(kernel.HOLDS, encoding.slot_id(slot), item, count=min(count, _MAX_WORD))
        elif question[0] == "mentioned":
            node = self._add_node(kernel.MENTIONED, encoding.object_id(question[1]))
        elif question[0] == "either":
            node = self._add_node(kernel.EITHER)
        else:
            node = self._add_node(_OF_A_SLOT[question[0]], encoding.slot_id(question[1]))
        self._asked[node] = _Asked(question, parent, answer)
        return node

    def _add_end(self, outcome: Event | Impossible | ModelError, root: int) -> int:
        if isinstance(outcome, Impossible):
            return DEAD_END
        if isinstance(outcome, ModelError):
            self.errors.append(outcome)
            return self._add_node(kernel.ERROR, item=len(self.errors) - 1)
        encoding, label = self._encoding, self._label(outcome, root)
        changes = encoding.as_list(encoding.changes(outcome.effect))
        ended = encoding.as_list(map(encoding.object_id, outcome.effect.ended))
        return self._add_node(kernel.EVENT, changes, label, ended)

    def _label(self, event: Event, root: int) -> int:
        label = 2 * self._text_id(event) + event.label.lazy
        self.labels[label] = event.label
        self.firings.setdefault(event.label.actions, set()).add(event.transition_names)
        change = frozenset() if self._has_resets else net_change(event.effect)
        if self._trees.setdefault((label // 2, change), root) != root:
            self._encoding.totals["trees_overlap"] = True
        return label

    def _text_id(self, event: Event, key: Hashable = None) -> int:
        """Events with the same actions share a text, unless their keys differ."""
        actions = event.label.actions
        if self._ticking and (actions, key) not in self._text_ids:
            self._encoding.add_row("roles", _role(EventLabel(actions), self._ticking))
        return self._text_ids.setdefault((actions, key), len(self._text_ids))

    def _add_node(self, kind: int, subject: int = 0, item: int = 0, ended: int = 0, count: int = 0) -> int:
        return self._encoding.add_row("nodes", kind, subject, item, kernel.UNKNOWN, ended, count)


def _on_the_tick(ticking: Ticking, rule: Callable[[Way], Event], way: Way) -> Event:
    return ticking.checked(rule(way))


def _role(event: EventLabel, ticking: Ticking) -> int:
    if event.is_wait:
        return kernel.IS_TICK
    return _OF_URGENCY[ticking.urgency(event)] | kernel.IS_OVERDUE * event.is_expiry


def net_change(effect: Effect) -> frozenset[Any]:
    """Two events with one label can have one result only if this is equal, or one of them resets."""
    return frozenset(
        (slot, item, count)
        for slot, items in effect.added.items()
        for item, count in items.items()
        if count and slot.owner not in effect.ended
    )
