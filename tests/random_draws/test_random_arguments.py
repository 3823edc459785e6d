"""What a Generator takes: arrays as parameters, dtypes, axes and outputs; and what it refuses."""

import itertools
from math import inf, nan

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from oracles.random_stream import below, bits
from scripts import fp_mode
from support import FLOATS, assert_same

# Each method's parameters, with good values on both sides of any switch of algorithm.
GOOD = {
    "uniform": {"low": [-0.1, 0.5, 0.7], "high": [0.7, 9]},
    "normal": {"loc": [-1, 0, 0.1], "scale": [0, 2.1]},
    "lognormal": {"mean": [-1, 0, 0.1], "sigma": [0, 0.3]},
    "exponential": {"scale": [0, 0.1, 7]},
    "gamma": {"shape": [0, 0.5, 4], "scale": [0.1, 2]},
    "chisquare": {"df": [0.5, 2, 9]},
    "beta": {"a": [0.5, 1, 4], "b": [0.2, 3]},
    "poisson": {"lam": [0, 3, 50.5]},
    "binomial": {"n": [0, 7, 2000], "p": [0.3, 1]},
    "integers": {"low": [-3, 0, 5], "high": [6, 2**31 - 1]},
    "laplace": {"loc": [-1, 0, 0.1], "scale": [0, 2.1]},
    "logistic": {"loc": [-1, 0, 0.1], "scale": [0, 2.1]},
    "gumbel": {"loc": [-1, 0, 0.1], "scale": [0, 2.1]},
    "rayleigh": {"scale": [0, 0.1, 7]},
    "weibull": {"a": [0, 0.5, 7]},
    "pareto": {"a": [0.5, 7]},
    "power": {"a": [0.5, 7]},
    "triangular": {"left": [-1, 0], "mode": [0, 0.3], "right": [0.3, 9]},
    "vonmises": {"mu": [-50, 0, 3], "kappa": [0, 9]},
    "standard_t": {"df": [0.5, 2, 9]},
    "f": {"dfnum": [0.5, 2, 9], "dfden": [1, 7]},
    "noncentral_f": {"dfnum": [0.5, 9], "dfden": [1, 7], "nonc": [0, 30]},
    "noncentral_chisquare": {"df": [0.5, 9], "nonc": [0, 30]},
    "wald": {"mean": [0.1, 5], "scale": [0.3, 2]},
    "negative_binomial": {"n": [0.5, 40], "p": [1, 0.3]},
    "geometric": {"p": [1e-9, 1, 0.2]},
    "logseries": {"p": [0, 0.9]},
    "zipf": {"a": [2, 5]},
    "hypergeometric": {"ngood": [0, 5, 90], "nbad": [60, 70], "nsample": [0, 50]},
}
DTYPE = {
    "geometric": "int64",
    "zipf": "uint32",
    "logseries": "int16",
    "negative_binomial": "uint16",
    "hypergeometric": "uint8",
    "poisson": "uint16",
    "binomial": "int16",
    "integers": "int32",
}


def seeded():
    return ib.random.default_rng(20)


def assert_refused(error, cause, call):
    rng = seeded()
    with pytest.raises(error, match=cause):
        call(rng)
    assert rng.__getstate__() == seeded().__getstate__()


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", GOOD)
def test_arrays_broadcast_and_give_what_their_elements_would(device, name):
    dtype, hosts = DTYPE.get(name, "float32"), np.ix_(*GOOD[name].values())
    shape = (2, *np.broadcast(*hosts).shape)
    got = getattr(seeded(), name)(*map(ib.asarray, hosts), size=shape, dtype=dtype)
    draw = getattr(ib.random.default_rng(20, device="cpu"), name)
    want = [draw(*numbers, dtype=dtype).get() for numbers in 2 * [*itertools.product(*GOOD[name].values())]]
    assert_same(got, np.reshape(want, shape))
    assert_same(getattr(seeded(), name)(*map(ib.asarray, hosts), dtype=dtype), got.get()[0])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(3, 1500), (1500, 3), (70, 90), (400, 2, 3)])
def test_the_layout_of_a_parameter_changes_nothing(device, shape):
    scene = np.random.default_rng(0).uniform(0, 30, shape)
    cpu = ib.random.default_rng(20, device="cpu")
    want = cpu.poisson(ib.asarray(scene.ravel(), device="cpu")).get().reshape(shape)
    for x in (ib.asarray(scene.T.copy()).T, ib.asarray(scene[::-1].copy())[::-1]):
        got = seeded().poisson(x)
        assert got.flags.c_contiguous
        assert_same(got, want)
    assert_same(seeded().normal(ib.zeros(shape[::-1]).T), seeded().standard_normal(shape).get())


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS)
def test_awkward_float_bounds_as_arrays(device, dtype):
    info = np.finfo(dtype)
    tiny, huge, eps = float(info.smallest_subnormal), float(info.max), float(info.eps)
    bounds = [(-huge, huge), (0.1, 0.1), (1, 1 + 3 * eps), (-tiny, 4 * tiny), (-0.1, 0), (-0.0, 0.0)] * 9
    got = seeded().uniform(*map(ib.asarray, zip(*bounds, strict=True)), dtype=dtype)
    cpu = ib.random.default_rng(20, device="cpu")
    assert_same(got, np.array([cpu.uniform(*pair, dtype=dtype).get() for pair in bounds]))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("low", "high", "dtype", "endpoint"),
    [
        (np.array([0, 5, 2**63 - 1], "uint64"), 2**64, "uint64", False),
        (-(2**63), np.array([2**63 - 1, 1, -(2**63)]), "int64", True),
        (np.array([-1, 0, 7], "int8"), np.array([2.0**63, 1, 9]), "int64", False),
        (3, np.array([2.0**64, 2.0**63, 4]), "uint64", False),
        (np.array([-128, 0, 127], "int8"), np.array([128, 1, 128], "uint8"), "int8", False),
        (np.array([False, True, False]), 1, "bool", True),
    ],
)
def test_integer_bounds_as_arrays(device, low, high, dtype, endpoint):
    bounds = [ib.asarray(x) if isinstance(x, np.ndarray) else x for x in (low, high)]
    got, words = seeded().integers(*bounds, (20, 3), dtype, endpoint), 1 + dtype.endswith("64")
    lows, highs = ([int(x) for x in np.broadcast_to(np.array(b, object), (20, 3)).flat] for b in (low, high))
    want = [
        a + below(20, words * k, b - a + endpoint, words)
        for k, (a, b) in enumerate(zip(lows, highs, strict=True))
    ]
    assert_same(got, np.array(want, dtype).reshape(20, 3))


BAD = {
    "normal": {"loc": [nan, inf], "scale": [-1, nan, inf]},
    "lognormal": {"mean": [nan, -inf], "sigma": [-1]},
    "exponential": {"scale": [-1e-300, nan, inf]},
    "gamma": {"shape": [-1, nan, inf], "scale": [-1]},
    "chisquare": {"df": [0, nan, inf]},
    "beta": {"a": [0, nan, inf], "b": [-1]},
    "poisson": {"lam": [-1e-300, nan, inf, 1e19]},
    "binomial": {"n": [-1, 2.5, nan, inf, 2.0**63], "p": [-0.1, 1.1, nan]},
    "laplace": {"loc": [nan], "scale": [-1, inf]},
    "logistic": {"loc": [inf], "scale": [-1, nan]},
    "gumbel": {"loc": [nan], "scale": [-1, nan]},
    "rayleigh": {"scale": [-1, nan]},
    "weibull": {"a": [-1, nan]},
    "pareto": {"a": [0, nan]},
    "power": {"a": [0, nan]},
    "triangular": {"left": [nan, -inf], "mode": [nan], "right": [inf]},
    "vonmises": {"mu": [nan, inf], "kappa": [-1, nan, inf]},
    "standard_t": {"df": [0, nan, inf]},
    "f": {"dfnum": [0, nan], "dfden": [0, inf]},
    "noncentral_f": {"dfnum": [0], "dfden": [nan], "nonc": [-1, nan]},
    "noncentral_chisquare": {"df": [0, nan], "nonc": [-1, nan, 2e19]},
    "wald": {"mean": [0, nan], "scale": [0, nan]},
    "negative_binomial": {"n": [0, nan], "p": [0, 1.1, nan]},
    "geometric": {"p": [0, 1.1, nan]},
    "logseries": {"p": [-0.1, 1, nan]},
    "zipf": {"a": [1, nan, inf]},
    "hypergeometric": {"ngood": [-1, 2.5, 2.0**53], "nbad": [nan, inf], "nsample": [-1, 0.5]},
}


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", BAD)
def test_a_parameter_outside_its_domain(device, name):
    good = {argument: values[-1] for argument, values in GOOD[name].items()}
    for argument, values in BAD[name].items():
        for value in values:
            array = np.full((3, 700), float(good[argument]))
            array[2, 5] = value
            for bad, place in ((value, "$"), (ib.asarray(array), r" \(at index \(2, 5\)\)")):
                cause, given = f"{name}: {argument} must be .*got [^ ]*{place}", good | {argument: bad}
                assert_refused(ValueError, cause, lambda rng, given=given: getattr(rng, name)(**given))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("low", "high", "dtype", "cause"),
    [
        (-1, 10, "uint8", "negative.*unsigned"),
        (0, 257, "uint8", "uint8 cannot hold"),
        (0.5, 9, "uint8", "not a whole number"),
        (0, nan, "uint8", "not a whole number"),
        (5, 5, "uint8", "empty"),
        (0, 1e39, "float32", "float32 cannot hold"),
        (nan, 1, "float32", "float32 cannot hold"),
        (1 + 1e-10, 1 + 2e-10, "float32", "no value in between"),
        (2, 1, "float32", "above"),
    ],
)
def test_bad_bounds_in_arrays(device, low, high, dtype, cause):
    bounds = ib.asarray([0.0, low]), ib.asarray([1.0, high])
    assert_refused(ValueError, rf"{cause}.*at index \(1,\)", lambda rng: rng.uniform(*bounds, dtype=dtype))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.poisson(240, 1000, "uint8"),
        lambda rng: rng.poisson(ib.asarray([1.0, 70_000]), dtype="uint16"),
        lambda rng: rng.poisson(2e7, dtype="float32"),
        lambda rng: rng.binomial(128, 1, dtype="int8"),
        lambda rng: rng.binomial(2, 0.5, 100, bool),
        lambda rng: rng.normal(65_000, 500, 100, "float16"),
        lambda rng: rng.normal(1e39, dtype="float32"),
        lambda rng: rng.lognormal(709, 1, 100),
        lambda rng: rng.exponential(1e308, 100),
        lambda rng: rng.gamma(1e39, dtype="float32"),
        lambda rng: rng.permutation(257, dtype="uint8"),
        lambda rng: rng.zipf(1.01, 100, "uint64"),
        lambda rng: rng.geometric(5e-324, dtype="uint64"),
    ],
)
def test_a_draw_that_the_dtype_cannot_hold(device, call):
    assert_refused(ValueError, r"(int\d+|float\d+|bool) cannot hold", call)


@pytest.mark.parametrize(
    ("name", "parameters", "dtype"),
    [
        ("laplace", (0, 1e308), "float64"),
        ("logistic", (0, 3e4), "float16"),
        ("gumbel", (1e39,), "float32"),
        ("rayleigh", (1e308,), "float64"),
        ("weibull", (1e-3,), "float64"),
        ("pareto", (0.2,), "float16"),
        ("triangular", (0, 1, 1e5), "float16"),
        ("standard_t", (1e-3,), "float64"),
        ("standard_t", (5e-324,), "float64"),
        ("f", (1, 1e-3), "float64"),
        ("noncentral_chisquare", (1, 1e5), "float16"),
        ("wald", (1e308, 1e308), "float64"),
        ("zipf", (1 + 2**-52,), "int64"),
        ("zipf", (1.1,), "float64"),
        ("geometric", (1e-19,), "int64"),
        ("geometric", (0.01,), "uint8"),
        ("logseries", (0.999,), "int8"),
        ("negative_binomial", (1, 1e-19), "uint64"),
        ("negative_binomial", (1e308, 1e-9), "int64"),
        ("hypergeometric", (500, 500, 500), "uint8"),
        ("multinomial", (500, [0.5, 0.5]), "uint8"),
        ("multivariate_hypergeometric", ([500, 500], 500), "uint8"),
        ("multivariate_normal", ([0], [[1e10]]), "float16"),
    ],
)
def test_a_tail_that_the_dtype_cannot_hold(name, parameters, dtype):
    with ib.default_device("cpu"):
        assert_refused(
            ValueError,
            f"{name}: {dtype} cannot hold a draw",
            lambda rng: getattr(rng, name)(*parameters, size=1000, dtype=dtype),
        )


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("name", "good", "bad", "cause"),
    [
        ("triangular", (0, 1, 2), (2, 1, 2), "got left = 2, mode = 1, right = 2"),
        ("triangular", (0, 1, 1), (1, 1, 1), "left < right"),
        ("hypergeometric", (50, 5, 40), (30, 5, 40), "got ngood = 30, nbad = 5, nsample = 40"),
        ("hypergeometric", (0, 2**52, 1), (2**52, 2**52, 1), r"nbad < 2\*\*53"),
    ],
)
def test_parameters_that_contradict_each_other(device, name, good, bad, cause):
    assert_refused(ValueError, cause, lambda rng: getattr(rng, name)(*bad))
    first = ib.asarray([good[0], bad[0]])
    assert_refused(ValueError, rf"{cause}.*at index \(1,\)", lambda rng: getattr(rng, name)(first, *bad[1:]))


@pytest.mark.slow_on_gpu
def test_a_draw_that_just_fits(device):
    assert seeded().binomial(127, 1, dtype="int8").item() == 127
    assert seeded().poisson(180, 1000, "uint8").max().item() > 200
    assert sorted(seeded().permutation(256, dtype="uint8").tolist()) == list(range(256))


@pytest.mark.slow_on_gpu
def test_parameters_with_one_outcome(device):
    rng = seeded()
    for draws in (
        rng.poisson(0, 9),
        rng.gamma(0, 1, 9),
        rng.gamma(-0.0, 1, 9),
        rng.binomial(9, 0, 9),
        rng.binomial(0, 1, 9),
    ):
        assert draws.tolist() == [0] * 9
    assert rng.binomial(2**63 - 1, 1).item() == 2**63 - 1
    assert rng.normal(0.1, 0).item() == 0.1


@pytest.mark.parametrize("name", GOOD)
def test_arguments_of_the_wrong_kind(device, name):
    good = {argument: values[-1] for argument, values in GOOD[name].items()}

    def call(**changed):
        return lambda rng: getattr(rng, name)(**good | changed)

    for argument in good:
        for host in (np.ones(2), [1, 1]):
            assert_refused(
                TypeError,
                rf"{name}: argument '{argument}' is a host array.*asarray",
                call(**{argument: host}),
            )
        for other in (1j, "1", ib.asarray([1j])):
            assert_refused(TypeError, f"'{argument}' must be (a )?real", call(**{argument: other}))
        array = {argument: ib.asarray([good[argument]] * 2)}
        assert_refused(ValueError, "broadcast", call(**array, size=3))
        assert_refused(ValueError, "broadcast", call(**array, size=(2, 1)))
        if device != "cpu":
            for stranger in (ib.asarray(1, device="cpu"), ib.asarray([1], device="cpu")):
                assert_refused(TypeError, f"'{argument}' is on cpu.*to_device", call(**{argument: stranger}))
    assert_refused(TypeError, f"{name} gives .* not complex64", call(dtype="complex64"))
    assert_refused(ValueError, "negative", call(size=-1))
    assert call(size=(2, 0))(seeded()).shape == (2, 0)


@pytest.mark.parametrize("name", ["random", "standard_normal", "standard_exponential"])
def test_out(device, name):
    out = ib.zeros((5, 3), "float32").T
    assert getattr(seeded(), name)(dtype="float32", out=out) is out
    assert_same(out, getattr(seeded(), name)((3, 5), "float32").get())
    assert_refused(TypeError, "`out` is float32", lambda rng: getattr(rng, name)(out=out))
    assert_refused(ValueError, "shape", lambda rng: getattr(rng, name)(5, "float32", out=out))
    assert_refused(ValueError, "read-only", lambda rng: getattr(rng, name)(out=ib.broadcast_to(0.0, 3)))
    assert_refused(TypeError, "real floats, not int16", lambda rng: getattr(rng, name)(dtype="int16"))


@pytest.mark.slow_on_gpu
def test_out_of_a_gamma(device):
    out = ib.zeros((5, 3), "float32").T
    assert seeded().standard_gamma(2.5, dtype="float32", out=out) is out
    bad = ib.asarray([1.0, 2, -3, 4, 5])
    assert_refused(ValueError, "shape must be", lambda rng: rng.standard_gamma(bad, None, "float32", out))
    assert_same(out, seeded().standard_gamma(2.5, (3, 5), "float32").get())


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(("name", "parameters"), [("standard_cauchy", ()), ("standard_t", (1,))])
def test_out_of_a_long_tail(device, name, parameters):
    def draw(rng, **options):
        return getattr(rng, name)(*parameters, dtype="float16", **options)

    out = ib.zeros((5, 3), "float16").T
    assert draw(seeded(), out=out) is out
    assert_same(out, draw(seeded(), size=(3, 5)).get())
    if device == "cpu":
        many = ib.zeros(2**20, "float16")
        assert_refused(ValueError, "float16 cannot hold", lambda rng: draw(rng, out=many))
        assert not many.any()


def test_no_integers_from_an_empty_range(device):
    assert_same(seeded().integers(0, size=0), np.random.default_rng(0).integers(0, size=0))
    assert_refused(ValueError, "empty", lambda rng: rng.integers(0, size=1))


def test_a_draw_can_seed_another_generator(device):
    seed = seeded().integers(2**63)
    assert ib.random.default_rng(seed).__getstate__() == ib.random.default_rng(seed.item()).__getstate__()
    for bad in (seeded().random(), seed[None], np.random.default_rng(0)):
        with pytest.raises(TypeError, match="default_rng: a seed is an integer"):
            ib.random.default_rng(bad)


def test_the_floating_point_mode_changes_nothing():
    def draws():
        rng = ib.random.default_rng(20, device="cpu")
        return [
            rng.beta(5e-324, 5e-324, 99),
            rng.chisquare(0.1, 99),
            rng.normal(0.1, 1e-40, 99, "float32"),
            rng.exponential(1e-310, 99),
            rng.weibull(0.3, 99),
            rng.triangular(0, 1e-310, 3e-310, 99),
            rng.f(0.1, 3.3, 99),
            rng.wald(1e-310, 0.1, 99),
            rng.dirichlet([1e-310, 3e-310], 99),
            rng.multinomial(2**60, [0.1, 0.2, 0.7], 99),
            rng.multivariate_normal([0, 0.1], [[0.3, 0.1], [0.1, 0.7]], 99),
        ]

    with fp_mode.flushing_and_rounding_up():
        got = draws()
    for x, y in zip(got, draws(), strict=True):
        assert_same(x, y.get())


def test_errstate_has_no_say_in_the_steps_of_a_draw():
    rng = ib.random.default_rng(20, device="cpu")
    with np.errstate(all="raise"):
        assert not rng.weibull(0, 9).any()
        assert not rng.f(1e-300, 5, 9).any()
        assert rng.dirichlet([1e-300, 0, 1], 9)[:, 2].all()
        assert rng.multinomial(5, [0, 0, 5e-324, 1], 9)[:, 3].all()
        assert rng.multivariate_normal([0, 0], [[1e-310, 1e-311], [1e-311, 1e-310]], 9).all()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_permuted(device, axis):
    host, rng = np.arange(60.0).reshape(3, 4, 5), seeded()
    if axis is None:
        want = host.ravel()[rng.permutation(60).get()].reshape(host.shape)
    else:
        want = np.apply_along_axis(lambda line: line[rng.permutation(len(line)).get()], axis, host)
    x = ib.asarray(host.T.copy()).T
    assert_same(seeded().permuted(x, axis=axis), want)
    assert_same(x, host)
    assert seeded().permuted(x, axis=axis, out=x) is x
    assert_same(x, want)
    assert seeded().permuted(x[:0], axis=axis).shape == (0, 4, 5)
    assert_refused(ValueError, "`out` has", lambda rng: rng.permuted(x, axis=axis, out=x[0]))
    assert_refused(TypeError, "`out` is float32", lambda rng: rng.permuted(x, out=x.astype("float32")))
    assert_refused(TypeError, "'x' is a host array", lambda rng: rng.permuted(host, axis=axis))


def test_bytes(device):
    rng = seeded()
    assert rng.bytes(3) + rng.bytes(0) + rng.bytes(6) == bytes(bits(20, 0, k, 1) >> 24 for k in range(9))
    assert_refused(ValueError, "length cannot be negative", lambda rng: rng.bytes(-1))


@pytest.mark.parametrize("axis", [0, -1])
def test_permutation_and_shuffle(device, axis):
    host = np.arange(35.0).reshape(5, 7)
    order = np.argsort(np.array([bits(20, 0, 2 * k, 2) for k in range(host.shape[axis])], "uint64"))
    assert_same(seeded().permutation(order.size), order)
    x = ib.asarray(host.T.copy()).T
    assert_same(seeded().permutation(x, axis), host.take(order, axis))
    assert_same(x, host)
    assert seeded().shuffle(x, axis) is None
    assert_same(x, host.take(order, axis))


def test_choice_has_numpys_shapes(device):
    host = np.arange(24.0).reshape(2, 3, 4)
    for size, axis, replace in itertools.product([None, 0, 2, (1, 2)], [0, -2], [True, False]):
        got = seeded().choice(ib.asarray(host), size, replace, axis=axis)
        assert got.shape == np.random.default_rng(0).choice(host, size, replace, axis=axis).shape
        assert_same(got, host.take(seeded().choice(host.shape[axis], size, replace).get(), axis))
    assert seeded().choice(0, 0).shape == seeded().permutation(0).shape == (0,)


def test_a_few_of_a_vast_population(device):
    assert seeded().choice(10**18, 3, replace=False).tolist() == [below(20, 2 * k, 10**18) for k in range(3)]


def test_a_tiny_chance_comes_before_none(device):
    assert seeded().choice(3, 2, False, ib.asarray([0, 5e-324, 1])).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (ValueError, "nothing to choose", lambda rng: rng.choice(0)),
        (ValueError, "from 0", lambda rng: rng.choice(-1)),
        (ValueError, "4 of 3", lambda rng: rng.choice(3, 4, False)),
        (ValueError, "shape", lambda rng: rng.choice(3, p=ib.asarray([0.5, 0.5]))),
        (ValueError, "negative or NaN", lambda rng: rng.choice(2, p=ib.asarray([-0.5, 1.5]))),
        (ValueError, "negative or NaN", lambda rng: rng.choice(2, p=ib.asarray([nan, 1]))),
        (ValueError, "add up to 1", lambda rng: rng.choice(2, p=ib.asarray([0.5, 0.501]))),
        (ValueError, "above 0 for 1", lambda rng: rng.choice(2, 2, False, ib.asarray([0.0, 1]))),
        (TypeError, "mask", lambda rng: rng.choice(2, p=np.ma.array([0.5, 0.5], mask=[0, 1]))),
        (TypeError, "must be real", lambda rng: rng.choice(2, p=["0.5", "0.5"])),
        (TypeError, "'a' is a host array", lambda rng: rng.choice([1, 2])),
        (TypeError, "must be an integer", lambda rng: rng.choice(2.5)),
        (TypeError, "keep their dtype", lambda rng: rng.choice(ib.zeros(2), dtype="int8")),
        (TypeError, "'x' is a host array", lambda rng: rng.permutation(np.arange(3))),
        (TypeError, "'x' is a host array", lambda rng: rng.shuffle([1, 2])),
        (TypeError, "0-d", lambda rng: rng.shuffle(ib.asarray(3))),
        (ValueError, "read-only", lambda rng: rng.shuffle(ib.broadcast_to(ib.zeros(1), 3))),
        (np.exceptions.AxisError, "axis 1", lambda rng: rng.shuffle(ib.zeros(3), 1)),
    ],
)
def test_bad_populations(device, error, cause, call):
    with ib.strict_transfers():
        assert_refused(error, cause, call)


@pytest.mark.slow
@pytest.mark.simulator
def test_a_draw_is_one_launch_that_waits_only_if_it_may_fail(gpu):
    rng, scene = seeded(), ib.asarray(np.full(4096, 30.0))
    for call, may_fail in (
        (lambda: rng.normal(3, 0.1, 4096), False),
        (lambda: rng.poisson(30, 4096), False),
        (lambda: rng.poisson(scene, dtype="uint16"), True),
    ):
        call()
        with control.counting() as used:
            result = call()
        assert (used.launches, used.host_waits > 0, used.bytes_stored) == (1, may_fail, result.nbytes)
        assert used.bytes_to_host <= 4
