"""The stand-in cuFFT against NumPy, and each of its rules."""

from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t

import numpy as np
import pytest
from cuda.pathfinder import load_nvidia_dynamic_lib

from gpusim import control
from gpusim import harness as h
from gpusim.harness import caught, cu, cufft

TYPES = {"C2C": 0x29, "R2C": 0x2A, "C2R": 0x2C, "Z2Z": 0x69, "D2Z": 0x6A, "Z2D": 0x6C}
INVALID_PLAN, INVALID_VALUE, INTERNAL_ERROR, EXEC_FAILED, INVALID_SIZE, NO_WORKSPACE = 1, 4, 5, 6, 8, 13
PACKED = None, 1, 0

rng = np.random.default_rng(0)


def make_plan(kind, shape, batch=1, source=PACKED, target=PACKED, *, allocates=True):
    """Return a plan and its work size. A side is (embedding, stride, distance)."""
    plan, size = h.result_of(cufft.cufftCreate), c_size_t()
    cufft.cufftSetAutoAllocation(plan, int(allocates))
    sides = [part for embed, *steps in (source, target) for part in (embed and np.array(embed), *steps)]
    cufft.cufftMakePlanMany64(plan, len(shape), np.array(shape), *sides, TYPES[kind], batch, byref(size))
    return plan, size.value


def noise(shape, dtype=np.complex128):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(dtype)


def transform(kind, x, shape, result_shape, dtype, *direction):
    plan, _ = make_plan(kind, shape, len(x))
    y = h.allocate(int(np.prod(result_shape)) * np.dtype(dtype).itemsize)
    getattr(cufft, "cufftExec" + kind)(plan, h.upload(x), y, *direction)
    result = h.download(y, result_shape, dtype)
    cufft.cufftDestroy(plan)
    return result


def assert_close(got, expected):
    assert np.linalg.norm(got - expected) <= 6 * np.finfo(got.dtype).eps * np.linalg.norm(expected)


def test_pathfinder_finds_this_cufft_and_the_real_nvrtc():
    assert "/build/gpusim/" in load_nvidia_dynamic_lib("cufft").abs_path
    assert "/build/gpusim/" not in load_nvidia_dynamic_lib("nvrtc").abs_path
    assert h.result_of(cufft.cufftGetVersion) >= 11000


@pytest.mark.parametrize(
    "shape",
    [(1,), (2,), (7,), (64,), (93,), (1000,), (1009,), (65537,), (6, 37), (5, 1), (3, 4, 10)],
    ids=str,
)
@pytest.mark.parametrize(
    ("kinds", "real", "complex_"),
    [("C2C R2C C2R", "f4", "c8"), ("Z2Z D2Z Z2D", "f8", "c16")],
    ids=["32", "64"],
)
def test_against_numpy(shape, kinds, real, complex_):
    both, forward, backward = kinds.split()
    x, axes = noise((2, *shape), complex_), range(1, len(shape) + 1)
    exact = x.astype(np.complex128)
    assert_close(transform(both, x, shape, x.shape, complex_, -1), np.fft.fftn(exact, axes=axes))
    assert_close(transform(both, x, shape, x.shape, complex_, 1), np.fft.ifftn(exact, None, axes, "forward"))
    half = np.fft.rfftn(exact.real, axes=axes)
    assert_close(transform(forward, x.real, shape, half.shape, complex_), half)
    assert_close(
        transform(backward, half.astype(complex_), shape, x.shape, real), exact.real * np.prod(shape)
    )


def test_strides_and_embeddings():
    x = noise((12, 5))
    address = h.upload(x)
    cufft.cufftExecZ2Z(make_plan("Z2Z", [12], 5, ([12], 5, 1), ([12], 5, 1))[0], address, address, -1)
    assert_close(h.download(address, x.shape, complex), np.fft.fft(x, axis=0))
    y = h.allocate(12 * 3 * 16)
    cufft.cufftExecZ2Z(
        make_plan("Z2Z", [12, 3], 1, ([12, 5], 1, 60), ([12, 3], 1, 36))[0], h.upload(x), y, -1
    )
    assert_close(h.download(y, (12, 3), complex), np.fft.fft2(x[:, :3]))


def test_a_null_embedding_disables_all_strides():
    x = noise((5, 12))
    address = h.upload(x)
    cufft.cufftExecZ2Z(make_plan("Z2Z", [12], 5, ([12], 5, 1), (None, 5, 1))[0], address, address, -1)
    assert_close(h.download(address, x.shape, complex), np.fft.fft(x))


def test_in_place_real_rows_are_padded():
    x = rng.standard_normal((3, 12))
    address = h.upload(x)
    cufft.cufftExecD2Z(make_plan("D2Z", [10], 3)[0], address, address)
    assert_close(h.download(address, (3, 6), complex), np.fft.rfft(x[:, :10]))
    with caught(INVALID_VALUE, "padded"):
        cufft.cufftExecD2Z(make_plan("D2Z", [10], 3, ([10], 1, 10), ([6], 1, 6))[0], address, address)


def test_complex_to_real_destroys_its_input():
    source = h.upload(np.ones(6, complex))
    cufft.cufftExecZ2D(make_plan("Z2D", [10])[0], source, h.allocate(80))
    with caught(h.LAUNCH_FAILED, "uninitialised"):
        h.download(source, 6, complex)


@pytest.mark.parametrize("term", [0, 5])
def test_an_imaginary_dc_or_nyquist_term_spoils_the_result(term):
    x = np.fft.rfft(rng.standard_normal((1, 10)))
    x[0, term] += 1j
    assert abs(transform("Z2D", x, [10], (1, 10), float) - np.fft.irfft(x, norm="forward")).max() > 0.1


def test_bad_plans():
    with caught(INVALID_VALUE, "rank"):
        make_plan("C2C", [2, 2, 2, 2])
    with caught(INVALID_SIZE, "sizes must be positive"):
        make_plan("C2C", [0])
    with caught(INVALID_SIZE, "batch"):
        make_plan("C2C", [4], 0)
    with caught(INVALID_VALUE, "strides"):
        make_plan("C2C", [4], 1, ([4], -1, 4), ([4], 1, 4))
    with caught(INVALID_VALUE, "cannot hold"):
        make_plan("C2C", [4, 4], 1, ([4, 3], 1, 16), ([4, 4], 1, 16))
    make_plan("C2C", [2**33], allocates=False)
    with pytest.raises(h.CudaError, match=f"returned {INVALID_SIZE}"):
        make_plan("C2C", [131 * 2**26], allocates=False)


def test_bad_transforms():
    plan, _ = make_plan("D2Z", [10])
    x, y = h.upload(np.zeros(40)), h.allocate(96)
    cufft.cufftExecD2Z(plan, x + 16, y)
    with caught(INVALID_VALUE, "input: not aligned"):
        cufft.cufftExecD2Z(plan, x + 8, y)
    with caught(INVALID_VALUE, "output: out of bounds"):
        cufft.cufftExecD2Z(plan, x, y + 16)
    with caught(INVALID_VALUE, "overlap"):
        cufft.cufftExecD2Z(plan, x, x + 16)
    with caught(INVALID_PLAN, "not made for this"):
        cufft.cufftExecR2C(plan, x, y)
    with ThreadPoolExecutor(1) as thread, caught(INTERNAL_ERROR, "no current context"):
        thread.submit(cufft.cufftExecD2Z, plan, x, y).result()
    cufft.cufftExecD2Z(plan, h.allocate(80), y)
    with caught(h.LAUNCH_FAILED, "cufftExecD2Z: read of uninitialised"):
        cu.cuStreamSynchronize(0)
    cufft.cufftDestroy(plan)
    with caught(INVALID_PLAN, "not a live plan"):
        cufft.cufftExecD2Z(plan, x, y)


def test_the_work_area():
    plan, size = make_plan("Z2Z", [100], allocates=False)
    x = h.upload(noise(100))
    with caught(NO_WORKSPACE, "no work area"):
        cufft.cufftExecZ2Z(plan, x, x, -1)
    cufft.cufftSetWorkArea(plan, h.allocate(size - 1))
    with caught(INVALID_VALUE, "work area: out of bounds"):
        cufft.cufftExecZ2Z(plan, x, x, -1)
    area = h.allocate(size)
    cufft.cufftSetWorkArea(plan, area)
    cufft.cufftExecZ2Z(plan, x, x, -1)
    cu.cuStreamSynchronize(0)
    cufft.cufftExecZ2Z(plan, x, x, -1)
    cu.cuMemFreeAsync(area, h.new_stream())
    with caught(h.ILLEGAL_ADDRESS, "work area: use is not ordered before the free"):
        cu.cuStreamSynchronize(0)


def test_transforms_follow_their_stream():
    plan, _ = make_plan("Z2Z", [100])
    x = noise(100)
    address, first, second = h.upload(x), h.new_stream(), h.new_stream()
    cufft.cufftSetStream(plan, first)
    cufft.cufftExecZ2Z(plan, address, address, -1)
    assert np.array_equal(h.download(address, 100, complex, second), x)
    cufft.cufftSetStream(plan, second)
    with pytest.raises(h.CudaError, match=f"returned {EXEC_FAILED}"):
        cufft.cufftExecZ2Z(plan, address, address, 1)
    cu.cuStreamWaitEvent(second, h.recorded_event(first), 0)
    cufft.cufftExecZ2Z(plan, address, address, 1)
    assert_close(h.download(address, 100, complex, second), 100 * x)
    assert "may still be using the work area" in control.claim_reports()


def test_one_thread_at_a_time():
    plan, _ = make_plan("Z2Z", [8])
    x = h.upload(noise(8))

    def use():
        with h.context():
            cufft.cufftSetStream(plan, h.new_stream())
            cufft.cufftExecZ2Z(plan, x, x, -1)

    with ThreadPoolExecutor(1) as thread:
        use()
        thread.submit(use).result()
        use()
        cufft.cufftSetStream(plan, 0)
        thread.submit(use).result()
    with caught(INVALID_PLAN, "two threads"):
        cufft.cufftExecZ2Z(plan, x, x, -1)


def test_plans_are_counted_and_can_fail():
    with control.counting() as change:
        plans = [make_plan("C2C", [8])[0] for _ in range(3)]
        cufft.cufftDestroy(plans[0])
    assert (change.plans_made, change.live_plans) == (3, 2)
    with control.failing("cufftMakePlanMany64"), pytest.raises(h.CudaError, match=r"returned 2$"):
        make_plan("C2C", [8])
