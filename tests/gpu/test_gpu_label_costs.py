"""What `label` costs on a GPU, as the simulator counts it."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from isobit._runtime.devices import interpreter_use
from support.binary_images import WINDING, comb

pytestmark = pytest.mark.simulator


@interpreter_use("never")
def cost_of(host):
    image = ib.asarray(host)
    with control.counting() as used:
        ib.image.label(image, np.ones((3,) * host.ndim))
    return used


def test_launches_and_waits_depend_on_neither_the_size_nor_the_pixels():
    images = [
        np.zeros((1, 1), bool),
        np.ones(70_001, bool),
        np.random.default_rng(0).random((9, 20, 70)) < 0.2,
    ]
    for host in images + [pattern(130) for pattern in WINDING.values()]:
        used = cost_of(host)
        assert (used.launches, used.host_waits, used.local_bytes) == (13, 3, 0)


@pytest.mark.parametrize("side", [128, 512])
def test_a_winding_region_costs_no_more_than_straight_stripes(side):
    stripes = cost_of(comb(side + 1)[:-1, :-1].copy())
    assert stripes.instructions < 180 * side**2
    for pattern in WINDING.values():
        assert cost_of(pattern(side)).instructions < 1.25 * stripes.instructions
