"""Another array library, made of ctypes: DLPack's structs, and GPU arrays with a stream of their own."""

import ctypes as c

import numpy as np
from gpusim import harness
from gpusim.harness import cu

Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class Managed(c.Structure):
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    )


def _python(name, result, *parameters):
    return c.PYFUNCTYPE(result, *parameters)((name, c.pythonapi))


_new_capsule = _python("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
_capsule_pointer = _python("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
_rename_capsule = _python("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)
_FRESH, _USED = b"dltensor_versioned", b"used_dltensor_versioned"
_EXPORTED = []  # a deleter must outlive its consumer


class Consumed:
    """A versioned capsule, taken over for the length of a `with` block. The deleter runs without the GIL."""

    def __init__(self, capsule):
        self.managed = Managed.from_address(_capsule_pointer(capsule, _FRESH))
        _rename_capsule(capsule, _USED)

    def __enter__(self):
        return self.managed

    def __exit__(self, *_):
        self.managed.deleter(c.addressof(self.managed))


class Producer:
    """Exports memory through DLPack, as float32 unless `fields` say otherwise, and counts deletions."""

    def __init__(self, address, shape, strides=None, device=(1, 0), version=(1, 0), flags=0, **fields):
        self.device, self.deletions = device, 0
        numbers = [None if n is None else (c.c_int64 * len(n))(*n) for n in (shape, strides)]
        tensor = Tensor(address, device, len(shape), 2, 32, 1, *numbers)
        for name, value in fields.items():
            setattr(tensor, name, value)
        self.managed = Managed(version, None, Deleter(lambda _: self.delete()), flags, tensor)
        _EXPORTED.append(self)

    def delete(self):
        self.deletions += 1

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **options):
        self.options = options
        return _new_capsule(c.addressof(self.managed), _FRESH, None)


class GpuMemory:
    """Bytes on a GPU, whose upload is still queued on a non-blocking stream. Needs a current context."""

    def __init__(self, host):
        self.stream, self.size = harness.new_stream(), host.nbytes
        self.address = harness.allocate(self.size)
        cu.cuMemcpyHtoDAsync_v2(self.address, np.ascontiguousarray(host), self.size, self.stream)

    def overwrite(self):
        """Reuse the memory at once, as an allocator may when it gets it back."""
        cu.cuMemsetD8Async(self.address, 0xEE, self.size, self.stream)
        cu.cuStreamSynchronize(self.stream)


class InterfaceArray:
    """Speaks the CUDA array interface alone, as Numba does."""

    def __init__(self, host, offset=0, **entries):
        self.memory = GpuMemory(host)
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": host.shape,
            "typestr": host.dtype.str,
            "data": (self.memory.address + offset, False),
            "stream": self.memory.stream,
        } | entries

    def __array__(self, *_, **__):
        raise AssertionError("a copy through the host")

    def __del__(self):
        self.memory.overwrite()


class DLPackArray(Producer):
    """Float32 on a GPU that speaks DLPack alone."""

    def __init__(self, host, **options):
        self.memory = GpuMemory(host)
        super().__init__(self.memory.address, host.shape, **{"device": (2, 0)} | options)

    def __dlpack__(self, *, stream, **options):
        cu.cuStreamWaitEvent(stream, harness.recorded_event(self.memory.stream), 0)
        return super().__dlpack__(**options)

    def delete(self):
        super().delete()
        self.memory.overwrite()
