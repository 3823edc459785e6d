"""Products that BLAS proposes, against rational arithmetic and against the kernel that sums exactly."""

import ctypes
import ctypes.util
import platform
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from isobit.linalg._exact_products import blas_threads, blocks, choice, gemm, proposals, shapes
from oracles.selftest import matmul as rational_product
from support import script

FLOATS = ["float16", "float32", "float64"]


@pytest.fixture
def gemms(monkeypatch):
    """Sends small products to BLAS too, and lists the multiplications of each of its calls."""
    for name in ("LEAST_CPU_WORK", "LEAST_GPU_WORK"):
        monkeypatch.setattr(shapes, name, 1)
    monkeypatch.setattr(shapes, "_pays", lambda *_: True)
    for name in ("_COST_OF_A_PLANE", "_COST_OF_A_TRIAL"):
        monkeypatch.setattr(choice, name, 0)
    calls = []

    def counted(a, b):
        calls.append(a.size * b.shape[1])
        return gemm.gemm(a, b)

    monkeypatch.setattr(proposals, "gemm", counted)
    monkeypatch.setattr(blocks, "gemm", counted)
    return calls


def assert_same_bits(got, expected):
    got = got.to_numpy()
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(got, expected)
    assert got.tobytes() == expected.tobytes()


def without_blas(function, *hosts, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shapes, "LEAST_CPU_WORK", 1 << 62)
        return function(*(ib.asarray(x, device="cpu") for x in hosts), **options).to_numpy()


def normal(rng, shape, dtype="float64"):
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def near_ties(rng, m, k, n, dtype):
    """Positive terms, whose rounding errors add up, and a few that move each sum to or beside a tie."""
    a, column = (rng.uniform(0.5, 1, shape).astype(dtype) for shape in ((m, k), k))
    column[-5:], a[:, -5:] = 1, 0
    for row in a:
        total = sum(Fraction(x) * Fraction(y) for x, y in zip(row.tolist(), column.tolist(), strict=True))
        nearest = np.dtype(dtype).type(total)
        offset = int(rng.integers(-1, 2)) * Fraction(1, 2 ** int(rng.integers(5, 70)))
        gap = (
            Fraction(nearest.item())
            + Fraction(np.spacing(nearest).item()) * (Fraction(1, 2) + offset)
            - total
        )
        for place in range(-5, 0):
            row[place] = float(gap)
            gap -= Fraction(row[place].item())
    return a, column[:, None] * (-2.0) ** (np.arange(n) % 3)


def orthogonal(rng, m, k, n, dtype):
    q = np.linalg.qr(normal(rng, (k, max(m, n))))[0]
    return q.T[:m], q[:, :n]


def of_elements(draw):
    return lambda rng, m, k, n, dtype: [draw(rng, shape, np.finfo(dtype)) for shape in ((m, k), (k, n))]


def powers(rng, shape, low, high):
    return np.ldexp(rng.uniform(-1, 1, shape), rng.integers(low, high, shape))


def scaled_lines(rng, m, k, n, dtype):
    """Results overflow, underflow and are subnormal."""
    info = np.finfo(dtype)
    low, high = info.minexp - info.nmant, info.maxexp
    return (
        np.ldexp(rng.uniform(-1, 1, (m, k)), np.linspace(low, high - 1, m).astype(int)[:, None]),
        np.ldexp(rng.uniform(-1, 1, (k, n)), np.linspace(low, high - 1, n).astype(int)),
    )


def tiny_parts(rng, m, k, n, dtype):
    """The large terms cancel, and leave those that scaling would take out of the range."""
    info = np.finfo(dtype)
    a, b = powers(rng, (m, k), info.minexp, info.minexp + 9), rng.integers(-3, 4, (k, n)).astype(float)
    a[:, :2], b[:2] = 2.0 ** (info.maxexp // 2), [[1], [-1]]
    return a, b


KINDS = {
    "normal": of_elements(lambda rng, shape, info: normal(rng, shape)),
    "near ties": near_ties,
    "orthogonal": orthogonal,
    "whole": of_elements(lambda rng, shape, info: rng.integers(0, 2 ** (info.nmant // 2), shape)),
    "zeros": of_elements(lambda rng, shape, info: rng.choice([-1, -0.0, -0.0, 0.0, 1], shape)),
    "sparse": of_elements(lambda rng, shape, info: normal(rng, shape) * (rng.random(shape) < 0.08)),
    "wide": of_elements(lambda rng, shape, info: powers(rng, shape, -info.maxexp // 3, info.maxexp // 3)),
    "scaled lines": scaled_lines,
    "tiny parts": tiny_parts,
}


def factors(kind, dtype, m=13, k=70, n=11):
    return [x.astype(dtype) for x in KINDS[kind](np.random.default_rng(k), m, k, n, dtype)]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("kind", KINDS)
def test_products_are_correctly_rounded(device, gemms, kind, dtype):
    a, b = factors(kind, dtype)
    assert_same_bits(ib.asarray(a, device=device) @ ib.asarray(b, device=device), rational_product(a, b))
    assert gemms


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("kind", KINDS)
def test_whatever_a_method_accepts_is_right_however_blas_rounds(monkeypatch, kind, dtype):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    modes = [0, 0x400, 0x800] if platform.machine() == "x86_64" else [0, 0x400000, 0x800000]

    def term_by_term(x, y):
        terms = x.to_numpy()[:, :, None], y.to_numpy()[:, None]
        assert libm.fesetround(mode) == 0
        try:
            products = np.multiply(*terms)
            sums = np.cumsum(products, axis=-1)
        finally:
            libm.fesetround(0)
        for values in (*terms, products, sums):  # so flushing to zero would change nothing
            assert not ((values != 0) & (abs(values) < 2.0**-1022)).any()
        return ib.asarray(sums[..., -1].copy(), device="cpu")

    monkeypatch.setattr(proposals, "gemm", term_by_term)
    a, b = factors(kind, dtype, 12, 200, 4)
    expected = rational_product(a, b)
    rows = [ib.asarray(x[None].astype(np.promote_types(dtype, "f4")), device="cpu") for x in (a, b.T)]
    out = ib.empty((1, *expected.shape), dtype, device="cpu")
    for method in choice.methods_for(out.dtype, 200):
        for mode in modes:  # noqa: B007
            with np.errstate(all="ignore"):
                doubts = proposals.propose(*map(blocks.measured, rows), method, out, 1 << 20).to_numpy()[0]
            assert out.to_numpy()[0][~doubts].tobytes() == expected[~doubts].tobytes(), method


@pytest.mark.parametrize(
    ("kind", "dtype", "most"),
    [
        ("normal", "float32", 1),
        ("normal", "float64", 4),
        ("orthogonal", "float32", 4),
        ("orthogonal", "float64", 15),
        ("whole", "float32", 2),
        ("whole", "float64", 4),
        ("sparse", "float32", 3),
        ("sparse", "float64", 9),
        ("wide", "float32", 3),
    ],
)
@pytest.mark.parametrize("samples_first", [False, True])
def test_hard_data_takes_few_gemms_and_few_exact_sums(monkeypatch, gemms, kind, dtype, most, samples_first):
    monkeypatch.setattr(blocks, "_WORTH_A_SAMPLE", 0 if samples_first else 1 << 62)
    summed, exact_sums = [], blocks._exact_sums
    monkeypatch.setattr(blocks, "_exact_sums", lambda *x: summed.append(exact_sums(*x)) or summed[-1])
    a, b = (ib.asarray(x, device="cpu") for x in factors(kind, dtype, 128, 128, 128))
    a @ b
    assert gemms.count(128**3) <= most
    assert sum(x.size for x in summed) <= 0.05 * 128**2


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128"])
def test_special_values(device, gemms, dtype):
    rng, info = np.random.default_rng(1), np.finfo(dtype)
    a, b = normal(rng, (2, 150, 30), dtype), normal(rng, (2, 30, 140), dtype)
    for x in (a, b):
        parts = x.view(info.dtype).ravel()
        parts[rng.integers(0, parts.size, 14)] = [np.nan, -np.nan, np.inf, -np.inf, info.max, -0.0, 0] * 2
    a[0, 0, :2], a[0, 1], b[0, :, 0] = (np.inf, np.nan), info.max, 0
    got = ib.asarray(a, device=device) @ ib.asarray(b, device=device)
    assert gemms
    assert_same_bits(got, without_blas(ib.matmul, a, b))


CALLS = {
    "stacks": (ib.matmul, (3, 1, 9, 30), (2, 30, 7)),
    "paired stacks": (ib.matmul, (5, 9, 30), (5, 30, 7)),
    "views": (lambda a, b: a.T[::-1] @ b[:, ::2], (30, 9), (30, 14)),
    "its own transpose": (lambda a, b: a @ a.T, (9, 30), ()),
    "long": (ib.matmul, (5, 1000), (1000, 6)),
    "dot": (ib.dot, (2, 5, 30), (3, 30, 4)),
    "inner": (ib.inner, (9, 30), (7, 30)),
    "tensordot": (lambda a, b: ib.tensordot(a, b, ([0, 2], [2, 1])), (5, 9, 6), (7, 6, 5)),
    "vecdot": (ib.vecdot, (4, 1, 3, 30), (7, 1, 30)),
    "vecmat": (ib.vecmat, (9, 30), (30, 7)),
}


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("types", ["f4 f4", "f8 f8", "c8 c8", "f8 c8", "i2 f2", "i4 u1"])
@pytest.mark.parametrize("name", CALLS)
def test_every_call_in_small_blocks(device, monkeypatch, gemms, name, types):
    for module, constant, value in [(blocks, "_FEWEST_ROWS", 4), (blocks, "RUN", 64), (proposals, "RUN", 64)]:
        monkeypatch.setattr(module, constant, value)
    monkeypatch.setattr(
        blocks, "CPU_ROOM" if device == "cpu" else "GPU_ROOM", 1000 if name == "long" else 150
    )
    function, *sizes = CALLS[name]
    rng = np.random.default_rng(2)
    hosts = [
        rng.integers(0, 30, shape).astype(dtype) if dtype[0] in "iu" else normal(rng, shape, dtype)
        for shape, dtype in zip(sizes, types.split(), strict=True)
    ]
    got = function(*(ib.asarray(x, device=device) for x in hosts))
    assert gemms
    assert_same_bits(got, without_blas(function, *hosts))


def test_integers_beyond_a_double_or_their_dtype(gemms):
    a = np.full((9, 30), 2**27 + 1)
    assert_same_bits(ib.asarray(a, device="cpu") @ ib.asarray(a.T, device="cpu"), a @ a.T)
    with pytest.raises(ib.IntegerOverflowError):
        ib.inner(*[ib.full((9, 30), 3, dtype=ib.int8, device="cpu")] * 2)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("other", ["float32", "complex128", "uint64"])
def test_integers_that_float64_would_round_keep_their_last_bits(device, gemms, other):
    a, b = ib.zeros((9, 30), dtype=ib.int64, device=device), ib.ones((30, 9), dtype=other, device=device)
    a[:, 0], a[:, 1] = 2**60 + 1, -(2**60)
    assert (a @ b).tolist() == (b.T @ a.T).tolist() == [[1] * 9] * 9


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("real", ["float64", "int16"])
def test_a_real_factor_keeps_the_parts_of_a_complex_one_apart(device, gemms, real):
    z, x = ib.full((9, 30), 1 + 1j, device=device), ib.ones((9, 30), dtype=real, device=device)
    z[:, 0] = complex(np.inf, 1)
    for got, expected in [
        (z @ x.T, complex(np.inf, 30)),
        (x @ z.T, complex(np.inf, 30)),
        (ib.vecdot(z[:, None], x), complex(np.inf, -30)),
        (ib.matmul(z.real, x.T, dtype=complex), complex(np.inf, 0)),
    ]:
        assert_same_bits(got, np.full((9, 9), expected))
    assert gemms


@pytest.mark.slow_on_gpu
def test_errstate_and_strict_transfers(device, gemms):
    a, b = (ib.asarray(x, device=device) for x in factors("tiny parts", "float64"))
    with np.errstate(all="raise"), ib.strict_transfers():
        a @ b
        with pytest.raises(FloatingPointError, match="overflow encountered in matmul"):
            a @ a.T
    assert gemms


def test_a_short_sum_of_large_matrices_goes_to_blas(gemms):
    a, b = factors("normal", "float32", 500, 9, 500)
    assert_same_bits(
        ib.asarray(a, device="cpu") @ ib.asarray(b, device="cpu"), without_blas(ib.inner, a, b.T)
    )
    assert gemms


@pytest.mark.slow_on_gpu
def test_without_a_classical_cublas_the_sums_are_exact(gpu, monkeypatch, gemms):
    a, b = factors("normal", "float32")
    monkeypatch.setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1")
    assert_same_bits(ib.asarray(a, device=gpu) @ ib.asarray(b, device=gpu), rational_product(a, b))
    assert not gemms


@pytest.mark.slow
@pytest.mark.simulator
def test_cublas_that_fails_or_is_missing():
    source = """
        from gpusim import control
        from isobit.linalg._exact_products import gemm
        a = ib.ones((256, 256), dtype=ib.float32)
        for function, error in ("cublasCreate", MemoryError), ("cublasDgemmStridedBatched", ib.DeviceError):
            with control.failing(function, times=None):
                try:
                    a @ a
                except error as raised:
                    print("cuBLAS" in str(raised))
        with control.failing("cublasDgemmStridedBatched"):
            print((a @ a).min().item())
        def missing(name): raise ib.DeviceError(name)
        gemm.nvidia_libraries.math_library = missing
        gemm._has_cublas.cache_clear()
        with control.counting() as counts:
            print((a @ a).min().item())
        print(counts.matrix_products)
    """.replace("from gpusim", "import sys; sys.path.append('tests')\n        from gpusim")
    assert script(source).split() == ["True", "True", "256.0", "256.0", "0"]


@pytest.mark.slow
@pytest.mark.no_asan
def test_a_fork_amid_products():
    source = """
        import os, threading
        a, done = ib.ones((300, 300), device="cpu"), threading.Event()
        def multiply():
            while not done.is_set():
                assert (a @ a).min().item() == 300
        (thread := threading.Thread(target=multiply)).start()
        for _ in range(4):
            if not (child := os.fork()):
                os._exit((a @ a).max().item() != 300)
            assert os.waitpid(child, 0)[1] == 0
        done.set()
        thread.join()
    """
    assert "Error" not in script(source, OPENBLAS_NUM_THREADS="2")


@pytest.fixture
def three_threads(monkeypatch):
    monkeypatch.setattr(blas_threads, "_WORTH_A_THREAD", 1)
    monkeypatch.setattr(ib._core, "cpu_info", lambda: (3,))


@pytest.mark.parametrize("shape", [(1, 7, 5), (1, 5, 7), (13, 2, 2), (1, 2, 1)])
def test_threads_share_a_gemm(three_threads, shape):
    (batch, m, n), rng = shape, np.random.default_rng(3)
    a, b = rng.integers(-9, 9, (batch, m, 4)), rng.integers(-9, 9, (batch, n, 4))
    product = gemm.gemm(*(ib.asarray(x, float, device="cpu") for x in (a, b)))
    np.testing.assert_array_equal(product.to_numpy(), a @ b.mT)


@pytest.mark.parametrize("fails", [False, True])
def test_blas_has_one_thread_meanwhile_and_the_users_number_afterwards(monkeypatch, three_threads, fails):
    blas, a, seen = blas_threads._blas(), ib.ones((1, 6, 4), device="cpu"), set()

    def counts():
        return {library["num_threads"] for library in blas.info()}

    def matmul(*_):
        seen.update(counts())
        if fails:
            raise MemoryError

    monkeypatch.setattr(np, "matmul", matmul)
    with ThreadPoolExecutor(1) as pool:  # threadpoolctl ignores other threads while a limit's author lives
        limit = pool.submit(blas.limit, limits=2).result()
    with limit:
        if counts() != {2}:
            pytest.skip("needs a BLAS with one pool of threads")
        with ThreadPoolExecutor(4) as pool:
            products = [pool.submit(gemm.gemm, a, a) for _ in range(20)]
        assert all(isinstance(product.exception(), MemoryError) == fails for product in products)
        assert (seen, counts()) == ({1}, {2})


@pytest.mark.slow
def test_ctrl_c_at_any_call_leaves_the_users_number_of_threads():
    source = """
        import itertools, sys, threading, numpy as np
        from isobit.linalg._exact_products import blas_threads
        blas_threads._WORTH_A_THREAD, ib._core.cpu_info = 1, lambda: (3,)
        a, blas = np.ones((1, 6, 6)), blas_threads._blas()
        before = blas.info()
        def interrupt(frame, *_):
            is_ours = frame.f_globals["__name__"] in ("threadpoolctl", blas_threads.__name__)
            waits = frame.f_code.co_qualname in ("Event.wait", "Thread.join")
            if (is_ours or waits) and next(calls) == place:
                raise KeyboardInterrupt
        for place in itertools.count():
            calls = itertools.count()
            try:
                sys.settrace(interrupt)
                blas_threads.matmul(a, a, a.copy())
            except KeyboardInterrupt:
                pass
            sys.settrace(None)
            for thread in threading.enumerate()[1:]:
                while thread in threading.enumerate():
                    pass
            assert blas.info() == before, place
            if next(calls) <= place:
                break
        print(place)
    """
    assert int(script(source, OPENBLAS_NUM_THREADS="2")) > 20


@pytest.mark.slow
def test_a_gpu_needs_no_threadpoolctl(gpu):
    source = f"""
        import sys
        a = ib.ones((256, 256), dtype=ib.float32, device="{gpu}")
        print((a @ a).min().item(), "threadpoolctl" in sys.modules)
    """
    assert script(source).split() == ["256.0", "False"]
