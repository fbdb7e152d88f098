"""A run of a model: what can happen next, stepping on, and stepping back. It reads and prints nothing."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

from rpoo._support.errors import InputError, LimitError, ModelError, Span
from rpoo._support.limits import Limits
from rpoo._support.progress import note
from rpoo._support.wording import composed
from rpoo.language.model import Choose, Model
from rpoo.language.values import Ref
from rpoo.messages.waits import milliseconds_in
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Event
from rpoo.semantics.labels import Action, EventLabel, receive_of
from rpoo.semantics.objects import initial_configuration
from rpoo.semantics.passing import NOBODY, wait_label
from rpoo.semantics.samples import sampled
from rpoo.semantics.timers import running
from rpoo.simulator import timers
from rpoo.simulator.choosing import Change, fitting, result_among
from rpoo.simulator.describing import listed
from rpoo.simulator.firing import events_of, outcomes, soonest
from rpoo.simulator.object_rules import MadeUpEvent, Refusal, without_nets
from rpoo.simulator.reasons import nearest, net_reasons
from rpoo.simulator.samples import choices_text, open_choices_made
from rpoo.simulator.scenario import MAX_SCENARIO_EVENTS, Result, event_lines
from rpoo.simulator.vocabulary import Vocabulary

MAX_CONFIGURATIONS = 10_000
_REMEMBERED = 50
"""How many positions are kept for `undo`. Earlier ones are found by playing the run again."""


class Move(NamedTuple):
    """An event in a configuration. `rank` is its place among the different results of its label."""

    source: Configuration
    event: Event
    rank: int = 0
    has_samples: bool = True
    """False if an open choice has another value."""
    has_twin: bool = False
    """Whether its label has another result."""

    def result(self) -> Configuration:
        return self.source.after(self.event.effect)

    def change(self) -> Change:
        return self.source, self.result()


class _Position(NamedTuple):
    configurations: list[Configuration]
    created: frozenset[Ref]
    milliseconds: int = 0


class Step(NamedTuple):
    label: EventLabel
    result: Result
    open_choices: tuple[Choose, ...] = ()
    has_samples: bool = True


class Run:
    """The events so far, and every configuration to which they may have led."""

    def __init__(self, model: Model, *, objects_only: bool = False) -> None:
        self.objects_only = objects_only
        self._netless = without_nets(model)
        self.model = self._netless if objects_only else model
        self._vocabulary = Vocabulary(model)
        self._is_open = not objects_only and bool(sampled(model))
        self.is_timed = not objects_only and model.is_timed
        self.steps: list[Step] = []
        try:
            self._start = _Position([initial_configuration(self.model)], frozenset())
        except ModelError as error:
            error.trace = []
            raise
        self._positions = deque([self._start], _REMEMBERED)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def labels(self) -> list[EventLabel]:
        return [step.label for step in self.steps]

    @property
    def lines(self) -> list[str]:
        """As a scenario file has them."""
        return [line for step in self.steps for line in event_lines(step.label, step.result)]

    @property
    def configurations(self) -> list[Configuration]:
        return self._positions[-1].configurations

    @property
    def milliseconds(self) -> int:
        """The time that has passed."""
        return self._positions[-1].milliseconds

    @property
    def open_choices(self) -> list[tuple[Choose, bool]]:
        """Those that its events have made, each with whether its event is one that the samples give."""
        return [(choice, step.has_samples) for step in self.steps for choice in step.open_choices]

    def moves(self) -> list[Move]:
        """The possible events, once for each result. Without nets, the receives of pending messages."""
        with self._tracing():
            if self.objects_only:
                return [move for each in self._possible_labels() for move in self._made_up_moves(each, None)]
            return [move for starter in self._starters() for move in self._moves_of(starter)]

    def is_deadlocked(self) -> bool:
        with self._tracing():
            return not self.objects_only and not self._possible_labels()

    def sampled(self) -> str:
        """The open choices, in words, for which other values may give events that `moves()` lacks."""
        starts = [(source, ref) for source in self.configurations for ref in source.objects if self._is_open]
        with self._tracing():
            ways = (outcome for start in starts for outcome in outcomes(self.model, *start))
            return choices_text(choice for way in ways for choice in open_choices_made(way))

    def fire(self, text: str, span: Span | None = None, result: Result = ()) -> list[Move]:
        """Step on by a label, and keep the result that is named, or else all."""
        wanted = self._vocabulary.label(text, span)
        with self._tracing():
            moves = self._moves_labelled(wanted) if not self.objects_only else []
            moves = moves or self._made_up_moves(wanted, span)
        if not (kept := self._with_result(moves, result)):
            problem = f"this event cannot have the result that was chosen: {listed(result)}"
            raise ImpossibleEventError(problem, span, [])
        self._advance(kept, result)
        return kept

    def wait(self, duration: str = "") -> list[Move]:
        """Let time pass. By default, until a timer next may run out, or has to."""
        if not duration:
            if not (moments := [each for each in self.configurations if any(running(each))]):
                raise InputError("no timer is running, so say how long to wait")
            duration = f"{max(min(map(timers.next_moment, moments)), 1)}ms"
        return self.fire(str(wait_label(milliseconds_in(duration))))

    def take(self, move: Move) -> None:
        """Step on by one of `moves()`."""
        alike = self._moves_labelled(move.event.label) if move.has_twin else []
        self._advance([move], result_among(move.change(), list(map(Move.change, alike))) if alike else ())

    def take_random(self, chance: random.Random) -> Move | None:
        """Any object that can start an event, or time, starts any of them. None at a deadlock."""
        starters = self._starters()
        with self._tracing():
            while starters:
                # Python promises the same numbers in every version for `random()` alone.
                if moves := self._moves_of(starters.pop(int(chance.random() * len(starters)))):
                    move = moves[int(chance.random() * len(moves))]
                    if (length := timers.length_of(move.event.label.actions[0])) and chance.random() < 0.5:
                        move = self._moves_labelled(
                            wait_label(1 + int(chance.random() * min(length, 2**53)))
                        )[0]
                    self.take(move)
                    return move
        return None

    def undo(self, count: int = 1) -> None:
        if count > len(self.steps):
            raise InputError(f"only {len(self):,} to undo" if self.steps else "there is nothing to undo")
        del self.steps[len(self.steps) - count :]
        if count < len(self._positions):
            for _ in range(count):
                self._positions.pop()
            return
        self._positions = deque([self._start], _REMEMBERED)
        for label, result, *_ in self.steps:
            moves = self._made_up_moves(label, None) if self.objects_only else self._moves_labelled(label)
            self._positions.append(self._position_after(self._with_result(moves, result)))

    def _with_result(self, moves: list[Move], result: Result) -> list[Move]:
        if self.objects_only or not result:
            return moves
        return [moves[at] for at in fitting(result, list(map(Move.change, moves)))]

    def _advance(self, moves: list[Move], result: Result) -> None:
        if len(self.steps) == MAX_SCENARIO_EVENTS:
            raise LimitError(f"stopped at the limit of {MAX_SCENARIO_EVENTS:,} events in a run")
        self._positions.append(self._position_after(moves))
        first = moves[0]
        made = tuple(open_choices_made(first.event)) if self._is_open else ()
        self.steps.append(Step(first.event.label, result, made, first.has_samples))

    def _position_after(self, moves: list[Move]) -> _Position:
        created, actions = self._positions[-1].created, moves[0].event.label.actions
        new = {action.other for action in actions if action.kind == "new"}
        results, now = [move.result() for move in moves], self.milliseconds + timers.length_of(actions[0])
        return _Position(results, created if new <= created else created | new, now)

    def _starters(self) -> list[Ref]:
        objects = dict.fromkeys(ref for source in self.configurations for ref in source.objects)
        return [*objects, *[NOBODY] * self.is_timed]

    def _possible_labels(self) -> list[EventLabel]:
        if self.objects_only:
            now = self.configurations[0]
            firsts = (each for each in now.pending if now.in_line(each.queue)[:1] in ([], [each]))
            return [EventLabel((receive_of(message),)) for message in firsts]
        starts = ((source, starter) for source in self.configurations for starter in source.objects)
        labels = dict.fromkeys(event.label for start in starts for event in events_of(self.model, *start))
        return [*labels, *self._labels_of_time()]

    def _labels_of_time(self) -> list[EventLabel]:
        sources = self.configurations if self.is_timed else ()
        actions = (event.label.actions for source in sources for event in timers.offered(self.model, source))
        return list(map(EventLabel, dict.fromkeys(actions)))

    def _moves_labelled(self, label: EventLabel) -> list[Move]:
        first = label.actions[0]
        if first.kind not in timers.TIME_KINDS:
            return self._moves_of(first.actor, label)
        sources = self.configurations if self.is_timed else ()
        return _by_result(
            [Move(one, event) for one in sources for event in timers.labelled(self.model, one, first)]
        )

    def _moves_of(self, starter: Ref, wanted: EventLabel | None = None) -> list[Move]:
        if starter is NOBODY:
            return [move for label in self._labels_of_time() for move in self._moves_labelled(label)]
        by_label: dict[str, list[Move]] = {}
        only = composed(str(wanted)) if wanted else None
        # The samples come first, so that a result has the same rank here as in `moves()`.
        for shown, source in product(
            [None, wanted] if wanted and self._is_open else [None], self.configurations
        ):
            for event in events_of(self.model, source, starter, shown):
                text = composed(str(event.label))
                if only in (None, text):
                    by_label.setdefault(text, []).append(Move(source, event, has_samples=shown is None))
        return [move for alike in by_label.values() for move in _by_result(alike)]

    def _made_up_moves(self, wanted: EventLabel, span: Span | None) -> list[Move]:
        """The object level completes a label, or says what is wrong with it. Then the nets have their say."""
        if not self.objects_only and wanted.actions[0].kind in timers.TIME_KINDS:
            reason = timers.why_not(self.model, self.configurations[0], wanted.actions[0])
            raise self._impossible(wanted, [reason], self._possible_labels(), span)
        refusals: list[Refusal] = []
        allowed: dict[EventLabel, list[Configuration]] = {}
        created, has_nets = self._positions[-1].created, not self.objects_only
        for source in self.configurations:
            try:
                event = MadeUpEvent(self._netless, source, created, tokens_known=has_nets).carry_out(wanted)
            except Refusal as refusal:
                refusals.append(refusal)
                continue
            if self.objects_only:
                return [Move(source, event)]
            allowed.setdefault(event.label, []).append(source)
        for label in allowed:
            if moves := self._moves_labelled(label):
                return moves
        possible = self._possible_labels()
        for label, sources in allowed.items():
            reasons = net_reasons(self.model, sources, label, possible, is_open=self._is_open)
            raise self._impossible(wanted, reasons, possible, span)
        raise self._impossible(wanted, [self._reason(refusals[0])], possible, span)

    def _reason(self, refusal: Refusal) -> str:
        call = refusal.missing and Action("call", *refusal.missing)
        if any(call in step.label.actions for step in self.steps):
            return f"{refusal}; `{call}` was received in the event that sent it, so leave this receive out"
        return str(refusal)

    def _impossible(
        self, wanted: EventLabel, reasons: list[str], possible: list[EventLabel], span: Span | None
    ) -> InputError:
        headline = f"this event cannot happen: {reasons[0]}"
        near = nearest(str(wanted), map(str, possible))
        if near:
            advice = ["The nearest events that can:", *(f"    {label}" for label in near)]
        elif choices := self.sampled():
            advice = [f"No event can happen here with the samples of {choices}."]
        else:
            advice = [] if self.objects_only else ["No event can happen here: this is a deadlock."]
        return ImpossibleEventError(headline, span, [*(f"Also, {other}" for other in reasons[1:]), *advice])

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            if first := soonest(self.model, error):
                raise first from None
            why = "found none with the samples" if self._is_open else "was too long"
            note(f"The search for a shortest trace {why}, so the trace is this run's own.")
            error.trace = list(map(str, self.labels))
            raise


class ImpossibleEventError(InputError):
    """A well-formed label that is not a possible event."""

    def __init__(self, problem: str, span: Span | None, advice: list[str]) -> None:
        super().__init__(problem, span)
        self._advice = advice

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *self._advice])


def _by_result(alike: list[Move]) -> list[Move]:
    """One move for each result of moves that have the same label."""
    if len(alike) == 1:
        return alike
    results: dict[Configuration, Move] = {}
    for tried, move in enumerate(alike):
        results.setdefault(move.result(), move._replace(rank=len(results)))
        if len(results) > MAX_CONFIGURATIONS:
            raise LimitError(
                f"stopped at the limit of {MAX_CONFIGURATIONS:,} configurations that one run may "
                f"lead to, at `{move.event.label}`"
            )
        if tried % 100 == 99:
            Limits().require(0, f"keeping every result of `{move.event.label}`")
    return [move._replace(has_twin=len(results) > 1) for move in results.values()]
