"""The interactive simulator: reads commands from standard input."""

from __future__ import annotations

import io
import itertools
import os
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from rpoo._support.errors import InputError, ModelError, RpooError, Span
from rpoo._support.files import check_destination
from rpoo._support.wording import composed, counted, did_you_mean
from rpoo.simulator.scenario import ScenarioLine, scenario_lines, write_scenario
from rpoo.simulator.showing import link_lines, menu_lines, move_lines, position_lines
from rpoo.simulator.stepping import Move, Run

_SHOWN = 30

_HELP = """\
NUMBER         fire that event of the list
LABEL          fire the event with that label
list [TEXT]    list all the events, or those that contain TEXT
show [OBJECT]  show the configuration, or one object
undo [N]       take back the last event, or the last N
random [N]     fire one event at random, or N
wait [TIME]    let time pass, such as 1.5s, or else until a timer may run out
scenario       show the events so far
save [FILE]    write the events so far to a scenario file
help           show this
quit           leave; so do Ctrl-D and Ctrl-C"""

_ACTIONS_HELP = """\
An event is one action, or several joined by &:
a:b.m(1,'x')   a sends m to b, where it stays pending
a:b!m(1,'x')   a sends m to b, which receives it at once
b:a?m(1,'x')   b receives a pending m from a
a:new C(b)     a creates an object of class C
a:-b           a drops its link to b
a:end          a ends
a:t            a takes a step t of its own"""


class Console:
    def __init__(self, run: Run, chance: random.Random, destination: Path | None) -> None:
        self._run = run
        self._chance = chance
        self._destination = destination
        self._last_file = destination
        self._saved = run.lines
        self._met_model_error = False
        self._commands: dict[str, Callable[[str], None]] = {
            "list": self._list,
            "show": self._show,
            "undo": self._undo,
            "random": self._random,
            "wait": self._wait,
            "scenario": self._scenario,
            "save": self._save,
            "help": self._help,
        }

    def converse(self) -> int:
        """Obey commands until the user leaves, and give the exit status."""
        try:
            print("Type a number or a label to fire an event, or `help`.")
            self._attempt(self._offer)
            for line in _typed_lines():
                if line.text.lower() in ("quit", "exit"):
                    break
                self._attempt(partial(self._obey, line))
        except KeyboardInterrupt:
            print()
            raise
        finally:
            self._leave()
        return ModelError.exit_status if self._met_model_error else 0

    def _attempt(self, command: Callable[[], None]) -> None:
        try:
            command()
        except RpooError as error:
            self._met_model_error |= isinstance(error, ModelError)
            sys.stdout.flush()
            print(error if isinstance(error, InputError) else f"error: {error}", file=sys.stderr)

    def _obey(self, line: ScenarioLine) -> None:
        word, *rest = line.text.split(None, 1)
        argument = "".join(rest)
        if word.lower() in self._commands and not argument.startswith(":"):
            self._commands[word.lower()](argument)
        elif line.text.isdecimal():
            self._take(_count(line.text))
        elif ":" in line.text:
            self._fired(self._run.fire(*line))
        else:
            hint = did_you_mean(word[:80], [*self._commands, "quit"]) or "; `help` lists the commands"
            raise InputError(f"`{word[:80]}` is no command, number or label{hint}")

    def _take(self, number: int) -> None:
        moves = self._run.moves()
        if number > len(moves):
            raise InputError(f"there is no event {number}: the list has {counted(len(moves), 'event')}")
        self._run.take(moves[number - 1])
        self._fired([moves[number - 1]])

    def _fired(self, moves: list[Move]) -> None:
        print(f"Event {len(self._run)}: {moves[0].event.label}")
        _print(f"  {line}" for line in move_lines(moves) or ["no change"])
        self._offer()

    def _offer(self, text: str = "", most: int | None = _SHOWN) -> None:
        moves, sampled = self._run.moves(), self._run.sampled()
        found = [at for at, move in enumerate(moves) if text in composed(str(move.event.label))]
        if found:
            print("Messages to receive:" if self._run.objects_only else "Possible events:")
            _print(menu_lines(self._run, moves, found[:most]))
            _print_rest(len(found), most)
        elif text:
            print(f"No event in the list contains `{text}`.")
        elif not (self._run.objects_only or sampled):
            print("No event can happen: this is a deadlock.")
        if sampled:
            start = "The list has only" if moves else "No event can happen with"
            print(f"{start} the samples of {sampled}. For another value, type the label.")
        if self._run.objects_only and (links := [line for line in link_lines(self._run) if text in line]):
            _print(["Links to send along:", *links[:most]])
            _print_rest(len(links), most)

    def _list(self, text: str) -> None:
        self._offer(composed(text), None)

    def _show(self, name: str) -> None:
        objects = {composed(ref.name): ref for one in self._run.configurations for ref in one.objects}
        name = composed(name)
        if name and name not in objects:
            raise InputError(f"there is no object `{name}`{did_you_mean(name, objects)}")
        _print(position_lines(self._run, objects.get(name)) or ["There are no objects."])

    def _undo(self, argument: str) -> None:
        count = _count(argument)
        self._run.undo(count)
        print(f"Took back {counted(count, 'event')}; {len(self._run):,} left.")
        self._offer()

    def _random(self, argument: str) -> None:
        if self._run.objects_only:
            raise InputError("random events need the nets, which objects-only mode leaves out")
        count = _count(argument)
        for _ in range(count):
            if not (move := self._run.take_random(self._chance)):
                break
            if count == 1:
                self._fired([move])
                return
            print(f"Event {len(self._run)}: {move.event.label}")
        self._offer()

    def _wait(self, duration: str) -> None:
        self._fired(self._run.wait(duration))

    def _scenario(self, _: str) -> None:
        _print(self._run.lines if len(self._run) else ["No events yet."])

    def _save(self, name: str) -> None:
        if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"":
            name = name[1:-1]
        # Path.expanduser would raise on an unknown `~name`.
        path = Path(os.path.expanduser(name)) if name else self._last_file  # noqa: PTH111
        if path is None:
            raise InputError("`save` needs a file, as in `save run.scenario`")
        self._write(path)

    def _write(self, path: Path) -> None:
        check_destination(path, [self._run.model.path])
        write_scenario(path, self._run.lines, objects_only=self._run.objects_only)
        self._last_file, self._saved = path, self._run.lines
        print(f"Saved {counted(len(self._run), 'event')} to {path}.")

    def _help(self, _: str) -> None:
        print(f"{_HELP}\n\n{_ACTIONS_HELP}" if self._run.objects_only else _HELP)

    def _leave(self) -> None:
        try:
            if self._destination:
                self._write(self._destination)
        finally:
            if len(self._run) and self._run.lines != self._saved:
                print("// This run was not saved:")
                _print(scenario_lines(self._run.lines, objects_only=self._run.objects_only))


def _typed_lines() -> Iterator[ScenarioLine]:
    if sys.stdin is None:
        return
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")
    if at_terminal := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  # Importing it gives `input` editing and a history.
    for number in itertools.count(1):
        try:
            typed = input("> " if at_terminal else "").removeprefix("\ufeff")
        except EOFError:
            if at_terminal:
                print()
            return
        if (text := typed.strip()) and not text.startswith("//"):
            if not at_terminal:
                print(f"> {text}")
            yield ScenarioLine(text, Span("input", number, source_line=typed))


def _count(text: str) -> int:
    if not text:
        return 1
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise InputError(f"expected a number from 1 to 999999999, not `{text[:80]}`")
    return int(text)


def _print(lines: Iterable[str]) -> None:
    print("\n".join(lines))


def _print_rest(count: int, most: int | None) -> None:
    if most is not None and count > most:
        print(f"  and {count - most:,} more: see `list`")
