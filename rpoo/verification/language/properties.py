"""Gathers the properties to check, from a model and from the command line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rpoo._errors import Diagnostic, InputError
from rpoo._report import warn
from rpoo.language import syntax as s
from rpoo.language.model import Model
from rpoo.language.problems import hint
from rpoo.language.source import Extent, Source, composed
from rpoo.verification.language.checker import FormulaChecker
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.parser import parse_formula
from rpoo.verification.language.syntax import Temporal

PROPER_END = "proper_end"


class Property(NamedTuple):
    name: str
    formula: s.Expr

    @property
    def is_invariant(self) -> bool:
        """With no temporal operator, it must hold in every state."""
        return not any(isinstance(node, Temporal) for node in s.walk(self.formula))


class Properties(NamedTuple):
    declarations: Declarations
    chosen: list[Property]
    proper_end: s.Expr | None
    warnings: list[Diagnostic]


def read_properties(
    model: Model | None, given: Sequence[str] = (), proper_end: str | None = None, *, plain: bool = False
) -> Properties:
    """Each one `given` is a formula, or the name of one of the model's. With none, the model's are chosen.

    Raises `InputError` with all that is wrong, and reports warnings.
    """
    declarations = Declarations(model, plain=plain)
    problems = declarations.problems

    def read(at: Extent) -> s.Expr:
        try:
            formula = parse_formula(at, declarations)
        except InputError as error:
            problems.add(error)
            return s.Name(at, "")
        FormulaChecker(declarations).check(formula)
        return formula

    own = {source.name: read(source.at) for source in (model.properties if model else ())}
    end = own.pop(PROPER_END, None) if proper_end is None else read(_option("--proper-end", proper_end))
    own.pop(PROPER_END, None)
    chosen = {} if given else own
    for number, text in enumerate(given, 1):
        name = composed(text).strip()
        if name in own:
            chosen[name] = own[name]
        elif name.isidentifier() and name not in declarations.values and (advice := hint(name, own)):
            problems.error(f"--property: the model has no property `{name}`{advice}", None)
        else:
            chosen[f"property-{number}"] = read(_option(f"property-{number}", text))
    problems.raise_errors()
    for warning in problems.diagnostics():
        warn(warning.message, warning.span)
    return Properties(declarations, [Property(*each) for each in chosen.items()], end, problems.diagnostics())


def _option(name: str, text: str) -> Extent:
    source = Source(name, text)
    return Extent(source, 0, len(source.text))
