"""The elementary functions: error bounds, special and exact cases, and equal bits everywhere."""

from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import (
    INTEGERS,
    all_pairs,
    assert_same,
    python,
    script,
    specials,
    with_plain_nans,
)
from support.libm_inputs import complex_of, digests, edge_operands, edges, every_kind_of_input, oracle

REALS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
INF, NAN = np.inf, np.nan


@pytest.mark.parametrize(("name", "dtype"), oracle.CASES)
def test_error_is_within_the_bound(name, dtype):
    with ib.default_device("cpu"):
        count, confirmed = (20_000, 50) if dtype in REALS else (5_000, 4)
        error, where = oracle.worst_case(name, dtype, count, confirmed)
    assert error <= oracle.bound(dtype), where


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("name", oracle.PERIODIC)
def test_angles_nearest_to_a_multiple_of_a_right_angle(name, dtype):
    x = oracle.hardest_angles(dtype)
    assert oracle.ulp_errors(name, [x], oracle.compute(name, [x], "cpu"), exact=True).max() <= 1


def assert_same_kind(got, want, operands, signed=True):
    """Infinities and NaN in the same places, and the same signs where `signed`."""
    assert_same(got, with_plain_nans(got), "NaN bits")
    right = (np.isnan(got) == np.isnan(want)) & (np.isinf(got) == np.isinf(want))
    right &= (np.signbit(got) == np.signbit(want)) | np.isnan(want) | np.logical_not(signed)
    assert right.all(), [values[~right][:6] for values in (*operands, got, want)]


@pytest.mark.parametrize(("name", "dtype"), [case for case in oracle.CASES if case[1] in REALS])
@np.errstate(all="ignore")
def test_real_special_cases_are_c99s(name, dtype):
    operands = edge_operands(name, dtype)
    got, want = oracle.compute(name, operands, "cpu"), oracle.long_reference(name, operands).astype(dtype)
    assert_same_kind(got, want, operands)
    assert oracle.ulp_errors(name, operands, got).max() <= 1
    special = np.any([(x == 0) | np.isinf(x) for x in operands], axis=0) & np.isin(abs(want), [0, 1])
    assert_same(got[special], want[special])


def c99_reference(name, z):
    """The C library's results, mended where NumPy's formulas or C99 differ from the array API standard."""
    wide = z.astype(np.clongdouble)
    if name == "expm1":
        want = np.exp(wide)
        want.real = np.where(np.isfinite(z) & (z.real < 50), np.expm1(wide).real, want.real - 1)
        want.real += 0  # the standard takes -0 to +0
        return want
    if name == "log1p":
        want = oracle.long_reference(name, [z])
        want.real[z == 0] = 0
        return want
    if name == "exp2":
        return np.exp(
            complex_of(wide.real * np.log(np.longdouble(2)), wide.imag * np.log(np.longdouble(2)), wide.dtype)
        )
    want = getattr(np, name)(wide)
    if name in ("tan", "tanh"):  # at infinity, the standard's zero has the sign of the angle
        size, angle, zero = (z.real, z.imag, want.imag) if name == "tanh" else (z.imag, z.real, want.real)
        zero[np.isinf(size)] = np.copysign(0, angle)[np.isinf(size)]
    return want


@pytest.mark.parametrize(
    ("name", "dtype"), [c for c in oracle.CASES if c[1] in COMPLEXES and c[0] != "power"]
)
@np.errstate(all="ignore")
def test_complex_special_cases_and_cuts_are_c99s(name, dtype):
    z = edges(dtype)
    info = np.finfo(dtype)
    if name in ("exp2", "expm1"):  # the reference or the result loses the digits of these angles
        z = z[~np.isin(abs(z.imag), [info.max, info.smallest_subnormal])]
    got, want = oracle.compute(name, [z], "cpu"), c99_reference(name, z).astype(dtype)
    # C99 leaves some signs open where the input has a NaN, or an infinite angle.
    angle = z.real if name in ("sin", "cos", "tan") else 0 if name.startswith(("arc", "log")) else z.imag
    signed = ~np.isnan(z) & np.isfinite(angle)
    for part, wanted in ((got.real, want.real), (got.imag, want.imag)):
        assert_same_kind(part, wanted, [z], signed)
        np.testing.assert_allclose(abs(part), abs(wanted), 8 * info.eps, 2 * info.smallest_subnormal)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", REALS)
def test_exact_cases(device, dtype):
    info = np.finfo(dtype)
    k = np.arange(info.minexp - info.nmant, info.maxexp)
    twos = np.ldexp(1.0, k).astype(dtype)
    assert_same(ib.exp2(ib.asarray(k, dtype=dtype)), twos)
    assert_same(ib.log2(ib.asarray(twos)), k.astype(dtype))
    assert_same(ib.power(2.0, ib.asarray(k, dtype=dtype)), twos)
    k = np.arange(-37, 39) if dtype == "float32" else np.arange(-307, 309)
    assert_same(ib.log10(ib.asarray([float(f"1e{n}") for n in k], dtype=dtype)), k.astype(dtype))
    roots = np.arange(-255, 256, dtype=dtype) / 8
    assert_same(ib.cbrt(ib.asarray(roots * roots * roots)), roots)
    assert_same(ib.logaddexp2(ib.asarray(roots), ib.asarray(roots)), roots + 1)


@pytest.mark.parametrize("dtype", REALS)
@np.errstate(all="ignore")
def test_a_power_that_can_be_represented_is_exact(device, dtype):
    def power(x, y):
        return ib.power(ib.asarray(x, dtype=dtype), ib.asarray(y, dtype=dtype))

    limit = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(Fraction(m, 4), n) for m in range(-99, 100, 2) for n in range(60) if abs(m) ** n < limit]
    bases, exponents = np.array(cases, float).T
    assert_same(power(bases, exponents), np.array([base**n for base, n in cases], dtype))
    roots = np.arange(1, 64, dtype=dtype)
    for n in (1, 2, 3, 4):
        assert_same(power(roots * roots * roots * roots, np.full(63, n / 4)), np.prod([roots] * n, axis=0))
    x = with_plain_nans(every_kind_of_input("exp", dtype, 1000)[0])
    for n, want in enumerate([np.ones_like(x), x, with_plain_nans(x * x)]):
        assert_same(power(x, np.full(len(x), n)), want)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", COMPLEXES)
@np.errstate(all="ignore")
def test_complex_powers_as_in_numpy(device, dtype):
    parts = np.array([-2, -1, -0.0, 0.0, 1, 3])
    z, n = all_pairs(complex_of(*all_pairs(parts, parts), dtype), np.arange(4).astype(dtype))
    assert_same(oracle.compute("power", [z, n]), np.power(z, n))
    z = np.array([1j, 1 + 1j, 1 + 1j, 2j, 0, 0, 0, NAN, -4, 2], dtype)
    w = np.array([99, 98, -8, -3, 0.5 + 1j, -1, 1j, 0, 0.5, 100], dtype)
    got = oracle.compute("power", [z, w])
    want = np.array(
        [-1j, 2.0**49 * 1j, 1 / 16, 0.125j, 0, complex(NAN, NAN), complex(NAN, NAN), 1, 2j, 2.0**100]
    )
    np.testing.assert_array_equal(got, want.astype(dtype))


@pytest.mark.parametrize("dtype", COMPLEXES)
@np.errstate(all="ignore")
def test_complex_power_of_specials_is_exp_of_log(dtype):
    z, w = edge_operands("power", dtype)
    special = ~(np.isfinite(z) & np.isfinite(w)) & (z != 0) & (w != 0) & (w != 1)
    z, w = (ib.asarray(x[special], device="cpu") for x in (z, w))
    wide = [x.astype(ib.complex128) for x in (z, w)]
    assert_same(ib.power(z, w), ib.exp(wide[1] * ib.log(wide[0])).astype(dtype))


@ib.unchecked_integers()
def test_integer_power_wraps(device, sample):
    for dtype in sample(INTEGERS, 2):
        base, exponent = all_pairs(specials(dtype), specials(dtype)[specials(dtype) >= 0])
        assert_same(oracle.compute("power", [base, exponent]), np.power(base, exponent))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(("name", "dtype"), [("sin", "float32"), ("tan", "float64"), ("exp", "complex64")])
def test_rare_paths_in_place_and_at_any_position(device, name, dtype):
    host = np.linspace(-5, 5, 1031).astype(dtype)
    rare = [0, 17, 255, 256, 800, 1030]
    host[rare] = np.linspace(1e20, 2e20, len(rare)) * (1j if name == "exp" else 1)
    x = ib.asarray(host)
    apart = getattr(ib, name)(x)
    getattr(ib, name)(x, out=x)
    assert_same(x, apart)
    assert oracle.ulp_errors(name, [host], x.get()).max() <= oracle.bound(dtype)


@pytest.mark.slow_on_gpu(keep=6)
@pytest.mark.parametrize(("name", "dtype"), oracle.CASES)
def test_gpu_gives_the_bits_of_the_cpu(gpu, name, dtype):
    operands = every_kind_of_input(name, dtype, 2000)
    assert_same(oracle.compute(name, operands, gpu), oracle.compute(name, operands, "cpu"))


def test_the_checker_sees_small_errors():
    for dtype in REALS + COMPLEXES:
        x = np.array([0.5, 1, 2], dtype)
        want = np.array([1.6487212707001282, np.e, 7.38905609893065], dtype)
        for exact in (False, True):
            assert (oracle.ulp_errors("exp", [x], want, exact) <= 0.5).all()
            assert (oracle.ulp_errors("exp", [x], want + 2 * np.spacing(want.real), exact) >= 1.5).all()
            assert (oracle.ulp_errors("exp", [x], want * NAN, exact) == INF).all()


@pytest.mark.simulator
def test_only_kernels_that_use_the_libm_include_it(tmp_path):
    output = script(
        """
        compile_kernel = ib._core.compile_kernel
        def spy(source, options):
            print("libm" in source)
            return compile_kernel(source, options)
        x = ib.asarray([1.0, 2.0])
        ib._core.compile_kernel = spy
        ib.sqrt(x), ib.exp(x)
        """,
        ISOBIT_CACHE_DIR=tmp_path,
    )
    assert output.split() == ["False", "True"]


@pytest.mark.slow
def test_every_instruction_set_gives_the_same_bits():
    source = "from support.libm_inputs import digests; print(*digests(), sep='\\n')"
    here = digests()
    for isa in ib._core.cpu_info()[2]:
        assert python("-c", source, ISOBIT_ISA=isa, ISOBIT_DEVICE="cpu").splitlines() == here, isa
