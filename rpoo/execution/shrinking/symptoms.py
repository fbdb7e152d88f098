"""Which failures likely have one cause."""

from __future__ import annotations

import re

from rpoo.execution.results import Outcome
from rpoo.messages.message import LOCK, Label, Message, parts_of


def kind(failure: Outcome, wrong: Label | None = None) -> str:
    """A crash, or what was wrongly seen. Shrinking keeps it, so as not to slip to another fault."""
    if failure.compared:
        return f"broke {failure.compared.violated}"
    if failure.may_be_slow and (not failure.allowed or failure.trace[-1].label == LOCK):
        return "late"  # Whether the output has come by the time that it is missed is a matter of luck.
    return f"saw {message_name(wrong or failure.trace[-1].label)}" if failure.is_by_observation else "crash"


def symptom(failure: Outcome) -> tuple[object, ...]:
    """The kind, with the last input and what was due, whatever their names and arguments."""
    inputs = (message_name(label) for label, is_input in reversed(failure.trace) if is_input)
    last_words = "" if failure.is_by_observation else failure.error_output.rstrip().rpartition("\n")[2]
    due = frozenset(map(message_name, failure.allowed))
    return (
        kind(failure),
        failure.reason.partition(";")[0],
        re.sub("[0-9]+", "", last_words),
        next(inputs, None),
        due,
    )


def message_name(label: Label) -> str:
    first = parts_of(label)[0]
    return first.name if isinstance(first, Message) else re.sub("[0-9]+", "", first[:200])
