"""With a real scheduler and real workers, which listen on 127.0.0.1 alone."""

import json
import os
import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil
import pytest

from rpoo._support.errors import InputError, LimitError
from rpoo.campaigns import campaign
from rpoo.campaigns.campaign import Campaign, Lost, run_tasks
from rpoo.campaigns.workers import Terms, attempt
from tests.campaigns.tasks import VENDING, act, eventually, faulty_machine, processes_of, without_seconds
from tests.paths import ROOT

pytestmark = pytest.mark.slow

SCHEDULER = """
import asyncio, distributed
async def main():
    async with distributed.Scheduler(
        host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0"
    ) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(main())
"""
WORKER = """
import asyncio, distributed, sys
async def main():
    async with distributed.Worker(
        sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False, dashboard_address="127.0.0.1:0"
    ) as worker:
        print(worker.address, flush=True)
        await worker.finished()
asyncio.run(main())
"""


@contextmanager
def node(folder, *arguments):
    path = os.pathsep.join([str(ROOT), *sys.path])
    with subprocess.Popen(
        [sys.executable, "-c", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path, "DASK_TEMPORARY_DIRECTORY": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address.startswith("tcp://127.0.0.1:")
            sockets = psutil.Process(process.pid).net_connections()
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            yield process
        finally:
            process.kill()


def test_a_cluster_that_loses_workers_gives_what_a_local_run_gives(cli, tmp_path, monkeypatch):
    """One test, since a cluster takes seconds to start."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here.rpoo").write_text(VENDING.read_text())
    cli("suite", "here.rpoo", "--cover", "messages", "-o", "s.json")
    mutate = ["mutate", "here.rpoo", "--suite", "s.json", "--budget", 200, "--json"]
    local = cli(*mutate, "--jobs", 1)

    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(1))
        scheduler = stack.enter_context(node(elsewhere, SCHEDULER))
        workers = [stack.enter_context(node(elsewhere, WORKER, scheduler.address)) for _ in range(2)]
        remote = ["--scheduler", scheduler.address]

        def run(*names, **options):
            where = Campaign(scheduler=scheduler.address, **options)
            return run_tasks(partial(act, str(tmp_path)), {n: n for n in names}, str, where)

        def kill_a_worker_midway():
            journal = tmp_path / "j"
            eventually(lambda: journal.exists() and journal.read_text().count("\n") > 3)
            workers[0].kill()
            return journal.read_text().count("\n") - 1

        killing = pool.submit(kill_a_worker_midway)
        assert cli(*mutate, *remote, "--journal", "j")[:2] == local[:2]
        assert killing.result() < len(json.loads(local.out)["mutants"])

        compare = [
            "compare",
            "here.rpoo",
            "--strategy=random+mutants",
            "--seeds=2",
            "--sample=6",
            "--budget=200",
        ]
        cli("suite", "here.rpoo", "--strategy", "shortest", "-o", "many.json")
        killer = ["suite", "here.rpoo", "--cover=mutants", "--budget=100"]
        for command, status in ((compare, 0), (killer, 0), (["run", "many.json", *faulty_machine()], 1)):
            here, there = cli(*command, "--json"), cli(*command, "--json", *remote)
            assert here.status == there.status == status
            assert without_seconds(there.out) == without_seconds(here.out)

        online = ["test", "here.rpoo", *faulty_machine(), "--seed=1", "--steps=1000000000", "--json"]
        found = cli(*online, *remote)
        assert found.status == 1 and "--seed 1 --seeds 1" in found.err  # One worker is left.
        assert without_seconds(found.out) == without_seconds(cli(*online).out)

        assert run("a", "dies", "b") == ["a done", Lost("its process died, twice"), "b done"]

        refusing = "class A:\n reset = lambda self: 1 / 0\n send = receive = print"
        (elsewhere / "refusing.py").write_text(refusing)
        refused = cli("run", "many.json", "--adapter", "refusing.py:A", *remote)
        assert refused.status == 2 and "cannot start the system" in refused.err

        with monkeypatch.context() as patch:
            patch.setattr(campaign, "version", lambda _: "0.0.1")
            with pytest.raises(InputError, match=r"the worker at \S+ has rpoo \S+, and this is rpoo 0\.0\.1"):
                run("a")

        pool.submit(lambda: processes_of(tmp_path, "hangs") and scheduler.kill())
        monkeypatch.setattr("rpoo.campaigns.cluster.CONNECT_SECONDS", 2)
        with pytest.raises(LimitError, match="connection to the scheduler was lost"):
            run("hangs")


def test_a_worker_that_joins_late_checks_its_version():
    assert "this is rpoo 0.0.1" in str(pickle.loads(attempt(Terms("key", "0.0.1", 1, None), b"", b"")))


def refusal(address):
    with pytest.raises(InputError) as caught:
        run_tasks(partial(act, ""), {"a": "a"}, str, Campaign(scheduler=address))
    return str(caught.value)


def test_a_scheduler_that_cannot_be_reached(monkeypatch):
    monkeypatch.setattr("rpoo.campaigns.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        assert "cannot reach a Dask scheduler" in refusal(f"127.0.0.1:{ours.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "tcp://", ":"])
def test_what_is_no_address(address):
    assert "takes HOST:PORT" in refusal(address)


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "rpoo[dask]" in refusal("")


def test_dask_logs_nothing_while_it_is_used_and_logs_again_afterwards(tmp_path):
    """An interrupt can close a connection under any of its parts."""
    parts = ["batched", "client", "comm.tcp", "loaded_late"]
    program = f"""
import logging, sys
from importlib.metadata import version
from rpoo.campaigns.cluster import Terms, cluster
def log(text):
    for part in {parts}:
        logging.getLogger("distributed." + part).error(text)
with cluster(sys.argv[1], Terms("key", version("rpoo"), 1, None), b""):
    log("during")
log("afterwards")
"""
    with node(tmp_path, SCHEDULER) as scheduler:
        command = [sys.executable, "-c", program, scheduler.address]
        err = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert (err.count("during"), err.count("afterwards")) == (0, len(parts))
