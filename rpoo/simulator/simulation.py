"""The simulator for Python programs."""

from __future__ import annotations

from decimal import Decimal

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo.language.model import Model
from rpoo.simulator.scenario import write_scenario
from rpoo.simulator.showing import move_lines, position_lines
from rpoo.simulator.stepping import Run


class Simulation:
    """Plays a model from its initial configuration, one event at a time.

    With `objects_only`, the nets are left out, and any event that the object level allows can be fired.
    """

    def __init__(self, model: Model, *, objects_only: bool = False) -> None:
        self._run = Run(model, objects_only=objects_only)

    def events(self) -> list[str]:
        """The labels of the possible events, a label once for each of its results.

        An open choice has its samples here, and `fire` takes any other value of its type.
        Without nets these are the receives of pending messages.
        """
        return [str(move.event.label) for move in self._run.moves()]

    def fire(self, event: str | int) -> list[str]:
        """Fire a label, keeping all its results, or `events()[event]` alone. Gives the changes, for people.

        An event that cannot happen raises `InputError` with the reason, and changes nothing.
        """
        if isinstance(event, str):
            return move_lines(self._run.fire(event))
        moves = self._run.moves()
        if not -len(moves) <= event < len(moves):
            raise InputError(f"there is no event {event} among the {len(moves)} of `events()`")
        self._run.take(moves[event])
        return move_lines([moves[event]])

    def wait(self, seconds: float | Decimal | None = None) -> list[str]:
        """Let time pass, by default until a timer next may run out, or has to. Otherwise like `fire`."""
        return move_lines(self._run.wait("" if seconds is None else str(seconds)))

    def undo(self) -> None:
        """Take back the last event. Raises `InputError` if there is none."""
        self._run.undo()

    def configuration(self) -> str:
        """The objects with their links, tokens, timers and pending messages, for people."""
        return "\n".join(position_lines(self._run))

    def scenario(self) -> list[str]:
        """The labels of the events so far."""
        return list(map(str, self._run.labels))

    def save(self, path: FilePath) -> None:
        """Write the events so far as a `.scenario` file."""
        write_scenario(path, self._run.lines, objects_only=self._run.objects_only)
