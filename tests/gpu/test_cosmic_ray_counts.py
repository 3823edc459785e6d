"""On the simulator's counts, `detect_cosmics` works where the rays are, and seldom waits."""

import isobit as ib
import pytest
from gpusim import control
from support.cosmic_rays import exposure

pytestmark = [pytest.mark.simulator, pytest.mark.slow]


def counts(stars, rays, **options):
    frame = ib.asarray(exposure((128, 128), stars, rays, brightest=5)[0])
    with control.counting() as counted:
        ib.astro.detect_cosmics(frame, **options)
    return counted


def test_the_host_waits_twice_however_many_rays_there_are(gpu):
    few, many = counts(2, 2), counts(300, 400)
    assert few.launches == many.launches
    assert few.host_waits == many.host_waits <= 2
    assert many.bytes_to_host < 100
    assert many.local_bytes == 0


def test_later_rounds_look_only_near_the_rays(gpu):
    none, one, four = (counts(300, 1, niter=n).instructions for n in (0, 1, 4))
    assert four - one < (one - none) / 2
