"""The stream is a promise: it is checked against docs/random.md written out in Python, and against cuRAND."""

import ctypes
import itertools
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from cuda import pathfinder
from scipy import stats
from support import FLOATS, INTEGERS, assert_same


def word(key, subsequence, position):
    """Philox4x32-10, as Salmon et al. (2011) define it."""
    block = position // 4
    a, b, c, d = block % 2**32, block >> 32, subsequence, 0
    for step in range(10):
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        key0, key1 = (key + step * 0x9E3779B9) % 2**32, ((key >> 32) + step * 0xBB67AE85) % 2**32
        a, b, c, d = high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0
    return (a, b, c, d)[position % 4]


def bits(key, subsequence, position, words):
    return sum(word(key, subsequence, position + k) << 32 * k for k in range(words))


def below(key, position, count):
    words = 1 if count <= 2**32 else 2
    for subsequence in itertools.count():
        value, rest = divmod(bits(key, subsequence, position, words) * count, 2 ** (32 * words))
        if rest >= 2 ** (32 * words) % count:
            return value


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


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.random(n),
        lambda rng, n: rng.random(n, "float16"),
        lambda rng, n: rng.integers(0, 2**31 + 1, n),
        lambda rng, n: rng.uniform(0, 10, n, "uint8"),
    ],
)
def test_the_stream_is_the_same_on_every_device_however_it_is_split(device, draw):
    whole = draw(ib.random.default_rng(8, device="cpu"), 300_000).get()
    rng = ib.random.default_rng(8)
    parts = [draw(rng, size).get().ravel() for size in (None, 1, 0, (7, 11, 13), 3, 298_994)]
    assert_same(np.concatenate(parts), whole)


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
