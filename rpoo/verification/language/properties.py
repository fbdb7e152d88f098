"""Gathers the properties to check, from a model and from the command line."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rpoo._support.errors import Diagnostic, InputError
from rpoo._support.progress import warn
from rpoo._support.wording import composed
from rpoo.language import nodes as s
from rpoo.language.model import Model
from rpoo.language.problems import hint
from rpoo.language.source import Extent, Source
from rpoo.verification.language.checker import FormulaChecker
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.parser import parse_formula
from rpoo.verification.language.syntax import DEADLOCK

PROPER_END = "proper_end"
DEADLOCK_FREE, LIVELOCK_FREE, TIMELOCK_FREE = "deadlock-free", "livelock-free", "timelock-free"


class Properties(NamedTuple):
    declarations: Declarations
    chosen: dict[str, s.Expr | None]
    """By name. The checks for deadlocks and livelocks have no formula."""
    proper_end: s.Expr | None
    warnings: list[Diagnostic]


def read_properties(
    model: Model | None, given: Sequence[str] = (), proper_end: str | None = None, *, plain: bool = False
) -> Properties:
    """Each one `given` is a formula, or the name of a check. With none, all that have a name are chosen.

    Raises `InputError` with all that is wrong, and reports warnings.
    """
    declarations = Declarations(model, plain=plain)
    problems = declarations.problems

    read = partial(read_formula, declarations)
    own: dict[str, s.Expr | None] = {DEADLOCK_FREE: None, LIVELOCK_FREE: None}
    if model and model.is_timed:
        own[TIMELOCK_FREE] = None
    own.update({node.name.text: read(node.body) for node in (model.properties if model else ())})
    end = own.pop(PROPER_END, None)
    chosen = {} if given else own
    if proper_end is not None:
        end, chosen[DEADLOCK_FREE] = read(_option("--proper-end", proper_end)), None
    for number, text in enumerate(given, 1):
        name = composed(text).strip()
        if name in own:
            chosen[name] = own[name]
        elif name == PROPER_END:
            problems.error(f"--property: `{name}` is no check of its own; `{DEADLOCK_FREE}` uses it", None)
        elif _is_unknown_name(name, declarations) and (advice := hint(name, own)):
            problems.error(f"--property: the model has no property `{name}`{advice}", None)
        else:
            chosen[f"property-{number}"] = read(_option(f"property-{number}", text))
    problems.raise_errors()
    for warning in problems.diagnostics():
        warn(warning.message, warning.span)
    return Properties(declarations, chosen, end, problems.diagnostics())


def read_formula(declarations: Declarations, at: Extent) -> s.Expr:
    """What is wrong with it goes to the problems of `declarations`."""
    try:
        formula = parse_formula(at, declarations)
    except InputError as error:
        declarations.problems.add(error)
        return s.Name(at, "")
    FormulaChecker(declarations).check(formula)
    return formula


def _is_unknown_name(text: str, declarations: Declarations) -> bool:
    known = {*declarations.values, DEADLOCK, "true", "false"}
    return text.replace("-", "_").isidentifier() and text not in known


def _option(name: str, text: str) -> Extent:
    source = Source(name, text)
    return Extent(source, 0, len(source.text))
