"""Checks a metamorphic relation."""

from __future__ import annotations

from rpoo._support.wording import counted
from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.check.expressions import ExpressionChecker, Globals, Variable
from rpoo.language.check.patterns import PatternChecker
from rpoo.language.limits import MAX_LETS
from rpoo.language.model import FOLLOW_UP, SOURCE
from rpoo.language.shapes import ANY
from rpoo.language.symbols import Symbol

_Variables = dict[str, Variable]


def check_relation(node: s.Relation, known: Globals) -> None:
    with known.problems.watching(node):
        chosen = _check_options(node, known)
        first, *others = [_heading(each, known, chosen, is_input=True) for each in node.selection.headings]
        checker = _checker(known, {name: v for name, v in first.items() if all(name in x for x in others)})
        if node.selection.condition:
            checker.expect(node.selection.condition, "bool", "`when` needs a boolean")
        _check_change(node.change, checker, chosen)
        for compare in node.compares:
            checker = _checker(known, _heading(compare.heading, known, chosen, is_input=False))
            if compare.value and compare.each:
                checker.expect(compare.value, "list", "`each` needs a list")
            elif compare.value:
                checker.shape(compare.value)
        _check_expectation(node.expect, _checker(known, chosen))


def _checker(known: Globals, variables: _Variables) -> ExpressionChecker:
    checker = ExpressionChecker(known)
    checker.variables = dict(variables)
    return checker


def _check_options(node: s.Relation, known: Globals) -> _Variables:
    checker = ExpressionChecker(known)
    for at, option in enumerate(node.options):
        options, name = checker.expect(option.options, "list", "`choose` needs a list"), option.name
        if name.text in (*checker.variables, *known.program.values, SOURCE, FOLLOW_UP):
            known.problems.error(f"`choose` needs a new name, but `{name.text}` is taken", name.at)
        if at == MAX_LETS:
            known.problems.error(f"this is past the limit of {MAX_LETS} `choose` clauses", name.at)
        checker.bind(name, options.item)
    return checker.variables


def _heading(node: s.Heading, known: Globals, chosen: _Variables, *, is_input: bool) -> _Variables:
    """With the variables that it binds."""
    _check_message(node.message, len(node.patterns), known, is_input=is_input)
    checker = _checker(known, chosen)
    for pattern in node.patterns:
        PatternChecker(checker).check(pattern, ANY, "")
    return checker.variables


def _check_message(name: s.Name, arity: int, known: Globals, *, is_input: bool) -> None:
    known.symbols.note(name.at, Symbol("message", name.text))
    sends = [
        (part.message.text, len(part.arguments), cls.environment)
        for cls in known.program.classes.values()
        for part in cls.parts_of(s.Send)
    ]
    arities = sorted({count for message, count, _ in sends if message == name.text})
    if not arities:
        known.problems.unknown(f"no class sends `{name.text}`", name, [message for message, _, _ in sends])
    elif arity not in arities:
        message = f"`{name.text}` is sent with {counted(arities[0], 'argument')}, not {arity}"
        known.problems.error(message, name.at)
    elif (name.text, arity, is_input) not in sends:  # No error, since --environment moves the boundary.
        what, side = ("input", "environment") if is_input else ("output", "system")
        known.problems.warn(f"`{name.text}` is no {what}: no class of the {side} sends it", name.at)


def _check_change(node: s.Change, checker: ExpressionChecker, chosen: _Variables) -> None:
    problems, target = checker.problems, node.target
    if not node.is_of_inputs:
        variables = [name for name in checker.variables if name not in chosen]
        if target.text in variables:
            checker.shape(target)
        else:
            other = ", or `inputs`" * (not node.joint)
            message = f"`{node.kind}` needs a variable that every message after `on` has{other}"
            problems.unknown(f"{message}, not `{target.text}`", target, [*variables, "inputs"])
    elif node.kind in ("add", "delete") and target.text != "input":
        forms = f"`add m(...) {node.joint} input`" if node.joint else "`delete input`, or `delete from xs`"
        problems.error(f"write {forms}", target.at)
    if node.operand is None:
        return
    if node.is_of_inputs and isinstance(node.operand, s.Call):
        _check_message(node.operand.function, len(node.operand.arguments), checker.known, is_input=True)
        for argument in node.operand.arguments:
            checker.shape(argument)
    elif node.is_of_inputs:
        problems.error(
            "an input is a message, as in `m(1)`; for an item, write `add x to xs`", node.operand.at
        )
    elif node.kind == "scale":
        checker.expect(node.operand, "int", "`scale` needs an integer")
    elif node.kind == "paraphrase":
        checker.expect(node.operand, "list", "`paraphrase` needs a list of lists of equal wordings")
    else:
        checker.shape(node.operand)


def _check_expectation(node: s.Expect, checker: ExpressionChecker) -> None:
    condition, problems = node.condition, checker.problems
    lists = {name: Variable(shapes.list_of(ANY), Symbol("variable", name)) for name in (SOURCE, FOLLOW_UP)}
    checker.variables |= lists
    checker.symbols.shapes |= {each.symbol: each.shape for each in lists.values()}
    with problems.watching(node):
        if node.within:
            for side in (condition, node.within):
                checker.expect(side, "list", "`within` needs a list")
        elif not node.in_any_order:
            checker.expect(condition, "bool", "`expect` needs a boolean")
        elif isinstance(condition, s.Comparison) and condition.operator.text == "==":
            for side in (condition.left, condition.right):
                checker.expect(side, "list", "`in any order` needs a list")
        else:
            problems.error("`in any order` follows two lists with `==` between them", condition.at)
    if node not in problems.faulty and not any(each.used for each in lists.values()):
        problems.error(f"this looks at no output; write it over `{SOURCE}` and `{FOLLOW_UP}`", condition.at)
