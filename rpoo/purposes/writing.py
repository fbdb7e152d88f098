"""Saving a purpose that was made from a simulation, in either form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.files import MAX_TEXT_BYTES, FilePath, write_text
from rpoo.language.model import Model
from rpoo.messages.posix.expressions import escape
from rpoo.purposes.assignments import Assignments
from rpoo.purposes.expressions import OPTIONAL, OTHERWISE, VERDICTS
from rpoo.purposes.guards import written
from rpoo.purposes.patterns import ActionPattern
from rpoo.purposes.purpose import Purpose
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.recording import Recording
from rpoo.purposes.sequence import Actions, EventPattern, Quoted
from rpoo.purposes.syntax import MAX_BYTES
from rpoo.purposes.translation import Translator

MAX_STEPS_IN_EVENT = 20
"""An `.aut` purpose needs an edge for each run of steps that one event may take."""

Edge = tuple[int, str, int]


def form_of(path: FilePath) -> str:
    """The suffix, `.purpose` or `.aut`, which chooses the form. Any other is refused."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".purpose", ".aut"):
        raise InputError("the name of a purpose must end in .purpose or .aut", Span(str(path)))
    return suffix


def save_purpose(purpose: Recording, path: FilePath) -> None:
    suffix, span = form_of(path), Span(str(path))
    text, limit = (
        (readable_text(purpose), MAX_BYTES) if suffix == ".purpose" else (aut_text(purpose), MAX_TEXT_BYTES)
    )
    if len(text.encode()) > limit:
        raise InputError(
            f"this purpose would pass the limit of {limit / 2**20:g} MB; keep fewer events", span
        )
    write_text(path, text)


def save_as_aut(file: FilePath, model: Model, path: FilePath | None) -> int:
    """Writes a `.purpose` file in the other form, and gives its number of states."""
    if path is None or form_of(path) != ".aut":
        raise InputError("this is a purpose already; -o F.aut writes it in the other form", Span(str(file)))
    edges = _listed_edges(read_purpose(file, model), model)
    write_text(path, _aut_text(edges))
    return len({source for source, _, _ in edges} | {target for _, _, target in edges})


def readable_text(purpose: Recording) -> str:
    lines = [f"avoid {event}" for event in purpose.avoided]
    lines += [
        "later " * step.later + f"{event}{written(event.when)}"
        for step in purpose.steps
        for event in step.events
    ]
    return "".join(f"{line}\n" for line in lines)


def aut_text(purpose: Recording) -> str:
    return _aut_text(
        _listed_edges(purpose, purpose.model) if isinstance(purpose, Assignments) else _edges(purpose)
    )


def _listed_edges(purpose: Purpose, model: Model) -> list[Edge]:
    from rpoo.purposes.listing import listed_edges  # It loads numba.

    return listed_edges(purpose, model)


def _aut_text(edges: Iterable[Edge]) -> str:
    lines: list[str] = []
    size = states = 0
    for source, label, target in edges:
        states = max(states, source + 1, target + 1)
        lines.append(f'({source}, "{label}", {target})\n')
        if (size := size + len(lines[-1])) > MAX_TEXT_BYTES:
            raise InputError(
                f"this purpose would pass the limit of {MAX_TEXT_BYTES / 2**20:g} MB in .aut form; "
                "keep fewer events, or write a .purpose file"
            )
    return f"des (0, {len(lines)}, {states})\n" + "".join(lines)


def _edges(purpose: Recording) -> Iterator[Edge]:
    translator = Translator(purpose.model)
    (accepting,), (refusing,) = purpose.accepting, purpose.refusing
    avoided = dict.fromkeys(text for event in purpose.avoided for text in _expressions(event, translator))
    for state, event in enumerate(purpose.events):
        yield from ((state, text, refusing) for text in avoided)
        runs = [] if purpose.apart else list(_runs(purpose.events[state : state + MAX_STEPS_IN_EVENT]))
        for length, run in reversed(runs):
            yield from ((state, OPTIONAL + text, state + length) for text in _expressions(run, translator))
        yield from ((state, text, state + 1) for text in _expressions(event, translator))
    yield accepting, "ACCEPT", accepting
    if avoided:
        yield refusing, "REFUSE", refusing


def _expressions(event: EventPattern, translator: Translator) -> list[str]:
    if isinstance(event, Quoted):
        is_special = event.text == OTHERWISE or event.text in VERDICTS
        return [OPTIONAL + escape(event.text) if is_special else event.text]
    texts = translator.event(event.patterns, exactly=event.exactly)
    return texts if len(texts) == 1 else [OPTIONAL + text for text in texts]


def _runs(events: Sequence[Actions]) -> Iterator[tuple[int, Actions]]:
    """The first two steps as one event, then the first three, and so on while that is possible."""
    patterns: list[ActionPattern] = []
    for length, event in enumerate(events, 1):
        for pattern in event.patterns:
            # An object fires once in an event, so its actions stand together in the label.
            actors = [earlier.actor for earlier in patterns]
            if pattern.actor in actors and pattern.actor != actors[-1]:
                return
            patterns.append(pattern)
        if length > 1:
            yield length, Actions(tuple(patterns))
