"""Which of the environment's transitions may start an input, as far as that can be told without firing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple, cast

from rpoo._support.errors import ModelError
from rpoo.language import nodes as s
from rpoo.language.check.flow import Flow
from rpoo.language.model import Arguments, Choose, Model, Scope, Send, Take, Transition
from rpoo.language.values import Ref
from rpoo.messages.message import Message
from rpoo.semantics.configuration import Bag, Configuration, Slot
from rpoo.semantics.objects import scope_of
from rpoo.semantics.possibilities import Readable
from rpoo.semantics.selection import Selection


class Start(NamedTuple):
    starter: Ref
    transition: int
    """Its position in the class."""


class InputStarts:
    """A transition is *sending* if its event surely begins with an input. A side file may hide that input."""

    def __init__(self, model: Model, *, has_side_files: bool) -> None:
        self._model, self._classes = model, model.classes
        self._has_side_files = has_side_files
        self._sending = cache(self._find_sending)
        self._directed = cache(self._find_directed)
        first = model.first_objects.items()
        self._senders = {name: ref for name, ref in first if self._classes[ref.class_name].environment}
        self._unnamed = Selection(self._may_start_unnamed)
        self._told: dict[tuple[Ref, str, int], tuple[Bag, Arguments, bool]] = {}
        """Each arc's last answer, since an event leaves most bags as they are."""

    def sending(self, state: Readable, starter: Ref) -> frozenset[str]:
        """The names of an object's sending transitions."""
        if not (cls := self._classes[starter.class_name]).environment:
            return frozenset()
        arguments = cast(Arguments, next(iter(state.bag(Slot(starter, "life")))))
        sending, untold = self._sending(starter, arguments)
        for transition in untold:
            for at, arc in enumerate(transition.takes):
                tokens, key = state.bag(Slot(starter, "place", arc.place)), (starter, transition.name, at)
                if (told := self._told.get(key)) is None or told[0] is not tokens or told[1] != arguments:
                    is_told = self._is_told_by(arc, transition, tokens, scope_of(starter, cls, arguments))
                    told = self._told[key] = tokens, arguments, is_told
                if told[2]:
                    sending |= {transition.name}
                    break
        return sending

    def always_sending(self, state: Configuration, starter: Ref) -> frozenset[str]:
        """Those that are, whatever its tokens."""
        if not self._classes[starter.class_name].environment:
            return frozenset()
        return self._sending(starter, state.arguments(starter))[0]

    def listed(self, state: Configuration) -> Iterator[Start]:
        """The sending ones."""
        for starter in state.objects:
            sending, transitions = self.sending(state, starter), self._classes[starter.class_name].transitions
            yield from (Start(starter, at) for at, each in enumerate(transitions) if each.name in sending)

    def directed(self, state: Configuration, like: Message, absent: frozenset[str]) -> Iterator[Start]:
        """The sending ones that may send such a message, and any others that choose from a domain."""
        named = self._senders.get(like.sender)
        senders = [named] if named and Slot(named, "life") in state.bags else []
        for starter in self._unnamed.owners(state, *senders):
            others, by_message = self._directed(starter, self.sending(state, starter))
            is_other = starter.name in absent if starter.created else starter is not named
            yield from others if is_other else by_message.get(like.name, others)

    def chooses(self, start: Start) -> bool:
        return any(isinstance(each, Choose) and each.domain for each in self.transition(start).conditions)

    def is_whole_input(self, state: Configuration, start: Start) -> bool:
        """Whether it is sending, and has no other message."""
        transition = self.transition(start)
        return transition.name in self.sending(state, start.starter) and len(_sends(transition)) == 1

    def transition(self, start: Start) -> Transition:
        return self._classes[start.starter.class_name].transitions[start.transition]

    def start(self, starter: Ref, transition: Transition) -> Start:
        transitions = self._classes[starter.class_name].transitions
        return Start(starter, next(at for at, each in enumerate(transitions) if each is transition))

    def _may_start_unnamed(self, state: Configuration, slot: Slot) -> bool:
        """Whether it is the life of one that `directed` may give though the message has another's name."""
        owner = slot.owner
        if slot.kind != "life" or not self._classes[owner.class_name].environment:
            return False
        return owner.created or bool(self._directed(owner, self.always_sending(state, owner))[0])

    def _find_directed(
        self, starter: Ref, sending: frozenset[str]
    ) -> tuple[list[Start], dict[str, list[Start]]]:
        """Those that are directed whatever the message, and all that are for each name."""
        starts = [Start(starter, at) for at in range(len(self._classes[starter.class_name].transitions))]
        sent = {
            start: {send.message for send in _sends(self.transition(start))}
            for start in starts
            if self.transition(start).name in sending
        }
        others = [start for start in starts if start not in sent and self.chooses(start)]
        return others, {
            name: [start for start in starts if start in others or name in sent.get(start, ())]
            for names in sent.values()
            for name in names
        }

    def _find_sending(self, starter: Ref, arguments: Arguments) -> tuple[frozenset[str], list[Transition]]:
        """Those that are in every state, and those for which a token may tell."""
        cls = self._classes[starter.class_name]
        scope = scope_of(starter, cls, arguments)
        speaking = [each for each in cls.transitions if any(send.turns is None for send in _sends(each))]
        told = [(each, self._is_to_system(each, scope)) for each in speaking if not self._has_side_files]
        told = [
            (each, is_sending or self._is_told_by_classes(each) or is_sending) for each, is_sending in told
        ]
        sending = frozenset(each.name for each, is_sending in told if is_sending)
        return sending, [each for each, is_sending in told if is_sending is None and each.takes]

    def _is_told_by_classes(self, transition: Transition) -> bool:
        """Whether one send surely goes to the system, and none makes the environment send more."""
        assert transition.syntax
        has_input = False
        for send, node in zip(_sends(transition), transition.syntax.all(s.Send), strict=True):
            receivers = map(
                self._classes.__getitem__, self._flow.classes_in(transition.syntax, node.receiver.text)
            )
            own = [cls for cls in receivers if cls.environment]
            has_input |= not (own or send.turns)
            takers = (each for cls in own for each, _ in cls.takers(send.message, len(send.each_argument)))
            if send.synchronous and any(map(_sends, takers)):
                return False
        return has_input

    @cached_property
    def _flow(self) -> Flow:
        assert self._model.program
        return Flow(self._model.program)

    def _is_told_by(self, arc: Take, transition: Transition, tokens: Bag, scope: Scope) -> bool:
        """Whether each token that the arc may take has receivers in the system."""
        with suppress(ModelError):
            scopes = (bound for token in tokens if arc.pattern.match(token, bound := dict(scope)))
            return arc.weight(scope) > 0 and all(self._is_to_system(transition, each) for each in scopes)
        return False

    def _is_to_system(self, transition: Transition, scope: Scope) -> bool | None:
        """None if this scope does not tell all the receivers, even with each value of one choice."""
        if (is_sending := self._has_system_receivers(transition, scope)) is not None:
            return is_sending
        for choice in (each for each in transition.conditions if isinstance(each, Choose)):
            with suppress(ModelError):
                if choice.is_open or isinstance(options := choice.options(scope), range):
                    continue
                if all(self._has_system_receivers(transition, scope | {choice.name: v}) for v in options):
                    return True
        return None

    def _has_system_receivers(self, transition: Transition, scope: Scope) -> bool | None:
        with suppress(ModelError):
            receivers = [send.receiver(scope) for send in _sends(transition)]
            return not any(self._classes[each.class_name].environment for each in receivers)
        return None


def _sends(transition: Transition) -> list[Send]:
    return [action for action in transition.actions if isinstance(action, Send)]
