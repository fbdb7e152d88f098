"""Checks a whole program without evaluating any of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.check.classes import ClassChecker, Findings, check_creation, check_message
from rpoo.language.check.expressions import ExpressionChecker, Globals
from rpoo.language.check.relations import check_relation
from rpoo.language.check.types import check_aliases, check_type
from rpoo.language.dependencies import cycle, in_order_of_use
from rpoo.language.limits import MAX_LETS
from rpoo.language.problems import Problems
from rpoo.language.program import Names, Program
from rpoo.language.shapes import ANY, Shape
from rpoo.language.symbols import Symbols

Definition = s.Constant | s.Function


class Checked(NamedTuple):
    definitions: list[Definition]
    """Constants and functions, each after those that it uses, but for functions that call each other."""
    findings: Findings


def check_program(program: Program, problems: Problems, symbols: Symbols | None = None) -> Checked:
    known, findings = Globals(program, problems, symbols=symbols or Symbols()), Findings()
    for name, node in program.values.items():
        if isinstance(node, s.Enum):
            member = Shape("enum", node.name.text)
            known.values[name] = shapes.list_of(member, filled=True) if name in program.enums else member
    _declare_objects(known)
    definitions = _check_definitions(known)
    check_aliases(known)
    for other in [*program.classes.values(), *program.relations.values(), *program.set_aside]:
        if isinstance(other, s.Class):
            ClassChecker(other, known, findings).check()
        elif isinstance(other, Definition):
            _check_definition(other, known)
        elif isinstance(other, s.Relation):
            check_relation(other, known)
        elif isinstance(other, s.Alias):
            check_type(ExpressionChecker(known), other.type)
    if program.system:
        _check_entries(program.system.entries, ExpressionChecker(known, in_system=True), findings)
    return Checked(definitions, findings)


def _check_definition(node: Definition, known: Globals) -> tuple[Shape, int]:
    checker, names = ExpressionChecker(known), Names(known.problems)
    with known.problems.watching(node):
        for parameter in node.parameters if isinstance(node, s.Function) else ():
            names.add(parameter, "a parameter")
            checker.bind(parameter, ANY)
        shape = checker.shape(node.body if isinstance(node, s.Function) else node.value)
    return shape, checker.deepest


def _uses(node: Definition, program: Program) -> Iterator[Definition]:
    if isinstance(node, s.Function):
        found = s.references(node.body, frozenset(parameter.text for parameter in node.parameters))
    else:
        found = s.references(node.value)
    for use in found:
        used = (
            program.functions.get(use.function.text)
            if isinstance(use, s.Call)
            else program.values.get(use.text)
        )
        if isinstance(used, Definition):
            yield used


def uses_of_definitions(program: Program) -> dict[Definition, list[Definition]]:
    constants = [node for node in program.values.values() if isinstance(node, s.Constant)]
    roots: list[Definition] = [*constants, *program.functions.values()]
    return {node: list(_uses(node, program)) for node in roots}


def _check_definitions(known: Globals) -> list[Definition]:
    problems, uses = known.problems, uses_of_definitions(known.program)
    groups = in_order_of_use(uses)
    for group in groups:
        first = group[0]
        if isinstance(first, s.Function):
            _check_functions(group, known)
        elif way := cycle(group, uses):
            problems.error(f"constant `{first.name.text}` depends on itself: {way}", first.name.at)
            problems.faulty.update(group)
            for node in group:
                _check_definition(node, known)
        else:
            shape, _ = _check_definition(first, known)
            if first not in problems.faulty:
                known.values[first.name.text] = shape
    return [node for group in groups for node in group]


def _check_functions(group: list[Definition], known: Globals) -> None:
    """One function, or several that call each other. How deep such calls nest shows only when they run."""
    known.functions.update({node.name.text: (ANY, 0) for node in group})
    known.functions.update({node.name.text: _check_definition(node, known) for node in group})
    if not known.problems.faulty.isdisjoint(group):
        known.problems.faulty.update(group)
        for node in group:
            del known.functions[node.name.text]


def _declare_objects(known: Globals) -> None:
    program = known.program
    for node in s.walk(program.system) if program.system else ():
        if isinstance(node, s.Object):
            name, class_name = node.name.text, node.class_name.text
            if name in program.values:
                known.problems.error(
                    f"object `{name}` has the name of {program.describe_value(name)}", node.name.at
                )
                known.problems.faulty.add(node)
            table = known.families if node.index else known.objects
            shape = Shape("object", class_name if class_name in program.classes else "")
            table[name] = shapes.one_of([shape, table.get(name, shape)])


def _check_let(node: s.Let, checker: ExpressionChecker, earlier: int) -> Shape:
    name, known, problems = node.name.text, checker.known, checker.problems
    if earlier == MAX_LETS:
        problems.error(f"this is past the limit of {MAX_LETS} `let` names in force at once", node.name.at)
        problems.raise_errors()
    taken = ""
    if name in checker.variables:
        taken = "a variable already"
    elif name in known.objects or name in known.families:
        taken = "an object"
    elif name in known.program.values:
        taken = known.program.describe_value(name)
    with problems.watching(node):
        shape = checker.shape(node.value)
        if taken:
            problems.error(f"`let` needs a new name, but `{name}` is {taken}", node.name.at)
    return ANY if taken else shape


def _check_entries(
    entries: Iterable[s.Located], checker: ExpressionChecker, findings: Findings, lets: int = 0
) -> None:
    watching, bindings = checker.problems.watching, ExitStack()
    for entry in entries:
        if isinstance(entry, s.Let):
            bindings.enter_context(checker.binding(entry.name, _check_let(entry, checker, lets)))
            lets += 1
        elif isinstance(entry, s.For):
            with watching(entry):
                source = checker.expect(entry.source, "list", "`for` needs a list")
            with checker.binding(entry.variable, source.item), checker.perhaps(not source.filled):
                _check_entries(entry.entries, checker, findings, lets)
        elif isinstance(entry, s.Object):
            if entry.index:
                with watching(entry.index):
                    checker.shape(entry.index)
            with watching(entry):
                check_creation(checker, entry)
        elif isinstance(entry, s.Pending):
            with watching(entry):
                checker.expect(entry.sender, "object", "a sender must be an object")
                check_message(checker, entry, findings)
    bindings.close()
