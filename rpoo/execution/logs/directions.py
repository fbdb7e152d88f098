"""Tells a log's inputs from its outputs, even among labels that the specification never has."""

from __future__ import annotations

from rpoo._support.errors import InputError
from rpoo._support.wording import composed
from rpoo.execution.logs.traces import TraceLine
from rpoo.execution.monitor.monitor import Monitor
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.language.model import Send
from rpoo.messages.atoms import is_created
from rpoo.messages.message import LOCK, Label, Message
from rpoo.messages.parser import flaw_in
from rpoo.specification.boundary import is_input_by_default


class Directions:
    def __init__(self, automaton: LazyAutomaton, monitor: Monitor) -> None:
        self._automaton = automaton
        self._monitor = monitor
        self._boundary = automaton.specification.boundary
        self._model = model = automaton.specification.model
        self._sides = {each.name: each.environment for each in model.classes.values()} if model else {}
        self._objects = {o.ref.name: self._sides[o.ref.class_name] for o in model.objects} if model else {}
        self._senders: dict[str, set[bool]] = {}
        for cls in model.classes.values() if model else ():
            for action in (action for transition in cls.transitions for action in transition.actions):
                if isinstance(action, Send):
                    self._senders.setdefault(action.message, set()).add(cls.environment)
        self._file_labels = (
            {} if model else {composed(str(label)): label for label in automaton.view.directions}
        )

    def messages(self, line: TraceLine) -> tuple[Label, ...]:
        """A file's label is found whether its accents are composed or not."""
        messages = self._monitor.messages(line.label)
        if (
            self._model
            or (text := str(line.label)).isascii()
            or messages[0] in self._automaton.view.directions
        ):
            return messages
        if self._automaton.specification.has_unlisted_labels:  # A net's labels are composed.
            return (composed(text),)
        return (self._file_labels.get(composed(text), messages[0]),)

    def is_input(self, message: Label, line: TraceLine) -> bool | None:
        """None if nothing tells."""
        if message == LOCK:
            return False
        if line.mark:
            return line.mark == "input"
        if (known := self._automaton.view.directions.get(message)) is not None:
            return known
        if self._boundary.is_input or not self._model:
            return (self._boundary.is_input or is_input_by_default)(str(message))
        if isinstance(message, Message):
            return self._by_classes(message, line)
        if not self._boundary.rename:
            hint = "; JSON lines need a file whose name does not end in .trace" * str(message).startswith("{")
            hint = f"; {flaw}" if (flaw := flaw_in(str(message))) else hint
            raise InputError(f"expected LOCK or a message such as `sender:receiver.name(1)`{hint}", line.span)
        return self._by_trying(message)

    def _by_classes(self, message: Message, line: TraceLine) -> bool | None:
        sender, receiver = map(self._is_environment, (message.sender, message.receiver))
        if sender is not None and sender == receiver:
            if (known := self._by_trying(message)) is not None:  # A system's name may look like a model's.
                return known
            side = "environment" if sender else "system"
            raise InputError(f"this message stays within the {side}, so it is no input or output", line.span)
        if sender is not None or receiver is not None:
            return not receiver if sender is None else sender
        senders = self._senders.get(message.name, set())
        return next(iter(senders)) if len(senders) == 1 else self._by_trying(message)

    def _is_environment(self, name: str) -> bool | None:
        return self._sides.get(name.partition("#")[0]) if is_created(name) else self._objects.get(name)

    def _by_trying(self, message: Label) -> bool | None:
        if self._monitor.takes(message):
            return True
        return False if self._monitor.expects(message) else None
