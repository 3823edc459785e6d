"""`where=`, `dtype=`, `casting=`, `reduce`, `accumulate`, `outer` and `at`."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import assert_same, ordinary
from support.against_numpy import assert_matches_numpy, same_with_plain_nans

EXACT = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "minimum",
    "fmax",
    "floor_divide",
    "remainder",
    "gcd",
    "lcm",
]
EXACT += [
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "left_shift",
    "logical_and",
    "logical_xor",
    "equal",
    "copysign",
]


@pytest.mark.slow_on_gpu
def test_where_leaves_the_rest_of_out_alone(device):
    a, b, old = ordinary("float32", (3, 40)), ordinary("int8", 40), ordinary("float64", (3, 40), 2)
    assert_matches_numpy(lambda xp, a, b, old: xp.divide(a, b, out=old, where=b != 0), a, b, old)
    assert_matches_numpy(lambda xp, a: xp.sqrt(a, out=a, where=a > 0), a)
    assert_matches_numpy(lambda xp, a: xp.add(1, 2, out=a, where=False), a)


def test_where_without_out_gives_what_empty_holds(device, monkeypatch):
    x = ib.asarray([4.0, -1])
    assert ib.sqrt(x, where=x > 0).tolist() == [2, 0]
    monkeypatch.setenv("ISOBIT_POISON", "1")
    assert_same(ib.sqrt(x, where=x > 0), [2, np.nan])


@pytest.mark.slow_on_gpu
def test_what_where_leaves_out_cannot_fault(device):
    x, real = ib.asarray([2, 0, -1]), ib.asarray([1.5, np.nan, 1e30])
    assert ib.floor_divide(6, x, where=x != 0).tolist() == [3, 0, -6]
    assert ib.power(3, x, where=x > 0).tolist() == [9, 0, 0]
    assert ib.add(real, 1, out=x, where=real < 2, casting="unsafe").tolist() == [2, 0, -1]
    with pytest.raises(TypeError, match="'where' must be bool"):
        ib.add(x, x, where=x)
    with pytest.raises(TypeError, match="'where' is a host array"):
        ib.add(x, x, where=np.ones(3, bool))


def has_loop(name, given, dtype, casting):
    """Whether the op can give `dtype` from an operand of the dtype `given`."""
    if name == "less":
        return dtype in (None, "bool")
    return dtype is None or (np.can_cast(given, dtype, casting) and (name == "add" or "float" in dtype))


@pytest.mark.slow_on_gpu
def test_dtype_and_casting(sample):
    kinds = ["uint8", "int16", "float32", "float64"]
    cases = itertools.product(
        ["add", "divide", "less", "sqrt"], kinds, [None, "bool", *kinds], ["same_kind", "safe", "unsafe"]
    )
    for name, given, dtype, casting in sample(cases, 25):
        host = abs(ordinary(given, 20)) + 100

        def call(xp, x, name=name, dtype=dtype, casting=casting):
            return getattr(xp, name)(
                *[x, x[::-1].astype("uint8")][: getattr(xp, name).nin], dtype=dtype, casting=casting
            )

        assert_matches_numpy(call, host, raises=None if has_loop(name, given, dtype, casting) else TypeError)
    assert_matches_numpy(lambda xp, x: xp.multiply(x, 300, dtype="int32"), ordinary("uint8", 5))
    assert_matches_numpy(lambda xp, x: xp.multiply(x, 1.5, out=x, casting="unsafe"), ordinary("int16", 5))


def exact_data(dtype, shape):
    """Powers of two, whose sums and products do not round."""
    host = np.random.default_rng(3).choice([1, 2, 4, -1, -2] if dtype != "bool" else [0, 1], shape)
    return host.astype(dtype)


# These ops have no loop that takes and gives the dtype.
NO_LOOP = {
    "bool": ["subtract", "gcd", "lcm"],
    "int8": ["equal"],
    "uint32": ["equal"],
    "float32": ["gcd", "lcm", "bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "equal"],
}
ORDER_MATTERS = ["subtract", "divide", "floor_divide", "remainder", "lcm", "left_shift", "equal", "copysign"]
NO_IDENTITY = [*ORDER_MATTERS, "minimum", "fmax"]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", EXACT)
@ib.unchecked_integers()
@np.errstate(all="ignore")
def test_reduce_and_accumulate(sample, name):
    def check(method, host, *arguments, refused=False, **options):
        assert_matches_numpy(
            lambda xp, x: getattr(getattr(xp, name), method)(x, *arguments, **options),
            host,
            raises=TypeError if name in NO_LOOP[host.dtype.name] else ValueError if refused else None,
            compare=same_with_plain_nans,
        )

    for dtype in sample(NO_LOOP, 2):
        host = exact_data(dtype, (5, 3, 7))
        for axis in (0, -1, ()):
            check("reduce", host, axis, keepdims=axis == -1)
        for axes in (None, (0, 2)):
            check("reduce", host, axes, refused=name in ORDER_MATTERS)
        for axis in (0, 1, 2):
            check("accumulate", host, axis)
        check("reduce", host[:0], refused=name in NO_IDENTITY)
        check("accumulate", host[:0])
        check("reduce", host, 1, initial=1)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["sum", "prod", "min", "max"])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_initial_and_where(device, name, dtype):
    host = exact_data(dtype, (6, 9))
    for axis in (None, 1):
        assert_matches_numpy(lambda xp, x, axis=axis: getattr(x, name)(axis, initial=3), host)
        assert_matches_numpy(
            lambda xp, x, axis=axis: getattr(x[:, :0], name)(axis, initial=3, keepdims=True), host
        )
        assert_matches_numpy(lambda xp, x, axis=axis: getattr(x, name)(axis, initial=3, where=x[0] > 1), host)
        assert_matches_numpy(
            lambda xp, x, axis=axis: getattr(x, name)(axis, where=x > 1),
            host,
            raises=ValueError if name in ("min", "max") else None,
        )
    assert_matches_numpy(lambda xp, x: x.all(0, where=x > 0) & ~x.any(0, where=x == 0), host)


def test_initial_is_part_of_the_exact_sum(device):
    assert float(ib.asarray([1e30, 1.0]).sum(initial=-1e30)) == 1


@pytest.mark.slow_on_gpu
def test_reductions_of_rounded_ops(device):
    host = ordinary("float64", 700)
    for name in ("hypot", "logaddexp"):
        for method in ("reduce", "accumulate"):
            want = getattr(getattr(np, name), method)(host.astype(np.longdouble))
            got = getattr(getattr(ib, name), method)(ib.asarray(host)).get()
            np.testing.assert_allclose(got, want, len(host) * np.finfo(float).eps)
    assert float(ib.hypot.reduce(ib.asarray([-3.0]))) == 3


def test_a_fault_in_a_reduction_is_reported(device):
    assert int(ib.floor_divide.reduce(ib.asarray([0, 2]))) == 0
    with pytest.raises(ZeroDivisionError):
        ib.floor_divide.accumulate(ib.asarray([2, 0]))


def test_outer(device):
    assert_matches_numpy(
        lambda xp, a, b: xp.subtract.outer(a, b), ordinary("int8", (2, 3)), ordinary("float32", 4)
    )
    with pytest.raises(ValueError, match="two operands"):
        ib.negative.outer(ib.ones(2), ib.ones(2))


def at(name, key):
    def call(xp, a, i, *b):
        getattr(xp, name).at(a, key(i), *b)
        return a

    return call


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("name", "own", "other"),
    [
        ("add", "float32", "float32"),
        ("add", "float32", "float64"),
        ("add", "float16", "float16"),
        ("add", "uint8", "int64"),
        ("subtract", "complex128", "float32"),
        ("maximum", "int32", "int32"),
        ("bitwise_or", "uint16", "uint8"),
        ("less", "float32", "float32"),
    ],
)
@ib.unchecked_integers()
def test_at_applies_every_update_in_index_order(device, name, own, other):
    rng = np.random.default_rng(1)
    index = rng.integers(-300, 300, 5000)
    assert_matches_numpy(at(name, lambda i: i), ordinary(own, 300), index, ordinary(other, 5000, 1))
    assert_matches_numpy(
        at(name, lambda i: i), ordinary(own, (4, 150)), index[:50] % 4, ordinary(other, (50, 150), 1)
    )
    assert_matches_numpy(
        at(name, lambda i: (..., i, i[:, :1])),
        ordinary(own, (3, 4, 4)),
        index[:60].reshape(6, 10) % 4,
        ordinary(other, 10, 1),
    )


@pytest.mark.slow_on_gpu
def test_at_with_scalars_masks_slices_and_one_operand(device):
    host, index = ordinary("int32", 9), np.array([0, 2, 2, 2, 8])
    assert_matches_numpy(lambda xp, a, i: at("add", lambda i: i)(xp, a, i, 1), host, index)
    assert_matches_numpy(lambda xp, a: at("multiply", lambda a: a > 0)(xp, a, a, 2), host)
    assert_matches_numpy(lambda xp, a: at("add", lambda _: slice(1, None))(xp, a, None, a[:-1]), host)
    assert_matches_numpy(at("negative", lambda i: i), host, index)


def test_at_refuses_before_it_writes(device):
    x = ib.ones(3, "int32")
    with pytest.raises(IndexError, match="index 3 is out of bounds"):
        ib.add.at(x, [0, 3], 1)
    with pytest.raises(TypeError, match="losing values"):
        ib.add.at(x, [0], 0.5)
    with pytest.raises(ValueError, match="second operand"):
        ib.add.at(x, [0])
    assert x.tolist() == [1, 1, 1]


@pytest.mark.slow_on_gpu
def test_numpys_ufunc_methods_stay_on_the_device(device):
    x = ib.asarray([1, 2, 3])
    np.add.at(x, [0, 0], 1)
    assert np.multiply.accumulate(x).tolist() == [3, 6, 18]
    assert np.add.reduce(x).device == device
