"""The functions that call a caller's function: `vectorize`, `piecewise` and the `apply` family."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    "source",
    lines("""
    np.apply_along_axis(lambda x, k: x[:, None] * x[:k], 1, t, 2)
    np.apply_along_axis(lambda x: (x.min(), x.max()), 0, t)
    np.apply_along_axis(len, -1, v)
    np.apply_along_axis(len, 0, e)
    np.apply_over_axes(np.max, t, [0, -1])
    np.apply_over_axes(np.flip, t, 1).copy()
    np.piecewise(m, [m < 0, m < -0.5], [lambda x, k: x * k, 7, lambda x, k: -x], 3)
    np.piecewise(v, v > 0, [1])
    np.piecewise(m, [m[:, 0] > 0], [1, 2])
    np.piecewise(u, np.stack([u > 3, u > 9]), np.arange(3.0))
    np.piecewise(s, [True, False], [np.negative, 2])
    np.vectorize(lambda a, b: a * b + 1)(m, m[0])
    np.vectorize(lambda a, b: (max(a, b), a > 0 and b > 0))(m, b=0.25)
    np.vectorize(lambda a: 1.5)(m)
    np.vectorize(lambda a: host.abs(a) if isinstance(a, float) and host.isscalar(a) else 7.0)(m)
    np.vectorize(lambda a: isinstance(a, int) + 2 * isinstance(a > 0, bool) + 4 * isinstance(a, float))(u)
    np.vectorize(lambda a: -a if a < 0 else a)(s)
    np.vectorize(lambda a: a if a > 0 else 2, otypes="f")(m)
    np.vectorize(lambda a: a if a > 0 else 2, otypes="f")(e)
    np.vectorize(lambda p, a: p[0] * a + p[1], excluded=[0])([2, 3], v)
    """),
)
def test_numpys_results(device, source):
    assert_matches_numpy(source)


def test_a_later_result_is_not_truncated_to_the_dtype_of_the_first(cpu):
    x = ib.asarray([[-1.0], [0.5]])
    assert_same(ib.apply_along_axis(lambda line: max(0, line[0]), 1, x), [0, 0.5])
    assert_same(ib.vectorize(lambda a: max(0, a))(x), [[0], [0.5]])


@pytest.mark.parametrize("function", [lambda a: (a > 0) + (a > 1), lambda a: True + (a > 0) + (a > 1)])
def test_bools_add_as_pythons_do(cpu, function):
    assert_same(ib.vectorize(function)(ib.arange(3)), [function(a) for a in range(3)])


def test_a_function_may_return_one_buffer_each_time(cpu):
    buffer = ib.zeros(2)
    assert_same(ib.apply_along_axis(lambda line: ib.negative(line, out=buffer), 1, ib.eye(2)), -np.eye(2))


def steps_to_one(n):
    count = 0
    while n != 1:
        n, count = 3 * n + 1 if n % 2 else n // 2, count + 1
    return count


def gcd(a, b):
    if a < 0:
        raise ArithmeticError("negative")
    while b:
        a, b = b, a % b
    return a


def with_an_alias(a):
    b = a
    b += 1
    c = b
    c *= 2
    return a + 10 * b + 100 * c


def test_each_element_takes_its_own_branches(cpu):
    n = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 20])
    assert_same(ib.vectorize(steps_to_one)(ib.asarray(n)), np.vectorize(steps_to_one)(n))
    assert_same(ib.vectorize(gcd)(ib.asarray(n)[:, None], ib.arange(7)), np.gcd(n[:, None], np.arange(7)))
    assert_same(ib.vectorize(with_an_alias)(ib.asarray(n)), np.vectorize(with_an_alias)(n))
    with pytest.raises(ArithmeticError, match="negative"):
        ib.vectorize(gcd)(ib.asarray([1, -1]), 2)
    inner = ib.vectorize(lambda a: a if a > 1 else 0)
    assert_same(ib.vectorize(lambda a: inner(a) + 1)(ib.arange(3)), [1, 1, 3])


@pytest.mark.parametrize(
    "function",
    [lambda a, n: a + next(n), lambda a, n: a * next(n), lambda a, n: next(n) if a == 1 else 0],
    ids=["everywhere", "hidden by a zero", "in one branch"],
)
def test_a_function_with_a_state_is_refused(cpu, function):
    with pytest.raises(TypeError, match="two results"):
        ib.vectorize(function, excluded=[1])(ib.arange(3), itertools.count())


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    refusals("""
    np.piecewise(u, [u > 3], [lambda x: x / 7])  # ValueError: uint8 cannot hold
    np.piecewise(u, [u > 3], [-1])  # OverflowError: uint8
    np.piecewise(v, [v > 0], [1, 2, 3])  # ValueError: 3 pieces for 1
    np.piecewise(v, [host.ones(7, bool)], [1])  # TypeError: host array
    np.apply_along_axis(lambda x: x[x > 0], 0, m)  # ValueError: differ in shape
    np.apply_along_axis(lambda x: host.ones(2), 0, m)  # TypeError: host array
    np.apply_along_axis(len, 1, e)  # ValueError: no lines
    np.apply_over_axes(lambda x, k: x.sum(), t, 0)  # ValueError: turned shape
    np.piecewise(m[:2, :2], m[:2, :2] > 0, [1, 2])  # ValueError: each row
    np.vectorize(lambda a: len(str(a)))(u)  # TypeError: into text
    np.vectorize(lambda a: len(f"{a}"))(u)  # TypeError: into text
    np.vectorize(host.sum)(v)  # TypeError: reduction
    np.vectorize(lambda a: None)(v)  # TypeError: must return numbers
    np.vectorize(abs)(host.ones(2))  # TypeError: host array
    np.vectorize(lambda a: (a, a) if a > 0 else a)(v)  # ValueError: always return
    np.vectorize(lambda a: all(a == a for _ in iter(int, 1)))(s)  # ValueError: at most 255 operations
    np.fuse(np.vectorize(lambda a: a or 1))(v)  # TypeError: cannot branch
    """),
)
def test_refusals(cpu, source, error, cause):
    assert_raises(source, error, cause)
