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
    ("laplace", (2, 3), stats.laplace(2, 3)),
    ("logistic", (2, 3), stats.logistic(2, 3)),
    ("gumbel", (2, 3), stats.gumbel_r(2, 3)),
    ("rayleigh", (3,), stats.rayleigh(scale=3)),
    ("weibull", (1.7,), stats.weibull_min(1.7)),
    ("pareto", (3,), stats.lomax(3)),
    ("power", (2.5,), stats.powerlaw(2.5)),
    ("triangular", (-1, 0, 3), stats.triang(0.25, -1, 4)),
    ("standard_t", (5,), stats.t(5)),
    ("f", (4, 9), stats.f(4, 9)),
    ("noncentral_chisquare", (3, 7), stats.ncx2(3, 7)),
    ("noncentral_f", (4, 9, 7), stats.ncf(4, 9, 7)),
    ("wald", (2, 5), stats.invgauss(0.4, scale=5)),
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


EXTREME = [
    ("standard_cauchy", (), stats.cauchy()),
    ("weibull", (0.02,), stats.weibull_min(0.02)),
    ("weibull", (1e9,), stats.weibull_min(1e9)),
    ("pareto", (0.05,), stats.lomax(0.05)),
    ("pareto", (1e200,), stats.expon(scale=1e-200)),
    ("power", (0.02,), stats.powerlaw(0.02)),
    ("power", (1e9,), stats.powerlaw(1e9)),
    ("triangular", (0, 0, 1e-300), stats.triang(0, 0, 1e-300)),
    ("triangular", (0, 1e300, 1e300), stats.triang(1, 0, 1e300)),
    *(("standard_t", (df,), stats.t(df)) for df in (0.1, 1, 1.999, 2)),
    ("standard_t", (1e308,), stats.norm()),
    *(("f", dfs, stats.f(*dfs)) for dfs in ((0.05, 7), (7, 0.8), (1, 1), (1e6, 1e7))),
    ("f", (3, 1e308), stats.chi2(3, scale=1 / 3)),
    *(("noncentral_chisquare", both, stats.ncx2(*both)) for both in ((0.05, 0.5), (1, 1e-9), (2, 1e5))),
    ("noncentral_chisquare", (3, 0), stats.chi2(3)),
    ("noncentral_chisquare", (1, 1e19), stats.norm(1e19, 4e19**0.5)),
    *(("noncentral_f", three, stats.ncf(*three)) for three in ((0.2, 5, 1), (5, 1, 300))),
    ("wald", (1, 1e-3), stats.invgauss(1e3, scale=1e-3)),
    ("wald", (1e200, 1e-200), stats.levy(scale=1e-200)),
    ("wald", (1, 1e20), stats.norm(1, 1e-10)),
    *(("vonmises", (0, kappa), stats.uniform(-np.pi, 2 * np.pi)) for kappa in (0, 5e-324, 1e-9)),
    *(("vonmises", (0, kappa), stats.norm(0, kappa**-0.5)) for kappa in (1e8, 1e17, 1.7e308)),
]


@pytest.mark.parametrize(("name", "parameters", "law"), EXTREME, ids=[f"{c[0]}{c[1]}" for c in EXTREME])
def test_extreme_parameters(rng, name, parameters, law):
    edges = law.ppf(chances())
    assert_fits(getattr(rng, name)(*parameters, size=MANY // 2).get(), edges, law.cdf(edges))


def test_a_triangle_wider_than_the_largest_float(rng):
    draws = rng.triangular(-1.5e308, 1e308, 1.5e308, MANY // 2).get() / 1e308
    assert_fits(draws, stats.triang(2.5 / 3, -1.5, 3).ppf(chances()), chances())


def test_t_values_whose_gamma_underflows(rng):
    """Beyond 1e162 it is below every float. A call fails as a whole, so each draws few."""
    far = []
    while len(far) < 3000:
        try:
            far += (abs(rng.standard_t(0.008, 30).get()) > 1e170).tolist()
        except ValueError:
            rng.advance(8 * 30)
    near, beyond = (
        2 * stats.t.sf(1e100, 0.008) * (x / 1e100) ** -0.008 for x in (1e170, np.finfo(float).max)
    )
    assert stats.binomtest(sum(far), len(far), (near - beyond) / (1 - beyond)).pvalue > LEVEL


@pytest.mark.parametrize(("mu", "kappa"), [(0, 0.5), (3, 4), (-2, 40), (1e22, 2)])
def test_vonmises(rng, mu, kappa):
    draws = rng.vonmises(mu, kappa, MANY // 2).get()
    assert abs(draws).max() <= np.pi
    edges = np.linspace(-1, 1, 41) * min(3, 4 / kappa**0.5)
    assert_fits(np.angle(np.exp(1j * draws) / np.exp(1j * mu)), edges, stats.vonmises.cdf(edges, kappa))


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


URNS = [
    (1, 1, 1),
    (5, 3, 6),
    (19, 21, 20),
    (20, 20, 20),
    (900, 50, 800),
    (50, 900, 189),
    (50, 900, 191),
    (4000, 5000, 3000),
]
COUNTS = [
    *(("geometric", (p,), stats.geom(p)) for p in (0.999, 0.3, 2**-20, 0.99 * 2**-20, 3e-10, 1e-17)),
    *(
        ("negative_binomial", np_, stats.nbinom(*np_))
        for np_ in ((1e-3, 1e-3), (3.5, 0.2), (1e12, 1 - 1e-11), (2, 1e-9))
    ),
    *(("hypergeometric", (good, bad, n), stats.hypergeom(good + bad, good, n)) for good, bad, n in URNS),
    *(("hypergeometric", (2**50, 3 * 2**50, n), stats.binom(n, 0.25)) for n in (39, 41, 10**6)),
    ("hypergeometric", (70, 2**52, 2**51), stats.binom(70, 0.5)),
]


@pytest.mark.parametrize(("name", "parameters", "law"), COUNTS, ids=[f"{c[0]}{c[1]}" for c in COUNTS])
def test_other_counts(rng, name, parameters, law):
    draws = getattr(rng, name)(*parameters, size=MANY // 2).get()
    assert law.support()[0] <= draws.min() <= draws.max() <= law.support()[1]
    assert_counts_fit(draws, law)


def test_a_huge_urn_is_normal_down_to_its_last_bit(rng):
    draws = rng.hypergeometric(2**51, 2**51, 2**51, MANY // 2).get()
    assert_fits((draws - 2**50) / 2**24, stats.norm.ppf(chances()), chances())
    assert stats.chisquare(np.bincount(draws % 2048)).pvalue > LEVEL


@pytest.mark.parametrize("a", [1.5, 2, 3.3, 12])
def test_zipf(rng, a):
    edges = np.unique(np.geomspace(1, 1e9, 100).astype(int))
    assert_fits(rng.zipf(a, MANY).get(), edges, 1 - special.zeta(a, edges + 1) / special.zeta(a))


@pytest.mark.parametrize("p", [1e-3, 0.6, 0.9999])
def test_logseries(rng, p):
    edges = np.unique(np.geomspace(1, 1e5, 60).astype(int))
    cdf = stats.logser.pmf(np.arange(10**5 + 1), p).cumsum()[edges]
    assert_fits(rng.logseries(p, MANY // 2).get(), edges, cdf)


def test_long_tails_have_random_low_bits(rng):
    zipfs = []
    while len(zipfs) < 400:
        try:
            zipfs.append(rng.zipf(1.1, 50, "uint64").get())
        except ValueError:
            rng.advance(4 * 50)
    for draws in (
        np.concatenate(zipfs),
        rng.geometric(1e-17, 9999).get(),
        rng.logseries(1 - 2**-53, 9999).get(),
    ):
        large = draws[draws > 2**53].astype(np.int64)
        assert large.size > 20
        assert stats.chisquare(np.bincount(large % 4, minlength=4)).pvalue > LEVEL


def test_counts_with_one_outcome(rng):
    for draws, value in (
        (rng.geometric(1, 99), 1),
        (rng.zipf(1.7e308, 99), 1),
        (rng.logseries(0, 99), 1),
        (rng.negative_binomial(5e-324, 0.5, 99), 0),
        (rng.hypergeometric(7, 0, 5, 99), 5),
        (rng.hypergeometric(2**52, 2**52 - 1, 2**53 - 1, 99), 2**52),
    ):
        assert set(draws.tolist()) == {value}


@pytest.mark.parametrize("alpha", [[1, 2, 3], [0.05, 0.3, 0, 0.9], [0.5, 40], [1e8, 3e8, 5]])
def test_dirichlet(rng, alpha):
    draws = rng.dirichlet(alpha, MANY // 5).get()
    np.testing.assert_allclose(draws.sum(1), 1, rtol=1e-15)
    assert not draws[:, np.equal(alpha, 0)].any()
    for share, a, b in (
        (draws[:, 0], alpha[0], sum(alpha[1:])),
        (draws[:, 0] / draws[:, :2].sum(1), *alpha[:2]),
    ):
        edges = stats.beta.ppf(chances()[7:-7], a, b)
        assert_fits(share, edges, stats.beta.cdf(edges, a, b))


def test_dirichlet_at_the_ends_of_the_floats(rng):
    corners = rng.dirichlet([5e-324, 1e-323, 0, 5e-324], 10_000).get()
    assert set(corners.ravel()) == {0, 1}
    assert stats.chisquare(corners.sum(0)[[0, 1, 3]], [2500, 5000, 2500]).pvalue > LEVEL
    assert set(rng.dirichlet([1.7e308] * 4, 99).ravel().tolist()) == {0.25}
    draws = rng.dirichlet([5e-324, 0.3, 0.6], 10_000).get()
    assert stats.kstest(draws[:, 1], stats.beta(0.3, 0.6).cdf).pvalue > LEVEL


@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("multinomial", (4, [0.1, 0.3, 0.2, 0.15, 0.25]), stats.multinomial(4, [0.1, 0.3, 0.2, 0.15, 0.25])),
        (
            "multivariate_hypergeometric",
            ([3, 5, 2, 4, 3], 4),
            stats.multivariate_hypergeom([3, 5, 2, 4, 3], 4),
        ),
    ],
)
def test_vectors_of_counts_have_their_joint_law(rng, name, parameters, law):
    draws = getattr(rng, name)(*parameters, MANY // 5).get()
    _, first, seen = np.unique(draws @ 5 ** np.arange(5), return_index=True, return_counts=True)
    assert stats.chisquare(seen, law.pmf(draws[first]) * len(draws)).pvalue > LEVEL


def test_a_rare_outcome_among_very_many_trials(rng):
    draws = rng.multinomial(2**63 - 1, [1, 1e-18, 0], MANY // 5).get()
    assert (draws[:, 0] + draws[:, 1] == 2**63 - 1).all()
    assert_counts_fit(draws[:, 1], stats.poisson(2**63 * 1e-18))


def test_very_many_outcomes(rng):
    p = np.random.default_rng(2).uniform(1, 9, 100_001)
    p /= p.sum()
    assert stats.chisquare(rng.multinomial(10**8, p).get(), p * 10**8).pvalue > LEVEL


@pytest.mark.parametrize("scales", [[1, 1, 1], [1e-150, 1, 1e150]])
def test_multivariate_normal(rng, scales):
    cov, mean = np.array([[2, 1, -1], [1, 3, 0.5], [-1, 0.5, 1]]), np.array([1, -2, 3])
    draws = (
        rng.multivariate_normal(mean * scales, cov * np.outer(scales, scales), MANY // 5).get() / scales
        - mean
    )
    distances = (draws @ np.linalg.inv(cov) * draws).sum(1)
    assert_fits(distances, stats.chi2.ppf(chances(), 3), chances())
    for direction in np.random.default_rng(3).normal(size=(4, 3)):
        assert_fits(
            draws @ direction / (direction @ cov @ direction) ** 0.5, stats.norm.ppf(chances()), chances()
        )


def test_a_nearly_perfect_correlation_keeps_its_difference(rng):
    x, y = rng.multivariate_normal([0, 0], [[1, 1 - 2**-41], [1 - 2**-41, 1]], MANY // 5).get().T
    assert_fits((x - y) * 2**20, stats.norm.ppf(chances()), chances())


def test_the_parts_of_neighbouring_draws_share_no_words(rng):
    """Vectors of two lengths, whose places in their parts' streams overlap."""
    short = rng.dirichlet([1, 1], 9000).get()[:, 0]
    rng.advance(-8 * 2 * 9000)
    assert stats.spearmanr(short[::2], rng.dirichlet([1] * 4, 4500).get()[:, 0]).pvalue > LEVEL


def needed(pmf, a, b, centre):
    """The largest share of its height that a hat function needs."""
    k = np.unique(np.floor(centre + b * np.linspace(-4, 4, 400)))
    far = np.maximum(abs(k - centre), abs(k + 1 - centre))
    half = 2 * a + b / 2 + far
    edge = 0.5 - (half - np.sqrt(half**2 - 2 * b * far)) / (2 * b)
    return (pmf(k) * (a / edge**2 + b)).max() / random_stream.height(b)


@pytest.mark.slow
def test_the_hat_covers_every_hypergeometric_probability():
    def log_choices(n, k):
        return -np.log1p(n) - special.betaln(n - k + 1, k + 1)

    means, shares = [*np.arange(10, 20, 0.07), *np.geomspace(20, 1e5, 40)], [0.5, 0.47, 0.4, 0.3, 0.1, 0.01]
    for mean, (f, g) in itertools.product(means, itertools.combinations_with_replacement(shares, 2)):
        total = 2 * np.ceil(mean / f / g / 2)
        good, n = np.ceil(total * f), np.ceil(total * g)

        def pmf(k, total=total, good=good, n=n):
            inside = np.clip(k, 0, n)
            ways = log_choices(good, inside) + log_choices(total - good, n - inside) - log_choices(total, n)
            return np.exp(ways) * (k == inside)

        assert 0.9 < needed(pmf, *random_stream.hypergeometric_hat(good, total - good, n)) < 1


def test_the_hats_cover_every_probability():
    """Rejection sampling is exact only if its hat function bounds the pmf. Samples hide a small gap."""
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
