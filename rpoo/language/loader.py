"""From a file to a model: parse, check, build the closures, and evaluate the first configuration."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rpoo._support.errors import Diagnostic, InputError, ModelError, Span
from rpoo._support.files import FilePath, TextFile, read_text
from rpoo._support.progress import warn
from rpoo.language import nodes as s
from rpoo.language.build.definitions import Definitions, Unavailable
from rpoo.language.build.expressions import Builder, build_function
from rpoo.language.build.nets import NetBuilder, Signature, build_bounds, build_place
from rpoo.language.build.relations import build_relation, try_constants
from rpoo.language.build.system import SystemBuilder, report_failure
from rpoo.language.check.checker import Definition, check_program
from rpoo.language.check.lints import warn_of_messages, warn_of_pending_inputs
from rpoo.language.check.timers import warn_of_timers
from rpoo.language.model import Model, Place, SystemObject
from rpoo.language.problems import Problems
from rpoo.language.program import Parser, Program, Reader, read_program
from rpoo.language.source import ModelSources
from rpoo.language.symbols import Symbols
from rpoo.language.values import List, Member

_NET = "a plain net or a symmetric one; `rpoo convert` makes a model of it"
_NOT_MODELS = {".pnml": _NET, ".xml": _NET, ".aut": "a transition system", ".dot": "a machine"}


def load_model(
    path: FilePath,
    *,
    constants: Mapping[str, str] = {},
    environment: Iterable[str] = (),
    read: Reader = read_text,
) -> Model:
    """Reads a model. `constants` has an expression for each `-D` name. Prints nothing.

    Raises `InputError` with all that is wrong: what has no fault of its own is still evaluated.
    """
    if kind := _NOT_MODELS.get(Path(path).suffix.lower()):  # Or each line would be a syntax error.
        raise InputError(f"a model is needed here, and this is {kind}", Span(str(path)))
    problems = Problems()
    return _built(read_program(path, constants, environment, problems, read), problems)


def open_model(
    path: FilePath, *, constants: Mapping[str, str] = {}, environment: Iterable[str] = ()
) -> Model:
    """As `load_model`, for a user, who is told of its warnings."""
    model = load_model(path, constants=constants, environment=environment)
    for warning in model.warnings:
        warn(warning.message, warning.span)
    return model


def load_sources(sources: ModelSources, *, relations: bool = True) -> Model:
    """As `load_model`, without a look at the disk. A loaded model has its own in `program.sources`."""
    texts, problems = sources.texts, Problems()

    def read(file: FilePath, limit: int) -> str:
        if str(file) not in texts:
            raise InputError("it is not among the files that are kept with the model")
        return read_text(TextFile(str(file), texts[str(file)]), limit)

    program = read_program(sources.path, dict(sources.constants), sources.environment, problems, read, str)
    return _built(program if relations else replace(program, relations={}), problems)


def load_text(text: str, title: str) -> Model:
    return load_sources(ModelSources(title, ((title, text),)))


class Attempt(NamedTuple):
    """As much as could be made of a model."""

    program: Program
    symbols: Symbols
    diagnostics: Sequence[Diagnostic]
    model: Model | None
    """None if there are errors."""


def try_loading(path: FilePath, read: Reader, parse: Parser) -> Attempt:
    """As `load_model`, but it raises nothing. `read` may give texts that are not saved yet."""
    program, symbols, problems = Program(), Symbols(), Problems()
    try:
        program = read_program(path, {}, (), problems, read, parse=parse)
        model = _built(program, problems, symbols)
    except InputError as error:
        return Attempt(program, symbols, error.diagnostics, None)
    return Attempt(program, symbols, model.warnings, model)


def _built(program: Program, problems: Problems, symbols: Symbols | None = None) -> Model:
    checked = check_program(program, problems, symbols)

    definitions = _define(program, checked.definitions, problems)
    warn_of_messages(program, checked.findings, definitions.constants, problems)
    sound = {name: cls for name, cls in program.classes.items() if cls not in problems.faulty}
    warn_of_timers(program, problems)
    for transition in (each for cls in sound.values() for each in cls.all(s.Transition)):
        for arc in () if transition in problems.faulty else transition.all(s.Put):
            _try_durations(arc, definitions, problems)
    signatures = {name: Signature(cls, definitions) for name, cls in sound.items()}
    places = {
        name: [
            build_place(p, signatures[name], definitions)
            for p in cls.all(s.Place)
            if p not in problems.faulty
        ]
        for name, cls in sound.items()
    }
    if program.system is None:
        raise InputError(problems.diagnostics())
    system = SystemBuilder(program.system, definitions, problems)
    objects, pending = tuple(system.objects(signatures)), tuple(system.pending())
    _try_markings(objects, signatures, places, definitions, problems)
    warn_of_pending_inputs(program, pending, problems)
    for relation in program.relations.values():
        try:
            if relation not in problems.faulty:
                try_constants(relation, definitions)
        except (ModelError, Unavailable) as error:
            report_failure(error, problems, definitions.work)
    problems.raise_errors()

    definitions.work.loading = False
    messages = tuple({(node.message.text, len(node.arguments)): None for node in checked.findings.receivers})
    classes = {
        name: NetBuilder(cls, signatures, definitions, messages).build(places[name])
        for name, cls in sound.items()
    }
    properties = tuple(program.properties.values())
    warnings = tuple(problems.diagnostics())
    path = program.sources.path
    relations = tuple(build_relation(each, definitions) for each in program.relations.values())
    return Model(
        path, warnings, classes, definitions.constants, objects, pending, properties, program, relations
    )


def _define(program: Program, in_order: Sequence[Definition], problems: Problems) -> Definitions:
    definitions = Definitions.of(program, {})
    for name, enum in program.enums.items():
        members = [Member(member.text, name, position) for position, member in enumerate(enum.members)]
        definitions.constants[name] = List(tuple(members))
        definitions.constants.update({m.name: m for m in members if program.values[m.name] is enum})
    for node in in_order:
        if node in problems.faulty:
            continue
        if isinstance(node, s.Function):
            definitions.functions[node.name.text] = build_function(node, Builder(definitions))
            continue
        try:
            definitions.constants[node.name.text] = Builder(definitions).value(node.value)({})
        except (ModelError, Unavailable) as error:
            report_failure(error, problems, definitions.work)
    return definitions


def _try_durations(arc: s.Put, definitions: Definitions, problems: Problems) -> None:
    """Those that need no variable. On an arc that a firing may leave out, a fault is a warning."""

    def is_constant(bound: s.Expr) -> bool:
        return all(
            isinstance(use, s.Call) or use.text in definitions.constants for use in s.references(bound)
        )

    if arc.after is None:
        return
    bounds = [each for each in (arc.after.earliest, arc.after.latest) if each and is_constant(each)]
    try:
        if bounds:
            build_bounds(replace(arc.after, earliest=bounds[0], latest=bounds[-1]), Builder(definitions))({})
    except (ModelError, Unavailable) as error:
        if isinstance(error, ModelError) and arc.may_be_left_out and definitions.work.left >= 0:
            problems.warn(error.diagnostics[0].message, error.diagnostics[0].span or arc.at)
        else:
            report_failure(error, problems, definitions.work)


def _try_markings(
    objects: Sequence[SystemObject],
    signatures: Mapping[str, Signature],
    places: Mapping[str, Sequence[Place]],
    definitions: Definitions,
    problems: Problems,
) -> None:
    failed = set()
    for entry in objects:
        scope = dict(
            zip(signatures[entry.ref.class_name].names, entry.arguments, strict=True), self=entry.ref
        )
        for place in places[entry.ref.class_name]:
            try:
                if place.span not in failed:
                    place.initial(scope)
            except (ModelError, Unavailable) as error:
                failed.add(place.span)
                report_failure(error, problems, definitions.work, entry.ref)
