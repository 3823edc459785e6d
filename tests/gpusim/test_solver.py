"""The rules of the stand-in cuSOLVER, and what it does that LAPACK need not."""

from ctypes import byref, c_size_t

import numpy as np
import pytest
from cuda.pathfinder import load_nvidia_dynamic_lib

from gpusim import harness as h
from gpusim.harness import caught, cusolver

INVALID_VALUE, REAL, COMPLEX = 3, 1, 5
M, N = 5, 3

A = np.random.default_rng(0).standard_normal((M, N))


def svd(**changes):
    """U, S, Vh, and what is left of A."""
    handle = h.result_of(cusolver.cusolverDnCreate)
    shared = {
        **{
            "jobu": ord("S"),
            "jobvt": ord("S"),
            "m": M,
            "n": N,
            "type": REAL,
            "a": h.upload(A.T.copy()),
            "lda": M,
        },
        **{"s_type": REAL, "s": h.allocate(8 * N), "u_type": REAL, "u": h.allocate(8 * M * N), "ldu": M},
        **{"vt_type": REAL, "vt": h.allocate(8 * N * N), "ldvt": N, "compute_type": REAL},
    }
    sizes = c_size_t(), c_size_t()
    cusolver.cusolverDnXgesvd_bufferSize(handle, 0, *shared.values(), *map(byref, sizes))
    host = np.empty(sizes[1].value, np.uint8)
    own = {"work": h.allocate(sizes[0].value), "bytes": sizes[0].value}
    own |= {"host": host.ctypes.data, "host_bytes": host.size, "info": h.allocate(4)}
    cusolver.cusolverDnXgesvd(handle, 0, *(shared | own | changes).values())
    shapes = {"u": (N, M), "s": (N,), "vt": (N, N), "a": (N, M)}
    return [h.download(shared[name], shape, np.float64).T for name, shape in shapes.items()]


def test_pathfinder_finds_this_cusolver():
    assert "/build/gpusim/" in load_nvidia_dynamic_lib("cusolver").abs_path


def test_the_result_is_right_but_awkward():
    left, values, right, rest = svd()
    assert abs(left * values @ right - A).max() < 16 * M * 2.0**-52
    assert not np.allclose(left, np.linalg.svd(A, full_matrices=False).U)
    assert np.isnan(rest).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"m": N, "n": M, "lda": N}, "only supports m >= n"),
        ({"lda": M - 1}, "A: the leading dimension"),
        ({"jobu": ord("A")}, "U: "),
        ({"s_type": COMPLEX}, "combination of types"),
        ({"bytes": 16}, "smaller than was asked for"),
        ({"host": 0}, "must be on the host"),
        ({"info": A.ctypes.data}, "info: "),
    ],
)
def test_bad_arguments(change, cause):
    with caught(INVALID_VALUE, cause):
        svd(**change)
