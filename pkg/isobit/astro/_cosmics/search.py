"""The rounds of L.A.Cosmic, as the tasks of csrc/math/astro/cosmic_rays.h.

A cheap bound picks the candidates, and medians are taken only around those. A later round looks only near the
pixels that the last one replaced. The sets of pixels are bit masks, so the host never waits for their sizes.
"""

import math
from dataclasses import dataclass

import numpy as np

from ... import _core
from ..._arrays.creation import full, zeros
from ..._core import Array, Traced

CLEANING_METHODS = ("meanmask", "medmask", "idw")  # in the order of IB_CLEAN_BY_
_CELL = 8  # IB_CELL
_RAY = 2  # IB_PIXEL_RAY
_ROUNDS_FOR_A_WAIT = 4

# How far each step reaches, in pixels.
_GROWTH = 2  # from a seed, in two steps of 1
_WINDOW = 2  # of a 5 × 5 median, or of the cleaning
_MEASURED = _GROWTH + _WINDOW  # which also covers the seed's 7 × 7 median
_DISTURBED = _WINDOW + _WINDOW + _MEASURED  # from a new flag to a seed whose ray it can change


@dataclass(frozen=True)
class Limits:
    strong: float
    weak: float
    contrast: float


class RaySearch:
    """Images of one frame with their ring of cells. The caller fills them in, and then calls `run`."""

    def __init__(self, shape: tuple[int, ...], device: str) -> None:
        self._device = device
        self._cells = tuple(-(-n // _CELL) + 2 for n in shape)
        self._shape = tuple(_CELL * n for n in self._cells)
        self._inside = tuple(slice(_CELL, _CELL + n) for n in shape)
        self._states = zeros(self._shape, np.uint8, device=device)

    def image(self, value: Traced | None = None) -> Array:
        """A float32 image that is NaN around the frame, and within it has these values or is not cleared."""
        image = _core.allocate(self._shape, np.float32, self._device)
        rows, columns = self._inside
        image[: rows.start] = image[rows.stop :] = math.nan
        image[:, : columns.start] = image[:, columns.stop :] = math.nan
        if value is not None:
            value.trace.store(value.trace.value(value, "data", np.float32), self.inside(image))
        return image

    def inside(self, image: Array) -> Array:
        return image[self._inside]

    def exclude(self, mask: Array) -> None:
        self.inside(self._states)[...] = mask

    def rays(self) -> Array:
        return self.inside(self._states) == _RAY

    def _grown(self, out: Array, mask: Array, reach: int, within: Array | None = None) -> Array:
        down, across = self._cells
        cells = (down - 2) * across - 2
        _core.run_task("grow_cell_mask", cells, out, mask, within, across, reach, cost=8)
        return out

    def _step(self, task: str, wanted: Array, *fields: Array | float | list[float] | None) -> None:
        _core.run_task(task, _CELL * wanted.size, wanted, *fields, cost=16)

    def run(
        self,
        signal: Array,
        rough_variance: Array,
        sky_variance: Array | None,
        added_variance: float,
        least_variance: float,
        limits: Limits,
        method: str,
        rounds: int,
    ) -> None:
        """Flags the rays, and replaces them in `signal`. ib_ray_search says how the variances add up."""
        searched, seeds, strong, weak, found, near = zeros((6, *self._cells), np.uint64, device=self._device)
        whole = full(self._cells, 2**64 - 1, np.uint64, device=self._device)
        self._grown(searched, whole, 1)
        across, states = self._cells[1], self._states
        numbers = [added_variance, least_variance, limits.strong, limits.weak, limits.contrast]
        images = (signal, rough_variance, sky_variance, self.image(), self.image(), self.image())
        search = (seeds, strong, weak, states, *images, across, numbers)
        cleaning = (across, CLEANING_METHODS.index(method))
        for done in range(1, rounds + 1):
            self._step("screen_for_rays", searched, *search)
            self._step("measure_edges", self._grown(near, seeds, _MEASURED), *search)
            self._step("judge_rays", self._grown(near, seeds, _GROWTH), *search)
            self._grown(found, self._grown(near, seeds, 1, strong), 1, weak)
            self._step("flag_rays", found, states, None, *cleaning)
            if done == rounds or (done % _ROUNDS_FOR_A_WAIT == 0 and not found.any().item()):
                break
            self._step("clean_rays", self._grown(near, found, _WINDOW), states, signal, *cleaning)
            if rough_variance is not signal:
                self._step("clean_rays", near, states, rough_variance, *cleaning)
            self._grown(searched, found, _DISTURBED)
        # All of them again, since a widened window may have taken in pixels that were flagged later.
        self._step("clean_rays", whole, states, signal, *cleaning)
