"""Which of a real system's names stands for which created object of the model."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import count

from rpoo.ioco.suspension import Pair
from rpoo.messages.atoms import created_names, is_pattern, replaced
from rpoo.messages.json_lines import JsonMessage
from rpoo.messages.matching import names_in_place, possible_names
from rpoo.messages.message import Label, Message
from rpoo.messages.system_names import identity

Binding = tuple[Pair, ...]
"""One to one, and sorted."""


def matched(
    binding: Binding, model: Label, real: Label, fixed: frozenset[str], is_input: bool
) -> Binding | None:
    """The binding under which the real label is the model's, if there is one."""
    if not ((names := created_names(model)) or is_pattern(model) or type(real) is JsonMessage):
        return binding if model == real else None
    if (tokens := names_in_place(model, real)) is None:
        return None
    for name, token in zip(names, tokens, strict=True):
        if (meant := identity(token)) in fixed or token in ("true", "false"):
            return None
        new = Pair(name, token, is_input)
        kept = []
        for pair in binding:
            is_same = pair.real == token or identity(pair.real) == meant
            if pair.model == name and is_same:
                new = pair._replace(loose=False) if is_input or not pair.loose else new
            elif pair.model != name and not is_same:
                kept.append(pair)
            elif not pair.loose or (is_input and not pair.chosen_by_tester):
                # Only the system can tell that one of its own names has changed hands.
                return None
        binding = tuple(sorted([*kept, new]))
    return binding


def absent_from(real: Label, binding: Iterable[Pair]) -> frozenset[str]:
    """The model's objects that a real input cannot name, since they keep names that it does not have."""
    if not isinstance(real, Message):
        return frozenset()
    names = possible_names(real)
    lasting = (pair for pair in binding if not (pair.loose and pair.chosen_by_tester))
    return frozenset([pair.model for pair in lasting if identity(pair.real) not in names])


def loosened(binding: Binding, freed: frozenset[str]) -> Binding:
    """This one binding stands for all that drop some of the freed names."""
    return tuple(pair._replace(loose=True) if pair.model in freed else pair for pair in binding)


def for_input(binding: Binding, label: Label, inputs: Iterable[Label]) -> Binding:
    """Without the tester's names that the label gives to a new object, and that the system may still hold.

    Where it holds one, the model numbers the new object otherwise, so `inputs` has that label too.
    """
    names = created_names(label)
    doubtful = [pair for pair in binding if pair.loose and pair.chosen_by_tester and pair.model in names]
    held = {
        pair
        for pair in doubtful
        for other in inputs
        for name in created_names(other)
        if name not in names and replaced(label, {pair.model: name}) == other
    }
    return tuple(pair for pair in binding if pair not in held)


def in_real_names(label: Label, binding: Iterable[Pair], used: Container[str] = ()) -> Label:
    """An object with no real name yet gets the model's, or the next number that is not taken or `used`."""
    if not (names := created_names(label)):
        return label
    real = {pair.model: pair.real for pair in binding}
    for name in names:
        if name not in real:
            class_name, _, number = name.rpartition("#")
            candidates = (f"{class_name}#{each}" for each in count(int(number)))
            taken = set(map(identity, real.values()))
            real[name] = next(each for each in candidates if each not in taken and each not in used)
    return replaced(label, real)
