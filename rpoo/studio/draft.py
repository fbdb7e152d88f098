"""The purpose that a tester clicks together."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from rpoo._support.errors import InputError
from rpoo._support.files import read_text, write_text
from rpoo.purposes.building import parse_events, parse_steps
from rpoo.purposes.conditions import describe_fact
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.recording import Recording, picked_events
from rpoo.purposes.same_objects import with_same_objects
from rpoo.purposes.sequence import EventPattern
from rpoo.purposes.syntax import Source
from rpoo.purposes.vocabulary import Vocabulary
from rpoo.purposes.writing import form_of, readable_text, save_purpose
from rpoo.semantics.configuration import Configuration
from rpoo.studio.play import Play
from rpoo.studio.project import Json


@dataclass
class Draft:
    """Its steps are the ticked actions of the scenario, which the `Play` keeps."""

    avoided: list[str] = field(default_factory=list)
    goal: list[str] = field(default_factory=list)
    goal_depth: int = 0
    """After how many events the goal was taken."""
    opened: str = ""
    """The text of a purpose's file. The ticked steps follow it."""
    suffix: str = ".purpose"
    same_objects: bool = False
    """Whether any object of its class may play an object's part, in all the steps."""

    @staticmethod
    def read(play: Play, path: Path) -> Draft:
        read_purpose(path, play.model)
        return Draft(opened=read_text(path).removesuffix("\n") + "\n", suffix=form_of(path))

    def avoid(self, play: Play, text: str) -> None:
        self.avoided = list(dict.fromkeys([*self.avoided, *map(str, _events(play, text))]))

    def drop(self, text: str) -> None:
        for part in (self.avoided, self.goal):
            if text in part:
                part.remove(text)

    def aim_at_present(self, play: Play) -> None:
        """The goal is all in which the configuration differs from the initial one."""
        now, start = _facts(play.configuration), _facts(play.initial)
        came = [fact for fact in now if fact not in start]
        went = [f"not {fact}" for fact in start if fact not in now]
        if not came + went:
            raise InputError("no condition tells this configuration from the initial one; play further")
        self.goal, self.goal_depth = came + went, play.here.depth

    def text(self, play: Play) -> str:
        """As a file. Empty if nothing was chosen."""
        avoided = "".join(f"avoid {event}\n" for event in self.avoided)
        goal = "reach " + " and\n      ".join(self.goal) + "\n" if self.goal else ""
        return avoided + self.opened + readable_text(self._steps(play)) + goal

    def checked_text(self, play: Play) -> str:
        if not (self._recording(play).events or self.opened or self.goal):
            raise InputError("a purpose needs a step: tick an event, or take a configuration as the goal")
        text = self.text(play)
        if self.suffix == ".purpose":
            parse_steps(Source("purpose", text), Vocabulary(play.model))
        elif text != self.opened:
            raise InputError("nothing can be added to an .aut purpose; take it back, or clear the purpose")
        return text

    def save(self, play: Play, path: Path) -> None:
        text = self.checked_text(play)
        if form_of(path) == self.suffix:
            write_text(path, text)
        elif self.opened:
            raise InputError(f"an opened purpose keeps its form; save it as {self.suffix}")
        elif self.goal:
            raise InputError("an .aut purpose cannot have a configuration as its goal; save it as .purpose")
        else:
            save_purpose(self._recording(play), path)

    def goal_remark(self, play: Play) -> str:
        """A likely reason why no run meets the goal."""
        if not (self.goal and (later := [node for node in play.path[self.goal_depth + 1 :] if node.picks])):
            return ""
        return (
            f"The goal was taken after event {self.goal_depth}, and event {later[-1].depth} is ticked. "
            "A goal is the last step, so it must hold again after that."
        )

    def view(self, play: Play) -> Json:
        shown: Json = {"avoided": self.avoided, "goal": self.goal, "text": "", "steps": [], "problem": ""}
        try:
            opened = [self.opened] * bool(self.opened)
            shown |= {"text": self.text(play), "steps": [*opened, *map(str, self._steps(play).events)]}
            recording = self._recording(play)
            if shown["steps"] or self.goal:
                self.checked_text(play)
            if (at := recording.first_refused(node.label for node in play.path[1:])) is not None:
                shown["problem"] = (
                    f"Event {at + 1} is one to avoid, so the purpose refuses this very scenario."
                )
        except InputError as error:
            shown["problem"] = str(error)
        return shown

    def _recording(self, play: Play) -> Recording:
        avoided: list[EventPattern] = []
        for text in self.avoided:
            try:
                avoided += _events(play, text)
            except InputError as error:
                why = error.diagnostics[0].message
                raise InputError(f"`avoid {text}` no longer fits the model: {why}. Remove it.") from None
        return self._steps(play, tuple(avoided))

    def _steps(self, play: Play, avoided: tuple[EventPattern, ...] = ()) -> Recording:
        objects_only = play.run.objects_only
        events = [
            [(action, node.picks.get(at)) for at, action in enumerate(node.label.actions)]
            for node in play.path[1:]
        ]
        steps = picked_events(play.model, events, objects_only=objects_only)
        recording = Recording(play.model, steps, avoided, apart=not objects_only)
        return with_same_objects(recording) if self.same_objects else recording


def _events(play: Play, text: str) -> tuple[EventPattern, ...]:
    return parse_events(Source("avoid", text), Vocabulary(play.model))


def _facts(configuration: Configuration) -> dict[str, None]:
    """A condition can ask for a pending message, but not for its place in a queue, or for a timer."""
    facts = configuration.facts()
    return dict.fromkeys(
        describe_fact(slot, item) for slot, item, _ in facts if slot.kind not in ("queue", "timer")
    )
