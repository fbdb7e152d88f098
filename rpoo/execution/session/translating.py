"""From the labels of a planned run to those of a real one, whose system has chosen other values.

All labels are in the model's names. The plan is a case's, with samples, or a past run's.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple, TypeAlias, cast

from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.directed import has_open_values, is_unshown
from rpoo.ioco.suspension import UNKNOWN, SuspensionAutomaton
from rpoo.messages.atoms import term_at, with_term
from rpoo.messages.message import LOCK, WILDCARD, Label, Message, Name, Term, TermPath, spell
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.open_choices import UNSHOWN
from rpoo.suites.cases.automata import CachedAutomaton
from rpoo.suites.cases.source import SourceAutomaton, lazy_of

LOOKAHEAD = 8
"""How many of a plan's steps are tried, to pick one of several inputs."""
_MOST_CANDIDATES, _MOST_VARIANTS = 8, 24
_NEAR = 2
"""An integer so close to a chosen one may be computed from it."""


@dataclass(frozen=True)
class Swap:
    """A planned value, and what the real run had in its place."""

    planned: Term = field(compare=False)
    real: Term = field(compare=False)
    texts: tuple[str, str]

    @property
    def shift(self) -> int | None:
        return self.real - self.planned if type(self.real) is int and type(self.planned) is int else None


Swaps: TypeAlias = tuple[Swap, ...]
"""The latest last. One planned value may have several, as an id and as a size."""


class Planned(NamedTuple):
    label: Label
    is_input: bool
    state: int = UNKNOWN
    """The one before it in the planned run."""


def is_alike(one: Label, other: Label) -> bool:
    """Whether they differ at most in their arguments."""
    return heading(one) == heading(other)


def heading(label: Label) -> object:
    if isinstance(label, Message):
        return label.sender, label.receiver, label.name, len(label.arguments)
    return label


def learned(swaps: Swaps, pairs: Iterable[tuple[Label, Label]]) -> Swaps:
    """With those of planned and real labels that are alike."""
    new = [swap for pair in pairs for _, swap in _differences(*pair) if _is_data(swap.planned)]
    return tuple(dict.fromkeys(reversed((*swaps, *new))))[::-1] if new else swaps


def target_of(automaton: SuspensionAutomaton, state: int, label: Label, is_input: bool) -> int | None:
    """Where a model's label leads, whether its values are samples or not."""
    if state == UNKNOWN:
        return None
    if is_input:
        return automaton.after_input(state, label)
    if label in (outputs := automaton.allowed(state).outputs):
        return outputs[label]
    return automaton.edges_for(state, label, False).get(label)


class Translator:
    """A plan's states are in the automaton that it was `planned_on`, by default the same."""

    def __init__(self, automaton: SuspensionAutomaton, planned_on: SuspensionAutomaton | None = None) -> None:
        self._automaton, self._planned_on = automaton, planned_on or automaton
        self._model = lazy.specification.model if (lazy := lazy_of(automaton)) else None
        self._may_be_aimed = isinstance(planned_on, CachedAutomaton) and bool(planned_on.source.offered)
        self.is_needed = self._model is not None and has_open_values(self._model)

    def after_output(self, swaps: Swaps, planned: Label, real: Label, state: int) -> Swaps | None:
        """None unless the real output is the planned one, but for what follows from chosen values."""
        if not is_alike(planned, real) or is_unshown(real):
            return None
        differences = _differences(planned, real)
        outputs = self._automaton.allowed(state).outputs
        outlines = [each for each in outputs if is_alike(each, real) and is_unshown(each)]
        chosen = {path: swap for path, swap in differences if any(_is_open(x, path) for x in outlines)}
        known = (*swaps, *chosen.values())
        for path, swap in differences:
            if path not in chosen and isinstance(real, Message):
                images = [] if swap in known else [x.real for x in known if x.texts[0] == swap.texts[0]]
                # If the system could have said what was planned, it has picked one of its other ways.
                was_free = any(with_term(real, path, each) in outputs for each in (swap.planned, *images))
                if was_free or not (known and self._is_computed(swap, known)):
                    return None
        return learned(swaps, [(planned, real)])

    def input(self, swaps: Swaps, plan: Sequence[Planned], state: int) -> Label | None:
        """For the first step of a plan: of the likely inputs, the one after which the rest is possible."""
        candidates = list(islice(self._candidates(swaps, plan[0], state), _MOST_CANDIDATES))
        best, furthest = next(iter(candidates), None), 0
        for candidate in candidates if len(candidates) > 1 else ():
            if (reach := self._reach(swaps, plan, state, candidate)) > furthest:
                best, furthest = candidate, reach
            if reach == len(plan):
                break
        return best

    def outlines(self, state: int) -> frozenset[frozenset[object]]:
        """How many tokens and messages are where, in each of a state's members between two events."""
        assert isinstance(self._automaton, LazyAutomaton | SourceAutomaton)
        keys = (node.key for node, _ in self._automaton.after_set(state).members)
        return frozenset(_outline(key) for key in keys if isinstance(key, Configuration))

    def _reach(self, swaps: Swaps, plan: Sequence[Planned], state: int, first: Label) -> int:
        for count, step in enumerate(plan):
            if step.is_input:
                label = next(self._candidates(swaps, step, state), None) if count else first
            else:
                outputs = (step.label, *self._automaton.allowed(state).outputs)
                label = next((each for each in outputs if self._may_be(swaps, step.label, each, state)), None)
            if label is None or (target := target_of(self._automaton, state, label, step.is_input)) is None:
                return count
            swaps, state = learned(swaps, [(step.label, label)]), target
        return len(plan)

    def _may_be(self, swaps: Swaps, planned: Label, real: Label, state: int) -> bool:
        is_allowed = is_alike(planned, real) and target_of(self._automaton, state, real, False) is not None
        return is_allowed and self.after_output(swaps, planned, real, state) is not None

    def _candidates(self, swaps: Swaps, step: Planned, state: int) -> Iterator[Label]:
        """Those that the state takes, the likeliest first."""
        label = step.label
        found: Iterable[Label] = [label]
        if isinstance(label, Message) and state != UNKNOWN:
            found = self._variants(swaps, label, step.state, state)
        return (each for each in found if target_of(self._automaton, state, each, True) is not None)

    def _variants(self, swaps: Swaps, label: Message, planned_state: int, state: int) -> list[Message]:
        listed = _like(label, self._automaton, state)
        as_planned = _like(label, self._planned_on, planned_state)

        def is_from_state(path: TermPath, text: str) -> bool:
            """Where the tester has the same choice in both runs, or has drawn a value, that is its own."""
            before = _values_at(as_planned, path)
            differs = text in before and before.keys() != _values_at(listed, path).keys()
            return differs and not is_aimed(path)

        def is_aimed(path: TermPath) -> bool:
            """The plan had all the values that there are now, and others beside them."""
            return (
                self._may_be_aimed and _values_at(as_planned, path).keys() > _values_at(listed, path).keys()
            )

        def may_follow(path: TermPath, swap: Swap) -> bool:
            return is_from_state(path, swap.texts[0]) and self._is_computed(swap, swaps)

        variants = [(0, label)]
        for path, term in terms_in(label.arguments, (), {swap.texts[0] for swap in swaps}):
            text, now = spell(term), _values_at(listed, path)
            is_own = is_aimed(path) or (text in now and not is_from_state(path, text))
            terms = _stand_ins(term, swaps, is_own=is_own)
            if is_from_state(path, text):
                others = (Swap(term, each, (text, spelled)) for spelled, each in now.items())
                terms |= {swap.texts[1]: swap.real for swap in others if self._is_computed(swap, swaps)}
                terms = {
                    spelled: terms[spelled] for spelled in sorted(terms, key=now.__contains__, reverse=True)
                }
            longer = (
                (cost + rank, with_term(variant, path, each))
                for cost, variant in variants
                for rank, each in enumerate(islice(terms.values(), _MOST_CANDIDATES))
            )
            variants = sorted(longer, key=itemgetter(0))[:_MOST_VARIANTS]
        computed = (x for x in listed if all(may_follow(*each) for each in _differences(label, x)))
        return list(dict.fromkeys([*(variant for _, variant in variants), *computed]))

    def _is_computed(self, swap: Swap, known: Swaps) -> bool:
        """One of the model's own constants, as 404 in place of 200, rather tells of another way."""
        if not (_is_data(swap.planned) and _is_data(swap.real)):
            return False
        if swap in known or (swap.shift and any(swap.shift == each.shift for each in known)):
            return True
        return type(swap.planned) is type(swap.real) and swap.texts[1] not in self._constants

    @cached_property
    def _constants(self) -> frozenset[str]:
        assert self._model
        return frozenset(map(spell, self._model.literals))


@lru_cache(maxsize=2**12)
def _differences(planned: Label, real: Label) -> tuple[tuple[TermPath, Swap], ...]:
    def within(ours: Term, theirs: Term, path: TermPath) -> Iterator[tuple[TermPath, Swap]]:
        if isinstance(ours, list | tuple) and isinstance(theirs, list | tuple) and len(ours) == len(theirs):
            for at, item in enumerate(ours):
                yield from within(item, theirs[at], (*path, at))
        elif isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
            for name in sorted(ours):
                yield from within(ours[name], theirs[name], (*path, name))
        # A part that follows from a value which is yet to show is a `_` until then.
        elif spell(theirs) not in (spell(ours), WILDCARD.text):
            yield path, Swap(ours, theirs, (spell(ours), spell(theirs)))

    if isinstance(planned, Message) and isinstance(real, Message):
        return tuple(within(planned.arguments, real.arguments, ()))
    return ()


def _is_data(term: Term) -> bool:
    """A boolean, a member or `null` in place of another is a case of its own."""
    return not (term is None or isinstance(term, bool | Name))


def _is_open(outline: Label, path: TermPath) -> bool:
    """Whether the place lies in a value that the system chooses."""
    return any(UNSHOWN.name in _values_at([outline], path[: at + 1]) for at in range(len(path)))


def is_picked(automaton: SuspensionAutomaton, state: int, output: Message, path: TermPath) -> bool:
    """Whether the system might have put another value at this place of an output."""
    alike = [] if state == UNKNOWN else [x for x in automaton.allowed(state).outputs if is_alike(x, output)]
    return any(_is_open(each, path) for each in alike) or len(_values_at([output, *alike], path)) > 1


def _like(label: Message, automaton: SuspensionAutomaton, state: int) -> list[Message]:
    inputs = () if state == UNKNOWN else automaton.allowed(state).inputs
    return [each for each in inputs if isinstance(each, Message) and is_alike(each, label)]


def _values_at(messages: Iterable[Label], path: TermPath) -> dict[str, Term]:
    """By their spelling."""
    terms = []
    for message in messages:
        with suppress(LookupError):
            terms += [term_at(message, path)] if isinstance(message, Message) else []
    return {spell(term): term for term in terms}


def terms_in(term: Term, path: TermPath, whole: set[str]) -> Iterator[tuple[TermPath, Term]]:
    """Its leaves, and undivided the terms that are spelled as one of `whole`."""
    if not isinstance(term, list | tuple | dict) or (path and spell(term) in whole):
        yield path, term
        return
    for key, item in term.items() if isinstance(term, dict) else enumerate(term):
        yield from terms_in(item, (*path, key), whole)


def _stand_ins(term: Term, swaps: Swaps, *, is_own: bool) -> dict[str, Term]:
    """By their spelling, the likeliest first."""
    text, latest = spell(term), swaps[::-1]
    swapped = [each.real for each in latest if each.texts[0] == text]
    terms = [term, *swapped] if is_own else [*swapped, term]
    # The plan may mean an id that nothing has, and the real system may have given out just that one.
    terms += [each.planned for each in latest if each.texts[1] == text]
    if type(term) is int:
        terms += [term + x.shift for x in latest if x.shift and abs(term - cast(int, x.planned)) <= _NEAR]
    return {spell(each): each for each in terms}


def expected_after(automaton: SuspensionAutomaton, state: int) -> Iterator[Label]:
    """One way in which the outputs that are due may come."""
    for _ in range(LOOKAHEAD):
        outputs = {} if state == UNKNOWN else automaton.allowed(state).outputs
        if LOCK in outputs or (label := next((x for x in outputs if not is_unshown(x)), None)) is None:
            return
        yield label
        state = outputs[label]


def _outline(configuration: Configuration) -> frozenset[object]:
    sizes: Counter[object] = Counter()
    for slot, bag in configuration.bags.items():
        sizes[slot[:4]] += sum(bag.values())  # Whatever a timer's token is.
    return frozenset((+sizes).items())
