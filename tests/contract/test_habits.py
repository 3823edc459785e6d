"""Python's and NumPy's habits give what their writer meant, or an error."""

import itertools
import operator

import isobit as ib
import numpy as np
import pytest
from support import assert_same, layouts

UPDATES = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", UPDATES)
def test_a_0d_result_is_rebound_as_a_numpy_scalar_is(device, name):
    update, host = getattr(operator, f"i{name}"), np.array([3, 4])
    total = ib.asarray(host).sum()
    assert_same(update(total, 2), update(host.sum(), 2))
    assert total.item() == 7


@pytest.mark.slow_on_gpu
def test_every_name_of_a_result_keeps_its_value(device):
    x = ib.asarray([1.0, 3.0])
    results = [x.mean(), x[1], x[0] * 2, ib.median(x), ib.percentile(x, 30), x.argmax(), x.take(1), x @ x]
    results += [x.sum().real, x.max().copy(), next(iter(x)), ib.fuse(lambda x: ib.median(x))(x)]
    for high in results:
        low, before = high, high.item()
        low -= 1
        assert (low.item(), high.item()) == (before - 1, before)


@pytest.mark.slow_on_gpu
def test_the_robust_statistics_are_results_too(device):
    x = ib.asarray([1.0, 3.0, 4.0])
    results = [*ib.stats.sigma_clipped_stats(x), ib.stats.mad_std(x), ib.stats.median_absolute_deviation(x)]
    for high in [*results, *ib.stats.combine(x), *ib.stats.sigma_clip(x, return_bounds=True)[1:]]:
        low, before = high, high.item()
        low -= 1
        assert high.item() == before


def test_a_rebound_result_may_grow(device):
    total = ib.ones(2, "float32").sum()
    total += ib.arange(2.0)
    assert_same(total, [2.0, 3.0])


def bump(x):
    x += 1


def test_no_write_is_lost(device):
    x = ib.zeros(3) * 1
    x[0] += 1
    x[1, ...] += 2
    bump(x[2, ...])
    bump(x[2:].reshape(()))
    x[...] += 10
    assert x.tolist() == [11, 12, 12]
    total = alias = x.sum()
    total[...] += 1
    ib.add(total, 1, out=total)
    assert alias.item() == 37
    zeros = [ib.zeros(()), ib.asarray(0), ib.array(total * 0), ib.zeros_like(total), ib.zeros(()).copy()]
    for made in (*zeros, ib.zeros((), device="cpu").to_device(device)):
        bump(made)
        assert made.item() == 1
    host = np.zeros(())
    bump(ib.asarray(host, device="cpu", copy=False))
    bump(ib.from_dlpack(host))
    assert host == 2


@pytest.mark.slow_on_gpu
def test_an_update_of_an_element_is_not_cut_off(device):
    counts = ib.ones(2, "uint32")
    with pytest.raises(TypeError, match="float64 back to uint32"):
        counts[0] += 0.5
    with pytest.raises(TypeError, match="float64 back to uint32"):
        counts.flat[0] /= 2
    counts[1] += ib.arange(3).sum()
    assert counts.tolist() == [1, 4]


@pytest.mark.slow_on_gpu
def test_an_integer_output_does_not_cut_a_fraction_off(device):
    for function in (ib.mean, ib.median, ib.std):
        with pytest.raises(TypeError, match="to the output's int64"):
            function(ib.asarray([1, 2]), out=ib.zeros((), int))


def test_an_implicit_host_copy_is_read_only(device):
    x = ib.arange(5.0)
    for host in (np.asarray(x), np.asarray(x, "float32"), np.asanyarray(x), np.asarray(x.flat)):
        with pytest.raises(ValueError, match="read-only"):
            host[0] = 1
    for host in (x.get(), x.to_numpy(), np.array(x), np.array(x, "float32"), np.asarray(x, copy=True)):
        host[0] = 1
    assert x[0].item() == 0


def test_a_shared_view_stays_writable():
    x = ib.zeros(2, device="cpu")
    np.asarray(x, copy=False)[0] = 1
    assert x.tolist() == [1, 0]


def test_scipy_cannot_write_its_output_into_a_copy(device):
    from scipy.ndimage import uniform_filter

    assert uniform_filter(ib.arange(5.0), 3)[2] == 2
    with pytest.raises((ValueError, RuntimeError), match=r"read-only|writeable|writable"):
        uniform_filter(ib.arange(5.0), 3, output=ib.zeros(5))


def test_bytes_are_those_of_the_elements(device):
    assert bytes(ib.asarray([1, 2], "int16")) == b"\1\0\2\0"
    assert bytes(ib.asarray(3, "int16")) == b"\3\0"
    with pytest.raises(TypeError, match="tobytes"):
        bytearray(ib.asarray([1, 2], "int16"))
    with ib.strict_transfers(), pytest.raises(ib.TransferError, match="tobytes"):
        bytes(ib.ones(1))
    host = np.arange(6).reshape(2, 3)
    for order in "CFAK":
        assert ib.asarray(host).T.tobytes(order) == host.T.tobytes(order)
    for x in layouts(host):
        assert bytes(x) == host.tobytes()


def test_memory_order_of_broadcast_views(device):
    for shape, axes in itertools.product(
        itertools.product([1, 2], [1, 3], [1, 2]), itertools.permutations(range(3))
    ):
        host = np.arange(np.prod(shape)).reshape(shape)
        want, x = (xp.broadcast_to(xp.asarray(host)[::-1], (2, 3, 2)).transpose(axes) for xp in (np, ib))
        for order in "KA":
            assert_same(x.ravel(order), want.ravel(order))
            assert_same(x.flatten(order), want.flatten(order))
            assert_same(x.copy(order).ravel(order), want.copy(order).ravel(order))


def test_unstacked_elements_rebind(device):
    x = ib.asarray([1.0, 2.0])
    first, _ = ib.unstack(x)
    first += 5
    assert (first.item(), x.tolist()) == (6, [1, 2])


@pytest.mark.parametrize("function", [ib.sum, ib.round, ib.diff])
def test_a_masked_axis_or_count_is_refused(function):
    with pytest.raises(TypeError, match="masked"):
        function(ib.ones(2), np.ma.array(0, mask=True))
