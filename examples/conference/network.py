"""Letters between processes, over loopback sockets, and a count of those still in the post."""

import json
import os
import socket
from collections.abc import Iterable, Iterator
from typing import Any

_POSTED, _HANDLED, _CRASHED = b"+", b"-", b"!"


class Network:
    """Made before the agencies are forked, so that each knows the others' addresses."""

    def __init__(self, sites: Iterable[str]) -> None:
        self._listeners = {site: socket.create_server(("127.0.0.1", 0)) for site in sites}
        self._tally_out, self._tally_in = os.pipe()

    def post(self, site: str, **letter: object) -> None:
        os.write(self._tally_in, _POSTED)
        with socket.socket() as connection:
            connection.connect(self._listeners[site].getsockname())
            connection.sendall(json.dumps(letter).encode())

    def letters(self, site: str) -> Iterator[dict[str, Any]]:
        """A letter counts as handled when the next one is asked for."""
        while True:
            connection, _ = self._listeners[site].accept()
            with connection, connection.makefile() as text:
                letter = json.load(text)
            yield letter
            os.write(self._tally_in, _HANDLED)

    def report_crash(self) -> None:
        os.write(self._tally_in, _CRASHED)

    def await_quiet(self) -> None:
        """Call it once after each letter from outside the agencies.

        An agency posts its answers before its letter counts as handled, so 0 means that all is done.
        """
        in_the_post = 0
        while (mark := os.read(self._tally_out, 1)) != _CRASHED:
            in_the_post += 1 if mark == _POSTED else -1
            if in_the_post == 0:
                return
        raise SystemExit("an agency has crashed")
