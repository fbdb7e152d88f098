"""Explores a specification in rounds, as far as a purpose needs it.

A round expands the states that the last one found to be needed, and looks ahead from them blindly. The
stages of generation then run on that part, and name the states that are needed next. A lookahead in
proportion to what is needed makes the rounds few, and costs about as much as those stages do anyway.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Generator
from functools import partial

import numpy as np

from rpoo._native.arrays import Flags
from rpoo._native.compiled import interruptibly
from rpoo._support.errors import LimitError
from rpoo._support.limits import Limits
from rpoo._support.progress import note, progress
from rpoo.ioco.compiled.one_order import search_for_traces
from rpoo.ioco.generation.frontier import Findings
from rpoo.purposes.purpose import Purpose
from rpoo.semantics.ticks import OffTickError
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts
from rpoo.statespace.partial import Lookahead, PartialSearch
from rpoo.statespace.reduction import StartedAgainError

FIRST_LOOKAHEAD = Lookahead(size=2**18, ways=2048, share=0.5)
LEAST_LOOKAHEAD = Lookahead(size=2048, ways=64, share=0.5)

# A lookahead was of use if one in so many of its states proved to be needed.
_USEFUL = 4
# After so many rounds in a row have asked for parked states, the lookahead takes in all of those.
_PARKED_ROUNDS = 4
# A round that meets a limit is tried again with less lookahead, but not often if that takes long.
_SLOW_SECONDS, _SLOW_TRIES = 2, 3
# An endless graph takes minutes to meet a limit, so the advice that comes with one is given at this size too.
MANY_STATES = 200_000

_NARROW = "A purpose that avoids more events needs fewer states."
_FIRST = "--first stops at the first test case."


def rounds(
    specification: Specification,
    purpose: Purpose,
    *,
    observations: int = 0,
    first: bool = False,
    all_orders: bool = False,
    limits: Limits,
    search_limits: Limits | None = None,
    threads: int | None,
) -> Generator[Findings, None, None]:
    """Ever more findings, up to exact ones. The caller calls `warn` on those that it uses.

    A suite gives the number of its closing `observations`. With `first`, the caller may stop early.
    A large space keeps only its suspension traces and the purpose's verdicts, unless it has `all_orders`.
    """
    find = partial(
        Findings,
        specification,
        purpose,
        observations=observations,
        until_accepted=first and not observations,
        limits=limits,
    )
    if specification.runnable is None:
        lts = specification.explore(limits=limits)
        assert isinstance(lts, Lts)
        yield find(lts, np.zeros(lts.states, np.bool_))
        return

    model, ticking = specification.runnable, specification.ticking
    begin = partial(PartialSearch, model, search_limits or limits, threads, ticking)
    if not all_orders:
        begin = partial(search_for_traces, specification, purpose, search_limits or limits, threads)
    search = interruptibly(begin)
    explorer, findings = _Explorer(specification, search, find), None
    advice, is_advised = [_FIRST] * (not first), False
    while findings is None or not findings.is_exact:
        needed = int(np.count_nonzero(findings.needed)) if findings else 0
        try:
            search.reconsider(needed)
            if not is_advised and needed > MANY_STATES:
                is_advised = True
                many = f"over {MANY_STATES:,} states are needed, perhaps endlessly many."
                note(" ".join([many, _NARROW, *advice]))
            findings = explorer.after(findings)
        except StartedAgainError:
            explorer, findings = _Explorer(specification, search, find), None
            continue
        except OffTickError as error:
            ticking.refine(error)
            search = interruptibly(begin)
            explorer, findings = _Explorer(specification, search, find), None
            continue
        except LimitError as error:
            if findings is None:
                raise
            findings.warn(is_current=False)
            growing = search.what_grows()
            lines = [str(error), *[growing] * (growing not in str(error)), findings.long_closure() or _NARROW]
            raise LimitError("\n".join(lines + advice)) from None
        yield findings


class _Explorer:
    def __init__(
        self,
        specification: Specification,
        search: PartialSearch,
        find: Callable[[StateSpace | Lts, Flags], Findings],
    ) -> None:
        self._specification, self._search, self._find = specification, search, find
        self._parked_rounds = self._slow_tries = 0

    def after(self, last: Findings | None) -> Findings:
        search = self._search
        wanted, lookahead = (1, FIRST_LOOKAHEAD) if last is None else self._plan(last.needed)
        search.expand(wanted)
        while True:
            search.look_ahead(lookahead)
            started = time.monotonic()
            try:
                return self._findings()
            except LimitError:
                self._slow_tries += time.monotonic() - started > _SLOW_SECONDS
                looked_at = int(np.count_nonzero(search.looked_at))
                if not looked_at or self._slow_tries >= _SLOW_TRIES:
                    raise
            lookahead = lookahead._replace(size=min(lookahead.size // 8, looked_at // 2))

    def _plan(self, needed: Flags) -> tuple[int, Lookahead]:
        """Keeps what is needed. Gives the number of states to expand, and the lookahead from them."""
        search, tally = self._search, self._search.tally
        looked_at = search.looked_at
        was_useful = _USEFUL * np.count_nonzero(needed & looked_at) >= np.count_nonzero(looked_at)
        if not was_useful:
            search.excuse_growth()
        self._parked_rounds = self._parked_rounds + 1 if (needed & search.parked).any() else 0
        park = self._parked_rounds % _PARKED_ROUNDS > 0 or not self._parked_rounds
        wanted = search.keep(needed, park=park)

        states = int(np.count_nonzero(needed))
        progress(f"exploring for the purpose: {states:,} states are needed so far")
        each = 1 + int(tally["transitions"]) / max(1, states - wanted)
        # So a wide purpose or a long chain takes few rounds, and a narrow purpose takes small ones.
        ahead = states * (3 if was_useful else 1 / 4) + (0 if park else int(tally["states"]) - states)
        least = LEAST_LOOKAHEAD
        return wanted, Lookahead(
            least.size + int(ahead * each), least.ways + int(ahead), 1 if was_useful else least.share
        )

    def _findings(self) -> Findings:
        space = self._specification.labelled(self._search.space())
        findings = self._find(space if self._specification.model else space.lts, self._search.unexplored)
        findings.is_exact  # noqa: B018, since this work may meet a limit too
        return findings
