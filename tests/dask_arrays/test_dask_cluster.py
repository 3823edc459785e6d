"""Two worker processes on loopback: on the CPU, and with a GPU each."""

import os
import signal
from unittest import mock

import dask.array as da
import isobit as ib
import isobit.dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from gpusim import control
from support import DATA, assert_same
from support.dask_data import write_frames

pytestmark = [pytest.mark.no_asan, pytest.mark.xdist_group("cluster")]

PATIENCE = 120  # seconds; only a failure waits so long
GPUS = ["cuda:0", "cuda:1"] if control.ACTIVE else (ib.devices()[1:] * 2)[:2]
ON_GPUS = [pytest.param(GPUS, id="gpu", marks=pytest.mark.gpu)] if GPUS else []


@pytest.fixture(scope="module", params=[pytest.param(["cpu", "cpu"], id="cpu"), *ON_GPUS])
def devices(request):
    """Each worker's. A simulated worker sees both cards, so a chunk could open on the wrong one."""
    return request.param


@pytest.fixture(scope="module")
def cluster(devices):
    with (
        mock.patch.dict(os.environ),  # a nanny changes its own process's variables too
        LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={
                "dashboard_address": "127.0.0.1:0"
            },  # the health routes, which are always served
            memory_limit=0,
        ) as cluster,
    ):
        for k, device in enumerate(devices):
            options = cluster.new_spec["options"] | {"env": {"ISOBIT_DEVICE": device, "GPUSIM_DEVICES": "2"}}
            cluster.worker_spec[k] = cluster.new_spec | {"options": options}
        cluster.scale(2)
        yield cluster


@pytest.fixture
def client(cluster, devices):
    with Client(cluster, timeout=PATIENCE) as client, ib.default_device(devices[0]):
        client.wait_for_workers(2, timeout=PATIENCE)
        yield client


def dealt(client, host, rows):
    """A Dask array with `rows` rows in each chunk. The chunks go to the two workers in turn."""
    pieces = [ib.asarray(host[start : start + rows]) for start in range(0, len(host), rows)]
    futures = [client.scatter([x], workers=k % 2, hash=False)[0] for k, x in enumerate(pieces)]
    return da.concatenate([da.from_delayed(f, x.shape, meta=x) for f, x in zip(futures, pieces, strict=True)])


@pytest.mark.slow_on_gpu
def test_a_chunk_travels_to_each_workers_own_device(client, devices):
    host = np.arange(6000.0)
    first = client.submit(ib.asarray, host, workers=[0])
    second = client.submit(lambda x: x + ib.ones(6000), first, workers=[1])
    places = [client.submit(getattr, x, "device", workers=[k]) for k, x in enumerate((first, second))]
    assert client.gather(places) == devices
    assert_same(second.result(), host + 1)
    assert client.nbytes([second.key], summary=False) == {second.key: host.nbytes}


def test_dasks_own_functions_need_no_setup_in_a_worker(client):
    host = np.random.default_rng(1).normal(size=(12, 10))
    for d in (dealt(client, host, 3), da.from_array(ib.asarray(host), (3, 10))):
        mean, std, argmax = da.compute(d.mean(), d.std(1), d.argmax(0))
        np.testing.assert_allclose(mean.get(), host.mean(), rtol=0, atol=1e-14)
        np.testing.assert_allclose(std.get(), host.std(1), rtol=0, atol=1e-14)
        assert_same(argmax, host.argmax(0))
        assert_same(d.rechunk((12, 4), method="tasks").compute(), host)


@pytest.mark.parametrize("axis", [None, 0])
def test_exact_sums_across_workers(client, axis):
    host = DATA["cancelling"](np.random.default_rng(2), "float64", 300).reshape(60, 5)
    d, x = dealt(client, host, 7), ib.asarray(host)
    for name in ("sum", "mean", "std"):
        assert_same(getattr(ib.dask, name)(d, axis).compute(), getattr(x, name)(axis), name)


def test_a_night_from_files_to_one_image(client, tmp_path):
    paths, cube = write_frames(tmp_path)
    options = {"method": "median", "sigma": 2, "stdfunc": "mad_std"}
    (got,) = da.compute(ib.dask.combine(ib.dask.from_fits(paths, chunks=(1, 5, -1)), **options))
    for part, want in zip(got, ib.stats.combine(ib.asarray(cube), **options), strict=True):
        assert_same(part, want)


@pytest.mark.slow
def test_a_worker_that_is_killed_midway_changes_no_bit(client, tmp_path):
    def kill_once(chunk):
        try:
            (tmp_path / "victim").symlink_to(str(os.getpid()))
        except FileExistsError:
            return chunk
        os.kill(os.getpid(), signal.SIGKILL)

    # The killed worker holds finished chunks of random numbers, which must be drawn again.
    d = ib.dask.random(5, (40, 30), chunks=(5, 16)).persist()
    ib.dask.sum(d).compute()
    doomed = da.concatenate([d[:35], d[35:].map_blocks(kill_once, meta=d._meta)])
    got = da.compute(ib.dask.std(doomed, 0), ib.dask.sum(doomed))
    x = ib.random.default_rng(5).random((40, 30))
    assert_same(got[0], x.std(0))
    assert_same(got[1], x.sum())
    client.wait_for_workers(2, timeout=PATIENCE)
    assert int(os.readlink(tmp_path / "victim")) not in client.run(os.getpid).values()
