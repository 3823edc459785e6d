"""On the simulator's counts, an aligned stack stays on the device and costs the same for each frame."""

import isobit as ib
import pytest
from gpusim import control
from support.nights import Field

pytestmark = [pytest.mark.simulator, pytest.mark.slow]


@pytest.mark.parametrize("count", [4, 8])
def test_each_frame_is_sent_twice_and_only_its_measurements_come_back(gpu, count):
    frames = Field(spacing=21).frames([(k * (0.37 + 0.61j), k) for k in range(count)])
    stored = sum(frame.data.nbytes for frame in frames)
    with control.counting() as used:
        ib.fits.combine(frames, sigma=3, align="stars", progress=False)
    assert used.bytes_to_device <= 2.1 * stored  # to be measured, and to be combined
    assert used.bytes_to_host <= 0.07 * stored
    assert used.launches <= 75 * count
    assert used.host_waits <= 17 * count
