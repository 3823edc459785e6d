import itertools
import math

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same


@pytest.mark.parametrize("dtype", DTYPES)
def test_filled_arrays(device, dtype):
    model = ib.ones((2, 3), dtype)
    assert model.device == device
    for name, fill in (("zeros", ()), ("ones", ()), ("full", (3,))):
        want = getattr(np, name)((2, 3), *fill, dtype)
        assert_same(getattr(ib, name)((2, 3), *fill, dtype), want)
        assert_same(getattr(ib, f"{name}_like")(model, *fill), want)


@pytest.mark.parametrize("value", [True, 1, 2**63, 1.5, 1j, np.float32(2)], ids=str)
def test_the_fill_value_gives_the_dtype(device, value):
    assert_same(ib.full(2, value), np.full(2, value))


def test_like_takes_overrides_and_keeps_the_device(device):
    model = ib.ones(2, "int8", device="cpu")
    assert ib.zeros_like(model).device == "cpu"
    assert_same(ib.ones_like(model, ">f4", shape=(1, 3), device=device), np.ones((1, 3), "float32"))


def half_filled(dtype):
    ib.full(50_000, 1, dtype)  # leaves used memory for the next allocation
    x = ib.empty(50_000, dtype)
    x[:25_000] = 1
    return x


@pytest.mark.parametrize("dtype", DTYPES)
def test_empty_shows_no_old_memory_and_poison_exposes_it(device, dtype, monkeypatch):
    monkeypatch.delenv("ISOBIT_POISON", raising=False)
    assert_same(half_filled(dtype), np.repeat([1, 0], 25_000).astype(dtype))
    monkeypatch.setenv("ISOBIT_POISON", "1")
    kind = np.dtype(dtype).kind
    poison = (
        np.iinfo(dtype).max if kind in "iu" else {"b": True, "f": np.nan, "c": complex(np.nan, np.nan)}[kind]
    )
    assert_same(half_filled(dtype), np.repeat(np.array([1, poison], dtype), 25_000))
    assert_same(ib.empty_like(ib.ones(1, dtype)), np.array([poison], dtype))


RANGES = [
    (5,),
    (0,),
    (2, 100, 7),
    (9, 1, -2),
    (3, 1),
    (0.5, 9),
    (0, 1, 0.1),
    (1, 120, 0.037),
    (np.int8(4),),
    (0, np.float32(0.3), 0.1),
    (np.float32(0.7), np.float32(1.1), 0.1),
]


def test_arange_is_numpys_where_the_dtype_holds_the_step(sample):
    for dtype, bounds in itertools.product(sample([None, *DTYPES[1:]], 5), RANGES):
        if dtype in (None, "float64", "complex128") or all(bound % 1 == 0 for bound in bounds):
            assert_same(ib.arange(*bounds, dtype=dtype), np.arange(*bounds, dtype=dtype), (bounds, dtype))


@pytest.mark.parametrize(
    ("start", "stop", "step", "dtype"),
    [
        (1000, 1010, 0.001, "float32"),
        (2460000.5, 2460000.6, 1e-5, "float64"),
        (10**8, 10**8 + 99, 1, "float32"),
        (-3, 3, 0.5, "int64"),
    ],
)
def test_arange_does_not_drift(device, start, stop, step, dtype):
    got = ib.arange(start, stop, step, dtype)
    assert_same(
        got, np.array([start + k * step for k in range(math.ceil((stop - start) / step))]).astype(dtype)
    )


def test_a_float32_arange_with_a_harmless_step_is_numpys(device):
    assert_same(ib.arange(0, 1, 0.1, "float32"), np.arange(0, 1, 0.1, "float32"))


@pytest.mark.slow_on_gpu
def test_integer_samples_are_exact(device):
    for start, stop, num in [(0, 2, 99), (2**60, 2**60 + 10, 4), (2**63 - 1, -(2**63), 8), (-3.0, 4.0, 12)]:
        want = [int(start) + k * (int(stop) - int(start)) // (num - 1) for k in range(num)]
        assert ib.linspace(start, stop, num, dtype=int).tolist() == want
    with pytest.raises(OverflowError, match="uint8"):
        ib.linspace(0, 256, 5, dtype="uint8")
    assert ib.geomspace(1, 256, 9, dtype=int).tolist() == [2**k for k in range(9)]
    assert ib.logspace(0, 1, 3, dtype=int).tolist() == [1, 3, 10]


def test_arange_of_large_integers_is_exact(device):
    assert ib.arange(2**62, 2**62 + 3).tolist() == [2**62, 2**62 + 1, 2**62 + 2]
    assert ib.arange(2**64 - 2, 2**64).tolist() == [2**64 - 2, 2**64 - 1]


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda: ib.zeros(-1), ValueError, "negative"),
        (lambda: ib.zeros((2**61 + 1, 8), "int8"), ValueError, "too big"),
        (lambda: ib.zeros((1,) * 65), ValueError, "64"),
        (lambda: ib.zeros(2**59), MemoryError, str(2**62)),
        (lambda: ib.zeros(2.5), TypeError, "integer"),
        (lambda: ib.full(2, ib.ones(3)), ValueError, "broadcast"),
        (lambda: ib.arange(0, 1, 0), ZeroDivisionError, "step"),
        (lambda: ib.arange(np.inf), ValueError, "inf"),
    ],
)
def test_bad_input_names_its_cause(device, attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt()
