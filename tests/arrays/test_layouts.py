"""A result never depends on where its operands lie in memory."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import assert_same, layouts, ordinary

SHAPES = [(), (1,), (5,), (2049,), (3, 700), (700, 3), (67, 130), (5, 1, 9, 33), (2, 3, 2, 3, 2, 3)]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_every_mix_of_layouts(device, dtype, shape):
    a, b = ordinary(dtype, shape), ordinary(dtype, shape, 1)
    for x, y in itertools.product(layouts(a), layouts(b)):
        assert_same(x + y, a + b)
    for x, out in itertools.product(layouts(a), layouts(b)):
        assert_same(ib.add(x, x, out=out), a + a)


def test_work_that_threads_and_blocks_share(device):
    a = ordinary("float32", (613, 1021))
    for x in layouts(a):
        assert_same(x + x[0], a + a[0])
        assert_same(x.copy(), a)


def test_a_store_touches_only_its_view(device):
    for dtype, start, length in itertools.product(["uint8", "float32"], range(5), [0, 1, 15, 16, 17, 300]):
        x, want = ib.zeros((3, 320), dtype), np.zeros((3, 320), dtype)
        x[1:, start : start + length] = want[1:, start : start + length] = 7
        assert_same(x, want)


@pytest.mark.parametrize(
    "statement",
    [
        "a[1:] -= a[:-1]",
        "a[:-1] -= a[1:]",
        "a -= a.T",
        "a -= a[::-1]",
        "a -= a[0]",
        "a[:, 1:] = a[:, :-1]",
        "a += a",
    ],
)
def test_overlapping_operands_are_read_first(device, statement):
    host = ordinary("int32", (300, 300))
    x = ib.asarray(host)
    exec(statement, {"a": host})
    exec(statement, {"a": x})
    assert_same(x, host)


def test_a_result_is_laid_out_like_its_operands(device):
    x = ib.ones((3, 4))
    assert (x.T + 1).strides == x.T.strides
    assert x.T.copy().strides == (24, 8)


def test_sixty_four_axes(device):
    host = ordinary("int32", (2,) * 6 + (1,) * 58)
    assert_same(ib.asarray(host).T + 1, host.T + 1)
