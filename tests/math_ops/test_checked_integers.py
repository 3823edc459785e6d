"""Integer results are those of Python's integers, or errors. Only `unchecked_integers` lets them wrap."""

import asyncio
import itertools
import math
import operator
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from oracles.elementwise import INTEGER_OPS, fitted
from support import FLOATS, INTEGERS, assert_same, specials

OVERFLOW, DIVISION = ib.IntegerOverflowError, ib.IntegerDivisionError


def outcome(work):
    try:
        return work().tolist()
    except (OVERFLOW, DIVISION, ValueError) as error:
        return type(error)


def edges(dtype):
    """Special values, and those whose products and powers just fit or just fail."""
    info = np.iinfo(dtype)
    root = math.isqrt(info.max)
    near = [
        root,
        root + 1,
        -root,
        -root - 1,
        info.bits - 2,
        2 ** (info.bits // 2),
        -(2 ** (info.bits // 2 - 1)),
    ]
    return sorted({*specials(dtype).tolist(), *(n for n in near if n >= info.min)})


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", INTEGER_OPS)
def test_an_op_gives_the_true_result_or_raises(sample, name):
    ufunc = getattr(ib, name)
    for dtype in sample(INTEGERS, 2):
        cases = list(itertools.product(edges(dtype), repeat=ufunc.nin))
        wanted = [fitted(lambda case=case: [INTEGER_OPS[name](*case)], dtype) for case in cases]
        operands = [ib.asarray(column, dtype) for column in zip(*cases, strict=True)]
        for k, want in enumerate(wanted):
            assert outcome(lambda k=k, operands=operands: ufunc(*(x[k : k + 1] for x in operands))) == want, (
                dtype,
                cases[k],
            )
        good = ib.asarray([isinstance(want, list) for want in wanted])
        everywhere = [want[0] if isinstance(want, list) else 0 for want in wanted]
        assert ufunc(*operands, where=good).tolist() == everywhere


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "floor_divide", "power"])
def test_a_scalar_operand_spares_no_check_that_is_needed(name):
    for dtype in ("int8", "uint8", "int64", "uint64"):
        for a, b in itertools.product(edges(dtype), repeat=2):
            want, ufunc = fitted(lambda a=a, b=b: INTEGER_OPS[name](a, b), dtype), getattr(ib, name)
            x, y = (ib.asarray(n, dtype, device="cpu") for n in (a, b))
            assert outcome(lambda: ufunc(x, b)) == outcome(lambda: ufunc(a, y)) == want, (dtype, a, b)  # noqa: B023


def test_a_fused_chain_fails_just_where_its_steps_do():
    """A fused step goes unchecked where the ranges of the earlier ones prove it safe."""
    rng = random.Random(0)
    binary = [*list(INTEGER_OPS)[:7], "minimum", "maximum", "bitwise_and", "right_shift"]
    failures = 0
    for _ in range(2500):
        dtypes = rng.choices(INTEGERS[:4], k=2)
        steps = [
            (
                rng.choice([*binary, "negative", "absolute", "square", "astype", "where"]),
                rng.choice(INTEGERS[:7]),
                rng.choice([None, None, 1, 2, 3, 127, -1]),
            )
            for _ in range(rng.randint(2, 4))
        ]

        def chain(x, y, steps=steps):
            x = x.astype(steps[0][1])
            for name, dtype, scalar in steps:
                other = y if scalar is None else np.int8(scalar)
                if name in ("astype", "where"):
                    x = x.astype(dtype) if name == "astype" else ib.where(y > 1, x, other)
                else:
                    x = getattr(ib, name)(*(x, other)[: getattr(ib, name).nin])
            return x

        x, y = (ib.asarray(rng.choice(edges(dtype)), dtype, device="cpu") for dtype in dtypes)
        want, got = outcome(lambda: chain(x, y)), outcome(lambda: ib.fuse(chain)(x, y))  # noqa: B023
        assert got == want, (x, y, steps)
        failures += want is OVERFLOW
    assert 300 < failures < 2000


@pytest.mark.parametrize("place", [0, 63, 64, 4097, 299_999])
def test_one_bad_element_is_found_anywhere(device, place):
    raw = ib.full(300_000, 1000, "uint16")
    raw[place] = 999
    for view in (raw, raw[::-1], raw.reshape(600, 500).T):
        with pytest.raises(OVERFLOW):
            view - 1000


def _by_assignment(x, dtype, key):
    out = ib.zeros(x.shape, dtype)
    out[key] = x
    return out


CASTS = {
    "astype": lambda x, dtype: x.astype(dtype),
    "from the host": lambda x, dtype: ib.asarray(x.get(), dtype),
    "big-endian": lambda x, dtype: ib.asarray(x.get().astype(x.dtype.newbyteorder()), dtype),
    "list of NumPy scalars": lambda x, dtype: ib.asarray(list(x.get()), dtype),
    "full": lambda x, dtype: ib.full(1, x.get()[0], dtype),
    "assignment": lambda x, dtype: _by_assignment(x, dtype, ...),
    "assignment by index": lambda x, dtype: _by_assignment(x, dtype, [0]),
    "out": lambda x, dtype: ib.positive(x, out=ib.zeros(1, dtype), casting="unsafe"),
    "concatenate": lambda x, dtype: ib.concatenate([x], dtype=dtype, casting="unsafe"),
    "max": lambda x, dtype: ib.maximum.reduce(x, dtype=dtype, keepdims=True),
    "cumsum": lambda x, dtype: x.cumsum(dtype=dtype),
}


def _around_limits(source, target):
    info, kind = np.iinfo(target), np.dtype(source).type
    if source in INTEGERS:
        near = [info.min - 1, info.min, info.max, info.max + 1, -1, *edges(source)[:: len(edges(source)) - 1]]
        return np.array([n for n in near if np.iinfo(source).min <= n <= np.iinfo(source).max], source)
    with np.errstate(over="ignore"):
        ends = np.array([info.min - 1.0, info.min, info.max + 1.0]).astype(source)
        beside = [np.nextafter(ends, kind(end)) for end in (-np.inf, np.inf)]
    return np.concatenate([ends, *beside, np.array([np.nan, np.inf, -np.inf], source)])


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("way", CASTS)
def test_a_cast_keeps_the_value_or_raises(sample, way):
    for source, target in sample(
        itertools.product(INTEGERS + FLOATS, INTEGERS), 12 if way == "astype" else 1
    ):
        values = _around_limits(source, target)
        x = ib.asarray(values)
        for k, value in enumerate(values):
            want = fitted(lambda value=value: [int(value)], target) if np.isfinite(value) else OVERFLOW
            assert outcome(lambda: CASTS[way](x[k : k + 1], target)) == want, (source, target, value)  # noqa: B023


@pytest.mark.slow_on_gpu
def test_errors_name_the_op_the_dtype_and_the_remedy(device):
    raw = ib.asarray([998, 0], "uint16")
    works = {
        "subtract: a result does not fit uint16.*dtype=ib.float32.*astype": lambda: raw - 1000,
        "floor_divide of uint16.*dtype=ib.float32.*astype": lambda: 7 // raw,
        "astype: .* from uint16 to int8": lambda: raw.astype("int8"),
        "<lambda>: a result of multiply does not fit uint16": lambda: ib.fuse(lambda x: (x + 1) * 99 - 1)(
            raw
        ),
        "sum: a result does not fit uint8": lambda: raw.sum(dtype="uint8"),
        "diff: a result of subtract does not fit uint16": lambda: ib.diff(raw),
    }
    for message, work in works.items():
        with np.errstate(all="ignore"), pytest.raises(FloatingPointError, match=message) as caught:
            work()
        error, copy = caught.value, pickle.loads(pickle.dumps(caught.value))
        assert isinstance(error, ZeroDivisionError if "divide" in message else OverflowError)
        assert (type(copy), copy.args) == (type(error), error.args)


FAILING_WRITES = {
    "operator": lambda x: x.__isub__(1000),
    "overlapping": lambda x: x.__isub__(x[::-1]),
    "division": lambda x: x.__ifloordiv__(x - 998),
    "out": lambda x: ib.multiply(x, x // 15, out=x),
    "narrow out": lambda x: ib.add(x, 64_536, out=x, dtype="uint32"),
    "where": lambda x: ib.subtract(x, 1000, out=x, where=x < 1004),
    "two outputs": lambda x: ib.divmod(x.astype(int), -7, out=(x.view("int16"), x), casting="unsafe"),
    "assignment": lambda x: x.__setitem__(..., x.astype(int) - 1000),
    "by index": lambda x: x.__setitem__([0, -1], ib.asarray([1.0, np.nan])),
    "by mask": lambda x: x.__setitem__(x > 0, x.astype(int) - 1000),
    "copyto": lambda x: ib.copyto(x, x * 65.5, casting="unsafe"),
    "concatenate": lambda x: ib.concatenate([x[1:] + 1, x[:1].astype("uint32") * 99], out=x),
    "cumsum": lambda x: (x * 20).cumsum(out=x),
    "add.at": lambda x: ib.add.at(x, [0, 5, 5], 40_000),
    "multiply.at": lambda x: ib.multiply.at(x, [0, 5, 5], 9),
    "floor_divide.at": lambda x: ib.floor_divide.at(x, ib.arange(x.size), x - 998),
    "maximum.at": lambda x: ib.maximum.at(x, [0, 1], ib.asarray([2000, 70_000])),
}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("length", [9, 9000])
@pytest.mark.parametrize("name", FAILING_WRITES)
def test_a_failed_write_leaves_its_operands_whole(device, name, length):
    host = np.append(np.full(length, 1005), 998).astype("uint16")
    x = ib.asarray(host)
    with pytest.raises((OVERFLOW, DIVISION)):
        FAILING_WRITES[name](x)
    assert_same(x, host)


@pytest.mark.slow_on_gpu
def test_shifts_bitwise_ops_and_what_is_left_out_never_raise(device):
    host = specials("int16")
    x = ib.asarray(host)
    assert_same(~(x << 9) ^ x >> 20 | x & -3, ~(host << 9) ^ host >> 20 | host & -3)
    ib.left_shift.at(x, [0, -1], 3), np.left_shift.at(host, [0, -1], 3)
    assert_same(x, host)
    wide, out = ib.asarray([3.0, np.nan, 1e9]), ib.ones(3, "uint8")
    ib.copyto(out, wide, "unsafe", where=wide < 9)
    assert ib.add(wide, out, out=out, where=wide < 9, dtype="uint8", casting="unsafe").tolist() == [6, 1, 1]
    assert ib.sum(wide, dtype="uint8", where=wide < 9).item() == 3
    quotients = ib.fuse(lambda a, b: ib.floor_divide(a, b, where=b != 0))
    assert quotients(out, out - 1).tolist() == [1, 0, 0]
    with pytest.raises(OVERFLOW):
        ib.fuse(lambda a, b: ib.floor_divide(a, b, where=b != 0) - 1)(out, out - 1)


def _lines(dtype):
    info = np.iinfo(dtype)
    low, high = info.min, info.max
    lines = [[high, 0, 0], [high, 1, 0], [high // 3] * 3, [high // 3 + 1] * 3, [high, high, 0], [1, 1, high]]
    lines += [
        [high // 2 + 1, 2, 1],
        [high // 2, 2, 1],
        [high] * 40 + [0],
        [2] * info.bits,
        [2] * (info.bits - 2),
    ]
    if low:
        lines += [
            [high, high, low],
            [low, low, high, high, 2],
            [low, -1, 1],
            [low, -1, -1],
            [low // 2, 2, 1],
            [low, -1, 0],
        ]
    return lines


TOTALS = {
    "sum": (lambda x: x.sum(dtype=x.dtype), sum),
    "initial": (lambda x: x[1:].sum(dtype=x.dtype, initial=x[0].item()), sum),
    "columns": (lambda x: ib.stack([x * 0, x], 1).sum(0, x.dtype), lambda line: [0, sum(line)]),
    "fused": (ib.fuse(lambda x: (x | 0).sum(dtype=x.dtype)), sum),
    "trace": (lambda x: ib.trace(ib.diag(x), dtype=x.dtype), sum),
    "prod": (lambda x: x.prod(dtype=x.dtype), math.prod),
    "prod from initial": (lambda x: x[1:].prod(dtype=x.dtype, initial=x[0].item()), math.prod),
    "cumsum": (lambda x: x.cumsum(dtype=x.dtype), lambda line: list(itertools.accumulate(line))),
    "cumprod": (
        lambda x: x.cumprod(dtype=x.dtype),
        lambda line: list(itertools.accumulate(line, operator.mul)),
    ),
    "dot": (lambda x: x @ x[::-1], lambda line: sum(map(operator.mul, line, line[::-1]))),
    "matmul": (lambda x: ib.ones((2, x.size), x.dtype) @ x, lambda line: [sum(line)] * 2),
    "outer": (lambda x: ib.outer(x[:1], x), lambda line: [[line[0] * n for n in line]]),
    "kron": (lambda x: ib.kron(x[:1], x), lambda line: [line[0] * n for n in line]),
    "ptp": (ib.ptp, lambda line: max(line) - min(line)),
    "ediff1d": (ib.ediff1d, lambda line: np.diff(np.array(line, object))),
    "subtract.reduce": (lambda x: ib.subtract.reduce(x[:2]), lambda line: line[0] - line[1]),
    "gcd.reduce": (lambda x: ib.gcd.reduce(x[:2]), lambda line: math.gcd(*line[:2])),
    "round": (lambda x: ib.round(x, -1), lambda line: [round(n, -1) for n in line]),
    "add.at": (lambda x: _at(ib.add, x), lambda line: [sum(line)]),
    "multiply.at": (lambda x: _at(ib.multiply, x), lambda line: [math.prod(line)]),
    "second differences": (lambda x: ib.diff(x, 2), lambda line: np.diff(np.array(line, object), 2)),
    "cross": (
        lambda x: ib.cross(x[:3], x[:3] | 1),
        lambda line: np.cross(np.array(line[:3], object), np.array(line[:3], object) | 1),
    ),
    "polyval": (
        lambda x: ib.polyval(x[1:4], x[0]),
        lambda line: np.polyval(np.array(line[1:4], object), np.array(line[0], object)),
    ),
    "subtract.at": (lambda x: _at(ib.subtract, x), lambda line: [line[0] - sum(line[1:])]),
}


def _at(ufunc, x):
    first = x[:1].copy()
    ufunc.at(first, ib.zeros(x.size - 1, int), x[1:])
    return first


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", TOTALS)
def test_a_total_that_fits_is_given_and_any_other_raises(sample, name):
    work, exact = TOTALS[name]
    for dtype in sample(["int8", "uint16", "int32", "int64", "uint64"], 1):
        for line in _lines(dtype):
            want = fitted(lambda line=line: exact(line), dtype)
            assert outcome(lambda: work(ib.asarray(line, dtype))) == want, (dtype, line)  # noqa: B023


@pytest.mark.slow_on_gpu
def test_the_elements_of_a_total_need_not_fit_its_dtype(device):
    x = ib.asarray([300, -200, 0])
    assert x.sum(dtype="uint8", initial=1).item() == 101
    assert x.prod(dtype="uint8", where=x >= 0).item() == 0


ROWS, COLUMNS = [[2, 0], [2, 2]], [[1, 1], [1, 3]]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "key",
    [
        np.s_[1, 2, 3],
        np.s_[1],
        np.s_[:, ROWS],
        np.s_[ROWS, ::-2, COLUMNS],
        np.s_[1:, ROWS, COLUMNS],
        np.s_[[1] * 9],
    ],
)
def test_updates_are_judged_by_each_elements_own_total(sample, key):
    rng = np.random.default_rng(0)
    for seed in sample(range(60), 4):
        host = rng.integers(-110, 110, (3, 4, 5))
        values = rng.integers(-seed, seed + 1, host[key].shape)
        x = ib.asarray(host, "int8")
        np.subtract.at(host, key, values)
        got = outcome(lambda: ib.subtract.at(x, key, ib.asarray(values)) or x)  # noqa: B023
        assert got == fitted(host.tolist, "int8")


@pytest.mark.slow_on_gpu
def test_a_long_scan_is_judged_by_its_results_and_not_by_its_blocks(device):
    steps = np.zeros(1000, np.int8)
    steps[[0, 300, 301, 999]] = -128, 127, 127, 1
    assert_same(ib.asarray(steps).cumsum(dtype="int8"), steps.cumsum(dtype="int8"))
    steps[600] = 1
    with pytest.raises(OVERFLOW, match="cumsum"):
        ib.asarray(steps).cumsum(dtype="int8")


def test_arange_reaches_the_end_of_its_dtype_and_no_further(device):
    assert ib.arange(-128, 128, dtype="int8").tolist() == list(range(-128, 128))
    assert ib.arange(255, -1, -5, dtype="uint8").tolist() == list(range(255, -1, -5))
    for bounds in (250, 257), (3, -2, -1):
        with pytest.raises(OVERFLOW, match="uint8"):
            ib.arange(*bounds, dtype="uint8")


@pytest.mark.slow_on_gpu
def test_formulas_widen_inside(device):
    x = ib.asarray([200, 100, 250], "uint8")
    assert ib.diff(x, 2).tolist() == [250]
    assert ib.polyval(np.array([64, -100], "int8"), ib.asarray([2], "int8")).tolist() == [28]
    a, b = ib.asarray([100, 99, 98], "int8"), ib.asarray([99, 98, 97], "int8")
    assert ib.cross(a, b).tolist() == [-1, 2, -1]
    assert ib.gradient(x).tolist() == [-100, 25, 150]
    assert ib.average(x, weights=x).item() == 112_500 / 550
    assert ib.isclose(x, x[::-1], atol=50).all()


@pytest.mark.slow_on_gpu
def test_differences_of_large_integers_keep_their_last_digits(device):
    times = ib.asarray([2**60, 2**60 + 200, 2**60 + 400])
    assert ib.gradient(times).tolist() == [200] * 3
    assert ib.gradient(ib.arange(3.0), times).tolist() == [1 / 200] * 3
    assert ib.trapezoid(ib.full(3, 200, "uint8"), times[::-1].astype("uint64")).item() == -80_000
    assert ib.trapezoid(ib.ones(3, bool)).item() == 2
    assert ib.isclose(times, 2**60 + 1, rtol=0, atol=100).tolist() == [True, False, False]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_a_large_integer_compares_with_a_float_by_value(sample, dtype):
    wholes = [*edges(dtype), *(2**k + step for k in (53, 60) for step in (-64, -1, 0, 1, 128))]
    floats = [*map(float, wholes), 2.0**60 - 128, -1 - 2**-52, 0.5, math.inf, -math.inf, math.nan]
    x, y = ib.asarray(wholes, dtype), ib.asarray(floats)
    for test in sample([operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge], 1):
        assert test(x[:, None], y).tolist() == [[test(a, b) for b in floats] for a in wholes]
        assert [test(b, x).tolist() for b in floats] == [[test(b, a) for a in wholes] for b in floats]


@pytest.mark.slow_on_gpu
def test_signed_and_uint64_operands_are_not_rounded_first(device):
    signed, unsigned = ib.asarray([2**60 + 1, 7]), ib.asarray([2**60, 2], "uint64")
    assert (signed - unsigned).tolist() == (-(unsigned + -signed)).tolist() == [1, 5]
    with pytest.raises(OVERFLOW, match=r"remainder.*float64"):
        signed % unsigned
    assert ib.remainder(signed, unsigned, where=signed < 9).tolist() == [0, 1]


@pytest.mark.slow_on_gpu
def test_steps_of_64_bits_may_overflow_where_the_result_fits(device):
    top = 2**63 - 1
    assert ib.polyval([2, -1], ib.asarray([2**62])).tolist() == [top]
    assert ib.polyval([top, top, -top], ib.asarray([1])).tolist() == [top]
    assert ib.cross(ib.asarray([top, top, 0]), ib.asarray([top - 1, top, 0])).tolist() == [0, 0, top]
    assert ib.diff(ib.asarray([top, -top, -top, top]), 3).tolist() == [0]
    with pytest.raises(OverflowError, match="cross"):  # it wraps to 0
        ib.cross(ib.asarray([2**32, 0, 0]), ib.asarray([0, 2**32, 0]))


@pytest.mark.slow_on_gpu
def test_a_large_integer_keeps_its_last_digits_beside_a_float(device):
    times = ib.asarray([2**60 - 3, 2**60 + 1, 2**60 + 2])
    assert (times - times.mean()).tolist() == (times + -(2.0**60)).tolist() == [-3, 1, 2]
    assert (2.0**60 - times).tolist() == [3, -1, -2]
    with pytest.raises(OverflowError, match="would round"):
        times % 1e3
    assert ((times >> 10) % 2.0).tolist() == [1, 0, 0]


def test_an_initial_value_keeps_its_fraction_or_raises(device):
    with pytest.raises(ValueError, match=r"initial=2\.5"):
        ib.arange(3).max(initial=2.5)
    assert ib.arange(3).sum(initial=2.0).item() == 5


@pytest.mark.slow_on_gpu
def test_unchecked_integers_wrap(device):
    x = ib.asarray([998, 0], "uint16")
    difference = ib.fuse(lambda x: x - 1000)
    with ib.unchecked_integers():
        assert (x - 1000).tolist() == difference(x).tolist() == [65534, 64536]
        assert (7 // x).tolist() == [0, 0]
        assert ib.asarray([np.nan, 1e9, -1]).astype("uint8").tolist() == [0, 255, 0]
        assert x.sum(dtype="uint8").item() == 998 % 256
        with pytest.raises(ValueError, match="negative"):
            x.astype(int) ** -1
        with ib.unchecked_integers(False), pytest.raises(OVERFLOW):
            x - 1000
    with pytest.raises(OVERFLOW):
        difference(x)


def test_a_block_inside_a_fused_function_holds_for_its_own_steps(device):
    @ib.fuse
    def checksum(x, offset):
        x = x - offset
        with ib.unchecked_integers():
            return (x * 251).sum(dtype="uint8")

    x = ib.asarray([9, 200], "uint8")
    assert checksum(x, 9).item() == 191 * 251 % 256
    with pytest.raises(OVERFLOW, match="subtract"):
        checksum(x, 10)


def test_a_block_holds_for_its_own_thread_or_task():
    x = ib.zeros(1, "uint8", device="cpu")

    async def subtract(unchecked):
        with ib.unchecked_integers(unchecked):
            await asyncio.sleep(0)
            return outcome(lambda: x - 1)

    async def both():
        return await asyncio.gather(subtract(True), subtract(False))

    assert asyncio.run(both()) == [[255], OVERFLOW]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with ib.unchecked_integers():
            assert pool.submit(outcome, lambda: x - 1).result() is OVERFLOW


@pytest.mark.slow
@pytest.mark.simulator
def test_what_cannot_overflow_is_not_waited_for():
    x, floats = ib.full(600, 9, "uint16"), ib.ones((2, 2**16), "float32")
    works = {
        "widened": lambda: ib.subtract(x, x, dtype="int32"),
        "fused": lambda: ib.fuse(lambda x: (x.astype("int32") * 3 - x) // 7 % 5)(x),
        "sum": x.sum,
        "cumsum": x.cumsum,
        "count": lambda: (x > 3).sum(),
        "arange": lambda: ib.arange(3, 99, 2),
        "argmax": lambda: floats.argmax(1),
        "floats": lambda: (floats / 0).astype("float16"),
        "draws": lambda: ib.random.default_rng(0).integers(-5, 9, 100, "int8"),
        "unchecked": ib.unchecked_integers()(lambda: (x - 10) // x),
    }
    for name, work in works.items():
        with control.counting() as used:
            work()
        assert used.host_waits == 0, name
