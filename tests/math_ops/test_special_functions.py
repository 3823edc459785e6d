"""isobit.special against mpmath and SciPy."""

import itertools
import math
import pickle
import re
import runpy

import isobit as ib
import numpy as np
import pytest
import scipy.special
from mpmath import mp
from oracles.special import BOUNDS, accuracy, reference, samples
from support import ROOT, assert_same, script, with_plain_nans

NAMES = list(BOUNDS)
inf, nan = math.inf, math.nan


def run(name, *hosts, device=None):
    return getattr(ib.special, name)(*(ib.asarray(x, device=device) for x in hosts)).get()


def grid(values, name):
    return list(np.array(list(itertools.product(values, repeat=getattr(ib.special, name).nin)), float).T)


def test_every_ufunc_has_the_bound_that_the_manual_states():
    rows = re.findall(
        r"^\| (`.*`) \| (\d+) \| [\d.]+ \|$", (ROOT / "docs/guide/special.md").read_text(), re.MULTILINE
    )
    assert {name: int(bound) for names, bound in rows for name in re.findall(r"\w+", names)} == BOUNDS
    assert BOUNDS.keys() == ib._core.special_ufuncs.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_bound_holds_all_over_the_domain(name):
    error, where = accuracy.worst_case(name, 100)
    assert error <= BOUNDS[name], where


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in NAMES if name not in ("erfinv", "erfcinv", "ndtri", "logit")]
)
def test_the_ends_of_the_range_give_no_wrong_number(name):
    sizes = [5e-324, 1e-305, 0.5, 3, 1e305, np.finfo(float).max]
    operands = grid(sizes, name)
    if name.startswith("betainc"):
        operands[2] = np.minimum(operands[2], 1 - 2.0**-53)
    for got, *row in zip(run(name, *operands, device="cpu"), *operands, strict=True):
        if not (np.isnan(got) and name.startswith("beta") and min(row[:2]) >= 1e305):
            assert reference.error(name, got, reference.exact(name, *row)) <= BOUNDS[name], row


@pytest.mark.parametrize(
    ("name", "zero"),
    [
        ("j0", 2.404825557695773),
        ("j0", 43.19979171317673),
        ("j1", 3.8317059702075125),
        ("j1", 314.94347283776716),
        ("gammaln", -2.4570247382208006),
        ("gammaln", -3.955294284858598),
        ("digamma", 1.4616321449683622),
        ("digamma", -0.5040830082644554),
    ],
)
def test_the_floats_nearest_a_zero_keep_their_digits(cpu, name, zero):
    x = zero + np.spacing(zero) * np.arange(-2, 3)
    np.testing.assert_allclose(run(name, x), [float(reference.exact(name, v)) for v in x], rtol=1e-13)


# The operands at which isobit differs from SciPy on purpose, and its result there.
DIFFERENCES = {
    "i0": lambda x: (np.isinf(x), inf),
    "i1": lambda x: (np.isinf(x), x),
    "voigt_profile": lambda x, sigma, gamma: (
        (sigma < 0) | (gamma < 0) | np.isinf(sigma) | np.isinf(gamma) | np.isnan(x + sigma + gamma),
        np.where((sigma >= 0) & (gamma >= 0) & (x == x), 0, nan),
    ),
    "beta": lambda a, b: (np.isnan(a) | np.isnan(b), nan),
    "betaln": lambda a, b: (np.isnan(a) | np.isnan(b), nan),
}


@pytest.mark.parametrize("name", NAMES)
@np.errstate(all="ignore")
def test_special_values_are_scipys(cpu, name):
    operands = grid([-inf, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, inf, nan], name)
    got, want = run(name, *operands), getattr(scipy.special, name)(*operands)
    if name in DIFFERENCES:
        differs, ours = DIFFERENCES[name](*operands)
        want = np.where(differs, ours, want)
    if name == "beta":  # a pole has no sign
        want = np.where(np.isinf(want) & (got == inf), inf, want)
    wrong = ~np.isclose(got, want, rtol=1e-13, atol=0, equal_nan=True)
    assert not wrong.any(), np.stack([*operands, got, want], 1)[wrong]
    assert_same(got, with_plain_nans(got))


def test_odd_functions_keep_the_sign_of_zero(cpu):
    for name in ("erf", "erfinv", "j1", "i1", "i1e"):
        assert_same(run(name, [0.0, -0.0]), np.array([0.0, -0.0]))


def test_exact_results(cpu):
    assert run("gamma", np.arange(1, 24)).tolist() == [math.factorial(n) for n in range(23)]
    assert run("gammaln", [1, 2]).tolist() == [0, 0]
    assert [run(name, 0.0) for name in ("erfc", "erfcx", "j0", "i0", "ndtr", "expit")] == [
        1,
        1,
        1,
        1,
        0.5,
        0.5,
    ]


def test_lost_digits_give_nan(cpu):
    assert np.isnan(run("betaln", 1 + 2.0**-52, 1 - 2.0**-52))
    assert np.isnan(run("beta", -(2.0**45) - 0.5, 0.25))


@pytest.mark.slow_on_gpu
def test_the_same_bits_on_a_gpu(gpu):
    for nin in (1, 2, 3):
        functions = [f for f in ib._core.special_ufuncs.values() if f.nin == nin]
        for group in (functions[k : k + 7] for k in range(0, len(functions), 7)):
            edges = grid([-inf, -1, -0.0, 0, 5e-324, 1, 1e308, inf, nan], group[0].__name__)
            hosts = np.hstack([edges, *(samples.operands(f.__name__, 300) for f in group)])
            results = ib.fuse(lambda *x, group=group: tuple(f(*x) for f in group))(*map(ib.asarray, hosts))
            for f, result in zip(group, results, strict=True):
                assert_same(result.get(), run(f.__name__, *hosts, device="cpu"), f.__name__)


@pytest.mark.slow_on_gpu
def test_a_fused_call_from_scipy_can_end_in_a_reduction(device):
    host = np.linspace(0.5, 9, 1001)
    total = ib.fuse(lambda x: scipy.special.psi(x).sum())(ib.asarray(host))
    assert float(total) == math.fsum(run("digamma", host, device="cpu"))


@pytest.mark.slow_on_gpu
def test_only_a_kernel_that_uses_them_includes_their_headers(gpu):
    source = """
        from isobit._runtime import kernel_cache
        find = kernel_cache.find_cubin
        kernel_cache.find_cubin = lambda text, *rest: print("special" in text) or find(text, *rest)
        x = ib.asarray(np.ones(1000, "f4"))
        ib.exp(x + x).get()
        print("now")
        ib.special.erf(x).get()
    """
    before, after = script(source).split("now")
    assert set(before.split()) == {"False"}
    assert "True" in after


def test_no_name_in_the_headers_is_taken_by_another_that_a_kernel_may_include():
    def defined(paths):
        pattern = r"^(?:#define |IB_(?:INLINE|RARE) \w+ |} |typedef \w+ )((?:ib|IB)_\w+)"
        return {name for path in paths for name in re.findall(pattern, path.read_text(), re.MULTILINE)}

    csrc = ROOT / "csrc"
    ours = {csrc / "math/special.h", *csrc.glob("math/special/*")}
    others = {*csrc.glob("math/**/*.h"), *csrc.glob("cuda/kernels/*")} - ours
    assert len(defined(ours)) > 100
    assert defined(ours) & defined(others) == set()


@pytest.mark.parametrize("name", NAMES)
def test_float32_is_float64_rounded_and_in_place_is_the_same(cpu, name):
    with np.errstate(all="ignore"):
        hosts = [x.astype(np.float32) for x in samples.operands(name, 77)]
        wide = run(name, *(x.astype(float) for x in hosts))
        assert_same(run(name, *hosts), wide.astype(np.float32))
    first, *rest = (ib.asarray(x, float) for x in hosts)
    assert_same(getattr(ib.special, name)(first, *rest, out=first).get(), wide)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", "float32", "float64"])
def test_dtypes_are_scipys(cpu, dtype):
    host = np.ones(3, dtype)
    assert run("erf", host).dtype == scipy.special.erf(host).dtype
    assert ib.special.xlogy(ib.asarray(host), 2.5).dtype == scipy.special.xlogy(host, host).dtype
    assert run("beta", host, np.ones(3, "f4")).dtype == scipy.special.beta(host, np.ones(3, "f4")).dtype


def test_a_python_number_is_not_rounded_to_float32(cpu):
    got = ib.special.gammainc(1e10 + 300, ib.asarray([1e10], ib.float32))
    assert_same(got.get(), np.float32([scipy.special.gammainc(1e10 + 300, 1e10)]))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("j0", []),
        ("j1", []),
        ("rel_entr", [2.0**60]),
        ("gammainc", [2.0**60]),
        ("gammaincc", [2.0**60]),
        ("betainc", [2.0**60, 0.5]),
        ("betaincc", [2.0**60, 0.5]),
    ],
)
def test_an_integer_whose_rounding_would_show_gives_nan(device, name, rest):
    function, wholes = getattr(ib.special, name), [2**60 + 256, 2**60 + 300, 3]
    want = function(ib.asarray(wholes, float), *rest).get()
    assert np.isfinite(want).all()
    want[1] = nan
    for dtype in ("int64", "uint64"):
        assert_same(function(ib.asarray(wholes, dtype), *rest).get(), want)
    assert_same(np.array([float(function(whole, *map(ib.asarray, rest))) for whole in wholes]), want)


def test_large_integers_that_need_no_nan(cpu):
    for whole in (-(2**60), 10**20, -(10**20)):
        assert float(ib.special.j0(whole)) == pytest.approx(float(reference.exact("j0", whole)), 1e-14, 0)
        assert math.isnan(ib.special.j0(whole + 1))
    assert float(ib.special.gammaln(2**60 + 1)) == pytest.approx(math.lgamma(2**60), 1e-15)


def test_dtype_rounds_only_the_result(cpu):
    x = ib.asarray([1e9], ib.float32)
    want = float(reference.exact("gammainc", 1e9 + 30, 1e9))
    assert_same(ib.special.gammainc(1e9 + 30, x, dtype="f4"), np.float32([want]))
    assert ib.special.gammainc(1e9 + 30, x, dtype="f8").item() == pytest.approx(want, 4e-15, 0)


def test_options_and_methods(cpu):
    x, erf = ib.asarray([0.5, 2.0]), ib.special.erf
    assert erf(x, where=x > 1, out=ib.full(2, 7.0)).tolist() == [7, float(erf(x[1]))]
    assert erf(x, dtype=ib.float32).dtype == ib.float32
    assert ib.special.betainc(2, 1, x, dtype=ib.float32, where=x < 1, out=ib.zeros(2)).tolist() == [0.25, 0]
    assert ib.special.beta.outer(x, x).shape == (2, 2)
    assert erf(ib.zeros((0, 3))).shape == (0, 3)
    for protocol in (2, 5):
        assert pickle.loads(pickle.dumps(erf, protocol)) is erf
    for call, message in [
        (lambda: erf(x * 1j), "erf is not defined for complex128"),
        (lambda: ib.special.betainc(x, x, x * 1j), "and complex128"),
        (lambda: ib.special.betainc(x, x, np.ones(2)), "'x3'"),
        (lambda: erf(x, dtype=ib.int32), "must be float32 or float64"),
        (lambda: erf(x * 1j, dtype=ib.float64), "cannot cast"),
        (lambda: ib.special.beta.reduce(x), "does not support reduce"),
        (lambda: ib.special.softmax(x * 1j), "softmax"),
        (lambda: ib.special.logsumexp(x, b=np.ones(2)), "'b'"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError, match="erfinv"):
        ib.special.erfinv(x)


@pytest.mark.parametrize("name", NAMES)
def test_scipys_ufunc_dispatches(cpu, name):
    hosts = samples.operands(name, 5)
    result = getattr(scipy.special, name)(*map(ib.asarray, hosts))
    assert isinstance(result, ib.Array)
    assert_same(result.get(), run(name, *hosts))


def test_scipy_special_is_not_imported():
    source = """
        import sys
        ib.special.erf(ib.ones(2, device="cpu"))
        print("scipy.special" in sys.modules)
    """
    assert script(source) == "False\n"


@pytest.mark.slow
def test_the_coefficients_are_the_scripts():
    tool = runpy.run_path(ROOT / "tools/special/coefficients.py")
    assert tool["HEADER"].read_text(encoding="utf-8") == tool["header"]()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("line", [[0, -40, -700.3], [1e6 + 0.1, 1e6, 3], [0.1, -300.7, -0.4], [-inf, 2, 2]])
def test_sums_of_exponentials_keep_their_digits(device, line):
    x = ib.asarray(np.array(line, float))
    with mp.workprec(200):
        total = mp.log(mp.fsum(mp.exp(v) for v in line))
        logs = [v - total for v in line]
        np.testing.assert_array_max_ulp(float(ib.special.logsumexp(x)), float(total), 2)
        np.testing.assert_array_max_ulp(ib.special.log_softmax(x).get(), np.array(logs, float), 2)
        np.testing.assert_array_max_ulp(ib.special.softmax(x).get(), [float(mp.exp(v)) for v in logs], 4)


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@np.errstate(all="ignore")
def test_sums_of_exponentials_as_in_scipy(cpu, axis, dtype):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-9, 9, (3, 4, 5)).astype(dtype), rng.uniform(-3, 3, (4, 1)).astype(dtype)
    for name, options in [
        ("softmax", {}),
        ("log_softmax", {}),
        ("logsumexp", {"keepdims": True}),
        ("logsumexp", {"b": 2.0}),
        ("logsumexp", {"b": b}),
        ("logsumexp", {"b": b, "return_sign": True}),
    ]:
        ours = {key: ib.asarray(v) if v is b else v for key, v in options.items()}
        got = np.array(getattr(ib.special, name)(ib.asarray(a), axis=axis, **ours))
        want = np.array(getattr(scipy.special, name)(a, axis=axis, **options))
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6, strict=True)


@np.errstate(all="ignore")
def test_sums_of_exponentials_at_the_edges(cpu):
    host = np.array(list(itertools.product([-inf, -1.7e308, 0, 1.7e308, inf, nan], repeat=2)))
    for name in ("logsumexp", "softmax", "log_softmax"):
        got, want = getattr(ib.special, name)(ib.asarray(host), 1), getattr(scipy.special, name)(host, 1)
        np.testing.assert_allclose(got.get(), want, rtol=1e-15)
    assert ib.special.logsumexp(ib.zeros((2, 0)), 1).tolist() == [-inf, -inf]
    assert ib.special.softmax(ib.zeros((2, 0)), 1).shape == (2, 0)
    assert float(ib.special.logsumexp(3.0)) == 3
    assert ib.isnan(ib.special.softmax(ib.asarray([2**62 + 1, 2**62]))).all()


@pytest.mark.parametrize(
    ("a", "b", "want"),
    [
        ([nan, 1], [0, 1], 1),
        ([1, 1], [1, -1], -inf),
        ([inf, inf], [2, -1], nan),
        ([1e-20, 0], [1, -1], math.log(1e-20)),
        ([0, -800], [1e-300, 1e300], math.log(1e300) - 800),
        ([0, -3], [1, -math.exp(3) * (1 - 1e-13)], nan),
    ],
)
def test_logsumexp_with_weights(cpu, a, b, want):
    got = ib.special.logsumexp(ib.asarray(a, float), b=ib.asarray(b, float))
    np.testing.assert_allclose(float(got), want, rtol=1e-14)


@pytest.mark.parametrize(
    ("b", "want"),
    [
        ([2**60 + 300, -(2**60)], nan),
        ([2**60 + 256, -(2**60)], math.log(256)),
        ([2**60 + 300, 5], math.log(2**60)),
    ],
)
def test_logsumexp_with_large_integer_weights(cpu, b, want):
    np.testing.assert_allclose(float(ib.special.logsumexp(ib.zeros(2), b=ib.asarray(b))), want, rtol=1e-14)
