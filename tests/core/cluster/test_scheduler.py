"""A real Dask scheduler and its workers, as processes on loopback."""

import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import distributed
import pytest

import viewer
from tests.core.cluster.jobs import SimulatedJob


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*words):
        command = [sys.executable, "-m", "dask", *map(str, words), "--host", "127.0.0.1", "--no-dashboard"]
        started.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def scheduler(start, tmp_path):
    file = tmp_path / "scheduler.json"
    process = start("scheduler", "--port", 0, "--scheduler-file", file, "--dashboard-address", "127.0.0.1:0")
    wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    return process, json.loads(file.read_text())["address"]


def test_a_worker_is_killed_mid_run(start, scheduler, tmp_path, monkeypatch):
    job, address = SimulatedJob(4, 24, device={7: 1.3}).write(tmp_path / "job"), scheduler[1]
    with monkeypatch.context() as patch:
        patch.setenv("NPUSCOPE_CACHE_DIR", str(tmp_path / "another cache"))
        expected = viewer.cluster(job, workers=1)
    worker = ("worker", address, "--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
    doomed = start(*worker)
    with distributed.Client(address, set_as_default=False) as watcher, ThreadPoolExecutor() as threads:
        answer = threads.submit(viewer.cluster, job, scheduler=address)
        wait_until(lambda: answer.done() or any(watcher.processing().values()))
        doomed.kill()
        assert not answer.done()
        start(*worker)
        assert answer.result(120) == expected
    assert [slow["part"] for slow in expected["slow"]] == ["rank7"]


def test_a_what_if_and_advice_run_on_the_workers(start, scheduler, tmp_path):
    job, address = SimulatedJob(2, 2).write(tmp_path / "job", table=True), scheduler[1]
    start("worker", address, "--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
    changes = {"scale": {"MatMulV3": 0.5}, "communication": 2}
    assert viewer.whatif(job, scheduler=address, **changes) == viewer.whatif(job, **changes)
    assert viewer.advise(job, scheduler=address) == viewer.advise(job)


@pytest.fixture
def mid_run(start, scheduler, tmp_path):
    """The command, once its scheduler's only worker has begun on the ranks; and that worker."""
    job, address = SimulatedJob(4, 24).write(tmp_path / "job"), scheduler[1]
    worker = start("worker", address, "--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
    script = (
        "import sys, viewer.core.dask_cluster as r, viewer.cli.main as m; r._WORKER_TIMEOUT_S = 1; sys.exit(m.main())"
    )
    with distributed.Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(1, timeout=90)
        worker.send_signal(signal.SIGSTOP)  # so that it cannot finish first
        words = [sys.executable, "-c", script, "cluster", job, "--scheduler", address]
        command = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: command.poll() is not None or any(watcher.processing().values()))
    yield command, worker
    command.kill()
    command.communicate()


def test_the_last_worker_dies(mid_run):
    command, worker = mid_run
    worker.kill()
    out, err = command.communicate(timeout=90)
    lost, given_up = err.splitlines()
    assert (command.returncode, out) == (2, "")
    assert "was lost, and none is left; waiting 1 s for another" in lost
    assert given_up.endswith("the scheduler has had no worker for 1 s")


def test_the_scheduler_dies(mid_run, scheduler):
    (command, _worker), (process, address) = mid_run, scheduler
    process.kill()
    out, err = command.communicate(timeout=90)
    assert (command.returncode, out, err) == (2, "", f"npuscope: {address}: the connection to the scheduler was lost\n")


def test_a_scheduler_that_has_gone_is_one_line(scheduler, tmp_path, cli, monkeypatch):
    process, address = scheduler
    process.kill()
    process.wait()
    monkeypatch.setattr("viewer.core.dask_cluster._CONNECT_TIMEOUT_S", 0.5)
    status, out, err = cli("cluster", SimulatedJob().write(tmp_path / "job"), "--scheduler", address)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert f"{address}: no Dask scheduler answers there" in err
