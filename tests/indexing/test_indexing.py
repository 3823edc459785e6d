"""Masks and integer arrays as indices, and the functions built on them."""

import isobit as ib
import numpy as np
import pytest
from numpy import s_
from support import DTYPES, INTEGERS, assert_same, layouts, ordinary

I = np.array([2, 0, -1, 2])  # noqa: E741
MASK = np.array([True, False, True, True])
PLANE = ordinary("bool", (4, 5))
KEYS = [
    I,
    [1, 1],
    [],
    I[:, None],
    s_[:, I],
    s_[..., I],
    s_[I, I],
    s_[I[:, None], I],
    s_[I, :, I],
    s_[1, :, I],
]
KEYS += [
    s_[:, 1, I],
    s_[None, I, ..., I],
    s_[:, I, ..., I],
    s_[::-1, I, None, 1:],
    s_[:, MASK],
    s_[:, PLANE],
    s_[I[:3], MASK],
]
KEYS += [
    s_[0, PLANE],
    s_[:, MASK, ::-2],
    s_[:, MASK, 2],
    ordinary("bool", (3, 4, 5)),
    ordinary("bool", (3, 4)),
    True,
]
KEYS += [
    False,
    np.zeros((3, 0), bool),
    s_[:, np.True_, I],
    s_[:, np.zeros(4, bool)],
    s_[:0, I],
    s_[range(2), (0, 1)],
    s_[np.array(1), I],
]


def on_device(key):
    items = key if isinstance(key, tuple) else (key,)
    return tuple(ib.asarray(item) if isinstance(item, np.ndarray) else item for item in items)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("key", KEYS, ids=lambda key: " ".join(str(key).split())[:40])
def test_get_and_set(device, key):
    host = ordinary("int32", (3, 4, 5))
    for x, own in zip(layouts(host), [key, on_device(key)] * 3, strict=False):
        want = host.copy()
        assert_same(x[own], want[key])
        values = ordinary("float32", want[key].shape, 1)
        x[own], want[key] = ib.asarray(values), values
        assert_same(x, want)
        x[own] |= 4
        want[key] |= 4
        assert_same(x, want)
        x[own] = want[key] = 9
        assert_same(x, want)


@pytest.mark.slow_on_gpu
def test_every_dtype_of_element_and_of_index(sample):
    for dtype in sample(DTYPES, 4):
        host = ordinary(dtype, 50)
        x, mask = ib.asarray(host), ordinary("bool", 50, 1)
        assert_same(x[mask], host[mask])
        x[I], host[I] = x[:4], host[:4].copy()
        assert_same(x[I], host[I])
    for dtype in sample(INTEGERS, 3):
        index = np.array([127, 0, -1 if dtype[0] == "i" else 5], np.dtype(dtype).newbyteorder())
        assert_same(ib.arange(1000)[index], np.arange(1000)[index])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999, 1])
def test_masks_that_threads_and_blocks_share(device, share):
    rng = np.random.default_rng(2)
    host, mask = rng.random((701, 433), np.float32), rng.random((701, 433)) < share
    for x, m in ((ib.asarray(host), ib.asarray(mask)), (ib.asarray(host.T).T, ib.asarray(mask.T).T)):
        assert_same(x[m], host[mask])
        assert_same(ib.argwhere(m), np.argwhere(mask))
        assert_same(ib.flatnonzero(m), np.flatnonzero(mask))
        x[m] = -x[m]
        assert_same(x, np.where(mask, -host, host))


@pytest.mark.parametrize("places", [1, 7, 300, 100_000])
def test_the_last_value_wins(device, places):
    index = np.random.default_rng(3).integers(-places, places, 70_000)
    x, want = ib.zeros(places, int)[::-1], np.zeros(places, int)
    x[index] = ib.arange(len(index))
    for value, place in enumerate(index.tolist()):
        want[place] = value
    assert_same(x, want)


def test_a_value_or_mask_in_the_same_memory_is_read_first(device):
    host = ordinary("int64", 3000)
    order = np.random.default_rng(4).permutation(3000)
    x, flags = ib.asarray(host), ib.asarray(host > 0)
    x[order] = x
    assert_same(x[order], host)
    flags[flags[::-1]] = False
    assert_same(flags, (host > 0) & ~(host > 0)[::-1])


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ([0, 3], "index 3 is out of bounds for axis 0 with size 3"),
        (s_[:, [-5]], "index -5 is out of bounds for axis 1"),
        (np.array([2**32]), "out of bounds"),
        (np.array([2**64 - 1], "uint64"), "out of bounds"),
        (s_[[0], 9], "index 9"),
        (np.ones(4, bool), r"mask of shape \(4,\)"),
        (s_[[0, 1], [0, 1, 2]], "broadcast"),
        (np.ones(2), "float64"),
        ("name", "str"),
        (s_[[0], [0], [0]], "too many"),
    ],
    ids=str,
)
def test_a_bad_index_is_an_error_before_anything_is_written(device, key, cause):
    x = ib.zeros((3, 4))
    with pytest.raises(IndexError, match=cause):
        x[key]
    with pytest.raises(IndexError, match=cause):
        x[key] = 1
    assert not x.any()


def test_bad_values_and_targets(device):
    x = ib.zeros(4)
    with pytest.raises(ValueError, match=r"\(2,\) does not fit .* \(3,\)"):
        x[MASK] = ib.ones(2)
    with pytest.raises(TypeError, match="host array"):
        x[I] = np.ones(4)
    for key in (I, MASK):
        with pytest.raises(ValueError, match="read-only"):
            ib.broadcast_to(x[0], 4)[key] = 1
    with pytest.raises(IndexError, match="size 0"):
        x[:0][I]


def test_an_index_on_another_device_is_refused(gpu):
    with pytest.raises(TypeError, match="to_device"):
        ib.ones(2)[ib.asarray([0], device="cpu")]


def test_device_indices_are_no_implicit_transfer(device):
    x = ib.arange(5)
    with ib.strict_transfers():
        assert (x[x[2]].item(), x[x > 2].tolist(), x[x[:2]].tolist()) == (2, [3, 4], [0, 1])


def changed(function, x, *arguments):
    function(x, *arguments)
    return x


CALLS = [
    "xp.take(x, [[5, -1]])",
    "xp.take(x.T, 5)",
    "xp.take(x, 1, 1)",
    "x.take(i * 5, -1, mode='wrap')",
    "x.take(i * 5, 0, mode='clip')",
    "xp.take_along_axis(x, i[None], 1)",
    "xp.take_along_axis(x, i, None)",
    "changed(xp.put, x.T, i + 7, x[0, :3] * 2)",
    "changed(xp.put_along_axis, x, i[:, None], 7, 1)",
    "changed(xp.putmask, x, x > 0, i.astype(x.dtype))",
    "changed(xp.place, x, x > 0, i.astype(x.dtype))",
    "xp.compress([True, False, True], x, 1)",
    "xp.extract(x > 0, x)",
    "xp.choose(abs(i), [x[0, :4], x[1, :4], x[2, :4]])",
    "xp.stack(xp.nonzero(x))",
    "xp.stack(xp.where(x.T > 0))",
    "xp.argwhere(x[0, 0])",
    "xp.stack(xp.unravel_index(i + 7, (2, 3, 4)))",
    "xp.stack(xp.unravel_index(17, (2, 3, 4), 'F'))",
    "xp.ravel_multi_index((i, i + 3), (4, 5), 'wrap', 'F')",
    "x[xp.ix_(i, [True, False, True])]",
    "x[xp.triu_indices(4, 1, 5)]",
    "x[xp.tril_indices(4, -1)]",
    "x[xp.diag_indices(4)]",
    "xp.repeat(x, abs(i), 0)",
    "xp.repeat(x, [2])",
]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("call", CALLS)
def test_functions(device, call):
    host = ordinary("int32", (4, 5))
    got, want = (
        eval(call, {"xp": xp, "x": xp.array(host), "i": xp.array(I), "changed": changed}) for xp in (ib, np)
    )
    assert_same(got, want)


def test_functions_name_what_is_wrong(device):
    x = ib.ones((2, 3))
    with pytest.raises(IndexError, match="index 6 is out of bounds"):
        ib.take(x.T, [6])
    with pytest.raises(ValueError, match="index 6 is out of bounds"):
        ib.unravel_index([6], x.shape)
    with pytest.raises(ValueError, match="negative"):
        ib.repeat(x, [1, -1], 0)
    with pytest.raises(ValueError, match="0-d"):
        ib.nonzero(x[0, 0])
