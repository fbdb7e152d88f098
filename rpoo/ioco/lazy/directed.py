"""The view for verdicts of a model whose messages are too many to list.

A real message directs it: `steps_for` fires only what may give that message, with the values that it shows.
`steps` has what a search for internal events needs, and `inputs` adds what a tester may choose from.
Both have samples for open values.

An event whose values have not all shown is *begun*. It is fired again, from its source, for each message.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, cast

from rpoo._support.errors import InputError, ModelError, Span
from rpoo._support.grouping import grouped
from rpoo.ioco.lazy.discards import Discards
from rpoo.ioco.lazy.graph import MidEvent, Node, Step, distinct
from rpoo.ioco.lazy.recall import Recall
from rpoo.ioco.lazy.starts import InputStarts, Start
from rpoo.ioco.lazy.view import Successor
from rpoo.ioco.lazy.wire import WireView, is_input_due
from rpoo.language.model import Choose, Model, Transition
from rpoo.language.values import Ref, Value
from rpoo.messages.atoms import atoms, created_names, is_pattern
from rpoo.messages.json_lines import is_from_json, meaning
from rpoo.messages.matching import names_in_place
from rpoo.messages.message import Label, Message
from rpoo.purposes.purpose import Purpose
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Event
from rpoo.semantics.independence.stubborn import Unlisted
from rpoo.semantics.open_choices import UNSHOWN, Guess, Knowledge, start_open_event, the_samples
from rpoo.semantics.possibilities import Way, each_way
from rpoo.specification.kinds import Specification, State

MOST_LISTED = 100
"""A larger `choose x in a..b` of an input is not listed."""
_MOST_COMBINED = 1_000


class Begun(NamedTuple):
    """In place of the target of an outline. A node with this key follows a message that has not shown."""

    source: Configuration
    start: Start
    untold: frozenset[str]
    shown: tuple[tuple[Label, Message | None], ...] | None = None
    """The labels so far, each with the real message if there was one. None while they are replayed."""


def choices_of(model: Model) -> list[Choose]:
    return [c for each in model.transitions.values() for c in each.conditions if isinstance(c, Choose)]


def has_open_values(model: Model) -> bool:
    return any(choice.is_open for choice in choices_of(model))


def has_long_ranges(model: Model, most: int = MOST_LISTED) -> bool:
    listed = (choice for choice in choices_of(model) if choice.domain and not choice.is_open)
    with suppress(ModelError):  # The firing will tell of it.
        return any(len(choice.options({})) > most for choice in listed)
    return False


def needs_directing(model: Model) -> bool:
    """Whether its verdicts cannot do without this view, or only at a great cost."""
    has_connections = any(cls.connected for cls in model.classes.values())
    return has_connections or model.is_timed or has_open_values(model) or has_long_ranges(model)


def is_unshown(label: Label | None) -> bool:
    """Whether it stands for all the messages that show an open value, and so matches none."""
    return isinstance(label, Message) and UNSHOWN.name in label.text and UNSHOWN.name in atoms(label)


def begun_at(node: Node[State]) -> Begun | None:
    target = node.key.target if isinstance(node.key, MidEvent) else node.key
    return target if isinstance(target, Begun) else None


class DirectedView(WireView):
    may_thin_out = False
    """Whether `inputs` may keep to samples where the choices of one input have too many combinations."""
    has_thinned_out = False
    has_outlines = False
    """Until it has met one, `steps` has every output."""

    def __init__(self, specification: Specification, purpose: Purpose | None, *, exact_names: bool) -> None:
        super().__init__(specification, purpose, exact_names=exact_names)
        assert specification.model and self._reduction
        self._model = model = specification.model
        if self._boundary.is_adjusted and has_open_values(model):
            raise InputError(
                "a verdict reads open values from the model's own messages, so it cannot take "
                "--rename, --hide, --io or --atomic",
                Span(specification.path),
            )
        # A purpose may ask for any one value, and a suite's plan may have any.
        self._listing = Knowledge(guess=the_samples, most_listed=float("inf") if exact_names else MOST_LISTED)
        self._reading = self._listing._replace(guess=None)
        # Any other model has the same states in each view, and so the same number of edges to cover.
        keeps_links = bool(purpose and purpose.facts) or not needs_directing(model)
        self._unlinked = {name for name, cls in model.classes.items() if cls.only_replies and not keeps_links}
        self._discards = None if purpose else Discards(model)
        self._starts = InputStarts(model, has_side_files=self._boundary.is_adjusted)
        self._reduction.recall = Recall(model, partial(self._start, knowledge=self._listing), self._starts)
        self._offered: dict[tuple[Begun, Label | None], list[Step[State]]] = {}
        """The steps of the inputs that were listed, since the tester will send one of them."""
        self._found: dict[tuple[Node[State], Label | None], list[Step[State]]] = {}
        """Of each label that a real message led to fire, the steps."""

    def forget(self) -> None:
        super().forget()
        self._offered, self._found = {}, {}

    def steps(self, node: Node[State]) -> list[Step[State]]:
        if node.steps is None and (begun := begun_at(node)) and begun.shown is not None:
            is_within = isinstance(node.key, MidEvent)
            node.steps = self._next_steps(begun, self._listing) if is_within else []
            node.quiescent = is_within and is_input_due(node)
        return super().steps(node)

    def inputs(self, node: Node[State], listing: Knowledge | None = None) -> list[Step[State]]:
        sending = self._unfired(node, self._starts.listed)
        listing = listing or self._listing._replace(thin_out=self._thinned_out if self.may_thin_out else None)
        sent = (step for begun in sending for step in self._offer(begun, listing))
        return [step for step in (*self.steps(node), *sent) if step.is_input and not is_unshown(step.label)]

    def due_inputs(self, node: Node[State], guess: Guess) -> list[Message]:
        """Those that go on with a begun event, with guesses in place of the samples."""
        if not (begun := begun_at(node)) or not isinstance(node.key, MidEvent):
            return []
        steps = self._next_steps(begun, self._listing._replace(guess=guess))
        labels = (step.label for step in steps if step.is_input and not is_unshown(step.label))
        return [label for label in labels if isinstance(label, Message)]

    def steps_for(
        self, node: Node[State], message: Message, is_input: bool, absent: frozenset[str] = frozenset()
    ) -> list[Step[State]]:
        """Those that may be this message, whatever the system's names, and name no `absent` object."""
        own = [step for step in self.steps(node) if step.is_input == is_input]
        if begun := begun_at(node):
            own, again = [], [begun] * isinstance(node.key, MidEvent)
        else:
            outlines = dict.fromkeys(filter(None, [begun_at(step.target) for step in own])) if own else ()
            again = [each._replace(shown=()) for each in outlines]
            own = [step for step in own if not begun_at(step.target)] if outlines else own
            if is_input:
                again += self._unfired(node, partial(self._starts.directed, like=message, absent=absent))
        for begun in distinct([each._replace(untold=frozenset()) if each.untold else each for each in again]):
            offered = self._offered and not is_from_json(message) and self._offered.get((begun, message))
            own += offered or self._next_steps(begun, self._reading, message, absent)
        named = (step for step in own if isinstance(step.label, Message) and step.label.name == message.name)
        steps = [step for step in named if step.is_input == is_input and not is_unshown(step.label)]
        if absent:
            steps = [step for step in steps if step.label and absent.isdisjoint(created_names(step.label))]
        if again:
            self._found |= grouped(((node, step.label), step) for step in steps)
        return steps

    def steps_on(self, node: Node[State], label: Label, is_input: bool) -> list[Step[State]]:
        if found := self._found.get((node, label)):
            return found
        if not isinstance(label, Message):
            return super().steps_on(node, label, is_input)
        steps = self.steps_for(node, label, is_input, self._all_but(node.key, label))
        return [step for step in steps if step.label == label]

    def steps_labelled(self, node: Node[State], label: Message) -> Iterator[Step[State]]:
        """For a label of its own, as a run had it. A `_` there may be a value that showed only later."""
        absent = self._all_but(node.key, label)
        for step in (*self.steps_for(node, label, True, absent), *self.steps_for(node, label, False)):
            key, begun = step.target.key, begun_at(step.target)
            if step.label == label and begun and isinstance(key, MidEvent):
                begun = begun._replace(shown=tuple((each, None) for each, _ in begun.shown or ()))
                yield step._replace(target=self.node(key._replace(target=cast(State, begun))))
            elif step.label == label:
                yield step

    def may_give(self, node: Node[State], output: Label) -> bool:
        """Whether an output may come before a value shows, though no step has it."""
        if begun := begun_at(node):
            if not isinstance(node.key, MidEvent) or node.quiescent:
                return True
            outlines = [begun]
        else:
            outlines = [each for s in self.steps(node) if not s.is_input and (each := begun_at(s.target))]
        return isinstance(output, Message) and any(output.name in each.untold for each in outlines)

    def is_unproven(self, node: Node[State]) -> bool:
        """Whether it must speak only if some value passes the guards, and no sample does."""
        if node.quiescent:
            return False
        due = [begun_at(step.target) for step in self.steps(node) if not (step.lazy or step.is_input)]
        if None in due or not (due or begun_at(node)):
            return False
        proving = self._listing._replace(guesses_all=True)
        begun = [begun_at(node)] if begun_at(node) else [each._replace(shown=()) for each in due if each]
        return not any(self._next_steps(each, proving) for each in begun if each)

    def _is_unlisted(self, state: Configuration) -> Unlisted:
        def is_unlisted(actor: Ref, transition: Transition) -> bool:
            chooses = self._starts.chooses(self._starts.start(actor, transition))
            return chooses or transition.name in self._starts.sending(state, actor)

        return is_unlisted

    def _successor(self, source: Configuration, event: Event) -> Successor:
        return super()._successor(source, self._discards.joined(source, event) if self._discards else event)

    def _steps_in(self, node: Node[State], source: State, successor: Successor) -> Iterator[Step[State]]:
        return (self._noted(step, (), None) for step in super()._steps_in(node, source, successor))

    def _target(self, source: Configuration, event: Event) -> Configuration:
        if event.untold is None:
            return super()._target(source, event)
        self.has_outlines = True
        return cast(Configuration, Begun(source, self._starts.start(*event.transitions[0]), event.untold))

    def _thinned_out(self, options: Sequence[Value], ways: int) -> Sequence[Value]:
        if len(options) <= 2 or ways * len(options) <= _MOST_COMBINED:
            return options
        self.has_thinned_out = True
        return options[0], options[-1]

    def _offer(self, begun: Begun, knowledge: Knowledge) -> list[Step[State]]:
        steps = self._next_steps(begun, knowledge)
        by_label: dict[tuple[Begun, Label | None], list[Step[State]]] = {}
        # With created objects, a real message may also be another label.
        if self._starts.is_whole_input(begun.source, begun.start) and not self.created:
            for step in steps:
                by_label.setdefault((begun, step.label), []).append(step)
        self._offered |= by_label
        return steps

    def _next_steps(
        self,
        begun: Begun,
        knowledge: Knowledge,
        real: Message | None = None,
        absent: frozenset[str] = frozenset(),
    ) -> list[Step[State]]:
        """Fires the event again, and passes over the messages that have come."""
        shown, source = begun.shown or (), self.node(begun.source)
        messages = [*(message or label for label, message in shown), *([real] if real else [])]
        knowledge = knowledge._replace(shown=cast("tuple[Message, ...]", tuple(messages)))
        first = self._starts.transition(begun.start)
        if shown:  # The label of its first message has the model's names, unless a `_` hides one.
            absent = frozenset() if is_pattern(shown[0][0]) else self._all_but(begun.source, shown[0][0])
        if absent and first.name in self._starts.sending(begun.source, begun.start.starter):
            knowledge = knowledge._replace(absent=absent)
        rule = partial(self._start, begun.start.starter, first=first, knowledge=knowledge)
        steps: list[Step[State]] = []
        for event in each_way(rule, begun.source):
            if isinstance(event, ModelError):
                event.trace = self.events_before(source)
                raise event
            if isinstance(event, Event):
                steps += WireView._steps_in(self, source, begun.source, self._successor(begun.source, event))
        for label, message in shown:
            passed = [step for step in steps if _is_same(step.label, label, message)]
            steps = [later for step in passed for later in self._after(step, label, begun)]
        self.weight += len(steps)
        return distinct([self._noted(step, shown, real) for step in steps] if self.has_outlines else steps)

    def _after(self, step: Step[State], outlined: Label, begun: Begun) -> Iterator[Step[State]]:
        assert step.label
        # If a `_` of the outline stood for a created object, the system's name for that is lost.
        is_lost = created_names(step.label) != created_names(outlined)
        for later in self.steps(step.target):
            if later.label is not None:
                target = self.node(cast(State, begun._replace(shown=()))) if is_lost else later.target
                yield later._replace(event=later.event or step.event, target=target, fired=step.fired)

    def _noted(
        self, step: Step[State], shown: Sequence[tuple[Label, Message | None]], real: Message | None
    ) -> Step[State]:
        """A step of an outline remembers its label, for the next firing."""
        begun, key = begun_at(step.target), step.target.key
        if begun is None or begun.shown is not None or step.label is None:
            return step
        if is_unshown(step.label) or not isinstance(key, MidEvent):
            return step._replace(event=None, target=self.node(cast(State, begun._replace(shown=()))))
        target = cast(State, begun._replace(shown=(*shown, (step.label, real))))
        return step._replace(target=self.node(key._replace(target=target)))

    def _start(self, starter: Ref, way: Way, first: Transition, knowledge: Knowledge) -> Event:
        event = start_open_event(self._model, starter, way, first, knowledge)
        # Else each set of clients that a server has heard from would be a state of its own.
        links = event.effect.links
        for link in [link for link in links if link[0].class_name in self._unlinked]:
            del links[link]
        return event

    def _all_but(self, state: object, label: Label) -> frozenset[str]:
        """The created objects that a model's label does not name."""
        if self.creates and isinstance(state, Configuration):
            return state.created_names.difference(created_names(label))
        return frozenset()

    def _unfired(self, node: Node[State], starts: Callable[[Configuration], Iterable[Start]]) -> list[Begun]:
        state = node.key
        if node.is_skipped or node.is_reduced or not isinstance(state, Configuration):
            return []
        return [Begun(state, start, frozenset(), ()) for start in starts(state)]


def _is_same(label: Label | None, outlined: Label, real: Message | None) -> bool:
    """Whether a label of a later firing is the one that an outline had for a real message."""
    if label is None or is_unshown(label):
        return False
    if real and names_in_place(label, meaning(real, label)) is None:
        return False
    return label == outlined or names_in_place(outlined, label) == list(created_names(outlined))
