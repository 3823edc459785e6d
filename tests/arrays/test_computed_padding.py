"""The modes of `pad` that compute their margins."""

import isobit as ib
import numpy as np
import pytest
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals


def nearly(got, want, note):
    np.testing.assert_allclose(got.get(), want, rtol=1e-14, atol=1e-14, strict=True, err_msg=note)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    "source",
    lines("""
        np.pad(m, ((1, 2), (3, 0)), "maximum", stat_length=((2, 3), (1, 9)))
        np.pad(u, 2, "minimum")
        np.pad(t, (1, 2), "mean", stat_length=2)
        np.pad(u, (1, 2), "mean")
        np.pad(b, 1, "mean")
        np.pad(m, 2, "median", stat_length=(3, 4))
        np.pad(u, 2, "median")
        np.pad(z, 1, "median")
        np.pad(m, ((1, 3), (0, 2)), "linear_ramp", end_values=((1.5, -2), (0, 7)))
        np.pad(u, 4, "linear_ramp", end_values=(3, 255))
        np.pad(u, 4, "linear_ramp", end_values=0.5)
        np.pad(z, 2, "linear_ramp", end_values=1j)
        np.pad(e, ((0, 0), (1, 1)), "maximum")
        np.pad(e, ((0, 0), (1, 1)), "linear_ramp")
        np.pad(s, 1, "mean")
    """),
)
def test_as_in_numpy(device, source):
    assert_matches_numpy(source, compare=nearly)


@pytest.mark.parametrize(
    ("dtype", "edge", "end"), [("int64", 2**63 - 1, -(2**63)), ("uint64", 3, 2**64 - 1), ("int8", -100, 47)]
)
@pytest.mark.slow_on_gpu(keep=1)
def test_an_integer_ramp_is_exact(device, dtype, edge, end):
    ramp = [end + (edge - end) * k // 49 for k in range(49)]
    padded = ib.pad(ib.asarray([edge], dtype), 49, "linear_ramp", end_values=end)
    assert padded.tolist() == [*ramp, edge, *ramp[::-1]]


def test_a_function_fills_each_line(device):
    def fill(line, widths, axis, options):
        line[: widths[0]] = options["value"] + axis

    assert_matches_numpy(lambda xp, a: xp.pad(a, (2, 1), fill, value=5), np.arange(6).reshape(2, 3))


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    refusals("""
        np.pad(u, 1, "linear_ramp", end_values=256)  # OverflowError: 256
        np.pad(np.full(2, 2**53 + 1), 1, "mean")  # ValueError: would round
        np.pad(v, 1, "maximum", stat_length=0)  # ValueError: leaves no maximum
        np.pad(u, 1, "mean", stat_length=0)  # ValueError: leaves no mean
        np.pad(v, 1, "mean", stat_length=-1)  # ValueError: stat_length cannot be negative
        np.pad(v, 1, "mean", end_values=1)  # ValueError: takes no end_values
        np.pad(v, 1, "edge", other=1)  # ValueError: takes no other
        np.pad(e, 1, "median")  # ValueError: empty axis 0
    """),
)
def test_refusals(source, error, cause):
    with ib.default_device("cpu"):
        assert_raises(source, error, cause)


@pytest.mark.parametrize(
    ("steps", "nearest"), [([0, 1, 1, 1, 0], 1), ([1, 2, 1, 2, 1], 1), ([1, 2], 2), ([0, 1], 0)]
)
def test_a_large_integer_mean_is_rounded_once(cpu, steps, nearest):
    assert ib.pad(ib.asarray(steps, "u8") + 2**51, 1, "mean")[0].item() == 2**51 + nearest
