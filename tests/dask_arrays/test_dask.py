"""isobit arrays as Dask's chunks, and `ib.dask`, in one process. test_dask_cluster.py has several."""

import math
import os
import pickle
import tomllib
from fractions import Fraction
from pathlib import Path

import dask
import dask.array as da
import isobit as ib
import isobit.dask
import numpy as np
import pytest
from dask.sizeof import sizeof
from gpusim import control
from isobit._reductions.partial_sums import Partial, merge
from oracles.reductions import root, variance
from support import DATA, DTYPES, ROOT, assert_same, ordinary, python, random_bits, rounded, script, specials
from support.dask_data import computed, in_this_thread, lazy  # noqa: F401

EXACT = ["sum", "mean", "var", "std"]


FORMULAS = [
    "d.mean()",
    "d.std(1, ddof=1)",
    "d.argmax()",
    "d.argmax(0)",
    "x - d",
    "d.rechunk((5, 3), method='tasks')",
]
MORE_FORMULAS = [
    "d.mean(0, keepdims=True)",
    "d.std()",
    "(d * 1j).var(0)",
    "d.argmin(1)",
    "d.max(0)",
    "da.nanmean(d, 1)",
    "da.nanstd(d)",
    "d[[1, 5, 2], ::2].cumsum(1)",
    "d.dot(d.T)",
    "d.map_overlap(lambda block: block[::-1], depth=1, boundary='reflect')",
    "d / x",
    "x < d",
    "x @ d.T",
    "np.add(x, d)",
    "np.add(d, x)",
    "np.where(x > 0, d, x)",
    "np.concatenate([x, d])",
]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("formula", FORMULAS + MORE_FORMULAS)
def test_dasks_own_functions_stay_lazy_and_on_the_device(device, request, formula):
    if device != "cpu" and formula in MORE_FORMULAS and not request.config.getoption("--all"):
        pytest.skip("compiles many kernels: use --all")
    host = np.random.default_rng(1).normal(size=(12, 10))
    got = eval(formula, globals() | {"x": ib.asarray(host), "d": lazy(host, (2, 4))})
    want = eval(formula, globals() | {"x": host, "d": da.from_array(host, (2, 4))}).compute()
    assert isinstance(got, da.Array)
    assert got.dtype == want.dtype
    np.testing.assert_allclose(computed(got).get(), want, rtol=0, atol=1e-13)


def test_dask_knows_the_size_of_a_chunk(device):
    assert sizeof(ib.zeros((100, 30), np.float32)) == 12_000


@pytest.fixture
def with_entry_points(tmp_path):
    """A PYTHONPATH on which isobit has its entry points. A build that is not installed gets pyproject's."""
    paths = os.environ.get("PYTHONPATH", "")
    if not Path(ib.__file__).is_relative_to(ROOT / "pkg"):
        return paths
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    (folder := tmp_path / "isobit-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: isobit\nVersion: 0\n")
    (folder / "entry_points.txt").write_text(
        "".join(f"[{group}]\nisobit = {points['isobit']}\n" for group, points in groups.items())
    )
    return f"{tmp_path}:{paths}"


@pytest.mark.slow
@pytest.mark.parametrize("imports", ["isobit, dask.array", "dask.array, isobit", "dask, isobit, dask.array"])
def test_the_order_of_imports_does_not_matter(imports, with_entry_points):
    source = f"""import sys
import {imports}
x = isobit.arange(6.0, device="cpu")
print(dask.sizeof.sizeof(x), (x + dask.array.from_array(x, 2)).mean().compute().item())
print("isobit.dask" in sys.modules, "isobit" in repr(sys.meta_path))
print("exec_module" in vars(dask.array.__loader__))"""
    assert python("-c", source, PYTHONPATH=with_entry_points).split() == ["48", "5.0", *["False"] * 3]


def test_neither_library_pays_for_the_other(with_entry_points):
    source = "import sys, dask; print('_isobit_dask_plugin' in sys.modules, 'isobit' in sys.modules)"
    assert python("-c", source, PYTHONPATH=with_entry_points) == "True False\n"
    assert script("import sys; print('isobit' in repr(sys.meta_path))") == "False\n"


def test_isobit_needs_no_dask():
    printed = script("""
        import sys
        assert "dask" not in sys.modules
        sys.modules["dask"] = None
        assert not hasattr(ib, "desk")
        try:
            ib.dask
        except ImportError as error:
            print(error)
    """)
    assert "pip install 'isobit[dask]'" in printed


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_sums_and_spreads_against_fractions(device, dtype, kind):
    rng = np.random.default_rng(2)
    host = np.array([DATA[kind](rng, dtype, 70) for _ in range(3)]).astype(dtype)
    for lines, axis, d in (
        (host, 1, lazy(host, (3, (1, 30, 0, 7, 32)))),
        (host, 0, lazy(host.T, (24, 2))),
        ([host.ravel()], None, lazy(host, (2, 40))),
    ):
        totals = [sum(map(Fraction, line.tolist())) for line in lines]
        spreads = [variance(line, 1) for line in lines]
        want = {
            "sum": [rounded(total, dtype) for total in totals],
            "mean": [rounded(total / len(lines[0]), dtype) for total in totals],
            "var": [rounded(spread, dtype) for spread in spreads],
            "std": [root(spread, dtype) for spread in spreads],
        }
        for name in EXACT:
            options = {"ddof": 1} if name in ("var", "std") else {}
            got = computed(getattr(ib.dask, name)(d, axis, split_every=3, **options))
            assert_same(got.ravel(), want[name], (name, axis))


def assert_as_whole(host, chunks, axis, names=EXACT, **options):
    x, d = ib.asarray(host), lazy(host, chunks)
    for name in names:
        got = computed(getattr(ib.dask, name)(d, axis, **options))
        assert_same(got, getattr(ib, name)(x, axis, **options), (name, host.dtype, chunks, axis))


@pytest.mark.slow_on_gpu
@ib.unchecked_integers()
def test_every_dtype(device, sample):
    for dtype in sample(DTYPES, 0) or ["int64", "complex128"]:
        bits = random_bits(dtype, 120)
        assert_as_whole(np.where(np.isfinite(bits), bits, bits.dtype.type(1)).reshape(20, 6), (4, 6), 0)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (2, 1), ()])
def test_any_axes_and_chunks(device, sample, axis):
    host = ordinary("float64", (5, 4, 6)) * 2.0 ** ordinary("int64", (5, 4, 6), 1)
    for k, chunks in enumerate(sample([(1, 2, 1), (2, 3, 4), (5, 1, 6), -1, ((0, 5), 4, (2, 0, 4))], 2)):
        assert_as_whole(host, chunks, axis, keepdims=k % 2 == 0)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_infinities_nan_and_overflow_on_the_way(device, dtype):
    values = np.random.default_rng(3).choice(specials(dtype), (6, 300))
    values[:, 0] = np.array([1, 1, 1, -1, -1, -0.5]) * np.finfo(dtype).max
    values[:, 1] = -0.0
    values[2:, 2:200] = 1
    assert_as_whole(values, (1, 300), 0)
    assert computed(ib.dask.sum(lazy(values[:, 0], 3))).item() == np.finfo(dtype).max / 2


@pytest.mark.slow_on_gpu
def test_lines_that_many_threads_share(device):
    rng = np.random.default_rng(4)
    assert_as_whole(DATA["cancelling"](rng, "float64", 150_000), 70_000, None, ["sum"])
    assert_as_whole(DATA["spread"](rng, "float64", 150_000).reshape(-1, 3), (20_000, 3), 0, ["std"])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("given", "dtype", "names"),
    [
        ("float32", "float64", EXACT),
        ("float64", "float32", EXACT),
        ("float64", "complex128", EXACT),
        ("int64", "float64", ["sum"]),
        ("int64", "int8", ["sum"]),
    ],
)
@ib.unchecked_integers()
def test_a_chosen_dtype(device, given, dtype, names):
    assert_as_whole(ordinary(given, (40, 3)) * 1001, (7, 2), 0, names, dtype=dtype)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("values", "given", "dtype"),
    [
        ([2**63 - 1, 2**63 - 1, 1 - 2**63, -(2**63), 1 - 2**63, 0], "int64", "int64"),
        ([-(2**63), -1, 1], "int64", "int64"),
        ([2**63, 2**63 - 2, 1], "uint64", "uint64"),
        ([-5, -1, 7], "int8", "uint64"),
        ([300, 300, -473], "int16", "int8"),
        ([100.5, 100.5, -73.5], "float32", "int8"),
        ([2**63 - 1, 0, 1], "int64", "int64"),
        ([-(2**63), 0, -1], "int64", "int64"),
        ([2**63, 2**63 - 1, 1], "uint64", "uint64"),
        ([2, 2, -5], "int8", "uint64"),
        ([100, 27, 1], "int16", "int8"),
    ],
)
def test_only_an_integer_total_must_fit(device, values, given, dtype):
    total, limits = sum(map(int, values)), np.iinfo(dtype)
    d = lazy(np.array(values, given), 2)
    checked = ib.dask.sum(d, dtype=dtype, split_every=2)
    if limits.min <= total <= limits.max:
        assert computed(checked).item() == total
        return
    with ib.unchecked_integers():
        wrapping = ib.dask.sum(d, dtype=dtype, split_every=2)
        with pytest.raises(OverflowError, match=f"dask.sum: a total does not fit {dtype}"):
            checked.compute()
    assert wrapping.compute(scheduler="threads").item() == (total - limits.min) % 2**limits.bits + limits.min


def test_a_sum_that_wraps_has_another_key():
    d = lazy(np.int8([100, 100]), -1)
    with ib.unchecked_integers():
        wrapping = ib.dask.sum(d, dtype="int8")
    assert wrapping.name != ib.dask.sum(d, dtype="int8").name


@pytest.mark.slow_on_gpu
def test_dask_does_not_count_in_float16(device):
    d = lazy(np.full(70_000, 0.25, "float16"), 7000)
    for mean in (da.mean, da.nanmean):
        with pytest.raises(TypeError, match="count the elements of this mean in float16"):
            mean(d).compute()
        assert mean(d, dtype="float32").compute().item() == 0.25


@pytest.mark.slow_on_gpu
def test_no_axes_no_elements_and_unknown_lengths(device):
    assert_as_whole(np.array(2.5), (), None)
    assert_as_whole(np.zeros((4, 0)), (2, 0), 0)
    nothing = lazy(np.zeros((0, 3)), ((0, 0, 0), 3))
    assert_same(computed(ib.dask.sum(nothing, 0, split_every=2)), np.zeros(3))
    for too_few in (ib.dask.mean(nothing, 0), ib.dask.std(lazy(np.ones((2, 3)), (1, 3)), 0, ddof=2)):
        with pytest.warns(RuntimeWarning):
            assert_same(computed(too_few), np.full(3, np.nan))
    host = ordinary("float64", 50)
    d = lazy(host, 7)
    assert_same(computed(ib.dask.std(d[d > 0])), root(variance(host[host > 0]), "float64"))


@pytest.mark.slow_on_gpu
def test_a_partial_sum_is_a_few_times_its_result(device):
    frames = ib.asarray(np.random.default_rng(5).normal(1000, 30, (12, 2, 500)).astype("float32"))
    for name, doubles in (("mean", 1), ("std", 3)):
        partials = [Partial.of(name, frame, (0,), frames.dtype) for frame in frames]
        assert 0 < sizeof(pickle.loads(pickle.dumps(merge(partials)))) <= doubles * 8 * 500


@pytest.mark.slow
@pytest.mark.simulator
def test_partial_sums_stay_on_the_gpu(gpu):
    result = ib.dask.std(lazy(ordinary("float64", (8, 2000)), (2, 2000)), 0, split_every=2)
    with control.counting() as used:
        result.compute()
    assert used.bytes_to_device == 0
    assert used.bytes_to_host < 200  # which rows are all zeros


def test_bad_reductions_name_the_cause(device):
    d = lazy(np.ones((4, 4)), 2)
    with pytest.raises(TypeError, match=r"dask\.sum: argument 'a' is of type Array, not a Dask array"):
        ib.dask.sum(ib.ones(3))
    with pytest.raises(TypeError, match=r"chunks of type ndarray.*a\.map_blocks\(isobit\.asarray\)"):
        ib.dask.mean(da.ones(4, chunks=2)).compute()
    assert computed(ib.dask.sum(da.ones(4, chunks=2).map_blocks(ib.asarray))).item() == 4
    with pytest.raises(np.exceptions.AxisError):
        ib.dask.sum(d, 2)
    with pytest.raises(TypeError, match="mean cannot give a result of dtype int64"):
        ib.dask.mean(d, dtype=int)
    with pytest.raises(ValueError, match="ddof must be a finite count"):
        ib.dask.std(d, ddof=math.nan)


@pytest.mark.slow_on_gpu
def test_reductions_that_differ_have_different_keys(device):
    d = lazy(np.array([1.0, 3.0]), 1)
    results = dask.compute(ib.dask.var(d), ib.dask.var(d, ddof=1), ib.dask.var(d * 2))
    assert [result.item() for result in results] == [1, 2, 4]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        (101, 7),
        ((9, 11), (4, 11)),
        ((9, 11), (9, 1)),
        ((5, 6, 7), (2, 4, (3, 0, 4))),
        ((3, 2, 5001), (3, 2, (3, 4998))),
        ((), ()),
        ((3, 0), 2),
        ((4, 5), "auto"),
    ],
)
def test_random_is_one_generators_stream(device, shape, chunks, dtype):
    got = computed(ib.dask.random(7, shape, chunks=chunks, dtype=dtype))
    assert_same(got, ib.random.default_rng(7).random(shape, dtype))


def test_random_far_into_a_huge_array(device):
    got = ib.dask.random(7, (2**20, 2**20), chunks=((2**20 - 3, 3), (2**20 - 2, 2))).blocks[1, 1]
    rows = [ib.random.default_rng(7).advance(2 * (2**40 - k * 2**20 - 2)).random(2) for k in (2, 1, 0)]
    assert_same(computed(got), ib.stack(rows))


def test_random_takes_every_kind_of_seed(device):
    assert_same(computed(ib.dask.random([1, 2], 9, chunks=4)), ib.random.default_rng([1, 2]).random(9))
    rng = ib.random.default_rng(3)
    pieces = [
        rng.random(2),
        ib.dask.random(rng, 5, chunks=2),
        ib.dask.random(rng, 5, chunks=2),
        rng.random(2),
    ]
    assert_same(computed(da.concatenate(pieces)), ib.random.default_rng(3).random(14))
    fresh = ib.dask.random(None, 8, chunks=4)
    assert_same(computed(fresh), computed(fresh))
    assert fresh.name != ib.dask.random(None, 8, chunks=4).name


def test_bad_draws_name_the_cause(device):
    with pytest.raises(ValueError, match="seed cannot be negative"):
        ib.dask.random(-1, 4)
    with pytest.raises(TypeError, match="real floats, not int64"):
        ib.dask.random(1, 4, dtype=int)
    with pytest.raises(ValueError, match="negative"):
        ib.dask.random(1, (4, -1))


def test_divmod_defers_to_dask(device):
    lazy = da.from_array(ib.asarray([2, 3]), 1, name=False)
    assert [part.compute().tolist() for part in divmod(ib.asarray([7, 7]), lazy)] == [[3, 2], [1, 1]]
