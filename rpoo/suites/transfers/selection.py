"""From a suspension automaton to the suite of `--cover transfers`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rpoo._support.errors import InputError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.messages.message import LOCK
from rpoo.specification.specification import Specification
from rpoo.suites.assembling import assembled, planned
from rpoo.suites.criteria.table import TRANSFERS
from rpoo.suites.suite import Coverage, Plan, Suite
from rpoo.suites.transfers.checks import checks, identifying_paths, require_room
from rpoo.suites.transfers.guarantee import guarantee_of
from rpoo.suites.transfers.identifiers import Identifiers, Inputs
from rpoo.suites.transfers.machine import Machine, Transfer
from rpoo.suites.updating import updated

UNCHECKED = "taken, but no output can follow that would show its target"

_BYTES_PER_PAIR = 60


def require_transfers(specification: Specification, others: Mapping[str, object]) -> None:
    """`others` has the options that would choose or drop plans, by their names."""
    if other := next((name for name, given in others.items() if given), None):
        raise InputError(f"--cover transfers needs all of its own cases, so it does not go with --{other}")
    if specification.is_timed:
        raise InputError(
            "--cover transfers is not for a timed model, whose state changes while a case checks it; "
            "use --cover edges or timers",
            Span(specification.path),
        )


def transfers_suite(
    suspension: CompiledAutomaton,
    extra_states: int,
    observations: int,
    format_version: int,
    limits: Limits,
    earlier: Sequence[Plan],
) -> Suite:
    machine = Machine(suspension, limits)
    limits.require(_BYTES_PER_PAIR * len(machine.rows) ** 2, f"telling {len(machine.rows):,} states apart")
    identifiers = Identifiers(*machine.tables())
    doubtful = np.flatnonzero(identifiers.apart.sum(1) < len(machine.rows) - 1).tolist()
    paths = identifying_paths(machine, _sequences(machine, identifiers), doubtful)
    require_room(machine, paths, extra_states)
    guarantee = guarantee_of(suspension, machine, identifiers.apart, extra_states)

    transfers = [each for each in machine.transfers() if each.labels not in ((), (LOCK,))]
    unchecked = {
        number: UNCHECKED
        for number, each in enumerate(transfers)
        if guarantee.states > 1 and machine.rows[each.target] and not any(paths[each.target])
    }
    elements = {each: number for number, each in enumerate(transfers) if number not in unchecked}
    plans = []
    for number, (trace, credits) in enumerate(checks(machine, paths, extra_states, elements), 1):
        plans.append(planned(suspension, f"case-{number}", trace, credits, observations))
        if number % 1000 == 0:
            progress(work := f"making case {number:,}")
            limits.require(0, work)
    coverage = Coverage(TRANSFERS, [_name(machine, each) for each in transfers], unchecked)
    plans = updated(suspension, plans, earlier, observations)
    suite = assembled(suspension, plans, coverage, observations, format_version)
    return replace(suite, guarantee=guarantee) if transfers else suite


def _sequences(machine: Machine, identifiers: Identifiers) -> Iterator[tuple[int, Inputs]]:
    """Many systems ignore an input that they do not expect, and that may tell the remaining pairs apart."""
    yield from identifiers.sequences(identifiers.apart)
    if np.triu(~identifiers.apart, 1).any():
        yield from Identifiers(*machine.tables(ignoring=True)).sequences(~identifiers.apart)


def _name(machine: Machine, transfer: Transfer) -> str:
    return f"{machine.name(transfer.source)}: {' '.join(map(str, transfer.brief))}"
