"""An array in Jupyter. All is computed on its device, and only the summary and the thumbnail leave it."""

import base64
import html
import io
import math

import numpy as np

from .. import _ufuncs as u
from .._arrays.joining import concatenate, stack
from .._core import Array
from .._math.elementwise import clip
from .._reductions import reductions
from .._statistics.quantiles import nanpercentile
from .._tracing.fusion import fuse
from .printing import to_str

THUMBNAIL_SIDE = 256  # pixels, at most
SMALLEST_IMAGE = 16  # an array with a shorter side is shown as numbers
CUTS = (0.5, 99.8)  # percentiles that become black and white
SOFTENING = 10  # of the asinh stretch


def _real(x: Array) -> Array:
    return abs(x) if x.dtype.kind == "c" else x


@fuse
def _summary(x: Array) -> tuple[Array, Array, Array]:
    return u.fmin.reduce(_real(x), None), u.fmax.reduce(_real(x), None), reductions.count_nonzero(x != x)


@fuse
def _finite_sums(blocks: Array) -> tuple[Array, Array]:
    value = _real(blocks)
    finite = u.isfinite(value)
    return reductions.sum(value, (1, 3), np.float64, where=finite), reductions.sum(finite, (1, 3))


def _runs(length: int, side: int) -> list[tuple[slice, int]]:
    """The whole blocks along an axis and the shorter last one, each with its blocks' length."""
    edge = length - length % side
    return [(slice(a, b), min(side, b - a)) for a, b in ((0, edge), (edge, length)) if a < b]


def _block_means(image: Array, height: int, width: int) -> Array:
    total, count = _finite_sums(image.reshape(len(image) // height, height, -1, width))
    return total / count


def binned(image: Array, longest: int) -> Array:
    """The mean of each block's finite values, so that no star falls between samples."""
    side = -(-max(image.shape) // longest)
    down, across = (_runs(length, side) for length in image.shape)
    bands = [[_block_means(image[rows, cols], h, w) for cols, w in across] for rows, h in down]
    return concatenate([concatenate(band, axis=1) for band in bands])


def thumbnail(image: Array) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    """Grey and opacity, with row 0 at the bottom. A block with no finite value is transparent."""
    small = binned(image, THUMBNAIL_SIDE)[::-1]
    shown = u.isfinite(small)
    low, high = nanpercentile(u.where(shown.any(), small, 0), CUTS)
    level = clip(u.where(shown & (small != low), (small - low) / (high - low), 0), 0, 1)
    grey = u.rint(255 * u.arcsinh(SOFTENING * u.fmax(level, 0)) / math.asinh(SOFTENING))
    return stack([grey, 255 * shown], axis=-1).astype(np.uint8).get()


def _picture(image: Array) -> str:
    from PIL import Image

    Image.fromarray(thumbnail(image)).save(png := io.BytesIO(), "PNG")
    side = "height" if image.shape[0] > image.shape[1] else "width"
    style = f"{side}: {THUMBNAIL_SIDE}px; image-rendering: pixelated; background: teal"
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img alt="thumbnail" style="{style}" src="{source}">'


def to_html(x: Array) -> str:
    facts = [f"shape {x.shape}", str(x.dtype), x.device]
    if x.size > 1:
        low, high, nans = _summary(x)
        facts.append(f"{'size' if x.dtype.kind == 'c' else 'range'} {to_str(low)} to {to_str(high)}")
        facts += [f"{nans.item():,} NaN"] * (x.dtype.kind in "fc")
    if x.ndim > 1 and x.size and min(x.shape[-2:]) >= SMALLEST_IMAGE:
        facts += ["first plane shown"] * (x.ndim > 2)
        body = _picture(x[(0,) * (x.ndim - 2)])
    else:
        body = f"<pre>{html.escape(to_str(x))}</pre>"
    return f"<div><p><b>isobit.Array</b> {html.escape(' · '.join(facts))}</p>{body}</div>"
