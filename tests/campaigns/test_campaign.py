import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from rpoo._support.errors import InputError
from rpoo._support.limits import Limits
from rpoo.campaigns.campaign import Campaign, Lost, resumable, run_tasks
from tests.campaigns.tasks import act, eventually, processes_of
from tests.paths import ROOT

IDENTITY = {"command": "test", "model": "a", "suite": "b"}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (folder := tmp_path / "rpoo").mkdir()
    monkeypatch.setattr("rpoo.campaigns.journal.cache_folder", lambda: folder)
    return folder


def run(folder, names, stage="", **options):
    tasks = {name: name for name in names}
    return run_tasks(
        partial(act, str(folder)), tasks, str, Campaign(identity=IDENTITY, **options), stage=stage
    )


def times_run(folder, name):
    return len(processes_of(folder, name)) // 2


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_are_in_the_order_of_the_tasks_and_processes_are_kept_then_ended(tmp_path):
    names = [f"t{n}" for n in range(30, 0, -1)]
    assert run(tmp_path, names, jobs=2) == [f"{name} done" for name in names]
    pids = {processes_of(tmp_path, name)[0] for name in names}
    assert len(pids) <= 2 and all(map(is_gone, pids))


@pytest.mark.slow
def test_a_death_or_a_limit_costs_only_its_task_and_is_not_kept(tmp_path):
    names, journal = ["a", "dies", "dies once", "grows", "limit", "b"], tmp_path / "j"
    assert run(tmp_path, names, jobs=1, task_gigabytes=0.2, journal=journal) == [
        "a done",
        Lost("its process died, twice"),
        "dies once done",
        Lost("stopped at the limit of 0.2 GB of memory (--max-memory)"),
        Lost("stopped at a limit"),
        "b done",
    ]
    assert len(journal.read_text().splitlines()) == 1 + 3


@pytest.mark.slow
def test_processes_share_the_memory_and_the_largest_gives_way(tmp_path, monkeypatch):
    monkeypatch.setattr(Limits, "shared_bytes", 320 * 10**6)
    monkeypatch.setattr(Limits, "bytes", 10**9)  # Alone, each would fit.
    assert run(tmp_path, ["outlasts", "grows"], jobs=2, task_seconds=100) == [
        "outlasts done",
        Lost("stopped at the limit of 0.32 GB of memory, which 2 processes shared (--jobs)"),
    ]


def test_with_little_memory_there_are_fewer_processes_than_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("rpoo._support.limits._container_bytes", lambda: 500 * 10**6)
    monkeypatch.setattr("rpoo.campaigns.campaign.cores", lambda: 8)
    run(tmp_path, names := list("abcdefgh"))
    assert len({processes_of(tmp_path, name)[0] for name in names}) == 1


def test_a_task_that_is_stopped_may_clean_up(tmp_path):
    with pytest.raises(InputError):
        run(tmp_path, ["cleans up", "refuses later"], jobs=2)
    assert (tmp_path / "clean").exists()


def test_a_task_that_hangs_is_given_up(tmp_path):
    assert run(tmp_path, ["hangs"], task_seconds=0.3) == [
        Lost("stopped at the limit of 0.3 s (--task-seconds)")
    ]


def test_an_error_ends_the_campaign_and_the_rest_resumes(tmp_path):
    journal = tmp_path / "j"
    with pytest.raises(InputError, match="bad input"):
        run(tmp_path, ["a", "refuses", "hangs"], jobs=1, journal=journal)
    assert run(tmp_path, ["b", "a"], journal=journal) == ["b done", "a done"]
    assert times_run(tmp_path, "a") == 1


@pytest.mark.parametrize(
    ("ending", "journal"), [(signal.SIGINT, "j"), (signal.SIGINT, None), (signal.SIGKILL, None)]
)
@pytest.mark.slow
def test_an_interrupted_campaign_leaves_no_process_and_resumes(tmp_path, cache, ending, journal):
    journal, names = journal and str(cache / journal), ["a", "hangs once", "b"]
    tasks = {name: name for name in names}
    script = f"""if True:
        import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
        from rpoo.campaigns.campaign import *; from tests.campaigns.tasks import act
        from functools import partial
        with resumable(Campaign(1, journal={journal!r}), **{IDENTITY}) as begun:
            run_tasks(partial(act, {str(tmp_path)!r}), {tasks}, str, begun)
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, env=environment, stderr=subprocess.DEVNULL
    ) as process:
        worker = processes_of(tmp_path, "hangs once")[0]
        eventually(lambda: any("a done" in path.read_text() for path in cache.iterdir()))
        with resumable(Campaign(), **IDENTITY) as meanwhile:
            assert "a done" not in meanwhile.journal.read_text()
        process.send_signal(ending)
    eventually(lambda: is_gone(worker))
    with resumable(Campaign(), **IDENTITY | {"model": "other"}) as other:
        assert "a done" not in other.journal.read_text()
    with resumable(Campaign(1, journal=journal), **IDENTITY) as begun:
        assert run_tasks(partial(act, str(tmp_path)), tasks, str, begun) == [f"{name} done" for name in names]
    assert [times_run(tmp_path, name) for name in names] == [1, 2, 1]
    assert [str(path) for path in cache.iterdir()] == ([journal] if journal else [])


def test_a_damaged_or_missing_cache_does_not_stop_a_campaign(cache):
    with pytest.raises(KeyboardInterrupt), resumable(Campaign(), **IDENTITY) as begun:
        begun.journal.write_text("no\njournal\n")
        raise KeyboardInterrupt
    with resumable(Campaign(), **IDENTITY) as begun:
        assert begun.journal.read_text().startswith('{"format"')
    cache.rmdir()
    with resumable(Campaign(), **IDENTITY) as begun:
        assert begun.journal is None


def test_stages_share_a_journal(tmp_path):
    for stage in "first", "second", "first":
        run(tmp_path, ["a"], stage, journal=tmp_path / "j")
    assert times_run(tmp_path, "a") == 2


@pytest.mark.parametrize(
    "options", [{"jobs": 0}, {"task_seconds": float("nan")}, {"jobs": 1, "scheduler": "x"}]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError):
        Campaign(**options)
