"""DLPack against NumPy, and against a producer that can get each field wrong."""

import gc
import weakref

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, awkward, layouts, ordinary, script
from support.fake_array_library import Consumed, Producer

NUMPY = np.lib.NumpyVersion(np.__version__)
pytestmark = pytest.mark.skipif(NUMPY < "2.2.5", reason="NumPy's from_dlpack gave read-only arrays")
COPIED = 2  # a flag of DLPack's


class Old:
    """A producer from before DLPack 1.0."""

    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def on_cpu(host):
    return ib.asarray(host, device="cpu")


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_both_ways(device, dtype):
    host = awkward(dtype)
    assert_same(np.from_dlpack(ib.asarray(host), device="cpu"), host)
    x = ib.from_dlpack(host, device=device)
    assert x.device == device
    assert_same(x, host)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1, 5), (2, 3, 4)])
def test_every_layout_is_shared(shape):
    host = ordinary("float32", shape)
    with ib.default_device("cpu"):
        for x in layouts(host):
            theirs = np.from_dlpack(x, copy=False)
            ours = ib.from_dlpack(theirs, copy=False)
            assert_same(theirs, host)
            ours[...] = ours + 1
            assert_same(x, host + 1)


def test_a_negative_stride_that_was_divided_as_unsigned():
    """As CuPy exports a reversed array."""
    host = np.arange(6, dtype="f4")
    assert_same(ib.from_dlpack(Producer(host[5:].ctypes.data, (3,), ((2**64 - 8) // 4,))), host[::-2])


def test_an_import_stays_on_its_own_device(device):
    assert ib.from_dlpack(np.ones(2)).device == "cpu"
    x = ib.zeros(2)
    ib.from_dlpack(x)[0] = 1
    ib.from_dlpack(x, copy=True)[1] = 1
    assert_same(x, [1.0, 0.0])


def test_copy_true_shares_nothing():
    host, x = np.zeros(3), on_cpu(np.zeros(3))
    ib.from_dlpack(host, copy=True)[...] = 1
    np.from_dlpack(x, copy=True)[...] = 1
    assert_same(x, np.zeros(3))
    assert not host.any()
    for copy, flags in ((True, COPIED), (None, 0)):
        with Consumed(x.__dlpack__(max_version=(1, 3), copy=copy)) as managed:
            assert (managed.flags, managed.version[0]) == (flags, 1)


def test_copy_false_refuses_to_move(gpu):
    for attempt in (
        lambda: np.from_dlpack(ib.ones(2), device="cpu", copy=False),
        lambda: ib.from_dlpack(np.ones(2), device=gpu, copy=False),
    ):
        with pytest.raises(BufferError, match="copy=False") as raised:
            attempt()
        assert isinstance(raised.value, ValueError)


def test_read_only_memory_stays_so():
    host = np.arange(3.0)
    host.flags.writeable = False
    x = ib.from_dlpack(host)
    repeated = np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,))
    for locked in (x, ib.from_dlpack(Old(np.ones(3))), ib.from_dlpack(repeated)):
        with pytest.raises(ValueError, match="read-only"):
            locked[0] = 1
    assert not np.from_dlpack(x).flags.writeable
    assert not np.shares_memory(np.from_dlpack(Old(x)), host)
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__(copy=False)


def test_old_peers_share_too():
    host = np.zeros(3)
    x = ib.from_dlpack(Old(host))
    host[1] = 5
    assert_same(x, host)
    assert np.shares_memory(np.from_dlpack(Old(ib.from_dlpack(host))), host)
    assert '"dltensor"' in repr(on_cpu(host).__dlpack__(max_version=(0, 8)))


def test_a_misaligned_import_is_copied():
    values = np.arange(5.0)
    host = np.frombuffer(bytearray(b"." + values.tobytes()), offset=1)[::-1]
    assert_same(ib.from_dlpack(host) + 1, values[::-1] + 1)
    with pytest.raises(BufferError, match="not aligned"):
        ib.from_dlpack(host, copy=False)


def test_strides_that_are_not_whole_elements_are_copied_out():
    table = np.zeros(4, [("z", "c16"), ("weight", "f8")])
    table["z"] = np.arange(4) + 1j
    x = ib.asarray(table["z"], device="cpu", copy=False)
    assert_same(np.from_dlpack(x), table["z"])
    with pytest.raises(BufferError, match="aligned only to their parts"):
        np.from_dlpack(x, copy=False)


def test_an_array_that_came_back_is_seen_to_overlap():
    host = np.arange(100_000.0)
    x = on_cpu(host)
    x[1:] = ib.from_dlpack(np.from_dlpack(x))[:-1]
    assert_same(x[1:], host[:-1])


def test_the_consumer_keeps_the_array_alive_and_no_longer():
    for hold in (np.from_dlpack, lambda x: x.__dlpack__(), lambda x: x.__dlpack__(max_version=(1, 0))):
        x = on_cpu(np.arange(1000))
        alive, holder = weakref.ref(x), hold(x)
        del x
        assert alive() is not None
        del holder
        assert alive() is None


def test_the_deleter_runs_once_after_the_last_view():
    host = np.arange(7, dtype="f4")
    producer = Producer(host.ctypes.data, (2, 3), byte_offset=4)
    view = ib.from_dlpack(producer).T[1:]
    gc.collect()
    assert producer.deletions == 0
    assert_same(view, host[1:].reshape(2, 3).T[1:])
    del view
    assert producer.deletions == 1


def test_a_process_may_end_with_memory_on_loan(device):
    source = "x = ib.ones(9); a = ib.from_dlpack(np.from_dlpack(x, device='cpu')); b = x.__dlpack__()"
    assert script(source, ISOBIT_DEVICE=device) == ""


@pytest.mark.parametrize(
    ("fields", "error", "cause"),
    [
        ({"code": 4, "bits": 16}, BufferError, "bfloat16"),
        ({"lanes": 4}, BufferError, "4 lanes"),
        ({"code": 0, "bits": 4}, BufferError, "4 bits"),
        ({"ndim": 65}, BufferError, "65 axes"),
        ({"version": (2, 0)}, BufferError, "version 2"),
        ({"device": (10, 0)}, BufferError, "no device of DLPack's type 10"),
        ({"data": 0}, ValueError, "address 0"),
        ({"shape": (-2,)}, ValueError, "negative dimensions"),
        ({"strides": (2**60,)}, ValueError, "strides"),
    ],
)
def test_a_tensor_that_cannot_be_read(fields, error, cause):
    host = np.ones(4, "f4")
    with pytest.raises(error, match=cause):
        ib.from_dlpack(Producer(host.ctypes.data, **{"shape": (4,)} | fields))


def test_a_producer_on_an_unknown_device_is_asked_to_move(device):
    host = np.arange(4, dtype="f4")
    producer = Producer(host.ctypes.data, (4,))
    producer.device = (10, 0)
    assert_same(ib.from_dlpack(producer, device=device), host)
    assert producer.options["dl_device"] == (1, 0)


def test_bad_requests():
    x = on_cpu([1.0])
    assert x.__dlpack_device__() == (1, 0)
    with pytest.raises(ValueError, match="no streams"):
        x.__dlpack__(stream=1)
    for dl_device in ((10, 0), (3, 0), (2, 99)):
        with pytest.raises(BufferError, match="__dlpack__"):
            x.__dlpack__(dl_device=dl_device)
    with pytest.raises(AttributeError, match="list has no __dlpack__"):
        ib.from_dlpack([1.0])
    with pytest.raises(TypeError, match="mask"):
        ib.from_dlpack(np.ma.array([1.0], mask=True))
    spent, capsule = Old(x), x.__dlpack__()
    spent.__dlpack__ = lambda **_: capsule
    ib.from_dlpack(spent)
    with pytest.raises(BufferError, match="unused DLPack capsule"):
        ib.from_dlpack(spent)


def test_a_host_tensor_is_no_operand(device):
    with pytest.raises(TypeError, match="host array"):
        ib.ones(2) + Producer(0, (2,))


def test_a_cpu_array_has_no_cuda_array_interface():
    assert not hasattr(on_cpu([1.0]), "__cuda_array_interface__")
