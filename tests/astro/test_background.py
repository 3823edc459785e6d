"""`background`, against photutils' Background2D."""

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.stats import SigmaClip
from photutils.background import Background2D
from support import assert_same
from support.real_frames import real_frame

pytestmark = pytest.mark.filterwarnings("ignore:Input data contains")


def field(shape, seed=0):
    """A sloping sky with crowded patches."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape)
    crowding = 0.12 * (np.sin(y / 17) * np.sin(x / 23)) ** 2
    return rng.normal(1000 + 0.3 * x - 0.2 * y, 10) + rng.exponential(300, shape) * (
        rng.random(shape) < crowding
    )


def assert_agrees(data, box, sigma=3, maxiters=10, **options):
    on_device = {name: ib.asarray(value) if "mask" in name else value for name, value in options.items()}
    with ib.strict_transfers():
        level, rms = ib.astro.background(ib.asarray(data), box, sigma=sigma, maxiters=maxiters, **on_device)
    clip = SigmaClip(sigma, maxiters=maxiters)
    peer = Background2D(data, box, sigma_clip=clip, **{"fill_value": np.nan} | options)
    noise = peer.background_rms
    for ours, theirs in ((level.get(), peer.background), (rms.get(), noise)):
        assert ours.dtype == np.promote_types(data.dtype, np.float32)
        assert (np.isnan(ours) == np.isnan(theirs)).all()
        assert np.nanmax(abs(ours - theirs) / noise) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("name", "box"), [("M6707HH", 64), ("M6707HH", 32), ("M13_blue_0001", 50)])
def test_real_frames(device, name, box):
    data = fits.getdata(real_frame(name))
    assert_agrees(data if device == "cpu" else data[400:700, 400:700], box)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("shape", "box", "options"),
    [
        ((128, 160), 16, {}),
        ((131, 173), (16, 22), {}),
        ((131, 173), (16, 22), {"exclude_percentile": 100, "filter_size": (5, 1)}),
        ((140, 170), 16, {"exclude_percentile": 60, "filter_size": 1, "sigma": 2.5, "maxiters": 2}),
        ((128, 160), 16, {"filter_threshold": 1010}),
        ((40, 50), 1000, {}),
        ((1, 400), 50, {"filter_size": 31}),
    ],
)
def test_boxes_edges_and_filters(device, shape, box, options):
    assert_agrees(field(shape).astype("f4"), box, **options)


def test_a_tiny_mesh_does_not_depend_on_the_pedestal():
    """SciPy's spline through two boxes errs in step with their level, so photutils gets a sky near 0."""
    data = field((64, 96)) - 1000
    assert_agrees(data, 32, exclude_percentile=30)
    low, high = (
        ib.astro.background(ib.asarray(data + sky), 32, exclude_percentile=30)[0] for sky in (0, 1e5)
    )
    assert abs(high - 1e5 - low).max().item() < 1e-9


@pytest.mark.slow_on_gpu
def test_masks_and_missing_pixels(device):
    data = field((120, 150), 1)
    data[10:60, 20:70], data[100, ::9] = np.nan, np.inf
    mask = np.random.default_rng(1).random(data.shape) < 0.02
    uncovered = np.add.outer(np.arange(120), np.arange(150)) > 220
    data[mask | uncovered] = 0
    assert_agrees(data, 15, mask=mask, coverage_mask=uncovered)
    assert_agrees(data, 15, coverage_mask=uncovered, fill_value=0.5)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", [">i2", "u2", "i4", "i8", "f8"])
def test_dtypes_and_views(device, dtype):
    data = field((100, 128), 2).astype(dtype)
    assert_agrees(data, 16)
    of_view = ib.astro.background(ib.asarray(data).T[::-1], 16)
    for ours, dense in zip(of_view, ib.astro.background(ib.asarray(data.T[::-1].copy()), 16), strict=True):
        assert_same(ours.get(), dense.get())


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("value", [0, 1234.5, 3e38])
def test_a_flat_sky_stays_flat(device, value):
    data = ib.full((50, 70), value, "f4")
    level, rms = ib.astro.background(data, 8, exclude_percentile=0)
    assert (level == data).all()
    assert not rms.any()


@pytest.mark.slow
def test_the_same_bits_on_every_device(gpu):
    data = field((131, 173), 3).astype("f4")
    for ours, on_cpu in zip(
        *(ib.astro.background(ib.asarray(data, device=d), 16) for d in (gpu, "cpu")), strict=True
    ):
        assert_same(ours.get(), on_cpu.get())


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (np.ones(9), {}, ValueError, "must have 2 axes"),
        (np.ones((0, 9)), {}, ValueError, "is empty"),
        (np.ones((9, 9), complex), {}, TypeError, "must be real"),
        (np.full((9, 9), np.nan), {}, ValueError, "no box keeps 9 of its 9 pixels"),
        (np.ones((9, 9)), {"box_size": 0}, ValueError, "`box_size` must be a whole number from 1"),
        (np.ones((9, 9)), {"box_size": 2.5}, ValueError, "`box_size` must be a whole number"),
        (np.ones((9, 9)), {"filter_size": 2}, ValueError, "`filter_size` must be odd"),
        (np.ones((9, 9)), {"exclude_percentile": 101}, ValueError, "`exclude_percentile` must be"),
        (np.ones((9, 9)), {"mask": np.ones((9, 9), bool)}, TypeError, "'mask' is a host array"),
    ],
)
def test_bad_arguments_are_named(data, options, error, message):
    with pytest.raises(error, match=f"background: .*{message}"):
        ib.astro.background(ib.asarray(data, device="cpu"), **{"box_size": 3} | options)
