"""A connection that carries one message a line, over pipes or a socket."""

from __future__ import annotations

import os
import selectors
import time
from collections import deque
from collections.abc import Callable

from rpoo.execution.adapters.connection import Piece, SystemFault
from rpoo.messages.json_lines import from_json, to_json
from rpoo.messages.message import Label

MAX_LINE_BYTES = 1_000_000
CHUNK = 2**16


class LineConnection:
    """It has no thread, and reads only when it has no line left, so a flood waits in the system."""

    def __init__(self, inward: int, outward: int, json_lines: bool) -> None:
        self._inward, self._outward, self._json_lines = inward, outward, json_lines
        self._selector = selectors.PollSelector()
        self._unsent = bytearray()
        self._lines: deque[bytes] = deque()
        self._piece = b""
        self._stalled = False
        self._over = False
        self._fault: Exception | None = None
        self._fault_told = False
        self._heard = False
        self._watch(outward, self._read)
        # A socket has one descriptor for both ways, and the caller gives a copy of it.
        os.set_blocking(inward, False)

    def send(self, label: Label) -> None:
        line = to_json(label) if self._json_lines else str(label)
        self._unsent += line.encode(errors="backslashreplace") + b"\n"
        self._write()

    def receive(self, timeout: float) -> Label | Piece | None:
        deadline, last_look, piece = time.monotonic() + timeout, False, self._piece
        self._stalled = False
        while (label := self._next_label()) is None:
            if self._over:
                self._fault_told = True
                if self._fault:
                    raise self._fault
                return None
            if last_look:
                self._stalled = timeout > 0
                return Piece.OF_A_LINE if self._piece != piece and self._piece.strip() else None
            left = deadline - time.monotonic()
            self._attend(min(max(left, 0), 3600))
            last_look = left <= 0
        return label

    @property
    def ended(self) -> bool:
        return self._over and not self._lines and self._fault is None

    @property
    def has_lines(self) -> bool:
        return bool(self._lines)

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def error_output(self) -> str:
        # A line that is merely on its way explains nothing, and would make equal runs differ.
        if not (self._stalled and self._piece.strip()):
            return ""
        return f"(This output has no line break yet: {_text(self._piece[:200])})"

    def _next_label(self) -> Label | None:
        while self._lines:
            if text := _text(self._lines.popleft()).strip():
                self._heard = True
                line = text.removeprefix("\ufeff").strip()
                try:
                    return from_json(line) if self._json_lines else line
                except ValueError as error:
                    raise SystemFault(str(error)) from None
        return None

    def _watch(self, descriptor: int, handler: Callable[[], object]) -> None:
        os.set_blocking(descriptor, False)
        self._selector.register(descriptor, selectors.EVENT_READ, handler)

    def _unwatch(self, descriptor: int) -> None:
        if descriptor in self._selector.get_map():
            self._selector.unregister(descriptor)

    def _attend(self, seconds: float) -> None:
        for key, _ in self._selector.select(seconds):
            if not self._over:
                key.data()

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._inward, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if not self._unsent:
            self._unwatch(self._inward)
        elif self._inward not in self._selector.get_map():
            self._selector.register(self._inward, selectors.EVENT_WRITE, self._write)

    def _read(self, size: int = CHUNK) -> None:
        try:
            data = os.read(self._outward, size)
        except BlockingIOError:
            return
        except OSError:
            data = b""  # a server that closes with input unread resets the connection
        if data:
            self._take(data)
        else:
            self._unwatch(self._outward)
            self._output_closed()

    def _take(self, data: bytes) -> None:
        lines = (self._piece + data).split(b"\n")
        self._piece = b""
        for line in lines:
            if len(line.removesuffix(b"\r")) > MAX_LINE_BYTES:
                self._end(SystemFault(f"the system wrote a line past the limit of {MAX_LINE_BYTES:,} bytes"))
                return
            self._lines.append(line)
        self._piece = self._lines.pop()

    def _finish_line(self) -> None:
        if self._piece:
            self._take(b"\n")

    def _output_closed(self) -> None:
        self._finish_line()
        self._end(None)

    def _end(self, fault: Exception | None) -> None:
        self._over = True
        self._fault = self._fault or fault


def _text(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="backslashreplace")
