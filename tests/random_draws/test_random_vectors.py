"""The shapes and parameters of the distributions of vectors."""

from math import inf, nan

import isobit as ib
import numpy as np
import pytest
from support import assert_same

EYE = np.eye(2)


def seeded():
    return ib.random.default_rng(21)


@pytest.fixture
def rng():
    return ib.random.default_rng(21, device="cpu")


@pytest.mark.parametrize("size", [None, (), 3, (2, 0), (2, 3)])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("dirichlet", ([1, 2, 3],)),
        ("dirichlet", ([0.5],)),
        ("multinomial", (9, [0.2, 0.3, 0.5])),
        ("multinomial", (9, [1])),
        ("multivariate_hypergeometric", ([4, 0, 5], 3)),
        ("multivariate_normal", ([1, 2], EYE)),
    ],
)
def test_numpys_shapes_and_dtypes_from_host_and_device_parameters(rng, name, parameters, size):
    theirs = getattr(np.random.default_rng(0), name)(*parameters, size)
    ours = getattr(rng, name)(*parameters, size).get()
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    with ib.default_device("cpu"):
        narrow = getattr(seeded(), name)(*map(ib.asarray, parameters), size, dtype="float32")
    assert_same(narrow, ours.astype("float32"))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["multinomial", "multivariate_hypergeometric"])
def test_counts_and_vectors_broadcast(device, name):
    counts, vectors = [0, 5, 60], [[0.25, 0.75, 0], [0.5, 0.25, 0.25]]

    def draw(rng, n, vector):
        return rng.multinomial(n, vector) if name == "multinomial" else getattr(rng, name)(100 * vector, n)

    rng = ib.random.default_rng(21, device="cpu")
    want = [[draw(rng, n, np.array(vector)).get() for vector in vectors] for n in counts]
    assert_same(draw(seeded(), ib.asarray(counts)[:, None], ib.asarray(vectors)), np.array(want))


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (ValueError, r"alpha must be .* nan \(at index \(1,\)", lambda rng: rng.dirichlet([1, nan])),
        (ValueError, "alpha must be .* -1", lambda rng: rng.dirichlet([-1, 1])),
        (ValueError, "alpha must have a value above 0", lambda rng: rng.dirichlet([0, 0])),
        (ValueError, "alpha needs a last axis", lambda rng: rng.dirichlet(1)),
        (ValueError, "alpha needs a last axis", lambda rng: rng.dirichlet([])),
        (TypeError, "'alpha' must be real", lambda rng: rng.dirichlet([1j])),
        (TypeError, "'alpha' must be real", lambda rng: rng.dirichlet(["1"])),
        (TypeError, "mask", lambda rng: rng.dirichlet(np.ma.array([1, 2], mask=[0, 1]))),
        (TypeError, "real floats", lambda rng: rng.dirichlet([1], dtype=int)),
        (ValueError, "pvals must be .* nan", lambda rng: rng.multinomial(1, [nan, 1])),
        (ValueError, "pvals must add up to 1, not 0.5", lambda rng: rng.multinomial(1, [0.25, 0.25])),
        (ValueError, "pvals must add up to 1, not 2", lambda rng: rng.multinomial(1, [[1, 0], [1, 1]])),
        (ValueError, "multinomial: n must be a whole", lambda rng: rng.multinomial(1.5, [1])),
        (ValueError, "broadcast", lambda rng: rng.multinomial(1, EYE, size=3)),
        (ValueError, "colors must be a whole", lambda rng: rng.multivariate_hypergeometric([1.5], 1)),
        (ValueError, "colors must add up", lambda rng: rng.multivariate_hypergeometric([2**52] * 2, 1)),
        (ValueError, "nsample must be at most", lambda rng: rng.multivariate_hypergeometric([1, 2], 4)),
        (ValueError, "nsample must be .* nan", lambda rng: rng.multivariate_hypergeometric([1, 2], nan)),
        (ValueError, "`method`", lambda rng: rng.multivariate_hypergeometric([1], 1, method="x")),
        (ValueError, "mean must be finite", lambda rng: rng.multivariate_normal([0, inf], EYE)),
        (ValueError, "cov must be finite", lambda rng: rng.multivariate_normal([0, 0], EYE * nan)),
        (ValueError, "must have shapes", lambda rng: rng.multivariate_normal([0], EYE)),
        (ValueError, "tol must be", lambda rng: rng.multivariate_normal([0, 0], EYE, tol=nan)),
        (ValueError, "`check_valid`", lambda rng: rng.multivariate_normal([0, 0], EYE, check_valid="x")),
        (ValueError, "`method`", lambda rng: rng.multivariate_normal([0, 0], EYE, method="x")),
    ],
)
def test_bad_parameters_are_named_and_take_no_words(rng, error, cause, call):
    before = rng.__getstate__()
    with pytest.raises(error, match=cause):
        call(rng)
    assert rng.__getstate__() == before


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize(
    "cov",
    [
        [[1, 1.001], [1.001, 1]],
        [[1, 0.5], [0, 1]],
        [[1, 0], [0.5, 1]],
        [[0, 1], [1, 0]],
        [[1, 0], [0, -1e-6]],
        [[1, 9], [9, 1]],
    ],
)
def test_a_matrix_that_is_no_covariance(rng, cov, scale):
    with pytest.raises(ValueError, match="cov must be symmetric and positive semidefinite"):
        rng.multivariate_normal([0, 0], scale * np.array(cov), check_valid="ignore")


def covariances():
    host, x = np.random.default_rng(4), np.linspace(0, 5, 40)
    smooth, few = np.exp(-((x[:, None] - x) ** 2)), host.normal(size=(30, 4))
    yield "zero", np.zeros((3, 3)), 0
    yield "low rank", few @ few.T, 1e-13
    yield "low rank in float32", (few @ few.T).astype("float32"), 1e-4
    yield "a smooth process", smooth, 1e-12
    yield "given some points", smooth - smooth[:, ::5] @ np.linalg.solve(smooth[::5, ::5], smooth[::5]), 1e-12
    nearly = np.eye(99)
    nearly[1, :3] = 1, 0, 2e-7
    yield "a faint dependence", nearly @ nearly.T, 1e-13
    yield "with noise", smooth + host.uniform(-1e-11, 1e-11, smooth.shape), 1e-8


@pytest.mark.parametrize(("cov", "error"), [pytest.param(*rest, id=name) for name, *rest in covariances()])
def test_a_singular_covariance(rng, cov, error):
    """The draws are a linear map of the seed's normals, and that map's square is the matrix."""
    shape = (3 * len(cov), len(cov))
    normals = ib.random.default_rng(21, device="cpu").standard_normal(shape).get()
    root = np.linalg.lstsq(normals, rng.multivariate_normal(np.zeros(len(cov)), cov, shape[0]).get())[0]
    assert abs(root.T @ root - cov).max() <= error


def test_a_singular_float32_covariance_in_mixed_units(cpu):
    host, shape = np.random.default_rng(0), (48, 16)
    normals = ib.random.default_rng(1).standard_normal(shape).get()
    for _ in range(20):
        x, units = host.uniform(0, 1, 16), 10 ** host.uniform(0, 8, 16)
        correlation = np.exp(-((x[:, None] - x) ** 2))
        cov = (correlation * np.outer(units, units)).astype("float32")
        draws = ib.random.default_rng(1).multivariate_normal(np.zeros(16), cov, shape[0]).get()
        root = np.linalg.lstsq(normals, draws / units)[0]
        assert abs(root.T @ root - correlation).max() < 2e-6


def test_a_tiny_variance_survives_beside_the_noise_of_large_ones(rng):
    few, cov = np.random.default_rng(5).normal(size=(20, 2)), np.zeros((21, 21), "float32")
    cov[:20, :20], cov[20, 20] = few @ few.T, 1e-20
    assert rng.multivariate_normal(np.zeros(21), cov, 9999).get()[:, 20].std() == pytest.approx(
        1e-10, 0.03, 0
    )


@pytest.mark.parametrize("host", [list, np.array])
def test_choice_takes_probabilities_from_the_host_as_multinomial_does(cpu, host):
    p = [0.25, 0, 0.75]
    one, other = (
        ib.random.default_rng(3).choice(3, 50, p=given).tolist() for given in (host(p), ib.asarray(p))
    )
    assert one == other
    assert set(one) == {0, 2}
