"""A seed's stream is checked against docs/reference/random-stream.md in Python, and against cuRAND."""

import ctypes
import hashlib
import pickle
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from cuda import pathfinder
from mpmath import mp
from oracles import random_stream
from oracles.random_stream import below, bits, word
from scipy import stats
from support import FLOATS, INTEGERS, assert_same


def raw_words(rng, count):
    return rng.integers(0, 2**32, count, dtype="uint32").get()


def test_the_first_words_of_a_seed(device):
    words = raw_words(ib.random.default_rng(1234), 8).astype(">u4").tobytes().hex(" ", 4)
    assert words == "2090b348 da7cf0ab 4401906f cbca470e 9eeede35 1cbe137c fa277093 147edd50"


@pytest.mark.parametrize("seed", [0, 2**63 + 12345])
def test_the_words_are_libcurands(device, seed):
    try:
        curand = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("curand").abs_path)
    except pathfinder.DynamicLibNotFoundError:
        pytest.skip("needs cuRAND")
    philox, subsequences, blocks = 161, 65_536, 40
    generator, theirs = ctypes.c_void_p(), np.zeros((blocks, subsequences, 4), np.uint32)
    assert curand.curandCreateGeneratorHost(ctypes.byref(generator), philox) == 0
    assert curand.curandSetPseudoRandomGeneratorSeed(generator, ctypes.c_uint64(seed)) == 0
    assert curand.curandGenerate(generator, theirs.ctypes, ctypes.c_size_t(theirs.size)) == 0
    curand.curandDestroyGenerator(generator)
    assert_same(raw_words(ib.random.default_rng(seed), 4 * blocks), theirs[:, 0].ravel())
    assert theirs[3, 2].tolist() == [word(seed, 2, 12 + k) for k in range(4)]


def test_floats_follow_the_specification(device):
    rng, n = ib.random.default_rng(5), 301
    assert rng.random(n, "float32").tolist() == [(word(5, 0, k) >> 8) / 2**24 for k in range(n)]
    assert rng.random(n).tolist() == [(bits(5, 0, n + 2 * k, 2) >> 11) / 2**53 for k in range(n)]


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_floats_follow_the_specification(device, dtype):
    working = np.result_type(dtype, "float32")
    offsets = ib.random.default_rng(6).random(300, working).get() * working.type(7.5)
    exact = offsets.astype(np.longdouble) + 100
    nearest = exact.astype(dtype)
    want = np.where(nearest > exact, np.nextafter(nearest, 0), nearest)
    assert_same(ib.random.default_rng(6).uniform(100, 107.5, 300, dtype), want)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (0, 2, "bool"),
        (-128, 128, "int8"),
        (3, 174, "uint8"),
        (-5, 2**31, "int64"),
        (0, 2**32 + 1, "int64"),
        (1, 2**63 + 2, "uint64"),
        (-(2**63), 2**63, "int64"),
    ],
)
def test_integers_follow_the_specification(device, low, high, dtype):
    rng, words = ib.random.default_rng(7), 1 if high - low <= 2**32 else 2
    rng.random(1, "float32")
    want = [low + below(7, 1 + words * k, high - low) for k in range(301)]
    assert_same(rng.integers(low, high, 301, dtype), np.array(want, dtype))


@pytest.mark.parametrize("name", ["normal", "exponential"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("start", [0, 3, 2**34 - 50, 2**64 - 1001])  # a block's number carries at 2^34
def test_standard_draws_follow_the_specification(device, name, dtype, start):
    got = getattr(ib.random.default_rng(2**40 + 1).advance(start), f"standard_{name}")(101, dtype).get()
    words = got.itemsize // 4
    with mp.workdps(30):
        want = [getattr(random_stream, name)(2**40 + 1, start + k * words, words) for k in range(101)]
        assert max(abs(float(x) - y) / float(np.spacing(abs(x))) for x, y in zip(got, want, strict=True)) < 4


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("name", "words", "cases"),
    [
        ("gamma", 8, [[0.05], [0.999], [1], [7.5], [1e20]]),
        ("beta", 12, [[0.1, 0.2], [0.5, 3], [3, 0.5], [1, 1], [1e9, 2]]),
        ("poisson", 4, [[0.3], [9.99], [10], [14.2], [5000.7], [1e17]]),
        (
            "binomial",
            4,
            [[1, 0.5], [19, 0.5], [20, 0.5], [50, 0.9], [900, 0.7], [2**62 + 77, 1e-18], [2**63 - 1, 0.3]],
        ),
    ],
)
def test_rejection_samplers_follow_the_specification(device, name, words, cases):
    cases, start = cases * 40, 2**34 - 333
    got = getattr(ib.random.default_rng(16).advance(start), name)(*map(ib.asarray, zip(*cases, strict=True)))
    with mp.workdps(60):
        want = [getattr(random_stream, name)(16, start + k * words, *case) for k, case in enumerate(cases)]
    assert got.tolist() == (want if words == 4 else pytest.approx(list(map(float, want)), rel=1e-13, abs=0))


CASES = {
    "laplace": [[0, 1], [-3, 0.5]],
    "logistic": [[0, 1], [-3, 0.5]],
    "gumbel": [[0, 1], [-3, 0.5]],
    "rayleigh": [[0.3]],
    "weibull": [[0.2], [5]],
    "pareto": [[0.2], [1e9]],
    "power": [[0.2], [5]],
    "triangular": [[0, 0, 1], [-1, 2, 7], [1, 3, 3]],
    "vonmises": [[0, 0], [3, 0.01], [-100, 2], [0, 1e20]],
    "geometric": [[1], [0.3], [2**-20], [1e-7], [1e-17]],
    "zipf": [[1.5], [2], [30]],
    "hypergeometric": [
        [0, 0, 0],
        [5, 3, 6],
        [20, 20, 20],
        [19, 21, 20],
        [900, 50, 800],
        [2**50, 2**51, 10**6],
    ],
    "standard_t": [[0.1], [1.99], [2], [1e9]],
    "f": [[0.5, 9], [9, 0.5], [3, 4]],
    "noncentral_f": [[0.5, 9, 0], [1, 0.5, 2], [3, 4, 500]],
    "noncentral_chisquare": [[0.5, 0], [1, 2], [3, 500]],
    "wald": [[1, 1], [1e9, 1e-3], [1e-3, 1e9]],
    "negative_binomial": [[0.5, 0.1], [30, 0.7], [3, 1], [2, 1e-6]],
    "logseries": [[0], [0.5], [1 - 1e-9]],
}
VECTORS = {
    "dirichlet": ([0.01, 0, 1, 30, 0.5],),
    "multinomial": (300, [0.125, 0, 0.5, 0.25, 0.125]),
    "multivariate_hypergeometric": ([70, 0, 3, 200, 55], 120),
    "multivariate_normal": ([1, 2, 3], [[2, 1, -1], [1, 3, 0.5], [-1, 0.5, 1]]),
}


def assert_follows(got, want):
    if got.dtype.kind == "i":
        assert got.tolist() == want
    else:
        np.testing.assert_allclose(got.get(), np.array(want, float), rtol=1e-12)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", CASES)
def test_other_distributions_follow_the_specification(device, name):
    cases, start, words = CASES[name] * 25, 2**34 - 333, random_stream.WORDS[name]
    rng = ib.random.default_rng(16).advance(start)
    got = getattr(rng, name)(*map(ib.asarray, zip(*cases, strict=True)))
    with mp.workdps(60):
        want = [getattr(random_stream, name)(16, start + k * words, *case) for k, case in enumerate(cases)]
    assert_follows(got, want)
    assert rng.__getstate__()[2] == start + len(cases) * words


@pytest.mark.slow_on_gpu(keep=0)
@pytest.mark.parametrize("name", [*VECTORS, "standard_cauchy"])
def test_draws_of_one_law_follow_the_specification(device, name):
    parameters, start = VECTORS.get(name, ()), 2**64 - 9999
    got = getattr(ib.random.default_rng(16).advance(start), name)(*parameters, size=40)
    words = random_stream.WORDS[name] * got[0].size
    with mp.workdps(60):
        assert_follows(
            got, [getattr(random_stream, name)(16, start + k * words, *parameters) for k in range(40)]
        )


def method(name, *parameters):
    return lambda rng, n: getattr(rng, name)(*parameters, size=n)


# Each draw, with the digest of its first 2,000 values from seed 8. Those are fixed for every release.
DRAWS = {
    "random": (lambda rng, n: rng.random(n), "0be31e55b2ba"),
    "random16": (lambda rng, n: rng.random(n, "float16"), "7e61332c11e1"),
    "random32": (lambda rng, n: rng.random(n, "float32"), "6e72644944e3"),
    "integers": (lambda rng, n: rng.integers(0, 2**31 + 1, n), "cbb84cd80173"),
    "integers64": (lambda rng, n: rng.integers(-5, 2**63, n), "e26e58df1e38"),
    "uniform": (lambda rng, n: rng.uniform(-1, 3, n), "831415380078"),
    "uniform8": (lambda rng, n: rng.uniform(0, 10, n, "uint8"), "57efee9d077f"),
    "normal": (lambda rng, n: rng.normal(3, 0.1, n), "2a84aae7c469"),
    "normal16": (lambda rng, n: rng.standard_normal(n, "float16"), "a963c88a98dd"),
    "normal32": (lambda rng, n: rng.standard_normal(n, "float32"), "765180a1e511"),
    "lognormal": (lambda rng, n: rng.lognormal(1, 2, n), "809fd4d94d16"),
    "lognormal32": (lambda rng, n: rng.lognormal(1, 2, n, "float32"), "b44907868bc4"),
    "exponential": (lambda rng, n: rng.exponential(3, n), "d3bc0eb6e394"),
    "exponential32": (lambda rng, n: rng.standard_exponential(n, "float32"), "d9e3a404a09b"),
    "gamma": (lambda rng, n: rng.gamma(1.5, 2, n), "d3bec5e84959"),
    "gamma small": (lambda rng, n: rng.gamma(0.2, 2, n), "5b95bbe3a7d6"),
    "chisquare": (lambda rng, n: rng.chisquare(3, n, "float32"), "a8864b262c9d"),
    "beta": (lambda rng, n: rng.beta(2, 3, n), "7a90247fd5eb"),
    "beta small": (lambda rng, n: rng.beta(0.4, 3, n), "4993d85d8498"),
    "poisson": (lambda rng, n: rng.poisson(12.5, n), "f1709a125b54"),
    "poisson small": (lambda rng, n: rng.poisson(4, n, "uint8"), "a04a9ff9032e"),
    "binomial": (lambda rng, n: rng.binomial(100, 0.6, n), "842cc7eb7c24"),
    "binomial small": (lambda rng, n: rng.binomial(9, 0.4, n), "d27148817744"),
    "choice": (lambda rng, n: rng.choice(1000, n), "4448a485783c"),
    "choice p": (
        lambda rng, n: rng.choice(3, n, p=ib.asarray([0.2, 0.5, 0.3], device=rng.device)),
        "6e208c679461",
    ),
    "laplace": (method("laplace", 1, 2), "13f9232cfaa1"),
    "logistic": (method("logistic", 1, 2), "6251e5f6de98"),
    "gumbel": (method("gumbel", 1, 2), "a08e493d982d"),
    "rayleigh": (method("rayleigh", 3), "604bead8b986"),
    "weibull": (method("weibull", 1.5), "97977bba9952"),
    "pareto": (method("pareto", 1.5), "44d365d3bfbb"),
    "power": (method("power", 1.5), "154b2ddd3f80"),
    "triangular": (method("triangular", -1, 2, 7), "11639be95c1a"),
    "vonmises": (method("vonmises", 3, 2), "4a4ce5fd4187"),
    "standard_cauchy": (method("standard_cauchy"), "ccac6463347e"),
    "standard_t": (method("standard_t", 1.5), "b61fb71aed6e"),
    "f": (method("f", 1, 5), "f817dd59492a"),
    "noncentral_f": (method("noncentral_f", 3, 5, 2), "8b67be8462a4"),
    "noncentral_chisquare": (method("noncentral_chisquare", 1, 30), "5f3bbe8bfb79"),
    "wald": (method("wald", 2, 3), "faaef7ff9dae"),
    "geometric": (method("geometric", 0.1), "3f348aa66c5b"),
    "geometric large": (method("geometric", 1e-17), "49fa17d9bdc8"),
    "zipf": (method("zipf", 1.4), "bfa00e9dbf2f"),
    "logseries": (method("logseries", 0.9), "480e20cf8eb6"),
    "negative_binomial": (method("negative_binomial", 3.5, 0.2), "f0621e379149"),
    "hypergeometric": (method("hypergeometric", 70, 90, 100), "71356b2562bd"),
    "hypergeometric small": (method("hypergeometric", 7, 9, 10), "42592771bf0e"),
    "dirichlet": (method("dirichlet", *VECTORS["dirichlet"]), "1c18f0748f25"),
    "multinomial": (method("multinomial", *VECTORS["multinomial"]), "2dbd5f9b7bcb"),
    "multivariate_hypergeometric": (
        method("multivariate_hypergeometric", *VECTORS["multivariate_hypergeometric"]),
        "dee7836d0ee2",
    ),
    "multivariate_normal": (
        method("multivariate_normal", *VECTORS["multivariate_normal"]),
        "37dacd80c000",
    ),
}
ORDERS = {
    "permutation": (lambda rng, n: rng.permutation(n), "a6c34bb54627"),
    "dense": (lambda rng, n: rng.choice(16 * n - 1, n, replace=False), "65e1faa3795b"),
    "sparse": (lambda rng, n: rng.choice(16 * n, n, replace=False), "ae3f2da37a5f"),
    "weighted": (lambda rng, n: rng.choice(n, n, False, ib.arange(1, 2 * n, 2) / n**2), "d07649b24aff"),
    "permuted": (lambda rng, n: rng.permuted(ib.arange(n).reshape(40, -1), axis=0), "cd406882aadc"),
    "spawned": (lambda rng, n: rng.spawn(3)[2].random(n), "c5185b9f79cc"),
}


def digest(draw):
    """Of the values, and of the word that follows them."""
    rng = ib.random.default_rng(8)
    return hashlib.sha256(draw(rng, 2000).get().tobytes() + raw_words(rng, 1).tobytes()).hexdigest()[:12]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", DRAWS | ORDERS)
def test_recorded_values(device, name):
    draw, recorded = (DRAWS | ORDERS)[name]
    assert digest(draw) == recorded


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", DRAWS)
def test_the_stream_is_the_same_on_every_device_however_it_is_split(device, name):
    draw, rest = DRAWS[name][0], 600_000 if device == "cpu" else 6000
    rest //= 10 if name in VECTORS else 1
    whole = draw(ib.random.default_rng(8, device="cpu").advance(1), 1001 + rest + 35).get().ravel()
    rng = ib.random.default_rng(8).advance(1)
    parts = [draw(rng, size).get().ravel() for size in (1001, rest, None, 1, 0, (2, 3, 5), 3)]
    assert_same(np.concatenate(parts), whole)


@pytest.mark.slow_on_gpu
def test_advance_skips_words(device):
    for name, words in {
        "random32": 1,
        "normal32": 1,
        "normal": 2,
        "poisson": 4,
        "gamma": 8,
        "beta": 12,
    }.items():
        draw, rng = DRAWS[name][0], ib.random.default_rng(17)
        assert_same(draw(rng.advance(7 * words), 4), draw(ib.random.default_rng(17), 11).get()[7:])
        assert raw_words(rng.advance(-11 * words), 1)[0] == word(17, 0, 0)


def test_the_stream_does_not_wrap(device):
    rng = ib.random.default_rng(18).advance(2**64 - 3)
    for attempt in (lambda: rng.advance(3), lambda: rng.advance(-(2**64)), lambda: rng.random(2)):
        with pytest.raises(ValueError, match=r"2\*\*64 words"):
            attempt()
    assert raw_words(rng, 1)[0] == word(18, 0, 2**64 - 3)


def test_children_are_new_each_time_and_survive_a_pickle(device):
    rng = ib.random.default_rng(19)
    children = rng.spawn(2) + rng.spawn(0) + pickle.loads(pickle.dumps(rng)).spawn(1)
    for child, seed in zip(children, np.random.SeedSequence(19).spawn(3), strict=True):
        assert child.device == device
        assert raw_words(child, 1)[0] == word(int(seed.generate_state(1, np.uint64)[0]), 0, 0)
    assert raw_words(rng, 1)[0] == word(19, 0, 0)
    assert rng.__getstate__() == (1, 19, 1, device, 2)
    with pytest.raises(ValueError, match="negative"):
        rng.spawn(-1)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", INTEGERS)
def test_uniform_gives_every_integer_type(device, dtype):
    rng = ib.random.default_rng(9)
    small = rng.uniform(0.0, 10.0, (3, 3), dtype=dtype)
    assert (small.dtype, small.shape, str(small)) == (dtype, (3, 3), str(small.get()))
    assert set(small.get().flat) <= set(range(10))
    counts = np.bincount(rng.uniform(0.0, 10.0, 20_000, dtype=dtype).get().astype(int))
    assert len(counts) == 10
    assert stats.chisquare(counts).pvalue > 1e-4


def test_no_modulo_bias(device):
    draws = ib.random.default_rng(10).integers(0, 3 * 2**30, 60_000).get()
    assert stats.chisquare(np.bincount(draws % 3)).pvalue > 1e-4
    assert stats.chisquare(np.bincount(draws >> 30)).pvalue > 1e-4


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_floats_never_reach_high(device, dtype):
    rng, info = ib.random.default_rng(11), np.finfo(dtype)
    values, counts = np.unique(rng.uniform(1, 1 + 3 * info.eps, 9000, dtype).get(), return_counts=True)
    assert values.tolist() == [1, 1 + info.eps, 1 + 2 * info.eps]
    assert stats.chisquare(counts).pvalue > 1e-4
    for low, high in ((-0.1, 0.7), (-float(info.max), float(info.max))):
        draws = rng.uniform(low, high, 9000, dtype).get().astype(float)
        assert low <= draws.min()
        assert draws.max() < high
        assert stats.kstest((draws / 2 - low / 2) / (high / 2 - low / 2), "uniform").pvalue > 1e-4


def test_the_last_value_below_high_is_drawn(device):
    rng = ib.random.default_rng(15)
    assert set(rng.uniform(2048, 2054.9, 200, "float16").tolist()) == {2048, 2050, 2052, 2054}
    assert rng.uniform(-1e-50, 1e-50, 2, "float32").tolist() == [0, 0]


def test_integer_bounds(device):
    rng = ib.random.default_rng(12)
    assert set(rng.integers(3, size=200).tolist()) == {0, 1, 2}
    assert set(rng.integers(254, 255, 200, "uint8", endpoint=True).tolist()) == {254, 255}


@pytest.mark.parametrize(
    ("low", "high", "dtype", "cause"),
    [
        (-1, 10, "uint8", "negative.*unsigned"),
        (0, 10.5, "int32", "not a whole number"),
        (0, np.nan, "int32", "not a whole number"),
        (0, 257, "uint8", "uint8 cannot hold"),
        (5, 5, "int8", "empty"),
        (0, 1e5, "float16", "float16 cannot hold"),
        (0, np.inf, "float64", "cannot hold"),
        (1 + 1e-10, 1 + 2e-10, "float32", "no value in between"),
        (2, 1, "float32", "above"),
    ],
)
def test_a_range_that_the_dtype_cannot_hold_is_refused_and_takes_no_words(device, low, high, dtype, cause):
    rng = ib.random.default_rng(13)
    with pytest.raises(ValueError, match=cause):
        rng.uniform(low, high, 3, dtype=dtype)
    assert raw_words(rng, 1)[0] == word(13, 0, 0)


def test_seeds(device):
    for seed in (2**64, [1, 2], np.random.SeedSequence(3)):
        sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
        key = int(sequence.generate_state(1, np.uint64)[0])
        assert raw_words(ib.random.default_rng(seed), 1)[0] == word(key, 0, 0)
    assert float(ib.random.default_rng().random()) != float(ib.random.default_rng().random())
    with pytest.raises(ValueError, match="negative"):
        ib.random.default_rng(-1)


def test_threads_that_share_a_generator_share_its_stream(device):
    rng = ib.random.default_rng(14)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: raw_words(rng, 20_000), range(12)))
    assert_same(np.sort(parts, axis=None), np.sort(raw_words(ib.random.default_rng(14), 240_000)))
