"""The follow-ups of a source's script.

The seven kinds of change are those of G. A. dos Santos, *Tesutã* (master's dissertation, UTFPR, 2025).
Each gives variants of a value or of a row of items, and a row is a list, a text's words or some inputs.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple, TypeVar

from rpoo._support.errors import ModelError
from rpoo._support.wording import shortened
from rpoo.execution.session.scripts import Cue, Script
from rpoo.execution.session.translating import terms_in
from rpoo.execution.shrinking.waits import without
from rpoo.language import nodes as s
from rpoo.language.model import Arguments, Relation, Scope
from rpoo.messages.atoms import term_at, with_term
from rpoo.messages.message import Message, Term, TermPath, spell, term_of

MOST_FOLLOW_UPS = 1_000
"""Of one source, for one relation."""

Item = TypeVar("Item")


class FollowUp(NamedTuple):
    script: Script
    chosen: Scope
    """The values of the relation's `choose` clauses."""
    first: int
    """The place of the first input that differs from the source's."""


class _Selected(NamedTuple):
    """An input that the relation's `on` selects."""

    place: int
    label: Message
    path: TermPath
    operand: Any

    @property
    def value(self) -> Term:
        return term_at(self.label, self.path)


def follow_ups(relation: Relation, source: Script, values: Callable[[Message], Arguments]) -> list[FollowUp]:
    """All differ from the source and from each other. The model may refuse them yet."""
    labels, found = [cue.label for cue in source], {}
    scripts = (
        (script, chosen)
        for chosen in islice(relation.choices(), MOST_FOLLOW_UPS)
        for script in _changed(relation.syntax.change, source, _selected(relation, source, chosen, values))
    )
    for script, chosen in islice(scripts, MOST_FOLLOW_UPS):
        changed = [cue.label for cue in script]
        if changed != labels:
            first = next(at for at, label in enumerate(changed) if label != labels[at])
            found[(*changed, *chosen.values())] = FollowUp(script, chosen, first)
    return list(found.values())


def _selected(
    relation: Relation, script: Script, chosen: Scope, values: Callable[[Message], Arguments]
) -> list[_Selected]:
    return [
        _Selected(place, label, found[1], term_of(relation.operand(found[0])))
        for place, (label, *_) in enumerate(script)
        if isinstance(label, Message) and (found := relation.select(label.name, values(label), chosen))
    ]


def _changed(change: s.Change, script: Script, selected: list[_Selected]) -> Iterator[Script]:
    if change.is_of_inputs:
        yield from _of_inputs(change, script, selected)
    elif change.kind == "scale":
        yield with_labels(script, {each.place: _scaled(each) for each in selected})
    elif change.kind == "substitute":
        for old, new in {spell(each.value): each.operand for each in selected}.items():
            alike = (each for each in selected if spell(each.value) == old)
            yield with_labels(script, {each.place: with_term(each.label, each.path, new) for each in alike})
    else:
        for each in selected:
            for label in _paraphrased(each) if change.kind == "paraphrase" else _of_items(change, each):
                yield with_labels(script, {each.place: label})


def with_labels(script: Script, labels: Mapping[int, Message]) -> Script:
    return tuple(cue._replace(label=labels[at]) if at in labels else cue for at, cue in enumerate(script))


def _scaled(selected: _Selected) -> Message:
    label = selected.label
    for path, term in terms_in(selected.value, selected.path, set()):
        if type(term) is int:
            label = with_term(label, path, term * selected.operand)
    return label


def _paraphrased(selected: _Selected) -> Iterator[Message]:
    """One wording at a time: whole words in a text, or a whole value."""
    pairs = [(old, new) for row in selected.operand for old in row for new in row]
    for path, term in terms_in(selected.value, selected.path, {spell(old) for old, _ in pairs}):
        for old, new in pairs:
            if spell(term) == spell(old):
                yield with_term(selected.label, path, new)
            elif isinstance(term, str) and isinstance(old, str) and isinstance(new, str) and old:
                for found in re.finditer(rf"(?<!\w)(?<!\w['\u2019]){re.escape(old)}(?!['\u2019]?\w)", term):
                    yield with_term(selected.label, path, term[: found.start()] + new + term[found.end() :])


def _deleted(items: Sequence[Item]) -> Iterator[list[Item]]:
    return ([*items[:at], *items[at + 1 :]] for at in range(len(items)))


def _reversed(items: Sequence[Item]) -> Iterator[list[Item]]:
    yield list(reversed(items))


def _permuted(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Swaps of neighbours make up every order. A shuffle moves much at once."""
    yield random.Random(0).sample(items, len(items))
    for at in range(len(items) - 1):
        yield [*items[:at], items[at + 1], items[at], *items[at + 2 :]]


_OF_ROWS: dict[str, Callable[[Sequence[Any]], Iterator[list[Any]]]] = {
    "delete": _deleted,
    "permute": _permuted,
    "reverse": _reversed,
}


def _of_items(change: s.Change, selected: _Selected) -> Iterator[Message]:
    value, new = selected.value, selected.operand
    if value is None:
        return
    if not isinstance(value, str | list | tuple):
        problem = f"`{change.kind}` needs a list or a text, not `{shortened(spell(value))}`"
        raise ModelError(problem, change.target.at.span)
    items: Sequence[Any] = (value.split(" ") if value else []) if isinstance(value, str) else value
    for row in [[*items, new]] if change.kind == "add" else _OF_ROWS[change.kind](items):
        words = (each if isinstance(each, str) else spell(each) for each in row)
        changed = " ".join(words) if isinstance(value, str) else type(value)(row)
        yield with_term(selected.label, selected.path, changed)


def _of_inputs(change: s.Change, script: Script, selected: list[_Selected]) -> Iterator[Script]:
    if change.kind == "delete":
        yield from (without(script, each.place, each.place + 1) for each in selected)
    elif isinstance(change.operand, s.Call):
        for place, label, _, arguments in selected:
            added = Cue(Message(label.sender, label.receiver, change.operand.function.text, arguments))
            at = place + (change.joint == "after")
            yield (*script[:at], added, *script[at:])
    else:  # Only neighbours change places, so none passes an input that the relation is silent about.
        for _, neighbours in groupby(enumerate(selected), lambda pair: pair[1].place - pair[0]):
            places = [each.place for _, each in neighbours]
            for order in _OF_ROWS[change.kind](places):
                moved = (
                    script[a]._replace(waits=script[b].waits) for a, b in zip(order, places, strict=True)
                )
                yield (*script[: places[0]], *moved, *script[places[-1] + 1 :])
