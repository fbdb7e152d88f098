"""The suspension automaton that gives verdicts, for any specification."""

from __future__ import annotations

from typing import Any

from rpoo._support.errors import InputError, Span
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.directed import has_long_ranges, has_open_values
from rpoo.ioco.lazy.open_automaton import DirectedAutomaton
from rpoo.ioco.lazy.timed import TimedAutomaton
from rpoo.ioco.timing import Timing
from rpoo.specification.connections import Connections
from rpoo.specification.kinds import Specification


def automaton_for_verdicts(
    specification: Specification, *, timing: Timing | None = None, is_live: bool = False, **options: Any
) -> LazyAutomaton:
    """`options` are those of `LazyAutomaton`. Only a timed model heeds `timing`.

    A test that `is_live` meets most states once, and sends one input in each, so it is spared the others.
    So is a log with created objects, each of which may have inputs of its own.
    """
    model, boundary = specification.model, specification.boundary
    has_connections = Connections.of(model) is not None
    if has_connections and (boundary.rename or boundary.is_input or boundary.atomic):
        raise InputError(
            "a verdict tells a message's connection by the model's own label, so with a `connected` class "
            "it cannot take --rename, --io or --atomic",
            Span(specification.path),
        )
    if model and model.is_timed:
        if boundary.atomic:
            raise InputError(
                "a timed model's messages each have their own time, so it cannot take --atomic",
                Span(specification.path),
            )
        return TimedAutomaton(specification, timing or Timing(), **options)
    may_skip_listing = not (boundary.is_adjusted or options.get("exact_names", True))
    skips_listing = model and may_skip_listing and (is_live or has_long_ranges(model) or model.creates)
    if skips_listing or has_connections or (model and has_open_values(model)):
        # A purpose may need any one combination of values.
        may_thin_out = is_live and may_skip_listing and not options.get("purpose")
        return DirectedAutomaton(specification, is_live=may_thin_out, **options)
    return LazyAutomaton(specification, **options)
