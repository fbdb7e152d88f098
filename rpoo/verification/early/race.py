"""Shares out work between the deep runs and a reduced search for each goal, until the checks are decided."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import get_args

from rpoo._support.errors import LimitError
from rpoo._support.limits import Limits
from rpoo.simulator.describing import configuration_lines
from rpoo.specification.specification import Specification
from rpoo.verification.early.goals import Finding, Goal
from rpoo.verification.early.proving import Proof
from rpoo.verification.early.runs import Runs, Style
from rpoo.verification.early.shortening import shortened
from rpoo.verification.early.stepping import Stepper
from rpoo.verification.results import Check, Scenario

MAX_REDUCED_STATES = 1_000_000

# A round is enough for a few runs of each style, which are longer in a larger model.
_LEAST_ROUND = 5_000
_ROUND_PER_TRANSITION = 100
_LATER_SHARE_OF_RUNS = 0.2


class Race:
    def __init__(self, specification: Specification, goals: list[Goal], limits: Limits) -> None:
        self.decided: dict[str, Check] = {}
        self.stopped = ""
        """The limit that a reduced search has met."""
        self.is_cut_off = False
        """Whether a verdict has come from a search that did not end."""
        self._open = list(goals)
        self._stepper = stepper = Stepper(specification)
        self._runs = [Runs(Stepper(specification), self._open, style) for style in get_args(Style)]
        limits = replace(limits, default_states=MAX_REDUCED_STATES)
        self._proofs = [Proof(Stepper(specification), goal, limits) for goal in goals]
        self._ended: list[tuple[int, int]] = []
        classes = stepper.model.classes
        transitions = sum(len(classes[ref.class_name].transitions) for ref in stepper.start.objects)
        self._round = _LEAST_ROUND + _ROUND_PER_TRANSITION * transitions

    @property
    def size(self) -> tuple[int, int]:
        """The states and the transitions of all reduced searches."""
        sizes = [*self._ended, *((proof.states, proof.transitions) for proof in self._proofs)]
        return sum(states for states, _ in sizes), sum(transitions for _, transitions in sizes)

    @property
    def is_violated(self) -> bool:
        return any(check.holds is False for check in self.decided.values())

    @property
    def is_over(self) -> bool:
        return self.is_violated or not self._open

    def go_on(self, work: float = math.inf) -> None:
        """Until it is over, or the reduced searches have done this much in all, or have met a limit.

        The runs keep pace with them, and get one round in any case.
        """
        while not self.is_over:
            proved = sum(proof.stepper.work for proof in self._proofs)
            can_prove = bool(self._proofs) and proved < work
            due = max(min(2 * proved, self._round), _LATER_SHARE_OF_RUNS * proved)
            if sum(runs.stepper.work for runs in self._runs) < (due if can_prove else max(due, self._round)):
                self._note(min(self._runs, key=lambda runs: runs.stepper.work).step())
            elif can_prove:
                self._prove(min(self._proofs, key=lambda proof: proof.stepper.work))
            else:
                return

    def _prove(self, proof: Proof) -> None:
        try:
            self._note(proof.step())
        except LimitError as error:
            self.stopped = str(error)
            self._end(proof.goal)

    def _note(self, finding: Finding | None) -> None:
        if finding is None or finding.goal not in self._open:
            return
        goal, stepper, scenario = finding.goal, self._stepper, None
        if finding.path is not None:
            events, end = shortened(stepper, goal, finding.path)
            lines = configuration_lines(stepper.model, end)
            scenario = Scenario(list(map(stepper.text, events)), None, True, [], lines)
            self.is_cut_off = True
        self.decided[goal.name] = Check(goal.name, goal.is_witness == bool(scenario), scenario)
        self._open.remove(goal)
        self._end(goal)

    def _end(self, goal: Goal) -> None:
        for proof in [proof for proof in self._proofs if proof.goal is goal]:
            self._ended.append((proof.states, proof.transitions))
            self._proofs.remove(proof)
