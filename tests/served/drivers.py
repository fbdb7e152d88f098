"""Runs a server on a simulated clock, on a socket, or as a process."""

import json
import os
import random
import select
import socketserver
import sys
import threading
import time
from bisect import insort
from collections import defaultdict, deque
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path

from rpoo import BaseAdapter, Message
from rpoo.execution.adapters.launchers import launcher
from rpoo.language.loader import load_model
from rpoo.messages.waits import Wait
from tests.execution.mock_systems import TIMEOUT, Clock
from tests.served.connected_server import ConnectedServer
from tests.served.server import Habits, Objects, Server
from tests.served.timed_server import TimedServer

_MOST_PAUSE = 0.002
"""In real seconds, between two steps."""
_NEVER = float("inf")


class Simulated:
    """A Python adapter. Reading, thinking and writing each take up to `delay`, by a clock that it moves.

    Lines keep their order on each connection, and none passes a LOCK or is passed by one.
    Unless it declares LOCK, it may fire a lazy transition at any later time.
    """

    def __init__(self, server, clock, delay):
        self._server, self._clock, self._most_delay = server, clock, delay

    def reset(self):
        self._inputs, self._outputs = deque(), deque()
        self._due = self._moment = self._thinking_since = self._clock.now
        self._is_quiet = False
        self._server.clock = lambda: self._moment

    def advance(self, seconds):
        self.send(_wait_line(self._server, seconds))

    def send(self, line):
        self._queue(self._inputs, self._clock.now, line, self._server.connection_of(line))

    def receive(self, timeout):
        clock, outputs = self._clock, self._outputs
        until = clock.now + timeout
        while self._act(min(until, outputs[0][0]) if outputs else until):
            pass
        if not outputs or outputs[0][0] > until:
            clock.now = until
            return None
        clock.now = max(clock.now, outputs[0][0]) + 0.001
        line = outputs.popleft()[1]
        self._server.has_shown_fault |= line != "LOCK" and line.is_planted
        return line

    def _act(self, until):
        server, arrival = self._server, self._inputs[0][0] if self._inputs else _NEVER
        alarm = server.alarm if self._is_quiet else None
        if (now := min(arrival, self._due, _NEVER if alarm is None else max(alarm, self._moment))) > until:
            return False
        self._moment = now
        if arrival == now:
            server.inbox.append(self._inputs.popleft()[1])
            if self._is_quiet:
                self._due, self._thinking_since, self._is_quiet = now, now, False
            return True
        lines = server.wake() if self._is_quiet and now == self._due else server.step()
        if (lines and lines != ["LOCK"]) or self._is_quiet:
            self._thinking_since = now
        self._is_quiet = lines is None
        if lines is not None:
            thought = min(now + self._delay() / 2, self._thinking_since + self._most_delay)
            self._due = max(now, thought) + 0.001 * len(lines)
        else:
            wakes = not server.habits.declares_lock and server.rng.random() < server.habits.zeal
            self._due = now + server.rng.uniform(0, 3) if wakes else _NEVER
        for line in lines or ():
            self._queue(self._outputs, now, line, None if line == "LOCK" else line.connection)
        for lost in [each for each in self._outputs if each[2] in server.closed]:
            self._outputs.remove(lost)
        return True

    def _delay(self):
        return max(0, self._server.rng.uniform(-1, 1)) * self._most_delay

    def _queue(self, lines, now, line, connection):
        ahead = (at for at, _, other in lines if other == connection or None in (other, connection))
        insort(lines, (max([now + self._delay(), *ahead]), line, connection), key=lambda each: each[0])


class RealClock:
    """In place of a simulated one. To move it is to sleep."""

    @property
    def now(self):
        return time.monotonic()

    @now.setter
    def now(self, moment):
        time.sleep(max(0, moment - time.monotonic()))


class WithMessages:
    """The same adapter, which takes and gives `Message` values."""

    def __init__(self, simulated):
        self.reset, self.send_message, self._receive = simulated.reset, simulated.send, simulated.receive
        self.advance = simulated.advance

    def receive(self, timeout):
        line = self._receive(timeout)
        return line if line in (None, "LOCK") else Message(*line.fields)


def _wait_line(server, seconds):
    line = str(Wait(Decimal(str(seconds))))
    return json.dumps(line) if server.habits.json_lines else line


def with_methods(server, inputs):
    """A `BaseAdapter`. Its threads race for the server, and then to hand on each connection's outputs."""
    turn, queues, rng = threading.Lock(), defaultdict(deque), random.Random(server.rng.random())
    alarms, is_closed = [], threading.Event()

    def pause():
        time.sleep(max(0, rng.uniform(-_MOST_PAUSE, _MOST_PAUSE)))

    def method(name):
        def take(self, *arguments):
            fields = {"sender": self.sender, "receiver": self.receiver, "message": name}
            pause()
            work(self, json.dumps({**fields, "arguments": arguments}))

        return take

    def work(adapter, *inputs):
        with turn:
            server.inbox.extend(inputs)
            for lines in iter(server.step, None):
                for line in (each for each in lines if each != "LOCK"):
                    queues[line.connection].append(json.loads(line))
                for connection in server.closed:
                    queues[connection].clear()
            set_alarm(adapter)
        while hand_on(adapter):
            pause()

    def advance(adapter, seconds):
        work(adapter, _wait_line(server, seconds))

    def set_alarm(adapter):
        cancel_alarms()
        if server.alarm and not is_closed.is_set():
            alarms.append(threading.Timer(server.alarm - server.clock(), work, [adapter]))
            alarms[-1].start()

    def cancel_alarms():
        while alarms:
            alarms.pop().cancel()

    def close(_):
        with turn:
            is_closed.set()
            cancel_alarms()

    def hand_on(adapter):
        with turn:
            if waiting := [queue for queue in queues.values() if queue]:
                *heading, arguments = rng.choice(waiting).popleft().values()
                adapter.emit(*heading, *arguments)
            return bool(waiting)

    members = {name: method(name) for name in inputs} | {"quiet_when_idle": server.habits.declares_lock}
    if isinstance(server, TimedServer):
        members |= {"reset": work, "advance": advance, "close": close}
    return type("Served", (BaseAdapter,), members)()


class SimulatedSystems:
    """A launcher of one model's servers, with the clock that they share."""

    def __init__(self, model, seed, **habits):
        self._objects, self._habits, self._rng = Objects(model), Habits(**habits), random.Random(seed)
        self.clock = Clock()

    def __call__(self):
        server = Server(self._objects, self._habits, self._rng.random())
        return launcher(adapter=Simulated(server, self.clock, 0.3 * TIMEOUT))()


def serve(server, inward, outward):
    """In real time, between two file descriptors, until the input ends."""
    piece, is_quiet = b"", False
    while True:
        rest = 0 if not is_quiet else server.alarm and max(0, server.alarm - server.clock())
        if select.select([inward], [], [], rest)[0]:
            if not (data := os.read(inward, 2**16)):
                return
            *whole, piece = (piece + data).split(b"\n")
            server.inbox.extend(line.decode() for line in whole)
        lines = server.step()
        is_quiet = lines is None
        for line in lines or ():
            os.write(outward, f"{line}\n".encode())
            time.sleep(max(0, server.rng.uniform(-_MOST_PAUSE, _MOST_PAUSE)))


def listening(make_server):
    """Gives the address, on this machine, at which each connection gets a fresh server."""

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            with suppress(ConnectionError):
                serve(make_server(), self.request.fileno(), self.request.fileno())

    return serving(Handler)


@contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{listener.server_address[1]}"
        finally:
            listener.shutdown()


def command(model_path, habits, seed, is_connected=False):
    """Starts a server from any folder."""
    root = os.fspath(Path(__file__).parents[2])
    start = f"import sys; sys.path.insert(0, {root!r}); from {__name__} import main; main(*sys.argv[1:])"
    return [
        sys.executable,
        "-c",
        start,
        str(model_path),
        json.dumps(habits),
        str(seed),
        *["c"] * is_connected,
    ]


def drawing_server(model, habits, seed):
    return (TimedServer if model.is_timed else ConnectedServer)(model, habits, seed)


def main(model_path, habits, seed, is_connected=False):
    model, habits = load_model(model_path), Habits(*json.loads(habits))
    server = drawing_server(model, habits, seed) if is_connected else Server(Objects(model), habits, seed)
    with suppress(BrokenPipeError):
        serve(server, 0, 1)
