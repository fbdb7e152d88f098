"""The class of one mutant: killed, conforming, alive or undecided."""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal, NamedTuple

from rpoo._support.errors import InputError, LimitError, NoTestError, Span
from rpoo._support.grouping import grouped
from rpoo._support.limits import Limits
from rpoo._support.progress import held_back, note
from rpoo._support.wording import printable
from rpoo.formats.machine import Edge
from rpoo.graphs.search import reachable
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.one_order import space_for_traces
from rpoo.ioco.lazy.directed import has_open_values
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.ioco.suspension import MUTE, UNKNOWN, Allowed, SuspensionAutomaton, is_mute
from rpoo.ioco.timing import VIRTUAL
from rpoo.messages.message import Joined, Label
from rpoo.mutation.behaviour import Behaviour, ModelBehaviour
from rpoo.mutation.differences import Difference, Finder
from rpoo.mutation.inputs import Inputs
from rpoo.mutation.kills import CaseEffect, Certainty, ForkingTester, Tester
from rpoo.mutation.machine_behaviour import EdgeTable, MachineBehaviour, MachineSystem
from rpoo.mutation.machine_mutants import EdgeMutant, MachineSubject
from rpoo.mutation.mutants import Mutant, Subject
from rpoo.mutation.open_system import OpenSystem
from rpoo.mutation.open_values import with_samples_for
from rpoo.mutation.queued import QueuedBehaviour
from rpoo.mutation.replaying import ReplayingTester
from rpoo.mutation.virtual_time import SteppedAutomaton
from rpoo.semantics.labels import EventLabel
from rpoo.specification.boundary import Split
from rpoo.specification.connections import Connections
from rpoo.specification.sources import PlainSources, Sources
from rpoo.specification.specification import Specification
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts
from rpoo.suites.assembling import room_for
from rpoo.suites.cases.automata import CachedAutomaton, StoredAutomaton
from rpoo.suites.criteria.table import is_on_values
from rpoo.suites.criteria.timers import halved_tick
from rpoo.suites.exploration import DEFAULT_MAX_STATES
from rpoo.suites.file.storing import collector_paused
from rpoo.suites.suite import Case, Suite

Status = Literal["killed", "conforming", "alive", "undecided"]
System = OpenSystem | MachineSystem

_LEAST_BUDGET = 2_000
_BUDGET_PER_STATE = 2
_TRIAL_BUDGET_PER_STATE = 50
_PAIRS_PER_STATE = 10
_KEPT_SUITES = 64
_MOST_PARTS_OF_A_TICK = 4
_WIDTH = 200


class Kills(NamedTuple):
    """What one suite does to a mutant."""

    status: Status
    must: tuple[str, ...] = ()
    """The cases that fail in every run."""
    may: tuple[str, ...] = ()
    """Those that fail in some runs."""

    @property
    def certainty(self) -> Certainty | None:
        return "must" if self.must else "may" if self.may else None


@dataclass(frozen=True)
class Judgement:
    conforms: bool | None
    """None if the budget ran out."""
    kills: tuple[Kills, ...]
    """One for each suite."""
    trace: tuple[str, ...] = ()
    """If it does not conform: a shortest trace that ends in a forbidden observation, or in CRASH."""
    allowed: tuple[str, ...] = ()
    """What the model allows in place of that observation."""

    @property
    def status(self) -> Status:
        """Under all the suites together."""
        found = {each.status for each in self.kills}
        if "killed" in found or self.conforms:
            return "conforming" if self.conforms else "killed"
        return "undecided" if self.conforms is None or "undecided" in found else "alive"

    @property
    def certainty(self) -> Certainty | None:
        found = {each.certainty for each in self.kills}
        return "must" if "must" in found else "may" if "may" in found else None


class Original:
    """The unchanged model, as the measure of its mutants. It must conform to itself."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.specification = subject.specification()
        self.model = model = self.specification.model
        self.connections = Connections.of(model) if model else None
        self._has_open_values = model is not None and has_open_values(model)
        self.is_directed = bool(self.connections) or self._has_open_values or self.specification.is_timed
        """Whether only the automaton for verdicts can judge a run."""
        self._testers: dict[Suite, tuple[Tester[Any], list[Case]]] = {}
        self._cases_by_edge: dict[Suite, dict[Edge, list[Case]]] = {}
        self._space = _explored(self.specification)
        if self.specification.is_timed and (tick := halved_tick(self.specification)):
            self.specification = replace(self.specification, tick=tick)
            self._space = _explored(self.specification)
        self.tick = self.specification.ticking.tick
        """In milliseconds, and 0 if no time passes."""
        self._finer: dict[int, Original] = {}
        self._suspension = functools.cache(
            lambda uioco: CompiledAutomaton(self.specification, self._space, uioco, Limits())
        )
        for self.uioco in (True,) if subject.uioco else (False, True):
            self.suspension = self._suspension(uioco=self.uioco)
            if (difference := self._judge_itself()) is None:
                return
            if not self.suspension.refused.any():
                break
        assert difference
        lines = [printable(label, _WIDTH) for label in (*difference.trace, difference.observation)]
        problem = (
            "mutants cannot be judged: without its environment, the model's system does not conform to the "
            "model. Does the environment block or answer a synchronous output, or create a system object? "
            "The model forbids the last step of"
        )
        raise InputError("\n    ".join([problem, *lines]), Span(subject.path))

    def _judge_itself(self) -> Difference | None:
        suspension = self.suspension
        self.fixed_names = fixed_names = suspension.specification.fixed_names
        self.automaton = StoredAutomaton(suspension.embedded({n: n for n in range(suspension.sets.states)}))
        measure: SuspensionAutomaton = self.automaton
        if self.tick:
            with held_back():  # The compiled automaton has given the same warnings.
                measure = SteppedAutomaton(
                    self.specification, uioco=self.uioco, max_states=room_for(suspension)
                )
        elif self._has_open_values:
            measure = self._for_verdicts()
        self.finder = Finder(measure, fixed_names, self.connections)
        self._system = self.system(None)
        room = _TRIAL_BUDGET_PER_STATE * (_LEAST_BUDGET + suspension.view.states + suspension.sets.states)
        behaviour = self.behaviour(self._system, room)
        try:
            difference = self.finder.difference(behaviour)
        except LimitError as error:
            raise LimitError(f"stopped, while comparing the unchanged model with itself: {error}") from None
        self.budget = _LEAST_BUDGET + _BUDGET_PER_STATE * behaviour.spent
        """The default, in states of one mutant."""
        return difference

    @functools.cached_property
    def inputs(self) -> Inputs:
        assert self.model
        return Inputs(self._events, self.model, self.fixed_names or frozenset())

    @property
    def _events(self) -> Sequence[EventLabel]:
        return () if isinstance(self._space, Lts) else self._space.events

    @functools.cached_property
    def _edge_table(self) -> EdgeTable:
        assert isinstance(self.subject, MachineSubject)
        return EdgeTable(self.subject.machine, self.specification.boundary)

    @functools.cached_property
    def has_doubtful_inputs(self) -> bool:
        """Whether a run may excuse what ioco forbids: an input may be ignored, or an event may come apart."""
        splits = map(self.specification.boundary.split, self._events)
        return bool(self.suspension.refused.any()) or any(split != Split() for split in splits)

    @property
    def quickest_format(self) -> int:
        """Of the suites that judge as one of version 2 does. Version 1 has all its states worked out."""
        return 2 if self.has_doubtful_inputs or self.is_directed else 1

    @functools.cached_property
    def _judge(self) -> SuspensionAutomaton:
        return self._for_verdicts() if self.has_doubtful_inputs or self.is_directed else self.automaton

    def _for_verdicts(self) -> SuspensionAutomaton:
        with held_back():  # The compiled automaton has given the same warnings.
            return automaton_for_verdicts(
                self.specification, uioco=self.uioco, max_states=room_for(self.suspension), timing=VIRTUAL
            )

    def new_tester(self) -> Tester[Any]:
        """For a case that is in no suite yet."""
        empty = Suite("", None, self.automaton, [], None, self.fixed_names, tick=self.tick or None)
        return self._tester(self._judge, empty)

    def _tester(self, judge: SuspensionAutomaton, suite: Suite) -> Tester[Any]:
        if self.is_directed:
            return ReplayingTester(judge, suite)
        names, has_purpose = suite.fixed_names, suite.purpose is not None
        return ForkingTester(
            judge, names, has_purpose=has_purpose, has_doubtful_inputs=self.has_doubtful_inputs
        )

    def require_observable(self) -> None:
        if is_mute(self.automaton):
            raise NoTestError(f"no test: {MUTE}")

    def tell_relation(self) -> None:
        if self.uioco and not self.subject.uioco:
            note(
                "judging by uioco: only some of the states after a trace take some inputs, "
                "so by ioco the model does not conform to itself"
            )

    def system(self, mutant: Mutant | None) -> System:
        if isinstance(self.subject, MachineSubject):
            return MachineSystem(self._edge_table, mutant if isinstance(mutant, EdgeMutant) else None)
        model = self.subject.load(mutant)
        model = with_samples_for(mutant, model) if mutant and self._has_open_values else model
        return OpenSystem(
            model, self.tick, is_reduced=not isinstance(self._space, Lts) and self._space.is_reduced
        )

    def difference(self, mutant: Mutant | None, system: System, budget: int | None) -> Difference | None:
        """None if it conforms, which only a tick that fits both can show. Else raises `LimitError`."""
        found = self.finder.difference(self.behaviour(system, budget))
        if found or (tick := system.divisor) == self.tick:
            return found
        if not self.tick or tick * _MOST_PARTS_OF_A_TICK < self.tick:
            raise LimitError("the mutant's timers need a much finer tick")
        if tick not in self._finer:
            with held_back():
                self._finer[tick] = Original(replace(self.subject, tick=tick))
        finer = self._finer[tick]
        return finer.difference(mutant, finer.system(mutant), budget and budget * self.tick // tick)

    def behaviour(self, system: System, budget: int | None) -> Behaviour:
        if isinstance(system, MachineSystem):
            return MachineBehaviour(system, budget or self.budget)
        return ModelBehaviour(system, self.inputs, budget or self.budget)

    def under_test(self, system: System, budget: int | None) -> Behaviour:
        """Its behaviour as a case meets it."""
        if self.connections and isinstance(system, OpenSystem):
            return QueuedBehaviour(system, self.inputs, budget or self.budget, self.connections)
        return self.behaviour(system, budget)

    def tester(self, suite: Suite) -> tuple[Tester[Any], list[Case]]:
        """With the cases that count. Under uioco, those that can fail the unchanged model do not."""
        if suite not in self._testers:
            if len(self._testers) == _KEPT_SUITES:
                self._testers.clear()
                self._cases_by_edge.clear()
            judge = (replace(suite, timing=VIRTUAL) if self.specification.is_timed else suite).judge
            tester = self._tester(judge, suite)
            cases = list(suite.cases)
            if self.uioco:
                cases = [c for c in cases if not tester.runs(c, self.under_test(self._system, None)).kill]
            self._testers[suite] = tester, cases
        return self._testers[suite]

    def tester_for(self, suite: Suite, mutant: Mutant | None) -> tuple[Tester[Any], list[Case]]:
        """Without the cases that never come to a mutant's changed edge, which are most."""
        tester, cases = self.tester(suite)
        if not isinstance(mutant, EdgeMutant):
            return tester, cases

        def edges_of(case: Case) -> Collection[Edge]:
            unchanged = MachineBehaviour(MachineSystem(self._edge_table, None), self.budget)
            return unchanged.used if tester.runs(case, unchanged).whole else self._edge_table.all_edges

        if suite not in self._cases_by_edge:
            self._cases_by_edge[suite] = grouped((edge, case) for case in cases for edge in edges_of(case))
        return tester, self._cases_by_edge[suite].get(mutant.before, [])

    def sends_more(self, suite: Suite) -> bool:
        """Whether it may send inputs that the comparison does not, and so kill a mutant that conforms.

        They are those that uioco withholds, those that wait on a connection while the model is busy, and
        those with aimed values.
        """
        automaton = suite.automaton
        is_by_ioco = isinstance(automaton, CachedAutomaton) and not automaton.source.uioco
        return bool(self.connections) or (self.uioco and is_by_ioco) or self._may_aim(suite)

    def _may_aim(self, suite: Suite) -> bool:
        return self._has_open_values and is_on_values(suite.coverage.criterion if suite.coverage else None)

    def require_own(self, suite: Suite, name: str) -> None:
        """Refuses a suite that allows anything else than the model does."""
        automaton, sources = suite.automaton, self.specification.sources
        theirs = automaton.source.sources if isinstance(automaton, CachedAutomaton) else None
        assert not isinstance(theirs, PlainSources)
        if sources and theirs == sources.portable():
            return
        if self.specification.is_timed and not suite.tick:
            raise InputError(_mismatch(self.subject, theirs, ["time"]), Span(name))

        def both(pair: tuple[int, int]) -> tuple[Allowed, Allowed]:
            return automaton.allowed(pair[0]), self._suspension(uioco=False).allowed(pair[1])

        def targets(pair: tuple[int, int]) -> list[tuple[int, int]]:
            found = ((automaton.canonical(there), here) for there, here in _targets(*both(pair)))
            return [pair for pair in found if pair[0] != UNKNOWN]

        # The suite's model may be infinite, and yet allow just the same.
        for pair in islice(
            reachable([(0, 0)], targets), _PAIRS_PER_STATE * (_LEAST_BUDGET + self.suspension.sets.states)
        ):
            there, here = both(pair)
            odd = there.outputs.keys() ^ here.outputs.keys()
            if not self._may_aim(suite):
                odd |= there.inputs.keys() - here.inputs.keys()
            if not odd and there.inputs.keys() != here.inputs.keys():
                odd = self._suspension(uioco=True).allowed(pair[1]).inputs.keys() - there.inputs.keys()
            if odd or suite.fixed_names != self.fixed_names:
                raise InputError(_mismatch(self.subject, theirs, odd), Span(name))


def _mismatch(subject: Subject, sources: Sources | None, odd: Collection[Label]) -> str:
    """A suite of version 1 has no `sources`, and shows --atomic only by its labels."""
    is_atomic = sources.atomic if sources else any(isinstance(label, Joined) for label in odd)
    is_machine = isinstance(subject, MachineSubject)
    if not is_machine and (is_atomic or (sources and any(sources.side_files))):
        return (
            f"this suite was made with {'--atomic' if is_atomic else '--io, --hide or --rename'}, and "
            "mutants are judged by the model's own messages, one at a time; make a suite without it"
        )
    about = f"`{printable(min(odd), _WIDTH)}`" if odd else "the names of objects and enum members"
    options = "--silent and --io" if is_machine else "-D and --environment"
    return (
        f"this suite was made from another model than {subject.path}: they differ about {about}. Give the "
        f"suite's {options}{'' if sources else '; one made with side files cannot be measured'}"
    )


def _explored(specification: Specification) -> StateSpace | Lts:
    try:
        return space_for_traces(specification, Limits(DEFAULT_MAX_STATES, is_fixed=True), threads=1)
    except LimitError as error:
        raise LimitError(f"{error}\nMutants need the model's whole state space; make it smaller.") from None


def _targets(there: Allowed, here: Allowed) -> list[tuple[int, int]]:
    ours = {**here.inputs, **here.outputs}
    return [(to, ours[label]) for label, to in {**there.inputs, **there.outputs}.items() if label in ours]


@functools.lru_cache(maxsize=2)
def original_of(subject: Subject) -> Original:
    return Original(subject)


@collector_paused()
def judge(
    subject: Subject,
    mutant: Mutant | None,
    suites: Sequence[Suite] = (),
    budget: int | None = None,
    *,
    every_case: bool = True,
) -> Judgement:
    """The comparison with the model gets the budget, and so does each suite. None is the unchanged model.

    Without `every_case`, each suite stops at its first case that kills.
    """
    original = original_of(subject)
    system = original.system(mutant)
    try:
        difference = original.difference(mutant, system, budget)
        conforms = difference is None
    except LimitError:
        difference, conforms = None, False

    kills = tuple(
        Kills("conforming")
        if conforms and not original.sends_more(suite)
        else _kills(
            *original.tester_for(suite, mutant), original.under_test(system, budget), difference, every_case
        )
        for suite in suites
    )
    if difference is None:
        if any(each.certainty for each in kills):
            return Judgement(False, kills)
        return Judgement(True, (Kills("conforming"),) * len(suites)) if conforms else Judgement(None, kills)
    trace = tuple(map(str, (*difference.trace, difference.observation)))
    return Judgement(False, kills, trace, tuple(map(str, difference.allowed)))


def _kills(
    tester: Tester[Any], cases: list[Case], system: Behaviour, difference: Difference | None, every_case: bool
) -> Kills:
    """The cases that aim at the difference go first, in case the budget does not last for all."""
    trace = [*difference.trace] if difference else []
    found: dict[str, CaseEffect] = {}
    for case in sorted(cases, key=lambda case: [*case.plan[: len(trace)]] != trace):
        found[case.name] = tester.runs(case, system)
        if found[case.name].kill and not every_case:
            break
    tried = [case.name for case in cases if case.name in found]
    must, may = (tuple(name for name in tried if found[name].kill == each) for each in ("must", "may"))
    is_settled = difference is not None and all(runs.whole for runs in found.values())
    return Kills("killed" if must or may else "alive" if is_settled else "undecided", must, may)
