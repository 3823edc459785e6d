"""Sharing GPU memory. The simulator runs a stream only when it must, so a missing wait shows every time."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control, harness
from gpusim.harness import cu
from support import assert_same, awkward, script
from support.dropped_exports import drop_an_export, read_after_dropping
from support.fake_array_library import Consumed, DLPackArray, InterfaceArray

pytestmark = pytest.mark.simulator
HOST = np.arange(1, 25, dtype="f4")
PEERS = pytest.mark.parametrize("peer", [InterfaceArray, DLPackArray])


@pytest.fixture(autouse=True)
def _context():
    with harness.context():
        yield


def pending():
    """HOST, by a kernel that has yet to run."""
    return ib.asarray(HOST - 1) + 1


@PEERS
@pytest.mark.parametrize("copy", [None, False])
def test_an_import_waits_for_the_producer_and_avoids_the_host(peer, copy):
    theirs = peer(HOST)
    with ib.default_device("cpu"):
        x = ib.asarray(theirs, copy=copy)
    assert x.device == "cuda:0"
    assert_same(x, HOST)
    with control.counting() as used:
        ib.asarray(theirs, copy=copy)
    assert used.bytes_to_host == used.bytes_to_device == 0


@PEERS
def test_the_producer_may_reuse_its_memory_as_soon_as_a_copy_returns(peer):
    theirs = peer(HOST)
    x = ib.asarray(theirs)
    theirs.memory.overwrite()
    assert_same(x, HOST)


@PEERS
def test_shared_memory_goes_back_only_after_our_work_on_it(peer):
    assert_same(ib.asarray(peer(HOST), copy=False)[::-1] + 1, HOST[::-1] + 1)


@PEERS
def test_sharing_shares_and_makes_the_host_wait_for_nothing(peer):
    theirs = peer(HOST)
    with control.counting() as used:
        x = ib.from_dlpack(theirs) if peer is DLPackArray else ib.asarray(theirs, copy=False)
    assert used.host_waits == used.launches == 0
    x += 1
    ib.synchronize()
    assert_same(harness.download(theirs.memory.address, 24, "f4"), HOST + 1)


@PEERS
def test_a_list_of_them_is_stacked_on_the_device(peer):
    with ib.default_device("cpu"):
        x = ib.asarray([peer(HOST), peer(HOST + 1)])
    assert x.device == "cuda:0"
    assert_same(x, [HOST, HOST + 1])


@PEERS
def test_they_are_no_operands(peer):
    x, theirs = ib.asarray(HOST), peer(HOST)
    for attempt in (
        lambda: x + theirs,
        lambda: theirs * x,
        lambda: x == theirs,
        lambda: ib.sum(theirs),
        lambda: np.add(x, theirs),
        lambda: np.isclose(x, theirs),
        lambda: x.__setitem__(..., theirs),
    ):
        with pytest.raises(TypeError, match=r"another library's GPU array \(support\..*isobit\.asarray"):
            attempt()


def test_strides_and_the_read_only_flag_come_in():
    theirs = InterfaceArray(HOST, offset=92, shape=(4, 1, 3), strides=(-4, 3, -32))
    assert_same(ib.asarray(theirs, copy=False), HOST[::-1].reshape(3, 1, 8).T[:4])
    theirs.__cuda_array_interface__["data"] = (theirs.memory.address + 92, True)
    for locked in (theirs, DLPackArray(HOST, flags=1)):
        x = ib.asarray(locked, copy=False)
        assert x.__cuda_array_interface__["data"][1] is True
        with pytest.raises(ValueError, match="read-only"):
            x += 1
        ib.asarray(locked)[...] = 0


@pytest.mark.parametrize(("dtype", "offset"), [("<f8", 4), ("<i2", 1), (">f4", 0), (">c16", 3)])
def test_misaligned_and_swapped_elements_are_gathered(dtype, offset):
    host = awkward(np.dtype(dtype).name).astype(dtype)
    raw = np.frombuffer(bytes(offset) + host.tobytes(), "u1")
    theirs = InterfaceArray(raw, offset, shape=host.shape, typestr=dtype)
    assert_same(ib.asarray(theirs), host)
    with pytest.raises(ValueError, match=r"copy=False.*(aligned|byte order)"):
        ib.asarray(theirs, copy=False)


def test_complex_elements_that_are_aligned_only_to_their_parts():
    x = ib.asarray(InterfaceArray(HOST, 4, shape=(11,), typestr="<c8"), copy=False)
    want = HOST[1:-1].view("c8")
    assert_same(x + x, want + want)
    with pytest.raises(BufferError, match=r"x\.copy\(\)"):
        _ = x.__cuda_array_interface__
    with Consumed(x.__dlpack__(max_version=(1, 0))) as managed:
        assert managed.tensor.data % 8 == 0
        assert_same(harness.download(managed.tensor.data, 11, "c8"), want)


def test_empty_arrays_have_the_address_zero():
    assert ib.zeros((0, 3)).__cuda_array_interface__["data"] == (0, False)
    with ib.default_device("cpu"):
        x = ib.asarray(InterfaceArray(HOST, shape=(0, 3), data=(0, False)))
    assert (x.shape, x.device) == ((0, 3), "cuda:0")


@pytest.mark.parametrize(
    ("entries", "error", "cause"),
    [
        ({"stream": 0}, ValueError, "stream 0"),
        ({"version": 4}, ValueError, "version 4"),
        ({"mask": object()}, TypeError, "mask"),
        ({"typestr": "<M8[s]"}, TypeError, "datetime64"),
        ({"strides": (4, 4)}, ValueError, "strides"),
        ({"data": (HOST.ctypes.data, False)}, ValueError, "not in any GPU's memory"),
        ({"data": (0, False)}, ValueError, "address 0"),
    ],
)
def test_an_interface_that_cannot_be_read(entries, error, cause):
    with pytest.raises(error, match=cause):
        ib.asarray(InterfaceArray(HOST, **entries))


@pytest.mark.parametrize("number", ["own", None, 0, 1, 2])
def test_the_stream_of_a_dlpack_consumer_waits_for_us(number):
    stream = harness.new_stream() if number == "own" else number
    with Consumed(pending().__dlpack__(stream=stream, max_version=(1, 0))) as managed:
        assert tuple(managed.tensor.device) == (2, 0)
        assert_same(harness.download(managed.tensor.data, 24, "f4", stream or 1), HOST)


def test_a_dlpack_consumer_may_ask_for_no_wait():
    x = pending()
    with control.failing("cuStreamWaitEvent", times=None):
        x.__dlpack__(stream=-1)
        with pytest.raises(ib.DeviceError, match="cuStreamWaitEvent"):
            x.__dlpack__(stream=1)
    with pytest.raises(ValueError, match="not -2"):
        x.__dlpack__(stream=-2)


def test_the_interface_names_the_stream_and_the_layout():
    x = pending()
    whole, part = x.__cuda_array_interface__, x.reshape(4, 6)[::-1, 1::2].__cuda_array_interface__
    start, stream = whole["data"][0], harness.new_stream()
    assert (whole["version"], whole["typestr"], whole["shape"], whole["strides"]) == (3, "<f4", (24,), None)
    assert (part["data"], part["shape"], part["strides"]) == ((start + 76, False), (4, 3), (-24, 8))
    cu.cuStreamWaitEvent(stream, harness.recorded_event(whole["stream"]), 0)
    assert_same(harness.download(start, 24, "f4", stream), HOST)


def test_the_legacy_stream_stays_in_order_with_ours_after_the_exchange():
    x = ib.asarray(HOST)
    address = x.__cuda_array_interface__["data"][0]
    x += 1
    assert_same(harness.download(address, 24, "f4"), HOST + 1)
    cu.cuMemsetD8Async(address, 0, x.nbytes, 0)
    assert_same(x, np.zeros(24, "f4"))


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_dropping_an_export_stalls_nobody_and_spoils_no_queued_read(protocol):
    assert drop_an_export(protocol) == (0, False)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("settings", "size", "outcome"),
    [
        ({"GPUSIM_POOLS": 0}, 24, (0, False)),
        ({"GPUSIM_FAIL": "cuCtxRecordEvent:1:801:-1"}, 24, (0, False)),
        ({"GPUSIM_POOLS": 0}, 2**16, (0, True)),
        ({"GPUSIM_FAIL": "cuCtxRecordEvent:1:801:-1"}, 2**16, (1, True)),
    ],
    ids=["no pool", "old driver", "large, no pool", "large, old driver"],
)
def test_a_large_export_is_reused_behind_the_consumers_work(settings, size, outcome):
    source = f"""
        from gpusim import harness
        from support.dropped_exports import drop_an_export
        with harness.context():
            print(drop_an_export("dlpack", {size}))
    """
    assert script(source, GPUSIM_MEMORY="2M", **settings) == f"{outcome}\n"


def test_an_export_is_freed_without_a_wait_once_the_consumer_is_done():
    ib.free_cached_memory()
    with control.counting() as used:
        seen = read_after_dropping("dlpack")
        control.settle()
        ib.zeros(1)
    assert (used.host_waits, used.live_allocations, seen[-1]) == (0, 0, 23)


def test_their_memory_that_we_exported_again_goes_back_only_after_that_consumers_work():
    x, stream, seen = ib.from_dlpack(DLPackArray(HOST)), harness.new_stream(), np.zeros(24, "f4")
    with Consumed(x.__dlpack__(stream=stream, max_version=(1, 0))) as managed:
        del x
        cu.cuMemcpyDtoHAsync_v2(seen, managed.tensor.data, seen.nbytes, stream)
    cu.cuStreamSynchronize(stream)
    assert_same(seen, HOST)


@pytest.mark.parametrize("exported", [False, True])
def test_a_free_that_is_refused_the_context_is_made_later(exported):
    ib.free_cached_memory()
    with control.counting() as used:
        x = ib.ones(24)
        if exported:
            x.__dlpack__()
        with control.failing("cuCtxPushCurrent", times=None):
            del x
        control.settle()
        ib.zeros(1)
    assert used.host_waits == used.live_allocations == 0


def test_memory_that_was_never_shared_is_freed_without_a_wait():
    x = pending()
    with control.counting() as used:
        del x
    assert (used.host_waits, used.live_allocations) == (0, -1)


def test_an_import_finds_its_own_gpu():
    source = """
        from support.fake_array_library import InterfaceArray, harness
        with harness.context(1):
            x = ib.asarray(InterfaceArray(np.arange(3)))
        print(x.device, x.tolist(), x.__dlpack_device__()[1])
    """
    assert script(source, GPUSIM_DEVICES=2) == "cuda:1 [0, 1, 2] 1\n"
