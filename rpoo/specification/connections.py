"""Which connection a message travels on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from rpoo.language.model import End, Model, Send
from rpoo.messages.json_lines import JsonMessage, party_meant
from rpoo.messages.message import Label, Message
from rpoo.messages.system_names import identity, party_spelling

SHARED = ""
"""The connection of all the environment objects that are not connected. Any other has its object's name."""
_A_CREATED_OBJECT = "Object#1"


@dataclass(frozen=True)
class Connections:
    classes: Mapping[str, str]
    """The class of each of the system's objects."""
    environment: frozenset[str]
    connected: frozenset[str]
    mortal: frozenset[str]
    """The connected classes whose objects can end."""
    are_created: bool
    """Whether connected objects are created."""
    own_inputs: frozenset[str]
    """The names of the messages that those may send."""

    @classmethod
    def of(cls, model: Model | None) -> Connections | None:
        """None if there is only the shared one."""
        return cls.every(model) if model and any(each.connected for each in model.classes.values()) else None

    @classmethod
    def every(cls, model: Model) -> Connections:
        connected = {name for name, each in model.classes.items() if each.connected}
        created = connected & model.created_classes

        def actions(name: str) -> list[object]:
            return [action for each in model.classes[name].transitions for action in each.actions]

        return cls(
            {entry.ref.name: entry.ref.class_name for entry in model.objects},
            frozenset(name for name, each in model.classes.items() if each.environment),
            frozenset(connected),
            frozenset(name for name in connected if any(isinstance(each, End) for each in actions(name))),
            bool(created),
            frozenset(each.message for name in created for each in actions(name) if isinstance(each, Send)),
        )

    def of_message(self, label: Label, is_input: bool) -> str:
        """In the model's names or the system's. One that may be a connected object's is taken to be."""
        if not (self.connected and isinstance(label, Message)):
            return SHARED
        end = label.sender if is_input else label.receiver
        if end in self.classes or (name := self._class_of(end)) in self.environment:
            return end if self._class_of(end) in self.connected else SHARED
        if name != "?" and not (label.name in self.own_inputs if is_input else self.are_created):
            return SHARED
        is_json = isinstance(label, JsonMessage)
        return identity(party_spelling(party_meant(end, _A_CREATED_OBJECT) if is_json else end))

    def may_close(self, connection: str) -> bool:
        """For one in the model's names."""
        return self._class_of(connection) in self.mortal

    def _class_of(self, name: str) -> str:
        return self.classes.get(name) or name.partition("#")[0]
