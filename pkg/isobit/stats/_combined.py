"""What `combine` gives."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from .. import _ufuncs as u
from .._arrays.creation import arange, full
from .._core import Array
from ._rejection import Rejection
from ._standard_error import standard_error

# Noise that the scatter cannot show: its size at each pixel, the parts of it that a pixel and a sum get, and
# how many pixels apart those two are sampled.
SharedNoise: TypeAlias = tuple[Array, Array, int]


class _Images(NamedTuple):
    image: Array
    count: Array  # type: ignore[assignment]
    scatter: Array


_Images.image.__doc__ = "The mean or median of the values kept, or their sum, rescaled for the others."
_Images.count.__doc__ = "The number of values kept, as int32."
_Images.scatter.__doc__ = "The std of the values kept, unweighted and with ddof 0."
_Images.__module__, _Images.__name__, _Images.__qualname__ = (
    "isobit.stats",
    "Combined",
    "Combined",
)  # for help


class Combined(_Images):
    """What `combine` gives. It unpacks as `(image, count, scatter)`, each with the shape of one frame.

    Examples
    --------
    >>> stack = ib.stats.combine(ib.asarray([[1.0], [3.0]]))
    >>> image, count, scatter = stack
    >>> image.tolist(), stack.error.tolist()
    ([2.0], [1.0])
    """

    # Pickles hold these by name. One that lacks a name gets its default.
    _header: Any = None
    _frames: tuple[Any, ...] = ()
    _recipe: tuple[str, int, tuple[Any, ...]] | None = None  # the method, the frames and the rejection
    _measured_error: Array | None = None
    _correlation: tuple[Array, int] | None = None  # a sum's noise over a pixel's, so many pixels apart
    _shared: SharedNoise | None = None
    _error: Array | None = None

    @property
    def header(self) -> Any:
        """From `isobit.fits.combine`, the first frame's, less the cards that are untrue of the stack."""
        return self._header

    @property
    def frames(self) -> tuple[Any, ...]:
        """From `isobit.fits.combine`, a `FrameReport` for each file."""
        return self._frames

    @property
    def error(self) -> Array:
        """The standard error of each pixel of `image`, from how the frames differ there.

        `isobit.fits.combine` adds the noise that they share from master frames whose errors are known.
        It is made when first read, and its square is unbiased. It is NaN where fewer than two values are
        kept, or where one has over half the weight and the weights are not known to be inverse variances.
        """
        if self._error is None:
            self._error = self._error_from_scatter()
            if self._shared is not None:
                error, shares, stride = self._shared
                self._error = u.hypot(self._error, error * self._at_each_pixel(shares[0], stride))
        return self._error

    @property
    def error_for_sums(self) -> Array:
        """The error map for apertures and catalogues, which add pixels' errors in quadrature.

        Resampling shares each pixel's noise among its neighbours, so this is larger than `error` for frames
        that were aligned. For others it is `error`.
        """
        if self._correlation is None:
            return self.error
        ratios = self._at_each_pixel(*self._correlation)
        if self._shared is None:
            return self.error * ratios
        error, shares, stride = self._shared
        return u.hypot(self._error_from_scatter() * ratios, error * self._at_each_pixel(shares[1], stride))

    def _error_from_scatter(self) -> Array:
        if self._recipe is None:  # three bare arrays do not say how they were made
            return full(self.scatter.shape, math.nan, self.scatter.dtype, device=self.scatter.device)
        method, frames, rejection = self._recipe
        return standard_error(
            self.count, self.scatter, self._measured_error, method, frames, Rejection(*rejection)
        )

    def _at_each_pixel(self, samples: Array, stride: int) -> Array:
        """The nearest of samples that lie `stride` pixels apart."""
        rows, columns = (
            u.minimum((arange(length, device=samples.device) + stride // 2) // stride, nodes - 1)
            for length, nodes in zip(self.image.shape, samples.shape, strict=True)
        )
        return samples[:, columns][rows]


Combined.__annotations__.clear()  # which help would show


def described(stack: Combined, header: Any, frames: Iterable[Any]) -> Combined:
    stack._header, stack._frames = header, tuple(frames)
    return stack


def arrays_of(stack: Combined) -> list[Array]:
    """The arrays that `assembled` takes."""
    return [*stack] if stack._measured_error is None else [*stack, stack._measured_error]


def assembled(
    arrays: Sequence[Array],
    method: str,
    frames: int,
    rejection: Rejection,
    correlation: tuple[Array, int] | None = None,
    shared: SharedNoise | None = None,
) -> Combined:
    """From the image, the count, the scatter and, where those do not give it, the error."""
    stack = Combined(*arrays[:3])
    stack._recipe = method, frames, tuple(rejection)
    stack._measured_error = arrays[3] if len(arrays) > 3 else None
    stack._correlation, stack._shared = correlation, shared
    return stack


def like(model: Combined, arrays: Sequence[Array]) -> Combined:
    """Other pixels, which were combined in the same way."""
    assert model._recipe is not None
    method, frames, rejection = model._recipe
    return assembled(arrays, method, frames, Rejection(*rejection))


def with_error(images: Sequence[Any], error: Any) -> Combined:
    """For arrays of another library, whose error is given."""
    stack = Combined(*images)
    stack._error = error
    return stack
