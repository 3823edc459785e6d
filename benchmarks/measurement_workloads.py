"""Statistics by label and catalogues on the CPU, beside SciPy, photutils and SEP."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import isobit as ib
import numpy as np
import sep
from harness import Row, close
from photutils.segmentation import SegmentationImage, SourceCatalog
from scipy import ndimage

THRESHOLD, LEAST_AREA = 3, 5
COLUMNS = ["x_centroid", "y_centroid", "area", "max_value", "semimajor_axis", "orientation", "segment_flux"]


def _star_field(side: int) -> Any:
    """Unit noise, and a star for each 2000 pixels."""
    rng, stars = np.random.default_rng(0), np.zeros((side, side), np.float32)
    count = side * side // 2000
    stars[tuple(rng.integers(0, side, (2, count)))] = 200 * (1 + np.minimum(rng.pareto(1, count), 100))
    return ndimage.gaussian_filter(stars, 1.5) + rng.standard_normal(stars.shape, np.float32)


@np.errstate(invalid="ignore")  # it takes the mean of label 0 too, which may have no pixels
def _scipy(name: str, *arguments: Any) -> Any:
    return np.asarray(getattr(ndimage, name)(*arguments))


def _by_label(name: str, title: str, image: Any, labels: Any) -> Row:
    index = np.arange(1, labels.max() + 1)
    return Row(
        f"`{name}`, {len(image)}² float32, {title}",
        partial(getattr(ib.image, name), *map(ib.asarray, (image, labels, index))),
        {"scipy.ndimage": partial(_scipy, name, image, labels, index)},
        close,
    )


def _photutils(image: Any, labels: Any) -> Any:
    catalog = SourceCatalog(image, SegmentationImage(labels))
    return [getattr(catalog, name) for name in COLUMNS][-1]


def _detect_and_measure(image: ib.Array) -> ib.Array:
    labels, _ = ib.astro.detect_sources(image, THRESHOLD, LEAST_AREA)
    return ib.astro.source_catalog(image, labels)["segment_flux"]


def _sep(image: Any) -> Any:
    """It has no call that only measures. Its filter, deblending and cleaning are switched off."""
    options = {"filter_kernel": None, "deblend_nthresh": 1, "deblend_cont": 1, "clean": False}
    return sep.extract(image, THRESHOLD, minarea=LEAST_AREA, **options)["flux"]


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    image = _star_field(side)
    on_device = ib.asarray(image)
    stars, count = ib.astro.detect_sources(on_device, THRESHOLD, LEAST_AREA)
    labels, title = stars.get(), f"{count} stars"
    yield _by_label("sum_labels", title, image, labels)
    yield _by_label("center_of_mass", title, image, labels)
    yield _by_label("variance", "one region", image, np.ones_like(labels))
    yield Row(
        f"`source_catalog`, {side}² float32, {title}",
        lambda: ib.astro.source_catalog(on_device, stars)["segment_flux"],
        {"photutils": partial(_photutils, image, labels)},
        close,
    )
    yield Row(
        "the same with `detect_sources`",
        partial(_detect_and_measure, on_device),
        {"SEP": partial(_sep, image)},
        lambda ours, theirs: close(np.sort(ours), np.sort(theirs)),
    )
