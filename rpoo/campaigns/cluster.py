"""A Dask cluster as an executor of a campaign's tasks."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from typing import Any, NamedTuple

from rpoo._support.errors import InputError, LimitError
from rpoo._support.progress import note
from rpoo._support.wording import printable
from rpoo.campaigns.workers import Lost, Terms, collect_news, end

CONNECT_SECONDS = 10.0
_DASK = ("distributed", "tornado")


class Workforce(NamedTuple):
    executor: Executor
    work: Any
    """What stands for the work in a task's arguments, so that it travels to each worker once."""
    collect_news: Callable[[bool], list[bytes]]


def threads(address: str) -> int:
    """How many tasks the cluster does at once."""
    with _connected(address) as client:
        return sum(client.nthreads().values())


@contextmanager
def cluster(address: str, terms: Terms, work: bytes) -> Iterator[Workforce]:
    def news(dismisses: bool) -> list[bytes]:
        if client.status == "running":
            with suppress(OSError):  # The tasks will tell of it.
                found = client.run(collect_news, terms.key, dismisses, on_error="ignore")
                return [each for of_worker in found.values() for each in of_worker]
        return []

    with _connected(address) as client:
        _check_workers(client, terms)
        try:
            # Unlike scattered data, a task's result is made again if its worker is lost.
            sent = client.submit(bytes, work, key=f"rpoo-{terms.key}")
            yield Workforce(client.get_executor(pure=False), sent, news)
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(end, terms.key, on_error="ignore")


def failure(future: Future[bytes]) -> Lost | None:
    """Tells the loss of one task from that of the cluster, which it raises."""
    from distributed import KilledWorker

    try:
        future.result()
    except KilledWorker:
        return Lost("every worker that took it was lost")
    except (CancelledError, OSError):
        raise LimitError("stopped: the connection to the scheduler was lost") from None
    except Exception as error:
        problem = printable(str(error.__cause__ or error), 300)
        raise InputError(f"the cluster cannot run a task; is rpoo on all its machines? {problem}") from None
    return None


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'rpoo[dask]'") from None
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if not (host and port.isdecimal() and len(port) < 6 and 0 < int(port) < 2**16):
        raise InputError(f"--scheduler takes HOST:PORT or tcp://HOST:PORT, not `{printable(address)}`")
    with _quiet():  # After the import, which sets the levels of Dask's logs.
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at `{printable(address)}`: {error}") from None
        with client:
            yield client


def _check_workers(client: Any, terms: Terms) -> None:
    versions = client.run(version, "rpoo", on_error="return")
    for worker, found in sorted(versions.items()):
        if found != terms.version and not isinstance(found, OSError):
            has = f"rpoo {found}" if isinstance(found, str) else "no rpoo"
            raise InputError(f"the worker at {worker} has {has}, and this is rpoo {terms.version}")
    if not versions:
        note("the scheduler has no worker yet; waiting for one")


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs, with tracebacks, each cancelled task and the troubles that are told here as errors."""
    names = [name for name in list(logging.root.manager.loggerDict) if name.partition(".")[0] in _DASK]
    with ExitStack() as undo, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        for log in map(logging.getLogger, names):
            undo.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        yield
