"""argmax and its relatives against NumPy, on shapes around the sizes of tiles, teams and threads' shares."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, layouts, ordinary, specials

NAMES = ["argmin", "argmax"]


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("dtype", DTYPES)
def test_special_values_and_ties(device, dtype):
    values = specials(dtype)
    host = np.random.default_rng(0).choice(values, (30, 26))
    short = np.array(list(itertools.product(values[:22], repeat=2)))
    for name in NAMES:
        for data, axis in (host, None), (host, 0), (host, 1), (short, 1):
            assert_same(
                getattr(ib, name)(ib.asarray(data), axis), getattr(np, name)(data, axis), (name, axis)
            )


@pytest.mark.slow_on_gpu(keep=8)
@pytest.mark.parametrize(
    "shape",
    [(1,), (2049,), (3, 700), (127, 13), (128, 257), (255, 33), (23, 24, 5), (2, 2049), (2801, 3)],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64", "complex64"])
def test_the_first_of_many_ties_in_any_axis_and_layout(device, dtype, shape):
    host = np.random.default_rng(shape).integers(0, 60, shape).astype(dtype)
    for x, axis in itertools.product(layouts(host), [None, *range(len(shape))]):
        assert_same(x.argmax(axis), host.argmax(axis), (x.strides, axis))
    assert_same(x.argmin(-1, keepdims=True), host.argmin(-1, keepdims=True))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", [(150_001,), (3, 50_001), (5001, 31)], ids=str)
def test_lines_that_threads_share(device, shape):
    rng = np.random.default_rng(0)
    host = ordinary("float32", shape)
    host.flat[rng.integers(0, host.size, 9)] = 1000
    host.flat[-1] = -1000
    holes = np.where(rng.random(shape) < 1e-4, np.nan, host)
    for data, axis in itertools.product([host, holes], [None, np.argmax(shape)]):
        x = ib.asarray(data)
        for name in (*NAMES, "nanargmin", "nanargmax"):
            assert_same(getattr(ib, name)(x, axis), getattr(np, name)(data, axis), (name, axis))
    assert x.T.argmax().item() == holes.T.argmax()


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
def test_nan_is_ignored_even_beside_an_infinity(device, dtype):
    x = ib.asarray([[np.nan, -np.inf, -np.inf], [np.nan, 0.0, -0.0], [np.nan, np.nan, np.inf]], dtype)
    assert ib.nanargmax(x, 1).tolist() == ib.nanargmin(x, 1).tolist() == [1, 1, 2]
    for lines in x, ib.broadcast_to(x[:, :1], (3, 40)), ib.full((70_000, 1), np.nan, dtype):
        with pytest.raises(ValueError, match="nanargmin: All-NaN"):
            ib.nanargmin(lines, 0)


def test_narrow_columns_of_more_rows_than_a_key_can_count(device):
    host = np.zeros((140_000, 2))
    host[[70_001, 139_000], 0] = host[-1, 1] = 1
    assert ib.asarray(host).argmax(0).tolist() == [70_001, 139_999]


def test_the_least_integer_is_not_taken_for_nan(device):
    assert ib.nanargmax(ib.full(3, -128, "int8")).item() == ib.nanargmin(ib.full(3, 255, "uint8")).item() == 0


def test_any_byte_but_zero_is_true(device):
    x = ib.asarray([0, 1, 200, 2, 0], "uint8").view(bool)
    assert (x.argmax().item(), x[1:].argmin().item()) == (1, 3)


def test_scalars_and_bad_axes(device):
    assert ib.argmax(3.5).item() == ib.asarray(2).argmin(-1, keepdims=True).item() == 0
    with pytest.raises(np.exceptions.AxisError):
        ib.zeros((2, 3)).argmax(2)
    with pytest.raises(TypeError, match="one integer"):
        ib.zeros((2, 3)).argmax((0, 1))


@pytest.mark.parametrize("latest", [32, 33, 700])
@pytest.mark.parametrize("dtype", ["bool", "int32", "uint64", "float32", "float64"])
def test_long_lines_whose_extreme_comes_early(dtype, latest):
    """The CPU looks no further than the start of the lines, if each has an unbeatable element there."""
    kind, places = np.dtype(dtype).kind, np.random.default_rng(0).integers(latest, size=50)
    places[-1] = latest - 1
    for name, end in (("argmax", "max"), ("argmin", "min")):
        extreme = end == "max" if kind == "b" else np.nan if kind == "f" else getattr(np.iinfo(dtype), end)
        x = np.full((50, 700), not extreme if kind == "b" else 5, dtype)
        x[np.arange(50), places] = x[:, -1] = extreme
        on_cpu = ib.asarray(x, device="cpu")
        assert getattr(on_cpu, name)(1).tolist() == getattr(on_cpu.T, name)(0).tolist() == places.tolist()
        assert getattr(on_cpu[::-1], name)(1).tolist() == places[::-1].tolist()
        assert getattr(on_cpu[:, ::-1], name)(1).tolist() == [0] * 50
        assert getattr(on_cpu[:, :-1], name)() == getattr(x[:, :-1], name)()
