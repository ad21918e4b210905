"""Real processes, real kills and a real cluster on loopback give the file of one process."""

import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from operator import methodcaller

import psutil
import pytest

import singlepixel as spx
from singlepixel.stacks import cluster
from singlepixel.stacks.draft import Draft
from singlepixel.stacks.workers import Helpers, heeding_ctrl_c

# It has no `__main__` guard. It stands still after one chunk, so its helper does those that follow.
SCRIPT = """
import time
import singlepixel as spx

def listener(label, done, total):
    if (label, done) == ("Chunks", 1):
        time.sleep(300)

with spx.report_progress(listener):
    spx.reconstruct_stack("readings.npy", "p.h5", "cube.h5", workers=2, chunk=3, keep_prior=True)
"""


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def alone(job):
    return job.run("auto", job.output.with_name("alone.h5"), keep_prior=True).path.read_bytes()


def test_a_killed_script_takes_its_helpers_along_and_resumes(job, alone):
    folder = job.source.parent
    job.patterns.save(folder / "p.h5")
    (folder / "script.py").write_text(SCRIPT)
    records = Draft(job.output).folder
    with subprocess.Popen([sys.executable, "script.py"], cwd=folder) as script:
        try:
            wait_until(lambda: len(list(records.glob("chunk-*"))) >= 4 or script.poll() is not None)
            helpers = psutil.Process(script.pid).children(recursive=True)
        finally:
            script.kill()
    assert helpers
    wait_until(lambda: all(map(has_ended, helpers)))
    assert not job.output.exists()
    assert job.run("auto", keep_prior=True, workers=2, shown=folder / "p.h5").resumed >= 12
    assert job.output.read_bytes() == alone


@pytest.mark.parametrize(
    ("start", "error", "message"),
    [(partial(os._exit, 1), spx.InputError, "worker process stopped"), (list, IndexError, "empty")],
)
def test_a_helpers_failure_reaches_the_caller(start, error, message):
    class Slow:
        def pop(self):
            time.sleep(0.05)

    with pytest.raises(error, match=message), Helpers(1, start) as helpers:
        helpers.run([methodcaller("pop")] * 4000, Slow())


def test_ctrl_c_during_a_finaliser_is_not_lost():
    class Interrupted:
        def __del__(self):
            raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        with pytest.raises(KeyboardInterrupt), heeding_ctrl_c():
            Interrupted()
            wait_until(lambda: False)
    finally:
        signal.signal(signal.SIGINT, usual)


def test_a_cluster_that_loses_a_worker(job, alone, tmp_path_factory, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # for its status pages
    with (
        distributed.LocalCluster(n_workers=2, local_directory=".", **options) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        killed = []

        def listener(label, done, total):
            if (label, done) == ("Chunks", 2):
                busy = max((own := client.processing()), key=lambda address: len(own[address]))
                (nanny,) = (n for n in workers.workers.values() if n.worker_address == busy)
                killed.append(nanny.pid)
                psutil.Process(nanny.pid).kill()

        with spx.report_progress(listener):
            job.run("auto", keep_prior=True, scheduler=workers.scheduler_address)
        assert killed
        assert job.output.read_bytes() == alone
        with pytest.raises(spx.InputError, match=r"Image 7 of the stack.*photon counts"):
            counts = abs(job.readings)
            counts[7, 3] = -1
            spx.files.write_readings(job.source, counts, overwrite=True)
            job.run("inverse", noise="poisson", overwrite=True, scheduler=workers.scheduler_address)


def test_an_absent_scheduler_or_dask_is_named(job, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(spx.InputError, match="Expected a Dask scheduler"):
            job.run(scheduler=address)
        monkeypatch.setattr(cluster, "find_spec", lambda name: None)
        with pytest.raises(spx.InputError, match="`cluster` extra"):
            job.run(scheduler=address)
