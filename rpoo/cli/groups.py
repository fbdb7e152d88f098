"""Options that commands take together. A command declares a whole group as one parameter."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

import rpoo
from rpoo._support.errors import InputError, Span
from rpoo._support.files import check_destination
from rpoo._support.wording import printable
from rpoo.api.options import is_percentage, is_weight
from rpoo.cli import options
from rpoo.cli.options import file_option, flag
from rpoo.cli.results import exit_with, show
from rpoo.execution import defaults
from rpoo.execution.adapters.options import read_options

_INPUT_SUFFIXES = (".json", ".aut", ".dot", ".purpose", ".trace", ".io", ".hide", ".rename", ".py")
_Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")]


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a group's fields in the place of each group."""
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    flat: list[inspect.Parameter] = []
    for name, each in own.items():
        flat += (
            inspect.signature(groups[name], eval_str=True).parameters.values() if name in groups else [each]
        )

    @functools.wraps(command)
    def call(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    vars(call)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    call.__annotations__ = {each.name: each.annotation for each in flat}
    return call


@dataclass
class Model:
    defines: options.Defines = None
    environment: options.Environment = None

    @property
    def keywords(self) -> dict[str, Any]:
        """The group's options, as the API takes them."""
        found: dict[str, Any] = vars(self) | {"environment": self.environment or ()}
        return {"constants": options.constants(found.pop("defines")), **found}


@dataclass
class Directions(Model):
    io: options.Io = None
    silent: options.Silent = None


@dataclass
class Reading(Directions):
    hide: Annotated[Path | None, typer.Option(metavar="F.hide", help="Which labels are internal.")] = None
    rename: Annotated[Path | None, typer.Option(metavar="F.rename", help="Rules that rename labels.")] = None

    @property
    def files(self) -> list[Path | None]:
        return [self.io, self.hide, self.rename]


@dataclass
class Search(Reading):
    """For a command that searches a state space."""

    max_states: options.MaxStates = None
    max_memory: options.MaxMemory = None
    threads: Annotated[
        int | None, typer.Option(min=1, max=256, metavar="N", help="By default, one for each core.")
    ] = None
    tick: options.Tick = None


@dataclass
class Following(Reading):
    """For a command that follows one trace at a time."""

    purpose: Annotated[
        Path | None, file_option("--purpose", "P", "PASS needs this purpose to be reached.")
    ] = None
    max_states: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop if one trace leads to more states.")
    ] = None
    latency: options.Latency = None
    virtual_time: options.VirtualTime = False


@dataclass
class Cluster:
    scheduler: _Scheduler = None
    journal: Annotated[
        Path | None, file_option("--journal", "F.jsonl", "Keep the results here, and resume from them.")
    ] = None
    task_seconds: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up a task that takes longer.")
    ] = defaults.TASK_SECONDS


@dataclass
class Campaign(Cluster):
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, metavar="N", help="Local processes; by default one a core.")
    ] = None


@dataclass
class Controls:
    """Of an on-line test."""

    max_failures: Annotated[
        int, typer.Option(min=1, metavar="N", help="Go on with fresh systems until so many runs have failed.")
    ] = 1
    until_covered: Annotated[bool, flag("--until-covered", "Stop once every transition is reached.")] = False
    weight: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS.TRANSITION=W", help="Choose it more or less often than 1; never at 0."),
    ] = None
    seeds: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Test with N seeds, from --seed up; by default one a job."),
    ] = None
    jobs: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Run this many seeds at once.")] = 1
    scheduler: _Scheduler = None

    @property
    def keywords(self) -> dict[str, Any]:
        found = dict(vars(self))
        return {"weights": _weights(found.pop("weight") or ()), **found}

    @property
    def first_given(self) -> str | None:
        given = (each.name for each in fields(self) if getattr(self, each.name) not in (each.default, []))
        return next((f"--{name.replace('_', '-')}" for name in given), None)


def _weights(words: Iterable[str]) -> dict[str, float]:
    found = {}
    for word in words:
        name, _, text = (part.strip() for part in word.rpartition("="))
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not (name and is_weight(weight)):
            shown = printable(word, 80)
            raise InputError(
                f"--weight takes CLASS.TRANSITION=W, where W is a number, 0 or more; not `{shown}`"
            )
        if name in found:
            raise InputError(f"--weight names `{printable(name, 80)}` twice")
        found[name] = weight
    return found


def above_zero(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise typer.BadParameter("it must be a number of seconds above 0")
    return seconds


def _percentage(value: float | None) -> float | None:
    if value is not None and not is_percentage(value):
        raise typer.BadParameter("it must be a percentage, from 0 to 100")
    return value


@dataclass
class System:
    """The system under test, and how it is judged."""

    sut: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="A program that reads and writes one message a line."),
    ] = None
    tcp: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="A server that speaks the same lines.")
    ] = None
    adapter: Annotated[
        str | None, typer.Option(metavar="FILE.py:CLASS", help="A Python class; `rpoo adapter` writes one.")
    ] = None
    adapter_options: Annotated[
        list[str] | None,
        typer.Option("-O", "--adapter-option", metavar="NAME=VALUE", help="An argument for that class."),
    ] = None
    json_lines: Annotated[bool, flag("--json-lines", "The lines are JSON objects, not labels.")] = False
    separate_sockets: Annotated[
        bool, flag("--separate-sockets", "With --tcp, open a socket for each connected object.")
    ] = False
    model_names: Annotated[
        bool, flag("--model-names", "Keep the system's names for objects out of reports and traces.")
    ] = False
    ioco: options.Ioco = False
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", callback=above_zero, help="Silence this long is LOCK.")
    ] = defaults.TIMEOUT

    @property
    def system(self) -> rpoo.System:
        return rpoo.System(
            command=self.sut,
            tcp=self.tcp,
            adapter=self.adapter,
            json_lines=self.json_lines,
            options=read_options(self.adapter_options, "--adapter-option"),
            separate_sockets=self.separate_sockets,
            model_names=self.model_names,
        )


@dataclass
class Testing(System):
    """With what is done about its failures."""

    min_coverage: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", callback=_percentage, help="With less coverage, there is no PASS."),
    ] = None
    replay: Annotated[
        Path | None, file_option("--replay", "F.trace", "Send a saved trace's inputs instead.")
    ] = None
    shrink_seconds: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Time for shrinking all failures.")
    ] = defaults.SHRINK_SECONDS
    failures: Annotated[Path, file_option("--failures", "FOLDER", "Save failing traces here.")] = (
        defaults.FAILURES
    )

    def __post_init__(self) -> None:
        if self.replay is not None and self.min_coverage is not None:
            raise InputError("--replay runs one trace, so it does not go with --min-coverage")

    @property
    def keywords(self) -> dict[str, Any]:
        own = ("min_coverage", "shrink_seconds", "failures")
        return self.judging | {name: getattr(self, name) for name in own}

    @property
    def judging(self) -> dict[str, Any]:
        """Those of the keywords that a replay takes too."""
        return {"ioco": self.ioco, "timeout": self.timeout}


@dataclass
class StudioSystem(System):
    latency: options.Latency = None
    virtual_time: options.VirtualTime = False

    @property
    def words(self) -> list[str]:
        """The options that were given, for the studio's commands. Wrong ones are refused now."""
        words = [word for option in self.adapter_options or () for word in ("-O", option)]
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name != "adapter_options" and value != each.default:
                words += [f"--{each.name.replace('_', '-')}", *[str(value)] * (value is not True)]
        if words and [self.system.command, self.tcp, self.adapter].count(None) != 2:
            raise InputError("name the system with exactly one of --sut, --tcp and --adapter")
        return words


@dataclass
class Relating(Testing):
    min_coverage: Annotated[float | None, typer.Option(hidden=True)] = None
    replay: Annotated[Path | None, file_option("--replay", "F.trace", "Try a saved violation again.")] = None


def _writable(path: Path | None) -> Path | None:
    """Refuses before the tests run, which may take long."""
    check_destination(path)
    if path is not None and path.suffix.lower() in _INPUT_SUFFIXES:
        raise InputError("a report may not take the place of an input; use .xml or .html", Span(str(path)))
    return path


@dataclass
class Reports:
    junit: Annotated[
        Path | None, file_option("--junit", "F.xml", "Write a JUnit report.", callback=_writable)
    ] = None
    html: Annotated[
        Path | None, file_option("--html", "F.html", "Write a report with diagrams.", callback=_writable)
    ] = None
    as_json: options.Json = False

    def finish(self, run: Callable[[], rpoo.RunResult]) -> NoReturn:
        try:
            result = run()
        except KeyboardInterrupt as interrupt:
            if hasattr(interrupt, "result"):
                self._give(interrupt.result)
            raise
        self._give(result)
        exit_with(result.verdict)

    def _give(self, result: rpoo.RunResult) -> None:
        try:
            show(result, self.as_json)
        finally:  # The signal may have ended the terminal or the reader too.
            if self.junit is not None:
                result.write_junit(self.junit)
            if self.html is not None:
                result.write_html(self.html)
