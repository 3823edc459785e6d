"""`detect_sources` and `find_peaks`, against photutils."""

import itertools
import warnings

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from photutils.detection import find_peaks
from photutils.segmentation import detect_sources
from support import assert_same
from support.real_frames import real_frame


def ours(function, *arguments, **options):
    def moved(x):
        return ib.asarray(x) if isinstance(x, np.ndarray) else x

    with ib.strict_transfers():
        return function(*map(moved, arguments), **{name: moved(x) for name, x in options.items()})


def assert_sources_match(*arguments, **options):
    labels, count = ours(ib.astro.detect_sources, *arguments, **options)
    with warnings.catch_warnings(action="ignore"):
        expected = detect_sources(*arguments, **options)
    assert count == (0 if expected is None else expected.n_labels)
    assert_same(labels, np.zeros(arguments[0].shape, np.int32) if expected is None else expected.data)
    return count


def assert_peaks_match(*arguments, **options):
    peaks = ours(ib.astro.find_peaks, *arguments, **options)
    with warnings.catch_warnings(action="ignore"):
        expected = find_peaks(*arguments, **options)
    for got, name in zip(peaks, ("y_peak", "x_peak"), strict=True):
        assert_same(got, np.asarray([] if expected is None else expected[name], np.int64))
    return peaks[0].size


def field(shape, seed=0):
    rng = np.random.default_rng(seed)
    return rng.choice([0, np.nan, np.inf, -np.inf], shape, p=[0.96, 0.02, 0.01, 0.01]) + rng.normal(
        size=shape
    )


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", [(40, 150), (1, 90), (90, 1), (2, 2), (9, 64)], ids=str)
def test_sources(device, shape):
    data, mask = field(shape).astype(np.float32), field(shape, 1) > 1.5
    for connectivity in (4, 8):
        for threshold, n_pixels in [(0.3, 1), (0.3, 2), (0.3, 5), (-0.3, 70), (-9, 3), (0.3, 10**30)]:
            assert_sources_match(data, threshold, n_pixels, connectivity=connectivity)
        assert_sources_match(data, field(shape, 2), 3, connectivity=connectivity, mask=mask)


@pytest.mark.slow
def test_areas_add_up_across_threads():
    data = field((1100, 1000))
    with ib.default_device("cpu"):
        assert assert_sources_match(data, -0.1, 300, connectivity=4) > 20


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(20, 30), (1, 30), (30, 1), (2, 2)], ids=str)
def test_peaks(device, shape):
    data, mask = field(shape).astype(np.float32), field(shape, 1) > 0.5
    for options in (
        {},
        {"box_size": 1},
        {"box_size": (4, 7)},
        {"box_size": (41, 5)},
        {"footprint": np.array([[0, 1, 1, 0], [1, 0, 1, 1], [0, 1, 0, 0]], bool)},
        {"mask": mask},
        {"border_width": (0, 3)},
        {"border_width": 100},
    ):
        assert_peaks_match(data, 0.5, **options)
        assert_peaks_match(np.round(data) - 2, -9, **options)  # plateaus, below the zeros beyond the edges
    assert_peaks_match(data, field(shape, 2))


@pytest.mark.slow_on_gpu
def test_the_highest_peaks(device):
    data = np.random.default_rng(0).normal(size=(30, 40))
    count = assert_peaks_match(data, 1)
    for n_peaks in (1, count - 1, count):
        assert assert_peaks_match(data, 1, n_peaks=n_peaks) == n_peaks


@pytest.mark.slow_on_gpu
def test_a_pixel_must_exceed_the_threshold_as_numpy_compares_them(device, sample):
    values = np.random.default_rng(0).choice([0, 0, 0.1, 0.1, 2, 3], (20, 30))
    cases = itertools.product(["u1", "i2", "u2", "i8", "f4", "f8"], [2, 2.5, 0.1, np.float64(0.1), -1, 10**6])
    for dtype, threshold in sample(cases, 3):
        data = values.astype(dtype).T[::-1]
        assert_sources_match(data, threshold, 2)
        assert_peaks_match(data, threshold)


@pytest.mark.slow_on_gpu
def test_empty_fields(device):
    assert not assert_peaks_match(np.full((4, 5), 3.0), 1)
    for data in (ib.zeros((4, 5)), ib.full((4, 5), np.nan), ib.zeros((0, 5))):
        labels, count = ib.astro.detect_sources(data, ib.asarray(1.0), 1)
        assert count == 0
        assert_same(labels, np.zeros(data.shape, np.int32))
        assert [x.tolist() for x in ib.astro.find_peaks(data, 1)] == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["M6707HH", "gc_2mass_k", "gc_bolocam_gps"])
def test_real_frames(device, name):
    data = fits.getdata(real_frame(name)).squeeze()[:700, :700]
    threshold = float(np.nanpercentile(data, 93))
    assert assert_sources_match(data, threshold, 5) > 50
    assert assert_peaks_match(data, threshold, box_size=5) > 50


def test_bad_arguments():
    data = ib.asarray(np.eye(3))
    shared = [
        ({"data": ib.ones(3)}, ValueError, "`data` must have 2 axes"),
        ({"data": np.eye(3)}, TypeError, "'data' is a host array"),
        ({"threshold": np.zeros((3, 3))}, TypeError, "'threshold' .* host array"),
        ({"threshold": ib.zeros(4)}, ValueError, "`threshold`: could not broadcast"),
        ({"threshold": np.nan}, ValueError, "`threshold` is NaN"),
        ({"threshold": ib.asarray(np.nan)}, ValueError, "`threshold` is NaN"),
        ({"mask": ib.zeros(4, bool)}, ValueError, "`mask`: could not broadcast"),
        ({"mask": ib.ones((3, 3), bool)}, ValueError, "`mask` hides every pixel"),
    ]
    for options, error, message in [
        *shared,
        *[({"n_pixels": n}, ValueError, "`n_pixels` must be a whole") for n in (0, 1.5, np.nan, np.inf)],
        ({"connectivity": 6}, ValueError, "`connectivity` must be 4 or 8"),
    ]:
        with pytest.raises(error, match=message):
            ib.astro.detect_sources(**{"data": data, "threshold": 0, "n_pixels": 1} | options)
    for options, error, message in [
        *shared,
        ({"box_size": 0}, ValueError, "`box_size` must be a whole"),
        ({"footprint": [[1, 0, 1]]}, ValueError, "`footprint` must include its centre"),
        ({"border_width": -1}, ValueError, "`border_width` must be a whole"),
        ({"n_peaks": -1}, ValueError, "`n_peaks` must be a whole"),
    ]:
        with pytest.raises(error, match=message):
            ib.astro.find_peaks(**{"data": data, "threshold": 0} | options)
