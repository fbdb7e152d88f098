"""A system that is a process, and speaks on its standard input and output."""

from __future__ import annotations

import errno
import os
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rpoo._support import interrupts
from rpoo._support.errors import InputError, as_input_error
from rpoo.execution.adapters.connection import ERROR_OUTPUT_LIMIT, Connection, SystemFault
from rpoo.execution.adapters.lines import CHUNK, LineConnection

_KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")))
_LARGEST_PIPE = 2**20
_NOT_FOUND = re.compile(r"no such file|no module named|not found|can(?:no|')t (?:open|find)", re.IGNORECASE)
_START_HINTS = {
    errno.ENOENT: "no such program",
    errno.EACCES: "it is not executable; a script needs its interpreter, as in `python system.py`",
    errno.ENOEXEC: "it is no program; a script needs a `#!` line, or its interpreter in front",
}


@contextmanager
def started(command: Sequence[str], json_lines: bool) -> Iterator[Connection]:
    with ExitStack() as ours:
        with as_input_error(f"cannot start `{command[0]}`"), ExitStack() as theirs:
            control, keepers_control = map(ours.enter_context, socket.socketpair())
            theirs.enter_context(keepers_control)
            stdin, inward = _pipe(theirs, ours)
            outward, stdout = _pipe(ours, theirs)
            errors, stderr = _pipe(ours, theirs)
            passed = (keepers_control.fileno(), stdin, stdout, stderr)
            keeper = subprocess.Popen(
                [*_KEEPER, *map(str, passed), *command],
                stdin=subprocess.DEVNULL,
                pass_fds=passed,
                env={"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", **os.environ},
                start_new_session=True,  # so that Ctrl-C reaches the runner alone
            )
        connection = _ProcessConnection(command, control, inward, outward, errors, json_lines)
        try:
            connection.await_start()
            yield connection
            connection.raise_unseen_crash()
        finally:
            with interrupts.held():
                connection.stop()
                keeper.wait()


def _pipe(readers: ExitStack, writers: ExitStack) -> tuple[int, int]:
    reading, writing = os.pipe()
    readers.callback(os.close, reading)
    writers.callback(os.close, writing)
    return reading, writing


class _ProcessConnection(LineConnection):
    def __init__(
        self,
        command: Sequence[str],
        control: socket.socket,
        inward: int,
        outward: int,
        errors: int,
        json_lines: bool,
    ) -> None:
        super().__init__(inward, outward, json_lines)
        self._command, self._control, self._errors = command, control, errors
        self._error_tail = b""

    def await_start(self) -> None:
        if (number := self._keepers_word()) is None:
            raise InputError(f"cannot start `{self._command[0]}`")
        if number:
            reason = _START_HINTS.get(number) or os.strerror(number)
            if number == errno.ENOENT and Path(self._command[0]).is_file():
                reason += "; give a script's interpreter in front, or check its `#!` line and write `./`"
            raise InputError(f"cannot start `{self._command[0]}`: {reason}")
        self._watch(self._errors, self._read_errors)
        self._watch(self._control.fileno(), self._exited)

    def error_output(self) -> str:
        if not self._over and self._errors in self._selector.get_map():
            self._read_errors()
        text = self._error_tail.decode(errors="replace").rstrip()
        return "\n".join(filter(None, [text, super().error_output()]))

    def raise_unseen_crash(self) -> None:
        self._unwatch(self._outward)
        self._attend(0)
        if self._fault and not self._fault_told:
            raise self._fault

    def stop(self) -> None:
        """From here on the system is not judged: many a program takes the end of its input badly."""
        self._over = True
        with suppress(OSError):
            self._control.send(b".")
        # This closes the pipe, and keeps the descriptor's number ours until its owner closes it.
        os.dup2(self._errors, self._inward, inheritable=False)

    def _keepers_word(self) -> int | None:
        word = self._control.recv(2)
        return int.from_bytes(word, signed=True) if word else None

    def _read_errors(self, size: int = CHUNK) -> None:
        with suppress(BlockingIOError):
            if not (data := os.read(self._errors, size)):
                self._unwatch(self._errors)
            self._error_tail = (self._error_tail + data)[-ERROR_OUTPUT_LIMIT:]

    def _output_closed(self) -> None:
        self._finish_line()  # the process may still run, and its status is yet to come

    def _exited(self) -> None:
        status = self._keepers_word()
        self._read(_LARGEST_PIPE)
        self._read_errors(_LARGEST_PIPE)
        self._finish_line()
        self._end(None if status == 0 else self._failed_start() or SystemFault(_ending(status)))

    def _failed_start(self) -> InputError | None:
        """Tells `python missing.py` from a crash: it said nothing, and complains of a word of the command."""
        if self._heard or any(line.strip() for line in self._lines):
            return None
        for complaint in filter(_NOT_FOUND.search, self.error_output().splitlines()):
            for word in self._command[1:]:
                named = re.search(
                    rf"(?:^|[\s'\"/]){re.escape(word.removeprefix('./'))}(?:$|['\":])", complaint
                )
                if word and named and not os.path.lexists(word):
                    printable = "".join(filter(str.isprintable, complaint.strip()))
                    return InputError(f"cannot start `{word}`: {printable}")
        return None


def _ending(status: int | None) -> str:
    if status is None:
        return "the system's parent process was killed"
    if status > 0:
        return f"the system exited with status {status}"
    names = {known.value: f" ({known.name})" for known in signal.Signals}
    return f"the system was killed by signal {-status}{names.get(-status, '')}"
