"""How much of a specification a suite is made from: all of it, or what a purpose needs."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from rpoo._support.errors import LimitError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import held_back, warn
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.product import multiply
from rpoo.ioco.generation.frontier import Findings
from rpoo.ioco.generation.generator import require_open
from rpoo.ioco.generation.on_the_fly import rounds
from rpoo.purposes.purpose import Purpose
from rpoo.purposes.table import PurposeTable, tabulate
from rpoo.specification.specification import Specification
from rpoo.suites.planning.game import determinised, game_of

DEFAULT_MAX_STATES = 1_000_000
"""For exploring a model or a net. Cases for many more would take too long to make, and to run."""

_WHOLE = "This suite needs the whole state space. `rpoo test` does not, and nor does a suite with --purpose"
_EXAMPLE_LINES = 40
_BY_PURPOSE = " that covers responses, messages or transitions"


def whole(
    specification: Specification, purpose: Purpose | None, uioco: bool, limits: Limits, threads: int | None
) -> tuple[CompiledAutomaton, PurposeTable | None]:
    try:
        space = specification.explore(limits=limits_to_explore(specification, limits), threads=threads)
    except LimitError as error:
        if specification.runnable is None:
            raise
        raise LimitError(f"{error}\n{_WHOLE}{_BY_PURPOSE if purpose else ''}.") from None
    suspension = CompiledAutomaton(specification, space, uioco, limits)
    return suspension, tabulate(purpose, space, limits=limits) if purpose else None


def for_purpose(
    specification: Specification,
    purpose: Purpose,
    first: bool,
    uioco: bool,
    observations: int,
    limits: Limits,
    threads: int | None,
    *,
    all_orders: bool,
) -> tuple[CompiledAutomaton, PurposeTable | None]:
    """Raises NoTestError if the purpose is decided at the start."""
    for findings in rounds(
        specification,
        purpose,
        observations=observations,
        first=first,
        all_orders=all_orders,
        limits=limits,
        search_limits=limits_to_explore(specification, limits),
        threads=threads,
    ):
        if first and not findings.is_exact and findings.may_pass:
            suspension = _suspension(specification, findings, uioco, limits)
            if _has_case(suspension, findings.table, limits):
                findings.warn()
                return suspension, findings.table
    findings.warn()
    require_open(findings.product)
    return _suspension(specification, findings, uioco, limits), findings.table


def limits_to_explore(specification: Specification, limits: Limits) -> Limits:
    return replace(limits, default_states=DEFAULT_MAX_STATES) if specification.runnable else limits


def _has_case(suspension: CompiledAutomaton, table: PurposeTable, limits: Limits) -> bool:
    """A case needs more than a way to PASS: inputs that are not withheld, and what may be observed then."""
    product = multiply(suspension.view, table, limits, suspension.unexplored)
    return game_of(determinised(product, True, limits), suspension, suspension.kept) is not None


def _suspension(
    specification: Specification, findings: Findings, uioco: bool, limits: Limits
) -> CompiledAutomaton:
    """The whole, if that is known and within the limits, so that coverage can tell what is left out."""
    with held_back():  # The findings have the same warnings.
        if findings.is_whole:
            with suppress(LimitError):
                return CompiledAutomaton(specification, findings.space, uioco, limits)
        space, unexplored = findings.needed_part()
        return CompiledAutomaton(specification, space, uioco, limits, unexplored)


def warn_of_refusal(suspension: CompiledAutomaton) -> None:
    if not (path := suspension.sets.path_through(suspension.refused)):
        return
    *trace, refused = map(str, suspension.sets.trace(path))
    if len(trace) > _EXAMPLE_LINES:
        trace = [f"// {len(trace) - _EXAMPLE_LINES:,} earlier steps", *trace[-_EXAMPLE_LINES:]]
    where = "\n    ".join(["after this trace:", *trace]) if trace else "at the start."
    warn(
        f"only some of the states that the specification may be in take the input `{refused}`, so a "
        f"system may ignore it; --uioco sends no such input. That is so {where}",
        Span(suspension.specification.path),
    )
