"""Seeded searches over dtypes, shapes, strides, byte orders and special values, against NumPy."""

import isobit as ib
import numpy as np
import pytest
from support import assert_same, with_plain_nans

hypothesis = pytest.importorskip("hypothesis")
hnp = pytest.importorskip("hypothesis.extra.numpy")
st = hypothesis.strategies

DTYPES = ["bool", "int8", "uint16", "int32", "int64", "uint64", "float16", "float32", "float64"]
BINARY = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "floor_divide",
    "remainder",
    "less",
    "equal",
    "bitwise_xor",
]
SHAPES = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6)


def search(device, check):
    """Run check(draw, dtypes) on many examples. A GPU gets few dtypes, since each costs a compilation."""
    dtypes = st.sampled_from(DTYPES if device == "cpu" else ["int32", "float32"])
    examples = 300 if device == "cpu" else 60

    @hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def run(data):
        with np.errstate(all="ignore"):
            check(data.draw, dtypes)

    run()


def pair(draw, dtypes, shape):
    """The same elements on the host and on the device, in a drawn byte order and layout."""
    dtype = np.dtype(draw(dtypes)).newbyteorder(draw(st.sampled_from("<>")))
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, -1, 2])) for _ in shape]
    whole = draw(hnp.arrays(dtype, [shape[axis] * abs(steps[axis]) for axis in order]))
    key = (*(slice(None, None, step) for step in steps), ...)
    return [x.transpose(np.argsort(order).tolist())[key] for x in (whole, ib.asarray(whole))]


@pytest.mark.slow_on_gpu
@ib.unchecked_integers()
def test_ufuncs_broadcast_and_promote(device):
    def check(draw, dtypes):
        name, shapes = (
            draw(st.sampled_from(BINARY)),
            draw(hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0)),
        )
        (a, x), (b, y) = (pair(draw, dtypes, shape) for shape in shapes.input_shapes)
        try:
            want = getattr(np, name)(a, b)
        except TypeError:
            with pytest.raises(TypeError):
                getattr(ib, name)(x, y)
        else:
            assert_same(getattr(ib, name)(x, y), with_plain_nans(want))

    search(device, check)


def a_key(draw, shape):
    """Slices, integers, masks and integer arrays, mixed."""
    key, common = [], draw(hnp.array_shapes(max_dims=2, max_side=3))
    for length in shape[: draw(st.integers(0, len(shape)))]:
        kinds = [st.slices(length), st.none(), hnp.arrays(bool, length)]
        if length:
            places = st.integers(-length, length - 1)
            kinds += [
                places,
                hnp.arrays("int16", hnp.broadcastable_shapes(common, min_dims=1), elements=places),
            ]
        item = draw(st.one_of(kinds))
        key += [None, slice(None)] if item is None else [item]
    return (*key, ...)


def test_indexing(device):
    def check(draw, dtypes):
        a, x = pair(draw, dtypes, draw(SHAPES))
        key = a_key(draw, a.shape)
        try:
            want = a[key]
        except IndexError:
            with pytest.raises(IndexError):
                x[key]
            return
        assert_same(x[key], want)
        # Of repeated indices, the last in C order wins. NumPy promises that for one axis alone.
        b, y = pair(draw, st.just(a.dtype.name), want.shape)
        flat = a.flatten()
        flat[np.arange(a.size).reshape(a.shape)[key].ravel()] = b.ravel()
        x[key] = y
        assert_same(x, flat.reshape(a.shape))

    search(device, check)


@ib.unchecked_integers()
def test_overlapping_views(device):
    def check(draw, dtypes):
        a, x = pair(draw, dtypes, (12, 12))
        starts = [draw(st.tuples(st.integers(0, 6), st.integers(0, 6))) for _ in range(2)]
        turn = draw(st.sampled_from([lambda v: v, lambda v: v.T, lambda v: v[::-1], lambda v: v[0]]))
        for xp, array in ((np, a), (ib, x)):
            target, source = (array[row : row + 6, col : col + 6] for row, col in starts)
            xp.add(target, turn(source), out=target)
        assert_same(with_plain_nans(x.get()), with_plain_nans(a))

    search(device, check)


@pytest.mark.slow_on_gpu
@ib.unchecked_integers()
def test_reductions_and_scans_have_numpys_shapes_and_the_cpus_bits(device):
    def check(draw, dtypes):
        a, x = pair(draw, dtypes, draw(hnp.array_shapes(max_dims=4, max_side=6)))
        name = draw(st.sampled_from(["sum", "prod", "max", "argmin", "any", "cumsum", "var"]))
        axis = draw(st.none() | st.integers(-a.ndim, a.ndim - 1))
        got, want = getattr(x, name)(axis), np.asarray(getattr(a, name)(axis))
        assert_same(got, getattr(ib.asarray(a, device="cpu"), name)(axis))
        assert (got.dtype.name, got.shape) == (want.dtype.name, want.shape)
        if want.dtype.kind != "f":
            assert_same(got, want)

    search(device, check)
