"""The stand-in cuBLAS against NumPy, and each of its rules."""

from ctypes import byref, c_double

import numpy as np
import pytest
from cuda.pathfinder import load_nvidia_dynamic_lib

from gpusim import harness as h
from gpusim.harness import caught, cublas

NOT_INITIALIZED, INVALID_VALUE, PEDANTIC = 1, 7, 2
M, N, K, BATCH = 3, 4, 50, 2

rng = np.random.default_rng(0)
A, B = rng.standard_normal((BATCH, M, K)), rng.standard_normal((BATCH, K, N))


def new_handle(math=PEDANTIC):
    handle = h.result_of(cublas.cublasCreate_v2)
    cublas.cublasSetMathMode(handle, math)
    return handle


def multiply(handle, transposes=False, **changes):
    """A @ B. A matrix that is stored by rows is its own transpose stored by columns."""
    a, b = (np.ascontiguousarray(x if transposes else x.mT) for x in (A, B))
    arguments = {
        **{"op_a": int(transposes), "op_b": int(transposes), "m": M, "n": N, "k": K},
        **{"alpha": byref(c_double(1)), "a": h.upload(a), "lda": a.shape[2], "stride_a": M * K},
        **{"b": h.upload(b), "ldb": b.shape[2], "stride_b": K * N, "beta": byref(c_double(0))},
        **{"c": h.allocate(8 * BATCH * M * N), "ldc": M, "stride_c": M * N, "batch": BATCH},
        **changes,
    }
    cublas.cublasDgemmStridedBatched(handle, *arguments.values())
    return h.download(arguments["c"], (BATCH, N, M), np.float64).mT


def test_pathfinder_finds_this_cublas():
    assert "/build/gpusim/" in load_nvidia_dynamic_lib("cublas").abs_path


@pytest.mark.parametrize("transposes", [False, True])
def test_only_pedantic_products_meet_the_classical_bound(transposes):
    bound = 2 * K * 2.0**-53 * (abs(A) @ abs(B))
    assert (abs(multiply(new_handle(), transposes) - A @ B) <= bound).all()
    assert (abs(multiply(new_handle(math=0), transposes) - A @ B) > bound).any()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"op_a": 3}, "unknown operation"),
        ({"k": -1}, "a size is negative"),
        ({"lda": M - 1}, "A: the leading dimension"),
        ({"ldc": M - 1}, "C: the leading dimension"),
        ({"stride_b": K * N + 1}, "B: "),
        ({"stride_c": M * N - 1}, "the matrices of C overlap"),
        ({"alpha": 0}, "must be on the host"),
    ],
)
def test_bad_arguments(change, cause):
    with caught(INVALID_VALUE, cause):
        multiply(new_handle(), **change)


def test_bad_memory():
    a = h.upload(np.zeros(A.size + 1))
    with caught(INVALID_VALUE, "A overlaps C"):
        multiply(new_handle(), a=a, c=a)
    with caught(INVALID_VALUE, "A: not aligned"):
        multiply(new_handle(), a=a + 4)
    with caught(h.ILLEGAL_ADDRESS, "C: read of uninitialised"):
        multiply(new_handle(), beta=byref(c_double(1)))


def test_a_destroyed_handle():
    cublas.cublasDestroy_v2(handle := new_handle())
    with caught(NOT_INITIALIZED, "not live"):
        multiply(handle)
