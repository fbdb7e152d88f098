"""A system that is a server, with one socket for each connected object and one for all others."""

from __future__ import annotations

import selectors
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from rpoo._support.errors import InputError
from rpoo._support.wording import printable
from rpoo.execution.adapters.connection import Connection, Parties, Piece, SystemFault, name_of
from rpoo.execution.adapters.lines import LineConnection
from rpoo.execution.adapters.tcp import connect
from rpoo.messages.message import LOCK, Label, Message, parts_of
from rpoo.messages.parser import read_label

_MOST_LINGERING = 32
"""Sockets of ended objects that the server has not closed."""
_WRITE_AGAIN = 0.01


@contextmanager
def connected_apart(address: tuple[str, int], json_lines: bool) -> Iterator[Connection]:
    with closing(_Sockets(address, json_lines)) as sockets:
        yield sockets


class _Socket:
    def __init__(self, owner: str | None, address: tuple[str, int], json_lines: bool) -> None:
        self.owner = owner
        """None for the shared one."""
        self.outward = connect(address)
        self._inward = self.outward.dup()
        self.lines = LineConnection(self._inward.fileno(), self.outward.fileno(), json_lines)
        self.is_shut = False

    def shut(self) -> None:
        """The server sees the end. To close it outright could destroy inputs that the server has not read."""
        self.is_shut = True
        with suppress(OSError):
            self.outward.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._inward.close()
        self.outward.close()

    def __str__(self) -> str:
        return "the shared socket" if self.owner is None else f"the socket of `{printable(self.owner, 60)}`"


class _Sockets:
    """A LOCK line is passed over: an input on another socket may have ended that silence already."""

    ended = False
    _parties: Parties

    def __init__(self, address: tuple[str, int], json_lines: bool) -> None:
        self._address, self._json_lines = address, json_lines
        self._by_owner: dict[str | None, _Socket] = {}
        self._turns: deque[_Socket] = deque()
        self._fault: SystemFault | None = None
        self._has_connected = False

    def follow(self, parties: Parties) -> None:
        if not parties.has_connected_classes:
            raise InputError("--separate-sockets needs a model with a `connected` class")
        self._parties = parties
        for owner in [*[None] * parties.has_shared_connection, *parties.first_connected]:
            self._open(owner)

    def keep_time(self, *, is_virtual: bool) -> None:
        if is_virtual:
            raise InputError(
                "--virtual-time does not go with --separate-sockets: "
                "a LOCK on one socket says nothing of the others"
            )

    def send(self, label: Label) -> None:
        owner = self._owner(label.sender) if isinstance(label, Message) else None
        known = self._by_owner.get(owner)
        if each := (known if known and not known.is_shut else self._open_later(owner)):
            each.lines.send(label)

    def receive(self, timeout: float) -> Label | Piece | None:
        deadline, piece = time.monotonic() + timeout, None
        while True:
            self._keep_up()
            for _ in range(len(self._turns)):
                self._turns.rotate(-1)  # So that no flood starves the others.
                line = _next_output(each := self._turns[-1])
                if isinstance(line, Piece):
                    piece = line
                elif line is not None:
                    self._check_delivery(line, each)
                    return line
            if self._fault:
                raise self._fault
            if (left := deadline - time.monotonic()) <= 0:
                return piece
            self._wait(left)

    def error_output(self) -> str:
        return ""

    def close(self) -> None:
        for each in self._turns:
            each.close()

    def _owner(self, party: str) -> str | None:
        return name if self._parties.is_connected(name := name_of(party)) else None

    def _open(self, owner: str | None) -> _Socket:
        if earlier := self._by_owner.get(owner):  # It had the same name, and has ended.
            self._drop(earlier)
        each = self._by_owner[owner] = _Socket(owner, self._address, self._json_lines)
        self._turns.append(each)
        self._has_connected = True
        return each

    def _open_later(self, owner: str | None) -> _Socket | None:
        try:
            return None if self._fault else self._open(owner)
        except InputError as error:
            if not (self._has_connected and isinstance(error.__context__, ConnectionError)):
                raise
            self._fault = SystemFault("the server took no further connection")
            return None

    def _drop(self, each: _Socket) -> None:
        each.close()
        self._turns.remove(each)
        del self._by_owner[each.owner]

    def _keep_up(self) -> None:
        """With the objects that have ended, and those that a message has named."""
        living = self._parties.living()
        kept = {None, *(living or ())}
        for each in self._turns if living is not None else ():
            if each.owner not in kept and not (each.is_shut or each.lines.has_unsent):
                each.shut()
        shut = [each for each in self._by_owner.values() if each.is_shut]
        for at, each in enumerate(shut):
            if each.lines.ended or at < len(shut) - _MOST_LINGERING:
                self._drop(each)
        for owner in living or ():
            if owner not in self._by_owner:
                self._open_later(owner)

    def _check_delivery(self, line: Label, came_on: _Socket) -> None:
        """The monitor goes by a message's receiver, and would not see that another object got it."""
        for part in parts_of(read_label(line) if isinstance(line, str) else line):
            if isinstance(part, Message) and (name := name_of(part.receiver)) != came_on.owner:
                due_on = self._by_owner.get(name)
                if due_on is None and self._parties.is_shared(name):
                    due_on = self._by_owner.get(None)
                if due_on not in (None, came_on):
                    raise SystemFault(f"`{printable(part, 200)}` came on {came_on}, not on {due_on}")

    def _wait(self, seconds: float) -> None:
        with selectors.PollSelector() as selector:
            for each in self._turns:
                if not each.lines.ended:
                    selector.register(each.outward, selectors.EVENT_READ)
            is_writing = any(each.lines.has_unsent and not each.lines.ended for each in self._turns)
            selector.select(min(seconds, _WRITE_AGAIN if is_writing else 3600))


def _next_output(each: _Socket) -> Label | Piece | None:
    while (line := each.lines.receive(0)) == LOCK:
        if not each.lines.has_lines:  # To read on would let a flood of LOCKs go on for ever.
            return None
    return line
