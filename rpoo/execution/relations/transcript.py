"""What was said in a run, in names that mean the same in another run.

A script has each input with the answers that it got before. An object that comes up in an answer takes the
name that stood at that place then, so a name goes with the input that made the object, wherever that moves.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice, product
from typing import NamedTuple

from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.monitor.positions import Edge
from rpoo.execution.session.scripts import Cue, Script
from rpoo.execution.session.translating import is_picked, terms_in
from rpoo.messages.atoms import atoms, created_names, is_created, replaced, term_at, with_term
from rpoo.messages.matching import names_in_place
from rpoo.messages.message import WILDCARD, Label, Message, Name, Term, TermPath, parts_of, spell
from rpoo.messages.system_names import identity
from rpoo.messages.waits import Wait

_DISTINCTIVE = 8
"""So long a value is in an input only because the system has given it."""
_MOST_VARIANTS = 64


class Output(NamedTuple):
    turn: int
    """The place of the input before it, or -1."""
    readings: tuple[Message, Message]
    """Within a `_`, a value that names an object is data in the first, and the object in the other."""


class Transcript:
    def __init__(self, script: Script) -> None:
        self.outputs: list[Output] = []
        self._last = script[-1]
        self._sent: list[Cue] = []
        self._offered: Cue | None = None
        self._due = list(self._last.answers)
        """The earlier answers to the input in hand that no output has stood for yet."""
        self._steps = 0
        self._planned = {
            x for cue in script for label in (cue.label or "", *cue.answers) for x in created_names(label)
        }
        self._real: dict[str, str] = {}
        """The system's names, by the script's."""
        self._written: dict[str, str] = {}
        """The transcript's names, by the script's. They differ if the script has one name for two objects."""
        self._live: dict[str, str] = {}
        """The transcript's names, by the system's."""
        self._used: set[str] = set()
        self._picked: dict[str, dict[str, Term]] = defaultdict(dict)
        """For each value that the system picked before, what it has picked in its place."""
        self._own: set[str] = set()
        """The values that the tester has come up with."""

    @property
    def script(self) -> Script:
        answers = defaultdict(list)
        for output in self.outputs:
            answers[output.turn].append(output.readings[0])
        cues = [*enumerate(self._sent), (-1, self._last)]
        return tuple(cue._replace(answers=tuple(answers[turn])) for turn, cue in cues)

    def offer(self, cue: Cue, monitor: Monitor) -> Label | None:
        """Its input for this system. None if the model refuses it, or if it is unclear what it stands for."""
        self.catch_up(monitor)
        for name in created_names(cue.label or ""):
            if name not in self._real:  # The tester has made this object.
                own = self._claim(name, name)
                self._real[name] = next(x for x in chain([own], self._fresh(name)) if x not in self._live)
                self._live[self._real[name]] = own
        variants = list(islice(self._variants(cue.label or ""), _MOST_VARIANTS))
        taken = [each for each in variants if monitor.takes(replaced(each, self._real))]
        if len(taken) != 1 or len(variants) == _MOST_VARIANTS:
            return None
        self._offered = cue._replace(label=replaced(taken[0], self._written))
        return replaced(taken[0], self._real)

    def catch_up(self, monitor: Monitor) -> None:
        news, self._steps = monitor.trace[self._steps :], len(monitor.trace)
        reading = next(iter(monitor.settled), None)
        edges = _last_edges(monitor.path(reading), sum(isinstance(label, Message) for label, _ in news))
        for label, is_input in news:
            if is_input and self._offered and not isinstance(label, Wait):
                self._sent.append(self._offered)
                self._own.update(set(atoms(self._offered.label or "")) - self._picked.keys())
                self._due, self._offered = list(self._offered.answers), None
            elif isinstance(label, Message) and not is_input:
                self._note(label, edges, monitor)
        for pair in reading.position.names if reading else ():
            if pair.loose and not pair.chosen_by_tester:  # The system may give that name to another object.
                self._live.pop(identity(pair.real), None)

    def _note(self, real: Message, edges: list[Edge], monitor: Monitor) -> None:
        edge = next((e for e in edges if not e.is_input and names_in_place(e.label, real) is not None), None)
        model = edge.label if edge and isinstance(edge.label, Message) else real
        theirs = dict(zip(created_names(model), names_in_place(model, real) or (), strict=False))
        known = {name: self._live.get(identity(token), "") for name, token in theirs.items()}
        before = self._counterpart(model, known)
        for name, planned in _names_at_places(model, before):
            if identity(token := theirs[name]) not in self._live:
                is_free = planned and identity(self._real.get(planned, "")) not in self._live
                self._live[identity(token)] = own = self._claim(name, planned if is_free else None)
                self._real[planned if planned and is_free else own] = token
        if edge:
            edges.remove(edge)
            for path, term in terms_in(model.arguments, (), set()):
                is_data = isinstance(old := _at(before, path), int | str) and not isinstance(
                    term, Name | bool
                )
                if is_data and is_picked(monitor.automaton, edge.state, model, path):
                    self._picked[spell(old)][spell(term)] = term
        plain = named = _renamed(model, {name: self._live[identity(token)] for name, token in theirs.items()})
        for path, term in terms_in(model.arguments, (), set()):
            if term == WILDCARD:
                plain = with_term(plain, path, _data(_at(real, path), {}))
                named = with_term(named, path, _data(_at(real, path), self._live))
        self.outputs.append(Output(len(self._sent) - 1, (plain, named)))

    def _counterpart(self, model: Message, known: dict[str, str]) -> Message | None:
        """The earlier answer that is most like it. Outputs may come in another order."""
        ours = atoms(_renamed(model, {name: own or "?" for name, own in known.items()}))

        def likeness(earlier: Message) -> tuple[bool, int]:
            same = [a == b for a, b in zip(atoms(replaced(earlier, self._written)), ours, strict=False)]
            return same[1], sum(same)

        alike = (each for each in self._due if isinstance(each, Message) and each.name == model.name)
        if found := max(alike, key=likeness, default=None):
            self._due.remove(found)
        return found

    def _claim(self, like: str, planned: str | None) -> str:
        """A name that no other object of this run has: the `planned` one if it can."""
        name = planned if planned and planned not in self._used else next(self._fresh(like))
        self._used.add(name)
        self._written[planned or name] = name
        return name

    def _fresh(self, like: str) -> Iterator[str]:
        names = (f"{like.rpartition('#')[0]}#{number}" for number in count(1))
        return (name for name in names if name not in self._planned and name not in self._used)

    def _variants(self, label: Label) -> Iterator[Label]:
        """A value in an input may be one that the system picked, or only look the same."""
        if not (self._picked and isinstance(label, Message)):
            yield label
            return
        options: dict[TermPath, list[Term]] = {}
        for path, term in terms_in(label.arguments, (), set()):
            if (text := spell(term)) in self._picked:
                may_be_own = len(text) < _DISTINCTIVE or text in self._own
                options[path] = list((self._picked[text] | ({text: term} if may_be_own else {})).values())
            elif any(text in now for now in self._picked.values()):
                return  # It meant nothing in the earlier run, or another thing.
        for terms in product(*options.values()):
            variant = label
            for path, term in zip(options, terms, strict=True):
                variant = with_term(variant, path, term)
            yield variant


def _last_edges(path: list[Edge], messages: int) -> list[Edge]:
    """One for each of the last so many messages."""
    parts = (edge._replace(label=part) for edge in reversed(path) for part in reversed(parts_of(edge.label)))
    return list(islice((each for each in parts if isinstance(each.label, Message)), messages))[::-1]


def _renamed(label: Message, names: dict[str, str]) -> Message:
    renamed = replaced(label, names)
    assert isinstance(renamed, Message)
    return renamed


def _at(message: Message | None, path: TermPath) -> Term:
    with suppress(LookupError):
        return term_at(message, path) if message else None
    return None


def _names_at_places(model: Message, earlier: Message | None) -> Iterator[tuple[str, str | None]]:
    """Each created object of a label, with the one of its class that an earlier label has there."""
    pairs = [(model.sender, earlier and earlier.sender), (model.receiver, earlier and earlier.receiver)]
    leaves = terms_in(model.arguments, (), set())
    pairs += [(term.text, spell(_at(earlier, path))) for path, term in leaves if isinstance(term, Name)]
    for name, other in pairs:
        if is_created(name):
            yield name, other if other and other.rpartition("#")[0] == name.rpartition("#")[0] else None


def _data(term: Term, names: dict[str, str]) -> Term:
    """As the language can hold it, which has no fractions."""
    if isinstance(term, list | tuple):
        return type(term)(_data(item, names) for item in term)
    if isinstance(term, dict):
        return {field: _data(item, names) for field, item in term.items()}
    if isinstance(term, float):
        return int(term) if term == math.floor(term) else spell(term)
    name = names.get(identity(spell(term)))
    return Name(name) if name else term
