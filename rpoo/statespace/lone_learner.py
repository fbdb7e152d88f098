"""Teaches the kernel where one event may stand for all of a state's. `kernel/lone.py` walks the trees."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from rpoo._support.errors import ModelError
from rpoo.language.model import Model
from rpoo.language.values import Ref, Value
from rpoo.semantics.configuration import Slot
from rpoo.semantics.events import Event
from rpoo.semantics.independence.footprints import Part, part_of
from rpoo.semantics.independence.lone import Rival, Sieve, is_constant, stands_alone
from rpoo.semantics.independence.stubborn import Independence
from rpoo.semantics.independence.terms import meet
from rpoo.semantics.possibilities import Impossible
from rpoo.semantics.ticks import Ticking
from rpoo.statespace.encoding import Encoding, PackedState
from rpoo.statespace.kernel import tables as kernel
from rpoo.statespace.kernel.tables import DEAD_END, Packed, Rows
from rpoo.statespace.learner import Learner, net_change

_BRANCHES_PER_LEAF = 20
MOST_LEAVES = 20_000
"""A model with more events is not reduced. To keep them would take much memory."""

_MEMBER = DEAD_END
"""A sieve has this child for each item or text that passes it."""

_Place = tuple[Ref | str, Part]
_Firing = tuple[Ref, str]


class TooCostlyError(Exception):
    """The analysis has used up its budget."""


class LoneLearner(Learner):
    """Once it is told to `reduce`, events with one label get different texts if their rivals may differ."""

    def __init__(
        self, model: Model, encoding: Encoding, ticking: Ticking, is_visible: Callable[[Event], bool]
    ) -> None:
        super().__init__(model, encoding, ticking)
        self._is_visible = is_visible
        self._leaves: list[tuple[int, Event, int]] = []
        """The nodes of the events that were learned before, with their roots."""
        self._root = self._budget = 0
        self.lone: set[int] = set()
        """The texts that may stand alone somewhere."""
        self._barred: set[frozenset[str]] = set()
        self._events: dict[int, Event] = {}
        """One for each text."""
        self._text_at: dict[int, int] = {}
        """For each node, the text in whose tree it is."""
        self._branches: dict[tuple[int, int], int] = {}
        self._sieves: dict[Sieve, int] = {}
        self._passing: dict[int, dict[Slot, set[int]]] = {}
        """For each sieve, its items by slot. The kernel goes through the slots from the last."""
        self._sieves_at: dict[_Place, list[Sieve]] = defaultdict(list)
        self._items_at: dict[_Place, list[int]] = defaultdict(list)
        self._items_met = 0
        self._constants: dict[Sieve, list[tuple[Slot, Value]]] = {}
        self._rivals: dict[Rival, int] = {}
        self._rivals_by: dict[_Firing, list[Rival]] = defaultdict(list)
        self._texts_by: dict[_Firing, list[int]] = defaultdict(list)

    @cached_property
    def _independence(self) -> Independence:
        return Independence(self._model, exact_names=True)

    @property
    def events_met(self) -> int:
        return len(self._leaves)

    def reduce(self, branches: int) -> bool:
        """False if there is no hope. The trees may get so many branches, and some for each leaf so far."""
        if not self._root:
            if len(self._leaves) > MOST_LEAVES or not any(self._admits(each) for _, each, _ in self._leaves):
                return False
            self._root = self._add_node(kernel.LONE)
            self._encoding.totals["last_resorts"] = self._add_node(kernel.SIEVE)
            for node, event, root in self._leaves:
                self._encoding.tables.nodes["item"][node] = self._label(event, root)
            self._encoding.totals["epoch"] += 1
            self._meet_items()
        self._budget = branches + _BRANCHES_PER_LEAF * len(self._leaves)
        self._encoding.totals["lone_root"] = self._root
        return True

    def bar(self, texts: Iterable[int]) -> None:
        """From now on, no event of the same transitions stands alone."""
        self._barred.update(self._events[text].transition_names for text in texts)
        self.lone = {text for text in self.lone if self._admits(self._events[text])}
        old, self._root = self._root, self._add_node(kernel.LONE)
        self._encoding.totals["lone_root"] = self._root
        for text, event in self._events.items():
            if child := self._branches.get((old, text)) if self._admits(event) else DEAD_END:
                self._branch(self._root, text, child)

    def learn(self, misses: Rows, words: Packed, keep_going: Callable[[], None]) -> None:
        is_ours = np.array(
            [node == self._root or node in self._text_at for node in misses["node"].tolist()], np.bool_
        )
        try:
            super().learn(misses[~is_ours], words, keep_going)
        finally:
            if self._root:
                self._meet_items()
        needed_by = {(node, answer): state for state, node, answer in misses[is_ours].tolist()}
        packed = {state: PackedState(self._encoding, words, state) for state in needed_by.values()}
        for (node, answer), state in needed_by.items():
            self._grow_lone(self._text_at.get(node, answer), packed[state])
            if len(self._branches) > self._budget:
                raise TooCostlyError
            keep_going()

    def _admits(self, event: Event) -> bool:
        names = event.transition_names
        return bool(names) and names not in self._barred and not self._is_visible(event)

    def _add_end(self, outcome: Event | Impossible | ModelError, root: int) -> int:
        node = super()._add_end(outcome, root)
        if isinstance(outcome, Event) and not self._root and len(self._leaves) <= MOST_LEAVES:
            self._leaves.append((node, outcome, root))
        return node

    def _text_id(self, event: Event, key: Hashable = None) -> int:
        if not self._root:
            return super()._text_id(event)
        is_admitted = self._admits(event)
        firings = tuple((actor, transition.name) for actor, transition in event.transitions)
        effects = is_admitted and (frozenset(self._independence.accesses(event)), net_change(event.effect))
        text = super()._text_id(event, (firings, frozenset(event.used), effects))
        if text not in self._events:
            self._events[text] = event
            if not is_admitted:
                self._branch(self._root, text, DEAD_END)
            elif any(action.kind == "new" for action in event.label.actions):  # Its tree asks of all others.
                self._set_child(self._encoding.totals["last_resorts"], text, _MEMBER)
            for firing in firings:
                self._texts_by[firing].append(text)
                for rival in self._rivals_by[firing]:
                    self._match_text(rival, text)
        return text

    def _grow_lone(self, text: int, state: PackedState) -> None:
        """Adds the way that this state takes through the event's tree."""
        asked: dict[tuple[int, int], list[int]] = {}

        def sift(sieve: Sieve) -> list[tuple[Slot, Value]]:
            if (found := self._constants.get(sieve)) is None:
                node = self._sieves.get(sieve) or self._add_sieve(sieve)
                items = list(self._sifted(node, state))
                found = [self._encoding.items[item] for item in items]
                if is_constant(self._independence, sieve):
                    self._constants[sieve] = found
                else:
                    asked[kernel.SIFT, node] = items
            return found

        def rule_out(rival: Rival) -> None:
            asked[kernel.RIVALS, self._rivals.get(rival) or self._add_rival(rival)] = []

        is_lone = stands_alone(self._independence, self._events[text], sift, rule_out)
        branch = self._root, text
        for question, items in asked.items():
            for answer in (*items, 0):
                if branch not in self._branches:
                    self._text_at[self._branch(*branch, self._add_node(*question))] = text
                branch = self._branches[branch], answer
        if branch not in self._branches:
            self._branch(*branch, self._add_node(kernel.LONE) if is_lone else DEAD_END)
        if is_lone:
            self.lone.add(text)

    def _branch(self, node: int, answer: int, child: int) -> int:
        self._branches[node, answer] = child
        if answer or node == self._root:
            self._set_child(node, answer, child)
        else:
            self._encoding.tables.nodes["no"][node] = child
        return child

    def _sifted(self, sieve: int, state: PackedState) -> Iterator[int]:
        """In the kernel's order."""
        for slot, passing in reversed(self._passing[sieve].items()):
            items = (self._encoding.item_id(slot, value) for value in state.bag(slot))
            yield from filter(passing.__contains__, items)

    def _add_sieve(self, sieve: Sieve) -> int:
        node = self._sieves[sieve] = self._add_node(kernel.SIEVE)
        self._passing[node] = {}
        self._sieves_at[sieve.owner, sieve.part].append(sieve)
        for item in self._items_at[sieve.owner, sieve.part]:
            self._match_item(sieve, item)
        return node

    def _meet_items(self) -> None:
        """The kernel never meets an item that Python has not, so the sieves know them all."""
        for item, (slot, _) in islice(self._encoding.items.items(), self._items_met, None):
            for owner in (slot.owner, slot.owner.class_name):
                self._items_at[owner, part_of(slot)].append(item)
                for sieve in self._sieves_at[owner, part_of(slot)]:
                    self._match_item(sieve, item)
        self._items_met = len(self._encoding.items)

    def _match_item(self, sieve: Sieve, item: int) -> None:
        encoding, node = self._encoding, self._sieves[sieve]
        slot, value = encoding.items[item]
        if meet(sieve.wanted, value) is not None:
            if slot not in self._passing[node]:
                slots = encoding.as_list([encoding.slots[slot]], encoding.tables.nodes["subject"][node])
                encoding.tables.nodes["subject"][node] = slots
            self._passing[node].setdefault(slot, set()).add(item)
            self._set_child(node, item, _MEMBER)

    def _add_rival(self, rival: Rival) -> int:
        node = self._rivals[rival] = self._add_node(kernel.SIEVE)
        self._rivals_by[rival.firing].append(rival)
        for text in self._texts_by[rival.firing]:
            self._match_text(rival, text)
        return node

    def _match_text(self, rival: Rival, text: int) -> None:
        if rival.uses.issubset(self._events[text].used):
            self._set_child(self._rivals[rival], text, _MEMBER)
