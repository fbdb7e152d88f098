"""Checks the types that a model writes, and those that it names with `type`."""

from __future__ import annotations

from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.check.expressions import ExpressionChecker, Globals
from rpoo.language.dependencies import cycle, in_order_of_use
from rpoo.language.limits import MAX_TYPE_PARTS, MAX_VALUE_NESTING
from rpoo.language.program import Program
from rpoo.language.shapes import ANY, INT, PRIMITIVES, Shape
from rpoo.language.symbols import Symbol

_FORMS = "`int`, `bool`, `str`, `object`, an enum, a class, `a..b`, `(type, type)` or `[type]`"


def shape_of_type(node: s.Expr, program: Program) -> Shape:
    if isinstance(node, s.Name):
        if node.text in program.aliases:
            return shape_of_type(program.aliases[node.text].type, program)
        if node.text in program.enums or node.text in program.classes:
            return Shape("enum" if node.text in program.enums else "object", node.text)
        return PRIMITIVES.get(node.text, ANY)
    if isinstance(node, s.TupleOf):
        return shapes.tuple_of([shape_of_type(item, program) for item in node.items])
    if isinstance(node, s.ListOf) and len(node.items) == 1:
        return shapes.list_of(shape_of_type(node.items[0], program))
    if isinstance(node, s.RecordOf):
        return shapes.record_of({name: shape_of_type(item, program) for name, item in node.by_name().items()})
    return INT if isinstance(node, s.Range) else ANY


def plain_leaves(node: s.Expr, program: Program) -> list[s.Expr]:
    """The ranges and the names in a type, with each `type` written out."""
    found = []
    for leaf in s.leaves(node):
        alias = program.aliases.get(leaf.text) if isinstance(leaf, s.Name) else None
        found += plain_leaves(alias.type, program) if alias else [leaf]
    return found


def check_type(checker: ExpressionChecker, node: s.Expr) -> None:
    problems, program = checker.problems, checker.known.program
    if isinstance(node, s.Name):
        checker.symbols.note(node.at, Symbol("class" if node.text in program.classes else "type", node.text))
        known = (PRIMITIVES, program.enums, program.classes, program.aliases)
        if any(node.text in names for names in known):
            return
        if node.text in program.values and node.text not in problems.unread_names:
            problems.error(f"`{node.text}` is {program.describe_value(node.text)}, not a type", node.at)
        else:
            advice = "; it fits every type" if node.text == "null" else ""
            problems.unknown(f"unknown type `{node.text}`{advice}", node, (n for ns in known for n in ns))
    elif isinstance(node, s.Range):
        checker.shape(node)
    elif isinstance(node, s.RecordOf):
        for field in checker.fields(node):
            check_type(checker, field.value)
    elif isinstance(node, s.TupleOf) or (isinstance(node, s.ListOf) and len(node.items) == 1):
        for item in node.items:
            check_type(checker, item)
    else:
        problems.error(f"this is not a type; a type is {_FORMS}, or a record `{{name: type}}`", node.at)


def check_aliases(known: Globals) -> None:
    """Takes the faulty ones out of the program, so that all the others can be written out."""
    problems, aliases = known.problems, known.program.aliases
    uses = {
        alias: [aliases[n.text] for n in s.leaves(alias.type) if isinstance(n, s.Name) and n.text in aliases]
        for alias in aliases.values()
    }
    measures: dict[str, tuple[int, int]] = {}
    for group in in_order_of_use(uses):
        alias, name = group[0], group[0].name
        with problems.watching(alias):
            if way := cycle(group, uses):
                problems.error(f"type `{name.text}` depends on itself: {way}", name.at)
            else:
                check_type(ExpressionChecker(known), alias.type)
                parts, depth = measures[name.text] = _measure(alias.type, measures)
                if parts > MAX_TYPE_PARTS or depth > MAX_VALUE_NESTING:
                    limit = (
                        f"{MAX_TYPE_PARTS:,} parts"
                        if parts > MAX_TYPE_PARTS
                        else f"{MAX_VALUE_NESTING} levels"
                    )
                    problems.error(f"written out, this type is past the limit of {limit}", name.at)
        for faulty in group if alias in problems.faulty else ():
            del aliases[faulty.name.text]
            measures.pop(faulty.name.text, None)
            problems.unread_names.add(faulty.name.text)


def _measure(node: s.Expr, known: dict[str, tuple[int, int]]) -> tuple[int, int]:
    """How many parts a type has, and how deep they nest. A name of a `type` is a level too."""
    if isinstance(node, s.Name) and node.text in known:
        inner = [known[node.text]]
    else:
        inner = [_measure(item, known) for item in s.inner(node).values()]
    return 1 + sum(parts for parts, _ in inner), max((1 + depth for _, depth in inner), default=0)
