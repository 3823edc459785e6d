"""On the simulator's counts, measuring regions shares the work evenly, whatever their sizes."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control

pytestmark = [pytest.mark.simulator, pytest.mark.slow]


def counts(side, box):
    """Of a catalogue and a variance, for square regions that cover the image."""
    y, x = np.indices((side, side), np.int32) // box
    image = ib.asarray(np.random.default_rng(0).standard_normal((side, side), np.float32))
    labels, index = ib.asarray(1 + y * side + x), ib.asarray(np.unique(1 + y * side + x))
    with control.counting() as counted:
        ib.astro.source_catalog(image, labels, error=1.0)
        ib.image.variance(image, labels, index)
    return counted


@pytest.mark.parametrize("box", [4, 512], ids=["many small regions", "one huge region"])
def test_the_work_grows_with_the_pixels_and_no_thread_takes_a_whole_region(gpu, box):
    small, large = counts(136, box), counts(272, box)
    assert large.instructions < 4.2 * small.instructions
    assert large.span < 1.3 * small.span
    assert large.launches <= 165
    if box > 4:
        assert large.atomics == 0
