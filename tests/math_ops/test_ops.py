"""Every row of the op table, against NumPy."""

import itertools
import operator

import isobit as ib
import numpy as np
import pytest
from oracles.elementwise import KEEPS_NAN, ROUNDED, ROUNDED_IF_COMPLEX, UFUNCS, expected
from support import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    all_pairs,
    assert_same,
    operands,
    ordinary,
    random_bits,
    specials,
    with_plain_nans,
)


@ib.unchecked_integers()
def check(name, dtypes):
    inputs = operands(*dtypes)
    if name == "power" and np.result_type(*dtypes).kind == "i":
        inputs[1] = np.maximum(inputs[1], False)
    arrays = map(ib.asarray, inputs)
    try:
        want = expected(name, inputs)
    except TypeError:
        with pytest.raises(TypeError, match=name):
            UFUNCS[name](*arrays)
        return
    got = UFUNCS[name](*arrays).get()
    kind = np.result_type(*dtypes, want).kind
    if (name in ROUNDED_IF_COMPLEX and kind == "c") or (name in ROUNDED and kind in "fc"):
        assert got.dtype == want.dtype
        assert_same(got, with_plain_nans(got))
    elif name in KEEPS_NAN or (name == "conjugate" and want.dtype.kind == "f"):
        assert_same(with_plain_nans(got), with_plain_nans(want), (name, dtypes))
    else:
        assert_same(got, with_plain_nans(want), (name, dtypes))


@pytest.mark.slow_on_gpu(keep=4)
@pytest.mark.parametrize("name", UFUNCS)
def test_one_dtype(sample, name):
    for dtype in sample(DTYPES, 6):
        check(name, [dtype] * UFUNCS[name].nin)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", [name for name, ufunc in UFUNCS.items() if ufunc.nin > 1])
def test_mixed_dtypes(sample, name):
    for dtypes in sample(itertools.permutations(DTYPES, 2), 3):
        check(name, ["bool", *dtypes][-UFUNCS[name].nin :])


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs an extended long double")
@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("name", sorted(ROUNDED_IF_COMPLEX))
def test_complex_arithmetic_is_within_4_ulp_by_norm(device, name, dtype):
    info = np.finfo(dtype)
    inputs = [
        np.concatenate([ordinary(dtype, 2000, seed), random_bits(dtype, 6000, seed)])
        for seed in range(UFUNCS[name].nin)
    ]
    got = UFUNCS[name](*map(ib.asarray, inputs)).get()
    with np.errstate(all="ignore"):
        want = getattr(np, name)(*(x.astype(np.clongdouble) for x in inputs))
        fits = np.all(np.isfinite(inputs), axis=0) & (abs(want) < info.max)
        bound = 4 * np.maximum(info.eps * abs(want), info.smallest_subnormal)
        assert fits.sum() > 2000
        assert (abs(got - want) <= bound)[fits].all()


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("name", ["sqrt", "absolute"])
def test_complex_special_values_are_those_of_c99(device, name, dtype):
    z = specials(dtype)
    z = z[~np.isfinite(z) | (z == 0)]
    want = with_plain_nans(expected(name, [z]))
    got = UFUNCS[name](ib.asarray(z)).get()
    sign_is_open = (z.real == -np.inf) & np.isnan(z.imag)
    assert_same(got[~sign_is_open], want[~sign_is_open])
    assert_same(abs(got[sign_is_open]), abs(want[sign_is_open]))


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_division_by_zero_or_infinity_is_numpys(device, dtype):
    a, b = all_pairs(np.array([0, 1, -2 + 3j, 4j], dtype), np.array([0, np.inf, complex(1, -np.inf)], dtype))
    np.testing.assert_array_equal((ib.asarray(a) / ib.asarray(b)).get(), expected("divide", [a, b]))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS + COMPLEXES)
def test_copies_and_where_keep_a_nan_as_it_is(device, dtype):
    host = np.frombuffer(b"\xff" * 64 * 16, np.uint8).copy()
    host[:: np.finfo(dtype).bits // 8] = np.arange(1024 * 8 // np.finfo(dtype).bits) % 256
    host = host.view(dtype)
    x = ib.asarray(host)
    assert np.isnan(host).all()
    assert_same(x.copy(), host)
    assert_same(ib.where(ib.isnan(x), x, 0), host)
    assert_same(x + x, with_plain_nans(host))


def test_predicates_tell_infinity_from_nan(device):
    x = ib.asarray([[12, np.inf, np.nan], [-np.inf, 0, np.inf]])
    assert ib.isinf(x).tolist() == [[0, 1, 0], [1, 0, 1]]
    assert ib.isfinite(x).tolist() == [[1, 0, 0], [0, 1, 0]]
    assert ib.isnan(x).tolist() == [[0, 0, 1], [0, 0, 0]]
    assert ib.isposinf(x).tolist() == [[0, 1, 0], [0, 0, 1]]
    assert ib.isneginf(x).tolist() == [[0, 0, 0], [1, 0, 0]]


def test_any_byte_but_zero_is_true(device):
    x = ib.asarray(np.array([0, 1, 2, 255], np.uint8).view(bool))
    assert (x == ib.asarray(True)).tolist() == (x & True).tolist() == [False, True, True, True]
    assert int(x.sum()) == 3
    assert x.astype(ib.float32).tolist() == [0, 1, 1, 1]


ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", [*ARITHMETIC, "lt", "le", "eq", "ne", "gt", "ge"])
def test_operators_plain_and_reflected(device, name):
    apply = getattr(operator, f"__{name}__")
    a, b = np.array([5, -3, 2], np.int16), np.array([1, 2, 3], np.int16)
    assert_same(apply(ib.asarray(a), ib.asarray(b)), apply(a, b))
    for scalar in (2, np.int16(2), np.array(2, ">i2")):
        assert_same(apply(ib.asarray(a), scalar), apply(a, scalar))
        assert_same(apply(scalar, ib.asarray(b)), apply(scalar, b))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operators_write_through_views(device, name):
    apply = getattr(operator, f"__i{name}__")
    host = np.array([5, -3, 2, 7], np.float32 if name == "truediv" else np.int16)
    x = ib.asarray(host)
    view = x[1:]
    assert apply(view, 2) is view
    apply(host[1:], 2)
    assert_same(x, host)


def test_unary_operators(device):
    host = np.array([5, -3, 0], np.int16)
    for apply in (operator.neg, operator.pos, operator.invert, abs, lambda x: x**2):
        assert_same(apply(ib.asarray(host)), apply(host))


def test_operators_defer_to_types_that_they_do_not_know(device):
    class Other:
        def __radd__(self, _):
            return "mine"

    assert ib.ones(2) + Other() == "mine"
    with pytest.raises(TypeError, match="unsupported operand"):
        ib.ones(2) - "text"


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs an extended long double")
@pytest.mark.parametrize("dtype", FLOATS)
def test_hypot_is_within_1_ulp(device, dtype):
    a, b = operands(dtype, dtype)
    got = ib.hypot(ib.asarray(a), ib.asarray(b)).get()
    with np.errstate(all="ignore"):
        want = np.hypot(a.astype(np.longdouble), b)
        nearest = want.astype(dtype)
        finite = np.isfinite(nearest)
        assert (abs(got - want) <= np.spacing(nearest))[finite].all()
    assert_same(got[~finite], with_plain_nans(nearest[~finite]))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("name", ["floor_divide", "remainder", "fmod", "gcd", "lcm"])
@ib.unchecked_integers()
def test_every_pair_of_bytes(device, name, dtype):
    inputs = all_pairs(*[np.arange(256).astype(dtype)] * 2)
    assert_same(UFUNCS[name](*map(ib.asarray, inputs)), expected(name, inputs))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["uint16", "int32", "uint32", "float32", "float64"])
def test_quotients_beside_a_whole_number(device, dtype):
    rng, digits = np.random.default_rng(0), {"uint16": 8, "int32": 15, "uint32": 16}.get(dtype, 27)
    b, quotient = rng.integers(1, 2**digits, (2, 3000))
    if "float" in dtype:
        b, quotient = b / 7, quotient * 2.0 ** rng.integers(-10, 40, 3000)
    b = b.astype(dtype)
    a = (b * quotient + rng.integers(-1, 2, 3000)).astype(dtype)
    for name in ("floor_divide", "remainder"):
        assert_same(UFUNCS[name](ib.asarray(a), ib.asarray(b)), expected(name, [a, b]), name)


def test_a_negative_integer_power_is_an_error(device):
    for attempt in (lambda x: x**-1, lambda x: 2**x):
        with pytest.raises(ValueError, match="negative integer powers"):
            attempt(ib.asarray([1, -1]))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_powers_that_round_correctly(device, dtype):
    (host,) = operands(dtype)
    for exponent, name in ((2, "square"), (2.0, "square"), (0.5, "sqrt"), (-1, "reciprocal")):
        assert_same(ib.asarray(host) ** exponent, with_plain_nans(expected(name, [host])))
