"""What an input on the wire means to a system: a call or a pending message, alone or one of several."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby
from string import digits
from typing import cast

from rpoo.execution.monitor.names import matched
from rpoo.ioco.lazy.directed import has_open_values
from rpoo.language.model import Arguments, Model
from rpoo.language.values import NULL, List, Record, Ref, Value, created_named, created_ref
from rpoo.messages.atoms import created_names, replaced
from rpoo.messages.message import Label, Message, Name, value_of
from rpoo.semantics.labels import Action, EventLabel
from rpoo.specification.boundary import Boundary


class Inputs:
    """Learnt from the events of the unchanged model."""

    def __init__(self, events: Iterable[EventLabel], model: Model, fixed_names: frozenset[str]) -> None:
        self._fixed_names, boundary = fixed_names, Boundary.of(model)
        self._has_open_values = has_open_values(model)
        self._named = {**model.constants, **model.first_objects}
        self._actions: dict[Label, Action] = {}
        self._runs: dict[Label, dict[tuple[tuple[Label, str], ...], None]] = {}
        """For each shape, the runs of inputs that have it, with each input's shape and kind."""
        self._meanings: dict[tuple[Label, ...], tuple[list[tuple[Action, ...]], bool]] = {}
        for event in events:
            crossing = [(a, m) for a in event.actions for m in boundary.crossing(EventLabel((a,)))]
            for is_input, group in groupby(crossing, lambda each: each[1].is_input):
                run = [(action.message, action) for action, _ in group] if is_input else []
                self._actions.update(run)
                for label, _ in run:
                    shapes = tuple((_shape(each), action.kind) for each, action in run)
                    self._runs.setdefault(_shape(label), {})[shapes] = None

    def meaning(self, labels: tuple[Label, ...]) -> tuple[list[tuple[Action, ...]], bool]:
        """The events' inputs that these are, and whether they may be only some of an event's."""
        if labels not in self._meanings:
            found = [self._action(label) for label in labels]
            known = [each for each in found if each]
            shapes, whole, begun = Counter(shape for shape, _ in known), [], False
            for run in self._runs[known[0][0]] if len(known) == len(found) else ():
                wanted = Counter(shape for shape, _ in run)
                begun |= shapes < wanted
                if shapes == wanted:
                    left, actions = list(known), []
                    for shape, kind in run:
                        _, action = left.pop([each for each, _ in left].index(shape))
                        actions.append(action._replace(kind="call" if kind == "call" else "send"))
                    whole.append(tuple(actions))
            self._meanings[labels] = whole, begun
        return self._meanings[labels]

    def _action(self, label: Label) -> tuple[Label, Action] | None:
        if action := self._actions.get(label):
            return _shape(label), action
        for known, action in self._actions.items():
            if pairs := matched((), known, label, self._fixed_names, True):
                names = {pair.model: pair.real for pair in pairs}
                return _shape(known), substituted(action, partial(_renamed, names))
        return (
            self._with_other_values(label) if self._has_open_values and isinstance(label, Message) else None
        )

    def _with_other_values(self, message: Message) -> tuple[Label, Action] | None:
        """The model's events have only samples, and an input may hold any value that the system chose."""
        actor, other = (cast(Ref, self._meant(Name(end))) for end in (message.sender, message.receiver))
        wanted = actor.class_name, other.class_name, message.name, len(message.arguments)
        for known, action in self._actions.items():
            if (
                action.actor.class_name,
                action.other.class_name,
                action.name,
                len(action.arguments),
            ) == wanted:
                arguments = cast(Arguments, value_of(message.arguments, self._meant))
                return _shape(known), action._replace(actor=actor, other=other, arguments=arguments)
        return None

    def _meant(self, name: Name | None) -> Value:
        if name is None:
            return NULL
        return self._named[name.text] if name.text in self._named else created_named(name.text)


def _shape(label: Label) -> Label:
    """Without the numbers of its created objects."""
    return replaced(label, {name: name.rstrip(digits) for name in created_names(label)})


def substituted(action: Action, substitute: Callable[[Value], Value]) -> Action:
    """With another value for each that is no tuple, list or record. An object must stay an object."""

    def rebuilt(value: Value) -> Value:
        if isinstance(value, tuple):
            return tuple(map(rebuilt, value))
        if isinstance(value, Record):
            return Record(tuple((name, rebuilt(item)) for name, item in value.fields))
        return List(tuple(map(rebuilt, value.items))) if isinstance(value, List) else substitute(value)

    actor, other = cast(Ref, substitute(action.actor)), cast(Ref, substitute(action.other))
    return action._replace(actor=actor, other=other, arguments=tuple(map(rebuilt, action.arguments)))


def _renamed(names: Mapping[str, str], value: Value) -> Value:
    """A system may have shown a number where an object was due. No object has the number 0."""
    if not isinstance(value, Ref) or value.name not in names:
        return value
    return created_named(name) if "#" in (name := names[value.name]) else created_ref(value.class_name, 0)
