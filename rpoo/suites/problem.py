"""What is to be covered, in the part of a specification that a purpose leaves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rpoo._native.arrays import Flags
from rpoo._support.errors import NoTestError
from rpoo._support.limits import Limits
from rpoo.graphs.paths import NONE
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.product import multiply
from rpoo.ioco.generation.generator import ALWAYS_REFUSED_TOO, require_open
from rpoo.ioco.no_test import NeverAccepts
from rpoo.purposes.table import PurposeTable
from rpoo.suites.criteria import structural
from rpoo.suites.criteria.table import Criterion
from rpoo.suites.planning.game import DeterminisedProduct, determinised, game_of
from rpoo.suites.planning.run_graph import GamePath, RunGraph, runs_of_members, runs_of_moves

WITHHELD = "only behind an input that --uioco withholds"
NO_PASS = "cannot lead to PASS"
NOT_CHOSEN = "on none of the chosen paths"


class CoverageProblem:
    def __init__(
        self, suspension: CompiledAutomaton, table: PurposeTable | None, criterion: Criterion, limits: Limits
    ) -> None:
        self._suspension, self._criterion, self._limits = suspension, criterion, limits
        self._structure: structural.Structure | None = None
        lts, view, origin = suspension.lts, suspension.view, None
        if not criterion.on_traces:
            self._structure = criterion.load()(suspension, limits)
            lts, view, origin = self._structure[:3]
        if table and origin is not None:
            table = replace(table, state_class=table.state_class[origin])
        self._subsets = DeterminisedProduct(suspension.product, suspension.sets, None)
        if table or view is not suspension.view:
            product = multiply(view, table, limits, suspension.unexplored)
            require_open(product)
            self._subsets = determinised(product, table is not None, limits)
        places, aims = self._subsets.product.pairs.T
        self._final: Flags = table.accepting[aims] if table else places < lts.states

    def runs(self, allowed: Flags) -> tuple[RunGraph, Sequence[str]]:
        """With the names of the elements. `allowed` marks the edges of the suspension automaton to use."""
        suspension, structure = self._suspension, self._structure
        if (game := game_of(self._subsets, suspension, allowed)) is None:
            if game_of(self._subsets, suspension, np.ones_like(allowed)):
                raise NoTestError(f"no test: the purpose reaches acceptance {WITHHELD}")
            raise NeverAccepts(ALWAYS_REFUSED_TOO)
        if structure is None:
            game, marked, marks, names = self._criterion.load()(game, suspension)
            return runs_of_moves(game, marked, marks, len(names)), names
        marked, count = structural.edges_begun(structure, self._subsets.product), len(structure.elements)
        runs = runs_of_members(game, self._subsets, self._final, marked, structure.marks, count, self._limits)
        return runs, structure.elements

    def uncovered(
        self, runs: RunGraph, names: Sequence[str], plans: list[GamePath], otherwise: str
    ) -> dict[int, str]:
        """With the reasons. `otherwise` is that of an element which some plan could cover."""
        missing = np.ones(len(names), np.bool_)
        for plan in plans:
            missing[plan.elements] = False
        if not missing.any():
            return {}
        reasons = np.full(len(names), NO_PASS, object)
        if not (kept := self._suspension.kept).all():
            # Only messages have the same numbers with and without the withheld inputs.
            shared = len(self._suspension.view.labels) if self._structure is None else len(names)
            reasons[:shared][self.runs(np.ones_like(kept))[0].best_edges()[:shared] != NONE] = WITHHELD
        reasons[runs.best_edges() != NONE] = otherwise
        impossible = self._structure.impossible if self._structure else {}
        return {each: impossible.get(each, reasons[each]) for each in np.flatnonzero(missing).tolist()}
