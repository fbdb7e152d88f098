"""From a specification and a purpose to the complete test graph, stage by stage."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from rpoo._support.errors import NoTestError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import warn
from rpoo._support.wording import printable
from rpoo.ioco.compiled.product import ACCEPTING, HOPELESS, REFUSING, Product
from rpoo.ioco.generation.on_the_fly import rounds
from rpoo.ioco.generation.overlaps import require_one_edge_each
from rpoo.ioco.generation.pruning import one_case, prune
from rpoo.ioco.generation.test_graph import TestGraph
from rpoo.ioco.generation.wildcards import ADVICE, Wildcards
from rpoo.ioco.no_test import NeverAccepts, explaining
from rpoo.messages.message import JOINT
from rpoo.purposes.purpose import ACCEPTS_AT_ONCE, Purpose
from rpoo.semantics.labels import EventLabel
from rpoo.semantics.samples import sampled
from rpoo.specification.boundary import Split
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace

_REFUSES_AT_ONCE = ": it may refuse before the tester sends or sees anything"
ALWAYS_REFUSED_TOO = ": to the tester, each behaviour that it accepts looks like one that it refuses"


def generate(
    specification: Specification,
    purpose: Purpose,
    *,
    first: bool = False,
    limits: Limits = Limits(),
    threads: int | None = None,
) -> TestGraph:
    """With `first`, just the first test case. Raises NoTestError, with the cause, if there is no test."""
    wildcards = Wildcards(specification)
    # The cause of there being no test lies in the specification that was explored.
    with explaining(wildcards.specification, purpose) if wildcards.choices else nullcontext():
        graph = _graph(wildcards, purpose, first, limits, threads)
    require_one_edge_each(graph, ADVICE, Span(specification.path))
    return replace(graph, _sampled=sampled(specification.model))


def _graph(
    wildcards: Wildcards, purpose: Purpose, first: bool, limits: Limits, threads: int | None
) -> TestGraph:
    specification = wildcards.specification
    # Wildcards watch each guard that is evaluated, and ask which inputs every member of a set takes.
    found = rounds(
        specification,
        purpose,
        first=first,
        all_orders=bool(wildcards.choices),
        limits=limits,
        threads=threads,
    )
    findings = next(each for each in found if each.is_exact or (first and each.may_pass))
    found.close()  # which frees the search
    wildcards.require_sound(findings, purpose)
    findings.warn()
    require_open(findings.product)
    graph = prune(findings.sets, limits) if findings.sets else None
    if graph is None:
        raise NeverAccepts(ALWAYS_REFUSED_TOO)
    graph = one_case(graph) if first else graph
    if isinstance(findings.space, StateSpace) and specification.model:
        _warn_of_split_events(findings.space.events, specification, graph)
        _warn_of_connections(findings.space.events, specification)
    return graph


def _warn_of_split_events(
    events: Iterable[EventLabel], specification: Specification, graph: TestGraph
) -> None:
    boundary = specification.boundary
    for event in events:
        if boundary.split(event) != Split():
            messages = [message for run in boundary.view_event(event).runs for message in run]
            if any(message.is_input and message.text in graph.inputs for message in messages):
                shown = printable(JOINT.join(filter(None, (message.text for message in messages))), 200)
                warn(
                    "this test graph holds only if the inputs of one event arrive together, with nothing "
                    f"done in between, as in `{shown}`; `rpoo run` and `rpoo test` do not need that",
                    Span(specification.path),
                )
                return


def _warn_of_connections(events: Iterable[EventLabel], specification: Specification) -> None:
    boundary = specification.boundary
    crossing = (message for event in events for message in boundary.crossing(event))
    if boundary.connected and len({message.connection for message in crossing}) > 1:
        warn(
            "this test graph holds only if no message overtakes one of an earlier event on another "
            "connection; `rpoo run` and `rpoo test` do not need that",
            Span(specification.path),
        )


def require_open(product: Product) -> None:
    outlook = int(product.outlook[0])
    if outlook == ACCEPTING:
        raise NoTestError(f"no test: {ACCEPTS_AT_ONCE}")
    if outlook == REFUSING:
        raise NeverAccepts(_REFUSES_AT_ONCE)
    if outlook == HOPELESS:
        raise NeverAccepts(reached=set(np.unique(product.pairs[:, 1]).tolist()))
