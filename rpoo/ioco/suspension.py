"""What a specification allows after each trace: its suspension automaton, stored or computed on demand."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rpoo.messages.message import LOCK, Label
from rpoo.messages.waits import Wait

if TYPE_CHECKING:
    from rpoo.ioco.timing import Timing
    from rpoo.specification.connections import Connections

UNKNOWN = -1
"""In place of a target: the label is allowed, and the automaton does not know what may follow it."""


class Allowed(NamedTuple):
    """One state of an automaton. Its mappings lead from a label to the next state."""

    inputs: Mapping[Label, int]
    """After any other input, the system may do anything."""
    outputs: Mapping[Label, int]
    """With LOCK, if silence is allowed. Any other observation is wrong."""
    freed: frozenset[str] = frozenset()
    """Names of created objects that may be free here, and so may next stand for another object."""

    def target(self, label: Label) -> int | None:
        """None if the label is not allowed."""
        return self.inputs[label] if label in self.inputs else self.outputs.get(label)

    def waiting(self, step: Label) -> Allowed:
        """If that step of a plan is a tick, it takes the place of LOCK: a case may wait with no timer."""
        if not isinstance(step, Wait) or LOCK not in self.outputs:
            return self
        return self._replace(outputs={step if on == LOCK else on: to for on, to in self.outputs.items()})


class Pair(NamedTuple):
    """A created object's name in the model, and in the real system."""

    model: str
    real: str
    """In the spelling in which it came."""
    chosen_by_tester: bool
    loose: bool = False
    """Whether the object may be gone, so that both names may be taken again."""


def is_silence(observation: Label) -> bool:
    return observation == LOCK or isinstance(observation, Wait)


class SuspensionAutomaton(Protocol):
    """Deterministic, and starts in state 0. One that is stored may know no more than what is `allowed`."""

    def allowed(self, state: int) -> Allowed:
        """Where values are open, it has samples."""

    def edges_for(
        self, state: int, message: Label, is_input: bool, absent: frozenset[str] = frozenset()
    ) -> Mapping[Label, int]:
        """Some inputs or outputs, with all that may be this real message, whatever its values.

        The message names none of the created objects that are `absent`, so their labels may be left out.
        """
        allowed = self.allowed(state)
        return allowed.inputs if is_input else allowed.outputs

    def after_input(self, state: int, label: Label) -> int | None:
        """For an input in the model's own names, which need be no sample. None if it is not taken."""
        return self.edges_for(state, label, True).get(label)

    def is_undecided(self, state: int, observation: Label) -> bool:
        """Whether open values that have not shown may allow it, in a way that `edges_for` lacks."""
        return False

    def connections(self) -> Connections | None:
        """None if there is only one."""
        return None

    def timing(self) -> Timing | None:
        """None unless the specification is timed."""
        return None

    def with_timing(self, timing: Timing) -> SuspensionAutomaton:
        """The same, if it is not timed. Its states may have other numbers."""
        return self

    def once_ended(self, state: int, name: str) -> int | None:
        """The part of a state in which an object has ended, if there is one."""
        return None

    def likeness(self, state: int, names: Sequence[Pair]) -> Hashable | None:
        """Equal for states that have the same future in a system's names. None if that is not worked out."""
        return None

    def withheld(self, state: int) -> Iterable[Label]:
        """Inputs that some possible states take, with all that uioco leaves out of `allowed` among them."""
        return ()

    def in_full(self) -> SuspensionAutomaton:
        """The same, perhaps slower and with other numbers, with the best answers to the questions below."""
        return self

    def in_all_orders(self) -> SuspensionAutomaton | None:
        """The same with no orders of events left out, if `partly_refused` may have less there."""
        return None

    def is_input_due(self, state: int) -> bool:
        """Whether the tester may be between two inputs of one event."""
        return False

    def is_output_due(self, state: int) -> bool:
        """Whether the system is surely between two outputs of one event, so that an input waits."""
        return False

    def partly_refused(self, state: int) -> Container[Label]:
        """The inputs that only some of the specification's possible states take."""
        return ()

    def is_partly_refused(self, state: int, label: Label) -> bool:
        """The same for one input, which need be no sample."""
        return label in self.partly_refused(state)

    def is_strict(self) -> bool:
        """Whether a system that ignores such an input is to fail, as in ioco."""
        return False

    def is_partial(self) -> bool:
        """Whether a system may do more between two inputs of one event than this allows."""
        return False

    def lenient(self) -> SuspensionAutomaton | None:
        """An automaton that allows for both."""
        return None


class InEvent(NamedTuple):
    """Whether some, and whether all, of an after-set's members lie between two messages of one event."""

    maybe: bool
    surely: bool


class CaseAutomaton(SuspensionAutomaton, Protocol):
    """One that test cases can be made on."""

    def canonical(self, state: int) -> int:
        """One number for all that stand for the same after-set; UNKNOWN if that cannot be worked out."""
        return state

    def in_event(self, state: int, /) -> InEvent:
        """For a canonical state."""

    def states_along(self, trace: Iterable[Label]) -> Iterator[int]:
        """Before each label of an allowed trace, and after the last."""
        yield (state := 0)
        for label in trace:
            inputs, outputs, _ = self.allowed(state).waiting(label)
            yield (state := inputs[label] if label in inputs else outputs[label])


MUTE = "nothing in the specification is observable, as no input or output can ever happen"


def is_mute(automaton: SuspensionAutomaton) -> bool:
    """Whether LOCK is all that it allows. A second LOCK leads where the first did."""
    state = 0
    for _ in range(2):
        if state == UNKNOWN:
            return False
        inputs, outputs, _freed = automaton.allowed(state)
        if inputs or outputs.keys() != {LOCK}:
            return False
        state = outputs[LOCK]
    return True
