"""Where one real message can lead in a suspension automaton, whatever the system's names and spelling."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from rpoo.execution.monitor.names import Binding, absent_from, in_real_names, loosened, matched
from rpoo.ioco.suspension import UNKNOWN, Allowed, SuspensionAutomaton
from rpoo.messages.atoms import created_names, is_pattern
from rpoo.messages.json_lines import is_from_json, meaning
from rpoo.messages.matching import is_instance
from rpoo.messages.message import LOCK, Joined, Label, Message, parts_of
from rpoo.messages.parser import label_of, read_label
from rpoo.messages.system_names import identity

_NOTHING = Allowed({}, {})
_NOBODY = frozenset[str]()
_MOST_KNOWN = 4096


class Edge(NamedTuple):
    """A step of the automaton, in the model's names."""

    state: int
    label: Label
    is_input: bool
    target: int


class Position(NamedTuple):
    state: int
    names: Binding = ()
    begun: Edge | None = None
    """An edge with several messages (`--atomic`), of which only some have passed."""
    rest: tuple[Label, ...] = ()

    def real_name(self, name: str) -> str | None:
        """What the system surely calls a created object, in one spelling for all."""
        return next(
            (identity(pair.real) for pair in self.names if pair.model == name and not pair.loose), None
        )


class Move(NamedTuple):
    position: Position
    edge: Edge | None
    """None until the edge's last message."""
    message: Label
    """The real message. One from a JSON line now has the kinds of the edge's arguments."""


class Stepper:
    """Without `fixed_names` the specification is no model, and its names are compared as they are."""

    def __init__(self, automaton: SuspensionAutomaton, fixed_names: frozenset[str] | None) -> None:
        self.automaton = automaton
        self._fixed_names = fixed_names

    def in_full(self) -> Stepper:
        return Stepper(self.automaton.in_full(), self._fixed_names)

    def lenient(self) -> Stepper | None:
        automaton = self.automaton.lenient()
        return Stepper(automaton, self._fixed_names) if automaton else None

    def allowed(self, state: int) -> Allowed:
        return _NOTHING if state == UNKNOWN else self.automaton.allowed(state)

    def messages(self, label: Label) -> tuple[Label, ...]:
        """The messages of a real label. This is where the text of a wire or a log becomes values."""
        if type(label) is Message or label == LOCK:
            return (label,)
        if self._fixed_names is None:
            return (label_of(label) if isinstance(label, str) else label,)
        return parts_of(read_label(label) if isinstance(label, str) else label)

    def expected(self, position: Position) -> list[Label]:
        """The observations that may come next."""
        if position.begun:
            return [LOCK] if position.begun.is_input else list(position.rest)
        outputs = self.allowed(position.state).outputs
        return list(outputs) if self._fixed_names is None else [m for run in outputs for m in parts_of(run)]

    def may_speak(self, position: Position) -> bool:
        """Whether `expected` has more than LOCK."""
        if position.begun:
            return not position.begun.is_input
        outputs = self.allowed(position.state).outputs
        return len(outputs) > (LOCK in outputs)

    def lets_wait(self, position: Position) -> bool:
        """Whether an input that is not taken here is still specified, as between two outputs of an event."""
        if position.begun:
            return not position.begun.is_input
        return position.state == UNKNOWN or self.automaton.is_output_due(position.state)

    def moves(self, position: Position, message: Label, is_input: bool) -> list[Move]:
        if begun := position.begun:
            if message == LOCK and begun.is_input:
                return [Move(position, None, LOCK)]
            return self._along(begun, position.rest, position, message) if begun.is_input == is_input else []
        state = position.state
        absent = absent_from(message, position.names) if is_input and position.names else _NOBODY
        edges = {} if state == UNKNOWN else self.automaton.edges_for(state, message, is_input, absent)
        is_model, is_json = (
            self._fixed_names is not None,
            type(message) is not Message and is_from_json(message),
        )
        found = []
        if is_json and len(edges) == 1 and _is_plainly(message, only := next(iter(edges))):
            message, is_json = only, False
        target = None if is_json else edges.get(message)
        if target is not None and not (is_model and _needs_matching(message)):
            edge = Edge(state, message, is_input, target)
            after = self.at(target, position.names) if position.names else Position(target)
            found.append(Move(after, edge, message))
        if is_json or (is_model and len(edges) > len(found) and message != LOCK):
            for label, target in edges.items():
                if is_json or type(label) is Joined or _needs_matching(label):
                    run = parts_of(label) if is_model else (label,)
                    found += self._along(Edge(state, label, is_input, target), run, position, message)
        elif not (is_model or is_input) and type(message) is not str:
            for label, target in edges.items():
                if is_pattern(label) and label != message:
                    found += self._along(Edge(state, label, False, target), (label,), position, message)
        return found

    def unseen(self, position: Position, edge: Edge) -> Move:
        """By an output that has not come, and so tells no names."""
        return Move(self.at(edge.target, position.names), edge, edge.label)

    def at(self, state: int, names: Binding) -> Position:
        if names and (freed := self.allowed(state).freed):
            names = loosened(names, freed)
        return Position(state, names)

    def likeness(self, position: Position) -> Hashable:
        """Equal for positions that have the same future."""
        is_plain = position.state != UNKNOWN and not position.begun
        return (is_plain and self.automaton.likeness(position.state, position.names)) or position

    def as_real(self, position: Position, label: Label) -> Label:
        """A model's label, in the system's names as far as they are sure."""
        names = [pair for pair in position.names if not pair.loose]
        return label if self._fixed_names is None else in_real_names(label, names)

    def _along(self, edge: Edge, run: tuple[Label, ...], position: Position, message: Label) -> list[Move]:
        found = []
        for place, wanted in enumerate(run):
            meant = meaning(message, wanted)
            if self._fixed_names is None:
                fits = wanted == meant or (not edge.is_input and is_instance(wanted, meant))
                names = position.names if fits else None
            else:
                names = matched(position.names, wanted, meant, self._fixed_names, edge.is_input)
            if names is None:
                continue
            if rest := run[:place] + run[place + 1 :]:
                found.append(Move(Position(edge.state, names, edge, rest), None, meant))
            else:
                found.append(Move(self.at(edge.target, names), edge, meant))
        return found


def _is_plainly(real: Label, label: Label) -> bool:
    """Whether a JSON line has the label's kinds already. Its `null` is spelled as a name could be."""
    if not (isinstance(real, Message) and isinstance(label, Message)) or is_from_json(label):
        return False
    return real.text == label.text and real.arguments == label.arguments and not _needs_matching(label)


def _needs_matching(label: Label) -> bool:
    text = label if isinstance(label, str) else label.text
    may_need = "#" in text or "_" in text or "{" in text  # Few do, and each step asks of several labels.
    return may_need and (bool(created_names(label)) or is_pattern(label))


class RememberingStepper(Stepper):
    """For a long trace, which takes the same few moves again and again."""

    def __init__(self, automaton: SuspensionAutomaton, fixed_names: frozenset[str] | None) -> None:
        super().__init__(automaton, fixed_names)
        self._known: dict[Hashable, list[Move]] = {}

    def moves(self, position: Position, message: Label, is_input: bool) -> list[Move]:
        if position.names or type(message) not in (Message, str):
            return super().moves(position, message, is_input)
        key = position, message.text if isinstance(message, Message) else (message,), is_input
        if (moves := self._known.get(key)) is None:
            moves = super().moves(position, message, is_input)
            if len(self._known) == _MOST_KNOWN:
                self._known.clear()
            if not any(move.position.names for move in moves):  # Which names are free may change.
                self._known[key] = moves
        return moves
