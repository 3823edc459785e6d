"""Another library that still uses an exported array after isobit has let go of it."""

import ctypes

import isobit as ib
import numpy as np
from gpusim import control, harness
from gpusim.harness import cu

from support import assert_same
from support.fake_array_library import Consumed


def read_after_dropping(protocol, size=24):
    """A consumer queues a read of our array, and destroys its stream. Returns where the read lands."""
    stream, seen, x = harness.new_stream(), np.zeros(size, "f4"), ib.arange(size, dtype="f4")
    if protocol == "interface":
        interface = x[:].__cuda_array_interface__
        cu.cuStreamWaitEvent(stream, harness.recorded_event(interface["stream"]), 0)
        cu.cuMemcpyDtoHAsync_v2(seen, interface["data"][0], seen.nbytes, stream)
        cu.cuStreamDestroy_v2(stream)
        return seen
    # The stream that a consumer names need not be the one on which it works.
    with Consumed(x[:].__dlpack__(stream=1, max_version=(1, 0))) as managed:
        del x
        cu.cuStreamWaitEvent(stream, harness.recorded_event(1), 0)
        cu.cuMemcpyDtoHAsync_v2(seen, managed.tensor.data, seen.nbytes, stream)
        cu.cuStreamDestroy_v2(stream)
    return seen


def drop_an_export(protocol, size=24):
    """Returns the waits for the whole context, and whether later work of ours waited for the consumer's."""
    ib.free_cached_memory()
    before = control.counters()
    with control.failing("cuEventQuery", error=harness.NOT_READY, times=None):  # the consumer is slow
        seen = read_after_dropping(protocol, size)
        assert ib.full(size, -1, "f4").get().max() == -1
        held_up = bool(seen.any())
    stalls = control.counters().context_waits - before.context_waits
    assert_same(seen, np.arange(size, dtype="f4"))
    ib.free_cached_memory()
    assert control.counters().live_allocations == before.live_allocations
    return stalls, held_up


def take_over(capsule):
    """As a consumer in C: the tensor's address, and its deleter, which ctypes calls without the GIL."""
    api = ctypes.PyDLL(None)
    api.PyCapsule_GetPointer.restype = ctypes.POINTER(ctypes.c_void_p)
    tensor = api.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor_versioned")
    api.PyCapsule_SetName(ctypes.py_object(capsule), b"used_dltensor_versioned")
    return tensor, ctypes.CFUNCTYPE(None, ctypes.c_void_p)(tensor[2])
