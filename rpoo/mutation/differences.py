"""A breadth-first search for an observation that a system has and the model forbids, under any names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rpoo._support.errors import LimitError, ModelError
from rpoo.execution.monitor.names import in_real_names
from rpoo.execution.monitor.positions import Position, Stepper
from rpoo.execution.results import Exchange
from rpoo.graphs.search import BreadthFirst
from rpoo.ioco.suspension import SuspensionAutomaton
from rpoo.messages.atoms import created_names
from rpoo.messages.message import LOCK, Label
from rpoo.mutation.behaviour import CRASH, Behaviour, Possible
from rpoo.mutation.overtaking import Lag, Overtaking
from rpoo.specification.connections import Connections


class Difference(NamedTuple):
    trace: Sequence[Label]
    """In the model's names, without the forbidden observation."""
    observation: Label
    allowed: Sequence[Label]


def known_names(positions: Iterable[Position]) -> frozenset[str]:
    """The system's names for the objects that the model still has."""
    return frozenset(pair.real for position in positions for pair in position.names if not pair.loose)


class _ModelSet:
    """Where a system's trace leads in the model, for each naming. If nowhere, all is allowed."""

    def __init__(self, lags: Sequence[Lag]) -> None:
        self.lags, self.positions = lags, [lag.position for lag in lags]
        self.backlog = [message for lag in lags for message in lag.backlog]
        self.known = known_names(self.positions).union(*(created_names(each.label) for each in self.backlog))
        self.inputs: list[tuple[Label, Label, _ModelSet]] | None = None
        self.observed: dict[Label, tuple[Label, _ModelSet] | None] = {}


_Pair = tuple[_ModelSet, Possible, bool]
"""With whether a calm search has just seen LOCK."""


class Finder:
    """What it works out about the model serves every system.

    The order of outputs on different `connections` makes no difference.
    """

    def __init__(
        self,
        automaton: SuspensionAutomaton,
        fixed_names: frozenset[str] | None,
        connections: Connections | None,
    ) -> None:
        self._stepper = Stepper(automaton, fixed_names)
        self._overtaking = connections and Overtaking(self._stepper, connections)
        self._model_sets: dict[frozenset[Lag], _ModelSet] = {}

    def difference(self, system: Behaviour) -> Difference | None:
        """A shortest one; None if the system conforms. Raises `LimitError` if that stays open."""
        return next(self.differences(system), None)

    def differences(self, system: Behaviour, *, calm: bool = False) -> Iterator[Difference]:
        """The shortest first. No trace is followed past one.

        A `calm` search sends an input only where the model is silent, or just after a LOCK.
        """
        try:
            yield from self._differences(system, calm=calm)
        except ModelError as error:  # Only a value that is no sample can lead to one.
            raise LimitError(str(error)) from None

    def _differences(self, system: Behaviour, *, calm: bool) -> Iterator[Difference]:
        def steps(pair: _Pair) -> Iterator[tuple[Label, _Pair]]:
            model, possible, after_lock = pair
            moves = [(label, *seen) for label in possible.outputs if (seen := self._observed(model, label))]
            if not calm or after_lock or self._allowed(model) == [LOCK]:
                moves += self._inputs(model)
            for real, label, target in moves:
                after = system.after(possible, real, target.known)
                if target.lags and (after.members or not after.whole):
                    yield label, (target, after, calm and real == LOCK)

        search = BreadthFirst([(self._model_set([Position(0)]), system.start(), False)], steps)
        whole = True
        for pair in search:
            model, possible, _ = pair
            whole &= possible.whole
            system.visit()
            for label in possible.outputs:
                if self._observed(model, label):
                    continue
                if any(self._stepper.automaton.is_undecided(at.state, label) for at in model.positions):
                    whole = False
                else:
                    yield Difference(search.labels(pair), label, self._allowed(model))
        if not whole:
            raise LimitError("one trace leads to too many states for the budget")

    def _model_set(self, positions: Iterable[Position]) -> _ModelSet:
        return self._lagging([Lag(position) for position in sorted(set(positions))])

    def _lagging(self, lags: Sequence[Lag]) -> _ModelSet:
        key = frozenset(lags)
        return self._model_sets.get(key) or self._model_sets.setdefault(key, _ModelSet(lags))

    def _caught_up(self, model: _ModelSet, message: Exchange) -> _ModelSet | None:
        if not self._overtaking or message.label in (LOCK, CRASH):
            return None
        lags = self._overtaking.after(model.lags, message)
        return None if lags == [] else self._lagging(lags or [])

    def _allowed(self, model: _ModelSet) -> list[Label]:
        return sorted({label for position in model.positions for label in self._stepper.expected(position)})

    def _observed(self, model: _ModelSet, label: Label) -> tuple[Label, _ModelSet] | None:
        if label not in model.observed:
            positions = [] if model.backlog else model.positions
            moves = [move for at in positions for move in self._stepper.moves(at, label, False)]
            if moves and (edge := moves[0].edge):
                model.observed[label] = edge.label, self._model_set(move.position for move in moves)
            else:
                target = self._caught_up(model, Exchange(label, False))
                model.observed[label] = (label, target) if target else None
        return model.observed[label]

    def _inputs(self, model: _ModelSet) -> list[tuple[Label, Label, _ModelSet]]:
        """In the system's names and the model's. After one that some naming leaves open, all is allowed."""
        if model.inputs is None:
            first, found = model.positions[0], []
            for label in self._stepper.allowed(first.state).inputs:
                real = in_real_names(label, first.names)
                if target := self._after_input(model, real):
                    found.append((real, label, target))
            model.inputs = found
        return model.inputs

    def _after_input(self, model: _ModelSet, real: Label) -> _ModelSet | None:
        if model.backlog:  # One input may wait in it, or it could grow for ever.
            is_full = any(message.is_input for message in model.backlog)
            return None if is_full else self._caught_up(model, Exchange(real, True))
        moves = [self._stepper.moves(position, real, True) for position in model.positions]
        return self._model_set(move.position for some in moves for move in some) if all(moves) else None
