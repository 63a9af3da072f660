"""A cluster that is lost ends the call with a sentence."""

import logging
import threading

import dask
import dask.array as da
import joblib
import pytest
from distributed import Client, LocalCluster

from fewparts import InputError
from fewparts.core.cluster import computed, distributed_map


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr("fewparts.core._watch.PATIENCE", 2)
    monkeypatch.setattr("fewparts.core._workers._CLEAN_UP_SECONDS", 0.5)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as local,
        Client(local.scheduler_address, timeout=1),
        joblib.parallel_config(backend="dask"),
    ):
        yield local


def tasks_that_meet(accident):
    yield from range(4)  # a wave
    accident()
    yield from range(4)


def test_every_worker_is_lost(cluster):
    tasks = tasks_that_meet(lambda: cluster.sync(cluster.workers[0].close))
    with pytest.raises(InputError, match="every Dask worker was lost"):
        list(distributed_map(abs, tasks))


def test_a_dask_array_is_not_awaited_without_workers(cluster):
    assert computed(da.ones(3)).tolist() == [1, 1, 1]
    cluster.sync(cluster.workers[0].close)
    with pytest.raises(InputError, match="every Dask worker was lost"):
        computed(da.zeros(3))


def test_the_scheduler_is_lost(cluster):
    tasks = tasks_that_meet(lambda: cluster.sync(cluster.scheduler.close))
    with pytest.raises(InputError, match="scheduler was lost"):
        list(distributed_map(abs, tasks))


def test_the_scheduler_falls_silent(cluster):
    thaw = threading.Event()
    tasks = tasks_that_meet(lambda: cluster.loop.add_callback(thaw.wait, 30))
    with pytest.raises(InputError, match="scheduler was lost"):
        list(distributed_map(abs, tasks))
    thaw.set()


def test_a_long_task_is_no_loss_and_its_errors_are_its_own(cluster):
    def work(seconds):
        threading.Event().wait(seconds)
        raise OSError("its own")

    with pytest.raises(OSError, match="its own"):
        list(distributed_map(work, [2.5]))


def test_a_task_that_spreads_tasks_does_them_itself(cluster):
    def work():
        with joblib.parallel_config(backend="dask"):
            return list(distributed_map(abs, [-1, -2]))

    assert Client.current().submit(work).result(timeout=30) == [1, 2]
