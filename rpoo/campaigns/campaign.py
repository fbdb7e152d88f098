"""Many independent tasks, on local processes or a Dask cluster, with results that outlast an interruption."""

from __future__ import annotations

import hashlib
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from rpoo._support.errors import InputError
from rpoo._support.files import FilePath
from rpoo._support.limits import Limits, cores
from rpoo._support.progress import note, progress
from rpoo.campaigns import cluster
from rpoo.campaigns.journal import Journal, spare_journal
from rpoo.campaigns.workers import Lost, Terms, attempt, collect_news, end, packed

__all__ = ["Campaign", "Lost", "digest", "resumable", "run_tasks"]

T = TypeVar("T")
R = TypeVar("R")

_MOST_SUBMITTED = 2000
_SECONDS_BETWEEN_NEWS = 0.1
_BYTES_FOR_A_JOB = 400 * 10**6
"""A process that compiles the engine needs about this much, whatever its task."""


@dataclass(frozen=True)
class Campaign:
    """Where tasks run, and what one of them may cost."""

    jobs: int | None = None
    """Local processes; by default one for each core, as far as the memory reaches."""
    scheduler: str | None = None
    journal: FilePath | None = None
    task_seconds: float = 600
    task_gigabytes: float | None = None
    identity: Mapping[str, object] = field(default_factory=dict)
    """All that the results depend on: command, model, suite, options. A journal with another is refused."""

    def __post_init__(self) -> None:
        Limits(None, self.task_gigabytes)
        if not self.task_seconds > 0 or (self.jobs is not None and self.jobs < 1):
            raise InputError("the number of jobs and the seconds of a task must be above 0")
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("--jobs counts local processes, so it does not go with --scheduler")


class Audience(Protocol):
    """Follows tasks while they run, and may end them early."""

    def hear(self, news: Any, /) -> None:
        """What a task has given to `workers.tell`."""

    def has_enough(self) -> bool:
        """If so, the running tasks find `workers.is_dismissed()`, and the others give `workers.DISMISSED`."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


@contextmanager
def resumable(campaign: Campaign, **identity: object) -> Iterator[Campaign]:
    """For results that the identity alone decides, so that they can be kept and used again unasked."""
    with spare_journal(identity) if campaign.journal is None else nullcontext(campaign.journal) as path:
        yield replace(campaign, identity=identity, journal=path)


def run_tasks(
    function: Callable[[T], R],
    tasks: Mapping[str, T],
    result_type: type[R],
    campaign: Campaign,
    *,
    stage: str = "",
    what: str = "tasks done",
    on_result: Callable[[str, R | Lost], None] = lambda key, result: None,
    audience: Audience | None = None,
) -> list[R | Lost]:
    """`function(task)` for each task, in their order.

    The function and the tasks must be fit to pickle. The function goes to each process once.
    The journal holds each result under the stage and its task's key, as the JSON of `result_type`:
    dataclasses, named tuples and plain collections.
    A `LimitError` in a task makes it `Lost`, and another error ends the campaign. Lost tasks are not kept.
    `on_result` gets each as soon as it is known, so that an interrupt loses none.
    """
    journal = Journal(campaign.journal, campaign.identity, result_type, stage)
    results: dict[str, R | Lost] = {key: journal.results[key] for key in tasks if key in journal.results}
    if results:
        note(f"{len(results):,} of {len(tasks):,} {what} already, says the journal")
    for key, result in results.items():
        on_result(key, result)
    if unsent := deque(key for key in tasks if key not in results):
        terms = Terms(uuid.uuid4().hex, version("rpoo"), campaign.task_seconds, campaign.task_gigabytes)
        with (
            _workforce(campaign, terms, packed(function)) as (executor, work, news),
            _listening(audience, news) as listen,
        ):
            running: dict[Future[bytes], str] = {}
            arrived: SimpleQueue[Future[bytes]] = SimpleQueue()
            while unsent or running:
                while unsent and len(running) < _MOST_SUBMITTED:
                    key = unsent.popleft()
                    future = executor.submit(attempt, terms, work, pickle.dumps(tasks[key]))
                    running[future] = key
                    future.add_done_callback(arrived.put)
                if audience:
                    listen()
                else:
                    progress(f"{len(results):,} of {len(tasks):,} {what}")
                try:
                    future = arrived.get(timeout=_SECONDS_BETWEEN_NEWS if audience else 1)
                except Empty:
                    continue
                key = running.pop(future)
                result = results[key] = _result(future, campaign)
                on_result(key, result)
                if not isinstance(result, Lost):
                    journal.add(key, result)
    return [results[key] for key in tasks]


def _result(future: Future[bytes], campaign: Campaign) -> Any:
    if campaign.scheduler is not None and (lost := cluster.failure(future)):
        return lost
    if isinstance(result := pickle.loads(future.result()), Exception):
        raise result
    return result


@contextmanager
def _listening(
    audience: Audience | None, news: Callable[[bool], list[bytes]]
) -> Iterator[Callable[[], None]]:
    def listen() -> None:
        if audience:
            for each in news(audience.has_enough()):
                audience.hear(pickle.loads(each))

    try:
        yield listen
    finally:
        listen()  # So that an interrupt or an error loses none.


@contextmanager
def _workforce(campaign: Campaign, terms: Terms, work: bytes) -> Iterator[cluster.Workforce]:
    if campaign.scheduler is not None:
        with cluster.cluster(campaign.scheduler, terms, work) as found:
            yield found
        return
    affordable = max(1, Limits(None, campaign.task_gigabytes).shared_bytes // _BYTES_FOR_A_JOB)
    # Each thread only waits for its process.
    pool = ThreadPoolExecutor(campaign.jobs or min(cores(), affordable))
    try:
        yield cluster.Workforce(pool, work, partial(collect_news, terms.key))
    finally:
        end(terms.key)
        pool.shutdown(cancel_futures=True)
