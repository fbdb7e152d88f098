"""From a specification and a purpose to the complete test graph, stage by stage."""

from __future__ import annotations

from rpoo._errors import NoTestError
from rpoo._limits import Limits
from rpoo.ioco.graph import TestGraph
from rpoo.ioco.product import ACCEPTING, OPEN, REFUSING, Product, multiply
from rpoo.ioco.pruning import prune
from rpoo.ioco.purposes.purpose import Purpose
from rpoo.ioco.purposes.table import tabulate
from rpoo.ioco.quiescence import quiescent_states
from rpoo.ioco.specification import Specification
from rpoo.ioco.subsets import determinise

_ACCEPTS_AT_ONCE = "the purpose accepts at the start, before the tester sends or sees anything"
_NEVER_ACCEPTS = "the purpose cannot reach acceptance"
_REFUSES_AT_ONCE = f"{_NEVER_ACCEPTS}: it may refuse before the tester sends or sees anything"
_NO_PATH = f"{_NEVER_ACCEPTS}: no behaviour of the specification leads there"
ALWAYS_REFUSED_TOO = (
    f"{_NEVER_ACCEPTS}: to the tester, each behaviour that it accepts looks like one that it refuses"
)


def generate(
    specification: Specification,
    purpose: Purpose,
    *,
    limits: Limits = Limits(),
    threads: int | None = None,
) -> TestGraph:
    """Raises NoTestError, with the cause, if the purpose gives no test."""
    product = _product(specification, purpose, limits, threads)
    require_open(product)
    graph = prune(determinise(product, limits), limits)
    if graph is None:
        raise NoTestError(f"no test: {ALWAYS_REFUSED_TOO}")
    return graph


def require_open(product: Product) -> None:
    outlook = int(product.outlook[0])
    if outlook != OPEN:
        cause = {ACCEPTING: _ACCEPTS_AT_ONCE, REFUSING: _REFUSES_AT_ONCE}.get(outlook, _NO_PATH)
        raise NoTestError(f"no test: {cause}")


def _product(specification: Specification, purpose: Purpose, limits: Limits, threads: int | None) -> Product:
    """A function of its own, so that the state space is freed before the sets are built."""
    space = specification.explore(limits=limits, threads=threads)
    view = specification.view(space, limits=limits)
    return multiply(view, quiescent_states(view, limits), tabulate(purpose, space, limits=limits), limits)
