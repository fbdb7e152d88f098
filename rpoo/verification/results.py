"""What verifying found, as text, as JSON and as scenario files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rpoo._support.errors import Span, span_fields
from rpoo._support.files import FilePath, make_folder, write_text
from rpoo._support.wording import counted
from rpoo.language.model import Model
from rpoo.semantics.samples import Sampled, sample_fields, sample_lines
from rpoo.simulator.replay import result_ending_in
from rpoo.simulator.scenario import event_lines

_MOST_LINES = 40
_LOOP = "// the rest repeats for ever"
_PARTIAL = "// no single path can show more than this"


class Scenario(NamedTuple):
    """A counterexample or a witness."""

    events: list[str]
    loop: int | None
    """For a lasso, how many events come before those that repeat."""
    is_complete: bool
    """False if it shows only a part of the result, since the rest takes several paths."""
    bindings: list[str]
    """The values of quantified variables for which it was chosen, as `name = value`."""
    configuration: list[str]
    """The one that it ends in, for people."""

    def lines(self, model: Model | None = None) -> list[str]:
        """Those of its `.scenario` file. Given the model, they single out its `configuration`."""
        stem = self.events[: self.loop]
        if model and stem:
            stem[-1:] = event_lines(stem[-1], result_ending_in(model, stem, self.configuration))
        return [
            *([f"// for {', '.join(self.bindings)}"] if self.bindings else []),
            *stem,
            *([] if self.loop is None else [_LOOP, *self.events[self.loop :]]),
            *([] if self.is_complete else [_PARTIAL]),
        ]


class Check(NamedTuple):
    name: str
    holds: bool | None
    """None if there is no verdict."""
    scenario: Scenario | None = None
    """None if no single path can show the result."""
    reason: str = ""
    """Why there is no verdict."""

    @property
    def headline(self) -> str:
        if self.holds is None:
            return f"{self.name}: {self.reason}"
        verdict = f"{self.name}: {'true' if self.holds else 'false'}"
        if self.scenario is None:
            return verdict if self.holds else f"{verdict}; no single path can show that"
        if not self.scenario.events:
            return f"{verdict} in the first state"
        kind = "witness" if self.holds else "counterexample"
        return f"{verdict}, with a {kind} of {counted(len(self.scenario.events), 'event')}"


class Mistake(NamedTuple):
    subject: str
    """`Class.transition`, or a message as a label writes it."""
    span: Span | None = None


class Mistakes(NamedTuple):
    never_fired: list[Mistake]
    never_received: list[Mistake]
    never_linked: list[Mistake]
    """The transitions that get as far as a send, at this place, which then always lacks its link."""

    def fields(self) -> dict[str, object]:
        return {
            kind: [{"subject": subject, **span_fields(span)} for subject, span in found]
            for kind, found in self._asdict().items()
        }


@dataclass(frozen=True)
class Verification:
    """`mistakes` and `bounds` need all of a model or a net, and are None if only some checks were chosen."""

    states: int
    transitions: int
    checks: list[Check]
    is_cut_off: bool
    """Whether a search has left states unexplored, at a limit or because it had its answer."""
    mistakes: Mistakes | None = None
    bounds: dict[str, int] | None = None
    """For each `Class.place`, the most tokens that one object has there."""
    sampled: tuple[Sampled, ...] = ()
    is_reduced: bool = False
    """Whether the method was changed, so that the counts are not those of the state space."""
    is_open: bool = False
    """Whether a check that applies has no verdict."""
    lacks_findings: bool = False
    """Whether `mistakes` and `bounds` were due, and are unknown."""

    @property
    def holds(self) -> bool | None:
        if any(check.holds is False for check in self.checks):
            return False
        return None if self.is_open else True

    def save(self, folder: FilePath, model: Model | None) -> list[Path]:
        """Writes `NAME.scenario` for each check that has a scenario."""
        make_folder(folder)
        written = []
        for check in self.checks:
            if check.scenario:
                written.append(Path(folder, f"{check.name}.scenario"))
                lines = [f"// {check.headline}", *check.scenario.lines(model), ""]
                write_text(written[-1], "\n".join(lines))
        return written

    def fields(self) -> dict[str, object]:
        """The JSON object."""
        return {
            "holds": self.holds,
            "states": self.states,
            "transitions": self.transitions,
            "cut_off": self.is_cut_off,
            "reduced": self.is_reduced,
            "checks": list(map(_check_fields, self.checks)),
            "mistakes": self.mistakes and self.mistakes.fields(),
            "bounds": self.bounds,
            **sample_fields(self.sampled),
        }

    def __str__(self) -> str:
        size = f"{counted(self.states, 'state')}, {counted(self.transitions, 'transition')}"
        size += " in a reduced search" * self.is_reduced + ", and more beyond them" * self.is_cut_off
        lines = [size]
        for check in self.checks:
            lines.append(check.headline)
            if scenario := check.scenario:
                lines += _indented(scenario.lines())
                if scenario.configuration and not check.holds:
                    heading = "It ends in" if scenario.loop is None else "The loop starts in"
                    lines += [f"  {heading}:", *_indented(scenario.configuration)]
        if self.mistakes and any(self.mistakes):
            lines += ["Probable mistakes:", *_mistake_lines(self.mistakes)]
        if self.lacks_findings:
            lines.append("Probable mistakes and bounds are unknown, since they need the whole state space.")
        if self.bounds:
            lines += ["Most tokens in a place:", *_bound_lines(self.bounds)]
        return "\n".join(lines + sample_lines(self.sampled))


def _check_fields(check: Check) -> dict[str, object]:
    found = check.scenario
    scenario = found and {
        "events": found.events,
        "loop": found.loop,
        "complete": found.is_complete,
        "bindings": found.bindings,
    }
    return {"name": check.name, "holds": check.holds, "scenario": scenario}


def _indented(lines: list[str]) -> list[str]:
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        kept = [line for line in lines[half:-half] if line == _LOOP]
        lines = [*lines[:half], f"// {len(lines) - _MOST_LINES:,} more lines", *kept, *lines[-half:]]
    return [f"    {line}" for line in lines]


def _mistake_lines(mistakes: Mistakes) -> Iterator[str]:
    texts = ("`{}` never fires", "`{}` is sent, but never received", "this send of `{}` never has its link")
    for text, found in zip(texts, mistakes, strict=True):
        yield from _indented([f"{span}: " * bool(span) + text.format(subject) for subject, span in found])


def _bound_lines(bounds: dict[str, int]) -> Iterator[str]:
    by_class: dict[str, list[str]] = {}
    for name, most in bounds.items():
        class_name, _, place = name.partition(".")
        by_class.setdefault(class_name, []).append(f"{place} {most:,}")
    return (f"    {class_name}: {', '.join(places)}" for class_name, places in by_class.items())
