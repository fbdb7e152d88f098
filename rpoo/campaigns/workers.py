"""Runs a task in a watched process, here or on a cluster's worker, so that a runaway costs nothing else.

The pools of `multiprocessing` and those built on it do not serve: a Dask worker is a daemon, which may not
start them, and they would run the user's main script again.
"""

from __future__ import annotations

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
import zlib
from collections import defaultdict, deque
from contextlib import suppress
from importlib.metadata import version
from typing import IO, Any, NamedTuple

import psutil

from rpoo._support import interrupts
from rpoo._support.errors import InputError, LimitError, RpooError
from rpoo._support.limits import Limits
from rpoo._support.progress import logger

_START = "import sys; sys.path[:] = sys.argv[1:]; from rpoo.campaigns.workers import serve; serve()"
# How often a task's time and memory are looked at. It may pass its limit in between.
_WATCH_SECONDS = 0.05
_IDLE_SECONDS = 120
_TRIES = 2
_SECONDS_TO_END = 2.0
"""For a task to close its system and remove its drafts."""


class Lost(NamedTuple):
    """In place of the result of a task that ran away, or whose process died."""

    reason: str


DISMISSED = Lost("it was not needed")


class Terms(NamedTuple):
    """What holds for every task of one call of `run_tasks`."""

    key: str
    version: str
    seconds: float
    gigabytes: float | None


def packed(function: object) -> bytes:
    return zlib.compress(pickle.dumps(function), 1)


class _Worker:
    def __init__(self, work: bytes) -> None:
        self._unsent = [work]
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # so that Ctrl-C reaches the campaign alone
        )
        self._overrun: Lost | None = None
        self._bytes = 0
        """Its memory, when it was last looked at."""
        self.news: deque[bytes] = deque()
        self._is_busy = self._is_dismissed = False

    @property
    def alive(self) -> bool:
        return not self._overrun and self._process.poll() is None

    def ask(self, task: bytes, terms: Terms) -> bytes | Lost | None:
        """None if the process died of itself."""
        assert self._process.stdin and self._process.stdout
        answered, answer = threading.Event(), None
        watcher = threading.Thread(target=self._watch, args=(terms, answered), daemon=True)
        watcher.start()
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            for message in (*self._unsent, task):
                _send(message, self._process.stdin)
            self._unsent = []
            self._is_busy = True
            while isinstance(received := pickle.load(self._process.stdout), tuple):
                self.news.extend(received)
            answer = received
        answered.set()
        watcher.join()
        self._is_busy = False
        if answer is None or self._overrun:
            self.stop()
        return answer or self._overrun

    def _watch(self, terms: Terms, answered: threading.Event) -> None:
        deadline, limits = time.monotonic() + terms.seconds, Limits(None, terms.gigabytes)
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            while not self._overrun and not answered.wait(_WATCH_SECONDS):
                self._bytes = process.memory_info().rss
                if self._is_busy and not self._is_dismissed and terms.key in _dismissed:
                    self._dismiss()
                if time.monotonic() > deadline:
                    self._give_up(f"stopped at the limit of {terms.seconds:g} s (--task-seconds)")
                elif self._bytes > limits.bytes:
                    self._give_up(f"stopped at {limits.memory_text}")
                else:
                    self._share(limits.shared_bytes, terms.key)

    @staticmethod
    def _share(allowance: int, key: str) -> None:
        """Equal parts would stop a large task while the others leave theirs unused, so the largest goes."""
        with _lock:
            workers = [worker for worker in _started.get(key, ()) if worker.alive]
            if sum(worker._bytes for worker in workers) > allowance:
                max(workers, key=lambda worker: worker._bytes)._give_up(
                    f"stopped at the limit of {allowance / 10**9:.2g} GB of memory, "
                    f"which {len(workers)} processes shared (--jobs)"
                )

    def _dismiss(self) -> None:
        assert self._process.stdin
        self._is_dismissed = True
        with suppress(OSError, ValueError):
            _send(None, self._process.stdin)

    def _give_up(self, reason: str) -> None:
        self._overrun = Lost(reason)
        self._process.kill()

    def interrupt(self) -> None:
        self._process.terminate()

    def stop(self, grace: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        with suppress(OSError), self._process:  # Leaving it closes the pipes, and waits.
            self._process.kill()


_lock = threading.Lock()
_started: dict[str, list[_Worker]] = defaultdict(list)
_idle: dict[str, list[_Worker]] = defaultdict(list)
_ended: set[str] = set()
_dismissed: set[str] = set()


def attempt(terms: Terms, work: bytes, task: bytes) -> bytes:
    """Pickled: the result, `Lost`, or an exception. A process is kept, with its caches."""
    if (ours := version("rpoo")) != terms.version:
        return pickle.dumps(InputError(f"a worker has rpoo {ours}, and this is rpoo {terms.version}"))
    for _ in range(_TRIES):
        with _lock:
            if terms.key in _ended:
                break
            if terms.key in _dismissed:
                return pickle.dumps(DISMISSED)
            idle = _idle[terms.key] = [worker for worker in _idle[terms.key] if worker.alive]
            if idle:
                worker = idle.pop()
            else:
                _started[terms.key].append(worker := _Worker(work))
        if (answer := worker.ask(task, terms)) is not None:
            with _lock:
                _idle[terms.key].append(worker)
            return answer if isinstance(answer, bytes) else pickle.dumps(answer)
    return pickle.dumps(Lost("its process died, twice"))


def collect_news(key: str, dismisses: bool) -> list[bytes]:
    """What a campaign's tasks have told since the last call. Once it `dismisses` them, no more begin."""
    with _lock:
        if dismisses:
            _dismissed.add(key)
        return [worker.news.popleft() for worker in _started.get(key, ()) for _ in range(len(worker.news))]


def end(key: str) -> None:
    """Stops the processes of one campaign, busy or not."""
    with _lock:
        _ended.add(key)
        _idle.pop(key, None)
        workers = _started.pop(key, [])
    deadline = time.monotonic() + _SECONDS_TO_END
    with interrupts.held():
        for worker in workers:
            worker.interrupt()
        for worker in workers:
            worker.stop(deadline - time.monotonic())


_answers: list[IO[bytes]] = []
_dismissal = threading.Event()


def tell(news: object) -> None:
    """From within a task, to its campaign's audience."""
    _send((pickle.dumps(news),), _answers[0])


def is_dismissed() -> bool:
    """Within a task: whether it should give its result as soon as it can."""
    return _dismissal.is_set()


def serve() -> None:
    """The watched process. It ends with its parent, whatever the task is doing."""
    with suppress(KeyboardInterrupt), interrupts.taking_signals():
        _answer_tasks()
    os._exit(0)


def _answer_tasks() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _answers.append(answers)
    logger.addHandler(logging.NullHandler())
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    work, function = inbox.get(), None
    with suppress(queue.Empty, BrokenPipeError):
        while True:
            task = inbox.get(timeout=_IDLE_SECONDS)
            try:
                function = function or pickle.loads(zlib.decompress(work))
                answer = pickle.dumps(function(pickle.loads(task)))
            except Exception as error:
                answer = pickle.dumps(_told(error))
            interrupts.check()
            _send(answer, answers)


def _told(error: Exception) -> Any:
    if isinstance(error, LimitError | MemoryError):
        return Lost(str(error) if isinstance(error, LimitError) else "stopped: there is no more memory")
    return error if isinstance(error, RpooError) else RuntimeError(f"in a task:\n{traceback.format_exc()}")


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            if (request := pickle.load(requests)) is None:
                _dismissal.set()
            else:
                inbox.put(request)
    finally:
        os._exit(0)


def _send(message: bytes | tuple[bytes] | None, pipe: IO[bytes]) -> None:
    """News goes in a tuple, and None is a dismissal."""
    pickle.dump(message, pipe)
    pipe.flush()
