"""Versions 2 and 3 of the suite file: the specification itself, and the plans, one step a line.

Version 3 adds the suite's origin, and a title for each case.

Plans, coverage and specification must fit together, and it would take a new selection to tell whether they
do. So each part has a checksum.
"""

from __future__ import annotations

import functools
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from rpoo._support.errors import InputError, ModelError
from rpoo._support.files import TextFile
from rpoo._support.wording import printable
from rpoo.ioco.suspension import InEvent
from rpoo.language.source import ModelSources
from rpoo.messages.atoms import stored_label
from rpoo.messages.message import Label
from rpoo.messages.waits import as_wait
from rpoo.semantics.samples import sampled
from rpoo.specification.sources import PlainSources, Sources
from rpoo.suites.cases.automata import CachedAutomaton, StoredAutomaton, StoredProduct
from rpoo.suites.cases.graph import CaseGraph, case_of
from rpoo.suites.cases.lazy_game import LazyGame
from rpoo.suites.cases.source import SourceAutomaton
from rpoo.suites.criteria.table import is_on_values, memory_of
from rpoo.suites.file.schema import FORMAT, Damage, Filled, Line, converted
from rpoo.suites.file.version1 import StateRow, StateTable, state_rows
from rpoo.suites.origin import Origin
from rpoo.suites.suite import Coverage, Plan, Suite

_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class _Part(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _File(_Part):
    name: Line
    lines: list[str]

    @property
    def file(self) -> TextFile:
        return TextFile(self.name, "\n".join(self.lines))


class _Model(_Part, tag="model", tag_field="kind"):
    files: Filled[_File]
    constants: dict[str, str] = {}
    environment: list[str] = []
    io: _File | None = None
    hide: _File | None = None
    rename: _File | None = None
    atomic: bool = False
    uioco: bool = False
    tick_ms: Annotated[int, Meta(ge=1)] | None = None


class _Net(_Model, tag="net"):
    pass


class _Lts(_Part, tag="aut", tag_field="kind"):
    name: Line
    inputs: list[Line] = []
    transitions: list[tuple[int, Line, int]] = []
    """Only if some input is one that not all the possible states take."""


class _Stored(_Part):
    """A part of the suspension automaton, as version 1 has it."""

    labels: list[Line]
    states: Filled[StateRow]
    mid_event: list[tuple[int, bool]]
    """The states of which some members lie between two messages of an event, and whether all do."""


class _Position(_Part):
    distance: int
    moves: dict[Line, int]


class _Purpose(_File):
    product: list[_Position] = []
    """Beside a stored automaton, which has no events to read a purpose's text against."""


class _Step(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True, gc=False):
    send: Line | None = None
    observe: Line | None = None


class _Case(_Part, kw_only=True):
    name: Line
    title: Line = ""
    plan: list[_Step]
    closing: list[_Step]


class _Coverage(_Part):
    criterion: Line
    elements: list[Line]
    uncovered: dict[Line, list[int]]
    credits: dict[Line, list[Filled[int]]]
    """For each case, rows of a step and the elements that it reaches."""


class _Suite(_Part, kw_only=True):
    format: str
    version: int
    origin: Origin | None = None
    """It has no checksum, so that a user can change what an update does."""
    specification: _Model | _Net | _Lts
    purpose: _Purpose | None
    observe: int
    cases: Filled[_Case]
    coverage: _Coverage | None
    stored: _Stored
    checksums: dict[str, str]
    max_states: Annotated[int, Meta(ge=1, le=2**62)] | None = None
    """It has no checksum, so that a user can raise it."""


def encode(suite: Suite) -> str:
    game, automaton = suite.game, suite.automaton
    plans = [case.nodes.plan for case in suite.cases if isinstance(case.nodes, CaseGraph)]
    assert game and len(plans) == len(suite.cases)

    @functools.cache
    def step(label: Label) -> _Step:
        return _Step(send=str(label)) if label in plans[0].inputs else _Step(observe=str(label))

    coverage = None
    if suite.coverage:
        credits = {
            plan.name: [[at, *some] for at, some in sorted(plan.credits.items()) if some] for plan in plans
        }
        criterion, elements, _ = suite.coverage
        coverage = _Coverage(criterion, list(elements), suite.coverage.by_reason(), credits)
    cases = [
        _Case(
            name=plan.name,
            title=case.title,
            plan=[*map(step, plan.trace)],
            closing=[*map(step, plan.closing)],
        )
        for case, plan in zip(suite.cases, plans, strict=True)
    ]
    stored, max_states = automaton, None
    if isinstance(automaton, CachedAutomaton):
        stored, max_states = automaton.stored, automaton.source.max_states
    assert isinstance(stored, StoredAutomaton)
    numbers: dict[str, int] = defaultdict(count().__next__)
    rows = state_rows(stored, numbers)
    part = _Stored(list(numbers), rows, [(state, flags.surely) for state, flags in stored.mid_event.items()])
    value = msgspec.to_builtins(
        _Suite(
            format=FORMAT,
            version=3 if suite.origin else 2,
            origin=suite.origin,
            specification=_specification(suite),
            purpose=_purpose(suite),
            observe=game.observations,
            cases=cases,
            coverage=coverage,
            stored=part,
            checksums={},
            max_states=max_states,
        )
    )
    return _laid_out(value | {"checksums": {key: checksum for key, _, checksum in _checksums(value)}}) + "\n"


def _specification(suite: Suite) -> _Model | _Lts:
    if not isinstance(suite.automaton, CachedAutomaton):
        whole = suite.automaton.whole if isinstance(suite.automaton, StoredAutomaton) else None
        if whole and isinstance(whole.sources, PlainSources):
            return _Lts(suite.specification, sorted(whole.sources.inputs), list(whole.sources.transitions))
        return _Lts(suite.specification)
    automaton = suite.automaton.source
    assert isinstance(automaton.sources, Sources)
    sources, main = automaton.sources, automaton.sources.main
    io, hide, rename = (
        _File(each.name, each.text.split("\n")) if each else None for each in sources.side_files
    )
    files = [_File(name, text.split("\n")) for name, text in main.files]
    options = sources.atomic, automaton.uioco, automaton.tick
    return (_Net if sources.is_net else _Model)(
        files, dict(main.constants), list(main.environment), io, hide, rename, *options
    )


def _purpose(suite: Suite) -> _Purpose | None:
    product = suite.game.product if suite.game else None
    if isinstance(product, StoredProduct):
        moves = ({str(label): target for label, target in row.items()} for row in product.moves)
        return _Purpose(suite.purpose or "", [], list(map(_Position, product.distances, moves)))
    if isinstance(product, SourceAutomaton) and product.purpose:
        return _Purpose(product.purpose.name, product.purpose.text.split("\n"))
    return None


def _checksums(value: Any) -> Iterator[tuple[str, str, str]]:
    """The key, the path and the checksum of each part. They do not depend on the layout."""
    parts = [(key, key, value[key]) for key in ("specification", "purpose", "observe", "coverage", "stored")]
    parts += [(f"case {case['name']}", f"cases[{at}]", case) for at, case in enumerate(value["cases"])]
    return ((key, path, f"{zlib.crc32(_canonical(part).encode()):08x}") for key, path, part in parts)


def _laid_out(value: object, indent: str = "\n", *, is_item: bool = False) -> str:
    """JSON with a line for each key and item. Numbers share one, as do the keys of an item with no list."""
    deeper = indent + " "
    if isinstance(value, list) and value and isinstance(value[0], str | dict):
        items = [_laid_out(item, deeper, is_item=True) for item in value]
        return f"[{deeper}{f',{deeper}'.join(items)}{indent}]"
    if isinstance(value, dict) and value and not (is_item and list not in map(type, value.values())):
        items = [f"{_json(key)}: {_laid_out(item, deeper)}" for key, item in value.items()]
        return f"{{{deeper}{f',{deeper}'.join(items)}{indent}}}"
    return _json(value)


def decode(value: object, file: str) -> Suite:
    """Raises `Damage`. `file` is named later, if a plan turns out not to fit the specification."""
    whole = converted(value, _Suite)
    if (whole.origin is None) != (whole.version == 2):
        raise Damage("has the unknown key `origin`" if whole.origin else "lacks the key `origin`")
    for key, path, checksum in _checksums(value):
        if whole.checksums.get(key) != checksum:
            raise Damage(
                f"has been changed, as the checksum of `{printable(key, 80)}` shows; make the suite again",
                path,
            )
    if len({case.name for case in whole.cases}) < len(whole.cases):
        raise Damage("has two cases with one name", "cases")

    specification, purpose, coverage = whole.specification, whole.purpose, whole.coverage
    if isinstance(specification, _Lts):
        name, fixed_names, model = specification.name, None, None
    else:
        source, with_purpose = _loaded(specification, purpose, whole.max_states)
        name, fixed_names = specification.files[0].name, source.load().fixed_names
        model = source.load().specification.model
    tick = None if isinstance(specification, _Lts) else specification.tick_ms
    label = functools.cache(lambda text: (tick and as_wait(text)) or stored_label(text, fixed_names))
    memory = memory_of(coverage.criterion if coverage else None)
    mid_event = {state: InEvent(True, surely) for state, surely in whole.stored.mid_event}
    table = StateTable([*map(label, whole.stored.labels)], whole.stored.states)
    stored = StoredAutomaton(table.states, mid_event)
    if isinstance(specification, _Lts):
        rows = purpose.product if purpose else []
        moves = [{label(text): target for text, target in row.moves.items()} for row in rows]
        product = StoredProduct(moves, [row.distance for row in rows]) if purpose else None
        game = LazyGame(replace(stored, whole=_whole(specification)), product, memory, whole.observe)
    else:
        if coverage and is_on_values(coverage.criterion):  # Its inputs may have aimed values.
            source = replace(source, offered=stored.inputs)
            with_purpose = with_purpose and replace(with_purpose, offered=source.offered)
        game = LazyGame(CachedAutomaton(stored, source), with_purpose, memory, whole.observe)

    steps = {step for case in whole.cases for step in (*case.plan, *case.closing)}
    labels = {step: label(step.send or step.observe or "") for step in steps}
    inputs = {labels[step] for step in steps if step.send is not None}
    cases = []
    for case in whole.cases:
        trace, closing = ([labels[step] for step in part] for part in (case.plan, case.closing))
        credits = {row[0]: row[1:] for row in coverage.credits.get(case.name, ())} if coverage else {}
        cases.append(
            case_of(game, Plan(case.name, trace, closing, credits, inputs), file)._replace(title=case.title)
        )
    covered = (
        Coverage.grouped(coverage.criterion, coverage.elements, coverage.uncovered) if coverage else None
    )
    purpose_name = purpose.name if purpose else None
    return Suite(
        name,
        purpose_name,
        game.automaton,
        cases,
        covered,
        fixed_names,
        game,
        sampled=sampled(model),
        tick=tick,
        origin=whole.origin,
    )


def _whole(lts: _Lts) -> SourceAutomaton | None:
    if not all(0 <= state <= len(lts.transitions) for edge in lts.transitions for state in edge[::2]):
        raise Damage("has a state that no transition leads to", "specification")
    sources = PlainSources(tuple(sorted(lts.transitions, key=lambda edge: edge[0])), frozenset(lts.inputs))
    return SourceAutomaton(sources, False, None) if lts.transitions else None


def _loaded(
    model: _Model, purpose: _Purpose | None, max_states: int | None
) -> tuple[SourceAutomaton, SourceAutomaton | None]:
    """The suspension automaton, and its product with the purpose."""
    files = tuple((each.name, each.file.text) for each in model.files)
    main = ModelSources(files[0][0], files, tuple(model.constants.items()), tuple(model.environment))
    io, hide, rename = (each.file if each else None for each in (model.io, model.hide, model.rename))
    sources = Sources(main, io, hide, rename, model.atomic, isinstance(model, _Net))
    automaton = SourceAutomaton(sources, model.uioco, max_states, tick=model.tick_ms)
    product = automaton.with_purpose(purpose.file) if purpose else None
    try:
        automaton.load()
        # The reader of an `.aut` purpose loads numba, so that waits until a run leaves its plan.
        if purpose and product and Path(purpose.name).suffix.lower() == ".purpose":
            product.load()
    except (InputError, ModelError) as error:
        raise Damage(f"holds a file that cannot be read:\n{error}") from None
    return automaton, product
