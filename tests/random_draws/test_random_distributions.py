"""Seeded tests of each distribution against scipy.stats. They need large samples, so they run on the CPU;
test_random.py shows that every device gives the same bits."""

import collections
import itertools
import zlib

import isobit as ib
import numpy as np
import pytest
from oracles import random_stream
from scipy import special, stats
from support import FLOATS, INTEGERS

LEVEL = 1e-4
MANY = 1_000_000


@pytest.fixture
def rng(request):
    return ib.random.default_rng(zlib.crc32(request.node.name.encode()), device="cpu")


def assert_fits(draws, edges, cdf):
    """Chi-square and Kolmogorov-Smirnov tests at the edges, where `cdf` is the chance of at most each."""
    seen = np.searchsorted(np.sort(draws), edges, "right")
    assert stats.kstwo.sf(abs(seen / draws.size - cdf).max(), draws.size) > LEVEL
    inner = (cdf * draws.size >= 10) & ((1 - cdf) * draws.size >= 10)
    expected = np.diff(cdf[inner], prepend=0, append=1) * draws.size
    assert stats.chisquare(np.diff(seen[inner], prepend=0, append=draws.size), expected).pvalue > LEVEL


def chances():
    tail = np.geomspace(2e-5, 0.005, 7)
    return np.concatenate([tail, np.linspace(0.01, 0.99, 99), 1 - tail[::-1]])


CONTINUOUS = [
    ("standard_normal", (), stats.norm()),
    ("normal", (-3, 0.25), stats.norm(-3, 0.25)),
    ("lognormal", (0.5, 1.5), stats.lognorm(1.5, scale=np.exp(0.5))),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (40,), stats.expon(scale=40)),
    ("standard_gamma", (2.5,), stats.gamma(2.5)),
    *(("gamma", (shape, 3), stats.gamma(shape, scale=3)) for shape in (0.02, 0.999, 1, 1.001, 300)),
    *(("chisquare", (df,), stats.chi2(df)) for df in (1, 2, 17.5)),
    *(("beta", ab, stats.beta(*ab)) for ab in ((0.1, 0.3), (0.999, 4), (4, 0.999), (1, 1), (50, 700))),
]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "parameters", "law"), CONTINUOUS, ids=[f"{c[0]}{c[1]}" for c in CONTINUOUS])
def test_continuous(rng, name, parameters, law, dtype):
    draws = getattr(rng, name)(*parameters, size=MANY // 2, dtype=dtype).get()
    assert draws.dtype == dtype
    edges = np.unique(law.ppf(chances()).astype(dtype))
    edges = edges[edges < law.support()[1]]
    rounds_to_edge = (edges.astype(float) + np.nextafter(edges, np.array(np.inf, dtype))) / 2
    assert_fits(draws.astype(float), edges, law.cdf(rounds_to_edge))


@pytest.mark.parametrize("dtype", FLOATS)
def test_random(rng, dtype):
    edges = np.unique(chances()[:-7].astype(dtype))
    draws = rng.random(MANY, dtype).get().astype(float)
    assert_fits(draws, edges, np.nextafter(edges, np.array(1, dtype)).astype(float))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers_over_a_whole_dtype(rng, dtype):
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    draws = rng.integers(low, high, 200_000, dtype, endpoint=True).get()
    edges = np.unique(np.floor(low + chances() * (high - low)))
    assert_fits(draws.astype(float), edges, (edges - low + 1) / (high - low + 1))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normal_tails(rng, dtype):
    rounds, size = 64, 2**22
    far = np.concatenate(
        [x[abs(x) > 4].get() for x in (rng.standard_normal(size, dtype) for _ in range(rounds))]
    )
    edges = np.array([4, 4.25, 4.5, 4.75, 5, 5.2, 5.4, np.inf])
    seen = np.concatenate([np.histogram(sign * far, edges)[0] for sign in (1, -1)])
    expected = np.tile(-np.diff(stats.norm.sf(edges)), 2) * rounds * size
    assert stats.chi2.sf(((seen - expected) ** 2 / expected).sum(), seen.size) > LEVEL
    assert stats.binomtest(int((abs(far) > 5).sum()), rounds * size, 2 * stats.norm.sf(5)).pvalue > LEVEL


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_two_normals_of_a_pair_are_independent(rng, dtype):
    cells = (special.ndtr(rng.standard_normal((MANY, 2), dtype).get().astype(float)) * 16).astype(int)
    assert stats.chisquare(np.bincount(cells @ [16, 1])).pvalue > LEVEL


def test_neighbouring_draws_of_different_kinds_share_no_words(rng):
    """Each draw starts inside a Philox block. A sampler that rounded its position down would reuse words."""
    rows = [
        [
            rng.random(dtype="float32"),
            rng.standard_normal(),
            rng.standard_normal(dtype="float32"),
            rng.random(dtype="float32"),
            rng.poisson(3),
            rng.gamma(2),
        ]
        for _ in range(3000)
    ]
    table = np.array([[x.item() for x in row] for row in rows])
    for a, b in itertools.combinations(abs(table).T, 2):
        assert stats.spearmanr(a, b).pvalue > LEVEL


def assert_counts_fit(draws, law):
    edges = np.unique(law.ppf(chances()))
    edges = edges[edges < law.support()[1]]
    assert_fits(draws.astype(float), edges, law.cdf(edges))


@pytest.mark.parametrize("rate", [1e-3, 0.7, 5, 9.999, 10, 10.001, 14.05, 33.3, 1000, 1e6 + 0.5, 1e9])
def test_poisson(rng, rate):
    assert_counts_fit(rng.poisson(rate, 2 * MANY).get(), stats.poisson(rate))


def test_poisson_at_a_tiny_rate(rng):
    events = sum(rng.poisson(1e-6, 2**22, "uint8").sum().item() for _ in range(16))
    assert stats.binomtest(events, 2**26, 1e-6).pvalue > LEVEL


@pytest.mark.parametrize(
    ("name", "parameters", "mean", "variance"),
    [
        *(("poisson", (rate,), int(rate), rate) for rate in (1e12, 2.0**53, 1e17, 9.2e18)),
        ("binomial", (2**63 - 1, 0.75), 3 * 2**61, 3 * 2**59),
        ("binomial", (10**15 + 1, 0.5), 10**15 // 2, 10**15 / 4),
    ],
)
def test_huge_counts_are_normal_down_to_their_last_bit(rng, name, parameters, mean, variance):
    draws = getattr(rng, name)(*parameters, MANY).get()
    assert_fits((draws - mean) / variance**0.5, stats.norm.ppf(chances()), chances())
    assert stats.chisquare(np.bincount(draws % 2048)).pvalue > LEVEL


def test_huge_shapes(rng):
    for draws in ((rng.gamma(1e18, size=MANY) - 1e18) / 1e9, (rng.beta(5e17, 5e17, MANY) - 0.5) * 2e9):
        assert_fits(draws.get(), stats.norm.ppf(chances()), chances())


def test_shapes_at_the_ends_of_the_floats(rng):
    ones = rng.beta(5e-324, 3 * 5e-324, 10_000).get()
    assert set(ones) == {0, 1}
    assert stats.binomtest(int(ones.sum()), ones.size, 0.25).pvalue > LEVEL
    assert set(rng.beta(1.7e308, 1.7e308, 99).tolist()) == {0.5}
    assert set(rng.beta(5e-324, 1e300, 99).tolist()) == {0}
    assert set(rng.gamma(1.7e308, size=99).tolist()) == {1.7e308}


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, 0.3),
        (5, 0.5),
        (19, 0.5),
        (20, 0.5),
        (21, 0.51),
        (99, 0.1),
        (101, 0.1),
        (99, 0.9),
        (101, 0.9),
        (5000, 0.3),
        (10**12, 9e-12),
        (10**12, 11e-12),
    ],
)
def test_binomial(rng, n, p):
    draws = rng.binomial(n, p, MANY).get()
    assert 0 <= draws.min() <= draws.max() <= n
    assert_counts_fit(draws, stats.binom(n, p))


def test_binomial_reaches_both_ends_by_rejection(rng):
    counts = sum(np.bincount(rng.binomial(20, 0.5, 2**22, "uint8").get(), minlength=21) for _ in range(4))
    assert stats.chisquare(counts, stats.binom.pmf(range(21), 20, 0.5) * 2**24).pvalue > LEVEL


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_counts_of_every_dtype(rng, dtype):
    for draws, law in (
        (rng.poisson(30, 100_000, dtype), stats.poisson(30)),
        (rng.binomial(127, 0.97, 100_000, dtype), stats.binom(127, 0.97)),
    ):
        assert draws.dtype == dtype
        assert_counts_fit(draws.get(), law)


def test_the_hats_cover_every_probability():
    """Rejection sampling is exact only if its hat function bounds the pmf. Samples hide a small gap."""

    def needed(pmf, a, b, centre):
        k = np.unique(np.floor(centre + b * np.linspace(-4, 4, 400)))
        far = np.maximum(abs(k - centre), abs(k + 1 - centre))
        half = 2 * a + b / 2 + far
        edge = 0.5 - (half - np.sqrt(half**2 - 2 * b * far)) / (2 * b)
        return (pmf(k) * (a / edge**2 + b)).max() / random_stream.height(b)

    for mean in [*np.arange(10, 30, 0.05), *np.geomspace(30, 1e9, 200)]:
        assert (
            0.9
            < needed(lambda k, mean=mean: stats.poisson.pmf(k, mean), *random_stream.poisson_hat(mean))
            < 1
        )
        for n in np.ceil(mean / np.array([0.5, 0.3, 0.1, 1e-4])):
            hat = random_stream.binomial_hat(n, p := mean / n)
            assert 0.9 < needed(lambda k, n=n, p=p: stats.binom.pmf(k, n, p), *hat) < 1


def test_a_rate_for_each_pixel(rng):
    host = np.random.default_rng(0)
    scene = np.exp(host.uniform(-3, 9, (500, 600))).astype(np.float32)
    image = rng.poisson(ib.asarray(scene, device="cpu"), dtype="uint16").get().astype(int)
    law = stats.poisson(scene.astype(float))
    levels = law.cdf(image - 1) + host.random(scene.shape) * law.pmf(image)
    assert stats.kstest(levels.ravel(), "uniform").pvalue > LEVEL


def test_every_permutation_is_as_likely(rng):
    counts = collections.Counter(tuple(rng.permutation(4).tolist()) for _ in range(2400))
    assert counts.keys() == set(itertools.permutations(range(4)))
    assert stats.chisquare(list(counts.values())).pvalue > LEVEL


def test_weighted_choice(rng):
    p = np.random.default_rng(1).random(70_000) * (np.arange(70_000) % 256 > 2)
    p /= p.sum()
    counts = np.bincount(rng.choice(p.size, MANY, p=ib.asarray(p, device="cpu")).get(), minlength=p.size)
    assert not counts[p == 0].any()
    groups = np.argsort(p).reshape(50, -1)
    assert stats.chisquare(counts[groups].sum(1), p[groups].sum(1) * MANY).pvalue > LEVEL


def test_weighted_choice_without_replacement(rng):
    p = [0.1, 0, 0.6, 0.3]
    weights, pairs = ib.asarray(p, device="cpu"), list(itertools.permutations([0, 2, 3], 2))
    counts = collections.Counter(tuple(rng.choice(4, 2, False, weights).tolist()) for _ in range(2000))
    expected = [2000 * p[i] * p[j] / (1 - p[i]) for i, j in pairs]
    assert stats.chisquare([counts[pair] for pair in pairs], expected).pvalue > LEVEL


@pytest.mark.parametrize("population", [159, 160])
def test_choice_without_replacement(rng, population):
    draws = np.array([rng.choice(population, 10, replace=False).get() for _ in range(1500)])
    assert np.diff(np.sort(draws)).all()
    for places in (draws[:, 0], draws[:, -1], draws.ravel()):
        assert stats.chisquare(np.bincount(places, minlength=population)).pvalue > LEVEL
