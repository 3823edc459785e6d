"""On the simulator's counts, photometry shares out its work, and leaves the pixels on the device."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control

pytestmark = [pytest.mark.simulator, pytest.mark.slow]


def counts(function, *arguments):
    with control.counting() as counted:
        function(*arguments)
    return counted


def sky(side):
    return ib.asarray(np.random.default_rng(0).standard_normal((side, side), np.float32))


def test_the_work_grows_with_the_apertures_and_the_launches_do_not(gpu):
    centres = ib.asarray(np.random.default_rng(0).uniform(6, 93, (2, 1280)))
    few, many = (counts(ib.astro.sum_circle, sky(100), *centres[:, :n], 5) for n in (128, 1280))
    assert many.instructions < 10.5 * few.instructions
    assert many.launches <= 5
    assert many.host_waits == 1
    assert many.local_bytes == 0


def test_no_thread_takes_a_whole_large_aperture(gpu):
    small, large = (counts(ib.astro.sum_circle, sky(420), 210, 210, r) for r in (100, 200))
    assert large.span < 1.5 * small.span


def test_only_a_byte_for_each_box_reaches_the_host(gpu):
    small, large = (counts(ib.astro.background, sky(16 * boxes - 8), 16) for boxes in (6, 12))
    assert large.bytes_to_host <= 12**2 + 64
    assert large.launches <= small.launches + 2
    assert large.instructions < 4.5 * small.instructions
