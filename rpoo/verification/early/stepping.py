"""The events of one configuration after another, straight from the semantics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from rpoo._support.errors import LimitError, ModelError, ValueTooLargeError
from rpoo.language.model import Transition
from rpoo.language.values import Ref
from rpoo.semantics.configuration import Bag, Configuration, Slot
from rpoo.semantics.events import Event, start_event
from rpoo.semantics.objects import initial_configuration
from rpoo.semantics.possibilities import Readable, each_way
from rpoo.semantics.symmetry import Fingerprints
from rpoo.semantics.ticks import OffTickError, Urgency, events_of_time, expiries
from rpoo.simulator.firing import MAX_WAYS
from rpoo.specification.specification import Specification

# Copying, comparing or hashing this many items takes about as long as one way through a rule.
_ITEMS_PER_WAY = 40


class _Watched:
    """Notes the slots that are read. None stands for all."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self.read: set[Slot | None] = set()

    def bag(self, slot: Slot) -> Bag:
        self.read.add(slot)
        return self._configuration.bag(slot)

    def mentions(self, ref: Ref) -> bool:
        self.read.add(None)
        return self._configuration.mentions(ref)


class Stepper:
    """It tries a transition again only if what that has read differs from the last configuration."""

    def __init__(self, specification: Specification) -> None:
        assert specification.runnable
        self.specification = specification
        self.model = specification.runnable
        self.start = initial_configuration(self.model)
        self.work = 0.0
        """In ways through a rule. Budgets are counts, not times, so that every run answers the same."""
        self._ticking = specification.ticking if specification.is_timed else None
        self._last = Configuration({})
        self._listed: list[Event] | None = None
        self._known: dict[tuple[Ref, str], list[Event]] = {}
        self._readers: defaultdict[Slot | None, set[tuple[Ref, str]]] = defaultdict(set)

    def events(self, configuration: Configuration) -> Sequence[Event]:
        """All that are possible, those of time last."""
        if configuration is not self._last:
            self._forget_changes(configuration)
        if self._listed is None:
            found: list[Event] = []
            for ref in configuration.objects:
                for transition in self.model.classes[ref.class_name].transitions:
                    known = self._known.get((ref, transition.name))
                    found += self._learn(ref, transition) if known is None else known
            self._listed = found + self._of_time(configuration, found)
        return self._listed

    def like(self, event: Event, configuration: Configuration) -> Event | None:
        """The same event in another configuration, or else one that its transition starts there."""
        started = self._started(*event.transitions[0], configuration) if event.transitions else []
        options = started if event.transitions else self._of_time(configuration)
        same = (each for each in options if each.label.actions == event.label.actions)
        return next(same, started[0] if started else None)

    def after(self, configuration: Configuration, event: Event) -> Configuration:
        self.work += 0.3 + len(configuration.bags) / _ITEMS_PER_WAY / 20
        return configuration.after(event.effect)

    def read_all(self, configuration: Configuration) -> None:
        """Counts a pass over it as work."""
        self.work += sum(map(len, configuration.bags.values())) / _ITEMS_PER_WAY

    def fingerprint(self, fingerprints: Fingerprints, configuration: Configuration) -> bytes:
        before, found = fingerprints.values_read, fingerprints.of(configuration)
        self.work += (fingerprints.values_read - before) / _ITEMS_PER_WAY
        self.read_all(configuration)
        return found

    def text(self, event: Event) -> str:
        return str(event.label) if self.specification.model else event.label.actions[0].name

    @contextmanager
    def tracing(self, path: Callable[[], Sequence[Event]]) -> Iterator[None]:
        """Gives a model error the events that lead to it. A value that has grown too large is a limit."""
        try:
            yield
        except ValueTooLargeError as error:
            span = error.diagnostics[0].span
            raise LimitError(f"stopped at the limit on one value, at {span} ({error.args[0]})") from None
        except ModelError as error:
            if not isinstance(error, OffTickError) or (self._ticking and self._ticking.is_given):
                error.trace = list(map(self.text, path()))
            raise

    def _forget_changes(self, configuration: Configuration) -> None:
        old, new = self._last.bags, configuration.bags
        changed = [slot for slot, bag in new.items() if (was := old.get(slot)) is not bag and was != bag]
        for slot in [None, *changed, *(old.keys() - new.keys())]:
            for rule in self._readers.pop(slot, ()):
                self._known.pop(rule, None)
        self._last, self._listed = configuration, None
        self.read_all(configuration)

    def _learn(self, ref: Ref, transition: Transition) -> list[Event]:
        watched, rule = _Watched(self._last), (ref, transition.name)
        events = self._known[rule] = self._started(ref, transition, watched)
        for slot in watched.read:
            self._readers[slot].add(rule)
        return events

    def _started(self, ref: Ref, transition: Transition, state: Readable) -> list[Event]:
        events = []
        rule = partial(start_event, self.model, ref, first=transition)
        for tried, outcome in enumerate(each_way(rule, state)):
            self.work += 1
            if isinstance(outcome, ModelError):
                raise outcome
            if tried == MAX_WAYS:
                raise LimitError(
                    f"stopped at the limit of {MAX_WAYS:,} ways for `{ref.name}` to try an event"
                )
            if isinstance(outcome, Event):
                events.append(self._ticking.checked(outcome) if self._ticking else outcome)
        return events

    def _of_time(self, configuration: Configuration, others: Sequence[Event] = ()) -> list[Event]:
        if not self._ticking:
            return []
        if any(self._ticking.urgency(event.label) == Urgency.URGENT for event in others):
            return list(expiries(configuration))
        classes = self.model.classes
        self.work += sum(len(classes[ref.class_name].transitions) for ref in configuration.objects)
        return list(events_of_time(self.model, configuration, self._ticking))
